//! What a run reports as it goes.

use kosumi_evaluator::Score;
use kosumi_trainer::Heads;
use serde::{Deserialize, Serialize};

/// News from a run. It may come from any thread.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Work goes on. This comes many times a second.
    #[non_exhaustive]
    Progress {
        /// The generation in the making.
        generation: u32,
        /// What is being done for it.
        phase: Phase,
        /// The share of the whole plan that is done.
        done: f64,
        /// The plan's time that is left, if time bounds it.
        seconds_left: Option<f64>,
    },
    /// A generation is finished and saved.
    Generation(&'a Metrics),
    /// Something that the user should know.
    Notice(&'a str),
}

/// A part of a generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Making rows.
    SelfPlay,
    /// Learning from them.
    Training,
    /// Playing the best net.
    Gate,
}

/// What one generation did: a line of `metrics/`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Metrics {
    pub(crate) format_version: u32,
    /// Its number.
    pub generation: u32,
    /// The run's time worked when it ended.
    pub seconds: f64,
    /// Its games.
    pub games: u64,
    /// Those that Black won.
    pub black_wins: u64,
    /// Those that White won.
    pub white_wins: u64,
    /// Those that were void.
    pub no_results: u64,
    /// Their rows.
    pub rows: u64,
    /// The positions evaluated for them.
    pub evaluations: u64,
    /// The time that they took.
    pub selfplay_seconds: f64,
    /// The rows that training drew from.
    pub window: u64,
    /// Its training steps.
    pub steps: u64,
    /// Their samples.
    pub samples: u64,
    /// The time that they took.
    pub train_seconds: f64,
    /// The last step's learning rate.
    pub rate: f64,
    /// The steps' mean losses.
    pub loss: Heads,
    /// The new net's losses on games that training never sees, if there are any.
    pub held_out_loss: Option<Heads>,
    /// Its match, if it had one.
    pub gate: Option<GateResult>,
}

/// A new net's match against the best one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct GateResult {
    pub(crate) format_version: u32,
    /// The new net's generation.
    pub candidate: u32,
    /// The best net's.
    pub incumbent: u32,
    /// From the new net's side.
    pub score: Score,
    /// The test's evidence for it.
    pub log_ratio: f64,
    /// Whether it became the best.
    pub passed: bool,
    /// The time that the match took.
    pub seconds: f64,
}
