//! The 16 bytes of a value, and the shared buffer behind a long string. All of `Value`'s `unsafe` is here
//! and in `buffer`.
//!
//! A value is two plain words, so that it travels in registers. The low byte of `head` is the tag:
//!
//! | Tag | Rest of `head` | `tail` |
//! |---|---|---|
//! | `INTEGER` | 0 | the integer, below 1E18 in size |
//! | `DECIMAL` | the exponent, in the high half | the mantissa, with no trailing zero |
//! | `UNDEFINED` | 0 | 0 |
//! | `SHORT` + length | bytes 0 to 6, zero-padded | bytes 7 to 14 |
//! | `LONG` | an offset (24 bits) and a length (the high half) | a counted pointer to a `Buffer` |
//!
//! A number has one form, and a string of up to 15 bytes is always short, so those compare by their words.

mod buffer;

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::{mem, ptr, slice};

use super::spare;

use crate::hint::rarely;

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("a value's layout assumes a 64-bit little-endian machine");

const INTEGER: u8 = 0;
const DECIMAL: u8 = 1;
const UNDEFINED: u8 = 2;
const SHORT: u8 = 0x10;
const LONG: u8 = 0x80;
pub(super) const SHORT_CAPACITY: usize = 15;
/// What the offset field can hold; far above the longest M string.
const MAX_OFFSET: usize = (1 << 24) - 1;

/// An M value: a string of bytes, held as a number when it came from arithmetic.
#[repr(C)]
pub struct Value {
    head: u64,
    tail: u64,
    /// The count in a `Buffer` is not atomic.
    _not_send: PhantomData<*const ()>,
}

/// Followed in memory by `capacity` bytes. The first `used` are initialised and, while the buffer is shared, never
/// change; so the value that ends at `used` may grow in place even when it is not the only owner.
#[repr(C)]
struct Buffer {
    owners: usize,
    used: u32,
    capacity: u32,
}

impl Buffer {
    #[inline(always)]
    fn layout(capacity: usize) -> Layout {
        Layout::from_size_align(size_of::<Buffer>() + capacity, align_of::<Buffer>()).expect("a capacity fits in u32")
    }

    #[inline(always)]
    fn bytes(buffer: *mut Buffer) -> *mut u8 {
        buffer.wrapping_add(1).cast()
    }
}

impl Value {
    pub const EMPTY: Value = Value::from_words(SHORT as u64, 0);
    /// What a variable or node without a value holds. It is never the result of an expression.
    pub const UNDEFINED: Value = Value::from_words(UNDEFINED as u64, 0);

    #[inline(always)]
    const fn from_words(head: u64, tail: u64) -> Value {
        Value { head, tail, _not_send: PhantomData }
    }

    #[inline(always)]
    fn tag(&self) -> u8 {
        self.head as u8
    }

    /// An integer that the caller knows to be below 1E18 in size.
    #[inline(always)]
    pub const fn small_int(integer: i64) -> Value {
        Value::from_words(INTEGER as u64, integer as u64)
    }

    /// `mantissa * 10^exponent`, in the one form that a `Number` has.
    #[inline(always)]
    pub(super) fn from_decimal_parts(mantissa: i64, exponent: i32) -> Value {
        let tag = if exponent == 0 { INTEGER } else { DECIMAL };
        Value::from_words(u64::from(tag) | (exponent as u64) << 32, mantissa as u64)
    }

    /// The mantissa and exponent of a value that is held as a number.
    #[inline(always)]
    pub(super) fn decimal_parts(&self) -> Option<(i64, i32)> {
        self.is_number().then_some((self.tail as i64, (self.head >> 32) as i32))
    }

    /// The one-byte string.
    #[inline(always)]
    pub const fn from_byte(byte: u8) -> Value {
        Value::from_words((SHORT + 1) as u64 | (byte as u64) << 8, 0)
    }

    /// The short string in the low `length` bytes of `bytes`, whose other bytes are 0.
    #[inline(always)]
    pub(super) fn from_packed(bytes: u128, length: usize) -> Value {
        Value::from_words((bytes as u64) << 8 | u64::from(SHORT) | length as u64 & 0xf, (bytes >> 56) as u64)
    }

    /// A short string's bytes, the first lowest and padded with zeros, and its length.
    #[inline(always)]
    pub fn packed(&self) -> Option<(u128, usize)> {
        let words = u128::from(self.tail) << 64 | u128::from(self.head);
        (self.tag() & SHORT != 0).then(|| (words >> 8, usize::from(self.tag() & 0xf)))
    }

    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Value {
        if bytes.len() <= SHORT_CAPACITY { Value::short(bytes) } else { Value::long(&[bytes], bytes.len()) }
    }

    /// Builds the words from overlapping loads: a `memcpy` into them would stall the loads that follow.
    #[inline(always)]
    fn short(bytes: &[u8]) -> Value {
        let length = bytes.len();
        let tag = u64::from(SHORT) + length as u64;
        if let (Some(first), Some(last)) = (bytes.first_chunk::<8>(), bytes.last_chunk::<8>()) {
            let tail = u64::from_le_bytes(*last) >> (8 * (SHORT_CAPACITY - length));
            return Value::from_words(u64::from_le_bytes(*first) << 8 | tag, tail);
        }
        let packed = if let (Some(first), Some(last)) = (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
            u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (length - 4))
        } else if length > 0 {
            let at = |index: usize| u64::from(bytes[index]) << (8 * index);
            at(0) | at(length / 2) | at(length - 1)
        } else {
            0
        };
        Value::from_words(packed << 8 | tag, 0)
    }

    /// Two short strings that together are short.
    #[inline(always)]
    fn join_short(&self, other: &Value) -> Value {
        let words = |value: &Value| u128::from(value.tail) << 64 | u128::from(value.head);
        let shift = 8 * u32::from(self.tag() & 0xf);
        let joined = (words(self) | (words(other) & !0xff) << shift) + u128::from(other.tag() & 0xf);
        Value::from_words(joined as u64, (joined >> 64) as u64)
    }

    /// `self_other`, when both are short strings and so is the result.
    #[inline(always)]
    pub fn concat_short(&self, other: &Value) -> Option<Value> {
        let length = |value: &Value| usize::from(value.tag().wrapping_sub(SHORT));
        (length(self) + length(other) <= SHORT_CAPACITY).then(|| self.join_short(other))
    }

    #[inline(always)]
    pub fn is_defined(&self) -> bool {
        self.tag() != UNDEFINED
    }

    /// Whether it is held as a number. A string may still be a canonical number: see `to_subscript`.
    #[inline(always)]
    pub fn is_number(&self) -> bool {
        self.tag() <= DECIMAL
    }

    /// Whether it is the empty string.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.tag() == SHORT
    }

    /// Whether it owns a share of a buffer.
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.tag() >= LONG
    }

    /// A copy of a defined value that owns no buffer.
    #[inline(always)]
    pub fn copy_if_plain(&self) -> Option<mem::ManuallyDrop<Value>> {
        (self.is_defined() && !self.is_long()).then(|| mem::ManuallyDrop::new(Value::from_words(self.head, self.tail)))
    }

    /// The integer, if it is held as one.
    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        (self.head == u64::from(INTEGER)).then_some(self.tail as i64)
    }

    /// Both integers, in one test.
    #[inline(always)]
    pub fn as_ints(&self, other: &Value) -> Option<(i64, i64)> {
        (self.head | other.head == u64::from(INTEGER)).then_some((self.tail as i64, other.tail as i64))
    }

    /// The bytes, if it is held as a string.
    #[inline(always)]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if self.is_long() {
            // SAFETY: offset and length lie in the buffer's used bytes, which cannot change while `self` is borrowed.
            Some(unsafe {
                let start = Buffer::bytes(self.buffer()).add(self.offset());
                // Without this, the compiler tests the pointer to tell `Some` from `None`.
                std::hint::assert_unchecked(!start.is_null());
                slice::from_raw_parts(start, self.long_length())
            })
        } else if self.tag() >= SHORT {
            // SAFETY: `Value` is `repr(C)` and little-endian, so the 15 bytes after the tag are the string's.
            Some(unsafe {
                slice::from_raw_parts(ptr::from_ref(self).cast::<u8>().add(1), usize::from(self.tag() & 0xf))
            })
        } else {
            None
        }
    }

    /// The bytes of a long string.
    #[inline(always)]
    pub fn long_bytes(&self) -> Option<&[u8]> {
        if self.is_long() { self.as_bytes() } else { None }
    }

    /// The bytes of a string, and none for any other value.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: as in `as_bytes`; the tags below `SHORT` give a length of 0.
        self.long_bytes().unwrap_or_else(|| unsafe {
            let length = self.tag().saturating_sub(SHORT) & 0xf;
            slice::from_raw_parts(ptr::from_ref(self).cast::<u8>().add(1), length.into())
        })
    }

    /// The bytes in `range`, if this is a long string that has them and they make a short one.
    #[inline(always)]
    pub(super) fn short_part_of_long(&self, range: Range<usize>) -> Option<Value> {
        let length = range.end.wrapping_sub(range.start);
        if length > SHORT_CAPACITY || !self.is_long() || range.end > self.long_length() {
            return None;
        }
        const { assert!(size_of::<Buffer>() == size_of::<u128>()) };
        // SAFETY: these 16 bytes end where the range does. They are used bytes of the buffer or else its header's,
        // which has no padding.
        let block = unsafe { self.buffer().byte_add(self.offset() + range.end).cast::<u128>().read_unaligned() };
        let words = block >> (8 * (SHORT_CAPACITY - length));
        Some(Value::from_words(words as u64 & !0xff | u64::from(SHORT) | length as u64, (words >> 64) as u64))
    }

    /// A short string's bytes as an integer that orders as the strings do; the length breaks ties between NULs.
    #[inline(always)]
    pub fn short_order(&self) -> Option<u128> {
        let words = u128::from(self.tail) << 64 | u128::from(self.head);
        (self.tag() & SHORT != 0).then(|| words.rotate_right(8).swap_bytes())
    }

    /// M's `=`, where the words alone decide it. They do not for two long strings, nor between a number and a string
    /// other than "".
    #[inline(always)]
    pub fn quick_equals(&self, other: &Value) -> Option<bool> {
        let both_numbers = self.tag() | other.tag() <= DECIMAL;
        let both_short = self.tag() & other.tag() & SHORT != 0;
        let decides = both_numbers || both_short || other.is_empty() && self.is_defined();
        decides.then_some((self.head ^ other.head) | (self.tail ^ other.tail) == 0)
    }

    /// The truth value of a number or of "", whose tails are 0 exactly when they are false.
    #[inline(always)]
    pub fn quick_truth(&self) -> Option<bool> {
        if self.as_int().is_none() {
            return rarely(|| (self.is_number() || self.is_empty()).then_some(self.tail != 0));
        }
        Some(self.tail != 0)
    }

    /// A string of up to three bytes that no number equals, as its head, which alone tells it from all other values.
    pub fn word(&self) -> Option<u32> {
        u32::try_from(self.head)
            .ok()
            .filter(|_| (SHORT..=SHORT + 3).contains(&self.tag()) && self.canonical_number().is_none())
    }

    #[inline(always)]
    pub fn is_word(&self, word: u32) -> bool {
        self.head == u64::from(word)
    }

    /// Adds a string's bytes to `out`. A short one is copied whole and then trimmed, which needs no call to `memcpy`.
    #[inline(always)]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        let Some((bytes, length)) = self.packed() else {
            return out.extend_from_slice(self.as_bytes().unwrap_or_default());
        };
        let end = out.len() + length;
        out.extend_from_slice(&bytes.to_le_bytes());
        out.truncate(end);
    }

    /// Whether the two are held alike. That proves them equal, though equal values may be held differently.
    #[inline(always)]
    pub fn is_identical(&self, other: &Value) -> bool {
        (self.head ^ other.head) | (self.tail ^ other.tail) == 0
    }

    /// Becomes `UNDEFINED` if that frees nothing, and says whether it did.
    #[inline(always)]
    pub fn clear_unless_last_owner(&mut self) -> bool {
        if self.is_long() {
            // SAFETY: `self` keeps the buffer alive, and no reference to its header exists. Its count is given up only
            // if there is another, and it is then overwritten without being dropped.
            unsafe {
                if (*self.buffer()).owners == 1 {
                    return false;
                }
                (*self.buffer()).owners -= 1;
            }
        }
        mem::forget(self.take());
        true
    }

    /// Moves the value out, leaving `UNDEFINED`.
    #[inline(always)]
    pub fn take(&mut self) -> Value {
        mem::replace(self, Value::UNDEFINED)
    }

    /// As `take`, for a value that was only just stored, such as a result that came back through memory. Left to
    /// itself the compiler loads both words at once, and that must wait until both stores have finished.
    #[inline(always)]
    pub fn take_by_words(&mut self) -> Value {
        // SAFETY: the pointer comes from a reference.
        let value = Value::from_words(self.head, unsafe { ptr::read_volatile(&raw const self.tail) });
        self.head = u64::from(UNDEFINED);
        self.tail = 0;
        value
    }

    #[inline(always)]
    fn buffer(&self) -> *mut Buffer {
        ptr::with_exposed_provenance_mut(self.tail as usize)
    }

    #[inline(always)]
    fn offset(&self) -> usize {
        (self.head >> 8) as usize & MAX_OFFSET
    }

    #[inline(always)]
    fn long_length(&self) -> usize {
        (self.head >> 32) as usize
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Value {
        if self.is_long() {
            std::hint::cold_path();
            // SAFETY: `self` keeps the buffer alive, and no reference to its header exists.
            unsafe { (*self.buffer()).owners += 1 };
        }
        Value::from_words(self.head, self.tail)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        unsafe fn release(buffer: *mut Buffer) {
            // SAFETY: the caller gives up one owner's count; the last owner frees with the layout that allocated it.
            unsafe {
                (*buffer).owners -= 1;
                if (*buffer).owners == 0 {
                    let layout = Buffer::layout((*buffer).capacity as usize);
                    if let Some(unwanted) = spare::keep(NonNull::new_unchecked(buffer).cast(), layout.size()) {
                        alloc::dealloc(unwanted.as_ptr(), layout);
                    }
                }
            }
        }
        if self.is_long() {
            std::hint::cold_path();
            // SAFETY: a long value owns one count, and is not used again.
            unsafe { release(self.buffer()) }
        }
    }
}
