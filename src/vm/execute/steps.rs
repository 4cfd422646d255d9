//! What each instruction does. One whose operands have a common shape may have a step of its own for that.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::slice;

use super::run::{Flow, LEFT, Mode, Run};
use crate::compile::op::{Op, Place, Root};
use crate::syntax::tree::Operator;
use crate::value::{Number, Value};
use crate::vm::Hooks;
use crate::vm::frames::{Kind, Link};
use crate::vm::operators::integers;

pub trait Step {
    const TRAITS: Traits;
    /// The step that takes over when the quick case fails.
    type Plain: Step;
    fn run<H: Hooks, const TRACING: bool, const MODE: Mode>(run: &mut Run<H, TRACING, MODE>) -> Flow;
}

/// Which handlers are built for a step. They multiply, so only common steps have many.
pub type Traits = u16;
/// It is first tried in a mode that makes no calls.
pub const HAS_QUICK_CASE: Traits = 1;
/// It has a handler for each step that `FOLLOWS`.
pub const LEADS: Traits = 1 << 1;
pub const FOLLOWS: Traits = 1 << 2;
/// Its quick case can hand its result to a step that takes it as that operand.
pub const GIVES: Traits = 1 << 3;
pub const TAKES_LEFT: Traits = 1 << 4;
pub const TAKES_RIGHT: Traits = 1 << 5;
/// It is also built as a `Literal`.
pub const LITERAL_LEFT: Traits = 1 << 6;
pub const LITERAL_RIGHT: Traits = 1 << 7;
/// It is also built as a `Word`.
pub const WORD: Traits = 1 << 8;
/// As a `Literal`, it needs the reciprocal too.
pub const DIVIDES: Traits = 1 << 9;
/// Its quick case may lead to code that has run before.
pub const LOOPS: Traits = 1 << 10;

const SLOW: Traits = 0;
const QUICK: Traits = HAS_QUICK_CASE;
const SIMPLE: Traits = QUICK | LEADS;
const SOURCE: Traits = SIMPLE | GIVES;
const ARITHMETIC: Traits = SOURCE | TAKES_LEFT | LITERAL_RIGHT;
const TEST: Traits = SIMPLE | FOLLOWS | TAKES_LEFT;
const TRANSFER: Traits = QUICK | FOLLOWS | LOOPS;

/// `S`, where the operand on that side is a small constant, which the instruction holds.
pub struct Literal<S, const SIDE: usize>(PhantomData<S>);

impl<S: Step, const SIDE: usize> Step for Literal<S, SIDE> {
    const TRAITS: Traits = S::TRAITS & !(if SIDE == LEFT { TAKES_LEFT } else { TAKES_RIGHT });
    type Plain = S;

    #[inline(always)]
    fn run<H: Hooks, const TRACING: bool, const MODE: Mode>(run: &mut Run<H, TRACING, MODE>) -> Flow {
        run.known[SIDE] = Some(ManuallyDrop::new(Value::small_int(run.at.literal().value.get().into())));
        run.reciprocal = (S::TRAITS & DIVIDES != 0).then(|| run.at.literal().reciprocal.get());
        S::run(run)
    }
}

/// `S`, where the right operand is a constant that the instruction holds as a `Value::word`.
pub struct Word<S>(PhantomData<S>);

impl<S: Step> Step for Word<S> {
    const TRAITS: Traits = S::TRAITS;
    type Plain = S;

    #[inline(always)]
    fn run<H: Hooks, const TRACING: bool, const MODE: Mode>(run: &mut Run<H, TRACING, MODE>) -> Flow {
        run.word = Some(run.at.literal().value.get());
        S::run(run)
    }
}

/// Does something with a step's type.
pub trait Visitor {
    type Output;
    fn visit<S: Step>(self) -> Self::Output;
}

/// Declares a type for each step, and `visit`. As in a `match`, an instruction's step is the first that fits it.
macro_rules! steps {
    (|$run:ident| $($name:ident($traits:expr): $op:pat $(if $guard:expr)? => $body:expr,)*) => {
        $(
            pub struct $name;

            impl Step for $name {
                const TRAITS: Traits = $traits;
                type Plain = Self;

                #[inline(always)]
                #[allow(unused_variables, reason = "some operands serve only to choose the step")]
                fn run<H: Hooks, const TRACING: bool, const MODE: Mode>($run: &mut Run<H, TRACING, MODE>) -> Flow {
                    // SAFETY: a handler runs only the steps that `visit` found by these patterns, in code that never
                    // changes.
                    let $op = *$run.at.op() else { unsafe { std::hint::unreachable_unchecked() } };
                    $body
                }
            }
        )*

        #[allow(unused_variables, reason = "most operands are only for the step itself")]
        pub fn visit<V: Visitor>(op: &Op, visitor: V) -> V::Output {
            match *op {
                $($op $(if $guard)? => visitor.visit::<$name>(),)*
            }
        }
    };
}

steps! { |run|
    Line(QUICK): Op::Line { id } => run.start_line(id),
    Move(SIMPLE): Op::Move { dst, src } => run.copy(dst, |run| run.read(src)),

    Plus(SIMPLE): Op::Plus { dst, src } => run.put(dst, run.number(src)?),
    Minus(QUICK): Op::Minus { dst, src } => run.put(dst, run.number(src)?.negated()),
    Truth(QUICK): Op::Truth { negated, dst, src } => run.put(dst, run.truth(src)? != negated),
    Add(ARITHMETIC | TAKES_RIGHT): Op::Add { dst, a, b } => run.calculate([dst, a, b], integers::add, Number::plus),
    Subtract(ARITHMETIC | TAKES_RIGHT): Op::Subtract { dst, a, b } => {
        run.calculate([dst, a, b], |a, b| integers::add(a, -b), Number::minus)
    },
    Multiply(ARITHMETIC): Op::Multiply { dst, a, b } => {
        run.calculate([dst, a, b], integers::multiply, Number::times)
    },
    IntDivide(ARITHMETIC | DIVIDES): Op::IntDivide { dst, a, b } => {
        let reciprocal = run.reciprocal;
        run.calculate([dst, a, b], |a, b| integers::divide(a, b, reciprocal), Number::int_divided_by)
    },
    Modulo(ARITHMETIC | DIVIDES): Op::Modulo { dst, a, b } => {
        let reciprocal = run.reciprocal;
        run.calculate([dst, a, b], |a, b| integers::modulo(a, b, reciprocal), Number::modulo)
    },
    Divide(SLOW): Op::Divide { dst, a, b } => Ok(run.vm.arithmetic(dst, a, b, Number::divided_by)?),
    Power(SLOW): Op::Power { dst, a, b } => Ok(run.vm.arithmetic(dst, a, b, Number::power)?),
    Equals(SIMPLE | WORD): Op::Equals { negated, dst, a, b } => run.put(dst, run.equals(a, b)? != negated),
    Less(QUICK): Op::Less { negated, dst, a, b } => run.put(dst, run.less(a, b)? != negated),
    Logic(QUICK): Op::Relation { operator: operator @ (Operator::And | Operator::Or), negated, dst, a, b } => {
        let (a, b) = (run.truth(a)?, run.truth(b)?);
        run.put(dst, if operator == Operator::And { a & b } else { a | b } != negated)
    },
    Relation(LEADS): Op::Relation { operator, negated, dst, a, b } => {
        run.put(dst, run.vm.text_relation(operator, a, b)? != negated)
    },
    Matches(LEADS): Op::Matches { negated, dst, text, ref pattern } => {
        run.put(dst, run.vm.matches(text, pattern)? != negated)
    },
    MatchesText(SLOW): Op::MatchesText { negated, dst, text, pattern } => {
        let matches = run.vm.matches_indirectly(text, pattern)?;
        run.put(dst, matches != negated)
    },
    Concat(SIMPLE): Op::Concat { dst, a, b } => run.concat(dst, a, b),
    Join(SLOW): Op::Join { dst, ref parts } => Ok(run.vm.join(dst, parts)?),

    Piece(LEADS): Op::Piece { dst, text, delimiter, first, last } => {
        Ok(run.vm.piece(dst, text, delimiter, first, last)?)
    },
    CountPieces(SLOW): Op::CountPieces { dst, text, delimiter } => Ok(run.vm.count_pieces(dst, text, delimiter)?),
    Character(SOURCE): Op::Extract { dst, text, first, last } if first == last => {
        run.put(dst, run.byte(text, first)?.map_or(Value::EMPTY, Value::from_byte))
    },
    Extract(SLOW): Op::Extract { dst, text, first, last } => Ok(run.vm.extract(dst, text, first, last)?),
    Length(SOURCE): Op::Length { dst, text } => {
        run.put(dst, Value::small_int(run.with_text(text, |_, bytes| Ok(bytes.len() as i64))?))
    },
    Ascii(SOURCE): Op::Ascii { dst, text, position } => {
        run.put(dst, Value::small_int(run.byte(text, position)?.map_or(-1, i64::from)))
    },
    Builtin(SLOW): Op::Builtin { dst, function, ref arguments } => Ok(run.vm.builtin(dst, function, arguments)?),
    Special(SLOW): Op::Special { dst, variable } => {
        run.vm.read_special(dst, variable);
        Ok(())
    },

    GetElement(SOURCE): Op::GetElement { dst, array, key } => run.copy(dst, |run| run.element(array, key)),
    SetElement(SIMPLE): Op::SetElement { array, key, src } => run.set_element(array, key, src),
    Get(SLOW): Op::Get { dst, ref place } => Ok(run.vm.get(dst, place)?),
    GetVariable(SOURCE):
    Op::GetOrEmpty { keep_undefined, dst, place: Place { root: Root::Local(local), ref subscripts } }
    if subscripts.is_empty() => {
        if keep_undefined || run.vm.locals.peek(local).is_defined() {
            run.copy(dst, |run| Ok(run.vm.locals.peek(local)))
        } else {
            run.put(dst, Value::EMPTY)
        }
    },
    GetOrEmpty(SLOW): Op::GetOrEmpty { keep_undefined, dst, ref place } => {
        Ok(run.vm.get_or_empty(dst, place, keep_undefined)?)
    },
    Default(QUICK): Op::Default { dst, found, default } => {
        run.copy(dst, |run| run.read(if run.vm.locals.peek(found).is_defined() { found } else { default }))
    },
    Set(SLOW): Op::Set { src, ref place } => Ok(run.vm.set(place, src)?),
    Splice(SLOW): Op::Splice(ref splice) => Ok(run.vm.splice(splice)?),
    DataOfVariable(SOURCE):
    Op::Data { dst, place: Place { root: Root::Local(local), ref subscripts } } if subscripts.is_empty() => {
        run.put(dst, Value::small_int(run.vm.locals.node(local).data().into()))
    },
    Data(LEADS): Op::Data { dst, ref place } => Ok(run.vm.data(dst, place)?),
    Order(LEADS): Op::Order { forward, dst, ref place } => Ok(run.vm.order(dst, place, forward)?),
    Query(SLOW): Op::Query { dst, ref place } => Ok(run.vm.query(dst, place)?),
    Increment(SLOW): Op::Increment { amount, ref place } => Ok(run.vm.increment(place, amount)?),
    KillVariable(SLOW): Op::Kill { place: Place { root: Root::Local(local), ref subscripts } }
    if subscripts.is_empty() => {
        run.vm.locals.node_mut(local).clear();
        Ok(())
    },
    Kill(SLOW): Op::Kill { ref place } => Ok(run.vm.kill(place)?),
    New(SIMPLE): Op::New { ref local } => run.hide(slice::from_ref(local)),
    NewEach(SIMPLE): Op::NewEach { ref locals } => run.hide(locals),
    Write(SLOW): Op::Write { src } => Ok(run.vm.write(src)?),

    JumpBack(QUICK | LOOPS): Op::Jump { to } if to.0 < 0 => run.jump(to),
    Jump(QUICK | FOLLOWS): Op::Jump { to } => run.jump(to),
    IfTrue(TEST): Op::IfTrue { src, ref branch } => run.branch(branch, run.truth(src)?),
    IfEquals(TEST | WORD | LITERAL_RIGHT): Op::IfEquals { a, b, ref branch } => run.branch(branch, run.equals(a, b)?),
    IfLess(TEST | TAKES_RIGHT | LITERAL_LEFT | LITERAL_RIGHT): Op::IfLess { a, b, ref branch } => run.branch(branch, run.less(a, b)?),
    IfTest(QUICK): Op::IfTest { ref branch } => run.branch(branch, run.vm.test),
    Pass(TRANSFER): Op::Pass { id, body } => {
        run.pass(id)?;
        run.jump(body)
    },
    ForFirst(QUICK): Op::ForFirst { ref counted, exit } => run.first_pass(counted, exit),
    ForNext(TRANSFER | LITERAL_RIGHT): Op::ForNext { ref counted, body } => run.next_pass(counted, body),
    Switch(QUICK | LOOPS): Op::Switch { selector, ref targets } => run.jump(targets[run.int(selector)? as usize]),
    DoNone(QUICK): Op::Do { live, ref call } if call.actuals.is_empty() => run.call(call, Some(0), Link::new(Kind::Do, run.next, live)),
    DoOne(QUICK): Op::Do { live, ref call } if call.actuals.len() == 1 => run.call(call, Some(1), Link::new(Kind::Do, run.next, live)),
    DoTwo(QUICK): Op::Do { live, ref call } if call.actuals.len() == 2 => run.call(call, Some(2), Link::new(Kind::Do, run.next, live)),
    DoThree(QUICK): Op::Do { live, ref call } if call.actuals.len() == 3 => run.call(call, Some(3), Link::new(Kind::Do, run.next, live)),
    Do(QUICK): Op::Do { live, ref call } => run.call(call, None, Link::new(Kind::Do, run.next, live)),
    ExtrinsicNone(QUICK): Op::Extrinsic { live, dst, ref call } if call.actuals.is_empty() => {
        run.call(call, Some(0), Link::extrinsic(run.next, live, dst))
    },
    ExtrinsicOne(QUICK): Op::Extrinsic { live, dst, ref call } if call.actuals.len() == 1 => {
        run.call(call, Some(1), Link::extrinsic(run.next, live, dst))
    },
    ExtrinsicTwo(QUICK): Op::Extrinsic { live, dst, ref call } if call.actuals.len() == 2 => {
        run.call(call, Some(2), Link::extrinsic(run.next, live, dst))
    },
    ExtrinsicThree(QUICK): Op::Extrinsic { live, dst, ref call } if call.actuals.len() == 3 => {
        run.call(call, Some(3), Link::extrinsic(run.next, live, dst))
    },
    Extrinsic(QUICK): Op::Extrinsic { live, dst, ref call } => run.call(call, None, Link::extrinsic(run.next, live, dst)),
    Block(FOLLOWS | QUICK): Op::Block { live, to } => run.block(live, to),
    Quit(QUICK | FOLLOWS): Op::Quit => run.quit(),
    QuitWith(FOLLOWS): Op::QuitWith { src } => run.quit_with(src),
    Indirect(SLOW): Op::Indirect { live, kind, dst, text } => run.leave(|vm| vm.indirect(kind, text, live, dst)),
    Yield(SLOW): Op::Yield { src } => run.leave(|vm| vm.yield_value(src)),
    YieldPlace(SLOW): Op::YieldPlace { ref place } => run.leave(|vm| vm.yield_place(place)),
    System(SLOW): Op::System(ref system) => run.leave(|vm| vm.system(system)),
}
