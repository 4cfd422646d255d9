//! Making a long string's buffer, sharing part of it, and changing it in place.

use std::alloc;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;

use super::{Buffer, LONG, MAX_OFFSET, SHORT_CAPACITY, Value};
use crate::value::spare;

impl Value {
    /// A string that is longer than a short one, in a new buffer of at least `capacity` bytes.
    ///
    /// # Safety
    /// `write` initialises the `length` bytes at the address that it is given.
    #[inline(always)]
    unsafe fn allocate(length: usize, capacity: usize, write: impl FnOnce(*mut u8)) -> Value {
        let capacity = u32::try_from(capacity.max(length).next_multiple_of(16)).expect("a string is under 4 GiB");
        let layout = Buffer::layout(capacity as usize);
        // SAFETY: the layout is not empty, and has room for the header and for `length` bytes after it. A spare
        // block was allocated with this same layout.
        unsafe {
            let buffer =
                spare::take(layout.size()).map_or_else(|| alloc::alloc(layout), NonNull::as_ptr).cast::<Buffer>();
            if buffer.is_null() {
                alloc::handle_alloc_error(layout);
            }
            buffer.write(Buffer { owners: 1, used: length as u32, capacity });
            write(Buffer::bytes(buffer));
            Value::from_words(u64::from(LONG) | (length as u64) << 32, buffer.expose_provenance() as u64)
        }
    }

    /// The parts joined, in a new buffer of at least `capacity` bytes. Together they are longer than a short string.
    #[inline]
    pub(super) fn long(parts: &[&[u8]], capacity: usize) -> Value {
        // SAFETY: the parts are written end to end, and the length is the sum of theirs.
        unsafe {
            Value::allocate(parts.iter().map(|part| part.len()).sum(), capacity, |mut end| {
                for part in parts {
                    ptr::copy_nonoverlapping(part.as_ptr(), end, part.len());
                    end = end.add(part.len());
                }
            })
        }
    }

    /// What `edit` makes of `length` copies of `byte`, in the place where the string stays. The caller checks M's
    /// limit on length.
    #[inline(always)]
    pub fn filled(length: usize, byte: u8, edit: impl FnOnce(&mut [u8])) -> Value {
        if length <= SHORT_CAPACITY {
            let bytes = &mut [byte; SHORT_CAPACITY][..length];
            edit(bytes);
            return Value::short(bytes);
        }
        // SAFETY: all `length` bytes are written before they become a slice, and nothing else points to them yet.
        unsafe {
            Value::allocate(length, length, |start| {
                // Two overlapping fills of a fixed size need no call.
                match length {
                    ..=32 => [0, length - 16].into_iter().for_each(|at| start.add(at).write_bytes(byte, 16)),
                    33..=64 => [0, length - 32].into_iter().for_each(|at| start.add(at).write_bytes(byte, 32)),
                    _ => start.write_bytes(byte, length),
                }
                edit(slice::from_raw_parts_mut(start, length));
            })
        }
    }

    /// The parts, joined in one allocation at most. The caller checks M's limit on length.
    #[inline]
    pub fn from_parts(parts: &[&[u8]]) -> Value {
        if parts.iter().map(|part| part.len()).sum::<usize>() > SHORT_CAPACITY {
            return Value::long(parts, 0);
        }
        parts.iter().fold(Value::EMPTY, |joined, part| joined.join_short(&Value::short(part)))
    }

    /// Appends `more` without a copy, if this string ends where its buffer's free room begins and that is enough.
    /// The caller checks M's limit on length.
    #[inline(always)]
    pub(in crate::value) fn extend_in_place(&mut self, more: &[u8]) -> bool {
        if !self.is_long() {
            return false;
        }
        let (buffer, end) = (self.buffer(), self.offset() + self.long_length());
        // SAFETY: `self` keeps the buffer alive. The bytes written lie past `used` and within `capacity`, where no
        // slice points, `more` included.
        unsafe {
            if end != (*buffer).used as usize || end + more.len() > (*buffer).capacity as usize {
                return false;
            }
            match *more {
                [byte] => Buffer::bytes(buffer).add(end).write(byte),
                _ => ptr::copy_nonoverlapping(more.as_ptr(), Buffer::bytes(buffer).add(end), more.len()),
            }
            (*buffer).used += more.len() as u32;
        }
        self.head += (more.len() as u64) << 32;
        true
    }

    /// `extend_in_place` for the first `length` of `bytes`, lowest first, if there is room to store all 16 at once.
    #[inline(always)]
    pub(in crate::value) fn extend_by_block(&mut self, bytes: u128, length: usize) -> bool {
        if !self.is_long() || length > size_of::<u128>() {
            return false;
        }
        let (buffer, end) = (self.buffer(), self.offset() + self.long_length());
        // SAFETY: as in `extend_in_place`.
        unsafe {
            if end != (*buffer).used as usize || end + size_of::<u128>() > (*buffer).capacity as usize {
                return false;
            }
            Buffer::bytes(buffer).add(end).cast::<u128>().write_unaligned(bytes);
            (*buffer).used = (end + length) as u32;
        }
        self.head += (length as u64) << 32;
        true
    }

    /// Puts `new` in place of the bytes in `range`, if nothing shares the buffer, and the result is long and fits.
    #[inline(always)]
    pub(in crate::value) fn replace_in_place(&mut self, range: Range<usize>, new: &[u8]) -> bool {
        if !self.is_long() || range.start > range.end || range.end > self.long_length() {
            return false;
        }
        let (buffer, offset, after) = (self.buffer(), self.offset(), self.long_length() - range.end);
        let length = range.start + new.len() + after;
        // SAFETY: the only owner is borrowed mutably, so no slice points into the buffer, `new` included. What is
        // read lies in the string, and what is written in the capacity; every byte up to the new end is initialised.
        unsafe {
            if (*buffer).owners > 1 || length <= SHORT_CAPACITY || offset + length > (*buffer).capacity as usize {
                return false;
            }
            let start = Buffer::bytes(buffer).add(offset + range.start);
            if new.len() != range.len() {
                ptr::copy(start.add(range.len()), start.add(new.len()), after);
            }
            ptr::copy_nonoverlapping(new.as_ptr(), start, new.len());
            (*buffer).used = (offset + length) as u32;
        }
        self.head = u64::from(self.head as u32) | (length as u64) << 32;
        true
    }

    /// As `from_parts`, with room to append `spare` more bytes in place.
    #[inline]
    pub(in crate::value) fn from_parts_with_room(parts: &[&[u8]], spare: usize) -> Value {
        match parts.iter().map(|part| part.len()).sum() {
            ..=SHORT_CAPACITY => Value::from_parts(parts),
            length => Value::long(parts, length + spare),
        }
    }

    /// `part`, which is usually a piece of this value's own bytes. A large piece shares the buffer; a small one is
    /// copied, so that it never keeps a much larger buffer alive.
    #[inline(always)]
    pub fn substring(&self, part: &[u8]) -> Value {
        #[inline(never)]
        fn copied(part: &[u8]) -> Value {
            Value::from_bytes(part)
        }
        if part.len() > SHORT_CAPACITY && self.is_long() {
            let buffer = self.buffer();
            let offset = part.as_ptr().addr().wrapping_sub(Buffer::bytes(buffer).addr());
            // SAFETY: `self` keeps the buffer alive, and the new value's range is checked to lie in its used bytes.
            unsafe {
                let inside = offset <= MAX_OFFSET && offset + part.len() <= (*buffer).used as usize;
                if inside && part.len() * 4 >= (*buffer).capacity as usize {
                    (*buffer).owners += 1;
                    let head = u64::from(LONG) | (offset as u64) << 8 | (part.len() as u64) << 32;
                    return Value::from_words(head, self.tail);
                }
            }
        }
        copied(part)
    }
}
