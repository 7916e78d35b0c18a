//! Games that a teacher plays in its student's place.

use std::fmt;
use std::sync::Arc;

use kosumi_net::Network;

use crate::settings::SelfPlaySettings;

/// A stronger net that plays some of a job's games. It draws each move from its policy with no
/// search, so the one evaluation that a move takes is also that position's label.
#[derive(Clone)]
pub struct PlayingTeacher {
    /// The name by which its students remember it.
    pub name: Arc<str>,
    /// Its net.
    pub network: Arc<dyn Network>,
    /// The share of the games that it plays.
    pub share: f64,
}

impl PlayingTeacher {
    /// How it plays, where its student has these `settings`. A fast move would cost it as much as a
    /// row does, so it has those only to keep decided games from filling the window.
    pub(crate) fn settings(settings: SelfPlaySettings) -> SelfPlaySettings {
        SelfPlaySettings { visits: 0, fast_visits: 0, fast_share: 0.0, ..settings }
    }
}

impl fmt::Debug for PlayingTeacher {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} in a share of {}", self.name, self.share)
    }
}
