//! The games that `train` never learns from, and how its net does on them.

use std::collections::BTreeMap;

use kosumi_models::Backend;
use kosumi_net::{Network, Outputs};
use kosumi_replay::{Sample, TrainingBatch, Window};
use kosumi_trainer::{HeadValues, Trainer};
use rayon::prelude::*;
use serde::Serialize;

use crate::device::Device;
use crate::error::Error;
use crate::games::STONES;

/// A training of fewer samples than this gets a short test.
const SHORT_TRAINING_SAMPLES: u64 = 5000;
/// A short test has this many rows.
const SHORT_TEST_ROWS: usize = 512;
/// So many held-out positions are evaluated together.
const ACCURACY_BATCH: usize = 8;
/// An odd number with well-mixed bits, which puts consecutive ids in no particular order.
const ID_MULTIPLIER: u64 = 0xd6e8_feb8_6659_fd93;

/// How a net does on games that it never saw.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct HeldOut {
    /// The positions that it was asked about.
    pub rows: u64,
    /// The share of them in which its first choice is the move of the record or of the search.
    pub accuracy: f64,
    /// The share that a guess among the empty points and the pass would get right.
    pub chance: f64,
    /// Each head's mean loss.
    pub losses: HeadValues,
    /// The weighted sum of those losses.
    pub loss: f32,
}

impl HeldOut {
    /// Tests a `trainer` that has seen so many `samples` on the `games`, unless there are none. The
    /// losses are added up by their `weights`.
    pub(super) fn after(
        trainer: &Trainer,
        samples: u64,
        games: &Window,
        weights: HeadValues,
        device: &Device,
    ) -> Result<Option<HeldOut>, Error> {
        let most = if samples < SHORT_TRAINING_SAMPLES { SHORT_TEST_ROWS } else { usize::MAX };
        let mut unseen: Vec<_> = games.samples().take(most).collect();
        unseen.sort_by_key(Sample::size);
        HeldOut::of(trainer, &unseen, weights, device)
    }

    /// The same on some `unseen` samples, of which those on one board are together.
    pub(super) fn of(
        trainer: &Trainer,
        unseen: &[Sample],
        weights: HeadValues,
        device: &Device,
    ) -> Result<Option<HeldOut>, Error> {
        let Some(losses) = trainer.measure(unseen) else { return Ok(None) };
        let marks = marks(&*device.network(trainer.weights()?), unseen);
        let mean =
            |part: fn(&Mark) -> f64| marks.iter().map(part).sum::<f64>() / marks.len() as f64;
        Ok(Some(HeldOut {
            rows: marks.len() as u64,
            accuracy: mean(|mark| f64::from(mark.is_right)),
            chance: mean(|mark| mark.chance),
            losses,
            loss: losses.total(weights),
        }))
    }
}

/// A bounded choice among games. Their ids decide it, and not the order in which they are offered.
pub(super) struct Selection<G> {
    /// Each game with its rows, by its mixed id and then by when it came, since ids may repeat.
    games: BTreeMap<(u64, u64), (G, u64)>,
    offered: u64,
    rows: u64,
    wanted_rows: u64,
}

impl<G> Selection<G> {
    /// A selection of the fewest games that have the `wanted_rows`.
    pub fn new(wanted_rows: u64) -> Selection<G> {
        Selection { games: BTreeMap::new(), offered: 0, rows: 0, wanted_rows }
    }

    /// Considers a `game` with this `id` and so many `rows`.
    pub fn offer(&mut self, id: u64, rows: u64, game: G) {
        self.games.insert((id.wrapping_mul(ID_MULTIPLIER), self.offered), (game, rows));
        self.offered += 1;
        self.rows += rows;
        while let Some(last) = self.games.last_entry() {
            let (_, last_rows) = *last.get();
            if self.rows - last_rows < self.wanted_rows {
                break;
            }
            last.remove();
            self.rows -= last_rows;
        }
    }

    pub fn into_games(self) -> impl Iterator<Item = G> {
        self.games.into_values().map(|(game, _)| game)
    }
}

fn marks(network: &dyn Network, samples: &[Sample]) -> Vec<Mark> {
    let alike = samples.chunk_by(|a, b| a.size() == b.size());
    let batches: Vec<_> = alike.flat_map(|alike| alike.chunks(ACCURACY_BATCH)).collect();
    let marks = batches.into_par_iter().map_init(
        || (network.evaluator(), Outputs::default()),
        |(evaluator, outputs), samples| {
            let batch = TrainingBatch::new(samples);
            evaluator.submit(&batch.inputs);
            evaluator.collect(outputs);
            (0..samples.len()).map(|index| mark(&batch, outputs, index)).collect::<Vec<_>>()
        },
    );
    marks.flatten().collect()
}

/// How a net did on one sample.
struct Mark {
    /// Whether the net's first choice was the target's.
    is_right: bool,
    /// The chance that a guess among the empty points and the pass would have been right.
    chance: f64,
}

fn mark(batch: &TrainingBatch, outputs: &Outputs, index: usize) -> Mark {
    let planes = batch.inputs.planes();
    let size = batch.inputs.size();
    let is_empty = |at: usize| planes[[index, at / size.width(), at % size.width()]] & STONES == 0;
    let open: Vec<_> = (0..=size.area()).filter(|&at| at == size.area() || is_empty(at)).collect();
    let best = |score: &dyn Fn(usize) -> f32| {
        open.iter().max_by(|&&a, &&b| score(a).total_cmp(&score(b))).copied()
    };
    let is_right =
        best(&|at| outputs.policy(index)[at]) == best(&|at| batch.policies[[index, 0, at]]);
    Mark { is_right, chance: (open.len() as f64).recip() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_does_not_depend_on_the_order_of_the_games() {
        let rows = |id: u64| 1 + id % 7;
        let select = |ids: Vec<u64>| {
            let mut selection = Selection::new(50);
            ids.into_iter().for_each(|id| selection.offer(id, rows(id), id));
            selection.into_games().collect::<Vec<_>>()
        };
        let chosen = select((0..200).collect());
        assert_eq!(select((0..200).rev().collect()), chosen);
        assert!((50..57).contains(&chosen.into_iter().map(rows).sum::<u64>()));
    }
}
