//! The virtual machine: its handlers, frames, locals and error traps. It calls hooks, and knows no profiler.
//!
//! M's stack is a vector of frames, never Rust's own, so traps, ZGOTO and the depth limit are plain data handling.

mod bindings;
mod calls;
mod commands;
mod execute;
mod frames;
mod hooks;
mod indirection;
mod integers;
mod interrupts;
mod leaving;
mod locals;
mod locating;
mod operators;
mod program;
mod specials;
mod stack;
mod texts;
mod traps;
mod variables;

use std::process::Command;

pub use commands::job::Job;
pub use hooks::{Access, Hooks, Machine, Stack};
pub use program::Program;
pub use stack::Failure;

use crate::builtins::Pieces;
use crate::compile::code::Pc;
use crate::compile::op::LineId;
use crate::device::Devices;
use crate::error::{Error, Result};
use crate::store::{Key, Store};
use crate::syntax::path::RoutinePath;
use crate::value::Value;
use commands::transactions::Transaction;
use frames::Frame;
use indirection::Reference;
use locals::Locals;

/// Where a process begins.
pub enum Start {
    /// The first line of a file.
    File(std::path::PathBuf),
    /// `label+offset^routine`, or a routine's bare name.
    Entry(Value),
    /// One line of commands.
    Code(Vec<u8>),
    Job(Job),
    /// Direct mode.
    Shell,
}

/// How a process ended.
#[derive(Debug)]
pub enum Ending {
    /// By QUIT, HALT or ZHALT, with this status.
    Halted(u8),
    /// By an error that nothing trapped.
    Failed(Failure),
    Signalled(i32),
}

/// What a process is given.
pub struct Environment {
    pub store: Store,
    pub routines: RoutinePath,
    /// `$ZCMDLINE`.
    pub command_line: Value,
    /// Makes the command that runs a `Job`, which it will find on its standard input.
    pub job_command: Box<dyn Fn() -> Command>,
}

pub struct Vm<H> {
    locals: Locals,
    frames: Vec<Frame>,
    /// The line that is running. XECUTE, indirection and traps run as part of it.
    line: LineId,
    /// `$TEST`.
    test: bool,
    /// QUIT has more to do than pop a frame when there are no more frames than this.
    guarded_depth: usize,
    hooks: H,
    /// Whether the hooks are being called.
    tracing: bool,
    /// The next instruction, whenever no handler is running.
    pc: Pc,
    /// How many more steps may nest before their handlers must return.
    fuel: u32,
    /// The error that made the handlers return.
    raised: Option<Error>,
    ending: Option<Ending>,
    program: Program,
    texts: texts::Texts,
    /// What name indirection has resolved, by the depth of its frame and then by its temporary.
    references: Vec<Vec<Reference>>,
    /// The last global reference, which is the naked indicator.
    key: Key,
    /// The subscripts of the last local reference.
    path: Vec<Value>,
    /// Room in which to build a string.
    scratch: Vec<u8>,
    /// Room for the names of a LOCK.
    lock_names: Vec<Key>,
    pieces: Pieces,
    text_origin: Option<commands::source::TextOrigin>,
    store: Store,
    devices: Devices,
    errors: traps::Errors,
    transaction: Transaction,
    settings: specials::Settings,
    console: commands::direct::Console,
    job_command: Box<dyn Fn() -> Command>,
}

impl<H: Hooks> Vm<H> {
    pub fn new(environment: Environment, hooks: H) -> Vm<H> {
        let mut locals = Locals::new();
        Vm {
            program: Program::new(environment.routines, &mut locals),
            locals,
            frames: Vec::new(),
            line: program::DIRECT_MODE,
            test: true,

            guarded_depth: 1,
            hooks,
            tracing: false,
            pc: Pc::nowhere(),
            fuel: 0,
            raised: None,
            ending: None,
            texts: texts::Texts::default(),
            references: Vec::new(),
            key: Key::default(),
            path: Vec::new(),
            scratch: Vec::new(),
            lock_names: Vec::new(),
            pieces: Pieces::default(),
            text_origin: None,
            store: environment.store,
            devices: Devices::new(),
            errors: traps::Errors::default(),
            transaction: Transaction::default(),
            settings: specials::Settings::new(environment.command_line),
            console: commands::direct::Console::default(),
            job_command: environment.job_command,
        }
    }

    /// Runs a process to its end. An error means that it could not begin, and that nothing was changed.
    pub fn run(&mut self, start: Start) -> Result<Ending> {
        self.begin(start)?;
        loop {
            if let Some(ending) = self.ending.take() {
                return Ok(ending);
            }
            let outcome = if self.tracing { self.execute::<true>() } else { self.execute::<false>() };
            if let Err(error) = outcome {
                self.raise(error);
            }
        }
    }

    /// Ends the open calls and any transaction, lets the hooks write what they have, and closes all that is open.
    /// Each step is taken whatever became of the one before, and the errors are returned.
    pub fn finish(mut self) -> (H, Vec<Error>) {
        self.unwind(0);
        let mut steps = vec![self.with_machine(|hooks, machine| hooks.finish(machine))];
        steps.push(self.devices.close_all(&mut || self.store.pause()).or_else(|error| {
            // The reader of a pipe is free to leave early.
            if self.devices.output_closed() && error.code().number == libc::EPIPE as u32 { Ok(()) } else { Err(error) }
        }));
        steps.push(self.store.close());
        let mut errors: Vec<Error> = steps.into_iter().filter_map(Result::err).collect();
        errors.dedup_by(|a, b| a.text() == b.text());
        (self.hooks, errors)
    }

    /// Lends the hooks the parts of the VM that they may look at, and notes whether they now want to be called.
    fn with_machine<T>(&mut self, work: impl FnOnce(&mut H, Machine) -> T) -> T {
        let stack = Stack::new(&self.frames, self.line);
        let result = work(&mut self.hooks, Machine { store: &mut self.store, program: &self.program, stack });
        self.tracing = self.hooks.is_tracing();
        result
    }

    /// Commits the store and then writes all buffered output, as is due before anything that the outside can see.
    fn publish(&mut self) -> Result<()> {
        self.store.pause()?;
        self.devices.flush(&mut || Ok(()))
    }
}
