//! Finds a string in another, with no set-up for the short records that M mostly searches.

use memchr::memmem;

use crate::value::Value;

const BLOCK: usize = 16;
/// A text up to this long has a bit for each byte in one word.
const RECORD: usize = u64::BITS as usize;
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

/// A bit for each place that holds `byte`, in the `RECORD` bytes from `start` on, or as many as there are.
#[inline(always)]
fn places_from(text: &[u8], start: usize, byte: u8) -> u64 {
    let Some(last_block) = text.len().checked_sub(BLOCK) else {
        return places_in_short(&Value::from_bytes(text), byte).unwrap_or(0) >> start;
    };
    // Blocks that would pass the end overlap the ones before them instead, so nothing branches on the length.
    let first_block = start.min(last_block);
    let places = (0..RECORD / BLOCK).fold(0, |places, index| {
        let at = (first_block + index * BLOCK).min(last_block);
        let block = text[at..].first_chunk().map_or(0, |&block| places_in_block(block, byte));
        places | u64::from(block) << (at - first_block)
    });
    places >> (start - first_block)
}

#[inline(always)]
fn places_in_short(text: &Value, byte: u8) -> Option<u64> {
    let (bytes, length) = text.packed()?;
    Some(u64::from(places_in_block(bytes.to_le_bytes(), byte)) & !(u64::MAX << length))
}

/// A bit for each place of `part` in `text`, if they are strings of one byte and of at most `RECORD` bytes.
#[inline(always)]
pub(super) fn places_in_record(text: &Value, part: &Value) -> Option<u64> {
    let (byte, 1) = part.packed()? else { return None };
    if let Some(places) = places_in_short(text, byte as u8) {
        return Some(places);
    }
    text.as_bytes().filter(|text| (BLOCK..=RECORD).contains(&text.len())).map(|text| places_from(text, 0, byte as u8))
}

/// The offsets of one byte in a text, found `RECORD` bytes at a time.
pub(super) struct Places<'t> {
    text: &'t [u8],
    byte: u8,
    block_start: usize,
    unvisited: u64,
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
            self.block_start += RECORD;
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
