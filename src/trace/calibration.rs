//! What each hook costs on this machine, measured on a scratch tracer. Left in, it would make short lines look dear.

use std::hint::black_box;
use std::time::Instant;

use super::Tracer;
use super::timeline::{Position, Timeline};
use crate::profile::Clock;
use crate::value::Value;
use crate::vm::Access;

/// The scratch tracer's lines, loops and branches. Hooks take turns at them, as a program's do.
const WIDTH: u32 = 8;
const ROUNDS: u32 = 256;
const TRIES: usize = 5;

/// Nanoseconds.
pub struct HookCosts {
    pub line: f64,
    /// With its return.
    pub call: f64,
    pub pass: f64,
    pub branch: f64,
    /// A global reference or a text.
    pub lookup: f64,
    /// One reading of the clock, and its charge.
    pub lap: f64,
}

impl HookCosts {
    pub fn measure() -> HookCosts {
        let mut tracer = Tracer::new(Timeline::without_ticks(Clock::Real));
        tracer.labels = vec![0; WIDTH as usize];
        tracer.grow(WIDTH, WIDTH);
        // Beneath the first call, returns take the quick path.
        tracer.call(0, 0);
        let idle = time(&mut tracer, |_, _| {});
        let net = |cost: f64| (cost - idle).max(0.0);
        let name = Value::from("NAME");
        HookCosts {
            line: net(time(&mut tracer, |tracer, id| tracer.line(id, id))),
            call: net(time(&mut tracer, |tracer, id| {
                tracer.call(id, id);
                black_box(&mut *tracer).end_call(id, id);
            })),
            pass: net(time(&mut tracer, |tracer, id| tracer.pass(id, id))),
            branch: net(time(&mut tracer, |tracer, id| tracer.branch(id, true))),
            lookup: net(time(&mut tracer, |tracer, id| tracer.global(id, black_box(&name), Access::Read))),
            lap: net(time(&mut tracer, |tracer, line| _ = tracer.timeline.lap(Position { node: 0, line }, true))),
        }
    }
}

/// The best of a few tries, since anything that disturbs one only adds to it.
#[inline(always)]
fn time(tracer: &mut Tracer, mut hook: impl FnMut(&mut Tracer, u32)) -> f64 {
    let mut once = || {
        let began = Instant::now();
        (0..ROUNDS).for_each(|round| hook(black_box(&mut *tracer), round % WIDTH));
        began.elapsed()
    };
    (0..TRIES).map(|_| once()).min().unwrap_or_default().as_nanos() as f64 / f64::from(ROUNDS)
}
