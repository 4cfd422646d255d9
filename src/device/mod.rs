//! Devices: the principal one, terminals, sequential files, FIFOs and PIPEs, with `$X`, `$Y` and the rest as in GT.M.
//!
//! Output is buffered. No byte leaves, nothing waits and no file changes before the caller's `Pause` has run, so
//! nothing that the outside can see runs ahead of the store. Every device is flushed before any of them waits.

mod alarm;
mod channel;
mod child;
mod describe;
mod editor;
mod escape;
mod file;
mod keyboard;
mod open;
mod page;
mod parameter;
mod read;
mod state;
#[cfg(test)]
mod tests;
mod write;

use std::{iter, mem};

pub use editor::Editor;
pub use parameter::Parameter;

use self::alarm::Alarm;
use self::state::{Device, Kind, Status, Transfer};
use crate::error::{Code, Error, Result};
use crate::os::terminal;
use crate::syntax::Special;
use crate::value::Value;

/// Makes the store's updates durable. It is cheap when there are none.
pub type Pause<'a> = &'a mut dyn FnMut() -> Result<()>;

/// The open devices of a process.
pub struct Devices {
    /// `$IO`, held apart so that WRITE finds it without a search.
    current: Box<Device>,
    #[expect(clippy::vec_box, reason = "USE swaps two devices")]
    others: Vec<Box<Device>>,
    alarm: Alarm,
    /// Files closed with NODESTROY, which open again where they were.
    bookmarks: Vec<file::Bookmark>,
    /// The commands of closed PIPEs that have yet to end.
    stragglers: Vec<std::process::Child>,
    /// `$ZCLOSE`.
    close_status: i64,
    exception: Option<Value>,
    output_closed: bool,
    input_exhausted: bool,
}

impl Default for Devices {
    fn default() -> Devices {
        Devices::new()
    }
}

impl Drop for Devices {
    fn drop(&mut self) {
        terminal::release();
    }
}

impl Devices {
    /// Standard input and output, as the principal device.
    pub fn new() -> Devices {
        Devices {
            current: Box::new(Device::principal()),
            others: Vec::new(),
            alarm: Alarm::default(),
            bookmarks: Vec::new(),
            stragglers: Vec::new(),
            close_status: 0,
            exception: None,
            output_closed: false,
            input_exhausted: false,
        }
    }

    /// The value of a special variable that belongs to devices.
    #[inline]
    pub fn special(&self, variable: Special) -> Option<Value> {
        let device = &self.current;
        Some(match variable {
            Special::Device => device.status.text(),
            Special::Io => device.name.clone(),
            Special::Key => device.key.clone(),
            Special::Principal => self.principal().name.clone(),
            Special::X => Value::small_int(device.page.x),
            Special::Y => Value::small_int(device.page.y),
            Special::ZA => Value::small_int(device.status.number()),
            Special::ZB => device.terminator.clone(),
            Special::ZClose => Value::small_int(self.close_status),
            Special::ZEof => {
                (device.at_end && (device.last == Some(Transfer::Read) || device.kind == Kind::Principal)).into()
            }
            Special::ZIo => device.path.clone(),
            _ => return None,
        })
    }

    pub fn set_x(&mut self, x: i64) {
        self.current.page.x = page::coordinate(x);
    }

    pub fn set_y(&mut self, y: i64) {
        self.current.page.y = page::coordinate(y);
    }

    pub fn set_key(&mut self, key: Value) {
        self.current.key = key;
    }

    /// After a method has failed: the EXCEPTION code that handles the error, if there is any.
    pub fn take_exception(&mut self) -> Option<Value> {
        self.exception.take()
    }

    /// Whether the principal device reads from a terminal.
    pub fn is_terminal(&self) -> bool {
        self.principal().keyboard.is_some()
    }

    /// Whether the reader of standard output has gone.
    pub fn output_closed(&self) -> bool {
        self.output_closed
    }

    /// Whether a READ has gone past the end of standard input. GT.M lets no trap handle that error, since a program
    /// that prompts again would never end.
    pub fn input_exhausted(&self) -> bool {
        self.input_exhausted
    }

    /// What Ctrl-C means outside a READ: an error under `CTRAP=$CHAR(3)`, false under NOCENABLE, and otherwise true.
    pub fn heed_interrupt(&mut self) -> Result<bool> {
        let principal = self.principal();
        let heeded = principal.keyboard.as_deref().map_or(Ok(true), keyboard::Keyboard::heed_interrupt);
        self.exception = principal.exception.clone().filter(|_| heeded.is_err());
        heeded
    }

    /// Writes out all buffered output. The principal device's failure is returned. Any other device keeps its own
    /// for its next WRITE or its CLOSE, where the program expects it.
    pub fn flush(&mut self, pause: Pause) -> Result<()> {
        if self.all().all(|device| device.output.is_empty()) {
            return Ok(());
        }
        self.settle(pause)
    }

    /// Pauses and flushes, as is due before a wait or a change that the outside can see.
    fn settle(&mut self, pause: Pause) -> Result<()> {
        pause()?;
        for device in iter::once(&mut self.current).chain(&mut self.others) {
            device.send()?;
        }
        let Some(error) = self.principal_mut().output.take_failure() else { return Ok(()) };
        self.output_closed |= channel::is_broken_pipe(&error);
        Err(error)
    }

    /// Flushes the current device, and fails if any of its output was lost. A command is free not to read all of its.
    fn flush_current(&mut self, pause: Pause) -> Result<()> {
        if !self.current.output.is_empty() {
            self.settle(pause)?;
        }
        let is_pipe = self.current.kind == Kind::Pipe;
        self.current
            .output
            .take_failure()
            .filter(|error| !(is_pipe && channel::is_broken_pipe(error)))
            .map_or(Ok(()), Err)
    }

    /// Lays an error at the current device's door.
    #[cold]
    fn blame(&mut self, error: Error) -> Error {
        self.exception = self.current.exception.clone().filter(|_| error.code() != Code::FORCEDHALT);
        if error.code() == Code::errno(error.code().number) {
            self.current.status = Status::Failed(error.code().number);
        }
        error
    }

    fn all(&self) -> impl Iterator<Item = &Device> {
        iter::once(&self.current).chain(&self.others).map(Box::as_ref)
    }

    fn principal(&self) -> &Device {
        self.others.iter().find(|device| device.kind == Kind::Principal).unwrap_or(&self.current)
    }

    fn principal_mut(&mut self) -> &mut Device {
        self.others.iter_mut().find(|device| device.kind == Kind::Principal).unwrap_or(&mut self.current)
    }

    /// Makes the first device that is `wanted` the current one, if there is any.
    fn select(&mut self, wanted: impl Fn(&Device) -> bool) -> bool {
        wanted(&self.current)
            || self
                .others
                .iter_mut()
                .find(|other| wanted(other))
                .map(|other| mem::swap(other, &mut self.current))
                .is_some()
    }

    /// Runs `work` with the principal device current.
    fn on_principal<T>(&mut self, work: impl FnOnce(&mut Devices) -> T) -> T {
        let previous = self.current.name.clone();
        self.select(|device| device.kind == Kind::Principal);
        let result = work(self);
        self.select(|device| device.name == previous);
        result
    }
}
