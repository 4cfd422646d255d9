//! `mvm check`: lists the bad lines of routines, in the order of their paths however many cores share the work.

use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, anyhow};
use clap::Args;
use indicatif::ProgressBar;
use walkdir::WalkDir;

use super::UNUSABLE;
use crate::os::notify;
use crate::syntax::check::{Finding, check};
use crate::syntax::source::Source;

pub const EXAMPLES: &str = "Examples:
  mvm check invoice.m       one routine
  mvm check src lib         every .m file beneath two folders

The exit status is 1 if a line is bad, and 2 if a path cannot be read. Warnings do not change it.";

#[derive(Args)]
pub struct Arguments {
    /// A routine's file, or a folder to search for .m files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

/// A file's number of lines, and what was found in them.
type Checked = crate::error::Result<(usize, Vec<Finding>)>;

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut has_unusable = false;
    let mut complain = |error: anyhow::Error| {
        notify(format_args!("mvm: {error}"));
        has_unusable = true;
    };
    let files: Vec<PathBuf> = arguments
        .paths
        .iter()
        .flat_map(|path| routines(path))
        .filter_map(|file| file.map_err(&mut complain).ok())
        .collect();

    let mut out = BufWriter::new(io::stdout().lock());
    let (mut read, mut lines, mut bad, mut warnings) = (0, 0, 0, 0);
    for (file, checked) in files.iter().zip(check_all(&files)) {
        let Ok((length, findings)) = checked.map_err(|error| complain(error.into())) else { continue };
        read += 1;
        lines += length;
        for Finding { line, column, is_warning, message } in findings {
            let (severity, count) = if is_warning { ("warning: ", &mut warnings) } else { ("", &mut bad) };
            *count += 1;
            writeln!(out, "{}:{line}:{column}: {severity}{message}", file.display())?;
        }
    }
    out.flush()?;
    if read > 0 {
        let [read, lines, bad, warnings] =
            [(read, "routine"), (lines, "line"), (bad, "bad line"), (warnings, "warning")]
                .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
        notify(format_args!("checked {lines} in {read}: {bad}, {warnings}"));
    }
    Ok(ExitCode::from(if has_unusable { UNUSABLE } else { u8::from(bad > 0) }))
}

/// The `.m` files beneath a folder, or else the path itself, whatever it is called.
fn routines(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_routine = |file: &Path| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("m")) && file.is_file();
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().map(|entry| Ok(entry?.into_path()));
    let found: Vec<Result<PathBuf>> =
        entries.filter(|entry: &Result<PathBuf>| entry.as_deref().map_or(true, is_routine)).collect();
    if found.is_empty() { vec![Err(anyhow!("there is no .m file in {}", path.display()))] } else { found }
}

fn check_all(files: &[PathBuf]) -> impl Iterator<Item = Checked> {
    let results: Vec<OnceLock<Checked>> = files.iter().map(|_| OnceLock::new()).collect();
    let progress = ProgressBar::new(files.len() as u64);
    let next = AtomicUsize::new(0);
    let work = || {
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && let Some(file) = files.get(index)
        {
            results[index].get_or_init(|| Source::read(file).map(|source| (source.len(), check(&source))));
            progress.inc(1);
        }
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, NonZero::get).min(files.len()) {
            // If a thread cannot be had, the others do its share.
            drop(thread::Builder::new().spawn_scoped(scope, work));
        }
        work();
    });
    progress.finish_and_clear();
    results.into_iter().filter_map(OnceLock::into_inner)
}
