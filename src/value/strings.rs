//! Cutting and joining strings.
//!
//! A short string is worked on whole, in registers. A load that spans several recent stores must wait for them all to
//! finish, so writing bytes one by one and reading them back as a value costs more than the work itself. Nor is there
//! a branch on a short string's length, which the processor could seldom predict.

use std::ops::Range;

use super::repr::SHORT_CAPACITY;
use super::{MAX_STRING, Value, check_length};
use crate::error::Result;

/// The least room for further fields that a record gets when it grows.
const FIELD_ROOM: usize = 32;

/// Ones in the lowest `length` bytes, for a length of up to 15.
#[inline(always)]
pub(super) const fn low_bytes(length: usize) -> u128 {
    const MASKS: [u128; 16] = {
        let (mut masks, mut length) = ([0; 16], 0);
        while length < masks.len() {
            masks[length] = (1 << (8 * length)) - 1;
            length += 1;
        }
        masks
    };
    MASKS[length & 0xf]
}

/// For each length of a short string, `byte` wherever a value has its bytes.
const fn after_tag(byte: u8) -> [u128; 16] {
    let (mut words, mut length) = ([0; 16], 0);
    while length < words.len() {
        words[length] = (u128::from_le_bytes([byte; 16]) & low_bytes(length)) << 8;
        length += 1;
    }
    words
}

const AFTER_TAG: [u128; 16] = after_tag(0xff);
const BLANKS: [u128; 16] = after_tag(b' ');

/// Sixteen copies of `byte`.
#[inline(always)]
fn spread(byte: u8) -> u128 {
    let word = u128::from(u64::from(byte) * (u64::MAX / 0xff));
    word << 64 | word
}

impl Value {
    /// The first `length` of `bytes`, lowest first, as a short string.
    #[inline(always)]
    pub fn from_low_bytes(bytes: u128, length: usize) -> Value {
        Value::from_packed((bytes << 8 & AFTER_TAG[length & 0xf]) >> 8, length)
    }

    /// The `length` bytes after the first of `block`, if they make a short string. They lie as a value has them.
    #[inline(always)]
    pub fn from_block(block: &[u8; 16], length: usize) -> Option<Value> {
        let words = u128::from_le_bytes(*block) & *AFTER_TAG.get(length)?;
        Some(Value::from_packed(words >> 8, length))
    }

    /// A short string of `length` bytes: `blanks` blanks, and then all but the lowest of `bytes`. That one is XORed
    /// into the last blank, to make a sign of it.
    #[inline(always)]
    pub(super) fn from_padded(bytes: u128, blanks: usize, length: usize) -> Value {
        Value::from_packed((bytes << (8 * (blanks & 0xf)) ^ BLANKS[blanks & 0xf]) >> 8, length)
    }

    /// The length of a value that is held as a string.
    #[inline(always)]
    pub fn string_length(&self) -> usize {
        self.bytes().len()
    }

    /// `count` copies of `byte`. The caller checks M's limit on length.
    #[inline(always)]
    pub fn repeated(byte: u8, count: usize) -> Value {
        #[inline(never)]
        fn long(byte: u8, count: usize) -> Value {
            Value::filled(count, byte, |_| {})
        }
        if count <= SHORT_CAPACITY { Value::from_low_bytes(spread(byte), count) } else { long(byte, count) }
    }

    /// The bytes in `range`, which lies within a value that is held as a string.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Value {
        if self.long_bytes().is_some() {
            return self.short_part_of_long(range.clone()).unwrap_or_else(|| self.long_part(range));
        }
        let bytes = self.packed().map_or(0, |(bytes, _)| bytes);
        Value::from_low_bytes(bytes.wrapping_shr(8 * range.start as u32), range.end - range.start)
    }

    /// `slice`, of a long string.
    #[inline(never)]
    pub fn long_part(&self, range: Range<usize>) -> Value {
        self.long_bytes().and_then(|bytes| bytes.get(range)).map_or(Value::EMPTY, |part| self.substring(part))
    }

    /// This string with the string `new` in place of the bytes in `range`.
    #[inline(always)]
    pub fn spliced(&self, range: Range<usize>, new: Value) -> Result<Value> {
        let (bytes, inserted) = (self.bytes(), new.bytes());
        let length = bytes.len() - range.len() + inserted.len();
        if length <= SHORT_CAPACITY {
            return Ok(self.slice(0..range.start).joined(new).joined(self.slice(range.end..bytes.len())));
        }
        check_length(length)?;
        Ok(Value::from_parts(&[&bytes[..range.start], inserted, &bytes[range.end..]]))
    }

    /// `spliced`, with no copy if this is the only owner of its bytes.
    #[inline(always)]
    pub fn splice(&mut self, range: Range<usize>, new: Value) -> Result<()> {
        let inserted = new.bytes();
        check_length(self.string_length() - range.len() + inserted.len())?;
        if !self.replace_in_place(range.clone(), inserted) {
            *self = self.spliced(range, new)?;
        }
        Ok(())
    }

    /// A short string, backwards.
    #[inline(always)]
    pub fn reversed_short(&self) -> Option<Value> {
        let (bytes, length) = self.packed()?;
        Some(Value::from_packed(bytes.swap_bytes() >> 8 >> (8 * (SHORT_CAPACITY - length)), length))
    }

    /// A short string after `change`, which gives the bytes that replace eight at a time.
    #[inline(always)]
    pub fn map_short(&self, change: impl Fn(u64) -> u64) -> Option<Value> {
        let (bytes, length) = self.packed()?;
        let word = |word: u64| u128::from(change(word));
        let high = if length > 8 { word((bytes >> 64) as u64) } else { 0 };
        Some(Value::from_low_bytes(high << 64 | word(bytes as u64), length))
    }

    /// `self_more`, where both are held as strings. The caller checks M's limit on length.
    #[inline(always)]
    pub fn joined(self, more: Value) -> Value {
        #[inline(never)]
        fn long(text: Value, more: Value) -> Value {
            match more.bytes() {
                [] => text,
                _ if text.is_empty() => more,
                bytes => text.extended(bytes),
            }
        }
        match self.concat_short(&more) {
            Some(joined) => joined,
            None => long(self, more),
        }
    }

    /// A value that is held as a string, at the right of `width` columns. The caller checks M's limit on length.
    #[inline(always)]
    pub fn justified(&self, width: usize) -> Value {
        #[inline(never)]
        fn long(text: &Value, width: usize) -> Value {
            let Some(count @ 1..) = width.checked_sub(text.string_length()) else { return text.clone() };
            Value::filled(width, b' ', |out| out[count..].copy_from_slice(text.bytes()))
        }
        let Some((bytes, length)) = self.packed() else { return long(self, width) };
        if width <= SHORT_CAPACITY {
            return Value::from_padded(bytes << 8, width.saturating_sub(length), width.max(length));
        }
        let blanks = SHORT_CAPACITY - length;
        let last = bytes << 8 << (8 * blanks) | BLANKS[blanks] | u128::from(b' ');
        Value::filled(width, b' ', |out| out.last_chunk_mut().into_iter().for_each(|end| *end = last.to_le_bytes()))
    }

    /// Appends `count` copies of `byte` and then the string `new`, to a string or to an undefined value. A record is
    /// mostly built a field at a time, so a new buffer has room for more.
    #[inline(always)]
    pub fn append_after(&mut self, byte: u8, count: usize, new: Value) -> Result<()> {
        if let Some((bytes, length)) = new.packed()
            && count <= SHORT_CAPACITY - length
            && self.long_bytes().is_some_and(|own| own.len() + SHORT_CAPACITY <= MAX_STRING)
            && self.extend_by_block(bytes << (8 * count) | spread(byte) & low_bytes(count), count + length)
        {
            return Ok(());
        }
        self.append_anyhow(byte, count, new)
    }

    #[inline(never)]
    fn append_anyhow(&mut self, byte: u8, count: usize, new: Value) -> Result<()> {
        let length = self.string_length();
        check_length(count.saturating_add(length + new.string_length()))?;
        let more = Value::repeated(byte, count).joined(new);
        let bytes = more.bytes();
        if length == 0 {
            *self = more;
        } else if let Some(short) = self.concat_short(&more) {
            *self = short;
        } else if !self.extend_in_place(bytes) {
            let start = self.bytes();
            *self = Value::from_parts_with_room(&[start, bytes], (length / 2).max(FIELD_ROOM));
        }
        Ok(())
    }

    /// `SET self=self_more`, if that needs no copy of this string and stays within the limit.
    #[inline(always)]
    pub fn append_in_place(&mut self, more: &Value) -> bool {
        more.as_bytes().is_some_and(|more| self.append_bytes_in_place(more))
    }

    #[inline(always)]
    pub fn append_bytes_in_place(&mut self, more: &[u8]) -> bool {
        self.string_length() + more.len() <= MAX_STRING && self.extend_in_place(more)
    }

    /// `joined`, for bytes. A string that is built by appending gets spare room, so that building it takes linear time.
    #[inline(always)]
    pub fn extended(mut self, more: &[u8]) -> Value {
        if self.extend_in_place(more) {
            return self;
        }
        let start = self.bytes();
        Value::from_parts_with_room(&[start, more], start.len() / 2)
    }
}
