//! The command as users run it: one module for each topic, and here what they share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Compares text with the test's file in snapshots/.
macro_rules! snapshot {
    ($($arguments:tt)+) => {
        insta::with_settings!({ snapshot_path => crate::project("snapshots"), omit_expression => true }, {
            insta::assert_snapshot!($($arguments)+);
        })
    };
}

mod cases;
mod devices;
mod errors;
mod formats;
mod html;
mod limits;
mod mutants;
mod properties;
mod readme;
mod reports;
mod sampler;
mod sources;
mod store;
mod terminal;
mod tracing;
mod workloads;

#[path = "../generator/mod.rs"]
#[expect(dead_code, reason = "only shrinking reads the names of rules")]
mod generator;

/// An empty folder to run mvm in. Its store is `.mvm` there.
pub struct Sandbox(tempfile::TempDir);

/// How a command ended. Its output is lossy text, and `bytes` is the exact standard output.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub bytes: Vec<u8>,
}

impl Sandbox {
    #[allow(clippy::new_without_default)]
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Sandbox {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes `NAME.m`.
    pub fn routine(&self, name: &str, lines: &[&str]) -> &Sandbox {
        self.write(&format!("{name}.m"), lines.join("\n") + "\n")
    }

    /// mvm with these arguments, in this folder, undisturbed by the environment.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mvm"));
        command.args(arguments).current_dir(self.0.path());
        for variable in ["MVM_DB", "gtmroutines", "gtm_trace_gbl_name"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn mvm(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments), b"")
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn output(&self, arguments: &[&str]) -> String {
        let ran = self.mvm(arguments);
        assert_eq!(ran.status, 0, "mvm {arguments:?}: {}", ran.stderr);
        ran.stdout
    }

    /// The standard output of a line of M that must succeed.
    #[track_caller]
    pub fn xecute(&self, code: &str) -> String {
        self.output(&["run", "-x", code])
    }
}

impl Ran {
    /// Runs a command to its end. The input must be small enough for a pipe's buffer.
    pub fn of(command: &mut Command, input: &[u8]) -> Ran {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The program is free to end without reading it.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code().unwrap_or_else(|| panic!("{command:?} died: {}", text(&output.stderr)));
        Ran { status, stdout: text(&output.stdout), stderr: text(&output.stderr), bytes: output.stdout }
    }
}

/// The absolute path of a file of the project.
pub fn project(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).display().to_string()
}
