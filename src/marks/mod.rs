//! Marks: named moments and spans, for Sysprof and for the profile.
//!
//! They are process-wide, so any module can mark what it does. A mark never blocks, and while marks are off it costs
//! one test of a flag, and its message is never made.

mod capture;
mod frames;
mod recorder;
mod ring;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

use crate::error::Result;
use recorder::{Recorder, Sysprof};

/// The longest wait for the other side, before the program starts and after it ends.
const PATIENCE: Duration = Duration::from_secs(1);

static ENABLED: AtomicBool = AtomicBool::new(false);
static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);

/// A moment or a span, as a profile keeps it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Mark {
    /// Nanoseconds since marking started; a program may name an earlier moment.
    pub began: i64,
    /// Nanoseconds; 0 for an instant.
    pub duration: i64,
    pub group: String,
    pub name: String,
    pub message: String,
}

/// Turns marks on if there is a `file` to write, if Sysprof started this process, or to `keep` them for `take_kept`.
/// Call it before other files are opened, since one could take the number of a descriptor that was not passed on.
pub fn start(file: Option<&Path>, keep: bool) -> Result<()> {
    let sysprof = Sysprof { control: inherited("SYSPROF_CONTROL_FD"), trace: inherited("SYSPROF_TRACE_FD") };
    let opened = Recorder::open(file, sysprof, keep)?;
    ENABLED.store(opened.is_some(), Relaxed);
    *recorder() = opened;
    Ok(())
}

#[inline]
pub fn enabled() -> bool {
    ENABLED.load(Relaxed)
}

/// Whether marks go to a file or to Sysprof, and are not only kept.
pub fn is_exported() -> bool {
    recorder().as_ref().is_some_and(Recorder::is_exporting)
}

/// Marks the time from `began` until now.
#[inline]
pub fn span(began: Instant, group: &str, name: &str, message: impl FnOnce() -> String) {
    if enabled() {
        let now = Instant::now();
        add(now, now.saturating_duration_since(began), group.as_bytes(), name.as_bytes(), message().as_bytes());
    }
}

/// `VIEW "MARK"`: an instant, or the time since `began_zut`, in microseconds since 1970.
#[inline]
pub fn record(group: &[u8], name: &[u8], message: &[u8], began_zut: Option<i64>) {
    if enabled() {
        let since = began_zut.map_or(0, |began| jiff::Timestamp::now().as_microsecond().saturating_sub(began));
        add(Instant::now(), Duration::from_micros(since.try_into().unwrap_or(0)), group, name, message);
    }
}

/// The marks since the last call, or the first 10,000 of them, in the order in which they ended.
pub fn take_kept() -> Vec<Mark> {
    recorder().as_mut().map(Recorder::take_kept).unwrap_or_default()
}

/// Turns marks off, and completes the file.
pub fn finish() -> Result<()> {
    ENABLED.store(false, Relaxed);
    recorder().take().map_or(Ok(()), Recorder::finish)
}

#[cold]
fn add(ended: Instant, duration: Duration, group: &[u8], name: &[u8], message: &[u8]) {
    if let Some(recorder) = recorder().as_mut() {
        recorder.add(ended, duration, group, name, message);
    }
}

fn recorder() -> MutexGuard<'static, Option<Recorder>> {
    RECORDER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The descriptor that `variable` names, if it is open and came from the parent: mvm's own close on exec.
fn inherited(variable: &str) -> Option<BorrowedFd<'static>> {
    let number = std::env::var(variable).ok()?.parse().ok().filter(|&number| number > libc::STDERR_FILENO)?;
    // SAFETY: asking for the flags is harmless for any number. Nothing in mvm owns or closes an inherited descriptor.
    unsafe { (libc::fcntl(number, libc::F_GETFD) == 0).then(|| BorrowedFd::borrow_raw(number)) }
}

fn becomes_ready(descriptor: impl AsFd, events: PollFlags) -> io::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).unwrap_or_default();
        match rustix::event::poll(&mut [PollFd::new(&descriptor, events)], Some(&left)) {
            Ok(0) => return Err(ErrorKind::TimedOut.into()),
            Err(Errno::INTR) => {}
            outcome => return Ok(outcome.map(drop)?),
        }
    }
}
