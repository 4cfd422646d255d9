//! One label's callers and callees, by call site. Each table adds up to the label's inclusive time.

use std::io::{self, Write};

use super::table::Table;
use super::{Cells, heading, only_if, write_header};
use crate::profile::{Cost, Entry};
use crate::report::View;
use crate::report::analysis::{Analysis, Call, LabelRow};
use crate::report::show;

const CALLS_ON_SCREEN: usize = 20;

/// Writes those of each label that the view wants.
pub fn calls(analysis: &Analysis, view: &View, out: &mut dyn Write) -> io::Result<()> {
    write_header(analysis, view.screen, out)?;
    let mut labels = analysis.labels().into_iter().filter(|row| view.filter.wants(&analysis.profile, row.id));
    labels.try_for_each(|label| write_label(analysis, label, view, out))
}

fn write_label(analysis: &Analysis, label: &LabelRow, view: &View, out: &mut dyn Write) -> io::Result<()> {
    let (cells, limit) = (Cells(analysis), view.screen.rows(view.limit, CALLS_ON_SCREEN));
    let (name, inclusive, own) = (&label.name, cells.time(label.inclusive), cells.time(label.own));
    let calls = only_if(analysis.has_counts(), || format!(", {}", show::counted(label.calls, "call")));
    view.screen.heading(out, &format!("{name}: {inclusive} inclusive, {own} self{calls}"))?;

    let share = |cost: Cost| show::percent(show::ratio(analysis.weight(cost), analysis.weight(label.inclusive)));
    let figures = |cost, count| [cells.time(cost), share(cost), count];
    let how = |call: &Call| only_if(call.entry == Entry::Jump, || "jump".into());

    let callers: Vec<_> = analysis.calls().callers(label.id).collect();
    let mut table = Table::new(&["Time", "%", "Calls", "<By", "<From", "<Source"]);
    if let Some((count, cost)) = analysis.as_root(label.id) {
        table.row(figures(cost, cells.count(count)).into_iter().chain([String::new(), "(the start)".into()]));
    }
    for call in callers.iter().take(limit) {
        let place = [how(call), analysis.line_name(call.site), cells.source(call.site)];
        table.row(figures(call.in_callee, cells.count(call.count)).into_iter().chain(place));
    }
    table.write_section(out, view.screen, &heading("Callers", callers.len(), limit))?;

    let callees: Vec<_> = analysis.calls().callees(label.id).collect();
    let mut table = Table::new(&["Time", "%", "Calls", "<By", "<Callee", "<From"]);
    table.row(figures(label.own, String::new()).into_iter().chain([String::new(), "(itself)".into()]));
    for call in callees.iter().take(limit) {
        let place = [how(call), analysis.label(call.callee).name.clone(), analysis.line_name(call.site)];
        table.row(figures(call.in_caller, cells.count(call.count)).into_iter().chain(place));
    }
    table.write_section(out, view.screen, &heading("Callees", callees.len(), limit))
}
