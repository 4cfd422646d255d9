//! Moving nodes between neighbouring blocks: splitting one, and joining two.

use std::mem;

use super::layout::Part;
use super::{Block, CAPACITY, Found, Nodes};
use crate::store::bytes::{Span, common_length};

/// After this many insertions in order, more are expected.
const LONG_RUN: u8 = 8;

impl Nodes {
    fn whole_key(&self, index: usize) -> Vec<u8> {
        [self.prefix().bytes(), self.view().suffix(index).bytes()].concat()
    }

    /// A copy of the nodes in `parts`, with the longest prefix that they allow.
    fn excerpt(parts: &[Part]) -> Nodes {
        let filled = || parts.iter().filter(|(_, range)| !range.is_empty());
        let first = filled().next().map_or(Vec::new(), |(nodes, range)| nodes.whole_key(range.start));
        let last = filled().next_back().map_or(Vec::new(), |(nodes, range)| nodes.whole_key(range.end - 1));
        Nodes::gather(&first[..common_length(&first, &last)], parts)
    }
}

impl Block {
    /// Gives away a lower part of the range, to make room for `key` at `place`. Keys that arrive in order leave full
    /// blocks behind them; otherwise the cut is in the middle.
    #[cold]
    pub fn split(&mut self, key: Span, Found { index, exists }: Found) -> Block {
        self.make_whole();
        let (count, nodes, key) = (self.len(), &self.nodes, key.bytes().to_vec());
        let is_in_order = index == usize::from(self.run_end) && (index == count || self.run_length >= LONG_RUN);
        let (cut, below, above) = match !exists && (count == 1 || is_in_order) {
            true if index == count => (index, nodes.whole_key(index - 1), key),
            true => (index, key, nodes.whole_key(index)),
            false => {
                let (offsets, records) = nodes.whole_parts();
                let middle = offsets.partition_point(|&at| usize::from(u16::from_le_bytes(at)) < records.len() / 2);
                let cut = middle.clamp(1, count - 1);
                (cut, nodes.whole_key(cut - 1), nodes.whole_key(cut))
            }
        };
        // A block of one node may be very large, so it is moved and never copied.
        let copied = (count > 1 || cut == 0).then(|| Nodes::excerpt(&[(nodes, 0..cut)]));
        let kept = (cut > 0).then(|| Nodes::excerpt(&[(nodes, cut..count)]));
        let replaced = kept.map(|kept| mem::replace(&mut self.nodes, kept));
        let boundary = &above[..=common_length(&below, &above)];
        let mut left = Block::new(self.lower().bytes(), boundary, copied.or(replaced).unwrap_or_default());
        self.set_lower(boundary);
        (left.run_end, left.run_length) = (self.run_end, self.run_length);
        self.run_end = self.run_end.saturating_sub(cut as u16);
        left
    }

    /// Whether it could take the nodes of the block just before it, and still have room to grow.
    pub fn can_absorb(&self, previous: &Block) -> bool {
        previous.len() == 0 || {
            let shared = common_length(previous.nodes.prefix().bytes(), self.nodes.prefix().bytes());
            previous.size_with_prefix(shared) + self.size_with_prefix(shared) <= CAPACITY * 3 / 4
        }
    }

    /// Takes over the range and the nodes of the block just before it.
    pub fn absorb(&mut self, previous: &Block) {
        if previous.len() > 0 {
            self.nodes = Nodes::excerpt(&[(&previous.nodes, 0..previous.len()), (&self.nodes, 0..self.len())]);
        }
        self.nodes.reserve(0);
        self.set_lower(previous.lower().bytes());
    }
}
