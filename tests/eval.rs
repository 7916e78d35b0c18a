//! Matches from the command line, between networks and programs.

mod common;

use std::path::Path;

use common::{Folder, assert_fails, files_in, give_another_net, in_repository, json, peer, typed};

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
    for rules in ["japanese", "tromp-taylor", "aga"] {
        let file = folder.path().join(format!("{rules}.sgf"));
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
            (Some(0), Some(2)),
            "{on_genmove}"
        );
    }
}

#[test]
#[ignore = "needs GNU Go and KataGo's nets"]
fn a_strong_net_beats_gnu_go_which_leaves_dead_stones_on_the_board() {
    for rules in ["chinese", "japanese"] {
        let gnugo = format!(
            "gtp:'{}' --mode gtp --level 1 --seed 1 --never-resign --{rules}-rules",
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

#[test]
fn each_player_can_have_its_own_search() {
    let folder = Folder::new();
    // A gate of eight games may keep the untrained net, whose values only mislead a search.
    folder.run("run", "--generations 12 --set gate.mode=off");
    let [deep, shallow] = [48, 1].map(|visits| folder.path(&format!("run,visits={visits}")));
    let mut command = typed("eval --size 5 --komi 20 --games 100 --seed 1 --json");
    let result: serde_json::Value =
        serde_json::from_slice(&command.args([deep, shallow]).output().unwrap().stdout).unwrap();
    assert!(result["elo_low"].as_f64() > Some(0.0), "{result}");
    assert_fails(words!["eval", "random:1x16,visit=3", "random"], 2, &["visit=3", "`,visits=N`"]);
}

#[test]
fn a_careless_level_loses_to_a_careful_one_with_the_same_search() {
    let mut command = typed("eval builtin,level=5 builtin,level=1 --size 7 --games 20 --seed 1");
    let result: serde_json::Value =
        serde_json::from_slice(&command.arg("--json").output().unwrap().stdout).unwrap();
    assert!(result["wins"].as_u64() >= Some(17), "{result}");
}

#[test]
fn every_net_of_a_run_meets_the_next_three_and_any_outsider() {
    let folder = Folder::new();
    folder.run("run", "--generations 5");
    let all = folder.path("run@all,visits=2");
    let result = json(words!["eval", all, "random", "--size", "5", "--games", "2"]);
    let count = |key: &str| result[key].as_array().unwrap().len();
    assert_eq!((count("ratings"), count("matches")), (7, 12 + 6));
}

#[test]
fn a_tournament_in_a_folder_goes_on_to_the_result_of_one_that_never_stopped() {
    let folder = Folder::new();
    let play = |name: &str, games: &str, visits: &str| {
        let mut command = typed("eval random:1x16 random:2x16 random --size 5 --seed 1 --json");
        command.args(["--games", games, "--visits", visits, "--dir", &folder.path(name)]);
        command.output().unwrap()
    };
    play("parts", "3", "2");
    let resumed = play("parts", "10", "2");
    let whole = play("whole", "10", "2");
    assert!(whole.status.success() && resumed.stdout == whole.stdout);
    let files = files_in(Path::new(&folder.path("parts/games")), ".sgf");
    assert_eq!(files.iter().map(|file| kosumi_sgf::load(file).unwrap().len()).sum::<usize>(), 30);
    assert_eq!(
        std::fs::read_to_string(folder.path("parts/results.csv")).unwrap().lines().count(),
        4
    );

    let mut swapped = typed("eval random random:1x16 --size 5 --games 10 --visits 2 --json --dir");
    let [before, after] =
        [whole.stdout, swapped.arg(folder.path("whole")).output().unwrap().stdout]
            .map(|text| serde_json::from_slice::<serde_json::Value>(&text).unwrap());
    assert_eq!(after["wins"], before["matches"][1]["losses"]);

    let refused = String::from_utf8(play("parts", "10", "3").stderr).unwrap();
    assert!(refused.contains("2 visits") && refused.contains("would now be"), "{refused}");
    assert!(String::from_utf8(play("", "2", "2").stderr).unwrap().contains("not a tournament"));
}

#[test]
fn a_tournament_keeps_the_games_of_another_releases_built_in_net_and_adds_none() {
    let folder = Folder::new();
    let line = "eval builtin random random:1x16 --size 5 --seed 1 --dir t";
    folder.result(&format!("{line} --visits 2 --games 2"));
    let manifest = folder.path("t/tournament.json");
    let mut stored: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&manifest).unwrap()).unwrap();
    give_another_net(&mut stored["players"]["builtin"]);
    std::fs::write(&manifest, stored.to_string()).unwrap();

    let done = folder.typed(&format!("{line} --visits 2 --games 4 --json")).output().unwrap();
    let messages = String::from_utf8(done.stderr).unwrap();
    assert!(messages.contains("`builtin` keeps its games"), "{messages}");
    let result: serde_json::Value = serde_json::from_slice(&done.stdout).unwrap();
    let games = [0, 1, 2].map(|index| result["matches"][index]["games"].as_u64().unwrap());
    assert_eq!(games, [2, 2, 4], "{result}");
    let refused = folder.typed(&format!("{line} --visits 3 --games 4")).output().unwrap();
    assert!(String::from_utf8(refused.stderr).unwrap().contains("player `builtin` was"));
}

#[test]
fn a_stored_tournament_still_goes_on() {
    let folder = Folder::new();
    let stored = in_repository("tests/fixtures/tournament-v1.json");
    std::fs::create_dir(folder.path("old")).unwrap();
    std::fs::copy(stored, folder.path("old/tournament.json")).unwrap();
    let file = folder.path("new.sgf");
    let result = json(words![
        "eval",
        "random",
        "random",
        "--size",
        "5",
        "--games",
        "6",
        "--dir",
        folder.path("old"),
        "--sgf",
        file
    ]);
    assert_eq!(
        (result["games"].as_u64(), kosumi_sgf::load(Path::new(&file)).unwrap().len()),
        (Some(6), 2)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_hung_program_leaves_no_process_behind_after_a_forfeit_or_a_second_ctrl_c() {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    for interrupts in [false, true] {
        let folder = Folder::new();
        let ids = folder.path("ids");
        let patience = if interrupts { "100" } else { "1" };
        let program = format!(
            "gtp:sh -c 'while read c r; do if [ $c = genmove ]; then sleep 200 & echo $! > {ids}.new; mv {ids}.new {ids}; wait; fi; printf \"=\\n\\n\"; done'"
        );
        let mut command = typed("eval random --games 1 --threads 1");
        command.args([&program, "--timeout", patience]).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        folder.wait_for("ids");
        while child.try_wait().unwrap().is_none() {
            if interrupts {
                let interrupt = format!("kill -INT {}", child.id());
                Command::new("sh").args(["-c", &interrupt]).status().unwrap();
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(child.wait().unwrap().success(), !interrupts);
        let stat = format!("/proc/{}/stat", std::fs::read_to_string(&ids).unwrap().trim());
        let is_gone = |_| {
            std::thread::sleep(Duration::from_millis(20));
            std::fs::read_to_string(&stat).ok().is_none_or(|stat| stat.contains(") Z"))
        };
        assert!((0..500).any(is_gone), "{stat}");
    }
}

#[test]
#[ignore = "needs KataGo's nets"]
fn a_net_resigns_a_hopeless_game_only_if_it_is_allowed_to() {
    for (flags, resignations) in [("--resign", 2), ("", 0)] {
        let folder = Folder::new();
        let net = peer("nets/b6c96.bin.gz");
        let mut command =
            typed(&format!("eval --size 7 --komi 40 --games 2 --visits 2 --seed 1 {flags}"));
        assert!(
            command
                .args([&net, &net])
                .args(["--sgf", &folder.path("g.sgf")])
                .output()
                .unwrap()
                .status
                .success()
        );
        let games = std::fs::read_to_string(folder.path("g.sgf")).unwrap();
        assert_eq!(games.matches("RE[W+R]").count(), resignations);
    }
}

#[test]
#[cfg(unix)]
fn a_program_that_exits_between_games_is_started_afresh() {
    let program = "gtp:sh -c 'while read c r; do if [ $c = genmove ]; then printf \"= resign\\n\\n\"; exit; fi; printf \"=\\n\\n\"; done'";
    let result = json(words!["eval", "random", program, "--games", "4", "--threads", "1"]);
    assert_eq!((result["wins"].as_u64(), result["forfeits"].as_u64()), (Some(4), Some(0)));
}
