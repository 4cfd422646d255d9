//! Cutting and joining strings.
//!
//! A short string is worked on whole, in registers. A load that spans several recent stores must wait for them all to
//! finish, so writing bytes one by one and reading them back as a value costs more than the work itself. Nor is there
//! a branch on a short string's length, which the processor could seldom predict.

use std::ops::Range;

use super::repr::SHORT_CAPACITY;
use super::{MAX_STRING, Value, check_length};
use crate::error::Result;

impl Value {
    /// The first `length` of `bytes`, lowest first, as a short string.
    #[inline(always)]
    pub fn from_low_bytes(bytes: u128, length: usize) -> Value {
        const MASKS: [u128; 16] = {
            let (mut masks, mut length) = ([0; 16], 0);
            while length < masks.len() {
                masks[length] = (1 << (8 * length)) - 1;
                length += 1;
            }
            masks
        };
        Value::from_packed(bytes & MASKS[length & 0xf], length)
    }

    /// The length of a value that is held as a string.
    #[inline(always)]
    pub fn string_length(&self) -> usize {
        self.as_bytes().map_or(0, <[u8]>::len)
    }

    /// `count` copies of `byte`. The caller checks M's limit on length.
    #[inline(always)]
    pub fn repeated(byte: u8, count: usize) -> Value {
        #[inline(never)]
        fn long(byte: u8, count: usize) -> Value {
            Value::filled(count, byte, |_| {})
        }
        let word = u128::from(u64::from(byte) * (u64::MAX / 0xff));
        if count <= SHORT_CAPACITY { Value::from_low_bytes(word << 64 | word, count) } else { long(byte, count) }
    }

    /// The bytes in `range`, which lies within a value that is held as a string.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Value {
        match self.packed() {
            Some((bytes, _)) => {
                Value::from_low_bytes(bytes.wrapping_shr(8 * range.start as u32), range.end - range.start)
            }
            None => self.short_part_of_long(range.clone()).unwrap_or_else(|| self.long_part(range)),
        }
    }

    #[inline(never)]
    fn long_part(&self, range: Range<usize>) -> Value {
        self.substring(&self.as_bytes().unwrap_or_default()[range])
    }

    /// This string with the string `new` in place of the bytes in `range`.
    #[inline(always)]
    pub fn spliced(&self, range: Range<usize>, new: Value) -> Result<Value> {
        let (bytes, inserted) = (self.as_bytes().unwrap_or_default(), new.as_bytes().unwrap_or_default());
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
        let inserted = new.as_bytes().unwrap_or_default();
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
            match more.as_bytes().unwrap_or_default() {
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

    /// A value that is held as a string, with `count` blanks before it. The caller checks M's limit on length.
    #[inline(always)]
    pub fn after_blanks(self, count: usize) -> Value {
        #[inline(never)]
        fn long(text: Value, count: usize) -> Value {
            let bytes = text.as_bytes().unwrap_or_default();
            Value::filled(count + bytes.len(), b' ', |out| out[count..].copy_from_slice(bytes))
        }
        match count + self.string_length() {
            _ if count == 0 => self,
            ..=SHORT_CAPACITY => Value::repeated(b' ', count).joined(self),
            _ => long(self, count),
        }
    }

    /// `SET self=self_more`, if that needs no copy of this string and stays within the limit.
    #[inline(always)]
    pub fn append_in_place(&mut self, more: &Value) -> bool {
        let Some(more) = more.as_bytes() else { return false };
        self.string_length() + more.len() <= MAX_STRING && self.extend_in_place(more)
    }

    /// `joined`, for bytes. A string that is built by appending gets spare room, so that building it takes linear time.
    #[inline(always)]
    pub fn extended(mut self, more: &[u8]) -> Value {
        if self.extend_in_place(more) {
            return self;
        }
        let start = self.as_bytes().unwrap_or_default();
        Value::from_parts_with_room(&[start, more], start.len() / 2)
    }
}
