//! The timer and its signal handler, which copies the program counter into memory set aside beforehand.
//!
//! The signal goes only to the thread that started the timer, so the handler and `Timer` never run at once: the
//! handler interrupts. A POSIX timer is not inherited by a child, and a handler does not survive exec.

use std::cell::{Cell, UnsafeCell};
use std::ffi::{c_int, c_void};
use std::rc::Rc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize, compiler_fence};
use std::{io, mem, ptr};

use rustix::time::{ClockId, clock_gettime};

use super::schedule::Schedule;
use crate::os::attention::{self, Reason};
use crate::os::wait;

/// Room for one operation of two minutes at 1,000 Hz. Pages that are never written take no memory.
const CAPACITY: usize = 1 << 17;
const SECOND: u64 = 1_000_000_000;

thread_local! {
    /// The running timer's state, or null.
    static ACTIVE: Cell<*const Shared> = const { Cell::new(ptr::null()) };
}

struct Shared {
    timer: libc::timer_t,
    /// Only the handler touches it once the timer is armed.
    schedule: UnsafeCell<Schedule>,
    counters: Box<[AtomicU64]>,
    length: AtomicUsize,
    waiting: AtomicU64,
    lost: AtomicU64,
    disk_faults: AtomicU64,
}

/// Samples this thread until it is dropped. The `Rc` keeps it on this thread, and its state at one address.
pub struct Timer(Rc<Shared>);

impl Timer {
    pub fn start(rate: u32) -> io::Result<Timer> {
        if !ACTIVE.get().is_null() {
            return Err(io::Error::other("it is already running"));
        }
        install_handler()?;
        // SAFETY: zeros are valid `AtomicU64`s.
        let counters = unsafe { Box::new_zeroed_slice(CAPACITY).assume_init() };
        let schedule = Schedule::new(rate, fastrand::Rng::new(), now(), cpu_time());
        let due = schedule.due();
        let timer = Timer(Rc::new(Shared {
            timer: create_timer()?,
            schedule: schedule.into(),
            counters,
            length: 0.into(),
            waiting: 0.into(),
            lost: 0.into(),
            disk_faults: disk_faults().into(),
        }));
        ACTIVE.set(&raw const *timer.0);
        compiler_fence(SeqCst);
        timer.0.arm(due);
        Ok(timer)
    }

    /// Hands over the program counters that have come since the last call.
    pub fn take_counters(&self, mut each: impl FnMut(u64)) {
        let mut taken = 0;
        // The buffer is emptied only if the handler has added nothing meanwhile.
        while let Err(length) = self.0.length.compare_exchange(taken, 0, SeqCst, SeqCst) {
            self.0.counters[taken..length].iter().for_each(|counter| each(counter.load(Relaxed)));
            taken = length;
        }
    }

    /// How many samples have found the process waiting since the last call.
    pub fn take_waiting(&self) -> u64 {
        self.0.waiting.swap(0, Relaxed)
    }

    pub fn lost(&self) -> u64 {
        self.0.lost.load(Relaxed)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        ACTIVE.set(ptr::null());
        compiler_fence(SeqCst);
        // SAFETY: the timer is ours, and is deleted once. A signal still on its way finds `ACTIVE` null.
        unsafe { libc::timer_delete(self.0.timer) };
    }
}

impl Shared {
    /// One shot at a time: signals cannot pile up, and a stopped process gets none.
    fn arm(&self, due: u64) {
        let it_value = libc::timespec { tv_sec: (due / SECOND) as _, tv_nsec: (due % SECOND) as _ };
        let setting = libc::itimerspec { it_value, it_interval: libc::timespec { tv_sec: 0, tv_nsec: 0 } };
        // SAFETY: the timer is alive and the setting valid, so this cannot fail and leaves `errno` alone. POSIX lists
        // it as safe in a handler.
        unsafe { libc::timer_settime(self.timer, libc::TIMER_ABSTIME, &setting, ptr::null_mut()) };
    }

    /// The store is a mapped file, so reading it waits in page faults, which no code announces.
    fn has_waited_for_disk(&self) -> bool {
        let faults = disk_faults();
        self.disk_faults.swap(faults, Relaxed) != faults
    }

    /// Stores `counter` as many `times` as there is room for, and returns how many that was.
    fn store(&self, counter: u64, times: u64) -> u64 {
        let length = self.length.load(SeqCst);
        let end = length.saturating_add(times as usize).min(CAPACITY);
        self.counters[length..end].iter().for_each(|slot| slot.store(counter, Relaxed));
        self.length.store(end, SeqCst);
        (end - length) as u64
    }
}

extern "C" fn on_signal(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both pointers to a handler installed with SA_SIGINFO. `ACTIVE` is cleared before the
    // state that it points at is freed.
    let (info, context, shared) = unsafe { (&*info, &*context.cast::<libc::ucontext_t>(), ACTIVE.get().as_ref()) };
    let Some(shared) = shared.filter(|_| info.si_code == libc::SI_TIMER) else { return };
    // SAFETY: nothing else touches the schedule, and the signal is blocked while its handler runs.
    let schedule = unsafe { &mut *shared.schedule.get() };
    let slots = schedule.advance(now(), cpu_time());
    if wait::is_waiting() {
        shared.waiting.fetch_add(slots.passed, Relaxed);
    } else {
        let stored = shared.store(program_counter(context), slots.running);
        let idle = slots.passed - slots.running;
        let waiting = if idle > 0 && shared.has_waited_for_disk() { idle } else { 0 };
        shared.waiting.fetch_add(waiting, Relaxed);
        shared.lost.fetch_add(slots.passed - stored - waiting, Relaxed);
    }
    attention::raise(Reason::Sample);
    shared.arm(schedule.due());
}

#[cfg(target_arch = "x86_64")]
fn program_counter(context: &libc::ucontext_t) -> u64 {
    context.uc_mcontext.gregs[libc::REG_RIP as usize] as u64
}

#[cfg(target_arch = "aarch64")]
fn program_counter(context: &libc::ucontext_t) -> u64 {
    context.uc_mcontext.pc
}

/// The handler stays for good, since SIGPROF's default action would end the process.
fn install_handler() -> io::Result<()> {
    // SAFETY: both structures are plain data, for which zeros are valid. The handler neither allocates nor locks.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        checked(libc::sigaction(libc::SIGPROF, &action, ptr::null_mut()))?;
        // Whoever started mvm may have left the signal blocked.
        let mut signals = mem::zeroed();
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGPROF);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signals, ptr::null_mut());
    }
    Ok(())
}

/// On the monotonic clock: the CPU clocks' timers fire only on the kernel's tick, some 250 times a second.
fn create_timer() -> io::Result<libc::timer_t> {
    let mut timer = ptr::null_mut();
    // SAFETY: the event is plain data, for which zeros are valid, and both pointers outlive the call.
    unsafe {
        let mut event: libc::sigevent = mem::zeroed();
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_signo = libc::SIGPROF;
        event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_pid();
        checked(libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer))?;
    }
    Ok(timer)
}

fn checked(status: c_int) -> io::Result<()> {
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The page faults for which this thread had to wait for the disk.
fn disk_faults() -> u64 {
    // SAFETY: a zeroed `rusage` is valid, and the call, a bare system call that cannot fail, only fills it.
    unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage.ru_majflt as u64
    }
}

fn now() -> u64 {
    nanoseconds(ClockId::Monotonic)
}

fn cpu_time() -> u64 {
    nanoseconds(ClockId::ThreadCPUTime)
}

fn nanoseconds(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * SECOND + time.tv_nsec as u64
}
