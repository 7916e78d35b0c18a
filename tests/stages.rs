//! `selfplay` and `train` on their own: killed, repeated, given rows that others have rewritten, and
//! joined into a loop by the gate.

mod common;

use std::path::Path;
use std::process::{Command, Stdio};

use common::{Folder, assert_fails, in_repository, output, peer, typed};
use kosumi_store::Store;
use serde_json::Value;

const SELFPLAY: &str = "selfplay --model random:1x16 --seed 1 --threads 1 --json";
const TRAIN: &str = "train --seed 1 --threads 1 --json --set net.size=1x16 --set train.batch=8";

fn result(mut command: Command) -> Value {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    serde_json::from_slice(&done.stdout).unwrap()
}

fn selfplay(folder: &Folder, out: &str, flags: &str) -> Command {
    let mut command = typed(&format!("{SELFPLAY} {flags} --out"));
    command.arg(folder.path(out));
    command
}

fn train(folder: &Folder, data: &str, out: &str, flags: &str) -> Command {
    let mut command = typed(&format!("{TRAIN} {flags}"));
    command.args([&folder.path(data), "--out", &folder.path(out)]);
    command
}

fn kill_once_there_is(folder: &Folder, name: &str, mut command: Command) {
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    folder.wait_for(name);
    child.kill().and_then(|()| child.wait()).unwrap();
}

fn net(trained: &Value) -> Vec<u8> {
    std::fs::read(trained["file"].as_str().unwrap()).unwrap()
}

#[test]
fn killed_self_play_leaves_games_that_can_be_trained_on() {
    let folder = Folder::new();
    let endless = selfplay(&folder, "o", "--size 5 --visits 64 --games 100000000");
    kill_once_there_is(&folder, "o/games/000001.sgf", endless);
    let records = kosumi_sgf::load(Path::new(&folder.path("o/games/000001.sgf"))).unwrap();
    assert_eq!(result(train(&folder, "o", "net", "--steps 1"))["games"], records.len());
}

#[test]
fn killed_training_goes_on_to_the_very_net_of_one_that_was_left_alone() {
    let folder = Folder::new();
    result(selfplay(&folder, "o", "--size 5 --visits 2 --games 40"));
    // The rate never decays, so the plan's length does not shape the net.
    let flags = "--set train.final_rate=1 --set replay.buffer=300 --steps";
    let endless = train(&folder, "o", "killed", &format!("{flags} 100000000"));
    kill_once_there_is(&folder, "killed/training.json", endless);
    let saved = kosumi_models::Model::load(&folder.path("killed"), 0).unwrap();
    let steps = saved.weights().unwrap().provenance.samples / 8;

    let flags = format!("{flags} {}", steps + 20);
    let resumed = result(train(&folder, "o", "killed", &flags));
    assert!(steps > 0 && resumed["resumed_steps"] == steps, "{resumed}");
    let whole = result(train(&folder, "o", "whole", &flags));
    assert!(net(&resumed) == net(&whole));
    assert_eq!(resumed["first_loss"], whole["first_loss"]);

    let again = result(train(&folder, "o", "killed", "--steps 1"));
    assert!(again["file"].as_str().unwrap().ends_with("000002.safetensors"), "{again}");
    assert!(net(&resumed) == net(&whole));

    std::fs::write(folder.path("killed/nets/20270101.safetensors"), net(&whole)).unwrap();
    let model = kosumi_models::Model::load(&folder.path("killed"), 0).unwrap();
    assert_eq!(model.weights().unwrap().provenance.samples, 8, "a copy is not the latest net");
}

#[test]
fn a_budget_below_the_steps_of_a_stopped_training_says_that_it_begins_afresh() {
    let folder = Folder::new();
    result(selfplay(&folder, "o", "--size 5 --visits 2 --games 40"));
    let endless = train(&folder, "o", "killed", "--steps 100000000");
    kill_once_there_is(&folder, "killed/training.json", endless);
    let shorter = train(&folder, "o", "killed", "--steps 0").output().unwrap();
    let said = String::from_utf8_lossy(&shorter.stderr);
    assert!(said.contains("so a new net begins beside it"), "{said}");
}

#[test]
fn the_held_out_test_is_on_the_same_rows_whatever_the_seed_and_the_steps() {
    let folder = Folder::new();
    result(selfplay(&folder, "o", "--size 5 --visits 2 --games 80"));
    // The net does not move, so its losses differ only if the rows do.
    let first = result(train(&folder, "o", "first", "--steps 0"))["file"].clone();
    let held_out = |seed: u32, steps: u32| {
        let mut command = typed(&format!(
            "train --json --threads 1 --seed {seed} --steps {steps} --set train.rate=1e-9 \
            --set train.batch=500 --set replay.held_out=0.5 --set replay.buffer=7000 --from"
        ));
        command.args([first.as_str().unwrap(), &folder.path("o"), "--out", &folder.path("net")]);
        result(command)["held_out"].clone()
    };
    let tests = [held_out(1, 10), held_out(2, 12)];
    let [loss, other_loss] = tests.each_ref().map(|test| test["loss"].as_f64().unwrap());
    assert!(tests[0]["rows"].as_u64() >= Some(700) && tests[0]["rows"] == tests[1]["rows"]);
    assert!((loss - other_loss).abs() < 1e-4, "{tests:?}");

    let weights = common::json(words!["config"])["train"]["loss"].clone();
    let weighted = |(head, weight): (&String, &Value)| {
        tests[0]["losses"][head].as_f64().unwrap() * weight.as_f64().unwrap()
    };
    let total: f64 = weights.as_object().unwrap().iter().map(weighted).sum();
    assert!((total - loss).abs() < 1e-4, "{total} is not {loss}");
}

#[test]
fn training_for_a_time_takes_steps_until_it_is_spent() {
    let folder = Folder::new();
    result(selfplay(&folder, "o", "--size 5 --visits 2 --games 4"));
    let trained = result(train(&folder, "o", "net", "--minutes 0.002"));
    assert!(trained["finished"] == true && trained["steps"].as_u64() > Some(0), "{trained}");
    assert!(trained["step_seconds"].as_f64() >= Some(0.12), "{trained}");
    let both = train(&folder, "o", "net", "--minutes 1 --steps 1").output().unwrap();
    assert_eq!(both.status.code(), Some(2));
}

#[test]
fn the_stored_folders_of_both_stages_go_on() {
    let folder = Folder::new();
    folder.copy_fixture("selfplay-v1", "o");
    let made = result(selfplay(&folder, "o", "--size 5 --visits 2 --games 1"));
    assert!(Path::new(&folder.path("o/rows/000002.parquet")).exists(), "{made}");

    folder.copy_fixture("training-v1", "net");
    let trained = result(train(&folder, "o", "net", "--steps 1"));
    assert!(trained["file"].as_str().unwrap().ends_with("000002.safetensors"), "{trained}");
}

#[test]
fn a_stored_game_in_progress_is_finished() {
    let folder = Folder::new();
    folder.copy_fixture_file("unfinished-v1.parquet", "o/.unfinished");
    result(selfplay(&folder, "o", "--size 5 --visits 10000 --games 1"));
    let record = std::fs::read_to_string(folder.path("o/games/000001.sgf")).unwrap();
    assert!(record.contains(";B[ee];W[ca];B[ba];W[cc]"), "{record}");
    assert!(!Path::new(&folder.path("o/aside")).exists());
}

#[test]
fn the_first_releases_folders_of_both_stages_go_on() {
    let folder = Folder::new();
    folder.copy_fixture("selfplay-without-manifest", "o");
    folder.copy_fixture("train-without-manifest", "net");
    let files = ["o/rows/000001.parquet", "o/games/000001.sgf", "net/nets/000001.safetensors"];
    let contents = || files.map(|file| std::fs::read(folder.path(file)).unwrap());
    let stored = contents();

    let made = result(selfplay(&folder, "o", "--size 5 --visits 2 --games 1"));
    assert!(Path::new(&folder.path("o/rows/000002.parquet")).exists(), "{made}");

    let mut from_itself = typed("train --seed 1 --threads 1 --json --steps 1 --from");
    from_itself.args([&folder.path("net"), &folder.path("o"), "--out", &folder.path("net")]);
    let trained = result(from_itself);
    assert!(trained["file"].as_str().unwrap().ends_with("000002.safetensors"), "{trained}");
    assert!(contents() == stored);
}

#[test]
#[cfg(unix)]
fn linked_folders_are_followed_once_and_a_gzipped_file_is_read() {
    use std::os::unix::fs::symlink;

    let folder = Folder::new();
    let made = result(selfplay(&folder, "o", "--size 5 --visits 2 --games 4"));
    std::fs::create_dir(folder.path("data")).unwrap();
    for (target, link) in [("o", "data/a"), ("o/rows", "data/b"), ("data", "data/loop")] {
        symlink(folder.path(target), folder.path(link)).unwrap();
    }
    assert!(
        Command::new("gzip").arg(folder.path("o/rows/000001.parquet")).status().unwrap().success()
    );
    assert_eq!(result(train(&folder, "data", "net", "--steps 1"))["rows"], made["rows"]);
}

#[test]
#[ignore = "needs pandas, Polars and DuckDB"]
fn rows_that_other_programs_rewrote_give_the_same_net() {
    let folder = Folder::new();
    for game in ["--size 5", "--size 4x6 --rules japanese"] {
        result(selfplay(
            &folder,
            "o",
            &format!("{game} --visits 2 --games 30 --set selfplay.fast_share=0.3"),
        ));
    }
    let mut rewrite = Command::new(peer("bin/python"));
    rewrite.arg(in_repository("tests/clients/rewrite_rows.py"));
    assert!(
        rewrite.args([folder.path("o/rows"), folder.path("forms")]).status().unwrap().success()
    );

    let flags = "--steps 60 --set replay.buffer=400 --set replay.held_out=0.2";
    let ours = result(train(&folder, "o", "ours", flags));
    let forms = Store::at(folder.path("forms")).list("").unwrap();
    let mut forms: Vec<_> = forms.iter().map(|name| name.split('/').next().unwrap()).collect();
    forms.dedup();
    assert_eq!(forms.len(), 9, "{forms:?}");
    for form in forms {
        let theirs = result(train(&folder, &format!("forms/{form}"), form, flags));
        assert_eq!(
            (&theirs["games"], &theirs["held_out"]),
            (&ours["games"], &ours["held_out"]),
            "{form}"
        );
        assert!(net(&theirs) == net(&ours), "{form}");
    }
}

#[test]
fn self_play_keeps_to_each_kind_of_budget() {
    let folder = Folder::new();
    let play = |flags: &str| {
        folder.result(&format!(
            "selfplay --model random:1x16 --size 5 --visits 4 --threads 1 --out o {flags}"
        ))
    };
    assert!((9000..9500).contains(&play("--rows 9000")["rows"].as_u64().unwrap()));
    assert!(play("--evaluations 20000")["evaluations"].as_u64() >= Some(20_000));
    assert!(play("--minutes 0.005")["seconds"].as_f64() >= Some(0.3));
    assert_eq!(play("--games 40 --minutes 100")["games"], 40);
}

#[test]
fn the_gate_answers_in_the_exit_code() {
    let gate = |first: &str, second: &str| {
        let done = output(words![
            "eval", first, second, "--gate", "--size", "5", "--visits", "4", "--json"
        ]);
        (
            done.status.code(),
            serde_json::from_slice::<Value>(&done.stdout).unwrap()["passed"].as_bool(),
        )
    };
    assert_eq!(gate("builtin", "random"), (Some(0), Some(true)));
    assert_eq!(gate("random", "builtin"), (Some(3), Some(false)));
    assert_fails(words!["eval", "builtin", "--gate"], 2, &["two players"]);
}

#[test]
#[cfg(unix)]
fn the_loop_of_stages_learns() {
    let folder = Folder::new();
    let mut script = Command::new(in_repository("scripts/loop.sh"));
    script
        .args([&folder.path("loop"), "4", "5", "3000"])
        .env("KOSUMI", env!("CARGO_BIN_EXE_kosumi"));
    let done = script.output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let played =
        folder.result("eval loop/best.safetensors random:4x32 --size 5 --visits 8 --games 60");
    assert!(played["wins"].as_u64() >= Some(45), "{played}");
}
