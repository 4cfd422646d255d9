//! `mvm diff`: what changed between two profiles, and a gate for CI.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use super::Places;
use super::reporting::{self, Output};
use crate::os::notify;
use crate::report;
use crate::report::analysis::Analysis;
use crate::report::compare::{By, Comparison};

pub const EXAMPLES: &str = "Examples:
  mvm diff before.zwr '^PROF(4802)'              lines run and FOR passes, which do not vary between runs
  mvm diff before.zwr after.zwr --by time        self time
  mvm diff old.zwr new.zwr -f html -o diff.html  the new profile's page, with the changes
  mvm diff main.zwr branch.zwr --fail-over 10    exit with 1 if anything that matters grew by over 10%";

#[derive(Args)]
pub struct Arguments {
    /// The profile from before: a global reference or a ZWR file
    old: OsString,
    /// The profile from after
    new: OsString,
    /// What to compare
    #[arg(long, value_enum, default_value_t)]
    by: By,
    /// What to write
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Exit with 1 if the total, or a label that has at least 1% of it, grew by over PERCENT
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_over: Option<f64>,
    /// Show at most this many rows of each table; 0 for all [default: 20 on a terminal, otherwise all]
    #[arg(short = 'n', long, value_name = "ROWS")]
    limit: Option<usize>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The labels and lines that changed
    #[default]
    Text,
    /// The new profile's page for a browser, which opens on the changes
    Html,
}

fn percentage(text: &str) -> Result<f64> {
    let percent: f64 = text.trim_end_matches('%').parse()?;
    ensure!(percent.is_finite() && percent >= 0.0, "it should be 0 or more");
    Ok(percent)
}

pub fn run(arguments: Arguments, places: &Places) -> Result<ExitCode> {
    let Arguments { old, new, by, format, fail_over, limit, output } = arguments;
    ensure!(format == Format::Text || limit.is_none(), "only the text format takes a limit");
    ensure!(!(format == Format::Html && output.is_terminal()), reporting::PAGE_NEEDS_FILE);
    let names = [old, new];
    output.spare(&names)?;
    let (old, new) = (reporting::load(&names[..1], places)?, reporting::load(&names[1..], places)?);
    let (old, new) = (Analysis::new(&old, output.measure), Analysis::new(&new, output.measure));
    let comparison = Comparison::new(&old, &new, by)?;
    let written = output.write(|out| match format {
        Format::Text => report::diff(&comparison, limit.map(reporting::rows), output.screen(), out),
        Format::Html => report::html::write(&new, Some(&comparison), out),
    });
    // A closed pipe must not turn a failed gate into a success.
    written.or_else(|error| match error.downcast_ref::<std::io::Error>() {
        Some(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    })?;
    let Some(percent) = fail_over else { return Ok(ExitCode::SUCCESS) };
    let regressions = comparison.regressions(percent);
    for &(name, change) in &regressions {
        let (old, new, growth) = (by.show(change.old), by.show(change.new), change.show_growth());
        notify(format_args!("mvm: {name} grew by over {percent}%: {old} -> {new} ({growth})"));
    }
    Ok(if regressions.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
