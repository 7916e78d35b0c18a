//! The games that `train` never learns from, and how its net does on them.

use std::collections::BTreeMap;

use kosumi_data::Judge;
use kosumi_models::Backend;
use kosumi_replay::{PolicyTarget, Sample, TrainingBatch, Window};
use kosumi_rules::Move;
use kosumi_trainer::{HeadValues, Trainer};
use serde::Serialize;

use crate::device::Device;
use crate::error::Error;

/// A training of fewer samples than this gets a short test.
const SHORT_TRAINING_SAMPLES: u64 = 5000;
/// A short test has this many rows.
const SHORT_TEST_ROWS: usize = 512;
/// The net's opinions of so many held-out positions are in memory at a time.
const OPINIONS_AT_ONCE: usize = 2048;
/// An odd number with well-mixed bits, which puts consecutive ids in no particular order.
const ID_MULTIPLIER: u64 = 0xd6e8_feb8_6659_fd93;

/// How a net does on games that it never saw.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct HeldOut {
    /// The positions that it was asked about.
    pub rows: u64,
    /// The share of them in which its first choice is the move of the record or of the search.
    pub accuracy: f64,
    /// The share that a guess among the open points and the pass would get right.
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
        let judge = Judge::new(device.network(trainer.weights()?), 1);
        let opinions = unseen.chunks(OPINIONS_AT_ONCE).flat_map(|some| judge.opinions(some));
        let pairs = unseen.iter().zip(opinions);
        let right = pairs.filter(|(sample, opinion)| is_first_choice(sample, opinion.choice));
        let chance = |sample: &Sample| 1.0 / (sample.shown().open_points().len() + 1) as f64;
        let rows = unseen.len() as f64;
        Ok(Some(HeldOut {
            rows: unseen.len() as u64,
            accuracy: right.count() as f64 / rows,
            chance: unseen.iter().map(chance).sum::<f64>() / rows,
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

/// Whether no move has more of a `sample`'s policy target than this `mv`.
fn is_first_choice(sample: &Sample, mv: Move) -> bool {
    let batch = TrainingBatch::new(&[*sample]);
    let target = batch.policy(PolicyTarget::Own);
    let own_share = target[[0, sample.size().move_index(mv)]];
    target.iter().all(|&share| share <= own_share)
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
