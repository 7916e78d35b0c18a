//! `kosumi review`.

mod common;

use std::fs;

use common::{Folder, assert_fails, in_repository, json, output};
use kosumi_rules::Size;
use kosumi_sgf::Tree;
use serde_json::Value;

/// Whoever plays E5 captures three stones and saves three. Black misses it at move 1, and White takes it.
const BLUNDER: &str = "(;SZ[9]KM[7.5]RU[Chinese]PB[Ann\u{1b}[2J]PW[</script><b>]\
    AB[be:de][fd:hd][ff:hf][ie]AW[fe:he][bd:dd][bf:df][ae]\
    (;B[ia]C[My own \\] note.];W[ee];B[cc])(;B[ii]C[Another idea]))";

fn blunder(folder: &Folder) -> String {
    fs::write(folder.path("game.sgf"), BLUNDER).unwrap();
    folder.path("game.sgf")
}

fn trees(file: &str) -> Vec<Tree> {
    kosumi_sgf::parse(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn a_blunder_is_named_with_its_cost_and_the_better_move() {
    let folder = Folder::new();
    let game = blunder(&folder);
    let reviews = json(words!["review", game, game, "--visits", "50", "--seed", "1"]);
    assert_eq!(reviews[0], reviews[1]);
    let moves = reviews[0]["moves"].as_array().unwrap();
    let named = |entry: &Value| (entry["number"].clone(), entry["move"].clone());
    let expected = [(1, "J9"), (2, "E5"), (3, "C7")].map(|(number, mv)| (number.into(), mv.into()));
    assert_eq!(Vec::from_iter(moves.iter().map(named)), expected);
    assert!(moves[0]["best"] == "E5" && moves[0]["points_lost"].as_f64() > Some(10.0), "{reviews}");
    assert!(moves[1]["points_lost"].as_f64() < Some(3.0), "{reviews}");
    assert_eq!(reviews[0]["black"]["worst"][0], 1);

    let text = String::from_utf8(output(words!["review", game, "--visits", "50"]).stdout).unwrap();
    assert!(
        text.contains("points a move\n    move 1: J9 loses") && !text.contains('\u{1b}'),
        "{text}"
    );
}

#[test]
fn a_reviewed_record_keeps_its_own_comments_and_branches_and_can_be_reviewed_again() {
    let folder = Folder::new();
    let mut file = blunder(&folder);
    for name in ["once.sgf", "twice.sgf"] {
        json(words!["review", file, "--visits", "50", "--seed", "1", "--out", folder.path(name)]);
        file = folder.path(name);
        let tree = trees(&file).remove(0);
        let children = tree.nodes()[0].children().iter().map(|&child| &tree.nodes()[child]);
        let shown = |node: &kosumi_sgf::Node| {
            let (_, mv) = node.played(Size::NINE).unwrap();
            format!("{}: {}", Size::NINE.move_name(mv), node.values("C").collect::<String>())
        };
        let [played, own, better] = &Vec::from_iter(children.map(shown))[..] else {
            panic!("{tree}")
        };
        assert!(played.starts_with("J9: My own ] note.\n\nKosumi's review: J9 loses"), "{played}");
        assert_eq!(played.matches("Kosumi's review").count(), 1);
        assert!(tree.nodes()[0].values("C").any(|text| text.ends_with("a komi of 7.5.")));
        assert_eq!(own, "J1: Another idea");
        assert_eq!(better, "E5: Kosumi's review: E5 is better than J9.");
    }
}

#[test]
fn a_move_is_not_charged_for_stones_that_are_set_up_after_it() {
    let folder = Folder::new();
    let game = folder.path("game.sgf");
    fs::write(&game, "(;SZ[9]KM[7];B[ee];W[cc];AB[gg][gc][cg][dd];B[ec])").unwrap();
    let damaged = in_repository("tests/cases/sgf/error-cut-short.sgf");
    let reviews = json(words!["review", game, damaged, "--visits", "8", "--seed", "1"]);
    assert!(reviews[0]["moves"][1]["points_lost"].as_f64() < Some(10.0), "{reviews}");
}

#[test]
fn every_sample_is_reviewed_and_keeps_its_main_line() {
    let folder = Folder::new();
    for (cases, out) in [("sgf", folder.path("a.sgf")), ("formats", folder.path("b.sgf"))] {
        let cases = in_repository("tests/cases").join(cases);
        let reviews = json(words!["review", cases, "--visits", "1", "--out", out]);
        let written = kosumi_sgf::load(out.as_ref()).unwrap();
        let mut originals = Vec::new();
        let keep = |_: &str, record| {
            originals.push(record);
            Ok(())
        };
        kosumi_data::for_each_record(&cases, kosumi_data::Observer::NOBODY, keep).unwrap();
        assert!(written.len() == originals.len() && written.len() > 4);
        for (index, (after, before)) in written.iter().zip(&originals).enumerate() {
            assert!(after.is_same_game(before), "{}", reviews[index]["game"]);
            assert_eq!(after.black_name, before.black_name);
            assert_eq!(reviews[index]["moves"].as_array().unwrap().len(), before.moves());
        }
    }
}

#[test]
fn a_review_replaces_only_an_earlier_page_and_names_stay_text_there() {
    let folder = Folder::new();
    let game = blunder(&folder);
    let page = folder.path("review.html");
    for _ in 0..2 {
        json(words!["review", game, "--visits", "1", "--out", page]);
    }
    assert!(!fs::read_to_string(&page).unwrap().contains("</script><b>"));

    for name in ["mine.html", "mine.sgf"] {
        fs::write(folder.path(name), "(;GM[1])").unwrap();
        assert_fails(
            words!["review", game, "--out", folder.path(name)],
            1,
            &[name, "another file"],
        );
        assert_eq!(fs::read_to_string(folder.path(name)).unwrap(), "(;GM[1])");
    }
    assert_fails(words!["review", game, "--out", game], 1, &["an input"]);
    assert_fails(words!["review", game, "--out", folder.path("a.txt")], 2, &[".sgf or .html"]);
    assert_fails(words!["review", folder.path("none.sgf")], 1, &["none.sgf"]);
    let damaged = in_repository("tests/cases/sgf/error-occupied-point.sgf");
    assert_fails(words!["review", damaged], 1, &["error-occupied-point.sgf", "line"]);
}
