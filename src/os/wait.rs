//! Waiting. Every wait has an absolute deadline, is retried here after a signal, and is booked for the profilers.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, Timespec};
use rustix::io::Errno;
use rustix::process::{Signal, getpid, kill_process};

use super::attention::{self, Reason};
use crate::error::{Code, Error, Result};
use crate::marks;

/// When a wait gives up; `None` is never.
pub type Deadline = Option<Instant>;

/// The longest that one blocking call may last, in case a signal came just before it began.
const LONGEST_SLICE: Duration = Duration::from_secs(1);
/// Commits and lock waits are always marked; other waits, from this length.
const WORTH_A_MARK: Duration = Duration::from_millis(1);

/// What the process is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wait {
    Hang,
    Lock,
    Read,
    Write,
    Commit,
    Child,
}

impl Wait {
    pub const ALL: [Wait; 6] = [Wait::Hang, Wait::Lock, Wait::Read, Wait::Write, Wait::Commit, Wait::Child];

    /// Its name in profiles and marks.
    pub fn name(self) -> &'static str {
        ["HANG", "LOCK", "READ", "WRITE", "commit", "child process"][self as usize]
    }
}

/// The waits of one kind since they were last taken.
#[derive(Clone, Copy, Default)]
pub struct Waited {
    pub count: u64,
    pub elapsed: Duration,
}

static IS_WAITING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static WAITED: Cell<[Waited; Wait::ALL.len()]> = Cell::default();
}

/// Whether the VM's thread is inside `waiting`. Safe to call from a signal handler or another thread.
pub fn is_waiting() -> bool {
    IS_WAITING.load(Relaxed)
}

/// Runs `block`, which may block, and books its time as waiting. A wait inside another is part of the outer one.
pub fn waiting<T>(kind: Wait, block: impl FnOnce() -> T) -> T {
    if IS_WAITING.swap(true, Relaxed) {
        return block();
    }
    let began = Instant::now();
    let result = block();
    if marks::enabled() && (matches!(kind, Wait::Commit | Wait::Lock) || began.elapsed() >= WORTH_A_MARK) {
        marks::span(began, "wait", kind.name(), String::new);
    }
    let mut waited = WAITED.get();
    waited[kind as usize].count += 1;
    waited[kind as usize].elapsed += began.elapsed();
    WAITED.set(waited);
    IS_WAITING.store(false, Relaxed);
    attention::raise(Reason::Waited);
    result
}

/// The waits since the last call, in the order of `Wait::ALL`.
pub fn take_waited() -> [Waited; Wait::ALL.len()] {
    WAITED.take()
}

/// Calls `attempt` until it gives a result or the deadline passes. It is given how long it may block, and returns
/// `None` when it timed out or a signal woke it. SIGINT and SIGTERM end the wait with `Code::FORCEDHALT`, and stay
/// pending for the VM. The caller has paused the store, so SIGTSTP takes effect here.
pub fn until<T>(
    kind: Wait,
    deadline: Deadline,
    mut attempt: impl FnMut(Duration) -> Result<Option<T>>,
) -> Result<Option<T>> {
    waiting(kind, || {
        loop {
            let pending = attention::peek();
            if pending.contains(Reason::Interrupt) || pending.contains(Reason::Terminate) {
                return Err(Error::new(Code::FORCEDHALT, "a signal ended the wait"));
            }
            if attention::take_one(Reason::Suspend) {
                suspend();
            }
            let left = deadline.map_or(LONGEST_SLICE, |end| end.saturating_duration_since(Instant::now()));
            let outcome = attempt(left.min(LONGEST_SLICE))?;
            if outcome.is_some() || deadline.is_some_and(|end| Instant::now() >= end) {
                return Ok(outcome);
            }
        }
    })
}

/// Waits until one of `descriptors` is ready; false at the deadline. With none, it sleeps.
pub fn poll(kind: Wait, deadline: Deadline, descriptors: &mut [PollFd]) -> Result<bool> {
    let ready = until(kind, deadline, |slice| {
        match rustix::event::poll(descriptors, Timespec::try_from(slice).ok().as_ref()) {
            Ok(0) | Err(Errno::INTR) => Ok(None),
            Ok(_) => Ok(Some(())),
            Err(cause) => Err(Error::system("cannot wait", cause)),
        }
    })?;
    Ok(ready.is_some())
}

/// Stops the process, as SIGTSTP would have, until it is continued.
pub fn suspend() {
    // If the signal cannot be sent, going on is all that is left to do.
    let _ = super::terminal::released(|| kill_process(getpid(), Signal::STOP));
}
