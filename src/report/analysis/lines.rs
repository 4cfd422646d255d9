//! Each line's figures, and its place in the source.

use std::cmp::Reverse;

use bstr::BStr;

use super::{Analysis, Builtin};
use crate::profile::{Cost, LabelId, Line, Map, SourceLine, Tally, Wait};

#[derive(Clone, Debug)]
pub struct LineRow {
    pub line: Line,
    /// Its line in the file, from 1, if the source is known.
    pub number: Option<usize>,
    /// Whether it was counted, or took time.
    pub ran: bool,
    pub count: u64,
    /// Its own time, its waits included.
    pub own: Cost,
    /// Its own time and that of the calls it made.
    pub inclusive: Cost,
    pub waits: Vec<WaitRow>,
}

#[derive(Clone, Copy, Debug)]
pub struct WaitRow {
    pub kind: Wait,
    pub tally: Tally,
}

impl Analysis<'_> {
    /// Every line that ran or is in the source, in no particular order.
    pub fn lines(&self) -> &Map<Line, LineRow> {
        self.lines.get_or_init(|| self.gather_lines())
    }

    /// The lines that ran, by self time and then by name.
    pub fn hot_lines(&self) -> Vec<&LineRow> {
        let mut rows: Vec<_> = self.lines().values().filter(|row| row.ran).collect();
        rows.sort_by_key(|row| (Reverse(self.weight(row.own)), self.line_order(row.line)));
        rows
    }

    /// A line's number in its file, from 1.
    pub fn number(&self, line: Line) -> Option<usize> {
        self.lines().get(&line)?.number
    }

    /// The number of a label's first line. The lines above the first label begin at offset 1.
    pub fn first_number(&self, label: LabelId) -> Option<usize> {
        self.number(Line { label, offset: 0 }).or_else(|| self.number(Line { label, offset: 1 }))
    }

    /// A line's source as it was written, which is not safe to print.
    pub fn source(&self, line: Line) -> Option<&BStr> {
        Some(self.source_line(line)?.text.as_ref())
    }

    pub fn source_line(&self, line: Line) -> Option<&SourceLine> {
        let routine = self.profile.routine(self.profile.label(line.label).routine);
        Some(&routine.source[self.number(line)? - 1])
    }

    fn gather_lines(&self) -> Map<Line, LineRow> {
        let mut rows = Map::default();
        for routine in self.profile.routines.values() {
            for (source, number) in routine.source.iter().zip(1..) {
                // A label that is defined twice names its first line.
                row(&mut rows, source.line).number.get_or_insert(number);
            }
        }
        for (&line, record) in &self.profile.lines {
            let row = row(&mut rows, line);
            (row.count, row.ran) = (record.tally.count, record.tally.count > 0 || record.passes() > 0);
        }
        for (id, ..) in self.profile.tree.iter() {
            for piece in self.pieces(id) {
                let row = row(&mut rows, piece.line);
                row.own += piece.cost;
                row.inclusive += piece.cost;
                row.ran |= piece.cost != Cost::default();
                if let Some(Builtin::Wait(kind)) = piece.builtin {
                    row.add_wait(kind, Tally { count: piece.count, cost: piece.cost });
                }
            }
        }
        for call in self.calls().all() {
            let row = row(&mut rows, call.site);
            row.inclusive += call.in_caller;
            row.ran = true;
        }
        rows
    }
}

fn row(rows: &mut Map<Line, LineRow>, line: Line) -> &mut LineRow {
    let (own, inclusive) = Default::default();
    rows.entry(line).or_insert(LineRow { line, number: None, ran: false, count: 0, own, inclusive, waits: Vec::new() })
}

impl LineRow {
    fn add_wait(&mut self, kind: Wait, tally: Tally) {
        match self.waits.binary_search_by_key(&(kind as usize), |wait| wait.kind as usize) {
            Ok(index) => self.waits[index].tally += tally,
            Err(index) => self.waits.insert(index, WaitRow { kind, tally }),
        }
    }

    /// Its own time without its waits.
    pub fn working(&self) -> Cost {
        self.own - self.waits.iter().map(|wait| wait.tally.cost).sum()
    }
}
