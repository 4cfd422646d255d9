//! The locks that each seat holds or waits for. Without contention, taking and freeing one makes no system call.
//!
//! A lock is listed as a count, then a hash of its name, then a hash of the name with each further subscript. Two locks
//! conflict when they agree at the last level of the shorter. Should two names ever share a hash, the cost is a wait.

use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use super::mapping::{self, CLAIM_WORDS, Mapping};
use super::{DEATH_WATCH, Guard, Shared};
use crate::error::{Code, Error, Result};
use crate::store::Key;

/// Disk blocks are reserved for this many words at a time.
const RESERVE_STEP: usize = 512;

/// Some locks, as the table lists them.
#[derive(Default)]
pub struct Claims(Vec<u64>);

impl Claims {
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// How many words the table spends on `name`.
    #[inline]
    pub fn size_of(name: &Key) -> usize {
        name.depth() + 2
    }

    #[inline]
    pub fn push(&mut self, name: &Key) {
        // FNV-1a, spelled out because every build of mvm that opens the store must agree on it.
        let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        let mut hash = name.bytes()[..name.length_at(0).into()].iter().fold(0xcbf2_9ce4_8422_2325, mix);
        self.0.extend_from_slice(&[name.depth() as u64 + 1, hash]);
        for level in 0..name.depth() {
            hash = name.encoded(level).iter().fold(hash, mix);
            self.0.push(hash);
        }
    }
}

/// The hashes of each lock in a list.
fn locks(mut words: &[AtomicU64]) -> impl Iterator<Item = &[AtomicU64]> {
    std::iter::from_fn(move || {
        let (count, rest) = words.split_first()?;
        let (lock, rest) = rest.split_at_checked(count.load(Relaxed).max(1) as usize)?;
        words = rest;
        Some(lock)
    })
}

fn conflict(left: &[AtomicU64], right: &[AtomicU64]) -> bool {
    let level = left.len().min(right.len()) - 1;
    left[level].load(Relaxed) == right[level].load(Relaxed)
}

impl Shared {
    #[inline]
    fn held(&self, seat: usize) -> &[AtomicU64] {
        self.mapping.claims(seat, self.seat(seat).held.load(Relaxed) as usize)
    }

    /// A seat that holds a lock in the way of the `count` words that follow the locks of `seat`.
    #[inline]
    fn blocker(&self, _: &Guard, seat: usize, count: usize) -> Option<usize> {
        let held = self.held(seat).len();
        let wanted = &self.mapping.claims(seat, held + count)[held..];
        let blocks = |other| locks(self.held(other)).any(|theirs| locks(wanted).any(|ours| conflict(ours, theirs)));
        self.seats_after(seat).find(|&other| blocks(other))
    }

    #[inline]
    fn write_claims(&self, at: usize, claims: &Claims) {
        let words = &self.mapping.claims(self.me, at + claims.0.len())[at..];
        words.iter().zip(&claims.0).for_each(|(word, &claim)| word.store(claim, Relaxed));
    }

    /// Gives the words disk blocks, for lack of which writing them through the map would be a SIGBUS.
    #[cold]
    fn reserve(&mut self, words: usize) -> Result<()> {
        if words > CLAIM_WORDS {
            return Err(Error::new(Code::LOCKSPACEFULL, "this process holds too many locks"));
        }
        let words = words.next_multiple_of(RESERVE_STEP);
        let zeros = vec![0; (words - self.reserved) * size_of::<u64>()];
        let offset = Mapping::claims_offset(self.me) + self.reserved * size_of::<u64>();
        let full = |cause: io::Error| Error::new(Code::LOCKSPACEFULL, format!("cannot record a lock: {cause}"));
        self.file.write_all_at(&zeros, offset as u64).map_err(full)?;
        self.reserved = words;
        Ok(())
    }

    /// Takes all of `claims` or none, without waiting.
    #[inline]
    pub fn try_claim(&mut self, claims: &Claims) -> Result<bool> {
        let (held, count) = (self.held(self.me).len(), claims.0.len());
        if held + count > self.reserved {
            self.reserve(held + count)?;
        }
        self.write_claims(held, claims);
        loop {
            let guard = self.guard();
            let Some(blocker) = self.blocker(&guard, self.me, count) else {
                self.seat(self.me).held.store((held + count) as u32, Relaxed);
                return Ok(true);
            };
            drop(guard);
            if !self.clear_if_dead(blocker) {
                return Ok(false);
            }
        }
    }

    /// After `try_claim` has failed, sleeps until the locks may be free or `longest` has passed. True if they were
    /// handed over. It withdraws the wish before it returns, since a process that is then suspended must get nothing.
    pub fn await_claim(&self, claims: &Claims, longest: Duration, is_starving: bool) -> bool {
        let (seat, held, count) = (self.seat(self.me), self.held(self.me).len(), claims.0.len());
        self.write_claims(held, claims);
        let guard = self.guard();
        if self.blocker(&guard, self.me, count).is_none() {
            return false;
        }
        seat.wished.store(count as u32, Relaxed);
        seat.is_starving.store(is_starving.into(), Relaxed);
        let heard = seat.bell.load(SeqCst);
        drop(guard);
        mapping::sleep(&seat.bell, heard, Some(longest.min(DEATH_WATCH)));
        let _guard = self.guard();
        seat.wished.store(0, Relaxed);
        self.held(self.me).len() > held
    }

    /// Frees this seat's locks after the first `kept` words, except those in `rest`.
    #[inline]
    pub fn release_claims(&self, kept: usize, rest: &Claims) {
        let guard = self.guard();
        self.write_claims(kept, rest);
        self.seat(self.me).held.store((kept + rest.0.len()) as u32, Relaxed);
        self.wake_lock_waiters(&guard, self.me);
    }

    #[inline]
    pub(super) fn wake_lock_waiters(&self, guard: &Guard, releaser: usize) {
        for waiter in self.seats_after(releaser) {
            let seat = self.seat(waiter);
            let wished = seat.wished.load(Relaxed);
            if wished == 0 || self.blocker(guard, waiter, wished as usize).is_some() {
                continue;
            }
            seat.wished.store(0, Relaxed);
            // While a commit is owed, a hand-over would cost one for each lock. The waiter queues for the lease.
            if seat.is_starving.load(Relaxed) != 0 && !self.is_commit_owed() {
                seat.held.fetch_add(wished, Relaxed);
            }
            mapping::ring(&seat.bell);
        }
    }
}
