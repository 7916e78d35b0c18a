//! What made a run, so that it can be repeated and its speed compared.

use std::env::{self, consts};
use std::process::Command;

use serde::{Deserialize, Serialize};

/// A program and a machine that worked on a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The generations that were finished before the program began.
    pub generation: u32,
    /// Kosumi's version.
    pub version: String,
    /// The run's seed.
    pub seed: u32,
    /// The processor's name.
    pub processor: String,
    /// The operating system and the architecture.
    pub system: String,
    /// The instruction set or the GPU that the network ran on.
    pub kernel: String,
    /// The threads that the program had.
    pub threads: usize,
}

impl Origin {
    /// This program and this machine, which take up a run after so many generations.
    pub fn here(generation: u32, seed: u32, kernel: String, threads: usize) -> Origin {
        Origin {
            generation,
            version: env!("CARGO_PKG_VERSION").into(),
            seed,
            processor: processor().map_or("unknown".into(), |name| name.trim().into()),
            system: format!("{} {}", consts::OS, consts::ARCH),
            kernel,
            threads,
        }
    }

    /// Adds this origin to a run's `origins`, unless it is the last of them again.
    pub fn add_to(self, origins: &mut Vec<Origin>) {
        origins.retain(|earlier| earlier.generation < self.generation);
        let last =
            origins.last().map(|last| Origin { generation: self.generation, ..last.clone() });
        if last.as_ref() != Some(&self) {
            origins.push(self);
        }
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Origin { version, seed, processor, system, kernel, threads, .. } = self;
        write!(
            f,
            "Kosumi {version}, seed {seed}, on {processor} ({system}, {kernel}), threads: {threads}"
        )
    }
}

/// The run that a fork was copied from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForkPoint {
    /// That run's folder or URL.
    pub run: String,
    /// That run's id.
    pub id: String,
    /// The last generation that the two runs share.
    pub generation: u32,
}

impl std::fmt::Display for ForkPoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} after generation {}", self.run, self.generation)
    }
}

fn processor() -> Option<String> {
    match consts::OS {
        "windows" => env::var("PROCESSOR_IDENTIFIER").ok(),
        "macos" => {
            let asked = Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]).output();
            String::from_utf8(asked.ok()?.stdout).ok()
        }
        _ => {
            let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
            let line = info.lines().find(|line| line.starts_with("model name"))?;
            Some(line.split_once(':')?.1.into())
        }
    }
}
