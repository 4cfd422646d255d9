//! A comparison of two profiles, as text.

use std::io::{self, Write};

use console::Style;

use super::heading;
use super::table::{Screen, Table};
use crate::report::compare::{By, Change, Comparison};

const ROWS_ON_SCREEN: usize = 20;
const FIGURES: [&str; 4] = ["Old", "New", "Change", "%"];

pub fn diff(comparison: &Comparison, limit: Option<usize>, screen: Screen, out: &mut dyn Write) -> io::Result<()> {
    let (by, total, limit) = (comparison.by, comparison.total, screen.rows(limit, ROWS_ON_SCREEN));
    let what = if by == By::Count { "lines run and FOR passes" } else { "self time" };
    let (old, new) = (by.show(total.old), by.show(total.new));
    let change = format!("{}, {}", by.show_change(total), total.show_growth());
    screen.sentence(out, &format!("Total of {what}: {old} -> {new} ({change})"), &Style::new().bold())?;
    comparison.caveats.iter().try_for_each(|caveat| screen.sentence(out, caveat, &Style::new()))?;
    if comparison.labels.is_empty() && comparison.lines.is_empty() {
        return writeln!(out, "No change.");
    }

    let figures = |it: Change| [by.show(it.old), by.show(it.new), by.show_change(it), it.show_growth()];
    let mut table = Table::new(&[&FIGURES[..], &["<Code", "<Label"]].concat());
    for label in comparison.labels.iter().take(limit) {
        let place = [label.status.name().into(), label.name.clone()];
        table.styled_row(figures(label.change).into_iter().chain(place), style(label.change));
    }
    table.write_section(out, screen, &heading("Labels", comparison.labels.len(), limit))?;

    let mut table = Table::new(&[&FIGURES[..], &["<Code", "<Line", "<Was", "<Source"]].concat());
    for line in comparison.lines.iter().take(limit) {
        let was = line.old_name.clone().unwrap_or_default();
        let place = [line.status.name().into(), line.name.clone(), was, line.source.clone()];
        table.styled_row(figures(line.change).into_iter().chain(place), style(line.change));
    }
    table.write_section(out, screen, &heading("Lines", comparison.lines.len(), limit))
}

fn style(change: Change) -> Style {
    if change.new > change.old { Style::new().red() } else { Style::new().green() }
}
