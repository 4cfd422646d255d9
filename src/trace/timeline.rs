//! Shares the run's time out among positions, so that every nanosecond goes to exactly one.
//!
//! ```text
//!   timed line | hot lines ............ tick ....... | timed line | hot ... wait ... tick
//!   its own    | pool ------------------> | pool ...   its own      ... (its line) ----> |
//! ```
//!
//! Time in hot lines gathers in a pool, which goes to whichever of them a tick finds running. Ticks come at random, so
//! each line gets, on average, what it took. CPU time is read from the kernel after each wait and every few
//! milliseconds, and shared among what was charged since; time lost to another process is therefore not CPU time.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::tree::NodeIndex;
use crate::compile::op::LineId;
use crate::error::{Error, Result};
use crate::os::attention::{self, Reason};
use crate::os::process::{Whose, cpu_time};
use crate::os::ticker::Ticker;
use crate::os::wait::{self, Wait};
use crate::profile::{Clock, Cost, Map, Tally};
use crate::value::Number;

/// Ticks slow down from the first to the second as the run goes on, so a short run has many and a long one pays little.
const TICK_RANGE: (Duration, Duration) = (Duration::from_micros(100), Duration::from_millis(1));
const TICK_WHILE_WAITING: Duration = Duration::from_millis(4);
const SETTLE_EVERY: Duration = Duration::from_millis(2);
/// What a line or a FOR pass costs on the virtual clock.
const VIRTUAL_STEP: Cost = Cost { user: 1000, system: 0, elapsed: 1000 };

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position {
    pub node: NodeIndex,
    pub line: LineId,
}

pub struct Timeline {
    clock: Clock,
    pub costs: Map<Position, Cost>,
    /// How much of each line's elapsed time came from ticks, and from how many.
    pub ticked: FxHashMap<LineId, (u64, u64)>,
    pub waits: Map<(Position, Wait), Tally>,
    /// When time was last charged or pooled.
    mark: Instant,
    /// What hot lines have taken since a tick last found one.
    pub pool: Cost,
    /// The elapsed time that has no CPU time yet, by index in `costs`.
    unsettled: Vec<(usize, u64)>,
    /// The same for the pool.
    unsettled_pool: u64,
    settled_at: Instant,
    /// The thread's user and system time then.
    cpu: (u64, u64),
    /// The CPU time of the process's other threads at the start.
    beside: u64,
    _ticker: Option<Ticker>,
}

/// The CPU time of the threads beside the VM's, of which the ticker is the busiest.
fn cpu_beside() -> u64 {
    let [thread, process] = [Whose::Thread, Whose::Process].map(cpu_time).map(|(user, system)| user + system);
    process.saturating_sub(thread)
}

impl Timeline {
    pub fn start(clock: Clock) -> Result<Timeline> {
        let began = Instant::now();
        let tick = move || {
            if wait::is_waiting() {
                return TICK_WHILE_WAITING;
            }
            attention::raise(Reason::Tick);
            (began.elapsed() / 1000).clamp(TICK_RANGE.0, TICK_RANGE.1).mul_f32(0.5 + fastrand::f32())
        };
        let ticker = (clock == Clock::Real).then(|| Ticker::start(TICK_RANGE.0, tick)).transpose();
        // Earlier waits are not this trace's.
        wait::take_waited();
        let ticker = ticker.map_err(|cause| Error::system("cannot start the tracer's clock", cause))?;
        Ok(Timeline { _ticker: ticker, ..Timeline::without_ticks(clock) })
    }

    pub fn without_ticks(clock: Clock) -> Timeline {
        let (costs, ticked, waits, pool, unsettled) = Default::default();
        let (cpu, now) = (cpu_time(Whose::Thread), Instant::now());
        Timeline {
            clock,
            costs,
            ticked,
            waits,
            mark: now,
            pool,
            unsettled,
            unsettled_pool: 0,
            settled_at: now,
            cpu,
            beside: cpu_beside(),
            _ticker: None,
        }
    }

    /// The CPU time that ticking has taken, which is in no line.
    pub fn cost_of_ticks(&self) -> u64 {
        cpu_beside().saturating_sub(self.beside)
    }

    #[inline(always)]
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// Charges the time since the mark to `position` if that was `timed`, or else pools it. Like the methods below,
    /// it gives the elapsed time that it charged.
    pub fn lap(&mut self, position: Position, timed: bool) -> u64 {
        self.lap_without(Duration::ZERO, position, timed)
    }

    fn lap_without(&mut self, waited: Duration, position: Position, timed: bool) -> u64 {
        if self.clock == Clock::Virtual {
            return 0;
        }
        let now = Instant::now();
        let elapsed = (now - std::mem::replace(&mut self.mark, now)).saturating_sub(waited).as_nanos() as u64;
        if !timed {
            self.pool.elapsed += elapsed;
            self.unsettled_pool += elapsed;
            return 0;
        }
        let index = self.add(position, Cost::waiting(elapsed));
        self.unsettled.push((index, elapsed));
        elapsed
    }

    fn add(&mut self, position: Position, cost: Cost) -> usize {
        let entry = self.costs.entry(position);
        let index = entry.index();
        *entry.or_default() += cost;
        index
    }

    pub fn tick(&mut self, position: Position, timed: bool) -> u64 {
        let mut charged = self.lap(position, timed);
        if !timed {
            let pool = std::mem::take(&mut self.pool);
            let index = self.add(position, pool);
            self.unsettled.push((index, std::mem::take(&mut self.unsettled_pool)));
            let (elapsed, ticks) = self.ticked.entry(position.line).or_default();
            (*elapsed, *ticks, charged) = (*elapsed + pool.elapsed, *ticks + 1, pool.elapsed);
        }
        if self.mark - self.settled_at > SETTLE_EVERY {
            self.settle(None);
        }
        charged
    }

    /// Charges the waits that have just ended to `position`, however hot it is.
    pub fn after_waits(&mut self, position: Position, timed: bool) -> u64 {
        let waited = wait::take_waited();
        if self.clock == Clock::Virtual {
            return 0;
        }
        let total: Duration = waited.iter().map(|waited| waited.elapsed).sum();
        for (kind, waited) in Wait::ALL.into_iter().zip(waited).filter(|(_, waited)| waited.count > 0) {
            let cost = Cost::waiting(waited.elapsed.as_nanos() as u64);
            *self.waits.entry((position, kind)).or_default() += Tally { count: waited.count, cost };
        }
        let charged = self.lap_without(total, position, timed);
        let index = self.add(position, Cost::waiting(total.as_nanos() as u64));
        self.settle(Some(index));
        charged + total.as_nanos() as u64
    }

    /// Shares out the CPU time since the last settlement. What the running time cannot account for was spent inside
    /// a wait, in writing a commit for example, and goes to the `waiter`.
    pub fn settle(&mut self, waiter: Option<usize>) {
        if self.clock == Clock::Virtual {
            return;
        }
        let now = cpu_time(Whose::Thread);
        let (user, system) = (now.0.saturating_sub(self.cpu.0), now.1.saturating_sub(self.cpu.1));
        let running = self.unsettled_pool + self.unsettled.iter().map(|&(_, elapsed)| elapsed).sum::<u64>();
        let beyond = (user + system).saturating_sub(running);
        self.unsettled.extend(waiter.map(|index| (index, beyond)));
        let whole = (running + if waiter.is_some() { beyond } else { 0 }).max(1) as f64;
        let share = |elapsed: u64| Cost { user, system, elapsed: 0 }.scaled(elapsed as f64 / whole);
        self.pool += share(std::mem::take(&mut self.unsettled_pool));
        for (index, elapsed) in self.unsettled.drain(..) {
            self.costs[index] += share(elapsed);
        }
        (self.cpu, self.settled_at) = (now, self.mark);
    }

    pub fn virtual_step(&mut self, position: Position) -> u64 {
        self.add(position, VIRTUAL_STEP);
        VIRTUAL_STEP.elapsed
    }

    pub fn virtual_hang(&mut self, position: Position, seconds: Number) -> u64 {
        if self.clock == Clock::Real {
            return 0;
        }
        let cost = Cost::waiting(((seconds.to_f64() * 1e6).round() as u64).saturating_mul(1000).min(1 << 60));
        *self.waits.entry((position, Wait::Hang)).or_default() += Tally { count: 1, cost };
        self.add(position, cost);
        cost.elapsed
    }
}
