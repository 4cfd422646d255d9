//! What the page's script reads; `script/types.d.ts` declares the same.
//!
//! Times are nanoseconds of the chosen measure, and every text is printable. Routines, labels and lines refer to one
//! another by their positions here, which do not depend on the profile's ids.

use bstr::ByteSlice;
use serde::Serialize;

use super::flame::Flame;
use super::run::Run;
use super::sampling::Sampling;
use crate::profile::{Branch, Entry, GlobalUse, LabelId, Line, Map, RoutineId, SourceLine, bump};
use crate::report::analysis::{Analysis, Builtin, Call, GlobalRow, LabelRow, LineRow, Ratio};
use crate::report::compare::Comparison;
use crate::report::show::printable;

#[derive(Serialize)]
pub struct Data<'a> {
    pub run: Run,
    routines: Vec<RoutineItem>,
    /// Those that ran, by self time.
    labels: Vec<LabelItem>,
    /// Routine by routine.
    lines: Vec<LineItem<'a>>,
    calls: Vec<CallItem>,
    globals: Vec<GlobalItem>,
    /// Of all the routines together.
    coverage: Option<CoverageItem>,
    flame: Flame,
    sampling: Option<Sampling>,
    diff: Option<&'a Comparison>,
}

#[derive(Serialize)]
struct RoutineItem {
    name: String,
    path: String,
    own: u64,
    coverage: Option<CoverageItem>,
}

#[derive(Clone, Copy, Serialize)]
struct CoverageItem {
    lines: Ratio,
    labels: Ratio,
    branches: Ratio,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LabelItem {
    name: String,
    calls: u64,
    jumps: u64,
    lines_run: u64,
    references: u64,
    own: u64,
    own_cpu: u64,
    inclusive: u64,
    /// How often it began a stack, and the time of those stacks.
    root: Option<(u64, u64)>,
}

/// Most lines have few of these, so what is empty is left out.
#[derive(Default, Serialize)]
struct LineItem<'a> {
    name: String,
    routine: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<usize>,
    text: String,
    #[serde(skip_serializing_if = "is_default")]
    ran: bool,
    /// Whether coverage expected it to run, and it did not.
    #[serde(skip_serializing_if = "is_default")]
    missed: bool,
    #[serde(skip_serializing_if = "is_default")]
    count: u64,
    #[serde(skip_serializing_if = "is_default")]
    own: u64,
    #[serde(skip_serializing_if = "is_default")]
    inclusive: u64,
    #[serde(skip_serializing_if = "is_default")]
    loops: &'a [u64],
    #[serde(skip_serializing_if = "is_default")]
    branches: &'a [Branch],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    globals: Vec<GlobalItem>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    texts: Vec<TextItem>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waits: Vec<WaitItem>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CallItem {
    site: usize,
    callee: usize,
    is_jump: bool,
    count: u64,
    in_caller: u64,
    in_callee: u64,
}

#[derive(Serialize)]
struct GlobalItem {
    name: String,
    #[serde(flatten)]
    uses: GlobalUse,
    references: u64,
    busiest: usize,
}

#[derive(Serialize)]
struct TextItem {
    kind: &'static str,
    text: String,
    count: u64,
}

#[derive(Serialize)]
struct WaitItem {
    name: String,
    count: u64,
    elapsed: u64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A line of the page. It has no row if a repeated label leaves it with no name of its own.
#[derive(Clone, Copy)]
struct Slot<'a> {
    routine: usize,
    row: Option<&'a LineRow>,
    source: Option<(usize, &'a SourceLine)>,
}

/// Where the page has each routine, label and line.
struct Layout<'a, 'p> {
    analysis: &'a Analysis<'p>,
    /// With the lines that ran and are not in the routine's source.
    routines: Map<RoutineId, Vec<&'a LineRow>>,
    labels: Map<LabelId, &'a LabelRow>,
    slots: Vec<Slot<'a>>,
    lines: Map<Line, usize>,
}

impl<'a> Data<'a> {
    pub fn new(analysis: &'a Analysis, comparison: Option<&'a Comparison>) -> Data<'a> {
        let layout = Layout::new(analysis);
        let mut routines: Vec<_> = layout.routines.keys().map(|&id| layout.routine(id)).collect();
        let lines: Vec<_> = layout.slots.iter().map(|&slot| layout.line(slot)).collect();
        lines.iter().for_each(|line| bump(&mut routines[line.routine].own, line.own));
        Data {
            run: Run::new(analysis),
            labels: layout.labels.values().map(|row| layout.label(row)).collect(),
            calls: analysis.calls().all().iter().map(|call| layout.call(call)).collect(),
            globals: layout.globals(analysis.globals(analysis.hot_lines().iter().map(|row| row.line))),
            coverage: routines.iter().filter_map(|routine| routine.coverage).reduce(CoverageItem::plus),
            flame: Flame::new(analysis, |label| layout.labels.get_index_of(&label)),
            sampling: analysis.profile.samples.as_ref().map(Sampling::new),
            diff: comparison,
            routines,
            lines,
        }
    }
}

impl CoverageItem {
    fn plus(mut self, other: CoverageItem) -> CoverageItem {
        self.lines += other.lines;
        self.labels += other.labels;
        self.branches += other.branches;
        self
    }
}

impl<'a, 'p> Layout<'a, 'p> {
    fn new(analysis: &'a Analysis<'p>) -> Layout<'a, 'p> {
        let profile = &analysis.profile;
        let mut routines: Map<_, _> = analysis.routines().into_iter().map(|id| (id, Vec::new())).collect();
        let mut strays = analysis.hot_lines();
        strays.retain(|row| row.number.is_none());
        strays.sort_by_key(|row| analysis.line_order(row.line));
        strays.into_iter().for_each(|row| routines.entry(profile.label(row.line.label).routine).or_default().push(row));
        let mut slots = Vec::new();
        for (routine, (&id, strays)) in routines.iter().enumerate() {
            slots.extend((1..).zip(&profile.routine(id).source).map(|(number, source)| {
                let row = analysis.lines().get(&source.line).filter(|row| row.number == Some(number));
                Slot { routine, row, source: Some((number, source)) }
            }));
            slots.extend(strays.iter().map(|&row| Slot { routine, row: Some(row), source: None }));
        }
        let lines = slots.iter().enumerate().filter_map(|(index, slot)| Some((slot.row?.line, index))).collect();
        let labels = analysis.labels().into_iter().map(|row| (row.id, row)).collect();
        Layout { analysis, routines, labels, slots, lines }
    }

    fn routine(&self, id: RoutineId) -> RoutineItem {
        let (analysis, routine) = (self.analysis, self.analysis.profile.routine(id));
        let coverage = (analysis.has_counts() && !routine.source.is_empty()).then(|| {
            let it = analysis.coverage(id);
            CoverageItem { lines: it.line_ratio(), labels: it.label_ratio(), branches: it.branch_ratio() }
        });
        let [name, path] = [analysis.profile.routine_name(id), &routine.path].map(printable);
        RoutineItem { name, path, own: 0, coverage }
    }

    fn label(&self, row: &LabelRow) -> LabelItem {
        let analysis = self.analysis;
        LabelItem {
            name: row.name.clone(),
            calls: row.calls,
            jumps: row.jumps,
            lines_run: row.lines_run,
            references: row.globals.references(),
            own: analysis.weight(row.own),
            own_cpu: row.own.cpu(),
            inclusive: analysis.weight(row.inclusive),
            root: analysis.as_root(row.id).map(|(count, cost)| (count, analysis.weight(cost))),
        }
    }

    fn line(&self, slot: Slot<'a>) -> LineItem<'a> {
        let analysis = self.analysis;
        let (number, source) = slot.source.unzip();
        let between_tabs = source.into_iter().flat_map(|source| source.text.split_str("\t"));
        let text = between_tabs.map(printable).collect::<Vec<_>>().join("\t");
        let item = LineItem { routine: slot.routine, number, text, ..LineItem::default() };
        let Some(row) = slot.row else { return item };
        let record = analysis.record(row.line);
        let texts = analysis.texts(row.line).into_iter();
        let waits = row.waits.iter().map(|wait| WaitItem {
            name: analysis.builtin_name(Builtin::Wait(wait.kind)),
            count: wait.tally.count,
            elapsed: wait.tally.cost.elapsed,
        });
        LineItem {
            name: analysis.line_name(row.line),
            label: self.labels.get_index_of(&row.line.label),
            ran: row.ran,
            missed: analysis.has_counts() && row.count == 0 && source.is_some_and(|source| source.has_code),
            count: row.count,
            own: analysis.weight(row.own),
            inclusive: analysis.weight(row.inclusive),
            loops: &record.loops,
            branches: &record.branches,
            globals: self.globals(analysis.globals([row.line])),
            texts: texts
                .map(|it| TextItem { kind: it.kind.name(), text: printable(it.text), count: it.count })
                .collect(),
            waits: waits.collect(),
            ..item
        }
    }

    fn globals(&self, rows: Vec<GlobalRow>) -> Vec<GlobalItem> {
        let item = |row: GlobalRow| GlobalItem {
            name: format!("^{}", printable(row.name)),
            uses: row.uses,
            references: row.uses.references(),
            busiest: self.lines[&row.busiest],
        };
        rows.into_iter().map(item).collect()
    }

    fn call(&self, call: &Call) -> CallItem {
        CallItem {
            site: self.lines[&call.site],
            callee: self.labels.get_index_of(&call.callee).expect("a label that was entered ran"),
            is_jump: call.entry == Entry::Jump,
            count: call.count,
            in_caller: self.analysis.weight(call.in_caller),
            in_callee: self.analysis.weight(call.in_callee),
        }
    }
}
