//! Measures the signs of a plateau, on a small part of a generation's new rows.
//!
//! The net that the generation began with has not trained on those rows, and is about the one that
//! played them. So it stands for the policy that their searches began from.

use std::collections::{BTreeMap, HashSet};

use kosumi_net::layers::Role;
use kosumi_net::{Inputs, Network, Outputs, RawValue, Weights};
use kosumi_replay::{Episode, Sample, TrainingBatch};
use kosumi_rules::Symmetry;
use kosumi_runs::Diagnostics;

use crate::games::count_rows;

/// At most one row in this many is evaluated. Even with one visit a move, that is under 1% of what
/// playing and training cost. The number is odd, so that both colours get their turn.
const LEAST_ROW_SPACING: usize = 31;
/// No more rows than this are evaluated.
const MOST_ROWS: usize = 1024;
/// So many positions are evaluated together.
const BATCH: usize = 8;
/// A target is sharp if one move has more than this share of it.
const SHARP_SHARE: f32 = 0.9;
/// A game's opening is its position after this many moves.
const OPENING_MOVES: u32 = 6;
/// More games repeat each other more often, so only this many are compared.
const MOST_OPENINGS: usize = 50;
/// The bits of the input planes that show the two players' stones.
const STONES: u32 = 0b110;

/// What a generation's training leaves for its diagnostics.
pub(super) struct TrainingTrace {
    /// The net that the generation began with.
    pub first_weights: Weights,
    /// The [`update_ratios`] of its first step, if it took one.
    pub update_ratios: BTreeMap<String, f32>,
}

/// How a net's policy compares with the target of one row. Entropies are in nats.
#[derive(Debug, Default)]
struct PolicyComparison {
    target_entropy: f32,
    policy_entropy: f32,
    divergence: f32,
    is_sharp: bool,
}

/// The diagnostics of a generation with these `episodes` and `update_ratios`, unless it has no
/// rows. The `network` is the one that it began with.
pub(super) fn measure(
    network: &dyn Network,
    episodes: &[Episode],
    update_ratios: BTreeMap<String, f32>,
) -> Option<Diagnostics> {
    let spacing = (count_rows(episodes) as usize).div_ceil(MOST_ROWS).max(LEAST_ROW_SPACING);
    let mut samples: Vec<_> = episodes.iter().flat_map(Episode::samples).step_by(spacing).collect();
    if samples.is_empty() {
        return None;
    }
    samples.sort_by_key(Sample::size);

    let mut diagnostics = Diagnostics { update_ratios, ..Diagnostics::default() };
    let mut comparisons = Vec::new();
    let mut evaluator = network.evaluator();
    let mut outputs = Outputs::default();
    let batch_len = network.device_batch().unwrap_or(BATCH);
    let alike = samples.chunk_by(|a, b| a.size() == b.size());
    for samples in alike.flat_map(|alike| alike.chunks(batch_len)) {
        let batch = TrainingBatch::new(samples);
        evaluator.submit(&batch.inputs);
        evaluator.collect(&mut outputs);
        for (index, sample) in samples.iter().enumerate() {
            comparisons.push(compare(&open_moves(&batch, &outputs, index)));
            let result = sample.result();
            // A game with no result has neither.
            if result.win + result.loss > 0.0 {
                diagnostics.calibration.add(winning_chance(&outputs.values[index]), result.win);
            }
        }
    }
    let mean = |part: fn(&PolicyComparison) -> f32| {
        comparisons.iter().map(part).sum::<f32>() / comparisons.len() as f32
    };
    let openings: Vec<_> = episodes.iter().filter_map(opening).take(MOST_OPENINGS).collect();
    let diagnostics = Diagnostics {
        rows: comparisons.len() as u64,
        target_entropy: mean(|row| row.target_entropy),
        policy_entropy: mean(|row| row.policy_entropy),
        search_divergence: mean(|row| row.divergence),
        sharp_targets: mean(|row| f32::from(row.is_sharp)),
        opening_games: openings.len() as u64,
        distinct_openings: openings.iter().collect::<HashSet<_>>().len() as u64,
        ..diagnostics
    };
    // JSON has no way to write what a net that overflows gives, and the metrics must stay readable.
    let calibration = diagnostics.calibration.overconfidence().unwrap_or(0.0) as f32;
    let figures = [diagnostics.policy_entropy, diagnostics.search_divergence, calibration];
    figures.iter().all(|figure| figure.is_finite()).then_some(diagnostics)
}

/// By layer, the norm of the change from the weights `before` a step to those `after` it, over the
/// norm of the former. Scales and biases are left out, and so is a layer that is all zeros.
pub(super) fn update_ratios(before: &Weights, after: &Weights) -> BTreeMap<String, f32> {
    let specs = before.architecture().layers().specs;
    let mut ratios = BTreeMap::new();
    for (spec, (old, new)) in specs.iter().zip(before.tensors().iter().zip(after.tensors())) {
        let weight_square: f32 = old.iter().map(|weight| weight * weight).sum();
        let update_square: f32 = old.iter().zip(new).map(|(old, new)| (new - old).powi(2)).sum();
        let ratio = (update_square / weight_square).sqrt();
        if ratio.is_finite() && !matches!(spec.role, Role::Channelwise(_)) {
            ratios.insert(spec.name.clone(), ratio);
        }
    }
    ratios
}

/// The target's share and the net's logit for each move that may be legal in the position with this
/// `index`. Rows do not say which are, so these are the empty points, the pass and the target's own.
fn open_moves(batch: &TrainingBatch, outputs: &Outputs, index: usize) -> Vec<(f32, f32)> {
    let stones = stones(&batch.inputs, index);
    let mut moves = Vec::new();
    for (place, &logit) in outputs.policy(index).iter().enumerate() {
        let share = batch.policies[[index, 0, place]];
        let is_occupied = stones.get(place).is_some_and(|&stone| stone != 0);
        if share > 0.0 || !is_occupied {
            moves.push((share, logit));
        }
    }
    moves
}

/// Compares a target with a policy, given each move's share of the first and logit in the second.
fn compare(moves: &[(f32, f32)]) -> PolicyComparison {
    let top_logit = moves.iter().map(|&(_, logit)| logit).fold(f32::MIN, f32::max);
    let total: f32 = moves.iter().map(|&(_, logit)| (logit - top_logit).exp()).sum();
    let mut comparison = PolicyComparison::default();
    for &(share, logit) in moves {
        let log_prior = logit - top_logit - total.ln();
        comparison.policy_entropy -= log_prior.exp() * log_prior;
        if share > 0.0 {
            comparison.target_entropy -= share * share.ln();
            comparison.divergence += share * (share.ln() - log_prior);
            comparison.is_sharp |= share > SHARP_SHARE;
        }
    }
    comparison
}

/// The chance that the side to move wins, if the game has a result.
fn winning_chance(value: &RawValue) -> f32 {
    let [win, loss, _] = value.outcome_logits;
    1.0 / (1.0 + (loss - win).exp())
}

/// For each point of the position with this `index`, 0 if it is empty, or else whose stone it has.
fn stones(inputs: &Inputs, index: usize) -> Vec<u32> {
    let area = inputs.size().area();
    inputs.planes().iter().skip(index * area).take(area).map(|planes| planes & STONES).collect()
}

/// The stones of a game's opening, turned so that symmetric openings are equal. A game has none if
/// the next move made no row.
fn opening(episode: &Episode) -> Option<Vec<u32>> {
    let sample = episode.samples().find(|sample| sample.move_number() == OPENING_MOVES + 1)?;
    let size = sample.size();
    let stones = stones(&TrainingBatch::new(&[sample]).inputs, 0);
    let turned = |symmetry: &Symmetry| -> Vec<u32> {
        symmetry.images(size).map(|image| stones[image.index()]).collect()
    };
    Symmetry::preserving(size).iter().map(turned).min()
}

#[cfg(test)]
mod tests {
    use std::f32::consts::LN_2;

    use kosumi_net::{Encoder, Query, Value};
    use kosumi_replay::Row;
    use kosumi_rules::{Move, Rules};

    use super::*;

    #[track_caller]
    fn assert_near(found: f32, expected: f32) {
        assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
    }

    #[test]
    fn a_search_that_narrows_four_even_moves_to_two_moves_the_policy_by_one_bit() {
        let narrowed = compare(&[(0.5, 3.0), (0.5, 3.0), (0.0, 3.0), (0.0, 3.0)]);
        assert_near(narrowed.policy_entropy, 2.0 * LN_2);
        assert_near(narrowed.target_entropy, LN_2);
        assert_near(narrowed.divergence, LN_2);
        assert!(!narrowed.is_sharp);

        let agreed = compare(&[(0.95, 0.95_f32.ln()), (0.05, 0.05_f32.ln())]);
        assert_near(agreed.divergence, 0.0);
        assert!(agreed.is_sharp);
    }

    #[test]
    fn weights_that_all_grow_by_a_hundredth_have_that_ratio_in_every_layer() {
        let before = Weights::random("1x16".parse().unwrap(), 1);
        let tensors = before.tensors().iter().map(|tensor| tensor * 1.01).collect();
        let after = Weights::new(before.architecture().clone(), tensors).unwrap();
        let ratios = update_ratios(&before, &after);
        assert!(ratios.len() > 3 && ratios.len() < before.tensors().len());
        ratios.values().for_each(|&ratio| assert_near(ratio, 0.01));
    }

    /// A game on 5x5 with these `moves` and then a pass, with a row for that pass.
    fn game_of(moves: &str) -> Episode {
        let text = format!("(;SZ[5]{moves};B[])");
        let records = kosumi_sgf::read(text.as_bytes()).unwrap();
        let game = records[0].game(OPENING_MOVES as usize, Rules::CHINESE).unwrap();
        let mut encoder = Encoder::default();
        let features = encoder.encode(&game, &Query::new(&game));
        let row = Row::new(&game, features, &[], Value::default(), Move::Pass);
        Episode::recorded(0, &game, None, vec![row])
    }

    #[test]
    fn mirrored_and_transposed_openings_are_the_same() {
        let first = opening(&game_of(";B[aa];W[cc];B[ba];W[cd];B[ca];W[ce]"));
        let mirrored = opening(&game_of(";B[ca];W[ce];B[da];W[cd];B[ea];W[cc]"));
        let other = opening(&game_of(";B[aa];W[cc];B[ba];W[cd];B[da];W[ce]"));
        assert!(first.is_some() && first == mirrored && first != other);
    }
}
