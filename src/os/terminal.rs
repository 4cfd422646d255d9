//! The one place that changes a terminal's mode, so that whoever stops or ends the process can put it back.

use std::cell::RefCell;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::io::{self, retry_on_intr};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};

struct Held {
    terminal: OwnedFd,
    original: Termios,
    special: Termios,
}

impl Held {
    fn set(&self, mode: &Termios) -> io::Result<()> {
        retry_on_intr(|| tcsetattr(&self.terminal, OptionalActions::Now, mode))
    }
}

thread_local! {
    static HELD: RefCell<Option<Held>> = const { RefCell::new(None) };
}

pub fn is_held() -> bool {
    HELD.with_borrow(Option::is_some)
}

/// Keeps `terminal` in the mode that `change` makes of its own, until `release`.
pub fn hold(terminal: BorrowedFd, change: impl FnOnce(&mut Termios)) -> io::Result<()> {
    release();
    let original = tcgetattr(terminal)?;
    let mut special = original.clone();
    change(&mut special);
    let held = Held { terminal: io::fcntl_dupfd_cloexec(terminal, 0)?, original, special };
    held.set(&held.special)?;
    HELD.set(Some(held));
    Ok(())
}

pub fn release() {
    if let Some(held) = HELD.take() {
        // This fails only on a terminal that has hung up, which has no mode to restore.
        let _ = held.set(&held.original);
    }
}

/// Runs `work` with the terminal as the user had it.
pub fn released<T>(work: impl FnOnce() -> T) -> T {
    let Some(held) = HELD.take() else { return work() };
    // As in `release`.
    let _ = held.set(&held.original);
    let result = work();
    let _ = held.set(&held.special);
    HELD.set(Some(held));
    result
}
