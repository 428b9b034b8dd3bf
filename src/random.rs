//! Random streams, each fixed by the seed and the identity of its user.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

pub type Stream = ChaCha8Rng;

pub fn stream(seed: u64, user: &str, index: usize) -> Stream {
    Stream::from_seed(*blake3::hash(format!("{seed}/{user}/{index}").as_bytes()).as_bytes())
}

/// A whole number from 0.
#[inline]
pub fn below(end: usize, stream: &mut Stream) -> usize {
    ((u128::from(stream.next_u64()) * end as u128) >> 64) as usize
}

/// From 0 up to 1.
#[inline]
pub fn uniform(stream: &mut Stream) -> f64 {
    (stream.next_u64() >> 11) as i64 as f64 / (1u64 << 53) as f64
}

/// Fisher–Yates, spelt out because a library's shuffle may change between releases.
pub fn shuffle<T>(items: &mut [T], stream: &mut Stream) {
    for last in (1..items.len()).rev() {
        items.swap(last, below(last + 1, stream));
    }
}

/// NumPy's `RandomState.shuffle`: Fisher–Yates, with masked draws that are rejected if too large.
pub fn numpy_shuffle<T>(items: &mut [T], stream: &mut rand_mt::Mt) {
    for last in (1..items.len()).rev() {
        let mask = usize::MAX >> last.leading_zeros();
        let chosen = loop {
            let drawn = stream.next_u32() as usize & mask;
            if drawn <= last {
                break drawn;
            }
        };
        items.swap(last, chosen);
    }
}
