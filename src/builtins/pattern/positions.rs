//! A set of offsets into a text, as ranges, so that a million neighbours cost no more than one.

use std::ops::Range;

/// The ranges are in order, are not empty, and do not touch.
#[derive(Clone, Default)]
pub(super) struct Positions(Vec<Range<usize>>);

impl From<Range<usize>> for Positions {
    fn from(range: Range<usize>) -> Positions {
        Positions(vec![range])
    }
}

impl Positions {
    pub fn ranges(&self) -> &[Range<usize>] {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a range that begins no earlier than the last one does.
    pub fn push(&mut self, range: Range<usize>) {
        match self.0.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => self.0.push(range),
        }
    }

    /// Only the ranges from where `other` begins are touched, and matching mostly moves forward.
    pub fn add(&mut self, other: &Positions) {
        let Some(first) = other.0.first() else { return };
        let mut later = self.0.split_off(self.0.partition_point(|range| range.start <= first.start));
        later.extend_from_slice(&other.0);
        later.sort_by_key(|range| range.start);
        later.into_iter().for_each(|range| self.push(range));
    }

    pub fn without(&self, other: &Positions) -> Positions {
        let mut left = Positions::default();
        for &Range { mut start, end } in &self.0 {
            let holes = &other.0[other.0.partition_point(|hole| hole.end <= start)..];
            for hole in holes.iter().take_while(|hole| hole.start < end) {
                if start < hole.start {
                    left.push(start..hole.start);
                }
                start = hole.end;
            }
            if start < end {
                left.push(start..end);
            }
        }
        left
    }
}
