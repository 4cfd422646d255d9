//! mvm runs M (MUMPS) programs and profiles them.
//!
//! [`run`] runs a program as the `mvm run` command does, and gives back its [`Profile`]. [`report()`] turns a profile
//! into text, a page or an export.
//!
//! ```
//! use mvm::{Format, Options, Start};
//!
//! let store = tempfile::tempdir()?;
//! let options = Options { db: store.path().into(), trace: Some("^PROF".into()), ..Options::default() };
//! let outcome = mvm::run(Start::Code(b"for i=1:1:3 set x=i".to_vec()), &options)?;
//!
//! let (_, profile) = &outcome.profiles[0];
//! assert_eq!(profile.lines.values().map(|line| line.passes()).sum::<u64>(), 3);
//! mvm::report(profile, Format::Text, &mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtins;
#[doc(hidden)]
pub mod cli;
mod compile;
mod device;
pub mod error;
mod hint;
mod marks;
mod os;
pub mod profile;
mod report;
mod sample;
mod session;
mod store;
mod syntax;
mod trace;
mod value;
mod vm;

pub use profile::Profile;
pub use report::{Format, report};
pub use sample::CountingAllocator;
pub use session::{Ending, Failure, Options, Outcome, Start, run};
pub use store::Key;
pub use value::Value;
