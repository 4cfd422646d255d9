//! Subscripts in the form that is quickest to compare, and the search of a sorted row of them.

use std::cmp::Ordering;

use crate::value::{Number, Value};

/// Ranks run from 0 for `""`, through the numbers, to the text from here on.
const FIRST_TEXT: u64 = 1 << 63;

/// Tells apart six decimal places (a FileMan time) up to about 2E12, and whole numbers from there to 1E18.
#[inline(always)]
fn rank_of(number: Number) -> u64 {
    const FINE: i64 = 1 << 61;
    const COARSE: i64 = 1 << 60;
    if let (Ok(whole), 0) = (i32::try_from(number.mantissa), number.exponent) {
        return (FIRST_TEXT / 2).wrapping_add_signed(i64::from(whole) * 1_000_000);
    }
    let millionths = Number { exponent: number.exponent + 6, ..number }.to_int();
    let rank = if (-FINE..=FINE).contains(&millionths) {
        millionths
    } else {
        millionths.signum() * FINE + number.to_int().clamp(-COARSE, COARSE)
    };
    (FIRST_TEXT / 2).wrapping_add_signed(rank)
}

/// A subscript, ordered as M collates.
#[derive(Clone, Debug)]
pub struct Key {
    /// Never smaller for a later key, so that it decides most comparisons alone.
    pub rank: u64,
    /// Held as a number exactly when it collates as one.
    pub value: Value,
}

impl Key {
    #[inline(always)]
    pub fn new(subscript: &Value) -> Key {
        if let Some(number) = subscript.canonical_number() {
            return Key { rank: rank_of(number), value: number.into() };
        }
        let start = match subscript.short_order() {
            Some(order) => (order >> 64) as u64,
            None => subscript.as_bytes().and_then(<[u8]>::first_chunk).map_or(0, |start| u64::from_be_bytes(*start)),
        };
        Key { rank: if subscript.is_empty() { 0 } else { FIRST_TEXT | start >> 1 }, value: subscript.clone() }
    }

    /// Whether a key that equals `subscript` is sure to be held in the same way.
    #[inline(always)]
    pub fn would_be_identical(subscript: &Value) -> bool {
        subscript.is_number() || subscript.packed().is_some_and(|(bytes, _)| !Number::may_begin_with(bytes as u8))
    }

    /// Whether it comes after all numbers.
    #[inline(always)]
    pub fn is_text(&self) -> bool {
        self.rank >= FIRST_TEXT
    }

    #[inline(always)]
    pub fn compare(&self, other: &Key) -> Ordering {
        if self.rank == other.rank { self.break_tie(other) } else { self.rank.cmp(&other.rank) }
    }

    /// Keys of one rank are both numbers or both strings.
    #[inline(always)]
    fn break_tie(&self, other: &Key) -> Ordering {
        #[inline(never)]
        fn in_full(left: &Value, right: &Value) -> Ordering {
            match (left.as_bytes(), right.as_bytes()) {
                (Some(left), Some(right)) => left.cmp(right),
                _ => left.as_number().cmp(&right.as_number()),
            }
        }
        match (self.value.short_order(), other.value.short_order()) {
            (Some(left), Some(right)) => left.cmp(&right),
            _ if self.value.is_identical(&other.value) => Ordering::Equal,
            _ => in_full(&self.value, &other.value),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry<T> {
    pub key: Key,
    pub item: T,
}

/// The most entries that `search` takes.
pub const LONGEST_ROW: usize = 64;

/// Where `key` is in a sorted row, or else where it belongs.
#[inline(always)]
pub fn search<T>(row: &[Entry<T>], key: &Key) -> Result<usize, usize> {
    let Some(last) = row.len().checked_sub(1) else { return Err(0) };
    // Each step keeps a quarter of the row. Unlike a binary search's, its three loads do not wait for one another.
    let narrow = |start: usize, quarter: usize| {
        let is_lower = |part: usize| usize::from(row[last.min(start + part * quarter - 1)].key.rank < key.rank);
        start + quarter * (is_lower(1) + is_lower(2) + is_lower(3))
    };
    let start = if last < LONGEST_ROW / 4 { 0 } else { narrow(0, LONGEST_ROW / 4) };
    let slot = narrow(narrow(start, LONGEST_ROW / 16), 1).min(last);
    let found = &row[slot].key;
    if found.rank != key.rank {
        Err(slot + usize::from(found.rank < key.rank))
    } else if found.value.is_identical(&key.value) {
        Ok(slot)
    } else {
        search_among_ties(&row[slot..], key).map(|more| slot + more).map_err(|more| slot + more)
    }
}

#[inline(never)]
fn search_among_ties<T>(row: &[Entry<T>], key: &Key) -> Result<usize, usize> {
    row.binary_search_by(|entry| entry.key.compare(key))
}
