//! What mvm needs of the process: one flag that interrupts the VM, timers that raise it, and waits that heed it.

pub mod attention;
pub mod terminal;
pub mod ticker;
pub mod wait;
