//! One game of a match, from its opening to an agreed result.

use kosumi_player::referee;
use kosumi_rules::{ByColor, Color, Count, Ending, Game, Move, Outcome, Setup};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;

use crate::seat::{Action, Seat};

/// A game is adjudicated after this many moves for each point of the board.
const MOVES_PER_POINT: usize = 3;

/// A finished game.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GameReport {
    /// Its moves.
    pub game: Game,
    /// The first contestant's colour.
    pub first: Color,
    /// How it came out. A forfeit counts as a resignation.
    pub outcome: Outcome,
    /// How the loser failed, if that ended the game.
    pub forfeit: Option<String>,
}

/// A game after a few `moves` at random, on the third line or higher where the board has room.
pub(crate) fn opening(setup: Setup, moves: usize, rng: &mut Xoshiro256PlusPlus) -> Game {
    let (mut game, size) = (Game::new(setup), setup.board.size());
    let margin = (size.width().min(size.height()).saturating_sub(3) / 2).min(2);
    let is_central = |(x, y)| {
        (margin..size.width() - margin).contains(&x)
            && (margin..size.height() - margin).contains(&y)
    };
    for _ in 0..moves {
        let point = game
            .legal_points()
            .iter()
            .filter(|&point| is_central(size.coordinates(point)))
            .choose(rng);
        point.into_iter().for_each(|point| game.play_unchecked(Move::Play(point)));
    }
    game
}

/// Plays `game` to its end.
pub(crate) fn play(mut game: Game, first: Color, mut seats: ByColor<&mut dyn Seat>) -> GameReport {
    let (outcome, forfeit) = match finish(&mut game, &mut seats) {
        Ok(outcome) => (outcome, None),
        Err((loser, reason)) => (Outcome::Resignation { winner: !loser }, Some(reason)),
    };
    GameReport { game, first, outcome, forfeit }
}

fn finish(game: &mut Game, seats: &mut ByColor<&mut dyn Seat>) -> Result<Outcome, (Color, String)> {
    while game.ending().is_none() && game.turn() < MOVES_PER_POINT * game.size().area() {
        let mover = game.to_move();
        match seats[mover].act(game).map_err(|reason| (mover, reason))? {
            Action::Resign => return Ok(Outcome::Resignation { winner: !mover }),
            Action::Play(mv) => game.play(mv).map_err(|error| {
                (mover, format!("it played {}, but {error}", game.size().move_name(mv)))
            })?,
        }
    }
    if game.ending() == Some(Ending::Cycle) {
        return Ok(Outcome::NoResult);
    }
    if game.areas().settled() == game.size().all() {
        return Ok(game.score());
    }
    // A player with no opinion leaves every stone to the referee.
    let mut claim = |color| seats[color].dead_stones(game).map_err(|reason| (color, reason));
    let claims = match (claim(Color::Black)?, claim(Color::White)?) {
        (Some(black), Some(white)) => [black, white],
        _ => [Default::default(), game.board().occupied()],
    };
    Ok(Count::new(game, referee::arbitrate(game, claims)).outcome())
}
