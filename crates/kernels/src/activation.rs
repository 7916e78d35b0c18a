//! Activation functions and their slopes.

use crate::simd::{CHANNEL_STEP, Kernel, Vector, dispatch};

/// The function applied to a layer's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// `x`.
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `x * tanh(ln(1 + e^x))`.
    Mish,
}

impl Activation {
    /// The function's value, computed plainly.
    pub fn of(self, x: f32) -> f32 {
        match self {
            Activation::Identity => x,
            Activation::Relu => x.max(0.0),
            Activation::Mish => x * x.exp().ln_1p().tanh(),
        }
    }

    /// Replaces each of the `values` by the function's value there.
    ///
    /// # Panics
    /// If their number is not a multiple of [`CHANNEL_STEP`].
    pub fn apply_to_all(self, kernel: Kernel, values: &mut [f32]) {
        assert!(values.len().is_multiple_of(CHANNEL_STEP));
        dispatch!(kernel, apply_in_place(self, values));
    }

    #[inline(always)]
    pub(crate) fn apply<V: Vector>(self, x: V) -> V {
        match self {
            Activation::Identity => x,
            Activation::Relu => V::zero().max(x),
            Activation::Mish => x * tanh_softplus(exp(x)),
        }
    }

    /// Turns a gradient at the function's value into one at its argument `x`.
    #[inline(always)]
    pub(crate) fn backward<V: Vector>(self, x: V, gradient: V) -> V {
        match self {
            Activation::Identity => gradient,
            Activation::Relu => x.if_greater(V::zero(), gradient),
            Activation::Mish => {
                let e = exp(x);
                let one = V::splat(1.0);
                let t = tanh_softplus(e);
                gradient * (x * (one - t * t)).mul_add(e / (one + e), t)
            }
        }
    }
}

#[inline(always)]
fn apply_in_place<V: Vector>(activation: Activation, values: &mut [f32]) {
    for lanes in values.chunks_exact_mut(V::LANES) {
        activation.apply(V::load(lanes, 0)).store(lanes, 0);
    }
}

/// `tanh(ln(1 + e))`, which is rational in `e`.
#[inline(always)]
fn tanh_softplus<V: Vector>(e: V) -> V {
    let two = V::splat(2.0);
    let n = e * (e + two);
    n / (n + two)
}

/// `e^x` for `x` clamped to where mish still changes: a power of two times a Taylor polynomial.
#[inline(always)]
fn exp<V: Vector>(x: V) -> V {
    /// Adding this rounds to a whole number, and leaves that number in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    // Below this range mish is as good as 0, and above it as good as its argument.
    const MIN_ARGUMENT: f32 = -60.0;
    const MAX_ARGUMENT: f32 = 20.0;
    // These describe the bits of an `f32`.
    const EXPONENT_BIAS: u32 = 127;
    const FRACTION_BITS: u32 = 23;

    let x = x.max(V::splat(MIN_ARGUMENT)).min(V::splat(MAX_ARGUMENT));
    let rounded = V::splat(ROUNDER).plus(std::f32::consts::LOG2_E, x);
    let rest = x.plus(-std::f32::consts::LN_2, rounded - V::splat(ROUNDER));
    let mut sum = V::splat(1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        sum = sum.mul_add(rest, V::splat(coefficient));
    }
    sum * rounded
        .map(|lane| f32::from_bits(lane.to_bits().wrapping_add(EXPONENT_BIAS) << FRACTION_BITS))
}
