//! The flame graph's frames, as the page reads them.

use serde::Serialize;

use crate::profile::LabelId;
use crate::report::analysis::{Analysis, Builtin, Frame, Natives, Subject};

#[derive(Serialize)]
pub struct Flame {
    subjects: Vec<SubjectItem>,
    /// Subject, depth, start, total, own and entries: arrays, since there may be very many. Each frame is followed by
    /// all that is beneath it.
    frames: Vec<(usize, usize, u64, u64, u64, u64)>,
}

#[derive(Serialize)]
struct SubjectItem {
    name: String,
    /// What its frames' entries count.
    kind: &'static str,
    label: Option<usize>,
}

impl Flame {
    /// `position` gives a label's place in the page.
    pub fn new(analysis: &Analysis, position: impl Fn(LabelId) -> Option<usize>) -> Flame {
        let stacks = analysis.stacks(Natives::Shown, |_| true);
        let frame = |it: &Frame| {
            let entries = it.calls.saturating_add(it.jumps).saturating_add(it.recursions);
            (it.name, it.depth, it.start, analysis.weight(it.total), analysis.weight(it.own), entries)
        };
        let frames = stacks.frames.iter().map(frame).collect();
        let subject = |(subject, name)| match subject {
            Subject::Label(id) => SubjectItem { name, kind: "call", label: position(id) },
            Subject::Builtin(Builtin::Wait(_)) => SubjectItem { name, kind: "wait", label: None },
            Subject::Builtin(Builtin::Native(_)) => SubjectItem { name, kind: "sample", label: None },
        };
        Flame { subjects: stacks.names.into_iter().map(subject).collect(), frames }
    }
}
