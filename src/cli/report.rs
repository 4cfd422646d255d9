//! `mvm report`: a profile, or the sum of several, in one of the formats.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use glob::Pattern;

use super::Places;
use super::reporting::{self, Output};
use crate::os::notify;
use crate::report::analysis::Analysis;
use crate::report::{self, Filter, Format, Sort, View};

pub const EXAMPLES: &str = "Examples:
  mvm report                                the latest profile
  mvm report ^PROF                          all the profiles beneath ^PROF, added together
  mvm report --sort inclusive -n 10         the ten labels that take longest with all that they call
  mvm report --routine 'DI*' --format tree  the stacks that pass through those routines
  mvm report --calls 'total^invoice'        one label's callers and callees
  mvm report --format html -o a.html        a page with a flame graph and the annotated source
  mvm report --format flamegraph -o a.svg   a picture
  mvm report --format samples -v            the native code beneath the lines, after run --sample
  mvm report gtm.zwr -r src                 a profile from GT.M, with its source";

#[derive(Args)]
pub struct Arguments {
    /// A global reference or a ZWR file; several are added together [default: the store's latest]
    #[arg(value_name = "PROFILE")]
    profiles: Vec<OsString>,
    /// What to write
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    output: Output,
    /// The order of labels and lines
    #[arg(long, value_enum, default_value_t, value_name = "KEY")]
    sort: Sort,
    /// Show at most this many rows of each table; 0 for all
    #[arg(short = 'n', long, value_name = "ROWS")]
    limit: Option<usize>,
    /// Show only routines that match, as in 'DI*'; may be repeated
    #[arg(long, value_name = "PATTERN")]
    routine: Vec<Pattern>,
    /// Show only labels that match, as in 'get*' or 'get^cart'; may be repeated
    #[arg(long, value_name = "PATTERN")]
    label: Vec<Pattern>,
    /// Show a label's callers and callees, by call site
    #[arg(long, value_name = "LABEL", conflicts_with_all = ["format", "sort", "label"])]
    calls: Option<Pattern>,
    #[command(flatten)]
    samples: report::samples::Options,
}

pub fn run(arguments: Arguments, places: &Places) -> Result<ExitCode> {
    let Arguments { profiles, format, output, sort, limit, routine, mut label, calls, samples } = arguments;
    output.spare(&profiles)?;
    ensure!(!(format == Format::Pprof && output.is_terminal()), "pprof is binary: name a file for it with -o");
    ensure!(!(format == Format::Html && output.is_terminal()), reporting::PAGE_NEEDS_FILE);
    let profile = reporting::load(&profiles, places)?;
    let analysis = Analysis::new(&profile, output.measure);
    label.extend(calls.clone());
    let filter = Filter { routines: routine, labels: label };
    let view = View { filter, sort, limit: limit.map(reporting::rows), screen: output.screen(), samples };
    format.check(&analysis, &view)?;
    if calls.is_some() {
        ensure!(analysis.has_callers(), "this profile has GT.M's nodes alone, which give no callers; use --trace");
        output.write(|out| report::calls(&analysis, &view, out))?;
    } else {
        format.remarks(&analysis).iter().for_each(|remark| notify(format_args!("mvm: {remark}")));
        output.write(|out| format.write(&analysis, &view, out))?;
    }
    Ok(ExitCode::SUCCESS)
}
