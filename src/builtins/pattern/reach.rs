//! Matches without unrolling any count, by carrying through the pattern the set of offsets that it may have reached.

use std::ops::Range;
use std::ptr;

use rustc_hash::FxHashMap;

use super::deeper;
use super::positions::Positions;
use super::tree::{Atom, Bounds, Class, Group, Unit};

#[inline(never)]
pub(super) fn matches(atoms: &[Atom], text: &[u8]) -> bool {
    let mut reach = Reach { text, runs: FxHashMap::default(), groups: FxHashMap::default() };
    reach.sequence(atoms, (0..1).into(), None).ranges().last().is_some_and(|last| last.end > text.len())
}

/// Where each atom has already begun, within one repeat. A later pass that gets there again can reach nothing new.
type Tried = FxHashMap<*const Atom, Positions>;

struct Reach<'t> {
    text: &'t [u8],
    /// The stretch that each atom last found to be all of its class.
    runs: FxHashMap<*const Atom, Range<usize>>,
    groups: FxHashMap<*const Atom, History>,
}

#[derive(Default)]
struct History {
    visits: usize,
    /// The ends from each single start.
    ends: FxHashMap<usize, Positions>,
}

impl Reach<'_> {
    /// Where `atoms` may end if they begin at one of `starts`.
    fn sequence(&mut self, atoms: &[Atom], mut starts: Positions, mut tried: Option<&mut Tried>) -> Positions {
        for atom in atoms {
            if let Some(tried) = &mut tried {
                let earlier = tried.entry(ptr::from_ref(atom)).or_default();
                starts = starts.without(earlier);
                earlier.add(&starts);
            }
            starts = match &atom.unit {
                _ if starts.is_empty() => break,
                Unit::Byte(class) => self.bytes(atom, *class, &starts),
                Unit::Group(group) => deeper(|| self.group(atom, group, starts, tried.as_deref_mut())),
            };
        }
        starts
    }

    fn bytes(&mut self, atom: &Atom, class: Class, starts: &Positions) -> Positions {
        let (Bounds { min, max }, mut ends) = (atom.count, Positions::default());
        let run = self.runs.entry(ptr::from_ref(atom)).or_default();
        for &Range { mut start, end } in starts.ranges() {
            let furthest = self.text.len().min(end - 1 + max);
            while start < end {
                if start < run.start || run.end < start {
                    *run = start..start;
                }
                run.end += class.run_length(self.text.get(run.end..furthest).unwrap_or_default());
                let last = run.end.min(furthest);
                if start + min <= last {
                    ends.push(start + min..last + 1);
                }
                start = last + 1;
            }
        }
        ends
    }

    fn group(&mut self, atom: &Atom, group: &Group, starts: Positions, tried: Option<&mut Tried>) -> Positions {
        let key = ptr::from_ref(atom);
        let history = self.groups.entry(key).or_default();
        history.visits += 1;
        if history.visits <= self.text.len() + 1 {
            return self.repeat(atom.count, group, starts, tried);
        }
        // Nested counts can multiply the visits without end. Once they outnumber the offsets, each is worked out once.
        let mut ends = Positions::default();
        for start in starts.iter() {
            if !self.groups[&key].ends.contains_key(&start) {
                let found = self.repeat(atom.count, group, (start..start + 1).into(), None);
                self.groups.entry(key).or_default().ends.insert(start, found);
            }
            ends.add(&self.groups[&key].ends[&start]);
        }
        ends
    }

    fn repeat(&mut self, count: Bounds, group: &Group, starts: Positions, tried: Option<&mut Tried>) -> Positions {
        let mut ends = if count.min == 0 { starts.clone() } else { Positions::default() };
        // After these passes, any other may be the last.
        let leading = count.min.saturating_sub(1);
        let mut reached = self.exactly(leading, group, starts);
        // What was tried on an earlier visit counts only if that had as many passes left as this.
        let (passes, mut own) = (count.max - leading, Tried::default());
        let tried = tried.filter(|_| passes == 1 || count.max > self.text.len()).unwrap_or(&mut own);
        for _ in 0..passes {
            reached = self.pass(group, &reached, Some(tried));
            if reached.is_empty() {
                break;
            }
            ends.add(&reached);
        }
        ends
    }

    fn exactly(&mut self, passes: usize, group: &Group, mut reached: Positions) -> Positions {
        for left in (1..=passes).rev() {
            if reached.is_empty() {
                break;
            }
            if group.lengths.is_exact() && left * reached.ranges().len() > self.text.len() {
                return self.stride(left, group, &reached);
            }
            reached = self.pass(group, &reached, None);
        }
        reached
    }

    /// Many passes of a group with one length, from many starts, in a single sweep of the text.
    fn stride(&mut self, passes: usize, group: &Group, starts: &Positions) -> Positions {
        let (length, offsets) = (group.lengths.min, self.text.len() + 1);
        // How many passes in a row end at each offset.
        let mut streaks = vec![0; offsets];
        for end in self.pass(group, &(0..offsets).into(), None).iter() {
            streaks[end] = streaks[end - length] + 1;
        }
        let mut ends = Positions::default();
        for end in starts.iter().map(|start| start + passes * length) {
            if streaks.get(end).is_some_and(|&streak| streak >= passes) {
                ends.push(end..end + 1);
            }
        }
        ends
    }

    fn pass(&mut self, group: &Group, starts: &Positions, mut tried: Option<&mut Tried>) -> Positions {
        let mut ends = Positions::default();
        for choice in &group.choices {
            ends.add(&self.sequence(choice, starts.clone(), tried.as_deref_mut()));
        }
        ends
    }
}
