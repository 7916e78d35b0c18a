//! How games end: when the engine passes, and what it makes of the board then.

mod common;

use std::path::Path;

use common::{Gtp, fed, files_in, json, output, outside_records, typed};
use kosumi_rules::{Board, Color, Count, Game, Move, PointSet, Rules, Verdict};
use serde_json::Value;

/// From a net that knows nothing to the built-in ones, with little search and with some.
const PLAYERS: [&str; 5] = [
    "--model random:1x16 --visits 1",
    "--model random:1x16 --visits 50",
    "--visits 1",
    "--visits 8",
    "--visits 200",
];

fn engine(flags: &str) -> Gtp {
    Gtp::start(typed(&format!("gtp --threads 1 --seed 1 --no-resign {flags}")))
}

fn set_up(engine: &mut Gtp, diagram: &str, rules: &str, komi: f32) {
    let board: Board = diagram.parse().unwrap();
    let stone =
        |color: Color, point| format!(" {} {}", color.letter(), board.size().point_name(point));
    let stones = |color| board.stones(color).iter().map(move |point| stone(color, point));
    engine.ask(&format!("boardsize {}", board.size().width()));
    engine.ask(&format!("kata-set-rules {rules}"));
    engine.ask(&format!("komi {komi}"));
    let stones: String = Color::BOTH.into_iter().flat_map(stones).collect();
    engine.ask(&format!("set_position{stones}"));
}

/// Black's move on a board after White's pass.
fn answer_to_a_pass(flags: &str, diagram: &str, rules: &str, komi: f32) -> String {
    let mut engine = engine(flags);
    set_up(&mut engine, diagram, rules, komi);
    engine.ask("play w pass");
    engine.ask("genmove b")
}

/// Every border is closed, and B7 and H3 are dead.
const CLOSED: &str = "
    . . . X O . . . .
    . . . X O . . . .
    . O . X O . . O .
    . . . X O O O . .
    . . X X X X O . .
    . . . X O O O . .
    . X . X O . . X .
    . . . X O O O . .
    . . . X X X O . .";

#[test]
fn it_never_passes_back_on_an_open_board() {
    let mut empty = [". . . . . . . . ."; 9];
    let nothing_yet = empty.join("\n");
    empty[4] = ". . . . X . . . .";
    let only_its_own_stone = empty.join("\n");
    empty[2] = ". . X . . . X . .";
    empty[6] = ". . X . . . . . .";
    let handicap = empty.join("\n");
    empty[6] = ". . X . . . O . .";
    for diagram in [nothing_yet, only_its_own_stone, handicap, empty.join("\n")] {
        for flags in PLAYERS {
            for (rules, komi) in [("chinese", -3.5), ("japanese", 6.5), ("tromp-taylor", 7.5)] {
                let answer = answer_to_a_pass(flags, &diagram, rules, komi);
                assert_ne!(answer, "pass", "{flags}, {rules}\n{diagram}");
            }
        }
    }
}

#[test]
fn it_closes_a_border_before_it_passes() {
    let diagram = "
        . . . . . . O . .
        X X X X X X O . .
        . . . . X O O . .
        . X . . X O . . .
        . . . . X O . O .
        . . X . X O . . .
        . . . . X O O . .
        . X . . X O . O .
        . . . . X O . . .";
    for flags in PLAYERS {
        for komi in [0.5, 60.5, -60.5] {
            let answer = answer_to_a_pass(flags, diagram, "japanese", komi);
            assert!(["F9", "E9"].contains(&answer.as_str()), "{flags}, komi {komi}: {answer}");
        }
    }
}

#[test]
fn it_throws_no_point_away_on_a_closed_board() {
    for flags in PLAYERS {
        for komi in [0.5, 1.5, 30.5, -30.5] {
            assert_eq!(
                answer_to_a_pass(flags, CLOSED, "japanese", komi),
                "pass",
                "{flags}, {komi}"
            );
        }
    }
}

#[test]
fn it_takes_the_vital_point_of_a_group_before_it_passes() {
    let diagram = "
        . . . X O . . . .
        X X X X O . . O .
        O O O O O . . . .
        . . . . O O O O O
        O O O O O X X X X
        X X X X X X . . .
        . . . . . . . X .
        . X . . X . . . .
        . . . . . . . . .";
    let swapped = diagram.replace('X', "x").replace('O', "X").replace('x', "O");
    for flags in PLAYERS {
        assert_eq!(answer_to_a_pass(flags, diagram, "japanese", 6.5), "B9", "{flags}");
        assert_eq!(answer_to_a_pass(flags, &swapped, "japanese", 6.5), "B9", "{flags}");
    }
}

#[test]
fn stones_that_a_group_is_too_short_of_liberties_to_capture_are_not_dead() {
    let diagram = "
        . O O O O . X O .
        X X X X X X X O .
        O O O O O O O O .
        . . . . . . . . .
        O O O O O O O O O
        X X X X X X X X X
        . . . . . . . . .
        . . X . . . X . .
        . . . . . . . . .";
    for model in ["random:1x16", "builtin:9x9", "builtin:general"] {
        for rules in ["chinese", "japanese"] {
            let mut engine = engine(&format!("--model {model} --visits 8"));
            set_up(&mut engine, diagram, rules, 6.5);
            engine.ask("play b pass");
            engine.ask("play w pass");
            let dead = engine.ask("final_status_list dead");
            assert!(!dead.contains("B9"), "{model}, {rules}: {dead}");
        }
    }
}

#[test]
fn no_level_of_the_terminal_game_passes_back_in_the_opening() {
    let folder = tempfile::tempdir().unwrap();
    for level in 1..=8 {
        let mut command = typed(&format!("play --level {level} --seed 1 --threads 1 --no-resign"));
        command.current_dir(folder.path());
        let shown = String::from_utf8(fed(command, "pass\npass\npass\nquit\n").stdout).unwrap();
        assert_eq!(shown.matches("Kosumi plays").count(), 3, "{shown}");
    }
}

#[test]
fn a_match_between_nets_that_know_nothing_ends_with_closed_borders() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("games.sgf");
    let mut command = typed("eval random:1x16 random:2x16 --size 7 --games 8 --visits 2 --seed 1");
    assert!(command.arg("--sgf").arg(&file).output().unwrap().status.success());
    for record in kosumi_sgf::load(&file).unwrap() {
        let game = record.game(usize::MAX, Rules::CHINESE).unwrap();
        let verdict = Verdict::with_dead(game.board(), record.marked_dead.unwrap_or_default());
        let tallies = Count::new(&game, verdict).tallies;
        let neutral = game.board().empty() - tallies.black.territory - tallies.white.territory;
        let far_from_stones = neutral - game.board().around(game.board().occupied());
        assert!(far_from_stones.is_empty(), "{}", game.board());
    }
}

#[test]
fn a_net_that_knows_nothing_still_finds_plainly_dead_stones() {
    let mut engine = engine(PLAYERS[0]);
    set_up(&mut engine, CLOSED, "japanese", 0.5);
    engine.ask("play b pass");
    engine.ask("play w pass");
    assert_eq!(
        engine.ask("final_status_list dead").split_whitespace().collect::<Vec<_>>(),
        ["H3", "B7"]
    );
}

#[test]
fn a_judgement_is_made_with_no_time_on_the_clock() {
    let mut engine = engine("");
    set_up(&mut engine, CLOSED, "japanese", 0.5);
    for command in ["time_settings 60 0 0", "time_left b 0 0", "play b pass", "play w pass"] {
        engine.ask(command);
    }
    assert_eq!(
        engine.ask("final_status_list dead").split_whitespace().collect::<Vec<_>>(),
        ["H3", "B7"]
    );
}

#[test]
fn a_record_that_stops_early_gets_an_estimate_and_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("game.sgf");
    // As it stands the whole board would be Black's.
    std::fs::write(&file, "(;SZ[9]KM[6.5];B[ee])").unwrap();
    let score = &json(words!["sgf", "score", file, "--threads", "1", "--seed", "1"])[0];
    assert_eq!(score["estimate"], true);
    let margin: f32 = score["result"].as_str().unwrap()[2..].parse().unwrap();
    assert!(margin < 5.0 && margin.fract() == 0.5, "{score}");
    let shown = output(words!["sgf", "score", file]);
    assert!(String::from_utf8(shown.stdout).unwrap().contains("an estimate"));
    assert!(!String::from_utf8(shown.stderr).unwrap().contains("komi"));

    std::fs::write(&file, "(;SZ[5]AB[ca:ce]AW[da:de];B[];W[])").unwrap();
    let shown = output(words!["sgf", "score", file, "--json"]);
    assert!(String::from_utf8(shown.stderr).unwrap().contains("has no komi"));
    assert_eq!(serde_json::from_slice::<Value>(&shown.stdout).unwrap()[0]["estimate"], false);
}

/// Each record in an outside `folder`, with its entry in `expected.json`.
fn boards(folder: &str) -> Vec<(std::path::PathBuf, Game, Value)> {
    let folder = outside_records(folder);
    let expected = std::fs::read(folder.join("expected.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    let board = |file: &Path| {
        let game = kosumi_sgf::load(file).unwrap()[0].game(usize::MAX, Rules::JAPANESE).unwrap();
        let name = file.file_name().unwrap().to_str().unwrap();
        (file.to_owned(), game, expected[name].clone())
    };
    files_in(&folder, ".sgf").iter().map(|file| board(file)).collect()
}

fn points(game: &Game, names: &Value) -> PointSet {
    let names = names.as_array().unwrap().iter();
    names.map(|name| game.size().parse_point(name.as_str().unwrap()).unwrap()).collect()
}

#[test]
#[ignore = "needs the outside records"]
fn the_dead_stones_of_amateurs_games_are_found() {
    let boards = boards("scoring/dead-stones");
    let is_wrong = |(file, game, expected): &&(_, Game, Value)| {
        let score = &json(words!["sgf", "score", file, "--threads", "1", "--seed", "1"])[0];
        let either = points(game, &expected["either"]);
        points(game, &score["dead"]) - either != points(game, &expected["dead"]) - either
    };
    let wrong: Vec<_> = boards.iter().filter(is_wrong).map(|(file, ..)| file).collect();
    assert!(100 * wrong.len() <= 7 * boards.len(), "{wrong:?}");
}

#[test]
#[ignore = "needs the outside records"]
fn territory_follows_from_the_dead_stones() {
    let boards = boards("scoring/territory");
    let is_wrong = |(_, game, expected): &&(_, Game, Value)| {
        let verdict = Verdict::with_dead(game.board(), points(game, &expected["dead"]));
        let tallies = Count::new(game, verdict).tallies;
        expected["black"] != tallies.black.territory.len()
            || expected["white"] != tallies.white.territory.len()
    };
    let wrong: Vec<_> = boards.iter().filter(is_wrong).map(|(file, ..)| file).collect();
    assert!(100 * wrong.len() <= 15 * boards.len(), "{wrong:?}");
}

#[test]
#[ignore = "needs the outside records"]
fn it_never_passes_back_in_the_first_third_of_a_professional_game() {
    for flags in ["--visits 8", "--model random:1x16 --visits 8"] {
        let mut engine = engine(flags);
        for (index, file) in files_in(&outside_records("games"), ".sgf").iter().enumerate() {
            let record = kosumi_sgf::load(file).unwrap().remove(0);
            for moves in [1, record.moves() / 6, record.moves() / 3] {
                let game = record.game(moves, Rules::JAPANESE).unwrap();
                engine.ask(&format!("loadsgf {} {}", file.display(), moves + 1));
                engine.ask(&format!("kata-set-rules {}", ["japanese", "chinese"][index % 2]));
                engine.ask(&format!("play {} pass", game.to_move().letter()));
                let answer = engine.ask(&format!("genmove {}", (!game.to_move()).letter()));
                let answer = game.size().parse_move(&answer).unwrap();
                assert_ne!(answer, Move::Pass, "{flags}: {} after {moves}", file.display());
            }
        }
    }
}

#[test]
#[ignore = "needs KataGo's nets"]
fn a_closed_board_has_the_same_area_count_on_every_seed() {
    let walls = [". . . . X O . . ."; 9].join("\n");
    let net = common::peer("nets/b6c96.bin.gz");
    for seed in 1..=30 {
        let mut engine =
            Gtp::start(common::kosumi(words!["gtp", "--model", net, "--seed", seed.to_string()]));
        set_up(&mut engine, &walls, "chinese", 0.5);
        assert_eq!(engine.ask("final_score"), "B+8.5", "seed {seed}");
    }
}
