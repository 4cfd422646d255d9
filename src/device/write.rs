//! WRITE. While the current device's buffer is filling, a WRITE only appends to it; the first WRITE after a flush
//! makes every check.

use std::time::Duration;

use rustix::io::Errno;

use super::page::{Format, coordinate};
use super::state::{Kind, Status, Transfer};
use super::{Devices, Pause};
use crate::error::{Code, Error, Result};
use crate::value::Value;

/// How long output may lie in a buffer.
const SCREEN_DELAY: Duration = Duration::from_millis(5);
const FILE_DELAY: Duration = Duration::from_millis(500);

impl Devices {
    /// `write`, for a value that is held as a string, if the line and the buffer have room for it as they are.
    #[inline(always)]
    pub fn write_in_line(&mut self, text: &Value) -> bool {
        let (device, length) = (&mut self.current, text.string_length());
        let fits = device.output.is_filling() && device.page.fits(length);
        if fits {
            device.page.x += length as i64;
            text.append_to(&mut device.output.buffer);
        }
        fits
    }

    pub fn write(&mut self, bytes: &[u8], pause: Pause) -> Result<()> {
        self.make_room(pause)?;
        self.current.page.write(bytes, &mut self.current.output.buffer);
        Ok(())
    }

    /// `WRITE !`.
    #[inline]
    pub fn new_line(&mut self, pause: Pause) -> Result<()> {
        self.make_room(pause)?;
        self.current.page.new_line(&mut self.current.output.buffer);
        Ok(())
    }

    /// `WRITE #`.
    pub fn new_page(&mut self, pause: Pause) -> Result<()> {
        let was_written = self.current.last == Some(Transfer::Write);
        self.make_room(pause)?;
        self.current.page.new_page(was_written, &mut self.current.output.buffer);
        Ok(())
    }

    /// `WRITE ?column`.
    pub fn tab(&mut self, column: i64, pause: Pause) -> Result<()> {
        const BLANKS: &[u8] = &[b' '; 1024];
        let column = coordinate(column);
        let Ok(mut missing @ 1..) = usize::try_from(column - self.current.page.x) else { return Ok(()) };
        while missing > 0 {
            let count = missing.min(BLANKS.len());
            self.write(&BLANKS[..count], pause)?;
            missing -= count;
        }
        self.current.page.reach(column);
        Ok(())
    }

    /// `WRITE *code`, of which the low byte counts.
    #[inline]
    pub fn write_byte(&mut self, code: i64, pause: Pause) -> Result<()> {
        self.write(&[code as u8], pause)
    }

    /// `WRITE /name(arguments)`. `/EOF` ends the input of a PIPE's command; as in GT.M, all else does nothing.
    pub fn control(&mut self, name: &[u8], _arguments: &[Value], pause: Pause) -> Result<()> {
        let is_end = name.eq_ignore_ascii_case(b"EOF") || name.eq_ignore_ascii_case(b"WRITEDONE");
        if is_end && self.current.kind == Kind::Pipe {
            self.current.finish_line();
            self.settle(pause).map_err(|error| self.blame(error))?;
            self.current.output.port = None;
        }
        Ok(())
    }

    /// Starts a new line on the principal device, unless it is at the start of one.
    pub fn end_line(&mut self, pause: Pause) -> Result<()> {
        self.on_principal(|devices| if devices.current.page.x == 0 { Ok(()) } else { devices.new_line(pause) })
    }

    #[inline(always)]
    fn make_room(&mut self, pause: Pause) -> Result<()> {
        if self.current.output.is_filling() { Ok(()) } else { self.begin_output(pause) }
    }

    #[cold]
    fn begin_output(&mut self, pause: Pause) -> Result<()> {
        self.check_output(pause).map_err(|error| self.blame(error))?;
        self.schedule_flush();
        let device = &mut self.current;
        device.last = Some(Transfer::Write);
        // The principal device's status is that of its input.
        if !matches!(device.kind, Kind::Principal | Kind::Null) || matches!(device.status, Status::Failed(_)) {
            device.status = Status::Fine;
        }
        Ok(())
    }

    fn check_output(&mut self, pause: Pause) -> Result<()> {
        if self.current.output.is_full() {
            self.settle(pause)?;
        }
        let device = &mut self.current;
        match device.output.take_failure() {
            Some(failure) => Err(failure),
            None if device.output.port.is_some() => device.give_back_unread(),
            None if device.command.as_ref().is_some_and(|command| command.had_input) => {
                Err(Error::system(format_args!("cannot write to {} after /EOF", device.name), Errno::BADF))
            }
            None => Err(Error::new(Code::DEVICEREADONLY, format!("cannot write to {}: it is READONLY", device.name))),
        }
    }

    pub(super) fn schedule_flush(&mut self) {
        self.alarm.ring_within(if self.current.page.format == Format::Screen { SCREEN_DELAY } else { FILE_DELAY });
    }
}
