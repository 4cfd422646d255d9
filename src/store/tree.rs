//! One version of the store as an ordered map of bytes: the blocks in the cache, over those in LMDB.
//!
//! Changes are made in the cache, and reach LMDB when a block is evicted or at a commit. LMDB is right for every key
//! that no cached block covers. The tree knows nothing of M, nor of other processes.

use std::ops::Range;

use super::block::{Block, CAPACITY};
use super::cache::Cache;
use super::directory::Id;
use super::disk::{Disk, LAST_BOUND};
use crate::error::Result;

/// How much memory the cache takes, unless it is told otherwise.
const DEFAULT_BUDGET: usize = 128 << 20;
/// A block that shrinks below this joins its neighbour, if they fit together.
const SPARSE: usize = CAPACITY / 4;

/// A node's block and its index there, good until the next operation.
pub type Place = (Id, usize);

pub struct Tree {
    /// `None` while the store does not exist, and the tree is empty.
    pub disk: Option<Disk>,
    pub budget: usize,
    cache: Cache,
    /// The upper bounds of blocks that are gone, but that LMDB still holds.
    dropped: Vec<Box<[u8]>>,
    is_changed: bool,
}

impl Tree {
    pub fn new() -> Tree {
        Tree { disk: None, budget: DEFAULT_BUDGET, cache: Cache::default(), dropped: Vec::new(), is_changed: false }
    }

    /// Whether it has been changed since the last commit, even if it was changed back.
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// Forgets all that is in memory, changes included.
    pub fn forget(&mut self) {
        (self.cache, self.dropped, self.is_changed) = (Cache::default(), Vec::new(), false);
    }

    #[inline(always)]
    pub fn key(&self, (id, index): Place) -> [&[u8]; 2] {
        self.cache[id].block.key(index)
    }

    #[inline(always)]
    pub fn value(&self, (id, index): Place) -> &[u8] {
        self.cache[id].block.value(index)
    }

    /// The block that covers `key`, and where in it the key is or would go. This alone evicts blocks.
    #[inline(never)]
    pub fn search(&mut self, key: &[u8]) -> Result<(Id, Result<usize, usize>)> {
        if self.cache.is_over(self.budget) {
            self.evict()?;
        }
        let id = self.locate(key)?;
        Ok((id, self.cache[id].block.search(key)))
    }

    #[inline(always)]
    fn locate(&mut self, key: &[u8]) -> Result<Id> {
        self.cache.find(key).map_or_else(|| self.load(|disk| disk.block_covering(key)), Ok)
    }

    #[inline(never)]
    fn load(&mut self, read: impl FnOnce(&Disk) -> Result<Block>) -> Result<Id> {
        let id = self.cache.insert(self.disk.as_ref().map_or_else(|| Ok(Block::empty(b"", LAST_BOUND)), read)?);
        self.cache[id].is_stored = true;
        Ok(id)
    }

    fn next_block(&mut self, id: Id) -> Result<Option<Id>> {
        match self.cache[id].block.upper() {
            LAST_BOUND => Ok(None),
            upper => self.locate(&Box::<[u8]>::from(upper)).map(Some),
        }
    }

    fn previous_block(&mut self, id: Id) -> Result<Option<Id>> {
        let lower: Box<[u8]> = self.cache[id].block.lower().into();
        match self.cache.ending_at(&lower) {
            None if !lower.is_empty() => self.load(|disk| disk.block_ending_at(&lower)).map(Some),
            found => Ok(found),
        }
    }

    /// The first node at `place` or after it.
    #[inline]
    pub fn at_or_after(&mut self, (mut id, mut index): Place) -> Result<Option<Place>> {
        while index >= self.cache[id].block.len() {
            let Some(next) = self.next_block(id)? else { return Ok(None) };
            (id, index) = (next, 0);
        }
        Ok(Some((id, index)))
    }

    /// The last node before `place`.
    #[inline]
    pub fn before(&mut self, (mut id, mut index): Place) -> Result<Option<Place>> {
        while index == 0 {
            let Some(previous) = self.previous_block(id)? else { return Ok(None) };
            (id, index) = (previous, self.cache[previous].block.len());
        }
        Ok(Some((id, index - 1)))
    }

    /// Gives `key` a value, first showing `replaced` the one that it had.
    #[inline]
    pub fn set(&mut self, key: &[u8], value: &[u8], replaced: impl FnOnce(Option<&[u8]>) -> Result<()>) -> Result<()> {
        let (mut id, mut place) = self.search(key)?;
        replaced(place.ok().map(|index| self.value((id, index))))?;
        while !self.change(id, |block| match place {
            Ok(index) => block.replace(index, value),
            Err(index) => block.insert(index, key, value),
        }) {
            (id, place) = self.split(id, key, place);
        }
        Ok(())
    }

    #[inline(always)]
    fn change<T>(&mut self, id: Id, change: impl FnOnce(&mut Block) -> T) -> T {
        let cached = &mut self.cache[id];
        let before = cached.block.weight();
        let result = change(&mut cached.block);
        (cached.is_dirty, self.is_changed) = (true, true);
        let after = cached.block.weight();
        self.cache.weight = self.cache.weight + after - before;
        result
    }

    /// Splits a block, and gives the new place of `key`.
    #[cold]
    fn split(&mut self, id: Id, key: &[u8], place: Result<usize, usize>) -> (Id, Result<usize, usize>) {
        let left = self.change(id, |block| block.split(key, place));
        self.cache.note_bounds(id);
        let left = self.cache.insert(left);
        self.cache[left].is_dirty = true;
        let id = if key < self.cache[left].block.upper() { left } else { id };
        (id, self.cache[id].block.search(key))
    }

    /// Removes one node, showing it to `removed` first.
    pub fn remove(&mut self, key: &[u8], removed: impl FnMut([&[u8]; 2], &[u8]) -> Result<()>) -> Result<()> {
        match self.search(key)? {
            (id, Ok(index)) => self.cut(id, index..index + 1, removed),
            _ => Ok(()),
        }
    }

    /// Removes the nodes from `start` up to `end`, showing each to `removed` first.
    pub fn remove_range(
        &mut self,
        start: &[u8],
        end: &[u8],
        mut removed: impl FnMut([&[u8]; 2], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut resume: Option<Box<[u8]>> = None;
        loop {
            let (id, Ok(first) | Err(first)) = self.search(resume.as_deref().unwrap_or(start))?;
            let block = &self.cache[id].block;
            let (Ok(last) | Err(last)) = block.search(end);
            resume = (block.upper() < end).then(|| block.upper().into());
            self.cut(id, first..last, &mut removed)?;
            if resume.is_none() {
                return Ok(());
            }
        }
    }

    fn cut(
        &mut self,
        id: Id,
        nodes: Range<usize>,
        mut removed: impl FnMut([&[u8]; 2], &[u8]) -> Result<()>,
    ) -> Result<()> {
        if nodes.is_empty() {
            return Ok(());
        }
        let block = &self.cache[id].block;
        nodes.clone().try_for_each(|index| removed(block.key(index), block.value(index)))?;
        let was_sparse = block.size() < SPARSE;
        self.change(id, |block| block.remove(nodes));
        let block = &self.cache[id].block;
        if block.len() == 0 || block.size() < SPARSE && !was_sparse { self.join_next(id) } else { Ok(()) }
    }

    fn join_next(&mut self, id: Id) -> Result<()> {
        let Some(next) = self.next_block(id)? else { return Ok(()) };
        if !self.cache[next].block.can_absorb(&self.cache[id].block) {
            return Ok(());
        }
        let gone = self.cache.remove(id);
        self.change(next, |block| block.absorb(&gone.block));
        self.cache.note_bounds(next);
        if gone.is_stored {
            self.dropped.push(gone.block.upper().into());
        }
        Ok(())
    }

    #[cold]
    fn evict(&mut self) -> Result<()> {
        let mut dirty = self.cache.evict(self.budget);
        dirty.retain(|cached| cached.is_dirty);
        dirty.sort_unstable_by(|left, right| left.block.upper().cmp(right.block.upper()));
        match &mut self.disk {
            Some(disk) if !dirty.is_empty() => disk.write(self.dropped.drain(..), dirty.iter().map(|it| &it.block)),
            _ => Ok(()),
        }
    }

    /// Makes every change durable, and ends the disk's write transaction.
    pub fn commit(&mut self) -> Result<()> {
        let Some(disk) = &mut self.disk else { return Ok(()) };
        let dirty = self.cache.dirty();
        disk.write(self.dropped.drain(..), dirty.iter().map(|&id| &self.cache[id].block))?;
        for id in dirty {
            (self.cache[id].is_dirty, self.cache[id].is_stored) = (false, true);
        }
        self.is_changed = false;
        disk.commit()
    }
}
