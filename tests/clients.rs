//! Other people's programs at the far end of our protocols and formats.

mod common;

use std::process::Command;

use common::{Gtp, in_repository, json, kosumi, nets_to_export, peer};
use serde_json::Value;

/// What a peer's `program` prints when it runs one of our scripts.
fn script(program: &str, name: &str, arguments: &[&std::ffi::OsStr]) -> String {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(peer(program));
    command.arg(in_repository(name)).args(arguments);
    let done =
        command.env("NODE_PATH", peer("node_modules")).env("HOME", home.path()).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

#[test]
#[ignore = "needs Sabaki's controller and KataGo's nets"]
fn sabaki_plays_a_game_and_streams_analysis() {
    let (engine, net) = (env!("CARGO_BIN_EXE_kosumi"), peer("nets/b6c96.bin.gz"));
    let command = words![engine, "gtp", "--model", net, "--visits", "20", "--no-resign"];
    let score = script("bin/node", "tests/clients/sabaki.js", command);
    assert!(kosumi_rules::Outcome::parse(score.trim()).is_some(), "{score}");
}

#[test]
#[ignore = "needs KaTrain and KataGo's nets"]
fn katrain_analyses_a_record() {
    let (engine, net) = (env!("CARGO_BIN_EXE_kosumi"), peer("nets/b6c96.bin.gz"));
    let found = script("bin/python", "tests/clients/katrain_record.py", words![engine, net]);
    assert_eq!(found.trim(), "7 positions; the worst move is A1");
}

#[test]
#[ignore = "needs ONNX Runtime and KataGo's nets"]
fn onnx_runtime_computes_the_same_on_any_board() {
    let folder = tempfile::tempdir().unwrap();
    let [onnx, record, inputs] =
        ["net.onnx", "game.sgf", "game.npz"].map(|name| folder.path().join(name));
    for model in nets_to_export(folder.path()).into_iter().chain([peer("nets/b6c96.bin.gz")]) {
        json(words!["export", model, "--out", onnx]);
        if model.is_dir() {
            assert!(
                script("bin/python", "scripts/example.py", words![model, onnx])
                    .contains("first choice")
            );
        }
        for header in ["SZ[9]RU[Chinese]", "SZ[13:7]RU[Japanese]"] {
            let moves = ";B[ba];W[ca];B[ab];W[db];B[bc];W[cc];B[cb];W[bb];B[];W[ee]";
            std::fs::write(&record, format!("(;{header}KM[6.5]{moves})")).unwrap();
            assert_eq!(json(words!["features", record, "--out", inputs])["positions"], 11);
            let theirs =
                script("bin/python", "tests/clients/onnx_outputs.py", words![onnx, inputs]);
            let theirs: Value = serde_json::from_str(&theirs).unwrap();
            let mut engine = Gtp::start(kosumi(words!["gtp", "--model", model]));
            for turn in 0..11 {
                engine.ask(&format!("loadsgf {} {}", record.display(), turn + 1));
                assert_same(&engine.ask("kata-raw-nn 0"), &theirs, turn);
            }
        }
    }
}

fn assert_same(raw: &str, theirs: &Value, turn: usize) {
    for (key, tolerance) in
        [("policy", 5e-5), ("whiteWin", 5e-5), ("whiteOwnership", 5e-5), ("whiteLead", 2e-3)]
    {
        let words = raw.split_whitespace().filter(|word| *word != "policyPass");
        let ours: Vec<f64> = words
            .skip_while(|word| *word != key)
            .skip(1)
            .map_while(|word| word.replace("NAN", "0").parse().ok())
            .collect();
        let theirs: Vec<f64> = serde_json::from_value(theirs[key][turn].clone()).unwrap();
        assert_eq!(ours.len(), theirs.len(), "{key}");
        assert!(
            ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() <= tolerance),
            "{key} at {turn}: {ours:?} {theirs:?}"
        );
    }
}
