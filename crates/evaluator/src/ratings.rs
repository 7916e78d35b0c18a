//! Bradley-Terry ratings for a round robin.

use crate::score::{Z, expected};
use crate::{Elo, Score};

const ELO_PER_LOGIT: f64 = 400.0 / std::f64::consts::LN_10;

/// The likeliest ratings of `players`, relative to player 0, given `matches` between them by index.
/// Each is given one imaginary draw, shared among all others, which keeps a clean sweep finite.
pub fn ratings(players: usize, matches: &[([usize; 2], Score)]) -> Vec<Elo> {
    let played =
        matches.iter().map(|&(pair, score)| (pair, f64::from(score.games()), score.points()));
    let share = 1.0 / (players as f64 - 1.0);
    let imagined = (0..players).flat_map(|a| (0..a).map(move |b| ([a, b], share, share / 2.0)));
    let (mut elos, mut covariance) = (vec![0.0; players], Vec::new());
    // Newton's method.
    for _ in 0..50 {
        let (mut slope, mut curvature) = (vec![0.0; players], vec![vec![0.0; players]; players]);
        for ([a, b], games, points) in played.clone().chain(imagined.clone()) {
            let chance = expected(elos[a] - elos[b]);
            for (own, other, sign) in [(a, b, 1.0), (b, a, -1.0)] {
                slope[own] += sign * (points - games * chance);
                curvature[own][own] += games * chance * (1.0 - chance);
                curvature[own][other] -= games * chance * (1.0 - chance);
            }
        }
        covariance = inverse_without_first(curvature);
        for (elo, row) in elos.iter_mut().zip(&covariance) {
            *elo += ELO_PER_LOGIT
                * row.iter().zip(&slope).map(|(a, b)| a * b).sum::<f64>().clamp(-1.0, 1.0);
        }
    }
    let with_interval = |(player, &elo): (usize, &f64)| {
        let reach = Z * ELO_PER_LOGIT * covariance[player][player].sqrt();
        Elo { elo, low: elo - reach, high: elo + reach }
    };
    elos.iter().enumerate().map(with_interval).collect()
}

/// Gauss-Jordan elimination in place, with the first row and column left out as zeros. What remains
/// is positive definite, so it needs no pivoting.
fn inverse_without_first(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    matrix.iter_mut().for_each(|row| row[0] = 0.0);
    matrix.iter_mut().take(1).for_each(|row| row.fill(0.0));
    for k in 1..matrix.len() {
        let pivot = std::mem::replace(&mut matrix[k][k], 1.0);
        matrix[k].iter_mut().for_each(|entry| *entry /= pivot);
        let pivot_row = matrix[k].clone();
        for (_, row) in matrix.iter_mut().enumerate().filter(|&(index, _)| index != k) {
            let factor = std::mem::replace(&mut row[k], 0.0);
            row.iter_mut().zip(&pivot_row).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    matrix
}
