//! Rows turned into a network's inputs and targets.

use half::f16;
use kosumi_net::{AUXILIARY_POLICIES, AUXILIARY_VALUES, Inputs, OUTCOMES, Value};
use kosumi_rules::{Size, Symmetry};
use ndarray::{Array1, Array2, Array3, ArrayViewMut1, aview1, s};

use crate::episode::{Episode, Row, Source};

// These index the second axis of `TrainingBatch::policies`.
const OWN_POLICY: usize = 0;
const OPPONENT_POLICY: usize = 1;
const SOFT_POLICY: usize = 2;

/// A row that was drawn for training, and the symmetry to apply to it.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub(crate) episode: &'a Episode,
    /// The row's index in the episode.
    pub(crate) row: usize,
    pub(crate) symmetry: Symmetry,
}

impl Sample<'_> {
    /// The size of its board.
    pub fn size(&self) -> Size {
        self.episode.size
    }

    /// The number of the move that was played there, counted from 1.
    pub fn move_number(&self) -> u32 {
        self.episode.rows[self.row].move_number
    }
}

impl Episode {
    /// Every row once, in order and with no symmetry applied.
    pub fn samples(&self) -> impl Iterator<Item = Sample<'_>> {
        (0..self.rows()).map(|row| Sample { episode: self, row, symmetry: Symmetry::IDENTITY })
    }
}

/// Samples on boards of one size. Targets take the view of the side to move.
#[derive(Clone, Debug)]
pub struct TrainingBatch {
    /// What the network is shown.
    pub inputs: Inputs,
    /// Three policies, `[sample][policy][point, then pass]`: the search's, the opponent's next one
    /// (all 0 if there is none), and the search's to the power of a quarter. In a record, the move
    /// played stands for the first two, and the third is all 0.
    pub policies: Array3<f32>,
    /// The result, `[sample][win, loss, no result]`. It is all 0 for an unfinished record.
    pub outcome: Array2<f32>,
    /// The search's later values from -1 to 1, `[sample][horizon]`, with the longest horizon first.
    /// The result stands in where they are not known.
    pub short_term: Array2<f32>,
    /// 1 where the short-term values are known, which takes a game of self-play with all of its
    /// later rows, and 0 elsewhere.
    pub has_short_term: Array1<f32>,
    /// 1 for a game of self-play, and 0 for a record, which has no ownership to learn.
    pub searched: Array1<f32>,
    /// 1 for a game that was counted, and 0 for others, which have no score and no ownership.
    pub counted: Array1<f32>,
    /// The final margin in points.
    pub score: Array1<f32>,
    /// The final owner, `[sample][point]`, from -1 for the opponent to 1 for the side to move.
    pub ownership: Array2<f32>,
}

impl TrainingBatch {
    /// Gathers `samples`.
    ///
    /// # Panics
    /// If there are none, or their sizes differ.
    pub fn new(samples: &[Sample]) -> TrainingBatch {
        let len = samples.len();
        let size = samples[0].size();
        let mut batch = TrainingBatch {
            inputs: Inputs::new(size),
            policies: Array3::zeros((len, 1 + AUXILIARY_POLICIES, size.area() + 1)),
            outcome: Array2::zeros((len, OUTCOMES)),
            short_term: Array2::zeros((len, AUXILIARY_VALUES)),
            has_short_term: Array1::zeros(len),
            searched: Array1::zeros(len),
            counted: Array1::zeros(len),
            score: Array1::zeros(len),
            ownership: Array2::zeros((len, size.area())),
        };
        for (index, sample) in samples.iter().enumerate() {
            let Sample { episode, row, symmetry } = *sample;
            let row = &episode.rows[row];
            batch.inputs.push_parts(&row.planes, &row.globals, symmetry);
            batch.searched[index] = f32::from(episode.source.is_self_play());
            batch.fill_policies(index, sample);
            batch.fill_values(index, episode, row);
            for (image, &owner) in symmetry.images(size).zip(&episode.ownership) {
                batch.ownership[[index, image.index()]] = row.to_move.sign() * f32::from(owner);
            }
        }
        batch
    }

    fn fill_policies(&mut self, index: usize, sample: &Sample) {
        let Sample { episode, row, symmetry } = *sample;
        let mut policies = self.policies.slice_mut(s![index, .., ..]);
        let own = &episode.rows[row].policy;
        write_policy(own, episode.size, symmetry, policies.row_mut(OWN_POLICY));
        if let Some(reply) = episode.reply_to(row) {
            write_policy(&reply.policy, episode.size, symmetry, policies.row_mut(OPPONENT_POLICY));
        }
        if episode.source.is_self_play() {
            let soft = policies.row(OWN_POLICY).mapv(|share| share.sqrt().sqrt());
            let total = soft.sum().max(f32::MIN_POSITIVE);
            policies.row_mut(SOFT_POLICY).scaled_add(total.recip(), &soft);
        }
    }

    fn fill_values(&mut self, index: usize, episode: &Episode, row: &Row) {
        let Value { win, loss, score, .. } = Value::of_outcome(episode.outcome, row.to_move);
        if episode.source != Source::UnfinishedRecord {
            self.outcome.row_mut(index).assign(&aview1(&[win, loss, 1.0 - win - loss]));
        }
        let short_term = row.short_term.unwrap_or([win - loss; AUXILIARY_VALUES]);
        self.short_term.row_mut(index).assign(&aview1(&short_term));
        self.has_short_term[index] = f32::from(row.short_term.is_some());
        self.counted[index] = f32::from(episode.outcome.margin(row.to_move).is_some());
        self.score[index] = score;
    }
}

/// Writes a stored `policy` as it looks under a `symmetry`. The pass stays last.
fn write_policy(policy: &[f16], size: Size, symmetry: Symmetry, mut into: ArrayViewMut1<f32>) {
    let images = symmetry.images(size).map(|image| image.index()).chain([size.area()]);
    images.zip(policy).for_each(|(image, share)| into[image] = share.to_f32());
}
