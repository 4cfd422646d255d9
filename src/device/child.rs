//! Child processes: the command of a PIPE, and ZSYSTEM.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Child, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::channel::Port;
use super::parameter::{Key, Setting, find, has};
use super::state::{Device, Kind, Status};
use super::{Devices, Pause};
use crate::error::{Code, Error, Result};
use crate::os::terminal;
use crate::os::wait::{self, Deadline, Wait};
use crate::value::Value;

/// `$ZCLOSE` when the command has not ended in time.
const STILL_RUNNING: i64 = -99;
/// How often to look at a child where the kernel has no descriptors for processes.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// What is at the far end of a PIPE.
pub struct Command {
    child: Child,
    pub text: Value,
    pub shell: Option<Value>,
    /// The name of the device that reads its standard error.
    pub errors: Option<Value>,
    /// INDEPENDENT: CLOSE does not wait for it.
    pub is_independent: bool,
    /// It was not opened READONLY.
    pub had_input: bool,
}

/// `shell`, or else the user's own, set to run `text`.
fn shell_command(shell: Option<&Value>, text: &[u8]) -> process::Command {
    let shell = shell.map(|shell| OsString::from_vec(shell.to_vec())).or_else(|| std::env::var_os("SHELL"));
    let mut command = process::Command::new(shell.filter(|shell| !shell.is_empty()).unwrap_or("/bin/sh".into()));
    if !text.is_empty() {
        command.arg("-c").arg(OsString::from_vec(text.to_vec()));
    }
    command
}

/// Starts a PIPE's command. Gives its device, and then that of its standard error if it has one.
pub fn open_pipe(name: &Value, settings: &[Setting]) -> Result<(Device, Option<Device>)> {
    let refusal = |reason: String| Error::new(Code::DEVOPENFAIL, format!("cannot open the PIPE {name}: {reason}"));
    let text = find(settings, Key::Command).filter(|text| !text.is_empty());
    let text = text.ok_or_else(|| refusal("it needs a COMMAND".into()))?;
    let mut command = shell_command(find(settings, Key::Shell), &text.to_vec());
    let shell = command.get_program().display().to_string();
    start(name, text, &mut command, settings).map_err(|cause| refusal(format!("cannot run {shell}: {cause}")))
}

fn start(
    name: &Value,
    text: &Value,
    command: &mut process::Command,
    settings: &[Setting],
) -> io::Result<(Device, Option<Device>)> {
    let errors = find(settings, Key::Stderr).filter(|name| !name.is_empty());
    let (mut input, mut output, mut error_device) = (None, None, None);
    let (far, near) = io::pipe()?;
    command.stdin(far);
    if !has(settings, Key::ReadOnly) {
        output = Some(near_end(near.into())?);
    }
    if !has(settings, Key::WriteOnly) {
        let (near, far) = io::pipe()?;
        command.stderr(far.try_clone()?).stdout(far);
        input = Some(near_end(near.into())?);
    }
    if let Some(name) = errors {
        let (near, far) = io::pipe()?;
        command.stderr(far);
        error_device = Some(Device::new(name.clone(), Kind::Pipe, Some(near_end(near.into())?), None));
    }
    let child = command.spawn()?;
    let mut device = Device::new(name.clone(), Kind::Pipe, input, output);
    (device.key, device.status) = (Value::small_int(child.id().into()), Status::Fine);
    device.command = Some(Box::new(Command {
        child,
        text: text.clone(),
        shell: find(settings, Key::Shell).cloned(),
        errors: errors.cloned(),
        is_independent: has(settings, Key::Independent),
        had_input: device.output.port.is_some(),
    }));
    Ok((device, error_device))
}

fn near_end(descriptor: OwnedFd) -> io::Result<Port> {
    rustix::io::ioctl_fionbio(descriptor.as_fd(), true)?;
    Ok(Port::new(descriptor))
}

/// Waits for `child` and reaps it; `None` at the deadline.
fn await_end(child: &mut Child, deadline: Deadline) -> Result<Option<ExitStatus>> {
    let process = pidfd_open(Pid::from_child(child), PidfdFlags::empty());
    wait::waiting(Wait::Child, || {
        loop {
            let status = child.try_wait().map_err(|cause| Error::system("cannot wait for a command", cause))?;
            if status.is_some() || deadline.is_some_and(|end| end <= Instant::now()) {
                return Ok(status);
            }
            match &process {
                Ok(process) => wait::poll(Wait::Child, deadline, &mut [PollFd::new(process, PollFlags::IN)])?,
                Err(_) => wait::poll(Wait::Child, Some(Instant::now() + POLL_INTERVAL), &mut [])?,
            };
        }
    })
}

impl Devices {
    /// ZSYSTEM. Gives `$ZSYSTEM`: the command's exit status, or the signal that killed it.
    pub fn run_shell(&mut self, command: &[u8], pause: Pause) -> Result<i64> {
        self.settle(pause)?;
        let mut command = shell_command(None, command);
        let status = terminal::released(|| match command.spawn() {
            Ok(mut child) => await_end(&mut child, None),
            Err(cause) => Err(Error::system(format_args!("cannot run {}", command.get_program().display()), cause)),
        })?;
        Ok(status.and_then(|status| status.code().or(status.signal())).unwrap_or_default().into())
    }

    /// Gives the command of a closed PIPE until `deadline` to end, and sets `$ZCLOSE`.
    pub(super) fn reap(&mut self, mut command: Command, deadline: Deadline) -> Result<()> {
        self.stragglers.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
        if !command.is_independent {
            let status = await_end(&mut command.child, deadline)?;
            let code = status.and_then(|status| status.code().or(status.signal().map(|signal| -signal)));
            self.close_status = code.map_or(STILL_RUNNING, i64::from);
            if status.is_some() {
                return Ok(());
            }
        }
        self.stragglers.push(command.child);
        Ok(())
    }
}
