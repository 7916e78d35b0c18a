//! Keeps every thread's tables full.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use kosumi_net::Network;
use kosumi_player::{Batch, Cache, Positions};
use kosumi_replay::Episode;
use kosumi_rules::{Game, Setup, Size};

use crate::table::{Table, Ticket};
use crate::{Mix, Settings};

/// A search meets again mostly what the searches for the last two moves saw.
const CACHE_ENTRIES_PER_VISIT: usize = 8;

/// A round of self-play.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// How a game begins, but for its komi, which varies around this one.
    pub setup: Setup,
    /// How games differ from that.
    pub mix: Mix,
    /// Where some begin instead.
    pub positions: Positions,
    /// How games are played.
    pub settings: Settings,
    /// Recorded in the rows, and the upper half of each game's id.
    pub generation: u32,
    /// With one thread, the same seed gives the same games.
    pub seed: u64,
    /// How many of the first games are returned move by move too.
    pub records: u64,
}

/// How far a job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tally {
    /// Games begun.
    pub started: u64,
    /// Games finished.
    pub games: u64,
    /// Their rows.
    pub rows: u64,
}

/// What a job made.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Played {
    /// Every game, in the order they began.
    pub episodes: Vec<Episode>,
    /// The first of them, move by move.
    pub records: Vec<Game>,
    /// The moves of all games.
    pub moves: u64,
    /// Games that were the same as an earlier one, move for move.
    pub repeats: u64,
    /// Positions that the network evaluated.
    pub evaluations: u64,
    /// Visits, with those that the cache or the rules answered.
    pub visits: u64,
    /// The time that threads spent on everything but the network, added up.
    pub outside_network: Duration,
}

#[derive(Default)]
struct Shared {
    tally: Tally,
    /// A hash of the moves of each game.
    lines: HashSet<u64>,
    finished: Vec<(u64, Episode, Option<Game>)>,
}

/// One thread's games on boards of one size, which share a batch.
struct Room {
    size: Size,
    seats: usize,
    tables: Vec<Table>,
    batch: Batch<Ticket>,
}

impl Job {
    /// A job on the one `setup`, that returns no records.
    pub fn new(setup: Setup, settings: Settings, generation: u32, seed: u64) -> Job {
        let (mix, positions) = Default::default();
        Job { setup, mix, positions, settings, generation, seed, records: 0 }
    }

    /// Plays on every thread of the current rayon pool. Before each new game `wants_more` is asked
    /// whether to begin it; games that have begun are always finished.
    pub fn play(&self, network: &dyn Network, wants_more: impl Fn(Tally) -> bool + Sync) -> Played {
        self.play_until(network, &AtomicBool::new(false), wants_more)
    }

    /// As [`Job::play`], but once `abandon` is set, the games in progress are dropped.
    pub fn play_until(
        &self,
        network: &dyn Network,
        abandon: &AtomicBool,
        wants_more: impl Fn(Tally) -> bool + Sync,
    ) -> Played {
        let shared = Mutex::new(Shared::default());
        let parts = rayon::broadcast(|thread| {
            self.work(network, thread.index(), &shared, abandon, &wants_more)
        });
        let mut played = Played::default();
        for part in parts {
            played.evaluations += part.evaluations;
            played.visits += part.visits;
            played.moves += part.moves;
            played.repeats += part.repeats;
            played.outside_network += part.outside_network;
        }
        let mut finished = shared.into_inner().expect("no thread panicked").finished;
        finished.sort_by_key(|(id, ..)| *id);
        for (_, episode, record) in finished {
            played.episodes.push(episode);
            played.records.extend(record);
        }
        played
    }

    /// Only a full room plays on while games may still begin, so that batches stay full on any mix.
    fn work(
        &self,
        network: &dyn Network,
        thread: usize,
        shared: &Mutex<Shared>,
        abandon: &AtomicBool,
        wants_more: impl Fn(Tally) -> bool,
    ) -> Played {
        let (mut rooms, mut played, mut is_open) = (Vec::<Room>::new(), Played::default(), true);
        while !abandon.load(Ordering::Relaxed) {
            let began = Instant::now();
            let mut next = rooms.iter().position(|room| room.tables.len() >= room.seats);
            // One new game a round, so that a few games still spread over all threads.
            if is_open && next.is_none() {
                let tally = &mut lock(shared).tally;
                is_open = wants_more(*tally);
                if is_open {
                    let table = Table::new(self, tally.started);
                    tally.started += 1;
                    let known = rooms.iter().position(|room| room.size == table.size());
                    let index = known.unwrap_or_else(|| {
                        rooms.push(self.room(network, table.size(), thread));
                        rooms.len() - 1
                    });
                    rooms[index].tables.push(table);
                    next = Some(index);
                }
            }
            played.outside_network += began.elapsed();
            match next.or_else(|| rooms.iter().position(|room| !room.tables.is_empty())) {
                Some(index) => self.round(&mut rooms[index], shared, &mut played),
                None => break,
            }
        }
        Played { evaluations: rooms.iter().map(|room| room.batch.evaluations()).sum(), ..played }
    }

    fn room(&self, network: &dyn Network, size: Size, thread: usize) -> Room {
        let seats = Batch::best_len(size).min(8);
        let cache_entries =
            (seats * CACHE_ENTRIES_PER_VISIT * (self.settings.visits as usize + 1)).min(1 << 15);
        let batch = Batch::new(network, Cache::new(cache_entries), self.seed ^ thread as u64);
        Room { size, seats, tables: Vec::new(), batch }
    }

    /// Takes each game in the `room` to its next question for the network, and answers them all.
    fn round(&self, room: &mut Room, shared: &Mutex<Shared>, played: &mut Played) {
        let (Room { tables, batch, .. }, began, mut seat) = (room, Instant::now(), 0);
        while seat < tables.len() {
            let Some(outcome) = tables[seat].advance(seat, batch, &mut played.visits) else {
                seat += 1;
                continue;
            };
            let (id, episode, game) = tables.swap_remove(seat).finish(outcome);
            let mut shared = lock(shared);
            let line = shared.lines.hasher().hash_one(game.moves().collect::<Vec<_>>());
            played.repeats += u64::from(!shared.lines.insert(line));
            played.moves += game.turn() as u64;
            shared.tally.games += 1;
            shared.tally.rows += episode.rows() as u64;
            let is_recorded = id & u64::from(u32::MAX) < self.records;
            shared.finished.push((id, episode, is_recorded.then_some(game)));
        }
        played.outside_network += began.elapsed();
        let mut answering = None;
        batch.flush(|(seat, leaf), evaluation| {
            answering.get_or_insert_with(Instant::now);
            tables[seat].answer(leaf, evaluation);
        });
        played.outside_network += answering.map_or(Duration::ZERO, |since| since.elapsed());
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().expect("no thread panicked")
}
