//! The source that a profile carries, so that its reports need no other file.

use std::path::Path;

use bstr::BString;
use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::{Line, NO_LABEL, Profile, RoutineId};
use crate::syntax::parse_routine;
use crate::syntax::path::RoutinePath;
use crate::syntax::source::Source;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routine {
    /// The file that it came from: under the virtual clock only the file's name. Empty if there was none.
    pub path: String,
    /// Every line, run or not. Empty if the source is not known.
    pub source: Vec<SourceLine>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SourceLine {
    /// Without its line end.
    pub text: BString,
    /// Its owning label and its offset.
    pub line: Line,
    /// Whether coverage should expect it to run.
    pub has_code: bool,
    /// How many IF arguments and postconditionals it has.
    pub branches: u32,
}

impl Profile {
    /// Reads from `path` the routines whose source the profile lacks, as one with GT.M's nodes alone does.
    pub(crate) fn find_sources(&mut self, path: &RoutinePath) {
        let mut is_found = vec![false; self.routines.len()];
        for id in (0..self.routines.len() as u32).map(RoutineId) {
            let lacks_source = self.routine(id).source.is_empty();
            let Some(file) = lacks_source.then(|| path.find(self.routine_name(id))).flatten() else { continue };
            match Source::read(&file) {
                Ok(source) => self.set_source(id, &file, &source),
                Err(error) => _ = self.caveats.insert(format!("A source is left out: {error}.")),
            }
            is_found[id.0 as usize] = !self.routine(id).source.is_empty();
        }
        let found = self.routines.values().zip(&is_found).filter(|&(_, &is_found)| is_found);
        let known: FxHashSet<_> = found.flat_map(|(routine, _)| &routine.source).map(|source| source.line).collect();
        let strays = self.lines.keys().filter(|line| !known.contains(line)).map(|line| self.label(line.label).routine);
        let stale: FxHashSet<_> = strays.filter(|routine| is_found[routine.0 as usize]).collect();
        for routine in stale {
            self.caveats
                .insert(format!("{} is not the source that ran: it lacks some lines.", self.routine(routine).path));
        }
    }

    fn set_source(&mut self, routine: RoutineId, file: &Path, source: &Source) {
        let (arena, mut lines) = (Bump::new(), Vec::with_capacity(source.len()));
        let mut line = Line { label: self.intern_label(routine, NO_LABEL), offset: 0 };
        for (text, parsed) in source.lines().zip(parse_routine(&arena, source)) {
            line = match parsed.owning_label() {
                Some(label) => Line { label: self.intern_label(routine, label), offset: 0 },
                None => Line { offset: line.offset + 1, ..line },
            };
            lines.push(SourceLine { text: text.into(), line, has_code: parsed.has_code(), branches: 0 });
        }
        *self.routine_mut(routine) = Routine { path: file.display().to_string(), source: lines };
    }
}
