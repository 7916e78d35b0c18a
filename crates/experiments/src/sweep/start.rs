//! What the runs of a sweep begin from: random weights, or one generation of another run.

use std::path::{Path, PathBuf};

use kosumi_models::Model;
use kosumi_pipeline::{Config, Context, Overrides, Parent, Run};
use kosumi_runs::layout::{PARENT, STATE};
use kosumi_store::Store;

use crate::error::Error;

/// How each run of a sweep begins.
pub(super) enum Start {
    /// Each run has random weights of its own.
    Fresh,
    /// Each run is a fork of a copy that the sweep keeps, since the run itself may move on.
    Fork {
        /// That copy, or the run itself until the copy is made.
        parent: Box<Parent>,
        /// The copy's folder.
        frozen: PathBuf,
    },
}

impl Start {
    /// The start of the sweep in `store`, whose runs may be forks of the run in the folder `fork`.
    pub fn of(store: &Store, fork: Option<&Path>) -> Result<Start, Error> {
        let Some(fork) = fork else { return Ok(Start::Fresh) };
        let frozen = store.path(PARENT);
        let source = if is_run(&frozen)? { &frozen } else { fork };
        Ok(Start::Fork { parent: Box::new(Parent::read(source)?), frozen })
    }

    /// The settings of a run with these `overrides` on so many `threads`, if they are possible.
    pub fn settings_with(&self, overrides: &Overrides, threads: usize) -> Result<Config, Error> {
        Ok(match self {
            Start::Fresh => overrides.for_new_run(threads, None)?,
            Start::Fork { parent, .. } => parent.settings_with(overrides)?,
        })
    }

    /// Makes the sweep's copy of the run, if it needs one and has none, for runs with these
    /// `settings`.
    pub fn prepare(&self, settings: &[Config], context: &Context) -> Result<(), Error> {
        if let Start::Fork { parent, frozen } = self
            && !is_run(frozen)?
        {
            parent.freeze(frozen, settings, context)?;
        }
        Ok(())
    }

    /// Opens the run in `folder`, and begins it with these `overrides` if it is new.
    pub fn open<'a>(
        &self,
        folder: &Path,
        overrides: &Overrides,
        context: &Context<'a>,
    ) -> Result<Run<'a>, Error> {
        // A run that has begun keeps its plan, which its budget would renew if it were given again.
        if is_run(folder)? {
            return Ok(Run::open(folder, &Overrides::default(), None, context)?);
        }
        Ok(match self {
            Start::Fresh => Run::open(folder, overrides, None, context)?,
            Start::Fork { frozen, .. } => Run::fork(folder, overrides, frozen, context)?,
        })
    }

    /// The net that shows what the run in `folder` has learned.
    pub fn result_of(&self, folder: &Path) -> Result<Model, Error> {
        Ok(match self {
            Start::Fresh => Model::best_of(folder)?,
            // A fork's best net stays its parent's until one passes the gate, which would hide a
            // change that does harm.
            Start::Fork { .. } => Model::latest_of(folder)?,
        })
    }
}

fn is_run(folder: &Path) -> Result<bool, Error> {
    Ok(Store::at(folder).contains(STATE)?)
}
