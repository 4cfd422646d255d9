//! What steps are written in.
//!
//! A step is compiled in several modes. In all but `FULL` it calls no function: where it would have to, it stops with
//! `Retry`, and is run again in full. So **a step changes nothing until it is past all that can retry.**

use std::hint::cold_path;
use std::mem::{self, ManuallyDrop};

use crate::builtins;
use crate::compile::code::Pc;
use crate::compile::op::{Call, Counted, Decision, Jump, LineId, LoopId, Outcome, Slot};
use crate::error::{Error, Result};
use crate::os::attention;
use crate::value::{Number, Value};
use crate::vm::frames::{Kind, Link};
use crate::vm::operators::integers;
use crate::vm::{Hooks, Vm};

pub type Mode = u8;
pub const FULL: Mode = 0;
pub const QUICK: Mode = 1;
/// Quick, and the result is carried to the next step instead of being stored.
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

/// One instruction, being run.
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
    /// The result, in the mode `GIVING`.
    pub given: Option<ManuallyDrop<Value>>,
}

impl<'vm, H: Hooks, const TRACING: bool, const MODE: Mode> Run<'vm, H, TRACING, MODE> {
    #[inline(always)]
    pub fn new(vm: &'vm mut Vm<H>, at: Pc) -> Self {
        Run { vm, at, next: at.next(), known: [None, None], word: None, reciprocal: None, given: None }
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
    fn or_slowly<T>(&self, quick: Option<T>, slow: impl FnOnce(&Vm<H>) -> Result<T>) -> Flow<T> {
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
    fn with_operands<T>(&self, a: Slot, b: Slot, look: impl FnOnce(&Value, &Value) -> T) -> T {
        let locals = &self.vm.locals;
        match &self.known {
            [None, None] => look(locals.peek(a), locals.peek(b)),
            [None, Some(b)] => look(locals.peek(a), b),
            [Some(a), None] => look(a, locals.peek(b)),
            [Some(a), Some(b)] => look(a, b),
        }
    }

    #[inline(always)]
    fn ints(&self, a: Slot, b: Slot) -> Option<(i64, i64)> {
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
    fn overwrite(&mut self, dst: Slot, value: Value) {
        match MODE {
            FULL => self.vm.locals.set(dst, value),
            GIVING => self.given = Some(ManuallyDrop::new(value)),
            _ => mem::forget(mem::replace(&mut self.vm.locals.node_mut(dst).value, value)),
        }
    }

    #[inline(always)]
    pub fn calculate(
        &mut self,
        [dst, a, b]: [Slot; 3],
        on_integers: impl FnOnce(i64, i64) -> Option<i64>,
        on_numbers: impl FnOnce(Number, Number) -> Result<Number>,
    ) -> Flow {
        if let Some((a, b)) = self.ints(a, b)
            && let Some(result) = on_integers(a, b)
        {
            return self.put(dst, Value::small_int(result));
        }
        self.slowly()?;
        Ok(self.vm.arithmetic(dst, a, b, on_numbers)?)
    }

    #[inline(always)]
    pub fn concat(&mut self, dst: Slot, a: Slot, b: Slot) -> Flow {
        if let Some(joined) = self.with_operands(a, b, Value::concat_short) {
            return self.put(dst, joined);
        }
        if dst == a
            && let Some((byte, 1)) = self.vm.locals.peek(b).packed()
            && self.vm.locals.node_mut(dst).value.append_bytes_in_place(&[byte as u8])
        {
            return Ok(());
        }
        self.slowly()?;
        Ok(self.vm.concat(dst, a, b)?)
    }

    #[inline(always)]
    pub fn element(&self, array: Slot, key: Slot) -> Flow<&Value> {
        let (node, subscript) = (self.vm.locals.node(array), self.vm.locals.peek(key));
        match node.child_in_run(subscript) {
            Some(child) if child.value.is_defined() => Ok(&child.value),
            _ => {
                self.slowly()?;
                Ok(self.vm.element(array, key)?)
            }
        }
    }

    #[inline(always)]
    pub fn set_element(&mut self, array: Slot, key: Slot, src: Slot) -> Flow {
        let (subscript, value) = (self.vm.locals.peek(key), self.vm.locals.peek(src));
        if let Some(subscript) = subscript.as_int()
            && let Some(value) = value.copy_if_plain()
            && self.vm.locals.node_mut(array).overwrite_in_run(subscript, value)
        {
            return Ok(());
        }
        self.slowly()?;
        Ok(self.vm.set_element(array, key, src)?)
    }

    /// NEW.
    #[inline(always)]
    pub fn hide(&mut self, locals: &[Slot]) -> Flow {
        self.slowly_if(!self.vm.locals.can_hide(locals.len()) || self.vm.has_many_news())?;
        self.vm.check_height()?;
        self.vm.locals.hide_each(locals);
        Ok(())
    }

    #[inline(always)]
    pub fn poll(&mut self) -> Flow {
        if attention::is_pending() {
            cold_path();
            self.slowly()?;
            self.vm.attend()?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn start_line(&mut self, id: LineId) -> Flow {
        self.poll()?;
        if TRACING && !self.vm.hooks.count_line(id) {
            self.slowly()?;
            self.vm.hooks.line(self.vm.line, id);
        }
        self.vm.line = id;
        Ok(())
    }

    #[inline(always)]
    pub fn jump(&mut self, to: Jump) -> Flow {
        self.go_to(self.next.after(to))
    }

    #[inline(always)]
    pub fn go_to(&mut self, next: Pc) -> Flow {
        self.next = next;
        Err(Stop::Jumped)
    }

    #[inline(always)]
    pub fn branch(&mut self, decision: &Decision, comparison: bool) -> Flow {
        let mut decide = |outcome: &Outcome| {
            if let Some(test) = outcome.test {
                self.vm.test = test;
            }
            if TRACING && let Some(condition) = outcome.condition {
                self.vm.hooks.branch(decision.id, condition);
            }
        };
        if comparison == decision.jumps_on {
            decide(&decision.on_jump);
            self.jump(decision.to)
        } else {
            decide(&decision.otherwise);
            Ok(())
        }
    }

    /// A FOR begins its body.
    #[inline(always)]
    pub fn pass(&mut self, id: LoopId) -> Flow {
        self.poll()?;
        if TRACING && (id.is_in_text() || !self.vm.hooks.count_pass(id.number())) {
            self.slowly()?;
            self.vm.tell_of_pass(id);
        }
        Ok(())
    }

    /// If all is small integers: a FOR's variable, stepped or not, unless that is past the limit.
    #[inline(always)]
    fn integer_in_range(&self, counted: &Counted, is_stepped: bool) -> Option<Option<i64>> {
        let (value, step) = self.ints(counted.variable, counted.step)?;
        let value = if is_stepped { value + step } else { value };
        let Some(limit) = counted.limit else { return integers::small(value).map(|_| Some(value)) };
        let limit = self.vm.locals.peek(limit).as_int()?;
        // If it is within the limit, it lies between two small integers.
        if step < 0 {
            cold_path();
            return Some((value >= limit).then_some(value));
        }
        Some((value <= limit).then_some(value))
    }

    #[inline(always)]
    pub fn first_pass(&mut self, counted: &Counted, exit: Jump) -> Flow {
        let quick = self.integer_in_range(counted, false).map(|value| value.is_some());
        if self.or_slowly(quick, |vm| vm.is_within_limit(counted))? { self.pass(counted.id) } else { self.jump(exit) }
    }

    #[inline(always)]
    pub fn next_pass(&mut self, counted: &Counted, body: Jump) -> Flow {
        match self.integer_in_range(counted, true) {
            Some(None) => return Ok(()),
            Some(Some(next)) => {
                self.pass(counted.id)?;
                self.overwrite(counted.variable, Value::small_int(next));
            }
            None => {
                self.slowly()?;
                if !self.vm.step(counted)? {
                    return Ok(());
                }
                self.pass(counted.id)?;
            }
        }
        self.jump(body)
    }

    /// Whether QUIT has only to pop the top frame, which is of a kind that `is_expected`.
    #[inline(always)]
    fn is_plain_quit(&self, is_expected: impl FnOnce(Kind) -> bool) -> bool {
        self.vm.frames.len() > self.vm.guarded_depth && is_expected(self.vm.top().kind)
    }

    #[inline(always)]
    pub fn block(&mut self, live: u16, to: Jump) -> Flow {
        let link = Link::new(Kind::Block, self.next, live);
        if !self.vm.push_quickly(link, &[], &[]) {
            self.slowly()?;
            self.vm.check_depth()?;
            self.vm.push(link);
        }
        self.jump(to)
    }

    /// DO or `$$` with this many actuals. The quick case is a call that has been linked, with nothing rare to do.
    #[inline(always)]
    pub fn call(&mut self, call: &Call, count: Option<usize>, link: Link) -> Flow {
        if MODE != FULL
            && let Some(actuals) = call.actuals.get(..count.unwrap_or(call.actuals.len()))
            && !attention::is_pending()
            && let Some(first) = self.vm.call_quickly::<TRACING>(call, actuals, link)
        {
            return self.go_to(first);
        }
        self.slowly()?;
        let first = self.vm.call::<TRACING>(call, link)?;
        self.go_to(first)
    }

    #[inline(always)]
    pub fn quit(&mut self) -> Flow {
        self.poll()?;
        if MODE != FULL {
            let resume = self.vm.pop_quickly::<TRACING>();
            self.slowly_if(resume.is_none())?;
            return self.go_to(resume.unwrap_or(self.next));
        }
        if !self.is_plain_quit(|kind| matches!(kind, Kind::Do | Kind::Block)) {
            cold_path();
            return self.leave(|vm| vm.quit(None));
        }
        let next = self.vm.pop_level::<TRACING>().resume;
        self.go_to(next)
    }

    #[inline(always)]
    pub fn quit_with(&mut self, src: Slot) -> Flow {
        self.poll()?;
        let value = self.read(src)?.clone();
        if !self.is_plain_quit(|kind| kind == Kind::Extrinsic) {
            cold_path();
            return self.leave(|vm| vm.quit_with(value));
        }
        let frame = self.vm.pop_level::<TRACING>();
        self.vm.locals.set(frame.result, value);
        self.go_to(frame.resume)
    }

    /// Runs code that may go anywhere, end the process, or start or stop tracing.
    #[inline(always)]
    pub fn leave(&mut self, work: impl FnOnce(&mut Vm<H>) -> Result<()>) -> Flow {
        self.vm.pc = self.next;
        work(self.vm)?;
        if self.vm.tracing == TRACING && self.vm.ending.is_none() { self.go_to(self.vm.pc) } else { Err(Stop::Left) }
    }
}
