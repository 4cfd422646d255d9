//! Copying nodes, from blocks of any form, into a whole one.

use std::ops::Range;

use super::{FRAME, Form, NUMBER, Nodes, Offset, Part, SLACK, number, shift};

impl Nodes {
    /// A whole copy of the nodes in `parts`, whose keys all start with `prefix`.
    pub fn gather(prefix: &[u8], parts: &[Part]) -> Nodes {
        let parts = || parts.iter().filter(|(_, range)| !range.is_empty());
        let count: usize = parts().map(|(_, range)| range.len()).sum();
        let in_full = |(nodes, range): &Part| nodes.length_of(range.clone()) + nodes.prefix_length() * range.len();
        let length = parts().map(in_full).sum::<usize>() - prefix.len() * count;
        assert!(count <= 1 || length <= u16::MAX.into());
        let mut own = vec![0; FRAME.max(prefix.len() + length + SLACK + NUMBER * count)];
        let offsets_at = own.len() - NUMBER * count;
        own[..prefix.len()].copy_from_slice(prefix);
        let (records, offsets) = own[prefix.len()..].split_at_mut(offsets_at - prefix.len());
        let (mut later, mut at) = (offsets.as_chunks_mut().0, 0);
        for (nodes, range) in parts() {
            let offsets;
            (offsets, later) = later.split_at_mut(range.len());
            at = nodes.copy_records(range.clone(), prefix.len(), records, at, offsets);
        }
        let mut nodes = Nodes {
            form: Form::Whole,
            own,
            prefix_length: prefix.len() as u16,
            count: count as u16,
            offsets_at: offsets_at as u32,
            own_end: length as u32,
            records_length: length as u32,
            ..Nodes::default()
        };
        nodes.take_view();
        nodes
    }

    /// Puts the records in `range` into `out` from `at` on, as a prefix of `shared` bytes makes them; gives their end.
    fn copy_records(
        &self,
        range: Range<usize>,
        shared: usize,
        out: &mut [u8],
        mut at: usize,
        offsets: &mut [Offset],
    ) -> usize {
        if self.form == Form::Whole && shared == self.prefix_length() {
            let (start, length) = (self.extent(range.start).start, self.length_of(range.clone()));
            offsets.copy_from_slice(&self.offsets()[range]);
            shift(offsets, at.wrapping_sub(start));
            out[at..at + length].copy_from_slice(&self.whole_parts().1[start..start + length]);
            return at + length;
        }
        let regained = self.prefix().skip(shared.min(self.prefix_length()));
        let dropped = shared.saturating_sub(self.prefix_length());
        for (index, offset) in range.zip(offsets) {
            let record = self.record(index);
            let (key_length, rest) = (regained.len() + number(record, 0) - dropped, &record[NUMBER + dropped..]);
            assert!(key_length <= regained.len() + rest.len());
            *offset = (at as u16).to_le_bytes();
            out[at..at + NUMBER].copy_from_slice(&(key_length as u16).to_le_bytes());
            regained.copy_over(&mut out[at + NUMBER..]);
            at += NUMBER + regained.len();
            out[at..at + rest.len()].copy_from_slice(rest);
            at += rest.len();
        }
        at
    }

    pub fn make_whole(&mut self) {
        if self.form != Form::Whole {
            self.move_to(Nodes::gather(self.prefix().bytes(), &[(self, 0..self.len())]));
        }
    }
}
