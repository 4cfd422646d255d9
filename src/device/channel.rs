//! Buffered bytes to and from a descriptor. Nothing here knows of lines or columns, and the caller has paused.

use std::os::fd::{AsFd, BorrowedFd};
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{FileType, Stat};
use rustix::io::Errno;

use crate::error::{Code, Error, Result};
use crate::os::wait::{self, Deadline, Wait};
use crate::value::Value;

const READ_SIZE: usize = 64 << 10;
/// Large, since each flush may cost the store a sync.
const WRITE_SIZE: usize = 256 << 10;
/// How long a reader may take nothing, once a signal has ended a wait for it.
const GRACE: Duration = Duration::from_millis(250);

/// An open descriptor, which a file's input and output share.
#[derive(Clone)]
pub struct Port {
    descriptor: Rc<dyn AsFd>,
    pub file_type: FileType,
    /// Equal for two ports on one file, pipe or terminal.
    pub identity: Option<(u64, u64)>,
}

pub fn identity(stat: &Stat) -> (u64, u64) {
    (stat.st_dev, stat.st_ino)
}

impl Port {
    pub fn new(descriptor: impl AsFd + 'static) -> Port {
        let stat = rustix::fs::fstat(&descriptor).ok();
        Port {
            descriptor: Rc::new(descriptor),
            file_type: stat.map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode)),
            identity: stat.as_ref().map(identity),
        }
    }

    /// A regular file never makes its reader or writer wait.
    pub fn is_regular(&self) -> bool {
        self.file_type == FileType::RegularFile
    }

    pub fn is_terminal(&self) -> bool {
        self.file_type == FileType::CharacterDevice && rustix::termios::isatty(self)
    }

    fn is_ready(&self, event: PollFlags) -> bool {
        rustix::event::poll(&mut [PollFd::new(self, event)], Some(&Timespec::default())) == Ok(1)
    }
}

impl AsFd for Port {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

pub fn is_broken_pipe(error: &Error) -> bool {
    error.code() == Code::errno(libc::EPIPE.unsigned_abs())
}

/// What came of asking for more input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arrival {
    Bytes,
    End,
    Timeout,
}

#[derive(Default)]
pub struct Input {
    pub port: Option<Port>,
    buffer: Vec<u8>,
    taken: usize,
}

impl Input {
    pub fn new(port: Option<Port>) -> Input {
        Input { port, ..Input::default() }
    }

    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    pub fn unread_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[self.taken..]
    }

    /// Passes over `count` of the unread bytes.
    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.taken += count;
    }

    pub fn discard(&mut self) {
        self.taken = self.buffer.len();
    }

    /// Adds to the unread bytes, waiting for them if need be.
    pub fn fill(&mut self, name: &Value, deadline: Deadline) -> Result<Arrival> {
        loop {
            let Some(port) = &self.port else { return Ok(Arrival::End) };
            let is_ready = port.is_regular()
                || port.is_ready(PollFlags::IN)
                || wait::poll(Wait::Read, deadline, &mut [PollFd::new(port, PollFlags::IN)])?;
            if !is_ready {
                return Ok(Arrival::Timeout);
            }
            match self.read() {
                Ok(0) => return Ok(Arrival::End),
                Ok(_) => return Ok(Arrival::Bytes),
                Err(Errno::INTR | Errno::AGAIN) => {}
                Err(cause) => return Err(Error::system(format_args!("cannot read from {name}"), cause)),
            }
        }
    }

    fn read(&mut self) -> Result<usize, Errno> {
        let Some(port) = &self.port else { return Ok(0) };
        self.buffer.drain(..self.taken);
        self.taken = 0;
        self.buffer.reserve(READ_SIZE);
        rustix::io::read(port, spare_capacity(&mut self.buffer))
    }
}

#[derive(Default)]
pub struct Output {
    pub port: Option<Port>,
    pub buffer: Vec<u8>,
    /// Why bytes were dropped, until the program has been told.
    failure: Option<Error>,
    /// A signal ended the last wait for the reader, who must not now keep the process from ending.
    was_interrupted: bool,
}

impl Output {
    pub fn new(port: Option<Port>) -> Output {
        Output { port, ..Output::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.buffer.len() > WRITE_SIZE
    }

    /// Neither empty nor full.
    #[inline(always)]
    pub fn is_filling(&self) -> bool {
        self.buffer.len().wrapping_sub(1) < WRITE_SIZE
    }

    pub fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    /// Empties the buffer, unless a signal ends the wait, which is the only error. `replies` is read meanwhile: a
    /// command that has filled its own output would otherwise never take the rest.
    pub fn send(&mut self, name: &Value, mut replies: Option<&mut Input>) -> Result<()> {
        let Some(port) = &self.port else { return Ok(()) };
        let (mut sent, mut outcome) = (0, Ok(()));
        while sent < self.buffer.len() && outcome.is_ok() {
            let write = || rustix::io::write(port, &self.buffer[sent..]);
            let written = if port.is_regular() {
                write()
            } else if port.is_ready(PollFlags::OUT) {
                // Some bytes fit, so a signal makes this return even where it would restart a call.
                wait::waiting(Wait::Write, write)
            } else {
                let deadline = self.was_interrupted.then(|| Instant::now() + GRACE);
                match await_room(port, &mut replies, deadline) {
                    Ok(true) => {}
                    Ok(false) => {
                        self.buffer.clear();
                        return Ok(());
                    }
                    Err(error) => outcome = Err(error),
                }
                continue;
            };
            match written {
                Ok(count) => sent += count,
                Err(Errno::INTR | Errno::AGAIN) => {}
                Err(cause) => {
                    self.failure = Some(Error::system(format_args!("cannot write to {name}"), cause));
                    sent = self.buffer.len();
                }
            }
        }
        self.buffer.drain(..sent);
        self.was_interrupted = outcome.is_err();
        outcome
    }
}

/// Waits until `port` takes bytes or `replies` has given some; false at the deadline. `replies` is left alone
/// once it has ended.
fn await_room(port: &Port, replies: &mut Option<&mut Input>, deadline: Deadline) -> Result<bool> {
    let mut events = vec![PollFd::new(port, PollFlags::OUT)];
    events.extend(replies.iter().flat_map(|input| &input.port).map(|port| PollFd::new(port, PollFlags::IN)));
    let is_ready = wait::poll(Wait::Write, deadline, &mut events)?;
    if events.get(1).is_some_and(|event| !event.revents().is_empty()) {
        replies.take_if(|input| !matches!(input.read(), Ok(1..) | Err(Errno::INTR | Errno::AGAIN)));
    }
    Ok(is_ready)
}
