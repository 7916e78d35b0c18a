//! Collections as people have them: their formats, `rows`, and what `train` does with them.

mod common;

use std::path::Path;
use std::process::Command;

use common::{Folder, SMALL_TRAINING, assert_fails, in_repository, json};
use serde_json::Value;

/// Black's moves are the same in every game but for the last, and so are White's.
fn game(number: u8, header: &str) -> String {
    let [x, y] = [number % 6 + 1, number / 6].map(|place| char::from(b'a' + place));
    format!(
        "(;GM[1]SZ[7]RU[Chinese]KM[7.5]{header};B[dd];W[cc];B[ce];W[ec];B[ee];W[aa];B[ab];W[ag];B[{x}{y}])\n"
    )
}

fn games(header: &str) -> String {
    (0..12).chain(30..42).map(|number| game(number, header)).collect()
}

fn tar(folder: &Folder, archive: &str, members: &str) {
    let status =
        Command::new("tar").args(["czf", archive, members]).current_dir(folder.path("")).status();
    assert!(status.unwrap().success());
}

#[test]
fn every_format_is_read_by_every_command() {
    let formats = in_repository("tests/cases/formats");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(formats.join("expected.json")).unwrap()).unwrap();
    for (name, games) in expected.as_object().unwrap() {
        let found = json(words!["sgf", "info", formats.join(name)]);
        for (field, value) in games[0].as_object().unwrap() {
            assert_eq!(&found[0][field], value, "{name}, {field}");
        }
    }
    let folder = Folder::new();
    for name in ["three-games.zip", "one-game-a-line.sgfs"] {
        let file = formats.join(name);
        assert_eq!(json(words!["sgf", "info", file]).as_array().unwrap().len(), 3);
        let features = json(words!["features", file, "--game", "3", "--out", folder.path("f.npz")]);
        assert!(features["positions"].as_u64() > Some(1));
        let played = json(words![
            "eval",
            "random",
            "random:1x16",
            "--games",
            "2",
            "--visits",
            "1",
            "--positions",
            file
        ]);
        assert_eq!(played["games"], 2);
    }
    let script = format!("loadsgf {} 2\n", formats.join("tygem-even.gib").display());
    assert!(
        common::fed(common::typed("gtp --model random:1x16"), script)
            .stdout
            .starts_with(b"= white")
    );
    let rows = json(words!["rows", formats, "--out", folder.path("rows")]);
    assert_eq!(
        ["games", "rows", "copies", "damaged"].map(|key| rows[key].as_u64().unwrap()),
        [5, 42, 3, 0]
    );
}

#[test]
fn a_damaged_member_is_named_and_costs_only_itself() {
    let folder = Folder::new();
    folder.put("c/a.sgf", game(0, "RE[B+R]"));
    folder.put("c/bad.sgf", "(;SZ[7];B[dd];W[dd])");
    folder.put("c/bad.parquet", "PAR1");
    folder.put("c/z.sgf", game(1, "RE[B+R]"));
    tar(&folder, "c.tgz", "c");
    for line in ["sgf info c.tgz", "rows c.tgz --out rows", "test random:1x16 c.tgz"] {
        let done = folder.typed(line).output().unwrap();
        let messages = String::from_utf8_lossy(&done.stderr);
        assert!(
            done.status.success() && messages.contains("c.tgz/c/bad.sgf: game 1, line 1"),
            "{line}: {messages}"
        );
    }
    let trained = folder.result(&format!("train c.tgz --out net --steps 1 {SMALL_TRAINING}"));
    assert_eq!([&trained["games"], &trained["damaged"]], [2, 2]);
    assert_fails(
        words!["rows", folder.path("c.tgz"), "--out", folder.path("rows")],
        1,
        &["has rows already"],
    );
}

#[test]
fn a_conversion_that_was_cut_short_goes_on_only_with_the_same_games_and_teacher() {
    // Black fills the top of the board from some point on, and White the bottom.
    let long_games = |pairs: usize| -> String {
        let name = |index: usize| [index % 19, index / 19].map(|at| char::from(b'a' + at as u8));
        let pair = |first: usize, number: usize| {
            let [black, white] = [(first + number) % 171, 190 + number].map(name);
            format!(";B[{}];W[{}]", String::from_iter(black), String::from_iter(white))
        };
        let moves = |first| (0..pairs).map(|number| pair(first, number)).collect::<String>();
        (0..171).map(|first| format!("(;SZ[19]RE[B+R]{})\n", moves(first))).collect()
    };
    let folder = Folder::new();
    folder.put("games.sgf", long_games(60));
    folder.put("others.sgf", long_games(61));
    let whole = folder.result("rows games.sgf --out data");
    assert_eq!([&whole["rows"], &whole["files"], &whole["resumed_rows"]], [20_520, 2, 0]);
    let last_file = folder.path("data/rows/000002.parquet");
    let last_bytes = std::fs::read(&last_file).unwrap();
    std::fs::remove_file(&last_file).unwrap();

    for line in ["rows others.sgf --out data", "rows games.sgf --out data --teacher random:1x16"] {
        let refused = folder.typed(line).output().unwrap();
        assert!(String::from_utf8_lossy(&refused.stderr).contains("has rows already"), "{line}");
        assert!(!refused.status.success() && !Path::new(&last_file).exists(), "{line}");
    }
    let resumed = folder.result("rows games.sgf --out data");
    assert_eq!(
        [&resumed["rows"], &resumed["files"], &resumed["resumed_rows"]],
        [20_520, 2, 20_040]
    );
    assert!(std::fs::read(&last_file).unwrap() == last_bytes);
}

#[test]
fn a_regression_file_in_an_archive_is_not_passed_over_in_silence() {
    let folder = Folder::new();
    folder.put("suite/a.sgf", game(0, "RE[B+R]"));
    folder.put("suite/a.tst", "loadsgf a.sgf 2\n1 reg_genmove white\n#? [C5]\n");
    tar(&folder, "suite.tgz", "suite");
    let done = folder.typed("test random:1x16 suite.tgz").output().unwrap();
    let messages = String::from_utf8_lossy(&done.stderr);
    assert!(
        messages.contains("suite.tgz/suite/a.tst: ") && messages.contains("unpack"),
        "{messages}"
    );
}

#[test]
fn a_training_from_a_net_says_that_it_keeps_that_shape() {
    let folder = Folder::new();
    folder.put("games.sgf", games("RE[B+R]"));
    for (flag, warns) in
        [("", false), ("--set net.size=1x16", false), ("--set net.size=2x16", true)]
    {
        let line = format!("train games.sgf --from random:1x16+mish --steps 1 --out net {flag}");
        let done = folder.typed(&line).output().unwrap();
        let messages = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.success(), "{messages}");
        assert_eq!(messages.contains("cannot change from 1x16+mish to 2x16+mish"), warns, "{line}");
        assert_eq!(messages.contains("cannot change"), warns, "{line}");
    }
}

#[test]
fn stored_rows_teach_what_their_records_do() {
    let folder = Folder::new();
    folder.put("records/a.sgf", games("RE[B+2.5]"));
    folder.put("records/open.sgf", "(;SZ[7];B[aa];W[bb])");
    folder.result("rows records --out data");
    let [records, rows] =
        ["records", "data"].map(|data| folder.result(&format!("test builtin:9x9 {data}")));
    assert_eq!((&rows["positions"], &rows["ownership_loss"]), (&Value::from(218), &Value::Null));
    for key in ["accuracy", "top5", "policy_loss", "value_loss", "score_error", "winner_accuracy"] {
        let [own, stored] = [&records, &rows].map(|result| result[key].as_f64().unwrap());
        assert!((own - stored).abs() < 1e-4, "{key}: {own} and {stored}");
    }
}

#[test]
fn a_record_and_its_rows_are_one_game() {
    let folder = Folder::new();
    folder.put("all.sgf", games("RE[B+R]"));
    folder.put("some.sgf", [0, 1].map(|number| game(number, "RE[B+Resign]")).concat());
    folder.result("rows all.sgf --out data");
    let both = folder
        .result(&format!("train all.sgf data data some.sgf --out net --steps 0 {SMALL_TRAINING}"));
    assert_eq!([&both["games"], &both["copies"]], [24, 50]);

    let net = |data: &str| {
        let trained = folder.result(&format!(
            "train {data} --validate some.sgf --out net --steps 5 {SMALL_TRAINING}"
        ));
        std::fs::read(folder.path(trained["file"].as_str().unwrap())).unwrap()
    };
    assert!(net("all.sgf") == net("data"));
    let [data, all, out] = ["data", "all.sgf", "net"].map(|name| folder.path(name));
    assert_fails(
        words!["train", data, "--validate", all, "--out", out],
        1,
        &["none to learn from"],
    );
}

#[test]
fn filters_and_copies_leave_games_out() {
    let folder = Folder::new();
    let headers =
        ["BR[9p]WR[7d]DT[2001-05-05]RE[B+R]", "BR[5k]WR[7d]DT[1999]RE[W+0.5]", "PB[a copy]RE[B+R]"];
    folder.put(
        "g.sgf",
        [
            game(0, headers[0]),
            game(1, headers[1]),
            game(0, headers[2]),
            "(;SZ[9]HA[2];W[aa])".into(),
        ]
        .concat(),
    );
    for (flags, expected) in [
        ("", [3, 0, 1]),
        ("--size 9,13", [1, 3, 0]),
        ("--min-rank 1d", [1, 3, 0]),
        ("--max-rank 9d --until 1999", [1, 3, 0]),
        ("--since 2000 --result resigned", [1, 3, 0]),
        ("--handicap 0", [2, 1, 1]),
    ] {
        let trained =
            folder.result(&format!("train g.sgf --out net --steps 0 {SMALL_TRAINING} {flags}"));
        assert_eq!(
            ["games", "filtered", "copies"].map(|key| trained[key].as_u64().unwrap()),
            expected,
            "{flags}"
        );
    }
    let [file, out] = ["g.sgf", "net"].map(|name| folder.path(name));
    assert_fails(
        words!["train", file, "--out", out, "--size", "19"],
        1,
        &["g.sgf", "filters leave none of the 4"],
    );
    assert_fails(words!["train", file, "--out", out, "--min-rank", "strong"], 2, &["5k, 3d or 1p"]);
}

#[test]
fn a_folder_gives_its_rows_and_the_records_of_other_games() {
    let folder = Folder::new();
    let made =
        folder.result("selfplay --model random:1x16 --size 5 --visits 2 --games 3 --out all/own");
    folder.put("all/own/games/mine.sgf", game(0, "RE[B+R]"));
    folder.put("all/games/000001.sgf", game(1, "RE[B+R]"));
    tar(&folder, "all.tar.gz", "all");
    for data in ["all", "all.tar.gz"] {
        let trained = folder.result(&format!("train {data} --out net --steps 1 {SMALL_TRAINING}"));
        assert_eq!(
            trained["rows"].as_u64().unwrap(),
            made["rows"].as_u64().unwrap() + 18,
            "{data}"
        );
    }
}

#[test]
fn weights_decide_what_is_learned() {
    let folder = Folder::new();
    folder.put("a.sgf", "(;SZ[5]RE[B+R];B[cc])");
    folder.put(
        "b.sgf",
        (b'a'..=b'e')
            .map(|x| format!("(;SZ[5]RE[B+R];B[];W[{}a])", char::from(x)))
            .collect::<String>(),
    );
    let accuracy = |flags: &str| {
        let flags = format!("{SMALL_TRAINING} --set replay.held_out=0 {flags}");
        folder.result(&format!("train a.sgf b.sgf --out net --steps 200 {flags}"));
        folder.result("test net a.sgf")["accuracy"].as_f64().unwrap()
    };
    assert_eq!([accuracy(""), accuracy("--weights 4,1")], [0.0, 1.0]);
    assert_fails(words!["train", "a", "b", "--out", "c", "--weights", "1"], 2, &["give 2 weights"]);
}

#[test]
fn a_training_is_watched_and_keeps_its_best_net() {
    let folder = Folder::new();
    folder.put("won.sgf", games("RE[B+R]"));
    // The same moves with the other result, so the longer training is, the worse it does on them.
    folder.put(
        "lost.sgf",
        (12..18)
            .map(|number| {
                game(number, "RE[W+R]")
                    .replace("B[dd]", "B[gg]")
                    .replace("W[cc]", "W[fg]")
                    .replace("W[ec]", "W[eg]")
            })
            .collect::<String>(),
    );
    let trained = folder.result(&format!(
        "train won.sgf lost.sgf --validate lost.sgf --epochs 40 --out net {SMALL_TRAINING}"
    ));
    let rows = trained["rows"].as_u64().unwrap();
    assert_eq!(trained["steps"], (40 * rows).div_ceil(32));
    assert!(
        trained["held_out"]["accuracy"].as_f64() < Some(0.7),
        "its games are not learned: {trained}"
    );

    let checks = std::fs::read_to_string(folder.path("net/metrics/000001.jsonl")).unwrap();
    let checks: Vec<Value> =
        checks.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let loss = |check: &Value| check["held_out_total_loss"].as_f64().unwrap();
    let best = checks.iter().min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap();
    assert!(checks.len() >= 15 && best["step"].as_u64() < trained["steps"].as_u64());
    let samples = |model: &str| {
        kosumi_models::Model::load(&folder.path(model), 0)
            .unwrap()
            .weights()
            .unwrap()
            .provenance
            .samples
    };
    assert_eq!(
        [samples("net@best"), samples("net")],
        [&best["samples"], &trained["samples"]].map(|count| count.as_u64().unwrap())
    );

    let status = folder.result("report net");
    assert_eq!((&status["best"]["step"], &status["steps"]), (&best["step"], &trained["steps"]));
    assert_eq!(folder.result("status net")["teachers"][0], "game records");
    for file in ["report.html", "tensorboard/000001/events.out.tfevents.000001"] {
        assert!(
            std::fs::metadata(folder.path(&format!("net/{file}"))).unwrap().len() > 2000,
            "{file}"
        );
    }
}

#[test]
fn the_stored_checks_of_a_training_are_read() {
    let folder = Folder::new();
    folder.copy_fixture("training-v1", "net");
    assert_eq!(folder.result("status net")["steps"], 0);
    folder.put("net/report.html", "<p>My own notes");
    assert_fails(
        words!["report", folder.path("net")],
        1,
        &["report.html", "will not write over it"],
    );
    let line = std::fs::read_to_string(in_repository("tests/fixtures/check-v1.jsonl")).unwrap();
    folder.put("net/metrics/000001.jsonl", &line);
    assert_eq!(folder.result("status net")["best"], serde_json::from_str::<Value>(&line).unwrap());
}
