//! Where a run stands, in a few figures.

use std::collections::BTreeMap;
use std::path::Path;

use kosumi_runs::{
    FileError, ForkPoint, History, Origin, ProblemScore, Rating, State, Work, WorkerSummary,
    recent_workers,
};
use kosumi_store::Store;
use serde::Serialize;

use crate::warnings;

/// Where a run stands. It serialises to the result of `kosumi status --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Status {
    /// The run's folder or URL.
    pub dir: String,
    /// The number of finished generations.
    pub generation: u32,
    /// The generation of the last net that passed the gate.
    pub best: u32,
    /// The number of self-play games.
    pub games: u64,
    /// The number of training rows from self-play.
    pub rows: u64,
    /// The number of positions that self-play has evaluated.
    pub evaluations: u64,
    /// The number of training steps.
    pub steps: u64,
    /// The number of samples in all training steps.
    pub samples: u64,
    /// The time that the run has worked.
    pub seconds: f64,
    /// The share of the plan that is done, from 0 to 1.
    pub progress: f64,
    /// Whether the plan is finished.
    pub finished: bool,
    /// Whether the plan has no bound.
    #[serde(skip)]
    pub is_open_ended: bool,
    /// The time that is left, if time bounds an unfinished plan.
    pub seconds_left: Option<f64>,
    /// The size of the newest net, as in `4x48`.
    pub net: Option<String>,
    /// The size of the larger net that trains beside the newest, if one does.
    #[serde(skip)]
    pub larger_net: Option<String>,
    /// All that the newest net has learned from besides its own games. It is self-taught if this
    /// is empty. There is no list if its file cannot be read.
    pub teachers: Option<Vec<String>>,
    /// How it does on the problems that the run follows, if it follows any.
    pub problems: Option<ProblemScore>,
    /// The rating of the last rated net.
    pub rating: Option<Rating>,
    /// What keeps the run from learning, each with its remedy.
    pub warnings: Vec<String>,
    /// What is wrong with each file of metrics that could not be read.
    #[serde(skip)]
    pub damage: Vec<String>,
    /// The programs and machines that made the run.
    pub origins: Vec<Origin>,
    /// The run that this one began as a copy of, if it did.
    pub forked_from: Option<ForkPoint>,
    /// The workers that the run has lately heard from.
    pub workers: Vec<WorkerSummary>,
    /// The anchors that have forfeited games, with how many.
    pub forfeits: BTreeMap<String, u32>,
}

impl Status {
    /// Reads the status of the run in `folder`, which may be live.
    pub fn read(folder: &Path) -> Result<Status, FileError> {
        Status::of(folder, &State::read(&Store::at(folder))?)
    }

    /// The status of the run in `folder`, as far as its `state` goes.
    pub fn of(folder: &Path, state: &State) -> Result<Status, FileError> {
        let history = History::read(&Store::at(folder), state)?;
        let plan = state.plan;
        let seconds_left = plan.left(state.work()).seconds;
        let last = history.generations().last();
        let growth = last.and_then(|last| last.growth.as_ref());
        let larger = growth.filter(|larger| Some(larger.net.as_str()) != history.net());
        Ok(Status {
            dir: folder.to_string_lossy().into(),
            generation: state.generation,
            best: state.best,
            games: state.games,
            rows: state.rows,
            evaluations: state.evaluations,
            steps: state.steps,
            samples: state.samples,
            seconds: state.seconds,
            progress: if plan.finished { 1.0 } else { plan.progress(state.work()) },
            finished: plan.finished,
            is_open_ended: plan.budget == Work::default(),
            seconds_left: (seconds_left.is_finite() && !plan.finished).then_some(seconds_left),
            net: history.net().map(String::from),
            larger_net: larger.map(|larger| larger.net.clone()),
            teachers: teachers(folder, state),
            problems: last.and_then(|last| last.problems),
            rating: history.rating(),
            warnings: warnings::in_words(&history),
            damage: history.damage().to_vec(),
            origins: state.origins.clone(),
            forked_from: state.forked_from.clone(),
            workers: recent_workers(history.generations()),
            forfeits: history.forfeits(),
        })
    }
}

/// What the newest net's own file says that it has learned from, if that can be read.
fn teachers(folder: &Path, state: &State) -> Option<Vec<String>> {
    let newest = kosumi_models::load_net(&Store::at(folder), state.generation);
    newest.ok().map(|net| net.provenance.outside_sources())
}
