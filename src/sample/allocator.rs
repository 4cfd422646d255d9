//! mimalloc, with a count of the bytes that each thread has asked for.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use mimalloc::MiMalloc;

thread_local! {
    static ALLOCATED: Cell<u64> = const { Cell::new(0) };
}

/// The global allocator of the `mvm` command. Under any other, samples show no bytes allocated.
pub struct CountingAllocator;

/// The bytes that this thread has asked for so far, whether or not it has freed them.
pub(super) fn bytes_allocated() -> u64 {
    ALLOCATED.get().wrapping_add(crate::value::bytes_reused())
}

#[inline(always)]
fn count(bytes: usize) {
    ALLOCATED.set(ALLOCATED.get().wrapping_add(bytes as u64));
}

// SAFETY: each method hands its arguments, and so its caller's promises, to mimalloc. Counting never allocates.
unsafe impl GlobalAlloc for CountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.saturating_sub(layout.size()));
        unsafe { MiMalloc.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
