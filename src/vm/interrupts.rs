//! What the VM does when the attention flag is raised: for the hooks, the store, buffered output and signals.

use super::frames::Kind;
use super::{Ending, Hooks, Vm};
use crate::error::{Code, Error, Result};
use crate::os::attention::{self, Reason};
use crate::os::{signals, wait};

impl<H: Hooks> Vm<H> {
    /// Called before the line or the stack changes, so that samples and ticks find them as they were.
    #[inline(always)]
    pub(super) fn poll(&mut self) -> Result<()> {
        if attention::is_pending() { self.attend() } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn attend(&mut self) -> Result<()> {
        let reasons = attention::take();
        self.with_machine(|hooks, machine| hooks.attend(reasons, machine));
        if reasons.contains(Reason::Terminate) {
            return Err(self.end_by_signal(signals::terminating()));
        }
        if reasons.contains(Reason::Store) {
            self.store.attend()?;
        }
        if reasons.contains(Reason::Flush) {
            self.devices.flush(&mut || self.store.pause())?;
        }
        if reasons.contains(Reason::Suspend) {
            self.publish()?;
            wait::waiting(wait::Wait::Hang, wait::suspend);
        }
        if reasons.contains(Reason::Interrupt) && self.devices.heed_interrupt()? {
            let in_shell =
                self.frames.first().is_some_and(|frame| frame.kind == Kind::Shell) && self.devices.is_terminal();
            return Err(if in_shell {
                Error::new(Code::CTRLC, "interrupted")
            } else {
                self.end_by_signal(libc::SIGINT)
            });
        }
        // A commit just now is part of this line.
        if attention::peek().contains(Reason::Waited) { self.attend() } else { Ok(()) }
    }

    /// The error only stops the loop; nothing traps it.
    fn end_by_signal(&mut self, signal: i32) -> Error {
        self.ending = Some(Ending::Signalled(signal));
        Error::new(Code::FORCEDHALT, "a signal ended the process")
    }
}
