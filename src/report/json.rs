//! Everything, for scripts. Times are nanoseconds; `docs/reports.md` lists the fields.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use bstr::ByteSlice;
use serde::Serialize;
use serde_json::{Value, json};

use super::analysis::{Analysis, Basis, Call, LabelRow, LineRow};
use super::encode::{Streamed, write_json};
use crate::profile::samples::{Mark, Samples};
use crate::profile::{Branch, Cost, Edge, GlobalUse, Node, NodeId, RoutineId};

/// Goes up when a field changes its meaning or goes away.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a, Labels, Lines, Calls, Tree, Routines> {
    version: u32,
    run: Value,
    total: Cost,
    labels: Labels,
    lines: Lines,
    calls: Calls,
    tree: Tree,
    recursions: Vec<Value>,
    routines: Routines,
    samples: &'a Option<Samples>,
    marks: &'a [Mark],
}

#[derive(Serialize)]
struct LabelItem<'a> {
    name: String,
    routine: &'a str,
    label: &'a str,
    calls: u64,
    jumps: u64,
    lines_run: u64,
    #[serde(rename = "self")]
    own: Cost,
    inclusive: Option<Cost>,
    globals: GlobalUse,
}

#[derive(Serialize)]
struct LineItem<'a> {
    name: String,
    routine: &'a str,
    label: &'a str,
    offset: u32,
    number: Option<usize>,
    count: u64,
    #[serde(rename = "self")]
    own: Cost,
    inclusive: Option<Cost>,
    loops: &'a [u64],
    branches: &'a [Branch],
    globals: BTreeMap<&'a str, GlobalUse>,
    texts: Vec<TextItem<'a>>,
    waits: Vec<Value>,
}

#[derive(Serialize)]
struct TextItem<'a> {
    kind: &'static str,
    text: Cow<'a, str>,
    count: u64,
}

#[derive(Serialize)]
struct CallItem<'a> {
    caller: &'a str,
    site: String,
    callee: &'a str,
    entry: &'static str,
    count: u64,
    in_caller: Cost,
    in_callee: Cost,
}

#[derive(Serialize)]
struct NodeItem<'a, Lines> {
    parent: Option<u32>,
    /// The offset of the calling line in the parent's label.
    site: Option<u32>,
    label: &'a str,
    entry: &'static str,
    calls: u64,
    total: Cost,
    lines: Lines,
}

pub fn write(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let (profile, tree) = (&analysis.profile, &analysis.profile.tree);
    let shown_nodes = if analysis.has_callers() { tree.nodes.len() } else { 0 };
    let recursions = tree.recursions.iter().map(|(it, calls)| {
        json!({"from": it.from.0, "site": it.site.offset, "to": it.to.0, "entry": it.entry.name(), "calls": calls})
    });
    let routines = analysis.routines();
    let document = Document {
        version: VERSION,
        run: run(analysis),
        total: analysis.total,
        labels: Streamed(|| analysis.labels().into_iter().map(|row| label(analysis, row))),
        lines: Streamed(|| analysis.hot_lines().into_iter().map(|row| line(analysis, row))),
        calls: Streamed(|| analysis.calls().all().iter().map(|it| call(analysis, it))),
        tree: Streamed(|| tree.iter().take(shown_nodes).map(|(id, edge, it)| node(analysis, id, edge, it))),
        recursions: recursions.collect(),
        routines: Streamed(|| routines.iter().map(|&id| routine(analysis, id))),
        samples: &profile.samples,
        marks: &profile.marks,
    };
    write_json(out, &document)
}

fn run(analysis: &Analysis) -> Value {
    let run = &analysis.profile.run;
    let cpu = |cost: Cost| json!({"user": cost.user, "system": cost.system});
    json!({
        "basis": match analysis.basis {
            Basis::Trace => "trace",
            Basis::Counters => "counters",
            Basis::Samples { .. } => "samples",
        },
        "clock": run.clock.name(),
        "command": run.command,
        "date": run.date,
        "pid": run.pid,
        "profiles": analysis.profile.added + 1,
        "process": cpu(run.process),
        "children": cpu(run.children),
        "overhead": run.overhead,
        "caveats": analysis.caveats(),
    })
}

fn label<'a>(analysis: &'a Analysis, row: &LabelRow) -> LabelItem<'a> {
    let (routine, label) = analysis.profile.label_order(row.id);
    let &LabelRow { calls, jumps, lines_run, own, globals, .. } = row;
    let inclusive = analysis.has_callers().then_some(row.inclusive);
    LabelItem { name: row.name.clone(), routine, label, calls, jumps, lines_run, own, inclusive, globals }
}

fn line<'a>(analysis: &'a Analysis, row: &LineRow) -> LineItem<'a> {
    let ((routine, label), offset) = analysis.line_order(row.line);
    let record = analysis.record(row.line);
    let texts = analysis.texts(row.line).into_iter();
    let waits = row.waits.iter();
    LineItem {
        name: analysis.line_name(row.line),
        routine,
        label,
        offset,
        number: row.number,
        count: row.count,
        own: row.own,
        inclusive: analysis.has_callers().then_some(row.inclusive),
        loops: &record.loops,
        branches: &record.branches,
        globals: record.globals.iter().map(|(name, &uses)| (name.as_str(), uses)).collect(),
        texts: texts
            .map(|it| TextItem { kind: it.kind.name(), text: it.text.to_str_lossy(), count: it.count })
            .collect(),
        waits: waits
            .map(|it| json!({"kind": it.kind.name(), "count": it.tally.count, "elapsed": it.tally.cost.elapsed}))
            .collect(),
    }
}

fn call<'a>(analysis: &'a Analysis, call: &Call) -> CallItem<'a> {
    CallItem {
        caller: &analysis.label(call.site.label).name,
        site: analysis.line_name(call.site),
        callee: &analysis.label(call.callee).name,
        entry: call.entry.name(),
        count: call.count,
        in_caller: call.in_caller,
        in_callee: call.in_callee,
    }
}

fn node<'a>(analysis: &'a Analysis, id: NodeId, edge: &Edge, node: &'a Node) -> impl Serialize + use<'a> {
    NodeItem {
        parent: edge.from.map(|(parent, _)| parent.0),
        site: edge.from.map(|(_, site)| site.offset),
        label: &analysis.label(edge.label).name,
        entry: edge.entry.name(),
        calls: node.calls,
        total: analysis.subtree(id),
        lines: Streamed(|| node.lines.iter().map(|(line, cost)| (line.offset, cost.user, cost.system, cost.elapsed))),
    }
}

fn routine(analysis: &Analysis, id: RoutineId) -> Value {
    let (routine, coverage) = (analysis.profile.routine(id), analysis.coverage(id));
    let ratios =
        json!({"lines": coverage.line_ratio(), "labels": coverage.label_ratio(), "branches": coverage.branch_ratio()});
    json!({
        "name": analysis.profile.routine_name(id),
        "path": routine.path,
        "source": routine.source.iter().map(|line| line.text.to_str_lossy()).collect::<Vec<_>>(),
        "coverage": (analysis.has_counts() && !routine.source.is_empty()).then_some(ratios),
    })
}
