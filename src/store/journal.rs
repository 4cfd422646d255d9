//! An M transaction's own record of what it read and changed.
//!
//! Changes go straight into the tree, and the old values are kept for a rollback. The steps are kept too, so that the
//! transaction can step aside for other writers: it is taken out of the tree, and later replayed on a newer version.
//! It conflicts only if one of its reads then gets another answer.

use super::bytes::{Buffer, Span};
use super::question::Question;
use super::tree::Tree;
use crate::error::{Code, Error, Result};

/// Past this many bytes of steps, reads are no longer kept, and any commit by another process is a conflict.
const READ_BUDGET: usize = 16 << 20;
/// The most bytes that a transaction's steps and old values may take.
const BUDGET: usize = 256 << 20;

/// A change to the tree, with a key and a value.
#[derive(Clone, Copy)]
pub enum Change {
    Set,
    Remove,
    /// Removes the key and all that start with it.
    RemoveTree,
}

impl Change {
    /// Makes the change, first showing `keep` each node's key and old value.
    #[inline(always)]
    pub fn make(
        self,
        tree: &mut Tree,
        key: Span,
        value: &[u8],
        mut keep: impl FnMut([Span; 2], Option<&[u8]>) -> Result<()>,
    ) -> Result<()> {
        match self {
            Change::Set => tree.set(key, value, |old| keep([key, Span::EMPTY], old)),
            Change::Remove => tree.remove(key, |key, old| keep(key, Some(old))),
            Change::RemoveTree => tree.remove_tree(key, |key, old| keep(key, Some(old))),
        }
    }
}

/// A move between the levels of a transaction.
#[derive(Clone, Copy)]
pub enum Nesting {
    Start,
    Commit,
    RollBack { to_level: u8 },
}

#[derive(Clone, Copy)]
enum Step {
    Read { question: Question, was_answered: bool },
    Change(Change),
    Nest(Nesting),
}

/// Entries that each have a key and a value, in two allocations that are reused.
struct Log<T> {
    /// Each entry, and where its key starts and ends. Its value runs to the start of the next.
    entries: Vec<(T, u32, u32)>,
    bytes: Buffer,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Log { entries: Vec::new(), bytes: Buffer::default() }
    }
}

impl<T: Copy> Log<T> {
    #[inline(always)]
    fn push(&mut self, entry: T, key: &[Span], value: &[u8]) {
        let start = self.bytes.len() as u32;
        key.iter().filter(|part| part.len() > 0).for_each(|&part| self.bytes.append(part));
        self.entries.push((entry, start, self.bytes.len() as u32));
        if !value.is_empty() {
            self.bytes.extend(value);
        }
    }

    fn start(&self, index: usize) -> usize {
        self.entries.get(index).map_or(self.bytes.len(), |entry| entry.1 as usize)
    }

    fn get(&self, index: usize) -> (T, Span<'_>, &[u8]) {
        let (entry, start, middle) = self.entries[index];
        let key = self.bytes.span().take(middle as usize).skip(start as usize);
        (entry, key, &self.bytes[middle as usize..self.start(index + 1)])
    }

    fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    fn size(&self) -> usize {
        size_of_val(self.entries.as_slice()) + self.bytes.len()
    }

    fn truncate(&mut self, length: usize) {
        self.bytes.truncate(self.start(length));
        self.entries.truncate(length);
    }
}

/// What takes the applied steps back out of the tree.
#[derive(Default)]
struct Undo {
    log: Log<Change>,
    /// The length of the log at the start of each level after the first.
    marks: Vec<usize>,
}

impl Undo {
    /// Makes a change, or none of it if the old values do not fit in `room`.
    #[inline(always)]
    fn change(&mut self, tree: &mut Tree, change: Change, key: Span, value: &[u8], room: usize) -> Result<()> {
        let start = self.log.len();
        let made = change.make(tree, key, value, |key, old| {
            if self.log.size() > room {
                return Err(too_big());
            }
            self.log.push(if old.is_some() { Change::Set } else { Change::Remove }, &key, old.unwrap_or_default());
            Ok(())
        });
        if made.as_ref().is_err_and(|error| error.code() == Code::TRANS2BIG) {
            self.back_to(tree, start)?;
        }
        made
    }

    fn nest(&mut self, tree: &mut Tree, nesting: Nesting) -> Result<()> {
        match nesting {
            Nesting::Start => self.marks.push(self.log.len()),
            Nesting::Commit => drop(self.marks.pop()),
            Nesting::RollBack { to_level } => {
                let kept = usize::from(to_level) - 1;
                self.back_to(tree, self.marks[kept])?;
                self.marks.truncate(kept);
            }
        }
        Ok(())
    }

    fn back_to(&mut self, tree: &mut Tree, length: usize) -> Result<()> {
        for index in (length..self.log.len()).rev() {
            let (change, key, value) = self.log.get(index);
            change.make(tree, key, value, |_, _| Ok(()))?;
        }
        self.log.truncate(length);
        Ok(())
    }
}

#[derive(Default)]
pub struct Journal {
    steps: Log<Step>,
    /// How many of the steps the tree reflects.
    applied: usize,
    undo: Undo,
    has_changes: bool,
    has_unkept_reads: bool,
    /// Another process has committed since a read that was not kept.
    is_doomed: bool,
}

impl Journal {
    /// Whether it has tried to change anything.
    pub fn has_changes(&self) -> bool {
        self.has_changes
    }

    /// Whether the tree holds changes that only this journal accounts for.
    pub fn is_in_tree(&self) -> bool {
        self.undo.log.len() > 0
    }

    #[inline]
    pub fn note_read(&mut self, question: Question, key: Span, answer: Option<&[u8]>) {
        if self.steps.size() > READ_BUDGET {
            self.has_unkept_reads = true;
            return;
        }
        self.steps.push(Step::Read { question, was_answered: answer.is_some() }, &[key], answer.unwrap_or_default());
        self.applied += 1;
    }

    #[inline]
    pub fn change(&mut self, tree: &mut Tree, change: Change, key: Span, value: &[u8]) -> Result<()> {
        let room = BUDGET.checked_sub(self.steps.size()).ok_or_else(too_big)?;
        self.undo.change(tree, change, key, value, room)?;
        self.steps.push(Step::Change(change), &[key], value);
        self.applied += 1;
        self.has_changes = true;
        Ok(())
    }

    /// Notes the move, which takes effect at the next replay.
    pub fn nest(&mut self, nesting: Nesting) {
        self.steps.push(Step::Nest(nesting), &[], b"");
    }

    /// Applies the steps that the tree lacks. After a conflict, it holds none of them.
    pub fn replay(&mut self, tree: &mut Tree, room: &mut Buffer) -> Result<()> {
        while !self.is_doomed && self.applied < self.steps.len() {
            match self.steps.get(self.applied) {
                (Step::Read { question, was_answered }, key, answer) => {
                    self.is_doomed = question.ask(tree, key, room)? != was_answered.then_some(answer);
                }
                (Step::Change(change), key, value) => self.undo.change(tree, change, key, value, 2 * BUDGET)?,
                (Step::Nest(nesting), ..) => self.undo.nest(tree, nesting)?,
            }
            self.applied += 1;
        }
        if self.is_doomed { self.take_out(tree).and(Err(conflict())) } else { Ok(()) }
    }

    /// Undoes its changes, and keeps the steps for a replay.
    pub fn take_out(&mut self, tree: &mut Tree) -> Result<()> {
        self.undo.back_to(tree, 0)?;
        self.rewind();
        Ok(())
    }

    /// To be called when the tree has forgotten the changes.
    pub fn rewind(&mut self) {
        self.undo.log.truncate(0);
        self.undo.marks.clear();
        self.applied = 0;
    }

    pub fn note_foreign_commit(&mut self) {
        self.is_doomed |= self.has_unkept_reads;
    }

    /// Starts afresh. Whatever is in the tree stays there.
    #[inline(always)]
    pub fn clear(&mut self) {
        if self.steps.len() > 0 {
            self.clear_steps();
        }
    }

    fn clear_steps(&mut self) {
        if self.steps.bytes.capacity() + self.undo.log.bytes.capacity() > READ_BUDGET {
            *self = Journal::default();
        }
        self.rewind();
        self.steps.truncate(0);
        (self.has_changes, self.has_unkept_reads, self.is_doomed) = (false, false, false);
    }
}

pub fn conflict() -> Error {
    Error::new(Code::TPRETRY, "another process has changed what this transaction read")
}

#[cold]
fn too_big() -> Error {
    Error::new(Code::TRANS2BIG, format!("a transaction's old and new values are over {} MiB", BUDGET >> 20))
}
