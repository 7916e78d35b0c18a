//! The figures that tell why a run has stopped improving.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The net's chance of winning is cut into this many bins of equal width.
const CALIBRATION_BINS: usize = 10;

/// What one generation's games and training say about a plateau.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnostics {
    /// The number of new rows on which the net that the generation began with was tried.
    pub rows: u64,
    /// The mean entropy of their policy targets, in nats.
    pub target_entropy: f32,
    /// The mean entropy of that net's policy, in nats.
    pub policy_entropy: f32,
    /// The mean Kullback-Leibler divergence of a target from that net's policy, in nats.
    pub search_divergence: f32,
    /// The share of the targets that have over 90% on one move.
    pub sharp_targets: f32,
    /// That net's chances of winning, against the games' results.
    pub calibration: Calibration,
    /// The games whose openings were compared.
    pub opening_games: u64,
    /// The different openings among those games, up to symmetry.
    pub distinct_openings: u64,
    /// By layer, the norm of the generation's first step over the norm of the weights.
    pub update_ratios: BTreeMap<String, f32>,
}

impl Diagnostics {
    /// The share of the openings that differ, unless no game had one.
    pub fn opening_variety(&self) -> Option<f64> {
        (self.opening_games > 0).then(|| self.distinct_openings as f64 / self.opening_games as f64)
    }
}

/// Predictions and results, by bins of the predicted chance of winning from 0 up to 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration([CalibrationBin; CALIBRATION_BINS]);

/// The rows for which a net gave the side to move about the same chance of winning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CalibrationBin {
    /// The number of rows.
    pub rows: u64,
    /// The sum of their predicted chances, which is the wins that the net expected.
    pub expected_wins: f32,
    /// The wins that followed, with a draw as half of one.
    pub wins: f32,
}

impl Calibration {
    /// Adds a row with this predicted `chance`, and a `result` from 0 for a loss to 1 for a win.
    pub fn add(&mut self, chance: f32, result: f32) {
        let index = ((chance * CALIBRATION_BINS as f32) as usize).min(CALIBRATION_BINS - 1);
        self.0[index].pool(CalibrationBin { rows: 1, expected_wins: chance, wins: result });
    }

    /// Adds all rows of an `other` calibration.
    pub fn pool(&mut self, other: &Calibration) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            own.pool(other);
        }
    }

    /// The bins that have rows, each with its index, from the lowest chances up.
    pub fn filled_bins(&self) -> impl Iterator<Item = (usize, CalibrationBin)> {
        self.0.into_iter().enumerate().filter(|(_, bin)| bin.rows > 0)
    }

    /// The mean chance that the net gave its favourite, less the share that the favourite won.
    /// It is negative for a net that is too cautious, and there is none without rows.
    pub fn overconfidence(&self) -> Option<f64> {
        let mut rows = 0;
        let mut excess = 0.0;
        for (index, bin) in self.filled_bins() {
            let is_mover_favoured = index >= CALIBRATION_BINS / 2;
            let missing_wins = f64::from(bin.expected_wins - bin.wins);
            excess += if is_mover_favoured { missing_wins } else { -missing_wins };
            rows += bin.rows;
        }
        (rows > 0).then(|| excess / rows as f64)
    }
}

impl CalibrationBin {
    /// The mean predicted chance.
    pub fn predicted(&self) -> f64 {
        f64::from(self.expected_wins) / self.rows as f64
    }

    /// The share that was won.
    pub fn actual(&self) -> f64 {
        f64::from(self.wins) / self.rows as f64
    }

    fn pool(&mut self, other: CalibrationBin) {
        self.rows += other.rows;
        self.expected_wins += other.expected_wins;
        self.wins += other.wins;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_net_that_is_sure_and_right_three_times_in_four_is_overconfident_by_a_quarter() {
        let mut calibration = Calibration::default();
        assert_eq!(calibration.overconfidence(), None);
        for (chance, result) in [(1.0, 1.0), (1.0, 0.5), (0.0, 0.0), (0.0, 0.5)] {
            calibration.add(chance, result);
        }
        calibration.pool(&calibration.clone());
        assert_eq!(calibration.overconfidence(), Some(0.25));
        let bins = calibration.filled_bins().map(|(index, bin)| (index, bin.rows, bin.actual()));
        assert!(bins.eq([(0, 4, 0.25), (9, 4, 0.75)]));
    }
}
