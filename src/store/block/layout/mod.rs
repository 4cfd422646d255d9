//! Where a block's nodes lie: in bytes that LMDB lends, in memory of the block's own, or in both.
//!
//! The records at offsets below `own_from` are in the lent bytes. The block's own memory holds the prefix, the other
//! records, room to grow, and then, once the block has been changed, the offsets.
//!
//! A `View` reads unchecked, so this must always hold while the nodes are present: each offset is that of a record that
//! lies in the memory that the offset selects, with `SLACK` bytes after its key. `read` checks it of LMDB's bytes. Only
//! this module moves or writes records and offsets, and it takes the view afresh each time.

mod change;
mod gather;

use std::ops::Range;

use super::search::Samples;
use super::{CAPACITY, HEADER, NUMBER};
use crate::store::bytes::{SLACK, Span, prefetch};

/// The memory that a whole block takes. With few sizes, the allocator can reuse whatever is freed.
const FRAME: usize = 4096;

type Offset = [u8; NUMBER];
/// Some of a block's nodes.
pub type Part<'a> = (&'a Nodes, Range<usize>);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Form {
    /// As LMDB has it. Its own memory has only those last records that would lack slack.
    #[default]
    Lent,
    /// It has its own offsets. New records follow the old ones in any order, each after its length, so that a few
    /// changes to a block take little memory.
    Patched,
    /// It has all its records, in order.
    Whole,
}

#[derive(Default)]
#[repr(C)]
pub struct Nodes {
    /// Into `lent` and `own`, or at nothing while the nodes are absent.
    view: View<'static>,
    pub form: Form,
    /// A block as it is on disk, or nothing while the loan is ended.
    lent: &'static [u8],
    own: Vec<u8>,
    /// What `lent` must be for the nodes to be present.
    lent_length: u32,
    lent_offsets_at: u16,
    lent_records_at: u16,
    prefix_length: u16,
    count: u16,
    /// In `lent` or `own`, by the form.
    offsets_at: u32,
    own_from: u32,
    /// The offset at which the records in `own` end.
    own_end: u32,
    /// The bytes of the records that are in use.
    records_length: u32,
    pub samples: Samples,
}

#[inline(always)]
fn number(bytes: &[u8], at: usize) -> usize {
    bytes[at..at + NUMBER].first_chunk().map_or(0, |number| u16::from_le_bytes(*number).into())
}

#[inline(always)]
fn offset_or(offsets: &[Offset], index: usize, end: usize) -> usize {
    offsets.get(index).map_or(end, |&offset| u16::from_le_bytes(offset).into())
}

/// Adds `distance`, which wraps round if it is negative.
#[inline(always)]
fn shift(offsets: &mut [Offset], distance: usize) {
    let shifted = |offset| u16::from_le_bytes(offset).wrapping_add(distance as u16).to_le_bytes();
    offsets.iter_mut().for_each(|offset| *offset = shifted(*offset));
}

/// The keys of nodes that are present.
#[derive(Clone, Copy)]
pub struct View<'a> {
    offsets: &'a [Offset],
    /// Where offset 0 would be, in the lent bytes and in the block's own.
    origins: (*const u8, *const u8),
    own_from: u32,
    prefix_length: u32,
}

impl Default for View<'_> {
    fn default() -> Self {
        let nothing = Span::EMPTY.bytes().as_ptr();
        View { offsets: &[], origins: (nothing, nothing), own_from: 0, prefix_length: 0 }
    }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.offsets.len()
    }

    #[inline(always)]
    fn address(self, offset: usize) -> *const u8 {
        // Most blocks have all their records on one side, so a branch is quicker than waiting for a choice.
        if offset < self.own_from as usize {
            std::hint::cold_path();
            return self.origins.0.wrapping_add(offset);
        }
        self.origins.1.wrapping_add(offset)
    }

    #[inline(always)]
    pub fn prefix(self) -> Span<'a> {
        let (end, length) = (self.origins.1.wrapping_add(self.own_from as usize), self.prefix_length as usize);
        // SAFETY: the prefix comes just before the block's own records, and those or slack follow it.
        unsafe { Span::from_raw(end.wrapping_sub(length), length) }
    }

    /// The rest of the key at `index`.
    #[inline(always)]
    pub fn suffix(self, index: usize) -> Span<'a> {
        let record = self.address(u16::from_le_bytes(self.offsets[index]).into());
        // SAFETY: the offset is that of a record whose key has slack, as the module's header says.
        unsafe { Span::from_raw(record.add(NUMBER), u16::from_le_bytes(record.cast::<Offset>().read()).into()) }
    }
}

impl Nodes {
    /// The lower bound and the nodes of a block on disk, if it is sound.
    pub fn read(lent: &'static [u8]) -> Option<(&'static [u8], Nodes)> {
        let (header, rest) = lent.split_at_checked(HEADER)?;
        let (lower, rest) = rest.split_at_checked(number(header, 0))?;
        let (prefix, rest) = rest.split_at_checked(number(header, NUMBER))?;
        let (offsets, records) = rest.split_at_checked(NUMBER * number(header, 2 * NUMBER))?;
        let (mut key_end, mut own_from) = (0, records.len());
        for &offset in offsets.as_chunks().0 {
            let offset = usize::from(u16::from_le_bytes(offset));
            records.get(offset..offset + NUMBER).filter(|_| offset >= key_end)?;
            key_end = offset + NUMBER + number(records, offset);
            if key_end + SLACK > records.len() {
                own_from = own_from.min(offset);
            }
        }
        // Offsets are of 16 bits, and must stay so when a block is changed.
        let is_sound = key_end <= records.len() && (offsets.len() <= NUMBER || lent.len() <= 2 * CAPACITY);
        let lent_offsets_at = u16::try_from(lent.len() - rest.len()).ok().filter(|_| is_sound)?;
        let mut nodes = Nodes {
            lent,
            own: [prefix, &records[own_from..], &[0; SLACK]].concat(),
            lent_length: lent.len().try_into().ok()?,
            lent_offsets_at,
            lent_records_at: (lent.len() - records.len()).try_into().ok()?,
            prefix_length: prefix.len() as u16,
            count: (offsets.len() / NUMBER) as u16,
            offsets_at: lent_offsets_at.into(),
            own_from: own_from as u32,
            own_end: records.len() as u32,
            records_length: records.len() as u32,
            ..Nodes::default()
        };
        nodes.take_view();
        Some((lower, nodes))
    }

    #[inline(always)]
    fn take_view(&mut self) {
        let lent = self.lent.as_ptr().wrapping_add(self.lent_records_at.into());
        let own = self.own.as_ptr().wrapping_add(self.prefix_length()).wrapping_sub(self.own_from as usize);
        // SAFETY: the view is replaced whenever the offsets change or go, and is shown only while `self` is borrowed.
        let offsets = unsafe { &*std::ptr::from_ref(self.offsets()) };
        self.view =
            View { offsets, origins: (lent, own), own_from: self.own_from, prefix_length: self.prefix_length.into() };
    }

    #[inline(always)]
    pub fn is_present(&self) -> bool {
        self.lent.len() == self.lent_length as usize && !self.own.is_empty()
    }

    pub fn end_loan(&mut self) {
        if self.form != Form::Whole {
            (self.view, self.lent) = (View::default(), &[]);
        }
    }

    pub fn release(&mut self) {
        (self.view, self.form, self.lent, self.own) = (View::default(), Form::Lent, &[], Vec::new());
    }

    /// `lent` is what it last had; or, if it was released, what it then wrote.
    pub fn regain(&mut self, lent: &'static [u8]) {
        if !self.own.is_empty() {
            if lent.len() == self.lent_length as usize {
                self.lent = lent;
                self.take_view();
            }
        } else if let Some((_, nodes)) = Nodes::read(lent).filter(|(_, nodes)| nodes.count == self.count) {
            self.move_to(nodes);
        }
    }

    /// Takes the same nodes, laid out anew.
    fn move_to(&mut self, nodes: Nodes) {
        *self = Nodes { samples: std::mem::take(&mut self.samples), ..nodes };
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.count.into()
    }

    /// The bytes of the prefix, the offsets and the records.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.prefix_length() + NUMBER * self.len() + self.records_length as usize
    }

    #[inline(always)]
    pub fn weight(&self) -> (Form, usize) {
        (self.form, if self.form == Form::Lent { 0 } else { self.own.len() })
    }

    #[inline(always)]
    pub fn prefix_length(&self) -> usize {
        self.prefix_length.into()
    }

    #[inline(always)]
    pub fn prefix(&self) -> Span<'_> {
        self.view.prefix()
    }

    #[inline(always)]
    fn offsets(&self) -> &[Offset] {
        let (bytes, at) = (if self.form == Form::Lent { self.lent } else { &self.own }, self.offsets_at as usize);
        bytes[at..at + NUMBER * self.len()].as_chunks().0
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        self.view
    }

    /// Starts loading the records that lie, if they are in order, about `part` of `parts` of the way along.
    #[inline(always)]
    pub fn prefetch(&self, part: usize, parts: usize) {
        let length = if self.form == Form::Whole { self.own_end } else { self.own_from } as usize;
        prefetch(self.view.address(length * part / parts).wrapping_sub(32), FRAME / parts + 64);
        if self.form == Form::Patched {
            let (first, end) = (usize::from(self.lent_offsets_at), usize::from(self.lent_records_at));
            prefetch(self.lent.as_ptr().wrapping_add(first), (end - first).min(256));
            prefetch(self.own.as_ptr(), self.own_at(self.own_end as usize));
        }
    }

    /// Where in `own` an offset is.
    #[inline(always)]
    fn own_at(&self, offset: usize) -> usize {
        self.prefix_length() + offset - self.own_from as usize
    }

    /// The offsets at which the record at `index` starts and ends.
    #[inline(always)]
    fn extent(&self, index: usize) -> Range<usize> {
        let offsets = self.view.offsets;
        let start = u16::from_le_bytes(offsets[index]).into();
        match self.form {
            Form::Patched => start..self.end_of_patched(start),
            _ => start..offset_or(offsets, index + 1, self.records_length as usize),
        }
    }

    #[inline(never)]
    fn end_of_patched(&self, start: usize) -> usize {
        let (front, records) = self.lent.split_at(self.lent_records_at.into());
        if start >= records.len() {
            return start + number(&self.own, self.own_at(start) - NUMBER);
        }
        let offsets = front[self.lent_offsets_at.into()..].as_chunks().0;
        let next = offsets.partition_point(|&offset| usize::from(u16::from_le_bytes(offset)) <= start);
        offset_or(offsets, next, records.len())
    }

    #[inline(always)]
    fn record(&self, index: usize) -> &[u8] {
        let Range { start, end } = self.extent(index);
        // SAFETY: these are the bounds of a record, which is all in the memory that its offset selects.
        unsafe { std::slice::from_raw_parts(self.view.address(start), end - start) }
    }

    #[inline(always)]
    pub fn value(&self, index: usize) -> &[u8] {
        &self.record(index)[NUMBER + self.view.suffix(index).len()..]
    }

    /// The offsets and the records of whole nodes.
    pub fn whole_parts(&self) -> (&[Offset], &[u8]) {
        assert!(self.form == Form::Whole);
        (self.offsets(), &self.own[self.prefix_length()..][..self.records_length as usize])
    }

    /// The bytes of the records in `range`.
    fn length_of(&self, range: Range<usize>) -> usize {
        let offset = |index| offset_or(self.offsets(), index, self.records_length as usize);
        match self.form {
            Form::Patched if range.len() == self.len() => self.records_length as usize,
            Form::Patched => range.map(|index| self.extent(index).len()).sum(),
            _ => offset(range.end) - offset(range.start),
        }
    }
}
