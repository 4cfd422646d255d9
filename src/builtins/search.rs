//! Finds a string in another, with no set-up for the short records that M mostly searches.

use memchr::memmem;
use wide::u8x16;

use crate::value::Value;

const BLOCK: usize = 16;
/// A text up to this long has a bit for each byte in one word.
const RECORD: usize = u64::BITS as usize;
/// Up to this length, the word has room for a bit at each end as well.
const SHORT_RECORD: usize = RECORD - 2;
/// `memchr` and `memmem` repay their set-up only past this many bytes.
const NEAR: usize = 128;
/// A longer part goes straight to `memmem`, whose time is linear whatever the text.
const SHORT_PART: usize = 32;

/// A bit for each place in `block` that holds `byte`.
#[inline(always)]
fn places_in_block(block: [u8; BLOCK], byte: u8) -> u64 {
    u8x16::from_array(block).simd_eq(u8x16::splat(byte)).to_bitmask().into()
}

/// A bit for each place that holds `byte`, in a text of `BLOCK` to `RECORD` bytes. The blocks at its end overlap those
/// at its start.
#[inline(always)]
fn places_in_blocks(text: &[u8], byte: u8) -> u64 {
    let at = |offset: usize| text[offset..].first_chunk().map_or(0, |&block| places_in_block(block, byte));
    let (first, last) = (at(0), at(text.len() - BLOCK));
    match text.len().checked_sub(2 * BLOCK) {
        None => first | last << (text.len() - BLOCK),
        Some(offset) => first | at(BLOCK) << BLOCK | (at(offset) | last << BLOCK) << offset,
    }
}

/// A bit for each place that holds `byte`, in the `RECORD` bytes from `start` on, or as many as there are.
#[inline(always)]
fn places_from(text: &[u8], start: usize, byte: u8) -> u64 {
    let Some(last_block) = text.len().checked_sub(BLOCK) else {
        return places_in_short(&Value::from_bytes(text), byte).unwrap_or(0) >> start;
    };
    let rest = &text[start.min(last_block)..];
    places_in_blocks(&rest[..rest.len().min(RECORD)], byte) >> start.saturating_sub(last_block)
}

/// A bit for each place of `byte`, if `text` is a long string of at most `SHORT_RECORD` bytes.
#[inline(always)]
pub(super) fn places_in_long(text: &Value, byte: u8) -> Option<u64> {
    text.long_bytes()
        .filter(|text| (BLOCK..=SHORT_RECORD).contains(&text.len()))
        .map(|text| places_in_blocks(text, byte))
}

/// A bit for each place of `byte`, if `text` is a short string.
#[inline(always)]
pub(super) fn places_in_short(text: &Value, byte: u8) -> Option<u64> {
    let (bytes, length) = text.packed()?;
    // With the bytes one place up, they are where the value has them.
    Some(places_in_block((bytes << 8).to_le_bytes(), byte) >> 1 & !(u64::MAX << length))
}

/// The byte of a string that has just one.
#[inline(always)]
pub(super) fn only_byte(part: &Value) -> Option<u8> {
    if let (byte, 1) = part.packed()? { Some(byte as u8) } else { None }
}

/// A bit for each place of `part` in `text`, if they are strings of one byte and of at most `SHORT_RECORD` bytes.
#[inline(always)]
pub(super) fn places_in_record(text: &Value, part: &Value) -> Option<u64> {
    let byte = only_byte(part)?;
    places_in_long(text, byte).or_else(|| places_in_short(text, byte))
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

    #[inline(always)]
    fn nth(&mut self, mut skipped: usize) -> Option<usize> {
        loop {
            while skipped > 0 && self.unvisited != 0 {
                (self.unvisited, skipped) = (self.unvisited & (self.unvisited - 1), skipped - 1);
            }
            let place = self.next()?;
            let Some(left) = skipped.checked_sub(1) else { return Some(place) };
            skipped = left;
        }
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
