//! The sides of a comparison, GT.M and mvm in each of its modes, and how to run a routine on one.
//!
//! Making GT.M's database and compiling its routines happen before the command that is timed; mvm does both inside it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use tempfile::TempDir;

use crate::gtm::{Gtm, Workspace};

const PROFILE: &str = "^PROF($J)";

/// The arguments that every comparison takes.
#[derive(Args)]
pub struct Selection {
    /// Run only those whose name contains one of these
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The mvm to measure
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_mvm"))]
    mvm: PathBuf,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Selection {
    pub fn includes(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|wanted| name.to_lowercase().contains(&wanted.to_lowercase()))
    }

    pub fn mvm(&self, mode: Mode) -> Result<Side> {
        let program = self.mvm.canonicalize().with_context(|| format!("cannot find {}", self.mvm.display()))?;
        Ok(Side::Mvm(program, mode))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Mode {
    Untraced,
    Traced,
    Sampled,
}

pub enum Side {
    Gtm(Gtm),
    Mvm(PathBuf, Mode),
}

impl Side {
    /// GT.M, or a note that it is missing.
    pub fn gtm() -> Option<Side> {
        let found = Gtm::find().map(Side::Gtm);
        if found.is_none() {
            println!("GT.M is not installed (Debian: `apt-get install fis-gtm`), so mvm is measured alone.\n");
        }
        found
    }

    pub fn name(&self) -> &'static str {
        match self {
            Side::Gtm(_) => "GT.M",
            Side::Mvm(_, Mode::Untraced) => "mvm",
            Side::Mvm(_, Mode::Traced) => "mvm traced",
            Side::Mvm(_, Mode::Sampled) => "mvm sampled",
        }
    }

    /// A scratch folder with an empty database, for the routines in `routines`.
    pub fn stage(&self, routines: &Path) -> Result<Stage<'_>> {
        let folder = tempfile::tempdir()?;
        let system = match self {
            Side::Gtm(gtm) => System::Gtm(gtm.workspace(folder.path(), &[routines])?),
            Side::Mvm(program, mode) => System::Mvm(program, *mode),
        };
        Ok(Stage { folder, system })
    }
}

pub struct Stage<'a> {
    folder: TempDir,
    system: System<'a>,
}

enum System<'a> {
    Gtm(Workspace),
    Mvm(&'a Path, Mode),
}

impl Stage<'_> {
    /// The command that runs the routine in `file`, which is an absolute path.
    pub fn command(&self, file: &Path) -> Result<Command> {
        let mut command;
        match &self.system {
            System::Gtm(workspace) => {
                workspace.compile(&[file.to_owned()])?;
                command = workspace.command();
                command.arg("-run").args(file.file_stem());
            }
            System::Mvm(program, mode) => {
                let flags: &[&str] = match mode {
                    Mode::Untraced => &[],
                    Mode::Traced => &["--trace", PROFILE],
                    Mode::Sampled => &["--sample", PROFILE],
                };
                command = Command::new(program);
                command.args(["run", "--db", "store"]).args(flags).arg(file);
            }
        }
        command.current_dir(&self.folder).env_remove("gtm_trace_gbl_name");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }
}

/// What a run printed, if it succeeded.
pub fn printed(Output { status, stdout, stderr }: Output) -> Result<Vec<u8>> {
    ensure!(status.success(), "{status}: {}", String::from_utf8_lossy(&stderr).trim());
    Ok(stdout)
}
