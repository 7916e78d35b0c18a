//! A worker's shards, from when they are played until the run has taken them in.

use std::collections::VecDeque;

use kosumi_store::Store;

use super::parcel::Parcel;
use crate::Error;
use crate::stages::Made;

#[derive(Default)]
pub(super) struct Outbox {
    /// A shard keeps its name through every try, so the run knows one that arrives twice.
    unsent: VecDeque<(String, Vec<u8>, Made)>,
    /// The names and the rows of those that were still in the run's inbox at the last look.
    waiting: VecDeque<(String, u64)>,
    sent: Made,
}

impl Outbox {
    pub fn add(&mut self, parcel: &Parcel) -> Result<(), Error> {
        let (name, games) = (parcel.fresh_name(), parcel.episodes.len() as u64);
        let made = Made { games, rows: parcel.rows(), evaluations: parcel.label.evaluations };
        if games > 0 {
            let bytes = parcel.to_bytes().map_err(|cause| Error::file(&name, cause))?;
            self.unsent.push_back((name, bytes, made));
        }
        Ok(())
    }

    /// Sends all that it holds, oldest first, up to the first failure.
    pub fn send(&mut self, store: &Store) -> Result<(), Error> {
        while let Some((name, bytes, made)) = self.unsent.front() {
            store.put(name, bytes)?;
            self.waiting.push_back((name.clone(), made.rows));
            self.sent.games += made.games;
            self.sent.rows += made.rows;
            self.sent.evaluations += made.evaluations;
            self.unsent.pop_front();
        }
        while let Some((name, _)) = self.waiting.front()
            && !store.contains(name)?
        {
            self.waiting.pop_front();
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.unsent.is_empty()
    }

    pub fn sent(&self) -> Made {
        self.sent
    }

    /// The rows that have been played and not yet taken in.
    pub fn rows_ahead(&self) -> u64 {
        let unsent = self.unsent.iter().map(|(.., made)| made.rows);
        unsent.chain(self.waiting.iter().map(|&(_, rows)| rows)).sum()
    }
}
