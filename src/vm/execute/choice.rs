//! Choosing an instruction's handler, by its step, its constants and the instruction after it.
//!
//! The code itself never changes, and the second instruction of a pair keeps a handler of its own. So a jump may land
//! on it, and a pair that meets a rare case can run as two.

use std::marker::PhantomData;

use super::handlers::{Alone, Chain, Feed, StartingLine};
use super::run::{LEFT, RIGHT};
use super::step::*;
use super::steps::{Do, Extrinsic, Visitor, visit};
use crate::compile::code::{Handler, Pc};
use crate::compile::op::{Op, Slot};
use crate::value::Value;
use crate::vm::locals::Locals;
use crate::vm::{Hooks, Vm, integers};

pub fn choose<H: Hooks, const TRACING: bool>(at: Pc, locals: &Locals) -> Handler<Vm<H>> {
    let starts_line = matches!(at.op(), Op::Line { .. });
    let at = if starts_line { at.next() } else { at };
    let first = First::<H, TRACING> { at, locals, starts_line, hooks: PhantomData };
    // Calls are taken first, because the compiler's work grows with the square of the forms that a visitor sees.
    match at.op() {
        Op::Do { live, call } => first.call::<Do>(call.actuals.len(), *live),
        Op::Extrinsic { live, call, .. } => first.call::<Extrinsic>(call.actuals.len(), *live),
        _ => visit_step(at, locals, first),
    }
}

fn visit_step<V: Visitor>(at: Pc, locals: &Locals, visitor: V) -> V::Output {
    visit(at.op(), NoticeConstant { at, locals, visitor })
}

/// Passes a step on, as a `Literal` or a `Word` if it can be one.
struct NoticeConstant<'a, V> {
    at: Pc,
    locals: &'a Locals,
    visitor: V,
}

impl<V: Visitor> Visitor for NoticeConstant<'_, V> {
    type Output = V::Output;

    /// Here and below, the `const` tests keep handlers from being compiled that could never be chosen.
    fn visit<S: Step>(self) -> V::Output {
        let NoticeConstant { at, locals, visitor } = self;
        if const { S::TRAITS & LITERAL_RIGHT != 0 }
            && note(at, locals, RIGHT, small)
            && (S::TRAITS & DIVIDES == 0 || note_reciprocal(at))
        {
            visitor.visit::<Literal<S, RIGHT>>()
        } else if const { S::TRAITS & LITERAL_LEFT != 0 } && note(at, locals, LEFT, small) {
            visitor.visit::<Literal<S, LEFT>>()
        } else if const { S::TRAITS & WORD != 0 } && note(at, locals, RIGHT, Value::word) {
            visitor.visit::<Word<S>>()
        } else {
            visitor.visit::<S>()
        }
    }
}

/// Puts that operand in the instruction, if it is a constant that `encode` takes.
fn note(at: Pc, locals: &Locals, side: usize, encode: fn(&Value) -> Option<u32>) -> bool {
    let constant = Some(operands(at.op())[side]).filter(|&slot| locals.is_constant(slot));
    constant.and_then(|slot| encode(locals.peek(slot))).map(|value| at.literal().value.set(value)).is_some()
}

fn note_reciprocal(at: Pc) -> bool {
    integers::reciprocal(at.literal().value.get()).map(|reciprocal| at.literal().reciprocal.set(reciprocal)).is_some()
}

fn small(value: &Value) -> Option<u32> {
    value.as_int()?.try_into().ok()
}

/// The first instruction that does any work.
struct First<'a, H, const TRACING: bool> {
    at: Pc,
    locals: &'a Locals,
    starts_line: bool,
    hooks: PhantomData<H>,
}

impl<H: Hooks, const TRACING: bool> First<'_, H, TRACING> {
    fn handler<C: Chain>(&self) -> Handler<Vm<H>> {
        if self.starts_line { StartingLine::<C>::handle::<H, TRACING> } else { C::handle::<H, TRACING> }
    }

    fn call<S: Step>(&self, actuals: usize, live: u16) -> Handler<Vm<H>> {
        match (actuals, live) {
            (0, 0) => self.handler::<Alone<Shaped<S, 0, 0>>>(),
            (0, 1) => self.handler::<Alone<Shaped<S, 0, 1>>>(),
            (1, 0) => self.handler::<Alone<Shaped<S, 1, 0>>>(),
            (1, 1) => self.handler::<Alone<Shaped<S, 1, 1>>>(),
            (2, 0) => self.handler::<Alone<Shaped<S, 2, 0>>>(),
            (2, 1) => self.handler::<Alone<Shaped<S, 2, 1>>>(),
            (3, 0) => self.handler::<Alone<Shaped<S, 3, 0>>>(),
            (3, 1) => self.handler::<Alone<Shaped<S, 3, 1>>>(),
            (4, 0) => self.handler::<Alone<Shaped<S, 4, 0>>>(),
            (4, 1) => self.handler::<Alone<Shaped<S, 4, 1>>>(),
            _ => self.handler::<Alone<S>>(),
        }
    }
}

impl<H: Hooks, const TRACING: bool> Visitor for First<'_, H, TRACING> {
    type Output = Handler<Vm<H>>;

    fn visit<S: Step>(self) -> Self::Output {
        if const { S::TRAITS & WANTS_INTEGERS != 0 } && has_other_operand(self.at.op(), self.locals, Slot::NOTHING) {
            return self.handler::<S::Fallback>();
        }
        if const { S::TRAITS & GIVES != 0 }
            && let Some(pair) = visit_step(self.at.next(), self.locals, Second::<H, TRACING, S>(&self, PhantomData))
        {
            return pair;
        }
        self.handler::<Alone<S>>()
    }
}

/// The instruction after one whose step is `Giver`.
struct Second<'a, H, const TRACING: bool, Giver>(&'a First<'a, H, TRACING>, PhantomData<Giver>);

impl<H: Hooks, const TRACING: bool, Giver: Step> Visitor for Second<'_, H, TRACING, Giver> {
    type Output = Option<Handler<Vm<H>>>;

    fn visit<S: Step>(self) -> Self::Output {
        let Second(first, _) = self;
        if const { S::TRAITS & WANTS_INTEGERS != 0 }
            && has_other_operand(first.at.next().op(), first.locals, result(first.at.op()))
        {
            None
        } else if const { can_feed(Giver::TRAITS, S::TRAITS, TAKES_LEFT) } && feeds(first.at, LEFT) {
            Some(first.handler::<Feed<Giver, S, LEFT>>())
        } else if const { can_feed(Giver::TRAITS, S::TRAITS, TAKES_RIGHT) } && feeds(first.at, RIGHT) {
            Some(first.handler::<Feed<Giver, S, RIGHT>>())
        } else {
            None
        }
    }
}

/// Whether an operand, other than `fed`, holds something that is not an integer. What an instruction meets the first
/// time it mostly meets again, so its quick case is then not worth trying.
fn has_other_operand(op: &Op, locals: &Locals, fed: Slot) -> bool {
    let is_other = |value: &Value| value.is_defined() && value.as_int().is_none();
    operands(op).into_iter().any(|slot| slot != fed && is_other(locals.peek(slot)))
}

/// Whether the result of this instruction serves only as that operand of the next.
fn feeds(at: Pc, side: usize) -> bool {
    let dst = result(at.op());
    dst.is_temporary() && operands(at.next().op())[side] == dst
}

/// Where a step that `GIVES` puts its result.
fn result(op: &Op) -> Slot {
    match *op {
        Op::Add { dst, .. }
        | Op::Subtract { dst, .. }
        | Op::Multiply { dst, .. }
        | Op::IntDivide { dst, .. }
        | Op::Modulo { dst, .. }
        | Op::Relation { dst, .. }
        | Op::Matches { dst, .. }
        | Op::Piece { dst, .. }
        | Op::Extract { dst, .. }
        | Op::Length { dst, .. }
        | Op::Ascii { dst, .. }
        | Op::GetElement { dst, .. }
        | Op::GetOrEmpty { dst, .. }
        | Op::Data { dst, .. } => dst,
        _ => unreachable!("its step gives nothing"),
    }
}

/// The operands that a choice looks at. The compiler never reads a temporary that can be fed twice, or again after.
fn operands(op: &Op) -> [Slot; 2] {
    match *op {
        Op::Add { a, b, .. }
        | Op::Subtract { a, b, .. }
        | Op::Multiply { a, b, .. }
        | Op::IntDivide { a, b, .. }
        | Op::Modulo { a, b, .. }
        | Op::Equals { a, b, .. }
        | Op::IfEquals { a, b, .. }
        | Op::IfLess { a, b, .. } => [a, b],
        Op::IfTrue { src, .. } => [src, Slot::NOTHING],
        Op::GetElement { key, .. } | Op::SetElement { key, .. } => [Slot::NOTHING, key],
        Op::Move { src, .. } => [Slot::NOTHING, src],
        Op::ForNext { counted, .. } => [Slot::NOTHING, counted.step],
        _ => unreachable!("its step takes nothing"),
    }
}
