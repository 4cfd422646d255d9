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
    /// A warning is about a line that GT.M accepts, as it does any that nothing can reach.
    pub is_warning: bool,
    pub message: String,
}

/// The first error of each bad line, and the warnings, in the order of the lines.
pub fn check(source: &Source) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut labels = FxHashMap::default();
    let mut blocks = Blocks { deepest: 0, reason: Some(Blocks::NO_DO) };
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
        let is_reachable = blocks.admit(&line);
        if !is_reachable
            && !line.commands.is_empty()
            && let Some(reason) = blocks.reason.take()
        {
            report(text.find_byte(b'.').unwrap_or(0), true, format!("nothing can reach this dot line: {reason}"));
        }
        let errors = builder.errors.borrow();
        let first_bad = errors.iter().find(|error| is_reachable && !is_tolerated(error, &line));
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
struct Blocks {
    /// The most dots with which the next line can be reached.
    deepest: usize,
    /// Why a deeper line cannot be, until that has been said.
    reason: Option<&'static str>,
}

impl Blocks {
    const NO_DO: &str = "no argumentless DO opens a block this deep";

    /// Whether `line`, which is the next, can be reached.
    fn admit(&mut self, line: &Line) -> bool {
        if line.level > self.deepest {
            return false;
        }
        self.deepest = line.level + usize::from(line.opens_block());
        self.reason = match line.commands.last().map(|command| command.action) {
            None => Some("a blank or comment line with fewer dots ends a block"),
            // The DO may be in what does not parse, which has a finding already.
            Some(Action::Invalid(_)) => None,
            Some(_) => Some(Self::NO_DO),
        };
        true
    }
}
