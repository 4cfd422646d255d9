//! Children with keys of any kind, in order: one leaf while they are few, and then a tree of leaves.
//!
//! The place of the last key used is remembered, so that `$ORDER` loops, a read followed by a write, and insertions
//! in order need no search. That place is only a guess, which is checked before it is used.

use std::cell::Cell;
use std::{iter, mem, slice};

use super::key::{Entry, Key, search};
use super::tree::{LEAF_SIZE, LeafId, Tree};
use super::{BACKWARD, FORWARD, Node};
use crate::value::Value;

/// Up to this many keys, looking at each is quicker than ranking the one that is wanted.
const FEW: usize = 8;

/// An entry's place, or the gap before it. It holds until the next insertion or removal.
///
/// It is one word, the leaf above the slot, so that it is returned in a register even inside an enum.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place(u64);

impl Place {
    #[inline(always)]
    fn new(leaf: LeafId, slot: usize) -> Place {
        Place(u64::from(leaf) << 32 | slot as u64)
    }

    #[inline(always)]
    fn leaf(self) -> LeafId {
        (self.0 >> 32) as LeafId
    }

    #[inline(always)]
    fn slot(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Clone, Debug)]
enum Leaves {
    /// An only child is so common that it has no allocation of its own.
    Lone(Entry<Node>),
    One(Vec<Entry<Node>>),
    Many(Box<Tree>),
}

#[derive(Clone, Debug)]
pub struct Sorted {
    leaves: Leaves,
    recent: Cell<Place>,
}

impl Default for Sorted {
    #[inline(always)]
    fn default() -> Sorted {
        Sorted { leaves: Leaves::One(Vec::new()), recent: Cell::default() }
    }
}

impl Sorted {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        matches!(&self.leaves, Leaves::One(entries) if entries.is_empty())
    }

    /// Whether every key comes after all numbers.
    #[inline(always)]
    pub fn is_all_text(&self) -> bool {
        self.leaf(self.end::<BACKWARD>()).first().is_none_or(|entry| entry.key.is_text())
    }

    #[inline(always)]
    fn leaf(&self, id: LeafId) -> &[Entry<Node>] {
        match &self.leaves {
            Leaves::Lone(entry) => slice::from_ref(entry),
            Leaves::One(entries) => entries,
            Leaves::Many(tree) => tree.leaves.get(id as usize).map_or(&[], |leaf| &leaf.entries),
        }
    }

    /// Starts with a lone entry, where there are none.
    #[inline(always)]
    pub fn start(&mut self, key: Key) -> &mut Node {
        self.leaves = Leaves::Lone(Entry { key, item: Node::EMPTY });
        self.node_mut(Place::default())
    }

    #[inline(always)]
    pub fn lone_key(&self) -> Option<&Value> {
        if let Leaves::Lone(entry) = &self.leaves { Some(&entry.key.value) } else { None }
    }

    #[inline(always)]
    pub fn take_lone(&mut self) -> Option<Entry<Node>> {
        self.lone_key()?;
        let Leaves::Lone(entry) = mem::take(self).leaves else { return None };
        Some(entry)
    }

    #[inline(always)]
    fn leaf_mut(&mut self, id: LeafId) -> &mut Vec<Entry<Node>> {
        if let Some(entry) = self.take_lone() {
            let mut entries = Vec::with_capacity(4);
            entries.push(entry);
            self.leaves = Leaves::One(entries);
        }
        match &mut self.leaves {
            Leaves::Lone(_) => unreachable!("it has just been given a leaf"),
            Leaves::One(entries) => entries,
            Leaves::Many(tree) => &mut tree.leaves[id as usize].entries,
        }
    }

    /// The furthest leaf in one direction.
    #[inline(always)]
    fn end<const FORWARD: bool>(&self) -> LeafId {
        let Leaves::Many(tree) = &self.leaves else { return 0 };
        if FORWARD { tree.last } else { tree.first }
    }

    #[inline(always)]
    fn neighbour<const FORWARD: bool>(&self, id: LeafId) -> Option<LeafId> {
        let Leaves::Many(tree) = &self.leaves else { return None };
        let leaf = &tree.leaves[id as usize];
        if FORWARD { leaf.next } else { leaf.previous }
    }

    #[inline(always)]
    pub fn node(&self, place: Place) -> &Node {
        &self.leaf(place.leaf())[place.slot()].item
    }

    #[inline(always)]
    pub fn node_mut(&mut self, place: Place) -> &mut Node {
        match &mut self.leaves {
            Leaves::Lone(entry) => &mut entry.item,
            Leaves::One(entries) => &mut entries[place.slot()].item,
            Leaves::Many(tree) => &mut tree.leaves[place.leaf() as usize].entries[place.slot()].item,
        }
    }

    /// Whether a glance looks at every key.
    #[inline(always)]
    pub fn is_seen_at_a_glance(&self) -> bool {
        !matches!(self.leaves, Leaves::Many(_)) && self.leaf(0).len() <= FEW
    }

    /// The place of `subscript`, if a glance finds it.
    #[inline(always)]
    pub fn glance(&self, subscript: &Value) -> Option<Place> {
        let is_wanted = |entry: &Entry<Node>| entry.key.value.is_identical(subscript);
        if self.is_seen_at_a_glance() {
            return self.leaf(0).iter().position(is_wanted).map(|slot| Place::new(0, slot));
        }
        let recent = self.recent.get();
        self.leaf(recent.leaf()).get(recent.slot()).is_some_and(is_wanted).then_some(recent)
    }

    /// The child at `subscript`, if there are few and it is held alike.
    #[inline(always)]
    pub fn among_few(&self, subscript: &Value) -> Option<&Node> {
        let entries = if self.is_seen_at_a_glance() { self.leaf(0) } else { &[] };
        entries.iter().find(|entry| entry.key.value.is_identical(subscript)).map(|entry| &entry.item)
    }

    /// Where `key` is, or else where it belongs.
    pub fn locate(&self, key: &Key) -> Result<Place, Place> {
        let recent = self.recent.get();
        let id = match &self.leaves {
            Leaves::Lone(_) | Leaves::One(_) => 0,
            Leaves::Many(tree) => tree.leaf_for(key, recent.leaf()),
        };
        let entries = self.leaf(id);
        let is_appended = entries.last().is_none_or(|last| last.key.compare(key).is_lt());
        let found = if is_appended { Err(entries.len()) } else { search(entries, key) };
        let place = Place::new(id, found.unwrap_or_else(|slot| slot));
        self.recent.set(place);
        if found.is_ok() { Ok(place) } else { Err(place) }
    }

    /// Adds an empty node in the gap where `key` belongs.
    #[inline(always)]
    pub fn insert(&mut self, mut gap: Place, key: Key) -> &mut Node {
        if self.leaf(gap.leaf()).len() == LEAF_SIZE {
            // To lend the key itself would keep it out of registers.
            gap = self.make_room(gap, &key.clone());
        }
        self.recent.set(gap);
        let entries = self.leaf_mut(gap.leaf());
        if entries.capacity() == 0 {
            *entries = Vec::with_capacity(4);
        }
        &mut entries.insert_mut(gap.slot(), Entry { key, item: Node::EMPTY }).item
    }

    /// Adds a child that is not here yet.
    pub fn adopt(&mut self, subscript: &Value, node: Node) {
        let key = Key::new(subscript);
        if let Err(gap) = self.locate(&key) {
            *self.insert(gap, key) = node;
        }
    }

    /// Splits the full leaf that has the gap for `key`, and says where that gap is now.
    #[cold]
    fn make_room(&mut self, gap: Place, key: &Key) -> Place {
        let tree = match &mut self.leaves {
            Leaves::Many(tree) => tree,
            _ => {
                self.leaves = Leaves::Many(Box::new(Tree::new(mem::take(self.leaf_mut(0)))));
                return self.make_room(gap, key);
            }
        };
        let slot = gap.slot();
        // Keys that arrive in order leave full leaves behind them.
        if gap.leaf() == tree.last && slot == LEAF_SIZE {
            return Place::new(tree.split(gap.leaf(), LEAF_SIZE, key.clone()), 0);
        }
        let cut = if gap.leaf() == tree.first && slot == 0 { 0 } else { LEAF_SIZE / 2 };
        let lowest = tree.leaves[gap.leaf() as usize].entries[cut].key.clone();
        let upper = tree.split(gap.leaf(), cut, lowest);
        if slot > cut { Place::new(upper, slot - cut) } else { gap }
    }

    pub fn remove(&mut self, place: Place) {
        if self.take_lone().is_some() {
            return;
        }
        let entries = self.leaf_mut(place.leaf());
        let removed = entries.remove(place.slot());
        if entries.is_empty() {
            self.remove_leaf(place.leaf(), &removed.key);
        } else if entries.capacity() > 8 * entries.len() {
            entries.shrink_to(2 * entries.len());
        }
    }

    fn remove_leaf(&mut self, id: LeafId, key: &Key) {
        let Leaves::Many(tree) = &mut self.leaves else { return };
        tree.remove(id, key);
        if tree.first == tree.last {
            self.leaves = Leaves::One(mem::take(&mut tree.leaves[tree.first as usize].entries));
        }
    }

    /// The nearest entry beyond `from` in one direction; without `from`, the first in that direction.
    #[inline(always)]
    pub fn beyond<const FORWARD: bool>(&self, from: Option<&Value>) -> Option<&Entry<Node>> {
        let gap = match from.map(|from| self.glance(from).map_or_else(|| self.locate(&Key::new(from)), Ok)) {
            Some(Ok(place)) => Place::new(place.leaf(), place.slot() + usize::from(FORWARD)),
            Some(Err(gap)) => gap,
            None if FORWARD => Place::new(self.end::<BACKWARD>(), 0),
            None => Place::new(self.end::<true>(), self.leaf(self.end::<true>()).len()),
        };
        let slot = gap.slot().wrapping_sub(usize::from(!FORWARD));
        let place = if slot < self.leaf(gap.leaf()).len() {
            Place::new(gap.leaf(), slot)
        } else {
            let id = self.neighbour::<FORWARD>(gap.leaf())?;
            Place::new(id, if FORWARD { 0 } else { self.leaf(id).len() - 1 })
        };
        self.recent.set(place);
        self.leaf(place.leaf()).get(place.slot())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry<Node>> {
        iter::successors(Some(self.end::<BACKWARD>()), |&id| self.neighbour::<FORWARD>(id)).flat_map(|id| self.leaf(id))
    }

    /// Gives up every child, in order.
    pub fn consume(mut self, mut take: impl FnMut(Value, Node)) {
        if let Some(entry) = self.take_lone() {
            return take(entry.key.value, entry.item);
        }
        let mut next = Some(self.end::<BACKWARD>());
        while let Some(id) = next {
            mem::take(self.leaf_mut(id)).into_iter().for_each(|entry| take(entry.key.value, entry.item));
            next = self.neighbour::<FORWARD>(id);
        }
    }
}
