//! The ladder of fixed players, in `eval` and in a run.

mod common;

use common::{Folder, assert_fails, in_repository, json, typed};
use kosumi_evaluator::ladder::{GNU_GO, Rung};
use serde_json::Value;

fn eval(line: &str, more: &[&str]) -> Value {
    let done = typed(&format!("eval --seed 1 --json {line}")).args(more).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    serde_json::from_slice(&done.stdout).unwrap()
}

#[test]
fn the_rungs_rise_from_random_play_in_steps_of_at_most_250_and_the_docs_list_them() {
    let rungs: Vec<_> = Rung::all().collect();
    assert_eq!(rungs[0].elo(), 0.0);
    assert!(rungs.windows(2).all(|two| (1.0..=250.0).contains(&(two[1].elo() - two[0].elo()))));
    let page = std::fs::read_to_string(in_repository("docs/ladder.md")).unwrap();
    let is_listed = |name: &str, elo: f64| {
        page.lines().any(|line| {
            line.starts_with(&format!("| {name} |")) && line.contains(&format!("| {elo} |"))
        })
    };
    assert!(rungs.iter().all(|rung| is_listed(&format!("`{rung}`"), rung.elo())));
    assert!(is_listed("GNU Go", GNU_GO));
}

/// The scale is defined by how the rungs play, so their net must never be replaced.
#[test]
fn the_ladders_net_is_the_one_that_was_calibrated() {
    let folder = Folder::new();
    let net = in_repository("crates/evaluator/nets/ladder.safetensors");
    eval("random --size 3 --games 2 --visits 1 --dir", &[&folder.path("t"), net.to_str().unwrap()]);
    let ledger = std::fs::read_to_string(folder.path("t/tournament.json")).unwrap();
    assert!(ledger.contains("\"net 2eb7c722, 1 visits\""), "{ledger}");
}

#[test]
fn a_player_on_the_ladder_gets_its_own_rating_and_can_go_on_in_a_folder() {
    let folder = Folder::new();
    let dir = folder.path("t");
    assert_eq!(eval("ladder:4 ladder --threads 1 --games 20 --dir", &[&dir])["games"], 20);
    let rating = eval("ladder:4 ladder --threads 1 --games 70 --dir", &[&dir]);
    assert!(rating["games"] == 70 && rating["against"] == "ladder" && rating["gnu_go"] == GNU_GO);
    let [low, high] = ["elo_low", "elo_high"].map(|key| rating[key].as_f64().unwrap());
    let truth = Rung::named("ladder:4").unwrap().elo();
    assert!(low < truth && truth < high && high - low < 250.0, "{rating}");
}

#[test]
fn without_a_calibration_a_rating_is_against_a_rung() {
    let rating = eval("random ladder --size 5 --games 24", &[]);
    assert!(rating["against"].as_str().unwrap().starts_with("ladder:"), "{rating}");
    assert!(rating["gnu_go"].is_null());
    assert_fails(words!["eval", "random", "ladder:99"], 2, &["ladder:99", "from ladder:0 to"]);
    assert_fails(words!["eval", "random", "ladder", "--sprt", "0,35"], 2, &["two players"]);
}

#[test]
fn a_run_is_rated_on_the_ladder_and_says_where_that_is_not_calibrated() {
    let folder = Folder::new();
    let flags = "--generations 1 --set rating.share=0.5";
    let messages = folder.messages("nine", &format!("{flags} --size 9"));
    assert!(messages.contains("on the ladder, where GNU Go is"), "{messages}");
    let rating = &json(words!["status", folder.path("nine")])["rating"];
    assert!(rating["against"] == "ladder" && rating["gnu_go"] == GNU_GO, "{rating}");
    assert!(rating["low"].as_f64() < Some(600.0), "{rating}");

    // A rung becomes the measure only once it has both won and lost a game.
    let messages = folder.messages("five", "--generations 6 --set rating.share=0.5");
    assert!(messages.contains("the ladder is not calibrated for this game"), "{messages}");
    assert!(!messages.contains("GNU Go"), "{messages}");
}
