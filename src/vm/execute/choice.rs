//! Choosing an instruction's handler, by its step and by that of the instruction after it.
//!
//! The code itself never changes, and the second instruction keeps a handler of its own. So a jump may land on it, and
//! a pair that meets a rare case can run as two.

use std::marker::PhantomData;

use super::handlers::{Chain, Feed, Then};
use super::run::{LEFT, RIGHT};
use super::steps::{
    self, DIVIDES, FOLLOWS, GIVES, LEADS, LITERAL_LEFT, LITERAL_RIGHT, Literal, Step, TAKES_LEFT, TAKES_RIGHT, Visitor,
    WORD, Word, visit,
};
use crate::compile::code::{Handler, Pc};
use crate::compile::op::{Op, Slot};
use crate::value::Value;
use crate::vm::locals::Locals;
use crate::vm::operators::integers;
use crate::vm::{Hooks, Vm};

pub fn choose<H: Hooks, const TRACING: bool>(at: Pc, locals: &Locals) -> Handler<Vm<H>> {
    let starts_line = matches!(at.op(), Op::Line { .. });
    let at = if starts_line { at.next() } else { at };
    visit_step(at, locals, First::<H, TRACING> { at, locals, starts_line, hooks: PhantomData })
}

fn visit_step<V: Visitor>(at: Pc, locals: &Locals, visitor: V) -> V::Output {
    visit(at.op(), NoticeLiteral { at, locals, visitor })
}

/// Passes a step on, as a `Literal` if it can be one.
struct NoticeLiteral<'a, V> {
    at: Pc,
    locals: &'a Locals,
    visitor: V,
}

impl<V> NoticeLiteral<'_, V> {
    /// Whether that operand is a constant that the instruction can hold, as it then does.
    fn notes(&self, side: usize, encode: fn(&Value) -> Option<u32>) -> bool {
        let constant = operands(self.at.op())[side].filter(|&slot| self.locals.is_constant(slot));
        let literal = constant.and_then(|slot| encode(self.locals.peek(slot)));
        literal.inspect(|&literal| self.at.literal().value.set(literal)).is_some()
    }

    /// Whether the constant that it has noted has a reciprocal, which it then notes too.
    fn notes_reciprocal(&self) -> bool {
        let literal = self.at.literal();
        integers::reciprocal(literal.value.get()).inspect(|&reciprocal| literal.reciprocal.set(reciprocal)).is_some()
    }
}

fn small(value: &Value) -> Option<u32> {
    value.as_int()?.try_into().ok()
}

impl<V: Visitor> Visitor for NoticeLiteral<'_, V> {
    type Output = V::Output;

    #[inline(always)]
    fn visit<S: Step>(self) -> V::Output {
        if const { S::TRAITS & LITERAL_RIGHT != 0 }
            && self.notes(RIGHT, small)
            && (S::TRAITS & DIVIDES == 0 || self.notes_reciprocal())
        {
            self.visitor.visit::<Literal<S, RIGHT>>()
        } else if const { S::TRAITS & LITERAL_LEFT != 0 } && self.notes(LEFT, small) {
            self.visitor.visit::<Literal<S, LEFT>>()
        } else if const { S::TRAITS & WORD != 0 } && self.notes(RIGHT, Value::word) {
            self.visitor.visit::<Word<S>>()
        } else {
            self.visitor.visit::<S>()
        }
    }
}

/// The first instruction that does any work.
struct First<'a, H, const TRACING: bool> {
    at: Pc,
    locals: &'a Locals,
    starts_line: bool,
    hooks: PhantomData<H>,
}

impl<H: Hooks, const TRACING: bool> First<'_, H, TRACING> {
    fn handler<C: Chain>(self) -> Handler<Vm<H>> {
        if self.starts_line { Then::<steps::Line, C>::handle::<H, TRACING> } else { C::handle::<H, TRACING> }
    }
}

impl<H: Hooks, const TRACING: bool> Visitor for First<'_, H, TRACING> {
    type Output = Handler<Vm<H>>;

    fn visit<S: Step>(self) -> Self::Output {
        if const { S::TRAITS & LEADS != 0 } {
            visit_step(self.at.next(), self.locals, Second::<H, TRACING, S>(self, PhantomData))
        } else {
            self.handler::<Then<S>>()
        }
    }
}

/// The instruction after one whose step is `Leader`.
struct Second<'a, H, const TRACING: bool, Leader>(First<'a, H, TRACING>, PhantomData<Leader>);

impl<H: Hooks, const TRACING: bool, Leader: Step> Visitor for Second<'_, H, TRACING, Leader> {
    type Output = Handler<Vm<H>>;

    /// The tests of constants keep a handler from being compiled for every pair.
    #[inline(always)]
    fn visit<S: Step>(self) -> Self::Output {
        let Second(first, _) = self;
        if const { Leader::TRAITS & GIVES != 0 && S::TRAITS & TAKES_LEFT != 0 } && feeds(first.at, LEFT) {
            first.handler::<Feed<Leader, S, LEFT>>()
        } else if const { Leader::TRAITS & GIVES != 0 && S::TRAITS & TAKES_RIGHT != 0 } && feeds(first.at, RIGHT) {
            first.handler::<Feed<Leader, S, RIGHT>>()
        } else if const { S::TRAITS & FOLLOWS != 0 } {
            first.handler::<Then<Leader, Then<S>>>()
        } else {
            first.handler::<Then<Leader>>()
        }
    }
}

/// Whether the result of this instruction serves only as that operand of the next.
fn feeds(at: Pc, side: usize) -> bool {
    result(at.op()).is_some_and(|dst| dst.is_temporary() && operands(at.next().op())[side] == Some(dst))
}

/// Where a step that `GIVES` puts its result.
fn result(op: &Op) -> Option<Slot> {
    match *op {
        Op::Add { dst, .. }
        | Op::Subtract { dst, .. }
        | Op::Multiply { dst, .. }
        | Op::IntDivide { dst, .. }
        | Op::Modulo { dst, .. }
        | Op::Extract { dst, .. }
        | Op::Length { dst, .. }
        | Op::Ascii { dst, .. }
        | Op::GetElement { dst, .. }
        | Op::GetOrEmpty { dst, .. }
        | Op::Data { dst, .. } => Some(dst),
        _ => None,
    }
}

/// The operands that may be fed or be literals. The compiler never reads a temporary twice in these, or again after them.
fn operands(op: &Op) -> [Option<Slot>; 2] {
    match *op {
        Op::Add { a, b, .. }
        | Op::Subtract { a, b, .. }
        | Op::Multiply { a, b, .. }
        | Op::IntDivide { a, b, .. }
        | Op::Modulo { a, b, .. }
        | Op::Equals { a, b, .. }
        | Op::IfEquals { a, b, .. }
        | Op::IfLess { a, b, .. } => [Some(a), Some(b)],
        Op::IfTrue { src, .. } => [Some(src), None],
        Op::ForNext { counted, .. } => [None, Some(counted.step)],
        _ => [None; 2],
    }
}
