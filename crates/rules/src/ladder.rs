//! Ladder reading, as the network's inputs define it.
//!
//! A ladder is a game about one chain, in which the defender only extends or captures and the
//! attacker only gives atari. Simple ko holds, suicide is never allowed, and nobody passes.

use crate::bits::{Bits, Grid};
use crate::board::{Board, Liberties};
use crate::color::{ByColor, Color};
use crate::geometry::Point;
use crate::ladder_memory::{LadderMemory, Reading};
use crate::point_set::PointSet;
use crate::stones::{Stones, narrowest};

/// Moves tried in one ladder before the chain is taken to escape.
const MOVE_BUDGET: u32 = 25_000;

/// The ladders on a board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ladders {
    /// Stones that a ladder captures: in atari and moving first, or on two liberties and second.
    pub caught: PointSet,
    /// For each colour, the moves that start a working ladder against its two-liberty chains.
    pub attacks_on: ByColor<PointSet>,
}

impl Board {
    /// Reads every ladder, given this board's `liberties`. No ladder may start on the `ko` point.
    pub fn ladders(&self, liberties: &Liberties, ko: Option<Point>) -> Ladders {
        LadderMemory::new(0).ladders(self, liberties, ko)
    }
}

impl LadderMemory {
    /// The same as [`Board::ladders`], which it finds sooner on a board like a recent one.
    pub fn ladders(&mut self, board: &Board, liberties: &Liberties, ko: Option<Point>) -> Ladders {
        narrowest!(board.size(), ladders(self, board, liberties, ko))
    }
}

fn ladders<const N: usize>(
    memory: &mut LadderMemory,
    board: &Board,
    liberties: &Liberties,
    ko: Option<Point>,
) -> Ladders {
    let grid = Grid::<N>::of(board.size());
    let ko = ko.map_or(PointSet::EMPTY, PointSet::from);
    let max_depth = board.size().area() * 3 / 2;
    let mut found = Ladders::default();
    for defender in Color::BOTH {
        let stones = board.seen_by(defender);
        let mut read = |chain| {
            let reader = Reader { grid, max_depth, moves_left: 0, touched: chain };
            memory.recall_or_read(board, PointSet::widen(chain), || reader.read(stones, chain))
        };
        for chain in grid.parts(liberties.one.0.resized(), stones.own) {
            if !read(chain).is_empty() {
                found.caught |= PointSet::widen(chain);
            }
        }
        for chain in grid.parts(liberties.two.0.resized(), stones.own) {
            let attacks = read(chain) - ko;
            if !attacks.is_empty() {
                found.caught |= PointSet::widen(chain);
                found.attacks_on[defender] |= attacks;
            }
        }
    }
    found
}

/// Reads the ladders of one chain. Throughout, `stones.own` are the defender's.
struct Reader<const N: usize> {
    grid: Grid<N>,
    max_depth: usize,
    moves_left: u32,
    /// See [`Reading::touched`].
    touched: Bits<N>,
}

impl<const N: usize> Reader<N> {
    /// Reads a `chain` that has one liberty or two.
    fn read(mut self, stones: Stones<N>, chain: Bits<N>) -> Reading {
        let liberties = self.liberties(stones, chain);
        self.touched |= liberties;
        let mut attacks = Bits::EMPTY;
        if liberties != liberties.lowest() {
            for atari in liberties.singles() {
                let placed = stones.flipped().place(&self.grid, atari);
                if !placed.lost.any() && self.is_caught(placed.after.flipped(), chain) {
                    attacks |= atari;
                }
            }
        } else if self.is_caught(stones, chain) {
            attacks = liberties;
        }
        Reading { attacks: PointSet::widen(attacks), touched: PointSet::widen(self.touched) }
    }

    fn is_caught(&mut self, stones: Stones<N>, chain: Bits<N>) -> bool {
        self.moves_left = MOVE_BUDGET;
        self.defence_fails(stones, chain, 0) && self.moves_left > 0
    }

    fn defence_fails(&mut self, stones: Stones<N>, chain: Bits<N>, depth: usize) -> bool {
        let liberty = self.liberties(stones, chain);
        if liberty != liberty.lowest() || self.moves_left == 0 {
            return false;
        }
        if depth >= self.max_depth {
            return true;
        }
        self.move_fails(stones, chain, liberty, depth)
            && (self.counter_captures(stones, chain) - liberty)
                .singles()
                .all(|capture| self.move_fails(stones, chain, capture, depth))
    }

    fn move_fails(
        &mut self,
        stones: Stones<N>,
        chain: Bits<N>,
        stone: Bits<N>,
        depth: usize,
    ) -> bool {
        self.moves_left = self.moves_left.saturating_sub(1);
        self.touched |= stone;
        let placed = stones.place(&self.grid, stone);
        placed.lost.any() || {
            let chain =
                self.grid.flood(chain | (stone & self.grid.around(chain)), placed.after.own);
            self.attack_works(placed.after, chain, placed.ko, depth + 1)
        }
    }

    fn attack_works(
        &mut self,
        stones: Stones<N>,
        chain: Bits<N>,
        ko: Bits<N>,
        depth: usize,
    ) -> bool {
        let liberties = self.liberties(stones, chain);
        self.touched |= chain;
        let first = liberties.lowest();
        let second = liberties - first;
        if !second.any() {
            return true;
        }
        if second != second.lowest() {
            return false;
        }
        self.touched |= liberties;
        if depth >= self.max_depth || self.is_double_ko(stones, chain, [first, second]) {
            return true;
        }
        // Blocking the roomier side is the move that usually works.
        let room = |liberty| self.liberties(stones, liberty).count();
        let ataris = if room(first) >= room(second) { [first, second] } else { [second, first] };
        ataris.into_iter().filter(|&atari| atari != ko).any(|atari| {
            self.moves_left = self.moves_left.saturating_sub(1);
            let placed = stones.flipped().place(&self.grid, atari);
            // A ladder that hangs on a ko does not count as working.
            !(placed.lost | placed.ko).any()
                && self.defence_fails(placed.after.flipped(), chain, depth + 1)
        })
    }

    /// Both liberties are kos for the attacker to take, and the defender has no way out of them.
    fn is_double_ko(&self, stones: Stones<N>, chain: Bits<N>, liberties: [Bits<N>; 2]) -> bool {
        let is_ko = |liberty| {
            !(self.grid.around(liberty) - stones.own).any()
                && stones.flipped().place(&self.grid, liberty).ko.any()
        };
        let stays_short = |liberty| {
            let filled = stones.place(&self.grid, liberty).after;
            self.liberties(filled, self.grid.flood(liberty, filled.own)).count() <= 2
        };
        liberties.into_iter().all(is_ko)
            && liberties.into_iter().all(stays_short)
            && !self.counter_captures(stones, chain).any()
    }

    /// The last liberties of the attacker's chains in atari that touch `chain`.
    fn counter_captures(&self, stones: Stones<N>, chain: Bits<N>) -> Bits<N> {
        (self.grid.parts(self.grid.around(chain), stones.enemy))
            .map(|attacker| self.liberties(stones, attacker))
            .filter(|&liberties| liberties == liberties.lowest())
            .fold(Bits::EMPTY, |all, liberty| all | liberty)
    }

    fn liberties(&self, stones: Stones<N>, chain: Bits<N>) -> Bits<N> {
        self.grid.around(chain) & stones.empty(&self.grid)
    }
}
