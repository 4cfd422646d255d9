//! This process's CPU time, and processes that outlive it.

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::time::{ClockId, clock_gettime};

/// Whose CPU time.
#[derive(Clone, Copy)]
pub enum Whose {
    Thread,
    Process,
    /// The child processes that have been waited for.
    Children,
}

/// Nanoseconds of user time and of system time.
pub fn cpu_time(whose: Whose) -> (u64, u64) {
    let who = match whose {
        Whose::Thread => {
            // getrusage lags by up to a scheduler tick, unless this has just brought the thread's total up to date.
            let _ = clock_gettime(ClockId::ThreadCPUTime);
            libc::RUSAGE_THREAD
        }
        Whose::Process => libc::RUSAGE_SELF,
        Whose::Children => libc::RUSAGE_CHILDREN,
    };
    // SAFETY: a zeroed `rusage` is valid, and the call only fills it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    };
    let nanoseconds = |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1_000;
    (nanoseconds(usage.ru_utime), nanoseconds(usage.ru_stime))
}

/// Starts a command as a grandchild in a session of its own, and gives its process id. It never becomes a zombie of
/// this process, is not in its children's CPU time, and gets no signal from its terminal.
pub fn spawn_detached(mut command: Command) -> io::Result<i32> {
    let (mut reader, writer) = io::pipe()?;
    let report = writer.as_raw_fd();
    // SAFETY: between fork and exec the closure makes only async-signal-safe calls, and `report` is open until the
    // spawn has returned. The process that it runs in has one thread, so its own fork is safe too.
    unsafe {
        command.pre_exec(move || match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => rustix::process::setsid().map(drop).map_err(io::Error::from),
            pid => {
                libc::write(report, pid.to_ne_bytes().as_ptr().cast(), size_of::<i32>());
                libc::_exit(0)
            }
        });
    }
    command.spawn()?.wait()?;
    drop(writer);
    let mut pid = [0; size_of::<i32>()];
    reader.read_exact(&mut pid)?;
    Ok(i32::from_ne_bytes(pid))
}
