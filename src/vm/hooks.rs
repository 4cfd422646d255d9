//! What the VM tells whoever watches it.
//!
//! The counting hooks are called only while `is_tracing`. Each handler is compiled once with them and once without, so
//! an untraced run pays nothing for them.

use super::Program;
use super::frames::Frame;
use crate::compile::op::{BranchId, LineId};
use crate::compile::{Text, TextKind};
use crate::error::Result;
use crate::os::attention::Reasons;
use crate::store::Store;
use crate::value::{Number, Value};

/// What a reference does to a global.
#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
    Kill,
}

/// The calls that are open, and the line that is running.
#[derive(Clone, Copy)]
pub struct Stack<'a> {
    frames: &'a [Frame],
    pub line: LineId,
}

impl<'a> Stack<'a> {
    pub(super) fn new(frames: &'a [Frame], line: LineId) -> Stack<'a> {
        Stack { frames, line }
    }

    /// The line at which each open call stands, outermost first: the site of the next call, or the running line.
    pub fn lines(self) -> impl Iterator<Item = LineId> + 'a {
        let sites = self.frames.iter().filter(|frame| frame.kind.is_call()).map(|frame| frame.line);
        // The first call was made from no line.
        sites.chain([self.line]).skip(1)
    }
}

/// The parts of the VM that hooks may use.
pub struct Machine<'a> {
    pub store: &'a mut Store,
    pub program: &'a Program,
    pub stack: Stack<'a>,
}

/// In each hook, `from` or `line` is the line that was running until now.
pub trait Hooks {
    /// The program has been found, and its first call is about to be made.
    fn begin(&mut self, machine: Machine) -> Result<()>;
    /// The process is ending, and its calls have ended.
    fn finish(&mut self, machine: Machine) -> Result<()>;
    /// `ZGOTO 0:entry`: the process starts afresh.
    fn start_afresh(&mut self, machine: Machine) -> Result<()>;
    /// A VIEW command with its keyword in upper case; false if that is not for the hooks.
    fn view(&mut self, keyword: &[u8], parameters: &[Value], machine: Machine) -> Result<bool>;
    /// The attention flag was raised, perhaps for the hooks. The stack is as it was then.
    fn attend(&mut self, reasons: Reasons, machine: Machine);
    /// The program may have gained routines.
    fn linked(&mut self, program: &Program);
    fn is_tracing(&self) -> bool;

    /// Control arrives at the start of a line.
    fn line(&mut self, from: LineId, to: LineId);
    /// Does all that `line` would, if that is only counting, and says whether it did. It makes no calls.
    fn count_line(&mut self, to: LineId) -> bool;
    /// DO with an argument, or `$$`. `to` is the first line that will count.
    fn call(&mut self, from: LineId, to: LineId);
    /// A call ends, in whatever way, and control returns into the middle of `to`.
    fn end_call(&mut self, from: LineId, to: LineId);
    /// Control returns into the middle of `to` within one call: after a block, or at a restart.
    fn resume(&mut self, from: LineId, to: LineId);
    /// Whether `resume` would do nothing.
    fn ignores_resume(&self, to: LineId) -> bool;
    /// A FOR begins its body.
    fn pass(&mut self, line: LineId, number: u32);
    /// As `count_line`, for `pass`.
    fn count_pass(&mut self, number: u32) -> bool;
    /// `pass`, for a FOR in a text, which numbers its own.
    fn text_pass(&mut self, line: LineId, text: &Text, number: u32);
    fn branch(&mut self, id: BranchId, condition: bool);
    fn global(&mut self, line: LineId, name: &Value, access: Access);
    /// XECUTE or indirection runs a text.
    fn text(&mut self, line: LineId, kind: TextKind, text: &Text);
    /// Name indirection names a node whose subscripts are all literals, so there is no text to run.
    fn literal_reference(&mut self, line: LineId, name: &[u8], depth: usize);
    fn hang(&mut self, line: LineId, seconds: Number);
}
