//! Folded stacks: `root;leaf weight`, in microseconds, or in samples if there is no trace.

use std::io::{self, Write};

use super::analysis::{Analysis, Stacks};
use super::show::Rounder;

pub fn write(analysis: &Analysis, stacks: &Stacks, out: &mut dyn Write) -> io::Result<()> {
    let names: Vec<_> = stacks.names.values().map(|name| frame_name(name)).collect();
    let mut rounder = Rounder::new(analysis.sample_period());
    let mut stack = String::new();
    // Where the stack of each of the frame's ancestors ends.
    let mut ends = Vec::new();
    for (frame, cost) in stacks.listed() {
        ends.truncate(frame.depth);
        stack.truncate(ends.last().copied().unwrap_or(0));
        if frame.depth > 0 {
            stack.push(';');
        }
        stack += &names[frame.name];
        ends.push(stack.len());
        match rounder.units(analysis.weight(cost)) {
            0 => {}
            weight => writeln!(out, "{stack} {weight}")?,
        }
    }
    Ok(())
}

/// The format has no escapes: `;` would split the frame, and a last word that is a number would be read as a weight.
fn frame_name(name: &str) -> String {
    let name = name.trim().replace(';', ",");
    match name.rsplit_once(' ') {
        Some((start, last)) if last.parse::<f64>().is_ok() => format!("{start}_{last}"),
        _ => name,
    }
}

#[cfg(test)]
#[test]
fn a_name_stays_one_frame() {
    assert_eq!(frame_name("<[u8; 4] as Key>::get"), "<[u8, 4] as Key>::get");
    assert_eq!(frame_name("retry 2"), "retry_2");
}
