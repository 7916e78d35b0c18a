//! Rows turned into a network's inputs and targets.

use half::f16;
use kosumi_net::{AUXILIARY_POLICIES, AUXILIARY_VALUES, Inputs, OUTCOMES, Shown, Value};
use kosumi_rules::{Game, Move, Rules, Size, Symmetry};
use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayViewMut1, aview1, s};

use crate::episode::{Episode, Source};
use crate::row::{Row, ShortTerm};

/// The targets along the second axis of [`TrainingBatch::policies`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyTarget {
    /// The mover's policy.
    Own,
    /// The opponent's next policy.
    Reply,
    /// The mover's policy, softened.
    Soft,
}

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

    /// The rules of its game.
    pub fn rules(&self) -> Rules {
        self.episode.rules
    }

    /// The number of the move that was played there, counted from 1.
    pub fn move_number(&self) -> u32 {
        self.own_row().move_number
    }

    /// The move that was played there, with no symmetry applied.
    pub fn played(&self) -> Move {
        self.own_row().played
    }

    /// The position, with no symmetry applied.
    pub fn shown(&self) -> Shown<'_> {
        self.own_row().shown(self.size())
    }

    /// A game that has reached that position.
    pub fn game(&self) -> Game {
        self.shown().game(self.own_row().to_move, self.episode.rules)
    }

    /// Whether the side to move went on to win, if either side did.
    pub fn has_won(&self) -> Option<bool> {
        Some(self.episode.outcome.winner()? == self.own_row().to_move)
    }

    /// How the game ended for the side to move, whatever a teacher thought of the position.
    pub fn result(&self) -> Value {
        Value::of_outcome(self.episode.outcome, self.own_row().to_move)
    }

    fn own_row(&self) -> &Row {
        &self.episode.rows[self.row]
    }
}

impl Episode {
    /// Every row once, in order and with no symmetry applied.
    pub fn samples(&self) -> impl Iterator<Item = Sample<'_>> {
        (0..self.rows()).map(|row| self.sample(row, Symmetry::IDENTITY))
    }

    /// The `row` with this index, under a `symmetry` that keeps the board's shape.
    pub fn sample(&self, row: usize, symmetry: Symmetry) -> Sample<'_> {
        Sample { episode: self, row, symmetry }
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
    /// The search's later scores at the shortest horizon, in points, with the same stand-in.
    pub short_term_score: Array1<f32>,
    /// 1 where the short-term values are known, which takes a game of self-play with all of its
    /// later rows, and 0 elsewhere.
    pub has_short_term: Array1<f32>,
    /// 1 where the margin is known, as in a game that was counted, and 0 elsewhere.
    pub counted: Array1<f32>,
    /// The final margin in points.
    pub score: Array1<f32>,
    /// 1 where the targets are a teacher's estimates, and 0 elsewhere.
    pub is_taught: Array1<f32>,
    /// The standard deviation of the true margin, where `score` is a teacher's estimate, and 0 elsewhere.
    pub score_spread: Array1<f32>,
    /// The change of komi that would make the game even. Unless a teacher knows, it is the margin.
    pub lead: Array1<f32>,
    /// 1 where the owners are known too, which they are not in a record, and 0 elsewhere.
    pub has_ownership: Array1<f32>,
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
            short_term_score: Array1::zeros(len),
            has_short_term: Array1::zeros(len),
            has_ownership: Array1::zeros(len),
            lead: Array1::zeros(len),
            counted: Array1::zeros(len),
            score: Array1::zeros(len),
            is_taught: Array1::zeros(len),
            score_spread: Array1::zeros(len),
            ownership: Array2::zeros((len, size.area())),
        };
        for (index, sample) in samples.iter().enumerate() {
            let Sample { episode, row, symmetry } = *sample;
            let row = &episode.rows[row];
            batch.inputs.push_parts(&row.planes, &row.globals, symmetry);
            batch.fill_policies(index, sample);
            batch.fill_values(index, episode, row);
            batch.fill_ownership(index, sample);
        }
        batch
    }

    /// One of the three `policies`, `[sample][point, then pass]`.
    pub fn policy(&self, which: PolicyTarget) -> ArrayView2<'_, f32> {
        self.policies.slice(s![.., which as usize, ..])
    }

    fn fill_policies(&mut self, index: usize, sample: &Sample) {
        let Sample { episode, row, symmetry } = *sample;
        let mut policies = self.policies.slice_mut(s![index, .., ..]);
        let own = &episode.rows[row].policy;
        write_policy(own, episode.size, symmetry, policies.row_mut(PolicyTarget::Own as usize));
        let label = episode.rows[row].label.as_ref();
        let taught_reply = label.map(|label| &label.reply).filter(|reply| !reply.is_empty());
        if let Some(reply) = taught_reply.or(episode.reply_to(row).map(|next| &next.policy)) {
            write_policy(
                reply,
                episode.size,
                symmetry,
                policies.row_mut(PolicyTarget::Reply as usize),
            );
        }
        if episode.source.is_self_play() || label.is_some() {
            let soft = policies.row(PolicyTarget::Own as usize).mapv(|share| share.sqrt().sqrt());
            let total = soft.sum().max(f32::MIN_POSITIVE);
            policies.row_mut(PolicyTarget::Soft as usize).scaled_add(total.recip(), &soft);
        }
    }

    fn fill_values(&mut self, index: usize, episode: &Episode, row: &Row) {
        let label = row.label.as_ref();
        let value =
            label.map_or(Value::of_outcome(episode.outcome, row.to_move), |label| label.value);
        let Value { win, loss, score, lead } = value;
        if episode.source != Source::UnfinishedRecord || label.is_some() {
            let no_result = (1.0 - win - loss).max(0.0);
            self.outcome.row_mut(index).assign(&aview1(&[win, loss, no_result]));
        }
        let known = label.map(|label| label.short_term).or(row.short_term);
        let short_term = known.unwrap_or(ShortTerm::of_result(value));
        self.short_term.row_mut(index).assign(&aview1(&short_term.values));
        self.short_term_score[index] = short_term.score;
        self.has_short_term[index] = f32::from(known.is_some());
        let was_counted = episode.outcome.margin(row.to_move).is_some();
        self.counted[index] =
            f32::from(label.map_or(was_counted, |label| !label.ownership.is_empty()));
        self.score[index] = score;
        self.is_taught[index] = f32::from(label.is_some_and(|label| label.is_estimate()));
        self.score_spread[index] = label.and_then(|label| label.score_spread).unwrap_or(0.0);
        self.lead[index] = lead;
    }

    fn fill_ownership(&mut self, index: usize, sample: &Sample) {
        let Sample { episode, symmetry, .. } = *sample;
        let row = sample.own_row();
        let mut owners = self.ownership.row_mut(index);
        let images = symmetry.images(episode.size).map(|image| image.index());
        if let Some(label) = &row.label {
            images.zip(&label.ownership).for_each(|(image, owner)| owners[image] = owner.to_f32());
        } else if episode.ownership.is_empty() {
            return;
        } else {
            let sign = row.to_move.sign();
            let for_mover = episode.ownership.iter().map(|&owner| sign * f32::from(owner));
            images.zip(for_mover).for_each(|(image, owner)| owners[image] = owner);
        }
        self.has_ownership[index] = self.counted[index];
    }
}

/// Writes a stored `policy` as it looks under a `symmetry`. The pass stays last.
fn write_policy(policy: &[f16], size: Size, symmetry: Symmetry, mut into: ArrayViewMut1<f32>) {
    let images = symmetry.images(size).map(|image| image.index()).chain([size.area()]);
    images.zip(policy).for_each(|(image, share)| into[image] = share.to_f32());
}
