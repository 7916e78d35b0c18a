//! Sets of points.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use crate::bits::{Bits, Grid, MAX_WORDS, WORD_BITS};
use crate::geometry::{Point, Size};

/// A set of points on one board. `|`, `&` and `-` are union, intersection and difference.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PointSet(pub(crate) Bits<MAX_WORDS>);

impl PointSet {
    /// No points.
    pub const EMPTY: PointSet = PointSet(Bits::EMPTY);

    #[inline]
    pub(crate) fn widen<const N: usize>(bits: Bits<N>) -> PointSet {
        PointSet(bits.resized())
    }

    /// Whether `point` is a member.
    #[inline]
    pub fn contains(&self, point: Point) -> bool {
        self.0.0[point.index() / WORD_BITS] >> (point.index() % WORD_BITS) & 1 == 1
    }

    /// The members as bits. Point `i` is bit `i % 8` of byte `i / 8`.
    #[inline]
    pub fn to_bytes(self) -> [u8; MAX_WORDS * size_of::<u64>()] {
        let mut bytes = [0; _];
        bytes.copy_from_slice(self.0.0.map(u64::to_le_bytes).as_flattened());
        bytes
    }

    /// Adds a point.
    #[inline]
    pub fn insert(&mut self, point: Point) {
        self.0.0[point.index() / WORD_BITS] |= 1 << (point.index() % WORD_BITS);
    }

    /// Whether there are no members.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.0.any()
    }

    /// The number of members.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.count() as usize
    }

    /// The member with the lowest index.
    pub fn first(&self) -> Option<Point> {
        self.0.first()
    }

    /// The members, in index order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Point> + use<> {
        let words = self.0.0;
        let mut word = 0;
        let mut rest = self.0.0[0];
        std::iter::from_fn(move || {
            while rest == 0 {
                word += 1;
                rest = *words.get(word)?;
            }
            let bit = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            Some(Point::new(word * WORD_BITS + bit))
        })
    }
}

impl Size {
    /// Every point, as a set.
    #[inline]
    pub fn all(self) -> PointSet {
        PointSet(Grid::of(self).all)
    }
}

impl Default for PointSet {
    fn default() -> PointSet {
        PointSet::EMPTY
    }
}

impl From<Point> for PointSet {
    #[inline]
    fn from(point: Point) -> PointSet {
        PointSet(Bits::single(point))
    }
}

impl FromIterator<Point> for PointSet {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> PointSet {
        let mut set = PointSet::EMPTY;
        points.into_iter().for_each(|point| set.insert(point));
        set
    }
}

impl fmt::Debug for PointSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(Point::index)).finish()
    }
}

impl BitAnd for PointSet {
    type Output = PointSet;

    #[inline]
    fn bitand(self, other: PointSet) -> PointSet {
        PointSet(self.0 & other.0)
    }
}

impl BitOr for PointSet {
    type Output = PointSet;

    #[inline]
    fn bitor(self, other: PointSet) -> PointSet {
        PointSet(self.0 | other.0)
    }
}

impl Sub for PointSet {
    type Output = PointSet;

    #[inline]
    fn sub(self, other: PointSet) -> PointSet {
        PointSet(self.0 - other.0)
    }
}

impl BitOrAssign for PointSet {
    #[inline]
    fn bitor_assign(&mut self, other: PointSet) {
        self.0 |= other.0;
    }
}

impl SubAssign for PointSet {
    #[inline]
    fn sub_assign(&mut self, other: PointSet) {
        self.0 -= other.0;
    }
}
