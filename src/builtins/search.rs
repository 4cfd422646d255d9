//! Finds a string in another, with no set-up for the short records that M mostly searches.

use memchr::memmem;

const BLOCK: usize = 16;
/// `memchr` and `memmem` repay their set-up only past this many bytes.
const NEAR: usize = 128;
/// A longer part goes straight to `memmem`, whose time is linear whatever the text.
const SHORT_PART: usize = 32;

/// A bit for each place in `block` that holds `byte`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn places_in_block(block: [u8; BLOCK], byte: u8) -> u32 {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi8};
    // The compiler does not find these three instructions from the portable form.
    // SAFETY: SSE2 is part of x86-64, and the unaligned load reads exactly the 16 bytes of `block`.
    unsafe {
        _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(block.as_ptr().cast()), _mm_set1_epi8(byte as i8))) as u32
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn places_in_block(block: [u8; BLOCK], byte: u8) -> u32 {
    block.iter().rev().fold(0, |places, &other| places << 1 | u32::from(other == byte))
}

/// A bit for each place that holds `byte`, in the block that begins at `start`. It may be cut short by the end.
#[inline(always)]
fn places_from(text: &[u8], start: usize, byte: u8) -> u32 {
    let left = text.len() - start;
    if text.len() >= BLOCK {
        let overlap = BLOCK.saturating_sub(left);
        text[start - overlap..].first_chunk().map_or(0, |&block| places_in_block(block, byte) >> overlap)
    } else if let (Some(&head), Some(&tail)) = (text.first_chunk(), text.last_chunk()) {
        let both = u128::from(u64::from_le_bytes(head)) | u128::from(u64::from_le_bytes(tail)) << 64;
        let places = places_in_block(both.to_le_bytes(), byte);
        (places & 0xff | places >> 8 << (text.len() - 8)) >> start
    } else {
        text[start..].iter().rev().fold(0, |places, &other| places << 1 | u32::from(other == byte))
    }
}

/// The offsets of one byte in a text, found a block at a time.
pub(super) struct Places<'t> {
    text: &'t [u8],
    byte: u8,
    block_start: usize,
    unvisited: u32,
}

impl<'t> Places<'t> {
    #[inline(always)]
    pub(super) fn new(text: &'t [u8], byte: u8) -> Places<'t> {
        Places { text, byte, block_start: 0, unvisited: places_from(text, 0, byte) }
    }
}

impl Iterator for Places<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.unvisited == 0 {
            self.block_start += BLOCK;
            if self.block_start >= self.text.len() {
                return None;
            }
            self.unvisited = places_from(self.text, self.block_start, self.byte);
        }
        let place = self.block_start + self.unvisited.trailing_zeros() as usize;
        self.unvisited &= self.unvisited - 1;
        Some(place)
    }
}

/// The offset of the first `part` in `text`.
#[inline]
pub(super) fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    let Some((&first, more)) = part.split_first() else { return Some(0) };
    let near = if part.len() <= SHORT_PART { text.len().min(NEAR) } else { 0 };
    Places::new(&text[..near], first)
        .find(|&place| more.is_empty() || text[place + 1..].starts_with(more))
        .or_else(|| (near < text.len()).then(|| Some(near + find_far(&text[near..], part)?))?)
}

#[inline(never)]
fn find_far(text: &[u8], part: &[u8]) -> Option<usize> {
    match *part {
        [byte] => memchr::memchr(byte, text),
        _ => memmem::find(text, part),
    }
}

/// Passes `wanted` delimiters, or all that there are. Gives how many it passed, and the offset after the last.
/// The delimiter is not empty.
#[inline]
pub(super) fn pass(text: &[u8], delimiter: &[u8], wanted: usize) -> (usize, usize) {
    if let [byte] = *delimiter {
        return Places::new(text, byte).take(wanted).fold((0, 0), |(passed, _), place| (passed + 1, place + 1));
    }
    let (mut passed, mut offset) = (0, 0);
    while passed < wanted
        && let Some(place) = find(&text[offset..], delimiter)
    {
        (passed, offset) = (passed + 1, offset + place + delimiter.len());
    }
    (passed, offset)
}
