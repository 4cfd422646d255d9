//! Sends each mark wherever marks are wanted: a file, a running Sysprof, and the list for the profile.
//!
//! None of them blocks. Each counts the marks that it had no room for, and ends with a mark that says how many.

use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use super::capture::Capture;
use super::ring::Ring;
use super::{Mark, frames};
use crate::error::{Error, Result};

const MAX_KEPT: usize = 10_000;

/// The descriptors that Sysprof passes to a program that it starts.
#[derive(Default)]
pub struct Sysprof<'a> {
    pub control: Option<BorrowedFd<'a>>,
    pub trace: Option<BorrowedFd<'a>>,
}

enum Sink {
    File(Capture, PathBuf),
    SysprofFile(Capture),
    SysprofRing(Ring),
}

impl Sink {
    fn push(&mut self, frame: &[u8]) -> bool {
        match self {
            Sink::File(capture, _) | Sink::SysprofFile(capture) => capture.push(frame),
            Sink::SysprofRing(ring) => ring.push(frame),
        }
    }
}

pub struct Recorder {
    started: Instant,
    /// `started`, on Sysprof's clock.
    origin: i64,
    /// Each with the number of marks that it dropped.
    sinks: Vec<(Sink, u64)>,
    kept: Option<(Vec<Mark>, u64)>,
}

impl Recorder {
    /// `None` if nobody wants marks. As in GLib, a Sysprof that does not answer is no reason to stop the program.
    pub fn open(file: Option<&Path>, sysprof: Sysprof, keep: bool) -> Result<Option<Recorder>> {
        let (started, now) = (Instant::now(), clock_gettime(ClockId::Monotonic));
        let origin = now.tv_sec * 1_000_000_000 + now.tv_nsec;
        let file = file.map(|path| match Capture::create(path, origin) {
            Ok(capture) => Ok(Sink::File(capture, path.into())),
            Err(cause) => Err(cannot_write(path, cause)),
        });
        let ring = || Ring::request(sysprof.control?).ok().map(Sink::SysprofRing);
        let trace = || Capture::adopt(sysprof.trace?, origin).ok().map(Sink::SysprofFile);
        let mut sinks: Vec<_> = file.transpose()?.into_iter().chain(ring().or_else(trace)).map(|it| (it, 0)).collect();
        for (sink, _) in &mut sinks {
            sink.push(&frames::process(origin, &command_line()));
        }
        let is_wanted = keep || !sinks.is_empty();
        Ok(is_wanted.then(|| Recorder { started, origin, sinks, kept: keep.then(Default::default) }))
    }

    pub fn is_exporting(&self) -> bool {
        !self.sinks.is_empty()
    }

    /// Records a span that has just ended. It cannot have begun before the machine started.
    pub fn add(&mut self, ended: Instant, duration: Duration, group: &[u8], name: &[u8], message: &[u8]) {
        let ended = nanoseconds(ended.saturating_duration_since(self.started));
        let duration = nanoseconds(duration).min(self.origin + ended);
        let mark =
            Mark { began: ended - duration, duration, group: text(group), name: text(name), message: text(message) };
        if !self.sinks.is_empty() {
            let frame = frames::mark(self.origin, &mark);
            self.sinks.iter_mut().for_each(|(sink, dropped)| *dropped += u64::from(!sink.push(&frame)));
        }
        match &mut self.kept {
            Some((kept, _)) if kept.len() < MAX_KEPT => kept.push(mark),
            Some((_, dropped)) => *dropped += 1,
            None => {}
        }
    }

    pub fn take_kept(&mut self) -> Vec<Mark> {
        let (mut kept, dropped) = self.kept.as_mut().map(std::mem::take).unwrap_or_default();
        kept.extend(apology(nanoseconds(self.started.elapsed()), dropped));
        kept
    }

    /// Only the file that the user named can fail.
    pub fn finish(self) -> Result<()> {
        let elapsed = nanoseconds(self.started.elapsed());
        let (now, mut outcome) = (self.origin + elapsed, Ok(()));
        for (sink, dropped) in self.sinks {
            let last = apology(elapsed, dropped).map(|mark| frames::mark(self.origin, &mark)).unwrap_or_default();
            match sink {
                Sink::File(capture, path) => outcome = capture.finish(&last, now).map_err(|it| cannot_write(&path, it)),
                Sink::SysprofFile(capture) => drop(capture.finish(&last, now)),
                Sink::SysprofRing(mut ring) => {
                    ring.push(&last);
                    ring.push(&frames::end_of_ring(now));
                }
            }
        }
        outcome
    }
}

/// How mvm was called, without the folder that it is in.
fn command_line() -> String {
    std::env::args_os().skip(1).fold("mvm".into(), |line, word| line + " " + &word.to_string_lossy())
}

fn apology(began: i64, dropped: u64) -> Option<Mark> {
    let message = (dropped > 0).then(|| format!("there was no room for {dropped} marks"))?;
    Some(Mark { began, duration: 0, group: "mvm".into(), name: "marks dropped".into(), message })
}

/// Sysprof wants UTF-8, and takes NUL for the end.
fn text(bytes: &[u8]) -> String {
    let start = &bytes[..bytes.len().min(frames::MAX_MESSAGE + char::MAX_LEN_UTF8)];
    frames::cut(&String::from_utf8_lossy(start).replace('\0', "\u{FFFD}"), frames::MAX_MESSAGE).into()
}

fn nanoseconds(duration: Duration) -> i64 {
    duration.as_nanos().try_into().unwrap_or(i64::MAX)
}

fn cannot_write(path: &Path, cause: std::io::Error) -> Error {
    Error::system(format_args!("cannot write marks to {}", path.display()), cause)
}
