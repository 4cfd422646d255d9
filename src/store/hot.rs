//! The nodes that a program keeps coming back to, such as a data dictionary's, with their values ready to use.
//!
//! What is kept here holds for as long as the tree's stamp for its global stays the same.

use super::bytes::{MIXER, Span};
use crate::value::Value;

const ENTRIES: usize = 512;
const LONGEST_KEY: usize = 24;
const LONGEST_VALUE: usize = 1024;

/// A key, and which of a few things was asked about it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Topic([u64; 4]);

impl Topic {
    #[inline(always)]
    pub fn new(key: Span, kind: u8) -> Option<Topic> {
        let (head, size) = (key.head(), (key.len() as u64) << 8 | u64::from(kind));
        (key.len() <= LONGEST_KEY).then(|| Topic([(head >> 64) as u64, head as u64, key.last_word(), size]))
    }

    /// An index and a tag.
    #[inline(always)]
    fn hash(self) -> (usize, u16) {
        let [first, second, last, size] = self.0;
        let hash = (first ^ second.rotate_left(23) ^ last.rotate_left(43) ^ size).wrapping_mul(MIXER);
        ((hash >> (64 - ENTRIES.ilog2())) as usize, (hash >> 40) as u16)
    }
}

#[derive(Clone)]
struct Entry {
    topic: Topic,
    stamp: u64,
    answer: Value,
}

pub struct Hot {
    /// Of what was last asked. Most nodes are not asked for again soon, and those cost no more than a tag.
    tags: [u16; ENTRIES],
    /// Empty until something is asked again.
    entries: Vec<Entry>,
}

impl Hot {
    pub fn new() -> Hot {
        Hot { tags: [0; ENTRIES], entries: Vec::new() }
    }

    /// Notes the topic, and gives its place if it was probably the last to be noted there.
    #[inline(always)]
    pub fn note(&mut self, topic: Topic) -> Option<usize> {
        let (place, tag) = topic.hash();
        (std::mem::replace(&mut self.tags[place], tag) == tag).then_some(place)
    }

    #[inline(always)]
    pub fn answer(&self, place: usize, topic: Topic, stamp: u64) -> Option<&Value> {
        let entry = self.entries.get(place)?;
        let difference = (0..4).fold(entry.stamp ^ stamp, |bits, index| bits | entry.topic.0[index] ^ topic.0[index]);
        (difference == 0).then_some(&entry.answer)
    }

    #[inline(never)]
    pub fn keep(&mut self, place: usize, topic: Topic, stamp: u64, answer: &Value) {
        if answer.as_bytes().is_none_or(|text| text.len() <= LONGEST_VALUE) {
            self.entries.resize(ENTRIES, Entry { topic: Topic::default(), stamp: 0, answer: Value::EMPTY });
            self.entries[place] = Entry { topic, stamp, answer: answer.clone() };
        }
    }
}
