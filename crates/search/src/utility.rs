//! What the search maximises: the result, and a little of the score.

use std::f32::consts::FRAC_2_PI;

use kosumi_net::Uncertainty;
use kosumi_rules::{Color, Size};

use crate::settings::SearchSettings;
use crate::tree::Finding;

/// The margin that is worth half of the score's weight, in board widths.
const SCORE_SCALE_WIDTHS: f32 = 2.0;
/// Gains are measured from this share of the margin that the root expects.
const CENTRE_SHARE: f32 = 0.8;

/// Turns a value into the one number that the search compares. It adds to the expected result a
/// term for the margin, and one for the gain over the margin that the root expects.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Utility {
    score_weight: f32,
    /// The margin that is worth half of `score_weight`, in points.
    score_scale: f32,
    gain_weight: f32,
    /// The gain that is worth half of `gain_weight`, in points.
    gain_scale: f32,
    /// White's margin from which gains are measured, in points. A point matters most around it.
    centre: f32,
    doubts_score: bool,
}

impl Utility {
    /// The utility for a search whose root `mover` expects to win by `score` points.
    pub fn new(settings: &SearchSettings, size: Size, mover: Color, score: f32) -> Utility {
        let width = (size.area() as f32).sqrt();
        Utility {
            score_weight: settings.score_weight,
            score_scale: SCORE_SCALE_WIDTHS * width,
            gain_weight: settings.gain_weight,
            gain_scale: settings.gain_scale * width,
            centre: CENTRE_SHARE * mover.sign() * score,
            doubts_score: settings.doubts_score,
        }
    }

    /// The worth of what was `found` to the `player` whose view it takes. The opponent's is its
    /// negative.
    pub fn of(&self, found: Finding, player: Color) -> f32 {
        // The mean of this curve over an uncertain margin is close to the same curve, but wider.
        let spread = if self.doubts_score { found.score_spread } else { 0.0 };
        let saturating = |points: f32, scale: f32| {
            let scale = (scale * scale + spread * spread).sqrt();
            FRAC_2_PI * (points / scale).atan()
        };
        let score = found.value.score;
        let gain = score - player.sign() * self.centre;
        found.value.expected_result()
            + self.score_weight * saturating(score, self.score_scale)
            + self.gain_weight * saturating(gain, self.gain_scale)
    }

    /// The error of a utility about which the network has this `uncertainty`.
    pub fn error(&self, uncertainty: Uncertainty) -> f32 {
        let steepest = self.score_weight / self.score_scale + self.gain_weight / self.gain_scale;
        uncertainty.value_error + FRAC_2_PI * steepest * uncertainty.score_error
    }
}
