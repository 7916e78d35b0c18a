//! The loss of each head, which is how far its prediction is from its target.

use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, log_softmax, softplus};
use kosumi_net::{ScoreOutput, ValueHead};
use kosumi_replay::TrainingBatch;
use ndarray::{Array1, Array2, Axis, aview1};
use serde::{Deserialize, Serialize};

use crate::model::{OPTIMISTIC_POLICY, Prediction, tensor};
use crate::settings::TrainSettings;
use crate::surprise::Surprises;

/// Errors of the score beyond this many points count linearly.
const HUBER_POINTS: f32 = 12.0;
/// The mean absolute error of a normal distribution, in standard deviations.
const MEAN_ABSOLUTE_ERROR: f32 = 0.8;
/// The weight of the lead's loss and of the spread's, beside that of the mean score.
const LEAD_AND_SPREAD_WEIGHT: f32 = 0.25;

/// A number for each head: its mean loss, or the weight of that loss.
pub type HeadValues = PerHead<f32>;

/// Declares [`PerHead`] from one list of fields, with the conversions that must keep their order.
macro_rules! heads {
    ($($(#[$attribute:meta])* $name:ident,)*) => {
        const COUNT: usize = [$(stringify!($name)),*].len();
        const NAMES: [&str; COUNT] = [$(stringify!($name)),*];

        /// One value for each head that has a loss. Metrics that were stored before a head existed
        /// lack it, and give it the default.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct PerHead<T> {
            $($(#[$attribute])* pub $name: T,)*
        }

        impl<T> PerHead<T> {
            /// Takes the values in the order of the fields.
            pub(crate) fn from_array([$($name),*]: [T; COUNT]) -> PerHead<T> {
                PerHead { $($name),* }
            }

            /// The values in the order of the fields.
            pub(crate) fn into_array(self) -> [T; COUNT] {
                [$(self.$name),*]
            }
        }
    };
}

heads! {
    /// Cross-entropy against the search's policy.
    policy,
    /// Cross-entropy against the search's policy for the opponent's next move.
    opponent_policy,
    /// Cross-entropy against a softened copy of the search's policy.
    soft_policy,
    /// Cross-entropy against the result.
    value,
    /// Cross-entropy against the search's later values, summed over three horizons.
    short_term_value,
    /// Cross-entropy against the final owner, averaged over the points.
    ownership,
    /// Huber losses of the score, the lead and the score's spread, in points.
    score,
    /// Huber losses of the squared errors that the net expects of its own value and score.
    own_error,
    /// Cross-entropy against the search's policy, where the game then went better than expected.
    optimistic_policy,
}

impl HeadValues {
    /// Takes the first of some `numbers`, in the order of the fields.
    pub(crate) fn from_first(numbers: &[f32]) -> HeadValues {
        HeadValues::from_array(std::array::from_fn(|head| numbers[head]))
    }

    /// Names the first of these losses that is not a finite number, if there is one.
    pub(crate) fn first_not_finite(self) -> Option<String> {
        let head = self.into_array().iter().position(|loss| !loss.is_finite())?;
        Some(format!("the {} loss", NAMES[head]))
    }

    /// Each head's name, with its number.
    pub fn named(self) -> impl Iterator<Item = (&'static str, f32)> {
        NAMES.into_iter().zip(self.into_array())
    }

    /// The sum of these losses, each times its weight.
    pub fn total(self, weights: HeadValues) -> f32 {
        self.into_array().iter().zip(weights.into_array()).map(|(loss, weight)| loss * weight).sum()
    }

    /// Moves a `share` of the way to `other`, for a running mean.
    pub fn move_towards(&mut self, other: HeadValues, share: f32) {
        let mut numbers = self.into_array();
        for (number, target) in numbers.iter_mut().zip(other.into_array()) {
            *number += share * (target - *number);
        }
        *self = HeadValues::from_array(numbers);
    }
}

/// Each head's loss, summed over the `batch`.
pub(crate) fn losses(
    prediction: Prediction,
    batch: &TrainingBatch,
    value_head: &ValueHead,
    settings: &TrainSettings,
) -> PerHead<Tensor<1>> {
    let device = prediction.outcome.device();
    let column = |values: &Array1<f32>| tensor::<2>(values.view().insert_axis(Axis(1)), &device);

    let surprises = Surprises::new(&prediction, batch, value_head);
    let zero = || Tensor::zeros([1], &device);
    let own_error = surprises.as_ref().map_or_else(zero, Surprises::error_loss);

    let targets = tensor::<3>(batch.policies.view(), &device);
    let mut logits = prediction.policies;
    if batch.is_taught.sum() > 0.0 {
        let extra_weight = column(&batch.is_taught) * (settings.taught_policy - 1.0);
        logits = with_more_gradient(logits, extra_weight.unsqueeze_dim(2));
    }
    let log_chances = log_softmax(logits, 2);
    let policies = log_chances.clone().narrow(1, 0, OPTIMISTIC_POLICY) * targets.clone();
    let policies: Tensor<1> = policies.sum_dim(2).sum_dim(0).flatten(0, 2).neg();
    let [policy, opponent_policy, soft_policy] =
        std::array::from_fn(|index| policies.clone().narrow(0, index, 1));

    let optimistic_policy = if log_chances.dims()[1] > OPTIMISTIC_POLICY {
        let mut target = targets.narrow(1, 0, 1);
        if let Some(surprises) = &surprises {
            target = target * surprises.optimism().unsqueeze_dim(2);
        }
        (log_chances.narrow(1, OPTIMISTIC_POLICY, 1) * target).sum().neg()
    } else {
        zero()
    };

    let outcome = tensor::<2>(outcome_targets(batch, settings.bootstrap).view(), &device);
    let value = (log_softmax(prediction.outcome, 1) * outcome).sum().neg();

    let short_term =
        signed_cross_entropy(prediction.short_term, tensor(batch.short_term.view(), &device));
    let short_term_value = (short_term * column(&batch.has_short_term)).sum();

    let ownership =
        signed_cross_entropy(prediction.ownership, tensor(batch.ownership.view(), &device));
    let ownership = (ownership.mean_dim(1) * column(&batch.has_ownership)).sum();

    let score_targets = [&batch.score, &batch.score_spread, &batch.lead].map(column);
    let score = score_losses(prediction.scores, score_targets, value_head);
    let score = (score * column(&batch.counted)).sum();

    PerHead {
        policy,
        opponent_policy,
        soft_policy,
        value,
        short_term_value,
        ownership,
        score,
        own_error,
        optimistic_policy,
    }
}

/// The same `numbers`, whose gradient grows by `extra` times itself. So some samples can count for
/// more in a step, while the losses that are reported stay plain means.
fn with_more_gradient(numbers: Tensor<3>, extra: Tensor<3>) -> Tensor<3> {
    let zeros_with_gradient = numbers.clone() - numbers.clone().detach();
    numbers + zeros_with_gradient * extra
}

/// The chances of a win, a loss and no result, `[sample][outcome]`. They are the game's result,
/// moved a `bootstrap` share of the way to the search's value at the longest horizon.
fn outcome_targets(batch: &TrainingBatch, bootstrap: f32) -> Array2<f32> {
    let mut targets = batch.outcome.clone();
    for (mut target, &later) in targets.rows_mut().into_iter().zip(batch.short_term.column(0)) {
        let win = target[0];
        let loss = target[1];
        let shift = bootstrap * ((win + loss) * later - (win - loss)) / 2.0;
        target += &aview1(&[shift, -shift, 0.0]);
    }
    targets
}

/// Each sample's loss for the value head's raw `scores`, against the final `margin` and the `lead`.
/// If the margin is only a teacher's estimate, the true one has the `taught_spread` around it.
fn score_losses(
    scores: Tensor<2>,
    [margin, taught_spread, lead]: [Tensor<2>; 3],
    head: &ValueHead,
) -> Tensor<2> {
    use ScoreOutput::{Lead, Mean, Spread};
    let raw = |output: ScoreOutput| scores.clone().narrow(1, output as usize, 1);
    let mean_error = raw(Mean) * head.multiplier(Mean) - margin;
    // The spread learns the size of the mean's error, and must not change that error to suit itself.
    let spread = softplus(raw(Spread), 1.0) * head.multiplier(Spread);
    let own_spread = mean_error.clone().detach() / MEAN_ABSOLUTE_ERROR;
    let spread_error = spread - (own_spread.square() + taught_spread.square()).sqrt();
    let mean_loss = huber(mean_error, HUBER_POINTS);
    let lead_loss = huber(raw(Lead) * head.multiplier(Lead) - lead, HUBER_POINTS);
    mean_loss + (lead_loss + huber(spread_error, HUBER_POINTS)) * LEAD_AND_SPREAD_WEIGHT
}

/// Cross-entropy between `tanh(logit)` and a `target`, both read as chances on a scale of -1 to 1.
fn signed_cross_entropy(logit: Tensor<2>, target: Tensor<2>) -> Tensor<2> {
    logit.clone() * (target.neg() + 1.0) - log_sigmoid(logit * 2.0)
}

/// Half the square of an `error` up to a `limit`, and linear beyond that.
pub(crate) fn huber(error: Tensor<2>, limit: f32) -> Tensor<2> {
    let clamped = error.clone().clamp(-limit, limit);
    clamped.clone() * (error - clamped * 0.5)
}
