//! TSTART, TCOMMIT, TROLLBACK and TRESTART, as far as they concern globals and locks.
//!
//! Inside a transaction any operation on globals may fail with `Code::TPRETRY`. The caller then calls `trestart`,
//! and runs the transaction again.

use std::time::{Duration, Instant};

use super::Store;
use super::journal::Nesting;
use crate::error::{Code, Error, Result};

const MOST_LEVELS: usize = 127;
/// After this many conflicts, a transaction keeps other writers out even while it waits.
const CONFLICTS_BEFORE_PRIVILEGE: u32 = 3;
/// For how long it does so. This doubles with each further conflict, so in the end it is long enough; yet it is
/// finite, so a transaction that waits for another writer does not wait for ever.
const FIRST_PRIVILEGE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Transaction {
    level: usize,
    conflicts: u32,
    privileged_until: Option<Instant>,
}

impl Transaction {
    pub fn note_conflict(&mut self) {
        self.conflicts += 1;
    }

    /// For how much longer it may keep other writers out.
    pub fn privilege(&self) -> Option<Duration> {
        self.privileged_until?.checked_duration_since(Instant::now())
    }
}

impl Store {
    #[inline(always)]
    pub fn tlevel(&self) -> usize {
        self.transaction.level
    }

    #[inline]
    pub fn tstart(&mut self) -> Result<()> {
        match self.tlevel() {
            0 => self.turns.doubt(),
            MOST_LEVELS => return Err(Error::new(Code::TPTOODEEP, format!("$TLEVEL cannot exceed {MOST_LEVELS}"))),
            _ => self.nest(Nesting::Start)?,
        }
        self.transaction.level += 1;
        Ok(())
    }

    /// Ends a level. The outermost one is durable by the next pause.
    #[inline]
    pub fn tcommit(&mut self) -> Result<()> {
        let level = self.level_for("TCOMMIT")?;
        if level > 1 {
            self.nest(Nesting::Commit)?;
        } else if self.journal.has_changes() {
            self.prepare_write()?;
            self.turns.has_finished_work |= self.journal.is_in_tree();
        }
        self.locks.commit(level);
        self.leave_for(level - 1)
    }

    pub fn trollback(&mut self, to_level: usize) -> Result<()> {
        let level = self.level_for("TROLLBACK")?;
        match to_level {
            0 => self.undo_all()?,
            _ if to_level < level => self.nest(Nesting::RollBack { to_level: to_level as u8 })?,
            _ if to_level == level => {}
            _ => {
                return Err(Error::new(
                    Code::TROLLBK2DEEP,
                    format!("cannot roll back from level {level} to {to_level}"),
                ));
            }
        }
        self.locks.roll_back(to_level);
        self.leave_for(to_level)
    }

    /// Goes back to just after the outermost TSTART.
    pub fn trestart(&mut self) -> Result<()> {
        self.level_for("TRESTART")?;
        self.undo_all()?;
        self.journal.clear();
        self.locks.roll_back(0);
        self.transaction.level = 1;
        match self.transaction.conflicts.checked_sub(CONFLICTS_BEFORE_PRIVILEGE) {
            // It keeps the locks too, unseen, since waiting for them again would let other writers in.
            Some(more) => {
                self.transaction.privileged_until = Some(Instant::now() + FIRST_PRIVILEGE * (1 << more.min(20)))
            }
            None => self.release_unused_locks(),
        }
        Ok(())
    }

    #[inline]
    fn level_for(&self, command: &str) -> Result<usize> {
        match self.tlevel() {
            0 => Err(Error::new(Code::TLVLZERO, format!("{command} needs a transaction, and none is open"))),
            level => Ok(level),
        }
    }

    fn nest(&mut self, nesting: Nesting) -> Result<()> {
        self.journal.nest(nesting);
        self.replay_if_ready()
    }

    #[inline]
    fn undo_all(&mut self) -> Result<()> {
        if self.turns.has_lease() {
            return self.journal.take_out(&mut self.tree).map_err(|error| self.fail(error));
        }
        if self.tree.is_changed() {
            self.forget();
        }
        Ok(())
    }

    #[inline(always)]
    fn leave_for(&mut self, level: usize) -> Result<()> {
        self.transaction.level = level;
        if level > 0 {
            return Ok(());
        }
        let ended = std::mem::take(&mut self.transaction);
        if !self.turns.has_lease() {
            self.undo_all()?;
            if ended.privileged_until.is_some() {
                self.drop_lease(None);
            }
        }
        self.journal.clear();
        self.release_unused_locks();
        self.end_turn_if_heavy()?;
        self.end_turn_if_overdue()
    }
}
