//! The reports that are read in a terminal, and the cells that they share.

mod annotate;
mod calls;
mod diff;
mod overview;
mod table;
mod tree;

use std::io::{self, Write};

use bstr::ByteSlice;
use console::Style;

pub use annotate::annotate;
pub use calls::calls;
pub use diff::diff;
pub use overview::{overview, summary};
pub use table::Screen;
pub use tree::tree;

use super::analysis::Analysis;
use super::show::{self, counted, printable};
use crate::profile::{Clock, Cost, Line};

/// Table cells. One that the profile cannot fill is empty, and a table leaves out a column of those.
#[derive(Clone, Copy)]
struct Cells<'a, 'p>(&'a Analysis<'p>);

impl Cells<'_, '_> {
    fn time(self, cost: Cost) -> String {
        show::time(self.0.weight(cost))
    }

    fn share(self, cost: Cost) -> String {
        show::percent(self.0.percent(cost))
    }

    fn inclusive(self, cost: Cost) -> String {
        only_if(self.0.has_callers(), || self.time(cost))
    }

    fn count(self, count: u64) -> String {
        only_if(self.0.has_counts(), || show::count(count))
    }

    fn source(self, line: Line) -> String {
        self.0.source(line).map(|text| printable(text.trim())).unwrap_or_default()
    }
}

fn only_if(condition: bool, cell: impl FnOnce() -> String) -> String {
    if condition { cell() } else { String::new() }
}

fn unless_zero(count: u64) -> String {
    only_if(count > 0, || show::count(count))
}

/// `heading`, saying how many rows are left out if any are.
fn heading(heading: &str, rows: usize, limit: usize) -> String {
    if rows > limit { format!("{heading} ({limit} of {})", show::count(rows as u64)) } else { heading.into() }
}

/// What was run, what it took in all, and what to keep in mind.
fn write_header(analysis: &Analysis, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let run = &analysis.profile.run;
    let when = [
        run.date.clone(),
        run.pid.map(|pid| format!("process {pid}")),
        (run.clock == Clock::Virtual).then(|| "virtual clock".into()),
    ];
    let when = when.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let title = format!("Profile of {}{}", analysis.title(), only_if(!when.is_empty(), || format!(" ({when})")));
    screen.sentence(out, &title, &Style::new().bold())?;

    let (total, plain) = (analysis.total, Style::new());
    let exact = |time| show::time(time) + &only_if(time >= 999_500, || format!(" ({} µs)", show::microseconds(time)));
    let mut lines = vec![format!("Total {} elapsed, {} CPU", exact(total.elapsed), exact(total.cpu()))];
    if analysis.has_counts() {
        let (run, calls) = (counted(analysis.profile.lines_run(), "line"), counted(analysis.total_calls(), "call"));
        lines.push(format!("{run} run, {calls}, {}", counted(analysis.labels().len() as u64, "label")));
    }
    if run.clock == Clock::Real && run.process.cpu() > 0 {
        let [user, system, children] = [run.process.user, run.process.system, run.children.cpu()].map(show::time);
        lines.push(format!("The whole process: {user} user, {system} system; its children: {children}"));
    }
    if run.overhead > 0 {
        lines.push(format!("The tracer's own cost, {}, has been subtracted.", show::time(run.overhead)));
    }
    lines.iter().chain(&analysis.caveats()).try_for_each(|line| screen.sentence(out, line, &plain))
}
