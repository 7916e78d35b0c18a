//! Experiments, as a researcher runs them.

mod common;

use std::ffi::OsStr;
use std::path::Path;

use common::{assert_fails, give_another_net, in_repository, json, typed};

/// A sweep of tiny runs in `folder`, with more `flags`.
fn sweep<'a>(folder: &'a Path, flags: &'a str) -> Vec<&'a OsStr> {
    let tiny = "sweep smoke --size 5 --set net.size=1x16 --set run.rows_per_generation=500 \
        --set train.batch=32 --set gate.mode=off --visits 4 --jobs 2 --threads 2 --seed 1";
    let words = tiny.split_whitespace().chain(flags.split_whitespace()).chain(["--dir"]);
    words.map(OsStr::new).chain([folder.as_os_str()]).collect()
}

#[test]
fn a_variant_that_cannot_learn_is_found_worse_and_a_sweep_can_be_added_to() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "--rows 8000 --vary train.rate=1e-9 --games 150 --anchor random:1x16";
    let found = json(&sweep(folder.path(), flags));
    assert!(found["variants"][0]["elo"].as_f64().unwrap() < -150.0, "{found}");
    assert!(found["anchors"][0]["elo_high"].as_f64().unwrap() < 0.0, "{found}");
    let csv = std::fs::read_to_string(folder.path().join("results.csv")).unwrap();
    assert_eq!(csv.lines().count(), 1 + 1 + 1 + 4, "{csv}");
    assert_eq!(json(&sweep(folder.path(), flags)), found, "nothing is played twice");

    let net = folder.path().join("runs/base-1/nets/000001.safetensors");
    let made = net.metadata().unwrap().modified().unwrap();
    let more = json(&sweep(folder.path(), &format!("{flags} --variant alphazero --seeds 1")));
    assert_eq!(more["variants"][0]["name"], "alphazero");
    assert_eq!(net.metadata().unwrap().modified().unwrap(), made);
    assert_fails(
        &sweep(folder.path(), "--rows 9000 --vary train.rate=1e-9"),
        1,
        &["`base-1` began with `run.rows=8000` and would now have `run.rows=9000`;"],
    );
}

#[test]
fn no_run_is_added_under_other_threads_or_defaults_than_the_first_had() {
    let folder = tempfile::tempdir().unwrap();
    let first = "--minutes 0.01 --seeds 1 --games 2 --vary train.reuse=1";
    let more = format!("{first} --variant train.reuse=3");
    json(&sweep(folder.path(), first));
    let file = folder.path().join("sweep.json");
    let manifest: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    assert_eq!(manifest["conditions"]["threads"], "1");
    for (conditions, phrase) in [
        (serde_json::json!({"threads": "2"}), "`threads` at 2"),
        (serde_json::json!({"train.clip": "77"}), "`train.clip` at 77"),
        (serde_json::json!({}), "an earlier version"),
    ] {
        let mut changed = manifest.clone();
        changed["conditions"] = conditions;
        std::fs::write(&file, changed.to_string()).unwrap();
        assert_fails(&sweep(folder.path(), &more), 1, &["sweep.json", phrase]);
        assert_eq!(std::fs::read_to_string(&file).unwrap(), changed.to_string());
        // The runs that it has can still play.
        json(&sweep(folder.path(), first));
    }
}

#[test]
fn mistakes_show_before_anything_is_trained() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, code, phrase) in [
        ("--rows 9", 2, "--variant"),
        ("--rows 9 --vary train.rat=1", 2, "train.rate"),
        ("--rows 9 --vary train.reuse=1,1", 2, "two variants"),
        ("--rows 9 --vary train.reuse=1,4 --screen", 2, "only one"),
        ("--set run.generations=0 --vary train.reuse=1", 2, "budget"),
        ("--rows 9 --vary train.reuse=1 --anchor gtp:no-such-program", 1, "no-such-program"),
    ] {
        assert_fails(&sweep(folder.path(), flags), code, &[phrase]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{flags}");
    }
}

#[test]
fn the_games_that_the_first_release_stored_still_count() {
    let folder = tempfile::tempdir().unwrap();
    let stored = in_repository("tests/fixtures/sweep-v1");
    std::fs::copy(stored.join("sweep.json"), folder.path().join("sweep.json")).unwrap();
    let flags =
        "--size 3 --rows 20 --set net.size=1x16 --set gate.mode=off --vary train.reuse=1 --seeds 1";
    assert!(
        typed(&format!("sweep {flags} --games 2 --dir"))
            .arg(folder.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    let [found, expected] = [folder.path(), &stored]
        .map(|place| std::fs::read_to_string(place.join("results.csv")).unwrap());
    assert_eq!(found, expected);
}

#[test]
fn a_sweep_keeps_the_games_of_another_releases_built_in_net_and_adds_none() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = folder.path().join("sweep.json");
    let games_of_the_anchor = |games: u32| {
        let flags = "--rows 500 --seeds 1 --vary train.rate=0.001 --games 2 --anchor builtin";
        let found = json(&sweep(folder.path(), &format!("{flags} --anchor-games {games}")));
        found["anchors"][0]["games"].clone()
    };
    assert_eq!(games_of_the_anchor(2), 4);
    let mut stored: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&manifest).unwrap()).unwrap();
    give_another_net(&mut stored["players"]["4 visits"]["builtin"]);
    std::fs::write(&manifest, stored.to_string()).unwrap();
    assert_eq!(games_of_the_anchor(4), 4);

    // Version 1 did not say which nets had played.
    let players = std::mem::replace(&mut stored["players"], serde_json::json!({}));
    std::fs::write(&manifest, stored.to_string()).unwrap();
    assert_eq!(games_of_the_anchor(4), 4);

    // A net that has not played yet has no games to keep apart.
    stored["players"] = players;
    stored["matches"] = serde_json::json!({});
    std::fs::write(&manifest, stored.to_string()).unwrap();
    assert_eq!(games_of_the_anchor(4), 8);
}
