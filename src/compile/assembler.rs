//! The compiler's state: the instructions so far, their labels, and the temporaries in use.

use std::cell::Cell;

use super::op::{BranchId, Entry, Jump, LoopId, Op, Slot, System, TEMPORARIES, Target, UNCOUNTED};
use super::{Numbering, Symbols, code};
use crate::error::{Code, Error};
use crate::syntax::tree::SyntaxError;
use crate::value::Value;

/// Where the commands being compiled go when they leave their line or their FOR.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// Where a false IF goes.
    pub end: Jump,
    /// Where QUIT goes, inside a FOR.
    pub loop_exit: Option<Jump>,
    /// Where the argumentless DO goes, if a block follows the line.
    pub block: Option<Jump>,
}

pub(super) struct Compiler<'s> {
    symbols: &'s mut dyn Symbols,
    ops: Vec<Op>,
    /// Until `finish`, a `Jump` is an index in here.
    labels: Vec<usize>,
    constants: Vec<Slot>,
    /// How many temporaries hold something that is still needed.
    pub live: u32,
    /// How many enclosing operands are being compiled twice: see `short_circuit`.
    pub doubled: u32,
    /// The next numbers for branches and loops.
    pub numbering: Numbering,
    /// Text has no lines of its own, and its labels are those of whichever routine runs it.
    pub in_text: bool,
    /// The labels of the routine's lines that GOTO can reach by name.
    pub named_lines: rustc_hash::FxHashMap<Box<str>, Jump>,
}

/// Finished code.
pub(super) struct Assembly {
    pub code: code::Code,
    pub constants: Vec<Slot>,
    labels: Vec<usize>,
}

impl Assembly {
    pub fn position(&self, label: Jump) -> usize {
        self.labels[label.0 as usize]
    }
}

impl<'s> Compiler<'s> {
    pub fn new(symbols: &'s mut dyn Symbols, numbering: Numbering, in_text: bool) -> Compiler<'s> {
        let (ops, labels, constants, named_lines) = Default::default();
        Compiler { symbols, ops, labels, constants, live: 0, doubled: 0, numbering, in_text, named_lines }
    }

    pub fn finish(mut self) -> Assembly {
        self.emit(Op::Quit);
        // A jump to a jump goes straight on. Only forward, so that this ends, and every loop keeps its jump back.
        let mut onward: Vec<usize> = (0..self.ops.len()).collect();
        for (index, op) in self.ops.iter().enumerate().rev() {
            if let Op::Jump { to } = op
                && let Some(&target) = onward.get(self.labels[to.0 as usize]).filter(|&&target| target > index)
            {
                onward[index] = target;
            }
        }
        let code = code::Code::new(self.ops, |label| onward[self.labels[label.0 as usize]]);
        Assembly { code, constants: self.constants, labels: self.labels }
    }

    pub fn emit(&mut self, op: Op) {
        self.ops.push(op);
    }

    pub fn system(&mut self, system: System) {
        self.emit(Op::System(Box::new(system)));
    }

    pub fn fail(&mut self, code: Code, text: impl Into<String>) {
        self.system(System::Fail(Error::new(code, text)));
    }

    pub fn invalid(&mut self, error: &SyntaxError) {
        self.system(System::Fail(syntax_error(error)));
    }

    pub fn label(&mut self) -> Jump {
        self.labels.push(usize::MAX);
        Jump(self.labels.len() as i32 - 1)
    }

    pub fn place_label(&mut self, label: Jump) {
        self.labels[label.0 as usize] = self.ops.len();
    }

    pub fn local(&mut self, name: &str) -> Slot {
        self.symbols.local(name.as_bytes())
    }

    pub fn constant(&mut self, value: impl Into<Value>) -> Slot {
        let slot = self.symbols.constant(value.into());
        self.constants.push(slot);
        slot
    }

    /// The first temporary that is not live. Code that computes a value may use it too, until it writes that value.
    pub fn next_temporary(&self) -> Slot {
        assert!(self.live < TEMPORARIES, "a line within the limit needs fewer temporaries");
        Slot(self.live)
    }

    /// Keeps what `fill` puts in the next temporary, until the enclosing `scoped` ends.
    pub fn hold(&mut self, fill: impl FnOnce(&mut Self, Slot)) -> Slot {
        let temporary = self.next_temporary();
        self.scoped(|compiler| fill(compiler, temporary));
        self.live += 1;
        temporary
    }

    /// Frees the temporaries that `work` holds, once it is done.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let live = self.live;
        let result = work(self);
        self.live = live;
        result
    }

    pub fn live(&self) -> u16 {
        self.live as u16
    }

    pub fn next_branch(&mut self) -> BranchId {
        if self.in_text {
            return UNCOUNTED;
        }
        self.numbering.branches += 1;
        self.numbering.branches - 1
    }

    pub fn next_loop(&mut self) -> LoopId {
        self.numbering.loops += 1;
        LoopId::new(self.numbering.loops - 1, self.in_text)
    }

    pub fn target(&self, entry: Entry, is_literal: bool) -> Target {
        Target {
            entry,
            is_literal,
            is_fixed: is_literal && (entry.routine.is_some() || !self.in_text),
            linked: Cell::default(),
        }
    }
}

pub(super) fn syntax_error(error: &SyntaxError) -> Error {
    Error::new(error.code, format!("{} (column {})", error.message, error.column + 1))
}
