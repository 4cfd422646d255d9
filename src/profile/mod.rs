//! A profile as plain data: what the tracer and the sampler measured, and the source that ran.
//!
//! Times are nanoseconds. Ids index the tables of the profile that gave them. A tree node comes after its parent.

mod cost;
mod merge;
mod nodes;
pub mod samples;
mod source;
pub(crate) mod stored;
#[cfg(test)]
pub(crate) mod tests;
mod tree;

use std::collections::BTreeSet;

use bstr::BString;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

pub use crate::os::wait::Wait;
pub use cost::{Cost, Tally};
pub(crate) use cost::{bump, total};
pub(crate) use nodes::{Collector, Detail};
use samples::{Mark, Samples};
pub use source::{Routine, SourceLine};
pub use tree::{Edge, Entry, Node, NodeId, Recursion, Tree, WaitSite};

/// A map that keeps its order, and whose positions serve as ids.
pub type Map<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;

/// The label that owns the lines above a routine's first label.
pub const NO_LABEL: &str = "^";

/// One run, or several added together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub run: Run,
    /// By name. A `RoutineId` is a position here.
    pub routines: Map<String, Routine>,
    /// GT.M's label nodes; a label whose count is 0 has none. A `LabelId` is a position here.
    pub labels: Map<Label, Tally>,
    /// The lines of which anything was recorded.
    pub lines: Map<Line, LineRecord>,
    /// Empty if there was no trace, or only GT.M's nodes were kept.
    pub tree: Tree,
    pub samples: Option<Samples>,
    pub marks: Vec<Mark>,
    /// How many other profiles have been added to this one.
    pub added: usize,
    /// What reading and adding found that a reader of the numbers should know.
    pub caveats: BTreeSet<String>,
}

/// What is known of the run as a whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub clock: Clock,
    /// The command line, without the program's own arguments, which may be data.
    pub command: String,
    /// When it began, in RFC 3339. Absent under the virtual clock, like `pid`.
    pub date: Option<String>,
    pub pid: Option<u32>,
    /// GT.M's `*RUN`, whose `elapsed` is not kept.
    pub process: Cost,
    /// GT.M's `*CHILDREN`, likewise.
    pub children: Cost,
    /// The tracer's own cost, which has been subtracted from the times.
    pub overhead: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    #[default]
    Real,
    Virtual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RoutineId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LabelId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub routine: RoutineId,
    pub name: String,
}

/// A line as M names it: `label+offset^routine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    pub label: LabelId,
    pub offset: u32,
}

/// All that was recorded of one line, whoever called it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineRecord {
    /// GT.M's line node; there is none if the count is 0.
    pub tally: Tally,
    /// FOR passes, from level 1. A level with 0 has no node.
    pub loops: Vec<u64>,
    /// By the global's name, without its `^`.
    pub globals: Map<String, GlobalUse>,
    /// How often each text was run. Its literals have been replaced by `?`.
    pub texts: Map<(TextKind, BString), u64>,
    /// One for each IF argument and postconditional, in order.
    pub branches: Vec<Branch>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct GlobalUse {
    pub reads: u64,
    pub writes: u64,
    pub kills: u64,
}

/// How code that was made at run time came to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TextKind {
    Xecute,
    Indirection,
}

/// How often a condition was true, and how often false.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Branch {
    pub taken: u64,
    pub skipped: u64,
}

impl LabelId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Clock {
    pub fn name(self) -> &'static str {
        match self {
            Clock::Real => "real",
            Clock::Virtual => "virtual",
        }
    }
}

impl TextKind {
    pub fn name(self) -> &'static str {
        match self {
            TextKind::Xecute => "XECUTE",
            TextKind::Indirection => "indirection",
        }
    }
}

impl LineRecord {
    /// The passes of all its FOR loops.
    pub fn passes(&self) -> u64 {
        total(self.loops.iter().copied())
    }

    /// Its references to all globals.
    pub fn global_use(&self) -> GlobalUse {
        let mut all = GlobalUse::default();
        self.globals.values().for_each(|&global| all += global);
        all
    }
}

impl GlobalUse {
    pub fn references(self) -> u64 {
        total([self.reads, self.writes, self.kills])
    }
}

impl Profile {
    /// The routine of this name, added with no source if it is new.
    pub fn intern_routine(&mut self, name: &str) -> RoutineId {
        let known = self.routines.get_index_of(name);
        RoutineId(known.unwrap_or_else(|| self.routines.insert_full(name.to_owned(), Routine::default()).0) as u32)
    }

    /// The label of this name, added with no count if it is new.
    pub fn intern_label(&mut self, routine: RoutineId, name: &str) -> LabelId {
        let entry = self.labels.entry(Label { routine, name: name.to_owned() });
        let id = LabelId(entry.index() as u32);
        entry.or_default();
        id
    }

    pub fn intern_line(&mut self, routine: &str, label: &str, offset: u32) -> Line {
        let routine = self.intern_routine(routine);
        Line { label: self.intern_label(routine, label), offset }
    }

    pub fn routine_mut(&mut self, id: RoutineId) -> &mut Routine {
        &mut self.routines[id.0 as usize]
    }

    pub fn label_mut(&mut self, id: LabelId) -> &mut Tally {
        &mut self.labels[id.0 as usize]
    }

    /// The line's record, added empty if it is new.
    pub fn line_mut(&mut self, line: Line) -> &mut LineRecord {
        self.lines.entry(line).or_default()
    }

    pub fn routine(&self, id: RoutineId) -> &Routine {
        &self.routines[id.0 as usize]
    }

    pub fn routine_name(&self, id: RoutineId) -> &str {
        self.routines.get_index(id.0 as usize).expect("the id is of this profile").0
    }

    pub fn label(&self, id: LabelId) -> &Label {
        self.labels.get_index(id.0 as usize).expect("the id is of this profile").0
    }

    /// Orders labels by routine and then by name, whatever ids they were given.
    pub fn label_order(&self, id: LabelId) -> (&str, &str) {
        let label = self.label(id);
        (self.routine_name(label.routine), &label.name)
    }

    pub fn label_ids(&self) -> impl Iterator<Item = LabelId> + use<> {
        (0..self.labels.len() as u32).map(LabelId)
    }

    /// Whether a tracer counted anything.
    pub fn is_traced(&self) -> bool {
        !self.lines.is_empty() || !self.tree.nodes.is_empty() || self.labels.values().any(|tally| tally.count > 0)
    }

    /// `label^routine`, or `^routine` for the lines above the first label.
    pub fn label_name(&self, id: LabelId) -> String {
        self.line_name(Line { label: id, offset: 0 })
    }

    /// `label+offset^routine`, without a zero offset.
    pub fn line_name(&self, line: Line) -> String {
        let Label { routine, name } = self.label(line.label);
        let (label, routine) = (if name == NO_LABEL { "" } else { name }, self.routine_name(*routine));
        match line.offset {
            0 if routine.is_empty() => label.to_owned(),
            0 => format!("{label}^{routine}"),
            offset => format!("{label}+{offset}^{routine}"),
        }
    }
}
