//! Asks the VM to flush, a little after output was buffered. Its thread starts with the first output, and sleeps
//! while there is none.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use crate::os::attention::{self, Reason};
use crate::os::ticker;

#[derive(Default)]
pub struct Alarm {
    requests: Option<Sender<Instant>>,
    due: Option<Instant>,
}

impl Alarm {
    /// Makes sure that `Reason::Flush` is raised within `delay`.
    pub fn ring_within(&mut self, delay: Duration) {
        let now = Instant::now();
        let latest = now + delay;
        if self.due.is_some_and(|due| now < due && due <= latest) {
            return;
        }
        if self.requests.is_none() {
            let (sender, receiver) = mpsc::channel();
            self.requests = ticker::spawn_deaf(move || ring(&receiver)).ok().map(|_| sender);
        }
        match self.requests.as_ref().map(|requests| requests.send(latest)) {
            Some(Ok(())) => self.due = Some(latest),
            // With no thread to be had, output is merely unbuffered.
            _ => attention::raise(Reason::Flush),
        }
    }
}

fn ring(requests: &Receiver<Instant>) {
    while let Ok(mut due) = requests.recv() {
        while let Ok(request) = requests.recv_timeout(due.saturating_duration_since(Instant::now())) {
            due = due.min(request);
        }
        if Instant::now() >= due {
            attention::raise(Reason::Flush);
        }
    }
}
