//! A contestant at the board, and the kinds that need no other program.

use kosumi_player::{Limit, Player};
use kosumi_rules::{Game, Move, PointSet, Setup};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;

/// A net that may resign does so once it has expected a result this bad for so many moves in a row.
const HOPELESS: (f32, u32) = (-0.96, 3);

pub(crate) enum Action {
    Play(Move),
    Resign,
}

/// An error says how the contestant failed.
pub(crate) trait Seat {
    fn begin(&mut self, _setup: &Setup) -> Result<(), String> {
        Ok(())
    }

    fn act(&mut self, game: &Game) -> Result<Action, String>;

    /// Its opinion of a finished game, if it has one.
    fn dead_stones(&mut self, _game: &Game) -> Result<Option<PointSet>, String> {
        Ok(None)
    }
}

pub(crate) struct Searcher {
    pub player: Player,
    pub limit: Limit,
    pub resigns: bool,
    pub hopeless_moves: u32,
}

impl Seat for Searcher {
    fn act(&mut self, game: &Game) -> Result<Action, String> {
        let mv = self.player.choose(game, self.limit);
        let is_hopeless = self.resigns && self.player.outlook().expected_result() < HOPELESS.0;
        self.hopeless_moves = if is_hopeless { self.hopeless_moves + 1 } else { 0 };
        Ok(if self.hopeless_moves >= HOPELESS.1 { Action::Resign } else { Action::Play(mv) })
    }

    fn dead_stones(&mut self, game: &Game) -> Result<Option<PointSet>, String> {
        Ok(Some(self.player.survey(game).dead))
    }
}

/// Plays any legal move that does not fill one of its eyes, and passes when there is none.
pub(crate) struct Dice(pub Xoshiro256PlusPlus);

impl Seat for Dice {
    fn act(&mut self, game: &Game) -> Result<Action, String> {
        let board = game.board();
        let open = board.around(game.size().all() - board.stones(game.to_move()));
        let point = (game.legal_points() & open).iter().choose(&mut self.0);
        Ok(Action::Play(point.map_or(Move::Pass, Move::Play)))
    }
}
