//! Games of every kind from any number of files, shuffled in bounded memory.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use kosumi_archive::Member;
use kosumi_replay::shard::ShardError;
use kosumi_replay::{Episode, SortedGames, Sorter};
use kosumi_runs::FileError;
use kosumi_store::Store;

use crate::counts::DataCounts;
use crate::example::Example;
use crate::files::Observer;
use crate::filter::Filter;
use crate::katago;
use crate::sources::{self, Kind, partition};
use crate::spool::Spool;

/// There is a part for about this many bytes of the files. They hold some tens of thousands of
/// rows, or of records.
const BYTES_PER_PART: u64 = 4 << 20;
/// With more parts than this, each would be written in pieces too small to compress.
const MAX_PARTS: u64 = 4096;
/// So many games with no result are named. Large collections have thousands.
const NAMED_UNFINISHED: u64 = 20;

/// The games of some files, in parts that each fit in memory. Their order is shuffled, and depends
/// on nothing but the games.
pub struct Collection {
    /// The games that were left out as the files were read.
    pub left_out: DataCounts,
    parts: usize,
    rows: SortedGames,
    records: Spool,
    filter: Filter,
}

/// Some games of a collection.
#[derive(Debug)]
pub struct Part {
    /// The games.
    pub entries: Vec<Entry>,
    /// How many they are, and how many others were left out of the part.
    pub counts: DataCounts,
}

/// A game whose rows may not have been made yet.
#[derive(Debug)]
pub enum Entry {
    /// It came as rows.
    Played(Episode),
    /// It came as a record.
    Recorded(Example),
}

impl Collection {
    /// Reads the files, archives and folders at some `places`, with about so many `rows` in memory
    /// at a time. If the `observer` cancels that, the collection has the games so far.
    pub fn read(
        places: &[PathBuf],
        filter: &Filter,
        rows: u64,
        observer: Observer,
    ) -> Result<Collection, FileError> {
        let mut files = Vec::new();
        for place in places {
            files.extend(sources::find(place, observer)?);
        }
        let mut bytes = 0;
        for file in &files {
            bytes += Store::at(file).size("")?.unwrap_or(0);
        }
        let parts = bytes.div_ceil(BYTES_PER_PART).clamp(1, MAX_PARTS) as usize;
        let mut intake = Intake {
            rows: Sorter::new(parts, rows).map_err(temporary)?,
            records: Spool::new(parts).map_err(temporary)?,
            left_out: DataCounts::default(),
            unfinished: 0,
            filter,
            observer,
        };
        for file in &files {
            let flow = sources::for_each_member(file, |member| intake.add(file, member));
            // A run that is at work removes shards and old rows from its folder at any time.
            let is_removed =
                flow.is_err() && !places.contains(file) && !Store::at(file).contains("")?;
            if is_removed {
                observer.left_out(format_args!("{}: it has just been removed", file.display()));
            } else if flow?.is_break() {
                break;
            }
        }
        let Intake { rows, mut records, left_out, .. } = intake;
        records.flush().map_err(temporary)?;
        let rows = rows.finish().map_err(temporary)?;
        Ok(Collection { left_out, parts, rows, records, filter: filter.clone() })
    }

    /// The number of parts.
    pub fn parts(&self) -> usize {
        self.parts
    }

    /// The part with this `index`.
    pub fn part(&mut self, index: usize) -> Result<Part, FileError> {
        let mut counts = DataCounts::default();
        let mut played = self.rows.part(index).map_err(temporary)?;
        let unwanted = played.extract_if(.., |episode| !self.filter.allows_size(episode.size()));
        counts.filtered = unwanted.count() as u64;

        let mut examples = self.records.part(index).map_err(temporary)?;
        // Games with the same moves may differ in other ways, and copies must still be neighbours.
        examples.sort_by(|a, b| a.id.cmp(&b.id).then_with(|| a.terms().cmp(&b.terms())));
        let recorded = examples.into_iter().map(Entry::Recorded);
        let mut entries: Vec<_> = played.into_iter().map(Entry::Played).chain(recorded).collect();
        entries.sort_by_cached_key(Entry::place);
        let with_copies = entries.len();
        entries.dedup_by(|later, earlier| later.is_copy_of(earlier));
        counts.copies = (with_copies - entries.len()) as u64;
        counts.unfinished = entries.iter().filter(|entry| entry.is_unfinished()).count() as u64;
        counts.games = entries.len() as u64;
        counts.rows = entries.iter().map(Entry::rows).sum();
        Ok(Part { entries, counts })
    }
}

fn temporary(cause: impl Into<ShardError>) -> FileError {
    FileError::invalid("the data", cause.into())
}

/// A collection while its files are read.
struct Intake<'a> {
    rows: Sorter,
    records: Spool,
    left_out: DataCounts,
    unfinished: u64,
    filter: &'a Filter,
    observer: Observer<'a>,
}

impl Intake<'_> {
    /// Takes in a `member` of a `file`. Damage costs only itself, unless it is to a whole file of
    /// rows, which is likely to be most of the data.
    fn add(&mut self, file: &Path, member: Member) -> Result<ControlFlow<()>, FileError> {
        let kind = Kind::of(&member);
        let Member { name, contents } = member;
        let damage = match (kind, contents) {
            (_, Err(cause)) => Some(cause.to_string()),
            (Kind::Records, Ok(bytes)) => self.add_records(&name, &bytes).map(|()| None)?,
            (Kind::Rows, Ok(bytes)) => match self.rows.add(bytes, &partition(&name)) {
                Err(cause @ ShardError::Temporary(_)) => return Err(temporary(cause)),
                added => added.err().map(|cause| cause.to_string()),
            },
            (Kind::KataGoRows, Ok(bytes)) => match katago::read(&bytes) {
                Ok(pieces) => self.rows.add_pieces(pieces).map(|()| None).map_err(temporary)?,
                Err(cause) => Some(cause.to_string()),
            },
        };
        match damage.map(|cause| FileError::invalid(&name, cause)) {
            Some(error) if kind == Kind::Rows && name == file => return Err(error),
            Some(error) => self.leave_out(error),
            None => {}
        }
        let is_cancelled = (self.observer.is_cancelled)();
        Ok(if is_cancelled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn add_records(&mut self, name: &Path, bytes: &[u8]) -> Result<(), FileError> {
        for (record, number) in kosumi_sgf::read_each(name, bytes).into_iter().zip(1..) {
            let place = format_args!("{}: game {number}", name.display());
            match record {
                Err(unreadable) => self.leave_out(unreadable),
                Ok(record) if !self.filter.allows(&record) => self.left_out.filtered += 1,
                Ok(record) => match Example::new(record) {
                    Err(unusable) => self.leave_out(format_args!("{place}: {unusable}")),
                    Ok(example) => {
                        if example.outcome().is_none() {
                            self.note_unfinished(place);
                        }
                        self.records.add(&example).map_err(temporary)?;
                    }
                },
            }
        }
        Ok(())
    }

    fn note_unfinished(&mut self, place: impl std::fmt::Display) {
        self.unfinished += 1;
        let notice = self.observer.notice;
        if self.unfinished <= NAMED_UNFINISHED {
            notice(&format!("{place}: it was not decided on the board, so only its moves count"));
        } else if self.unfinished == NAMED_UNFINISHED + 1 {
            notice("more games were not decided on the board; they are counted, and not named");
        }
    }

    fn leave_out(&mut self, cause: impl std::fmt::Display) {
        self.left_out.damaged += 1;
        self.observer.left_out(cause);
    }
}

impl Entry {
    /// The number of its rows.
    pub fn rows(&self) -> u64 {
        match self {
            Entry::Played(episode) => episode.rows() as u64,
            Entry::Recorded(example) => example.record.moves() as u64,
        }
    }

    /// The id that its episode has.
    pub fn id(&self) -> u64 {
        match self {
            Entry::Played(episode) => episode.id(),
            Entry::Recorded(example) => example.id,
        }
    }

    /// A hash of the game, which is its place in the collection's order. A record has the same as
    /// the rows that were made from it.
    pub fn place(&self) -> u64 {
        match self {
            Entry::Played(episode) => episode.place(),
            Entry::Recorded(example) => example.id,
        }
    }

    fn is_copy_of(&self, other: &Entry) -> bool {
        match (self, other) {
            _ if self.id() != other.id() => false,
            (Entry::Played(own), Entry::Played(other)) => own == other,
            (Entry::Recorded(own), Entry::Recorded(other)) => {
                own.record.is_same_game(&other.record)
            }
            (Entry::Recorded(example), Entry::Played(episode))
            | (Entry::Played(episode), Entry::Recorded(example)) => example.episode() == *episode,
        }
    }

    fn is_unfinished(&self) -> bool {
        matches!(self, Entry::Recorded(example) if example.outcome().is_none())
    }

    /// Its rows, which for a record takes working out every position's features.
    pub fn into_episode(self) -> Episode {
        match self {
            Entry::Played(episode) => episode,
            Entry::Recorded(example) => example.episode(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn rows_that_leave_a_folder_while_it_is_read_cost_only_themselves() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.sgf"), "(;SZ[9]RE[B+R];B[ee];W[cc])").unwrap();
        let rows = folder.path().join("b.parquet");
        std::fs::write(&rows, "").unwrap();
        let places = [folder.path().to_owned()];
        let damaged = Collection::read(&places, &Filter::default(), 10, Observer::NOBODY);
        assert!(damaged.is_err(), "damaged rows that stay are still refused");

        let said = RefCell::new(String::new());
        let remove_rows = || {
            _ = std::fs::remove_file(&rows);
            false
        };
        let observer = Observer {
            notice: &|text| said.borrow_mut().push_str(text),
            is_cancelled: &remove_rows,
        };
        let mut collection = Collection::read(&places, &Filter::default(), 10, observer).unwrap();
        assert_eq!(collection.part(0).unwrap().counts.games, 1);
        assert!(said.borrow().contains("b.parquet: it has just been removed"), "{said:?}");
    }
}
