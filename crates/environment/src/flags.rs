//! Sets of points as arrays of zeros and ones.

use kosumi_rules::PointSet;

const BITS: usize = u8::BITS as usize;

/// The flags that each byte of a [`PointSet`] stands for.
pub(crate) struct FlagTable<T>([[T; BITS]; 1 << BITS]);

impl<T: Copy + From<bool>> FlagTable<T> {
    pub fn new() -> FlagTable<T> {
        let flags_of = |byte: usize| std::array::from_fn(|bit| T::from(byte >> bit & 1 == 1));
        FlagTable(std::array::from_fn(flags_of))
    }

    /// Writes a flag for each point of a board, which says whether it is among the `points`.
    pub fn write(&self, points: PointSet, flags: &mut [T]) {
        let bytes = points.to_bytes();
        let (whole, rest) = flags.as_chunks_mut::<BITS>();
        for (eight, &byte) in whole.iter_mut().zip(&bytes) {
            *eight = self.0[usize::from(byte)];
        }
        let last = &self.0[usize::from(bytes[whole.len()])];
        rest.iter_mut().zip(last).for_each(|(flag, &value)| *flag = value);
    }
}

#[cfg(test)]
mod tests {
    use kosumi_rules::Size;

    use super::*;

    #[test]
    fn the_table_agrees_with_asking_each_point() {
        let table = FlagTable::<bool>::new();
        for (width, height) in [(2, 2), (8, 8), (9, 9), (5, 13), (19, 19)] {
            let size = Size::new(width, height).unwrap();
            let points: PointSet = size.points().filter(|point| point.index() % 7 < 4).collect();
            let mut flags = vec![true; size.area()];
            table.write(points, &mut flags);
            assert_eq!(flags, Vec::from_iter(size.points().map(|point| points.contains(point))));
        }
    }
}
