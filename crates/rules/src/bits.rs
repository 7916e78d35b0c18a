//! Bitboards: one bit a point, in as few 64-bit words as the board needs.
//!
//! Everything hot is generic over the number of words, so that 9x9 pays for two and only 19x19
//! for six.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use crate::geometry::{Point, Size};

/// The points that one word holds.
pub(crate) const WORD_BITS: usize = u64::BITS as usize;
/// The words that hold the largest board.
pub(crate) const MAX_WORDS: usize = Size::MAX_AREA.div_ceil(WORD_BITS);

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Bits<const N: usize>(pub [u64; N]);

impl<const N: usize> Bits<N> {
    pub const EMPTY: Self = Bits([0; N]);

    #[inline]
    pub fn single(point: Point) -> Self {
        let word = point.index() / WORD_BITS;
        let bit = 1 << (point.index() % WORD_BITS);
        Bits(std::array::from_fn(|i| if i == word { bit } else { 0 }))
    }

    #[inline]
    pub fn any(self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) != 0
    }

    #[inline]
    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline]
    pub fn first(self) -> Option<Point> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(Point::new(word * WORD_BITS + self.0[word].trailing_zeros() as usize))
    }

    /// The set of just the first point, which is empty if this set is.
    #[inline]
    pub fn lowest(self) -> Self {
        let mut looking = u64::MAX;
        Bits(self.0.map(|word| {
            let bit = word & word.wrapping_neg() & looking;
            looking &= if word == 0 { u64::MAX } else { 0 };
            bit
        }))
    }

    /// Each point as a set of its own.
    #[inline]
    pub fn singles(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let single = self.lowest();
            self -= single;
            single.any().then_some(single)
        })
    }

    /// The same points in another number of words, which must hold them.
    #[inline]
    pub fn resized<const M: usize>(self) -> Bits<M> {
        Bits(std::array::from_fn(|i| if i < N { self.0[i] } else { 0 }))
    }

    #[inline]
    fn shifted_up(self, by: u32) -> Self {
        let carry = |i: usize| if i > 0 { self.0[i - 1] >> (u64::BITS - by) } else { 0 };
        Bits(std::array::from_fn(|i| self.0[i] << by | carry(i)))
    }

    #[inline]
    fn shifted_down(self, by: u32) -> Self {
        let carry = |i: usize| if i + 1 < N { self.0[i + 1] << (u64::BITS - by) } else { 0 };
        Bits(std::array::from_fn(|i| self.0[i] >> by | carry(i)))
    }
}

impl<const N: usize> PartialEq for Bits<N> {
    /// This comparison stays in registers, where the derived comparison calls `memcmp`.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        !Bits::<N>(std::array::from_fn(|i| self.0[i] ^ other.0[i])).any()
    }
}

impl<const N: usize> std::hash::Hash for Bits<N> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&word| state.write_u64(word));
    }
}

macro_rules! set_operator {
    ($op:ident $method:ident, $assign:ident $assign_method:ident, $combine:expr) => {
        impl<const N: usize> $op for Bits<N> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Bits(std::array::from_fn(|i| $combine(self.0[i], other.0[i])))
            }
        }

        impl<const N: usize> $assign for Bits<N> {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                *self = $op::$method(*self, other);
            }
        }
    };
}
set_operator!(BitAnd bitand, BitAndAssign bitand_assign, |a: u64, b: u64| a & b);
set_operator!(BitOr bitor, BitOrAssign bitor_assign, |a: u64, b: u64| a | b);
set_operator!(Sub sub, SubAssign sub_assign, |a: u64, b: u64| a & !b);

/// Which bits are next to which, on a board of one size.
#[derive(Clone, Copy)]
pub(crate) struct Grid<const N: usize> {
    width: u32,
    pub all: Bits<N>,
    /// Points with a neighbour on their left.
    has_left: Bits<N>,
}

static GRIDS: [[Grid<MAX_WORDS>; Size::MAX_SIDE + 1]; Size::MAX_SIDE + 1] = {
    let blank = Grid { width: 0, all: Bits::EMPTY, has_left: Bits::EMPTY };
    let mut grids = [[blank; Size::MAX_SIDE + 1]; Size::MAX_SIDE + 1];
    let mut width = 1;
    while width <= Size::MAX_SIDE {
        let mut grid = Grid { width: width as u32, ..blank };
        let mut index = 0;
        while index < width * Size::MAX_SIDE {
            grid.all.0[index / WORD_BITS] |= 1 << (index % WORD_BITS);
            grid.has_left.0[index / WORD_BITS] |=
                ((index % width != 0) as u64) << (index % WORD_BITS);
            grids[width][index / width + 1] = grid;
            index += 1;
        }
        width += 1;
    }
    grids
};

impl<const N: usize> Grid<N> {
    #[inline]
    pub fn of(size: Size) -> Self {
        let grid = &GRIDS[size.width()][size.height()];
        Grid { width: grid.width, all: grid.all.resized(), has_left: grid.has_left.resized() }
    }

    /// The points next to any point of `set`, which may include points of `set`.
    #[inline]
    pub fn around(&self, set: Bits<N>) -> Bits<N> {
        let sideways = (set.shifted_up(1) & self.has_left) | (set & self.has_left).shifted_down(1);
        sideways | (set.shifted_up(self.width) & self.all) | set.shifted_down(self.width)
    }

    /// The points that have at least one, two, three and four neighbours in `set`.
    #[inline]
    pub fn by_neighbours(&self, set: Bits<N>) -> [Bits<N>; 4] {
        let left = set.shifted_up(1) & self.has_left;
        let right = (set & self.has_left).shifted_down(1);
        let above = set.shifted_up(self.width) & self.all;
        let below = set.shifted_down(self.width);
        let (one_beside, both_beside) = (left | right, left & right);
        let (one_upright, both_upright) = (above | below, above & below);
        [
            one_beside | one_upright,
            both_beside | both_upright | (one_beside & one_upright),
            (both_beside & one_upright) | (one_beside & both_upright),
            both_beside & both_upright,
        ]
    }

    /// All of `within` that is connected to the part of `seeds` inside it.
    #[inline]
    pub fn flood(&self, seeds: Bits<N>, within: Bits<N>) -> Bits<N> {
        let mut reached = seeds & within;
        loop {
            let fresh = (self.around(reached) & within) - reached;
            if !fresh.any() {
                return reached;
            }
            reached |= fresh;
        }
    }

    /// The connected parts of `within` that hold a point of `seeds`.
    #[inline]
    pub fn parts(&self, seeds: Bits<N>, within: Bits<N>) -> impl Iterator<Item = Bits<N>> + use<N> {
        let grid = *self;
        let mut seeds = seeds & within;
        std::iter::from_fn(move || {
            seeds.any().then(|| {
                let part = grid.flood(seeds.lowest(), within);
                seeds -= part;
                part
            })
        })
    }
}
