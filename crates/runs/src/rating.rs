//! How strong a run's net is, and against whom that was measured.

use std::fmt;

use kosumi_evaluator::Elo;
use kosumi_evaluator::ladder::Rung;
use serde::{Deserialize, Serialize};

/// An interval that reaches this many Elo to one side, and under half as far to the other, is only a
/// bound.
const OPEN_REACH: f64 = 700.0;

/// A player in a run's matches.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Opponent {
    /// The run's net of this generation.
    Net(u32),
    /// The player of this name, from outside the run.
    Anchor(String),
}

impl Opponent {
    /// The rung of the ladder that this player is, if any.
    pub fn rung(&self) -> Option<Rung> {
        match self {
            Opponent::Net(_) => None,
            Opponent::Anchor(name) => Rung::named(name),
        }
    }
}

impl fmt::Display for Opponent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Opponent::Net(generation) => write!(f, "net {generation}"),
            Opponent::Anchor(name) => f.write_str(name),
        }
    }
}

/// How strong a net is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    /// The net's generation.
    pub net: u32,
    /// The visits that the net had for each move, or 0 if they were not recorded.
    #[serde(default)]
    pub visits: u32,
    /// The zero of the scale. It is `ladder` where the ladder is calibrated. Otherwise it is the
    /// closest anchor that has lost a game, and won one if it is a rung, or else the run's first net.
    pub against: Opponent,
    /// The net's advantage over that zero.
    #[serde(flatten)]
    pub elo: Elo,
    /// GNU Go's rating on the same scale, if that is the ladder's.
    #[serde(default)]
    pub gnu_go: Option<f64>,
}

impl Rating {
    /// Words such as "at least +390", if one-sided matches leave the interval open on one side.
    /// The estimate then comes from the prior, and not from the games.
    pub fn bound(&self) -> Option<String> {
        let Elo { elo, low, high } = self.elo.rounded();
        let is_open =
            |reach: f64, other_reach: f64| reach > OPEN_REACH.max(2.0 * other_reach.abs());
        if is_open(high - elo, elo - low) {
            Some(format!("at least {low:+}"))
        } else if is_open(elo - low, high - elo) {
            Some(format!("at most {high:+}"))
        } else {
            None
        }
    }

    /// What the rating is measured by, in the words that follow the figure.
    pub fn scale(&self) -> String {
        match self.gnu_go {
            Some(gnu_go) => format!("on the ladder, where GNU Go is {gnu_go:+}"),
            None if self.against.rung().is_some() => {
                format!("against {}, as the ladder is not calibrated for this game", self.against)
            }
            None => format!("against {}", self.against),
        }
    }
}

impl fmt::Display for Rating {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "net {}", self.net)?;
        if self.visits > 0 {
            write!(f, " at {} visits", self.visits)?;
        }
        match self.bound() {
            Some(bound) => write!(f, " is {bound} Elo, by one-sided matches, {}", self.scale()),
            None => write!(f, " is {} {}", self.elo, self.scale()),
        }
    }
}
