//! Four lanes in plain Rust, which the compiler maps onto whatever the target has.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

use super::Vector;

#[derive(Clone, Copy)]
pub(crate) struct Portable([f32; 4]);

macro_rules! lanewise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Portable {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Portable(from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul, Div div);

impl Vector for Portable {
    const LANES: usize = 4;
    const REGISTERS: usize = 16;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Portable([value; 4])
    }

    /// Not fused: without the instruction, that would be a library call.
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Portable(from_fn(|i| if self.0[i] > other.0[i] { self.0[i] } else { other.0[i] }))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Portable(from_fn(|i| if self.0[i] < other.0[i] { self.0[i] } else { other.0[i] }))
    }

    #[inline(always)]
    fn if_greater(self, other: Self, value: Self) -> Self {
        Portable(from_fn(|i| if self.0[i] > other.0[i] { value.0[i] } else { 0.0 }))
    }

    #[inline(always)]
    unsafe fn read(from: *const f32) -> Self {
        // SAFETY: the caller vouches for four floats, and an array has its element's alignment.
        Portable(unsafe { from.cast::<[f32; 4]>().read() })
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut f32) {
        // SAFETY: as in `read`.
        unsafe { to.cast::<[f32; 4]>().write(self.0) }
    }
}
