//! The cached blocks in the order of their upper bounds, in chunks, so that adding one moves few others.

use super::bytes::head;

/// A block's place in the cache, good until it is removed.
pub type Id = u16;

/// The low bits of an entry, which hold an `Id`.
const ID: u128 = Id::MAX as u128;
const LONGEST_CHUNK: usize = 128;

/// The first 14 bytes, padded with zeros, as an integer that orders as they do.
#[inline(always)]
pub fn wide_head(key: &[u8]) -> u128 {
    (u128::from(head(key)) << 64 | u128::from(head(key.get(8..).unwrap_or_default()))) & !ID
}

/// A chunk, and an index in it.
pub type Position = (usize, usize);

/// An entry is the `wide_head` of a block's upper bound, with its `Id`.
#[derive(Default)]
pub struct Directory {
    /// None is empty.
    chunks: Vec<Vec<u128>>,
    /// The last entry of each chunk.
    lasts: Vec<u128>,
}

#[inline(always)]
fn count_before(entries: &[u128], head: u128, is_before: impl Fn(Id) -> bool) -> usize {
    let first = entries.partition_point(|&entry| entry < head);
    let later = &entries[first..];
    if later.first().is_none_or(|&entry| entry > head | ID) {
        return first;
    }
    first + later.partition_point(|&entry| entry <= head | ID && is_before(entry as Id))
}

impl Directory {
    /// The first block that does not come before a key with this `head`. `is_before` decides where the heads tie.
    #[inline]
    pub fn seek(&self, head: u128, is_before: impl Fn(Id) -> bool) -> Position {
        let chunk = count_before(&self.lasts, head, &is_before).min(self.lasts.len().saturating_sub(1));
        (chunk, self.chunks.get(chunk).map_or(0, |entries| count_before(entries, head, is_before)))
    }

    #[inline]
    pub fn get(&self, (chunk, index): Position) -> Option<Id> {
        Some(*self.chunks.get(chunk)?.get(index)? as Id)
    }

    pub fn insert(&mut self, (chunk, index): Position, head: u128, id: Id) {
        if self.chunks.is_empty() {
            (self.chunks, self.lasts) = (vec![Vec::new()], vec![0]);
        }
        let entries = &mut self.chunks[chunk];
        entries.insert(index, head | u128::from(id));
        self.lasts[chunk] = entries[entries.len() - 1];
        if entries.len() > LONGEST_CHUNK {
            let later = entries.split_off(LONGEST_CHUNK / 2);
            self.lasts.insert(chunk, entries[entries.len() - 1]);
            self.chunks.insert(chunk + 1, later);
        }
    }

    pub fn remove(&mut self, (chunk, index): Position) {
        self.chunks[chunk].remove(index);
        match self.chunks[chunk].last() {
            Some(&last) => self.lasts[chunk] = last,
            None => _ = (self.chunks.remove(chunk), self.lasts.remove(chunk)),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.chunks.iter().flatten().map(|&entry| entry as Id)
    }

    pub fn retain(&mut self, keep: impl Fn(Id) -> bool) {
        let kept: Vec<_> = self.chunks.iter().flatten().copied().filter(|&entry| keep(entry as Id)).collect();
        self.chunks = kept.chunks(LONGEST_CHUNK / 2).map(Vec::from).collect();
        self.lasts = self.chunks.iter().filter_map(|entries| entries.last().copied()).collect();
    }
}
