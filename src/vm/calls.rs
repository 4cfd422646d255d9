//! Making calls: a process's first, DO and `$$`, and finding the lines that they name.

use super::frames::{Kind, Link};
use super::program::EntryName;
use super::{Hooks, Start, Vm};
use crate::compile::Symbols;
use crate::compile::code::Pc;
use crate::compile::op::{Actual, Call, Entrance, LineId, Target};
use crate::error::{Code, Error, Result};
use crate::syntax::source::Source;
use crate::value::{Digits, Value};

impl<H: Hooks> Vm<H> {
    pub(super) fn begin(&mut self, start: Start) -> Result<()> {
        let first_line = |vm: &Self, number: usize| vm.program.routines()[number].entry_line();
        let (line, actuals) = match start {
            Start::Shell => {
                self.with_machine(|hooks, machine| hooks.begin(machine))?;
                self.enter_direct_mode(Kind::Shell, 0);
                return Ok(());
            }
            Start::File(path) => {
                let number = self.program.add_file(&path, &mut self.locals)?;
                (first_line(self, number), Vec::new())
            }
            Start::Code(code) => {
                let source = Source::from_bytes([b" ", &code[..]].concat())?;
                let number = self.program.add("%XCMD".into(), None, source, &mut self.locals);
                (first_line(self, number), Vec::new())
            }
            Start::Entry(entry) => {
                let mut name = EntryName::parse(entry.text(&mut Digits::new()))?;
                name.routine = name.routine.or_else(|| name.label.take());
                if name.routine.as_ref().is_none_or(Value::is_empty) {
                    return Err(Error::new(Code::RTNNAME, format!("{entry:?} names no file and no routine")));
                }
                (self.find(&name)?, Vec::new())
            }
            Start::Job(job) => self.receive_job(job)?,
        };
        self.with_machine(|hooks, machine| hooks.begin(machine))?;
        self.call_afresh(line, actuals)
    }

    /// Makes a call from no routine's line: a process's first, or GOTO's in direct mode.
    pub(super) fn call_afresh(&mut self, line: LineId, actuals: Vec<Value>) -> Result<()> {
        let pass = |value: Value| {
            if value.is_defined() { Actual::Value(self.locals.constant(value)) } else { Actual::OMITTED }
        };
        let actuals: Vec<Actual> = actuals.into_iter().map(pass).collect();
        self.pc = self.enter_at_any_time(line, &actuals, Link::new(Kind::Do, self.pc, 0))?;
        Ok(())
    }

    pub(super) fn find(&mut self, name: &EntryName) -> Result<LineId> {
        let found = self.program.find(name, self.line, &mut self.locals);
        self.hooks.linked(&self.program);
        found
    }

    /// The line that a target names.
    #[inline(never)]
    fn look_up(&mut self, target: &Target) -> Result<LineId> {
        let name = EntryName::read(&target.entry, &self.locals)?;
        if name.label.is_none() && name.offset.is_none() && name.routine.is_none() {
            return Err(Error::new(Code::LABELEXPECTED, "the name of a label or routine is empty"));
        }
        self.find(&name).map_err(|error| match error.code() {
            // GT.M's compiler finds these, and has another code for them.
            Code::LABELMISSING if target.is_fixed && name.routine.is_none() => {
                Error::new(Code::LABELUNKNOWN, error.text())
            }
            _ => error,
        })
    }

    pub(super) fn remember(&self, target: &Target, line: LineId) {
        if target.is_fixed {
            target.linked.set((self.program.generation, line));
        }
    }

    pub(super) fn linked(&mut self, target: &Target) -> Result<LineId> {
        let (generation, line) = target.linked.get();
        if generation == self.program.generation {
            return Ok(line);
        }
        let line = self.look_up(target)?;
        self.remember(target, line);
        Ok(line)
    }

    /// All that the meaning of a label without a routine depends on.
    fn context(&self) -> (u32, usize) {
        (self.program.generation, self.program.routine_number(self.line))
    }

    /// Looks a call's line up, and checks the actuals against its formals.
    #[inline(never)]
    fn link_call(&mut self, call: &Call, link: Link) -> Result<Entrance> {
        let line = self.look_up(&call.target)?;
        if let Err(error) = self.check_actuals(line, call.has_list.then_some(call.actuals.len())) {
            // GT.M finds this in the callee, unless it could when it compiled the caller.
            let is_local = call.target.is_fixed && call.target.entry.routine.is_none();
            if error.code() == Code::ACTLSTTOOLONG && !is_local {
                self.enter_at_any_time(line, &[], link)?;
                if self.tracing {
                    self.hooks.line(self.line, line);
                }
                self.line = line;
            }
            return Err(error);
        }
        let entrance = self.program.entrance(line);
        if call.target.is_fixed {
            call.linked.set((self.program.generation, entrance));
        } else if call.target.is_literal {
            call.linked.set((0, entrance));
            call.linked_in.set(self.context());
        }
        Ok(entrance)
    }

    pub(super) fn check_actuals(&self, line: LineId, actuals: Option<usize>) -> Result<()> {
        let fail = |code, text: String| Err(Error::new(code, format!("{} {text}", self.program.position(line))));
        let (routine, index) = self.program.locate(line);
        match (actuals, routine.lines[index].formals) {
            (Some(_), None) => {
                fail(Code::FMLLSTMISSING, "has no formal list, which a call by $$ or with actuals needs".into())
            }
            (Some(count), Some(formals)) if count > formals.len() => {
                fail(Code::ACTLSTTOOLONG, format!("takes {} parameters, but the call has {count}", formals.len()))
            }
            _ => Ok(()),
        }
    }

    /// DO or `$$`. Gives the callee's first instruction.
    #[inline(never)]
    pub(super) fn call<const TRACING: bool>(&mut self, call: &Call, link: Link) -> Result<Pc> {
        let (generation, mut entrance) = call.linked.get();
        if generation != self.program.generation && call.linked_in.get() != self.context() {
            entrance = self.link_call(call, link)?;
        }
        self.poll()?;
        self.enter::<TRACING>(entrance, &call.actuals, link)
    }

    #[inline(always)]
    fn enter<const TRACING: bool>(&mut self, entrance: Entrance, actuals: &[Actual], link: Link) -> Result<Pc> {
        self.check_depth()?;
        let height = self.locals.height();
        self.locals.bind(link.live, entrance.formals, actuals)?;
        self.push_at(link, height);
        Ok(self.open_call::<TRACING>(entrance))
    }

    #[inline(always)]
    pub(super) fn open_call<const TRACING: bool>(&mut self, entrance: Entrance) -> Pc {
        if TRACING {
            self.hooks.call(self.line, entrance.first_counted);
        }
        self.line = entrance.first_counted;
        if TRACING { entrance.pc } else { entrance.untraced_pc }
    }

    #[cold]
    fn enter_at_any_time(&mut self, line: LineId, actuals: &[Actual], link: Link) -> Result<Pc> {
        let enter = if self.tracing { Self::enter::<true> } else { Self::enter::<false> };
        enter(self, self.program.entrance(line), actuals, link)
    }
}
