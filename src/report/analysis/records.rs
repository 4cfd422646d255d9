//! What the lines' records say of globals and of code made at run time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use bstr::BStr;

use super::Analysis;
use crate::profile::{GlobalUse, Line, LineRecord, TextKind};

pub struct GlobalRow<'a> {
    /// Without its `^`, and not safe to print.
    pub name: &'a str,
    pub uses: GlobalUse,
    /// The line that referred to it most.
    pub busiest: Line,
}

pub struct TextRow<'a> {
    pub kind: TextKind,
    /// Not safe to print.
    pub text: &'a BStr,
    pub count: u64,
}

impl Analysis<'_> {
    /// A line's loops, global references, texts and branches, which may all be empty.
    pub fn record(&self, line: Line) -> &LineRecord {
        static EMPTY: LazyLock<LineRecord> = LazyLock::new(LineRecord::default);
        self.profile.lines.get(&line).unwrap_or(&EMPTY)
    }

    /// The globals that some lines referred to, most used first.
    pub fn globals(&self, lines: impl IntoIterator<Item = Line>) -> Vec<GlobalRow<'_>> {
        let mut rows = BTreeMap::new();
        for line in lines {
            for (name, &uses) in &self.record(line).globals {
                let (row, most) =
                    rows.entry(name).or_insert((GlobalRow { name, uses: Default::default(), busiest: line }, 0));
                row.uses += uses;
                if uses.references() > *most {
                    (row.busiest, *most) = (line, uses.references());
                }
            }
        }
        let mut rows: Vec<_> = rows.into_values().map(|(row, _)| row).collect();
        rows.sort_by_key(|row| Reverse(row.uses.references()));
        rows
    }

    /// The XECUTE and indirection texts that a line ran, most frequent first.
    pub fn texts(&self, line: Line) -> Vec<TextRow<'_>> {
        let texts = self.record(line).texts.iter();
        let mut rows: Vec<_> =
            texts.map(|((kind, text), &count)| TextRow { kind: *kind, text: text.as_ref(), count }).collect();
        rows.sort_by_key(|row| (Reverse(row.count), row.kind, row.text));
        rows
    }
}
