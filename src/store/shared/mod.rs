//! The table that a store's processes share in memory: who is there, who has the lease, and who has which locks.
//!
//! Each process has a seat, and holds a kernel lock on that seat's byte of the file for as long as it lives. So a dead
//! process is known for certain, whatever became of its id, and anyone who finds it in the way clears its seat. A seat
//! is cleared without being read, so it does not matter at which instruction its process died.

mod claims;
mod lease;
mod mapping;
mod timer;

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

pub use claims::Claims;
pub use mapping::MOST_PROCESSES;
use mapping::{ByteLock, Mapping, Seat, Table};
pub use timer::Timer;

use super::folder::{Folder, PRIVATE, SHARED};
use crate::error::Result;

/// The byte that a process locks while it takes a seat.
const DOOR: usize = MOST_PROCESSES;
/// How soon a waiter notices that the process in its way has died.
const DEATH_WATCH: Duration = Duration::from_millis(200);

/// This process's place at the table.
pub struct Shared {
    mapping: Arc<Mapping>,
    file: File,
    me: usize,
    /// How many words of this seat's claims have disk blocks behind them.
    reserved: usize,
}

/// Holds the table's mutex.
struct Guard<'a>(&'a Table);

impl Drop for Guard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.mutex.store(0, Release);
    }
}

/// How the mutex and the lease name the seat that holds them; 0 is nobody.
fn badge(seat: usize) -> u32 {
    seat as u32 + 1
}

impl Shared {
    pub fn join(folder: &Folder) -> Result<Shared> {
        let join = || {
            let mut options = File::options();
            let file = options.read(true).write(true).create(true).mode(PRIVATE).open(folder.file(SHARED))?;
            ByteLock::Wait.apply(&file, DOOR..DOOR + 1)?;
            if ByteLock::Test.apply(&file, 0..MOST_PROCESSES)? {
                // Nobody is here, so whatever a crash left can go. Writing it also finds a full disk, without SIGBUS.
                file.write_all_at(&[0; size_of::<Table>()], 0)?;
            }
            let me = take_seat(&file)?;
            let shared = Shared { mapping: Arc::new(Mapping::new(&file)?), file, me, reserved: 0 };
            shared.sit_down();
            ByteLock::Release.apply(&shared.file, DOOR..DOOR + 1)?;
            io::Result::Ok(shared)
        };
        join().map_err(|cause| folder.failure("write to", cause))
    }

    fn sit_down(&self) {
        let table = self.table();
        self.clear_seat(self.me);
        table.seats_in_use.fetch_max(badge(self.me), Relaxed);
        table.seats[self.me].is_taken.store(1, Release);
        self.clear_dead_seats();
        // A process that was alone seldom commits or lets its snapshot go, and must learn that it has company.
        let mut others =
            table.seats().iter().enumerate().filter(|(at, seat)| *at != self.me && seat.is_taken.load(Relaxed) != 0);
        if let (Some((_, lone)), None) = (others.next(), others.next()) {
            mapping::ring(&lone.timer_bell);
        } else if let Some(holder) = self.lease_holder() {
            mapping::ring(&table.seats[holder].timer_bell);
        }
    }

    #[inline(always)]
    fn table(&self) -> &Table {
        self.mapping.table()
    }

    #[inline(always)]
    fn seat(&self, seat: usize) -> &Seat {
        &self.table().seats[seat]
    }

    /// The other seats, starting after `seat`, so that whatever is handed on goes round fairly.
    #[inline]
    fn seats_after(&self, seat: usize) -> impl Iterator<Item = usize> + use<> {
        (seat + 1..self.table().seats().len()).chain(0..seat)
    }

    pub fn has_company(&self) -> bool {
        self.table().has_company()
    }

    #[inline]
    fn guard(&self) -> Guard<'_> {
        let table = self.table();
        if table.mutex.compare_exchange(0, badge(self.me), Acquire, Relaxed).is_err() {
            self.contend();
        }
        Guard(table)
    }

    /// The mutex is held for nanoseconds, unless its holder has lost the processor or died.
    #[cold]
    fn contend(&self) {
        let mutex = &self.table().mutex;
        for attempt in 0_u64.. {
            let Err(holder) = mutex.compare_exchange(0, badge(self.me), Acquire, Relaxed) else { return };
            match attempt {
                ..100 => std::hint::spin_loop(),
                100..200 => std::thread::yield_now(),
                _ => {
                    let free = || _ = mutex.compare_exchange(holder, 0, Relaxed, Relaxed);
                    self.if_dead(holder as usize - 1, free);
                    std::thread::sleep(Duration::from_millis(1));
                }
            }
        }
    }

    /// Runs `clear` if nobody lives at `seat`, and keeps the seat from being taken meanwhile.
    fn if_dead(&self, seat: usize, clear: impl FnOnce()) -> bool {
        let is_dead = ByteLock::Try.apply(&self.file, seat..seat + 1).unwrap_or(false);
        if is_dead {
            clear();
            // If this fails, one seat is out of use until this process ends.
            let _ = ByteLock::Release.apply(&self.file, seat..seat + 1);
        }
        is_dead
    }

    fn clear_if_dead(&self, seat: usize) -> bool {
        self.if_dead(seat, || self.clear_seat(seat))
    }

    pub fn clear_dead_seats(&self) {
        for seat in self.seats_after(self.me).filter(|&seat| self.seat(seat).is_taken.load(Relaxed) != 0) {
            self.clear_if_dead(seat);
        }
    }

    /// Frees all that `seat` held. The caller has locked its byte.
    fn clear_seat(&self, seat: usize) {
        let _ = self.table().mutex.compare_exchange(badge(seat), 0, Relaxed, Relaxed);
        let guard = self.guard();
        let state = self.seat(seat);
        for field in [&state.is_taken, &state.wants_lease, &state.held, &state.wished] {
            field.store(0, Relaxed);
        }
        self.pass_lease_on(&guard, seat);
        self.wake_lock_waiters(&guard, seat);
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.clear_seat(self.me);
    }
}

fn take_seat(file: &File) -> io::Result<usize> {
    for seat in 0..MOST_PROCESSES {
        if ByteLock::Try.apply(file, seat..seat + 1)? {
            return Ok(seat);
        }
    }
    Err(io::Error::other(format!("{MOST_PROCESSES} processes have it open already")))
}
