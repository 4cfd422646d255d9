//! How steps are put together into handlers. A type describes each handler, and the compiler builds it from that.
//!
//! A handler ends by calling the next, and the optimiser makes that call a jump. Rust does not promise to, so loops,
//! calls and slow steps spend the VM's `fuel`, and when that runs out the handlers return and the stack is free again.

use std::hint::cold_path;
use std::marker::PhantomData;
use std::mem::transmute;

use super::run::{FULL, Flow, GIVING, Mode, QUICK, Run, Stop};
use super::step::{GIVES_ONCE, HAS_QUICK_CASE, LOOPS, Step};
use super::steps::Line;
use crate::compile::code::{Handler, Pc};
use crate::error::Error;
use crate::vm::{Hooks, Vm};

/// One word, because the optimiser does not always make a jump of a call that gives two. See `Handler`.
type Exit = Option<Pc>;

/// Without optimisation every step nests, in a large frame.
const EVERY_STEP_NESTS: bool = cfg!(debug_assertions);
const FUEL: u32 = if EVERY_STEP_NESTS { 16 } else { 1024 };

#[inline(always)]
pub fn start<H: Hooks, const TRACING: bool>(vm: &mut Vm<H>, at: Pc) -> Exit {
    vm.fuel = FUEL;
    Whatever::handle::<H, TRACING>(vm, at)
}

pub fn install<H: Hooks, const TRACING: bool>(at: Pc, handler: Handler<Vm<H>>) {
    // SAFETY: both are function pointers, and only `Whatever` calls this one, as the type that it really has.
    at.handler(TRACING).set(unsafe { transmute::<Handler<Vm<H>>, Handler>(handler) });
}

/// Runs the instruction `at`, and goes on from there.
pub trait Chain {
    fn handle<H: Hooks, const TRACING: bool>(vm: &mut Vm<H>, at: Pc) -> Exit;
}

/// The instruction's own handler.
pub struct Whatever;

impl Chain for Whatever {
    #[inline(always)]
    fn handle<H: Hooks, const TRACING: bool>(vm: &mut Vm<H>, at: Pc) -> Exit {
        // SAFETY: code is run only by the VM that compiled it. So the handler was installed for this type, or is the
        // first one, which ignores its machine; and thin references are all passed alike.
        unsafe { transmute::<Handler, Handler<Vm<H>>>(at.handler(TRACING).get())(vm, at) }
    }
}

/// One step.
pub struct Alone<S>(PhantomData<S>);

impl<S: Step> Chain for Alone<S> {
    #[inline(never)]
    fn handle<H: Hooks, const TRACING: bool>(vm: &mut Vm<H>, at: Pc) -> Exit {
        if const { S::TRAITS & HAS_QUICK_CASE != 0 } {
            attempt::<H, TRACING, QUICK, S, Whatever>(vm, at)
        } else {
            attempt::<H, TRACING, FULL, S, Whatever>(vm, at)
        }
    }
}

/// One step, with all its cases. It is apart from the quick handlers, so that they need save no registers.
pub struct InFull<S>(PhantomData<S>);

impl<S: Step> Chain for InFull<S> {
    #[inline(never)]
    fn handle<H: Hooks, const TRACING: bool>(vm: &mut Vm<H>, at: Pc) -> Exit {
        attempt::<H, TRACING, FULL, S, Whatever>(vm, at)
    }
}

/// The start of a line, which is too little work to be worth an indirect jump, and then `Next`.
pub struct StartingLine<Next>(PhantomData<Next>);

impl<Next: Chain> Chain for StartingLine<Next> {
    fn handle<H: Hooks, const TRACING: bool>(vm: &mut Vm<H>, at: Pc) -> Exit {
        attempt::<H, TRACING, QUICK, Line, Next>(vm, at)
    }
}

/// Two steps, where the result of the first goes to the second in registers, as its operand on that `SIDE`.
pub struct Feed<Giver, Taker, const SIDE: usize>(PhantomData<(Giver, Taker)>);

impl<Giver: Step, Taker: Step, const SIDE: usize> Chain for Feed<Giver, Taker, SIDE> {
    #[inline(never)]
    fn handle<H: Hooks, const TRACING: bool>(vm: &mut Vm<H>, at: Pc) -> Exit {
        let mut giving = Run::<H, TRACING, GIVING>::new(vm, at);
        if let Err(stop) = Giver::run(&mut giving) {
            return finish::<H, TRACING, GIVING, Giver, Whatever>(giving, Err(stop), at);
        }
        let mut taking = giving.pass_on(SIDE);
        let flow = Taker::run(&mut taking);
        finish::<H, TRACING, QUICK, Giver, Whatever>(taking, flow, at)
    }
}

#[cold]
#[inline(never)]
fn fail<H>(vm: &mut Vm<H>, error: Error) -> Exit {
    vm.raised = Some(error);
    None
}

#[inline(always)]
fn attempt<H: Hooks, const TRACING: bool, const MODE: Mode, S: Step, Next: Chain>(vm: &mut Vm<H>, at: Pc) -> Exit {
    let mut run = Run::<H, TRACING, MODE>::new(vm, at);
    let flow = S::run(&mut run);
    finish::<H, TRACING, MODE, S, Next>(run, flow, at)
}

/// Goes on after the instruction `at`, whose step is `S`: with `Next`, if it fell through.
#[inline(always)]
fn finish<H: Hooks, const TRACING: bool, const MODE: Mode, S: Step, Next: Chain>(
    Run { vm, next, .. }: Run<H, TRACING, MODE>,
    flow: Flow,
    at: Pc,
) -> Exit {
    let mut is_spent = || {
        (EVERY_STEP_NESTS || MODE == FULL || S::TRAITS & (LOOPS | GIVES_ONCE) != 0) && {
            vm.fuel -= 1;
            vm.fuel == 0
        }
    };
    match flow {
        Ok(()) | Err(Stop::Jumped) if is_spent() => {
            cold_path();
            vm.pc = next;
            None
        }
        Ok(()) => Next::handle::<H, TRACING>(vm, next),
        Err(Stop::Jumped) => Whatever::handle::<H, TRACING>(vm, next),
        Err(Stop::Retry) => S::Fallback::handle::<H, TRACING>(vm, at),
        Err(Stop::Left) => None,
        Err(Stop::Failed(error)) => fail(vm, error),
    }
}
