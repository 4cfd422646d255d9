//! The sampler: which native code runs beneath which M line.
//!
//! A signal handler stores the program counter and raises `Reason::Sample`. The VM heeds that before its stack next
//! changes, and calls `Sampler::drain`, so all that is pending belongs to the stack that it passes. The sampler never
//! sees the VM: a line is a number until `Sampler::stop` asks for its name.

mod allocator;
mod schedule;
mod signal;
mod stacks;
pub mod symbols;

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

pub use crate::profile::samples::Place;
pub use allocator::CountingAllocator;

use crate::error::{Code, Error, Result};
use crate::os::process::{Whose, cpu_time};
use crate::profile::samples::{Frame, Native, Samples, Site};
use signal::Timer;
use stacks::{NodeId, ROOT, Stacks, UNKNOWN_CALLERS};
use symbols::Resolver;

pub const DEFAULT_RATE: u32 = 1000;
/// Samples a second. Above this the program would do little but take signals.
pub const RATES: RangeInclusive<u32> = 1..=20_000;

/// Samples the thread that started it. Dropping it stops it.
pub struct Sampler {
    timer: Timer,
    stacks: Stacks,
    rate: u32,
    date: jiff::Timestamp,
    began: Usage,
}

impl Sampler {
    pub fn start(rate: u32) -> Result<Sampler> {
        if !RATES.contains(&rate) {
            let text = format!("the sampler's rate must be from {} to {} Hz, not {rate}", RATES.start(), RATES.end());
            return Err(Error::new(Code::VIEWCMD, text));
        }
        Resolver::warm_up();
        let timer = Timer::start(rate).map_err(|cause| Error::system("cannot start the sampler", cause))?;
        Ok(Sampler { timer, stacks: Stacks::new(), rate, date: jiff::Timestamp::now(), began: Usage::now() })
    }

    /// Books the pending samples under `stack`: the call sites from the first call down, then the current line.
    pub fn drain(&mut self, stack: &[u32]) {
        let node = self.stacks.intern(stack);
        self.timer.take_counters(|counter| self.stacks.add(node, Some(counter), 1));
        if let waiting @ 1.. = self.timer.take_waiting() {
            self.stacks.add(node, None, waiting);
        }
    }

    /// Names the lines and the program counters. Samples that were never drained belong to no line.
    pub fn stop(mut self, place: impl Fn(u32) -> Place) -> Samples {
        let ended = Usage::now();
        self.drain(&[]);
        let Sampler { timer, stacks, rate, date, began } = self;
        let mut samples = Samples {
            date: format!("{date:.0}"),
            rate,
            elapsed: ended.moment - began.moment,
            user: ended.user.saturating_sub(began.user),
            system: ended.system.saturating_sub(began.system),
            bytes_allocated: ended.bytes_allocated.wrapping_sub(began.bytes_allocated),
            lost: timer.lost() + stacks.lost(),
            ..Samples::default()
        };
        drop(timer);
        let (mut frames, mut natives) = (FxHashMap::default(), FxHashMap::default());
        for (node, counter, count) in stacks.counts() {
            let native = counter.map(|it| natives.entry(it).or_insert_with(|| add_native(&mut samples, it)).ok_or(it));
            match native.transpose() {
                Ok(native) => {
                    let frame = add_frame(&mut samples, &mut frames, &stacks, node, &place);
                    samples.add(Site { frame, native }, count);
                }
                Err(bogus) => *samples.bogus.entry(bogus).or_default() += count,
            }
        }
        samples
    }
}

/// Names a node and its callers. `known` holds those named so far.
fn add_frame(
    samples: &mut Samples,
    known: &mut FxHashMap<NodeId, usize>,
    stacks: &Stacks,
    id: NodeId,
    place: &impl Fn(u32) -> Place,
) -> Option<usize> {
    if id == ROOT || known.contains_key(&id) {
        return known.get(&id).copied();
    }
    let node = stacks.node(id);
    let caller = add_frame(samples, known, stacks, node.parent, place);
    let place = match id {
        UNKNOWN_CALLERS => Place { label: "[callers not kept]".into(), ..Place::default() },
        _ => place(node.line),
    };
    let (index, _) = samples.frames.insert_full(Frame { caller, place });
    known.insert(id, index);
    Some(index)
}

/// Names a program counter; `None` if it is bogus.
fn add_native(samples: &mut Samples, counter: u64) -> Option<Native> {
    let resolver = Resolver::shared();
    let enclosing = resolver.enclosing(counter)?;
    let inlined = resolver.inlined(counter).unwrap_or_else(|| enclosing.clone());
    let [inlined, enclosing] = [inlined, enclosing].map(|procedure| {
        if let Some(extent) = resolver.extent(&procedure.module) {
            samples.modules.insert(procedure.module.clone(), extent);
        }
        samples.procedures.insert_full(procedure).0
    });
    Some(Native { inlined, enclosing })
}

/// What this thread has used so far. Reading symbols, on another thread, is no part of it.
struct Usage {
    moment: Instant,
    user: Duration,
    system: Duration,
    bytes_allocated: u64,
}

impl Usage {
    fn now() -> Usage {
        let [user, system] = <[u64; 2]>::from(cpu_time(Whose::Thread)).map(Duration::from_nanos);
        Usage { moment: Instant::now(), user, system, bytes_allocated: allocator::bytes_allocated() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs until the handler has stored something, however busy the machine is.
    #[inline(never)]
    fn spin(sampler: &mut Sampler, stack: &[u32]) {
        let has_samples = |sampler: &mut Sampler| {
            let node = sampler.stacks.intern(stack);
            sampler.stacks.counts().filter(|(id, counter, _)| *id == node && counter.is_some()).count() >= 5
        };
        while !has_samples(sampler) {
            let mut sum = 0_u64;
            while std::hint::black_box(sum) < 100_000 {
                sum += 1;
            }
            sampler.drain(stack);
        }
    }

    fn place(line: u32) -> Place {
        Place { routine: "test".into(), label: "main".into(), offset: line }
    }

    #[test]
    fn samples_carry_their_stack_and_their_procedure() {
        let mut sampler = Sampler::start(5000).unwrap();
        spin(&mut sampler, &[1, 2]);
        spin(&mut sampler, &[1, 3]);
        let samples = sampler.stop(place);
        for line in [2, 3] {
            assert!(samples.counts.keys().any(|site| samples.stack(site) == [&place(1), &place(line)]));
        }
        assert!(samples.bogus.is_empty());
        assert!(samples.procedures.iter().any(|it| it.name == "mvm::sample::tests::spin" || it.module == "core::hint"));
    }

    #[test]
    fn a_second_start_is_refused_until_the_first_has_stopped() {
        let first = Sampler::start(DEFAULT_RATE).unwrap();
        assert_eq!(
            Sampler::start(DEFAULT_RATE).err().unwrap().text(),
            "cannot start the sampler: it is already running"
        );
        drop(first);
        assert!(Sampler::start(DEFAULT_RATE).is_ok());
    }

    #[test]
    fn a_rate_out_of_range_is_refused() {
        for rate in [0, 20_001] {
            assert!(Sampler::start(rate).err().unwrap().text().contains("from 1 to 20000 Hz"));
        }
    }
}
