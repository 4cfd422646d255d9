//! Tables and headings for a terminal. Every cell is made printable here, so no report can forget to.

use std::io::{self, Write};

use console::{Alignment, Style, measure_text_width, pad_str, truncate_str};

use crate::report::show::printable;

const GAP: &str = "  ";
/// A cell wider than this overflows its column instead of widening every row.
const WIDEST_COLUMN: usize = 72;

/// What the output is shown on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// Long tables are cut short on a terminal.
    pub is_terminal: bool,
    /// Rows are cut to this many columns.
    pub width: Option<usize>,
    pub has_colour: bool,
}

impl Screen {
    /// How many rows to show of a table that should be whole, but not flood a terminal.
    pub(super) fn rows(&self, limit: Option<usize>, on_terminal: usize) -> usize {
        limit.unwrap_or(if self.is_terminal { on_terminal } else { usize::MAX })
    }

    /// Writes one line, cut to the width.
    pub fn line(&self, out: &mut dyn Write, text: &str, style: &Style) -> io::Result<()> {
        let text = printable(text);
        let text = truncate_str(text.trim_end(), self.width.unwrap_or(usize::MAX), "…");
        writeln!(out, "{}", style.clone().force_styling(self.has_colour).apply_to(text))
    }

    /// Writes a sentence, on as many lines as it needs.
    pub fn sentence(&self, out: &mut dyn Write, text: &str, style: &Style) -> io::Result<()> {
        let text = printable(text);
        textwrap::wrap(&text, self.width.unwrap_or(usize::MAX)).iter().try_for_each(|line| self.line(out, line, style))
    }

    /// Starts a section.
    pub fn heading(&self, out: &mut dyn Write, text: &str) -> io::Result<()> {
        writeln!(out)?;
        self.sentence(out, text, &Style::new().bold())
    }
}

enum Row {
    Cells(Vec<String>, Style),
    /// Text that stands in the last column.
    Note(String),
}

pub struct Table {
    titles: Vec<&'static str>,
    rows: Vec<Row>,
}

impl Table {
    /// A title that begins with `<` heads a column of text, which is aligned left. A column with no cells is left out.
    pub fn new(titles: &[&'static str]) -> Table {
        Table { titles: titles.to_vec(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.styled_row(cells, Style::new());
    }

    pub fn styled_row(&mut self, cells: impl IntoIterator<Item = String>, style: Style) {
        self.rows.push(Row::Cells(cells.into_iter().map(printable).collect(), style));
    }

    pub fn note(&mut self, text: String) {
        self.rows.push(Row::Note(text));
    }

    /// Writes the table under a heading, unless it has no rows.
    pub fn write_section(&self, out: &mut dyn Write, screen: Screen, heading: &str) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        screen.heading(out, heading)?;
        self.write(out, screen)
    }

    pub fn write(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        let titles: Vec<_> = self.titles.iter().map(|title| title.trim_start_matches('<').to_owned()).collect();
        let mut widths = vec![0; titles.len()];
        for row in &self.rows {
            let Row::Cells(cells, _) = row else { continue };
            for ((width, cell), title) in widths.iter_mut().zip(cells).zip(&titles).filter(|it| !it.0.1.is_empty()) {
                *width = measure_text_width(cell).min(WIDEST_COLUMN).max(title.len()).max(*width);
            }
        }
        let dim = Style::new().dim();
        screen.line(out, &self.lay_out(&titles, &widths), &dim)?;
        let indent: usize = widths.iter().rev().skip(1).filter(|&&width| width > 0).map(|it| it + GAP.len()).sum();
        self.rows.iter().try_for_each(|row| match row {
            Row::Cells(cells, style) => screen.line(out, &self.lay_out(cells, &widths), style),
            Row::Note(text) => screen.line(out, &format!("{:indent$}{GAP}{text}", ""), &dim),
        })
    }

    fn lay_out(&self, cells: &[String], widths: &[usize]) -> String {
        let mut line = String::new();
        for ((cell, &width), title) in cells.iter().zip(widths).zip(&self.titles).filter(|it| *it.0.1 > 0) {
            let alignment = if title.starts_with('<') { Alignment::Left } else { Alignment::Right };
            line += GAP;
            line += &pad_str(cell, width, alignment, None);
        }
        line
    }
}
