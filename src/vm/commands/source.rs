//! A program's view of its own source: `$TEXT`, ZPRINT and ZLINK.

use std::cell::RefCell;
use std::path::Path;

use bstr::ByteSlice;

use crate::compile::op::{Entry, Slot, Target};
use crate::error::{Code, Error, Result};
use crate::syntax::Special;
use crate::syntax::path::routine_name;
use crate::value::Value;
use crate::vm::program::EntryName;
use crate::vm::{Hooks, Vm};

/// Where `$TEXT` last counted from, since a table in the source is read line by line.
pub struct TextOrigin {
    /// The operands, undefined where they were left out.
    label: Value,
    routine: Value,
    /// The routine that asked, and the program's generation then.
    asker: (usize, u32),
    number: usize,
    /// The index that an offset of 0 gives, which is -1 without a label.
    start: i64,
    /// For when there is no operand for it.
    offset: i64,
}

impl<H: Hooks> Vm<H> {
    fn routine_of(&mut self, name: &EntryName) -> Result<Option<usize>> {
        let found = self.program.routine_of(name, self.line, &mut self.locals);
        self.hooks.linked(&self.program);
        found
    }

    pub(super) fn text(&mut self, target: &Target, known: &RefCell<Value>) -> Result<Value> {
        if target.linked.get().0 == self.program.generation {
            return Ok(known.borrow().clone());
        }
        let text = self.find_text(&target.entry)?;
        // A routine that is missing now may be there later.
        if !text.is_empty() {
            self.remember(target, self.line);
            known.replace(text.clone());
        }
        Ok(text)
    }

    fn find_text(&mut self, entry: &Entry) -> Result<Value> {
        let operand = |slot: Option<Slot>| slot.map_or(Ok(Value::UNDEFINED), |slot| self.locals.read(slot).cloned());
        let label = operand(entry.label)?;
        let (offset, routine) = (self.locals.optional_int(entry.offset)?, operand(entry.routine)?);
        let asker = (self.program.routine_number(self.line), self.program.generation);
        let is_known = |known: &TextOrigin| {
            known.label.is_identical(&label) && known.routine.is_identical(&routine) && known.asker == asker
        };
        if !self.text_origin.as_ref().is_some_and(is_known) {
            let mut name = EntryName::read(&Entry { offset: None, ..*entry }, &self.locals)?;
            let offset = name.offset.replace(0).unwrap_or(i64::from(name.label.is_none()));
            let Some(number) = self.routine_of(&name)? else { return Ok(Value::EMPTY) };
            let Some(start) = self.program.index_in(number, &name, self.line) else { return Ok(Value::EMPTY) };
            self.text_origin = Some(TextOrigin { label, routine, asker, number, start, offset });
        }
        let Some(origin) = &self.text_origin else { return Ok(Value::EMPTY) };
        let routine = &self.program.routines()[origin.number];
        Ok(match origin.start.saturating_add(offset.unwrap_or(origin.offset)) {
            -1 if origin.start < 0 => routine.name.as_str().into(),
            index if (0..routine.lines.len() as i64).contains(&index) => as_text(routine.source.line(index as usize)),
            _ => Value::EMPTY,
        })
    }

    pub(super) fn zprint(&mut self, first: &Entry, last: Option<&Entry>) -> Result<()> {
        let first = EntryName::read(first, &self.locals)?;
        let last = last.map(|last| EntryName::read(last, &self.locals)).transpose()?;
        let missing = |vm: &Self| vm.program.no_routine(&first.routine.clone().unwrap_or(Value::EMPTY).to_string());
        let number = self.routine_of(&first)?.ok_or_else(|| missing(self))?;
        let index = |name: &EntryName| {
            let missing = || Error::new(Code::ZPRTLABNOTFND, format!("there is no line {name} to print"));
            self.program.index_in(number, name, self.line).ok_or_else(missing)
        };
        let is_whole_routine = first.label.is_none() && first.offset.is_none();
        let from = index(&first)?;
        let to = last.as_ref().map_or(Ok(if is_whole_routine { i64::MAX } else { from }), index)?;
        let count = self.program.routines()[number].lines.len() as i64;
        (from.max(0)..=to.min(count - 1)).try_for_each(|index| {
            self.write_line(&as_text(self.program.routines()[number].source.line(index as usize)).to_vec())
        })
    }

    /// Compiles a routine again from its file. Frames that are running the old one go on doing so.
    pub(super) fn zlink(&mut self, file: Option<Slot>) -> Result<()> {
        let file = file.map_or(Ok(self.settings.get(Special::ZSource)), |file| self.locals.read(file).cloned())?;
        // There are no object files, so any extension means the source.
        let source = Path::new(&file.to_string()).with_extension("m");
        self.publish()?;
        if source.parent().is_some_and(|folder| folder != Path::new("")) {
            let added = self.program.add_file(&source, &mut self.locals);
            added.map_err(|error| Error::new(Code::ZLINKFILE, error.text()))?;
        } else {
            let name = routine_name(&source);
            self.program.load(&name, &mut self.locals)?.ok_or_else(|| self.program.no_routine(&name))?;
        }
        self.hooks.linked(&self.program);
        self.settings.set(Special::ZSource, file);
        Ok(())
    }
}

/// A line as `$TEXT` gives it: each tab before the code is a blank, and so is an empty line.
fn as_text(line: &[u8]) -> Value {
    if !line.is_empty() && memchr::memchr(b'\t', line).is_none() {
        return Value::from_bytes(line);
    }
    let (label, rest) = line.split_at(line.find_byteset(b" \t;").unwrap_or(line.len()));
    let (gap, code) = rest.split_at(rest.find_not_byteset(b" \t").unwrap_or(rest.len()));
    match gap {
        _ if line.is_empty() => " ".into(),
        _ if gap.contains(&b'\t') => Value::from_parts(&[label, &b" ".repeat(gap.len()), code]),
        _ => Value::from_bytes(line),
    }
}
