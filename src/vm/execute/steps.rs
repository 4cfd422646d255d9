//! What each instruction does. One whose operands have a common shape may have a step of its own for that.

use std::mem::ManuallyDrop;
use std::slice;

use super::handlers::InFull;
use super::run::{Flow, Mode, RIGHT, Run};
use super::step::*;
use crate::compile::op::{Counted, Op, Place, Root};
use crate::syntax::tree::Operator;
use crate::value::Value;
use crate::vm::Hooks;
use crate::vm::frames::{Kind, Link};

const SLOW: Traits = 0;
const SIMPLE: Traits = HAS_QUICK_CASE;
const SOURCE: Traits = SIMPLE | GIVES;
const TEXT_SOURCE: Traits = SOURCE | GIVES_TEXT;
const CONDITION: Traits = GIVES | GIVES_ONCE;
const ARITHMETIC: Traits = SOURCE | WANTS_INTEGERS | TAKES_LEFT | LITERAL_RIGHT;
const TEST: Traits = SIMPLE | TAKES_LEFT;
const TRUTH: Traits = TEST | TAKES_ANY_INTEGER;
const EQUALITY: Traits = TEST | TAKES_TEXT | WORD | LITERAL_RIGHT;
const ORDERING: Traits = TEST | WANTS_INTEGERS | TAKES_RIGHT | LITERAL_LEFT | LITERAL_RIGHT;
const TRANSFER: Traits = SIMPLE | LOOPS;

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
                type Fallback = InFull<Self>;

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
    Line(SIMPLE): Op::Line { id } => run.start_line(id),
    Move(SIMPLE | LITERAL_RIGHT): Op::Move { dst, src } => match run.known[RIGHT].take() {
        Some(literal) => run.put(dst, ManuallyDrop::into_inner(literal)),
        None => run.copy(dst, |run| run.read(src)),
    },

    Plus(SIMPLE): Op::Plus { dst, src } => run.put(dst, run.number(src)?),
    Minus(SIMPLE): Op::Minus { dst, src } => run.put(dst, run.number(src)?.negated()),
    Truth(SIMPLE): Op::Truth { negated, dst, src } => run.put(dst, run.truth(src)? != negated),
    Add(ARITHMETIC | TAKES_RIGHT): Op::Add { dst, a, b } => run.calculate(Operator::Add, dst, a, b),
    Subtract(ARITHMETIC | TAKES_RIGHT): Op::Subtract { dst, a, b } => run.calculate(Operator::Subtract, dst, a, b),
    Multiply(ARITHMETIC): Op::Multiply { dst, a, b } => run.calculate(Operator::Multiply, dst, a, b),
    IntDivide(ARITHMETIC | DIVIDES): Op::IntDivide { dst, a, b } => run.calculate(Operator::IntDivide, dst, a, b),
    Modulo(ARITHMETIC | DIVIDES): Op::Modulo { dst, a, b } => run.calculate(Operator::Modulo, dst, a, b),
    Divide(SLOW): Op::Divide { dst, a, b } => run.calculate(Operator::Divide, dst, a, b),
    Power(SLOW): Op::Power { dst, a, b } => run.calculate(Operator::Power, dst, a, b),
    Equals(SIMPLE | WORD): Op::Equals { negated, dst, a, b } => run.put(dst, run.equals(a, b)? != negated),
    Less(SIMPLE): Op::Less { negated, dst, a, b } => run.put(dst, run.less(a, b)? != negated),
    Logic(SIMPLE): Op::Relation { operator: operator @ (Operator::And | Operator::Or), negated, dst, a, b } => {
        let (a, b) = (run.truth(a)?, run.truth(b)?);
        run.put(dst, if operator == Operator::And { a & b } else { a | b } != negated)
    },
    Relation(CONDITION): Op::Relation { operator, negated, dst, a, b } => {
        run.put(dst, run.vm.text_relation(operator, a, b)? != negated)
    },
    Matches(CONDITION): Op::Matches { negated, dst, text, ref pattern } => {
        run.put(dst, run.vm.matches(text, pattern)? != negated)
    },
    MatchesText(SLOW): Op::MatchesText { negated, dst, text, pattern } => {
        let matches = run.vm.matches_indirectly(text, pattern)?;
        run.put(dst, matches != negated)
    },
    Concat(SIMPLE): Op::Concat { dst, a, b } => run.concat(dst, a, b),
    Join(SLOW): Op::Join { dst, ref parts } => Ok(run.vm.join(dst, parts)?),

    OnePiece(TEXT_SOURCE): Op::Piece { dst, text, delimiter, first, last } if first == last => {
        run.one_piece(dst, text, delimiter, first)
    },
    Piece(SLOW): Op::Piece { dst, text, delimiter, first, last } => {
        Ok(run.vm.piece(dst, text, delimiter, first, last)?)
    },
    CountPieces(SLOW): Op::CountPieces { dst, text, delimiter } => Ok(run.vm.count_pieces(dst, text, delimiter)?),
    Character(TEXT_SOURCE): Op::Extract { dst, text, first, last } if first == last => {
        run.put(dst, run.byte(text, first)?.map_or(Value::EMPTY, Value::from_byte))
    },
    Extract(SLOW): Op::Extract { dst, text, first, last } => Ok(run.vm.extract(dst, text, first, last)?),
    Length(SOURCE): Op::Length { dst, text } => {
        run.put(dst, Value::small_int(run.with_text(text, |_, bytes| Ok(bytes.len() as i64))?))
    },
    Ascii(SOURCE): Op::Ascii { dst, text, position } => {
        run.put(dst, Value::small_int(run.byte(text, position)?.map_or(-1, i64::from)))
    },
    BuiltinOfOne(SLOW): Op::Builtin { dst, function, ref arguments } if arguments.len() == 1 => {
        Ok(run.vm.builtin::<1>(dst, function, arguments)?)
    },
    BuiltinOfTwo(SLOW): Op::Builtin { dst, function, ref arguments } if arguments.len() == 2 => {
        Ok(run.vm.builtin::<2>(dst, function, arguments)?)
    },
    BuiltinOfThree(SLOW): Op::Builtin { dst, function, ref arguments } if arguments.len() == 3 => {
        Ok(run.vm.builtin::<3>(dst, function, arguments)?)
    },
    Builtin(SLOW): Op::Builtin { dst, function, ref arguments } => {
        Ok(run.vm.builtin_of_many(dst, function, arguments)?)
    },
    Special(SLOW): Op::Special { dst, variable } => {
        run.vm.read_special(dst, variable);
        Ok(())
    },

    GetElement(SOURCE | WANTS_INTEGERS): Op::GetElement { dst, array, key } => {
        run.copy(dst, |run| run.element(array, key))
    },
    SetElement(SIMPLE | WANTS_INTEGERS): Op::SetElement { array, key, src } => run.set_element(array, key, src),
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
    Default(SIMPLE): Op::Default { dst, found, default } => {
        run.copy(dst, |run| run.read(if run.vm.locals.peek(found).is_defined() { found } else { default }))
    },
    Set(SLOW): Op::Set { src, ref place } => Ok(run.vm.set(place, src)?),
    SpliceVariable(SLOW): Op::Splice(ref splice) if splice.variable().is_some() => Ok(run.vm.splice::<true>(splice)?),
    Splice(SLOW): Op::Splice(ref splice) => Ok(run.vm.splice::<false>(splice)?),
    DataOfVariable(SOURCE):
    Op::Data { dst, place: Place { root: Root::Local(local), ref subscripts } } if subscripts.is_empty() => {
        run.put(dst, Value::small_int(run.vm.locals.node(local).data().into()))
    },
    Data(CONDITION): Op::Data { dst, ref place } => {
        let data = run.vm.data(place)?;
        run.put(dst, Value::small_int(data.into()))
    },
    Order(SLOW): Op::Order { forward, dst, ref place } => Ok(run.vm.order(dst, place, forward)?),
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

    JumpBack(TRANSFER): Op::Jump { to } if to.0 < 0 => run.jump(to),
    Jump(SIMPLE): Op::Jump { to } => run.jump(to),
    GuardTrue(TRUTH): Op::IfTrue { src, ref branch } if !branch.sets_test() => run.guard(branch, run.truth(src)?),
    GuardEquals(EQUALITY): Op::IfEquals { a, b, ref branch } if !branch.sets_test() => {
        run.guard(branch, run.equals(a, b)?)
    },
    GuardLess(ORDERING): Op::IfLess { a, b, ref branch } if !branch.sets_test() => run.guard(branch, run.less(a, b)?),
    IfTrue(TRUTH): Op::IfTrue { src, ref branch } => run.branch(branch, run.truth(src)?),
    IfEquals(EQUALITY): Op::IfEquals { a, b, ref branch } => run.branch(branch, run.equals(a, b)?),
    IfLess(ORDERING): Op::IfLess { a, b, ref branch } => run.branch(branch, run.less(a, b)?),
    IfTest(SIMPLE): Op::IfTest { ref branch } => run.branch(branch, run.vm.test),
    Pass(TRANSFER): Op::Pass { id, body } => {
        run.pass(id)?;
        run.jump(body)
    },
    ForFirst(SIMPLE): Op::ForFirst { ref counted, exit } => run.first_pass(counted, exit),
    ForNextWithoutLimit(TRANSFER | LITERAL_RIGHT):
    Op::ForNext { counted: ref counted @ Counted { limit: None, .. }, body } => run.next_pass(counted, body),
    ForNext(TRANSFER | LITERAL_RIGHT):
    Op::ForNext { counted: ref counted @ Counted { limit: Some(_), .. }, body } => run.next_pass(counted, body),
    Switch(TRANSFER): Op::Switch { selector, ref targets } => run.jump(targets[run.int(selector)? as usize]),
    Do(TRANSFER): Op::Do { live, ref call } => run.call(call, Link::new(Kind::Do, run.next, live)),
    Extrinsic(TRANSFER): Op::Extrinsic { live, dst, ref call } => {
        run.call(call, Link::extrinsic(run.next, live, dst))
    },
    BareBlock(SIMPLE): Op::Block { live: 0, to } => run.block(0, to),
    BlockInLoop(SIMPLE): Op::Block { live: 1, to } => run.block(1, to),
    Block(SIMPLE): Op::Block { live, to } => run.block(live, to),
    Quit(SIMPLE): Op::Quit => run.quit(),
    QuitWith(SLOW): Op::QuitWith { src } => run.quit_with(src),
    Indirect(SLOW): Op::Indirect { live, kind, dst, text } => run.leave(|vm| vm.indirect(kind, text, live, dst)),
    Yield(SLOW): Op::Yield { src } => run.leave(|vm| vm.yield_value(src)),
    YieldPlace(SLOW): Op::YieldPlace { ref place } => run.leave(|vm| vm.yield_place(place)),
    System(SLOW): Op::System(ref system) => run.leave(|vm| vm.system(system)),
}
