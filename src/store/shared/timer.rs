//! The thread that asks the VM for the store's turn while this process has the lease or a snapshot. At other
//! times it sleeps.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::Shared;
use super::mapping::{self, Mapping};
use crate::os::attention::{self, Reason};
use crate::os::ticker;

const TICK_ALONE: Duration = Duration::from_millis(100);
const TICK_IN_COMPANY: Duration = Duration::from_millis(2);

struct State {
    mapping: Arc<Mapping>,
    seat: usize,
    is_running: AtomicBool,
    is_parked: AtomicBool,
    is_dropped: AtomicBool,
}

/// It sleeps on a bell in the shared table, so that a process that joins can shorten its sleep.
pub struct Timer(Arc<State>);

impl Timer {
    pub fn new(shared: &Shared) -> io::Result<Timer> {
        let [is_running, is_parked, is_dropped] = [false; 3].map(AtomicBool::new);
        let state =
            Arc::new(State { mapping: shared.mapping.clone(), seat: shared.me, is_running, is_parked, is_dropped });
        let timer = Timer(state.clone());
        ticker::spawn_deaf(move || state.tick())?;
        Ok(timer)
    }

    pub fn start(&self) {
        self.0.is_running.store(true, SeqCst);
        if self.0.is_parked.load(SeqCst) {
            self.ring();
        }
    }

    pub fn stop(&self) {
        self.0.is_running.store(false, SeqCst);
    }

    fn ring(&self) {
        mapping::ring(&self.0.mapping.table().seats[self.0.seat].timer_bell);
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.is_dropped.store(true, SeqCst);
        self.ring();
    }
}

impl State {
    fn tick(&self) {
        let table = self.mapping.table();
        let bell = &table.seats[self.seat].timer_bell;
        loop {
            let heard = bell.load(SeqCst);
            if self.is_dropped.load(SeqCst) {
                return;
            }
            // Set before looking, so that `start` either is seen here or sees this and rings.
            self.is_parked.store(true, SeqCst);
            let is_running = self.is_running.load(SeqCst);
            self.is_parked.store(!is_running, SeqCst);
            let tick = if table.has_company() { TICK_IN_COMPANY } else { TICK_ALONE };
            mapping::sleep(bell, heard, is_running.then_some(tick));
            if is_running && self.is_running.load(SeqCst) {
                attention::raise(Reason::Store);
            }
        }
    }
}
