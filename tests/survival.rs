//! A run that is killed, starved of disk, damaged or fed numbers that are none.

mod common;

use std::path::Path;
#[cfg(unix)]
use std::process::Command;
use std::process::Stdio;
use std::time::Duration;

use common::{Folder, assert_fails, files_in, json};
use kosumi_pipeline::{Context, Overrides, Run};
use kosumi_runs::State;
use kosumi_store::Store;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
#[cfg(unix)]
use serde_json::Value;

/// Generations of a few hundredths of a second, a good part of which is their commit.
const BRIEF: &str = "--set run.rows_per_generation=60 --set replay.window=200 --set gate.every=2 \
    --set gate.max_pairs=1 --set rating.anchors=[\"random\"]";

fn counters(folder: &Folder, name: &str) -> [u64; 7] {
    let State { generation, best, games, rows, evaluations, steps, samples, .. } =
        State::read(&Store::at(folder.path(name))).unwrap();
    [generation.into(), best.into(), games, rows, evaluations, steps, samples]
}

fn read(folder: &Folder, name: &str) -> Vec<u8> {
    std::fs::read(folder.path(name)).unwrap()
}

#[test]
fn a_killed_run_resumes_to_the_very_net_of_one_that_was_left_alone() {
    let folder = Folder::new();
    let whole = folder.run("whole", "--generations 12");
    let mut child =
        folder.command("killed", "--generations 12").stderr(Stdio::null()).spawn().unwrap();
    folder.wait_for("killed/rows/000003.parquet");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(json(words!["status", folder.path("killed")])["generation"].as_u64().unwrap() < 12);

    let resumed = json(words!["run", "--dir", folder.path("killed"), "--threads", "1"]);
    for key in ["games", "rows", "steps", "generation", "best"] {
        assert_eq!(resumed[key], whole[key], "{key}");
    }
    let [whole, resumed] = ["whole", "killed"]
        .map(|run| std::fs::read(folder.path(&format!("{run}/nets/000012.safetensors"))).unwrap());
    assert!(whole == resumed);
    assert_eq!(
        json(words!["run", "--dir", folder.path("killed")])["generation"],
        12,
        "the plan is finished"
    );
    assert_eq!(
        json(words!["run", "--dir", folder.path("killed"), "--generations", "2"])["generation"],
        14
    );
}

#[test]
#[cfg(unix)]
fn a_live_run_is_not_shared_and_ctrl_c_ends_it_cleanly() {
    let folder = Folder::new();
    let child = folder
        .command("run", "--minutes 10")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    folder.wait_for("run/rows/000002.parquet");
    assert_fails(words!["run", "--dir", folder.path("run")], 1, &["in use by another process"]);
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let done = child.wait_with_output().unwrap();
    let advice = String::from_utf8(done.stderr).unwrap();
    assert!(
        done.status.success()
            && advice.contains("To go on")
            && advice.contains("kosumi gtp --model"),
        "{advice}"
    );
    assert_eq!(serde_json::from_slice::<Value>(&done.stdout).unwrap()["finished"], false);
}

#[test]
fn a_damaged_shard_and_checkpoint_cost_only_themselves() {
    let folder = Folder::new();
    folder.run("run", "--generations 2");
    for name in ["run/rows/000001.parquet", "run/checkpoints/000002.safetensors"] {
        let bytes = std::fs::read(folder.path(name)).unwrap();
        std::fs::write(folder.path(name), &bytes[..bytes.len() / 2]).unwrap();
    }
    let done = folder.command("run", "--generations 1").output().unwrap();
    let warnings = String::from_utf8(done.stderr).unwrap();
    assert!(
        done.status.success()
            && warnings.contains("000001.parquet")
            && warnings.contains("000002.safetensors"),
        "{warnings}"
    );
    assert!(Path::new(&folder.path("run/damaged/rows/000001.parquet.damaged")).exists());
    assert!(!Path::new(&folder.path("run/rows/000001.parquet")).exists());
}

#[test]
fn killed_at_fifty_moments_it_loses_nothing_and_counts_nothing_twice() {
    // The rate never decays, so the plan's length does not shape the net.
    let folder = Folder::new();
    let flags = format!("{BRIEF} --set train.final_rate=1");
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut before = [0; 7];
    for kill in 0..50 {
        let mut command = folder.command("killed", &format!("{flags} --set run.minutes=0"));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        // On however slow a machine, every other kill comes after some work.
        if kill % 2 == 1 {
            folder.wait_for(&format!("killed/rows/{:06}.parquet", before[0] + 2));
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..60_000)));
        let ended = child.try_wait().unwrap();
        child.kill().unwrap();
        let messages = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(ended.is_none() && !messages.contains("damaged"), "kill {kill}: {messages}");
        if kill > 0 {
            let now = counters(&folder, "killed");
            assert!(
                now.iter().zip(before).all(|(now, before)| *now >= before),
                "{before:?} {now:?}"
            );
            before = now;
        }
    }
    let last = before[0] + 1;
    folder.run("killed", &format!("{flags} --generations 1"));
    folder.run("whole", &format!("{flags} --generations {last}"));
    assert_eq!(counters(&folder, "killed"), counters(&folder, "whole"));
    let net = |run| read(&folder, &format!("{run}/nets/{last:06}.safetensors"));
    assert!(last > 25 && net("killed") == net("whole"));
    assert_eq!(files_in(Path::new(&folder.path("killed/rows")), "").len() as u64, last);
}

#[test]
fn a_write_that_fails_at_any_step_of_a_commit_costs_only_that_generation() {
    let folder = Folder::new();
    let flags = format!("{BRIEF} --set train.final_rate=1 --generations");
    folder.run("whole", &format!("{flags} 2"));
    let steps = [
        ".pending.json",
        "rows/000002.parquet",
        "games/000002.sgf",
        "matches/000002.json",
        "matches/000002.sgf",
        "nets/000002.safetensors",
        "checkpoints/000002.safetensors",
        "metrics/000002.jsonl",
        "state.json",
    ];
    for (number, step) in steps.into_iter().enumerate() {
        let name = number.to_string();
        folder.run(&name, &format!("{flags} 1"));
        let before = counters(&folder, &name);
        let mut overrides = Overrides::default();
        overrides.plan(&[kosumi_pipeline::Budget::Generations(1)]);
        let context = Context::default();
        let run = Run::open(Path::new(&folder.path(&name)), &overrides, None, &context).unwrap();

        // No file can take the place of a folder.
        let blocked = folder.path(&format!("{name}/{step}"));
        let displaced = std::fs::rename(&blocked, folder.path("displaced")).is_ok();
        std::fs::create_dir(&blocked).unwrap();
        let error = run.work().unwrap_err().to_string();
        assert!(
            error.contains("cannot write") && error.replace('\\', "/").contains(step),
            "{error}"
        );
        std::fs::remove_dir(&blocked).unwrap();
        if displaced {
            std::fs::rename(folder.path("displaced"), &blocked).unwrap();
        }

        assert_eq!(counters(&folder, &name), before, "{step}");
        let messages = folder.messages(&name, BRIEF);
        assert!(!messages.contains("aside"), "{step}: it knows its own files: {messages}");
        assert_eq!(counters(&folder, &name), counters(&folder, "whole"), "{step}");
        let net = |run: &str| read(&folder, &format!("{run}/nets/000002.safetensors"));
        assert!(net(&name) == net("whole"), "{step}");
    }
}

#[test]
fn a_stored_list_of_pending_files_has_them_removed() {
    let folder = Folder::new();
    folder.copy_fixture("run-v1", "run");
    folder.copy_fixture_file("pending-v1.json", "run/.pending.json");
    folder.copy_fixture_file("pending-v1.sgf", "run/games/000002.sgf");
    folder.put("run/matches/000002.sgf", "mine");
    assert_eq!(folder.result("run --dir run --generations 1")["generation"], 2);
    let aside = Store::at(folder.path("run/aside"));
    let kept = aside.get_all(&aside.sizes("").unwrap().into_keys().collect::<Vec<_>>());
    assert_eq!(kept.unwrap(), [b"mine"]);
}

#[test]
#[cfg(unix)]
fn a_disk_that_fills_in_mid_file_leaves_no_part_of_it() {
    let folder = Folder::new();
    folder.run("run", &format!("{BRIEF} --generations 1"));
    let limited = "trap '' XFSZ; ulimit -f 40; exec \"$0\" run --dir \"$1\" --generations 1";
    let done = Command::new("sh")
        .args(["-c", limited, env!("CARGO_BIN_EXE_kosumi"), &folder.path("run")])
        .output()
        .unwrap();
    let message = String::from_utf8(done.stderr).unwrap();
    assert!(done.status.code() == Some(1) && message.contains("cannot write"), "{message}");
    assert!(message.contains("Every finished generation is safe"), "{message}");
    assert_eq!(files_in(Path::new(&folder.path("run/nets")), "").len(), 2);
    assert_eq!(json(words!["run", "--dir", folder.path("run")])["generation"], 2);
}

#[test]
fn files_from_a_later_kosumi_are_refused_and_left_alone() {
    let folder = Folder::new();
    folder.run("run", &format!("{BRIEF} --generations 2"));
    for (name, key) in [
        ("run/rows/000002.parquet", "kosumi.format_version"),
        ("run/checkpoints/000002.safetensors", "checkpoint_version"),
        ("run/metrics/000001.jsonl", "format_version"),
        ("run/state.json", "format_version"),
    ] {
        let sound = read(&folder, name);
        let mut later = read(&folder, name);
        let at = later.windows(key.len()).position(|bytes| bytes == key.as_bytes()).unwrap();
        *later[at..].iter_mut().find(|byte| **byte == b'1').unwrap() = b'9';
        std::fs::write(folder.path(name), &later).unwrap();
        let file = name.rsplit('/').next().unwrap();
        assert_fails(
            words!["run", "--dir", folder.path("run"), "--generations", "1"],
            1,
            &[file, "version is 9", "upgrade Kosumi"],
        );
        assert!(read(&folder, name) == later);
        std::fs::write(folder.path(name), sound).unwrap();
    }
}

#[test]
fn a_net_that_overflows_is_named_and_nothing_of_it_is_kept() {
    let folder = Folder::new();
    let net = folder.constant_net(|name, _| if name.starts_with("value.") { 1e30 } else { 0.0 });
    let done = folder.command("run", &format!("--generations 2 --from {net}")).output().unwrap();
    let message = String::from_utf8(done.stderr).unwrap();
    assert_eq!(done.status.code(), Some(1), "{message}");
    assert!(message.contains("000000.safetensors: this net overflows"), "{message}");
    assert_eq!(counters(&folder, "run"), [0; 7]);
    assert!(!Path::new(&folder.path("run/rows")).exists());
}

#[test]
fn training_that_diverges_promotes_nothing_and_goes_on_at_a_lower_rate() {
    let folder = Folder::new();
    folder.run("run", "--generations 1 --set gate.mode=off");
    let wild = "--generations 3 --set train.rate=1 --set train.edge_rate=100 --set train.weight_decay=1 \
        --set train.warmup_steps=0 --set train.final_rate=1";
    let done = folder.command("run", wild).output().unwrap();
    let message = String::from_utf8(done.stderr).unwrap();
    assert!(
        message.contains("diverged at step") && message.contains("lower train.rate"),
        "{message}"
    );
    assert_eq!(counters(&folder, "run")[..2], [1, 1]);
    assert_eq!(
        folder.run("run", "--set train.rate=0.003 --set train.edge_rate=0.5")["generation"],
        4
    );
}

#[test]
fn changed_settings_apply_and_the_one_that_cannot_is_named() {
    let folder = Folder::new();
    folder.run("run", "--generations 1");
    let messages =
        folder.messages("run", "--generations 1 --set net.size=1x16 --set train.batch=8");
    assert!(messages.contains("`net.size` cannot change"), "{messages}");
    let saved = json(words!["config", folder.path("run/config.toml")]);
    assert_eq!((&saved["net"]["size"], &saved["train"]["batch"]), (&"2x16".into(), &8.into()));
}

#[test]
fn retention_bounds_the_disk_and_spares_the_best_net_and_the_window() {
    let folder = Folder::new();
    let flags =
        "--set replay.window=1500 --set replay.largest=1500 --set train.final_rate=1 --generations";
    let megabytes = |name| {
        let store = kosumi_store::Store::at(folder.path(name));
        store.sizes("").unwrap().values().sum::<u64>() as f64 / 1e6
    };
    folder.run("whole", &format!("{flags} 12"));
    let bound = 0.7 * megabytes("whole");
    let messages =
        folder.messages("bounded", &format!("{flags} 12 --set run.kept_megabytes={bound}"));
    std::fs::remove_file(folder.path("bounded/report.html")).unwrap();
    assert!(megabytes("bounded") <= bound && !messages.contains("kept_megabytes"), "{messages}");

    // With no room at all it says so, and still resumes to the same net.
    let messages = folder.messages("starved", &format!("{flags} 8 --set run.kept_megabytes=0.001"));
    assert!(messages.contains("larger than `run.kept_megabytes`"), "{messages}");
    assert!(files_in(Path::new(&folder.path("starved/rows")), "").len() <= 3);
    folder.run("starved", &format!("{flags} 4"));
    let net = |run| read(&folder, &format!("{run}/nets/000012.safetensors"));
    assert!(net("starved") == net("whole"));
}

#[test]
#[cfg(unix)]
fn under_nohup_it_outlives_its_terminal_and_sigterm_ends_it_cleanly() {
    let folder = Folder::new();
    let run = folder.command("run", &format!("{BRIEF} --minutes 10"));
    let mut command = Command::new("nohup");
    command
        .arg(run.get_program())
        .args(run.get_args())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let child = command.spawn().unwrap();
    let signal = |name: &str| {
        let kill = format!("kill -{name} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    };
    folder.wait_for("run/rows/000002.parquet");
    signal("HUP");
    folder.wait_for(&format!("run/rows/{:06}.parquet", counters(&folder, "run")[0] + 20));
    signal("TERM");
    let done = child.wait_with_output().unwrap();
    assert!(done.status.success());
    assert_eq!(serde_json::from_slice::<Value>(&done.stdout).unwrap()["finished"], false);
}

#[test]
fn a_folder_with_some_other_state_file_is_left_as_it_was() {
    let folder = Folder::new();
    std::fs::write(folder.path("state.json"), "{}").unwrap();
    assert_fails(words!["run", "--dir", folder.path("")], 1, &["state.json"]);
    assert_eq!(files_in(Path::new(&folder.path("")), "").len(), 2);
}
