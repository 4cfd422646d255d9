//! Devices that are opened by name, and what the file system does for them: seeking, truncating, renaming, deleting.

use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::fs::{self, CWD, FileType, Mode, OFlags, RenameFlags, SeekFrom};
use rustix::io::{Errno, fcntl_dupfd_cloexec};
use rustix::stdio::{stderr, stdin, stdout};

use super::channel::{self, Port};
use super::page::{Format, Page};
use super::parameter::{Key, Setting, has};
use super::state::{Device, Kind};
use crate::error::{Code, Error, Result};
use crate::os::environment::expand;
use crate::os::wait::{self, Deadline, Wait};
use crate::value::Value;

const NULL_DEVICE: &[u8] = b"/dev/null";
/// Before the umask.
const NEW_FILE_MODE: Mode = Mode::from_raw_mode(0o666);
/// How often the writer of a FIFO looks for a reader.
const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// Where a file was when it was closed with NODESTROY.
pub struct Bookmark {
    pub name: Value,
    pub is_read_only: bool,
    position: u64,
    page: Page,
}

/// Opens a file; `None` if the deadline passed. Unless it is READONLY, the caller has paused.
pub fn open(name: &Value, settings: &[Setting], deadline: Deadline) -> Result<Option<Device>> {
    let path = expand(&name.to_vec());
    let failed = |cause| Error::system(format_args!("cannot open {name}"), cause);
    let (reads, writes) = (!has(settings, Key::WriteOnly), !has(settings, Key::ReadOnly));
    // Opened anew, a standard stream that is a file would have a position of its own, and overwrite itself.
    let standard = match &path[..] {
        b"/dev/stdin" | b"/dev/fd/0" => Some(stdin()),
        b"/dev/stdout" | b"/dev/fd/1" => Some(stdout()),
        b"/dev/stderr" | b"/dev/fd/2" => Some(stderr()),
        _ => None,
    };
    let descriptor = loop {
        let attempt = standard.map_or_else(|| open_path(&path, settings), |stream| fcntl_dupfd_cloexec(stream, 0));
        match attempt {
            Ok(descriptor) => break descriptor,
            Err(Errno::NXIO)
                if fs::stat(&path[..]).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_fifo()) =>
            {
                let now = Instant::now();
                if deadline.is_some_and(|end| end <= now) {
                    return Ok(None);
                }
                wait::poll(Wait::Write, Some(now + RETRY_INTERVAL), &mut [])?;
            }
            Err(Errno::INTR) => {}
            Err(Errno::ISDIR) => return Err(is_a_folder(name)),
            Err(cause) => return Err(failed(cause)),
        }
    };
    let port = Port::new(descriptor);
    let kind = match port.file_type {
        FileType::Directory => return Err(is_a_folder(name)),
        FileType::RegularFile if standard.is_none() => Kind::File,
        _ if path == NULL_DEVICE => Kind::Null,
        _ => Kind::Stream,
    };
    if kind == Kind::File && has(settings, Key::Append) {
        fs::seek(&port, SeekFrom::End(0)).map_err(failed)?;
    }
    let mut device = Device::new(name.clone(), kind, reads.then(|| port.clone()), writes.then_some(port));
    device.path = Value::from_bytes(&path);
    Ok(Some(device))
}

fn is_a_folder(name: &Value) -> Error {
    Error::new(Code::GTMEISDIR, format!("cannot open {name}: it is a folder"))
}

fn open_path(path: &[u8], settings: &[Setting]) -> Result<OwnedFd, Errno> {
    if has(settings, Key::Fifo) {
        match fs::mknodat(CWD, path, FileType::Fifo, NEW_FILE_MODE, 0) {
            Ok(()) | Err(Errno::EXIST) => {}
            Err(cause) => return Err(cause),
        }
    }
    // Nothing may block outside `os::wait`, not even opening a FIFO.
    let mut flags = OFlags::CLOEXEC | OFlags::NOCTTY | OFlags::NONBLOCK;
    if !has(settings, Key::ReadOnly) {
        flags |= OFlags::CREATE | if has(settings, Key::WriteOnly) { OFlags::WRONLY } else { OFlags::RDWR };
        flags.set(OFlags::TRUNC, has(settings, Key::NewVersion));
        // Processes that share a log then never overwrite each other.
        flags.set(OFlags::APPEND, has(settings, Key::Append));
    }
    fs::open(path, flags, NEW_FILE_MODE)
}

impl Device {
    fn failure(&self, action: &str, cause: Errno) -> Error {
        Error::system(format_args!("cannot {action} {}", self.title()), cause)
    }

    /// The file that REWIND and SEEK move in.
    fn seekable(&self) -> Option<&Port> {
        match self.kind {
            Kind::File => self.port(),
            Kind::Principal => self.input.port.as_ref().filter(|port| port.is_regular()),
            _ => None,
        }
    }

    /// Where the program has got to, which is short of what has been read ahead. The output has been flushed.
    fn position(&self, file: &Port) -> Result<u64> {
        let ahead = fs::tell(file).map_err(|cause| self.failure("seek in", cause))?;
        Ok(ahead.saturating_sub(self.input.unread().len() as u64))
    }

    fn move_to(&mut self, position: u64) -> Result<()> {
        let Some(file) = self.seekable() else { return Ok(()) };
        let stop_appending = || fs::fcntl_setfl(file, fs::fcntl_getfl(file)? - OFlags::APPEND);
        let moved = stop_appending().and_then(|()| fs::seek(file, SeekFrom::Start(position)));
        moved.map_err(|cause| self.failure("seek in", cause))?;
        self.input.discard();
        Ok(())
    }

    /// Makes a WRITE land just after what READ has taken.
    pub(super) fn give_back_unread(&mut self) -> Result<()> {
        match self.port() {
            Some(file) if self.kind == Kind::File && !self.input.unread().is_empty() => {
                self.move_to(self.position(file)?)
            }
            _ => Ok(()),
        }
    }

    /// REWIND, or SEEK to an offset, which is relative if it has a sign, and counts records in a FIXED file.
    pub(super) fn seek(&mut self, offset: Option<&Value>) -> Result<()> {
        let Some(file) = self.seekable() else { return Ok(()) };
        let mut target = 0;
        if let Some(offset) = offset {
            let text = offset.to_string();
            let count: i64 = text
                .parse()
                .map_err(|_| Error::new(Code::SDSEEKERR, format!("SEEK needs an integer, not \"{text}\"")))?;
            let unit = if self.page.format == Format::Fixed { self.page.width } else { 1 };
            let base = if text.starts_with(['+', '-']) { self.position(file)? } else { 0 };
            let size = fs::fstat(file).map_err(|cause| self.failure("seek in", cause))?.st_size.unsigned_abs();
            target = (base - base % unit.unsigned_abs()).saturating_add_signed(count.saturating_mul(unit)).min(size);
        }
        self.move_to(target)?;
        self.at_end = false;
        if self.kind == Kind::File {
            self.page.home();
            self.last = None;
        }
        Ok(())
    }

    /// Cuts the file off where the program has got to. The caller has paused and flushed.
    pub(super) fn truncate(&mut self) -> Result<()> {
        self.give_back_unread()?;
        let Some(file) = self.port().filter(|_| self.kind == Kind::File) else { return Ok(()) };
        let length = self.position(file)?;
        rustix::io::retry_on_intr(|| fs::ftruncate(file, length)).map_err(|cause| self.failure("truncate", cause))
    }

    /// Sets the three bits of the file's mode that start at `shift`, from letters among `RWX`.
    pub(super) fn permit(&self, shift: u8, letters: &Value) -> Result<()> {
        let Some(file) = self.port().filter(|_| self.is_named_file()) else { return Ok(()) };
        let letters = letters.to_vec().to_ascii_uppercase();
        let bits = b"RWX".iter().fold(0, |bits, letter| bits << 1 | u32::from(letters.contains(letter)));
        fs::fstat(file)
            .and_then(|stat| fs::fchmod(file, Mode::from_raw_mode(stat.st_mode & !(7 << shift) | bits << shift)))
            .map_err(|cause| self.failure("set the permissions of", cause))
    }

    /// Whether its name still leads to the file or FIFO that was opened. Nothing else is renamed or deleted.
    fn is_named_file(&self) -> bool {
        let named = fs::stat(self.path.to_vec()).ok().map(|stat| channel::identity(&stat));
        self.port().is_some_and(|port| {
            port.identity == named && (self.kind == Kind::File || self.kind == Kind::Stream && self.is_own_fifo(port))
        })
    }

    fn is_own_fifo(&self, port: &Port) -> bool {
        port.file_type.is_fifo() && !self.path.to_vec().starts_with(b"/dev/")
    }

    pub(super) fn delete(&self) -> Result<()> {
        if !self.is_named_file() {
            return Ok(());
        }
        fs::unlink(self.path.to_vec()).map_err(|cause| self.failure("delete", cause))
    }

    pub(super) fn rename(&self, new_name: &Value, replaces: bool) -> Result<()> {
        let (old, new) = (self.path.to_vec(), expand(&new_name.to_vec()));
        let target = fs::stat(&new).ok().map(|stat| channel::identity(&stat));
        if !self.is_named_file() || self.port().is_some_and(|port| port.identity == target) {
            return Ok(());
        }
        let flags = if replaces { RenameFlags::empty() } else { RenameFlags::NOREPLACE };
        match fs::renameat_with(CWD, &old, CWD, &new, flags) {
            // Some file systems, NFS among them, do not know the flag.
            Err(Errno::INVAL) => fs::link(&old, &new).and_then(|()| fs::unlink(&old)),
            outcome => outcome,
        }
        .map_err(|cause| Error::system(format_args!("cannot rename {} to {new_name}", self.name), cause))
    }

    pub(super) fn bookmark(&self) -> Option<Bookmark> {
        let position = self.position(self.seekable()?).ok()?;
        Some(Bookmark {
            name: self.name.clone(),
            is_read_only: self.output.port.is_none(),
            position,
            page: self.page.clone(),
        })
    }

    pub(super) fn resume(&mut self, bookmark: Bookmark) -> Result<()> {
        self.page = bookmark.page;
        self.move_to(bookmark.position)
    }
}
