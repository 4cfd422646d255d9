//! One run of an M program, with its tracer, sampler and marks. This is the way into the library.

mod long_calls;
mod profiler;

use std::path::PathBuf;
use std::process::Command;

use crate::error::{Error, Result};
use crate::profile::{Clock, Profile};
use crate::store::{Key, Store};
use crate::syntax::path::RoutinePath;
use crate::value::Value;
pub use crate::vm::{Ending, Failure, Job, Start};
use crate::vm::{Environment, Vm};
use crate::{marks, sample};
use profiler::Profiler;

/// How to run a program. The default is an untraced run on the store `.mvm`.
#[derive(Clone, Debug)]
pub struct Options {
    /// The store's folder.
    pub db: PathBuf,
    /// Where to look for routines, after the program's own folder and before `gtmroutines` and the current folder.
    pub routines: Vec<PathBuf>,
    /// `$ZCMDLINE`.
    pub command_line: Vec<u8>,
    /// The global to trace into, such as `^PROF($J)`.
    pub trace: Option<String>,
    /// The global to sample into.
    pub sample: Option<String>,
    /// Samples a second.
    pub rate: u32,
    pub clock: Clock,
    /// The file to write Sysprof marks to.
    pub marks: Option<PathBuf>,
    /// The `mvm` command, which JOB starts. By default it is looked for on `PATH`.
    pub executable: PathBuf,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            db: ".mvm".into(),
            routines: Vec::new(),
            command_line: Vec::new(),
            trace: None,
            sample: None,
            rate: sample::DEFAULT_RATE,
            clock: Clock::Real,
            marks: None,
            executable: "mvm".into(),
        }
    }
}

/// What came of a run.
pub struct Outcome {
    pub ending: Ending,
    /// The profiles that `Options::trace` and `Options::sample` asked for, and where each was stored.
    pub profiles: Vec<(Key, Profile)>,
    /// What went wrong while the profile, the output and the store were being written at the end.
    pub errors: Vec<Error>,
}

/// Runs a program to its end, on this process's standard input and output. One run may go on at a time.
///
/// An error means that it could not begin: a missing file or routine, a bad target, or one that holds other data.
pub fn run(start: Start, options: &Options) -> Result<Outcome> {
    let is_profiled = options.trace.is_some() || options.sample.is_some();
    marks::start(options.marks.as_deref(), is_profiled && options.clock == Clock::Real)?;
    let profiler = Profiler::new(&start, options)?;
    let own_folder = match &start {
        Start::File(file) => std::path::absolute(file).ok().and_then(|file| Some(file.parent()?.to_owned())),
        _ => None,
    };
    let store = Store::new(options.db.clone());
    let for_jobs = Options { db: store.folder().to_owned(), ..options.clone() };
    let environment = Environment {
        store,
        routines: RoutinePath::new(own_folder.into_iter().chain(options.routines.iter().cloned())),
        command_line: Value::from_bytes(&options.command_line),
        job_command: Box::new(move || job_command(&for_jobs)),
    };
    let mut vm = Vm::new(environment, profiler);
    let ending = vm.run(start)?;
    let (profiler, mut errors) = vm.finish();
    errors.extend(marks::finish().err());
    // A store that has failed fails again at the end, in the same words.
    errors.retain(|error| !matches!(&ending, Ending::Failed(failure) if failure.error.text() == error.text()));
    Ok(Outcome { ending, profiles: profiler.written, errors })
}

/// A JOB inherits the store, and the trace and the sampler that the process began with.
fn job_command(options: &Options) -> Command {
    let mut command = Command::new(&options.executable);
    command
        .args(["job", "--clock", options.clock.name(), "--rate", &options.rate.to_string(), "--db"])
        .arg(&options.db);
    for (option, target) in [("--trace", &options.trace), ("--sample", &options.sample)] {
        command.args(target.iter().flat_map(|target| [option, target]));
    }
    command
}
