//! Students that learn from another net, on stored games and in a run.

mod common;

use std::path::Path;

use common::{Folder, SMALL_TRAINING, assert_fails, json, output};
use kosumi_net::Weights;
use serde_json::Value;

fn teachers(file: &Value) -> Vec<String> {
    Weights::load(Path::new(file.as_str().unwrap())).unwrap().provenance.teachers
}

#[test]
fn a_student_learns_its_teachers_moves_and_remembers_it() {
    let folder = Folder::new();
    let selfplay = "selfplay --size 5 --seed 1 --threads 1";
    folder.result(&format!("{selfplay} --model random:1x16 --visits 1 --games 150 --out junk"));
    folder.result(&format!("{selfplay} --model builtin --visits 8 --games 30 --out good"));
    folder.result("rows junk --out taught --teacher builtin");
    folder.result("rows junk --out searched --teacher builtin --visits 4");
    let student = |data: &str| {
        let trained = folder.result(&format!(
            "train {data} --out {} --steps 400 {SMALL_TRAINING}",
            folder.path("net")
        ));
        (
            folder.result("test net good")["policy_loss"].as_f64().unwrap(),
            teachers(&trained["file"]),
        )
    };
    let (plain_loss, nobody) = student("junk");
    assert!(nobody.is_empty());
    for data in ["junk --teacher builtin", "taught", "searched"] {
        let (loss, teachers) = student(data);
        assert!(loss < plain_loss - 0.3, "{data}: {loss} against {plain_loss}");
        assert!(teachers.len() == 1 && teachers[0].starts_with("builtin ("), "{teachers:?}");
    }

    folder.result("selfplay --model net --size 5 --visits 1 --games 2 --out second-hand");
    assert!(student("second-hand").1[0].starts_with("builtin ("));
}

#[test]
fn a_taught_run_that_has_not_begun_to_learn_is_not_called_self_taught() {
    let folder = Folder::new();
    folder.run("run", "--minutes 0.00001 --teacher builtin");
    let shown = String::from_utf8(output(words!["status", folder.path("run")]).stdout).unwrap();
    assert!(shown.contains(" 0 samples") && !shown.contains("self-taught"), "{shown}");
}

#[test]
fn a_net_whose_file_is_damaged_is_not_called_self_taught() {
    let folder = Folder::new();
    folder.run("run", "--generations 1 --teacher builtin");
    std::fs::write(folder.path("run/nets/000001.safetensors"), "damaged").unwrap();
    let shown = String::from_utf8(output(words!["status", folder.path("run")]).stdout).unwrap();
    assert!(shown.contains("generation 1") && !shown.contains("self-taught"), "{shown}");
    assert!(json(words!["status", folder.path("run")])["teachers"].is_null());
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
        games.iter().filter(|game| game.is_labelled()).count() as f64 / games.len() as f64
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
    let teaching = |generation| {
        folder.metrics("run", generation)["thread_seconds"]["teaching"].as_f64().unwrap()
    };
    assert!(teaching(1) > 0.0 && teaching(5) == 0.0);
    // The calibration counts wins and draws, and not the teacher's chances.
    let metrics = folder.metrics("run", 1);
    let bins = metrics["diagnostics"]["calibration"].as_array().unwrap();
    let wins: f64 = bins.iter().map(|bin| bin["wins"].as_f64().unwrap()).sum();
    assert!(wins > 0.0 && wins % 0.5 == 0.0, "{wins}");
    assert_fails(words!["run", "--dir", folder.path("new"), "--teacher", "nobody"], 1, &["nobody"]);
    assert!(!Path::new(&folder.path("new/state.json")).exists());
}

#[test]
fn a_teacher_plays_some_of_the_games_that_it_labels() {
    let folder = Folder::new();
    let evaluations_per_move = |name: &str, flags: &str| {
        folder.run(
            name,
            &format!("--generations 1 --teacher builtin --set selfplay.visits=8 {flags}"),
        );
        let rows = std::fs::read(folder.path(&format!("{name}/rows/000001.parquet"))).unwrap();
        assert!(kosumi_replay::shard::read(rows).unwrap().iter().all(|game| game.is_labelled()));
        let metrics = folder.metrics(name, 1);
        metrics["evaluations"].as_f64().unwrap() / metrics["moves"].as_f64().unwrap()
    };
    let none = evaluations_per_move("none", "--set teacher.played_share=0");
    let some = evaluations_per_move("some", "");
    let all = evaluations_per_move("all", "--set teacher.played_share=1");
    let records = |name: &str| {
        std::fs::read_to_string(folder.path(&format!("{name}/games/000001.sgf"))).unwrap()
    };
    assert!(!records("all").contains("PB[Kosumi") && records("all").contains("PB[builtin ("));
    assert!(!records("none").contains("PB[builtin"));
    assert!(all <= 1.0 && 1.0 < some && some < none, "{all}, {some}, {none}");
}

#[test]
fn a_run_that_has_outgrown_its_teacher_knows_it_by_its_weights() {
    let folder = Folder::new();
    for (place, seed) in [("first", 1), ("copy", 1), ("other", 2)] {
        let weights = Weights::random("1x16".parse().unwrap(), seed);
        folder.put(&format!("{place}/net.safetensors"), weights.to_bytes());
    }
    let teacher = |place: &str| folder.path(&format!("{place}/net.safetensors"));
    for place in ["first", "copy"] {
        let flags = format!("--generations 1 --set teacher.rows=500 --teacher {}", teacher(place));
        folder.run("run", &flags);
    }
    std::fs::remove_file(teacher("copy")).unwrap();
    folder.result("run --dir run --generations 1 --teacher copy/net.safetensors");
    assert_fails(
        words!["run", "--dir", folder.path("run"), "--teacher", teacher("other")],
        2,
        &["would label nothing"],
    );
}

#[test]
fn a_runs_rows_name_what_its_net_has_learned_from() {
    let folder = Folder::new();
    folder.result("export random:2x16 --out foreign.bin.gz");
    let starts = [
        ("imported", format!("--from {}", folder.path("foreign.bin.gz"))),
        ("outgrown", "--teacher builtin --set teacher.rows=500".into()),
    ];
    for (name, flags) in starts {
        let sources = folder.run(name, &format!("--generations 4 {flags}"))["teachers"].clone();
        assert_eq!(sources.as_array().unwrap().len(), 1, "{sources}");
        let data = format!("{name}/rows/000004.parquet");
        let trained = folder.result(&format!("train {data} --out s --steps 1 {SMALL_TRAINING}"));
        let file = folder.path(trained["file"].as_str().unwrap());
        assert_eq!(Value::from(teachers(&file.into())), sources);
    }
}

#[test]
fn a_teacher_on_a_board_that_is_new_to_it_gets_one_warning() {
    let folder = Folder::new();
    folder.put("game.sgf", "(;SZ[4]RU[Chinese]RE[B+5];B[bb];W[cc];B[bc])");
    let stages = ["rows game.sgf --out rows", "train game.sgf --out net --steps 1"];
    let mut messages = stages
        .map(|stage| {
            let done = folder.typed(&format!("{stage} --teacher builtin:9x9")).output().unwrap();
            String::from_utf8(done.stderr).unwrap()
        })
        .to_vec();
    let flags = "--generations 1 --size 4 --teacher builtin:9x9 --set teacher.played_share=1";
    messages.push(folder.messages("run", flags));
    for message in messages {
        let is_warning =
            |line: &&str| line.contains("the teacher") && line.contains("on 4x4 boards");
        assert_eq!(message.lines().filter(is_warning).count(), 1, "{message}");
    }
}
