//! Asks for memory before it is needed, where the CPU would not guess the address.

#[derive(Clone, Copy)]
pub(super) struct Prefetcher(#[cfg(target_arch = "x86_64")] Option<pulp::x86::V1>);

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
