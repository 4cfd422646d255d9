//! Turns a profile into nodes. The same profile always gives the same nodes.

use super::fields::{joined, push_numbers};
use super::{ABOUT, BRANCH, CHILDREN, Detail, FOR_LOOP, GLOBAL, LABEL, RUN, SOURCE, Seal, TEXT, tree};
use crate::error::Result;
use crate::profile::samples::marks_to_nodes;
use crate::profile::{Cost, LabelId, Line, LineRecord, Profile, Run, Tally, total};
use crate::value::Value;

/// The most that is kept of a source line or an XECUTE text: well within a node's limit, and past any real line.
const LONGEST_TEXT: usize = 32 * 1024;

/// Counts the nodes, and holds the first failure so that the writers need not pass it up.
pub struct Sink<'v> {
    visit: &'v mut dyn FnMut(&[Value], Value) -> Result<()>,
    count: u64,
    outcome: Result<()>,
}

impl Sink<'_> {
    pub fn set(&mut self, subscripts: &[Value], value: impl Into<Value>) {
        if self.outcome.is_ok() {
            self.outcome = (self.visit)(subscripts, value.into());
            self.count += 1;
        }
    }
}

/// A line's record, and its routine, label and offset as subscripts.
type NamedLine<'p> = ([Value; 3], &'p LineRecord);

impl Profile {
    /// Gives `visit` each node's subscripts below the target, and its value. They come nearly in key order.
    pub fn nodes(&self, detail: Detail, mut visit: impl FnMut(&[Value], Value) -> Result<()>) -> Result<()> {
        let sink = &mut Sink { visit: &mut visit, count: 0, outcome: Ok(()) };
        let mut labels: Vec<_> = self.label_ids().collect();
        labels.sort_by_key(|&id| self.label_order(id));
        let mut numbers = vec![0; labels.len()];
        labels.iter().zip(1..).for_each(|(id, number)| numbers[id.index()] = number);
        let mut lines: Vec<_> = self.lines.iter().collect();
        lines.sort_by_key(|(line, _)| (numbers[line.label.index()], line.offset));
        let lines: Vec<_> = lines.into_iter().map(|(&line, record)| (self.subscripts(line), record)).collect();

        if detail == Detail::Full {
            self.write_extras(sink, &labels, &lines);
            tree::write(sink, &self.tree, &numbers);
        }
        self.write_gtm(sink, &labels, &lines);
        if detail == Detail::Full {
            let seal = Seal { nodes: sink.count + 1, lines: self.lines_run() };
            sink.set(&[ABOUT.into()], seal.to_value());
        }
        sink.outcome.clone()
    }

    /// The sum of the line counts.
    pub fn lines_run(&self) -> u64 {
        total(self.lines.values().map(|record| record.tally.count))
    }

    fn subscripts(&self, line: Line) -> [Value; 3] {
        let (routine, label) = self.label_order(line.label);
        [Value::from(routine).to_subscript(), Value::from(label).to_subscript(), i64::from(line.offset).into()]
    }

    fn write_gtm(&self, sink: &mut Sink, labels: &[LabelId], lines: &[NamedLine]) {
        if self.labels.values().all(|tally| tally.count == 0)
            && lines.iter().all(|(_, record)| record.tally.count == 0 && record.passes() == 0)
        {
            return;
        }
        sink.set(&[CHILDREN.into()], joined(&microseconds(self.run.children)[..3]));
        sink.set(&[RUN.into()], joined(&microseconds(self.run.process)[..3]));
        let mut lines = lines.iter().peekable();
        for &label in labels {
            let name = self.subscripts(Line { label, offset: 0 });
            write_tally(sink, &name[..2], self.labels[label.index()]);
            while let Some((subscripts, record)) = lines.next_if(|(subscripts, _)| subscripts[..2] == name[..2]) {
                write_tally(sink, subscripts, record.tally);
                for (&passes, level) in record.loops.iter().zip(1_usize..).filter(|&(&passes, _)| passes > 0) {
                    sink.set(&[&subscripts[..], &[FOR_LOOP.into(), level.into()]].concat(), joined(&[passes]));
                }
            }
        }
    }

    fn write_extras(&self, sink: &mut Sink, labels: &[LabelId], lines: &[NamedLine]) {
        write_run(sink, &self.run);
        lines.iter().for_each(|line| write_branches(sink, line));
        lines.iter().for_each(|line| write_globals(sink, line));
        if !self.tree.nodes.is_empty() {
            for (&id, number) in labels.iter().zip(1_usize..) {
                let (routine, label) = self.label_order(id);
                sink.set(&[LABEL.into(), number.into()], format!("{label}^{routine}"));
            }
        }
        marks_to_nodes(&self.marks, |subscripts, value| sink.set(subscripts, value));
        if let Some(samples) = &self.samples {
            samples.to_nodes(|subscripts, value| sink.set(subscripts, value));
        }
        self.write_sources(sink);
        lines.iter().for_each(|line| write_texts(sink, line));
    }

    fn write_sources(&self, sink: &mut Sink) {
        let mut routines: Vec<_> = self.routines.iter().filter(|(_, routine)| !routine.source.is_empty()).collect();
        routines.sort_by_key(|&(name, _)| name);
        let mut place = Vec::new();
        for (name, routine) in routines {
            let mut subscripts = [SOURCE.into(), Value::from(name.as_str()).to_subscript(), Value::EMPTY];
            sink.set(&subscripts[..2], routine.path.as_str());
            for (source, number) in routine.source.iter().zip(1_usize..) {
                place.clear();
                place.extend_from_slice(self.label(source.line.label).name.as_bytes());
                place.push(b':');
                let facts = [source.line.offset.into(), source.has_code.into(), source.branches.into()];
                push_numbers(&mut place, b':', &facts);
                subscripts[2] = number.into();
                sink.set(&subscripts, Value::from_parts(&[&place, b":", clipped(&source.text)]));
            }
        }
    }
}

fn clipped(text: &[u8]) -> &[u8] {
    &text[..text.len().min(LONGEST_TEXT)]
}

/// User, system, their total, and elapsed, each to the nearest microsecond.
fn microseconds(cost: Cost) -> [u64; 4] {
    let [user, system, elapsed] = [cost.user, cost.system, cost.elapsed].map(|time| time.saturating_add(500) / 1000);
    [user, system, user + system, elapsed]
}

fn write_tally(sink: &mut Sink, subscripts: &[Value], tally: Tally) {
    if tally.count > 0 {
        let [user, system, cpu, elapsed] = microseconds(tally.cost);
        sink.set(subscripts, joined(&[tally.count, user, system, cpu, elapsed]));
    }
}

fn write_run(sink: &mut Sink, run: &Run) {
    let facts = [
        ("clock", Some(run.clock.name().into())),
        ("command", Some(Value::from_bytes(clipped(run.command.as_bytes())))),
        ("date", run.date.as_deref().map(Value::from)),
        ("overhead", Some(joined(&[run.overhead]))),
        ("pid", run.pid.map(|pid| i64::from(pid).into())),
    ];
    for (name, value) in facts.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        sink.set(&[ABOUT.into(), name.into()], value);
    }
}

fn write_branches(sink: &mut Sink, (line, record): &NamedLine) {
    if record.branches.iter().any(|branch| branch.taken > 0 || branch.skipped > 0) {
        let mut text = Vec::new();
        for branch in &record.branches {
            text.push(b' ');
            push_numbers(&mut text, b':', &[branch.taken, branch.skipped]);
        }
        sink.set(&[&[BRANCH.into()], &line[..]].concat(), Value::from_bytes(&text[1..]));
    }
}

fn write_globals(sink: &mut Sink, (line, record): &NamedLine) {
    for (name, global) in &record.globals {
        let subscripts = [&[GLOBAL.into()], &line[..], &[name.as_str().into()]].concat();
        sink.set(&subscripts, joined(&[global.reads, global.writes, global.kills]));
    }
}

fn write_texts(sink: &mut Sink, (line, record): &NamedLine) {
    let mut texts: Vec<_> = record.texts.iter().collect();
    texts.sort();
    for (((kind, text), count), number) in texts.into_iter().zip(1_usize..) {
        let value = Value::from_parts(&[format!("{count}:{}:", kind.name()).as_bytes(), clipped(text)]);
        sink.set(&[&[TEXT.into()], &line[..], &[number.into()]].concat(), value);
    }
}
