//! One step for one parameter, by burn's Muon or AdamW.

use burn::optim::decay::WeightDecayConfig;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{
    AdamWConfig, AdamWState, AdaptiveMomentumState, AdjustLrFn, MuonConfig, Optimizer,
};
use burn::tensor::Tensor;
use kosumi_net::layers::Role;

use crate::{Method, Settings};

const MUON_MOMENTUM: f32 = 0.95;
/// A remembered gradient below this moves nothing.
const FAINT: f32 = 1e-15;

/// What the optimiser remembers of a parameter.
#[derive(Clone, Default)]
#[expect(clippy::large_enum_variant, reason = "a net has a few dozen of these")]
pub(crate) enum Memory {
    #[default]
    None,
    Muon {
        velocity: Tensor<2>,
    },
    AdamW {
        steps: usize,
        mean: Tensor<2>,
        square: Tensor<2>,
    },
}

impl Memory {
    /// The memory of a channel that has fallen silent decays into subnormal numbers and stays there.
    /// Intel's processors are very slow with those, so this makes it zero first.
    pub fn forget_faint(&mut self) {
        let clear = |tensor: &mut Tensor<2>, below: f32| {
            *tensor = tensor.clone().mask_fill(tensor.clone().abs().lower_scalar(below), 0.0);
        };
        match self {
            Memory::None => {}
            Memory::Muon { velocity } => clear(velocity, FAINT),
            Memory::AdamW { mean, square, .. } => {
                clear(mean, FAINT);
                clear(square, FAINT * FAINT);
            }
        }
    }

    pub fn tensors_mut(&mut self) -> Vec<&mut Tensor<2>> {
        match self {
            Memory::None => vec![],
            Memory::Muon { velocity } => vec![velocity],
            Memory::AdamW { mean, square, .. } => vec![mean, square],
        }
    }

    /// Moves `parameter` against `gradient`. Memory that another method left is dropped.
    pub fn step(
        &mut self,
        parameter: Tensor<2>,
        gradient: Tensor<2>,
        role: Role,
        rate: f64,
        settings: &Settings,
    ) -> Tensor<2> {
        let memory = std::mem::take(self);
        if (role, settings.optimiser) == (Role::Hidden, Method::Muon) {
            // burn keeps its own velocity where a checkpoint cannot reach it, so momentum is ours.
            let velocity = match memory {
                Memory::Muon { velocity } => velocity * MUON_MOMENTUM + gradient.clone(),
                _ => gradient.clone(),
            };
            let muon = MuonConfig::new()
                .with_momentum(MomentumConfig::new().with_momentum(0.0))
                .with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW)
                .with_weight_decay(Some(WeightDecayConfig::new(settings.weight_decay)));
            let nesterov = velocity.clone() * MUON_MOMENTUM + gradient;
            *self = Memory::Muon { velocity };
            return muon.build().step(rate, parameter, nesterov, None).0;
        }

        let state = match memory {
            Memory::AdamW { steps, mean, square } => {
                Some(AdamWState::new(AdaptiveMomentumState::new(steps, mean, square)))
            }
            _ => None,
        };
        let decay = if matches!(role, Role::Channelwise(_)) { 0.0 } else { settings.weight_decay };
        let adam = AdamWConfig::new().with_beta_2(0.99).with_epsilon(1e-8).with_weight_decay(decay);
        let rate = if role == Role::Hidden { rate } else { rate * settings.edge_rate };
        let (parameter, state) = adam.build().step(rate, parameter, gradient, state);
        if let Some(AdamWState { momentum }) = state {
            *self = Memory::AdamW {
                steps: momentum.time,
                mean: momentum.moment_1,
                square: momentum.moment_2,
            };
        }
        parameter
    }
}
