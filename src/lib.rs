//! mvm runs M (MUMPS) programs and profiles them.

pub mod builtins;
pub mod cli;
pub mod compile;
pub mod device;
pub mod error;
pub mod marks;
pub mod os;
pub mod profile;
pub mod report;
pub mod sample;
pub mod session;
pub mod store;
pub mod syntax;
pub mod trace;
pub mod value;
pub mod vm;
