//! `mvm annotate`: the source with each line's figures.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use glob::Pattern;

use super::Places;
use super::reporting::{self, Output};
use crate::profile::RoutineId;
use crate::report;
use crate::report::analysis::Analysis;
use crate::syntax::path::routine_name;

pub const EXAMPLES: &str = "Examples:
  mvm annotate                         every routine of the latest profile
  mvm annotate invoice                 one routine
  mvm annotate '^PROF(4711)' 'DI*'     some routines of another profile
  mvm annotate gtm.zwr -r src          a profile from GT.M, with its source";

#[derive(Args)]
pub struct Arguments {
    /// A global reference or a ZWR file [default: the store's latest]
    profile: Option<OsString>,
    /// A routine's name, file or pattern [default: all that ran]
    #[arg(id = "routine", value_name = "ROUTINE")]
    routines: Vec<OsString>,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: Arguments, places: &Places) -> Result<ExitCode> {
    let Arguments { mut profile, mut routines, output } = arguments;
    routines.splice(..0, profile.take_if(|first| !names_profile(first)));
    output.spare(profile.as_slice())?;
    let profile = reporting::load(profile.as_slice(), places)?;
    let analysis = Analysis::new(&profile, output.measure);
    let all = analysis.routines();
    let mut chosen = if routines.is_empty() { all.clone() } else { Vec::new() };
    for routine in routines {
        let pattern = pattern(&routine)?;
        let matches = |&&id: &&RoutineId| pattern.matches(analysis.profile.routine_name(id));
        ensure!(all.iter().any(|id| matches(&id)), "no routine in the profile matches {}", routine.display());
        chosen.extend(all.iter().filter(matches));
    }
    output.write(|out| report::annotate(&analysis, &chosen, output.screen(), out))?;
    Ok(ExitCode::SUCCESS)
}

fn is_routine_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("m"))
}

/// The profile may be left out, so the first argument is one only if it is a reference or could be its file.
fn names_profile(argument: &OsStr) -> bool {
    let path = Path::new(argument);
    let is_path = path.is_file() || argument.as_encoded_bytes().iter().any(|byte| b"./".contains(byte));
    reporting::is_reference(argument) || (is_path && !is_routine_file(path))
}

fn pattern(routine: &OsStr) -> Result<Pattern> {
    let path = Path::new(routine);
    let name = if is_routine_file(path) { routine_name(path) } else { routine.to_string_lossy().into() };
    Ok(Pattern::new(name.trim_start_matches('^'))?)
}
