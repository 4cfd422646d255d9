//! A run of neighbouring nodes that fills one LMDB page.
//!
//! A block owns the keys from `lower` up to, but not including, `upper`, and the blocks of a store cover every key.
//! The bytes that all its keys start with are kept once. A block is larger than `CAPACITY` only for the sake of a
//! single node. On disk, under the LMDB key `upper`, with all numbers in 16 bits, little-endian:
//!
//! ```text
//! lower's length, prefix's length, count, lower, prefix, each record's offset, the records
//! a record: the length of the rest of the key, the rest of the key, the value
//! ```

mod edit;
mod layout;
mod search;
mod split;

use std::io::{self, Write};

pub use layout::Form;
use layout::Nodes;
pub use search::Found;

use super::bytes::{SLACK, Span};

/// A 4 KiB page, less LMDB's header.
pub const CAPACITY: usize = 4080;
const NUMBER: usize = size_of::<u16>();
const HEADER: usize = 3 * NUMBER;

/// What a search needs first comes first.
#[derive(Default)]
#[repr(C)]
pub struct Block {
    /// A key with the prefix is surely in the range if the next word is one of the `inside_count` from `inside_from`
    /// on.
    inside_from: u64,
    inside_count: u64,
    /// The start of the prefix, which saves a wait for the memory that holds all of it.
    prefix_window: [u8; SLACK],
    /// Where the last search ended.
    cursor: u16,
    lower_length: u16,
    /// Where an insertion would continue the latest ones in order.
    run_end: u16,
    run_length: u8,
    /// It was searched since this was last cleared.
    pub is_recent: bool,
    nodes: Nodes,
    /// `lower`, `upper`, and slack.
    bounds: Box<[u8]>,
}

fn bounds(lower: &[u8], upper: &[u8]) -> Box<[u8]> {
    [lower, upper, &[0; SLACK]].concat().into()
}

impl Block {
    fn new(lower: &[u8], upper: &[u8], nodes: Nodes) -> Block {
        let mut block = Block { nodes, is_recent: true, ..Block::default() };
        block.set_bounds(bounds(lower, upper), lower.len());
        block
    }

    fn set_lower(&mut self, lower: &[u8]) {
        self.set_bounds(bounds(lower, self.upper().bytes()), lower.len());
    }

    fn set_bounds(&mut self, bounds: Box<[u8]>, lower_length: usize) {
        (self.bounds, self.lower_length) = (bounds, lower_length as u16);
        self.mark_inside();
    }

    /// To be called when the bounds or the prefix may have changed.
    fn mark_inside(&mut self) {
        let prefix = self.nodes.prefix();
        self.prefix_window = *prefix.window();
        let next_word = |bound: Span| bound.starts_with(prefix).then(|| bound.skip(prefix.len()).word());
        let from = next_word(self.lower()).map_or(0, |word| word.saturating_add(1));
        let end = next_word(self.upper()).unwrap_or(u64::MAX);
        (self.inside_from, self.inside_count) = (from, end.saturating_sub(from));
    }

    pub fn empty(lower: &[u8], upper: &[u8]) -> Block {
        Block::new(lower, upper, Nodes::gather(b"", &[]))
    }

    /// `None` if the bytes are not a block.
    pub fn read(upper: &[u8], bytes: &'static [u8]) -> Option<Block> {
        let (lower, nodes) = Nodes::read(bytes)?;
        (lower < upper).then(|| Block::new(lower, upper, nodes))
    }

    /// Whether it has all its bytes. If not, only its bounds, size and weight may be asked for.
    #[inline(always)]
    pub fn is_present(&self) -> bool {
        self.nodes.is_present()
    }

    /// Whether it is all in memory of its own.
    pub fn is_whole(&self) -> bool {
        self.nodes.form == Form::Whole
    }

    /// Lets go of LMDB's bytes.
    pub fn end_loan(&mut self) {
        self.nodes.end_loan();
    }

    /// Lets go of all its bytes, now that LMDB holds it as it is.
    pub fn release(&mut self) {
        self.nodes.release();
    }

    /// Takes LMDB's bytes again; false if they are plainly another block's.
    pub fn regain(&mut self, bytes: &'static [u8]) -> bool {
        self.nodes.regain(bytes);
        self.is_present()
    }

    /// Writes `size()` bytes. It is whole.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let ((offsets, records), prefix) = (self.nodes.whole_parts(), self.nodes.prefix().bytes());
        let numbers = [self.lower().len(), prefix.len(), self.len()].map(|number| (number as u16).to_le_bytes());
        let parts = [numbers.as_flattened(), self.lower().bytes(), prefix, offsets.as_flattened(), records];
        parts.into_iter().try_for_each(|part| out.write_all(part))
    }

    /// Its bytes on disk.
    #[inline]
    pub fn size(&self) -> usize {
        HEADER + usize::from(self.lower_length) + self.nodes.size()
    }

    /// Its form, and the memory that it has taken for changes.
    #[inline]
    pub fn weight(&self) -> (Form, usize) {
        self.nodes.weight()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether it is only a placeholder, with no range.
    pub fn is_vacant(&self) -> bool {
        self.bounds.is_empty()
    }

    #[inline]
    pub fn lower(&self) -> Span<'_> {
        Span::within(&self.bounds, self.lower_length.into())
    }

    #[inline]
    pub fn upper(&self) -> Span<'_> {
        Span::within(&self.bounds, self.bounds.len() - SLACK).skip(self.lower_length.into())
    }

    #[inline(always)]
    pub fn value(&self, index: usize) -> &[u8] {
        self.nodes.value(index)
    }

    /// The key at `index`, in two parts.
    #[inline(always)]
    pub fn key(&self, index: usize) -> [Span<'_>; 2] {
        [self.nodes.prefix(), self.nodes.view().suffix(index)]
    }
}
