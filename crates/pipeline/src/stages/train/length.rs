//! How long a training is.

use std::time::Duration;

use crate::config::Config;

/// How long a training is, with whatever was done before a stop. The learning rate decays over it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrainingLength {
    /// So many steps.
    Steps(u64),
    /// As many steps as fit in this time. Reading the data, saving and testing do not count.
    Time(Duration),
    /// So many passes over the data, with one sample for each row.
    Epochs(f64),
    /// The steps that so many rows pay for, at `train.reuse` samples each.
    Rows(u64),
}

/// A length in the terms that a training counts in.
#[derive(Clone, Copy)]
pub(super) enum Plan {
    Steps(u64),
    Time(Duration),
}

impl Plan {
    /// The plan for a `length`, on data with so many `rows`. By default it takes each row in once.
    pub fn new(length: Option<TrainingLength>, rows: u64, config: &Config) -> Plan {
        match length.unwrap_or(TrainingLength::Rows(rows)) {
            TrainingLength::Steps(steps) => Plan::Steps(steps),
            TrainingLength::Time(time) => Plan::Time(time),
            TrainingLength::Rows(rows) => Plan::Steps(config.steps_for(rows)),
            TrainingLength::Epochs(epochs) => {
                Plan::Steps((epochs * rows as f64 / config.train.batch as f64).ceil() as u64)
            }
        }
    }

    /// The share that is done after so many `steps` in so many `seconds`. It may be above 1.
    pub fn progress(self, steps: u64, seconds: f64) -> f64 {
        match self {
            Plan::Steps(0) if steps == 0 => 1.0,
            Plan::Steps(planned) => steps as f64 / planned as f64,
            // However short the time is, it gets a step.
            Plan::Time(_) if steps == 0 => 0.0,
            Plan::Time(time) => seconds / time.as_secs_f64(),
        }
    }

    /// Whether so many `steps` that are saved are more than it has.
    pub fn is_exceeded_by(self, steps: u64) -> bool {
        matches!(self, Plan::Steps(planned) if steps > planned)
    }
}
