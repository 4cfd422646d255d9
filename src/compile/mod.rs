//! Turns syntax trees into bytecode: a whole routine when it is first called, or one text of XECUTE or indirection.
//!
//! Compiling a routine never fails. What is wrong with a line becomes an instruction that raises the error.

mod assembler;
pub mod code;
mod command;
mod condition;
mod control;
mod expression;
pub mod op;
mod routine;
mod system;
#[cfg(test)]
mod tests;
mod text;

pub use routine::{Numbering, Routine};
pub use text::{Text, TextKind};

use crate::value::Value;
use op::Slot;

/// Gives out the slots that instructions name.
pub trait Symbols {
    /// The slot of a local variable, the same for every use of the name.
    fn local(&mut self, name: &[u8]) -> Slot;
    /// A slot that holds `value`, until it has been released as often as it was asked for.
    fn constant(&mut self, value: Value) -> Slot;
}

/// Runs one level of a recursion over the tree, which nests as deep as a line is long.
fn descend<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 1 << 20, level)
}
