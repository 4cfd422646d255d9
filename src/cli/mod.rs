//! The command line: arguments, messages and the exit status. Each subcommand is one module.

// These macros panic when nobody is listening.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod annotate;
mod check;
mod diff;
mod dump;
mod load;
mod report;
mod reporting;
mod run;
mod symbols;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand};

/// The exit status for a wrong call or an unusable file.
const UNUSABLE: u8 = 2;

/// Runs M (MUMPS) programs and shows where their time goes.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    places: Places,
    #[command(subcommand)]
    command: Command,
}

/// Where the data and the code are. Every subcommand takes these.
#[derive(Args)]
struct Places {
    /// The store's folder; only a write creates it
    #[arg(long, global = true, env = "MVM_DB", default_value = ".mvm", value_name = "DIR")]
    db: PathBuf,
    /// Look for routines in DIR too; may be repeated
    #[arg(short = 'r', long = "routines", global = true, value_name = "DIR", value_parser = folder_parser())]
    routines: Vec<PathBuf>,
}

/// A mistyped folder would let a routine of the same name, further along the path, run in place of the right one.
fn folder_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| if path.is_dir() { Ok(path) } else { Err("there is no such folder") })
}

#[derive(Subcommand)]
enum Command {
    /// Run an M program, and perhaps profile it
    #[command(after_help = run::EXAMPLES)]
    Run(run::Arguments),
    /// Type M commands in direct mode
    #[command(after_help = run::SHELL_EXAMPLES)]
    Shell(run::Profiling),
    /// What the JOB command starts
    #[command(hide = true)]
    Job(run::Profiling),
    /// Parse routines, or folders of them, and list their bad lines as file:line:column
    #[command(after_help = check::EXAMPLES)]
    Check(check::Arguments),
    /// Print globals as ZWRITE lines
    #[command(after_help = dump::EXAMPLES)]
    Dump(dump::Arguments),
    /// Load ZWR or GO extracts into the store; a bad line leaves it unchanged
    #[command(after_help = load::EXAMPLES)]
    Load(load::Arguments),
    /// Show where a profile's time went, or export it for another tool
    #[command(after_help = report::EXAMPLES)]
    Report(report::Arguments),
    /// Show the source with counts, times and global references beside each line
    #[command(after_help = annotate::EXAMPLES)]
    Annotate(annotate::Arguments),
    /// Compare two profiles by label and by line, largest change first
    #[command(after_help = diff::EXAMPLES)]
    Diff(diff::Arguments),
    /// List the native modules that the sampler counts by, or their procedures
    #[command(after_help = symbols::EXAMPLES)]
    Symbols(symbols::Arguments),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  mvm completions bash > ~/.local/share/bash-completion/completions/mvm")]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let Cli { places, command } = Cli::parse();
    let outcome = match command {
        Command::Run(arguments) => run::run(arguments, &places),
        Command::Shell(profiling) => run::shell(profiling, &places),
        Command::Job(profiling) => run::job(profiling, &places),
        Command::Check(arguments) => check::run(arguments),
        Command::Dump(arguments) => dump::run(arguments, &places),
        Command::Load(arguments) => load::run(arguments, &places),
        Command::Report(arguments) => report::run(arguments, &places),
        Command::Annotate(arguments) => annotate::run(arguments, &places),
        Command::Diff(arguments) => diff::run(arguments, &places),
        Command::Symbols(arguments) => symbols::run(arguments),
        Command::Completions { shell } => completions(shell),
    };
    outcome.unwrap_or_else(|error| {
        if error.downcast_ref::<std::io::Error>().is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        crate::os::notify(format_args!("mvm: {error:#}"));
        ExitCode::from(UNUSABLE)
    })
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mvm", &mut script);
    std::io::Write::write_all(&mut std::io::stdout(), &script)?;
    Ok(ExitCode::SUCCESS)
}
