//! Nets that do not start from nothing: grown, continued, distilled, or taught by records.

mod common;

use std::process::Stdio;

use common::{Folder, json, output, outside_records};
use serde_json::Value;

const GROWING: &str = "--set net.size=1x16 --set grow.nets={2x32=1} --set grow.every=4";

fn size_of(folder: &Folder, model: &str) -> String {
    kosumi_models::Model::load(&folder.path(model), 0)
        .unwrap()
        .weights()
        .unwrap()
        .architecture()
        .to_string()
}

fn challenge_visits(folder: &Folder, generation: u32) -> [u32; 2] {
    let line = std::fs::read(folder.path(&format!("run/metrics/{generation:06}.jsonl"))).unwrap();
    let metrics: Value = serde_json::from_slice(&line).unwrap();
    serde_json::from_value(metrics["growth"]["challenge"]["visits"].clone()).unwrap()
}

fn elo_low(first: &str, second: &str, size: &str) -> f64 {
    let command = words![
        "eval", first, second, "--size", size, "--games", "100", "--visits", "8", "--seed", "2"
    ];
    json(command)["elo_low"].as_f64().unwrap()
}

#[test]
fn a_run_that_is_killed_on_both_sides_of_the_hand_over_ends_with_the_larger_net() {
    let folder = Folder::new();
    let lenient = format!("{GROWING} --set gate.elo0=-600 --set gate.elo1=-400 --generations 16");
    assert!(folder.messages("whole", &lenient).contains("takes over"));
    for (flags, generation) in [(&*lenient, 2), (GROWING, 5), (GROWING, 9)] {
        let flags = format!("{flags} --set run.minutes=0 --set run.generations=16");
        let mut command = folder.command("killed", &flags);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        folder.wait_for(&format!("killed/rows/{:06}.parquet", generation + 1));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    let status = json(words!["run", "--dir", folder.path("killed"), "--threads", "1"]);
    assert_eq!((&status["net"], &status["generation"]), (&"2x32".into(), &16.into()));
    assert_eq!([size_of(&folder, "killed@0"), size_of(&folder, "killed")], ["1x16", "2x32"]);
    let last = |run| std::fs::read(folder.path(&format!("{run}/nets/000016.safetensors"))).unwrap();
    assert!(last("whole") == last("killed"));
}

#[test]
fn a_larger_net_that_fails_at_equal_time_trains_on_even_past_damage() {
    let folder = Folder::new();
    let harsh =
        format!("{GROWING} --set gate.elo0=800 --set gate.elo1=1000 --set gate.max_pairs=20");
    assert!(folder.messages("run", &format!("{harsh} --generations 4")).contains("trains on"));
    let visits = challenge_visits(&folder, 4);
    assert!(visits[0] == 4 && visits[1] > 5, "{visits:?}");

    std::fs::write(folder.path("run/checkpoints/000004.larger.safetensors"), "junk").unwrap();
    let flags = format!("{harsh} --generations 1 --set grow.equal_time=false");
    let messages = folder.messages("run", &flags);
    assert_eq!(challenge_visits(&folder, 5), [4, 4]);
    assert!(messages.contains("000004.larger") && messages.contains("trains on"), "{messages}");
    assert_eq!(size_of(&folder, "run@latest"), "1x16");
}

#[test]
fn a_run_passes_its_strength_to_another_board_and_to_a_student() {
    let folder = Folder::new();
    folder.run("five", "--generations 24 --set gate.mode=off");
    let five = folder.path("five");
    let untrained = folder.path("five@0");
    folder.run("six", &format!("--from {five} --size 6 --generations 2"));
    assert!(elo_low(&folder.path("six@latest"), &untrained, "6") > 100.0);
    let settings = json(words!["config", folder.path("six/config.toml")]);
    assert_eq!(settings["train"]["rate"], json(words!["config", "--from", five])["train"]["rate"]);

    let games = folder.path("games");
    let student = folder.path("student");
    let run = |line: String| {
        let done = common::typed(&format!("{line} --seed 1 --threads 1")).output().unwrap();
        assert!(done.status.success() && done.stderr.is_empty(), "{done:?}");
    };
    run(format!("selfplay --model {five} --out {games} --games 400 --size 5 --visits 8"));
    run(format!("train {games} --out {student} --set net.size=1x16 --steps 600"));
    assert!(elo_low(&student, &untrained, "5") > 100.0);
}

#[test]
fn records_teach_their_moves_and_bad_ones_are_counted_and_named() {
    let folder = Folder::new();
    // The games differ only in their last move.
    let game = |n: u8| {
        let [x, y] = [n % 6 + 1, n / 6].map(|place| char::from(b'a' + place));
        format!("(;GM[1]SZ[7]RE[B+R];B[dd];W[cc];B[ce];W[ec];B[ee];W[aa];B[ab];W[ag];B[{x}{y}])\n")
    };
    let good: String = (0..12).chain(30..42).map(game).collect();
    let (first, rest) = good.split_at(game(0).len());
    for (name, text) in [
        ("records/many.sgf", format!("{first}(;GM[1]SZ[7];B[dd]!)\n{rest}")),
        ("records/deep/OPEN.SGF", "(;SZ[7];B[dd];W[cc])(;SZ[7]RE[W+T];B[dd];W[cc])".into()),
        ("records/empty.sgf", String::new()),
        ("records/notes.txt", "not a record".into()),
    ] {
        kosumi_store::Store::at(folder.path("")).put(name, text.as_bytes()).unwrap();
    }
    let line = format!(
        "train {} --out {} --steps 300 --seed 1 --threads 1 --json --set net.size=2x16 \
        --set replay.held_out=0.3 --set replay.buffer=100 --set train.batch=32",
        folder.path("records"),
        folder.path("net")
    );
    let done = common::typed(&line).output().unwrap();
    let messages = String::from_utf8_lossy(&done.stderr);
    for name in ["many.sgf: game 2, line 2", "OPEN.SGF: game 1", "OPEN.SGF: game 2", "empty.sgf"] {
        assert!(messages.contains(name), "{name}: {messages}");
    }
    let result: Value = serde_json::from_slice(&done.stdout).unwrap();
    let counts =
        ["games", "rows", "unfinished", "damaged"].map(|key| result[key].as_u64().unwrap());
    assert_eq!(counts, [26, 24 * 9 + 4, 2, 2]);
    assert!(result["held_out"]["accuracy"].as_f64() > Some(0.3), "{result}");
    for masked in ["soft_policy", "short_term_value", "ownership", "score"] {
        assert_eq!(result["first_losses"][masked], 0.0, "{masked}");
    }
    assert!(result["last_losses"]["value"].as_f64() < result["first_losses"]["value"].as_f64());
}

#[test]
#[ignore = "needs the outside records"]
fn real_games_are_predicted_far_above_chance() {
    let folder = Folder::new();
    let done = output(words![
        "train",
        outside_records("games"),
        "--out",
        folder.path("net"),
        "--steps",
        "300",
        "--seed",
        "1",
        "--json",
        "--set",
        "net.size=2x16",
        "--set",
        "replay.held_out=0.1"
    ]);
    let result: Value = serde_json::from_slice(&done.stdout).unwrap();
    let [accuracy, chance] =
        ["accuracy", "chance"].map(|key| result["held_out"][key].as_f64().unwrap());
    assert!(result["damaged"] == 0 && accuracy > 10.0 * chance, "{result}");
}
