//! The blocks that this process knows, found by any key in their range. Their ranges never overlap, but leave gaps.
//!
//! A block may be absent: it has had to give LMDB's bytes back, or has given up its own, and must ask for them again.

use super::block::{Block, Form, Found};
use super::bytes::{MIXER, Span, prefetch};
use super::collation::TEXT;
use super::directory::{Directory, Id, Position};

const FINGERS: usize = 256;

#[derive(Default)]
pub struct Cached {
    pub block: Block,
    /// It differs from what LMDB holds.
    pub is_dirty: bool,
    /// LMDB holds an entry under its upper bound.
    pub is_stored: bool,
}

/// A hash of the global's name and of its first subscript: the start of text, such as an index's name, but only the
/// size of a number.
#[inline(always)]
fn finger(key: Span) -> usize {
    let name = key.name_word();
    let subscript = key.skip(key.len().min((79 - name.leading_zeros() as usize) / 8)).word();
    let start = if (subscript >> 56) as u8 == TEXT { subscript >> 40 } else { subscript >> 56 };
    ((name.rotate_left(24) ^ start).wrapping_mul(MIXER) >> (64 - FINGERS.ilog2())) as usize
}

#[derive(Clone, Copy, Default)]
struct Finger {
    id: u16,
    /// It has stayed in one block for two searches. One that jumps about is not worth a try.
    is_steady: bool,
}

pub struct Cache {
    blocks: Vec<Cached>,
    vacant: Vec<Id>,
    /// Includes every block whose bytes are lent.
    lent: Vec<Id>,
    directory: Directory,
    /// The block last searched, which is tried before any other.
    latest: Id,
    /// The block last used for each global or index, so that a loop over several finds each without a search.
    fingers: [Finger; FINGERS],
    hand: usize,
    /// The memory that the blocks of each `Form` have taken for changes.
    weights: [usize; 3],
}

impl Cache {
    /// The room costs nothing until it is used, whereas growing would leave the smaller lists behind.
    pub fn with_room_for(blocks: usize) -> Cache {
        Cache {
            blocks: Vec::with_capacity(blocks),
            vacant: Vec::new(),
            lent: Vec::new(),
            directory: Directory::default(),
            latest: 0,
            fingers: [Finger::default(); FINGERS],
            hand: 0,
            weights: [0; 3],
        }
    }

    pub fn clear(&mut self) {
        (self.directory, self.weights) = (Directory::default(), [0; 3]);
        self.blocks.clear();
        self.vacant.clear();
        self.lent.clear();
    }

    /// Searches the block last searched, if it is plainly the right one.
    #[inline(always)]
    pub fn search_latest(&mut self, key: Span) -> Option<(Id, Found)> {
        Some((self.latest, self.blocks.get_mut(self.latest)?.block.search_again(key)?))
    }

    /// Searches the block that a finger or the directory points to, if it is plainly the right one. If not, gives the
    /// only one that may cover the key.
    #[inline(always)]
    pub fn search_any(&mut self, key: Span) -> Result<(Id, Found), Option<Id>> {
        let number = finger(key);
        let finger = self.fingers[number];
        if finger.is_steady {
            self.latest = finger.id.into();
            if let Some(found) = self.search_latest(key) {
                return Ok(found);
            }
        }
        let id = self.first_ending_after(key).ok_or(None)?;
        prefetch(std::ptr::from_ref(&self[id]).cast(), size_of::<Cached>());
        (self.latest, self.fingers[number]) = (id, Finger { id: id as u16, is_steady: id as u16 == finger.id });
        self[id].block.search_anew(key).map(|found| (id, found)).ok_or(Some(id))
    }

    #[inline(always)]
    pub fn first_ending_after(&self, key: Span) -> Option<Id> {
        self.directory.get(self.directory.seek(key.head(), |id| self[id].block.upper().compare(key).is_le()))
    }

    /// Where the block whose upper bound is `bound` is, or would go.
    fn position(&self, bound: Span) -> Position {
        self.directory.seek(bound.head(), |id| self[id].block.upper().compare(bound).is_lt())
    }

    pub fn ending_at(&self, bound: Span) -> Option<Id> {
        self.directory.get(self.position(bound)).filter(|&id| self[id].block.upper().compare(bound).is_eq())
    }

    pub fn insert(&mut self, block: Block) -> Id {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.blocks.push(Cached::default());
            self.blocks.len() - 1
        });
        self.directory.insert(self.position(block.upper()), block.upper().head(), id);
        self.reweigh(Default::default(), block.weight());
        self[id] = Cached { block, ..Cached::default() };
        id
    }

    /// To be called when a block has been given bytes of LMDB's.
    pub fn note_loan(&mut self, id: Id) {
        self.lent.push(id);
    }

    /// Makes every block absent that has bytes of LMDB's.
    pub fn recall_loans(&mut self) {
        while let Some(id) = self.lent.pop() {
            self[id].block.end_loan();
        }
    }

    /// Changes a block, keeping count of the weight.
    #[inline(always)]
    pub fn alter<T>(&mut self, id: Id, alter: impl FnOnce(&mut Cached) -> T) -> T {
        let cached = &mut self.blocks[id];
        let before = cached.block.weight();
        let result = alter(cached);
        let after = cached.block.weight();
        if before != after {
            self.reweigh(before, after);
        }
        result
    }

    #[inline(always)]
    pub fn weight(&self, form: Form) -> usize {
        self.weights[form as usize]
    }

    fn reweigh(&mut self, before: (Form, usize), after: (Form, usize)) {
        self.weights[before.0 as usize] -= before.1;
        self.weights[after.0 as usize] += after.1;
    }

    pub fn remove(&mut self, id: Id) -> Cached {
        self.directory.remove(self.position(self[id].block.upper()));
        self.vacate(id)
    }

    fn vacate(&mut self, id: Id) -> Cached {
        self.reweigh(self[id].block.weight(), Default::default());
        self.vacant.push(id);
        std::mem::take(&mut self[id])
    }

    pub fn dirty(&self) -> Vec<Id> {
        self.directory.ids().filter(|&id| self[id].is_dirty).collect()
    }

    /// Blocks whose `worth` adds up to `wanted`, if there are enough, sparing those used of late.
    pub fn least_used(&mut self, mut wanted: usize, worth: impl Fn(&Cached) -> usize) -> Vec<Id> {
        let (mut chosen, mut spared) = (Vec::new(), Vec::new());
        let mut choose = |id: usize, worth: usize| {
            chosen.extend((wanted > 0).then_some(id));
            wanted = wanted.saturating_sub(worth);
            wanted == 0
        };
        for _ in 0..self.blocks.len() {
            self.hand = (self.hand + 1) % self.blocks.len();
            let cached = &mut self.blocks[self.hand];
            match worth(cached) {
                0 => {}
                worth if std::mem::take(&mut cached.block.is_recent) => spared.push((self.hand, worth)),
                worth if choose(self.hand, worth) => break,
                _ => {}
            }
        }
        spared.into_iter().any(|(id, worth)| choose(id, worth));
        chosen
    }

    /// With `most` blocks or more, recalls all loans and forgets an eighth of the blocks, but none that is dirty.
    pub fn thin_out_at(&mut self, most: usize) {
        let count = self.blocks.len() - self.vacant.len();
        if count < most.max(8) {
            return;
        }
        self.recall_loans();
        for id in self.least_used(count / 8, |cached| usize::from(!cached.is_dirty && !cached.block.is_vacant())) {
            self.vacate(id);
        }
        self.directory.retain(|id| !self.blocks[id].block.is_vacant());
    }
}

impl std::ops::Index<Id> for Cache {
    type Output = Cached;

    #[inline(always)]
    fn index(&self, id: Id) -> &Cached {
        &self.blocks[id]
    }
}

impl std::ops::IndexMut<Id> for Cache {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut Cached {
        &mut self.blocks[id]
    }
}
