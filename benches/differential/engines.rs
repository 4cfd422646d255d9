//! Runs a batch of programs on mvm and on GT.M, in one process each unless a program ends it.

use std::ops::Range;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use bstr::{BString, ByteSlice};
use tempfile::{NamedTempFile, TempDir};

use crate::generator::Code;
use crate::gtm::{Gtm, Workspace};

/// What batch.m writes before each program, and after the last.
const SEPARATOR: &str = "=====\n";
const UNFINISHED: &str = "\n(the process ended here, or was killed)\n";
/// A process that goes past either of these is killed.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
const MOST_OUTPUT: u64 = 8 << 20;

/// What one program printed, the variables that it left, and its trace's counts.
pub struct Results {
    pub gtm: BString,
    pub mvm: BString,
}

impl Results {
    pub fn differ(&self) -> bool {
        self.mvm.ends_with_str(UNFINISHED) || self.gtm != self.mvm && !self.gtm_failed()
    }

    /// GT.M crashed or hung, so there is nothing to hold mvm against.
    pub fn gtm_failed(&self) -> bool {
        self.gtm.ends_with_str(UNFINISHED)
    }
}

/// Both engines, with their databases in a temporary folder.
pub struct Engines {
    folder: TempDir,
    gtm: Workspace,
    /// The next program's number. Each has a name of its own, so that GT.M never finds an old object file.
    next: usize,
}

impl Engines {
    /// The programs will be named from `p<first>` on.
    pub fn new(gtm: &Gtm, first: usize) -> Result<Engines> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("batch.m"), include_str!("batch.m"))?;
        Ok(Engines { gtm: gtm.workspace(&folder.path().join("gtm"), &[folder.path()])?, folder, next: first })
    }

    pub fn run(&mut self, programs: &[Code]) -> Result<Vec<Results>> {
        let (folder, numbers) = (self.folder.path(), self.next..self.next + programs.len());
        self.next = numbers.end;
        for (number, program) in numbers.clone().zip(programs) {
            program.write(&format!("p{number}"), folder)?;
        }
        let on_gtm = outputs(&numbers, || {
            let mut command = self.gtm.command();
            command.args(["-run", "batch"]);
            command
        })?;
        let on_mvm = outputs(&numbers, || {
            let mut command = Command::new(env!("CARGO_BIN_EXE_mvm"));
            command.args(["run", "--db", "store", "batch.m"]).current_dir(folder);
            command
        })?;
        Ok(on_gtm.into_iter().zip(on_mvm).map(|(gtm, mvm)| Results { gtm, mvm }).collect())
    }
}

fn outputs(numbers: &Range<usize>, batch: impl Fn() -> Command) -> Result<Vec<BString>> {
    let count = numbers.len();
    let mut outputs = Vec::new();
    while outputs.len() < count {
        let first_and_last = [numbers.start + outputs.len(), numbers.end - 1].map(|number| number.to_string());
        let output = bounded_output(batch().args(first_and_last))?;
        let mut parts: Vec<BString> = output.split_str(SEPARATOR).skip(1).map(BString::from).collect();
        anyhow::ensure!(!parts.is_empty(), "{:?} ran no program", batch());
        if outputs.len() + parts.len() <= count {
            let unfinished = parts.last_mut().expect("checked above");
            unfinished.truncate(2000);
            unfinished.extend(UNFINISHED.as_bytes());
        }
        outputs.extend(parts);
    }
    outputs.truncate(count);
    Ok(outputs)
}

/// The output goes to a file, because GT.M writes each line by itself, which is slow on a pipe.
fn bounded_output(command: &mut Command) -> Result<Vec<u8>> {
    let file = NamedTempFile::new()?;
    let mut child = command.stdin(Stdio::null()).stdout(file.reopen()?).stderr(Stdio::null()).spawn()?;
    let (mut length, mut grew) = (0, Instant::now());
    while child.try_wait()?.is_none() {
        thread::sleep(Duration::from_millis(20));
        let now = file.as_file().metadata()?.len();
        if now > length {
            (length, grew) = (now, Instant::now());
        }
        if length > MOST_OUTPUT || grew.elapsed() > LONGEST_SILENCE {
            child.kill()?;
        }
    }
    Ok(fs::read(file.path())?)
}
