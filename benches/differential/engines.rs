//! Runs a batch of programs on mvm and on GT.M, in one process each unless a program ends it.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::generator::Code;
use crate::gtm::Gtm;

/// What batch.m writes before each program, and after the last.
const SEPARATOR: &str = "=====\n";
/// A process that goes past either of these is killed.
const LONGEST_RUN: Duration = Duration::from_secs(30);
const MOST_OUTPUT: u64 = 8 << 20;

/// What one program printed, the variables that it left, and its trace's counts.
pub struct Results {
    pub gtm: BString,
    pub mvm: BString,
}

impl Results {
    pub fn differ(&self) -> bool {
        self.gtm != self.mvm
    }
}

pub fn run(gtm: &Gtm, programs: &[Code]) -> Result<Vec<Results>> {
    let temporary = tempfile::tempdir()?;
    let folder = temporary.path();
    fs::write(folder.join("batch.m"), include_str!("batch.m"))?;
    for (number, program) in programs.iter().enumerate() {
        program.write(&format!("p{number}"), folder)?;
    }
    let workspace = gtm.workspace(&folder.join("gtm"), &[folder])?;
    let on_gtm = outputs(programs.len(), || {
        let mut command = workspace.command();
        command.args(["-run", "batch"]);
        command
    })?;
    let on_mvm = outputs(programs.len(), || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mvm"));
        command.args(["run", "--db", "store", "batch.m"]).current_dir(folder);
        command
    })?;
    Ok(on_gtm.into_iter().zip(on_mvm).map(|(gtm, mvm)| Results { gtm, mvm }).collect())
}

fn outputs(count: usize, batch: impl Fn() -> Command) -> Result<Vec<BString>> {
    let mut outputs = Vec::new();
    while outputs.len() < count {
        let output = bounded_output(batch().args([outputs.len().to_string(), (count - 1).to_string()]))?;
        let mut parts: Vec<BString> = output.split_str(SEPARATOR).skip(1).map(BString::from).collect();
        anyhow::ensure!(!parts.is_empty(), "{:?} ran no program", batch());
        if outputs.len() + parts.len() <= count {
            let unfinished = parts.last_mut().expect("checked above");
            unfinished.truncate(2000);
            unfinished.extend(b"\n(the process ended here, or was killed)\n");
        }
        outputs.extend(parts);
    }
    outputs.truncate(count);
    Ok(outputs)
}

fn bounded_output(command: &mut Command) -> Result<Vec<u8>> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let pipe = child.stdout.take().expect("it was piped");
    let (done, wait) = mpsc::channel();
    let reader = thread::spawn(move || {
        let mut output = Vec::new();
        let read = pipe.take(MOST_OUTPUT).read_to_end(&mut output);
        done.send(()).expect("the receiver outlives this thread");
        read.map(|_| output)
    });
    if wait.recv_timeout(LONGEST_RUN).is_err() {
        child.kill()?;
    }
    // Past the limit on output the pipe is closed, which ends the process.
    let output = reader.join().expect("the reader does not panic")?;
    child.wait()?;
    Ok(output)
}
