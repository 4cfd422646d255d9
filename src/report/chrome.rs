//! Chrome's trace events, in microseconds.
//!
//! A profile has no timeline, so one track lays the call tree out like a flame graph. Marks have real times, and a
//! track of their own.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::analysis::{Analysis, Frame, Stacks, Subject};
use super::encode::{Streamed, write_json};
use crate::profile::samples::Mark;

const CALLS_TRACK: u32 = 1;
const MARKS_TRACK: u32 = 2;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace<Events> {
    trace_events: Events,
}

#[derive(Serialize)]
struct Event<'a> {
    name: &'a str,
    cat: &'a str,
    ph: &'static str,
    pid: u32,
    tid: u32,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    args: Value,
}

pub fn write(analysis: &Analysis, stacks: &Stacks, out: &mut dyn Write) -> io::Result<()> {
    let (marks, pid) = (&analysis.profile.marks, analysis.profile.run.pid.unwrap_or(1));
    let naming = |name, tid, title: &str| Event {
        name,
        cat: "__metadata",
        ph: "M",
        pid,
        tid,
        ts: 0.0,
        dur: None,
        args: json!({"name": title}),
    };
    let span = |frame: &Frame| Event {
        name: stacks.name(frame),
        cat: if matches!(frame.subject, Subject::Label(_)) { "M" } else { "built-in" },
        ph: "X",
        pid,
        tid: CALLS_TRACK,
        ts: frame.start as f64 / 1e3,
        dur: Some(analysis.weight(frame.total) as f64 / 1e3),
        args: json!({"calls": frame.entries()}),
    };
    // Viewers drop events from before time 0, and a program's mark may begin before the run.
    let origin = marks.iter().map(|mark| mark.began).fold(0, i64::min) as f64;
    let events = || {
        let names = [
            Some(naming("process_name", CALLS_TRACK, &analysis.title())),
            Some(naming("thread_name", CALLS_TRACK, "Calls, by total time")),
            (!marks.is_empty()).then(|| naming("thread_name", MARKS_TRACK, "Marks")),
        ];
        let spans = stacks.frames.iter().filter(|frame| analysis.weight(frame.total) > 0).map(span);
        names.into_iter().flatten().chain(spans).chain(marks.iter().map(move |it| mark(it, pid, origin)))
    };
    write_json(out, &Trace { trace_events: Streamed(events) })
}

fn mark(mark: &Mark, pid: u32, origin: f64) -> Event<'_> {
    let dur = (mark.duration > 0).then(|| mark.duration as f64 / 1e3);
    Event {
        name: &mark.name,
        cat: &mark.group,
        ph: if dur.is_some() { "X" } else { "i" },
        pid,
        tid: MARKS_TRACK,
        ts: (mark.began as f64 - origin) / 1e3,
        dur,
        args: json!({"message": mark.message}),
    }
}
