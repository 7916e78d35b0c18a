//! `test`: nets marked on games and on problems, without playing.

mod common;

use std::path::Path;

use common::{Folder, SMALL_TRAINING, assert_fails, json, outside_records, peer};
use serde_json::Value;

#[test]
fn test_marks_each_model_by_board_and_phase() {
    let folder = Folder::new();
    folder.result(
        "selfplay --model builtin --size 7 --visits 8 --games 60 --seed 1 --threads 1 --out own",
    );
    let tested = folder.result("test builtin random:1x16 own --seed 1");
    let [strong, weak] = [0, 1].map(|index| &tested["models"][index]);
    let figure = |model: &Value, key: &str| model[key].as_f64().unwrap();
    assert!(figure(strong, "accuracy") > 0.4 && figure(weak, "accuracy") < 0.2, "{tested}");
    assert!(
        figure(strong, "top5") > figure(strong, "accuracy")
            && figure(strong, "winner_accuracy") > 0.7
    );
    for loss in ["policy_loss", "value_loss", "ownership_loss", "score_error"] {
        assert!(figure(strong, loss) < figure(weak, loss), "{loss}");
    }
    let phases = strong["by_size"]["7x7"]["by_phase"].as_object().unwrap();
    let positions: f64 = phases.values().map(|phase| figure(phase, "positions")).sum();
    assert_eq!((phases.len(), positions), (3, figure(strong, "positions")));

    let searched = folder.result("test builtin own --visits 8 --limit 100");
    assert!(searched["positions"] == 100 && figure(&searched, "accuracy") > 0.4, "{searched}");

    folder.run("=run", "--generations 2");
    let csv = folder.typed("test =run@all own --csv --limit 50").output().unwrap().stdout;
    let csv = String::from_utf8(csv).unwrap();
    assert!(
        csv.starts_with("model,size,phase,positions,accuracy,") && csv.lines().count() == 13,
        "{csv}"
    );
    assert!(csv.contains("\n\"'=run@2\",\"7x7\",\"all\",50,"), "{csv}");
    assert_fails(words!["test", "builtin"], 2, &["and then the data"]);
}

#[test]
fn a_net_judges_games_under_rules_that_it_never_trained_on() {
    let folder = Folder::new();
    let selfplay = "selfplay --model builtin --size 7 --visits 8 --seed 1 --threads 1";
    folder.result(&format!("{selfplay} --games 100 --rules chinese --komi 7 --out learned"));
    folder.result(&format!("train learned --out net --steps 400 {SMALL_TRAINING}"));
    let score_error = |rules: &str| {
        let moves = "B[dd];W[cd];B[ce];W[cc];B[dc];W[be];B[cf];W[db];B[eb];W[cb]";
        folder.put("game.sgf", format!("(;SZ[7]{rules}RE[B+5];{moves})"));
        let done = folder.typed("test net game.sgf --json").output().unwrap();
        let tested: Value = serde_json::from_slice(&done.stdout).unwrap();
        let is_warned = String::from_utf8_lossy(&done.stderr).contains("was not trained on");
        (tested["score_error"].as_f64().unwrap(), is_warned)
    };
    let (own, is_warned) = score_error("RU[Chinese]KM[7]");
    assert!(!is_warned);
    for rules in ["RU[Japanese]KM[6.5]", "RU[NZ]KM[7]"] {
        // Under superko the net's small chance of no result is left out of its score.
        let (error, is_warned) = score_error(rules);
        assert!(is_warned && (error - own).abs() < 0.01, "{rules}: {error} against {own}");
    }

    let held_out_loss = |rules: &str| {
        folder.put("game.sgf", format!("(;SZ[7]{rules}RE[B+5];B[dd];W[cd];B[ce];W[cc])"));
        let train = "train learned --from net --validate game.sgf --out copy --steps 0";
        folder.result(train)["held_out"]["losses"]["policy"].as_f64().unwrap()
    };
    let [own, other] = ["RU[Chinese]KM[7]", "RU[Japanese]KM[6.5]"].map(held_out_loss);
    assert!((own - other).abs() < 1e-3, "{other} against {own}");

    folder.put("problem.sgf", "(;SZ[5]RU[Chinese]AB[aa]AW[bb](;B[ba]C[RIGHT]))");
    let done = folder.typed("test net problem.sgf").output().unwrap();
    assert!(String::from_utf8_lossy(&done.stdout).contains("solved"));
    assert!(String::from_utf8_lossy(&done.stderr).contains("was not trained on 5x5"));
}

/// Black takes three stones at F6, and must not play at A1.
const CAPTURE: &str = "SZ[9]KM[7.5]RU[Chinese]AB[ea][eb][cc][dc][ec][bd][ce][de][ee][ef][eg][fg][fh][fi]\
    AW[fa][fb][fc][cd][dd][ed][gd][fe][ge][ff][gg][gh][gi]";

#[test]
fn problems_are_solved_or_named_and_a_run_follows_them() {
    let folder = Folder::new();
    folder.put("p/easy.sgf", format!("(;{CAPTURE}(;B[fd]C[RIGHT])(;B[ai]))"));
    folder.put("p/absurd.sgf", format!("(;{CAPTURE}(;B[fd]C[Wrong])(;B[ai]))"));
    folder.put("p/suite.tst", "loadsgf easy.sgf 1\n7 reg_genmove black\n#? [F6]\n");
    for visits in [1, 50] {
        let tested = folder.result(&format!("test builtin p --visits {visits}"));
        let failure = serde_json::json!([{"problem": Path::new("p").join("absurd.sgf"), "played": "F6", "right": ["A1"]}]);
        assert_eq!(
            (&tested["problems"], &tested["solved"], &tested["failures"]),
            (&3.into(), &2.into(), &failure)
        );
    }
    let status = folder.run("run", &format!("--generations 1 --problems {}", folder.path("p")));
    assert_eq!(status["problems"]["count"], 3);
    assert_eq!(status["problems"]["solved"], folder.metrics("run", 1)["problems"]["solved"]);
    folder.put("none/game.sgf", "(;SZ[7];B[dd];W[cc])");
    assert_fails(
        words!["run", "--dir", folder.path("new"), "--problems", folder.path("none")],
        1,
        &["no problem"],
    );
}

#[test]
#[ignore = "needs KataGo's nets and the outside records"]
fn katagos_net_foresees_katagos_rows_and_professional_games() {
    let net = peer("nets/b6c96.bin.gz");
    let rows = json(words!["test", net, outside_records("formats/katago-rows.npz")]);
    assert_eq!([&rows["positions"], &rows["by_size"]["19x19"]["positions"]], [1024, 709]);
    let figure = |result: &Value, key: &str| result[key].as_f64().unwrap();
    assert!(figure(&rows, "accuracy") > 0.3 && figure(&rows, "ownership_loss") < 0.42, "{rows}");
    let games =
        json(words!["test", net, outside_records("games"), "--size", "19", "--limit", "4000"]);
    assert!((0.40..0.45).contains(&figure(&games, "accuracy")), "{games}");
}
