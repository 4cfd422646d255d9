//! The blocks that are in memory, found by any key in their range. Their ranges never overlap, but leave gaps.

use super::block::Block;
use super::bytes::compare;
use super::directory::{Directory, Id, Position, wide_head};

const FINGERS: usize = 256;

#[derive(Default)]
pub struct Cached {
    pub block: Block,
    /// It differs from what LMDB holds.
    pub is_dirty: bool,
    /// LMDB holds an entry under its upper bound.
    pub is_stored: bool,
    /// It was used since the eviction's hand last passed.
    is_recent: bool,
    /// The `wide_head` of its bounds.
    heads: (u128, u128),
}

impl Cached {
    #[inline(always)]
    fn covers(&self, key: &[u8], head: u128) -> bool {
        let (lower, upper) = self.heads;
        (lower < head || lower == head && compare(self.block.lower(), key).is_le())
            && (head < upper || head == upper && compare(key, self.block.upper()).is_lt())
    }
}

#[derive(Default)]
pub struct Cache {
    blocks: Vec<Cached>,
    vacant: Vec<Id>,
    directory: Directory,
    /// The block last used for each global or index, so that a loop over several finds each without a search.
    fingers: Vec<Id>,
    /// The block last found, which is tried before any other.
    latest: Id,
    hand: usize,
    /// The bytes in use. Whoever changes a block's weight updates it.
    pub weight: usize,
}

/// A hash of the global's name and the first two bytes of its first subscript.
#[inline(always)]
fn finger(head: u128) -> usize {
    let start = ((head >> 64) as u64).swap_bytes();
    let zero_bytes = start.wrapping_sub(0x0101_0101_0101_0101) & !start & 0x8080_8080_8080_8080;
    let kept = (head >> (128 - 17 - zero_bytes.trailing_zeros())) as u64;
    (kept.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize % FINGERS
}

impl Cache {
    /// More blocks than this would run out of ids.
    const MOST_BLOCKS: usize = Id::MAX as usize * 3 / 4;

    #[inline(always)]
    pub fn find(&mut self, key: &[u8]) -> Option<Id> {
        let head = wide_head(key);
        if self.blocks.get(usize::from(self.latest))?.covers(key, head) {
            return Some(self.latest);
        }
        let finger = finger(head);
        let mut id = *self.fingers.get(finger)?;
        if !self[id].covers(key, head) {
            id = self.search(key, head)?;
            self.fingers[finger] = id;
        }
        (self[id].is_recent, self.latest) = (true, id);
        Some(id)
    }

    #[inline(never)]
    fn search(&self, key: &[u8], head: u128) -> Option<Id> {
        let position = self.directory.seek(head, |id| compare(self[id].block.upper(), key).is_le());
        self.directory.get(position).filter(|&id| self[id].covers(key, head))
    }

    /// Where the block whose upper bound is `bound` is, or would go.
    fn position(&self, bound: &[u8]) -> Position {
        self.directory.seek(wide_head(bound), |id| compare(self[id].block.upper(), bound).is_lt())
    }

    pub fn ending_at(&self, bound: &[u8]) -> Option<Id> {
        self.directory.get(self.position(bound)).filter(|&id| self[id].block.upper() == bound)
    }

    pub fn insert(&mut self, block: Block) -> Id {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.blocks.push(Cached::default());
            self.fingers.resize(FINGERS, 0);
            (self.blocks.len() - 1) as Id
        });
        self.directory.insert(self.position(block.upper()), wide_head(block.upper()), id);
        self.weight += block.weight();
        self[id] = Cached { block, is_recent: true, ..Cached::default() };
        self.note_bounds(id);
        id
    }

    /// To be called when a block's lower bound has moved.
    pub fn note_bounds(&mut self, id: Id) {
        let cached = &mut self[id];
        cached.heads = (wide_head(cached.block.lower()), wide_head(cached.block.upper()));
    }

    pub fn remove(&mut self, id: Id) -> Cached {
        self.directory.remove(self.position(self[id].block.upper()));
        self.vacate(id)
    }

    fn vacate(&mut self, id: Id) -> Cached {
        self.weight -= self[id].block.weight();
        self.vacant.push(id);
        std::mem::take(&mut self[id])
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.blocks.len() - self.vacant.len()
    }

    pub fn dirty(&self) -> Vec<Id> {
        self.directory.ids().filter(|&id| self[id].is_dirty).collect()
    }

    #[inline(always)]
    pub fn is_over(&self, budget: usize) -> bool {
        self.weight > budget || self.len() > Self::MOST_BLOCKS
    }

    /// Takes out an eighth of the blocks, or more if that is not enough for `budget`, sparing those used of late.
    pub fn evict(&mut self, budget: usize) -> Vec<Cached> {
        let (mut evicted, count) = (Vec::new(), self.len());
        while self.weight > budget || evicted.len() < count / 8 {
            self.hand = (self.hand + 1) % self.blocks.len();
            let cached = &mut self.blocks[self.hand];
            if !cached.block.upper().is_empty() && !std::mem::take(&mut cached.is_recent) {
                evicted.push(self.vacate(self.hand as Id));
            }
        }
        self.directory.retain(|id| !self.blocks[usize::from(id)].block.upper().is_empty());
        evicted
    }
}

impl std::ops::Index<Id> for Cache {
    type Output = Cached;

    #[inline(always)]
    fn index(&self, id: Id) -> &Cached {
        &self.blocks[usize::from(id)]
    }
}

impl std::ops::IndexMut<Id> for Cache {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut Cached {
        &mut self.blocks[usize::from(id)]
    }
}
