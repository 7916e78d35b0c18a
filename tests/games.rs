//! What self-play and the arena play: mixes of games, and chosen positions.

mod common;

use std::collections::BTreeSet;
use std::path::Path;

use common::{Folder, assert_fails, json, output, peer};
use kosumi_rules::{Color, Rules};
use kosumi_sgf::Record;

/// Two positions with White to play: one from moves on 6x6, and one set up on 5x5.
const POSITIONS: &str = "(;SZ[6]KM[2.5];B[aa];W[bb];B[ff])\n(;SZ[5]AB[aa][cc]AW[ee]PL[W])";

fn records(folder: &Folder, name: &str) -> Vec<Record> {
    kosumi_sgf::load(Path::new(&folder.path(name))).unwrap()
}

fn is_chosen(record: &Record) -> bool {
    let start = record.game(0, Rules::CHINESE).unwrap();
    let names: Vec<_> = record.line().iter().map(|&(_, mv)| record.size().move_name(mv)).collect();
    match record.size().width() {
        6 => names[..3] == ["A6", "B5", "F1"] && record.line()[3].0 == Color::White,
        5 => start.board().occupied().len() == 3 && start.to_move() == Color::White,
        _ => false,
    }
}

#[test]
fn a_run_mixes_boards_rules_and_handicaps_and_shifts_to_the_larger_board() {
    let folder = Folder::new();
    let flags = "--generations 3 --set run.saved_games=1000 --set run.rows_per_generation=2500 \
        --set mix.first_sizes=4 --set mix.sizes={5=3,7=1} --set mix.shift_rows=2500 \
        --set mix.rules=['japanese','chinese'] --set mix.handicaps={0=1,2=1} \
        --set mix.komi={3.5=1} --set selfplay.komi_spread=0";
    folder.run("run", flags);
    let first = records(&folder, "run/games/000001.sgf");
    assert!(first.iter().all(|record| record.size().width() == 4 && record.handicap == 0));

    let later = [2, 3].map(|n| records(&folder, &format!("run/games/{n:06}.sgf"))).concat();
    let kind = |record: &Record| {
        format!("{} {} {}", record.size().width(), record.handicap, record.komi.unwrap())
    };
    let kinds: BTreeSet<_> = later.iter().map(kind).collect();
    assert_eq!(Vec::from_iter(kinds), ["5 0 3.5", "7 0 3.5", "7 2 0.5", "7 2 16.5"]);
    let net = kosumi_models::Model::load(&folder.path("run@latest"), 0).unwrap().weights().unwrap();
    assert_eq!((net.provenance.sizes.len(), net.provenance.rules.len()), (3, 2));
    assert!(records(&folder, "run/matches/000003.sgf").iter().all(|game| game.size().width() == 5));
}

#[test]
fn on_a_large_board_the_first_nets_pass_unplayed_unless_they_could_be_worse() {
    let folder = Folder::new();
    let incumbent_of_third = |name: &str, flags: &str| {
        let small = "--size 13 --generations 3 --set mix.sizes=5 --set gate.max_pairs=1";
        folder.run(name, &format!("{small} {flags}"));
        assert!(!Path::new(&folder.path(&format!("{name}/matches/000002.json"))).exists());
        let result = std::fs::read(folder.path(&format!("{name}/matches/000003.json"))).unwrap();
        serde_json::from_slice::<serde_json::Value>(&result).unwrap()["incumbent"].clone()
    };
    assert_eq!(incumbent_of_third("untrained", ""), 2);
    assert_eq!(incumbent_of_third("trained", &format!("--from {}", folder.path("untrained"))), 0);
}

#[test]
fn the_presets_for_larger_boards_play_and_read_back() {
    let folder = Folder::new();
    for (preset, side) in [("13x13", 13), ("19x19", 19), ("general", 13)] {
        let settings = json(words!["config", preset]);
        let file = folder.path("listed.toml");
        std::fs::write(&file, output(words!["config", preset]).stdout).unwrap();
        assert_eq!(
            (&settings["game"]["size"], &json(words!["config", file])),
            (&side.into(), &settings)
        );
    }
    let narrowed = json(words!["config", "general", "--size", "9"]);
    assert!(
        narrowed["mix"]["sizes"] == serde_json::json!({})
            && narrowed["mix"]["rules"]["japanese"] == 1.0
    );
    let line =
        "selfplay general --model random:1x16 --games 24 --visits 1 --seed 1 --threads 1 --out";
    assert!(common::typed(line).arg(folder.path("out")).output().unwrap().status.success());
    let games = records(&folder, "out/games/000001.sgf");
    assert!([9, 13, 19].iter().all(|&side| games.iter().any(|game| game.size().width() == side)));
}

#[test]
fn a_share_of_self_play_and_of_the_gate_begins_from_chosen_positions() {
    let folder = Folder::new();
    let file = folder.path("positions.sgf");
    std::fs::write(&file, format!("{POSITIONS}(;SZ[5];B[aa];W[aa])(;SZ[5];B[];W[])")).unwrap();
    let flags = format!(
        "--generations 1 --size 4 --set run.saved_games=1000 --set run.rows_per_generation=3000 \
        --positions {file} --positions-share 0.3 --set positions.match_share=1"
    );
    let messages = folder.messages("run", &flags);
    assert!(messages.contains("game 3, line 2") && messages.contains("game 4: it is over"));

    let games = records(&folder, "run/games/000001.sgf");
    assert!(games.iter().all(|game| is_chosen(game) || game.size().width() == 4));
    let share = games.iter().filter(|game| is_chosen(game)).count() as f64 / games.len() as f64;
    assert!((0.15..0.45).contains(&share), "{share}");
    assert!(records(&folder, "run/matches/000001.sgf").iter().all(is_chosen));
}

fn match_from_positions(opponent: &str) {
    let folder = Folder::new();
    let net = "random:1x16";
    let file = folder.path("p.SGF");
    let saved = folder.path("out.sgf");
    let dir = folder.path("match");
    std::fs::write(&file, POSITIONS).unwrap();
    let command = words![
        "eval",
        net,
        opponent,
        "--games",
        "32",
        "--visits",
        "2",
        "--seed",
        "1",
        "--dir",
        dir,
        "--sgf",
        saved,
        "--positions",
        file
    ];
    assert_eq!(json(command)["forfeits"], 0);
    let games = records(&folder, "out.sgf");
    assert!(games.iter().all(is_chosen));
    let komi: BTreeSet<_> = games.iter().map(|game| game.komi.unwrap().to_string()).collect();
    assert_eq!(Vec::from_iter(komi), ["2.5", "7.5"]);

    std::fs::write(&file, POSITIONS.replace("ff", "fe")).unwrap();
    assert_fails(command, 1, &["its game was", "2 positions"]);
}

#[test]
fn a_match_begins_from_chosen_positions() {
    match_from_positions("random");
}

#[test]
#[ignore = "needs GNU Go"]
fn another_program_is_told_a_chosen_position() {
    let gnugo = shlex::try_quote(peer("bin/gnugo").to_str().unwrap()).unwrap().into_owned();
    match_from_positions(&format!("gtp:{gnugo} --mode gtp --level 1 --chinese-rules"));
}

#[test]
fn mistakes_in_a_mix_or_in_positions_are_named_before_anything_is_written() {
    let folder = Folder::new();
    let run = folder.path("run");
    for (setting, phrase) in [
        ("mix.sizes={25=1}", "from 2 to 19"),
        ("mix.sizes={9=-1}", "weight of `9`"),
        ("mix.sizes={9=0}", "above 0"),
        ("mix.sizes.9=1", "set as a whole"),
        ("mix.komi={7=1,7.5=1}", "quotes"),
        ("mix.rules=french-fries", "japanese"),
        ("mix.handicaps=[2,12]", "0 to 9 stones"),
        ("grow.nets={big=5}", "not a net size"),
    ] {
        assert_fails(words!["run", "--dir", run, "--set", setting], 2, &[phrase]);
    }
    assert_fails(
        words!["run", "--dir", run, "--positions", folder.path("")],
        1,
        &["no SGF position"],
    );
    assert_fails(words!["run", "--dir", run, "--positions", folder.path("none")], 1, &["none"]);
    assert!(!Path::new(&run).exists());
}
