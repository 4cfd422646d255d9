//! What the sampler found, as plain data: how often each native procedure was running beneath each M stack.
//!
//! Every index points into its table, and a frame comes after its caller, so following callers always ends.

mod nodes;

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

pub use crate::marks::Mark;
pub(super) use nodes::{MARKS, SAMPLES, marks_from_nodes, marks_to_nodes};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Samples {
    /// When sampling began, in ISO 8601.
    pub date: String,
    /// Samples asked for each second.
    pub rate: u32,
    pub elapsed: Duration,
    pub user: Duration,
    pub system: Duration,
    pub bytes_allocated: u64,
    /// Samples that were due and could not be taken or kept. They are in no count.
    pub lost: u64,
    /// Samples by program counter, where that was in no executable mapping. They are in no count.
    pub bogus: BTreeMap<u64, u64>,
    /// Where each module that has samples lies.
    pub modules: BTreeMap<String, Extent>,
    pub procedures: IndexSet<Procedure>,
    /// The M stacks, as a tree.
    pub frames: IndexSet<Frame>,
    #[serde(with = "indexmap::map::serde_seq")]
    pub counts: IndexMap<Site, u64>,
}

/// An M line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub routine: String,
    /// `NO_LABEL` above the routine's first label.
    pub label: String,
    pub offset: u32,
}

/// One level of an M stack: the line that made a call, or at the top the line that was running.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Frame {
    /// An index of `Samples::frames`.
    pub caller: Option<usize>,
    pub place: Place,
}

/// A native function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Procedure {
    pub module: String,
    /// With its whole path, or `??`.
    pub name: String,
}

/// A module's lowest address, and the size of its code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Extent {
    pub start: u64,
    pub size: u64,
}

/// What a sample saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Site {
    /// The top of the M stack, as an index of `Samples::frames`; `None` when no line was running.
    pub frame: Option<usize>,
    /// `None` while the process was waiting.
    pub native: Option<Native>,
}

/// The two names of one program counter, as indexes of `Samples::procedures`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Native {
    /// The innermost inlined function of mvm's own; failing that, the enclosing symbol.
    pub inlined: usize,
    /// The symbol whose range holds the counter.
    pub enclosing: usize,
}

impl Samples {
    /// What reports show in place of a procedure while the process waits.
    pub const WAITING: &str = "[waiting]";

    /// All samples, those that found the process waiting included.
    pub fn total(&self) -> u64 {
        self.counts.values().fold(0, |total, &count| total.saturating_add(count))
    }

    /// The time that one sample stands for.
    pub fn period(&self) -> Duration {
        let due = self.total().saturating_add(self.lost).max(1);
        Duration::from_nanos((self.elapsed.as_nanos() / u128::from(due)).try_into().unwrap_or(u64::MAX))
    }

    /// The lines of a site's stack, from the first call down.
    pub fn stack(&self, site: &Site) -> Vec<&Place> {
        let frames = std::iter::successors(site.frame, |&frame| self.frames[frame].caller);
        let mut lines: Vec<_> = frames.map(|frame| &self.frames[frame].place).collect();
        lines.reverse();
        lines
    }

    /// The line that was running.
    pub fn line(&self, site: &Site) -> Option<&Place> {
        site.frame.map(|frame| &self.frames[frame].place)
    }

    /// The name of the native procedure that was running, or `WAITING`.
    pub fn procedure_name(&self, site: &Site) -> &str {
        site.native.map_or(Self::WAITING, |native| &self.procedures[native.inlined].name)
    }

    pub fn add(&mut self, site: Site, count: u64) {
        let sum = self.counts.entry(site).or_default();
        *sum = sum.saturating_add(count);
    }

    /// Adds another run's samples. The date, rate and addresses stay those of the first run.
    pub fn merge(&mut self, other: &Samples) {
        if self.rate == 0 {
            (self.date, self.rate) = (other.date.clone(), other.rate);
        }
        self.elapsed = self.elapsed.saturating_add(other.elapsed);
        self.user = self.user.saturating_add(other.user);
        self.system = self.system.saturating_add(other.system);
        self.bytes_allocated = self.bytes_allocated.saturating_add(other.bytes_allocated);
        self.lost = self.lost.saturating_add(other.lost);
        for (&address, &count) in &other.bogus {
            let sum = self.bogus.entry(address).or_default();
            *sum = sum.saturating_add(count);
        }
        for (name, &extent) in &other.modules {
            self.modules.entry(name.clone()).or_insert(extent);
        }
        let procedures: Vec<_> = other.procedures.iter().map(|it| self.procedures.insert_full(it.clone()).0).collect();
        let mut frames = Vec::with_capacity(other.frames.len());
        for Frame { caller, place } in &other.frames {
            let frame = Frame { caller: caller.map(|caller| frames[caller]), place: place.clone() };
            frames.push(self.frames.insert_full(frame).0);
        }
        for (site, &count) in &other.counts {
            let native =
                site.native.map(|it| Native { inlined: procedures[it.inlined], enclosing: procedures[it.enclosing] });
            self.add(Site { frame: site.frame.map(|frame| frames[frame]), native }, count);
        }
    }
}

/// `label+offset^routine`, with no `+0`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let label = if self.label == super::NO_LABEL { "" } else { &self.label };
        match self.offset {
            0 => write!(f, "{label}^{}", self.routine),
            offset => write!(f, "{label}+{offset}^{}", self.routine),
        }
    }
}
