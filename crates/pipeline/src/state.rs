//! The manifest: which of a run's files count, and where its plan stands.

use std::path::Path;

use kosumi_store::Store;
use serde::{Deserialize, Serialize};

use crate::{Error, RunSettings, layout};

const FORMAT_VERSION: u64 = 1;

/// Where a run stands. It is replaced last in each generation, and files of later ones do not count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct State {
    format_version: u64,
    /// Generations finished. Net 0 is the one that the run began with.
    pub generation: u32,
    /// The generation of the last net that passed the gate.
    pub best: u32,
    /// The generation of the net that self-play uses.
    pub playing: u32,
    /// Nets that have failed the gate since then.
    pub failures: u32,
    /// Self-play games.
    pub games: u64,
    /// Their rows.
    pub rows: u64,
    /// Positions that self-play has evaluated.
    pub evaluations: u64,
    /// Training steps.
    pub steps: u64,
    /// Their samples.
    pub samples: u64,
    /// Time worked.
    pub seconds: f64,
    /// What the run is to do.
    pub plan: Plan,
}

/// A budget, which ends at whichever bound comes first, or never if it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// The time worked when it was made.
    pub from_seconds: f64,
    /// The generations finished by then.
    pub from_generation: u32,
    /// The time that it allows.
    pub seconds: Option<f64>,
    /// The generations that it allows.
    pub generations: Option<u32>,
    /// Whether its last net has been gated.
    pub finished: bool,
}

impl State {
    pub(crate) fn new() -> State {
        State { format_version: FORMAT_VERSION, ..State::default() }
    }

    /// Reads the manifest of the run in `folder`, which may be live.
    pub fn read(folder: &Path) -> Result<State, Error> {
        let store = Store::at(folder);
        if !store.contains(layout::STATE) {
            let cause =
                if folder.exists() { "not a run: it has no state.json" } else { "no such folder" };
            return Err(Error::file(folder, cause));
        }
        let wrong = |cause: String| Error::file(store.path(layout::STATE), cause);
        let damaged = |error| wrong(format!("the manifest is damaged: {error}"));
        let bytes = store.get(layout::STATE)?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let json: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
        match json["format_version"].as_u64() {
            Some(version) if version > FORMAT_VERSION => Err(wrong(format!(
                "its format version is {version}, and this Kosumi reads up to {FORMAT_VERSION}; upgrade Kosumi"
            ))),
            _ => serde_json::from_slice(bytes).map_err(damaged),
        }
    }

    pub(crate) fn write(&self, store: &Store) -> Result<(), Error> {
        let json = serde_json::to_string_pretty(self).expect("the state is plain data");
        Ok(store.put(layout::STATE, (json + "\n").as_bytes())?)
    }

    /// Plans the budget in `settings`, from now.
    pub(crate) fn replan(&mut self, settings: &RunSettings) {
        self.plan = Plan {
            from_seconds: self.seconds,
            from_generation: self.generation,
            seconds: (settings.minutes > 0.0).then_some(settings.minutes * 60.0),
            generations: (settings.generations > 0).then_some(settings.generations),
            finished: false,
        };
    }
}

impl Plan {
    /// The share that is done after `seconds` of work and `generations`, which may be a fraction.
    pub fn progress(&self, seconds: f64, generations: f64) -> f64 {
        let by_time = self.seconds.map_or(0.0, |total| (seconds - self.from_seconds) / total);
        let done = generations - f64::from(self.from_generation);
        by_time.max(self.generations.map_or(0.0, |total| done / f64::from(total))).clamp(0.0, 1.0)
    }

    /// The time that is left after `seconds` of work, if time bounds the plan.
    pub fn seconds_left(&self, seconds: f64) -> Option<f64> {
        self.seconds.map(|total| (self.from_seconds + total - seconds).max(0.0))
    }
}
