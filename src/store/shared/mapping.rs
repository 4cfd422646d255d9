//! The layout of the shared file, and the system calls on it: the map, byte locks and futexes.

use std::ffi::c_void;
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;
use std::{io, ptr};

use rustix::mm::{self, MapFlags, ProtFlags};
use rustix::thread::futex;

pub const MOST_PROCESSES: usize = 1024;
/// The words in which one seat lists its locks.
pub const CLAIM_WORDS: usize = 1 << 15;

#[repr(C)]
pub struct Table {
    pub mutex: AtomicU32,
    /// No seat from this one on has been taken.
    pub seats_in_use: AtomicU32,
    pub lease: AtomicU32,
    /// The lease's holder has released a lock, and has not yet committed what it wrote before that.
    pub is_commit_owed: AtomicU32,
    /// When others may take the lease from a holder that is waiting for something, on the monotonic clock; or 0.
    pub lease_expiry: AtomicU64,
    /// Changes with each commit, and is odd while one is under way.
    pub commits: AtomicU64,
    pub seats: [Seat; MOST_PROCESSES],
}

#[repr(C)]
pub struct Seat {
    pub is_taken: AtomicU32,
    /// Wakes the process from a wait for the lease or for locks.
    pub bell: AtomicU32,
    pub timer_bell: AtomicU32,
    pub wants_lease: AtomicU32,
    /// How many words of its claims are locks that it holds, and how many after those are locks that it waits for.
    pub held: AtomicU32,
    pub wished: AtomicU32,
    /// It has waited so long that the locks should be handed to it, and not just freed.
    pub is_starving: AtomicU32,
}

impl Table {
    #[inline(always)]
    pub fn seats(&self) -> &[Seat] {
        &self.seats[..MOST_PROCESSES.min(self.seats_in_use.load(Relaxed) as usize)]
    }

    pub fn has_company(&self) -> bool {
        self.seats().iter().filter(|seat| seat.is_taken.load(Relaxed) != 0).nth(1).is_some()
    }
}

/// The whole file. Only the table, and those claims that a seat has written out, lie within its length.
#[repr(C)]
struct Layout {
    table: Table,
    claims: [[AtomicU64; CLAIM_WORDS]; MOST_PROCESSES],
}

pub struct Mapping(*mut c_void);

// SAFETY: the memory is reached only through atomics, and is unmapped only when the mapping is dropped.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(file: &File) -> io::Result<Mapping> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel picks the address, so no other memory is affected.
        Ok(Mapping(unsafe { mm::mmap(ptr::null_mut(), size_of::<Layout>(), access, MapFlags::SHARED, file, 0) }?))
    }

    #[inline(always)]
    pub fn table(&self) -> &Table {
        // SAFETY: the map is aligned and lives as long as `self`, and any bits are valid atomics.
        unsafe { &(*self.0.cast::<Layout>()).table }
    }

    /// The first `count` words of a seat's claims, which it has written out.
    #[inline(always)]
    pub fn claims(&self, seat: usize, count: usize) -> &[AtomicU64] {
        // SAFETY: as for `table`; the index is checked, and the slice ends within the seat's words.
        unsafe {
            let words = &raw const (*self.0.cast::<Layout>()).claims[seat];
            std::slice::from_raw_parts(words.cast(), count.min(CLAIM_WORDS))
        }
    }

    pub fn claims_offset(seat: usize) -> usize {
        std::mem::offset_of!(Layout, claims) + seat * CLAIM_WORDS * size_of::<u64>()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and every reference into it borrowed from `self`.
        let _ = unsafe { mm::munmap(self.0, size_of::<Layout>()) };
    }
}

/// A lock that belongs to an open file, which the kernel frees when its process ends.
#[derive(Clone, Copy)]
pub enum ByteLock {
    Test,
    Try,
    Wait,
    Release,
}

impl ByteLock {
    /// False if another process holds some of `bytes`.
    pub fn apply(self, file: &File, bytes: Range<usize>) -> io::Result<bool> {
        let (command, kind) = match self {
            ByteLock::Test => (libc::F_OFD_GETLK, libc::F_WRLCK),
            ByteLock::Try => (libc::F_OFD_SETLK, libc::F_WRLCK),
            ByteLock::Wait => (libc::F_OFD_SETLKW, libc::F_WRLCK),
            ByteLock::Release => (libc::F_OFD_SETLK, libc::F_UNLCK),
        };
        let (l_start, l_len) = (bytes.start as _, bytes.len() as _);
        let mut lock = libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start, l_len, l_pid: 0 };
        // SAFETY: the descriptor is open, and these commands take a pointer to a `flock`.
        while unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } != 0 {
            let cause = io::Error::last_os_error();
            match cause.raw_os_error() {
                Some(libc::EINTR) => {}
                Some(libc::EAGAIN | libc::EACCES) => return Ok(false),
                _ => return Err(cause),
            }
        }
        Ok(!matches!(self, ByteLock::Test) || i32::from(lock.l_type) == libc::F_UNLCK)
    }
}

pub fn ring(bell: &AtomicU32) {
    bell.fetch_add(1, SeqCst);
    // It cannot fail on a mapped word.
    let _ = futex::wake(bell, futex::Flags::empty(), i32::MAX as u32);
}

/// Sleeps until `bell` has moved on from `heard`, a signal comes, or the time is up. The caller looks for itself.
pub fn sleep(bell: &AtomicU32, heard: u32, longest: Option<Duration>) {
    let timeout = longest.and_then(|longest| futex::Timespec::try_from(longest).ok());
    let _ = futex::wait(bell, futex::Flags::empty(), heard, timeout.as_ref());
}
