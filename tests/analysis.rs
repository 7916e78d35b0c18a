//! The JSON engine.

mod common;

use common::{Gtp, fed, typed};
use serde_json::{Value, json};

const ENGINE: &str =
    "analysis -model random:1x16 -override-config homeDataDir=x,maxVisits=10 --threads 1 --seed 1";

fn query(id: &str, more: Value) -> String {
    let mut query = json!({
        "id": id, "rules": "new zealand", "boardXSize": 5, "boardYSize": 4, "moves": [["B", "B2"], ["W", "C3"]],
    });
    query.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    query.to_string()
}

fn replies(lines: &[String]) -> Vec<Value> {
    let done = fed(typed(ENGINE), lines.join("\r\n"));
    assert!(done.status.success());
    String::from_utf8(done.stdout)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_turn_is_answered_before_the_end_of_input_ends_it() {
    let more =
        json!({"analyzeTurns": [0, 1.0, 2], "includeOwnership": true, "includePolicy": true});
    let mut replies = replies(&[query("a", more)]);
    replies.sort_by_key(|reply| reply["turnNumber"].as_u64());
    assert_eq!(
        replies.iter().map(|reply| &reply["rootInfo"]["currentPlayer"]).collect::<Vec<_>>(),
        ["B", "W", "B"]
    );
    let last = &replies[2];
    assert_eq!((&last["rootInfo"]["visits"], &last["isDuringSearch"]), (&json!(10), &json!(false)));
    assert_eq!(last["moveInfos"][0]["pv"][0], last["moveInfos"][0]["move"]);
    assert_eq!(last["ownership"].as_array().unwrap().len(), 20);
    let illegal = (0..21).filter(|&index| last["policy"][index] == -1.0);
    assert_eq!(illegal.collect::<Vec<_>>(), [7, 11]);
}

#[test]
fn the_other_colours_view_is_the_mirror_image() {
    let [black, white] = ["BLACK", "WHITE"].map(|side| {
        let more = json!({"includeOwnership": true, "overrideSettings": {"reportAnalysisWinratesAs": side}});
        replies(&[query("a", more)]).remove(0)
    });
    for (place, total) in
        [("/rootInfo/winrate", 1.0), ("/moveInfos/0/scoreLead", 0.0), ("/ownership/3", 0.0)]
    {
        let [a, b] = [&black, &white].map(|reply| reply.pointer(place).unwrap().as_f64().unwrap());
        assert!(a != b && (a + b - total).abs() < 1e-6, "{place}");
    }
}

#[test]
fn a_long_query_holds_up_no_other_and_can_be_terminated() {
    let mut engine = Gtp::start(typed(ENGINE));
    let long = json!({"maxVisits": 1_000_000_000, "reportDuringSearchEvery": 0.01, "boardXSize": 19, "boardYSize": 19});
    engine.send(query("long", long));
    let until = |engine: &mut Gtp, id: &str, is_interim: bool| {
        let mut replies =
            std::iter::repeat_with(|| serde_json::from_str::<Value>(&engine.line()).unwrap());
        replies.find(|reply| reply["id"] == id && reply["isDuringSearch"] == is_interim).unwrap()
    };
    until(&mut engine, "long", true);
    engine.send(query(
        "short",
        json!({"allowMoves": [{"player": "B", "moves": ["A1"], "untilDepth": 1}]}),
    ));
    let moves = until(&mut engine, "short", false)["moveInfos"].clone();
    assert_eq!((moves.as_array().unwrap().len(), &moves[0]["move"]), (1, &json!("A1")));
    engine.send(json!({"id": "x", "action": "terminate", "terminateId": "long"}).to_string());
    assert!(until(&mut engine, "long", false)["rootInfo"]["visits"].as_u64() > Some(1));
}

#[test]
fn turns_that_never_began_still_get_their_reply() {
    let many = json!({"maxVisits": 1_000_000_000, "analyzeTurns": [0, 1, 2, 0, 1, 2]});
    let replies =
        replies(&[query("a", many), json!({"id": "x", "action": "terminate_all"}).to_string()]);
    assert_eq!((replies.len(), &replies[0]["action"]), (7, &json!("terminate_all")));
    assert!(replies.iter().filter(|reply| reply["noResults"] == true).count() >= 2);
}

#[test]
fn each_bad_line_gets_one_error_that_names_the_field() {
    for (more, field, phrase) in [
        (json!({"moves": [["B", "B2"], ["W", "B2"]]}), "moves", "Illegal move 1: B2"),
        (json!({"moves": [["B", "F1"]]}), "moves", "F1"),
        (json!({"boardXSize": 25}), "boardXSize", "19"),
        (json!({"rules": null}), "rules", "missing"),
        (json!({"komi": "7"}), "komi", "invalid type"),
        (json!({"analyzeTurns": [3]}), "analyzeTurns", "past"),
        (json!({"action": "dance"}), "action", "dance"),
    ] {
        let [reply] = &replies(&[query("a", more)])[..] else { panic!("{field}") };
        assert!(
            reply["id"] == "a"
                && reply["field"] == field
                && reply["error"].as_str().unwrap().contains(phrase),
            "{reply}"
        );
    }
    let replies = replies(&[
        "{".into(),
        "[".repeat(2 << 20),
        String::new(),
        query("a", json!({"colour": 1})),
    ]);
    let keys = ["error", "error", "warning", "rootInfo"];
    assert!(
        replies.len() == 4 && replies.iter().zip(keys).all(|(reply, key)| !reply[key].is_null())
    );
}
