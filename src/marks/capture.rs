//! A capture file: a header, then frames. If it is a pipe whose reader falls behind, frames are dropped.

use std::fs::File;
use std::io::{self, ErrorKind, Seek, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::time::Instant;

use rustix::event::PollFlags;
use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use rustix::io::{FdFlags, fcntl_setfd};

use super::{PATIENCE, becomes_ready, frames};

/// Frames gather until there are this many bytes, or they have waited for `PATIENCE`.
const BATCH: usize = 32 << 10;
const MAX_PENDING: usize = 1 << 20;

pub struct Capture {
    file: File,
    pending: Vec<u8>,
    written: Instant,
    failure: Option<io::Error>,
}

impl Capture {
    /// Replaces an earlier capture, but no other file: a slip on the command line could name a routine.
    pub fn create(path: &Path, time: i64) -> io::Result<Capture> {
        if path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) && !is_capture(&File::open(path)?) {
            return Err(io::Error::other("it holds something other than a capture, which would be lost"));
        }
        let file = File::options().write(true).create(true).truncate(true).custom_flags(libc::O_NONBLOCK).open(path)?;
        Capture::new(file, frames::file_header(time))
    }

    /// Writes to an inherited descriptor. A child that inherits the same file adds its frames to ours.
    pub fn adopt(descriptor: BorrowedFd, time: i64) -> io::Result<Capture> {
        let file = File::from(descriptor.try_clone_to_owned()?);
        let metadata = file.metadata()?;
        if metadata.len() > 0 {
            let is_at_end = is_capture(&file) && (&file).stream_position()? >= metadata.len();
            return if is_at_end { Capture::new(file, Vec::new()) } else { Err(ErrorKind::InvalidData.into()) };
        }
        if !metadata.is_file() {
            // A child could not tell that a pipe has had its header.
            fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
            fcntl_setfl(&file, fcntl_getfl(&file)? | OFlags::NONBLOCK)?;
        }
        Capture::new(file, frames::file_header(time))
    }

    fn new(file: File, header: Vec<u8>) -> io::Result<Capture> {
        let mut capture = Capture { file, pending: header, written: Instant::now(), failure: None };
        capture.write_pending()?;
        Ok(capture)
    }

    /// False if the frame was dropped.
    pub fn push(&mut self, frame: &[u8]) -> bool {
        if self.failure.is_none() && (self.pending.len() >= BATCH || self.written.elapsed() >= PATIENCE) {
            self.failure = self.write_pending().err();
        }
        let has_room = self.failure.is_none() && self.pending.len() < MAX_PENDING;
        if has_room {
            self.pending.extend_from_slice(frame);
        }
        has_room
    }

    /// `last` is a frame that is never dropped.
    pub fn finish(mut self, last: &[u8], time: i64) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.pending.extend_from_slice(last);
        while !self.pending.is_empty() {
            becomes_ready(&self.file, PollFlags::OUT)?;
            self.write_pending()?;
        }
        // A pipe cannot go back to its header, and Linux would put the time at the end of a file that appends.
        if self.file.metadata()?.is_file() && !fcntl_getfl(&self.file)?.contains(OFlags::APPEND) {
            self.file.write_all_at(&time.to_le_bytes(), frames::END_TIME_OFFSET)?;
        }
        Ok(())
    }

    /// Writes as much as can be written without blocking.
    fn write_pending(&mut self) -> io::Result<()> {
        self.written = Instant::now();
        while !self.pending.is_empty() {
            match self.file.write(&self.pending) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(length) => drop(self.pending.drain(..length)),
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => break,
                Err(cause) => return Err(cause),
            }
        }
        Ok(())
    }
}

fn is_capture(file: &File) -> bool {
    let mut magic = [0; 4];
    file.read_exact_at(&mut magic, 0).is_ok() && magic == frames::MAGIC
}
