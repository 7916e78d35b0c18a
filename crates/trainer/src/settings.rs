//! How a network is trained.

use std::ops::RangeInclusive;

use kosumi_settings::{impl_section, section, setting, settings};
use serde::{Deserialize, Serialize};

use crate::loss::HeadValues;

/// The optimiser of the weights between hidden layers. AdamW steps all other weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    /// Muon, which orthogonalises the momentum of each weight matrix.
    Muon,
    /// Adam with decoupled weight decay.
    AdamW,
}

settings! {
    /// How a network is trained.
    #[derive(Copy)]
    pub struct TrainSettings {
        /// The samples in one step.
        pub batch: usize = setting(64).within(1..=65_536).sized(),
        /// The samples that are trained for each new row.
        ///
        /// Lower it if the loss on held-out games drifts above the loss in training.
        pub reuse: f64 = setting(2.0).within(0.01..=1000.0).sized(),
        /// The optimiser of the weights between hidden layers: "muon" or "adamw".
        ///
        /// AdamW steps all other weights.
        pub optimiser: Optimiser = setting(Optimiser::Muon),
        /// The learning rate of the weights between hidden layers.
        pub rate: f64 = setting(0.003).within(1e-9..=1.0).sized(),
        /// The learning rate of all other weights, as a multiple of `rate`.
        pub edge_rate: f64 = setting(0.5).within(0.0..=100.0).sized(),
        /// Each step shrinks the weights by this times the learning rate.
        ///
        /// Scales and biases do not shrink.
        pub weight_decay: f32 = setting(0.02).within(0.0..=1.0),
        /// The first steps, over which the learning rate rises from nothing.
        pub warmup_steps: u64 = setting(50).sized(),
        /// The last share of the plan, over which the learning rate falls linearly.
        pub decay_share: f64 = setting(0.4).within(0.0..=1.0),
        /// The learning rate at the end of the plan, as a share of `rate`.
        pub final_rate: f64 = setting(0.1).within(0.0..=1.0),
        /// A gradient whose norm is above this is scaled down to it.
        pub clip: f32 = setting(5.0).within(1e-6..=1e9),
        /// The net that plays is a moving average over about this many steps.
        pub average_steps: u64 = setting(50).within(1..=1_000_000_000),
        /// The share of the value target that comes from the search's later values.
        ///
        /// The rest of it is the game's result.
        pub bootstrap: f32 = setting(0.0).within(0.0..=1.0),
        /// The policies count so many times as much in a row that a teacher labelled.
        ///
        /// A teacher's policy has none of a short search's noise, and is most of what it has to teach.
        pub taught_policy: f32 = setting(4.0).within(0.0..=1000.0),
        /// The weight of each head in the loss.
        pub loss: HeadValues = section(),
    }
}

const LOSS_WEIGHT: RangeInclusive<f64> = 0.0..=1000.0;
/// Matches rely on some heads, so those must learn. At the least weight they leave the trunk alone.
const NEEDED_LOSS_WEIGHT: RangeInclusive<f64> = 0.0001..=1000.0;

// `HeadValues` also holds measured losses, so its `Default` is all zeros and not these weights.
impl_section! {
    HeadValues {
        /// The head that learns the search's policy.
        policy: f32 = setting(0.5).within(LOSS_WEIGHT),
        /// The head that learns the opponent's next policy.
        opponent_policy: f32 = setting(0.15).within(LOSS_WEIGHT),
        /// The head that learns a softened copy of the search's policy.
        soft_policy: f32 = setting(0.5).within(LOSS_WEIGHT),
        /// The head that learns the game's result.
        value: f32 = setting(0.72).within(LOSS_WEIGHT),
        /// Each of the three heads that learn the search's later values.
        short_term_value: f32 = setting(0.72).within(LOSS_WEIGHT),
        /// The head that learns who owns each point at the end.
        ownership: f32 = setting(1.5).within(LOSS_WEIGHT),
        /// The head that learns the final margin, in points.
        score: f32 = setting(0.002).within(LOSS_WEIGHT),
        /// The heads that learn how far the next searches will be from the net's value and score.
        own_error: f32 = setting(2.0).within(NEEDED_LOSS_WEIGHT),
        /// The head that learns the search's policy where the game then went better than expected.
        optimistic_policy: f32 = setting(0.2).within(NEEDED_LOSS_WEIGHT),
    }
}

impl TrainSettings {
    /// The learning rate for the step that follows so many `steps`. `progress` is the share of the
    /// plan that is done, from 0 to 1.
    pub fn rate_at(&self, steps: u64, progress: f64) -> f64 {
        let warmup_factor = ((steps + 1) as f64 / (self.warmup_steps + 1) as f64).min(1.0);
        let decay_share = self.decay_share.max(f64::MIN_POSITIVE);
        let decay_left = ((1.0 - progress) / decay_share).clamp(0.0, 1.0);
        let decay_factor = self.final_rate + (1.0 - self.final_rate) * decay_left;
        self.rate * warmup_factor * decay_factor
    }
}
