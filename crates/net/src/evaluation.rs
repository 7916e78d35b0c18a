//! What the network thinks of a position.

use std::ops::Neg;

use kosumi_rules::{Color, Move, Outcome};

use crate::outputs::Uncertainty;

/// How good a position is for one player. Negating it gives the other player's view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Value {
    /// The chance of winning. A draw counts as half a win and half a loss.
    pub win: f32,
    /// The chance of losing. What these two leave over is the chance of no result.
    pub loss: f32,
    /// The expected final margin in points, komi included.
    pub score: f32,
    /// The change of komi that would make the game even.
    pub lead: f32,
}

impl Value {
    /// The value of a finished game for `player`.
    pub fn of_outcome(outcome: Outcome, player: Color) -> Value {
        let (win, loss) = match outcome.winner() {
            Some(winner) => (f32::from(winner == player), f32::from(winner != player)),
            None if outcome == Outcome::NoResult => (0.0, 0.0),
            None => (0.5, 0.5),
        };
        let score = outcome.margin(player).unwrap_or(0.0);
        Value { win, loss, score, lead: score }
    }

    /// The chance of winning minus that of losing, from -1 to 1.
    pub fn expected_result(self) -> f32 {
        self.win - self.loss
    }

    /// The chance of winning, from 0 to 1. A game with no result counts as half a win.
    pub fn win_rate(self) -> f32 {
        ((1.0 + self.expected_result()) / 2.0).clamp(0.0, 1.0)
    }
}

impl Neg for Value {
    type Output = Value;

    fn neg(self) -> Value {
        Value { win: self.loss, loss: self.win, score: -self.score, lead: -self.lead }
    }
}

/// The network's view of a position, for the side to move.
#[derive(Debug, Default, PartialEq)]
pub struct Evaluation {
    /// Every legal move with its probability: points in index order, then the pass.
    pub policy: Vec<(Move, f32)>,
    /// For each of those moves, its logit under the optimistic policy. Empty if the net has none.
    pub optimistic_logits: Vec<f32>,
    /// The chances and the expected score.
    pub value: Value,
    /// The expected square of the final margin, in points squared.
    pub score_square: f32,
    /// For each point, from -1 (the opponent's) to 1 (the mover's). Empty unless asked for.
    pub ownership: Vec<f32>,
    /// How unsure the net is, if it can tell.
    pub uncertainty: Option<Uncertainty>,
}

impl Evaluation {
    /// An evaluation with only a `policy` and a `value`, for a test or a stand-in network.
    pub fn new(policy: Vec<(Move, f32)>, value: Value) -> Evaluation {
        Evaluation { policy, value, ..Evaluation::default() }
    }

    /// Every legal move with its probability under the optimistic policy, if the net has one.
    pub fn optimistic_policy(&self) -> Option<impl Iterator<Item = (Move, f32)> + Clone> {
        let logits = self.optimistic_logits.iter().copied();
        let highest = logits.clone().reduce(f32::max)?;
        let odds = logits.map(move |logit| (logit - highest).exp());
        let total: f32 = odds.clone().sum();
        Some(self.policy.iter().zip(odds).map(move |(&(mv, _), odds)| (mv, odds / total)))
    }

    /// The standard deviation of the final margin, in points.
    pub fn score_spread(&self) -> f32 {
        (self.score_square - self.value.score.powi(2)).max(0.0).sqrt()
    }
}

impl Clone for Evaluation {
    fn clone(&self) -> Evaluation {
        let mut copy = Evaluation::default();
        copy.clone_from(self);
        copy
    }

    /// Keeps the vectors' memory, so that filling a cache allocates nothing once it is warm.
    fn clone_from(&mut self, other: &Evaluation) {
        self.policy.clone_from(&other.policy);
        self.optimistic_logits.clone_from(&other.optimistic_logits);
        self.ownership.clone_from(&other.ownership);
        self.value = other.value;
        self.score_square = other.score_square;
        self.uncertainty = other.uncertainty;
    }
}
