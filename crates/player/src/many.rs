//! Searches of many positions at once.

use std::sync::Mutex;

use kosumi_net::Network;
use kosumi_rules::{Game, Move};

use crate::agent::Abandon;
use crate::analysis::Analysis;
use crate::cache::lock;
use crate::chooser::{Action, MoveChooser, Style};
use crate::player::{Player, PlayerOptions};
use crate::request::{Limit, Request};

/// So many games are searched at once on a device. Each asks for a position or two at a time, so it
/// takes many to fill a batch.
pub const GAMES_ON_A_DEVICE: usize = 64;

/// What a search of one position came to.
#[derive(Clone, Debug, PartialEq)]
pub struct Searched {
    /// The move that a match would play. It is the search's best, unless that passes too early or
    /// plays on too long.
    pub mv: Move,
    /// All that the search found.
    pub analysis: Analysis,
}

/// Searches each of some unfinished `games` up to the `limit`, unless that is abandoned. The
/// `threads` share a game only if there are fewer games than threads. Otherwise each result depends
/// on nothing but its game and the `seed`.
pub fn search_each(
    network: &dyn Network,
    games: &[Game],
    limit: Limit,
    threads: usize,
    seed: u64,
    abandon: Abandon,
) -> Option<Vec<Searched>> {
    let can_wait = network.device_batch().is_some() && limit.time.is_none();
    let at_once = games.len().min(if can_wait { GAMES_ON_A_DEVICE } else { threads }).max(1);
    let options = PlayerOptions::new(threads / at_once, seed).with_cache_for(limit);
    let request = Request { detailed: true, evens_komi: true, ..Request::new(limit) };
    let search = |game: &Game| {
        let mut player = Player::new(network, options);
        player.search(game, &request, abandon);
        let analysis = player.analysis().filter(|_| !abandon())?;
        match MoveChooser::new(seed).choose(&mut player, game, &request, Style::default()) {
            Action::Play(mv) => Some(Searched { mv, analysis }),
            Action::Resign => unreachable!("the default style never resigns"),
        }
    };

    let mut results = vec![None; games.len()];
    let waiting = Mutex::new(games.iter().zip(&mut results));
    let next = || lock(&waiting).next().filter(|_| !abandon());
    let work = || std::iter::from_fn(next).for_each(|(game, result)| *result = search(game));
    std::thread::scope(|scope| (0..at_once).for_each(|_| _ = scope.spawn(work)));
    results.into_iter().collect()
}
