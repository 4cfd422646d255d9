//! `mvm run`, `mvm shell`, and the process that JOB starts.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Places;
use crate::os::{self, signals};
use crate::profile::Clock;
use crate::session::{self, Ending, Job, Options, Outcome, Start};
use crate::value::Value;
use crate::{report, sample};

pub const EXAMPLES: &str = "Examples:
  mvm run examples/invoice.m                      run a file from its first line
  mvm run --trace '^PROF($J)' examples/invoice.m  trace it, for `mvm report`
  mvm run -r routines EN^ORDERS 2024              run a label; $ZCMDLINE is 2024
  mvm run -x 'write $zversion,!'                  run one line";

pub const SHELL_EXAMPLES: &str = "Examples:
  mvm shell -r routines                 type M commands; HALT or Ctrl-D ends
  echo 'do ^ORDERS' | mvm shell         run lines from a pipe";

/// The exit status after an M error.
const FAILED: u8 = 1;
const RATES: RangeInclusive<i64> = *sample::RATES.start() as i64..=*sample::RATES.end() as i64;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    profiling: Profiling,
    /// Run one line of M instead of a file or a label
    #[arg(short = 'x', value_name = "CODE")]
    code: Option<OsString>,
    /// FILE.m, or an entry reference such as label^routine; then the program's own arguments, for $ZCMDLINE
    #[arg(value_name = "PROGRAM", required_unless_present = "code", trailing_var_arg = true)]
    words: Vec<OsString>,
}

#[derive(Args)]
pub struct Profiling {
    /// Count and time every line and call, into GLOBAL
    #[arg(long, value_name = "GLOBAL")]
    trace: Option<String>,
    /// Sample the M stack and the native code beneath it, into GLOBAL
    #[arg(long, value_name = "GLOBAL")]
    sample: Option<String>,
    /// Samples a second
    #[arg(long, value_name = "HZ", default_value_t = sample::DEFAULT_RATE, value_parser = clap::value_parser!(u32).range(RATES))]
    rate: u32,
    /// The trace's clock; on the virtual one each line and FOR pass takes a microsecond
    #[arg(long, default_value = "real", value_parser = clock_parser())]
    clock: Clock,
    /// Write marks for Sysprof to FILE
    #[arg(long, value_name = "FILE")]
    marks: Option<PathBuf>,
    /// Print no summary of the profile
    #[arg(short, long)]
    quiet: bool,
}

fn clock_parser() -> impl TypedValueParser<Value = Clock> {
    PossibleValuesParser::new([Clock::Real.name(), Clock::Virtual.name()])
        .map(|name| if name == Clock::Real.name() { Clock::Real } else { Clock::Virtual })
}

pub fn run(Arguments { profiling, code, mut words }: Arguments, places: &Places) -> anyhow::Result<ExitCode> {
    let start = match code {
        Some(code) => Start::Code(code.into_vec()),
        None => match words.remove(0) {
            word if names_a_file(Path::new(&word)) => Start::File(word.into()),
            word => Start::Entry(Value::from_bytes(word.as_bytes())),
        },
    };
    execute(start, words.join(" ".as_ref()).into_vec(), profiling, places)
}

pub fn shell(profiling: Profiling, places: &Places) -> anyhow::Result<ExitCode> {
    execute(Start::Shell, Vec::new(), profiling, places)
}

pub fn job(profiling: Profiling, places: &Places) -> anyhow::Result<ExitCode> {
    execute(Start::Job(Job::from_standard_input()?), Vec::new(), Profiling { quiet: true, ..profiling }, places)
}

/// An entry reference has no dot and no slash.
fn names_a_file(word: &Path) -> bool {
    word.as_os_str().as_bytes().iter().any(|byte| matches!(byte, b'.' | b'/')) || word.is_file() && !is_entry(word)
}

fn is_entry(word: &Path) -> bool {
    word.as_os_str().as_bytes().contains(&b'^') || word.with_extension("m").is_file()
}

fn execute(start: Start, command_line: Vec<u8>, profiling: Profiling, places: &Places) -> anyhow::Result<ExitCode> {
    let Profiling { trace, sample, rate, clock, marks, quiet } = profiling;
    let (db, routines, executable) = (places.db.clone(), places.routines.clone(), std::env::current_exe()?);
    signals::catch();
    let options = Options { db, routines, command_line, trace, sample, rate, clock, marks, executable };
    let Outcome { ending, profiles, errors } = session::run(start, &options)?;
    let status = match ending {
        Ending::Halted(status) => status,
        Ending::Signalled(signal) => 128 + signal as u8,
        Ending::Failed(failure) => {
            os::notify(format_args!("{failure}"));
            FAILED
        }
    };
    for error in &errors {
        os::notify(format_args!("error {}: {error}", error.code().name()));
    }
    for (key, profile) in profiles.iter().filter(|_| !quiet && errors.is_empty()) {
        os::notify(format_args!("{}The profile is in {key}; `mvm report` shows it.", report::summary(profile)));
    }
    Ok(ExitCode::from(if status == 0 && !errors.is_empty() { FAILED } else { status }))
}
