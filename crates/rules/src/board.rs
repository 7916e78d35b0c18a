//! Stones on a board: chains, liberties and capture.

use crate::bits::{Bits, Grid, MAX_WORDS};
use crate::color::{ByColor, Color};
use crate::geometry::{Point, Size};
use crate::point_set::PointSet;
use crate::stones::{Stones, narrowest};

/// The stones on a board, with no history. It prints and parses as a diagram.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Board {
    size: Size,
    stones: ByColor<PointSet>,
}

/// What [`Board::place`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The opponent's stones that came off.
    pub captured: PointSet,
    /// The player's own stones that came off by suicide, the new one included.
    pub lost: PointSet,
    /// After a ko capture, the point where the opponent could retake.
    pub ko: Option<Point>,
}

/// The stones of both colours that are short of liberties, by how many their chain has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Liberties {
    /// The stones in atari.
    pub one: PointSet,
    /// The stones whose chain has exactly two liberties.
    pub two: PointSet,
    /// The stones whose chain has exactly three liberties.
    pub three: PointSet,
}

impl Board {
    /// An empty board.
    pub fn new(size: Size) -> Board {
        Board { size, stones: ByColor::default() }
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// One player's stones.
    #[inline]
    pub fn stones(&self, color: Color) -> PointSet {
        self.stones[color]
    }

    /// Both players' stones.
    #[inline]
    pub fn occupied(&self) -> PointSet {
        self.stones.black | self.stones.white
    }

    /// The points with no stone.
    #[inline]
    pub fn empty(&self) -> PointSet {
        self.size.all() - self.occupied()
    }

    /// The colour of the stone on `point`.
    pub fn get(&self, point: Point) -> Option<Color> {
        Color::BOTH.into_iter().find(|&color| self.stones[color].contains(point))
    }

    /// Puts stones on `points`, or clears them, capturing nothing.
    pub fn set(&mut self, points: impl Into<PointSet>, stone: Option<Color>) {
        let points = points.into() & self.size.all();
        self.stones = self.stones.map(|stones| stones - points);
        if let Some(color) = stone {
            self.stones[color] |= points;
        }
    }

    /// Plays a stone on an empty point. Captures come first, and then suicide, which is carried
    /// out: whether a move is allowed is a question for a [`Game`](crate::Game).
    pub fn place(&mut self, color: Color, point: Point) -> Placement {
        debug_assert!(self.empty().contains(point));
        narrowest!(self.size, place(self, color, point))
    }

    /// The points next to any of `points`.
    pub fn around(&self, points: PointSet) -> PointSet {
        PointSet(self.grid().around(points.0))
    }

    /// All of `within` that is connected to the part of `seeds` inside it.
    pub fn connected(&self, seeds: PointSet, within: PointSet) -> PointSet {
        PointSet(self.grid().flood(seeds.0, within.0))
    }

    /// The connected parts of `points`.
    pub fn parts(&self, points: PointSet) -> impl Iterator<Item = PointSet> + use<> {
        self.grid().parts(points.0, points.0).map(PointSet)
    }

    /// The stones connected to the one on `point`; none if it is empty.
    pub fn chain(&self, point: Point) -> PointSet {
        self.get(point)
            .map_or(PointSet::EMPTY, |color| self.connected(point.into(), self.stones[color]))
    }

    /// The whole chains, of either colour, that have a stone on any of `points`.
    pub fn chains_on(&self, points: PointSet) -> PointSet {
        self.connected(points, self.stones.black) | self.connected(points, self.stones.white)
    }

    /// The empty regions that touch `color`'s stones and none of the opponent's.
    pub fn surrounded_by(&self, color: Color) -> PointSet {
        let reached_by = |color| self.connected(self.around(self.stones[color]), self.empty());
        reached_by(color) - reached_by(!color)
    }

    /// The liberties of the chain that `color` would make by playing on the empty `point`.
    pub fn liberties_after(&self, color: Color, point: Point) -> usize {
        let mut after = *self;
        after.place(color, point);
        after.liberties_of(after.chain(point)).len()
    }

    /// Whether only `color`'s stones lie beside `point`, and none of them needs saving from atari.
    pub fn fills_eye(&self, color: Color, point: Point) -> bool {
        let neighbours = self.around(point.into());
        let is_in_atari = |stone| self.liberties_of(self.chain(stone)).len() == 1;
        (neighbours - self.stones[color]).is_empty() && !neighbours.iter().any(is_in_atari)
    }

    /// Every chain, Black's first.
    pub fn chains(&self) -> impl Iterator<Item = (Color, PointSet)> + use<> {
        let board = *self;
        (Color::BOTH.into_iter()).flat_map(move |color| {
            board.parts(board.stones[color]).map(move |chain| (color, chain))
        })
    }

    /// The empty points next to `stones`.
    pub fn liberties_of(&self, stones: PointSet) -> PointSet {
        self.around(stones) & self.empty()
    }

    /// Sorts the stones by the liberties of their chains.
    pub fn liberties(&self) -> Liberties {
        narrowest!(self.size, liberties(self))
    }

    /// The stones in atari, given those that were `before` some points were `changed`. It looks only
    /// at the chains beside those, where [`Board::liberties`] looks at all.
    pub fn ataris_after(&self, before: PointSet, changed: PointSet) -> PointSet {
        narrowest!(self.size, ataris_after(self, before, changed))
    }

    /// The stones in bitboards of `N` words, from the side of the player whose `own` they are.
    #[inline]
    pub(crate) fn seen_by<const N: usize>(&self, own: Color) -> Stones<N> {
        Stones { own: self.stones[own].0.resized(), enemy: self.stones[!own].0.resized() }
    }

    fn grid(&self) -> Grid<MAX_WORDS> {
        Grid::of(self.size)
    }
}

fn place<const N: usize>(board: &mut Board, color: Color, point: Point) -> Placement {
    let placed = board.seen_by::<N>(color).place(&Grid::of(board.size), Bits::single(point));
    board.stones[color] = PointSet::widen(placed.after.own);
    board.stones[!color] = PointSet::widen(placed.after.enemy);
    Placement {
        captured: PointSet::widen(placed.captured),
        lost: PointSet::widen(placed.lost),
        ko: placed.ko.first(),
    }
}

fn ataris_after<const N: usize>(board: &Board, before: PointSet, changed: PointSet) -> PointSet {
    let grid = Grid::<N>::of(board.size);
    let stones = board.seen_by(Color::Black);
    let empty = stones.empty(&grid);
    let near = changed.0.resized() | grid.around(changed.0.resized());
    let mut ataris = Bits::EMPTY;
    for color in [stones.own, stones.enemy] {
        let earlier = before.0.resized() & color;
        ataris |= earlier - grid.flood(near, earlier);
        let mut seeds = near & color;
        while seeds.any() {
            // A chain is followed only until its second liberty.
            let mut chain = seeds.lowest();
            loop {
                let beside = grid.around(chain);
                let liberties = beside & empty;
                let fresh = (beside & color) - chain;
                if liberties != liberties.lowest() {
                    break;
                }
                if !fresh.any() {
                    ataris |= if liberties.any() { chain } else { Bits::EMPTY };
                    break;
                }
                chain |= fresh;
            }
            seeds -= chain;
        }
    }
    PointSet::widen(ataris)
}

fn liberties<const N: usize>(board: &Board) -> Liberties {
    let grid = Grid::<N>::of(board.size);
    let stones = board.seen_by(Color::Black);
    let empty = stones.empty(&grid);
    let [has_one, has_two, has_three, has_four] = grid.by_neighbours(empty);
    // The last entry holds the chains with four liberties or more.
    let mut by_count = [Bits::EMPTY; 5];
    for color in [stones.own, stones.enemy] {
        let lone = color - grid.around(color);
        by_count[1] |= lone & (has_one - has_two);
        by_count[2] |= lone & (has_two - has_three);
        by_count[3] |= lone & (has_three - has_four);

        // Two neighbouring stones share no liberty, so theirs add up. Most chains have a pair with
        // four, and one flood finds all of those chains.
        let two_and_two = has_two & grid.around(color & has_two);
        let three_and_one = has_three & grid.around(color & has_one);
        let roomy = grid.flood(two_and_two | three_and_one, color);
        for chain in grid.parts(color - lone - roomy, color) {
            by_count[(grid.around(chain) & empty).count().min(4) as usize] |= chain;
        }
    }
    let [_, one, two, three, _] = by_count.map(PointSet::widen);
    Liberties { one, two, three }
}
