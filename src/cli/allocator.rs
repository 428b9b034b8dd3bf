//! mimalloc, with huge pages under large buffers.
//!
//! mimalloc reuses large freed blocks instead of faulting their pages in again, and aligns them for SIMD.
//! Faulting small pages in and freeing them again takes a fifth of a large run, and hardly gains from
//! threads. Huge ones everywhere would waste tens of megabytes.

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

pub struct Allocator;

// SAFETY: every call goes to mimalloc as it is, and its result comes back as it is.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        prefer_huge_pages(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        prefer_huge_pages(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        unsafe { MiMalloc.realloc(start, layout, bytes) }
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(start, layout) }
    }
}

/// mimalloc's `no_thp` turns huge pages off for the whole process, even where they are asked for. They stay
/// off under a small memory `budget`, which their unused parts could exceed.
pub fn allow_huge_pages(budget: Option<usize>) {
    if budget.is_none_or(|bytes| bytes >= 256 << 20) {
        #[cfg(target_os = "linux")]
        let _ = rustix::thread::disable_transparent_huge_pages(false);
    }
}

#[inline]
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn prefer_huge_pages(start: *mut u8, bytes: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        // A block of text that is being read stays under this.
        if bytes >= HUGE_PAGE / 3 && !start.is_null() {
            let before = start.addr() % HUGE_PAGE;
            // mimalloc writes to later buffers before they come here, so a large one asks for them too.
            let ahead = if bytes >= 4 * HUGE_PAGE { 8 * HUGE_PAGE } else { 0 };
            let length = (before + bytes + ahead).next_multiple_of(HUGE_PAGE);
            // SAFETY: this advice changes no memory's contents or access, so any range will do.
            let _ = unsafe {
                rustix::mm::madvise(
                    start.wrapping_sub(before).cast(),
                    length,
                    rustix::mm::Advice::LinuxHugepage,
                )
            };
        }
    }
    start
}
