//! `mvm symbols`: the native modules that samples are counted under, or the procedures of some.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context, bail};
use glob::{MatchOptions, Pattern};

use crate::sample::symbols::{Binding, Symbol, Symbols};

pub const EXAMPLES: &str = "Examples:
  mvm symbols                        every module, with its start and size
  mvm symbols lmdb                   LMDB's procedures
  mvm symbols 'mvm::store*'          the procedures of the store's modules
  mvm symbols --modules 'mvm::*'     mvm's own modules";

#[derive(clap::Args)]
pub struct Arguments {
    /// List the procedures of the modules that match, in any case; * stands for anything
    pattern: Option<String>,
    /// List the modules that match, not their procedures
    #[arg(short, long)]
    modules: bool,
    /// Give each name that an address has, not only the best
    #[arg(short, long)]
    all: bool,
}

pub fn run(Arguments { pattern, modules: only_modules, all }: Arguments) -> anyhow::Result<ExitCode> {
    let symbols = Symbols::load().context("cannot read mvm's own memory map")?;
    let wanted = pattern.as_deref().unwrap_or("*");
    let matcher = matcher(wanted)?;
    let mut modules: Vec<_> = symbols.modules().iter().filter(|(name, _)| matcher(name)).collect();
    if modules.is_empty() {
        bail!("no module matches {wanted:?}; `mvm symbols` lists them, and * stands for anything");
    }
    let mut out = BufWriter::new(io::stdout().lock());
    if only_modules || pattern.is_none() {
        modules.sort_by_key(|(_, extent)| extent.start);
        writeln!(out, "{:>18} {:>9}  module", "start", "size")?;
        for (name, extent) in modules {
            writeln!(out, "{:#18x} {:9}  {name}", extent.start, extent.size)?;
        }
    } else {
        writeln!(out, "{:>18} {:>9}  type    procedure", "address", "size")?;
        for symbol in symbols.list(all).into_iter().filter(|symbol| matcher(&symbol.procedure.module)) {
            write_procedure(&mut out, symbol)?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Only `*` is special, so `[vdso]` matches itself.
fn matcher(pattern: &str) -> anyhow::Result<impl Fn(&str) -> bool> {
    let mut parts: Vec<_> = pattern.split('*').map(Pattern::escape).collect();
    let last = parts.pop().unwrap_or_default();
    // To `glob`, two stars in a row mean folders.
    let starred = parts.iter().enumerate().filter(|(at, part)| *at == 0 || !part.is_empty());
    let pattern = Pattern::new(&starred.map(|(_, part)| format!("{part}*")).chain([last]).collect::<String>())?;
    Ok(move |name: &str| pattern.matches_with(name, MatchOptions { case_sensitive: false, ..MatchOptions::new() }))
}

fn write_procedure(out: &mut impl Write, Symbol { procedure, address, size, binding }: &Symbol) -> io::Result<()> {
    let size = if *size == 0 { String::new() } else { size.to_string() };
    let kind = match binding {
        Binding::Global => "global",
        Binding::Weak => "weak",
        Binding::Local => "local",
    };
    writeln!(out, "{address:#18x} {size:>9}  {kind:6}  {}", procedure.name)
}
