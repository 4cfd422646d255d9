//! A B+ tree: linked leaves, and the index that leads from a key to its leaf.
//!
//! Leaves are known by number, so that a place among them can be remembered. A full leaf or branch splits and an
//! empty one goes. None is ever merged: the height stays logarithmic in the number of insertions, and a leaf that
//! thins out returns its memory.

use std::mem;

use super::Node;
use super::key::{Entry, Key, LONGEST_ROW, search};

/// The most entries in a leaf.
pub const LEAF_SIZE: usize = LONGEST_ROW / 2;
/// The most entries in a branch.
const BRANCH_SIZE: usize = LONGEST_ROW;

pub type LeafId = u32;

#[derive(Clone, Debug, Default)]
pub struct Leaf {
    /// Empty only in a leaf that awaits reuse.
    pub entries: Vec<Entry<Node>>,
    pub previous: Option<LeafId>,
    pub next: Option<LeafId>,
}

impl Leaf {
    /// Whether `key` surely belongs here.
    #[inline(always)]
    fn covers(&self, key: &Key) -> bool {
        let (Some(first), Some(last)) = (self.entries.first(), self.entries.last()) else { return false };
        let (is_first, is_last) = (self.previous.is_none(), self.next.is_none());
        // One branch turns nearly all random keys away; testing each end in turn would be mispredicted for half.
        let lowest = if is_first { 0 } else { first.key.rank };
        let highest = if is_last { u64::MAX } else { last.key.rank };
        key.rank.wrapping_sub(lowest) <= highest - lowest
            && (is_first || first.key.compare(key).is_le())
            && (is_last || key.compare(&last.key).is_le())
    }
}

/// Each of a branch's entries has the lowest key that leads to it, but the first takes all lower keys as well.
#[derive(Clone, Debug)]
enum Index {
    Leaf(LeafId),
    Branch(Vec<Entry<Index>>),
}

#[inline(always)]
fn route(branch: &[Entry<Index>], key: &Key) -> usize {
    search(&branch[1..], key).map_or_else(|slot| slot, |slot| slot + 1)
}

impl Index {
    /// Adds `leaf` after the one that its key now leads to. Returns a new neighbour that the level above must take.
    fn insert(&mut self, leaf: Entry<Index>) -> Option<Entry<Index>> {
        let Index::Branch(branch) = self else { return Some(leaf) };
        let slot = route(branch, &leaf.key);
        let neighbour = branch[slot].item.insert(leaf)?;
        branch.insert(slot + 1, neighbour);
        (branch.len() == BRANCH_SIZE).then(|| {
            let upper = branch.split_off(BRANCH_SIZE / 2);
            Entry { key: upper[0].key.clone(), item: Index::Branch(upper) }
        })
    }

    /// Removes the leaf that `key` leads to, and says whether nothing is left.
    fn remove(&mut self, key: &Key) -> bool {
        let Index::Branch(branch) = self else { return true };
        let slot = route(branch, key);
        if branch[slot].item.remove(key) {
            branch.remove(slot);
        }
        branch.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct Tree {
    pub leaves: Vec<Leaf>,
    pub first: LeafId,
    pub last: LeafId,
    index: Index,
    unused: Vec<LeafId>,
}

impl Tree {
    /// A tree whose one leaf is number 0.
    pub fn new(entries: Vec<Entry<Node>>) -> Tree {
        let leaves = vec![Leaf { entries, previous: None, next: None }];
        Tree { leaves, first: 0, last: 0, index: Index::Leaf(0), unused: Vec::new() }
    }

    /// The leaf where `key` is or belongs. There is no search if that is `likely`.
    #[inline(always)]
    pub fn leaf_for(&self, key: &Key, likely: LeafId) -> LeafId {
        if self.leaves.get(likely as usize).is_some_and(|leaf| leaf.covers(key)) {
            return likely;
        }
        let mut index = &self.index;
        loop {
            match index {
                Index::Leaf(id) => return *id,
                Index::Branch(branch) => index = &branch[route(branch, key)].item,
            }
        }
    }

    /// Moves a leaf's entries from `slot` on to a new leaf after it, which takes the keys from `lowest` on.
    pub fn split(&mut self, id: LeafId, slot: usize, lowest: Key) -> LeafId {
        let lower = &mut self.leaves[id as usize];
        let mut upper = Leaf { entries: Vec::with_capacity(LEAF_SIZE), previous: Some(id), next: lower.next };
        upper.entries.extend(lower.entries.drain(slot..));
        let new = self.unused.pop().unwrap_or_else(|| {
            self.leaves.push(Leaf::default());
            (self.leaves.len() - 1) as LeafId
        });
        self.link(Some(new), upper.next);
        self.link(Some(id), Some(new));
        self.leaves[new as usize] = upper;
        if let Some(neighbour) = self.index.insert(Entry { key: lowest, item: Index::Leaf(new) }) {
            let old = Entry { key: neighbour.key.clone(), item: mem::replace(&mut self.index, Index::Leaf(0)) };
            self.index = Index::Branch(vec![old, neighbour]);
        }
        new
    }

    /// Removes an empty leaf, which is not the only one. `key` is any that belongs in it.
    pub fn remove(&mut self, id: LeafId, key: &Key) {
        let Leaf { previous, next, .. } = mem::take(&mut self.leaves[id as usize]);
        self.link(previous, next);
        self.unused.push(id);
        self.index.remove(key);
        while let Index::Branch(branch) = &mut self.index
            && branch.len() == 1
        {
            self.index = branch.remove(0).item;
        }
    }

    /// Makes two leaves neighbours, or one of them an end.
    fn link(&mut self, lower: Option<LeafId>, upper: Option<LeafId>) {
        match lower {
            Some(lower) => self.leaves[lower as usize].next = upper,
            None => self.first = upper.unwrap_or(self.first),
        }
        match upper {
            Some(upper) => self.leaves[upper as usize].previous = lower,
            None => self.last = lower.unwrap_or(self.last),
        }
    }
}
