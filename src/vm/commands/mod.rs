//! The instructions that are too rare or too slow to have a step each.

pub mod direct;
mod io;
pub mod job;
mod merge;
mod show;
pub mod source;
pub mod transactions;
mod view;

use std::time::{Duration, Instant};

use super::frames::Kind;
use super::{Access, Ending, Hooks, Vm};
use crate::builtins;
use crate::compile::TextKind;
use crate::compile::op::{Slot, System};
use crate::error::{Code, Error, Result};
use crate::os::wait::{self, Deadline, Wait};
use crate::syntax::{Function, Special};
use crate::value::Value;

impl<H: Hooks> Vm<H> {
    #[inline(never)]
    pub(super) fn system(&mut self, system: &System) -> Result<()> {
        match *system {
            System::Fail(ref error) => Err(error.clone()),
            System::FallInto { line } => {
                if self.tracing && self.line != line {
                    self.hooks.resume(self.line, line);
                }
                self.line = line;
                let below = self.program.position(line + 1);
                Err(Error::new(
                    Code::FALLINTOFLST,
                    format!("control ran into {below}, which has a formal list; is a QUIT missing?"),
                ))
            }
            System::EndTrap => self.end_trap(),
            System::Inlined(ref text) => {
                if self.tracing {
                    self.hooks.text(self.line, TextKind::Xecute, text);
                }
                Ok(())
            }
            System::Prompt => self.prompt(),
            System::Break { live } => self.break_to_prompt(live),
            System::ZContinue => {
                if let Some(index) = self.frames.iter().rposition(|frame| frame.kind == Kind::Break) {
                    self.unwind(index);
                }
                Ok(())
            }
            System::Goto(ref target) => self.goto(target),
            System::ZGoto { level, ref target } => self.zgoto(level, target.as_ref()),
            System::Halt { status } => {
                let status = self.locals.optional_int(status)?.unwrap_or(0);
                self.poll()?;
                // A failure must not look like success because its low byte is 0.
                self.ending =
                    Some(Ending::Halted(if status != 0 && status as u8 == 0 { u8::MAX } else { status as u8 }));
                Ok(())
            }
            System::Hang { seconds } => self.hang(seconds),
            System::Job { ref entry, ref actuals, ref parameters, timeout } => {
                self.job(entry, actuals.as_deref(), parameters)?;
                self.timed(timeout, true);
                Ok(())
            }

            System::Name { dst, ref place, depth } => self.name(dst, place, depth),
            System::IsForward { dst, direction } => {
                self.is_forward(direction).map(|is| self.locals.set(dst, is.into()))
            }
            System::Next { dst, ref place } => self.next(dst, place),
            System::Text { dst, ref target, ref known } => {
                self.text(target, known).map(|text| self.locals.set(dst, text))
            }
            System::Function { dst, function, ref arguments } => {
                let first = self.locals.read(arguments[0])?.clone();
                let second = arguments.get(1).map(|&slot| self.locals.read(slot).cloned()).transpose()?;
                arguments.iter().skip(2).try_for_each(|&slot| self.locals.read(slot).map(drop))?;
                let result = match (function, builtins::lookup(function, arguments.len()), &second) {
                    (_, Some(visible), Some(second)) => self.publish().and_then(|()| visible(&[&first, second])),
                    (Function::Stack, ..) => self.stack_function(first.to_int()?, second.as_ref()),
                    _ => self.view_function(&first),
                };
                result.map(|value| self.locals.set(dst, value))
            }

            System::SetSpecial { variable, src } => self.set_special(variable, self.locals.read(src)?.clone()),
            System::NewSpecial(variable) => self.check_height().and_then(|()| self.new_special(variable)),
            System::NewAllBut(ref names) => {
                self.check_height()?;
                self.named_locals(names).map(|kept| self.locals.hide_all_but(kept))
            }
            System::KillAllBut(ref names) => self.named_locals(names).map(|kept| self.locals.kill_all_but(&kept)),
            System::Touch(ref place) => self.locate(place, Access::Read).map(drop),
            System::ZKill(ref place) => self.zkill(place),
            System::Merge { ref target, ref source } => self.merge(target, source),

            System::Lock { mode, ref names, timeout } => self.lock(mode, names, timeout),
            System::TStart { live, ref restores } => self.tstart(live, restores),
            System::TCommit => self.tcommit(),
            System::TRestart => self.trestart(),
            System::TRollback { level } => self.trollback(level),

            System::Open { device, ref parameters, timeout, space } => self.open(device, parameters, timeout, space),
            System::Use { device, ref parameters } => self.use_device(device, parameters),
            System::Close { device, ref parameters } => self.close(device, parameters),
            System::YieldParameters(ref parameters) => self.yield_parameters(parameters),
            System::Format(ref format) => self.format(format),
            System::Read { dst, single, length, timeout } => self.read(dst, single, length, timeout),

            System::View(ref parts) => self.view(&self.locals.values(parts)?),
            System::ZLink(name) => self.zlink(name),
            System::ZMessage(ref parts) => self.zmessage(parts[0]),
            System::ZPrint { ref first, ref last } => self.zprint(first, last.as_ref()),
            System::ZShow { codes, ref target } => self.zshow(codes, target.as_ref()),
            System::Shell(command) => {
                let command = command.map_or(Ok(Vec::new()), |command| self.locals.read(command).map(Value::to_vec))?;
                let status = self.devices.run_shell(&command, &mut || self.store.pause())?;
                self.settings.set(Special::ZSystem, status);
                Ok(())
            }
            System::ZWriteNodes { ref place, ref filters } => self.zwrite_nodes(place, filters),
            System::ZWriteLocals { pattern } => self.zwrite_locals(pattern),
            System::ZWriteSpecial(variable) => self.write_line(&self.special_line(variable)),
        }
    }

    fn named_locals(&mut self, names: &[Slot]) -> Result<Vec<Slot>> {
        names.iter().map(|&name| self.locals.named_by(name)).collect()
    }

    /// A timeout in seconds. As in GT.M, it counts to the millisecond.
    fn patience(&self, seconds: Option<Slot>) -> Result<Option<Duration>> {
        let Some(seconds) = seconds else { return Ok(None) };
        Ok(Some(Duration::from_millis((self.number(seconds)?.to_f64() * 1000.0 + 1e-6) as u64)))
    }

    fn deadline(&self, seconds: Option<Slot>) -> Result<Deadline> {
        Ok(self.patience(seconds)?.and_then(|patience| Instant::now().checked_add(patience)))
    }

    /// A command sets `$TEST` only if it has a timeout.
    fn timed(&mut self, timeout: Option<Slot>, in_time: bool) {
        if timeout.is_some() {
            self.test = in_time;
        }
    }

    fn hang(&mut self, seconds: Slot) -> Result<()> {
        let (length, deadline) = (self.number(seconds)?, self.deadline(Some(seconds))?);
        if length.mantissa <= 0 {
            return Ok(());
        }
        if self.tracing {
            self.hooks.hang(self.line, length);
        }
        self.publish()?;
        wait::poll(Wait::Hang, deadline, &mut []).map(drop)
    }

    /// Raises the error of that number. Messages of success or information are only shown.
    fn zmessage(&mut self, number: Slot) -> Result<()> {
        let number = self.locals.int(number)? as u32;
        let code = Code::numbered(number).map_or(Code::errno(number), |known| Code { number, ..known });
        if Code::numbered(number).is_some() && number % 2 == 1 {
            return self.notify(format_args!("{code}"));
        }
        Err(Error::new(code, "raised by ZMESSAGE"))
    }

    /// Writes a line on standard error, after the output that came before it.
    fn notify(&mut self, message: std::fmt::Arguments) -> Result<()> {
        self.publish()?;
        crate::os::notify(message);
        Ok(())
    }
}
