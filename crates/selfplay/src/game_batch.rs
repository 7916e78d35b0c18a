//! Some of one thread's games, on boards of one size, whose positions go to the network together.

use std::time::{Duration, Instant};

use kosumi_net::Network;
use kosumi_player::{Batch, Cache};
use kosumi_rules::Size;

use crate::active_game::{ActiveGame, Request};
use crate::job::{FinishedGame, SelfPlayOutput};

/// The cache has this many entries for each visit of each game's search. That is enough, since a
/// search meets again mostly what the searches for the last two moves saw.
const CACHE_ENTRIES_PER_VISIT: usize = 8;
const MAX_CACHE_ENTRIES: usize = 1 << 15;
/// The seeds of a batch's networks lie this far apart, since those of threads differ in the low bits.
const SEED_STRIDE: u64 = 1 << 16;

/// Games that share an evaluator and a cache. Each has at most one request with the network.
pub(crate) struct GameBatch {
    size: Size,
    /// Whether its network is a teacher's, which it keeps when the student's changes.
    pub is_teachers: bool,
    /// The most games that it holds.
    capacity: usize,
    pub games: Vec<ActiveGame>,
    /// How many games its thread has begun since one last joined this batch.
    pub passed_by: u64,
    requests: Batch<Request>,
    cache: Cache,
    /// The visits of the searches that the cache is sized for.
    visits: u32,
    /// The seed of the symmetries under which the present network sees positions.
    seed: u64,
}

impl GameBatch {
    /// An empty batch, for games whose searches have so many `visits`.
    pub fn new(
        network: &dyn Network,
        size: Size,
        capacity: usize,
        visits: u32,
        seed: u64,
    ) -> GameBatch {
        let cache = new_cache(capacity, visits);
        let requests = Batch::new(network, cache.clone(), seed);
        GameBatch {
            size,
            is_teachers: false,
            capacity,
            games: Vec::new(),
            passed_by: 0,
            requests,
            cache,
            visits,
            seed,
        }
    }

    /// An empty batch for the games of a teacher with this `network`.
    pub fn for_teacher(network: &dyn Network, size: Size, capacity: usize, seed: u64) -> GameBatch {
        let mut batch = GameBatch::new(network, size, capacity, 0, seed);
        batch.is_teachers = true;
        batch.requests.set_ownership(true);
        batch
    }

    /// Whether this `game` can join it.
    pub fn has_room_for(&self, game: &ActiveGame) -> bool {
        self.size == game.size() && self.is_teachers == game.is_teachers() && !self.is_full()
    }

    /// Sends later requests to another `network`, and counts its evaluations from 0. All earlier
    /// requests must have been collected.
    ///
    /// The cache is kept unless the `visits` change. The old network's entries are written over
    /// within a few moves, and until then they save as many evaluations as any others.
    pub fn switch_to(&mut self, network: &dyn Network, visits: u32) {
        if visits != self.visits {
            self.cache = new_cache(self.capacity, visits);
            self.visits = visits;
        }
        self.seed = self.seed.wrapping_add(SEED_STRIDE);
        self.requests = Batch::new(network, self.cache.clone(), self.seed);
    }

    pub fn is_full(&self) -> bool {
        self.games.len() >= self.capacity
    }

    /// The number of positions that its present network has evaluated.
    pub fn evaluations(&self) -> u64 {
        self.requests.evaluations()
    }

    /// Takes each game to its next request, and sends all of those to the network. A game that ends
    /// leaves the batch and goes to `deliver`.
    pub fn submit(&mut self, played: &mut SelfPlayOutput, deliver: &mut dyn FnMut(FinishedGame)) {
        let began = Instant::now();
        let mut index = 0;
        while index < self.games.len() {
            match self.games[index].advance(index, &mut self.requests, &mut played.visits) {
                Some(outcome) => deliver(self.games.swap_remove(index).finish(outcome)),
                None => index += 1,
            }
        }
        played.outside_network += began.elapsed();
        self.requests.submit();
    }

    /// Waits for the network's answers, if there are requests, and gives each to its game.
    pub fn collect(&mut self, played: &mut SelfPlayOutput) {
        let mut first_answer = None;
        self.requests.collect(|Request { game_index, leaf }, evaluation| {
            first_answer.get_or_insert_with(Instant::now);
            self.games[game_index].answer(leaf, evaluation);
        });
        played.outside_network += first_answer.map_or(Duration::ZERO, |since| since.elapsed());
    }
}

/// A cache for so many `games`, whose searches have so many `visits`.
fn new_cache(games: usize, visits: u32) -> Cache {
    let entries = games * CACHE_ENTRIES_PER_VISIT * (visits as usize + 1);
    Cache::new(entries.min(MAX_CACHE_ENTRIES))
}
