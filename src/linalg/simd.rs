//! The CPU's special instructions.

/// Compiles plain loops for each instruction set, and runs the best that the CPU has.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::linalg::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// A bit for each byte of the `window` that is one of the `wanted`.
#[inline(always)]
pub fn matching_bytes<const N: usize>(window: &[u8; 64], wanted: [u8; N]) -> u64 {
    // Every x86-64 CPU has SSE2, so this is decided at compile time.
    #[cfg(target_arch = "x86_64")]
    if let Some(pulp::x86::V1 { sse2, .. }) = pulp::x86::V1::try_new() {
        return window.as_chunks::<16>().0.iter().rev().fold(0, |found, &part| {
            let matches = wanted.iter().fold(sse2._mm_setzero_si128(), |any, &byte| {
                let equal = sse2._mm_cmpeq_epi8(bytemuck::cast(part), sse2._mm_set1_epi8(byte as i8));
                sse2._mm_or_si128(any, equal)
            });
            found << 16 | sse2._mm_movemask_epi8(matches) as u64
        });
    }
    let flags = window.map(|byte| wanted.iter().fold(0, |any, &own| any | u8::from(own == byte)));
    // The product gathers each byte's lowest bit in the top byte.
    let bits = |eight: [u8; 8]| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |found, &eight| found << 8 | bits(eight))
}

/// Asks for memory before it is needed, where the CPU would not guess the address.
#[derive(Clone, Copy)]
pub struct Prefetcher(#[cfg(target_arch = "x86_64")] Option<pulp::x86::V1>);

impl Prefetcher {
    pub fn new() -> Self {
        Self(
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V1::try_new(),
        )
    }

    /// Brings the cache line of `value` near.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn fetch<T>(self, value: &T) {
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = self.0 {
            cpu.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(std::ptr::from_ref(value).cast());
        }
    }
}
