//! Huge pages for large dense buffers. Faulting small pages in and freeing them again takes a fifth
//! of a large run, and hardly gains from threads. Huge ones everywhere would waste tens of megabytes.

/// Asks for huge pages around the buffer's whole capacity, if it is large. Best before it is written.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
pub fn prefer_huge<T>(buffer: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (buffer.as_mut_ptr().cast::<std::ffi::c_void>(), buffer.capacity() * size_of::<T>());
    if bytes >= HUGE_PAGE / 4 {
        let before = start.addr() % HUGE_PAGE;
        // The allocator writes to later buffers before they come here, so a large one asks for them too.
        let ahead = if bytes >= 4 * HUGE_PAGE { 8 * HUGE_PAGE } else { 0 };
        let length = (before + bytes + ahead).next_multiple_of(HUGE_PAGE);
        // SAFETY: this advice changes no memory's contents or access, so any range will do.
        let _ = unsafe {
            rustix::mm::madvise(start.wrapping_byte_sub(before), length, rustix::mm::Advice::LinuxHugepage)
        };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn prefer_huge<T>(_: &mut Vec<T>) {}
