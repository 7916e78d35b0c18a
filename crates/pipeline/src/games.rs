//! Counts and checks of self-play's games, for runs, workers and `kosumi selfplay` alike.

use std::ops::AddAssign;

use kosumi_replay::Episode;
use serde::Serialize;

/// An amount of self-play.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Totals {
    /// The number of finished games.
    pub games: u64,
    /// The training rows that the games gave.
    pub rows: u64,
    /// The positions that the network evaluated for the games.
    pub evaluations: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Totals) {
        self.games += other.games;
        self.rows += other.rows;
        self.evaluations += other.evaluations;
    }
}

/// Games are enough once they have either so many rows or so many evaluations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted {
    pub rows: u64,
    pub evaluations: u64,
}

impl Wanted {
    pub fn is_met_by(self, games: Totals) -> bool {
        games.rows >= self.rows || games.evaluations >= self.evaluations
    }
}

/// A net gave something that is not a number while it played.
#[derive(Debug, thiserror::Error)]
#[error(
    "this net overflows: its {target} at move {move_number} of a game is not a finite number; start from a sound one"
)]
pub(crate) struct Overflow {
    target: &'static str,
    move_number: u32,
    /// The teacher who gave it, if the game has one.
    pub teacher: Option<String>,
}

/// Fails if any training target of these games is not a finite number.
pub(crate) fn check_targets<'a>(
    episodes: impl IntoIterator<Item = &'a Episode>,
) -> Result<(), Overflow> {
    for episode in episodes {
        if let Some((move_number, target)) = episode.first_not_finite() {
            let teacher = episode.teacher().map(String::from);
            return Err(Overflow { target, move_number, teacher });
        }
    }
    Ok(())
}

pub(crate) fn count_rows<'a>(episodes: impl IntoIterator<Item = &'a Episode>) -> u64 {
    episodes.into_iter().map(|episode| episode.rows() as u64).sum()
}

/// What records call a run's net of this `generation`.
pub(crate) fn player_name(generation: u32) -> String {
    format!("Kosumi {generation}")
}

/// A share from 0 to 1 for this `number`. Those of any run of numbers are spread evenly, so they
/// choose among games or batches with less noise than chance would.
pub(crate) fn spread_evenly(number: u64) -> f64 {
    (number as f64 * std::f64::consts::GOLDEN_RATIO).fract()
}

/// The `games` in order, in groups that each end once they have the `wanted` rows.
pub(crate) fn in_groups<G>(games: Vec<G>, wanted: u64, rows: impl Fn(&G) -> u64) -> Vec<Vec<G>> {
    let mut groups: Vec<Vec<G>> = Vec::new();
    let mut last_rows = wanted;
    for game in games {
        if last_rows >= wanted {
            groups.push(Vec::new());
            last_rows = 0;
        }
        last_rows += rows(&game);
        groups.last_mut().expect("there is a group").push(game);
    }
    groups
}
