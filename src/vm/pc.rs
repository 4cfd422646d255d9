//! The program counter: a pointer to an instruction, because an index and its bounds check cost every dispatch.
//!
//! Two things keep it valid. The assembler ends all code with a QUIT and checks every jump, so a `Pc` that is followed
//! never leaves its code. And code outlives every `Pc` into it: routines are never dropped, and a text is dropped only
//! while another is being compiled, and only if no frame and no transaction holds it.

use std::ptr::NonNull;

use crate::compile::op::{Jump, Op};

#[derive(Clone, Copy)]
pub struct Pc(NonNull<Op>);

impl Pc {
    pub fn at(ops: &[Op], index: usize) -> Pc {
        assert!(index < ops.len());
        // SAFETY: the index is within the slice.
        Pc(unsafe { NonNull::from(ops).cast::<Op>().add(index) })
    }

    /// Where the first frame returns to. The process ends instead of following it.
    pub fn nowhere() -> Pc {
        Pc(NonNull::dangling())
    }

    /// The instruction, which stays valid for as long as it is being run.
    #[inline(always)]
    pub fn fetch<'code>(&mut self) -> &'code Op {
        // SAFETY: see the module's header. One past the last instruction is still in bounds for `add`.
        unsafe {
            let op = self.0.as_ref();
            self.0 = self.0.add(1);
            op
        }
    }

    #[inline(always)]
    pub fn peek<'code>(mut self) -> &'code Op {
        self.fetch()
    }

    #[inline(always)]
    pub fn jump(&mut self, Jump(offset): Jump) {
        // SAFETY: the assembler checked the jump against the code that it was fetched from.
        self.0 = unsafe { self.0.offset(offset as isize) };
    }
}
