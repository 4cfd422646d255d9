//! The one word that the VM tests at every line, call, return and FOR pass. Signal handlers and timers set its bits.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static PENDING: AtomicU32 = AtomicU32::new(0);

/// Why the VM should look up from its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The store wants a turn: its timer fired, or another process is waiting for it.
    Store,
    /// Buffered output has waited long enough.
    Flush,
    /// SIGINT.
    Interrupt,
    /// SIGTERM or SIGHUP.
    Terminate,
    /// SIGTSTP.
    Suspend,
    /// The tracer's statistical clock ticked.
    Tick,
    /// The sampler holds samples that belong to the M stack as it stands.
    Sample,
    /// A wait has ended, and belongs to the current line.
    Waited,
}

/// The reasons that were pending.
#[derive(Clone, Copy)]
pub struct Reasons(u32);

impl Reasons {
    pub fn contains(self, reason: Reason) -> bool {
        self.0 & 1 << reason as u32 != 0
    }
}

/// Safe to call from a signal handler or another thread.
pub fn raise(reason: Reason) {
    PENDING.fetch_or(1 << reason as u32, Relaxed);
}

#[inline(always)]
pub fn is_pending() -> bool {
    PENDING.load(Relaxed) != 0
}

pub fn peek() -> Reasons {
    Reasons(PENDING.load(Relaxed))
}

pub fn take() -> Reasons {
    Reasons(PENDING.swap(0, Relaxed))
}

/// Takes one reason and leaves the others.
pub fn take_one(reason: Reason) -> bool {
    Reasons(PENDING.fetch_and(!(1 << reason as u32), Relaxed)).contains(reason)
}
