//! One step for one parameter, by Muon or AdamW.

use burn::optim::decay::WeightDecayConfig;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{
    AdamWConfig, AdamWState, AdaptiveMomentumState, AdjustLrFn, MuonConfig, Optimizer,
};
use burn::tensor::{Tensor, TensorData};
use kosumi_kernels::{CHANNEL_STEP, Kernel};
use kosumi_net::layers::{Role, Spec};

use crate::model::numbers;
use crate::newton_schulz::orthogonalised;
use crate::settings::{Optimiser, TrainSettings};

const MUON_MOMENTUM: f32 = 0.95;
/// Muon's step is scaled to this root mean square, which is about that of AdamW's.
const MUON_STEP_SIZE: f64 = 0.2;
/// How slowly AdamW's mean of the squared gradient moves.
const ADAMW_BETA_2: f32 = 0.99;
const ADAMW_EPSILON: f32 = 1e-8;
/// A mean of gradients that is below this moves nothing.
const NEGLIGIBLE: f32 = 1e-15;
/// The end of a branch learns at this share of the rate while it is zero.
const SILENT_RATE_SHARE: f32 = 0.05;

/// The learning rate of each tensor in `specs`. That is the plain `rate`, except for the end of a
/// branch that is smaller than an untrained one. `mean_squares` has an entry for each such end.
///
/// A block that a net has just grown ends in zeros. Steps of the usual length would fill those with
/// noise long before the block has anything to say, and the net would be rid of that noise by
/// switching off the block's channels for good. So the steps grow with the tensor.
pub(crate) fn rates(rate: f64, specs: &[Spec], mean_squares: &[f32]) -> Vec<f64> {
    let mut rates = vec![rate; specs.len()];
    let ends = rates.iter_mut().zip(specs).filter(|(_, spec)| spec.ends_branch());
    for ((rate, spec), mean_square) in ends.zip(mean_squares) {
        let share = SILENT_RATE_SHARE + mean_square.sqrt() / spec.untrained_size();
        *rate *= f64::from(share.min(1.0));
    }
    rates
}

/// The terms of one parameter's step.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub rate: f64,
    pub settings: &'a TrainSettings,
    /// The kernel that may be used, on a CPU.
    pub kernel: Option<Kernel>,
}

/// What the optimiser keeps of a parameter from one step to the next.
#[derive(Clone, Default)]
#[expect(clippy::large_enum_variant, reason = "a net has a few dozen of these")]
pub(crate) enum OptimiserState {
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

impl OptimiserState {
    /// Sets negligible numbers to zero. The state of a channel that gets no more gradient would
    /// decay into subnormal numbers and stay there, and Intel's processors are very slow with those.
    pub fn flush_to_zero(&mut self) {
        let clear = |tensor: &mut Tensor<2>, below: f32| {
            *tensor = tensor.clone().mask_fill(tensor.clone().abs().lower_scalar(below), 0.0);
        };
        match self {
            OptimiserState::None => {}
            OptimiserState::Muon { velocity } => clear(velocity, NEGLIGIBLE),
            OptimiserState::AdamW { mean, square, .. } => {
                clear(mean, NEGLIGIBLE);
                clear(square, NEGLIGIBLE * NEGLIGIBLE);
            }
        }
    }

    pub fn tensors_mut(&mut self) -> Vec<&mut Tensor<2>> {
        match self {
            OptimiserState::None => vec![],
            OptimiserState::Muon { velocity } => vec![velocity],
            OptimiserState::AdamW { mean, square, .. } => vec![mean, square],
        }
    }

    /// Moves `parameter` against `gradient`. State that another optimiser left is dropped.
    pub fn step(
        &mut self,
        parameter: Tensor<2>,
        gradient: Tensor<2>,
        role: Role,
        step: Step,
    ) -> Tensor<2> {
        let Step { rate, settings, .. } = step;
        let decay = settings.weight_decay;
        let edge_rate = rate * settings.edge_rate;
        match (role, settings.optimiser) {
            (Role::Hidden, Optimiser::Muon) => self.muon_step(parameter, gradient, step),
            (Role::Hidden, Optimiser::AdamW) => self.adamw_step(parameter, gradient, rate, decay),
            (Role::Edge(_), _) => self.adamw_step(parameter, gradient, edge_rate, decay),
            (Role::Channelwise(_), _) => self.adamw_step(parameter, gradient, edge_rate, 0.0),
        }
    }

    fn muon_step(&mut self, parameter: Tensor<2>, gradient: Tensor<2>, step: Step) -> Tensor<2> {
        // burn keeps its own velocity where a checkpoint cannot reach it, so momentum is kept here.
        let velocity = match std::mem::take(self) {
            OptimiserState::Muon { velocity } => velocity * MUON_MOMENTUM + gradient.clone(),
            _ => gradient.clone(),
        };
        let nesterov = gradient + velocity.clone() * MUON_MOMENTUM;
        *self = OptimiserState::Muon { velocity };

        let decay = step.settings.weight_decay;
        let [rows, columns] = parameter.dims();
        let Some(kernel) = step.kernel.filter(|_| columns.is_multiple_of(CHANNEL_STEP)) else {
            let muon = MuonConfig::new()
                .with_momentum(MomentumConfig::new().with_momentum(0.0))
                .with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW)
                .with_weight_decay(Some(WeightDecayConfig::new(decay)));
            return muon.build().step(step.rate, parameter, nesterov, None).0;
        };
        let direction =
            TensorData::new(orthogonalised(kernel, &numbers(nesterov), columns), [rows, columns]);
        let direction = Tensor::<2>::from_data(direction, &parameter.device());
        let length = step.rate * MUON_STEP_SIZE * (rows.max(columns) as f64).sqrt();
        parameter * (1.0 - step.rate * f64::from(decay)) - direction * length
    }

    fn adamw_step(
        &mut self,
        parameter: Tensor<2>,
        gradient: Tensor<2>,
        rate: f64,
        weight_decay: f32,
    ) -> Tensor<2> {
        let state = match std::mem::take(self) {
            OptimiserState::AdamW { steps, mean, square } => {
                Some(AdamWState::new(AdaptiveMomentumState::new(steps, mean, square)))
            }
            _ => None,
        };
        let adamw = AdamWConfig::new()
            .with_beta_2(ADAMW_BETA_2)
            .with_epsilon(ADAMW_EPSILON)
            .with_weight_decay(weight_decay);
        let (parameter, state) = adamw.build().step(rate, parameter, gradient, state);
        if let Some(AdamWState { momentum }) = state {
            *self = OptimiserState::AdamW {
                steps: momentum.time,
                mean: momentum.moment_1,
                square: momentum.moment_2,
            };
        }
        parameter
    }
}
