//! Taking turns: when this process looks at the newest commit, takes the lease, commits, and gives the lease up.
//!
//! A reader takes no turn. It compares one shared counter before each read, and drops its cache if there has been a
//! commit. It lets its snapshot go at a pause, or at the first tick after a commit. A writer holds the lease over many
//! updates, and commits them together, with a sync, when its turn ends.

use std::time::{Duration, Instant};

use super::Store;
use super::disk::Disk;
use super::shared::{Shared, Timer};
use crate::error::{Code, Error, Result};
use crate::os::wait::{self, Deadline, Wait};

/// A turn's length when no other process has the store open. With the timer's tick and the commit, it is under a second.
const LONGEST_TURN: Duration = Duration::from_millis(750);
const SHORTEST_TURN: Duration = Duration::from_millis(3);
/// In company, a turn lasts this many times as long as the last commit, so that a slow disk leaves time for work.
const TURN_PER_COMMIT: u32 = 4;
/// How long a transaction may overrun its turn before it has to step aside.
const OVERRUN: Duration = Duration::from_millis(100);
/// A turn ends early when LMDB holds this many bytes of large values in memory.
const MOST_OVERSIZE: usize = 32 << 20;
/// How often a writer looks for what dead processes have left.
const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Turns {
    /// When this process took the lease, if it has it.
    began: Option<Instant>,
    /// It has the lease, and the tree reflects the open transaction: reads and writes need no preparation.
    is_ready: bool,
    /// The count of commits at which the cache is known to be current.
    current_at: Option<u64>,
    /// The snapshot must stay until `at_one_moment` ends.
    is_pinned: bool,
    /// The tree holds updates that are outside any open transaction, and not yet committed.
    pub has_finished_work: bool,
    /// The turn is over, and ends as soon as no transaction or lock is in the way.
    is_overdue: bool,
    /// The turn must not end before `all_or_nothing` does.
    is_indivisible: bool,
    /// The last turn ended because another process was waiting.
    pub was_cut_short: bool,
    /// A lock was taken whose last owner had yet to commit.
    awaits_commit: bool,
    last_commit: Duration,
    last_sweep: Option<Instant>,
    timer: Option<Timer>,
}

impl Turns {
    #[inline]
    pub fn has_lease(&self) -> bool {
        self.began.is_some()
    }

    /// Sends the next read without the lease the long way round.
    #[inline]
    pub fn doubt(&mut self) {
        self.current_at = None;
    }

    pub fn await_commit(&mut self) {
        self.awaits_commit = true;
        self.doubt();
    }
}

impl Store {
    /// Commits, with a sync, all that is outside an open transaction, and lets other processes write. To be called
    /// before output is flushed, before a wait, and before another process is started.
    #[inline]
    pub fn pause(&mut self) -> Result<()> {
        if self.turns.has_lease() {
            return self.end_turn(self.transaction.privilege());
        }
        self.let_snapshot_go();
        self.check_health()
    }

    fn let_snapshot_go(&mut self) {
        if !self.turns.is_pinned {
            self.turns.doubt();
            self.turns.timer.iter().for_each(Timer::stop);
            self.tree.disk_mut().map(Disk::let_go);
        }
    }

    /// Makes the store if there is none, and fails now if it cannot be written.
    pub fn check_writable(&mut self) -> Result<()> {
        self.prepare_write()?;
        self.pause()
    }

    /// To be called on `Reason::Store`.
    pub fn attend(&mut self) -> Result<()> {
        let (Some(began), Some(shared)) = (self.turns.began, &self.shared) else {
            if !self.tree.disk().is_some_and(Disk::is_fresh) {
                self.let_snapshot_go();
            }
            return Ok(());
        };
        let in_company = (self.turns.last_commit * TURN_PER_COMMIT).clamp(SHORTEST_TURN, LONGEST_TURN);
        let turn = if shared.has_company() { in_company } else { LONGEST_TURN };
        let Some(overrun) = began.elapsed().checked_sub(turn) else { return Ok(()) };
        let was_overdue = std::mem::replace(&mut self.turns.is_overdue, true);
        let goes_on = if self.tlevel() > 0 {
            let is_in_the_way = shared.is_lease_wanted() && self.transaction.privilege().is_none();
            overrun < OVERRUN || !is_in_the_way && !self.turns.has_finished_work
        } else {
            // The next writer probably wants the same locks, so they get one more tick in which to be released.
            !was_overdue && !self.locks.is_empty() && shared.is_lease_wanted()
        };
        if goes_on { Ok(()) } else { self.end_overdue_turn() }
    }

    /// To be called when a transaction has ended or a lock has been released.
    #[inline]
    pub(super) fn end_turn_if_overdue(&mut self) -> Result<()> {
        if self.turns.is_overdue && self.tlevel() == 0 && self.locks.is_empty() {
            self.end_overdue_turn()
        } else {
            Ok(())
        }
    }

    /// To be called after a large value has been set, and when a transaction has ended.
    #[inline]
    pub(super) fn end_turn_if_heavy(&mut self) -> Result<()> {
        let is_heavy = self.tree.disk().is_some_and(|disk| disk.written().oversize > MOST_OVERSIZE);
        if is_heavy && self.tlevel() == 0 && !self.turns.is_indivisible { self.pause() } else { Ok(()) }
    }

    fn end_overdue_turn(&mut self) -> Result<()> {
        let is_wanted = self.shared.as_ref().is_some_and(Shared::is_lease_wanted);
        self.pause()?;
        self.turns.was_cut_short = is_wanted;
        Ok(())
    }

    /// Runs `update`, whose changes are committed together if it succeeds, and otherwise not at all. Unlike a
    /// transaction it may be of any size, and it keeps other writers waiting. `update` must not pause.
    pub fn all_or_nothing<E: From<Error>>(
        &mut self,
        update: impl FnOnce(&mut Store) -> Result<(), E>,
    ) -> Result<(), E> {
        self.pause()?;
        self.turns.is_indivisible = true;
        let updated = update(self);
        self.turns.is_indivisible = false;
        self.turns.has_finished_work &= updated.is_ok();
        let paused = self.pause();
        updated.and(paused.map_err(E::from))
    }

    /// Runs `read`, which sees the store as it was at one moment, and must not write.
    pub fn at_one_moment<T, E: From<Error>>(&mut self, read: impl FnOnce(&mut Store) -> Result<T, E>) -> Result<T, E> {
        self.prepare_read()?;
        let is_pinned = !self.turns.has_lease() && self.tree.disk().is_some();
        let was_pinned = std::mem::replace(&mut self.turns.is_pinned, is_pinned);
        let result = read(self);
        self.turns.is_pinned = was_pinned;
        result
    }

    #[inline(always)]
    pub(super) fn prepare_read(&mut self) -> Result<()> {
        let is_current = || self.shared.as_ref().is_some_and(|shared| Some(shared.commits()) == self.turns.current_at);
        if self.turns.is_ready || is_current() || self.turns.is_pinned { Ok(()) } else { self.catch_up() }
    }

    #[inline(never)]
    fn catch_up(&mut self) -> Result<()> {
        self.check_health()?;
        if !self.open()? {
            return self.replay();
        }
        self.turns.awaits_commit &= self.shared.as_ref().is_some_and(Shared::is_commit_owed);
        // A transaction takes the lease at its first read, so that it cannot conflict unless it has to step aside.
        if self.shared.is_some() && (self.tlevel() > 0 || self.turns.awaits_commit || self.turns.has_lease()) {
            return self.get_ready();
        }
        let commits = self.shared.as_ref().map(Shared::commits);
        if !self.tree.disk().is_some_and(Disk::is_fresh) {
            self.move_to_newest(Disk::refresh)?;
            // Without a timer the snapshot lasts until the next read or pause, and the file may only grow more.
            let _ = self.start_timer();
        }
        self.turns.current_at = commits.filter(|commits| commits % 2 == 0);
        self.replay()
    }

    #[inline(always)]
    pub(super) fn prepare_write(&mut self) -> Result<()> {
        if self.turns.is_ready { Ok(()) } else { self.get_ready() }
    }

    #[inline(never)]
    fn get_ready(&mut self) -> Result<()> {
        if !self.turns.has_lease() {
            self.begin_turn(None)?;
        }
        self.replay()?;
        self.turns.is_ready = true;
        Ok(())
    }

    /// Brings the tree up to date with the journal, if the turn is under way; otherwise the next one will.
    pub(super) fn replay_if_ready(&mut self) -> Result<()> {
        if self.turns.is_ready { self.replay() } else { Ok(()) }
    }

    fn replay(&mut self) -> Result<()> {
        self.journal.replay(&mut self.tree, &mut self.room).map_err(|error| {
            self.transaction.note_conflict();
            self.turns.is_ready = false;
            self.fail(error)
        })
    }

    fn move_to_newest(&mut self, advance: fn(&mut Disk) -> Result<()>) -> Result<()> {
        let Some(disk) = self.tree.disk_mut() else { return Ok(()) };
        let version = disk.version();
        advance(disk)?;
        if disk.version() != version {
            self.forget();
            self.journal.note_foreign_commit();
        }
        Ok(())
    }

    pub(super) fn forget(&mut self) {
        self.tree.forget();
        self.journal.rewind();
    }

    /// Takes the lease, unless the deadline comes first, and makes the store if it does not exist.
    pub(super) fn begin_turn(&mut self, deadline: Deadline) -> Result<()> {
        self.check_health()?;
        self.open()?;
        self.let_snapshot_go();
        let shared = self.join()?;
        let wait = |slice| Ok(shared.await_lease(slice).then_some(()));
        if !shared.try_lease() && wait::until(Wait::Commit, deadline, wait)?.is_none() {
            return Ok(());
        }
        self.use_lease().inspect_err(|_| self.drop_lease(None))
    }

    fn use_lease(&mut self) -> Result<()> {
        if !self.open()? {
            wait::waiting(Wait::Commit, || Disk::create(&self.folder))?;
            self.open()?;
        }
        self.move_to_newest(Disk::begin)?;
        self.start_timer()?;
        self.turns.doubt();
        (self.turns.began, self.turns.awaits_commit, self.turns.was_cut_short) = (Some(Instant::now()), false, false);
        Ok(())
    }

    fn start_timer(&mut self) -> Result<()> {
        if let (None, Some(shared)) = (&self.turns.timer, &self.shared) {
            self.turns.timer = Some(Timer::new(shared).map_err(|cause| Error::system("cannot start a thread", cause))?);
        }
        self.turns.timer.iter().for_each(Timer::start);
        Ok(())
    }

    /// Commits and gives the lease up. With a `privilege`, others cannot take it for that long.
    #[inline(never)]
    pub(super) fn end_turn(&mut self, privilege: Option<Duration>) -> Result<()> {
        let has_written = self.tree.disk().is_some_and(|disk| disk.written().entries > 0);
        if self.turns.has_finished_work {
            self.journal.take_out(&mut self.tree).and_then(|()| self.commit()).map_err(|error| self.fail(error))?;
        } else if has_written || self.tree.is_changed() && !self.journal.is_in_tree() {
            self.forget();
        }
        // Otherwise an open transaction stays in the cache, and needs no replay unless another process commits.
        self.drop_lease(privilege);
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        let Some(shared) = &self.shared else { return Ok(()) };
        let began = Instant::now();
        if self.turns.last_sweep.is_none_or(|last| began - last > SWEEP_INTERVAL) {
            self.turns.last_sweep = Some(began);
            shared.clear_dead_seats();
            self.tree.disk().into_iter().for_each(Disk::clear_dead_readers);
        }
        wait::waiting(Wait::Commit, || shared.committing(|| self.tree.commit()))?;
        (self.turns.last_commit, self.turns.has_finished_work) = (began.elapsed(), false);
        Ok(())
    }

    pub(super) fn drop_lease(&mut self, privilege: Option<Duration>) {
        self.tree.disk_mut().map(Disk::abort);
        self.turns.timer.iter().for_each(Timer::stop);
        (self.turns.began, self.turns.is_ready, self.turns.is_overdue) = (None, false, false);
        match (&self.shared, privilege) {
            (Some(shared), Some(privilege)) => shared.reserve_lease(privilege),
            (Some(shared), None) => shared.release_lease(),
            (None, _) => {}
        }
    }

    #[inline]
    fn check_health(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    /// Passes on an error from the tree. One from the disk during a turn loses the turn's updates, and so is final.
    #[cold]
    pub(super) fn fail(&mut self, error: Error) -> Error {
        if self.turns.has_lease() && ![Code::TPRETRY, Code::TRANS2BIG].contains(&error.code()) {
            self.forget();
            self.drop_lease(None);
            self.turns.has_finished_work = false;
            self.failure = Some(error.clone());
        }
        error
    }
}
