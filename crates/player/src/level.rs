//! Opponents from very weak to the network's full strength.

use std::fmt;
use std::str::FromStr;

use crate::request::Limit;

/// The weak levels draw their moves from the policy at these temperatures. They and the visits below
/// are chosen so that each level gains about as much on the last.
const TEMPERATURES: [f32; 6] = [10.0, 5.8, 3.7, 2.4, 1.45, 0.6];
/// They still search with these visits, to know when to pass.
const WEAK_VISITS: u32 = 8;
/// The other levels play the best move of a search with these visits.
const VISITS: [u32; 4] = [8, 40, 200, 1600];

/// How hard a network tries, from 1 to 10.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(usize);

/// Text that names no level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it must be from 1 to {}", Level::TOP)]
pub struct LevelError;

impl FromStr for Level {
    type Err = LevelError;

    fn from_str(text: &str) -> Result<Level, LevelError> {
        let number = text.parse().ok().filter(|number| (1..=Level::TOP.0).contains(number));
        number.map(Level).ok_or(LevelError)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Level {
    /// The level for a beginner.
    pub const EASY: Level = Level(4);
    /// The strongest level.
    pub const TOP: Level = Level(TEMPERATURES.len() + VISITS.len());

    /// Its number, from 1.
    pub fn number(self) -> usize {
        self.0
    }

    /// Its [`Style::temperature`](crate::Style::temperature).
    pub fn temperature(self) -> Option<f32> {
        TEMPERATURES.get(self.0 - 1).copied()
    }

    /// How far it searches each move.
    pub fn limit(self) -> Limit {
        Limit::visits(match self.temperature() {
            Some(_) => WEAK_VISITS,
            None => VISITS[self.0 - TEMPERATURES.len() - 1],
        })
    }
}
