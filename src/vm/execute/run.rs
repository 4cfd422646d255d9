//! What steps are written in: reading operands and storing a result.
//!
//! A step is compiled in several modes. In all but `FULL` it calls no function: where it would have to, it stops with
//! `Retry`, and is run again in full. So **a step changes nothing until it is past all that can retry.**
//! QUIT alone may have begun on work that it will do in any case.

use std::hint::cold_path;
use std::mem::{self, ManuallyDrop};

use crate::builtins;
use crate::compile::code::Pc;
use crate::compile::op::Slot;
use crate::error::{Error, Result};
use crate::value::{Number, Value};
use crate::vm::{Hooks, Vm};

pub type Mode = u8;
pub const FULL: Mode = 0;
pub const QUICK: Mode = 1;
/// As `QUICK`, and the result is carried to the next step instead of being stored.
pub const GIVING: Mode = 2;

/// The sides of an operator.
pub const LEFT: usize = 0;
pub const RIGHT: usize = 1;

/// Why a step does not fall through.
pub enum Stop {
    Jumped,
    Retry,
    /// It ran code that may have gone anywhere, or changed the way that the VM runs.
    Left,
    Failed(Error),
}

impl From<Error> for Stop {
    #[inline(always)]
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

pub type Flow<T = ()> = Result<T, Stop>;

/// One instruction, being run. The fields after `next` are constants in each handler, so they cost nothing.
pub struct Run<'vm, H, const TRACING: bool, const MODE: Mode> {
    pub vm: &'vm mut Vm<H>,
    pub at: Pc,
    /// Where control goes from here.
    pub next: Pc,
    /// The operands that need not be read from their slots, by side. They own no buffer.
    pub known: [Option<ManuallyDrop<Value>>; 2],
    /// The right operand, if it is a constant that is a `Value::word`.
    pub word: Option<u32>,
    /// That of the right operand, if it is a constant divisor.
    pub reciprocal: Option<u64>,
    /// How many actuals and live temporaries a call has, if that is known.
    pub shape: Option<(usize, u16)>,
    /// The result, in the mode `GIVING`.
    pub given: Option<ManuallyDrop<Value>>,
}

impl<'vm, H: Hooks, const TRACING: bool, const MODE: Mode> Run<'vm, H, TRACING, MODE> {
    #[inline(always)]
    pub fn new(vm: &'vm mut Vm<H>, at: Pc) -> Self {
        Run { vm, at, next: at.next(), known: [None, None], word: None, shape: None, reciprocal: None, given: None }
    }

    /// The run of the next instruction, with what this one gave.
    #[inline(always)]
    pub fn pass_on(self, side: usize) -> Run<'vm, H, TRACING, QUICK> {
        let mut next = Run::new(self.vm, self.next);
        next.known[side] = self.given;
        next
    }

    /// What follows is not part of the quick case.
    #[inline(always)]
    pub fn slowly(&self) -> Flow {
        if MODE == FULL {
            return Ok(());
        }
        cold_path();
        Err(Stop::Retry)
    }

    #[inline(always)]
    pub fn slowly_if(&self, is_rare: bool) -> Flow {
        if is_rare { self.slowly() } else { Ok(()) }
    }

    /// The quick answer, or else the slow one.
    #[inline(always)]
    pub fn or_slowly<T>(&self, quick: Option<T>, slow: impl FnOnce(&Vm<H>) -> Result<T>) -> Flow<T> {
        match quick {
            Some(answer) => Ok(answer),
            None => {
                self.slowly()?;
                Ok(slow(self.vm)?)
            }
        }
    }

    /// Looks at the two operands. Choosing references first would keep the known ones out of registers.
    #[inline(always)]
    pub fn with_operands<T>(&self, a: Slot, b: Slot, look: impl FnOnce(&Value, &Value) -> T) -> T {
        let locals = &self.vm.locals;
        match &self.known {
            [None, None] => look(locals.peek(a), locals.peek(b)),
            [None, Some(b)] => look(locals.peek(a), b),
            [Some(a), None] => look(a, locals.peek(b)),
            [Some(a), Some(b)] => look(a, b),
        }
    }

    #[inline(always)]
    pub fn ints(&self, a: Slot, b: Slot) -> Option<(i64, i64)> {
        self.with_operands(a, b, Value::as_ints)
    }

    #[inline(always)]
    pub fn read(&self, slot: Slot) -> Flow<&Value> {
        self.slowly_if(!self.vm.locals.peek(slot).is_defined())?;
        Ok(self.vm.locals.read(slot)?)
    }

    /// Looks at a value's text. The quick case is a value that is held as a string.
    #[inline(always)]
    pub fn with_text<T>(&self, slot: Slot, look: impl Fn(&Self, &[u8]) -> Flow<T>) -> Flow<T> {
        if let Some(bytes) = self.vm.locals.peek(slot).as_bytes() {
            return look(self, bytes);
        }
        self.slowly()?;
        look(self, self.vm.locals.read(slot)?.to_string_form().bytes())
    }

    #[inline(always)]
    pub fn byte(&self, text: Slot, position: Slot) -> Flow<Option<u8>> {
        self.with_text(text, |run, bytes| Ok(builtins::byte_at(bytes, run.int(position)?)))
    }

    #[inline(always)]
    pub fn int(&self, slot: Slot) -> Flow<i64> {
        self.or_slowly(self.vm.locals.peek(slot).as_int(), |vm| vm.locals.int(slot))
    }

    #[inline(always)]
    pub fn number(&self, slot: Slot) -> Flow<Number> {
        self.or_slowly(self.vm.locals.peek(slot).as_number(), |vm| vm.number(slot))
    }

    #[inline(always)]
    pub fn truth(&self, slot: Slot) -> Flow<bool> {
        self.or_slowly(self.with_operands(slot, slot, |value, _| value.quick_truth()), |vm| vm.truth(slot))
    }

    #[inline(always)]
    pub fn equals(&self, a: Slot, b: Slot) -> Flow<bool> {
        if let Some(word) = self.word {
            let quick = self.with_operands(a, a, |a, _| a.is_defined().then(|| a.is_word(word)));
            return self.or_slowly(quick, |vm| vm.equals(a, b));
        }
        self.or_slowly(self.with_operands(a, b, Value::quick_equals), |vm| vm.equals(a, b))
    }

    #[inline(always)]
    pub fn less(&self, a: Slot, b: Slot) -> Flow<bool> {
        self.or_slowly(self.ints(a, b).map(|(a, b)| a < b), |vm| vm.less(a, b))
    }

    /// Stores the result. Unless the step is slow by now, the value owns no buffer.
    #[inline(always)]
    pub fn put(&mut self, dst: Slot, value: impl Into<Value>) -> Flow {
        let value = ManuallyDrop::new(value.into());
        self.slowly_if(MODE != GIVING && self.vm.locals.peek(dst).is_long())?;
        self.overwrite(dst, ManuallyDrop::into_inner(value));
        Ok(())
    }

    /// Stores a copy of the value that `find` gives as the result.
    #[inline(always)]
    pub fn copy(&mut self, dst: Slot, find: impl FnOnce(&Self) -> Flow<&Value>) -> Flow {
        let value = find(self)?;
        self.slowly_if(if MODE == GIVING { value.is_long() } else { self.vm.locals.peek(dst).is_long() })?;
        self.overwrite(dst, value.clone());
        Ok(())
    }

    /// In a quick case, the old value has been found to own no buffer.
    #[inline(always)]
    pub fn overwrite(&mut self, dst: Slot, value: Value) {
        match MODE {
            FULL => self.vm.locals.set(dst, value),
            GIVING => self.given = Some(ManuallyDrop::new(value)),
            _ => mem::forget(mem::replace(&mut self.vm.locals.node_mut(dst).value, value)),
        }
    }
}
