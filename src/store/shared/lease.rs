//! The lease, which is the right to write. It is handed round those who wait, and unlike LMDB's own mutex it can be
//! waited for with a deadline.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::{DEATH_WATCH, Guard, Shared, badge, mapping};

/// Nanoseconds on a clock that all processes share.
fn now() -> u64 {
    Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default().as_nanos() as u64
}

impl Shared {
    pub(super) fn lease_holder(&self) -> Option<usize> {
        (self.table().lease.load(Relaxed) as usize).checked_sub(1)
    }

    pub fn try_lease(&self) -> bool {
        self.try_lease_under(&self.guard())
    }

    fn try_lease_under(&self, Guard(table): &Guard) -> bool {
        let expiry = table.lease_expiry.load(Relaxed);
        let is_mine = self.lease_holder().is_none_or(|holder| holder == self.me) || expiry != 0 && expiry <= now();
        if is_mine {
            table.lease_expiry.store(0, Relaxed);
            table.lease.store(badge(self.me), Relaxed);
        }
        is_mine
    }

    /// Queues for the lease for at most `longest`. It leaves the queue before it returns, since a process that is
    /// then suspended must not be handed the lease.
    pub fn await_lease(&self, longest: Duration) -> bool {
        if let Some(holder) = self.lease_holder().filter(|&holder| holder != self.me) {
            self.clear_if_dead(holder);
        }
        let (seat, guard) = (self.seat(self.me), self.guard());
        if self.try_lease_under(&guard) {
            return true;
        }
        seat.wants_lease.store(1, Relaxed);
        let heard = seat.bell.load(SeqCst);
        drop(guard);
        mapping::sleep(&seat.bell, heard, Some(longest.min(DEATH_WATCH)));
        let guard = self.guard();
        seat.wants_lease.store(0, Relaxed);
        self.try_lease_under(&guard)
    }

    pub fn is_lease_wanted(&self) -> bool {
        self.seats_after(self.me).any(|seat| self.seat(seat).wants_lease.load(Relaxed) != 0)
    }

    /// Does nothing if another process has the lease.
    pub fn release_lease(&self) {
        self.pass_lease_on(&self.guard(), self.me);
    }

    /// Keeps the lease while this process does something else, but lets others take it after `patience`.
    pub fn reserve_lease(&self, patience: Duration) {
        self.guard().0.lease_expiry.store(now() + patience.as_nanos() as u64, Relaxed);
    }

    pub(super) fn pass_lease_on(&self, Guard(table): &Guard, holder: usize) {
        if self.lease_holder() != Some(holder) {
            return;
        }
        let next = self.seats_after(holder).find(|&seat| self.seat(seat).wants_lease.load(Relaxed) != 0);
        table.is_commit_owed.store(0, SeqCst);
        table.lease_expiry.store(0, Relaxed);
        table.lease.store(next.map_or(0, badge), Relaxed);
        if let Some(next) = next {
            mapping::ring(&self.seat(next).bell);
        }
    }

    /// While it is even and stays the same, nothing has been committed.
    #[inline(always)]
    pub fn commits(&self) -> u64 {
        self.table().commits.load(SeqCst)
    }

    /// Runs `commit`. If this process dies in it, the count stays odd, and readers ask LMDB until the next commit.
    pub fn committing<T>(&self, commit: impl FnOnce() -> T) -> T {
        let table = self.table();
        table.commits.fetch_or(1, SeqCst);
        let result = commit();
        table.commits.fetch_add(1, SeqCst);
        table.is_commit_owed.store(0, SeqCst);
        result
    }

    /// Says, before releasing a lock, that its next owner must wait for this process to commit.
    #[inline]
    pub fn owe_commit(&self) {
        self.table().is_commit_owed.store(1, Relaxed);
    }

    #[inline]
    pub fn is_commit_owed(&self) -> bool {
        self.table().is_commit_owed.load(SeqCst) != 0
    }
}
