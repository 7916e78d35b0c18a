//! `kosumi.match`.

use kosumi_evaluator::summary::MatchSummary;
use kosumi_evaluator::{Arena, Contestant, GameReport, match_records};
use kosumi_models::{Cpu, PlayerOptions, PlayerSpec};
use kosumi_rules::Setup;
use pyo3::prelude::*;
use serde_json::json;

use crate::arguments::{count, limit, seed_or_random, whole};
use crate::errors::exception;
use crate::game::Game;
use crate::net::Net;
use crate::threads::thread_count;
use crate::work::{Caller, wait_for};

#[derive(FromPyObject)]
pub enum Player {
    Net(Py<Net>),
    Named(String),
}

impl Player {
    fn contestant(
        &self,
        options: &PlayerOptions,
        setup: &Setup,
        seed: u64,
        caller: &Caller,
    ) -> PyResult<Contestant> {
        let size = setup.board.size();
        match self {
            Player::Net(net) => {
                let net = net.get();
                net.warn_if_unfamiliar(size, setup.rules, caller);
                let contestant = Contestant::network(&net.name, net.network(caller), options.limit);
                Ok(if options.resign { contestant.resigning() } else { contestant })
            }
            Player::Named(name) => {
                let spec = PlayerSpec::parse(name).map_err(exception)?;
                let mut entrant = spec.load(options, seed, &Cpu).map_err(exception)?;
                for warning in entrant.trained_on.unfamiliar_warnings(size, setup.rules) {
                    caller.warn(&format!("{name}: {warning}"));
                }
                Ok(entrant.contestant)
            }
        }
    }
}

/// A player, with its visits and its seconds for each move.
type Side = (Player, Option<i64>, Option<f64>);

/// The summary of a match as JSON, and its games as SGF. They are set up as `start` is.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn play_match(
    py: Python,
    sides: [Side; 2],
    start: Game,
    games: i64,
    opening_moves: Option<i64>,
    resign: bool,
    threads: Option<i64>,
    seed: Option<u64>,
) -> PyResult<(String, String)> {
    let threads = thread_count(threads)?;
    let mut arena = Arena::new(*start.0.setup(), count("games", games)?, seed_or_random(seed));
    if let Some(moves) = opening_moves {
        arena.opening_moves = whole("opening_moves", moves, 0..=u8::MAX.into())?;
    }
    wait_for(py, |caller| {
        let contestant = |index: usize| {
            let (player, visits, seconds) = &sides[index];
            let limit = limit(*visits, *seconds)?;
            let options = PlayerOptions { resign, ..PlayerOptions::new(limit) };
            // Two random nets of one size must differ.
            player.contestant(&options, &arena.setup, arena.seed ^ index as u64, caller)
        };
        let contestants = [&contestant(0)?, &contestant(1)?];
        let context = caller.context(threads, &|_| {})?;
        let abandon = || caller.is_cancelled();
        let played = context.install(|| arena.play_until(contestants, &abandon, |_| true));
        let played = played.map_err(exception)?;

        let names = contestants.map(Contestant::name);
        for (loser, reason) in played.games.iter().filter_map(GameReport::forfeit) {
            caller.warn(&format!("`{}` forfeits a game: {reason}", names[loser]));
        }
        let summary = MatchSummary::of(names.map(String::from), &played.score, None);
        Ok((json!(summary).to_string(), match_records(&played.games, names)))
    })
}
