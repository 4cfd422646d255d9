//! LOCK and transactions. The store keeps the globals and the locks; here is what a restart needs of the VM.

use std::time::Instant;

use crate::compile::code::Pc;
use crate::compile::op::{LineId, Place, Restores, Root, Slot};
use crate::error::{Code, Error, Result};
use crate::marks;
use crate::store::Key;
use crate::syntax::tree::LockMode;
use crate::value::Value;
use crate::value::array::Node;
use crate::vm::frames::Kind;
use crate::vm::{Hooks, Vm};

/// The open transaction, if any, and the VM as it was just after the outermost TSTART. The next reuses its allocations.
#[derive(Default)]
pub struct Transaction {
    /// `$TRESTART`.
    pub restarts: usize,
    /// For each `$TLEVEL`, the depth of the level whose TSTART began it.
    depths: Vec<usize>,
    /// Whether TSTART said which locals to restore, without which running again could change a result.
    is_restartable: bool,
    restores_all: bool,
    locals: Vec<(Slot, Node)>,
    /// None if TSTART was typed in direct mode, where there is no code to run again.
    resume: Option<Pc>,
    /// Keeps `resume` valid if it is in a text.
    text: Option<std::rc::Rc<crate::compile::Text>>,
    line: LineId,
    temporaries: Vec<Value>,
    height: usize,
    test: bool,
    key: Key,
    began: Option<Instant>,
}

impl Transaction {
    #[inline]
    pub fn is_open(&self) -> bool {
        !self.depths.is_empty()
    }

    #[inline]
    fn require(&self, command: &str) -> Result<()> {
        #[cold]
        fn none_is_open(command: &str) -> Error {
            Error::new(Code::TLVLZERO, format!("{command} needs an open transaction"))
        }
        if self.is_open() { Ok(()) } else { Err(none_is_open(command)) }
    }
}

impl<H: Hooks> Vm<H> {
    #[inline(never)]
    pub(super) fn lock(&mut self, mode: LockMode, names: &[Place], timeout: Option<Slot>) -> Result<()> {
        let mut keys = std::mem::take(&mut self.lock_names);
        if keys.len() < names.len() {
            keys.resize_with(names.len(), Key::default);
        }
        names.iter().zip(&mut keys).try_for_each(|(place, key)| self.name_lock(place, key))?;
        self.lock_names = keys;
        let (names, patience) = (&self.lock_names[..names.len()], self.patience(timeout)?);
        if mode == LockMode::Replace {
            self.store.unlock_all()?;
        }
        let granted = if mode == LockMode::Remove || names.is_empty() {
            names.iter().try_for_each(|name| self.store.unlock(name)).map(|()| true)?
        } else {
            self.store.lock(names, patience, &mut || self.devices.flush(&mut || Ok(())))?
        };
        self.timed(timeout, granted);
        Ok(())
    }

    #[inline(always)]
    fn name_lock(&mut self, place: &Place, key: &mut Key) -> Result<()> {
        if let Root::Global(name) = place.root
            && let Some(name) = Value::from_byte(b'^').concat_short(self.locals.peek(name))
        {
            place.subscripts.iter().try_for_each(|&subscript| self.locals.read(subscript).map(drop))?;
            key.reset_to(&name);
            return key.extend(place.subscripts.iter().map(|&subscript| self.locals.peek(subscript)));
        }
        self.spell_in_full(place)?;
        key.reset(&self.scratch);
        key.extend(&self.path)
    }

    #[inline(never)]
    pub(super) fn tstart(&mut self, mut live: u16, restores: &Restores) -> Result<()> {
        let restored = match restores {
            Restores::All => self.locals.in_use(),
            Restores::Names(names) if !names.is_empty() => self.named_locals(names)?,
            _ => Vec::new(),
        };
        // After `TSTART @arguments`, a restart goes on in the code that holds the indirection.
        while self.top().kind == Kind::Indirection {
            live = self.pop().live;
        }
        self.store.tstart()?;
        let (depth, in_level, transaction) = (self.level_depth(), self.top().kind.is_level(), &mut self.transaction);
        let is_nested = transaction.is_open();
        if !is_nested {
            transaction.is_restartable = !matches!(restores, Restores::NotRestartable);
            transaction.restores_all = matches!(restores, Restores::All);
            transaction.resume = in_level.then_some(self.pc);
            transaction.text = self.texts.running.last().filter(|(at, _)| *at == depth).map(|(_, text)| text.clone());
            (transaction.line, transaction.height, transaction.test) = (self.line, self.locals.height(), self.test);
            (0..live).for_each(|index| transaction.temporaries.push(self.locals.peek(Slot(index.into())).clone()));
            transaction.key.clone_from(&self.key);
            transaction.began = marks::enabled().then(Instant::now);
        }
        transaction.depths.push(depth);
        for &slot in &restored {
            let is_saved =
                is_nested && (transaction.restores_all || transaction.locals.iter().any(|(saved, _)| *saved == slot));
            if !is_saved && !self.locals.is_hidden_since(slot, transaction.height) {
                transaction.locals.push((slot, self.locals.node(slot).clone()));
            }
        }
        self.guard();
        Ok(())
    }

    #[inline(never)]
    pub(super) fn tcommit(&mut self) -> Result<()> {
        self.transaction.require("TCOMMIT")?;
        self.store.tcommit()?;
        self.follow_store("committed");
        Ok(())
    }

    pub(super) fn trollback(&mut self, level: Option<Slot>) -> Result<()> {
        self.transaction.require("TROLLBACK")?;
        let open = self.transaction.depths.len() as i64;
        let wanted = self.locals.optional_int(level)?.unwrap_or(0);
        if wanted.unsigned_abs() > open as u64 {
            return Err(Error::new(Code::TROLLBK2DEEP, format!("cannot TROLLBACK {wanted} when $TLEVEL is {open}")));
        }
        if wanted == open {
            return Err(Error::new(Code::INVROLLBKLVL, format!("TROLLBACK {wanted} names the level that is open")));
        }
        self.store.trollback(if wanted < 0 { open + wanted } else { wanted } as usize)?;
        self.follow_store("rolled back");
        // As in GT.M, a rollback leaves no naked indicator.
        self.key.unset();
        Ok(())
    }

    /// Forgets the levels that the store has ended.
    #[inline(always)]
    fn follow_store(&mut self, outcome: &str) {
        let transaction = &mut self.transaction;
        transaction.depths.truncate(self.store.tlevel());
        if !transaction.is_open() {
            let restarts = std::mem::take(&mut transaction.restarts);
            if let Some(began) = transaction.began.take() {
                let describe =
                    || format!("{}: {outcome} after {restarts} restarts", self.program.position(transaction.line));
                marks::span(began, "mvm", "transaction", describe);
            }
            transaction.text = None;
            if transaction.locals.len() + transaction.temporaries.len() > 0 {
                transaction.locals.clear();
                transaction.temporaries.clear();
            }
        }
        self.guard();
    }

    /// The depth of the level that began the innermost transaction, or 0.
    pub(in crate::vm) fn transaction_depth(&self) -> usize {
        self.transaction.depths.last().copied().unwrap_or(0)
    }

    /// Rolls back what was begun in frames that an error, ZGOTO or the end of the process has removed.
    pub(in crate::vm) fn abandon_transactions_above(&mut self, depth: usize) {
        let kept = self.transaction.depths.partition_point(|&begun| begun <= depth);
        // A rollback fails only if the store has, which the next use of it reports.
        if kept < self.transaction.depths.len() && self.store.trollback(kept).is_ok() {
            self.follow_store("abandoned");
            self.key.unset();
        }
    }

    pub(super) fn trestart(&mut self) -> Result<()> {
        self.transaction.require("TRESTART")?;
        if !self.transaction.is_restartable {
            return Err(Error::new(Code::TRESTNOT, "TRESTART needs a TSTART that lists the locals to restore"));
        }
        self.restart()
    }

    /// Undoes the open transaction, and goes on from just after its outermost TSTART.
    pub(in crate::vm) fn restart(&mut self) -> Result<()> {
        let Some(resume) = self.transaction.resume.filter(|_| self.transaction.is_restartable) else {
            self.trollback(None)?;
            return Err(Error::new(
                Code::TRESTNOT,
                "the transaction was rolled back: to restart, it must begin in a routine with a list such as TSTART ()",
            ));
        };
        self.store.trestart()?;
        let mut transaction = std::mem::take(&mut self.transaction);
        transaction.depths.truncate(1);
        transaction.restarts += 1;
        let depth = transaction.depths[0];
        self.unwind(depth);
        self.texts.leave(depth);
        self.texts.running.extend(transaction.text.clone().map(|text| (depth, text)));
        self.locals.unhide(transaction.height);
        if transaction.restores_all {
            self.locals.kill_all_but(&[]);
        }
        for (slot, node) in &transaction.locals {
            self.locals.node_mut(*slot).clone_from(node);
        }
        for (index, value) in (0..).zip(&transaction.temporaries) {
            self.locals.set(Slot(index), value.clone());
        }
        if self.tracing && self.line != transaction.line {
            self.hooks.resume(self.line, transaction.line);
        }
        (self.pc, self.line, self.test, self.key) =
            (resume, transaction.line, transaction.test, transaction.key.clone());
        self.transaction = transaction;
        self.guard();
        Ok(())
    }
}
