//! A temporary folder for very small runs.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use kosumi_store::Store;
use serde_json::Value;

use super::kosumi;

/// A run on 5x5 that makes a generation in a fraction of a second.
const TINY: &str = "run.rows_per_generation = 600\ngame.size = 5\nnet.size = '2x16'\nselfplay.visits = 8\n\
    train.batch = 32\ntrain.warmup_steps = 10\ngate.max_pairs = 4\ngate.visits = 4\n";

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        std::fs::write(folder.path("tiny.toml"), TINY).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        Store::at(self.0.path()).put(name, contents.as_ref()).unwrap();
    }

    /// The command of a `line` that is typed in this folder.
    pub fn typed(&self, line: &str) -> Command {
        let mut command = super::typed(line);
        command.current_dir(self.0.path());
        command
    }

    /// What such a `line`, which must succeed, prints with `--json`.
    pub fn result(&self, line: &str) -> Value {
        let done = self.typed(&format!("{line} --json")).output().unwrap();
        assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
        serde_json::from_slice(&done.stdout).unwrap()
    }

    /// The command for a tiny run, which has one thread unless the `flags` say otherwise.
    pub fn command(&self, name: &str, flags: &str) -> Command {
        let mut command = kosumi(words![
            "run",
            self.path("tiny.toml"),
            "--dir",
            self.path(name),
            "--seed",
            "1",
            "--json"
        ]);
        if !flags.contains("--threads") {
            command.args(["--threads", "1"]);
        }
        command.args(flags.split_whitespace());
        command
    }

    pub fn run(&self, name: &str, flags: &str) -> Value {
        let done = self.command(name, flags).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        serde_json::from_slice(&done.stdout).unwrap()
    }

    /// What a run that must succeed says on stderr.
    pub fn messages(&self, name: &str, flags: &str) -> String {
        let done = self.command(name, flags).output().unwrap();
        let messages = String::from_utf8(done.stderr).unwrap();
        assert!(done.status.success(), "{messages}");
        messages
    }

    /// The metrics of a `generation` of the run with this `name`.
    pub fn metrics(&self, name: &str, generation: u32) -> Value {
        let file = self.path(&format!("{name}/metrics/{generation:06}.jsonl"));
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
    }

    /// The file of the net of a `generation` of the run with this `name`.
    pub fn net(&self, name: &str, generation: u32) -> Vec<u8> {
        std::fs::read(self.path(&format!("{name}/nets/{generation:06}.safetensors"))).unwrap()
    }

    /// Saves a 2x16 net, each of whose tensors is filled with what `value` makes of its name and
    /// its number of dimensions.
    pub fn constant_net(&self, value: impl Fn(&str, usize) -> f32) -> String {
        let random = kosumi_net::Weights::random("2x16".parse().unwrap(), 1);
        let architecture = random.architecture().clone();
        let mut tensors = random.tensors().to_vec();
        for (spec, tensor) in architecture.layers().specs.iter().zip(&mut tensors) {
            tensor.fill(value(&spec.name, spec.shape.len()));
        }
        let weights = kosumi_net::Weights::new(architecture, tensors).unwrap();
        std::fs::write(self.path("constant.safetensors"), weights.to_bytes()).unwrap();
        self.path("constant.safetensors")
    }

    /// Copies a folder of `tests/fixtures` to this `name`.
    pub fn copy_fixture(&self, fixture: &str, name: &str) {
        let stored = Store::at(super::in_repository("tests/fixtures").join(fixture));
        for file in stored.sizes("").unwrap().keys() {
            Store::at(self.path(name)).put(file, &stored.get(file).unwrap()).unwrap();
        }
    }

    /// Copies a file of `tests/fixtures` to this `name`.
    pub fn copy_fixture_file(&self, fixture: &str, name: &str) {
        let stored = super::in_repository("tests/fixtures").join(fixture);
        self.put(name, std::fs::read(stored).unwrap());
    }

    pub fn wait_for(&self, name: &str) {
        let appears = (0..6000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            Path::new(&self.path(name)).exists()
        });
        assert!(appears, "{name} never appeared");
    }
}
