//! Games of any kind into shuffled shards of rows.

mod progress;

use std::path::PathBuf;

use kosumi_data::{Collection, DataCounts, Entry, Filter, Teacher};
use kosumi_replay::{Episode, shard};
use kosumi_runs::document;
use kosumi_runs::layout::ROWS;
use kosumi_store::Store;
use rayon::prelude::*;
use serde::Serialize;

use self::progress::{Progress, Tally, has_rows};
use super::folder::output_store;
use crate::context::Context;
use crate::error::Error;
use crate::event::Event;
use crate::games::{count_rows, in_groups};
use crate::teacher::{TAUGHT_AT_ONCE, load_teacher};

/// A shard has about this many rows. Each thread holds one in memory.
const SHARD_ROWS: u64 = 20_000;
/// A teacher's search makes rows dear, so shards shrink with its visits, down to this many rows.
const LEAST_SHARD_ROWS: u64 = 500;

/// What to turn into rows.
#[derive(Clone, Debug)]
pub struct Conversion {
    /// Records and rows of any kind, and archives and folders of them.
    pub data: Vec<PathBuf>,
    /// Which of their games are wanted.
    pub filter: Filter,
    /// The folder that gets `rows/`.
    pub out: PathBuf,
    /// The model whose opinions become the targets, if any.
    pub teacher: Option<String>,
    /// The visits with which that model searches each position.
    pub visits: u32,
}

/// What a conversion did. It serialises to the result of `kosumi rows --json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Converted {
    /// What the files held. Its games and rows are those that were written, before a stop too.
    #[serde(flatten)]
    pub data: DataCounts,
    /// The number of shards that were written.
    pub files: u32,
    /// The rows that were there before this command went on with the conversion.
    pub resumed_rows: u64,
    /// Whether all the games were written.
    pub finished: bool,
}

impl Conversion {
    /// Writes the rows, or those that are made before the `context` is cancelled. The same
    /// conversion goes on from there.
    pub fn work(&self, context: &Context) -> Result<Converted, Error> {
        context.install(|| self.convert(context))
    }

    fn convert(&self, context: &Context) -> Result<Converted, Error> {
        let store = output_store(&self.out)?;
        let teacher = self.teacher.as_ref().map(|name| load_teacher(name, self.visits, context));
        let teacher = teacher.transpose()?;
        let beginning = Progress::new(teacher.as_ref().map(Teacher::name), self.visits);
        // The wrong folder should not wait for the data to be read.
        beginning.found_in(&store)?;
        let mut collection = context
            .observe(|observer| Collection::read(&self.data, &self.filter, SHARD_ROWS, observer))?;
        let _lease = store.lease()?;
        let progress = beginning.found_in(&store)?;
        let earlier = progress.written;

        let visits = self.visits.max(1).into();
        let mut writer = Writer { store: &store, teacher, visits, context, progress };
        let mut counts = collection.left_out;
        let mut skipped = Tally::default();
        let parts = collection.parts();
        for index in (0..parts).take_while(|_| !context.is_cancelled()) {
            let mut part = collection.part(index)?;
            let to_skip = part.entries.len().min((earlier.games - skipped.games) as usize);
            for entry in part.entries.drain(..to_skip) {
                skipped.add(entry.id(), entry.rows());
            }
            if !part.entries.is_empty() && skipped != earlier {
                return Err(has_rows(&store));
            }
            let share_done = |rows: u64| {
                let within = (rows - counts.rows) as f64 / part.counts.rows.max(1) as f64;
                (index as f64 + within) / parts as f64
            };
            writer.write(part.entries, &share_done)?;
            counts += part.counts;
        }

        let Progress { files, written, .. } = writer.progress;
        let data = DataCounts { games: written.games, rows: written.rows, ..counts };
        let finished = !context.is_cancelled();
        if finished && files == 0 {
            return Err(Error::no_games(&self.data, data));
        }
        if finished && written == earlier {
            return Err(has_rows(&store));
        }
        Ok(Converted { data, files, resumed_rows: earlier.rows, finished })
    }
}

struct Writer<'a> {
    store: &'a Store,
    teacher: Option<Teacher>,
    /// The teacher's evaluations for each row.
    visits: u64,
    context: &'a Context<'a>,
    progress: Progress,
}

impl Writer<'_> {
    /// Writes the `entries`, a shard on each thread at a time. `share_done` says how much of the
    /// whole work so many rows are.
    fn write(&mut self, entries: Vec<Entry>, share_done: &dyn Fn(u64) -> f64) -> Result<(), Error> {
        let context = self.context;
        let shard_rows = (SHARD_ROWS / self.visits).max(LEAST_SHARD_ROWS);
        let mut shards = in_groups(entries, shard_rows, Entry::rows).into_iter().peekable();
        // A teacher spreads its own work over the threads.
        let at_once = if self.teacher.is_some() { 1 } else { context.threads() };
        while shards.peek().is_some() && !context.is_cancelled() {
            let some: Vec<_> = shards.by_ref().take(at_once).collect();
            let expand =
                |entries: Vec<Entry>| entries.into_par_iter().map(Entry::into_episode).collect();
            let mut some: Vec<Vec<Episode>> = some.into_par_iter().map(expand).collect();
            for episodes in &mut some {
                self.teach(episodes, share_done)?;
            }
            some.retain(|episodes| !episodes.is_empty());
            let labels: Vec<_> = some.iter().map(|episodes| self.count(episodes)).collect();
            let encode = |(episodes, label): (&Vec<Episode>, &Progress)| {
                shard::write_labelled(episodes, &document::to_line(label))
            };
            let encoded: Vec<_> = some.par_iter().zip(&labels).map(encode).collect();
            for (label, bytes) in labels.iter().zip(encoded) {
                let name = ROWS.name(label.files);
                let bytes = bytes.map_err(|cause| Error::file(self.store.path(&name), cause))?;
                self.store.put(&name, &bytes)?;
            }
            let rows = self.progress.written.rows;
            context.emit(Event::Rows { rows, done: share_done(rows) });
        }
        Ok(())
    }

    /// Counts the shard that holds these `episodes`, and returns its label.
    fn count(&mut self, episodes: &[Episode]) -> Progress {
        self.progress.files += 1;
        for episode in episodes {
            self.progress.written.add(episode.id(), episode.rows() as u64);
        }
        self.progress.clone()
    }

    /// Has the teacher, if there is one, label the `episodes`. After a stop, the rest are dropped.
    fn teach(
        &self,
        episodes: &mut Vec<Episode>,
        share_done: &dyn Fn(u64) -> f64,
    ) -> Result<(), Error> {
        let Some(teacher) = &self.teacher else { return Ok(()) };
        let mut rows = self.progress.written.rows;
        let at_once = TAUGHT_AT_ONCE.div_ceil(self.visits);
        let groups = in_groups(std::mem::take(episodes), at_once, |game| game.rows() as u64);
        for mut group in groups.into_iter().take_while(|_| !self.context.is_cancelled()) {
            teacher.teach(&mut group, &|text| self.context.notice(text))?;
            rows += count_rows(&group);
            self.context.emit(Event::Rows { rows, done: share_done(rows) });
            episodes.append(&mut group);
        }
        Ok(())
    }
}
