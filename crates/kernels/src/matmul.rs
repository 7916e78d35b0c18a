//! Matrix products, in blocks that fill the vector registers.

use crate::simd::{Vector, dispatch};
use crate::{CHANNEL_STEP, Kernel};

/// What a kernel does with its output buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    /// Overwrites it.
    Replace,
    /// Adds to it, as a skip connection does.
    Add,
}

/// The left side of a product: a view of a row-major matrix, or of its transpose.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Matrix<'a> {
    /// The first `rows * columns` of `values`, row by row.
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        Matrix {
            values: &values[..rows * columns],
            rows,
            columns,
            row_stride: columns,
            column_stride: 1,
        }
    }

    /// With rows and columns exchanged. Nothing is copied.
    pub fn transposed(self) -> Self {
        let Matrix { values, rows, columns, row_stride, column_stride } = self;
        Matrix {
            values,
            rows: columns,
            columns: rows,
            row_stride: column_stride,
            column_stride: row_stride,
        }
    }
}

/// `out = left * right`, where `right` and `out` are row-major and `columns` wide.
///
/// # Panics
/// If `columns` is not a multiple of [`CHANNEL_STEP`], or a slice is too short.
pub fn multiply(
    kernel: Kernel,
    left: Matrix,
    right: &[f32],
    columns: usize,
    out: &mut [f32],
    write: Write,
) {
    assert!(columns.is_multiple_of(CHANNEL_STEP));
    let (right, out) = (&right[..left.columns * columns], &mut out[..left.rows * columns]);
    dispatch!(kernel, multiply_in_blocks(left, right, columns, out, write));
}

/// The top left corner of one block of the product, and what is needed to walk from there.
#[derive(Clone, Copy)]
struct Block {
    left: *const f32,
    right: *const f32,
    out: *mut f32,
    depth: usize,
    row_stride: usize,
    column_stride: usize,
    columns: usize,
    write: Write,
}

#[inline(always)]
fn multiply_in_blocks<V: Vector>(
    left: Matrix,
    right: &[f32],
    columns: usize,
    out: &mut [f32],
    write: Write,
) {
    let mut column = 0;
    while column < columns {
        // A block takes a register for each of its sums, one for each vector across, and one more.
        let (across, most_rows) = match (V::REGISTERS, (columns - column) / V::LANES) {
            (32, 1) => (1, 9),
            (32, 2) => (2, 9),
            (32, vectors) if vectors % 3 == 0 || vectors == 5 => (3, 9),
            (32, _) => (4, 6),
            _ => (2, 6),
        };
        // Blocks of nearly equal height, since a short one leaves the multipliers waiting.
        let mut blocks = left.rows.div_ceil(most_rows);
        let mut row = 0;
        while blocks > 0 {
            let rows = (left.rows - row).div_ceil(blocks);
            let block = Block {
                left: left.values.as_ptr().wrapping_add(row * left.row_stride),
                right: right.as_ptr().wrapping_add(column),
                out: out.as_mut_ptr().wrapping_add(row * columns + column),
                depth: left.columns,
                row_stride: left.row_stride,
                column_stride: left.column_stride,
                columns,
                write,
            };
            // SAFETY: `row + rows <= left.rows` and `column + across * LANES <= columns`, and the
            // caller cut all three matrices to their sizes.
            unsafe {
                match across {
                    1 => multiply_rows::<V, 1>(block, rows),
                    2 => multiply_rows::<V, 2>(block, rows),
                    3 => multiply_rows::<V, 3>(block, rows),
                    _ => multiply_rows::<V, 4>(block, rows),
                }
            }
            (row, blocks) = (row + rows, blocks - 1);
        }
        column += across * V::LANES;
    }
}

/// # Safety
/// As for [`multiply_block`], with `rows` from 1 to 9.
#[inline(always)]
unsafe fn multiply_rows<V: Vector, const ACROSS: usize>(block: Block, rows: usize) {
    // SAFETY: passed on from the caller.
    unsafe {
        match rows {
            1 => multiply_block::<V, 1, ACROSS>(block),
            2 => multiply_block::<V, 2, ACROSS>(block),
            3 => multiply_block::<V, 3, ACROSS>(block),
            4 => multiply_block::<V, 4, ACROSS>(block),
            5 => multiply_block::<V, 5, ACROSS>(block),
            6 => multiply_block::<V, 6, ACROSS>(block),
            7 => multiply_block::<V, 7, ACROSS>(block),
            8 => multiply_block::<V, 8, ACROSS>(block),
            _ => multiply_block::<V, 9, ACROSS>(block),
        }
    }
}

/// # Safety
/// The matrices must extend `ROWS` rows and `ACROSS` vectors from the corner that `block` names.
#[inline(always)]
unsafe fn multiply_block<V: Vector, const ROWS: usize, const ACROSS: usize>(block: Block) {
    let mut sums = [[V::zero(); ACROSS]; ROWS];
    // SAFETY: every offset lies within the rows, vectors and depth that the caller vouches for.
    unsafe {
        for k in 0..block.depth {
            let mut right = [V::zero(); ACROSS];
            for v in 0..ACROSS {
                right[v] = V::read(block.right.add(k * block.columns + v * V::LANES));
            }
            for row in 0..ROWS {
                let left =
                    V::splat(*block.left.add(row * block.row_stride + k * block.column_stride));
                for v in 0..ACROSS {
                    sums[row][v] = left.mul_add(right[v], sums[row][v]);
                }
            }
        }
        for row in 0..ROWS {
            for v in 0..ACROSS {
                let out = block.out.add(row * block.columns + v * V::LANES);
                match block.write {
                    Write::Replace => sums[row][v].write(out),
                    Write::Add => (sums[row][v] + V::read(out)).write(out),
                }
            }
        }
    }
}
