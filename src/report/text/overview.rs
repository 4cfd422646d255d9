//! The `text` format, and the summary that follows a traced run.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::table::{Screen, Table};
use super::{Cells, heading, only_if, unless_zero, write_header};
use crate::profile::Profile;
use crate::report::analysis::{Analysis, Builtin, LabelRow, LineRow, Measure};
use crate::report::show::{self, printable};
use crate::report::{Sort, View};

const LABELS_ON_SCREEN: usize = 20;
const LABELS_IN_SUMMARY: usize = 5;
const HOT_LINES: usize = 15;
/// The rows of each table after the hot lines.
const OTHER_ROWS: usize = 10;

struct Overview<'a, 'p> {
    analysis: &'a Analysis<'p>,
    view: &'a View,
    /// The wanted lines, by self time.
    lines: Vec<&'a LineRow>,
    out: &'a mut dyn Write,
}

pub fn overview(analysis: &Analysis, view: &View, out: &mut dyn Write) -> io::Result<()> {
    write_header(analysis, view.screen, out)?;
    let mut lines = analysis.hot_lines();
    lines.retain(|row| view.filter.wants(&analysis.profile, row.line.label));
    let mut overview = Overview { analysis, view, lines, out };
    overview.labels()?;
    overview.hot_lines()?;
    overview.loops()?;
    overview.waits()?;
    overview.globals()?;
    overview.texts()?;
    if analysis.profile.samples.is_some() && view.filter.is_empty() {
        writeln!(out)?;
        crate::report::samples::write(analysis, view, out)?;
    }
    Ok(())
}

/// The hottest few labels, as lines of text.
pub fn summary(profile: &Profile) -> String {
    let analysis = Analysis::new(profile, Measure::Elapsed);
    let mut text = Vec::new();
    let table = label_table(&analysis, analysis.labels().into_iter().take(LABELS_IN_SUMMARY));
    table.write(&mut text, Screen::default()).expect("a vector takes any write");
    String::from_utf8_lossy(&text).into()
}

fn label_table<'r>(analysis: &Analysis, rows: impl Iterator<Item = &'r LabelRow>) -> Table {
    let cells = Cells(analysis);
    // The other measure says something new only where the program waited.
    let (other_title, other): (_, fn(&LabelRow) -> u64) = match analysis.measure {
        Measure::Elapsed => ("Self CPU", |row| row.own.cpu()),
        Measure::Cpu => ("Elapsed", |row| row.own.elapsed),
    };
    let has_waited = analysis.total.elapsed.abs_diff(analysis.total.cpu()) > analysis.total.elapsed / 20;
    let mut table = Table::new(&["Self", "%", other_title, "Inclusive", "%", "Calls", "Jumps", "<Label"]);
    for row in rows {
        table.row([
            cells.time(row.own),
            cells.share(row.own),
            only_if(has_waited, || show::time(other(row))),
            cells.inclusive(row.inclusive),
            only_if(analysis.has_callers(), || cells.share(row.inclusive)),
            cells.count(row.calls),
            unless_zero(row.jumps),
            row.name.clone(),
        ]);
    }
    table
}

impl Overview<'_, '_> {
    fn order(&self) -> &'static str {
        match self.view.sort {
            Sort::Own => "self time",
            Sort::Inclusive => "inclusive time",
            Sort::Calls => "count",
            Sort::Globals => "global references",
            Sort::Name => "name",
        }
    }

    /// Writes the first of `rows` under `title`.
    fn section<T, const N: usize>(
        &mut self,
        title: &str,
        default_limit: usize,
        columns: [&'static str; N],
        rows: Vec<T>,
        cells: impl Fn(T) -> [String; N],
    ) -> io::Result<()> {
        let limit = self.view.limit.unwrap_or(default_limit);
        let (title, mut table) = (heading(title, rows.len(), limit), Table::new(&columns));
        rows.into_iter().take(limit).for_each(|row| table.row(cells(row)));
        table.write_section(self.out, self.view.screen, &title)
    }

    fn labels(&mut self) -> io::Result<()> {
        let analysis = self.analysis;
        let mut rows = analysis.labels();
        rows.retain(|row| self.view.filter.wants(&analysis.profile, row.id));
        match self.view.sort {
            Sort::Own => {}
            Sort::Inclusive => rows.sort_by_key(|row| Reverse(analysis.weight(row.inclusive))),
            Sort::Calls => rows.sort_by_key(|row| Reverse(row.entries())),
            Sort::Globals => rows.sort_by_key(|row| Reverse(row.globals.references())),
            Sort::Name => rows.sort_by_key(|row| analysis.profile.label_order(row.id)),
        }
        let limit = self.view.screen.rows(self.view.limit, LABELS_ON_SCREEN);
        let title = heading(&format!("Labels by {}", self.order()), rows.len(), limit);
        label_table(analysis, rows.into_iter().take(limit)).write_section(self.out, self.view.screen, &title)
    }

    fn hot_lines(&mut self) -> io::Result<()> {
        let (analysis, cells, sort) = (self.analysis, Cells(self.analysis), self.view.sort);
        let references = |row: &LineRow| analysis.record(row.line).global_use().references();
        let mut rows = self.lines.clone();
        match sort {
            Sort::Own => {}
            Sort::Inclusive => rows.sort_by_key(|row| Reverse(analysis.weight(row.inclusive))),
            Sort::Calls => rows.sort_by_key(|row| Reverse(row.count)),
            Sort::Globals => rows.sort_by_cached_key(|row| Reverse(references(row))),
            Sort::Name => rows.sort_by_key(|row| analysis.line_order(row.line)),
        }
        let columns = ["Self", "%", "Inclusive", "Globals", "Count", "<Line", "<Source"];
        self.section(&format!("Lines by {}", self.order()), HOT_LINES, columns, rows, |row| {
            [
                cells.time(row.own),
                cells.share(row.own),
                only_if(sort == Sort::Inclusive, || cells.inclusive(row.inclusive)),
                only_if(sort == Sort::Globals, || show::count(references(row))),
                cells.count(row.count),
                analysis.line_name(row.line),
                cells.source(row.line),
            ]
        })
    }

    fn loops(&mut self) -> io::Result<()> {
        let (analysis, cells) = (self.analysis, Cells(self.analysis));
        let mut rows = Vec::new();
        for &row in &self.lines {
            let loops = &analysis.record(row.line).loops;
            let levels = loops.iter().zip(1..).filter(|&(&passes, _)| passes > 0);
            rows.extend(levels.map(|(&passes, level)| (passes, (loops.len() > 1).then_some(level), row)));
        }
        rows.sort_by_key(|&(passes, ..)| Reverse(passes));
        let columns = ["Passes", "Level", "Count", "<Line", "<Source"];
        self.section("Loops", OTHER_ROWS, columns, rows, |(passes, level, row)| {
            let (level, line) = (unless_zero(level.unwrap_or(0)), row.line);
            [show::count(passes), level, show::count(row.count), analysis.line_name(line), cells.source(line)]
        })
    }

    fn waits(&mut self) -> io::Result<()> {
        let (analysis, cells) = (self.analysis, Cells(self.analysis));
        let mut rows: Vec<_> =
            self.lines.iter().flat_map(|row| row.waits.iter().map(|wait| (wait, row.line))).collect();
        rows.sort_by_key(|(wait, _)| Reverse(wait.tally.cost.elapsed));
        let columns = ["Elapsed", "Count", "<Built-in", "<Line", "<Source"];
        self.section("Waits", OTHER_ROWS, columns, rows, |(wait, line)| {
            let (time, name) = (show::time(wait.tally.cost.elapsed), analysis.builtin_name(Builtin::Wait(wait.kind)));
            [time, show::count(wait.tally.count), name, analysis.line_name(line), cells.source(line)]
        })
    }

    fn globals(&mut self) -> io::Result<()> {
        let analysis = self.analysis;
        let rows = analysis.globals(self.lines.iter().map(|row| row.line));
        let columns = ["Reads", "Writes", "Kills", "<Global", "<Most from"];
        self.section("Globals", OTHER_ROWS, columns, rows, |row| {
            let [reads, writes, kills] = [row.uses.reads, row.uses.writes, row.uses.kills].map(show::count);
            [reads, writes, kills, format!("^{}", row.name), analysis.line_name(row.busiest)]
        })
    }

    fn texts(&mut self) -> io::Result<()> {
        let analysis = self.analysis;
        let texts_of = |line| analysis.texts(line).into_iter().map(move |text| (text, line));
        let mut rows: Vec<_> = self.lines.iter().flat_map(|row| texts_of(row.line)).collect();
        rows.sort_by_key(|(text, _)| Reverse(text.count));
        let columns = ["Count", "<Kind", "<Line", "<Text"];
        self.section("XECUTE and indirection", OTHER_ROWS, columns, rows, |(text, line)| {
            [show::count(text.count), text.kind.name().into(), analysis.line_name(line), printable(text.text)]
        })
    }
}
