//! LOCK and transactions. The store keeps the globals and the locks; here is what a restart needs of the VM.

use std::time::Instant;

use crate::compile::code::Pc;
use crate::compile::op::{LineId, Place, Restores, Slot};
use crate::error::{Code, Error, Result};
use crate::marks;
use crate::store::Key;
use crate::syntax::tree::LockMode;
use crate::value::Value;
use crate::value::array::Node;
use crate::vm::frames::Kind;
use crate::vm::{Hooks, Vm};

/// An open transaction, and the VM as it was just after the outermost TSTART.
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

fn no_transaction(command: &str) -> Error {
    Error::new(Code::TLVLZERO, format!("{command} needs an open transaction"))
}

impl<H: Hooks> Vm<H> {
    pub(super) fn lock(&mut self, mode: LockMode, names: &[Place], timeout: Option<Slot>) -> Result<()> {
        let mut keys = std::mem::take(&mut self.lock_names);
        keys.resize_with(keys.len().max(names.len()), Key::default);
        for (place, key) in names.iter().zip(&mut keys) {
            self.spell_in_full(place)?;
            key.reset(&self.scratch);
            self.path.iter().try_for_each(|subscript| key.push(subscript))?;
        }
        self.lock_names = keys;
        let (names, deadline) = (&self.lock_names[..names.len()], self.deadline(timeout)?);
        if mode == LockMode::Replace {
            self.store.unlock_all()?;
        }
        let granted = if mode == LockMode::Remove || names.is_empty() {
            names.iter().try_for_each(|name| self.store.unlock(name)).map(|()| true)?
        } else {
            self.store.lock(names, deadline, &mut || self.devices.flush(&mut || Ok(())))?
        };
        self.timed(timeout, granted);
        Ok(())
    }

    pub(super) fn tstart(&mut self, mut live: u16, restores: &Restores) -> Result<()> {
        let restored = match restores {
            Restores::NotRestartable => Vec::new(),
            Restores::All => self.locals.in_use(),
            Restores::Names(names) => self.named_locals(names)?,
        };
        // After `TSTART @arguments`, a restart goes on in the code that holds the indirection.
        while self.top().kind == Kind::Indirection {
            live = self.pop().live;
        }
        self.store.tstart()?;
        let (depth, in_level) = (self.level_depth(), self.top().kind.is_level());
        let transaction = self.transaction.get_or_insert_with(|| Transaction {
            restarts: 0,
            depths: Vec::new(),
            is_restartable: !matches!(restores, Restores::NotRestartable),
            restores_all: matches!(restores, Restores::All),
            locals: Vec::new(),
            resume: in_level.then_some(self.pc),
            text: self.texts.running.last().filter(|(at, _)| *at == depth).map(|(_, text)| text.clone()),
            line: self.line,
            temporaries: (0..live).map(|index| self.locals.peek(Slot(index.into())).clone()).collect(),
            height: self.locals.height(),
            test: self.test,
            key: self.key.clone(),
            began: marks::enabled().then(Instant::now),
        });
        transaction.depths.push(depth);
        for slot in restored {
            let is_saved = transaction.depths.len() > 1
                && (transaction.restores_all || transaction.locals.iter().any(|(saved, _)| *saved == slot));
            if !is_saved && !self.locals.is_hidden_since(slot, transaction.height) {
                transaction.locals.push((slot, self.locals.node(slot).clone()));
            }
        }
        self.guard();
        Ok(())
    }

    pub(super) fn tcommit(&mut self) -> Result<()> {
        self.transaction.as_ref().ok_or_else(|| no_transaction("TCOMMIT"))?;
        self.store.tcommit()?;
        self.follow_store("committed");
        Ok(())
    }

    pub(super) fn trollback(&mut self, level: Option<Slot>) -> Result<()> {
        let open = self.transaction.as_ref().ok_or_else(|| no_transaction("TROLLBACK"))?.depths.len() as i64;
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
        self.key = Key::default();
        Ok(())
    }

    /// Forgets the levels that the store has ended.
    fn follow_store(&mut self, outcome: &str) {
        if let Some(transaction) = &mut self.transaction {
            transaction.depths.truncate(self.store.tlevel());
        }
        if let Some(ended) = self.transaction.take_if(|transaction| transaction.depths.is_empty())
            && let Some(began) = ended.began
        {
            let describe =
                || format!("{}: {outcome} after {} restarts", self.program.position(ended.line), ended.restarts);
            marks::span(began, "mvm", "transaction", describe);
        }
        self.guard();
    }

    /// The depth of the level that began the innermost transaction, or 0.
    pub(in crate::vm) fn transaction_depth(&self) -> usize {
        self.transaction.as_ref().and_then(|transaction| transaction.depths.last().copied()).unwrap_or(0)
    }

    /// Rolls back what was begun in frames that an error, ZGOTO or the end of the process has removed.
    pub(in crate::vm) fn abandon_transactions_above(&mut self, depth: usize) {
        let Some(transaction) = &self.transaction else { return };
        let kept = transaction.depths.partition_point(|&begun| begun <= depth);
        // A rollback fails only if the store has, which the next use of it reports.
        if kept < transaction.depths.len() && self.store.trollback(kept).is_ok() {
            self.follow_store("abandoned");
            self.key = Key::default();
        }
    }

    pub(super) fn trestart(&mut self) -> Result<()> {
        if !self.transaction.as_ref().ok_or_else(|| no_transaction("TRESTART"))?.is_restartable {
            return Err(Error::new(Code::TRESTNOT, "TRESTART needs a TSTART that lists the locals to restore"));
        }
        self.restart()
    }

    /// Undoes the transaction, and goes on from just after its outermost TSTART.
    pub(in crate::vm) fn restart(&mut self) -> Result<()> {
        let restartable = self.transaction.as_ref().filter(|transaction| transaction.is_restartable);
        let Some(resume) = restartable.and_then(|transaction| transaction.resume) else {
            self.trollback(None)?;
            return Err(Error::new(
                Code::TRESTNOT,
                "the transaction was rolled back: to restart, it must begin in a routine with a list such as TSTART ()",
            ));
        };
        self.store.trestart()?;
        let Some(mut transaction) = self.transaction.take() else { return Ok(()) };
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
        self.transaction = Some(transaction);
        self.guard();
        Ok(())
    }
}
