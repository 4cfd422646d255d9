//! A compiled routine: its code, and what the VM and the profilers need to know of each line.

use std::ops::Range;
use std::path::PathBuf;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::Symbols;
use super::assembler::{Compiler, Scope};
use super::code::Code;
use super::op::{BranchId, Entrance, Jump, LineId, Op, Slot, System, UNCOUNTED};
use crate::syntax::source::Source;
use crate::syntax::{self, tree::Line};

/// The next free number for each thing that is numbered across routines.
#[derive(Clone, Copy)]
pub struct Numbering {
    pub lines: LineId,
    pub branches: BranchId,
    pub loops: u32,
}

impl Default for Numbering {
    fn default() -> Numbering {
        Numbering { lines: 0, branches: UNCOUNTED + 1, loops: 0 }
    }
}

pub struct Routine {
    pub name: String,
    /// Its file; none if it is built in or was given on the command line.
    pub path: Option<PathBuf>,
    pub source: Source,
    pub first_line: LineId,
    /// One for each source line.
    pub lines: Vec<LineInfo>,
    pub code: Code,
    /// The index of the line where `^routine` begins: as in GT.M, past any comments above its first label.
    entry: usize,
    /// The index of each label's line, and whether only this routine may use it.
    labels: FxHashMap<Box<[u8]>, (usize, bool)>,
}

pub struct LineInfo {
    /// The index of its first instruction.
    pub start: usize,
    /// Its own label, unless that is a local one.
    pub label: Option<Box<str>>,
    /// The index of the nearest line at or above it that has such a label.
    pub owner: Option<usize>,
    /// Routines are never dropped, so calls may keep this.
    pub formals: Option<&'static [Slot]>,
    /// Whether it has a command or a formal list.
    pub has_code: bool,
    pub branches: Range<BranchId>,
}

impl Routine {
    pub fn compile(
        name: String,
        path: Option<PathBuf>,
        source: Source,
        symbols: &mut dyn Symbols,
        numbering: &mut Numbering,
    ) -> Routine {
        let arena = Bump::new();
        let parsed = syntax::parse_routine(&arena, &source);

        let mut compiler = Compiler::new(symbols, *numbering, false);
        let starts: Vec<Jump> = parsed.iter().map(|_| compiler.label()).collect();
        let mut labels = FxHashMap::<Box<[u8]>, (usize, bool)>::default();
        for (index, label) in parsed.iter().enumerate().filter_map(|(index, line)| Some((index, line.label?))) {
            labels.entry(label.name.as_bytes().into()).or_insert((index, label.is_local));
            // GOTO has more to do at a formal list than to jump.
            if label.formals.is_none() && labels[label.name.as_bytes()].0 == index {
                compiler.named_lines.insert(label.name.into(), starts[index]);
            }
        }

        let first_line = numbering.lines;
        let mut lines = Vec::<LineInfo>::with_capacity(parsed.len());
        for (index, (line, successor)) in parsed.iter().zip(successors(&parsed)).enumerate() {
            let first_branch = compiler.numbering.branches;
            compiler.line(&parsed, &starts, index, successor, first_line);
            let label = line.owning_label().map(Box::from);
            lines.push(LineInfo {
                start: 0,
                owner: if label.is_some() { Some(index) } else { lines.last().and_then(|above| above.owner) },
                label,
                formals: line
                    .formals()
                    .map(|names| &*Box::leak(names.iter().map(|name| compiler.local(name)).collect())),
                has_code: line.has_code(),
                branches: first_branch..compiler.numbering.branches,
            });
        }

        *numbering = Numbering { lines: first_line + lines.len() as LineId, ..compiler.numbering };
        let assembly = compiler.finish();
        for (line, start) in lines.iter_mut().zip(starts) {
            line.start = assembly.position(start);
        }
        let first = parsed.iter().position(|line| line.label.is_some() || line.has_code());
        let entry = first.filter(|&index| parsed[index].label.is_some()).unwrap_or(0);
        Routine { name, path, source, first_line, lines, code: assembly.code, entry, labels }
    }

    pub fn entrance(&self, index: usize) -> Entrance {
        let (line, pc) = (&self.lines[index], self.code.at(self.lines[index].start));
        let (mut at, formals) = (pc, line.formals.unwrap_or_default());
        // The code of an empty line is at most a jump over a block.
        while let Op::Jump { to } = *at.op() {
            at = at.next().after(to);
        }
        match *at.op() {
            Op::Line { id } => Entrance { pc, formals, first_counted: id, untraced_pc: at.next() },
            _ => Entrance { pc, formals, first_counted: self.first_line + index as LineId, untraced_pc: pc },
        }
    }

    pub fn entry_line(&self) -> LineId {
        self.first_line + self.entry as LineId
    }

    /// The index of a label's line. A local label is found only from inside the routine.
    pub fn find_label(&self, name: &[u8], from_inside: bool) -> Option<usize> {
        self.labels.get(name).filter(|&&(_, is_local)| from_inside || !is_local).map(|&(index, _)| index)
    }

    /// The label that a line belongs to, if any, and its offset from that or from the top of the routine.
    pub fn label_and_offset(&self, index: usize) -> (Option<&str>, usize) {
        match self.lines[index].owner {
            Some(owner) => (self.lines[owner].label.as_deref(), index - owner),
            None => (None, index + 1),
        }
    }

    /// `label+offset^routine`, as `$ZPOSITION` writes it.
    pub fn position(&self, index: usize) -> String {
        self.position_parts(index, &mut itoa::Buffer::new()).concat()
    }

    #[inline]
    pub fn position_parts<'a>(&'a self, index: usize, digits: &'a mut itoa::Buffer) -> [&'a str; 5] {
        let (label, offset) = self.label_and_offset(index);
        let offset = if offset == 0 { ["", ""] } else { ["+", digits.format(offset)] };
        [label.unwrap_or_default(), offset[0], offset[1], "^", &self.name]
    }
}

/// For each line, the index of the next one that is no deeper, or the number of lines.
fn successors(lines: &[Line]) -> Vec<usize> {
    let mut successors = vec![lines.len(); lines.len()];
    for index in (0..lines.len()).rev() {
        let mut next = index + 1;
        while lines.get(next).is_some_and(|line| line.level > lines[index].level) {
            next = successors[next];
        }
        successors[index] = next;
    }
    successors
}

impl Compiler<'_> {
    fn line(&mut self, lines: &[Line], starts: &[Jump], index: usize, successor: usize, first_line: LineId) {
        let (line, below) = (&lines[index], lines.get(index + 1));
        self.place_label(starts[index]);
        // An empty line counts only when it carries an implicit QUIT, or the error of falling into a formal list.
        if line.has_code() || below.is_none_or(|below| below.level < line.level || below.formals().is_some()) {
            self.emit(Op::Line { id: first_line + index as LineId });
        }
        let block = below.filter(|below| below.level > line.level).map(|_| starts[index + 1]);
        let end = self.label();
        self.commands(line.commands, Scope { end, loop_exit: None, block });
        self.place_label(end);
        match lines.get(successor) {
            Some(next) if next.level < line.level => self.emit(Op::Quit),
            Some(next) if next.formals().is_some() => {
                self.system(System::FallInto { line: first_line + successor as LineId - 1 });
            }
            Some(_) if successor == index + 1 => {}
            Some(_) => self.emit(Op::Jump { to: starts[successor] }),
            None => self.emit(Op::Quit),
        }
    }
}
