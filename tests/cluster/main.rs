//! Runs in a bucket, and on Slurm.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod jobs;
mod servers;

use std::fs;
use std::process::Command;

use common::{Folder, typed};
use serde_json::Value;
use servers::{AMPLE_MEGABYTES, S3, SECRET, Slurm, printed, until};

const RUN: &str = "s3://kosumi/go/run";

fn json(s3: &S3, line: &str) -> Value {
    serde_json::from_str(&printed(s3.admit(typed(line).arg("--json")))).unwrap()
}

#[track_caller]
fn refusal(command: &mut Command) -> String {
    let done = command.output().unwrap();
    let message = String::from_utf8(done.stderr).unwrap();
    assert_eq!(done.status.code(), Some(1), "{message}");
    message
}

#[test]
fn a_url_without_keys_is_refused_and_makes_no_folder() {
    let folder = Folder::new();
    for (line, cause) in [
        ("run smoke --dir s3://kosumi/run", "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
        ("worker s3://kosumi/run", "set AWS_ACCESS_KEY_ID"),
        ("gtp --model s3://kosumi/run@latest", "set AWS_ACCESS_KEY_ID"),
        ("export random:1x16 --out s3://kosumi/net.onnx", "set AWS_ACCESS_KEY_ID"),
        ("run smoke --dir gs://kosumi/run", "s3://BUCKET/PREFIX"),
        ("status s3:///run", "a bucket's name"),
    ] {
        let message = refusal(typed(line).env_clear().current_dir(folder.path("")));
        assert!(message.contains("://") && message.contains(cause), "{line}: {message}");
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1, "only tiny.toml");
}

#[test]
#[ignore = "needs SeaweedFS"]
fn every_command_that_takes_a_run_takes_one_in_a_bucket() {
    let folder = Folder::new();
    let s3 = S3::new(&folder);
    let tiny = folder.path("tiny.toml");
    let start = format!("run {tiny} --seed 1 --threads 1 --generations 2 --set rating.share=0");
    json(&s3, &format!("{start} --dir {RUN}/"));
    json(&s3, &format!("{start} --dir {}", folder.path("local")));
    let [remote, local] = [RUN.to_owned(), folder.path("local")].map(|run| {
        assert_eq!(
            json(&s3, &format!("run --dir {run} --threads 1 --generations 1"))["generation"],
            3
        );
        let file = folder.path("net.safetensors");
        json(&s3, &format!("export {run}@latest --out {file}"));
        fs::read(file).unwrap()
    });
    assert!(remote == local, "the place changes nothing");

    assert_eq!(json(&s3, &format!("report {RUN}"))["report"], format!("{RUN}/report.html"));
    json(&s3, &format!("export {RUN} --out s3://kosumi/net.bin.gz"));
    json(
        &s3,
        &format!("train {RUN} --from s3://kosumi/net.bin.gz --steps 1 --out s3://kosumi/more"),
    );
    json(&s3, &format!("eval {RUN}@all s3://kosumi/more --size 5 --games 2 --visits 2"));

    // This net is large enough to be sent in parts.
    let [direct, fetched] =
        ["direct.safetensors", "fetched.safetensors"].map(|name| folder.path(name));
    json(&s3, &format!("export random:10x128 --seed 1 --out {direct}"));
    json(&s3, &format!("export {direct} --out s3://kosumi/large.safetensors"));
    json(&s3, &format!("export s3://kosumi/large.safetensors --out {fetched}"));
    assert!(fs::read(direct).unwrap() == fs::read(fetched).unwrap());

    let missing = refusal(s3.admit(&mut typed("status s3://kosumi/go/ru")));
    assert!(missing.contains("no such folder"), "{missing}");
    let mut impostor = typed(&format!("status {RUN}"));
    let denied = refusal(s3.admit(&mut impostor).env("AWS_SECRET_ACCESS_KEY", "wrong"));
    assert!(denied.contains("403") && denied.contains(RUN), "{denied}");
}

#[test]
#[ignore = "needs SeaweedFS"]
fn a_run_is_forked_into_a_bucket_and_out_of_it() {
    let folder = Folder::new();
    let s3 = S3::new(&folder);
    let flags = "--generations 1 --set rating.share=0";
    folder.run("parent", flags);
    let [parent, fork] = ["parent", "fork"].map(|name| folder.path(name));
    for (from, to) in [(parent.as_str(), RUN), (RUN, fork.as_str())] {
        json(&s3, &format!("run --fork {from} --dir {to} --seed 1 --threads 1 {flags}"));
        folder.run("parent", flags);
    }
    assert_eq!(json(&s3, &format!("status {fork}"))["forked_from"]["run"], RUN);
    assert!(folder.net("fork", 3) == folder.net("parent", 3), "the place changes nothing");
}

#[test]
#[ignore = "needs Slurm and SeaweedFS"]
fn a_run_on_slurm_outlasts_a_cancelled_worker_and_a_restart_of_its_server() {
    let folder = Folder::new();
    let mut s3 = S3::new(&folder);
    let slurm = Slurm::new(&folder, AMPLE_MEGABYTES);
    let mut submit = slurm.submit(env!("CARGO_BIN_EXE_kosumi"), "-w2");
    submit.args(["-l", &folder.path("logs"), RUN, &folder.path("tiny.toml")]);
    submit
        .args("--generations 1000000 --set workers.shard_rows=100 --set gate.mode=off".split(' '));
    let said = printed(s3.admit(&mut submit));
    assert!(
        said.contains("Job 1 is the trainer") && said.contains("Job 2 is the workers"),
        "{said}"
    );

    let status = |s3: &S3| {
        let done = s3.admit(&mut typed(&format!("status {RUN} --json"))).output().unwrap();
        serde_json::from_slice::<Value>(&done.stdout).ok()
    };
    let advance = |s3: &S3| {
        let generation = || status(s3)?["generation"].as_u64();
        let from = until("the run can be read", generation);
        until("the run goes on", || generation().filter(|&now| now >= from + 8));
    };
    until("both workers are heard", || status(&s3)?["workers"].get(1).cloned());
    let nodes = printed(&mut slurm.command("squeue -h -t running -o %N"));
    assert!(nodes.contains("n1") && nodes.contains("n2"), "{nodes}");
    let second = refusal(s3.admit(&mut typed(&format!("run --dir {RUN}"))));
    assert!(second.contains("in use by another process"), "{second}");

    printed(&mut slurm.command("scancel 2_1"));
    advance(&s3);
    s3.stop();
    let log = |name: &str| fs::read_to_string(folder.path(&format!("logs/{name}.log"))).unwrap();
    until("the outage is noticed", || {
        ["trainer-1", "worker-2-2"]
            .iter()
            .all(|name| log(name).contains("cannot reach"))
            .then_some(())
    });
    s3.start();
    advance(&s3);

    printed(&mut slurm.command("scontrol requeue 1"));
    until("the trainer is back", || {
        // Slurm would hold it for two minutes.
        slurm.command("scontrol update JobId=1 StartTime=now").output().unwrap();
        log("trainer-1").contains("Resuming").then_some(())
    });
    advance(&s3);

    printed(&mut slurm.command("scancel 1"));
    slurm.await_empty_queue();
    let (last, late_worker) = std::thread::scope(|scope| {
        let worker = scope.spawn(|| json(&s3, &format!("worker {RUN} --threads 1 --patience 60")));
        (json(&s3, &format!("run --dir {RUN} --generations 2")), worker.join().unwrap())
    });

    let count = |rows: &str| {
        let out = folder.path("unused");
        json(&s3, &format!("train {RUN}/{rows} --out {out} --steps 0 --set net.size=1x16"))
    };
    assert_eq!((&count("rows")["rows"], &last["finished"]), (&last["rows"], &true.into()));
    let sent = ["worker-2-1", "worker-2-2"].map(|name| {
        let log = log(name);
        let (before, _) = log.split_once(" rows sent to").unwrap_or_else(|| panic!("{log}"));
        before.rsplit(' ').next().unwrap().parse::<u64>().unwrap()
    });
    let inbox = s3
        .admit(&mut typed(&format!(
            "train {RUN}/inbox --steps 0 --json --out {}",
            folder.path("unused")
        )))
        .output();
    let waiting = serde_json::from_slice::<Value>(&inbox.unwrap().stdout).unwrap_or_default();
    let accounted = last["rows"].as_u64().unwrap() + waiting["rows"].as_u64().unwrap_or(0);
    assert_eq!(
        sent.iter().sum::<u64>() + late_worker["rows"].as_u64().unwrap(),
        accounted,
        "every row that was sent counts once, or waits"
    );
    assert!(["trainer-1", "worker-2-2"].iter().all(|name| !log(name).contains(SECRET)));
}
