//! Changing the nodes of a block, for as long as they fit in it.

use std::ops::Range;

use super::{Block, CAPACITY, NUMBER, Nodes};
use crate::store::bytes::{Span, common_length};

impl Block {
    /// Changes the value of `key`, which is at `index`; false if the block must be split first.
    #[inline(always)]
    pub fn replace(&mut self, index: usize, key: Span, value: &[u8]) -> bool {
        let old_length = self.value(index).len();
        let fits = || self.size() + value.len() - old_length <= CAPACITY || self.len() == 1;
        (value.len() <= old_length || fits()) && {
            if !self.nodes.overwrite(index, old_length, value) {
                self.rewrite(index, key, value);
            }
            true
        }
    }

    #[inline(never)]
    fn rewrite(&mut self, index: usize, key: Span, value: &[u8]) {
        self.remove(index..index + 1);
        self.nodes.insert(index, key.skip(self.nodes.prefix_length()), value);
    }

    /// Adds a node at `index`; false if the block must be split first.
    #[inline(never)]
    pub fn insert(&mut self, index: usize, key: Span, value: &[u8]) -> bool {
        if (self.len() == 0 || !key.starts_with(self.nodes.prefix())) && !self.admit(key, value) {
            return false;
        }
        let suffix = key.skip(self.nodes.prefix_length());
        if self.len() > 0 && self.size() + 2 * NUMBER + suffix.len() + value.len() > CAPACITY {
            return false;
        }
        self.nodes.insert(index, suffix, value);
        self.run_length = if index == usize::from(self.run_end) { self.run_length.saturating_add(1) } else { 0 };
        self.run_end = index as u16 + 1;
        true
    }

    /// Makes the prefix one that `key` has too, unless the node would then not fit.
    #[cold]
    fn admit(&mut self, key: Span, value: &[u8]) -> bool {
        let is_empty = self.len() == 0;
        let shared = if is_empty { key.len() } else { common_length(key.bytes(), self.nodes.prefix().bytes()) };
        let fits =
            is_empty || self.size_with_prefix(shared) + 2 * NUMBER + key.len() - shared + value.len() <= CAPACITY;
        if fits {
            self.nodes = Nodes::gather(&key.bytes()[..shared], &[(&self.nodes, 0..self.len())]);
            self.mark_inside();
        }
        fits
    }

    /// What `size()` would be if the prefix were cut to `length`.
    pub(super) fn size_with_prefix(&self, length: usize) -> usize {
        self.size() + (self.nodes.prefix_length() - length) * self.len().saturating_sub(1)
    }

    #[inline]
    pub fn remove(&mut self, nodes: Range<usize>) {
        self.nodes.remove(nodes);
        if self.len() == 0 {
            self.mark_inside();
        }
    }

    /// Takes all its bytes into memory of its own.
    pub fn make_whole(&mut self) {
        self.nodes.make_whole();
    }
}
