//! How much some files hold.

use std::ops::AddAssign;

use serde::Serialize;

/// What some files hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct DataCounts {
    /// Games that can be learned from.
    pub games: u64,
    /// The rows of those games.
    pub rows: u64,
    /// Those of the games that have no result, and teach only their moves.
    pub unfinished: u64,
    /// Games and files that are left out because they cannot be read.
    pub damaged: u64,
    /// Games that a filter leaves out.
    pub filtered: u64,
    /// Games that are left out because they are exact copies of another.
    pub copies: u64,
}

impl AddAssign for DataCounts {
    fn add_assign(&mut self, other: DataCounts) {
        self.games += other.games;
        self.rows += other.rows;
        self.unfinished += other.unfinished;
        self.damaged += other.damaged;
        self.filtered += other.filtered;
        self.copies += other.copies;
    }
}
