//! Checkpoints: a weights file of the averaged net, with the live weights and the optimiser attached.

use burn::tensor::{Device, Tensor};
use kosumi_net::layers::Spec;
use kosumi_net::{Attachment, Weights, WeightsError};
use serde::{Deserialize, Serialize};

use crate::model::matrix;
use crate::optimiser::OptimiserState;
use crate::settings::TrainSettings;
use crate::trainer::{Parameter, TrainError, Trainer};

const CHECKPOINT_VERSION: u64 = 1;

// An attached tensor is named by one of these, a dot, and the name of its parameter.
const LIVE: &str = "live";
const MUON_VELOCITY: &str = "velocity";
const ADAMW_MEAN: &str = "mean";
const ADAMW_SQUARE: &str = "square";

/// All that a checkpoint holds besides tensors.
#[derive(Serialize, Deserialize)]
struct State {
    checkpoint_version: u64,
    steps: u64,
    /// The steps that had been taken when the net last grew.
    #[serde(default)]
    grown_at: u64,
    /// For each parameter, the number of steps that AdamW has taken with it.
    adamw_steps: Vec<usize>,
}

impl Trainer {
    /// The contents of a file from which training goes on exactly as it would have.
    pub fn checkpoint(&self) -> Result<Vec<u8>, TrainError> {
        let mut attachment = Attachment::default();
        let mut adamw_steps = vec![0; self.parameters.len()];
        for (index, parameter) in self.parameters.iter().enumerate() {
            let Spec { name, shape, .. } = &self.model.layers.specs[index];
            let mut attach = |kind: &str, tensor: &Tensor<2>| {
                let array = self.model.filters.array(tensor, shape);
                attachment.tensors.insert(format!("{kind}.{name}"), array);
            };
            attach(LIVE, &parameter.value);
            match &parameter.optimiser {
                OptimiserState::None => {}
                OptimiserState::Muon { velocity } => attach(MUON_VELOCITY, velocity),
                OptimiserState::AdamW { steps, mean, square } => {
                    adamw_steps[index] = *steps;
                    attach(ADAMW_MEAN, mean);
                    attach(ADAMW_SQUARE, square);
                }
            }
        }
        let state = State {
            checkpoint_version: CHECKPOINT_VERSION,
            steps: self.steps,
            grown_at: self.grown_at,
            adamw_steps,
        };
        attachment.state = serde_json::to_value(state).expect("the state is plain data");
        Ok(self.weights()?.to_bytes_with(&attachment))
    }

    /// Goes on from the contents of a checkpoint. Any auxiliary head that it lacks starts afresh.
    pub fn from_checkpoint(bytes: &[u8], settings: TrainSettings) -> Result<Trainer, TrainError> {
        let (weights, attachment) = Weights::from_bytes(bytes)?;
        let state = State::read(&attachment.state)?;
        let saved_specs = weights.architecture().layers().specs;
        let mut trainer = Trainer::new(weights, settings);
        trainer.steps = state.steps;
        trainer.grown_at = state.grown_at;
        for (index, spec) in saved_specs.iter().enumerate() {
            let adamw_steps = state.adamw_steps.get(index).copied();
            restore(&mut trainer.parameters[index], spec, &attachment, adamw_steps)?;
        }
        Ok(trainer)
    }
}

impl State {
    /// Reads the version before the rest, so that a newer file is refused as newer.
    fn read(json: &serde_json::Value) -> Result<State, WeightsError> {
        if let Some(version) = json["checkpoint_version"].as_u64()
            && version > CHECKPOINT_VERSION
        {
            return Err(WeightsError::Unsupported(format!(
                "its checkpoint version is {version}, and this Kosumi reads up to {CHECKPOINT_VERSION}; upgrade Kosumi"
            )));
        }
        State::deserialize(json)
            .map_err(|error| WeightsError::Damaged(format!("it has no trainer's state ({error})")))
    }
}

/// Gives a `parameter` its live value and its optimiser's state from a checkpoint's `attachment`.
fn restore(
    parameter: &mut Parameter,
    Spec { name, shape, .. }: &Spec,
    attachment: &Attachment,
    adamw_steps: Option<usize>,
) -> Result<(), WeightsError> {
    let attached = |kind: &str| {
        let tensor = attachment.tensors.get(&format!("{kind}.{name}"))?;
        (tensor.shape() == shape).then(|| matrix(tensor, &Device::flex()))
    };
    parameter.value = attached(LIVE)
        .ok_or_else(|| WeightsError::Damaged(format!("it has no live weights for `{name}`")))?;
    if let Some(velocity) = attached(MUON_VELOCITY) {
        parameter.optimiser = OptimiserState::Muon { velocity };
    } else if let Some(mean) = attached(ADAMW_MEAN)
        && let Some(square) = attached(ADAMW_SQUARE)
        && let Some(steps) = adamw_steps
    {
        parameter.optimiser = OptimiserState::AdamW { steps, mean, square };
    }
    Ok(())
}
