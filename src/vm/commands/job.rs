//! JOB: starting another mvm, and being that process.
//!
//! The new process is started by exec, since an LMDB environment does not survive a fork. It finds its orders on
//! standard input, because its arguments would show the actuals in `ps`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use rustix::fs::{MemfdFlags, memfd_create};

use crate::compile::op::{Actual, Entry, LineId, Parameter};
use crate::error::{Code, Error, Result};
use crate::os::{self, wait};
use crate::syntax::Special;
use crate::syntax::path::{RoutinePath, file_stem};
use crate::value::{Value, zwr};
use crate::vm::program::EntryName;
use crate::vm::{Hooks, Vm};

/// A JOB's orders.
pub struct Job {
    /// The file that the parent has its routine from, which may be on no path; "" for one that is built in.
    file: Value,
    entry: Value,
    routines: Value,
    command_line: Value,
    input: Value,
    /// `UNDEFINED` where one was left out.
    actuals: Vec<Value>,
}

impl Job {
    /// A line for each value, in M's literal notation.
    fn write(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for value in
            [&self.file, &self.entry, &self.routines, &self.command_line, &self.input].into_iter().chain(&self.actuals)
        {
            if value.is_defined() {
                zwr::write_value(&mut text, value);
            }
            text.push(b'\n');
        }
        text
    }

    /// Reads the orders from standard input, and puts the JOB's own input in its place.
    pub fn from_standard_input() -> io::Result<Job> {
        let mut text = Vec::new();
        io::stdin().read_to_end(&mut text)?;
        let parse = |line| zwr::parse_value(line).map_or(Value::UNDEFINED, |(value, _)| value);
        let mut values = text.split_inclusive(|&byte| byte == b'\n').map(parse);
        let mut next =
            || values.next().filter(Value::is_defined).ok_or_else(|| io::Error::other("this is not a JOB's input"));
        let (file, entry, routines, command_line, input) = (next()?, next()?, next()?, next()?, next()?);
        rustix::stdio::dup2_stdin(File::open(path(&input))?)?;
        Ok(Job { file, entry, routines, command_line, input, actuals: values.collect() })
    }
}

fn path(value: &Value) -> PathBuf {
    OsString::from_vec(value.to_vec()).into()
}

/// JOB's parameters.
struct Options {
    folder: PathBuf,
    input: PathBuf,
    output: PathBuf,
    error: PathBuf,
    command_line: Value,
}

impl<H: Hooks> Vm<H> {
    pub(super) fn job(&mut self, entry: &Entry, actuals: Option<&[Actual]>, parameters: &[Parameter]) -> Result<()> {
        let mut name = EntryName::read(entry, &self.locals)?;
        let failed =
            |cause: &dyn std::fmt::Display| Error::new(Code::JOBFAIL, format!("cannot start the JOB: {cause}"));
        let line = self.find(&name).map_err(|error| failed(&error))?;
        self.check_actuals(line, actuals.map(<[Actual]>::len)).map_err(|error| failed(&error))?;
        let value = |actual: &Actual| match *actual {
            Actual::OMITTED => Ok(Value::UNDEFINED),
            Actual::Value(slot) => self.locals.read(slot).cloned(),
            _ => Err(Error::new(Code::JOBACTREF, "a JOB cannot be passed a variable by reference")),
        };
        let actuals = actuals.unwrap_or_default().iter().map(value).collect::<Result<_>>()?;
        let routine = self.program.locate(line).0;
        let options = self.job_options(&routine.name, parameters)?;
        name.routine = None;
        let job = Job {
            file: routine.path.as_ref().map_or(Value::EMPTY, |file| Value::from_bytes(file.as_os_str().as_bytes())),
            entry: format!("{name}^{}", routine.name).into(),
            routines: self.special(Special::ZRoutines),
            command_line: options.command_line.clone(),
            input: Value::from_bytes(options.input.as_os_str().as_bytes()),
            actuals,
        };
        self.publish()?;
        let pid = wait::waiting(wait::Wait::Child, || self.spawn(&job, &options)).map_err(|cause| failed(&cause))?;
        self.settings.set(Special::ZJob, i64::from(pid));
        Ok(())
    }

    fn job_options(&self, routine: &str, parameters: &[Parameter]) -> Result<Options> {
        let file = |extension: &str| PathBuf::from(format!("{}.{extension}", file_stem(routine)));
        let (folder, input) = (".".into(), "/dev/null".into());
        let mut options =
            Options { folder, input, output: file("mjo"), error: file("mje"), command_line: Value::EMPTY };
        for parameter in self.parameters(parameters)? {
            let (keyword, value) =
                (parameter.keyword.to_string().to_uppercase(), parameter.value.unwrap_or(Value::EMPTY));
            let is = |name: &str, shortest: usize| keyword.len() >= shortest && name.starts_with(&keyword);
            match () {
                () if is("CMDLINE", 3) => options.command_line = value,
                () if is("DEFAULT", 3) => options.folder = path(&value),
                () if is("ERROR", 3) => options.error = path(&value),
                () if is("INPUT", 2) => options.input = path(&value),
                () if is("OUTPUT", 3) => options.output = path(&value),
                () if is("GBLDIR", 3) || is("PASSCURLVN", 4) || is("STARTUP", 3) => {
                    return Err(Error::unsupported(format!("the JOB parameter {keyword}")));
                }
                () => return Err(Error::new(Code::JOBPARUNK, format!("{keyword} is not a parameter of JOB"))),
            }
        }
        Ok(options)
    }

    fn spawn(&self, job: &Job, options: &Options) -> io::Result<i32> {
        let open = |file: &PathBuf, open: fn(PathBuf) -> io::Result<File>| {
            open(options.folder.join(file)).map_err(|cause| io::Error::other(format!("{}: {cause}", file.display())))
        };
        open(&options.input, File::open)?;
        let output = open(&options.output, File::create)?;
        let error =
            if options.error == options.output { output.try_clone()? } else { open(&options.error, File::create)? };
        let mut orders = File::from(memfd_create("job", MemfdFlags::CLOEXEC)?);
        orders.write_all(&job.write())?;
        orders.rewind()?;
        let mut command = (self.job_command)();
        command.current_dir(&options.folder).stdin(orders).stdout(output).stderr(error);
        os::process::spawn_detached(command)
    }

    /// Takes on what the parent passed, and gives the first call.
    pub(in crate::vm) fn receive_job(&mut self, job: Job) -> Result<(LineId, Vec<Value>)> {
        self.program.path = RoutinePath::from_zroutines(&job.routines.to_string());
        self.settings.set(Special::ZCmdLine, job.command_line);
        self.settings.set(Special::ZMode, "OTHER");
        let mut name = EntryName::parse(&job.entry.to_vec())?;
        if !job.file.is_empty() {
            let number = self.program.add_file(&path(&job.file), &mut self.locals)?;
            name.routine = Some(self.program.routines()[number].name.as_str().into());
        }
        Ok((self.find(&name)?, job.actuals))
    }
}
