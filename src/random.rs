//! Random streams, each fixed by the seed and the identity of its user.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

pub type Stream = ChaCha8Rng;

pub fn stream(seed: u64, user: &str, index: usize) -> Stream {
    Stream::from_seed(*blake3::hash(format!("{seed}/{user}/{index}").as_bytes()).as_bytes())
}

/// Fisher–Yates, spelt out because a library's shuffle may change between releases.
pub fn shuffle<T>(items: &mut [T], stream: &mut Stream) {
    for last in (1..items.len()).rev() {
        let chosen = (u128::from(stream.next_u64()) * (last as u128 + 1)) >> 64;
        items.swap(last, chosen as usize);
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
