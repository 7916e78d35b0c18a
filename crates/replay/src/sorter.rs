//! Any number of files of rows, turned into whole games in bounded memory.
//!
//! A game's rows may be scattered over all the files. So rows are dealt into parts by a hash of
//! their game, and the parts wait in a temporary file. Each then holds whole games. Sorted by that
//! hash, those come in a shuffled order that depends on nothing but the games.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use crate::episode::Episode;
use crate::regroup::{Gaps, regroup};
use crate::shard::{self, ShardError};

/// Each flush has about this many rows for each part at least, since a shard has a fixed overhead.
const LEAST_ROWS_PER_PART: u64 = 25;

/// Which of so many `parts` holds a game with this `place`. Its top bits choose, so that the
/// parts follow each other in its order.
pub fn part_of(place: u64, parts: usize) -> usize {
    ((u128::from(place) * parts as u128) >> u64::BITS) as usize
}

/// Takes in files of rows, and sorts the rows into their games.
pub struct Sorter {
    sorted: SortedGames,
    /// For each part, the pieces of games that are not in the file yet.
    waiting: Vec<Vec<Episode>>,
    waiting_rows: u64,
    /// The waiting pieces go to the file once they have this many rows.
    max_waiting_rows: u64,
}

/// The games that a [`Sorter`] found, in parts that each fit in memory.
pub struct SortedGames {
    /// The file has no name, so it is gone when the process is.
    file: File,
    /// For each part, where its shards are in the file.
    shards: Vec<Vec<Range<u64>>>,
}

impl Sorter {
    /// A sorter into so many `parts`. It holds about so many `rows` in memory.
    pub fn new(parts: usize, rows: u64) -> Result<Sorter, ShardError> {
        Ok(Sorter {
            sorted: SortedGames { file: tempfile::tempfile()?, shards: vec![Vec::new(); parts] },
            waiting: vec![Vec::new(); parts],
            waiting_rows: 0,
            max_waiting_rows: rows.max(LEAST_ROWS_PER_PART * (parts as u64 - 1)),
        })
    }

    /// Takes in the contents of a Parquet file. The `partition` names columns that it may lack,
    /// each with the value that all of its rows have.
    pub fn add(
        &mut self,
        bytes: Vec<u8>,
        partition: &[(String, String)],
    ) -> Result<(), ShardError> {
        shard::read_pieces(bytes, partition, |pieces| self.add_pieces(pieces))?;
        Ok(())
    }

    /// Takes in `pieces`, each of which has some rows of one game.
    pub fn add_pieces(&mut self, pieces: Vec<Episode>) -> Result<(), ShardError> {
        for piece in pieces {
            let part = part_of(piece.place(), self.waiting.len());
            self.waiting_rows += piece.rows() as u64;
            self.waiting[part].push(piece);
        }
        if self.waiting_rows >= self.max_waiting_rows { self.flush() } else { Ok(()) }
    }

    /// Writes out the rows that still wait, once every file has been added.
    pub fn finish(mut self) -> Result<SortedGames, ShardError> {
        self.flush()?;
        Ok(self.sorted)
    }

    fn flush(&mut self) -> Result<(), ShardError> {
        let SortedGames { file, shards } = &mut self.sorted;
        for (pieces, shards) in self.waiting.iter_mut().zip(shards) {
            if !pieces.is_empty() {
                let start = file.stream_position()?;
                file.write_all(&shard::write(&std::mem::take(pieces))?)?;
                shards.push(start..file.stream_position()?);
            }
        }
        self.waiting_rows = 0;
        Ok(())
    }
}

impl SortedGames {
    /// The games of the part with this `index`.
    pub fn part(&mut self, index: usize) -> Result<Vec<Episode>, ShardError> {
        let mut pieces = Vec::new();
        for range in &self.shards[index] {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            self.file.seek(SeekFrom::Start(range.start))?;
            self.file.read_exact(&mut bytes)?;
            shard::read_pieces(bytes, &[], |more| {
                pieces.extend(more);
                Ok(())
            })?;
        }
        let mut games = regroup(pieces, Gaps::MayBeLosses);
        games.sort_by_cached_key(|game| (game.place(), game.key()));
        Ok(games)
    }
}
