//! Matches from the command line, between networks and programs.

mod common;

use common::{assert_fails, json, peer};

fn ourselves() -> String {
    format!("gtp:'{}' gtp --model random:1x16 --visits 2 --threads 1", env!("CARGO_BIN_EXE_kosumi"))
}

#[test]
fn a_seeded_match_is_the_same_on_any_number_of_threads() {
    let play = |threads| {
        json(words![
            "eval",
            "random:1x16",
            "random:2x16",
            "--size",
            "5",
            "--games",
            "21",
            "--visits",
            "4",
            "--seed",
            "3",
            "--threads",
            threads
        ])
    };
    let result = play("1");
    assert_eq!(result, play("3"));
    assert_eq!(
        ["wins", "losses", "draws"].map(|key| result[key].as_u64().unwrap()).iter().sum::<u64>(),
        21
    );
}

#[test]
fn a_program_plays_under_every_kind_of_rules_and_the_games_are_saved() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("games.sgf");
    for rules in ["japanese", "tromp-taylor", "aga"] {
        let result = json(words![
            "eval",
            "random:1x16",
            ourselves(),
            "--size",
            "7",
            "--handicap",
            "2",
            "--rules",
            rules,
            "--games",
            "4",
            "--visits",
            "2",
            "--sgf",
            file
        ]);
        assert_eq!(
            (result["games"].as_u64(), result["forfeits"].as_u64()),
            (Some(4), Some(0)),
            "{rules}"
        );
        let games = json(words!["sgf", "info", file]);
        assert_eq!(
            (games[0]["white_name"].as_str(), games[1]["black_name"].as_str()),
            (Some(&*ourselves()), Some(&*ourselves()))
        );
    }
}

#[test]
fn a_round_robin_rates_everyone() {
    let result = json(words![
        "eval",
        "random:1x16",
        "random:1x16",
        "random:1x32",
        "--size",
        "4",
        "--games",
        "2",
        "--visits",
        "2"
    ]);
    assert_eq!(
        (result["matches"].as_array().unwrap().len(), result["ratings"].as_array().unwrap().len()),
        (3, 3)
    );
}

#[test]
fn a_program_that_cannot_start_aborts_the_match() {
    assert_fails(
        words!["eval", "random:1x16", "gtp:no-such-engine --fast"],
        1,
        &["no-such-engine", "cannot be started"],
    );
    assert_fails(words!["eval", "random:1x16", "gtp:'open"], 1, &["unclosed quote"]);
}

#[test]
#[cfg(unix)]
fn a_program_that_misbehaves_forfeits() {
    for on_genmove in
        ["exit", "exec sleep 60", "exec yes", "printf \"= A1\\n\\n\"", "printf \"= what\\n\\n\""]
    {
        let program = format!(
            "gtp:sh -c 'while read c r; do if [ $c = genmove ]; then {on_genmove}; else printf \"=\\n\\n\"; fi; done'"
        );
        let result = json(words![
            "eval",
            "random:1x16",
            program,
            "--games",
            "2",
            "--visits",
            "1",
            "--timeout",
            "1"
        ]);
        assert_eq!(
            (result["wins"].as_u64(), result["forfeits"].as_u64()),
            (Some(2), Some(2)),
            "{on_genmove}"
        );
    }
}

#[test]
#[ignore = "needs GNU Go and KataGo's nets"]
fn a_strong_net_beats_gnu_go_which_leaves_dead_stones_on_the_board() {
    for rules in ["chinese", "japanese"] {
        let gnugo = format!(
            "gtp:'{}' --mode gtp --level 1 --never-resign --{rules}-rules",
            peer("bin/gnugo").display()
        );
        let result = json(words![
            "eval",
            peer("nets/b6c96.bin.gz"),
            gnugo,
            "--rules",
            rules,
            "--games",
            "8",
            "--visits",
            "32",
            "--seed",
            "1"
        ]);
        assert!(result["wins"].as_u64() >= Some(7) && result["forfeits"] == 0, "{rules}: {result}");
    }
}
