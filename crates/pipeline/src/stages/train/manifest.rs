//! Where `train` saves its net as it goes, so that the same command can go on after a stop.

use std::path::PathBuf;

use kosumi_runs::document::{self, Document};
use kosumi_runs::layout::{BEST_NETS, METRICS, NETS, TRAINING, TRAINING_VERSION, unused_number};
use kosumi_store::Store;
use kosumi_trainer::{HeadValues, Trainer};
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// What tells one training from another. Its length does not, so that it can be changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Recipe {
    pub data: Vec<String>,
    pub from: Option<String>,
    /// The changes to the default settings, as `KEY=VALUE` words.
    pub settings: String,
    #[serde(default)]
    pub weights: Vec<f64>,
    /// A text that changes with the filter, if there is one.
    pub filter: Option<String>,
    #[serde(default)]
    pub validation: Vec<String>,
    pub teacher: Option<String>,
}

/// The last training that a folder has had.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TrainingManifest {
    format_version: u64,
    /// The number of the training's files, such as its net's under `nets/`.
    pub net: u32,
    pub finished: bool,
    pub seed: u64,
    pub recipe: Recipe,
    /// The losses before the first step.
    pub first_losses: HeadValues,
    /// The time that the steps so far have taken.
    #[serde(default)]
    pub step_seconds: f64,
}

impl Document for TrainingManifest {
    const VERSION: u64 = TRAINING_VERSION;
}

impl TrainingManifest {
    pub fn read(store: &Store) -> Result<Option<TrainingManifest>, Error> {
        Ok(document::read_if_present(store, TRAINING)?)
    }

    /// The manifest of a new training, whose net gets a number that the folder has never used.
    pub fn new(
        store: &Store,
        recipe: Recipe,
        seed: u64,
        first_losses: HeadValues,
    ) -> Result<TrainingManifest, Error> {
        let last = TrainingManifest::read(store)?.map_or(0, |last| last.net);
        let net = unused_number(store, &[NETS, BEST_NETS, METRICS], last)?;
        Ok(TrainingManifest {
            format_version: TrainingManifest::VERSION,
            net,
            finished: false,
            seed,
            recipe,
            first_losses,
            step_seconds: 0.0,
        })
    }

    pub fn file(&self, store: &Store) -> PathBuf {
        store.path(&NETS.name(self.net))
    }

    /// The trainer as it was last saved, unless its file is gone.
    pub fn restore(
        &self,
        store: &Store,
        settings: kosumi_trainer::TrainSettings,
    ) -> Result<Option<Trainer>, Error> {
        let name = NETS.name(self.net);
        if !store.contains(&name)? {
            return Ok(None);
        }
        let restored = Trainer::from_checkpoint(&store.get(&name)?, settings);
        let advice = |cause| format!("{cause}; move it away to train from the beginning");
        restored.map(Some).map_err(|cause| Error::file(self.file(store), advice(cause)))
    }

    /// Saves the net first, so that the manifest never says more than is there.
    pub fn save(&self, store: &Store, trainer: &Trainer) -> Result<(), Error> {
        store.put(&NETS.name(self.net), &trainer.checkpoint()?)?;
        Ok(document::write(store, TRAINING, self)?)
    }
}
