//! READ from files and pipes, and the waiting that terminals share.

use std::time::{Duration, Instant};

use super::channel::{Arrival, Port};
use super::page::Format;
use super::state::{Kind, Status, Transfer};
use super::{Devices, Pause};
use crate::error::{Code, Error, Result};
use crate::os::wait::{self, Deadline, Wait};
use crate::value::{MAX_STRING, Value};

/// How often FOLLOW looks for more.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(50);

/// How much a READ asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Amount {
    Line,
    AtMost(usize),
    Byte,
}

/// What a READ got.
pub struct Reading {
    pub text: Value,
    /// What ended it, if any bytes did.
    pub terminator: Value,
    /// `Bytes`, unless the deadline or the end of the input cut it short.
    pub arrival: Arrival,
}

impl Devices {
    /// `READ x` and `READ x#limit`. The flag is false if the deadline passed.
    pub fn read_line(&mut self, limit: Option<i64>, deadline: Deadline, pause: Pause) -> Result<(Value, bool)> {
        let reading = amount(limit).and_then(|amount| self.read(amount, deadline, pause));
        let reading = reading.map_err(|error| self.blame(error))?;
        Ok((reading.text, reading.arrival != Arrival::Timeout))
    }

    /// `READ *x`: a byte's code, or -1 if none came.
    pub fn read_byte(&mut self, deadline: Deadline, pause: Pause) -> Result<(Value, bool)> {
        let reading = self.read(Amount::Byte, deadline, pause).map_err(|error| self.blame(error))?;
        let first = |value: &Value| value.bytes().first().copied();
        let code = first(&reading.text).or_else(|| first(&reading.terminator)).map_or(-1, i64::from);
        Ok((Value::small_int(code), reading.arrival != Arrival::Timeout))
    }

    /// The next line of standard input, for direct mode; `None` at the end. It may come from a file saved on Windows.
    pub fn read_command(&mut self, pause: Pause) -> Result<Option<Vec<u8>>> {
        let line = self.on_principal(|devices| devices.take(MAX_STRING, true, None, pause))?;
        let saved = line.text.to_vec();
        let code = saved.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&saved);
        let code = code.strip_suffix(b"\r").unwrap_or(code);
        Ok((line.arrival != Arrival::End || !saved.is_empty()).then(|| code.to_vec()))
    }

    #[inline(always)]
    fn read(&mut self, amount: Amount, deadline: Deadline, pause: Pause) -> Result<Reading> {
        if self.current.last != Some(Transfer::Read) {
            self.begin_input(pause)?;
        }
        let reading = match self.current.keyboard {
            Some(_) => self.read_keys(amount, deadline, pause)?,
            None => self.read_record(amount, deadline, pause)?,
        };
        let device = &mut self.current;
        device.key = reading.terminator.clone();
        device.terminator = reading.terminator.clone();
        let has_ended = reading.arrival == Arrival::End && reading.text.is_empty();
        let had_ended = std::mem::replace(&mut device.at_end, has_ended);
        if has_ended {
            device.status = Status::Ended;
            self.input_exhausted |= had_ended && device.kind == Kind::Principal;
            if had_ended || device.exception.is_some() {
                return Err(Error::new(Code::IOEOF, format!("cannot read past the end of {}", device.title())));
            }
        }
        Ok(reading)
    }

    /// Turns a device from writing to reading. The principal device does both at once.
    #[inline(never)]
    fn begin_input(&mut self, pause: Pause) -> Result<()> {
        let device = &mut self.current;
        if device.input.port.is_none() {
            return Err(Error::new(Code::DEVICEWRITEONLY, format!("cannot read {}: it is WRITEONLY", device.name)));
        }
        if device.kind == Kind::Principal {
            return Ok(());
        }
        if device.last == Some(Transfer::Write) && device.keyboard.is_none() {
            if device.kind != Kind::Pipe || device.page.format == Format::Fixed {
                device.finish_line();
            }
            device.page.x = 0;
            if device.kind == Kind::File {
                device.page.y = 0;
            }
        }
        self.flush_current(pause)?;
        (self.current.last, self.current.at_end) = (Some(Transfer::Read), false);
        Ok(())
    }

    #[inline(always)]
    fn read_record(&mut self, amount: Amount, deadline: Deadline, pause: Pause) -> Result<Reading> {
        let page = &self.current.page;
        // The principal device's $X and $Y belong to its output.
        let moves = self.current.kind != Kind::Principal;
        let is_fixed = page.format == Format::Fixed;
        let width = if page.format == Format::Screen { super::page::FILE_WIDTH } else { page.width };
        let rest_of_record = if moves && page.x < width { width - page.x } else { width } as usize;
        let limit = match amount {
            Amount::Line if is_fixed => rest_of_record,
            Amount::Line => width as usize,
            Amount::AtMost(count) => count.min(rest_of_record),
            Amount::Byte => 1,
        };
        let reading = self.take(limit, !is_fixed, deadline, pause)?;
        let device = &mut self.current;
        device.status = Status::Fine;
        if moves {
            let length = reading.text.string_length();
            if !reading.terminator.is_empty() || reading.arrival == Arrival::End && length == 0 {
                // Unlike output, this takes $Y past the page's length.
                (device.page.x, device.page.y) = (0, device.page.y + 1);
            } else if is_fixed && length == rest_of_record {
                device.page.x = 0;
                device.page.descend(1);
            } else {
                device.page.reach(device.page.x + length as i64);
            }
        }
        Ok(reading)
    }

    /// Takes `limit` bytes, or fewer if a line feed, the deadline or the end comes first.
    #[inline(always)]
    fn take(&mut self, limit: usize, by_line: bool, deadline: Deadline, pause: Pause) -> Result<Reading> {
        let (mut searched, mut arrival) = (0, Arrival::Bytes);
        loop {
            let input = &mut self.current.input;
            let window = &input.unread()[..limit.min(input.unread().len())];
            let end = if by_line { line_end(&window[searched..]) } else { None };
            if end.is_some() || window.len() == limit || arrival != Arrival::Bytes {
                let length = end.map_or(window.len(), |end| searched + end);
                let text = Value::from_bytes(&window[..length]);
                input.consume(length + usize::from(end.is_some()));
                let terminator = if end.is_some() { Value::from_byte(b'\n') } else { Value::EMPTY };
                return Ok(Reading { text, terminator, arrival });
            }
            searched = window.len();
            arrival = self.fill(deadline, pause)?;
        }
    }

    /// Gets the current device more input.
    #[inline(never)]
    pub(super) fn fill(&mut self, deadline: Deadline, pause: Pause) -> Result<Arrival> {
        let is_regular = self.current.input.port.as_ref().is_some_and(Port::is_regular);
        // Input that is ready may be another process's word that it has updated the store, so this pauses even then.
        if !is_regular {
            let unread = self.current.input.unread().len();
            self.settle(pause)?;
            if self.current.input.unread().len() > unread {
                return Ok(Arrival::Bytes);
            }
        }
        loop {
            let title = self.current.title();
            let arrival = self.current.input.fill(&title, deadline)?;
            if arrival != Arrival::End || !(is_regular && self.current.follows) {
                return Ok(arrival);
            }
            self.settle(pause)?;
            let now = Instant::now();
            if deadline.is_some_and(|end| end <= now) {
                return Ok(Arrival::Timeout);
            }
            let next = now + FOLLOW_INTERVAL;
            wait::poll(Wait::Read, Some(deadline.map_or(next, |end| end.min(next))), &mut [])?;
        }
    }
}

/// A few bytes are searched sooner than `memchr` would repay its call.
#[inline(always)]
fn line_end(text: &[u8]) -> Option<usize> {
    if text.len() <= 8 { text.iter().position(|&byte| byte == b'\n') } else { memchr::memchr(b'\n', text) }
}

#[inline(always)]
fn amount(limit: Option<i64>) -> Result<Amount> {
    match limit {
        None => Ok(Amount::Line),
        Some(count @ ..=0) => Err(Error::new(Code::RDFLTOOSHORT, format!("READ needs a count above 0, not {count}"))),
        Some(count) if count > MAX_STRING as i64 => {
            Err(Error::new(Code::RDFLTOOLONG, format!("a READ of {count} bytes is over the limit of {MAX_STRING}")))
        }
        Some(count) => Ok(Amount::AtMost(count as usize)),
    }
}
