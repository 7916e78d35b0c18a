//! One place in an environment, which holds one game after another.

use kosumi_net::Value;
use kosumi_rules::{Game, Move, PointSet};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// What a move led to, for the player who made it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transition {
    /// Whether it ended the game, so that a new one has begun.
    pub is_done: bool,
    /// Whether that was only because the game had reached its limit of moves.
    pub is_truncated: bool,
    /// 1 for a win, -1 for a loss, and otherwise 0.
    pub reward: f32,
    /// The final margin in points, or 0 if the game was not counted.
    pub score: f32,
}

#[derive(Clone)]
pub(crate) struct Slot {
    pub game: Game,
    /// The points at which the side to move may play.
    pub legal: PointSet,
    /// What the last move led to.
    pub transition: Transition,
    /// The last game that ended here.
    pub finished: Option<Game>,
    rng: Xoshiro256PlusPlus,
}

impl Slot {
    pub fn new(game: Game, seed: u64) -> Slot {
        Slot {
            legal: game.legal_points(),
            game,
            transition: Transition::default(),
            finished: None,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        }
    }

    pub fn restart(&mut self) {
        self.game.rewind_to(0);
        self.legal = self.game.legal_points();
        self.transition = Transition::default();
    }

    /// Plays a legal move. A game that reaches `max_moves` is scored as it stands.
    pub fn play(&mut self, mv: Move, max_moves: usize) {
        let mover = self.game.to_move();
        self.game.play_unchecked(mv);
        let is_too_long = self.game.turn() >= max_moves;
        let outcome = self.game.outcome().or_else(|| is_too_long.then(|| self.game.score()));
        let Some(outcome) = outcome else {
            self.legal = self.game.legal_points();
            self.transition = Transition::default();
            return;
        };
        let is_truncated = self.game.ending().is_none();
        self.finished = Some(self.game.clone());
        self.restart();
        let value = Value::of_outcome(outcome, mover);
        self.transition = Transition {
            is_done: true,
            is_truncated,
            reward: value.expected_result(),
            score: value.score,
        };
    }

    /// Any legal move, with the pass as likely as each of the others.
    pub fn random_move(&mut self) -> Move {
        let place = self.rng.random_range(0..=self.legal.len());
        self.legal.iter().nth(place).map_or(Move::Pass, Move::Play)
    }
}
