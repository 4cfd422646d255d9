//! The flame graph's frames, as the page reads them.

use serde::Serialize;

use crate::profile::{LabelId, bump};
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
    kind: &'static str,
    label: Option<usize>,
}

impl Flame {
    /// `position` gives a label's place in the page.
    pub fn new(analysis: &Analysis, position: impl Fn(LabelId) -> Option<usize>) -> Flame {
        let stacks = analysis.stacks(Natives::Shown, |_| true);
        let frame = |it: &Frame| {
            let entries = it.calls.saturating_add(it.jumps).saturating_add(it.recursions);
            (it.name, it.depth, it.start, analysis.weight(it.total), 0, entries)
        };
        let mut frames: Vec<_> = stacks.frames.iter().map(frame).collect();
        // As in the tables, a label's self time includes the built-in work beneath it.
        for (index, frame) in stacks.frames.iter().enumerate() {
            let owner = frame.parent.filter(|_| matches!(frame.subject, Subject::Builtin(_))).unwrap_or(index);
            let (.., own, _) = &mut frames[owner];
            bump(own, analysis.weight(frame.own));
        }
        let subject = |(subject, name)| match subject {
            Subject::Label(id) => SubjectItem { name, kind: "call", label: position(id) },
            Subject::Builtin(Builtin::Wait(_) | Builtin::Native(None)) => {
                SubjectItem { name, kind: "wait", label: None }
            }
            Subject::Builtin(Builtin::Native(Some(_))) => SubjectItem { name, kind: "sample", label: None },
        };
        Flame { subjects: stacks.names.into_iter().map(subject).collect(), frames }
    }
}
