//! A network's raw outputs for a batch of positions.

use std::ops::Range;

use kosumi_rules::Size;

use crate::evaluation::Value;
use crate::query::softmax;

/// The number of ways a game can end for the side to move: a win, a loss, and no result.
pub const OUTCOMES: usize = 3;

/// The value head's outputs for one position, for the side to move, with scores in points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RawValue {
    /// The logits of a win, a loss and no result.
    pub outcome_logits: [f32; OUTCOMES],
    /// The mean of the final margin, if the game has a result.
    pub score: f32,
    /// The standard deviation of that margin.
    pub score_spread: f32,
    /// The change of komi that would make the game even.
    pub lead: f32,
    /// How unsure the net is, if it has those outputs.
    pub uncertainty: Option<Uncertainty>,
}

impl RawValue {
    /// The chances of a win, a loss and no result, under rules that may have no room for the last.
    pub(crate) fn chances(&self, allows_no_result: bool) -> [f32; OUTCOMES] {
        let mut chances = self.outcome_logits;
        if !allows_no_result {
            let [.., no_result] = &mut chances;
            *no_result = f32::NEG_INFINITY;
        }
        softmax(&mut chances, |chance| chance);
        chances
    }

    /// The value of the position, under rules that may allow a game to end with no result.
    pub fn value(&self, allows_no_result: bool) -> Value {
        self.value_given(self.chances(allows_no_result))
    }

    pub(crate) fn value_given(&self, [win, loss, no_result]: [f32; OUTCOMES]) -> Value {
        // The raw scores are those of a game that has a result. One without counts as 0 points.
        let has_result = 1.0 - no_result;
        Value { win, loss, score: has_result * self.score, lead: has_result * self.lead }
    }
}

/// How unsure a network is of a position. An error is the root mean square of how far the searches
/// of the next few moves will be from what the network says now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Uncertainty {
    /// How long the game stays open. Only KataGo trains this.
    pub time: f32,
    /// The error of the chance of winning minus that of losing.
    pub value_error: f32,
    /// The error of the score, in points.
    pub score_error: f32,
}

/// A network's outputs for a batch, in the orientation of its inputs.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    /// The logits of the policy, `[position][point, then pass]`.
    pub policy_logits: Vec<f32>,
    /// The same for the optimistic policy. It is empty if the net has none.
    pub optimistic_logits: Vec<f32>,
    /// Ownership for the side to move, before a tanh, `[position][point]`.
    pub ownership_logits: Vec<f32>,
    /// The value head's other outputs, one for each position.
    pub values: Vec<RawValue>,
}

impl Outputs {
    /// Outputs with no opinion, for `len` positions on boards of this `size`.
    pub fn blank(len: usize, size: Size) -> Outputs {
        Outputs {
            policy_logits: vec![0.0; len * (size.area() + 1)],
            optimistic_logits: Vec::new(),
            ownership_logits: vec![0.0; len * size.area()],
            values: vec![RawValue::default(); len],
        }
    }

    /// Adds the outputs of an `other` batch of the same network.
    pub fn append(&mut self, other: &Outputs) {
        self.policy_logits.extend(&other.policy_logits);
        self.optimistic_logits.extend(&other.optimistic_logits);
        self.ownership_logits.extend(&other.ownership_logits);
        self.values.extend(&other.values);
    }

    /// Empties the buffer and keeps its memory.
    pub fn clear(&mut self) {
        self.policy_logits.clear();
        self.optimistic_logits.clear();
        self.ownership_logits.clear();
        self.values.clear();
    }

    /// A copy of the outputs for some `positions`.
    pub fn part(&self, positions: Range<usize>) -> Outputs {
        let of = |all: &[f32]| {
            let len = all.len() / self.values.len();
            all[positions.start * len..positions.end * len].to_vec()
        };
        Outputs {
            policy_logits: of(&self.policy_logits),
            optimistic_logits: of(&self.optimistic_logits),
            ownership_logits: of(&self.ownership_logits),
            values: self.values[positions.clone()].to_vec(),
        }
    }

    /// One position's policy logits.
    pub fn policy(&self, index: usize) -> &[f32] {
        self.row(&self.policy_logits, index)
    }

    /// One position's optimistic logits, which are none if the net has no such policy.
    pub fn optimistic_policy(&self, index: usize) -> &[f32] {
        self.row(&self.optimistic_logits, index)
    }

    /// One position's ownership logits.
    pub fn ownership(&self, index: usize) -> &[f32] {
        self.row(&self.ownership_logits, index)
    }

    /// The numbers of the position at this `index`, among those of `all` positions.
    fn row<'a>(&self, all: &'a [f32], index: usize) -> &'a [f32] {
        let len = all.len() / self.values.len();
        &all[index * len..][..len]
    }
}
