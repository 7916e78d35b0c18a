//! The number of stones in each position of a game.
//!
//! A position can repeat only one with as many stones. A game keeps these numbers apart from its
//! boards, so that looking for a repetition reads a few bytes of a few positions.

use crate::board::{Board, Placement};
use crate::color::{ByColor, Color};

#[derive(Clone, Copy, Debug)]
pub(super) struct Census {
    stones: ByColor<u16>,
    /// The most stones that each player has had, in this position or an earlier one.
    most: ByColor<u16>,
}

impl Census {
    /// The census of a game's first `board`.
    pub fn of(board: &Board) -> Census {
        let stones = ByColor::from_fn(|color| board.stones(color).len() as u16);
        Census { stones, most: stones }
    }

    pub fn stones(&self, color: Color) -> usize {
        self.stones[color].into()
    }

    /// The census after a `placement` by the `mover`.
    pub fn after(mut self, mover: Color, placement: &Placement) -> Census {
        self.stones[mover] += 1;
        if !(placement.captured | placement.lost).is_empty() {
            self.stones[mover] -= placement.lost.len() as u16;
            self.stones[!mover] -= placement.captured.len() as u16;
        }
        self.most[mover] = self.most[mover].max(self.stones[mover]);
        self
    }
}

/// The turns from `since` on at which a `color` had so many `stones`, the latest first.
pub(super) fn turns_with(
    history: &[Census],
    color: Color,
    stones: usize,
    since: usize,
) -> impl Iterator<Item = usize> {
    let turns = history.iter().enumerate().skip(since).rev();
    turns
        .take_while(move |(_, census)| usize::from(census.most[color]) >= stones)
        .filter(move |(_, census)| census.stones(color) == stones)
        .map(|(turn, _)| turn)
}
