//! Who plays in a match.

use std::sync::Arc;
use std::time::Duration;

use kosumi_net::Network;
use kosumi_player::{Limit, Options, Player};
use kosumi_rules::{Game, Move, PointSet, Setup};

use crate::program::Program;

/// A network or a program. Each thread of a match makes its own instance.
#[derive(Clone)]
pub struct Contestant {
    name: String,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Network(Arc<dyn Network>, Limit),
    Program(Vec<String>, Duration),
}

/// A contestant that cannot play at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("player `{name}`: {reason}")]
pub struct ContestantError {
    name: String,
    reason: String,
}

impl Contestant {
    /// A network that searches each move up to `limit`, and never resigns.
    pub fn network(name: impl Into<String>, network: Arc<dyn Network>, limit: Limit) -> Contestant {
        Contestant { name: name.into(), kind: Kind::Network(network, limit) }
    }

    /// A GTP program. Its `command_line` is split as a shell would split it, but no shell runs it.
    /// It forfeits a game if it takes longer than `patience` over one command.
    pub fn program(command_line: &str, patience: Duration) -> Result<Contestant, ContestantError> {
        let name = format!("gtp:{command_line}");
        match shlex::split(command_line).filter(|words| !words.is_empty()) {
            Some(words) => Ok(Contestant { name, kind: Kind::Program(words, patience) }),
            None => Err(ContestantError {
                name,
                reason: "its command line is empty or has an unclosed quote".into(),
            }),
        }
    }

    /// Its name in results and records.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it can begin a game from `setup`. A program is started to see.
    pub fn check(&self, setup: &Setup) -> Result<(), ContestantError> {
        self.sit(&mut None, setup, 0).map(drop)
    }

    pub(crate) fn is_program(&self) -> bool {
        matches!(self.kind, Kind::Program(..))
    }

    /// Makes `seat` ready for a game from `setup`. A running program is kept, if there is one.
    pub(crate) fn sit<'a>(
        &self,
        seat: &'a mut Option<Box<dyn Seat>>,
        setup: &Setup,
        seed: u64,
    ) -> Result<&'a mut dyn Seat, ContestantError> {
        let fail = |reason| ContestantError { name: self.name.clone(), reason };
        let mut ready: Box<dyn Seat> = match (&self.kind, seat.take()) {
            (Kind::Network(network, limit), _) => {
                let mut options = Options::new(1, seed);
                options.cache_entries =
                    options.cache_entries.min(limit.visits.saturating_mul(16) as usize);
                Box::new(Searcher { player: Player::new(&**network, options), limit: *limit })
            }
            (Kind::Program(..), Some(running)) => running,
            (Kind::Program(words, patience), None) => {
                Box::new(Program::start(words, *patience).map_err(fail)?)
            }
        };
        ready.begin(setup).map_err(fail)?;
        Ok(&mut **seat.insert(ready))
    }
}

pub(crate) enum Action {
    Play(Move),
    Resign,
}

/// A contestant at the board. An error says how it failed.
pub(crate) trait Seat {
    fn begin(&mut self, setup: &Setup) -> Result<(), String>;

    fn act(&mut self, game: &Game) -> Result<Action, String>;

    /// Its opinion of a finished game, if it has one.
    fn dead_stones(&mut self, game: &Game) -> Result<Option<PointSet>, String>;
}

struct Searcher {
    player: Player,
    limit: Limit,
}

impl Seat for Searcher {
    fn begin(&mut self, _: &Setup) -> Result<(), String> {
        Ok(())
    }

    fn act(&mut self, game: &Game) -> Result<Action, String> {
        Ok(Action::Play(self.player.choose(game, self.limit)))
    }

    fn dead_stones(&mut self, game: &Game) -> Result<Option<PointSet>, String> {
        Ok(Some(self.player.survey(game).dead))
    }
}
