//! Runs and sweeps that begin as copies of another run.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Stdio};

use common::{Folder, assert_fails, json, kosumi};
use kosumi_store::Store;
use serde_json::Value;

/// The window holds the last two generations, and the rate does not depend on the plan's length.
const PARENT: &str =
    "--set replay.window=1000 --set replay.growth=0 --set train.final_rate=1 --set rating.share=0";

fn fork_command(folder: &Folder, parent: &str, name: &str, flags: &str) -> Command {
    let mut command =
        kosumi(words!["run", "--threads", "1", "--json", "--fork", folder.path(parent)]);
    command.args(["--dir", &folder.path(name)]).args(flags.split_whitespace());
    command
}

fn result(mut command: Command) -> Value {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    serde_json::from_slice(&done.stdout).unwrap()
}

fn fork(folder: &Folder, parent: &str, name: &str, flags: &str) -> Value {
    result(fork_command(folder, parent, name, flags))
}

/// Every file under `name`, with its contents.
fn contents(folder: &Folder, name: &str) -> BTreeMap<String, Vec<u8>> {
    let store = Store::at(folder.path(name));
    let names = store.sizes("").unwrap().into_keys();
    names.map(|name| (name.clone(), store.get(&name).unwrap())).collect()
}

fn state(folder: &Folder, name: &str) -> Value {
    serde_json::from_slice(&fs::read(folder.path(&format!("{name}/state.json"))).unwrap()).unwrap()
}

#[test]
fn a_fork_with_the_same_seed_goes_on_as_its_parent_does_and_copies_only_what_it_needs() {
    let folder = Folder::new();
    folder.run("parent", &format!("{PARENT} --generations 4"));
    fs::write(folder.path("parent/notes.txt"), "mine").unwrap();
    fs::write(folder.path("parent/nets/000009.safetensors"), "mine").unwrap();
    let before = contents(&folder, "parent");

    let status = fork(&folder, "parent", "same", "--generations 2 --seed 1");
    assert!(contents(&folder, "parent") == before);
    assert_eq!(status["forked_from"]["generation"], 4);
    assert_eq!(status["forked_from"]["id"], state(&folder, "parent")["id"]);
    assert_ne!(state(&folder, "same")["id"], state(&folder, "parent")["id"]);
    let copied = contents(&folder, "same");
    for name in ["notes.txt", "nets/000009.safetensors", "rows/000002.parquet", ".forking.json"] {
        assert!(!copied.contains_key(name), "{name}");
    }
    assert_eq!(folder.metrics("same", 1), folder.metrics("parent", 1));
    assert!(copied.contains_key("report.html"));

    let parents = folder.run("parent", &format!("{PARENT} --generations 2"));
    assert!(folder.net("same", 6) == folder.net("parent", 6));
    assert_eq!((&status["rating"], &status["rows"]), (&parents["rating"], &parents["rows"]));
}

#[test]
fn a_fork_has_its_own_seed_and_settings_and_needs_a_plan() {
    let folder = Folder::new();
    folder.run("parent", &format!("{PARENT} --generations 3"));
    let parent = folder.path("parent");
    let new = folder.path("new");
    assert_fails(words!["run", "--fork", parent, "--dir", new], 2, &["needs a budget"]);
    assert_fails(words!["run", "--fork", parent, "--from", parent], 2, &["--from"]);
    assert_fails(words!["run", "--fork", new, "--dir", folder.path("b")], 1, &["no such folder"]);
    let itself = folder.path("parent/../parent/");
    assert_fails(words!["run", "--fork", parent, "--dir", itself], 1, &["a folder of its own"]);
    let occupied = folder.path("");
    assert_fails(
        words!["run", "--fork", parent, "--rows", "1", "--dir", occupied],
        1,
        &["not empty"],
    );
    assert!(!fs::exists(&new).unwrap());

    folder.run("parent", &format!("{PARENT} --generations 1 --prepare"));
    let status = fork(&folder, "parent", "new", "--set replay.window=9000 --set net.size=2x32");
    assert_eq!((&status["generation"], &status["net"]), (&4.into(), &"2x32".into()));
    assert!(folder.metrics("new", 4)["window"].as_u64() > Some(2000), "older rows are copied");
    assert_ne!(json(words!["config", folder.path("new/config.toml")])["run"]["seed"], 1);

    let again = fork_command(&folder, "parent", "new", "--generations 1").output().unwrap();
    assert!(String::from_utf8_lossy(&again.stderr).contains("--fork is ignored"));
    assert_eq!(state(&folder, "new")["generation"], 5);
}

#[test]
fn a_fork_says_so_if_its_parent_lacks_rows_for_its_window() {
    let folder = Folder::new();
    folder.run("parent", &format!("{PARENT} --generations 4"));
    let is_short = |parent: &str, name: &str, window: u32| {
        let flags = format!("--generations 1 --prepare --set replay.window={window}");
        let done = fork_command(&folder, parent, name, &flags).output().unwrap();
        assert!(done.status.success());
        String::from_utf8_lossy(&done.stderr).contains("a shorter window")
    };
    assert!(!is_short("parent", "long", 9000), "the run has made no more than it has");
    assert!(!is_short("parent", "child", 1000));
    assert!(is_short("child", "grandchild", 9000));
}

#[test]
fn a_fork_that_was_cut_short_is_made_again() {
    let folder = Folder::new();
    folder.run("parent", &format!("{PARENT} --generations 2"));
    // A folder in the place of a file stops the copy just before its end.
    fs::create_dir_all(folder.path("new/config.toml")).unwrap();
    assert!(!fork_command(&folder, "parent", "new", "--rows 1").output().unwrap().status.success());
    assert!(fs::exists(folder.path("new/checkpoints/000002.safetensors")).unwrap());
    fs::remove_dir(folder.path("new/config.toml")).unwrap();
    assert_fails(words!["run", "--dir", folder.path("new")], 1, &["cut short", "--fork"]);

    folder.run("parent", &format!("{PARENT} --generations 2"));
    let status = fork(&folder, "parent", "new", "--generations 1 --prepare");
    assert_eq!(status["generation"], 4);
    assert!(!fs::exists(folder.path("new/checkpoints/000002.safetensors")).unwrap());
}

#[test]
fn a_stored_fork_that_was_cut_short_is_made_again() {
    let folder = Folder::new();
    folder.copy_fixture("run-v1", "parent");
    folder.copy_fixture_file("forking-v1.json", "new/.forking.json");
    folder.put("new/.lock", "");
    folder.put("new/nets/000001.safetensors", "the first bytes of a net");
    assert_eq!(fork(&folder, "parent", "new", "--generations 1 --prepare")["generation"], 1);
    assert!(folder.net("new", 1) == folder.net("parent", 1));
}

#[test]
fn a_live_run_that_deletes_all_it_can_is_forked() {
    let folder = Folder::new();
    let flags = "--generations 100000 --set run.rows_per_generation=20 --set run.kept_nets=1 \
        --set run.kept_megabytes=0.001 --set replay.window=100 --set replay.growth=0 \
        --set gate.mode=off --set rating.share=0";
    let mut parent = folder.command("parent", flags);
    let mut parent = parent.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    folder.wait_for("parent/metrics/000005.jsonl");
    let attempt = |number| fork_command(&folder, "parent", &format!("{number}"), "--generations 1");
    let forks: Vec<_> = (0..5).map(|number| attempt(number).output().unwrap()).collect();
    parent.kill().and_then(|()| parent.wait()).unwrap();
    for done in forks {
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        let status: Value = serde_json::from_slice(&done.stdout).unwrap();
        let forked_at = status["forked_from"]["generation"].as_u64().unwrap();
        assert_eq!(status["generation"], forked_at + 1);
    }
}

#[test]
fn a_run_of_the_first_release_is_forked() {
    let folder = Folder::new();
    folder.copy_fixture("run-v1", "old");
    let before = contents(&folder, "old");
    assert_eq!(fork(&folder, "old", "new", "--generations 1")["generation"], 2);
    assert!(contents(&folder, "old") == before);
    assert!(
        fs::read_to_string(folder.path("new/config.toml"))
            .unwrap()
            .starts_with("format_version = 2")
    );
}

#[test]
fn all_runs_of_a_sweep_fork_one_generation_even_after_the_parent_moves_on() {
    let folder = Folder::new();
    folder.run("parent", &format!("{PARENT} --generations 2"));
    let sweep = |flags: &str| {
        let mut command = common::typed(&format!(
            "sweep --json --threads 1 --seed 1 --seeds 1 --generations 1 --games 4 --visits 2 --resign {flags}"
        ));
        command.args(["--dir", &folder.path("sweep"), "--vary", "train.batch={0=8, 1=16},64"]);
        command
    };
    let forking = format!("--fork {}", folder.path("parent"));
    let found = result(sweep(&forking));
    assert_eq!(found["variants"][0]["name"], "train.batch={0=8, 1=16}");
    let manifest = fs::read_to_string(folder.path("sweep/sweep.json")).unwrap();
    assert!(manifest.contains("2 visits, resigning"), "{manifest}");

    folder.run("parent", &format!("{PARENT} --generations 1"));
    let more = result(sweep(&format!("{forking} --variant train.reuse=1")));
    assert_eq!(more["runs"].as_array().unwrap().len(), 4);
    for run in more["runs"].as_array().unwrap() {
        let state = state(&folder, &format!("sweep/runs/{}", run["name"].as_str().unwrap()));
        assert_eq!([&state["forked_from"]["generation"], &state["generation"]], [2, 3]);
    }

    let unforked = sweep("").output().unwrap();
    assert!(String::from_utf8_lossy(&unforked.stderr).contains("the sweep began with --fork"));
}

#[test]
fn a_sweep_rates_what_its_forks_have_learned_even_if_the_gate_keeps_the_parents_net() {
    let folder = Folder::new();
    folder.run("parent", &format!("{PARENT} --generations 2"));
    let mut sweep = common::typed(
        "sweep --json --threads 1 --seed 1 --seeds 1 --generations 1 --games 2 --visits 2 \
        --set gate.elo0=900 --set gate.elo1=1000 --set gate.max_pairs=20 --vary train.reuse=1",
    );
    sweep.args(["--dir", &folder.path("sweep"), "--fork", &folder.path("parent")]);
    result(sweep);
    assert_eq!(state(&folder, "sweep/runs/base-1")["best"], state(&folder, "parent")["best"]);
    let newest = kosumi_models::Model::load(&folder.path("sweep/runs/base-1@3"), 0).unwrap();
    let manifest = fs::read_to_string(folder.path("sweep/sweep.json")).unwrap();
    assert!(manifest.contains(&format!("net {:08x}", newest.checksum())), "{manifest}");
}
