//! Children whose keys are nearby integers: lists, stacks, queues and sieves.
//!
//! A key's slot is found by subtraction, and a missing key's slot holds an empty node. The first and last slots are
//! occupied, and the owner splits the run at a hole wider than `WIDEST_STEP`, so `$ORDER` takes constant time.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use super::Node;

/// How far apart neighbouring keys may be.
const WIDEST_STEP: usize = 64;
/// How many slots a key may cost while the run grows. Kills may double that before the run is given up.
const SLOTS_PER_KEY: usize = 4;
/// More slots that any run may have, so that a small array can be filled in any order.
const SPARE_SLOTS: usize = 12;

/// Whether a run can afford to take a key `step` beyond its end, when it then has `keys` keys in `slots` slots.
#[inline(always)]
pub fn affords(step: u64, keys: usize, slots: u64) -> bool {
    step <= WIDEST_STEP as u64 && slots <= (keys * SLOTS_PER_KEY + SPARE_SLOTS) as u64
}

#[derive(Clone, Debug, Default)]
pub struct Dense {
    slots: VecDeque<Node>,
    /// The key of slot 0.
    first: i64,
    occupied: usize,
}

impl Dense {
    /// An empty run from `first` to `last`, both of which the caller goes on to claim.
    pub fn spanning(first: i64, last: i64) -> Dense {
        Dense { slots: (first..=last).map(|_| Node::EMPTY).collect(), first, occupied: 0 }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn occupied(&self) -> usize {
        self.occupied
    }

    #[inline(always)]
    pub fn first(&self) -> i64 {
        self.first
    }

    #[inline(always)]
    pub fn last(&self) -> i64 {
        self.first + self.slots.len() as i64 - 1
    }

    /// The slot of a key that lies within the run.
    #[inline(always)]
    pub fn slot_of(&self, key: i64) -> Option<usize> {
        Some(key.wrapping_sub(self.first) as usize).filter(|&slot| slot < self.slots.len())
    }

    /// The node in `slot`, which may be empty.
    #[inline(always)]
    pub fn slot(&self, slot: usize) -> Option<&Node> {
        self.slots.get(slot)
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Option<&Node> {
        self.slot(slot).filter(|node| !node.is_empty())
    }

    #[inline(always)]
    pub fn get_mut(&mut self, slot: usize) -> Option<&mut Node> {
        self.slots.get_mut(slot).filter(|node| !node.is_empty())
    }

    /// The node in `slot`, which the caller fills if it is empty.
    #[inline(always)]
    pub fn claim(&mut self, slot: usize) -> &mut Node {
        let node = &mut self.slots[slot];
        self.occupied += usize::from(node.is_empty());
        node
    }

    /// Whether the run may grow to take `key`, which lies outside it.
    #[inline(always)]
    pub fn reaches(&self, key: i64) -> bool {
        let step = (key - self.last()).max(self.first - key) as u64;
        step == 1 || self.is_empty() || affords(step, self.occupied + 1, self.slots.len() as u64 + step)
    }

    /// Grows to take a key that it `reaches`. The caller fills the node.
    #[inline(always)]
    pub fn extend_to(&mut self, key: i64) -> &mut Node {
        if self.slots.capacity() == 0 {
            self.slots = VecDeque::with_capacity(4);
        }
        if self.is_empty() {
            self.first = key;
        }
        while key < self.first {
            self.slots.push_front(Node::EMPTY);
            self.first -= 1;
        }
        self.occupied += 1;
        if key > self.last() {
            (self.last() + 1..key).for_each(|_| self.slots.push_back(Node::EMPTY));
            return self.slots.push_back_mut(Node::EMPTY);
        }
        &mut self.slots[(key - self.first) as usize]
    }

    /// The nearest child from `key` on, in one direction.
    #[inline(always)]
    pub fn nearest<const FORWARD: bool>(&self, key: i64) -> Option<(i64, &Node)> {
        let mut key = if FORWARD { key.max(self.first) } else { key.min(self.last()) };
        loop {
            if let Some(node) = self.get(self.slot_of(key)?) {
                return Some((key, node));
            }
            key += if FORWARD { 1 } else { -1 };
        }
    }

    /// Takes note that the node in `slot` has been emptied. Children that no longer suit the run go to `evict`.
    #[inline]
    pub fn release(&mut self, slot: usize, mut evict: impl FnMut(i64, Node)) {
        self.occupied -= 1;
        if slot == 0 || slot == self.slots.len() - 1 {
            self.trim();
        } else {
            let holes_before = self.slots.range(..slot).rev().take_while(|node| node.is_empty()).count();
            let holes_from = self.slots.range(slot..).take_while(|node| node.is_empty()).count();
            if holes_before + holes_from >= WIDEST_STEP {
                self.split_before(slot, &mut evict);
            }
        }
        if !affords(0, self.occupied, self.slots.len() as u64 / 2) {
            mem::take(self).consume(evict);
        }
    }

    /// Keeps the longer side of a cut before `slot`, and gives the other side's children to `evict`.
    #[cold]
    pub fn split_before(&mut self, slot: usize, evict: impl FnMut(i64, Node)) {
        let length = self.slots.len();
        self.vacate(if slot <= length / 2 { 0..slot } else { slot..length }, evict);
        self.trim();
    }

    /// Gives up every child, in order.
    pub fn consume(mut self, take: impl FnMut(i64, Node)) {
        self.vacate(0..self.slots.len(), take);
    }

    fn vacate(&mut self, slots: Range<usize>, mut take: impl FnMut(i64, Node)) {
        for (key, node) in (self.first + slots.start as i64..).zip(self.slots.range_mut(slots)) {
            if !node.is_empty() {
                self.occupied -= 1;
                take(key, mem::take(node));
            }
        }
    }

    /// Drops the empty slots at both ends, and returns memory once most is unused.
    #[inline]
    fn trim(&mut self) {
        while self.slots.pop_back_if(|node| node.is_empty()).is_some() {}
        while self.slots.pop_front_if(|node| node.is_empty()).is_some() {
            self.first += 1;
        }
        if self.slots.capacity() > 4 * self.slots.len() + 64 {
            self.slots.shrink_to(2 * self.slots.len());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (i64, &Node)> {
        (self.first..).zip(&self.slots).filter(|(_, node)| !node.is_empty())
    }
}
