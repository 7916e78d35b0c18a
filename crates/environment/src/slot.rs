//! One place in an environment, which holds one game after another.

use kosumi_net::Value;
use kosumi_rules::{Game, Move, PointSet, Size};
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
    /// The moves of the last game that ended here, if any has.
    finished: Vec<Move>,
    /// The stones in atari.
    ataris: PointSet,
    rng: Xoshiro256PlusPlus,
}

impl Slot {
    pub fn new(game: Game, seed: u64) -> Slot {
        Slot {
            legal: game.legal_points(),
            ataris: game.board().liberties().one,
            game,
            transition: Transition::default(),
            finished: Vec::new(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        }
    }

    pub fn restart(&mut self) {
        self.game.rewind_to(0);
        self.ataris = self.game.board().liberties().one;
        self.legal = self.game.legal_points();
        self.transition = Transition::default();
    }

    /// Plays a legal move. A game that reaches `max_moves` is scored as it stands.
    pub fn play(&mut self, mv: Move, max_moves: usize) {
        let mover = self.game.to_move();
        let before = self.game.board().occupied();
        self.game.play_unchecked(mv);
        let is_too_long = self.game.turn() >= max_moves;
        let outcome = self.game.outcome().or_else(|| is_too_long.then(|| self.game.score()));
        let Some(outcome) = outcome else {
            let board = self.game.board();
            let changed = (before - board.occupied()) | (board.occupied() - before);
            self.ataris = board.ataris_after(self.ataris, changed);
            self.legal = self.game.legal_points_given(self.ataris, self.game.ko_bans(self.ataris));
            self.transition = Transition::default();
            return;
        };
        let is_truncated = self.game.ending().is_none();
        self.finished = self.game.moves().map(|(_, mv)| mv).collect();
        self.restart();
        let value = Value::of_outcome(outcome, mover);
        self.transition = Transition {
            is_done: true,
            is_truncated,
            reward: value.expected_result(),
            score: value.score,
        };
    }

    /// The last game that ended here, if any has.
    pub fn finished_game(&self) -> Option<Game> {
        let mut game = Game::new(*self.game.setup());
        self.finished.iter().for_each(|&mv| game.play_unchecked(mv));
        (game.turn() > 0).then_some(game)
    }

    /// The action of any legal move on this board, with the pass as likely as each of the others.
    pub fn random_action(&mut self, size: Size) -> usize {
        loop {
            let action = self.rng.random_range(0..=size.area() as u32) as usize;
            if size.move_at(action).and_then(Move::point).is_none_or(|at| self.legal.contains(at)) {
                return action;
            }
        }
    }
}
