//! Checkpoints: a weights file of the averaged net, with the live weights and the optimiser attached.

use burn::tensor::Device;
use kosumi_net::{Attachment, Weights, WeightsError};
use serde::{Deserialize, Serialize};

use crate::model::{array, matrix};
use crate::optimiser::Memory;
use crate::{Settings, TrainError, Trainer};

const CHECKPOINT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct State {
    checkpoint_version: u64,
    steps: u64,
    /// For each parameter, the steps in AdamW's memory of it.
    adamw_steps: Vec<usize>,
}

impl Trainer {
    /// The contents of a file from which training goes on exactly as it would have.
    pub fn checkpoint(&self) -> Result<Vec<u8>, TrainError> {
        let (mut attachment, mut adamw_steps) = (Attachment::default(), Vec::new());
        for (parameter, spec) in self.parameters.iter().zip(&self.model.layout.specs) {
            let (steps, remembered) = match &parameter.memory {
                Memory::None => (0, vec![]),
                Memory::Muon { velocity } => (0, vec![("velocity", velocity)]),
                Memory::AdamW { steps, mean, square } => {
                    (*steps, vec![("mean", mean), ("square", square)])
                }
            };
            adamw_steps.push(steps);
            for (kind, tensor) in remembered.into_iter().chain([("live", &parameter.value)]) {
                attachment
                    .tensors
                    .insert(format!("{kind}.{}", spec.name), array(tensor, &spec.shape));
            }
        }
        let state =
            State { checkpoint_version: CHECKPOINT_VERSION, steps: self.steps, adamw_steps };
        attachment.state = serde_json::to_value(state).expect("the state is plain data");
        Ok(self.weights()?.to_bytes_with(&attachment))
    }

    /// Goes on from the contents of a checkpoint.
    pub fn from_checkpoint(bytes: &[u8], settings: Settings) -> Result<Trainer, TrainError> {
        let (weights, Attachment { state, tensors }) = Weights::from_bytes(bytes)?;
        if let Some(version) =
            state["checkpoint_version"].as_u64().filter(|&version| version > CHECKPOINT_VERSION)
        {
            let reason = format!(
                "its checkpoint version is {version}, and this Kosumi reads up to {CHECKPOINT_VERSION}; upgrade Kosumi"
            );
            return Err(WeightsError::Unsupported(reason).into());
        }
        let damaged = |reason: String| TrainError::Weights(WeightsError::Damaged(reason));
        let state: State = serde_json::from_value(state)
            .map_err(|error| damaged(format!("it has no trainer's state ({error})")))?;

        let mut trainer = Trainer::new(weights, settings);
        trainer.steps = state.steps;
        for (index, (parameter, spec)) in
            trainer.parameters.iter_mut().zip(&trainer.model.layout.specs).enumerate()
        {
            let get = |kind: &str| {
                let tensor = tensors.get(&format!("{kind}.{}", spec.name));
                tensor
                    .filter(|tensor| tensor.shape() == spec.shape)
                    .map(|own| matrix(own, &Device::flex()))
            };
            parameter.value = get("live")
                .ok_or_else(|| damaged(format!("it has no live weights for `{}`", spec.name)))?;
            parameter.memory =
                match (get("velocity"), get("mean"), get("square"), state.adamw_steps.get(index)) {
                    (Some(velocity), ..) => Memory::Muon { velocity },
                    (_, Some(mean), Some(square), Some(&steps)) => {
                        Memory::AdamW { steps, mean, square }
                    }
                    _ => Memory::None,
                };
        }
        Ok(trainer)
    }
}
