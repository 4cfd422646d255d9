//! A run of neighbouring nodes that fills one LMDB page, and is searched and changed in memory.
//!
//! A block owns the keys from `lower` up to, but not including, `upper`, and the blocks of a store cover every key.
//! The bytes that all its keys start with are kept once. A block is larger than `CAPACITY` only for the sake of a
//! single node. On disk, under the LMDB key `upper`, with all numbers in 16 bits, little-endian:
//!
//! ```text
//! lower's length, prefix's length, count, lower, prefix, each record's offset, the records
//! a record: the length of the rest of the key, the rest of the key, the value
//! ```

use std::cell::Cell;
use std::cmp::Ordering;
use std::io::{self, Write};
use std::mem;
use std::ops::Range;

use super::bytes::{common_length, compare, head, starts_with};

/// A 4 KiB page, less LMDB's header.
pub const CAPACITY: usize = 4080;
const NUMBER: usize = size_of::<u16>();
const HEADER: usize = 3 * NUMBER;
/// The low bits of a slot, which hold its record's offset.
const OFFSET: u64 = 0xffff;
/// After this many insertions in order, more are expected.
const LONG_RUN: u32 = 8;

#[derive(Default)]
pub struct Block {
    lower: Box<[u8]>,
    upper: Box<[u8]>,
    prefix: Vec<u8>,
    /// For each node in order, the next six bytes of its key and its offset: a search seldom reads a record.
    slots: Vec<u64>,
    records: Vec<u8>,
    /// Where an insertion would continue the latest ones in order, and how many those are.
    run: (usize, u32),
    /// Where the last search ended.
    cursor: Cell<usize>,
}

fn split_number(bytes: &[u8]) -> Option<(usize, &[u8])> {
    bytes.split_first_chunk().map(|(number, rest)| (u16::from_le_bytes(*number).into(), rest))
}

impl Block {
    pub fn empty(lower: &[u8], upper: &[u8]) -> Block {
        Block { lower: lower.into(), upper: upper.into(), ..Block::default() }
    }

    /// `None` if the bytes are not a block.
    pub fn read(upper: &[u8], bytes: &[u8]) -> Option<Block> {
        let (lower, bytes) = split_number(bytes)?;
        let (prefix, bytes) = split_number(bytes)?;
        let (count, bytes) = split_number(bytes)?;
        let (lower, bytes) = bytes.split_at_checked(lower)?;
        let (prefix, bytes) = bytes.split_at_checked(prefix)?;
        let (offsets, records) = bytes.split_at_checked(count * NUMBER)?;
        let (records, mut slots, mut key_end) = (records.to_vec(), Vec::with_capacity(count), 0);
        for &offset in offsets.as_chunks().0 {
            let offset = usize::from(u16::from_le_bytes(offset));
            let (length, rest) = split_number(records.get(offset..).filter(|_| offset >= key_end)?)?;
            // Reading on past the key and masking avoids a branch on its length.
            let mask = !(u64::MAX >> (8 * length.min(6)));
            slots.push(head(rest) & mask | offset as u64);
            key_end = offset + NUMBER + length;
        }
        (key_end <= records.len()).then(|| Block {
            prefix: prefix.to_vec(),
            slots,
            records,
            ..Block::empty(lower, upper)
        })
    }

    /// Writes `size()` bytes.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let numbers = [self.lower.len(), self.prefix.len(), self.len()].map(|number| (number as u16).to_le_bytes());
        let offsets: Vec<_> = self.slots.iter().map(|&slot| (slot as u16).to_le_bytes()).collect();
        let parts = [numbers.as_flattened(), &self.lower, &self.prefix, offsets.as_flattened(), &self.records];
        parts.into_iter().try_for_each(|part| out.write_all(part))
    }

    /// Its bytes on disk.
    #[inline]
    pub fn size(&self) -> usize {
        HEADER + self.lower.len() + self.prefix.len() + NUMBER * self.len() + self.records.len()
    }

    /// Its bytes in memory.
    #[inline]
    pub fn weight(&self) -> usize {
        let keys = self.lower.len() + self.upper.len() + self.prefix.len();
        2 * size_of::<Block>() + keys + self.slots.capacity() * size_of::<u64>() + self.records.capacity()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn lower(&self) -> &[u8] {
        &self.lower
    }

    pub fn upper(&self) -> &[u8] {
        &self.upper
    }

    /// Where the record at `index` starts; at `len()`, where the last one ends.
    #[inline(always)]
    fn offset(&self, index: usize) -> usize {
        self.slots.get(index).map_or(self.records.len(), |slot| (slot & OFFSET) as usize)
    }

    /// Where the rest of the key lies in `records`.
    #[inline(always)]
    fn suffix_range(&self, slot: u64) -> Range<usize> {
        let at = (slot & OFFSET) as usize;
        let length = u16::from_le_bytes([self.records[at], self.records[at + 1]]);
        at + NUMBER..at + NUMBER + usize::from(length)
    }

    #[inline(always)]
    fn suffix(&self, slot: u64) -> &[u8] {
        &self.records[self.suffix_range(slot)]
    }

    #[inline(always)]
    fn value_range(&self, index: usize) -> Range<usize> {
        self.suffix_range(self.slots[index]).end..self.offset(index + 1)
    }

    #[inline]
    pub fn value(&self, index: usize) -> &[u8] {
        &self.records[self.value_range(index)]
    }

    /// The key at `index`, in two parts.
    #[inline]
    pub fn key(&self, index: usize) -> [&[u8]; 2] {
        [&self.prefix, self.suffix(self.slots[index])]
    }

    /// Where `key` is, or where it would go.
    #[inline(always)]
    pub fn search(&self, key: &[u8]) -> Result<usize, usize> {
        if !starts_with(key, &self.prefix) {
            return Err(if compare(key, &self.prefix).is_lt() { 0 } else { self.len() });
        }
        let suffix = &key[self.prefix.len()..];
        let wanted = head(suffix) & !OFFSET;
        let first = self.count_below(wanted);
        let is_tie = |index: usize| self.slots.get(index).is_some_and(|slot| slot & !OFFSET == wanted);
        if !is_tie(first) {
            return Err(first);
        }
        // A node comes just before its descendants, so it is often the first of the keys that start alike.
        match compare(self.suffix(self.slots[first]), suffix) {
            Ordering::Equal => Ok(first),
            Ordering::Greater => Err(first),
            Ordering::Less if !is_tie(first + 1) => Err(first + 1),
            Ordering::Less => self.search_ties(first + 1, wanted, suffix),
        }
    }

    /// Looks first beside the last search, where a loop over the nodes asks next.
    #[inline(always)]
    fn count_below(&self, wanted: u64) -> usize {
        let start = self.cursor.get().saturating_sub(2);
        let count = match self.slots.get(start..).and_then(<[u64]>::first_chunk::<8>) {
            Some(near) if (near[0] < wanted) & (wanted <= near[7]) => {
                start + near.partition_point(|&slot| slot < wanted)
            }
            _ if self.slots.last().is_none_or(|&last| last < wanted) => self.len(),
            _ => self.slots.partition_point(|&slot| slot < wanted),
        };
        self.cursor.set(count);
        count
    }

    fn search_ties(&self, first: usize, wanted: u64, suffix: &[u8]) -> Result<usize, usize> {
        let later = &self.slots[first..];
        let ties = &later[..later.partition_point(|&slot| slot <= wanted | OFFSET)];
        // Unlike `binary_search_by`, this stops at a match, and there are seldom many ties.
        let (mut low, mut high) = (0, ties.len());
        while low < high {
            let middle = low.midpoint(high);
            match compare(self.suffix(ties[middle]), suffix) {
                Ordering::Equal => return Ok(first + middle),
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
            }
        }
        Err(first + low)
    }

    /// Changes the value at `index`; false if the block must be split first.
    #[inline]
    pub fn replace(&mut self, index: usize, value: &[u8]) -> bool {
        let old = self.value_range(index);
        if value.len() > old.len() && self.size() + value.len() - old.len() > CAPACITY && self.len() > 1 {
            return false;
        }
        self.resize_part(old, value.len(), index + 1).copy_from_slice(value);
        true
    }

    /// Adds a node at `index`; false if the block must be split first.
    #[inline]
    pub fn insert(&mut self, index: usize, key: &[u8], value: &[u8]) -> bool {
        if self.slots.is_empty() {
            key.clone_into(&mut self.prefix);
        }
        let shared = if starts_with(key, &self.prefix) { self.prefix.len() } else { common_length(key, &self.prefix) };
        let suffix = &key[shared..];
        let length = NUMBER + suffix.len() + value.len();
        if self.len() > 0 && self.size_with_prefix(shared) + NUMBER + length > CAPACITY {
            return false;
        }
        if shared < self.prefix.len() {
            self.set_prefix_length(shared);
        }
        let at = self.offset(index);
        let record = self.resize_part(at..at, length, index);
        record[..NUMBER].copy_from_slice(&(suffix.len() as u16).to_le_bytes());
        record[NUMBER..][..suffix.len()].copy_from_slice(suffix);
        if !value.is_empty() {
            record[NUMBER + suffix.len()..].copy_from_slice(value);
        }
        self.slots.insert(index, head(suffix) & !OFFSET | at as u64);
        self.run = (index + 1, if index == self.run.0 { self.run.1.saturating_add(1) } else { 0 });
        true
    }

    pub fn remove(&mut self, nodes: Range<usize>) {
        self.resize_part(self.offset(nodes.start)..self.offset(nodes.end), 0, nodes.end);
        self.slots.drain(nodes);
        self.records.shrink_to(CAPACITY);
    }

    /// Makes `part` of the records `length` long, moving the records from `following` on, and gives it to be filled.
    #[inline(always)]
    fn resize_part(&mut self, part: Range<usize>, length: usize, following: usize) -> &mut [u8] {
        if length != part.len() {
            let (old_end, new_end) = (self.records.len(), self.records.len() - part.len() + length);
            if new_end > self.records.capacity() {
                self.records.reserve_exact(new_end.max(CAPACITY) - old_end);
            }
            self.records.resize(new_end.max(old_end), 0);
            if part.end < old_end {
                self.records.copy_within(part.end..old_end, part.start + length);
            }
            self.records.truncate(new_end);
            let shift = length.wrapping_sub(part.len()) as u64;
            self.slots[following..].iter_mut().for_each(|slot| *slot = slot.wrapping_add(shift));
        }
        &mut self.records[part.start..][..length]
    }

    /// What `size()` would be if the prefix were cut to `length`.
    #[inline]
    fn size_with_prefix(&self, length: usize) -> usize {
        self.size() + (self.prefix.len() - length) * self.len().saturating_sub(1)
    }

    /// A block of the nodes in `parts`, whose keys all start with `prefix`, and which has no range yet.
    fn gather(prefix: &[u8], parts: &[(&Block, Range<usize>)]) -> Block {
        let count: usize = parts.iter().map(|(_, nodes)| nodes.len()).sum();
        let (mut slots, mut records) = (Vec::with_capacity(2 * count), Vec::with_capacity(CAPACITY));
        for (block, nodes) in parts {
            let regained = block.prefix.get(prefix.len()..).unwrap_or_default();
            let dropped = prefix.len().saturating_sub(block.prefix.len());
            for index in nodes.clone() {
                let (at, suffix) = (records.len(), block.suffix_range(block.slots[index]));
                let length = regained.len() + suffix.len() - dropped;
                records.extend_from_slice(&(length as u16).to_le_bytes());
                if !regained.is_empty() {
                    records.extend_from_slice(regained);
                }
                records.extend_from_slice(&block.records[suffix.start + dropped..block.offset(index + 1)]);
                slots.push(head(&records[at + NUMBER..][..length]) & !OFFSET | at as u64);
            }
        }
        Block { prefix: prefix.to_vec(), slots, records, ..Block::default() }
    }

    /// Each block keeps its own range.
    fn swap_nodes(&mut self, other: &mut Block) {
        mem::swap(&mut self.prefix, &mut other.prefix);
        mem::swap(&mut self.slots, &mut other.slots);
        mem::swap(&mut self.records, &mut other.records);
    }

    #[cold]
    fn set_prefix_length(&mut self, length: usize) {
        self.swap_nodes(&mut Block::gather(&self.prefix[..length], &[(self, 0..self.len())]));
    }

    /// A block of some of the nodes, with the longest prefix that they allow.
    fn excerpt(&self, nodes: Range<usize>) -> Block {
        if nodes.is_empty() {
            return Block::default();
        }
        let (first, last) = (self.suffix(self.slots[nodes.start]), self.suffix(self.slots[nodes.end - 1]));
        Block::gather(&[&self.prefix, &first[..common_length(first, last)]].concat(), &[(self, nodes)])
    }

    /// Gives away a lower part of the range, to make room for `key` at `place`. Keys that arrive in order leave full
    /// blocks behind them; otherwise the cut is in the middle.
    #[cold]
    pub fn split(&mut self, key: &[u8], place: Result<usize, usize>) -> Block {
        let (count, whole_key) = (self.len(), |index: usize| self.key(index).concat());
        let is_in_order = |index| index == self.run.0 && (index == count || self.run.1 >= LONG_RUN);
        let (cut, below, above) = match place {
            Err(index) if index == count && (count == 1 || is_in_order(index)) => {
                (index, whole_key(index - 1), key.to_vec())
            }
            Err(index) if count == 1 || is_in_order(index) => (index, key.to_vec(), whole_key(index)),
            _ => {
                let middle = self.slots.partition_point(|slot| ((slot & OFFSET) as usize) < self.records.len() / 2);
                let cut = middle.clamp(1, count - 1);
                (cut, whole_key(cut - 1), whole_key(cut))
            }
        };
        let boundary: Box<[u8]> = above[..=common_length(&below, &above)].into();
        let mut left = Block::default();
        // A block of one node may be very large, so it is moved and never copied.
        if (cut, count) == (1, 1) {
            left.swap_nodes(self);
        } else if cut > 0 {
            left = self.excerpt(0..cut);
            self.swap_nodes(&mut self.excerpt(cut..count));
        }
        (left.lower, left.upper) = (mem::replace(&mut self.lower, boundary.clone()), boundary);
        (left.run, self.run.0) = (self.run, self.run.0.saturating_sub(cut));
        left
    }

    /// Whether it could take the nodes of the block just before it, and still have room to grow.
    pub fn can_absorb(&self, previous: &Block) -> bool {
        let shared = common_length(&previous.prefix, &self.prefix);
        previous.len() == 0 || previous.size_with_prefix(shared) + self.size_with_prefix(shared) <= CAPACITY * 3 / 4
    }

    /// Takes over the range and the nodes of the block just before it.
    pub fn absorb(&mut self, previous: &Block) {
        if previous.len() > 0 {
            let prefix = &self.prefix[..common_length(&previous.prefix, &self.prefix)];
            self.swap_nodes(&mut Block::gather(prefix, &[(previous, 0..previous.len()), (self, 0..self.len())]));
        }
        self.lower.clone_from(&previous.lower);
    }
}
