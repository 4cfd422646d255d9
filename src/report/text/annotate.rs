//! The source, with each line's figures beside it and its details beneath it.

use std::io::{self, Write};

use bstr::ByteSlice;
use console::Style;

use super::table::{Screen, Table};
use super::{Cells, only_if, unless_zero, write_header};
use crate::profile::{Entry, RoutineId, SourceLine};
use crate::report::analysis::{Analysis, Builtin, LineRow};
use crate::report::show::{self, counted, printable};

/// A line with this percentage of the total time is highlighted.
const HOT: f64 = 5.0;
const TEXTS_FOR_LINE: usize = 3;

pub fn annotate(analysis: &Analysis, routines: &[RoutineId], screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    write_header(analysis, screen, out)?;
    routines.iter().try_for_each(|&routine| write_routine(analysis, routine, screen, out))
}

fn write_routine(analysis: &Analysis, id: RoutineId, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let (routine, name) = (analysis.profile.routine(id), analysis.profile.routine_name(id));
    let mut table = Table::new(&["Count", "Self", "In calls", "Reads", "Writes", "Kills", "Line", "<Source"]);
    for (source, number) in routine.source.iter().zip(1..) {
        let row = analysis.lines().get(&source.line).filter(|row| row.number == Some(number));
        add_line(analysis, &mut table, row, number.to_string(), Some(source));
    }
    if routine.source.is_empty() {
        let mut rows = analysis.hot_lines();
        rows.retain(|row| analysis.profile.label(row.line.label).routine == id);
        rows.sort_by_key(|row| analysis.line_order(row.line));
        rows.into_iter().for_each(|row| add_line(analysis, &mut table, Some(row), analysis.line_name(row.line), None));
        return table.write_section(out, screen, &format!("{name}: its source is not known; name its folder with -r"));
    }
    let lines = analysis.coverage(id).line_ratio();
    let path = only_if(!routine.path.is_empty(), || format!(" ({})", routine.path));
    let ran = only_if(analysis.has_counts(), || format!(": {} of {} lines with code ran", lines.hit, lines.found));
    table.write_section(out, screen, &format!("{name}{path}{ran}"))
}

fn add_line(analysis: &Analysis, table: &mut Table, row: Option<&LineRow>, place: String, source: Option<&SourceLine>) {
    let text = source.map(|source| printable(source.text.replace("\t", "    "))).unwrap_or_default();
    let Some(row) = row.filter(|row| row.ran) else {
        let count = only_if(analysis.has_counts() && source.is_some_and(|source| source.has_code), || "0".into());
        let blanks = std::iter::repeat_n(String::new(), 5);
        return table.row([count].into_iter().chain(blanks).chain([place, text]));
    };
    let (cells, uses) = (Cells(analysis), analysis.record(row.line).global_use());
    let in_calls = only_if(analysis.calls().at(row.line).next().is_some(), || cells.time(row.inclusive - row.own));
    let [reads, writes, kills] = [uses.reads, uses.writes, uses.kills].map(unless_zero);
    let style = if analysis.percent(row.own) >= HOT { Style::new().red().bold() } else { Style::new() };
    table.styled_row([cells.count(row.count), cells.time(row.own), in_calls, reads, writes, kills, place, text], style);
    details(analysis, row).into_iter().for_each(|detail| table.note(format!("    > {detail}")));
}

fn details(analysis: &Analysis, row: &LineRow) -> Vec<String> {
    let (cells, record) = (Cells(analysis), analysis.record(row.line));
    let mut details = Vec::new();
    let mut list = |title: &str, items: Vec<String>| {
        details.extend((!items.is_empty()).then(|| format!("{title}{}", items.join("; "))));
    };
    list("FOR: ", record.loops.iter().map(|&passes| counted(passes, "pass")).collect());
    let outcomes = record.branches.iter().map(|it| format!("{}/{}", show::count(it.taken), show::count(it.skipped)));
    list("true/false: ", outcomes.collect());
    let globals = analysis.globals([row.line]).into_iter().map(|global| {
        let uses = [(global.uses.reads, "read"), (global.uses.writes, "write"), (global.uses.kills, "kill")];
        let uses: Vec<_> = uses.into_iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun)).collect();
        format!("^{}: {}", global.name, uses.join(", "))
    });
    list("", globals.collect());

    for call in analysis.calls().at(row.line) {
        let noun = if call.entry == Entry::Jump { "jump" } else { "call" };
        let count = only_if(analysis.has_counts(), || format!("{}, ", counted(call.count, noun)));
        details.push(format!("{}: {count}{}", analysis.label(call.callee).name, cells.time(call.in_caller)));
    }
    for wait in &row.waits {
        let (name, time) = (analysis.builtin_name(Builtin::Wait(wait.kind)), show::time(wait.tally.cost.elapsed));
        details.push(format!("{name}: {}, {time}", counted(wait.tally.count, "wait")));
    }
    let texts = analysis.texts(row.line);
    for text in texts.iter().take(TEXTS_FOR_LINE) {
        details.push(format!("{}, {}: {}", text.kind.name(), counted(text.count, "time"), printable(text.text)));
    }
    if texts.len() > TEXTS_FOR_LINE {
        details.push(format!("and {}", counted((texts.len() - TEXTS_FOR_LINE) as u64, "other text")));
    }
    details
}
