//! Collections as people have them: `rows`, `test`, teachers, and what `train` does with them.

mod common;

use std::path::Path;
use std::process::Command;

use common::{Folder, assert_fails, in_repository, json, output, outside_records, peer};
use kosumi_net::Weights;
use kosumi_store::Store;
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

/// What a `line` prints with `--json`, when it is typed in the `folder`.
fn run(folder: &Folder, line: &str) -> Value {
    let done = typed_in(folder, &format!("{line} --json")).output().unwrap();
    assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
    serde_json::from_slice(&done.stdout).unwrap()
}

fn typed_in(folder: &Folder, line: &str) -> Command {
    let mut command = common::typed(line);
    command.current_dir(folder.path(""));
    command
}

fn put(folder: &Folder, name: &str, text: &str) {
    Store::at(folder.path("")).put(name, text.as_bytes()).unwrap();
}

fn tar(folder: &Folder, archive: &str, members: &str) {
    let status =
        Command::new("tar").args(["czf", archive, members]).current_dir(folder.path("")).status();
    assert!(status.unwrap().success());
}

const SMALL: &str = "--seed 1 --threads 1 --set net.size=2x16 --set train.batch=32";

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
    put(&folder, "c/a.sgf", &game(0, "RE[B+R]"));
    put(&folder, "c/bad.sgf", "(;SZ[7];B[dd];W[dd])");
    put(&folder, "c/bad.parquet", "PAR1");
    put(&folder, "c/z.sgf", &game(1, "RE[B+R]"));
    tar(&folder, "c.tgz", "c");
    for line in ["sgf info c.tgz", "rows c.tgz --out rows", "test random:1x16 c.tgz"] {
        let done = typed_in(&folder, line).output().unwrap();
        let messages = String::from_utf8_lossy(&done.stderr);
        assert!(
            done.status.success() && messages.contains("c.tgz/c/bad.sgf: game 1, line 1"),
            "{line}: {messages}"
        );
    }
    let trained = run(&folder, &format!("train c.tgz --out net --steps 1 {SMALL}"));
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
    put(&folder, "games.sgf", &long_games(60));
    put(&folder, "others.sgf", &long_games(61));
    let whole = run(&folder, "rows games.sgf --out data");
    assert_eq!([&whole["rows"], &whole["files"], &whole["resumed_rows"]], [20_520, 2, 0]);
    let last_file = folder.path("data/rows/000002.parquet");
    let last_bytes = std::fs::read(&last_file).unwrap();
    std::fs::remove_file(&last_file).unwrap();

    for line in ["rows others.sgf --out data", "rows games.sgf --out data --teacher random:1x16"] {
        let refused = typed_in(&folder, line).output().unwrap();
        assert!(String::from_utf8_lossy(&refused.stderr).contains("has rows already"), "{line}");
        assert!(!refused.status.success() && !Path::new(&last_file).exists(), "{line}");
    }
    let resumed = run(&folder, "rows games.sgf --out data");
    assert_eq!(
        [&resumed["rows"], &resumed["files"], &resumed["resumed_rows"]],
        [20_520, 2, 20_040]
    );
    assert!(std::fs::read(&last_file).unwrap() == last_bytes);
}

#[test]
fn a_regression_file_in_an_archive_is_not_passed_over_in_silence() {
    let folder = Folder::new();
    put(&folder, "suite/a.sgf", &game(0, "RE[B+R]"));
    put(&folder, "suite/a.tst", "loadsgf a.sgf 2\n1 reg_genmove white\n#? [C5]\n");
    tar(&folder, "suite.tgz", "suite");
    let done = typed_in(&folder, "test random:1x16 suite.tgz").output().unwrap();
    let messages = String::from_utf8_lossy(&done.stderr);
    assert!(
        messages.contains("suite.tgz/suite/a.tst: ") && messages.contains("unpack"),
        "{messages}"
    );
}

#[test]
fn a_training_from_a_net_says_that_it_keeps_that_shape() {
    let folder = Folder::new();
    put(&folder, "games.sgf", &games("RE[B+R]"));
    for (flag, warns) in
        [("", false), ("--set net.size=1x16", false), ("--set net.size=2x16", true)]
    {
        let line = format!("train games.sgf --from random:1x16+mish --steps 1 --out net {flag}");
        let done = typed_in(&folder, &line).output().unwrap();
        let messages = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.success(), "{messages}");
        assert_eq!(messages.contains("cannot change from 1x16+mish to 2x16+mish"), warns, "{line}");
        assert_eq!(messages.contains("cannot change"), warns, "{line}");
    }
}

#[test]
fn stored_rows_teach_what_their_records_do() {
    let folder = Folder::new();
    put(&folder, "records/a.sgf", &games("RE[B+2.5]"));
    put(&folder, "records/open.sgf", "(;SZ[7];B[aa];W[bb])");
    run(&folder, "rows records --out data");
    let [records, rows] =
        ["records", "data"].map(|data| run(&folder, &format!("test builtin:9x9 {data}")));
    assert_eq!((&rows["positions"], &rows["ownership_loss"]), (&Value::from(218), &Value::Null));
    for key in ["accuracy", "top5", "policy_loss", "value_loss", "score_error", "winner_accuracy"] {
        let [own, stored] = [&records, &rows].map(|result| result[key].as_f64().unwrap());
        assert!((own - stored).abs() < 1e-4, "{key}: {own} and {stored}");
    }
}

#[test]
fn a_record_and_its_rows_are_one_game() {
    let folder = Folder::new();
    put(&folder, "all.sgf", &games("RE[B+R]"));
    put(&folder, "some.sgf", &[0, 1].map(|number| game(number, "RE[B+Resign]")).concat());
    run(&folder, "rows all.sgf --out data");
    let both =
        run(&folder, &format!("train all.sgf data data some.sgf --out net --steps 0 {SMALL}"));
    assert_eq!([&both["games"], &both["copies"]], [24, 50]);

    let net = |data: &str| {
        let trained =
            run(&folder, &format!("train {data} --validate some.sgf --out net --steps 5 {SMALL}"));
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
    put(
        &folder,
        "g.sgf",
        &[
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
        let trained = run(&folder, &format!("train g.sgf --out net --steps 0 {SMALL} {flags}"));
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
        run(&folder, "selfplay --model random:1x16 --size 5 --visits 2 --games 3 --out all/own");
    put(&folder, "all/own/games/mine.sgf", &game(0, "RE[B+R]"));
    put(&folder, "all/games/000001.sgf", &game(1, "RE[B+R]"));
    tar(&folder, "all.tar.gz", "all");
    for data in ["all", "all.tar.gz"] {
        let trained = run(&folder, &format!("train {data} --out net --steps 1 {SMALL}"));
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
    put(&folder, "a.sgf", "(;SZ[5]RE[B+R];B[cc])");
    put(
        &folder,
        "b.sgf",
        &(b'a'..=b'e')
            .map(|x| format!("(;SZ[5]RE[B+R];B[];W[{}a])", char::from(x)))
            .collect::<String>(),
    );
    let accuracy = |flags: &str| {
        run(
            &folder,
            &format!(
                "train a.sgf b.sgf --out net --steps 200 {SMALL} --set replay.held_out=0 {flags}"
            ),
        );
        run(&folder, "test net a.sgf")["accuracy"].as_f64().unwrap()
    };
    assert_eq!([accuracy(""), accuracy("--weights 4,1")], [0.0, 1.0]);
    assert_fails(words!["train", "a", "b", "--out", "c", "--weights", "1"], 2, &["give 2 weights"]);
}

#[test]
fn a_training_is_watched_and_keeps_its_best_net() {
    let folder = Folder::new();
    put(&folder, "won.sgf", &games("RE[B+R]"));
    // The same moves with the other result, so the longer training is, the worse it does on them.
    put(
        &folder,
        "lost.sgf",
        &(12..18)
            .map(|number| {
                game(number, "RE[W+R]")
                    .replace("B[dd]", "B[gg]")
                    .replace("W[cc]", "W[fg]")
                    .replace("W[ec]", "W[eg]")
            })
            .collect::<String>(),
    );
    let trained = run(
        &folder,
        &format!("train won.sgf lost.sgf --validate lost.sgf --epochs 40 --out net {SMALL}"),
    );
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

    let status = run(&folder, "report net");
    assert_eq!((&status["best"]["step"], &status["steps"]), (&best["step"], &trained["steps"]));
    assert_eq!(run(&folder, "status net")["teachers"][0], "game records");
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
    assert_eq!(run(&folder, "status net")["steps"], 0);
    put(&folder, "net/report.html", "<p>My own notes");
    assert_fails(
        words!["report", folder.path("net")],
        1,
        &["report.html", "will not write over it"],
    );
    let line = std::fs::read_to_string(in_repository("tests/fixtures/check-v1.jsonl")).unwrap();
    put(&folder, "net/metrics/000001.jsonl", &line);
    assert_eq!(run(&folder, "status net")["best"], serde_json::from_str::<Value>(&line).unwrap());
}

#[test]
fn test_marks_each_model_by_board_and_phase() {
    let folder = Folder::new();
    run(
        &folder,
        "selfplay --model builtin --size 7 --visits 8 --games 60 --seed 1 --threads 1 --out own",
    );
    let tested = run(&folder, "test builtin random:1x16 own --seed 1");
    let [strong, weak] = [0, 1].map(|index| &tested["models"][index]);
    let figure = |model: &Value, key: &str| model[key].as_f64().unwrap();
    assert!(figure(strong, "accuracy") > 0.4 && figure(weak, "accuracy") < 0.2, "{tested}");
    assert!(
        figure(strong, "top5") > figure(strong, "accuracy")
            && figure(strong, "winner_accuracy") > 0.7
    );
    for loss in ["policy_loss", "value_loss", "ownership_loss", "score_error"] {
        assert!(figure(strong, loss) < figure(weak, loss), "{loss}");
    }
    let phases = strong["by_size"]["7x7"]["by_phase"].as_object().unwrap();
    let positions: f64 = phases.values().map(|phase| figure(phase, "positions")).sum();
    assert_eq!((phases.len(), positions), (3, figure(strong, "positions")));

    let searched = run(&folder, "test builtin own --visits 8 --limit 100");
    assert!(searched["positions"] == 100 && figure(&searched, "accuracy") > 0.4, "{searched}");

    folder.run("=run", "--generations 2");
    let csv = typed_in(&folder, "test =run@all own --csv --limit 50").output().unwrap().stdout;
    let csv = String::from_utf8(csv).unwrap();
    assert!(
        csv.starts_with("model,size,phase,positions,accuracy,") && csv.lines().count() == 13,
        "{csv}"
    );
    assert!(csv.contains("\n\"'=run@2\",\"7x7\",\"all\",50,"), "{csv}");
    assert_fails(words!["test", "builtin"], 2, &["and then the data"]);
}

/// Black takes three stones at F6, and must not play at A1.
const CAPTURE: &str = "SZ[9]KM[7.5]RU[Chinese]AB[ea][eb][cc][dc][ec][bd][ce][de][ee][ef][eg][fg][fh][fi]\
    AW[fa][fb][fc][cd][dd][ed][gd][fe][ge][ff][gg][gh][gi]";

#[test]
fn problems_are_solved_or_named_and_a_run_follows_them() {
    let folder = Folder::new();
    put(&folder, "p/easy.sgf", &format!("(;{CAPTURE}(;B[fd]C[RIGHT])(;B[ai]))"));
    put(&folder, "p/absurd.sgf", &format!("(;{CAPTURE}(;B[fd]C[Wrong])(;B[ai]))"));
    put(&folder, "p/suite.tst", "loadsgf easy.sgf 1\n7 reg_genmove black\n#? [F6]\n");
    for visits in [1, 50] {
        let tested = run(&folder, &format!("test builtin p --visits {visits}"));
        let failure = serde_json::json!([{"problem": Path::new("p").join("absurd.sgf"), "played": "F6", "right": ["A1"]}]);
        assert_eq!(
            (&tested["problems"], &tested["solved"], &tested["failures"]),
            (&3.into(), &2.into(), &failure)
        );
    }
    let status = folder.run("run", &format!("--generations 1 --problems {}", folder.path("p")));
    assert_eq!(status["problems"]["count"], 3);
    assert_eq!(status["problems"]["solved"], folder.metrics("run", 1)["problems"]["solved"]);
    put(&folder, "none/game.sgf", &game(0, ""));
    assert_fails(
        words!["run", "--dir", folder.path("new"), "--problems", folder.path("none")],
        1,
        &["no problem"],
    );
}

fn teachers(file: &Value) -> Vec<String> {
    Weights::load(Path::new(file.as_str().unwrap())).unwrap().provenance.teachers
}

#[test]
fn a_student_learns_its_teachers_moves_and_remembers_it() {
    let folder = Folder::new();
    run(
        &folder,
        "selfplay --model random:1x16 --size 5 --visits 1 --games 150 --seed 1 --threads 1 --out junk",
    );
    run(
        &folder,
        "selfplay --model builtin --size 5 --visits 8 --games 30 --seed 1 --threads 1 --out good",
    );
    run(&folder, "rows junk --out taught --teacher builtin");
    run(&folder, "rows junk --out searched --teacher builtin --visits 4");
    let student = |data: &str| {
        let trained =
            run(&folder, &format!("train {data} --out {} --steps 400 {SMALL}", folder.path("net")));
        (run(&folder, "test net good")["policy_loss"].as_f64().unwrap(), teachers(&trained["file"]))
    };
    let (plain_loss, nobody) = student("junk");
    assert!(nobody.is_empty());
    for data in ["junk --teacher builtin", "taught", "searched"] {
        let (loss, teachers) = student(data);
        assert!(loss < plain_loss - 0.3, "{data}: {loss} against {plain_loss}");
        assert!(teachers.len() == 1 && teachers[0].starts_with("builtin ("), "{teachers:?}");
    }

    run(&folder, "selfplay --model net --size 5 --visits 1 --games 2 --out second-hand");
    assert!(student("second-hand").1[0].starts_with("builtin ("));
}

#[test]
fn a_teacher_labels_a_runs_first_games_and_fades_out() {
    let folder = Folder::new();
    assert_eq!(folder.run("own", "--generations 1")["teachers"], serde_json::json!([]));
    folder.run("run", "--generations 2 --teacher builtin --set teacher.rows=1900");
    let status = folder.run("run", "--generations 3");
    assert!(status["teachers"][0].as_str().unwrap().starts_with("builtin ("), "{status}");
    let taught_share = |generation: u32| {
        let rows =
            std::fs::read(folder.path(&format!("run/rows/{generation:06}.parquet"))).unwrap();
        let games = kosumi_replay::shard::read(rows).unwrap();
        games.iter().filter(|game| game.teacher().is_some()).count() as f64 / games.len() as f64
    };
    let [first, third, last] = [1, 3, 5].map(taught_share);
    assert!(first == 1.0 && (0.1..0.9).contains(&third) && last == 0.0, "{first}, {third}, {last}");
    folder.run("run", "--generations 1 --teacher builtin");
    let own = folder.path("own");
    assert_fails(
        words!["run", "--dir", own, "--teacher", "builtin", "--set", "teacher.rows=500"],
        2,
        &["would label nothing", "`teacher.rows`"],
    );
    // The calibration counts wins and draws, and not the teacher's chances.
    let metrics = folder.metrics("run", 1);
    let bins = metrics["diagnostics"]["calibration"].as_array().unwrap();
    let wins: f64 = bins.iter().map(|bin| bin["wins"].as_f64().unwrap()).sum();
    assert!(wins > 0.0 && wins % 0.5 == 0.0, "{wins}");
    assert_fails(words!["run", "--dir", folder.path("new"), "--teacher", "nobody"], 1, &["nobody"]);
    assert!(!Path::new(&folder.path("new/state.json")).exists());
}

#[test]
fn self_play_keeps_to_each_kind_of_budget() {
    let folder = Folder::new();
    let play = |flags: &str| {
        run(
            &folder,
            &format!(
                "selfplay --model random:1x16 --size 5 --visits 4 --threads 1 --out o {flags}"
            ),
        )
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
        run(&folder, "eval loop/best.safetensors random:4x32 --size 5 --visits 8 --games 60");
    assert!(played["wins"].as_u64() >= Some(45), "{played}");
}

#[test]
#[ignore = "needs KataGo's nets and the outside records"]
fn katagos_net_foresees_katagos_rows_and_professional_games() {
    let net = peer("nets/b6c96.bin.gz");
    let rows = json(words!["test", net, outside_records("formats/katago-rows.npz")]);
    assert_eq!([&rows["positions"], &rows["by_size"]["19x19"]["positions"]], [1024, 709]);
    let figure = |result: &Value, key: &str| result[key].as_f64().unwrap();
    assert!(figure(&rows, "accuracy") > 0.3 && figure(&rows, "ownership_loss") < 0.42, "{rows}");
    let games =
        json(words!["test", net, outside_records("games"), "--size", "19", "--limit", "4000"]);
    assert!((0.40..0.45).contains(&figure(&games, "accuracy")), "{games}");
}
