//! When samples are due, and what each one weighs.
//!
//! Time is cut into equal slots, and each has one sample at a random moment within it. So the rate is exact, and the
//! samples cannot fall into step with a loop. Every slot that passes is either sampled or counted as lost.

/// A signal that comes within this many nanoseconds is on time.
const LATENCY: u64 = 100_000;

/// All times are nanoseconds. Nothing here allocates or locks: it runs in the signal handler.
pub struct Schedule {
    period: u64,
    random: fastrand::Rng,
    slot_start: u64,
    due: u64,
    /// What the thread's CPU clock will show when the sample is due, if the thread runs all the while.
    cpu_when_due: u64,
}

/// The slots that one signal answers for.
#[derive(Debug, PartialEq, Eq)]
pub struct Slots {
    /// More than 1 if the signal came late.
    pub passed: u64,
    /// Those that the thread spent running, as in a long system call, which holds a signal back until it returns.
    /// In the rest it was blocked, or another process had the CPU.
    pub running: u64,
}

impl Schedule {
    pub fn new(rate: u32, random: fastrand::Rng, now: u64, cpu: u64) -> Schedule {
        let period = 1_000_000_000 / u64::from(rate);
        let mut schedule = Schedule { period, random, slot_start: now, due: 0, cpu_when_due: 0 };
        schedule.plan(now, cpu);
        schedule
    }

    pub fn due(&self) -> u64 {
        self.due
    }

    /// Books a signal that came at `now`, and plans the next.
    pub fn advance(&mut self, now: u64, cpu: u64) -> Slots {
        let (late, ran) = (now.saturating_sub(self.due), cpu.saturating_sub(self.cpu_when_due));
        let mut passed = late / self.period;
        self.slot_start += passed * self.period;
        loop {
            (passed, self.slot_start) = (passed + 1, self.slot_start + self.period);
            self.plan(now, cpu);
            if self.due > now {
                break;
            }
        }
        let running = if late <= LATENCY { 1.0 } else { ran.min(late) as f64 / late as f64 };
        Slots { passed, running: (passed as f64 * running).round() as u64 }
    }

    fn plan(&mut self, now: u64, cpu: u64) {
        self.due = self.slot_start + self.random.u64(..self.period);
        self.cpu_when_due = cpu + self.due.saturating_sub(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: u64 = 1_000_000;

    fn schedule() -> Schedule {
        Schedule::new(1000, fastrand::Rng::with_seed(1), 0, 0)
    }

    #[test]
    fn a_loop_with_the_samplers_own_period_is_seen_in_all_its_phases() {
        let mut schedule = schedule();
        let mut tenths = [0; 10];
        for slot in 0..10_000 {
            let now = schedule.due();
            assert_eq!(now / MILLISECOND, slot);
            tenths[(now % MILLISECOND * 10 / MILLISECOND) as usize] += 1;
            assert_eq!(schedule.advance(now, now), Slots { passed: 1, running: 1 });
        }
        assert!(tenths.iter().all(|count| (900..1100).contains(count)), "{tenths:?}");
    }

    /// The slots of a signal that comes 50 ms late, of which the thread ran for `ran`.
    fn late(ran: u64) -> Slots {
        let mut schedule = schedule();
        let due = schedule.due();
        let slots = schedule.advance(due + 50 * MILLISECOND, due + ran);
        assert_eq!(schedule.due() / MILLISECOND, slots.passed);
        slots
    }

    #[test]
    fn a_long_system_call_weighs_its_time() {
        assert_eq!(late(50 * MILLISECOND), Slots { passed: 51, running: 51 });
    }

    #[test]
    fn time_off_the_cpu_is_not_charged_to_code() {
        assert_eq!(late(0), Slots { passed: 51, running: 0 });
    }
}
