//! A net whose opinions take the place of a game's own targets.

use std::borrow::BorrowMut;
use std::sync::{Arc, Mutex, PoisonError};

use kosumi_net::{Network, Provenance};
use kosumi_replay::{Episode, Label};
use kosumi_rules::{Rules, Size};
use kosumi_runs::FileError;

use crate::judge::Judge;

/// A judge with the name by which its students will remember it.
#[derive(Clone)]
pub struct Teacher {
    name: Arc<str>,
    judge: Judge,
    /// What it was trained on, and what it has been warned of.
    known: Arc<Mutex<Provenance>>,
}

impl Teacher {
    /// A teacher of this `name`, whose net was `trained_on` some boards and rules.
    pub fn new(name: &str, trained_on: Provenance, judge: Judge) -> Teacher {
        Teacher { name: name.into(), judge, known: Arc::new(Mutex::new(trained_on)) }
    }

    /// Gives `notice`, once for each, of a `size` or `rules` that its net was not trained on.
    pub fn warn_if_unfamiliar(&self, size: Size, rules: Rules, notice: &dyn Fn(&str)) {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        for warning in known.unfamiliar_warnings(size, rules) {
            notice(&format!("the teacher {}: {warning}", self.name));
        }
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
    /// gives `notice` of games that are new to its net, and fails if that net overflows.
    pub fn teach(
        &self,
        episodes: &mut [impl BorrowMut<Episode>],
        notice: &dyn Fn(&str),
    ) -> Result<(), FileError> {
        let samples: Vec<_> =
            episodes.iter().flat_map(|episode| episode.borrow().samples()).collect();
        for sample in &samples {
            self.warn_if_unfamiliar(sample.size(), sample.rules(), notice);
        }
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
