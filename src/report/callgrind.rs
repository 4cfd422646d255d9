//! The callgrind format, for KCachegrind and callgrind_annotate: nanoseconds by line, and calls with their cost.
//!
//! Waits are functions of the file `~`. A call to a label that is already on the stack has its count and no cost,
//! since readers sum a function's incoming calls.

use std::io::{self, Write};

use super::analysis::{Analysis, Builtin, LineRow};
use super::show::printable;
use crate::profile::{Cost, LabelId, Map, Wait};

const BUILT_INS: &str = "~";

struct Writer<'a, 'p> {
    analysis: &'a Analysis<'p>,
    out: &'a mut dyn Write,
    files: Map<String, ()>,
    functions: Map<String, ()>,
}

/// `(n) name` the first time, and `(n)` after that.
fn compressed(known: &mut Map<String, ()>, name: &str) -> String {
    match known.get_index_of(name) {
        Some(index) => format!("({})", index + 1),
        None => format!("({}) {name}", known.insert_full(name.into(), ()).0 + 1),
    }
}

pub fn write(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# callgrind format\nversion: 1\ncreator: mvm\ncmd: {}", analysis.title())?;
    analysis.caveats().iter().try_for_each(|caveat| writeln!(out, "desc: Note: {caveat}"))?;
    writeln!(out, "positions: line\nevent: Elapsed : Elapsed time (ns)\nevent: CPU : User and system time (ns)")?;
    writeln!(out, "events: Elapsed CPU\nsummary: {} {}", analysis.total.elapsed, analysis.total.cpu())?;

    let mut lines = analysis.hot_lines();
    lines.sort_by_key(|row| analysis.line_order(row.line));
    let mut writer = Writer { analysis, out, files: Map::default(), functions: Map::default() };
    for label in lines.chunk_by(|one, next| one.line.label == next.line.label) {
        writer.label(label[0].line.label, label)?;
    }
    writer.built_ins(&lines)
}

impl Writer<'_, '_> {
    fn function(&mut self, [file_key, name_key]: [&str; 2], file: &str, name: &str) -> io::Result<()> {
        // callgrind_annotate takes the current folder off the path in `fl=` but not in `cfi=`, and then lists every
        // function twice. It leaves alone a path that begins with `/./`.
        let file = if file.starts_with('/') { &format!("/.{file}") } else { file };
        let (file, name) = (compressed(&mut self.files, file), compressed(&mut self.functions, name));
        writeln!(self.out, "{file_key}={file}\n{name_key}={name}")
    }

    fn begin(&mut self, file: &str, name: &str) -> io::Result<()> {
        writeln!(self.out)?;
        self.function(["fl", "fn"], file, name)
    }

    /// Line 0 stands for an unknown one.
    fn cost(&mut self, number: Option<usize>, cost: Cost) -> io::Result<()> {
        writeln!(self.out, "{} {} {}", number.unwrap_or(0), cost.elapsed, cost.cpu())
    }

    /// Begins a call; its line and cost come next. Samples know no count, and `calls=0` would make that self cost.
    fn call(&mut self, file: &str, name: &str, count: u64, target: Option<usize>) -> io::Result<()> {
        self.function(["cfi", "cfn"], file, name)?;
        writeln!(self.out, "calls={} {}", count.max(1), target.unwrap_or(0))
    }

    fn call_label(&mut self, label: LabelId, count: u64) -> io::Result<()> {
        let analysis = self.analysis;
        self.call(&analysis.file(label), &analysis.label(label).name, count, analysis.first_number(label))
    }

    fn label(&mut self, label: LabelId, lines: &[&LineRow]) -> io::Result<()> {
        let analysis = self.analysis;
        self.begin(&analysis.file(label), &analysis.label(label).name)?;
        for row in lines {
            self.cost(row.number, row.working())?;
            for call in analysis.calls().at(row.line) {
                self.call_label(call.callee, call.count)?;
                self.cost(row.number, call.in_callee)?;
            }
            for wait in &row.waits {
                self.call(BUILT_INS, &self.wait_name(wait.kind), wait.tally.count, None)?;
                self.cost(row.number, wait.tally.cost)?;
            }
        }
        Ok(())
    }

    fn wait_name(&self, kind: Wait) -> String {
        printable(self.analysis.builtin_name(Builtin::Wait(kind)))
    }

    fn built_ins(&mut self, lines: &[&LineRow]) -> io::Result<()> {
        let analysis = self.analysis;
        for kind in Wait::ALL {
            let mut waits = lines.iter().flat_map(|row| &row.waits).filter(|wait| wait.kind == kind).peekable();
            if waits.peek().is_some() {
                self.begin(BUILT_INS, &self.wait_name(kind))?;
                self.cost(None, waits.map(|wait| wait.tally.cost).sum())?;
            }
        }
        // A first call that is also called from elsewhere would have only those calls' cost, so it gets a caller.
        let called = analysis.labels().into_iter().filter(|row| analysis.calls().callers(row.id).next().is_some());
        let roots: Vec<_> = called.filter_map(|row| Some((row.id, analysis.as_root(row.id)?))).collect();
        if !roots.is_empty() {
            self.begin(BUILT_INS, "~start")?;
        }
        for (label, (count, cost)) in roots {
            self.call_label(label, count)?;
            self.cost(None, cost)?;
        }
        Ok(())
    }
}
