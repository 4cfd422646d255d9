//! The signals that end or suspend a run. Their handler only raises the attention flag, so that the VM can first
//! write the profile and commit the store.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use std::time::Duration;
use std::{io, mem, ptr};

use rustix::process::{Signal, getpid, kill_process};

use super::attention::{self, Reason};
use super::ticker::Ticker;

/// How long a line editor may keep the process from ending.
const EDITOR_PATIENCE: Duration = Duration::from_millis(200);

static TERMINATING: AtomicI32 = AtomicI32::new(libc::SIGTERM);
static HEEDS_INTERRUPTS: AtomicBool = AtomicBool::new(true);
static IS_EDITING: AtomicBool = AtomicBool::new(false);

extern "C" fn handle(signal: i32) {
    attention::raise(match signal {
        libc::SIGINT if !HEEDS_INTERRUPTS.load(Relaxed) => return,
        libc::SIGINT => Reason::Interrupt,
        libc::SIGTSTP if IS_EDITING.load(Relaxed) => return send(Signal::STOP),
        libc::SIGTSTP => Reason::Suspend,
        // Caught only so that the write fails with an error, and the process lives to report it.
        libc::SIGXFSZ => return,
        _ => {
            TERMINATING.store(signal, Relaxed);
            Reason::Terminate
        }
    });
}

fn send(signal: Signal) {
    // A process may always signal itself.
    let _ = kill_process(getpid(), signal);
}

/// Takes over those signals, except any that the process was told to ignore, as by `nohup`.
pub fn catch() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGTSTP, libc::SIGXFSZ] {
        // SAFETY: a zeroed `sigaction` is valid, and the handler uses only atomics and `kill`. SA_RESTART leaves other
        // system calls undisturbed; `poll` and futex waits with a timeout are interrupted all the same.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = handle as *const () as usize;
                action.sa_flags = libc::SA_RESTART;
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
    }
}

/// While SIGINT is not heeded, it does not even end a wait.
pub fn heed_interrupts(heeds: bool) {
    HEEDS_INTERRUPTS.store(heeds, Relaxed);
}

/// Runs a line editor, which never looks at the attention flag. It puts the terminal back itself and then expects
/// SIGTSTP to stop the process at once, and only SIGINT makes it return.
pub fn while_editing<T>(edit: impl FnOnce() -> T) -> io::Result<T> {
    let _watch = Ticker::start(EDITOR_PATIENCE, || {
        if attention::peek().contains(Reason::Terminate) {
            send(Signal::INT);
        }
        EDITOR_PATIENCE
    })?;
    IS_EDITING.store(true, Relaxed);
    let edited = edit();
    IS_EDITING.store(false, Relaxed);
    Ok(edited)
}

/// The signal that raised `Reason::Terminate`.
pub fn terminating() -> i32 {
    TERMINATING.load(Relaxed)
}
