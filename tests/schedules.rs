//! Settings that change as a run makes rows, and nets that grow in place.

mod common;

use std::ffi::OsStr;
use std::process::Stdio;

use common::{Folder, json};
use kosumi_models::Model;
use kosumi_net::{CpuNetwork, Network, evaluate};
use kosumi_rules::{Game, Rules, Setup, Size, Symmetry};
use serde_json::Value;

/// A generation of the tiny run has a little over 600 rows, so all of these begin with the fourth.
const CHANGING: &str = "--set selfplay.visits={0=4,1800=12} --set train.batch={1800=16} \
    --set train.rate={0=0.003,1800=0.001} --set replay.window={0=500,1800=100000} \
    --set replay.growth=0 --set net.size={0=\"1x16\",1800=\"2x32\"}";
/// The rate never decays, so the plan's length does not shape the net.
const STEADY: &str = "--set train.final_rate=1 --set gate.mode=off --set rating.share=0";

fn ratio(metrics: &Value, numerator: &str, denominator: &str) -> f64 {
    metrics[numerator].as_f64().unwrap() / metrics[denominator].as_f64().unwrap()
}

#[test]
fn schedules_take_effect_at_a_generation_and_a_run_repeats_across_stops() {
    let folder = Folder::new();
    let messages = folder.messages("whole", &format!("{CHANGING} {STEADY} --generations 6"));
    assert!(messages.contains("the net is now 2x32"), "{messages}");
    let before = folder.metrics("whole", 3);
    let after = folder.metrics("whole", 4);
    assert_eq!([&before["net"], &after["net"]], ["1x16", "2x32"]);
    assert_eq!([&before["rate"], &after["rate"]], [0.003, 0.001]);
    assert_eq!([&before, &after].map(|metrics| ratio(metrics, "samples", "steps")), [32.0, 16.0]);
    assert!(ratio(&after, "evaluations", "rows") > 1.5 * ratio(&before, "evaluations", "rows"));
    assert!(before["window"].as_u64() < Some(600) && after["window"].as_u64() > Some(1000));

    folder.run("stopped", &format!("{CHANGING} {STEADY} --generations 3"));
    for _ in 0..3 {
        json(words![
            "run",
            "--dir",
            folder.path("stopped"),
            "--generations",
            "1",
            "--threads",
            "1"
        ]);
    }
    assert!(folder.net("whole", 6) == folder.net("stopped", 6));
}

#[test]
fn a_larger_size_grows_a_run_that_exists_into_a_net_that_plays_the_same_and_warms_up_again() {
    let folder = Folder::new();
    folder.run("run", "--generations 2");
    let grow = "--set net.size=3x32 --set train.rate=1e-9 --set train.warmup_steps=999 \
        --set train.average_steps=1000000 --generations 1";
    let messages = folder.messages("run", &format!("{STEADY} {grow}"));
    assert!(!messages.contains("cannot change"), "{messages}");

    let game = Game::new(Setup::new(Size::square(5).unwrap(), Rules::CHINESE));
    let weights = |name| Model::load(&folder.path(name), 0).unwrap().weights().unwrap();
    assert_eq!(weights("run@3").architecture().to_string(), "3x32");
    assert!(weights("run@3").provenance.samples > weights("run@2").provenance.samples);

    // The average goes on moving towards the live weights, which a net that has not grown shows.
    folder.run("twin", "--generations 2");
    folder.run("twin", &format!("{STEADY} {}", grow.replace("3x32", "2x16")));
    let [grown, twin] = ["run@3", "twin@3"].map(|name| {
        evaluate(&mut *CpuNetwork::new(weights(name)).evaluator(), &game, Symmetry::IDENTITY)
    });
    for ((_, own), (_, twins)) in grown.policy.iter().zip(&twin.policy) {
        assert!((own - twins).abs() < 1e-3, "{own} is not {twins}");
    }

    json(words!["run", "--dir", folder.path("run"), "--generations", "1", "--threads", "1"]);
    let steps = |generation| folder.metrics("run", generation)["steps"].as_f64().unwrap();
    let warmed_share = folder.metrics("run", 4)["rate"].as_f64().unwrap() / 1e-9;
    assert!((warmed_share - (steps(3) + steps(4)) / 1000.0).abs() < 1e-6, "{warmed_share}");
}

#[test]
fn a_block_that_a_mature_net_grows_goes_on_learning() {
    let folder = Folder::new();
    let run = folder.path("run");
    let flags = format!(
        r#"--from builtin:general --set net.size={{0="9x64"}} --size 5 --threads 1 --seed 1
        --generations 8 --set run.rows_per_generation=200 --set selfplay.visits=2 {STEADY}
        --set train.batch=16 --set train.reuse=3 --set train.rate=0.004 --set train.warmup_steps=10"#
    );
    let mut arguments = words!["run", "--dir", run].to_vec();
    arguments.extend(flags.split_whitespace().map(OsStr::new));
    json(&arguments);

    // A channel that is switched off gets no gradient, so its weights hardly move.
    let ratios = folder.metrics("run", 8)["diagnostics"]["update_ratios"].clone();
    let usual = ratios["blocks.7.first"].as_f64().unwrap();
    for layer in ["first", "pooling.conv", "pooling.to_bias", "second"] {
        let ratio = ratios[format!("blocks.8.{layer}")].as_f64().unwrap();
        assert!(ratio > usual / 2.0, "{layer} moves by {ratio}, and others by {usual}");
    }
}

#[test]
fn a_size_that_is_refused_leaves_the_schedule_and_one_that_is_taken_keeps_mish() {
    let folder = Folder::new();
    let run = folder.path("run");
    let saved_after = |size: &str| {
        json(words!["run", "--dir", run, "--prepare", "--set", format!("net.size={size}")]);
        json(words!["config", folder.path("run/config.toml")])["net"]["size"].clone()
    };
    folder.run("run", r#"--generations 1 --set net.size={0="2x16+mish",9000="2x32+mish"}"#);
    assert_eq!(saved_after("1x16"), serde_json::json!({"0": "2x16+mish", "9000": "2x32+mish"}));
    assert_eq!(saved_after("3x16"), "3x16+mish");
    assert_eq!(saved_after(r#"{9000="3x32+mish"}"#)["9000"], "3x32+mish");
}

#[test]
fn a_first_net_skips_the_shapes_that_have_no_room_for_it() {
    let folder = Folder::new();
    let sizes = r#"--set net.size={0="1x16",1="1x48",1000="3x48"}"#;
    folder.run("run", &format!("--from random:2x16 {sizes} {STEADY} --generations 3"));
    let nets = [1, 2, 3].map(|generation| folder.metrics("run", generation)["net"].clone());
    assert_eq!(nets, ["2x16", "2x16", "3x48"]);

    let plain = format!("--from random:1x16 {STEADY} --generations 1");
    folder.run("plain", &plain);
    assert_eq!(folder.run("plain", &plain)["net"], "1x16", "the file's 2x16 is ignored again");
}

#[test]
fn a_worker_plays_by_the_schedule() {
    let folder = Folder::new();
    folder.run("run", &format!("{STEADY} --set selfplay.visits={{0=2,1=16}} --generations 1"));
    let run = folder.path("run");
    json(words![
        "run",
        "--dir",
        run,
        "--set",
        "workers.only=true",
        "--generations",
        "1",
        "--prepare"
    ]);
    let mut worker = common::kosumi(words!["worker", run, "--threads", "1", "--seed", "1"]);
    let mut worker = worker.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    json(words!["run", "--dir", run, "--threads", "1"]);
    assert!(worker.wait().unwrap().success());
    let cost = |generation| ratio(&folder.metrics("run", generation), "evaluations", "rows");
    assert!(cost(2) > 2.0 * cost(1), "{} and then {}", cost(1), cost(2));
}

#[test]
fn a_stage_on_its_own_uses_the_values_at_no_rows() {
    let folder = Folder::new();
    let play = |out: &str, visits: &str| {
        let line = format!(
            "selfplay --model random:1x16 --size 5 --games 2 --seed 1 --threads 1 --json --set selfplay.visits={visits} --out"
        );
        let done = common::typed(&line).arg(folder.path(out)).output().unwrap();
        serde_json::from_slice::<Value>(&done.stdout).unwrap()["evaluations"].clone()
    };
    assert_eq!(play("scheduled", "{0=2,1=64}"), play("plain", "2"));
}
