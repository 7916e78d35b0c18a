//! A collection as shuffled batches, for a trainer that is not Kosumi's own.

use std::collections::VecDeque;
use std::sync::Arc;

use kosumi_replay::{Episode, TrainingBatch, is_held_out};
use kosumi_rules::{Size, Symmetry};
use kosumi_runs::FileError;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use crate::collection::{Collection, Entry};
use crate::counts::DataCounts;
use crate::files::Observer;

/// Which games a pass takes. A game's id decides, so it is on the same side in every collection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    /// Every game.
    All,
    /// Those that are left once this share is held out.
    Training(f32),
    /// This share of the games.
    HeldOut(f32),
}

impl Split {
    fn takes(self, id: u64) -> bool {
        match self {
            Split::All => true,
            Split::Training(share) => !is_held_out(id, share),
            Split::HeldOut(share) => is_held_out(id, share),
        }
    }
}

/// A collection that has been counted, and that any number of [passes](Pass) can read.
pub struct Loader {
    /// What the collection holds, and what was left out of it.
    pub counts: DataCounts,
    collection: Collection,
    /// About so many rows are shuffled together.
    buffer: u64,
    /// Every game, if they fit in the buffer.
    resident: Option<Vec<Arc<Episode>>>,
}

impl Loader {
    /// Counts the `collection`, as far as the `observer` lets it.
    pub fn new(
        mut collection: Collection,
        buffer: u64,
        observer: Observer,
    ) -> Result<Loader, FileError> {
        let mut counts = collection.left_out;
        let mut entries = Some(Vec::new());
        for index in (0..collection.parts()).take_while(|_| !(observer.is_cancelled)()) {
            let part = collection.part(index)?;
            counts += part.counts;
            entries = entries.filter(|_| counts.rows <= buffer);
            if let Some(entries) = &mut entries {
                entries.extend(part.entries);
            }
        }
        Ok(Loader { counts, collection, buffer, resident: entries.map(episodes) })
    }
}

fn episodes(entries: Vec<Entry>) -> Vec<Arc<Episode>> {
    entries.into_par_iter().map(|entry| Arc::new(entry.into_episode())).collect()
}

/// How a pass makes its batches.
#[derive(Clone, Copy, Debug)]
pub struct PassOptions {
    /// The rows in a batch. The last batch on each board size may have fewer.
    pub batch: usize,
    /// Which games it takes.
    pub split: Split,
    /// It takes only this part of so many of those, as one of several workers does.
    pub shard: (u64, u64),
    /// Whether each row is turned by a random symmetry.
    pub augments: bool,
    /// The seed fixes the order and the symmetries.
    pub seed: u64,
}

impl PassOptions {
    fn takes(&self, id: u64) -> bool {
        let (shard, shards) = self.shard;
        self.split.takes(id) && id % shards == shard
    }
}

/// A game, and the index of one of its rows.
type Place = (Arc<Episode>, usize);

/// Every row of a [`Loader`] once, in a random order. The rows of a batch have one board size.
pub struct Pass {
    options: PassOptions,
    rng: Xoshiro256PlusPlus,
    /// The parts that have not been read, in a random order.
    parts: Vec<usize>,
    /// The games that are left of the part that was read last.
    waiting: Vec<Entry>,
    /// The rows that are in memory and in no batch yet.
    loose: Vec<Place>,
    batches: VecDeque<Vec<Place>>,
}

impl Pass {
    /// A pass over the `loader`, which must be given to every later call.
    pub fn new(loader: &Loader, options: PassOptions) -> Pass {
        let mut pass = Pass {
            options,
            rng: Xoshiro256PlusPlus::seed_from_u64(options.seed),
            parts: Vec::new(),
            waiting: Vec::new(),
            loose: Vec::new(),
            batches: VecDeque::new(),
        };
        if let Some(resident) = &loader.resident {
            pass.loosen(resident.iter().filter(|game| options.takes(game.id())).cloned());
        } else {
            pass.parts = (0..loader.collection.parts()).collect();
            pass.parts.shuffle(&mut pass.rng);
        }
        pass
    }

    /// The next batch, unless every row has been given.
    pub fn next(&mut self, loader: &mut Loader) -> Result<Option<TrainingBatch>, FileError> {
        while self.batches.is_empty() && !(self.has_read_all() && self.loose.is_empty()) {
            self.read(loader)?;
            self.deal();
        }
        let Some(places) = self.batches.pop_front() else { return Ok(None) };
        let mut samples = Vec::with_capacity(places.len());
        for (episode, row) in &places {
            samples.push(episode.sample(*row, self.draw_symmetry(episode.size())));
        }
        Ok(Some(TrainingBatch::new(&samples)))
    }

    fn has_read_all(&self) -> bool {
        self.parts.is_empty() && self.waiting.is_empty()
    }

    /// Reads games until they fill the buffer, or none is left.
    fn read(&mut self, loader: &mut Loader) -> Result<(), FileError> {
        let mut entries = Vec::new();
        let mut rows = 0;
        while rows < loader.buffer {
            if let Some(entry) = self.waiting.pop() {
                rows += entry.rows();
                entries.push(entry);
            } else if let Some(index) = self.parts.pop() {
                self.waiting = loader.collection.part(index)?.entries;
                self.waiting.retain(|entry| self.options.takes(entry.id()));
                self.waiting.shuffle(&mut self.rng);
            } else {
                break;
            }
        }
        self.loosen(episodes(entries));
        Ok(())
    }

    fn loosen(&mut self, episodes: impl IntoIterator<Item = Arc<Episode>>) {
        for episode in episodes {
            self.loose.extend((0..episode.rows()).map(|row| (episode.clone(), row)));
        }
    }

    /// Deals the loose rows into batches. Those that fill none wait for more, if more will come.
    fn deal(&mut self) {
        let mut places = std::mem::take(&mut self.loose);
        places.shuffle(&mut self.rng);
        places.sort_by_cached_key(|(episode, _)| episode.size());
        for same_size in places.chunk_by(|(first, _), (second, _)| first.size() == second.size()) {
            for batch in same_size.chunks(self.options.batch) {
                if batch.len() == self.options.batch || self.has_read_all() {
                    self.batches.push_back(batch.to_vec());
                } else {
                    self.loose.extend_from_slice(batch);
                }
            }
        }
        self.batches.make_contiguous().shuffle(&mut self.rng);
    }

    fn draw_symmetry(&mut self, size: Size) -> Symmetry {
        let drawn = Symmetry::preserving(size).choose(&mut self.rng).copied();
        drawn.filter(|_| self.options.augments).unwrap_or(Symmetry::IDENTITY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filter::Filter;

    /// A game of one move for each point of 9x9 and of 5x5.
    fn loader(buffer: u64) -> Loader {
        let folder = tempfile::tempdir().unwrap();
        let mut games = String::new();
        for (side, last) in [(9, 'i'), (5, 'e')] {
            for y in 'a'..=last {
                games.extend(('a'..=last).map(|x| format!("(;SZ[{side}];B[{x}{y}])")));
            }
        }
        let file = folder.path().join("games.sgf");
        std::fs::write(&file, games).unwrap();
        let collection = Collection::read(&[file], &Filter::default(), buffer, Observer::NOBODY);
        Loader::new(collection.unwrap(), buffer, Observer::NOBODY).unwrap()
    }

    /// The side of the board and the move of each row in each batch of a pass.
    fn batches(loader: &mut Loader, split: Split, seed: u64) -> Vec<Vec<(usize, usize)>> {
        let mut pass = Pass::new(
            loader,
            PassOptions { batch: 8, split, shard: (0, 1), augments: false, seed },
        );
        let rows = |batch: TrainingBatch| {
            let side = batch.inputs.size().width();
            let played = |index| (0..).find(|&mv| batch.policies[[index, 0, mv]] == 1.0).unwrap();
            (0..batch.inputs.len()).map(|index| (side, played(index))).collect()
        };
        std::iter::from_fn(|| pass.next(loader).unwrap()).map(rows).collect()
    }

    fn sorted(batches: Vec<Vec<(usize, usize)>>) -> Vec<(usize, usize)> {
        let mut rows = batches.concat();
        rows.sort();
        rows
    }

    #[test]
    fn a_pass_gives_every_row_once_whether_or_not_they_fit_in_the_buffer() {
        let all: Vec<_> = (0..25).map(|mv| (5, mv)).chain((0..81).map(|mv| (9, mv))).collect();
        for buffer in [3, 30, 1000] {
            let mut loader = loader(buffer);
            assert_eq!((loader.counts.rows, loader.resident.is_some()), (106, buffer == 1000));
            let first = batches(&mut loader, Split::All, 1);
            assert_eq!(first.iter().filter(|batch| batch.len() < 8).count(), 2);
            assert_eq!(first, batches(&mut loader, Split::All, 1));
            assert_ne!(first, batches(&mut loader, Split::All, 2));
            assert_eq!(sorted(first), all);

            let mut parts = batches(&mut loader, Split::HeldOut(0.25), 1);
            assert!((15..40).contains(&parts.concat().len()));
            parts.extend(batches(&mut loader, Split::Training(0.25), 2));
            assert_eq!(sorted(parts), all);
        }
    }
}
