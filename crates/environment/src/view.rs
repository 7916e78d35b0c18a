//! The ways in which a learner can be shown a position.

use kosumi_net::{Encoder, GLOBALS, PLANES, Query};
use kosumi_rules::{Color, Game};

use crate::flags::FlagTable;

/// What a position is shown as. Either view takes the side of the player to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// The inputs of Kosumi's nets, with liberties, ladders and settled areas.
    Features,
    /// AlphaGo Zero's planes: the mover's stones and the opponent's in each of the last positions,
    /// newest first, and then a plane that is 1 if Black is to move. It has no global inputs.
    Stones {
        /// The number of positions.
        history: usize,
    },
}

impl View {
    /// The number of its planes.
    pub fn planes(self) -> usize {
        match self {
            View::Features => PLANES,
            View::Stones { history } => 2 * history + 1,
        }
    }

    /// The number of its global inputs.
    pub fn globals(self) -> usize {
        match self {
            View::Features => GLOBALS,
            View::Stones { .. } => 0,
        }
    }
}

/// Writes the features of `game` into `planes`, which are all 0, and into `globals`.
pub(crate) fn write_features<T: Copy + From<bool>>(
    game: &Game,
    encoder: &mut Encoder,
    planes: &mut [T],
    globals: &mut [f32],
) {
    let features = encoder.encode(game, &Query::new(game));
    kosumi_net::unpack_planes(&features.planes, planes);
    globals.copy_from_slice(&features.globals);
}

/// Writes the stones of `game` into `planes`, which are all 0. Their number says how many positions.
pub(crate) fn write_stones<T: Copy + From<bool>>(
    game: &Game,
    table: &FlagTable<T>,
    planes: &mut [T],
) {
    let area = game.size().area();
    let mover = game.to_move();
    let (stones, color) = planes.split_at_mut(planes.len() - area);
    for (pair, moves_ago) in stones.chunks_exact_mut(2 * area).zip(0..=game.turn()) {
        let (board, _) = game.position_before(moves_ago);
        let (own, opponent) = pair.split_at_mut(area);
        table.write(board.stones(mover), own);
        table.write(board.stones(!mover), opponent);
    }
    color.fill(T::from(mover == Color::Black));
}
