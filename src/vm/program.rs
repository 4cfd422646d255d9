//! The routines that have been compiled, and the search for a line by its name.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::locals::Locals;
use crate::builtins;
use crate::compile::op::{Entrance, Entry, LineId};
use crate::compile::{Numbering, Routine};
use crate::error::{Code, Error, Result};
use crate::marks;
use crate::syntax::path::{RoutinePath, file_stem, routine_name};
use crate::syntax::source::Source;
use crate::value::{Digits, MAX_NAME, Number, Value};

/// The line that is running when no routine's is: the only one of the first routine.
pub const DIRECT_MODE: LineId = 0;

pub struct Program {
    /// Never dropped, even when ZLINK replaces one, since frames may still be running it.
    routines: Vec<Routine>,
    by_name: FxHashMap<Box<[u8]>, usize>,
    /// By `LineId`, the position of its routine.
    owners: Vec<u32>,
    /// Changes when a name may come to mean another routine, so that every `Target` is looked up again.
    pub(super) generation: u32,
    pub(super) path: RoutinePath,
    numbering: Numbering,
}

/// An entry reference whose parts have been evaluated.
#[derive(Default)]
pub(super) struct EntryName {
    pub label: Option<Value>,
    pub offset: Option<i64>,
    pub routine: Option<Value>,
}

impl EntryName {
    /// Splits `label+offset^routine`.
    pub fn parse(text: &[u8]) -> Result<EntryName> {
        fn split(text: &[u8], at: u8) -> (&[u8], Option<&[u8]>) {
            text.iter().position(|&byte| byte == at).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
        }
        let name = |text: &[u8]| Value::from_bytes(&text[..text.len().min(MAX_NAME)]);
        let (rest, routine) = split(text, b'^');
        let (label, offset) = split(rest, b'+');
        let offset = offset.map(Number::parse).transpose()?.map(Number::to_int);
        Ok(EntryName { label: (!label.is_empty()).then(|| name(label)), offset, routine: routine.map(name) })
    }

    pub fn read(entry: &Entry, locals: &Locals) -> Result<EntryName> {
        let mut digits = Digits::new();
        let mut name = match entry.label {
            Some(label) => EntryName::parse(locals.read(label)?.text(&mut digits))?,
            None => EntryName::default(),
        };
        name.offset = locals.optional_int(entry.offset)?.or(name.offset);
        if let Some(routine) = entry.routine {
            let routine = locals.read(routine)?.text(&mut digits);
            name.routine = Some(Value::from_bytes(&routine[..routine.len().min(MAX_NAME)]));
        }
        Ok(name)
    }
}

impl std::fmt::Display for EntryName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.label.iter().try_for_each(|label| write!(f, "{label}"))?;
        self.offset.iter().try_for_each(|offset| write!(f, "+{offset}"))?;
        self.routine.iter().try_for_each(|routine| write!(f, "^{routine}"))
    }
}

impl Program {
    pub(super) fn new(path: RoutinePath, locals: &mut Locals) -> Program {
        let (routines, by_name, owners, numbering) = Default::default();
        let mut program = Program { routines, by_name, owners, generation: 1, path, numbering };
        let source = Source::from_bytes(b" ;".to_vec()).expect("a comment is a routine");
        // GT.M's name for direct mode, which programs look for in $ZSTATUS and ZSHOW.
        program.add("GTM$DMOD".into(), None, source, locals);
        program
    }

    pub fn routines(&self) -> &[Routine] {
        &self.routines
    }

    /// How many lines, branches and loops there are.
    pub fn numbering(&self) -> Numbering {
        self.numbering
    }

    /// A line's routine, and its index there.
    pub fn locate(&self, line: LineId) -> (&Routine, usize) {
        let routine = &self.routines[self.routine_number(line)];
        (routine, (line - routine.first_line) as usize)
    }

    pub(super) fn entrance(&self, line: LineId) -> Entrance {
        let (routine, index) = self.locate(line);
        routine.entrance(index)
    }

    /// The position of a line's routine in `routines`.
    pub fn routine_number(&self, line: LineId) -> usize {
        self.owners[line as usize] as usize
    }

    /// `label+offset^routine`.
    pub fn position(&self, line: LineId) -> String {
        let (routine, index) = self.locate(line);
        routine.position(index)
    }

    pub(super) fn source(&self, line: LineId) -> &[u8] {
        let (routine, index) = self.locate(line);
        routine.source.line(index)
    }

    /// Compiles a routine, which from now on is the one of that name.
    pub(super) fn add(&mut self, name: String, path: Option<PathBuf>, source: Source, locals: &mut Locals) -> usize {
        let (began, number) = (Instant::now(), self.routines.len());
        // An empty file runs as one empty line.
        let source = if source.is_empty() { Source::from_bytes(b"\n".to_vec()).unwrap_or(source) } else { source };
        // Routines are never dropped, so ZLINK of one that has not changed must not make another.
        if let Some(&known) = self.by_name.get(name.as_bytes())
            && self.routines[known].path == path
            && self.routines[known].source.lines().eq(source.lines())
        {
            return known;
        }
        if self.by_name.insert(name.as_bytes().into(), number).is_some() {
            self.generation += 1;
        }
        self.routines.push(Routine::compile(name, path, source, locals, &mut self.numbering));
        let routine = &self.routines[number];
        self.owners.resize(self.numbering.lines as usize, number as u32);
        marks::span(began, "mvm", "compile", || routine.name.clone());
        number
    }

    pub(super) fn add_file(&mut self, path: &Path, locals: &mut Locals) -> Result<usize> {
        let source = Source::read(path)?;
        Ok(self.add(routine_name(path), std::path::absolute(path).ok(), source, locals))
    }

    /// The routine of this name, compiled now if it has not been; `None` if there is no such routine.
    pub(super) fn routine(&mut self, name: &Value, locals: &mut Locals) -> Result<Option<usize>> {
        match self.by_name.get(name.text(&mut Digits::new())) {
            Some(&number) => Ok(Some(number)),
            None => self.load(&name.to_string(), locals),
        }
    }

    /// Compiles the routine of this name from its file, or from those that are built in.
    pub(super) fn load(&mut self, name: &str, locals: &mut Locals) -> Result<Option<usize>> {
        let is_name =
            !name.is_empty() && name.strip_prefix('%').unwrap_or(name).bytes().all(|c| c.is_ascii_alphanumeric());
        let path = if is_name { self.path.find(name) } else { None };
        let source = match (&path, builtins::routines::source(name)) {
            (Some(path), _) => Source::read(path).map_err(|error| Error::new(Code::ZLINKFILE, error.text()))?,
            (None, Some(text)) => Source::from_bytes(text.to_vec())?,
            (None, None) => return Ok(None),
        };
        Ok(Some(self.add(name.to_owned(), path, source, locals)))
    }

    pub(super) fn no_routine(&self, name: &str) -> Error {
        let folders: Vec<_> = self.path.folders().iter().map(|folder| folder.display().to_string()).collect();
        let file = file_stem(name);
        Error::new(Code::ZLINKFILE, format!("there is no routine ^{name}: no {file}.m in {}", folders.join(" or ")))
    }

    /// The routine that `name` is in, as seen from the line `from`.
    pub(super) fn routine_of(&mut self, name: &EntryName, from: LineId, locals: &mut Locals) -> Result<Option<usize>> {
        match &name.routine {
            Some(routine) => self.routine(routine, locals),
            None => Ok(Some(self.routine_number(from))),
        }
    }

    /// The index that `name` gives in a routine, which may be outside it; `None` if the label is not there.
    pub(super) fn index_in(&self, number: usize, name: &EntryName, from: LineId) -> Option<i64> {
        let Some(label) = &name.label else { return Some(name.offset.unwrap_or(1).saturating_sub(1)) };
        let index =
            self.routines[number].find_label(label.text(&mut Digits::new()), number == self.routine_number(from))?;
        Some((index as i64).saturating_add(name.offset.unwrap_or(0)))
    }

    /// The line that DO or GOTO goes to.
    pub(super) fn find(&mut self, name: &EntryName, from: LineId, locals: &mut Locals) -> Result<LineId> {
        let missing =
            |program: &Program| program.no_routine(&name.routine.as_ref().unwrap_or(&Value::EMPTY).to_string());
        let number = self.routine_of(name, from, locals)?.ok_or_else(|| missing(self))?;
        let routine = &self.routines[number];
        match self.index_in(number, name, from) {
            None => {
                let label = name.label.clone().unwrap_or(Value::EMPTY);
                Err(Error::new(Code::LABELMISSING, format!("there is no label {label} in ^{}", routine.name)))
            }
            Some(_) if name.label.is_none() && name.offset.is_none() => Ok(routine.entry_line()),
            Some(index) if (0..routine.lines.len() as i64).contains(&index) && name.offset.unwrap_or(0) >= 0 => {
                Ok(routine.first_line + index as LineId)
            }
            Some(_) => Err(Error::new(Code::OFFSETINV, format!("{name} is not a line of ^{}", routine.name))),
        }
    }
}
