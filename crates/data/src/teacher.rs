//! A net whose opinions take the place of a game's own targets.

use std::borrow::BorrowMut;
use std::sync::Arc;

use kosumi_net::Network;
use kosumi_replay::{Episode, Label};
use kosumi_runs::FileError;

use crate::judge::Judge;

/// A judge with the name by which its students will remember it.
#[derive(Clone)]
pub struct Teacher {
    name: Arc<str>,
    judge: Judge,
}

impl Teacher {
    /// A teacher of this `name`.
    pub fn new(name: &str, judge: Judge) -> Teacher {
        Teacher { name: name.into(), judge }
    }

    /// The name by which its students remember it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its net.
    pub fn network(&self) -> &Arc<dyn Network> {
        &self.judge.network
    }

    /// Gives every row of the `episodes` the teacher's policy, value, score and ownership. This
    /// fails if its net overflows.
    pub fn teach(&self, episodes: &mut [impl BorrowMut<Episode>]) -> Result<(), FileError> {
        let samples: Vec<_> =
            episodes.iter().flat_map(|episode| episode.borrow().samples()).collect();
        let mut opinions = self.judge.opinions(&samples).into_iter();
        for episode in episodes.iter_mut().map(BorrowMut::borrow_mut) {
            episode.credit(self.name.clone());
            for (row, opinion) in episode.rows_mut().iter_mut().zip(&mut opinions) {
                let label =
                    Label::estimated(opinion.value, opinion.score_spread, &opinion.ownership);
                row.teach(&opinion.policy, label);
            }
            if let Some((_, target)) = episode.first_not_finite() {
                let cause = format!("this teacher overflows: its {target} is not a finite number");
                return Err(FileError::invalid(&*self.name, cause));
            }
        }
        Ok(())
    }
}
