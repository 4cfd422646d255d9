//! Keeps the last freed buffer of each small size, since a loop mostly replaces a string by one much like it.

use std::cell::Cell;
use std::ptr::NonNull;

/// Sizes are multiples of this.
const STEP: usize = 16;

thread_local! {
    static SPARE: [Cell<Option<NonNull<u8>>>; 16] = const { [const { Cell::new(None) }; 16] };
    static REUSED: Cell<u64> = const { Cell::new(0) };
}

/// The bytes that this thread's strings have had from here, and so not from the allocator.
pub fn bytes_reused() -> u64 {
    REUSED.get()
}

/// A block of `size` bytes that was given to `keep`, if there is one.
#[inline(always)]
pub(super) fn take(size: usize) -> Option<NonNull<u8>> {
    let block = SPARE.with(|spare| spare.get(size / STEP)?.take())?;
    REUSED.set(REUSED.get().wrapping_add(size as u64));
    Some(block)
}

/// Takes a free block of `size` bytes. Gives back one of that size for the caller to free, unless there was room.
#[inline(always)]
pub(super) fn keep(block: NonNull<u8>, size: usize) -> Option<NonNull<u8>> {
    debug_assert!(size.is_multiple_of(STEP));
    SPARE.with(|spare| spare.get(size / STEP).map_or(Some(block), |place| place.replace(Some(block))))
}
