//! Finds what is wrong with a routine without running it.

use std::collections::hash_map::Entry;

use bstr::ByteSlice;
use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::build::Builder;
use super::line::Reader;
use super::source::Source;
use super::tree::{Action, Line, SyntaxError};
use crate::error::Code;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// A warning is about a line that GT.M accepts.
    pub is_warning: bool,
    pub message: String,
}

/// The first error of each bad line, and the warnings, in the order of the lines.
pub fn check(source: &Source) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut labels = FxHashMap::default();
    let mut blocks = Blocks::default();
    let mut arena = Bump::new();
    for (text, number) in source.lines().zip(1..) {
        let mut report = |offset: usize, is_warning, message| {
            let column = text[..offset.min(text.len())].chars().count() + 1;
            findings.push(Finding { line: number, column, is_warning, message });
        };
        arena.reset();
        let builder = Builder::new(&arena, text);
        let line = Reader::new(&builder).line();
        if let Some(label) = line.label {
            match labels.entry(&text[..label.name.len()]) {
                Entry::Vacant(place) => drop(place.insert(number)),
                Entry::Occupied(first) => {
                    report(0, true, format!("the label {} is already on line {}", label.name, first.get()));
                }
            }
        }
        if let Some(reason) = blocks.out_of_reach(&line) {
            report(text.find_byte(b'.').unwrap_or(0), true, format!("nothing can reach this dot line: {reason}"));
        }
        let errors = builder.errors.borrow();
        let first_bad = errors.iter().find(|error| !is_tolerated(error, &line));
        if let Some(error) = first_bad.or(errors.first()) {
            report(error.column, first_bad.is_none(), format!("{} [{}]", error.message, error.code.mnemonic));
        }
    }
    findings
}

/// Whether GT.M compiles this: what mvm leaves out, or an unknown command behind a postconditional.
fn is_tolerated(error: &SyntaxError, line: &Line) -> bool {
    let ends_line = line.commands.iter().any(|command| match command.action {
        Action::Invalid(last) => last.column == error.column,
        _ => false,
    });
    error.code == Code::UNIMPLOP || error.code == Code::INVCMD && !ends_line
}

/// Follows the nesting of dot blocks down a routine.
#[derive(Default)]
struct Blocks {
    /// The most dots with which the next line can be reached.
    deepest: usize,
    /// Whether the last line that can be reached has no code.
    follows_gap: bool,
    /// Whether the lines that are being passed over have had their warning.
    has_warned: bool,
}

impl Blocks {
    /// Why `line` cannot be reached, if it is the first code in a stretch that cannot.
    fn out_of_reach(&mut self, line: &Line) -> Option<&'static str> {
        if line.level <= self.deepest {
            // A bad line may hide a DO, and has a finding already.
            let opens =
                line.commands.iter().any(|command| matches!(command.action, Action::Do([]) | Action::Invalid(_)));
            *self = Blocks {
                deepest: line.level + usize::from(opens),
                follows_gap: line.commands.is_empty(),
                has_warned: false,
            };
            return None;
        }
        if line.commands.is_empty() || std::mem::replace(&mut self.has_warned, true) {
            return None;
        }
        Some(if self.follows_gap {
            "a blank or comment line with fewer dots ends a block"
        } else {
            "no argumentless DO opens a block this deep"
        })
    }
}
