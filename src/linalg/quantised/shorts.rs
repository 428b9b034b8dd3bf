//! Products of 16-bit integers, two to a lane. They are exact, and twice as fast as single precision.

use bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::Simd;

use crate::linalg::scalar::elementary::SHIFTER;

/// Two vectors no longer than this have entries that fit in 16 bits and a product that fits in 31.
pub const LONGEST_SHORTS: f64 = 32_000.0;

#[inline(always)]
pub fn short(value: f64) -> i16 {
    (value + SHIFTER).to_bits() as i16
}

/// Two values, rounded and in one lane.
#[inline(always)]
pub fn pair(first: f64, second: f64) -> i32 {
    (((first + SHIFTER).to_bits() & 0xffff) | (second + SHIFTER).to_bits() << 16) as i32
}

/// Two values, rounded to 32 bits each. The `low` one must not be negative.
#[inline(always)]
pub fn wide_pair(low: f64, high: f64) -> i64 {
    (((low + SHIFTER).to_bits() & 0xffff_ffff) | (high + SHIFTER).to_bits() << 32) as i64
}

/// The values in a lane.
pub fn unpair(pair: i32) -> [f64; 2] {
    [f64::from(pair as i16), f64::from(pair >> 16)]
}

pub trait Shorts: Simd {
    /// Each lane's two products, added.
    fn multiply_pairs(self, a: Self::i32s, b: Self::i32s) -> Self::i32s;

    /// Each lane as it is, and its low half moved up to the high one.
    #[inline(always)]
    fn split_pairs(self, pairs: Self::i32s) -> [Self::f32s; 2] {
        let mut halves = [self.splat_f32s(0.0); 2];
        for (half, shift) in halves.iter_mut().zip([0, 16]) {
            let lanes = cast_slice_mut::<_, f32>(std::slice::from_mut(half)).iter_mut();
            for (lane, pair) in lanes.zip(cast_slice::<_, i32>(std::slice::from_ref(&pairs))) {
                *lane = (pair << shift) as f32;
            }
        }
        halves
    }
}

impl Shorts for pulp::Scalar128b {
    #[inline(always)]
    fn multiply_pairs(self, a: Self::i32s, b: Self::i32s) -> Self::i32s {
        let [a, b] = [a, b].map(|lanes| cast::<_, [i16; 8]>(lanes).map(i32::from));
        cast([0, 2, 4, 6].map(|i| (a[i] * b[i]).wrapping_add(a[i + 1] * b[i + 1])))
    }
}

#[cfg(target_arch = "x86_64")]
impl Shorts for pulp::x86::V3 {
    #[inline(always)]
    fn multiply_pairs(self, a: Self::i32s, b: Self::i32s) -> Self::i32s {
        self.multiply_wrapping_add_adjacent_i16x16(cast(a), cast(b))
    }
}

#[cfg(target_arch = "x86_64")]
impl Shorts for pulp::x86::V4 {
    #[inline(always)]
    fn multiply_pairs(self, a: Self::i32s, b: Self::i32s) -> Self::i32s {
        self.multiply_wrapping_add_adjacent_i16x32(cast(a), cast(b))
    }
}

/// A closure of any other kind is called through a shim, which may be compiled without the CPU's features.
#[inline(always)]
pub fn once<R, F: FnOnce() -> R>(body: F) -> F {
    body
}

/// Calls a kernel, whose first argument is the best [`Shorts`] that the CPU has.
macro_rules! with_shorts {
    ($kernel:ident($($argument:expr),*)) => {
        match pulp::Arch::new() {
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V4(simd) => simd.vectorize($crate::linalg::quantised::shorts::once(#[inline(always)] || $kernel(simd, $($argument),*))),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3(simd) => simd.vectorize($crate::linalg::quantised::shorts::once(#[inline(always)] || $kernel(simd, $($argument),*))),
            _ => $kernel(pulp::Scalar128b, $($argument),*),
        }
    };
}
pub(super) use with_shorts;
