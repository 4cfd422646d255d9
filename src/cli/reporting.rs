//! What `report`, `annotate` and `diff` share: finding profiles, and where and how their output goes.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::Places;
use crate::profile::{Profile, stored};
use crate::report::Screen;
use crate::report::analysis::Measure;
use crate::store::{Key, Store};
use crate::syntax::path::RoutinePath;

pub const PAGE_NEEDS_FILE: &str = "html is for a browser: name a file for it with -o";

#[derive(Args)]
#[group(skip)]
pub struct Output {
    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Which time to rank and weigh by
    #[arg(long = "time", value_enum, default_value_t, value_name = "TIME")]
    pub measure: Measure,
    /// Cut lines of text to this many columns; 0 for no cut [default: the terminal's width]
    #[arg(long, value_name = "COLUMNS")]
    width: Option<usize>,
}

impl Output {
    pub fn is_terminal(&self) -> bool {
        self.output.is_none() && io::stdout().is_terminal()
    }

    pub fn screen(&self) -> Screen {
        let is_terminal = self.is_terminal();
        let columns = is_terminal.then(|| console::Term::stdout().size().1.into());
        let width = self.width.or(columns).filter(|&width| width > 0);
        Screen { is_terminal, width, has_colour: is_terminal && console::colors_enabled() }
    }

    /// Refuses to write over one of the profiles that are being read.
    pub fn spare(&self, profiles: &[OsString]) -> Result<()> {
        let Some(output) = self.output.as_ref().and_then(|path| path.canonicalize().ok()) else { return Ok(()) };
        let is_input = profiles.iter().any(|path| Path::new(path).canonicalize().is_ok_and(|path| path == output));
        ensure!(!is_input, "{} is one of the profiles; write the output to another file", output.display());
        Ok(())
    }

    pub fn write(&self, report: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let name = self.output.as_ref().map_or("the report".into(), |path| path.display().to_string());
        let write = || {
            let target: Box<dyn Write> = match &self.output {
                Some(path) => Box::new(File::create(path)?),
                None => Box::new(io::stdout().lock()),
            };
            let mut out = BufWriter::with_capacity(1 << 16, target);
            report(&mut out)?;
            out.flush()
        };
        write().with_context(|| format!("cannot write {name}"))
    }
}

/// `--limit`, for which 0 means no limit.
pub fn rows(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}

pub fn is_reference(argument: &OsStr) -> bool {
    argument.as_encoded_bytes().trim_ascii().starts_with(b"^")
}

/// The sum of the named profiles, or the store's latest; the routine path supplies any source that it lacks.
pub fn load(names: &[OsString], places: &Places) -> Result<Profile> {
    let mut store = Store::new(places.db.clone());
    let mut sum = match names.first() {
        Some(name) => load_one(name, &mut store)?,
        None => {
            let latest = stored::latest(&mut store)?.with_context(|| {
                let store = places.db.display();
                format!("the store {store} has no profile; name one, or make one with: mvm run --trace '^PROF' FILE.m")
            })?;
            stored::read(&mut store, &latest)?
        }
    };
    for name in names.iter().skip(1) {
        sum.merge(&load_one(name, &mut store)?);
    }
    sum.find_sources(&RoutinePath::new(places.routines.iter().cloned()));
    Ok(sum)
}

fn load_one(name: &OsStr, store: &mut Store) -> Result<Profile> {
    if !is_reference(name) {
        return stored::read_file(Path::new(name));
    }
    let root = Key::parse(name.as_encoded_bytes().trim_ascii()).with_context(|| {
        let example = "in single quotes and with the process id itself, as in '^PROF(4711)'";
        format!("{} is not a global's reference; write it {example}", name.display())
    })?;
    stored::read(store, &root)
}
