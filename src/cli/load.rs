//! `mvm load`: extracts into the store, streamed, and all of them or none.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::Places;
use crate::os::notify;
use crate::store::{Store, extract};

pub const EXAMPLES: &str = "Examples:
  mvm load patients.zwr
  mvm load --db vista globals/*.zwr
  zcat all.zwr.gz | mvm load /dev/stdin";

#[derive(Args)]
pub struct Arguments {
    /// An extract, with or without its two header lines
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments, places: &Places) -> Result<ExitCode> {
    let mut store = Store::new(places.db.clone());
    let progress = ProgressBar::new(arguments.files.iter().map(|path| size(path)).sum())
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?);
    let mut nodes = 0;
    let loaded = store.all_or_nothing(|store| {
        arguments.files.iter().try_for_each(|path| {
            extract::read_from(progress.wrap_read(extract::open(path)?), path, |key, value| {
                nodes += 1;
                store.set(key, &value)
            })
        })
    });
    progress.finish_and_clear();
    loaded.context("nothing was loaded")?;
    if !progress.is_hidden() {
        notify(format_args!("loaded {} nodes into {}", HumanCount(nodes), store.folder().display()));
    }
    Ok(ExitCode::SUCCESS)
}

/// A pipe has no size, and a file that is missing is reported when it is opened.
fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}
