//! Describing the stack: to M code by `$STACK()`, and to a person after an error that nothing trapped.

use std::fmt;

use bstr::ByteSlice;

use super::frames::Kind;
use super::program::DIRECT_MODE;
use super::traps::append_codes;
use super::{Hooks, Vm};
use crate::compile::op::LineId;
use crate::error::{Code, Error, Result};
use crate::value::Value;

/// How many calls a failure lists from each end of a deep stack.
const CALLS_SHOWN: usize = 8;

/// What `$STACK()` tells of one level.
#[derive(Clone)]
pub struct Level {
    kind: Kind,
    pub line: LineId,
    /// The text that it is running, if it is an XECUTE.
    text: Option<Value>,
    codes: Vec<u8>,
}

/// An error that nothing trapped.
#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    /// The place and source of the line that failed, and then of each call above it.
    pub calls: Vec<(String, String)>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let printable = |text: &str| text.replace(|c: char| c.is_control(), " ");
        match self.error.code() {
            Code { standard: 0, .. } => write!(f, "error {}", self.error.code().name())?,
            code => write!(f, "error M{} ({})", code.standard, code.name())?,
        }
        write!(f, ": {}", printable(self.error.text()))?;
        let skipped = CALLS_SHOWN..self.calls.len().saturating_sub(CALLS_SHOWN);
        let shown = || self.calls.iter().enumerate().filter(|(index, _)| !skipped.contains(index));
        let width = shown().map(|(_, (place, _))| place.len()).max().unwrap_or(0);
        for (index, (place, source)) in shown() {
            if index == skipped.end && !skipped.is_empty() {
                write!(f, "\n  ... {} more calls", skipped.len())?;
            }
            write!(f, "\n  {:>4} {place:width$}   {}", if index == 0 { "at" } else { "from" }, printable(source))?;
        }
        Ok(())
    }
}

impl<H: Hooks> Vm<H> {
    /// `label+offset^routine`.
    #[inline(never)]
    pub(super) fn position(&self, line: LineId) -> Value {
        let (routine, index) = self.program.locate(line);
        Value::from_parts(&routine.position_parts(index, &mut itoa::Buffer::new()).map(str::as_bytes))
    }

    /// The levels as they stand, from level 0.
    pub(super) fn levels(&self) -> impl Iterator<Item = Level> {
        let mut depths = self.level_depths().peekable();
        std::iter::from_fn(move || {
            let depth = depths.next()?;
            let line = depths.peek().map_or(self.line, |above| self.frames[above - 1].line);
            let text = self.texts.at(depth).map(|text| text.source.clone());
            Some(Level { kind: self.frames[depth - 1].kind, line, text, codes: Vec::new() })
        })
    }

    /// Keeps the stack for `$STACK()` at the first error, and notes the codes of each error at its level.
    pub(super) fn remember_levels(&mut self, codes: &[u8]) {
        let now: Vec<Level> = self.levels().collect();
        let (top, kept) = (now.len(), &mut self.errors.levels);
        kept.extend(now.into_iter().skip(kept.len()));
        if let Some(level) = top.checked_sub(1) {
            append_codes(&mut kept[level].codes, codes);
        }
    }

    /// `$STACK(level)` and `$STACK(level,what)`.
    pub(super) fn stack_function(&self, level: i64, what: Option<&Value>) -> Result<Value> {
        let kept = &self.errors.levels;
        if level == -1 && what.is_none() {
            return Ok(if kept.is_empty() { self.level() } else { kept.len() - 1 }.into());
        }
        let index = usize::try_from(level).unwrap_or(usize::MAX);
        let now = if index < kept.len() { None } else { self.levels().nth(index) };
        let found = kept.get(index).or(now.as_ref());
        let Some(what) = what else {
            return Ok(Value::from(match found.map(|level| level.kind) {
                None => "",
                Some(Kind::Shell) => "-direct",
                Some(_) if index == 0 => "-run",
                Some(Kind::Extrinsic) => "$$",
                Some(Kind::Xecute) => "XECUTE",
                Some(_) => "DO",
            }));
        };
        let word = <[u8; 5]>::try_from(what.bytes()).unwrap_or_default().map(|byte| byte.to_ascii_uppercase());
        Ok(match (&word, found) {
            (b"PLACE" | b"MCODE" | b"ECODE", None) => Value::EMPTY,
            (b"PLACE", Some(Level { text: Some(_), .. })) => "@".into(),
            (b"PLACE", Some(level)) => self.position(level.line),
            (b"MCODE", Some(Level { text: Some(text), .. })) => text.clone(),
            (b"MCODE", Some(level)) => Value::from_bytes(self.program.source(level.line)),
            (b"ECODE", Some(level)) => Value::from_bytes(&level.codes),
            _ => {
                let other = what.to_vec().to_ascii_uppercase();
                let text = format!("$STACK() takes \"PLACE\", \"MCODE\" or \"ECODE\", not {:?}", other.as_bstr());
                return Err(Error::new(Code::INVSTACODE, text));
            }
        })
    }

    /// The latest error, as a person should see it.
    pub(super) fn failure(&mut self) -> Failure {
        let (error, lines) = self.errors.latest.clone().expect("an error is recorded before it is handled");
        let describe =
            |line| (self.program.position(line), self.program.source(line).trim().to_str_lossy().into_owned());
        Failure { error, calls: lines.into_iter().filter(|&line| line != DIRECT_MODE).map(describe).collect() }
    }
}
