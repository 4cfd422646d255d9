//! What a step is, and the forms in which it can be built.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use super::handlers::{Alone, Chain};
use super::run::{Flow, LEFT, Mode, Run};
use crate::value::Value;
use crate::vm::Hooks;

/// What an instruction does.
pub trait Step {
    const TRAITS: Traits;
    /// What takes over when the quick case fails.
    type Fallback: Chain;
    fn run<H: Hooks, const TRACING: bool, const MODE: Mode>(run: &mut Run<H, TRACING, MODE>) -> Flow;
}

/// Which handlers are built for a step. They multiply, so only common steps have many.
pub type Traits = u16;
/// It is first tried in a mode that makes no calls.
pub const HAS_QUICK_CASE: Traits = 1;
/// It can hand its result to a step that takes it as that operand.
pub const GIVES: Traits = 1 << 1;
pub const TAKES_LEFT: Traits = 1 << 2;
pub const TAKES_RIGHT: Traits = 1 << 3;
/// A result that is always text goes only to a step whose quick case can use that.
pub const GIVES_TEXT: Traits = 1 << 4;
pub const TAKES_TEXT: Traits = 1 << 5;
/// It is slow or has effects, so its result, an integer, goes only to a step that then never retries.
pub const GIVES_ONCE: Traits = 1 << 6;
pub const TAKES_ANY_INTEGER: Traits = 1 << 7;
/// It is also built as a `Literal`.
pub const LITERAL_LEFT: Traits = 1 << 8;
pub const LITERAL_RIGHT: Traits = 1 << 9;
/// It is also built as a `Word`.
pub const WORD: Traits = 1 << 10;
/// As a `Literal`, it needs the reciprocal too.
pub const DIVIDES: Traits = 1 << 11;
/// Its quick case is for integers alone.
pub const WANTS_INTEGERS: Traits = 1 << 12;
/// Its quick case may lead to code that has run before.
pub const LOOPS: Traits = 1 << 13;

/// Whether a `Feed` is built for these two, on the side that `takes` names.
pub const fn can_feed(giver: Traits, taker: Traits, takes: Traits) -> bool {
    taker & takes != 0
        && (giver & GIVES_TEXT == 0 || taker & TAKES_TEXT != 0)
        && (giver & GIVES_ONCE == 0 || taker & TAKES_ANY_INTEGER != 0)
}

/// `S`, where the operand on that side is a small constant, which the instruction holds.
pub struct Literal<S, const SIDE: usize>(PhantomData<S>);

impl<S: Step, const SIDE: usize> Step for Literal<S, SIDE> {
    const TRAITS: Traits = S::TRAITS & !(if SIDE == LEFT { TAKES_LEFT } else { TAKES_RIGHT });
    type Fallback = S::Fallback;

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
    type Fallback = S::Fallback;

    #[inline(always)]
    fn run<H: Hooks, const TRACING: bool, const MODE: Mode>(run: &mut Run<H, TRACING, MODE>) -> Flow {
        run.word = Some(run.at.literal().value.get());
        S::run(run)
    }
}

/// A call with so many actuals and live temporaries, which then needs no loop if it has as many formals.
pub struct Shaped<S, const ACTUALS: usize, const LIVE: u16>(PhantomData<S>);

impl<S: Step, const ACTUALS: usize, const LIVE: u16> Step for Shaped<S, ACTUALS, LIVE> {
    const TRAITS: Traits = S::TRAITS;
    type Fallback = Alone<S>;

    #[inline(always)]
    fn run<H: Hooks, const TRACING: bool, const MODE: Mode>(run: &mut Run<H, TRACING, MODE>) -> Flow {
        run.shape = Some((ACTUALS, LIVE));
        S::run(run)
    }
}
