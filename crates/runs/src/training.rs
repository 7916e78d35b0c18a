//! The folder of `kosumi train`, as others read it.

use kosumi_store::Store;
use serde::{Deserialize, Serialize};

use crate::document::{self, Document};
use crate::error::FileError;
use crate::layout::{METRICS, TRAINING, TRAINING_VERSION};
use crate::metrics::Losses;

/// The part of `training.json` that says which training a folder had last.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct LastTraining {
    /// The number of its files.
    pub net: u32,
    /// Whether all its planned steps are taken.
    pub finished: bool,
}

impl Document for LastTraining {
    const VERSION: u64 = TRAINING_VERSION;
}

impl LastTraining {
    /// The last training in the `store`, if it has had one.
    pub fn read(store: &Store) -> Result<Option<LastTraining>, FileError> {
        document::read_if_present(store, TRAINING)
    }
}

/// Where a training stood after some step: a line of its file under `metrics/`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// The version of the line's format.
    pub format_version: u64,
    /// The steps so far.
    pub step: u64,
    /// The samples in those steps.
    pub samples: u64,
    /// The time that they took.
    pub seconds: f64,
    /// The share of the plan that they are, from 0 to 1.
    pub progress: f64,
    /// The learning rate.
    pub rate: f64,
    /// The size of the net, as in `4x48`.
    pub net: String,
    /// All that the net has learned from besides its own games.
    pub teachers: Vec<String>,
    /// The mean losses of the steps since the check before.
    pub loss: Losses,
    /// Their weighted sum.
    pub total_loss: f32,
    /// The net's losses on games that training never sees, if there are any.
    pub held_out_loss: Option<Losses>,
    /// Their weighted sum.
    pub held_out_total_loss: Option<f32>,
    /// The share of those positions in which the net's first choice is the target's.
    pub held_out_accuracy: Option<f64>,
}

impl Document for Check {
    const VERSION: u64 = 1;
}

impl Check {
    /// The checks of the training with this `number` in the `store`, in order.
    pub fn read_all(store: &Store, number: u32) -> Result<Vec<Check>, FileError> {
        let name = METRICS.name(number);
        let bytes = if store.contains(&name)? { store.get(&name)? } else { Vec::new() };
        let lines = bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        lines
            .map(|line| document::parse(line).map_err(|error| error.in_file(&store.path(&name))))
            .collect()
    }

    /// The first of the `checks` that has the lowest held-out loss, if any has one.
    pub fn best(checks: &[Check]) -> Option<&Check> {
        let tested = checks.iter().filter_map(|check| Some((check.held_out_total_loss?, check)));
        tested.min_by(|(a, _), (b, _)| a.total_cmp(b)).map(|(_, check)| check)
    }
}
