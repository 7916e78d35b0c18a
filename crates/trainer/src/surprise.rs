//! How far the next searches were from what the network said. The error heads learn the size of
//! that surprise, and the optimistic policy learns from the positions where it was a pleasant one.
//!
//! Both follow "KataGo Methods". Rows without later searches, such as those of records, have no
//! surprises. They teach a usual error and the plain policy, so that a search can trust these heads
//! whatever the net was trained on.

use burn::tensor::Tensor;
use burn::tensor::activation::{sigmoid, softmax, softplus};
use kosumi_net::{AUXILIARY_VALUES, ErrorForm, ScoreOutput, ValueHead};
use kosumi_replay::TrainingBatch;
use ndarray::{ArrayView1, Axis};

use crate::loss::huber;
use crate::model::{Prediction, tensor};

/// A surprise of this many expected errors gives the optimistic policy half of its full weight.
const HALF_OPTIMISM_ERRORS: f32 = 1.5;
/// How steeply that weight rises, in logits for each expected error.
const OPTIMISM_STEEPNESS: f32 = 3.0;
/// About the mean of that weight. Rows without later searches have it.
const USUAL_OPTIMISM: f32 = 0.15;

/// A softplus is flat far below 0, where an error that has fallen too far would stay for good. So its
/// gradient always has this slope besides.
const LEAST_SLOPE: f32 = 0.05;

/// The constants of the value's surprise or of the score's, in that quantity's own unit.
struct Quantity {
    output: ScoreOutput,
    /// The error that rows without later searches teach.
    usual_error: f32,
    /// A surprise is never measured against a smaller error than this.
    least_error: f32,
    /// Mistakes in the squared error beyond this count linearly.
    huber_limit: f32,
    loss_weight: f32,
}

const VALUE: Quantity = Quantity {
    output: ScoreOutput::ValueError,
    usual_error: 0.15,
    least_error: 0.01,
    huber_limit: 0.4,
    loss_weight: 1.0,
};

const SCORE: Quantity = Quantity {
    output: ScoreOutput::ScoreError,
    usual_error: 2.0,
    least_error: 0.5,
    huber_limit: 100.0,
    loss_weight: 1e-5,
};

/// The surprises of a batch. Each tensor has one column, and a row for each sample.
pub(crate) struct Surprises {
    of_each: [Surprise; 2],
    /// 1 where the later searches are known, and 0 elsewhere.
    is_known: Tensor<2>,
}

struct Surprise {
    quantity: Quantity,
    /// What the later searches found, less what the network said. No gradient passes through it.
    gain: Tensor<2>,
    /// The square of that gain, as the network expects it.
    expected_square: Tensor<2>,
}

impl Surprises {
    /// The surprises of a `prediction`, if the value `head` has errors to measure them by.
    pub fn new(
        prediction: &Prediction,
        batch: &TrainingBatch,
        head: &ValueHead,
    ) -> Option<Surprises> {
        let form = head.errors?;
        let device = prediction.outcome.device();
        let column = |values: ArrayView1<f32>| tensor::<2>(values.insert_axis(Axis(1)), &device);
        let raw = |output: ScoreOutput| prediction.scores.clone().narrow(1, output as usize, 1);
        let surprise = |quantity: Quantity, said: Tensor<2>, found: ArrayView1<f32>| {
            let scale = head.error_scale(quantity.output);
            let expected_square = squared_error(raw(quantity.output), form) * scale.powi(2);
            Surprise { quantity, gain: column(found) - said, expected_square }
        };

        let chances = softmax(prediction.outcome.clone().detach(), 1);
        let value = chances.clone().narrow(1, 0, 1) - chances.narrow(1, 1, 1);
        let score = raw(ScoreOutput::Mean).detach() * head.multiplier(ScoreOutput::Mean);
        Some(Surprises {
            of_each: [
                surprise(VALUE, value, batch.short_term.column(AUXILIARY_VALUES - 1)),
                surprise(SCORE, score, batch.short_term_score.view()),
            ],
            is_known: column(batch.has_short_term.view()),
        })
    }

    /// The loss of both error heads, summed over the batch.
    pub fn error_loss(&self) -> Tensor<1> {
        let [value, score] = self.of_each.each_ref().map(|surprise| {
            let Surprise { quantity, gain, expected_square } = surprise;
            let square = self.known_or(gain.clone().square(), quantity.usual_error.powi(2));
            huber(expected_square.clone() - square, quantity.huber_limit) * quantity.loss_weight
        });
        (value + score).sum()
    }

    /// Each sample's weight for the optimistic policy, from 0 to 1.
    pub fn optimism(&self) -> Tensor<2> {
        let [value, score] = self.of_each.each_ref().map(|surprise| {
            let Surprise { quantity, gain, expected_square } = surprise;
            let error = (expected_square.clone().detach() + quantity.least_error.powi(2)).sqrt();
            sigmoid((gain.clone() / error - HALF_OPTIMISM_ERRORS) * OPTIMISM_STEEPNESS)
        });
        self.known_or((value + score).clamp_max(1.0), USUAL_OPTIMISM)
    }

    /// The `numbers` of the samples whose later searches are known, and the `usual` one for others.
    fn known_or(&self, numbers: Tensor<2>, usual: f32) -> Tensor<2> {
        (numbers - usual) * self.is_known.clone() + usual
    }
}

/// The square of the error that a `raw` output of this `form` encodes, before it is scaled.
fn squared_error(raw: Tensor<2>, form: ErrorForm) -> Tensor<2> {
    // This is 0, and only has a gradient.
    let slope = (raw.clone() - raw.clone().detach()) * LEAST_SLOPE;
    let square = match form {
        ErrorForm::Direct => softplus(raw, 1.0).square(),
        ErrorForm::Squared => softplus(raw, 1.0),
        ErrorForm::Halved => softplus(raw / 2.0, 1.0).square(),
    };
    square + slope
}
