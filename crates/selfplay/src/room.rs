//! One thread's games on boards of one size, which share a batch.

use std::time::{Duration, Instant};

use kosumi_net::Network;
use kosumi_player::{Batch, Cache};
use kosumi_rules::{Outcome, Size};

use crate::Played;
use crate::table::{Table, Ticket};

/// A search meets again mostly what the searches for the last two moves saw.
const CACHE_ENTRIES_PER_VISIT: usize = 8;

pub(crate) struct Room {
    pub size: Size,
    seats: usize,
    pub tables: Vec<Table>,
    batch: Batch<Ticket>,
}

impl Room {
    pub fn new(network: &dyn Network, size: Size, seats: usize, visits: u32, seed: u64) -> Room {
        let cache_entries = (seats * CACHE_ENTRIES_PER_VISIT * (visits as usize + 1)).min(1 << 15);
        let batch = Batch::new(network, Cache::new(cache_entries), seed);
        Room { size, seats, tables: Vec::new(), batch }
    }

    pub fn is_full(&self) -> bool {
        self.tables.len() >= self.seats
    }

    pub fn evaluations(&self) -> u64 {
        self.batch.evaluations()
    }

    /// Takes each game to its next question, and sends them all to the network. A game that ends
    /// goes to `finish`.
    pub fn ask(&mut self, played: &mut Played, finish: impl Fn(Table, Outcome, &mut Played)) {
        let (Room { tables, batch, .. }, began, mut seat) = (self, Instant::now(), 0);
        while seat < tables.len() {
            match tables[seat].advance(seat, batch, &mut played.visits) {
                Some(outcome) => finish(tables.swap_remove(seat), outcome, played),
                None => seat += 1,
            }
        }
        played.outside_network += began.elapsed();
        batch.submit();
    }

    /// Waits for the answers, if there are questions.
    pub fn hear(&mut self, played: &mut Played) {
        let mut answering = None;
        self.batch.collect(|(seat, leaf), evaluation| {
            answering.get_or_insert_with(Instant::now);
            self.tables[seat].answer(leaf, evaluation);
        });
        played.outside_network += answering.map_or(Duration::ZERO, |since| since.elapsed());
    }
}
