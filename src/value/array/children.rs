//! One node's children, shared between a dense run of integers and a sorted collection of all other keys.
//!
//! No sorted key lies between the dense run's first and last, not even a fraction. So an integer within the run needs
//! no other search, and the order of all keys is: some sorted keys, the run, and the other sorted keys.

use std::{iter, mem};

use super::dense::{self, Dense};
use super::key::Key;
use super::sorted::{Place, Sorted};
use super::{BACKWARD, FORWARD, Node};
use crate::value::Value;

/// The fewest integers that join the sorted keys between two searches for a better run.
const LEAST_PATIENCE: usize = 8;

#[derive(Clone, Debug)]
pub struct Children {
    dense: Dense,
    sorted: Sorted,
    /// How many more integers may join the sorted keys before `regroup`. They pay for it, a constant share each.
    patience: usize,
}

#[derive(Clone, Copy)]
enum Position {
    /// The slot may be empty.
    Dense(usize),
    Sorted(Place),
}

/// Integer keys that could be a dense run.
#[derive(Clone, Copy, Default)]
struct Run {
    first: i64,
    last: i64,
    keys: usize,
}

impl Children {
    pub fn new() -> Box<Children> {
        Box::new(Children { dense: Dense::default(), sorted: Sorted::default(), patience: LEAST_PATIENCE })
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.dense.is_empty() && self.sorted.is_empty()
    }

    #[inline(always)]
    fn dense_slot(&self, key: &Value) -> Option<usize> {
        self.dense.slot_of(key.as_int()?)
    }

    #[inline(always)]
    pub fn in_run(&self, key: i64) -> Option<&Node> {
        self.dense.slot(self.dense.slot_of(key)?)
    }

    /// The caller fills an empty node at once.
    #[inline(always)]
    pub fn claim_in_run(&mut self, key: i64) -> Option<&mut Node> {
        Some(self.dense.claim(self.dense.slot_of(key)?))
    }

    #[inline(always)]
    pub fn get(&self, key: &Value) -> Option<&Node> {
        match self.dense_slot(key) {
            Some(slot) => self.dense.get(slot),
            None if let Some(node) = self.sorted.among_few(key) => Some(node),
            None => self.get_by_search(key),
        }
    }

    #[inline(never)]
    fn get_by_search(&self, key: &Value) -> Option<&Node> {
        match self.search(key)? {
            Position::Dense(slot) => self.dense.get(slot),
            Position::Sorted(place) => Some(self.sorted.node(place)),
        }
    }

    #[inline(always)]
    fn node_mut(&mut self, position: Position) -> Option<&mut Node> {
        match position {
            Position::Dense(slot) => self.dense.get_mut(slot),
            Position::Sorted(place) => Some(self.sorted.node_mut(place)),
        }
    }

    #[inline(always)]
    fn position(&self, key: &Value) -> Option<Position> {
        self.dense_slot(key).map(Position::Dense).or_else(|| self.search(key))
    }

    /// Finds a subscript that is not held as an integer within the run.
    #[inline(always)]
    fn search(&self, subscript: &Value) -> Option<Position> {
        match self.sorted.glance(subscript) {
            Some(place) => Some(Position::Sorted(place)),
            None if self.sorted.is_seen_at_a_glance() && Key::would_be_identical(subscript) => None,
            None => self.search_by_key(subscript),
        }
    }

    #[inline(never)]
    fn search_by_key(&self, subscript: &Value) -> Option<Position> {
        let key = Key::new(subscript);
        self.dense_slot(&key.value).map(Position::Dense).or_else(|| self.sorted.locate(&key).ok().map(Position::Sorted))
    }

    /// The caller fills a new node at once.
    #[inline(always)]
    pub fn get_or_insert(&mut self, key: &Value) -> &mut Node {
        match self.dense_slot(key) {
            Some(slot) => self.dense.claim(slot),
            None => self.get_or_insert_outside_run(key),
        }
    }

    #[inline(never)]
    fn get_or_insert_outside_run(&mut self, subscript: &Value) -> &mut Node {
        if self.dense.is_empty() {
            if self.sorted.is_empty() {
                return self.sorted.start(Key::new(subscript));
            }
            // An only child that gets a sibling may be the start of a run.
            if let Some(first) = self.sorted.lone_key().and_then(Value::as_int)
                && subscript.as_int() != Some(first)
                && let Some(entry) = self.sorted.take_lone()
            {
                *self.dense.extend_to(first) = entry.item;
            }
        }
        if let Some(integer) = subscript.as_int()
            && self.dense.reaches(integer)
            && (self.sorted.is_all_text() || self.is_clear_up_to(integer))
        {
            return self.dense.extend_to(integer);
        }
        match self.sorted.glance(subscript) {
            Some(place) => self.sorted.node_mut(place),
            None => self.get_or_insert_by_key(subscript),
        }
    }

    #[inline(never)]
    fn get_or_insert_by_key(&mut self, subscript: &Value) -> &mut Node {
        let key = Key::new(subscript);
        if key.value.as_int().is_some() && !subscript.is_number() {
            return self.get_or_insert(&key.value);
        }
        let gap = match self.sorted.locate(&key) {
            Ok(place) => return self.sorted.node_mut(place),
            Err(gap) => gap,
        };
        if self.rearrange_for(&key.value) { self.get_or_insert(&key.value) } else { self.sorted.insert(gap, key) }
    }

    /// Prepares for `key` to join the sorted keys, and says whether any child may have moved.
    #[inline(always)]
    fn rearrange_for(&mut self, key: &Value) -> bool {
        let Some(number) = key.as_number() else { return false };
        if number.exponent == 0 {
            self.patience -= 1;
            if self.patience == 0 {
                self.regroup();
                return true;
            }
        } else if !self.dense.is_empty()
            && let Some(slot @ 1..) = self.dense.slot_of(integer_beyond::<FORWARD>(key))
        {
            self.dense.split_before(slot, |key, node| self.sorted.adopt(&Value::small_int(key), node));
            return true;
        }
        false
    }

    /// Whether there is a run, and no sorted key from it up to and including `integer`.
    fn is_clear_up_to(&self, integer: i64) -> bool {
        let key = Value::small_int(integer);
        if self.dense.is_empty() {
            false
        } else if integer > self.dense.last() {
            let next = self.sorted.beyond::<FORWARD>(Some(&Value::small_int(self.dense.last())));
            next.is_none_or(|next| next.key.value.collate(&key).is_gt())
        } else {
            let previous = self.sorted.beyond::<BACKWARD>(Some(&Value::small_int(self.dense.first())));
            previous.is_none_or(|previous| previous.key.value.collate(&key).is_lt())
        }
    }

    /// Makes the best run of integers the dense one, if that gains enough. An array that is filled out of order starts
    /// sparse, and becomes dense here.
    #[cold]
    fn regroup(&mut self) {
        let (best, total) = self.best_run();
        self.patience = total.max(LEAST_PATIENCE);
        if best.keys <= self.dense.occupied() + total / 4 {
            return;
        }
        let dense = mem::replace(&mut self.dense, Dense::spanning(best.first, best.last));
        let old = Children { dense, sorted: mem::take(&mut self.sorted), patience: 0 };
        old.consume(|key, node| match self.dense_slot(&key) {
            Some(slot) => *self.dense.claim(slot) = node,
            None => self.sorted.adopt(&key, node),
        });
    }

    /// The run with the most keys, and the number of all keys.
    fn best_run(&self) -> (Run, usize) {
        let (mut best, mut run, mut total) = (Run::default(), Run::default(), 0);
        for (key, _) in self.iter() {
            run = match key.as_int() {
                Some(last)
                    if run.keys > 0 && dense::affords(last.abs_diff(run.last), run.keys, last.abs_diff(run.first)) =>
                {
                    Run { last, keys: run.keys + 1, ..run }
                }
                Some(first) => Run { first, last: first, keys: 1 },
                None => Run::default(),
            };
            if run.keys > best.keys {
                best = run;
            }
            total += 1;
        }
        (best, total)
    }

    /// Lets `edit` change the child at `key`, if there is one, and removes the child if that leaves it empty.
    #[inline]
    pub fn edit(&mut self, key: &Value, edit: impl FnOnce(&mut Node)) {
        let Some(position) = self.position(key) else { return };
        let Some(child) = self.node_mut(position) else { return };
        edit(child);
        if child.is_empty() {
            self.remove(position);
        }
    }

    fn remove(&mut self, position: Position) {
        match position {
            Position::Dense(slot) => {
                self.dense.release(slot, |key, node| self.sorted.adopt(&Value::small_int(key), node))
            }
            Position::Sorted(place) => self.sorted.remove(place),
        }
    }

    /// `$ORDER`: going backward, `""` stands for the end.
    #[inline(always)]
    pub fn key_beyond<const FORWARD: bool>(&self, from: &Value) -> Value {
        if self.dense_slot(from).is_some()
            && let Some((key, _)) = self.dense.nearest::<FORWARD>(integer_beyond::<FORWARD>(from))
        {
            return Value::small_int(key);
        }
        self.key_beyond_by_search::<FORWARD>(from)
    }

    #[inline(never)]
    fn key_beyond_by_search<const FORWARD: bool>(&self, from: &Value) -> Value {
        let mut start = Some(from).filter(|from| !from.is_empty());
        loop {
            match self.beyond::<FORWARD>(start) {
                Some((key, _)) if FORWARD && key.is_empty() => start = Some(from),
                Some((key, _)) => return key,
                None => return Value::EMPTY,
            }
        }
    }

    /// The nearest child beyond `from` in one direction; without `from`, the first in that direction.
    #[inline(always)]
    pub fn beyond<const FORWARD: bool>(&self, from: Option<&Value>) -> Option<(Value, &Node)> {
        let sorted = if self.sorted.is_empty() { None } else { self.sorted.beyond::<FORWARD>(from) };
        if !self.dense.is_empty() {
            let start = from.map_or(if FORWARD { i64::MIN } else { i64::MAX }, integer_beyond::<FORWARD>);
            if let Some((key, node)) = self.dense.nearest::<FORWARD>(start)
                && sorted.is_none_or(|entry| self.precedes_run(&entry.key) != FORWARD)
            {
                return Some((Value::small_int(key), node));
            }
        }
        sorted.map(|entry| (entry.key.value.clone(), &entry.item))
    }

    /// Whether a sorted key comes before the dense run.
    #[inline(always)]
    fn precedes_run(&self, key: &Key) -> bool {
        !key.is_text() && key.compare(&Key::new(&Value::small_int(self.dense.first()))).is_lt()
    }

    /// The children, in order.
    pub fn iter(&self) -> impl Iterator<Item = (Value, &Node)> {
        let (mut dense, mut sorted) = (self.dense.iter(), self.sorted.iter().peekable());
        iter::from_fn(move || {
            if sorted.peek().is_none_or(|entry| !self.precedes_run(&entry.key))
                && let Some((key, node)) = dense.next()
            {
                return Some((Value::small_int(key), node));
            }
            sorted.next().map(|entry| (entry.key.value.clone(), &entry.item))
        })
    }

    /// The children, in no order.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.dense.iter().map(|(_, node)| node).chain(self.sorted.iter().map(|entry| &entry.item))
    }

    /// Gives up every child: the run, and then the others.
    pub fn consume(self, mut take: impl FnMut(Value, Node)) {
        self.dense.consume(|key, node| take(Value::small_int(key), node));
        self.sorted.consume(take);
    }
}

/// The nearest integer beyond `subscript` in one direction, held at the limits of `i64`.
#[inline(always)]
fn integer_beyond<const FORWARD: bool>(subscript: &Value) -> i64 {
    let step = if FORWARD { 1 } else { -1 };
    if let Some(integer) = subscript.as_int() {
        return integer + step;
    }
    match subscript.canonical_number() {
        // Dropping a fraction has already taken a step toward 0.
        Some(number) if number.exponent < 0 && (number.mantissa < 0) == FORWARD => number.to_int(),
        Some(number) => number.to_int().saturating_add(step),
        None if subscript.is_empty() => i64::MIN,
        None => i64::MAX,
    }
}
