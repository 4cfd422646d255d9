//! Adding, changing and removing records. A lent block becomes a patched one, and that becomes whole when it is full.

use std::ops::Range;

use super::{CAPACITY, FRAME, Form, NUMBER, Nodes, Offset, SLACK, Span, offset_or, shift};

/// The memory that a patched block takes.
const PATCH: usize = 1024;

impl Nodes {
    /// Gives it its own offsets, and room for `spare` more bytes.
    #[inline(always)]
    pub fn reserve(&mut self, spare: usize) {
        let needed = self.own_at(self.own_end as usize) + spare + SLACK + NUMBER * self.len();
        if self.form == Form::Lent || needed > self.own.len() {
            self.grow(needed, spare);
        }
    }

    #[cold]
    fn grow(&mut self, needed: usize, spare: usize) {
        if self.form == Form::Whole {
            // A large value that grows is likely to grow again.
            self.resize(needed + needed / 8, Form::Whole);
        } else if needed <= PATCH && self.lent.len() <= 2 * CAPACITY {
            self.resize(PATCH, Form::Patched);
        } else {
            self.make_whole();
            self.reserve(spare);
        }
    }

    fn resize(&mut self, size: usize, form: Form) {
        let (mut own, used) = (vec![0; size], self.own_at(self.own_end as usize));
        let offsets_at = size - NUMBER * self.len();
        own[..used].copy_from_slice(&self.own[..used]);
        own[offsets_at..].copy_from_slice(self.offsets().as_flattened());
        (self.form, self.own, self.offsets_at) = (form, own, offsets_at as u32);
        self.take_view();
    }

    #[inline(always)]
    fn own_offsets(&mut self) -> &mut [Offset] {
        self.own[self.offsets_at as usize..].as_chunks_mut().0
    }

    /// In whole nodes that have room, makes `part` of the records `length` long; those from `following` on move.
    #[inline(always)]
    fn resize_part(&mut self, part: Range<usize>, length: usize, following: usize) {
        let (from, end) = (self.own_at(part.end), self.own_at(self.own_end as usize));
        if from < end {
            self.own.copy_within(from..end, from - part.len() + length);
            shift(&mut self.own_offsets()[following..], length.wrapping_sub(part.len()));
        }
        self.own_end = (self.own_end as usize - part.len() + length) as u32;
    }

    /// Changes the value at `index`, which is `old_length` long; false if its record must be written anew.
    #[inline(always)]
    pub fn overwrite(&mut self, index: usize, old_length: usize, value: &[u8]) -> bool {
        let start = usize::from(u16::from_le_bytes(self.view.offsets[index]));
        let at = start + NUMBER + self.view.suffix(index).len();
        if value.len() != old_length {
            if self.form != Form::Whole || self.own.len() > FRAME.max(2 * value.len()) {
                return false;
            }
            self.resize_value(index, at, value.len());
        } else if self.form == Form::Lent || start < self.own_from as usize {
            return false;
        }
        let at = self.own_at(at);
        self.own[at..at + value.len()].copy_from_slice(value);
        self.take_view();
        true
    }

    #[inline(never)]
    fn resize_value(&mut self, index: usize, at: usize, length: usize) {
        let old = at..self.extent(index).end;
        self.reserve(length.saturating_sub(old.len()));
        self.resize_part(old, length, index + 1);
        self.records_length = self.own_end;
    }

    /// Adds a record at `index`. Unless it is the only one, the block stays within `CAPACITY`.
    #[inline(always)]
    pub fn insert(&mut self, index: usize, suffix: Span, value: &[u8]) {
        let length = NUMBER + suffix.len() + value.len();
        self.reserve(2 * NUMBER + length);
        let mut offset = self.own_end as usize;
        if self.form == Form::Whole {
            offset = offset_or(self.offsets(), index, offset);
            self.resize_part(offset..offset, length, index);
        } else {
            let at = self.own_at(offset);
            self.own[at..at + NUMBER].copy_from_slice(&(length as u16).to_le_bytes());
            offset += NUMBER;
            self.own_end = (offset + length) as u32;
        }
        let at = self.own_at(offset);
        let record = &mut self.own[at..at + length];
        record[..NUMBER].copy_from_slice(&(suffix.len() as u16).to_le_bytes());
        suffix.copy_over(&mut record[NUMBER..]);
        if !value.is_empty() {
            record[NUMBER + suffix.len()..].copy_from_slice(value);
        }
        (self.offsets_at, self.count) = (self.offsets_at - NUMBER as u32, self.count + 1);
        let offsets = self.own_offsets();
        offsets.copy_within(1..index + 1, 0);
        offsets[index] = (offset as u16).to_le_bytes();
        self.records_length += length as u32;
        self.samples.note_insertion(suffix);
        self.take_view();
    }

    pub fn remove(&mut self, gone: Range<usize>) {
        if gone.len() == self.len() && self.own.len() != FRAME {
            *self = Nodes::gather(b"", &[]);
            return;
        }
        self.reserve(0);
        let (length, count) = (self.length_of(gone.clone()), gone.len());
        if self.form == Form::Whole {
            let start = self.extent(gone.start).start;
            self.resize_part(start..start + length, 0, gone.end);
        }
        self.own_offsets().copy_within(..gone.start, count);
        (self.offsets_at, self.count) = (self.offsets_at + (NUMBER * count) as u32, self.count - count as u16);
        self.records_length -= length as u32;
        self.samples.note_removal(gone);
        self.take_view();
    }
}
