//! Files of rows and of records, passed through a window of bounded size.

use std::collections::VecDeque;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use kosumi_replay::{Episode, ReplaySettings, SortedGames, Window, is_held_out};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::held_out::Selection;
use super::records::Example;
use super::sources::Sources;
use crate::context::Context;
use crate::error::Error;
use crate::files::check_local;

/// The held-out window is about so many times smaller than the one for training.
const HELD_OUT_RATIO: u64 = 10;

/// What some files hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct DataCounts {
    /// Games that can be learned from.
    pub games: u64,
    /// The rows of those games.
    pub rows: u64,
    /// The games that have no result, and teach only their moves.
    pub unfinished: u64,
    /// Games and files that are left out.
    pub damaged: u64,
}

/// A game whose rows may not have been made yet.
enum Item {
    Played(Episode),
    Recorded(Example),
}

/// Games that are read together.
enum Chunk {
    /// The part of the sorted rows with this index.
    Rows(usize),
    Records(PathBuf),
}

/// The games come round and round in one shuffled order. So the window depends only on how many
/// rows have come in, and a training that goes on after a stop sees what it would have seen.
pub(super) struct Feed {
    pub counts: DataCounts,
    /// What training draws from.
    pub window: Window,
    /// Some of the games that training never sees. The seed has no say in which.
    pub held_out: Window,
    chunks: Vec<Chunk>,
    sorted: Option<SortedGames>,
    /// The chunk to read next, unless the window holds everything.
    next: Option<usize>,
    /// What is left of the chunk that was read last.
    waiting: VecDeque<Item>,
    /// The rows that have come in since the window was first filled.
    taken: u64,
    /// The rows of all games that are not held out.
    rows_in_a_pass: u64,
    settings: ReplaySettings,
    seed: u64,
}

impl Feed {
    /// Reads every file in `data` once, to count its games and to fill the window, unless the
    /// `context` is cancelled first. Each game that is damaged or unfinished gets a notice.
    pub fn open(
        data: &[PathBuf],
        settings: ReplaySettings,
        seed: u64,
        context: &Context,
    ) -> Result<Feed, Error> {
        let notice = &|text: &str| context.notice(text);
        let sources = Sources::find(data, notice)?;
        let sorted = sources.sort_rows(settings.buffer, context)?;
        let mut feed = Feed {
            counts: DataCounts::default(),
            window: Window::default(),
            held_out: Window::default(),
            chunks: chunks(sorted.as_ref().map_or(0, SortedGames::parts), sources.records, seed),
            sorted,
            next: None,
            waiting: VecDeque::new(),
            taken: 0,
            rows_in_a_pass: 0,
            settings,
            seed,
        };
        let mut counts = DataCounts::default();
        let mut held_out = Selection::new(settings.buffer.div_ceil(HELD_OUT_RATIO));
        for index in (0..feed.chunks.len()).take_while(|_| !context.is_cancelled()) {
            for item in feed.read(index, &mut counts, notice)? {
                if item.is_held_out(settings.held_out) {
                    held_out.offer(item.id(), item.rows(), item);
                } else {
                    feed.place_first(index, item);
                }
            }
        }
        feed.held_out.extend(held_out.into_games().map(Item::episode));
        feed.counts = counts;
        // With so few games that all are held out, learning matters more than the test.
        if feed.window.rows() == 0 {
            std::mem::swap(&mut feed.window, &mut feed.held_out);
        }
        Ok(feed)
    }

    /// Takes in an `item` for training from the chunk with this `index`, on the first reading.
    fn place_first(&mut self, index: usize, item: Item) {
        self.rows_in_a_pass += item.rows();
        if self.window.rows() < self.settings.buffer {
            self.window.extend([item.episode()]);
        } else if *self.next.get_or_insert(index + 1) == index + 1 {
            self.waiting.push_back(item);
        }
    }

    /// Takes in games in place of the oldest, until so many `rows` have come in since the window was
    /// first filled. Says whether the window changed.
    pub fn advance_to(&mut self, rows: u64) -> Result<bool, Error> {
        let Some(mut next) = self.next.filter(|_| self.taken < rows) else { return Ok(false) };
        let buffer = self.settings.buffer;
        // After a stop, whatever would only pass through the window is skipped.
        self.taken +=
            (rows - self.taken).saturating_sub(buffer) / self.rows_in_a_pass * self.rows_in_a_pass;
        let mut empty_chunks = 0;
        while self.taken < rows && empty_chunks <= self.chunks.len() {
            match self.waiting.pop_front() {
                Some(item) if item.is_held_out(self.settings.held_out) => {}
                Some(item) => {
                    empty_chunks = 0;
                    self.taken += item.rows();
                    if rows.saturating_sub(self.taken) < buffer {
                        self.window.extend([item.episode()]);
                        self.window.trim_to(buffer);
                    }
                }
                None => {
                    next %= self.chunks.len();
                    self.waiting = self.read(next, &mut DataCounts::default(), &|_| {})?.into();
                    next += 1;
                    empty_chunks += 1;
                }
            }
        }
        self.next = Some(next);
        Ok(true)
    }

    /// The games of the chunk with this `index`, in a shuffled order that is the same every time.
    fn read(
        &mut self,
        index: usize,
        counts: &mut DataCounts,
        notice: &dyn Fn(&str),
    ) -> Result<Vec<Item>, Error> {
        let items = match (&self.chunks[index], &mut self.sorted) {
            (&Chunk::Rows(part), Some(sorted)) => {
                let games = sorted.part(part).map_err(|cause| Error::file("the rows", cause))?;
                games.into_iter().map(Item::Played).collect()
            }
            (Chunk::Rows(_), None) => Vec::new(),
            (Chunk::Records(file), _) => {
                let mut items = read_records(file, counts, notice)?;
                items.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(self.seed ^ index as u64));
                items
            }
        };
        counts.games += items.len() as u64;
        counts.rows += items.iter().map(Item::rows).sum::<u64>();
        Ok(items)
    }
}

/// So many `parts` of rows in their order, spread evenly among the shuffled files of `records`.
fn chunks(parts: usize, mut records: Vec<PathBuf>, seed: u64) -> Vec<Chunk> {
    records.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    let files = records.len();
    let rows = (0..parts).map(|part| (part * files, Chunk::Rows(part)));
    let records =
        records.into_iter().enumerate().map(|(index, file)| (index * parts, Chunk::Records(file)));
    let mut chunks: Vec<_> = rows.chain(records).collect();
    chunks.sort_by_key(|&(place, _)| place);
    chunks.into_iter().map(|(_, chunk)| chunk).collect()
}

impl Item {
    fn rows(&self) -> u64 {
        match self {
            Item::Played(episode) => episode.rows() as u64,
            Item::Recorded(example) => example.rows(),
        }
    }

    fn id(&self) -> u64 {
        match self {
            Item::Played(episode) => episode.id(),
            Item::Recorded(example) => example.id(),
        }
    }

    fn is_held_out(&self, share: f32) -> bool {
        is_held_out(self.id(), share)
    }

    fn episode(self) -> Episode {
        match self {
            Item::Played(episode) => episode,
            Item::Recorded(example) => example.episode(),
        }
    }
}

/// The games of an SGF `file`. Those that are damaged or unfinished are counted in the `counts`.
fn read_records(
    file: &Path,
    counts: &mut DataCounts,
    notice: &dyn Fn(&str),
) -> Result<Vec<Item>, Error> {
    check_local(file)?;
    let mut items = Vec::new();
    for (record, number) in kosumi_sgf::load_each(file).into_iter().zip(1..) {
        let named = |remark: &dyn Display| format!("{}: game {number}: {remark}", file.display());
        let cause = match record.map(Example::new) {
            Ok(Ok(example)) => {
                if example.outcome().is_none() {
                    counts.unfinished += 1;
                    notice(&named(&"it was not decided on the board, so only its moves count"));
                }
                items.push(Item::Recorded(example));
                continue;
            }
            Ok(Err(unusable)) => named(&unusable),
            Err(unreadable) => unreadable.to_string(),
        };
        counts.damaged += 1;
        notice(&format!("{cause}; it is left out"));
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use kosumi_replay::TrainingBatch;

    use super::*;

    /// The points at which the games of one move in `window` are played.
    fn moves(window: &Window) -> BTreeSet<usize> {
        let played =
            |sample| TrainingBatch::new(&[sample]).policies.iter().position(|&share| share == 1.0);
        window.samples().filter_map(played).collect()
    }

    #[test]
    fn a_small_window_sees_every_game_but_those_held_out() {
        let folder = tempfile::tempdir().unwrap();
        for y in 'a'..='i' {
            let games: String = ('a'..='i').map(|x| format!("(;SZ[9];B[{x}{y}])")).collect();
            std::fs::write(folder.path().join(format!("{y}.sgf")), games).unwrap();
        }
        let settings = ReplaySettings { buffer: 20, held_out: 0.2, ..ReplaySettings::default() };
        let open =
            || Feed::open(&[folder.path().into()], settings, 1, &Context::default()).unwrap();
        let mut feed = open();
        let mut seen = BTreeSet::new();
        for step in 1..=100 {
            assert_eq!(feed.window.rows(), 20);
            seen.extend(moves(&feed.window));
            feed.advance_to(step * 5 / 2).unwrap();

            let mut resumed = open();
            resumed.advance_to(step * 5 / 2).unwrap();
            assert_eq!(moves(&resumed.window), moves(&feed.window), "{step}");
        }
        assert_eq!((feed.counts.games, feed.held_out.rows()), (81, 2));
        assert!((58..72).contains(&seen.len()) && seen.is_disjoint(&moves(&feed.held_out)));
    }
}
