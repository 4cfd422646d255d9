//! Subscripts in the form that is quickest to compare, and the search of a sorted row of them.

use std::cmp::Ordering;

use crate::value::{Number, Value};

/// Ranks run from 0 for `""`, through the numbers, to the text from here on.
const FIRST_TEXT: u64 = 1 << 63;
/// How many decimal places a number's rank tells apart.
const RANKED_PLACES: i32 = 4;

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
            const ZERO: i64 = (FIRST_TEXT / 2) as i64;
            let scaled = Number { exponent: number.exponent + RANKED_PLACES, ..number }.to_int();
            return Key { rank: (ZERO + scaled.clamp(1 - ZERO, ZERO - 1)) as u64, value: number.into() };
        }
        let start = match subscript.short_order() {
            Some(order) => (order >> 64) as u64,
            None => subscript.as_bytes().and_then(<[u8]>::first_chunk).map_or(0, |start| u64::from_be_bytes(*start)),
        };
        Key { rank: if subscript.is_empty() { 0 } else { FIRST_TEXT | start >> 1 }, value: subscript.clone() }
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

/// Where `key` is in a sorted row, or else where it belongs.
#[inline(always)]
pub fn search<T>(row: &[Entry<T>], key: &Key) -> Result<usize, usize> {
    row.binary_search_by(|entry| entry.key.compare(key))
}
