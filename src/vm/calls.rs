//! Going to another line and coming back: starting a process, DO, `$$`, QUIT, GOTO and ZGOTO.

use super::frames::Kind;
use super::pc::Pc;
use super::program::{DIRECT_MODE, EntryName};
use super::{Ending, Hooks, Start, Vm};
use crate::compile::Symbols;
use crate::compile::op::{Actual, Call, LineId, Slot, Target};
use crate::error::{Code, Error, Result};
use crate::syntax::source::Source;
use crate::value::{Digits, Value};

/// Stands in for the result of a frame that gives none.
pub const NO_RESULT: Slot = Slot(0);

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
    fn call_afresh(&mut self, line: LineId, actuals: Vec<Value>) -> Result<()> {
        let pass = |value: Value| {
            if value.is_defined() { Actual::Value(self.locals.constant(value)) } else { Actual::Omitted }
        };
        let actuals: Vec<Actual> = actuals.into_iter().map(pass).collect();
        self.pc = self.enter_at_any_time(line, &actuals, Kind::Do, self.pc, 0, NO_RESULT)?;
        Ok(())
    }

    pub(super) fn find(&mut self, name: &EntryName) -> Result<LineId> {
        let known = self.program.routines().len();
        let found = self.program.find(name, self.line, &mut self.locals);
        self.announce_routines(known);
        found
    }

    /// Tells the hooks if there are now more routines than `known`.
    pub(super) fn announce_routines(&mut self, known: usize) {
        if self.program.routines().len() > known {
            self.hooks.linked(&self.program);
        }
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

    fn linked(&mut self, target: &Target) -> Result<LineId> {
        let (generation, line) = target.linked.get();
        if generation == self.program.generation {
            return Ok(line);
        }
        let line = self.look_up(target)?;
        self.remember(target, line);
        Ok(line)
    }

    /// Looks a call's line up, and checks the actuals against its formals.
    #[inline(never)]
    fn link_call(&mut self, call: &Call, kind: Kind, resume: Pc, live: u16, result: Slot) -> Result<LineId> {
        let line = self.look_up(&call.target)?;
        if let Err(error) = self.check_actuals(line, call.actuals.as_ref().map(|actuals| actuals.len())) {
            // GT.M finds this in the callee, unless it could when it compiled the caller.
            let is_local = call.target.is_fixed && call.target.entry.routine.is_none();
            if error.code() == Code::ACTLSTTOOLONG && !is_local {
                self.enter_at_any_time(line, &[], kind, resume, live, result)?;
                if self.tracing {
                    self.hooks.line(self.line, line);
                }
                self.line = line;
            }
            return Err(error);
        }
        self.remember(&call.target, line);
        Ok(line)
    }

    pub(super) fn check_actuals(&self, line: LineId, actuals: Option<usize>) -> Result<()> {
        let fail = |code, text: String| Err(Error::new(code, format!("{} {text}", self.program.position(line))));
        match (actuals, &self.program.entrances[line as usize].formals) {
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
    #[inline(always)]
    pub(super) fn call<const TRACING: bool>(
        &mut self,
        call: &Call,
        kind: Kind,
        resume: Pc,
        live: u16,
        result: Slot,
    ) -> Result<Pc> {
        let (generation, mut line) = call.target.linked.get();
        if generation != self.program.generation {
            line = self.link_call(call, kind, resume, live, result)?;
        }
        self.poll()?;
        self.enter::<TRACING>(line, call.actuals.as_deref().unwrap_or_default(), kind, resume, live, result)
    }

    #[inline(always)]
    fn enter<const TRACING: bool>(
        &mut self,
        line: LineId,
        actuals: &[Actual],
        kind: Kind,
        resume: Pc,
        live: u16,
        result: Slot,
    ) -> Result<Pc> {
        self.check_depth()?;
        let (entrance, height) = (&self.program.entrances[line as usize], self.locals.height());
        if let Some(formals) = &entrance.formals {
            self.locals.bind(formals, actuals)?;
        }
        let (pc, first) = (entrance.pc, entrance.first_counted);
        self.push(kind, resume, live, result, height);
        if TRACING {
            self.hooks.call(self.line, first);
        }
        self.line = first;
        Ok(pc)
    }

    #[cold]
    fn enter_at_any_time(
        &mut self,
        line: LineId,
        actuals: &[Actual],
        kind: Kind,
        resume: Pc,
        live: u16,
        result: Slot,
    ) -> Result<Pc> {
        let enter = if self.tracing { Self::enter::<true> } else { Self::enter::<false> };
        enter(self, line, actuals, kind, resume, live, result)
    }

    /// QUIT in every case. The loop takes the plain ones itself.
    #[inline(never)]
    pub(super) fn quit(&mut self, value: Option<Value>) -> Result<()> {
        let depth = self.level_depth();
        let kind = self.frames[depth - 1].kind;
        if value.is_some() && kind != Kind::Extrinsic && self.transaction_depth() < depth {
            // GT.M has undone the level's NEWs by now, so a $ETRAP that it hid is the one that runs.
            self.locals.unhide(self.frames[depth - 1].height as usize);
            return Err(Error::new(Code::NOTEXTRINSIC, "QUIT has a value, but this level was not called by $$"));
        }
        if kind == Kind::Shell {
            self.unwind(depth);
            return Ok(());
        }
        let is_failing = self.errors.handling == Some(depth);
        self.unwind(depth);
        if self.transaction_depth() >= depth {
            return Err(Error::new(Code::TPQUIT, "QUIT would leave the level that began an open transaction"));
        }
        let frame = self.pop();
        match value {
            _ if is_failing => self.find_trap(),
            _ if self.frames.is_empty() => self.ending = Some(Ending::Halted(0)),
            Some(value) => self.locals.set(frame.result, value),
            None if kind == Kind::Extrinsic => {
                return Err(Error::new(Code::QUITARGREQD, "a function that was called by $$ ended without a value"));
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn goto(&mut self, target: &Target) -> Result<()> {
        let line = self.linked(target)?;
        self.unwind(self.level_depth());
        self.go_to_line(line)
    }

    /// Goes on at `line` in the top frame, which is a level.
    pub(super) fn go_to_line(&mut self, line: LineId) -> Result<()> {
        if self.frames.last().is_none_or(|frame| frame.kind == Kind::Shell) {
            return self.call_afresh(line, Vec::new());
        }
        self.texts.leave(self.frames.len());
        let entrance = &self.program.entrances[line as usize];
        self.pc = entrance.pc;
        // As in GT.M, a line's formals are hidden however control came to it.
        let height = if self.transaction.is_some() { self.locals.height() } else { self.top().height as usize };
        entrance.formals.iter().flatten().for_each(|&formal| self.locals.hide_once(formal, height));
        self.check_height()
    }

    pub(super) fn zgoto(&mut self, level: Slot, target: Option<&Target>) -> Result<()> {
        let (wanted, levels) = (self.locals.int(level)?, self.level() as i64 + 1);
        if !(0..=levels).contains(&wanted) {
            let code = if wanted < 0 { Code::ZGOTOLTZERO } else { Code::ZGOTOTOOBIG };
            return Err(Error::new(code, format!("ZGOTO {wanted} is not from 0 to $ZLEVEL, which is {levels}")));
        }
        let line = target.map(|target| self.linked(target)).transpose()?;
        self.poll()?;
        // Without a target, control returns as if the level above had quit.
        let above = self.level_depths().nth(wanted as usize);
        match (line, above) {
            (None, _) if wanted == 0 => self.ending = Some(Ending::Halted(0)),
            (None, None) => self.end_text_at_this_level()?,
            (None, Some(above)) => {
                self.unwind(above);
                let frame = self.pop();
                if frame.kind == Kind::Extrinsic {
                    self.locals.set(frame.result, Value::EMPTY);
                }
            }
            (Some(line), above) => {
                self.unwind(above.map_or(self.frames.len(), |above| above - 1));
                self.unwind(self.level_depth());
                if wanted == 0 {
                    self.line = DIRECT_MODE;
                    self.with_machine(|hooks, machine| hooks.start_afresh(machine))?;
                }
                return self.go_to_line(line);
            }
        }
        Ok(())
    }

    /// `ZGOTO $ZLEVEL` has nothing to unwind, so it only ends the text that it is in.
    fn end_text_at_this_level(&mut self) -> Result<()> {
        self.pop_indirection();
        if self.top().kind.is_trap() { self.end_trap() } else { Ok(()) }
    }
}
