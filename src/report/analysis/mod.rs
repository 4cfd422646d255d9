//! Every number that a report shows, worked out once.
//!
//! All times come from the call tree; a profile without one is given the tree that its counts or samples allow. So
//! self times add up to the total, and a label's inclusive time is its own plus its callees', and also the sum over
//! its callers, under any recursion. Nothing here recurses, and each table is built when it is first asked for.

mod calls;
mod coverage;
mod lines;
mod natives;
mod pieces;
mod records;
mod sampled;
mod stacks;
mod walk;

use std::borrow::Cow;
use std::cell::OnceCell;

pub use calls::{Call, Calls};
pub use coverage::{Coverage, Ratio};
pub use lines::LineRow;
pub use natives::{Group, Grouping};
pub use pieces::{Builtin, Piece};
pub use records::GlobalRow;
pub use stacks::{DEEPEST_LISTED, Frame, Natives, Stacks, Subject};

use self::walk::{Step, Walk};
use super::show::{printable, ratio};
use crate::profile::{Cost, Entry, GlobalUse, LabelId, Line, Map, NodeId, Profile, Tree, bump, total};

/// Which time the reports rank and weigh by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Measure {
    /// Wall-clock time, waits included
    #[default]
    Elapsed,
    /// User and system time
    Cpu,
}

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Measure::Elapsed => "elapsed",
            Measure::Cpu => "CPU",
        }
    }
}

/// What the times rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// mvm's trace, with its call tree.
    Trace,
    /// GT.M's nodes alone, which know no callers and so no inclusive time.
    Counters,
    /// Samples alone, each standing for `period` nanoseconds. There are no counts.
    Samples { period: u64 },
}

pub struct Analysis<'p> {
    pub profile: Cow<'p, Profile>,
    pub basis: Basis,
    pub measure: Measure,
    pub total: Cost,
    /// By `LabelId`; see `label` and `labels`.
    labels: Vec<LabelRow>,
    /// By `NodeId`: a node's time with all that is beneath it.
    subtrees: Vec<Cost>,
    walk: Walk,
    calls: OnceCell<Calls>,
    lines: OnceCell<Map<Line, LineRow>>,
    split: OnceCell<Map<NodeId, Vec<Piece>>>,
}

#[derive(Clone, Debug)]
pub struct LabelRow {
    pub id: LabelId,
    /// `label^routine`, safe to print.
    pub name: String,
    /// Whether control ever reached it.
    pub ran: bool,
    pub calls: u64,
    /// Entries by GOTO or by falling through.
    pub jumps: u64,
    pub lines_run: u64,
    pub globals: GlobalUse,
    /// The time of its lines, their waits included.
    pub own: Cost,
    /// The time during which it was on the stack.
    pub inclusive: Cost,
}

impl<'p> Analysis<'p> {
    pub fn new(profile: &'p Profile, measure: Measure) -> Analysis<'p> {
        let (profile, basis) = with_tree(profile);
        let tree = &profile.tree;
        let own: Vec<_> = tree.nodes.values().map(|node| node.own()).collect();
        let mut subtrees = own.clone();
        for (id, edge, _) in tree.iter().rev() {
            if let Some((parent, _)) = edge.from {
                subtrees[parent.index()] = subtrees[parent.index()] + subtrees[id.index()];
            }
        }
        let walk = Walk::new(tree, profile.labels.len());
        let mut labels = counted_labels(&profile);
        for (id, edge, node) in tree.iter() {
            let row = &mut labels[edge.label.index()];
            row.enter(edge.entry, node.calls);
            row.own += own[id.index()];
            if walk.step(id) == Step::First {
                row.inclusive += subtrees[id.index()];
            }
        }
        for (recursion, &calls) in &tree.recursions {
            labels[tree.edge(recursion.to).label.index()].enter(recursion.entry, calls);
        }
        let (total, calls, lines, split) = (own.into_iter().sum(), OnceCell::new(), OnceCell::new(), OnceCell::new());
        Analysis { profile, basis, measure, total, labels, subtrees, walk, calls, lines, split }
    }

    /// The nanoseconds of `cost` that count under the chosen measure.
    pub fn weight(&self, cost: Cost) -> u64 {
        match self.measure {
            Measure::Elapsed => cost.elapsed,
            Measure::Cpu => cost.cpu(),
        }
    }

    /// `cost` as a percentage of the total.
    pub fn percent(&self, cost: Cost) -> f64 {
        ratio(self.weight(cost), self.weight(self.total))
    }

    pub fn has_callers(&self) -> bool {
        self.basis != Basis::Counters
    }

    pub fn has_counts(&self) -> bool {
        !matches!(self.basis, Basis::Samples { .. })
    }

    /// The nanoseconds that one sample stands for, in formats that count samples. For a trace it is a microsecond.
    pub fn sample_period(&self) -> u64 {
        if let Basis::Samples { period } = self.basis { period } else { 1000 }
    }

    /// What was profiled, safe to print.
    pub fn title(&self) -> String {
        let command = &self.profile.run.command;
        printable(if command.is_empty() { "an M program" } else { command })
    }

    pub fn label(&self, id: LabelId) -> &LabelRow {
        &self.labels[id.index()]
    }

    /// The labels that ran, by self time and then by name.
    pub fn labels(&self) -> Vec<&LabelRow> {
        let mut rows: Vec<_> = self.labels.iter().filter(|row| row.ran).collect();
        rows.sort_by_key(|row| (std::cmp::Reverse(self.weight(row.own)), self.profile.label_order(row.id)));
        rows
    }

    pub fn total_calls(&self) -> u64 {
        total(self.labels.iter().map(|row| row.calls))
    }

    /// How many nodes the tree's longest path has.
    pub fn depth(&self) -> usize {
        let mut depths: Vec<usize> = Vec::with_capacity(self.subtrees.len());
        for (_, edge, _) in self.profile.tree.iter() {
            depths.push(1 + edge.from.map_or(0, |(parent, _)| depths[parent.index()]));
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// A tree node's time with all that is beneath it.
    pub fn subtree(&self, node: NodeId) -> Cost {
        self.subtrees[node.index()]
    }

    /// `label+offset^routine`, safe to print.
    pub fn line_name(&self, line: Line) -> String {
        printable(self.profile.line_name(line))
    }

    /// Orders lines by routine, label and offset, whatever ids they were given.
    pub fn line_order(&self, line: Line) -> ((&str, &str), u32) {
        (self.profile.label_order(line.label), line.offset)
    }

    /// The file that holds a label, safe to print; for want of a path, the name that its file would have.
    pub fn file(&self, label: LabelId) -> String {
        let routine = self.profile.label(label).routine;
        match self.profile.routine(routine).path.as_str() {
            "" => format!("{}.m", printable(self.profile.routine_name(routine).replace('%', "_"))),
            path => printable(path),
        }
    }

    /// What a reader of the numbers should know, as sentences that are safe to print.
    pub fn caveats(&self) -> Vec<String> {
        let basis = match self.basis {
            Basis::Trace => None,
            Basis::Counters => Some("GT.M's nodes alone give no callers and no inclusive time."),
            Basis::Samples { .. } => Some("There is no trace, so times are estimated from samples."),
        };
        self.merging_caveats().into_iter().chain(basis.map(String::from)).collect()
    }

    /// Those of the caveats that come from reading profiles and adding them together.
    pub fn merging_caveats(&self) -> Vec<String> {
        let profile = &self.profile;
        let added = (profile.added > 0).then(|| format!("{} profiles are added together.", profile.added + 1));
        added.into_iter().chain(profile.caveats.iter().map(printable)).collect()
    }
}

impl LabelRow {
    fn enter(&mut self, entry: Entry, count: u64) {
        self.ran = true;
        bump(if entry == Entry::Call { &mut self.calls } else { &mut self.jumps }, count);
    }

    /// How often control came to it, in either way.
    pub fn entries(&self) -> u64 {
        self.calls.saturating_add(self.jumps)
    }
}

fn with_tree(profile: &Profile) -> (Cow<'_, Profile>, Basis) {
    if !profile.tree.nodes.is_empty() {
        return (Cow::Borrowed(profile), Basis::Trace);
    }
    let mut copy = profile.clone();
    let basis = match &profile.samples {
        Some(samples) if !profile.is_traced() => Basis::Samples { period: sampled::grow_tree(&mut copy, samples) },
        _ => {
            copy.tree = Tree::flat(profile);
            Basis::Counters
        }
    };
    (Cow::Owned(copy), basis)
}

/// A row for each label, with what its lines' records say.
fn counted_labels(profile: &Profile) -> Vec<LabelRow> {
    let blank = |id| LabelRow {
        id,
        name: printable(profile.label_name(id)),
        ran: false,
        calls: 0,
        jumps: 0,
        lines_run: 0,
        globals: GlobalUse::default(),
        own: Cost::default(),
        inclusive: Cost::default(),
    };
    let mut rows: Vec<_> = profile.label_ids().map(blank).collect();
    for (line, record) in &profile.lines {
        let row = &mut rows[line.label.index()];
        row.ran |= record.tally.count > 0;
        bump(&mut row.lines_run, record.tally.count);
        row.globals += record.global_use();
    }
    rows
}
