//! Runs M on GT.M, the reference for mvm's behaviour and speed (Debian: `apt-get install fis-gtm`).
//!
//! GT.M is set up at its quickest, memory-mapped and with no journal, and with the standard's
//! semantics, which are mvm's. All that it writes stays in the workspace's folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// Settings that are the same in every workspace.
const SETTINGS: [(&str, &str); 6] = [
    ("gtm_chset", "M"),
    // The standard's order of evaluation, exclusive KILL and collation of "".
    ("gtm_side_effects", "1"),
    ("gtm_boolean", "1"),
    ("gtm_stdxkill", "1"),
    ("gtm_lct_stdnull", "1"),
    // An untrapped error is printed and ends the run, instead of opening a prompt.
    ("gtm_etrap", r#"if '$stack open "/dev/stderr":append use "/dev/stderr" write $zstatus,!"#),
];

/// Input for GDE, which lays out the database.
const LAYOUT: &str = "\
change -segment DEFAULT -access_method=MM -allocation=5000 -extension_count=20000
change -segment DEFAULT -file_name=$database
change -region DEFAULT -key_size=1019 -record_size=1048576 -stdnullcoll -null_subscripts=never
exit
";

/// An installation of GT.M.
pub struct Gtm {
    folder: PathBuf,
}

/// A database, a folder of object files and a routine path.
pub struct Workspace {
    programs: PathBuf,
    folder: PathBuf,
    routine_path: String,
}

impl Gtm {
    /// The installation that `gtm_dist` names, or else the newest of Debian's.
    pub fn find() -> Option<Gtm> {
        let packaged = glob::glob("/usr/lib/*/fis-gtm/V*").ok()?.flatten();
        let candidates = packaged.chain(env::var_os("gtm_dist").map(PathBuf::from));
        let folder = candidates.filter(|folder| folder.join("mumps").is_file()).last()?;
        Some(Gtm { folder })
    }

    /// Makes an empty database in `folder`, for routines that are found in `routine_folders`.
    pub fn workspace(&self, folder: &Path, routine_folders: &[&Path]) -> Result<Workspace> {
        fs::create_dir_all(folder.join("objects"))?;
        let folder = folder.canonicalize()?;
        let mut sources = Vec::new();
        for source in routine_folders {
            let source = source.canonicalize().with_context(|| source.display().to_string())?;
            sources.push(source.display().to_string());
        }
        let library = self.folder.join("libgtmutil.so");
        let utilities = if library.is_file() { &library } else { &self.folder };
        let routine_path = format!("{}/objects({}) {}", folder.display(), sources.join(" "), utilities.display());
        let workspace = Workspace { programs: self.folder.clone(), folder, routine_path };

        let layout = workspace.folder.join("layout.gde");
        fs::write(&layout, LAYOUT)?;
        succeed(workspace.command().args(["-run", "GDE"]).stdin(fs::File::open(layout)?))?;
        succeed(workspace.program("mupip").arg("create"))?;
        Ok(workspace)
    }
}

impl Workspace {
    /// `mumps`, to be given arguments such as `-run ENTRYREF`.
    pub fn command(&self) -> Command {
        self.program("mumps")
    }

    /// Compiles routines ahead of a run. As in a run, a bad line fails only when it is reached.
    pub fn compile(&self, files: &[PathBuf]) -> Result<()> {
        let files: Vec<_> = files.iter().map(fs::canonicalize).collect::<Result<_, _>>()?;
        let mut command = self.command();
        command.current_dir(self.folder.join("objects")).arg("-nowarning").args(files);
        command.output().context("cannot start GT.M's compiler")?;
        Ok(())
    }

    fn program(&self, name: &str) -> Command {
        let places: [(&str, OsString); 6] = [
            ("gtm_dist", self.programs.clone().into()),
            ("gtmgbldir", self.folder.join("globals.gld").into()),
            ("database", self.folder.join("globals.dat").into()),
            ("gtmroutines", self.routine_path.clone().into()),
            ("gtm_tmp", self.folder.clone().into()),
            ("gtm_log", self.folder.clone().into()),
        ];
        let mut command = Command::new(self.programs.join(name));
        command.envs(SETTINGS).envs(places).current_dir(&self.folder).stdin(Stdio::null());
        command
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {name}"))?;
    let said = [output.stdout, output.stderr].concat();
    ensure!(output.status.success(), "{name} failed:\n{}", String::from_utf8_lossy(&said));
    Ok(())
}
