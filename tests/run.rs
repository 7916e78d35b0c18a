//! The whole loop, and each of its stages, as a user runs them.

mod common;

use std::path::Path;
use std::process::Command;

use common::{Folder, Gtp, files_in, in_repository, json, kosumi, output, peer};

#[test]
fn the_last_net_clearly_beats_the_first_under_area_and_territory_rules() {
    for rules in ["chinese", "japanese"] {
        let folder = Folder::new();
        // A gate of so few games fails good nets by chance, so self-play does not follow it.
        let flags =
            format!("--generations 24 --set game.rules={rules} --set gate.rollback_after=1000");
        let status = folder.run("run", &flags);
        assert_eq!(status, json(words!["status", folder.path("run")]));
        let last = folder.path("run@latest");
        let first = folder.path("run@0");
        let result = json(words![
            "eval", last, first, "--size", "5", "--rules", rules, "--games", "100", "--visits",
            "8", "--seed", "2"
        ]);
        assert!(result["elo_low"].as_f64().unwrap() > 150.0, "{rules}: {result}");
    }
}

#[test]
fn a_budget_in_minutes_ends_with_a_gated_net() {
    let folder = Folder::new();
    let status = folder.run("run", "--minutes 0.03 --set gate.mode=strict");
    assert_eq!(status["finished"], true);
    assert!(
        Path::new(
            &folder
                .path(&format!("run/matches/{:06}.json", status["generation"].as_u64().unwrap()))
        )
        .exists()
    );
}

#[test]
fn a_budget_may_be_in_rows_or_in_evaluations() {
    let folder = Folder::new();
    // Some are far less than a generation, and the others end in the middle of one.
    for (unit, amount) in [("rows", 2000), ("evaluations", 15_000), ("evaluations", 30_000)] {
        for generation in [600, 100_000] {
            let flags = format!("--{unit} {amount} --set run.rows_per_generation={generation}");
            let status = folder.run(&format!("{unit}{amount}-{generation}"), &flags);
            let made = status[unit].as_u64().unwrap();
            assert!((amount..amount * 9 / 8).contains(&made), "{flags}: {status}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_plan_in_minutes_ends_games_and_anchors_that_would_never_finish_in_time() {
    let folder = Folder::new();
    let hung = r#"rating.anchors=["gtp:sh -c 'while read c r; do [ $c = genmove ] && sleep 999; echo =; echo; done'"]"#;
    let slow = "--size 19 --set selfplay.visits=100000 --set gate.visits=1000000";
    // Left to finish, the first would take days, and the second the anchor's two minutes.
    for (name, flags, anchors) in [("slow", slow, "rating.anchors=[]"), ("hung", "", hung)] {
        let mut command =
            folder.command(name, &format!("--minutes 0.15 --set rating.share=0.5 {flags}"));
        let done = command.args(["--set", anchors]).output().unwrap();
        let status: serde_json::Value = serde_json::from_slice(&done.stdout).unwrap();
        assert!(status["finished"] == true && status["seconds"].as_f64() < Some(100.0), "{status}");
        assert_eq!(status["forfeits"], serde_json::json!({}), "running out of time is no forfeit");
    }
}

#[test]
fn early_games_have_their_own_board_and_fast_moves_make_no_rows() {
    let folder = Folder::new();
    let flags = "--generations 2 --set early.rows=1 --set early.size=4 --set selfplay.fast_share=0.75 \
        --set run.saved_games=1000";
    let status = folder.run("run", flags);
    let games = [1, 2].map(|n| {
        kosumi_sgf::load(Path::new(&folder.path(&format!("run/games/{n:06}.sgf")))).unwrap()
    });
    assert_eq!(games.each_ref().map(|records| records[0].size().width()), [4, 5]);
    let moves: usize = games.iter().flatten().map(|record| record.moves()).sum();
    assert!(
        (0.2..0.3).contains(&(status["rows"].as_f64().unwrap() / moves as f64)),
        "{moves}: {status}"
    );
}

#[test]
fn the_smoke_preset_runs_with_no_other_argument() {
    let folder = Folder::new();
    let done = kosumi(words!["run", "smoke"]).current_dir(folder.path("")).output().unwrap();
    assert!(
        done.status.success()
            && String::from_utf8_lossy(&done.stderr).contains("for 5 generations")
    );
    assert_eq!(json(words!["status", folder.path("runs/001")])["generation"], 5);
}

#[test]
fn the_default_preset_spells_out_the_defaults() {
    let defaults = json(words!["config"]);
    assert_eq!(json(words!["config", "9x9"]), defaults);
    let preset =
        std::fs::read_to_string(in_repository("crates/pipeline/presets/9x9.toml")).unwrap();
    let pinned = |line: &str| if line.contains("# sized:") { &line[2..] } else { line }.to_owned();
    let preset = preset.lines().map(pinned).collect::<Vec<_>>().join("\n");
    let folder = Folder::new();
    std::fs::write(folder.path("pinned.toml"), &preset).unwrap();
    assert_eq!(
        json(words!["config", "smoke", "alphazero", folder.path("pinned.toml")]),
        json(words!["config", "--threads", "2"])
    );
}

#[test]
fn config_explains_every_setting_and_reads_back_the_same() {
    let folder = Folder::new();
    let anchors = r#"rating.anchors=["gtp:a \"b\" # c"]"#;
    let rates = "train.rate={0=0.01,2000000=1,300000=0.05}";
    let command = words![
        "config",
        "alphazero",
        "--set",
        anchors,
        "--set",
        rates,
        "--komi",
        "5.5",
        "--seed",
        "3"
    ];
    let listing = String::from_utf8(output(command).stdout).unwrap();
    std::fs::write(folder.path("mine.toml"), listing.replace('\n', "\r\n")).unwrap();
    let settings = json(command);
    assert_eq!(json(words!["config", folder.path("mine.toml")]), settings);

    assert!(listing.contains("rate = { 0 = 0.01, 300000 = 0.05, 2000000 = 1.0 }"), "{listing}");
    assert_eq!(settings["train"]["rate"]["300000"], 0.05);

    let mut tables = vec![&settings];
    while let Some(table) = tables.pop() {
        for (key, value) in table.as_object().unwrap() {
            let is_explained = |line: &str| {
                line.trim_start_matches("# ").starts_with(&format!("{key} = "))
                    && line.contains(" # ")
            };
            let is_schedule = value.get("0").is_some();
            match value.is_object() && !is_schedule {
                true => tables.push(value),
                false => {
                    assert!(key == "format_version" || listing.lines().any(is_explained), "{key}")
                }
            }
        }
    }
}

#[test]
fn every_command_has_an_example_and_is_completed() {
    let help = String::from_utf8(output(words!["--help"]).stdout).unwrap();
    let script = String::from_utf8(output(words!["completions", "bash"]).stdout).unwrap();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands =
        listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names: Vec<_> = commands.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.len() > 15, "{help}");
    for name in names.into_iter().filter(|&name| name != "help") {
        let own = String::from_utf8(output(words![name, "--help"]).stdout).unwrap();
        let examples = own.split_once("Examples:").map_or("", |(_, examples)| examples);
        assert!(examples.contains(&format!("kosumi {name} ")) && script.contains(name), "{name}");
    }
}

#[test]
fn the_stages_work_on_their_own_and_any_net_trains_on_the_rows() {
    let folder = Folder::new();
    let rows = folder.path("rows");
    let trained = folder.path("trained");
    let file = folder.path("net.safetensors");
    let mut total = 0;
    for size in ["5", "4x6"] {
        let made = json(words![
            "selfplay",
            "--model",
            "random:1x16",
            "--out",
            rows,
            "--games",
            "6",
            "--visits",
            "4",
            "--size",
            size
        ]);
        assert_eq!(made["games"], 6);
        total += made["rows"].as_u64().unwrap();
    }
    let result = json(words![
        "train",
        rows,
        "--out",
        trained,
        "--from",
        "random:2x24",
        "--steps",
        "60",
        "--set",
        "train.batch=16"
    ]);
    assert_eq!((result["rows"].as_u64(), result["samples"].as_u64()), (Some(total), Some(960)));
    assert!(result["last_loss"].as_f64() < result["first_loss"].as_f64());

    json(words!["export", trained, "--format", "kosumi", "--out", file]);
    let raw =
        |model: &str| Gtp::start(kosumi(words!["gtp", "--model", model])).ask("kata-raw-nn 3");
    assert_eq!(raw(&file), raw(&trained));
    let provenance = kosumi_net::Weights::load(Path::new(&file)).unwrap().provenance;
    assert_eq!((provenance.sizes.len(), provenance.samples), (2, 960));
    for kind in ["infer", "search", "selfplay", "train"] {
        assert!(json(words!["bench", kind, "--model", file, "--size", "5", "--seconds", "0.05"])["per_second"].as_f64() > Some(0.0));
    }
}

#[test]
fn what_the_first_release_stored_still_opens_and_resumes() {
    let folder = Folder::new();
    folder.copy_fixture("run-v1", "run");
    let before = json(words!["status", folder.path("run")]);
    let read = json(words![
        "train",
        folder.path("run/rows"),
        "--from",
        folder.path("run"),
        "--out",
        folder.path("out"),
        "--steps",
        "1"
    ]);
    assert_eq!(read["rows"], before["rows"]);
    assert_eq!(before["workers"][0]["name"], "first");
    assert_eq!(before["rating"]["net"], 1);

    let done = output(words!["run", "--dir", folder.path("run"), "--generations", "1"]);
    assert!(done.status.success() && !String::from_utf8_lossy(&done.stderr).contains("warning"));
    assert_eq!(json(words!["status", folder.path("run")])["generation"], 2);
}

#[test]
#[ignore = "needs pyarrow and GNU Go"]
fn other_programs_read_a_runs_rows_and_games() {
    let folder = Folder::new();
    let status = folder.run("run", "--generations 2 --size 9 --set run.saved_games=100");
    folder.run("run", "--generations 1 --size 9 --rules japanese --handicap 2");
    let script = "import sys, pyarrow.parquet as pq; t = pq.read_table(sys.argv[1], filters=[('generation', '<=', 2)]);\
        print(t.num_rows, len(t['game'].unique()), len(t['policy'][0]), t.schema.metadata[b'kosumi.format_version'].decode())";
    let done = Command::new(peer("bin/python"))
        .args(["-c", script, &folder.path("run/rows")])
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8(done.stdout).unwrap().trim(),
        format!("{} {} 82 1", status["rows"], status["games"])
    );

    let mut gnugo = Gtp::gnugo(&[]);
    for file in ["games", "matches"]
        .iter()
        .flat_map(|kind| files_in(Path::new(&folder.path(&format!("run/{kind}"))), ".sgf"))
    {
        gnugo.ask(&format!("loadsgf {}", file.display()));
        for record in kosumi_sgf::load(&file).unwrap() {
            let game = record.game(usize::MAX, record.rules().unwrap()).unwrap();
            gnugo.ask("clear_board");
            if record.handicap > 0 {
                gnugo.ask("fixed_handicap 2");
            }
            game.moves().for_each(|(color, mv)| {
                _ = gnugo.ask(&format!("play {color} {}", game.size().move_name(mv)))
            });
            assert_eq!(gnugo.ask("captures black"), record.captures.black.to_string());
        }
    }
}
