//! What long work reports as it goes.

use kosumi_evaluator::{GameReport, Score};
use kosumi_runs::{Check, Metrics, Opponent};

use crate::games::Totals;

/// An event for the listener of a [`Context`](crate::Context). It may come from any thread.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Something that the user should know.
    Notice(&'a str),
    /// Work that has a known length has advanced: a test by positions, and a sweep's round robin
    /// by matches.
    Advanced {
        /// How many are finished.
        done: u64,
        /// How many there will be.
        total: u64,
    },
    /// A run is at work. This comes many times a second. On several threads, the matches of one
    /// generation and the making of the next are reported side by side.
    Phase {
        /// The generation that the work is for.
        generation: u32,
        /// What is being done for that generation.
        phase: Phase,
        /// The share of the whole plan that is done, from 0 to 1.
        done: f64,
        /// The plan's time that is left, if time bounds it.
        seconds_left: Option<f64>,
    },
    /// A run's new net has played another pair of games.
    Match {
        /// Whom the new net plays.
        opponent: &'a Opponent,
        /// The score, from the new net's side.
        score: Score,
        /// The most games that the match may have.
        most: u32,
    },
    /// A run has finished and saved a generation.
    Generation(&'a Metrics),
    /// Training on files goes on after so many steps that an earlier command took.
    Resumed(u64),
    /// Training on files is at work. This comes after every step.
    Stepped {
        /// The steps so far.
        steps: u64,
        /// The time that they took.
        seconds: f64,
        /// The share of the plan that they are.
        done: f64,
    },
    /// Training on files has measured its net.
    Checked(&'a Check),
    /// Self-play on its own, or a conversion, has made more rows.
    Rows {
        /// The rows so far.
        rows: u64,
        /// The share of the work that is done, from 0 to 1.
        done: f64,
    },
    /// More of a worker's games have reached the run's store.
    Sent {
        /// All that the worker has sent.
        total: Totals,
        /// The generation of the net that the worker plays with now.
        net: u32,
    },
    /// A match of a tournament has grown by a pair of games.
    TournamentGames {
        /// The share of the whole tournament that is played, from 0 to 1.
        done: f64,
        /// The match's players.
        names: [&'a str; 2],
        /// The match's whole score, from the first player's side.
        score: Score,
        /// The new games.
        games: &'a [GameReport],
    },
    /// One of a sweep's runs has an event.
    SweepRun {
        /// The run's name in the sweep.
        name: &'a str,
        /// The run's own event.
        event: &'a Event<'a>,
    },
    /// A sweep has stopped training one of its runs.
    SweepTrained {
        /// The runs that have finished their plans.
        done: usize,
        /// All runs of the sweep.
        total: usize,
    },
}

/// A part of a generation. Its number goes into that part's seed, so the order must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Playing the games that make rows.
    SelfPlay,
    /// Learning from the rows.
    Training,
    /// Playing the best net.
    Gate,
    /// Playing anchors and earlier nets.
    Rating,
    /// Waiting for workers' rows.
    Waiting,
}
