//! A thread that does a small job at intervals, so that no timer signal disturbs the program's system calls.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{io, mem, ptr, thread};

/// Stops when dropped.
pub struct Ticker {
    _alive: Sender<()>,
}

impl Ticker {
    /// Calls `tick` after `first`, and again after each interval that it returns.
    pub fn start(first: Duration, mut tick: impl FnMut() -> Duration + Send + 'static) -> io::Result<Ticker> {
        let (alive, dropped) = mpsc::channel();
        spawn_deaf(move || {
            let mut interval = first;
            while dropped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                interval = tick();
            }
        })?;
        Ok(Ticker { _alive: alive })
    }
}

/// Starts a thread that takes no signal: signals are for the VM's thread, whose waits they must interrupt.
pub fn spawn_deaf<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<thread::JoinHandle<T>> {
    // SAFETY: both sets are plain data, filled by libc before they are read. The new thread inherits the full mask,
    // and this one gets its own back.
    unsafe {
        let (mut all, mut previous) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut previous);
        let spawned = thread::Builder::new().stack_size(128 << 10).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &previous, ptr::null_mut());
        spawned
    }
}
