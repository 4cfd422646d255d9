//! The `tree` format: the call tree by label, dearest first.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::table::Table;
use super::{Cells, heading, only_if, write_header};
use crate::report::View;
use crate::report::analysis::{Analysis, Frame, Stacks};
use crate::report::show;

const FRAMES_ON_SCREEN: usize = 60;
/// Deeper frames are indented no further and give their depth, so the report stays linear in the size of the tree.
const DEEPEST_INDENT: usize = 24;

pub fn tree(analysis: &Analysis, stacks: &Stacks, view: &View, out: &mut dyn Write) -> io::Result<()> {
    write_header(analysis, view.screen, out)?;
    let limit = view.screen.rows(view.limit, FRAMES_ON_SCREEN);
    // A parent is never cheaper than its child and comes before it, so the dearest frames form a tree.
    let mut shown: Vec<_> = (0..stacks.frames.len()).collect();
    shown.sort_by_key(|&index| Reverse(analysis.weight(stacks.frames[index].total)));
    shown.truncate(limit);
    shown.sort_unstable();

    let cells = Cells(analysis);
    let mut table = Table::new(&["Inclusive", "%", "Self", "Calls", "<Label"]);
    for frame in shown.into_iter().map(|index| &stacks.frames[index]) {
        table.row([
            cells.inclusive(frame.total),
            cells.share(frame.total),
            cells.time(frame.own),
            cells.count(frame.entries()),
            caption(stacks, frame),
        ]);
    }
    table.write_section(out, view.screen, &heading("Call tree", stacks.frames.len(), limit))
}

fn caption(stacks: &Stacks, frame: &Frame) -> String {
    let indent = 2 * frame.depth.min(DEEPEST_INDENT);
    let depth = only_if(frame.depth > DEEPEST_INDENT, || format!("[{}] ", frame.depth));
    let jumps = match (frame.jumps, frame.calls) {
        (0, _) => String::new(),
        (_, 0) => " (jumped to)".into(),
        (jumps, _) => format!(" ({})", show::counted(jumps, "jump")),
    };
    let recursions = only_if(frame.recursions > 0, || format!(" (+{} recursive)", show::count(frame.recursions)));
    format!("{:indent$}{depth}{}{jumps}{recursions}", "", stacks.name(frame))
}
