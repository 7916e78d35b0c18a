//! Openings that no player chose, which make games differ.

use kosumi_rules::{Game, Move, Setup};
use rand::Rng;
use rand::seq::IteratorRandom;

/// The moves keep off this many lines at each edge, where the board has room.
const MARGIN: usize = 2;

/// A game after a few `moves` at random, on the third line or higher where the board has room.
pub fn random_opening(setup: Setup, moves: usize, rng: &mut impl Rng) -> Game {
    let mut game = Game::new(setup);
    let size = game.size();
    let margin = (size.width().min(size.height()).saturating_sub(3) / 2).min(MARGIN);
    let is_central = |(x, y)| {
        (margin..size.width() - margin).contains(&x)
            && (margin..size.height() - margin).contains(&y)
    };
    for _ in 0..moves {
        let central =
            game.legal_points().iter().filter(|&point| is_central(size.coordinates(point)));
        if let Some(point) = central.choose(rng) {
            game.play_unchecked(Move::Play(point));
        }
    }
    game
}
