//! One game of a match, from its opening to an agreed result.

use kosumi_player::{Abandon, Action, Agent, referee};
use kosumi_rules::{ByColor, Color, Count, Ending, Game, Outcome, PointSet, Verdict};

/// A game is adjudicated after this many moves for each point of the board.
const MOVES_PER_POINT: usize = 3;

/// A finished game.
#[derive(Clone, Debug)]
pub struct GameReport {
    /// Its moves.
    pub game: Game,
    /// The first contestant's colour.
    pub first: Color,
    /// How it ended.
    pub end: GameEnd,
}

/// How a game of a match ended.
#[derive(Clone, Debug)]
pub enum GameEnd {
    /// It was counted, with these stones dead and in seki.
    Counted(Verdict),
    /// This colour resigned.
    Resigned(Color),
    /// A cycle made it void.
    Void,
    /// A program failed, so it says nothing of anyone's strength.
    Forfeit {
        /// The program's colour.
        by: Color,
        /// How it failed.
        reason: String,
    },
}

impl GameReport {
    /// How the game came out, unless it was forfeited.
    pub fn outcome(&self) -> Option<Outcome> {
        match self.end {
            GameEnd::Counted(verdict) => Some(Count::new(&self.game, verdict).outcome()),
            GameEnd::Resigned(loser) => Some(Outcome::Resignation { winner: !loser }),
            GameEnd::Void => Some(Outcome::NoResult),
            GameEnd::Forfeit { .. } => None,
        }
    }

    /// Which contestant forfeited, 0 for the first, and how.
    pub fn forfeit(&self) -> Option<(usize, &str)> {
        match &self.end {
            GameEnd::Forfeit { by, reason } => Some((usize::from(*by != self.first), reason)),
            _ => None,
        }
    }
}

/// Plays `game` to its end, unless it is abandoned first.
pub(crate) fn play(
    mut game: Game,
    first: Color,
    mut agents: ByColor<&mut dyn Agent>,
    abandon: Abandon,
) -> Option<GameReport> {
    let end = finish(&mut game, &mut agents, abandon).unwrap_or_else(Forfeit::into_end);
    (!abandon()).then_some(GameReport { game, first, end })
}

/// An agent's failure.
struct Forfeit {
    by: Color,
    reason: String,
}

impl Forfeit {
    fn new(by: Color, reason: impl ToString) -> Forfeit {
        Forfeit { by, reason: reason.to_string() }
    }

    fn into_end(self) -> GameEnd {
        GameEnd::Forfeit { by: self.by, reason: self.reason }
    }
}

fn finish(
    game: &mut Game,
    agents: &mut ByColor<&mut dyn Agent>,
    abandon: Abandon,
) -> Result<GameEnd, Forfeit> {
    while game.ending().is_none() && game.turn() < MOVES_PER_POINT * game.size().area() {
        if abandon() {
            return Ok(GameEnd::Void);
        }
        let mover = game.to_move();
        match agents[mover].act(game, abandon).map_err(|error| Forfeit::new(mover, error))? {
            Action::Resign => return Ok(GameEnd::Resigned(mover)),
            Action::Play(mv) => game.play(mv).map_err(|error| {
                Forfeit::new(mover, format!("it played {}, but {error}", game.size().move_name(mv)))
            })?,
        }
    }
    if game.ending() == Some(Ending::Cycle) {
        return Ok(GameEnd::Void);
    }
    Ok(GameEnd::Counted(agree(game, agents, abandon)?))
}

/// Asks both agents for the dead stones, unless the rules or Benson's proof leave no doubt.
fn agree(
    game: &Game,
    agents: &mut ByColor<&mut dyn Agent>,
    abandon: Abandon,
) -> Result<Verdict, Forfeit> {
    if !game.rules().removes_dead_stones() {
        return Ok(Verdict::with_dead(game.board(), PointSet::EMPTY));
    }
    if game.areas().settled() == game.size().all() {
        return Ok(referee::verdict(game, PointSet::EMPTY));
    }
    let mut claim = |color| {
        agents[color].dead_stones(game, abandon).map_err(|error| Forfeit::new(color, error))
    };
    let claims = match (claim(Color::Black)?, claim(Color::White)?) {
        (Some(black), Some(white)) => [black, white],
        // A player with no opinion leaves every stone to the referee.
        _ => [PointSet::EMPTY, game.board().occupied()],
    };
    Ok(referee::arbitrate(game, claims))
}
