//! One open device, and the parameters that change it.

use std::io;

use rustix::stdio::{stdin, stdout};

use super::channel::{Input, Output, Port};
use super::child::Command;
use super::keyboard::Keyboard;
use super::page::{CLEAR_BELOW, CLEAR_LINE, Format, Page, coordinate};
use super::parameter::{Key, Setting};
use crate::error::{Code, Error, Result};
use crate::value::{MAX_STRING, Value};

/// A terminal's size when it does not know its own.
const SCREEN_SIZE: (u16, u16) = (80, 24);
/// A terminal's width after `WIDTH=0`.
const UNWRAPPED_WIDTH: i64 = 255;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Standard input and output, which are two streams.
    Principal,
    /// Opened by name, and has a position.
    File,
    /// Opened by name, and has no position: a FIFO, a terminal, standard error.
    Stream,
    Null,
    /// To or from a command.
    Pipe,
}

/// How the last transfer went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Unused,
    Fine,
    Ended,
    BadEscape,
    /// With this `errno`.
    Failed(u32),
}

impl Status {
    /// `$DEVICE`.
    pub fn text(self) -> Value {
        match self {
            Status::Unused | Status::BadEscape => Value::EMPTY,
            Status::Fine => Value::small_int(0),
            Status::Ended => "1,Device detected EOF".into(),
            Status::Failed(errno) => {
                let cause = io::Error::from_raw_os_error(errno.cast_signed()).to_string();
                format!("1,{}", cause.split(" (os error").next().unwrap_or_default()).into()
            }
        }
    }

    /// `$ZA`.
    pub fn number(self) -> i64 {
        match self {
            Status::Unused | Status::Fine => 0,
            Status::BadEscape => 2,
            Status::Ended | Status::Failed(_) => 9,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Read,
    Write,
}

pub struct Device {
    /// `$IO`.
    pub name: Value,
    /// `$ZIO`: the name, with environment variables replaced.
    pub path: Value,
    pub kind: Kind,
    pub input: Input,
    /// While its buffer holds anything, a flush is on its way and the device is ready for more.
    pub output: Output,
    pub page: Page,
    /// Present if the input is a terminal.
    pub keyboard: Option<Box<Keyboard>>,
    pub command: Option<Box<Command>>,
    /// The last transfer since the device was opened or moved.
    pub last: Option<Transfer>,
    pub status: Status,
    /// The last READ met the end. A WRITE to a file hides that from `$ZEOF`.
    pub at_end: bool,
    /// `$KEY`.
    pub key: Value,
    /// `$ZB`.
    pub terminator: Value,
    pub exception: Option<Value>,
    /// FOLLOW: a READ at the end of the file waits for it to grow.
    pub follows: bool,
}

impl Device {
    pub fn new(name: Value, kind: Kind, input: Option<Port>, output: Option<Port>) -> Device {
        let mut page = match (output.as_ref().filter(|port| port.is_terminal()), kind) {
            (Some(terminal), _) => screen(terminal),
            (None, Kind::Principal | Kind::Null) => Page::new(Format::Stream, false),
            (None, _) => Page::new(Format::Variable, true),
        };
        page.feeds_after_page = kind != Kind::Principal;
        Device {
            path: name.clone(),
            name,
            kind,
            keyboard: input.as_ref().filter(|port| port.is_terminal()).map(|_| Box::default()),
            input: Input::new(input),
            output: Output::new(output),
            page,
            command: None,
            last: None,
            status: Status::Unused,
            at_end: false,
            key: Value::EMPTY,
            terminator: Value::EMPTY,
            exception: None,
            follows: false,
        }
    }

    pub fn principal() -> Device {
        let input = Port::new(stdin());
        let terminal = input.is_terminal().then(|| rustix::termios::ttyname(&input, Vec::new()).ok()).flatten();
        let name = terminal.map_or("0".into(), |name| Value::from_bytes(name.as_bytes()));
        Device::new(name, Kind::Principal, Some(input), Some(Port::new(stdout())))
    }

    pub fn is_named(&self, name: &Value) -> bool {
        self.name == *name
            || self.path == *name
            || self.kind == Kind::Principal && (name.is_empty() || *name == Value::from_byte(b'0'))
    }

    /// What messages call it.
    pub fn title(&self) -> Value {
        if self.kind == Kind::Principal { "the principal device".into() } else { self.name.clone() }
    }

    /// The port that it writes to, or else the one that it reads.
    pub fn port(&self) -> Option<&Port> {
        self.output.port.as_ref().or(self.input.port.as_ref())
    }

    /// Writes out the buffer. The caller has paused.
    pub fn send(&mut self) -> Result<()> {
        if self.output.is_empty() {
            return Ok(());
        }
        self.output.send(&self.title(), (self.kind == Kind::Pipe).then_some(&mut self.input))
    }

    /// Ends a line that WRITE has left open, as GT.M does at CLOSE and before a file is read.
    pub fn finish_line(&mut self) {
        let is_open = self.page.x != 0 && self.last == Some(Transfer::Write) && self.output.port.is_some();
        if is_open && self.page.format != Format::Screen && !matches!(self.status, Status::Failed(_)) {
            self.page.new_line(&mut self.output.buffer);
        }
    }

    /// Applies a parameter of OPEN or USE. One that is for another kind of device does nothing.
    pub fn configure(&mut self, setting: &Setting) -> Result<()> {
        let (page, on) = (&mut self.page, setting.on);
        match setting.key {
            Key::Exception => self.exception = Some(setting.value.clone()).filter(|code| !code.is_empty()),
            Key::Length => page.length = setting.size()?,
            Key::Wrap => page.wraps = on,
            Key::Fflf => page.feeds_after_page = on,
            Key::Follow => self.follows = on,
            Key::Width if page.format == Format::Screen || self.kind == Kind::Null => {
                let width = setting.size()?;
                (page.width, page.wraps) = if width == 0 { (UNWRAPPED_WIDTH, false) } else { (width, true) };
            }
            // GT.M goes by the input alone, so `WIDTH=0` at a keyboard is no error when the output is redirected.
            Key::Width if self.keyboard.is_some() && setting.size()? == 0 => page.wraps = false,
            Key::Width => (page.width, page.wraps) = (record_size(&setting.value)?, true),
            Key::RecordSize if page.format != Format::Screen => page.width = record_size(&setting.value)?,
            _ if page.format == Format::Screen => configure_screen(page, setting, &mut self.output.buffer)?,
            _ => {}
        }
        self.configure_keyboard(setting)
    }
}

fn screen(terminal: &Port) -> Page {
    let size = rustix::termios::tcgetwinsize(terminal).ok().map(|size| (size.ws_col, size.ws_row));
    let (width, length) = size.filter(|&(width, length)| width > 0 && length > 0).unwrap_or(SCREEN_SIZE);
    let mut page = Page::new(Format::Screen, true);
    (page.width, page.length) = (width.into(), length.into());
    page
}

fn record_size(value: &Value) -> Result<i64> {
    match value.to_int()? {
        size @ ..=0 => Err(Error::new(Code::RMWIDTHPOS, format!("a file's width must be at least 1, not {size}"))),
        size if size > MAX_STRING as i64 => {
            Err(Error::new(Code::RMWIDTHTOOBIG, format!("a width of {size} is over the limit of {MAX_STRING}")))
        }
        size => Ok(size),
    }
}

fn configure_screen(page: &mut Page, setting: &Setting, out: &mut Vec<u8>) -> Result<()> {
    match setting.key {
        Key::ClearScreen => out.extend_from_slice(CLEAR_BELOW),
        Key::EraseLine => out.extend_from_slice(CLEAR_LINE),
        Key::X => page.reach(coordinate(setting.value.to_int()?)),
        Key::Y => page.descend(coordinate(setting.value.to_int()?) - page.y),
        Key::UpScroll => page.descend(1),
        Key::DownScroll => page.y = coordinate(page.y - 1),
        Key::Filter if !setting.on => (page.filters_controls, page.filters_escapes) = (false, false),
        Key::Filter => {
            let text = setting.value.to_vec().to_ascii_uppercase();
            let (name, on) = text.strip_prefix(b"NO").map_or((&text[..], true), |name| (name, false));
            match name {
                _ if name.starts_with(b"CHAR") => page.filters_controls = on,
                _ if name.starts_with(b"ESC") => page.filters_escapes = on,
                _ => return Err(Error::new(Code::TTINVFILTER, format!("there is no filter {}", setting.value))),
            }
        }
        _ => {}
    }
    if matches!(setting.key, Key::X | Key::Y | Key::UpScroll | Key::DownScroll) {
        page.place_cursor(out);
    }
    Ok(())
}
