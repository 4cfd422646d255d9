//! LOCK: the names that this process holds, with their counts. Whoever takes a lock sees all that its last owner wrote.
//!
//! A lock's name is a `Key` whose name includes the `^`, if it has one. Inside a transaction, a lock whose count falls
//! to zero stays taken until the end, and a rollback puts the counts back.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use super::shared::{Claims, Shared};
use super::{Key, Store};
use crate::error::{Code, Error, Result};
use crate::os::wait::{self, Deadline, Wait};

const MOST_COUNT: u32 = 511;
/// After this long a waiter is handed its locks, so that an owner that takes them straight back cannot starve it.
const STARVING_AFTER: Duration = Duration::from_millis(10);
/// The longest that LOCK queues for the lease before it looks at the locks.
const LONGEST_QUEUEING: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Held {
    name: Key,
    count: u32,
    /// When it was last asked for.
    stamp: u64,
    /// For each level of the transaction that has changed the count, that level and the count before it.
    earlier: Vec<(usize, u32)>,
}

impl Held {
    #[inline]
    fn set_count(&mut self, count: u32, level: usize) {
        if self.earlier.last().map_or(0, |&(changed_at, _)| changed_at) < level {
            self.earlier.push((level, self.count));
        }
        self.count = count;
    }

    /// Refuses to go below the count with which the transaction's level began.
    #[inline]
    fn check_release(&self, count: u32, level: usize) -> Result<()> {
        let floor = match self.earlier.last() {
            _ if level == 0 => 0,
            Some(&(changed_at, before)) if changed_at == level => before,
            _ => self.count,
        };
        if count < floor {
            return Err(Error::new(
                Code::TPLOCK,
                "a transaction cannot release a lock that was taken before its TSTART",
            ));
        }
        Ok(())
    }

    #[inline]
    fn is_unused(&self) -> bool {
        self.count == 0 && self.earlier.is_empty()
    }
}

#[derive(Default)]
pub struct Locks {
    /// The first `taken` are in the shared table, in this order. The rest are kept for their allocations.
    entries: Vec<Held>,
    taken: usize,
    clock: u64,
    claims: Claims,
}

impl Locks {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.taken == 0
    }

    #[inline]
    fn taken(&mut self) -> &mut [Held] {
        &mut self.entries[..self.taken]
    }

    #[inline]
    fn find(&mut self, name: &Key) -> Option<&mut Held> {
        self.taken().iter_mut().rfind(|held| held.name == *name)
    }

    /// Sets `claims`, and the entries after those taken, to the names that are new; and gives their number.
    #[inline]
    fn draft(&mut self, names: &[Key]) -> Result<usize> {
        self.claims.clear();
        let mut end = self.taken;
        for name in names {
            match self.entries[..end].iter().rfind(|held| held.name == *name) {
                Some(held) if held.count >= MOST_COUNT => {
                    return Err(Error::new(Code::LOCKINCR2HIGH, format!("a lock is already held {MOST_COUNT} times")));
                }
                Some(_) => continue,
                None if end == self.entries.len() => self.entries.push(Held::default()),
                None => {}
            }
            self.entries[end].name.clone_from(name);
            self.claims.push(name);
            end += 1;
        }
        Ok(end - self.taken)
    }

    #[inline]
    pub fn commit(&mut self, level: usize) {
        for held in self.taken() {
            if let Some((_, before)) = held.earlier.pop_if(|(changed_at, _)| *changed_at == level) {
                let count = std::mem::replace(&mut held.count, before);
                held.set_count(count, level - 1);
            }
        }
    }

    pub fn roll_back(&mut self, to_level: usize) {
        for held in self.taken() {
            while let Some((_, before)) = held.earlier.pop_if(|(changed_at, _)| *changed_at > to_level) {
                held.count = before;
            }
        }
    }
}

impl Store {
    /// Adds one to the count of each name, or of none if its patience runs out first. Only if it has to block does it
    /// pause, and then call `before_wait`.
    pub fn lock(
        &mut self,
        names: &[Key],
        patience: Option<Duration>,
        before_wait: &mut dyn FnMut() -> Result<()>,
    ) -> Result<bool> {
        let mut new = self.locks.draft(names)?;
        // Most locks are free, and need no look at the clock.
        let deadline = LazyCell::new(|| patience.and_then(|patience| Instant::now().checked_add(patience)));
        if new > 0 && !self.try_claim(|| *deadline)? {
            if deadline.is_some_and(|end| end <= Instant::now()) {
                return Ok(false);
            }
            self.release_unused_locks();
            new = self.locks.draft(names)?;
            self.step_aside()?;
            before_wait()?;
            if !self.await_claim(*deadline)? {
                return Ok(false);
            }
        }
        if !self.turns.has_lease() && self.shared.as_ref().is_some_and(Shared::is_commit_owed) {
            self.turns.await_commit();
        }
        self.locks.taken += new;
        for name in names {
            self.locks.clock += 1;
            let (stamp, level) = (self.locks.clock, self.tlevel());
            if let Some(held) = self.locks.find(name) {
                held.set_count(held.count + 1, level);
                held.stamp = stamp;
            }
        }
        Ok(true)
    }

    #[inline]
    fn try_claim(&mut self, deadline: impl FnOnce() -> Deadline) -> Result<bool> {
        if !self.turns.has_lease() {
            self.queue_with_writers(deadline)?;
        }
        self.shared.as_mut().map_or(Ok(false), |shared| shared.try_claim(&self.locks.claims))
    }

    /// Among writers that share a lock, the lease comes first. Each then takes the lock many times in one turn; if the
    /// lock came first, every change of its owner would cost a commit.
    fn queue_with_writers(&mut self, deadline: impl FnOnce() -> Deadline) -> Result<()> {
        if self.shared.is_none() {
            self.open()?;
        }
        if self.join()?.is_commit_owed() | std::mem::take(&mut self.turns.was_cut_short) {
            let latest = Instant::now() + LONGEST_QUEUEING;
            self.begin_turn(Some(deadline().map_or(latest, |end| end.min(latest))))?;
        }
        Ok(())
    }

    /// Pauses without any privilege, since the lock's owner may need to write before it lets go.
    fn step_aside(&mut self) -> Result<()> {
        self.pause()?;
        self.drop_lease(None);
        Ok(())
    }

    fn await_claim(&mut self, deadline: Deadline) -> Result<bool> {
        let began = Instant::now();
        let claimed = wait::until(Wait::Lock, deadline, |slice| {
            if self.try_claim(|| deadline)? {
                return Ok(Some(()));
            }
            self.step_aside()?;
            let is_starving = began.elapsed() >= STARVING_AFTER;
            let longest = if is_starving { slice } else { slice.min(STARVING_AFTER) };
            let wait = |shared: &Shared| shared.await_claim(&self.locks.claims, longest, is_starving);
            Ok(self.shared.as_ref().is_some_and(wait).then_some(()))
        })?;
        Ok(claimed.is_some())
    }

    /// Takes one from the count of `name`, if it is held.
    pub fn unlock(&mut self, name: &Key) -> Result<()> {
        let level = self.tlevel();
        let Some(held) = self.locks.find(name).filter(|held| held.count > 0) else { return Ok(()) };
        held.check_release(held.count - 1, level)?;
        held.set_count(held.count - 1, level);
        self.finish_unlocking()
    }

    pub fn unlock_all(&mut self) -> Result<()> {
        let level = self.tlevel();
        self.locks.taken().iter().try_for_each(|held| held.check_release(0, level))?;
        self.locks.taken().iter_mut().for_each(|held| held.set_count(0, level));
        self.finish_unlocking()
    }

    #[inline]
    fn finish_unlocking(&mut self) -> Result<()> {
        if self.tlevel() > 0 {
            return Ok(());
        }
        self.release_unused_locks();
        self.end_turn_if_overdue()
    }

    #[inline(always)]
    pub(super) fn release_unused_locks(&mut self) {
        if !self.locks.is_empty() {
            self.release_claims();
        }
    }

    fn release_claims(&mut self) {
        let Locks { entries, taken, claims, .. } = &mut self.locks;
        let (Some(first), Some(shared)) = (entries[..*taken].iter().position(Held::is_unused), &self.shared) else {
            return;
        };
        claims.clear();
        let mut end = first;
        for index in first + 1..*taken {
            if !entries[index].is_unused() {
                claims.push(&entries[index].name);
                entries.swap(end, index);
                end += 1;
            }
        }
        *taken = end;
        if self.turns.has_finished_work {
            shared.owe_commit();
        }
        shared.release_claims(entries[..first].iter().map(|held| Claims::size_of(&held.name)).sum(), claims);
    }

    /// Each name and its count, the latest first, as `ZSHOW "L"` lists them.
    pub fn held_locks(&self) -> Vec<(Key, u32)> {
        let mut held: Vec<_> = self.locks.entries[..self.locks.taken].iter().filter(|held| held.count > 0).collect();
        held.sort_unstable_by_key(|held| std::cmp::Reverse(held.stamp));
        held.into_iter().map(|held| (held.name.clone(), held.count)).collect()
    }
}
