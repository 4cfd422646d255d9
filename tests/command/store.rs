//! The store as users meet it: loads and dumps, unusable folders, several processes, and crashes.
//!
//! Processes are kept in step through their standard input and output, never by the clock.

mod crashes;
mod extracts;
mod folders;
mod sharing;
mod spills;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::{Ran, Sandbox};

fn dump(sandbox: &Sandbox) -> String {
    sandbox.output(&["dump"])
}

/// Starts a line of M.
fn start(sandbox: &Sandbox, code: &str) -> Process {
    Process::spawn(sandbox.command(&["run", "-x", code]))
}

/// A line of M, run by a shell after `limit`.
fn limited(sandbox: &Sandbox, limit: &str, code: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{limit}; exec \"$0\" run --db .mvm -x \"$1\""), env!("CARGO_BIN_EXE_mvm"), code]);
    command.current_dir(sandbox.path(""));
    command
}

/// Checks that a command exits with `status`, prints nothing, and gives a message with `cause` in it.
#[track_caller]
fn assert_refused(mut command: Command, status: i32, cause: &str) {
    let ran = Ran::of(&mut command, b"");
    assert!(ran.status == status && ran.stdout.is_empty() && ran.stderr.contains(cause), "{command:?}: {ran:?}");
}

/// A running program, which is killed when dropped.
struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    fn spawn(mut command: Command) -> Process {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Process { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    #[track_caller]
    fn expect(&mut self, line: &str) -> &mut Process {
        let mut read = String::new();
        self.output.read_line(&mut read).unwrap();
        assert_eq!(read.trim_end(), line);
        self
    }

    /// Answers its READ.
    fn resume(&mut self) -> &mut Process {
        self.child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        self
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// The rest of its output.
    fn rest(&mut self) -> String {
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        rest
    }

    #[track_caller]
    fn finish(&mut self) -> String {
        let rest = self.rest();
        assert!(self.child.wait().unwrap().success());
        rest
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
