//! All that a run has done, read back from its metrics.

use std::path::Path;

use kosumi_store::Store;

use crate::document::parse_json;
use crate::layout::METRICS;
use crate::metrics::FORMAT_VERSION;
use crate::rating::Ladder;
use crate::{Error, Metrics, Rating, RatingMatch, State};

const FILES_AT_ONCE: usize = 256;

/// The metrics of a run's generations.
#[derive(Clone, Debug, Default)]
pub struct History {
    generations: Vec<Metrics>,
    damage: Vec<String>,
}

impl History {
    /// Of the run in `folder`, which may be live, as far as its `state` goes.
    pub fn read(folder: &Path, state: &State) -> Result<History, Error> {
        History::of(&Store::at(folder), state)
    }

    pub(crate) fn of(store: &Store, state: &State) -> Result<History, Error> {
        let mut history = History::default();
        let mut generations = METRICS.generations(store)?;
        generations.retain(|&generation| generation <= state.generation);
        for some in generations.chunks(FILES_AT_ONCE) {
            let names: Vec<_> = some.iter().map(|&generation| METRICS.name(generation)).collect();
            for ((&generation, name), bytes) in some.iter().zip(&names).zip(store.get_all(&names)?)
            {
                match parse_json(store, name, &bytes, FORMAT_VERSION.into()) {
                    Ok(metrics) => history.generations.push(Metrics { generation, ..metrics }),
                    Err(newer @ Error::Newer { .. }) => return Err(newer),
                    Err(error) => history.damage.push(format!("{error}; its figures are left out")),
                }
            }
        }
        Ok(history)
    }

    /// In order.
    pub fn generations(&self) -> &[Metrics] {
        &self.generations
    }

    /// What is wrong with each file that could not be read.
    pub fn damage(&self) -> &[String] {
        &self.damage
    }

    /// The size of the newest net, if a generation tells it.
    pub fn net(&self) -> Option<&str> {
        self.generations.last().map(|last| last.net.as_str()).filter(|net| !net.is_empty())
    }

    /// The rating of the last net that played a match.
    pub fn rating(&self) -> Option<Rating> {
        Ladder::of(self).map(|ladder| ladder.rating())
    }

    /// Adds the next generation, and gives it its rating.
    pub(crate) fn add(&mut self, metrics: &mut Metrics) {
        self.generations.push(Metrics { opening: Vec::new(), ..metrics.clone() });
        metrics.rating = metrics.is_rated().then(|| self.rating()).flatten();
    }

    /// Frees the bulk of the memory, which only a report needs.
    pub(crate) fn forget_openings(&mut self) {
        self.generations.iter_mut().for_each(|metrics| metrics.opening = Vec::new());
    }

    /// The generations whose nets played matches.
    pub(crate) fn rated(&self) -> impl DoubleEndedIterator<Item = &Metrics> {
        self.generations.iter().filter(|metrics| metrics.is_rated())
    }

    /// Those of their matches that were not the gate's.
    pub(crate) fn matches(&self) -> impl DoubleEndedIterator<Item = &RatingMatch> {
        self.generations.iter().flat_map(|metrics| &metrics.matches)
    }
}
