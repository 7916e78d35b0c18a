//! A collection of games, passed through a window of bounded size.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use kosumi_data::{Collection, DataCounts, Entry, Filter, Teacher};
use kosumi_replay::{Episode, ReplaySettings, Window, is_held_out};
use rayon::prelude::*;

use super::held_out::Selection;
use crate::context::Context;
use crate::error::Error;
use crate::games::in_groups;
use crate::teacher::TAUGHT_AT_ONCE;

/// The held-out window is about so many times smaller than the one for training.
const HELD_OUT_RATIO: u64 = 10;
/// A teacher is slow, so it labels only about this many rows for the test, and as many before the
/// first step. The window then fills as training goes.
const FIRST_TAUGHT_ROWS: u64 = 2000;

/// Which games come into a training, and how.
#[derive(Clone, Copy)]
pub(super) struct Intake<'a> {
    pub settings: ReplaySettings,
    pub filter: &'a Filter,
    pub teacher: Option<&'a Teacher>,
    /// The places of games that are tested on, and so must not be learned.
    pub excluded: &'a HashSet<u64>,
    /// Hears the teacher's warnings.
    pub notice: &'a (dyn Fn(&str) + Sync),
}

impl Intake<'_> {
    pub fn read(&self, data: &[PathBuf], context: &Context) -> Result<Collection, Error> {
        let rows = self.settings.buffer;
        Ok(context.observe(|observer| Collection::read(data, self.filter, rows, observer))?)
    }

    /// An empty choice of games for the test.
    pub fn selection(&self) -> Selection<Entry> {
        Selection::new(self.at_first(self.settings.buffer.div_ceil(HELD_OUT_RATIO)))
    }

    /// As many of so many `rows` as are worth waiting for before the first step.
    fn at_first(&self, rows: u64) -> u64 {
        if self.teacher.is_some() { rows.min(FIRST_TAUGHT_ROWS) } else { rows }
    }

    /// The `entries` with all their targets.
    pub fn episodes(&self, entries: Vec<Entry>) -> Result<Vec<Episode>, Error> {
        let mut episodes: Vec<_> = entries.into_par_iter().map(Entry::into_episode).collect();
        if let Some(teacher) = self.teacher {
            teacher.teach(&mut episodes, self.notice)?;
        }
        Ok(episodes)
    }

    fn is_learned(&self, entry: &Entry) -> bool {
        !is_held_out(entry.id(), self.settings.held_out) && !self.excluded.contains(&entry.place())
    }
}

/// The games come round and round in one shuffled order. So the window depends only on how many
/// rows have come in, and a training that goes on after a stop sees what it would have seen.
pub(super) struct Feed<'a> {
    pub counts: DataCounts,
    /// What training draws from.
    pub window: Window,
    intake: Intake<'a>,
    collection: Collection,
    /// The part to read next.
    next_part: usize,
    /// The games to be learned that are left of the part that was read last.
    waiting: VecDeque<Entry>,
    /// The rows that came in before the first step.
    first_rows: u64,
    /// The rows that have come in since.
    taken: u64,
    /// The rows of all games that are learned.
    rows_in_a_pass: u64,
}

impl<'a> Feed<'a> {
    /// Reads every file in `data` once, to count its games and to begin the window, unless the
    /// `context` is cancelled first. It also returns some of the games that training never sees.
    pub fn open(
        data: &[PathBuf],
        intake: &Intake<'a>,
        context: &Context,
    ) -> Result<(Feed<'a>, Vec<Episode>), Error> {
        let collection = intake.read(data, context)?;
        let mut feed = Feed {
            counts: collection.left_out,
            window: Window::default(),
            intake: *intake,
            collection,
            next_part: 0,
            waiting: VecDeque::new(),
            first_rows: 0,
            taken: 0,
            rows_in_a_pass: 0,
        };
        let wanted = intake.at_first(intake.settings.buffer);
        let mut first = Vec::new();
        let mut held_out = intake.selection();
        for index in (0..feed.collection.parts()).take_while(|_| !context.is_cancelled()) {
            let part = feed.collection.part(index)?;
            feed.counts += part.counts;
            for entry in part.entries {
                if !intake.is_learned(&entry) {
                    held_out.offer(entry.id(), entry.rows(), entry);
                    continue;
                }
                feed.rows_in_a_pass += entry.rows();
                if feed.first_rows < wanted {
                    feed.first_rows += entry.rows();
                    feed.next_part = index + 1;
                    first.push(entry);
                } else if feed.next_part == index + 1 {
                    feed.waiting.push_back(entry);
                }
            }
        }
        if feed.counts.games == 0 && !context.is_cancelled() {
            return Err(Error::no_games(data, feed.counts));
        }
        let mut held_out: Vec<_> = held_out.into_games().collect();
        if first.is_empty() && !intake.excluded.is_empty() && !context.is_cancelled() {
            let cause = "--validate has every one of its games, which leaves none to learn from";
            return Err(Error::file(&data[0], cause));
        }
        // With so few games that all are held out, learning matters more than the test.
        if first.is_empty() {
            std::mem::swap(&mut first, &mut held_out);
        }
        feed.window.extend(intake.episodes(first)?);
        Ok((feed, intake.episodes(held_out)?))
    }

    /// Takes in games, in place of the oldest if the window is full, until so many `rows` have come
    /// in since the first step. Says whether the window changed.
    pub fn advance_to(&mut self, rows: u64) -> Result<bool, Error> {
        let new = self.entries_until(rows)?;
        if new.is_empty() {
            return Ok(false);
        }
        self.take_in(new)?;
        Ok(true)
    }

    /// As [`Feed::advance_to`], for a training that goes on after a stop. That may be a whole window
    /// for a teacher to label, so it gives up if the `context` is cancelled.
    pub fn catch_up(&mut self, rows: u64, context: &Context) -> Result<(), Error> {
        let groups = in_groups(self.entries_until(rows)?, TAUGHT_AT_ONCE, Entry::rows);
        for group in groups.into_iter().take_while(|_| !context.is_cancelled()) {
            self.take_in(group)?;
        }
        Ok(())
    }

    fn take_in(&mut self, entries: Vec<Entry>) -> Result<(), Error> {
        self.window.extend(self.intake.episodes(entries)?);
        self.window.trim_to(self.intake.settings.buffer);
        Ok(())
    }

    /// Moves on until so many `rows` have come in since the first step, and returns those of the new
    /// games that the window has room for.
    fn entries_until(&mut self, mut rows: u64) -> Result<Vec<Entry>, Error> {
        let buffer = self.intake.settings.buffer;
        if self.rows_in_a_pass <= buffer.max(self.first_rows) {
            rows = rows.min(self.rows_in_a_pass - self.first_rows);
        }
        if self.taken >= rows {
            return Ok(Vec::new());
        }
        // After a stop, whatever would only pass through the window is skipped.
        self.taken +=
            (rows - self.taken).saturating_sub(buffer) / self.rows_in_a_pass * self.rows_in_a_pass;
        let mut new = Vec::new();
        while self.taken < rows {
            let entry = self.next_entry()?;
            self.taken += entry.rows();
            if rows.saturating_sub(self.taken) < buffer {
                new.push(entry);
            }
        }
        Ok(new)
    }

    /// The next game to be learned, of which there must be one.
    fn next_entry(&mut self) -> Result<Entry, Error> {
        loop {
            if let Some(entry) = self.waiting.pop_front() {
                return Ok(entry);
            }
            let index = self.next_part % self.collection.parts();
            self.waiting = self.collection.part(index)?.entries.into();
            self.waiting.retain(|entry| self.intake.is_learned(entry));
            self.next_part = index + 1;
        }
    }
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
        let intake = Intake {
            settings,
            filter: &Filter::default(),
            teacher: None,
            excluded: &HashSet::new(),
            notice: &|_| {},
        };
        let open = || Feed::open(&[folder.path().into()], &intake, &Context::default()).unwrap();
        let (mut feed, unseen) = open();
        let mut held_out = Window::default();
        held_out.extend(unseen);
        let mut seen = BTreeSet::new();
        for step in 1..=100 {
            assert_eq!(feed.window.rows(), 20);
            seen.extend(moves(&feed.window));
            feed.advance_to(step * 5 / 2).unwrap();

            let (mut resumed, _) = open();
            resumed.catch_up(step * 5 / 2, &Context::default()).unwrap();
            assert_eq!(moves(&resumed.window), moves(&feed.window), "{step}");
        }
        assert_eq!((feed.counts.games, held_out.rows()), (81, 2));
        assert!((58..72).contains(&seen.len()) && seen.is_disjoint(&moves(&held_out)));
    }
}
