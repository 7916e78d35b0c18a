//! How far a device's outputs and gradients are from those of Kosumi's kernels on the CPU.

use kosumi_net::{CpuNetwork, Inputs, Network, Outputs, Weights};
use kosumi_replay::{Sample, TrainingBatch};
use kosumi_rules::Symmetry;
use ndarray::{ArrayView2, Axis};
use serde::Serialize;

use crate::gpu::{Gpu, Precision};
use crate::inference::GpuNetwork;
use crate::settings::TrainSettings;
use crate::trainer::Trainer;

/// Outputs with no more than this [`output_error`] agree closely. For the logits of a trained net,
/// it moves a probability by a point or two of a hundred.
pub(crate) const CLOSE_OUTPUTS: f32 = 0.01;
/// Outputs with more than this error are wrong, and not merely rounded. It leaves room for NVIDIA's
/// tensor cores, which round single precision to the digits of half before they multiply.
pub(crate) const WRONG_OUTPUTS: f32 = 0.05;
/// A gradient with more than this error is wrong. Gradients are far less steady than outputs, since
/// a rounding can switch a ReLU off, or move a maximum to another point.
const WRONG_GRADIENT: f32 = 0.2;

/// Logits that are smaller than this are compared as if they were this large.
const LEAST_OUTPUT_SIZE: f32 = 1.0;
/// A gradient that is smaller than this is only rounding.
const LEAST_GRADIENT_SIZE: f32 = 1e-8;
/// So many points of score count as much as one unit of a logit.
const POINTS_PER_LOGIT: f32 = 20.0;

/// One comparison of a device with the CPU.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Agreement {
    /// What was compared.
    pub compared: Compared,
    /// The largest distance, as a share of the size of the CPU's numbers. It is infinite if the
    /// device's numbers are not finite.
    pub error: f32,
    /// The largest error that counts as agreement.
    pub limit: f32,
    /// Whether the error is within the limit.
    pub agrees: bool,
}

/// The numbers that an [`Agreement`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Compared {
    /// A network's outputs in single precision.
    SingleOutputs,
    /// A network's outputs in half precision. A device is still of use if these do not agree.
    HalfOutputs,
    /// The gradient of the losses at each parameter.
    Gradients,
}

impl Agreement {
    fn new(compared: Compared, error: f32, limit: f32) -> Agreement {
        Agreement { compared, error, limit, agrees: error <= limit }
    }

    /// Compares a `gpu` with the CPU, on `samples` of one board size. Without a GPU, it compares
    /// burn's stock operations on the CPU with Kosumi's kernels.
    pub fn measure(weights: &Weights, samples: &[Sample], gpu: Option<&Gpu>) -> Vec<Agreement> {
        let mut device = gpu.cloned().unwrap_or_else(|| Gpu::stand_in(samples.len()));
        device.precision = Precision::Auto;
        // A full batch runs the kernels that real work does. Copies leave the mean gradient as it
        // is, so the CPU needs each sample only once.
        let samples = &samples[..samples.len().min(device.batch)];
        let copies = samples.repeat(device.batch / samples.len());

        let inputs = TrainingBatch::new(&copies).inputs;
        let network = GpuNetwork::new(weights.clone(), &device);
        let single_error = network.error(&inputs, false, samples.len());
        let mut found = vec![Agreement::new(Compared::SingleOutputs, single_error, CLOSE_OUTPUTS)];
        if gpu.is_some_and(Gpu::has_half_precision) {
            let half_error = network.error(&inputs, true, samples.len());
            found.push(Agreement::new(Compared::HalfOutputs, half_error, CLOSE_OUTPUTS));
        }

        let trainer = || Trainer::new(weights.clone(), TrainSettings::default());
        let on_device = trainer().on(&device).gradients_for(&copies);
        let on_cpu = trainer().gradients_for(samples);
        let errors = (on_device.iter().zip(&on_cpu))
            .map(|(found, expected)| relative_error(found, expected, LEAST_GRADIENT_SIZE));
        let gradient_error = errors.fold(0.0, f32::max);
        found.push(Agreement::new(Compared::Gradients, gradient_error, WRONG_GRADIENT));
        found
    }
}

impl Trainer {
    /// The gradient of the mean loss on `samples` at each parameter, in the layout of [`Weights`].
    fn gradients_for(&self, samples: &[Sample]) -> Vec<Vec<f32>> {
        let values: Vec<_> = self.parameters.iter().map(|own| own.value.clone()).collect();
        let passes = self.passes(&values, samples, true);
        let gradient = |index: usize| {
            let parts = passes.iter().map(|pass| pass.gradients[index].clone());
            let sum = parts.reduce(|sum, part| sum + part).expect("there are samples");
            let shape = &self.model.layers.specs[index].shape;
            self.model.filters.array(&sum, shape).into_iter().collect()
        };
        (0..values.len()).map(gradient).collect()
    }
}

/// The largest [`relative_error`] of any head, for the outputs that a device `found` for a batch of
/// `inputs`. At most so many `positions` are compared.
pub(crate) fn output_error(
    reference: &CpuNetwork,
    inputs: &Inputs,
    found: &Outputs,
    positions: usize,
) -> f32 {
    let chosen = spread_positions(inputs, positions);
    let mut evaluator = reference.evaluator();
    let mut expected = Outputs::default();
    let mut worst: f32 = 0.0;
    for index in chosen {
        evaluator.submit(&one_position(inputs, index));
        evaluator.collect(&mut expected);
        for (found, expected) in heads(found, index).iter().zip(&heads(&expected, 0)) {
            worst = worst.max(relative_error(found, expected, LEAST_OUTPUT_SIZE));
        }
    }
    worst
}

/// The indices of at most `count` positions from all over a batch, with none of its padding.
fn spread_positions(inputs: &Inputs, count: usize) -> impl Iterator<Item = usize> {
    let is_real = |board: ArrayView2<u32>| board.iter().any(|&bits| bits != 0);
    let real = inputs.planes().outer_iter().rposition(is_real).map_or(0, |last| last + 1);
    // An odd stride does not keep meeting the same place in a kernel's tiles, or in a batch of copies.
    let stride = (real / count).saturating_sub(1) | 1;
    (0..real).rev().step_by(stride).take(count)
}

/// A batch of the one position at this `index`.
fn one_position(inputs: &Inputs, index: usize) -> Inputs {
    let planes: Vec<u32> =
        inputs.planes().index_axis_move(Axis(0), index).into_iter().copied().collect();
    let globals = std::array::from_fn(|global| inputs.globals()[[index, global]]);
    let mut position = Inputs::new(inputs.size());
    position.push_parts(&planes, &globals, Symmetry::IDENTITY);
    position
}

/// The policies, the ownership, the outcome and the scores of the position at this `index`.
fn heads(outputs: &Outputs, index: usize) -> [Vec<f32>; 4] {
    let Outputs { policy_logits, optimistic_logits, ownership_logits, values } =
        outputs.part(index..index + 1);
    let value = values[0];
    let scores = [value.score, value.score_spread, value.lead];
    [
        [policy_logits, optimistic_logits].concat(),
        ownership_logits,
        value.outcome_logits.to_vec(),
        scores.map(|points| points / POINTS_PER_LOGIT).to_vec(),
    ]
}

/// The root mean square of `found - expected`, as a share of that of `expected`, or of `least_size`
/// if that is more. It is never a NaN.
fn relative_error(found: &[f32], expected: &[f32], least_size: f32) -> f32 {
    let are_finite = |numbers: &[f32]| numbers.iter().all(|number| number.is_finite());
    if !are_finite(expected) {
        // The net itself overflows, which is no fault of the device's.
        return 0.0;
    }
    if !are_finite(found) {
        return f32::INFINITY;
    }
    let differences = found.iter().zip(expected).map(|(found, expected)| found - expected);
    let size = root_mean_square(expected.iter().copied()).max(least_size);
    root_mean_square(differences) / size
}

fn root_mean_square(numbers: impl ExactSizeIterator<Item = f32>) -> f32 {
    let len = numbers.len() as f64;
    let squares: f64 = numbers.map(|number| f64::from(number).powi(2)).sum();
    (squares / len).sqrt() as f32
}

#[cfg(test)]
mod tests {
    use kosumi_net::GLOBALS;
    use kosumi_rules::Size;

    use super::*;

    #[test]
    fn an_error_is_relative_to_large_numbers_and_absolute_for_small_ones() {
        assert_eq!(relative_error(&[9.0, -7.0], &[8.0, -8.0], 1.0), 0.125);
        assert_eq!(relative_error(&[0.25, 0.25], &[0.0, 0.0], 1.0), 0.25);
        assert_eq!(relative_error(&[f32::NAN, 0.0], &[0.0, 0.0], 1.0), f32::INFINITY);
        assert_eq!(relative_error(&[f32::NAN, 0.0], &[f32::INFINITY, 0.0], 1.0), 0.0);
    }

    #[test]
    fn checked_positions_span_a_batch_and_leave_out_its_padding() {
        let chosen = |real: usize| {
            let mut inputs = Inputs::new(Size::square(2).unwrap());
            (0..real).for_each(|_| inputs.push_parts(&[1; 4], &[0.0; GLOBALS], Symmetry::IDENTITY));
            inputs.pad_to(64);
            spread_positions(&inputs, 4).collect::<Vec<_>>()
        };
        assert_eq!(chosen(64), [63, 48, 33, 18]);
        assert_eq!(chosen(5), [4, 3, 2, 1]);
        assert_eq!(chosen(1), [0]);
    }
}
