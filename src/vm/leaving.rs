//! Leaving a level or a line: QUIT, GOTO and ZGOTO.

use super::frames::Kind;
use super::program::DIRECT_MODE;
use super::{Ending, Hooks, Vm};
use crate::compile::op::{LineId, Slot, Target};
use crate::error::{Code, Error, Result};
use crate::value::Value;

impl<H: Hooks> Vm<H> {
    /// QUIT in every case. Its handlers take the plain ones themselves.
    #[inline(never)]
    pub(super) fn quit(&mut self, value: Option<Value>) -> Result<()> {
        let depth = self.level_depth();
        let kind = self.frames[depth - 1].kind;
        if value.is_some() && kind != Kind::Extrinsic && self.transaction_depth() < depth {
            // GT.M has undone the level's NEWs by now, so a $ETRAP that it hid is the one that runs.
            // What a BREAK has set aside must stay so.
            let kept = self.frames[depth..].iter().rfind(|frame| frame.live > 0).unwrap_or(&self.frames[depth - 1]);
            self.locals.unhide(kept.base());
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

    /// Takes its value in registers, so that the handler has nothing on its stack that would keep it from jumping on.
    #[inline(never)]
    pub(super) fn quit_with(&mut self, value: Value) -> Result<()> {
        self.quit(Some(value))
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
        let entrance = self.program.entrance(line);
        self.pc = entrance.pc;
        // As in GT.M, a line's formals are hidden however control came to it.
        let height = if self.transaction.is_open() { self.locals.height() } else { self.top().base() };
        entrance.formals.iter().for_each(|&formal| self.locals.hide_once(formal, height));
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
