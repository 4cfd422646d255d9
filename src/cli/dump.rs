//! `mvm dump`: globals as ZWRITE lines, all as they were at one moment, in constant memory.

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::Places;
use crate::error::Error;
use crate::os::notify;
use crate::store::{Key, Store};
use crate::value::zwr;

/// A dump reads each node once, so it has no use for a large cache.
const CACHE: usize = 1 << 20;

pub const EXAMPLES: &str = "Examples:
  mvm dump                          every global
  mvm dump ^PROF                    one global
  mvm dump '^PROF(4711)' > a.zwr    a node and all beneath it
  mvm dump --header > all.zwr       for GT.M's MUPIP LOAD";

#[derive(Args)]
pub struct Arguments {
    /// A global, with or without its ^, or a node of one; the default is every global
    #[arg(value_name = "GLOBAL")]
    globals: Vec<OsString>,
    /// Begin with the two header lines of a ZWR extract
    #[arg(long)]
    header: bool,
}

pub fn run(arguments: Arguments, places: &Places) -> Result<ExitCode> {
    let roots: Vec<Key> = arguments.globals.iter().map(parse_root).collect::<Result<_>>()?;
    let mut store = Store::new(places.db.clone());
    store.limit_cache(CACHE);
    // On a terminal the lines themselves show the progress.
    let progress = if io::stdout().is_terminal() { ProgressBar::hidden() } else { ProgressBar::no_length() };
    progress.set_style(ProgressStyle::with_template("{spinner} {bytes} dumped")?);
    let mut out = BufWriter::with_capacity(1 << 16, progress.wrap_write(io::stdout().lock()));
    if arguments.header {
        writeln!(out, "mvm dump\n{:.0} ZWR", jiff::Timestamp::now())?;
    }
    store.at_one_moment(|store| {
        let roots = if roots.is_empty() { every_global(store)? } else { roots };
        roots.iter().try_for_each(|root| write_nodes(store, root, &mut out))
    })?;
    out.flush().context("cannot write the dump")?;
    Ok(ExitCode::SUCCESS)
}

fn parse_root(text: &OsString) -> Result<Key> {
    let bytes = text.as_encoded_bytes().trim_ascii();
    Key::parse(&[b"^", bytes.strip_prefix(b"^").unwrap_or(bytes)].concat()).with_context(|| {
        let example = r#"'^name(1,"text")'"#;
        format!("{} is not a global's reference; write it in single quotes, as in {example}", text.display())
    })
}

fn every_global(store: &mut Store) -> Result<Vec<Key>> {
    let (mut globals, mut latest) = (Vec::new(), Key::default());
    latest.reset(b"");
    while let Some(next) = Key::parse(&store.order(&latest, true)?.to_vec()) {
        globals.push(next.clone());
        latest = next;
    }
    if globals.is_empty() {
        notify(format_args!("mvm: there are no globals in {}", store.folder().display()));
    }
    Ok(globals)
}

fn write_nodes(store: &mut Store, root: &Key, out: &mut impl Write) -> Result<()> {
    if store.data(root)? == 0 {
        notify(format_args!("mvm: the store {} has nothing at {root}", store.folder().display()));
    }
    let (mut line, mut written) = (Vec::new(), Ok(()));
    let walked = store.for_each(root, |key, value| {
        line.clear();
        key.write(&mut line);
        line.push(b'=');
        zwr::write_value(&mut line, value);
        line.push(b'\n');
        // The cause itself is kept, so that a closed pipe is known for one.
        written = out.write_all(&line);
        written.as_ref().map_err(|cause| Error::system("cannot write the dump", cause.kind())).copied()
    });
    written.context("cannot write the dump")?;
    Ok(walked?)
}
