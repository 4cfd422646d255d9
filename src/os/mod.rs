//! What mvm needs of the process: one flag that interrupts the VM, timers that raise it, waits that heed it,
//! and the environment.

pub mod attention;
pub mod environment;
pub mod process;
pub mod signals;
pub mod terminal;
pub mod ticker;
pub mod wait;

/// Writes a line on standard error. Unlike `eprintln!`, it does not panic if nobody is listening.
pub fn notify(message: std::fmt::Arguments) {
    let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{message}\n").as_bytes());
}
