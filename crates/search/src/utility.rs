//! What the search maximises: the result, and a little of the score.

use std::f32::consts::FRAC_2_PI;

use kosumi_net::Value;
use kosumi_rules::{Color, Size};

use crate::Settings;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Utility {
    score_weight: f32,
    score_scale: f32,
    gain_weight: f32,
    gain_scale: f32,
    /// White's margin around which a point matters most.
    centre: f32,
}

impl Utility {
    /// For a search whose root `mover` expects to win by `score`.
    pub fn new(settings: &Settings, size: Size, mover: Color, score: f32) -> Utility {
        let width = (size.area() as f32).sqrt();
        Utility {
            score_weight: settings.score_weight,
            score_scale: 2.0 * width,
            gain_weight: settings.gain_weight,
            gain_scale: settings.gain_scale * width,
            centre: 0.8 * mover.sign() * score,
        }
    }

    /// The worth of `value` to the `player` whose view it takes. The opponent's is its negative.
    pub fn of(&self, value: Value, player: Color) -> f32 {
        let saturating = |x: f32| FRAC_2_PI * x.atan();
        let gain = value.score - player.sign() * self.centre;
        value.expected_result()
            + self.score_weight * saturating(value.score / self.score_scale)
            + self.gain_weight * saturating(gain / self.gain_scale)
    }
}
