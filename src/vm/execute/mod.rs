//! Running instructions. Each has a *handler*, which does its work and then jumps to the next one's.
//!
//! | Module | Holds |
//! |---|---|
//! | `steps` | what each instruction does, written once; the longer ones are in `data` and `control` |
//! | `run` | what steps are written in, and the modes in which one step is compiled |
//! | `step` | the forms of a step for what is known of an instruction before it runs |
//! | `handlers` | how steps are put together into handlers |
//! | `choice` | which handler an instruction gets |

mod choice;
mod control;
mod data;
mod handlers;
mod run;
mod step;
mod steps;

use super::{Hooks, Vm};
use crate::error::Result;

impl<H: Hooks> Vm<H> {
    /// Runs until there is an error, the process ends, or tracing starts or stops.
    #[inline(never)]
    pub(super) fn execute<const TRACING: bool>(&mut self) -> Result<()> {
        while self.tracing == TRACING && self.ending.is_none() {
            if let Some(at) = handlers::start::<H, TRACING>(self, self.pc) {
                handlers::install::<H, TRACING>(at, choice::choose::<H, TRACING>(at, &self.locals));
                self.pc = at;
            } else if let Some(error) = self.raised.take() {
                return Err(error);
            }
        }
        Ok(())
    }
}
