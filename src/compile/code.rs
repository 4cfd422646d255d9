//! Finished code, and the program counter: a pointer, because an index and its bounds check cost every dispatch.
//!
//! Two things keep a `Pc` valid. Code ends with an instruction that does not fall through and has every jump checked,
//! so a `Pc` that is followed never leaves it. And code outlives every `Pc` into it: routines are never dropped, and a
//! text is dropped only while another is being compiled, and only if no frame and no transaction holds it.

use std::cell::Cell;
use std::ptr::NonNull;

use super::op::{Jump, Op};

/// The native code that runs an instruction on the machine `M`, and goes on from there. It gives the instruction that
/// it stopped at, if that is because it has no handler yet.
pub type Handler<M = ()> = fn(machine: &mut M, at: Pc) -> Option<Pc>;

/// The unit of a `Jump`, in bytes: the largest by which an address can be scaled for nothing.
const WORD: usize = 8;
const _: () = assert!(size_of::<Instruction>() == 8 * WORD);

#[derive(Debug)]
#[repr(C)]
struct Instruction {
    op: Op,
    /// For an untraced run and for a traced one. The VM chooses each when it first gets here.
    handlers: [Cell<Handler>; 2],
    literal: Literal,
}

/// What the VM has noted of a constant operand, if the handlers take it from here.
#[derive(Debug, Default)]
pub struct Literal {
    pub value: Cell<u32>,
    pub reciprocal: Cell<u64>,
}

#[derive(Debug, Default)]
pub struct Code(Box<[Instruction]>);

impl Code {
    /// Each jump comes as a number that `position` turns into the index of its target.
    pub fn new(ops: Vec<Op>, position: impl Fn(Jump) -> usize) -> Code {
        assert!(matches!(ops.last(), Some(Op::Quit | Op::Jump { .. })), "control cannot run off the end");
        let length = ops.len();
        let link = |(index, mut op): (usize, Op)| {
            for jump in op.jumps_mut() {
                let target = position(*jump);
                assert!(target < length, "a jump stays within the code");
                let words = (target as isize - index as isize - 1) * (size_of::<Instruction>() / WORD) as isize;
                *jump = Jump(words.try_into().expect("code takes less than 16 GiB"));
            }
            let unprepared: Handler = |_, at| Some(at);
            Instruction { op, handlers: [Cell::new(unprepared), Cell::new(unprepared)], literal: Literal::default() }
        };
        Code(ops.into_iter().enumerate().map(link).collect())
    }

    pub fn at(&self, index: usize) -> Pc {
        assert!(index < self.0.len());
        // SAFETY: the index is within the slice.
        Pc(unsafe { NonNull::from(&*self.0).cast::<Instruction>().add(index) })
    }

    /// Roughly how many bytes it takes.
    pub fn weight(&self) -> usize {
        size_of_val(&*self.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Pc(NonNull<Instruction>);

impl Pc {
    /// Where the first frame returns to. The process ends instead of following it.
    pub fn nowhere() -> Pc {
        Pc(NonNull::dangling())
    }

    #[inline(always)]
    fn instruction<'code>(self) -> &'code Instruction {
        // SAFETY: see the module's header.
        unsafe { self.0.as_ref() }
    }

    /// The instruction, which stays valid for as long as it is being run.
    #[inline(always)]
    pub fn op<'code>(self) -> &'code Op {
        &self.instruction().op
    }

    #[inline(always)]
    pub fn handler<'code>(self, tracing: bool) -> &'code Cell<Handler> {
        &self.instruction().handlers[usize::from(tracing)]
    }

    #[inline(always)]
    pub fn literal<'code>(self) -> &'code Literal {
        &self.instruction().literal
    }

    #[inline(always)]
    pub fn next(self) -> Pc {
        // SAFETY: one past the last instruction is still in bounds for `add`.
        Pc(unsafe { self.0.add(1) })
    }

    /// Where a jump of the instruction before this one leads.
    #[inline(always)]
    pub fn after(self, Jump(words): Jump) -> Pc {
        // SAFETY: `Code::new` checked the jump against the code that it is in.
        Pc(unsafe { self.0.byte_offset(words as isize * WORD as isize) })
    }
}
