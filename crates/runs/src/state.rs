//! The manifest: which of a run's files count, and where its plan stands.

use kosumi_store::Store;
use serde::{Deserialize, Serialize};

use crate::document::{self, Document};
use crate::error::FileError;
use crate::inventory::Inventory;
use crate::layout::{FileKind, STATE};
use crate::metrics::Metrics;
use crate::origin::{ForkPoint, Origin};
use crate::plan::{Plan, Work};

/// Where a run stands. It is replaced last in each generation, and files of later ones do not count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    format_version: u64,
    /// A random name that tells this run's shards from those that workers played for another.
    #[serde(default)]
    pub id: String,
    /// The number of finished generations. Net 0 is the one that the run began with.
    pub generation: u32,
    /// The generation of the last net that passed the gate.
    pub best: u32,
    /// The generation of the net that self-play uses.
    pub playing: u32,
    /// The number of nets that have failed the gate since the best one passed it.
    pub failures: u32,
    /// The number of self-play games so far.
    pub games: u64,
    /// The number of training rows from self-play so far.
    pub rows: u64,
    /// The number of positions that self-play has evaluated.
    pub evaluations: u64,
    /// The number of training steps so far.
    pub steps: u64,
    /// The number of samples in all training steps.
    pub samples: u64,
    /// The time that the run has worked.
    pub seconds: f64,
    /// What the run is to do.
    pub plan: Plan,
    /// What made the run: an entry for its start, and one for each change since.
    #[serde(default)]
    pub origins: Vec<Origin>,
    /// The run that this one began as a copy of, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<ForkPoint>,
    /// The files that the run wrote and still has. A run of the first release has no such list.
    #[serde(default)]
    pub(crate) files: Option<Inventory>,
}

impl Document for State {
    const VERSION: u64 = 1;
}

impl State {
    /// The state of a new run, with an id of its own.
    pub fn fresh() -> State {
        let mut state = State { format_version: State::VERSION, ..State::default() };
        state.ensure_id();
        state
    }

    /// The state of a copy of this `run`, with an id of its own. Until it is committed, it takes
    /// every file of its generations in its folder for its own.
    pub fn forked(&self, run: &str) -> State {
        let point = ForkPoint { run: run.into(), id: self.id.clone(), generation: self.generation };
        State { id: State::fresh().id, forked_from: Some(point), files: None, ..self.clone() }
    }

    /// Draws an id, unless the run has one. Runs of the first release have none.
    pub fn ensure_id(&mut self) {
        if self.id.is_empty() {
            self.id = format!("{:016x}", rand::random::<u64>());
        }
    }

    /// Reads the manifest of the run in `store`, which may be live.
    pub fn read(store: &Store) -> Result<State, FileError> {
        if let Some(state) = State::read_if_present(store)? {
            return Ok(state);
        }
        let exists = store.is_folder()? || store.path("").exists();
        let cause = if exists { "not a run: it has no state.json" } else { "no such folder" };
        Err(FileError::invalid(store.path(""), cause))
    }

    /// Reads the manifest, if the `store` holds a run.
    pub fn read_if_present(store: &Store) -> Result<Option<State>, FileError> {
        let Some(state) = document::read_if_present::<State>(store, STATE)? else {
            return Ok(None);
        };
        if state.files.as_ref().is_some_and(|files| !files.is_sound(state.generation)) {
            let cause = "the file is damaged: `files` lists generations that the run has not made";
            return Err(FileError::invalid(store.path(STATE), cause));
        }
        Ok(Some(state))
    }

    /// Replaces the manifest in `store`.
    pub fn write(&self, store: &Store) -> Result<(), FileError> {
        document::write(store, STATE, self)
    }

    /// Whether the manifest lists the run's files, as all do but those of the first release.
    pub fn lists_files(&self) -> bool {
        self.files.is_some()
    }

    /// Whether a file of this `kind` and `generation` in the run's folder is the run's own.
    pub fn has_file(&self, kind: FileKind, generation: u32) -> bool {
        match &self.files {
            Some(files) => files.contains(kind, generation),
            None => generation <= self.generation,
        }
    }

    /// All that the run has done.
    pub fn work(&self) -> Work {
        Work {
            seconds: self.seconds,
            generations: self.generation.into(),
            rows: self.rows as f64,
            evaluations: self.evaluations as f64,
        }
    }

    /// Adds a finished generation's work to the totals.
    pub fn add_generation(&mut self, metrics: &Metrics) {
        self.generation = metrics.generation;
        self.seconds = metrics.seconds;
        self.games += metrics.games;
        self.rows += metrics.rows;
        self.evaluations += metrics.evaluations;
        self.steps += metrics.steps;
        self.samples += metrics.samples;
    }

    /// Plans a new `budget`, counted from now.
    pub fn replan(&mut self, budget: Work) {
        self.plan = Plan { from: self.work(), budget, finished: false };
    }
}
