//! Finds given bytes in text where they are too close together for `memchr` to pay.

use crate::linalg::matching_bytes;

/// The places of any of `N` bytes, in rising order. Finding them a window at a time, apart from
/// what lies between, lets the processor work on several fields at once.
#[derive(Clone, Copy)]
pub(super) struct Stops<'a, const N: usize> {
    text: &'a [u8],
    bytes: [u8; N],
    window: usize,
    /// A bit for each stop in the window that is still to come.
    found: u64,
}

impl<'a, const N: usize> Stops<'a, N> {
    #[inline(always)]
    pub fn new(text: &'a [u8], from: usize, bytes: [u8; N]) -> Self {
        Self { text, bytes, window: from, found: find(&text[from..], bytes) }
    }
}

#[inline(always)]
fn find<const N: usize>(text: &[u8], bytes: [u8; N]) -> u64 {
    let Some(window) = text.first_chunk::<64>() else {
        return text.iter().rev().fold(0, |found, byte| found << 1 | u64::from(bytes.contains(byte)));
    };
    matching_bytes(window, bytes)
}

impl<const N: usize> Iterator for Stops<'_, N> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            self.window += 64;
            self.found = find(self.text.get(self.window..)?, self.bytes);
        }
        let at = self.window + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}

/// The quote that closes a quoted field, among the `stops` after the opening one.
#[inline(always)]
pub(super) fn closing_quote<const N: usize>(text: &[u8], stops: &mut Stops<'_, N>) -> Option<usize> {
    loop {
        let at = stops.next()?;
        if text[at] == b'"' {
            if text.get(at + 1) != Some(&b'"') {
                return Some(at);
            }
            stops.next();
        }
    }
}
