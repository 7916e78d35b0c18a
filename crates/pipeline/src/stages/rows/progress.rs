//! How far a conversion has come. Each shard's label says so, which lets a stopped one go on.

use kosumi_replay::shard;
use kosumi_runs::document::{self, Document, DocumentError};
use kosumi_runs::layout::ROWS;
use kosumi_store::Store;
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// What some games add up to. It tells them from other games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tally {
    pub games: u64,
    pub rows: u64,
    /// The sum of their ids, which wraps around.
    id_sum: u64,
}

impl Tally {
    /// Adds the game with this `id` and so many `rows`.
    pub fn add(&mut self, id: u64, rows: u64) {
        self.games += 1;
        self.rows += rows;
        self.id_sum = self.id_sum.wrapping_add(id);
    }
}

/// What a shard and those before it hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Progress {
    format_version: u64,
    /// The teacher's name with its checksum, if there is one.
    teacher: Option<String>,
    /// The visits with which it searches each position.
    visits: u32,
    pub files: u32,
    pub written: Tally,
}

impl Document for Progress {
    const VERSION: u64 = 1;
}

impl Progress {
    /// That of a conversion which has written nothing.
    pub fn new(teacher: Option<&str>, visits: u32) -> Progress {
        Progress {
            format_version: Progress::VERSION,
            teacher: teacher.map(str::to_owned),
            visits,
            files: 0,
            written: Tally::default(),
        }
    }

    /// How far a conversion with this one's teacher has come in the `store`. Other rows are refused.
    pub fn found_in(&self, store: &Store) -> Result<Progress, Error> {
        let numbers = ROWS.generations(store)?;
        let Some(&last) = numbers.last() else { return Ok(self.clone()) };
        let name = ROWS.name(last);
        let path = store.path(&name);
        let (_, label) =
            shard::read_labelled(store.get(&name)?).map_err(|cause| Error::file(&path, cause))?;
        let earlier = match document::parse::<Progress>(label.unwrap_or_default().as_bytes()) {
            Ok(earlier) => earlier,
            Err(DocumentError::Damaged(_)) => return Err(has_rows(store)),
            Err(newer) => return Err(newer.in_file(&path).into()),
        };
        let has_same_targets = earlier.teacher == self.teacher && earlier.visits == self.visits;
        let has_every_file = numbers.into_iter().eq(1..=earlier.files);
        if has_same_targets && has_every_file { Ok(earlier) } else { Err(has_rows(store)) }
    }
}

/// The refusal of a `store` whose rows are not the beginning of those that were asked for.
pub(super) fn has_rows(store: &Store) -> Error {
    let cause = "it has rows already, which these might repeat; choose another folder";
    Error::file(store.path(""), cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_of_version_1_is_read() {
        let stored = include_bytes!("../../../../../tests/fixtures/rows-label-v1.json");
        let mut expected = Progress { files: 2, ..Progress::new(Some("net.bin.gz (0000002a)"), 8) };
        expected.written.add(u64::MAX, 30);
        expected.written.add(u64::MAX, 12);
        assert_eq!(document::parse::<Progress>(stored).unwrap(), expected);
    }
}
