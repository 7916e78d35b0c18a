//! KataGo as the oracle for rules, features and inference at once: both programs are given the same
//! games, and must print the same raw network outputs and the same legal moves.

mod common;

use std::collections::BTreeMap;
use std::path::Path;

use common::{Gtp, json, kosumi, peer};
use kosumi_rules::{Game, Move, Phase, Rules, Setup, Size};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

type Outputs = BTreeMap<String, Vec<f64>>;

fn parse(reply: &str) -> Outputs {
    let mut outputs = Outputs::new();
    let mut key = String::new();
    for word in reply.split_whitespace() {
        match word.parse() {
            Ok(number) => outputs.entry(key.clone()).or_default().push(number),
            Err(_) => key = word.to_owned(),
        }
    }
    outputs
}

/// The first output that is beyond its tolerance. An illegal move is a NaN on both sides.
fn difference(ours: &Outputs, theirs: &Outputs) -> Option<String> {
    assert!(ours.keys().eq(theirs.keys()) && ours.len() == 13);
    ours.iter().zip(theirs.values()).find_map(|((key, ours), theirs)| {
        let tolerance = |value: f64| match key.as_str() {
            "whiteScoreSelfplaySq" => (1e-4 * value).max(2e-3),
            "whiteLead"
            | "whiteScoreSelfplay"
            | "varTimeLeft"
            | "shorttermWinlossError"
            | "shorttermScoreError" => 2e-3,
            _ => 5e-5,
        };
        let agrees = |a: f64, b: f64| (a - b).abs() <= tolerance(b) || (a.is_nan() && b.is_nan());
        assert_eq!(ours.len(), theirs.len(), "{key}");
        ours.iter()
            .zip(theirs)
            .find(|&(&a, &b)| !agrees(a, b))
            .map(|(a, b)| format!("{key} is {a}, not {b}"))
    })
}

struct Pair {
    engines: [Gtp; 2],
    rng: Xoshiro256PlusPlus,
    positions: usize,
    in_phase: BTreeMap<Phase, usize>,
    differences: Vec<String>,
}

impl Pair {
    fn new(ours: &Path, theirs: &Path) -> Pair {
        let engines = [
            Gtp::start(kosumi(words!["gtp", "--model", ours, "--cleanup-phases"])),
            Gtp::katago(theirs, 9, 8),
        ];
        let rng = Xoshiro256PlusPlus::seed_from_u64(1);
        Pair { engines, rng, positions: 0, in_phase: BTreeMap::new(), differences: Vec::new() }
    }

    fn with_net(name: &str) -> Pair {
        Pair::new(&peer(name), &peer(name))
    }

    fn ask(&mut self, command: &str) -> [String; 2] {
        self.engines.iter_mut().for_each(|engine| engine.send(command));
        self.engines.each_mut().map(|engine| engine.success(command))
    }

    /// Plays a game by sampling the policy, for at most `moves`, and compares every position.
    fn play(&mut self, setup: Setup, moves: usize) {
        let mut game = Game::new(setup);
        let size = setup.board.size();
        self.ask(&format!("rectangular_boardsize {} {}", size.width(), size.height()));
        self.ask("clear_board");
        self.ask(&format!("kata-set-rules {}", setup.rules.to_json()));
        self.ask(&format!("komi {}", setup.komi));
        if setup.handicap > 0 {
            self.ask(&format!("fixed_handicap {}", setup.handicap));
        }
        while game.ending().is_none() && game.turn() < moves {
            let [ours, theirs] =
                self.ask(&format!("kata-raw-nn {}", self.positions % 8)).map(|reply| parse(&reply));
            let place = format!("{size}, {}, move {}", setup.rules, game.turn());
            self.differences
                .extend(difference(&ours, &theirs).map(|what| format!("{place}: {what}")));
            self.positions += 1;
            *self.in_phase.entry(game.phase()).or_default() += 1;

            // KataGo's numbers choose, rounded so that other processors choose alike.
            let shares = theirs["policy"]
                .iter()
                .chain(&theirs["policyPass"])
                .map(|share| (share * 200.0).round() as u32);
            let choices: Vec<_> = shares.enumerate().collect();
            let mv = choices
                .choose_weighted(&mut self.rng, |choice| choice.1)
                .map_or(Move::Pass, |choice| size.move_at(choice.0).unwrap());
            self.ask(&format!("play {} {}", game.to_move().letter(), size.move_name(mv)));
            game.play(mv).unwrap();
        }
        // Elsewhere one or the other program estimates which stones are dead.
        if game.phase() == Phase::SecondCleanup
            && game.outcome().is_some_and(|outcome| outcome.winner().is_some())
        {
            let [ours, theirs] =
                self.ask("final_score").map(|score| kosumi_rules::Outcome::parse(&score));
            assert_eq!(ours, theirs, "{}", game.board());
        }
    }

    fn assert_agreement(&self) {
        println!(
            "{} of {} positions agree, by phase {:?}",
            self.positions - self.differences.len(),
            self.positions,
            self.in_phase
        );
        self.differences.iter().take(20).for_each(|difference| println!("  {difference}"));
        assert!(self.differences.len() * 200 <= self.positions);
    }
}

fn even(side: usize, rules: Rules) -> Setup {
    Setup::new(Size::square(side).unwrap(), rules)
}

#[test]
#[ignore = "needs KataGo"]
fn whole_games_on_three_sizes() {
    let mut pair = Pair::with_net("nets/b6c96.bin.gz");
    for (side, games) in [(9, 6), (13, 2), (19, 2)] {
        for rules in [Rules::CHINESE, Rules::TROMP_TAYLOR].into_iter().cycle().take(games) {
            pair.play(even(side, rules), 600);
        }
    }
    assert!(pair.positions >= 1000);
    pair.assert_agreement();
}

#[test]
#[ignore = "needs KataGo"]
fn every_rule_set_through_both_cleanup_phases() {
    let mut pair = Pair::with_net("nets/b6c96.bin.gz");
    let by_field = [
        "japanese,tax=none",
        "japanese,ko=situational,suicide=true",
        "chinese,tax=seki,hasButton=true",
    ];
    let rule_sets: Vec<Rules> = Rules::named()
        .map(|(_, rules)| rules)
        .chain(by_field.map(|text| text.parse().unwrap()))
        .collect();
    for (side, handicap, komi) in [(9, 0, 6.5), (9, 3, 0.0), (5, 0, -4.5), (4, 0, 2.0)] {
        for &rules in &rule_sets {
            pair.play(
                even(side, rules)
                    .with_fixed_handicap(handicap)
                    .unwrap()
                    .with_komi(komi.try_into().unwrap()),
                250,
            );
        }
    }
    assert!(
        pair.in_phase[&Phase::FirstCleanup] >= 50 && pair.in_phase[&Phase::SecondCleanup] >= 50,
        "{:?}",
        pair.in_phase
    );
    pair.assert_agreement();
}

#[test]
#[ignore = "needs KataGo"]
fn the_other_sizes_and_a_rectangle() {
    let mut pair = Pair::with_net("nets/b6c96.txt.gz");
    for side in [11, 15, 17] {
        pair.play(even(side, Rules::JAPANESE).with_fixed_handicap(side - 8).unwrap(), 500);
    }
    pair.play(Setup::new(Size::new(7, 12).unwrap(), Rules::AGA), 200);
    pair.assert_agreement();
}

#[test]
#[ignore = "needs KataGo"]
fn boards_that_one_tile_covers() {
    let mut pair = Pair::with_net("nets/b6c96.bin.gz");
    for side in [5, 6, 7] {
        for rules in [Rules::CHINESE, Rules::JAPANESE, Rules::AGA] {
            pair.play(even(side, rules), 100);
        }
    }
    pair.assert_agreement();
}

#[test]
#[ignore = "needs KataGo"]
fn the_ten_block_net() {
    let mut pair = Pair::with_net("nets/b10c128.bin.gz");
    pair.play(even(9, Rules::JAPANESE), 200);
    pair.play(even(19, Rules::CHINESE), 150);
    pair.assert_agreement();
}

#[test]
#[ignore = "needs KataGo"]
fn the_twenty_eight_block_net() {
    let mut pair = Pair::with_net("nets/b28c512.bin.gz");
    pair.play(even(9, Rules::JAPANESE), 70);
    pair.play(even(19, Rules::CHINESE), 4);
    pair.assert_agreement();
}

#[test]
#[ignore = "needs KataGo"]
fn katago_computes_the_same_from_an_export_and_plays_with_it() {
    let folder = tempfile::tempdir().unwrap();
    for model in common::nets_to_export(folder.path()) {
        let exported = model.with_extension("bin.gz");
        json(words!["export", model, "--out", exported]);
        let mut pair = Pair::new(&model, &exported);
        pair.play(even(9, Rules::CHINESE), 100);
        pair.assert_agreement();

        let program = [peer("bin/katago"), exported, common::in_repository("tests/oracle.cfg")];
        let [katago, net, config] =
            program.map(|path| shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned());
        let player =
            format!("gtp:{katago} gtp -model {net} -config {config} -override-config maxVisits=8");
        let result = json(words!["eval", model, player, "--games", "1", "--visits", "8"]);
        assert_eq!((result["games"].as_u64(), result["forfeits"].as_u64()), (Some(1), Some(0)));
    }
}

#[test]
#[ignore = "needs KataGo"]
fn a_public_net_comes_out_of_the_trainer_as_it_went_in() {
    let folder = common::Folder::new();
    let record = folder.path("game.sgf");
    let trained = folder.path("trained");
    std::fs::write(&record, "(;SZ[5]RE[B+R];B[cc];W[bb])").unwrap();
    for (net, moves) in [("nets/b6c96.bin.gz", 60), ("nets/b28c512.bin.gz", 8)] {
        let exported = folder.path("exported.safetensors");
        json(words!["train", record, "--from", peer(net), "--out", trained, "--steps", "0"]);
        json(words!["export", trained, "--out", exported]);
        let mut pair = Pair::new(Path::new(&exported), &peer(net));
        pair.play(even(9, Rules::JAPANESE), moves);
        pair.assert_agreement();
    }
}
