//! One version of the store as an ordered map of bytes: the blocks in the cache, over those in LMDB.
//!
//! Blocks are read where LMDB has them, and only changes take memory. They reach LMDB's write transaction when they
//! have taken too much, or at a commit. LMDB is right for every key that no dirty block covers. The tree knows nothing
//! of M, nor of other processes.

use std::ops::Range;

use super::block::{Block, CAPACITY, Form, Found};
use super::bytes::{Buffer, MIXER, Span};
use super::cache::{Cache, Cached};
use super::directory::Id;
use super::disk::{Disk, Entry, LAST_BOUND};
use crate::error::Result;

/// The most memory that changed blocks take. Whole and patched blocks have a share each, since what one kind frees the
/// allocator can seldom use for the other.
const BUDGET: usize = 17 << 20;
const NINTHS: [(Form, usize); 2] = [(Form::Whole, 4), (Form::Patched, 5)];
/// For each so many bytes of the budget, the cache may know of a block, which takes some 400 bytes more. That is a
/// quarter more blocks than can be dirty.
const BUDGET_PER_BLOCK: usize = 1228;
/// A block that shrinks below this joins its neighbour, if they fit together.
const SPARSE: usize = CAPACITY / 4;

/// Globals share this many stamps.
const STAMPS: usize = 64;

/// A node's block and its index there, good until the next operation.
pub type Place = (Id, usize);

/// Is shown a node's key, in two parts, and its value.
pub trait Witness: FnMut([Span; 2], &[u8]) -> Result<()> {}
impl<F: FnMut([Span; 2], &[u8]) -> Result<()>> Witness for F {}

type Find = for<'a> fn(&'a Disk, &[u8]) -> Result<Entry<'a>>;

/// Lets a cached block keep bytes that are borrowed from the disk.
///
/// # Safety
/// The cache must note the loan. The bytes last until the disk is changed or dropped: the tree keeps it private,
/// recalls all loans before it changes it, and drops the cache first. A block shows its bytes only while borrowed.
unsafe fn lend(bytes: &[u8]) -> &'static [u8] {
    // SAFETY: as above.
    unsafe { &*std::ptr::from_ref(bytes) }
}

#[inline(always)]
fn stamp_index(key: Span) -> usize {
    (key.name_word().wrapping_mul(MIXER) >> (64 - STAMPS.ilog2())) as usize
}

pub struct Tree {
    budget: usize,
    cache: Cache,
    /// `None` while the store does not exist, and the tree is empty. It is changed only with no bytes on loan.
    disk: Option<Disk>,
    /// The upper bounds of blocks that are gone, but that LMDB still holds.
    dropped: Vec<Box<[u8]>>,
    is_changed: bool,
    /// By a hash of its name, a count that goes up whenever a global may have changed.
    stamps: [u64; STAMPS],
    /// Kept for its allocation.
    room: Buffer,
}

impl Tree {
    pub fn new() -> Tree {
        let cache = Cache::with_room_for(2 * BUDGET / BUDGET_PER_BLOCK);
        Tree {
            budget: BUDGET,
            cache,
            disk: None,
            dropped: Vec::new(),
            is_changed: false,
            stamps: [0; STAMPS],
            room: Buffer::default(),
        }
    }

    pub fn limit(&mut self, budget: usize) {
        self.budget = budget.min(BUDGET);
    }

    pub fn attach(&mut self, disk: Disk) {
        self.forget();
        self.disk = Some(disk);
    }

    #[inline]
    pub fn disk(&self) -> Option<&Disk> {
        self.disk.as_ref()
    }

    pub fn disk_mut(&mut self) -> Option<&mut Disk> {
        self.cache.recall_loans();
        self.disk.as_mut()
    }

    /// Whether it has been changed since the last commit, even if it was changed back.
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// While this stays the same, so does all of the global that `key` is in.
    #[inline(always)]
    pub fn stamp(&self, key: Span) -> u64 {
        self.stamps[stamp_index(key)]
    }

    /// Forgets all that is in memory, changes included.
    pub fn forget(&mut self) {
        self.cache.clear();
        self.stamps.iter_mut().for_each(|stamp| *stamp += 1);
        (self.dropped, self.is_changed) = (Vec::new(), false);
    }

    #[inline(always)]
    pub fn key(&self, (id, index): Place) -> [Span<'_>; 2] {
        self.cache[id].block.key(index)
    }

    #[inline(always)]
    pub fn value(&self, (id, index): Place) -> &[u8] {
        self.cache[id].block.value(index)
    }

    /// The block that covers `key`, and where in it the key is or would go.
    #[inline(always)]
    pub fn search(&mut self, key: Span) -> Result<(Id, Found)> {
        match self.cache.search_latest(key) {
            Some(found) => Ok(found),
            None => self.search_afar(key),
        }
    }

    #[inline(never)]
    fn search_afar(&mut self, key: Span) -> Result<(Id, Found)> {
        self.cache.search_any(key).or_else(|candidate| self.search_with_care(key, candidate))
    }

    #[inline(never)]
    fn search_with_care(&mut self, key: Span, candidate: Option<Id>) -> Result<(Id, Found)> {
        let id = self.block_covering(key, candidate)?;
        Ok((id, self.cache[id].block.search(key)))
    }

    /// `candidate` is the first cached block that ends after `key`.
    fn block_covering(&mut self, key: Span, candidate: Option<Id>) -> Result<Id> {
        match candidate.filter(|&id| self.cache[id].block.lower().compare(key).is_le()) {
            Some(id) => self.make_present(id).map(|()| id),
            None => self.load(Disk::block_covering, key.bytes()),
        }
    }

    #[inline(always)]
    fn make_present(&mut self, id: Id) -> Result<()> {
        if self.cache[id].block.is_present() { Ok(()) } else { self.regain(id) }
    }

    #[inline(never)]
    fn regain(&mut self, id: Id) -> Result<()> {
        let disk = self.disk.as_ref().expect("a block is absent only if the disk has it");
        let (_, bytes) = disk.block_ending_at(self.cache[id].block.upper().bytes())?;
        // SAFETY: the loan is noted.
        let is_same = self.cache[id].block.regain(unsafe { lend(bytes) });
        self.cache.note_loan(id);
        if is_same { Ok(()) } else { Err(disk.unreadable()) }
    }

    /// Adds a block of the disk's to the cache. This may recall all loans, and forget any block that is not dirty.
    #[inline(never)]
    fn load(&mut self, find: Find, key: &[u8]) -> Result<Id> {
        let Some(disk) = &self.disk else { return Ok(self.cache.insert(Block::empty(b"", LAST_BOUND))) };
        self.cache.thin_out_at(self.budget / BUDGET_PER_BLOCK);
        let (upper, bytes) = find(disk, key)?;
        // SAFETY: the loan is noted, or the block is dropped.
        let block = Block::read(upper, unsafe { lend(bytes) }).filter(|block| block.lower().bytes() <= key);
        let id = self.cache.insert(block.ok_or_else(|| disk.unreadable())?);
        self.cache[id].is_stored = true;
        self.cache.note_loan(id);
        Ok(id)
    }

    fn next_block(&mut self, id: Id) -> Result<Option<Id>> {
        match self.cache[id].block.upper() {
            upper if upper.bytes() == LAST_BOUND => Ok(None),
            upper => self.block_covering(Buffer::of(upper).span(), self.cache.first_ending_after(upper)).map(Some),
        }
    }

    fn previous_block(&mut self, id: Id) -> Result<Option<Id>> {
        let lower = self.cache[id].block.lower();
        match self.cache.ending_at(lower) {
            Some(previous) => self.make_present(previous).map(|()| Some(previous)),
            None if lower.len() == 0 => Ok(None),
            None => self.load(Disk::block_ending_at, &Vec::from(lower.bytes())).map(Some),
        }
    }

    /// The first node at `place` or after it.
    #[inline(always)]
    pub fn at_or_after(&mut self, (mut id, mut index): Place) -> Result<Option<Place>> {
        while index >= self.cache[id].block.len() {
            let Some(next) = self.next_block(id)? else { return Ok(None) };
            (id, index) = (next, 0);
        }
        Ok(Some((id, index)))
    }

    /// The last node before `place`.
    #[inline(always)]
    pub fn before(&mut self, (mut id, mut index): Place) -> Result<Option<Place>> {
        while index == 0 {
            let Some(previous) = self.previous_block(id)? else { return Ok(None) };
            (id, index) = (previous, self.cache[previous].block.len());
        }
        Ok(Some((id, index - 1)))
    }

    /// `search`, before a change. This alone evicts changed blocks.
    #[inline(always)]
    fn search_to_change(&mut self, key: Span) -> Result<(Id, Found)> {
        self.stamps[stamp_index(key)] += 1;
        for (form, ninths) in NINTHS {
            if self.cache.weight(form) * 9 > self.budget * ninths {
                self.evict(form, self.budget * ninths / 9)?;
            }
        }
        self.search(key)
    }

    /// Gives `key` a value, first showing `replaced` the one that it had.
    #[inline(always)]
    pub fn set(&mut self, key: Span, value: &[u8], replaced: impl FnOnce(Option<&[u8]>) -> Result<()>) -> Result<()> {
        let (id, found) = self.search_to_change(key)?;
        replaced(found.exists.then(|| self.value((id, found.index))))?;
        if !self.put(id, found, key, value) {
            self.split_and_put(id, found, key, value);
        }
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, id: Id, Found { index, exists }: Found, key: Span, value: &[u8]) -> bool {
        self.change(id, |block| if exists { block.replace(index, key, value) } else { block.insert(index, key, value) })
    }

    #[inline(always)]
    fn change<T>(&mut self, id: Id, change: impl FnOnce(&mut Block) -> T) -> T {
        self.is_changed = true;
        self.cache.alter(id, |cached| {
            cached.is_dirty = true;
            change(&mut cached.block)
        })
    }

    #[cold]
    fn split_and_put(&mut self, mut id: Id, mut found: Found, key: Span, value: &[u8]) {
        loop {
            let left = self.change(id, |block| block.split(key, found));
            let left = self.cache.insert(left);
            self.cache[left].is_dirty = true;
            id = if key.compare(self.cache[left].block.upper()).is_lt() { left } else { id };
            found = self.cache[id].block.search(key);
            if self.put(id, found, key, value) {
                return;
            }
        }
    }

    /// Removes one node, showing it to `removed` first.
    pub fn remove(&mut self, key: Span, removed: impl Witness) -> Result<()> {
        match self.search_to_change(key)? {
            (id, Found { index, exists: true }) => self.cut(id, index..index + 1, removed),
            _ => Ok(()),
        }
    }

    /// Removes the nodes whose keys start with `start`, showing each to `removed` first.
    pub fn remove_tree(&mut self, start: Span, removed: impl Witness) -> Result<()> {
        let mut end = std::mem::take(&mut self.room);
        end.truncate(0);
        end.append(start);
        end.extend(LAST_BOUND);
        let result = self.remove_range(start, end.span(), removed);
        self.room = end;
        result
    }

    fn remove_range(&mut self, start: Span, end: Span, mut removed: impl Witness) -> Result<()> {
        let mut resume: Option<Buffer> = None;
        loop {
            let (id, first) = self.search_to_change(resume.as_ref().map_or(start, Buffer::span))?;
            let block = &mut self.cache[id].block;
            let last = block.search_again(end).unwrap_or_else(|| block.search(end)).index;
            resume = (last == block.len() && block.upper().compare(end).is_lt()).then(|| Buffer::of(block.upper()));
            self.cut(id, first.index..last, &mut removed)?;
            if resume.is_none() {
                return Ok(());
            }
        }
    }

    fn cut(&mut self, id: Id, nodes: Range<usize>, mut removed: impl Witness) -> Result<()> {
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
        // Finding the next block may recall this one's loan.
        self.change(id, Block::make_whole);
        let Some(next) = self.next_block(id)? else { return Ok(()) };
        if !self.cache[next].block.can_absorb(&self.cache[id].block) {
            return Ok(());
        }
        let gone = self.cache.remove(id);
        self.change(next, |block| block.absorb(&gone.block));
        if gone.is_stored {
            self.dropped.push(gone.block.upper().bytes().into());
        }
        Ok(())
    }

    /// Frees half the `share`. That is much, because every block that is lent must then be found again.
    #[cold]
    fn evict(&mut self, form: Form, share: usize) -> Result<()> {
        let worth =
            |cached: &Cached| Some(cached.block.weight()).filter(|weight| weight.0 == form).map_or(0, |it| it.1);
        let mut evicted = self.cache.least_used(self.cache.weight(form) - share / 2, worth);
        evicted.sort_unstable_by_key(|&id| self.cache[id].block.upper().bytes());
        for id in evicted {
            if self.cache[id].is_dirty {
                self.write(id)?;
            }
            self.cache.alter(id, |cached| cached.block.release());
        }
        self.cache.thin_out_at(self.budget / BUDGET_PER_BLOCK);
        Ok(())
    }

    /// Hands a dirty block to LMDB. It keeps its bytes only if it was whole.
    fn write(&mut self, id: Id) -> Result<()> {
        let was_whole = self.cache[id].block.is_whole();
        self.make_present(id)?;
        self.cache.alter(id, |cached| cached.block.make_whole());
        self.cache.recall_loans();
        if let Some(disk) = &mut self.disk {
            disk.write(self.dropped.drain(..), &self.cache[id].block)?;
        }
        (self.cache[id].is_dirty, self.cache[id].is_stored) = (false, true);
        if !was_whole {
            self.cache.alter(id, |cached| cached.block.release());
        }
        Ok(())
    }

    /// Makes every change durable, and ends the disk's write transaction.
    pub fn commit(&mut self) -> Result<()> {
        self.cache.dirty().into_iter().try_for_each(|id| self.write(id))?;
        self.is_changed = false;
        self.disk_mut().map_or(Ok(()), Disk::commit)
    }
}
