//! OPEN, USE and CLOSE. A device that fails to open leaves nothing behind, and one that fails to close is closed.

use std::time::{Duration, Instant};

use super::page::Format;
use super::parameter::{CLOSE, Key, OPEN, Parameter, Setting, USE, find, has};
use super::state::{Device, Kind};
use super::{Devices, Pause, child, file};
use crate::error::{Code, Error, Result};
use crate::os::terminal;
use crate::os::wait::Deadline;
use crate::value::Value;

/// How long a PIPE's command gets to end: at CLOSE unless TIMEOUT says otherwise, and when mvm exits.
const CLOSE_PATIENCE: Duration = Duration::from_secs(2);
const EXIT_PATIENCE: Duration = Duration::from_millis(100);

impl Devices {
    /// `OPEN name:parameters:timeout:space`. False if the deadline passed.
    pub fn open(
        &mut self,
        name: &Value,
        parameters: &[Parameter],
        deadline: Deadline,
        space: Option<&Value>,
        pause: Pause,
    ) -> Result<bool> {
        let settings = Setting::parse_all(parameters, OPEN)?;
        let previous = self.current.name.clone();
        let outcome = if self.select(|device| device.is_named(name)) {
            self.apply(&settings, pause).map(|()| true).map_err(|error| self.blame(error))
        } else {
            self.open_new(name, &settings, deadline, space, pause).inspect_err(|error| self.handle(error, &settings))
        };
        self.select(|device| device.name == previous);
        outcome
    }

    fn open_new(
        &mut self,
        name: &Value,
        settings: &[Setting],
        deadline: Deadline,
        space: Option<&Value>,
        pause: Pause,
    ) -> Result<bool> {
        let is_pipe = names_pipes(space)?;
        if is_pipe || has(settings, Key::Fifo) || !has(settings, Key::ReadOnly) {
            self.settle(pause)?;
        }
        if let Some(taken) = find(settings, Key::Stderr).filter(|errors| is_pipe && !errors.is_empty())
            && (taken == name || self.all().any(|device| device.is_named(taken)))
        {
            return Err(Error::new(Code::DEVOPENFAIL, format!("STDERR names {taken}, which is already open")));
        }
        // Any parameter but SEEK opens a file afresh.
        let bookmark = self.bookmarks.extract_if(.., |bookmark| bookmark.name == *name).next();
        let bookmark = bookmark.filter(|_| settings.iter().all(|setting| setting.key == Key::Seek));
        let read_only = [Setting { key: Key::ReadOnly, on: true, value: Value::EMPTY }];
        let access =
            if bookmark.as_ref().is_some_and(|bookmark| bookmark.is_read_only) { &read_only } else { settings };
        let (mut device, errors) = if is_pipe {
            child::open_pipe(name, settings)?
        } else {
            let Some(device) = file::open(name, access, deadline)? else { return Ok(false) };
            (device, None)
        };
        if let Some(bookmark) = bookmark {
            device.resume(bookmark)?;
        }
        choose_format(&mut device, settings);
        let previous = self.others.len();
        self.others.push(std::mem::replace(&mut self.current, Box::new(device)));
        if let Err(error) = self.apply(settings, pause) {
            self.current = self.others.swap_remove(previous);
            return Err(error);
        }
        self.others.extend(errors.map(Box::new));
        Ok(true)
    }

    /// `USE name:parameters`.
    pub fn use_device(&mut self, name: &Value, parameters: &[Parameter], pause: Pause) -> Result<()> {
        let settings = Setting::parse_all(parameters, USE)?;
        if !self.select(|device| device.is_named(name)) {
            return Err(Error::new(Code::IONOTOPEN, format!("cannot USE {name}: it is not open")));
        }
        // Two devices on one file or terminal, as standard output and error often are, take their turns in order.
        let identity = |device: &Device| device.port().and_then(|port| port.identity);
        if self.others.iter().any(|other| !other.output.is_empty() && identity(other) == identity(&self.current)) {
            self.settle(pause)?;
        }
        self.apply(&settings, pause).map_err(|error| self.blame(error))
    }

    /// Applies parameters to the current device, in their order.
    fn apply(&mut self, settings: &[Setting], pause: Pause) -> Result<()> {
        for setting in settings {
            match setting.key {
                Key::Rewind | Key::Seek => {
                    self.flush_current(pause)?;
                    self.current.seek((setting.key == Key::Seek).then_some(&setting.value))?;
                }
                Key::Truncate if setting.on && self.current.kind == Kind::File => {
                    pause()?;
                    self.flush_current(pause)?;
                    self.current.truncate()?;
                    self.current.at_end = true;
                }
                Key::Permissions(shift) => {
                    pause()?;
                    self.current.permit(shift, &setting.value)?;
                }
                _ => self.current.configure(setting)?,
            }
        }
        if !settings.is_empty() && !self.current.output.is_empty() {
            // Some parameters move a terminal's cursor.
            self.schedule_flush();
        }
        Ok(())
    }

    /// `CLOSE name:parameters`. The principal device stays open, and a name that is not open is no error.
    pub fn close(&mut self, name: &Value, parameters: &[Parameter], pause: Pause) -> Result<()> {
        let settings = Setting::parse_all(parameters, CLOSE)?;
        let patience = match find(&settings, Key::Timeout).map(Value::to_int).transpose()? {
            None => CLOSE_PATIENCE,
            Some(seconds @ 1..) => Duration::from_secs(seconds.min(i32::MAX.into()).unsigned_abs()),
            Some(_) => return Err(Error::new(Code::DEVPARMTOOSMALL, "TIMEOUT must be at least 1")),
        };
        let previous = self.current.name.clone();
        if !self.select(|device| device.kind != Kind::Principal && device.is_named(name)) {
            return Ok(());
        }
        let exception = self.current.exception.clone();
        let outcome = self.close_current(&settings, patience, pause);
        if let Err(error) = &outcome {
            self.exception = exception;
            self.handle(error, &settings);
        }
        self.select(|device| device.name == previous);
        outcome
    }

    /// Closes the current device, which is not the principal one, and makes that current.
    fn close_current(&mut self, settings: &[Setting], patience: Duration, pause: Pause) -> Result<()> {
        self.current.finish_line();
        let is_deleted = has(settings, Key::Delete);
        let mut outcome = self.flush_current(pause);
        if !self.current.output.is_empty() {
            // A signal or the store got in the way. The bytes are kept for the flush at exit.
            return outcome;
        }
        // A file that is short of some output must not take a good file's name.
        if outcome.is_ok() || is_deleted {
            outcome = outcome.and(self.dispose(settings, pause));
        }
        if self.current.keyboard.is_some() {
            terminal::release();
        }
        let Some(principal) = self.others.iter().position(|device| device.kind == Kind::Principal) else {
            return outcome;
        };
        let command = std::mem::replace(&mut self.current, self.others.swap_remove(principal)).command;
        if let Some(command) = command {
            self.others.retain(|device| device.kind != Kind::Pipe || Some(&device.name) != command.errors.as_ref());
            self.settle(pause)?;
            self.reap(*command, Some(Instant::now() + patience))?;
        }
        outcome
    }

    /// Does what the parameters of CLOSE ask for the current device's file.
    fn dispose(&mut self, settings: &[Setting], pause: Pause) -> Result<()> {
        for setting in settings {
            if matches!(setting.key, Key::Delete | Key::Rename | Key::Replace | Key::Permissions(_)) {
                pause()?;
            }
            match setting.key {
                Key::Delete => self.current.delete()?,
                Key::Rename | Key::Replace => self.current.rename(&setting.value, setting.key == Key::Replace)?,
                Key::Permissions(shift) => self.current.permit(shift, &setting.value)?,
                Key::Destroy if !setting.on => self.bookmarks.extend(self.current.bookmark()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Closes every device, at exit. As in GT.M, each open line is ended, except on a terminal. Gives the first
    /// failure, but a lost file before a closed standard output.
    pub fn close_all(&mut self, pause: Pause) -> Result<()> {
        terminal::release();
        self.principal_mut().finish_line();
        let flushed = self.flush(pause);
        let names: Vec<Value> =
            self.all().filter(|device| device.kind != Kind::Principal).map(|device| device.name.clone()).collect();
        let mut closed = Ok(());
        for name in names {
            if self.select(|device| device.name == name) {
                closed = closed.and(self.close_current(&[], EXIT_PATIENCE, pause));
            }
        }
        self.output_closed &= closed.is_ok();
        closed.and(flushed)
    }

    /// Lets a command's own EXCEPTION parameter handle its error.
    fn handle(&mut self, error: &Error, settings: &[Setting]) {
        let own = find(settings, Key::Exception).cloned();
        self.exception =
            own.or(self.exception.take()).filter(|code| !code.is_empty() && error.code() != Code::FORCEDHALT);
    }
}

fn names_pipes(space: Option<&Value>) -> Result<bool> {
    let Some(space) = space else { return Ok(false) };
    match &space.to_vec().to_ascii_uppercase()[..] {
        b"" => Ok(false),
        b"PIPE" => Ok(true),
        b"SOCKET" => Err(Error::unsupported("sockets")),
        _ => Err(Error::new(Code::INVMNEMCSPC, format!("there is no kind of device named {space}"))),
    }
}

fn choose_format(device: &mut Device, settings: &[Setting]) {
    if device.page.format == Format::Screen {
        return;
    }
    if has(settings, Key::Stream) {
        device.page.format = Format::Stream;
    }
    if settings
        .iter()
        .rfind(|setting| matches!(setting.key, Key::Fixed | Key::Variable))
        .is_some_and(|setting| setting.key == Key::Fixed && setting.on)
    {
        device.page.format = Format::Fixed;
    }
}
