//! Bradley-Terry ratings from any set of matches.

use crate::score::{Z, expected};
use crate::{Elo, Score};

const ELO_PER_LOGIT: f64 = 400.0 / std::f64::consts::LN_10;
/// Imaginary games that tie every player to the first, so that one with no others has a rating.
const TETHER: f64 = 1e-4;
/// An interval that would reach further says nothing anyway.
const WIDEST_REACH: f64 = 5000.0;
/// Imaginary pairs of independent games, which keep a few like pairs from narrowing an interval.
const PLAIN_PAIRS: f64 = 20.0;

/// The likeliest ratings of `players`, relative to player 0, given `matches` between them by index.
/// Each player is given at most one imaginary draw, shared among its matches, which keeps a clean
/// sweep finite. An interval follows the likelihood, so a sweep still has a useful lower end.
pub fn ratings(players: usize, matches: &[([usize; 2], Score)]) -> Vec<Elo> {
    let mut met = vec![0.0; players];
    matches.iter().flat_map(|(pairing, _)| pairing).for_each(|&player| met[player] += 1.0);
    let played = matches.iter().map(|&([a, b], score)| {
        let draws = 1.0 / f64::max(met[a], met[b]);
        ([a, b], f64::from(score.games()) + draws, score.points() + draws / 2.0)
    });
    let evidence = played.chain((1..players).map(|player| ([0, player], TETHER, TETHER / 2.0)));

    let (mut elos, mut covariance) = (vec![0.0; players], Vec::new());
    // Newton's method.
    for _ in 0..200 {
        let (mut slope, mut curvature) = (vec![0.0; players], vec![vec![0.0; players]; players]);
        for ([a, b], games, points) in evidence.clone() {
            let chance = expected(elos[a] - elos[b]);
            for (own, other, sign) in [(a, b, 1.0), (b, a, -1.0)] {
                slope[own] += sign * (points - games * chance);
                curvature[own][own] += games * chance * (1.0 - chance);
                curvature[own][other] -= games * chance * (1.0 - chance);
            }
        }
        covariance = inverse_without_first(curvature);
        let step = |row: &Vec<f64>| row.iter().zip(&slope).map(|(a, b)| a * b).sum();
        let steps: Vec<f64> = covariance.iter().map(step).collect();
        // The curvature holds only while no match's odds change by much.
        let changes = matches.iter().map(|&([a, b], _)| (steps[a] - steps[b]).abs());
        let largest = changes.fold(0.0, f64::max);
        for (elo, step) in elos.iter_mut().zip(steps) {
            *elo += ELO_PER_LOGIT * step / largest.max(1.0);
        }
        if largest < 1e-6 {
            break;
        }
    }
    let allowed = Z * Z / 2.0 * dispersion(&elos, matches);
    let with_interval = |(player, &elo): (usize, &f64)| {
        // The others move along with it, as far as they are tied to it.
        let (ties, own) = (&covariance[player], covariance[player][player]);
        let likelihood = |shift: f64| -> f64 {
            let moved = |other: usize| elos[other] + shift * ties[other] / own;
            let term = |([a, b], games, points): ([usize; 2], f64, f64)| {
                let lead = moved(a) - moved(b);
                points * expected(lead).ln() + (games - points) * expected(-lead).ln()
            };
            evidence.clone().map(term).sum()
        };
        let least = likelihood(0.0) - allowed;
        let [below, above] = [-1.0, 1.0].map(|sign| match player {
            0 => 0.0,
            _ => farthest(|reach| likelihood(sign * reach) > least),
        });
        Elo { elo, low: elo - below, high: elo + above }
    };
    elos.iter().enumerate().map(with_interval).collect()
}

/// The largest reach that `is_likely`, by bisection.
fn farthest(is_likely: impl Fn(f64) -> bool) -> f64 {
    let (mut near, mut far) = (0.0, WIDEST_REACH);
    while far - near > 0.01 {
        let middle = (near + far) / 2.0;
        *if is_likely(middle) { &mut near } else { &mut far } = middle;
    }
    near
}

/// How much pairs vary, against independent games. An opening that favours a colour makes it less.
fn dispersion(elos: &[f64], matches: &[([usize; 2], Score)]) -> f64 {
    let (mut seen, mut plain) = (PLAIN_PAIRS / 8.0, PLAIN_PAIRS / 8.0);
    for &([a, b], score) in matches {
        let chance = expected(elos[a] - elos[b]);
        for (count, quarters) in score.pairs.into_iter().zip(0..) {
            seen += f64::from(count) * (f64::from(quarters) / 4.0 - chance).powi(2);
            plain += f64::from(count) * chance * (1.0 - chance) / 2.0;
        }
    }
    seen / plain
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
