//! Matches with one table look-up for each byte. A state is the set of steps that the unrolled pattern may be at,
//! and it is worked out when a text first leads to it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::deeper;
use super::tree::{Atom, CODES, Class, MANY, Unit};

/// The largest pattern that is unrolled.
pub(super) const MAX_UNROLLED: usize = 4096;
/// How many table entries and set members a pattern may keep.
const MAX_WORDS: usize = 1 << 18;

/// A step of the unrolled pattern. Steps name each other by index.
#[derive(Clone, Copy, Debug)]
enum Step {
    Byte(Class, u32),
    Either(u32, u32),
    End,
    /// A final `.E`: the rest of the text need not be read.
    Anything,
}

const END: u32 = 0;
const ANYTHING: u32 = 1;

/// A state is the index of its row in the table; these three have none.
const UNKNOWN: u32 = 0;
const FAILED: u32 = 1;
const MATCHED: u32 = 2;
const FIRST_ROW: u32 = 3;

#[derive(Debug)]
pub(super) struct Dfa {
    steps: Vec<Step>,
    first_step: u32,
    /// Bytes that the pattern cannot tell apart share a column.
    columns: [u16; 256],
    width: usize,
    /// A row's first entry says whether the text may end there; the others are the next states.
    table: Vec<u32>,
    start: u32,
    /// The steps of each row.
    sets: Vec<Rc<[u32]>>,
    states: FxHashMap<Rc<[u32]>, u32>,
    words: usize,
}

impl Dfa {
    #[cold]
    #[inline(never)]
    pub(super) fn new(atoms: &[Atom]) -> Box<Dfa> {
        let mut unrolled = Unrolled(vec![Step::End, Step::Anything]);
        let first_step = unrolled.sequence(atoms, END);
        let mut columns = CODES.map(|code| 1 + code.trailing_zeros() as u16);
        let shared = 1 + columns.iter().max().unwrap_or(&0);
        let mut width = shared;
        for step in &unrolled.0 {
            if let Step::Byte(Class::Literal(byte), _) = *step
                && columns[usize::from(byte)] < shared
            {
                columns[usize::from(byte)] = width;
                width += 1;
            }
        }
        let (table, sets, states) = Default::default();
        let width = width.into();
        let mut dfa =
            Dfa { steps: unrolled.0, first_step, columns, width, table, start: UNKNOWN, sets, states, words: 0 };
        dfa.forget();
        Box::new(dfa)
    }

    /// Drops every state but the start.
    fn forget(&mut self) {
        (self.table, self.sets, self.states) = (vec![UNKNOWN; FIRST_ROW as usize], Vec::new(), FxHashMap::default());
        self.words = 0;
        self.start = self.state_at(vec![self.first_step]);
    }

    /// `None` if the text needs more states than are worth keeping.
    #[inline]
    pub(super) fn matches(&mut self, text: &[u8]) -> Option<bool> {
        let (mut state, mut bytes) = (self.start, text.iter());
        while state >= FIRST_ROW {
            // Nothing in this loop changes the table, so its address and length stay in registers.
            let (byte, next) = loop {
                let Some(&byte) = bytes.next() else { return Some(self.table[state as usize] != 0) };
                match self.table[self.entry(state, byte)] {
                    next @ FIRST_ROW.. => state = next,
                    next => break (byte, next),
                }
            };
            state = if next == UNKNOWN { self.learn(state, byte)? } else { next };
        }
        Some(state == MATCHED)
    }

    #[inline(always)]
    fn entry(&self, state: u32, byte: u8) -> usize {
        state as usize + usize::from(self.columns[usize::from(byte)])
    }

    #[cold]
    #[inline(never)]
    fn learn(&mut self, state: u32, byte: u8) -> Option<u32> {
        if self.words > MAX_WORDS {
            self.forget();
            return None;
        }
        let set = &self.sets[(state - FIRST_ROW) as usize / self.width];
        let taken = set.iter().filter_map(|&step| match self.steps[step as usize] {
            Step::Byte(class, next) if class.run_length(&[byte]) == 1 => Some(next),
            _ => None,
        });
        let (entry, next) = (self.entry(state, byte), self.state_at(taken.collect()));
        self.table[entry] = next;
        Some(next)
    }

    /// The state for these steps, and all that they lead to without reading a byte.
    fn state_at(&mut self, mut pending: Vec<u32>) -> u32 {
        let (mut set, mut seen) = (Vec::new(), vec![false; self.steps.len()]);
        while let Some(step) = pending.pop() {
            if !std::mem::replace(&mut seen[step as usize], true) {
                match self.steps[step as usize] {
                    Step::Anything => return MATCHED,
                    Step::Either(left, right) => pending.extend([left, right]),
                    Step::Byte(..) | Step::End => set.push(step),
                }
            }
        }
        if set.is_empty() {
            return FAILED;
        }
        set.sort_unstable();
        *self.states.entry(set.into()).or_insert_with_key(|set| {
            let row = self.table.len();
            self.table.resize(row + self.width, UNKNOWN);
            self.table[row] = seen[END as usize].into();
            self.sets.push(Rc::clone(set));
            self.words += self.width + set.len();
            row as u32
        })
    }
}

/// Steps are added from the last to the first: each method takes the step that follows, and gives the one to enter.
struct Unrolled(Vec<Step>);

impl Unrolled {
    fn add(&mut self, step: Step) -> u32 {
        self.0.push(step);
        self.0.len() as u32 - 1
    }

    fn sequence(&mut self, atoms: &[Atom], next: u32) -> u32 {
        atoms.iter().rev().fold(next, |next, atom| self.atom(atom, next))
    }

    fn atom(&mut self, Atom { count, unit }: &Atom, next: u32) -> u32 {
        let (mut entry, mut required) = (next, count.min);
        if count.max < MANY {
            for _ in count.min..count.max {
                let pass = self.unit(unit, entry);
                entry = self.add(Step::Either(pass, next));
            }
        } else if next == END && matches!(unit, Unit::Byte(Class::EVERY)) {
            entry = ANYTHING;
        } else {
            let again = self.add(Step::End);
            let pass = self.unit(unit, again);
            self.0[again as usize] = Step::Either(pass, next);
            (entry, required) = if required == 0 { (again, 0) } else { (pass, required - 1) };
        }
        (0..required).fold(entry, |entry, _| self.unit(unit, entry))
    }

    fn unit(&mut self, unit: &Unit, next: u32) -> u32 {
        match unit {
            Unit::Byte(class) => self.add(Step::Byte(*class, next)),
            Unit::Group(group) => deeper(|| {
                let first = self.sequence(&group.choices[0], next);
                group.choices[1..].iter().fold(first, |others, choice| {
                    let entry = self.sequence(choice, next);
                    self.add(Step::Either(entry, others))
                })
            }),
        }
    }
}
