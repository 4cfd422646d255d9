//! Finding a key in a block: beside a guess, or else by a few samples that narrow a binary search of the records.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::hint::select_unpredictable;
use std::ops::Range;

use super::Block;
use super::layout::View;
use crate::store::bytes::{SLACK, Span};

const SAMPLES: usize = 16;
/// The low bits of a sample.
const INDEX: u64 = 0xffff;
/// How many nodes on one side of a guess are tried.
const NEAR: usize = 2;

/// Where a key is in a block, or where it would go.
#[derive(Clone, Copy)]
pub struct Found {
    pub index: usize,
    pub exists: bool,
}

impl Found {
    #[inline(always)]
    fn at(index: usize) -> Found {
        Found { index, exists: true }
    }

    #[inline(always)]
    fn absent(index: usize) -> Found {
        Found { index, exists: false }
    }
}

#[derive(Default)]
pub struct Samples {
    /// In order, six bytes that a suffix might start with, and how many nodes come before any that does. The first is
    /// always 0, and all are until they are needed.
    entries: [u64; SAMPLES],
    /// How many more nodes may come or go before the samples are taken afresh. They stay true, but grow uneven.
    credit: u16,
}

impl Samples {
    #[inline(never)]
    fn of(view: View) -> Samples {
        let (count, mut entries) = (view.len(), [0; SAMPLES]);
        for number in (1..SAMPLES).filter(|_| count > 0) {
            let (index, previous) = (number * count / SAMPLES, (entries[number - 1] & INDEX) as usize);
            let head = view.suffix(index).word() & !INDEX;
            let is_first = index == previous || view.suffix(index - 1).word() < head;
            entries[number] = head | if is_first { index } else { view.count_below(previous..index, head) } as u64;
        }
        Samples { entries, credit: (count / 4 + 2) as u16 }
    }

    /// The last sample that is not past `word`, and the nodes among which lie all whose suffixes start with it.
    #[inline(always)]
    fn range(&self, word: u64, count: usize) -> (usize, Range<usize>) {
        let reached = |at: usize| usize::from(self.entries[at % SAMPLES] <= word | INDEX);
        let at = 4 * (reached(4) + reached(8) + reached(12));
        let at = at + reached(at + 1) + reached(at + 2) + reached(at + 3);
        let end = select_unpredictable(at + 1 < SAMPLES, self.entries[(at + 1) % SAMPLES] & INDEX, count as u64);
        (at, (self.entries[at] & INDEX) as usize..end as usize)
    }

    #[inline]
    pub fn note_insertion(&mut self, suffix: Span) {
        let head = suffix.word() | INDEX;
        if head < self.entries[SAMPLES - 1] {
            self.entries.iter_mut().for_each(|entry| *entry += u64::from(head < *entry));
        }
        self.credit = self.credit.saturating_sub(1);
    }

    #[inline]
    pub fn note_removal(&mut self, nodes: Range<usize>) {
        let (first, count) = (nodes.start as u64, nodes.len() as u64);
        self.entries.iter_mut().for_each(|entry| *entry -= (*entry & INDEX).saturating_sub(first).min(count));
        self.credit = self.credit.saturating_sub(count as u16);
    }
}

impl View<'_> {
    /// The first of `nodes` whose suffix starts with `word` or a greater one.
    #[inline(always)]
    fn count_below(self, nodes: Range<usize>, word: u64) -> usize {
        // Three comparisons at a time, added up: they wait for memory together, and no branch depends on them.
        let Some(last) = self.len().checked_sub(1) else { return 0 };
        let below = |index: usize| usize::from(self.suffix(index.min(last)).word() < word);
        let (mut at, mut step) = (nodes.start, 1 << ((nodes.len() | 1).ilog2() & !1));
        while step > 0 {
            at += step * (below(at + step - 1) + below(at + 2 * step - 1) + below(at + 3 * step - 1));
            step /= 4;
        }
        at.min(nodes.end)
    }

    /// How the suffix at `index` compares with `wanted`, which starts with `word`.
    #[inline(always)]
    fn compare(self, index: usize, wanted: Span, word: u64) -> Ordering {
        let suffix = self.suffix(index);
        match suffix.word() {
            ours if ours == word => suffix.break_tie(wanted),
            ours => ours.cmp(&word),
        }
    }

    #[inline(always)]
    fn search_near(self, guess: usize, wanted: Span, word: u64) -> Option<Found> {
        let guess = guess.min(self.len().checked_sub(1)?);
        match self.compare(guess, wanted, word) {
            Equal => return Some(Found::at(guess)),
            Less => {
                for index in guess + 1..guess + 1 + NEAR {
                    match if index < self.len() { self.compare(index, wanted, word) } else { Greater } {
                        Equal => return Some(Found::at(index)),
                        Greater => return Some(Found::absent(index)),
                        Less => {}
                    }
                }
            }
            Greater => {
                for back in 0..NEAR {
                    let index = guess - back;
                    match if index > 0 { self.compare(index - 1, wanted, word) } else { Less } {
                        Equal => return Some(Found::at(index - 1)),
                        Less => return Some(Found::absent(index)),
                        Greater => {}
                    }
                }
            }
        }
        None
    }

    #[inline(always)]
    fn search_among(self, nodes: Range<usize>, wanted: Span, word: u64) -> Found {
        let (mut low, mut high) = (self.count_below(nodes.clone(), word), nodes.end);
        // Mostly the first word decides. If not, a node comes just before its descendants, so it is tried first.
        let mut probe = low;
        while low < high {
            match self.compare(probe, wanted, word) {
                Equal => return Found::at(probe),
                Less => low = probe + 1,
                Greater => high = probe,
            }
            probe = low.midpoint(high);
        }
        Found::absent(low)
    }
}

impl Block {
    /// What `key` adds to the prefix, if it is plainly in the range. While the block is absent, this means nothing.
    #[inline(always)]
    fn inside<'a>(&self, key: Span<'a>) -> Option<Span<'a>> {
        let prefix = self.nodes.prefix();
        let has_prefix =
            key.starts_as(&self.prefix_window, prefix.len()) && (prefix.len() <= SLACK || key.starts_with(prefix));
        let wanted = has_prefix.then(|| key.skip(prefix.len()))?;
        (wanted.word().wrapping_sub(self.inside_from) < self.inside_count).then_some(wanted)
    }

    /// `search`, starting where the last one ended; `None` unless the block is present and plainly has the key's range.
    #[inline(always)]
    pub fn search_again(&mut self, key: Span) -> Option<Found> {
        let wanted = self.inside(key)?;
        match self.nodes.view().search_near(self.cursor.into(), wanted, wanted.word()) {
            Some(found) => Some(self.note(found)),
            // An absent block shows no nodes, so none is near.
            None => self.is_present().then(|| self.search_all(wanted)),
        }
    }

    /// Likewise, but with no look beside the last search.
    #[inline(always)]
    pub fn search_anew(&mut self, key: Span) -> Option<Found> {
        self.inside(key).filter(|_| self.is_present()).map(|wanted| self.search_all(wanted))
    }

    #[inline(always)]
    fn note(&mut self, found: Found) -> Found {
        (self.cursor, self.is_recent) = (found.index as u16, true);
        found
    }

    /// Where `key` is, or where it would go.
    pub fn search(&mut self, key: Span) -> Found {
        let prefix = self.nodes.prefix();
        match key.starts_with(prefix) {
            true => self.search_all(key.skip(prefix.len())),
            false => self.note(Found::absent(if key.compare(prefix).is_lt() { 0 } else { self.len() })),
        }
    }

    #[inline(never)]
    fn search_all(&mut self, wanted: Span) -> Found {
        let (nodes, word) = (&mut self.nodes, wanted.word());
        if nodes.samples.credit == 0 {
            nodes.samples = Samples::of(nodes.view());
        }
        let (sample, range) = nodes.samples.range(word, nodes.len());
        // Otherwise each step would wait for memory in turn.
        nodes.prefetch(sample, SAMPLES);
        let found = nodes.view().search_among(range, wanted, word);
        self.note(found)
    }
}
