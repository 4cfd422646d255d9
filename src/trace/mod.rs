//! Counts and times lines, calls and loops while tracing is on.
//!
//! Counts are exact, and are found by index. A clock read costs more than most lines do, so only a line's first runs
//! are timed by the clock; after that it is *hot*, and gets its time from random ticks (see `timeline`). The tracer
//! only measures: `harvest` turns its counters into a `Profile`, and nothing here touches the store.

mod calibration;
mod corrections;
mod details;
mod harvest;
pub mod target;
mod timeline;
mod tree;

pub use harvest::{add_sources, place};

use crate::compile::op::{BranchId, LineId};
use crate::compile::{Text, TextKind};
use crate::error::Result;
use crate::os::attention::{Reason, Reasons};
use crate::profile::{Clock, Entry};
use crate::value::{Number, Value};
use crate::vm::{Access, Program, Stack};
use details::Details;
use timeline::{Position, Timeline};
use tree::{LabelKey, NodeIndex, OUTSIDE, Tree};

/// How many times the clock times a line, on arriving at it or returning into it.
const TIMED_VISITS: u16 = 48;
/// A line's `key` while it is to be timed, and the tracer's `watch` while the clock is timing. They equal nothing.
const COLD: LabelKey = LabelKey::MAX;
const TIMING: LabelKey = LabelKey::MAX - 1;

#[derive(Clone, Copy)]
struct LineCounter {
    count: u64,
    /// Its label once it is hot. While this equals `Tracer::watch`, a visit needs only counting.
    key: LabelKey,
    timed_visits: u16,
}

#[derive(Clone, Copy, Default)]
struct Passes {
    count: u64,
    needs_only_counting: bool,
}

/// An open call.
///
/// The caller's node and label lie apart, or they would be copied by one load, which would wait for their two stores.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Activation {
    caller_node: NodeIndex,
    /// The node that it was called into.
    base: NodeIndex,
    caller_label: LabelKey,
    /// The line from which GOTO or falling through last left the label of `base`.
    exit: LineId,
    /// The time that has been charged to it.
    own: u64,
}

pub struct Tracer {
    lines: Vec<LineCounter>,
    /// `label`, or `TIMING`.
    watch: LabelKey,
    /// The node that is running, and its label.
    node: NodeIndex,
    label: LabelKey,
    /// The first stands for all that is outside any call.
    calls: Vec<Activation>,
    /// How many of `calls` were open when the trace began.
    inherited: usize,
    /// The call that began the trace has had no line counted in it, so it has no name yet.
    starter_is_nameless: bool,
    tree: Tree,
    /// The label of each line.
    labels: Vec<LabelKey>,
    /// By `LoopId`.
    passes: Vec<Passes>,
    /// By `BranchId`: how often false, and how often true.
    branches: Vec<[u64; 2]>,
    details: Vec<Details>,
    timeline: Timeline,
    has_counted: bool,
}

impl Tracer {
    pub fn start(clock: Clock, program: &Program, stack: Stack) -> Result<Tracer> {
        let mut tracer = Tracer::new(Timeline::start(clock)?);
        tracer.extend(program);
        for line in stack.lines() {
            let base = tracer.tree.add_inherited(tracer.labels[line as usize]);
            tracer.open(base, tracer.labels[line as usize]);
        }
        (tracer.inherited, tracer.starter_is_nameless) = (tracer.calls.len(), tracer.calls.len() > 1);
        tracer.time(true);
        Ok(tracer)
    }

    fn new(timeline: Timeline) -> Tracer {
        let (lines, labels, passes, branches, details) = Default::default();
        Tracer {
            lines,
            watch: 0,
            node: OUTSIDE,
            label: 0,
            calls: vec![Activation { caller_node: OUTSIDE, base: OUTSIDE, ..Activation::default() }],
            inherited: 1,
            starter_is_nameless: false,
            tree: Tree::new(),
            labels,
            passes,
            branches,
            details,
            timeline,
            has_counted: false,
        }
    }

    /// Makes counters for the routines that are new.
    pub fn extend(&mut self, program: &Program) {
        for line in self.labels.len() as LineId..program.numbering().lines {
            let (routine, index) = program.locate(line);
            self.labels.push(routine.first_line + routine.lines[index].owner.unwrap_or(0) as LineId);
        }
        self.grow(program.numbering().loops, program.numbering().branches);
    }

    fn grow(&mut self, loops: u32, branches: BranchId) {
        self.lines.resize(self.labels.len(), LineCounter { count: 0, key: COLD, timed_visits: 0 });
        self.details.resize_with(self.labels.len(), Details::default);
        self.passes.resize(loops as usize, Passes::default());
        self.branches.resize(branches as usize, [0; 2]);
    }

    #[inline(always)]
    pub fn line(&mut self, from: LineId, to: LineId) {
        if !self.count_line(to) {
            self.lines[to as usize].count += 1;
            self.arrive(from, to);
        }
    }

    /// Counts a line if it needs nothing more.
    #[inline(always)]
    pub fn count_line(&mut self, to: LineId) -> bool {
        let line = self.lines.get_mut(to as usize).filter(|line| line.key == self.watch);
        line.map(|line| line.count += 1).is_some()
    }

    /// A line that is to be timed, or follows one that was, or is in another label.
    #[inline(never)]
    fn arrive(&mut self, from: LineId, to: LineId) {
        self.has_counted = true;
        if self.starter_is_nameless && self.calls.len() == self.inherited {
            self.tree.name_inherited(self.top().base, self.labels[to as usize]);
            self.starter_is_nameless = false;
        }
        self.move_within_call(from, to);
        self.tick_virtually(to);
    }

    #[inline(never)]
    fn move_within_call(&mut self, from: LineId, to: LineId) {
        let timed = self.change_position(from, to);
        let label = self.labels[to as usize];
        if label != self.label {
            let (node, top) = (self.node, self.calls.last_mut().expect("the first is never popped"));
            if node == top.base {
                top.exit = from;
            }
            let Activation { base, exit, .. } = *top;
            self.node =
                if label == self.tree.label(base) { base } else { self.tree.enter(base, exit, label, Entry::Jump) };
            self.label = label;
        }
        self.time(timed);
    }

    /// Charges the position that is being left, if it was timed, and says whether the next one will be.
    fn change_position(&mut self, from: LineId, to: LineId) -> bool {
        let line = &mut self.lines[to as usize];
        let timed = line.key == COLD;
        if timed && self.timeline.clock() == Clock::Real {
            line.timed_visits += 1;
            if line.timed_visits == TIMED_VISITS {
                line.key = self.labels[to as usize];
            }
        }
        if timed || self.watch == TIMING {
            self.charge(from, Timeline::lap);
        }
        timed
    }

    /// Lets the timeline charge the current position, and adds the charge to the current call.
    fn charge(&mut self, line: LineId, how: impl FnOnce(&mut Timeline, Position, bool) -> u64) {
        let charged = how(&mut self.timeline, Position { node: self.node, line }, self.watch == TIMING);
        self.calls.last_mut().expect("the first is never popped").own += charged;
    }

    fn time(&mut self, timed: bool) {
        self.watch = if timed { TIMING } else { self.label };
    }

    #[inline(always)]
    fn tick_virtually(&mut self, line: LineId) {
        if self.timeline.clock() == Clock::Virtual {
            self.charge_virtual_step(line);
        }
    }

    #[inline(never)]
    fn charge_virtual_step(&mut self, line: LineId) {
        self.charge(line, |timeline, position, _| timeline.virtual_step(position));
    }

    #[inline(always)]
    fn top(&self) -> Activation {
        self.calls[self.calls.len() - 1]
    }

    #[inline(always)]
    fn open(&mut self, base: NodeIndex, label: LabelKey) {
        self.calls.push(Activation { caller_node: self.node, caller_label: self.label, base, exit: 0, own: 0 });
        (self.node, self.label, self.watch) = (base, label, label);
    }

    #[inline(always)]
    pub fn call(&mut self, from: LineId, to: LineId) {
        if self.watch == TIMING {
            self.stop_timing(from);
        }
        let label = self.labels[to as usize];
        let base = self.tree.enter(self.node, from, label, Entry::Call);
        self.open(base, label);
    }

    #[inline(never)]
    fn stop_timing(&mut self, line: LineId) {
        self.charge(line, Timeline::lap);
        self.time(false);
    }

    #[inline(always)]
    pub fn end_call(&mut self, from: LineId, to: LineId) {
        if self.watch == TIMING || self.calls.len() <= self.inherited + 1 {
            return self.end_call_slowly(from, to);
        }
        self.close();
        self.resume(to, to);
    }

    #[inline(always)]
    fn close(&mut self) {
        if let Some(Activation { caller_node: node, caller_label: label, .. }) = self.calls.pop() {
            (self.node, self.label, self.watch) = (node, label, label);
        }
    }

    #[inline(never)]
    fn end_call_slowly(&mut self, from: LineId, to: LineId) {
        if self.watch == TIMING {
            self.stop_timing(from);
        }
        if self.calls.len() == self.inherited {
            self.tree.end_inherited(self.top().base, self.labels[from as usize]);
            (self.inherited, self.starter_is_nameless, self.has_counted) = (self.inherited - 1, false, true);
        }
        self.close();
        self.resume(to, to);
        // The next line that counts in the call that began the trace must be seen, for it names that call.
        if self.starter_is_nameless && self.calls.len() == self.inherited && self.watch != TIMING {
            self.charge(to, Timeline::lap);
            self.time(true);
        }
    }

    #[inline(always)]
    pub fn resume(&mut self, from: LineId, to: LineId) {
        if !self.ignores_resume(to) {
            self.move_within_call(from, to);
        }
    }

    #[inline(always)]
    pub fn ignores_resume(&self, to: LineId) -> bool {
        self.lines.get(to as usize).is_some_and(|line| line.key == self.watch)
    }

    #[inline(always)]
    pub fn pass(&mut self, line: LineId, number: u32) {
        if !self.count_pass(number) {
            self.pass_slowly(line, number);
        }
    }

    /// Counts a pass if it needs nothing more.
    #[inline(always)]
    pub fn count_pass(&mut self, number: u32) -> bool {
        let passes = self.passes.get_mut(number as usize).filter(|passes| passes.needs_only_counting);
        passes.map(|passes| passes.count += 1).is_some()
    }

    /// A loop's first pass, or any on the virtual clock.
    #[inline(never)]
    fn pass_slowly(&mut self, line: LineId, number: u32) {
        let passes = &mut self.passes[number as usize];
        *passes = Passes { count: passes.count + 1, needs_only_counting: self.timeline.clock() == Clock::Real };
        if passes.count == 1 {
            self.details[line as usize].add_loop(number);
            self.count_line_if_first(line);
        }
        self.tick_virtually(line);
    }

    /// GT.M counts the line of a FOR whose pass is the first thing that a trace counts.
    fn count_line_if_first(&mut self, line: LineId) {
        if !self.has_counted {
            self.line(line, line);
        }
    }

    pub fn text_pass(&mut self, line: LineId, text: &Text, number: u32) {
        self.details[line as usize].text_pass(text.identity, number);
        self.count_line_if_first(line);
        self.tick_virtually(line);
    }

    #[inline(always)]
    pub fn branch(&mut self, id: BranchId, condition: bool) {
        // It is always there, but a way to panic would give every branch's handler a call.
        if let Some(counts) = self.branches.get_mut(id as usize) {
            counts[usize::from(condition)] += 1;
        }
    }

    #[inline]
    pub fn global(&mut self, line: LineId, name: &Value, access: Access) {
        self.details[line as usize].global(name, access);
    }

    pub fn text(&mut self, line: LineId, kind: TextKind, text: &Text) {
        self.details[line as usize].text(kind, text);
    }

    pub fn literal_reference(&mut self, line: LineId, name: &[u8], depth: usize) {
        self.details[line as usize].literal_reference(name, depth);
    }

    pub fn hang(&mut self, line: LineId, seconds: Number) {
        self.charge(line, |timeline, position, _| timeline.virtual_hang(position, seconds));
    }

    /// `line` was running when the flag was raised.
    pub fn attend(&mut self, reasons: Reasons, line: LineId) {
        if reasons.contains(Reason::Waited) {
            self.charge(line, Timeline::after_waits);
        }
        if reasons.contains(Reason::Tick) {
            self.charge(line, Timeline::tick);
        }
    }
}
