//! Ladders that were read on earlier boards.
//!
//! A move changes the ladders near it and those whose path it crosses, and leaves the others as they
//! were. So each reading is kept with the part of the board that it depends on.

use crate::board::Board;
use crate::color::Color;
use crate::point_set::PointSet;

/// An odd number with well-mixed bits, which spreads chains over the slots.
const SLOT_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// A board with fewer points than this is read as fast as its readings are kept.
const LEAST_AREA: usize = 129;

/// What was found about one chain.
pub(crate) struct Reading {
    /// Its liberties on which the attacker can capture it, or start a ladder that does.
    pub attacks: PointSet,
    /// Every stone that the chain came to have, and every point that was played on or considered.
    /// The reader looked only at these, at the chains beside them, and at the points beside both.
    pub touched: PointSet,
}

/// Recent readings of ladders, from boards of any size.
#[derive(Clone, Debug)]
pub struct LadderMemory {
    capacity: usize,
    /// These are made when they are first needed.
    slots: Vec<Option<Remembered>>,
}

#[derive(Clone, Debug)]
struct Remembered {
    chain: PointSet,
    /// The points on which the reading depends.
    region: PointSet,
    board: Board,
    attacks: PointSet,
}

impl LadderMemory {
    /// A memory for the readings of so many `chains`. With none, it reads every ladder anew.
    pub fn new(chains: usize) -> LadderMemory {
        LadderMemory { capacity: chains, slots: Vec::new() }
    }

    /// The [attacks](Reading::attacks) on a `chain`. `read` finds them, unless they are remembered.
    #[inline]
    pub(crate) fn recall_or_read(
        &mut self,
        board: &Board,
        chain: PointSet,
        read: impl FnOnce() -> Reading,
    ) -> PointSet {
        if self.capacity == 0 || board.size().area() < LEAST_AREA {
            return read().attacks;
        }
        let slot = self.slot_of(chain);
        if let Some(known) = slot.as_ref().filter(|known| known.holds_for(board, chain)) {
            return known.attacks;
        }
        let Reading { attacks, touched } = read();
        let looked_at = touched | board.chains_on(touched | board.around(touched));
        let region = looked_at | board.around(looked_at);
        *slot = Some(Remembered { chain, region, board: *board, attacks });
        attacks
    }

    fn slot_of(&mut self, chain: PointSet) -> &mut Option<Remembered> {
        self.slots.resize(self.capacity, None);
        let mix = |hash: u64, word: &u64| (hash ^ word).wrapping_mul(SLOT_MULTIPLIER);
        let hash = chain.0.0.iter().fold(0, mix);
        // The high bits are the well-mixed ones.
        let index = (u128::from(hash) * self.capacity as u128) >> u64::BITS;
        &mut self.slots[index as usize]
    }
}

impl Remembered {
    fn holds_for(&self, board: &Board, chain: PointSet) -> bool {
        let is_unchanged =
            |color| self.board.stones(color) & self.region == board.stones(color) & self.region;
        self.chain == chain
            && self.board.size() == board.size()
            && Color::BOTH.into_iter().all(is_unchanged)
    }
}
