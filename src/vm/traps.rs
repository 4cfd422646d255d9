//! Errors: `$ECODE`, `$ZSTATUS`, and the search for code to handle them.
//!
//! `$ETRAP` runs at the level that failed, and then that level quits. If `$ECODE` is still set, the search goes on at
//! the level beneath. `$ZTRAP` and a device's EXCEPTION run at the level that failed, and then its line runs again.

use super::frames::{Kind, Link, too_deep};
use super::locals::{ETRAP, ZTRAP};
use super::stack::Level;
use super::{Ending, Hooks, Vm};
use crate::compile::TextKind;
use crate::compile::op::LineId;
use crate::error::{Code, Error, Result};
use crate::value::Value;

/// `$ECODE` takes no more codes past this length.
const LONGEST_ECODE: usize = 30_000;

#[derive(Default)]
pub struct Errors {
    /// `$ECODE`.
    pub codes: Vec<u8>,
    /// `$ZSTATUS`.
    pub status: Vec<u8>,
    /// The depth of the frame whose `$ETRAP` has begun, until `$ECODE` is cleared or that frame ends.
    pub handling: Option<usize>,
    /// The stack as it was when `$ECODE` was set.
    pub levels: Vec<Level>,
    /// The latest error, and the lines of the calls that were open then, innermost first.
    pub latest: Option<(Error, Vec<LineId>)>,
    /// What SET gave `$ECODE`, until its error has been raised.
    assigned: Option<Vec<u8>>,
}

impl<H: Hooks> Vm<H> {
    /// Hands control to whatever handles the error, or ends the process.
    #[cold]
    pub(super) fn raise(&mut self, mut error: Error) {
        // The attention flag knows which signal broke a wait. Samples and ticks, too, are due before frames go.
        if self.ending.is_none()
            && let Err(interrupt) = self.poll()
        {
            error = interrupt;
        }
        if self.devices.output_closed() {
            self.ending.get_or_insert(Ending::Halted(0));
        }
        if self.ending.is_some() {
            return;
        }
        if error.code() == Code::TPRETRY && self.transaction.is_open() {
            let Err(failure) = self.restart() else { return };
            error = failure;
        }
        let (code, exception) = (error.code(), self.devices.take_exception());
        self.record(error);
        if self.store.has_failed() || self.devices.input_exhausted() {
            return self.fail();
        }
        self.pop_indirection();
        let kind = self.frames.last().map_or(Kind::Do, |frame| frame.kind);
        let prompt = self.frames.iter().rposition(|frame| frame.kind.is_prompt()).map(|index| index + 1);
        if let Some(prompt) = prompt.filter(|_| code == Code::CTRLC) {
            self.unwind(prompt);
        } else if self.reserve_is_spent() {
            // Traps are failing inside each other. Give them all up, with the level that the first one was for.
            self.record(too_deep());
            self.unwind(self.frames.iter().position(|frame| frame.kind.is_trap()).unwrap_or(0));
            self.pop_current_level();
        } else if kind.is_trap() {
            self.trap_failed(kind, code);
        } else if let Some(exception) = exception.filter(|_| kind.is_level()) {
            if self.run_trap(Kind::Exception, exception) {
                return;
            }
        } else if let Some(handling) = self.errors.handling.filter(|&handling| prompt.is_none_or(|at| at < handling)) {
            // An error while one is being handled ends the level of the first.
            self.unwind(handling - 1);
        }
        self.find_trap();
    }

    /// Sets `$ECODE`, `$ZSTATUS` and what `$STACK()` remembers.
    fn record(&mut self, error: Error) {
        let code = error.code();
        let added = self.errors.assigned.take().unwrap_or_else(|| format!(",{},", code.ecode()).into_bytes());
        self.remember_levels(&added);
        append_codes(&mut self.errors.codes, &added);
        let place = self.program.position(self.line);
        self.errors.status = format!("{},{place},{code}, {}", code.number, error.text()).into_bytes();
        let callers = self.frames.iter().skip(1).rev().filter(|frame| frame.kind.is_call()).map(|frame| frame.line);
        self.errors.latest = Some((error, [self.line].into_iter().chain(callers).collect()));
    }

    /// The text of a trap has failed, which ends the level that it ran for.
    fn trap_failed(&mut self, kind: Kind, cause: Code) {
        let (code, trap) = match kind {
            Kind::ETrap => (Code::ERRWETRAP, "$ETRAP"),
            Kind::ZTrap => (Code::ERRWZTRAP, "$ZTRAP"),
            _ => (Code::ERRWEXC, "a device's EXCEPTION"),
        };
        let text = self.errors.latest.as_ref().map_or("", |(error, _)| error.text());
        self.record(Error::new(code, format!("the code in {trap} failed,{cause}, {text}")));
        self.pop_current_level();
    }

    /// Pops the current level, unless direct mode is waiting there.
    fn pop_current_level(&mut self) {
        while self.frames.last().is_some_and(|frame| !frame.kind.is_prompt()) && !self.pop().kind.is_level() {}
    }

    /// Runs the trap of the nearest level that has one.
    pub(super) fn find_trap(&mut self) {
        loop {
            self.pop_indirection();
            let Some(frame) = self.frames.last() else { return self.fail() };
            if frame.kind == Kind::Typed || frame.kind.is_prompt() {
                return self.fail_to_prompt();
            }
            let trap = [(Kind::ZTrap, ZTRAP), (Kind::ETrap, ETRAP)]
                .into_iter()
                .find(|&(_, slot)| frame.kind.is_level() && !self.locals.peek(slot).is_empty());
            match trap {
                Some((kind, slot)) if self.run_trap(kind, self.locals.peek(slot).clone()) => return,
                Some(_) => {}
                None => self.pop_current_level(),
            }
        }
    }

    /// False if the text does not compile, in which case its level has been ended.
    fn run_trap(&mut self, kind: Kind, source: Value) -> bool {
        match self.texts.get(TextKind::Trap, source, &mut self.locals) {
            Ok(text) => {
                if kind == Kind::ETrap {
                    self.errors.handling = Some(self.frames.len());
                    self.guard();
                }
                self.push_text(Link::new(kind, self.pc, 0), text);
                true
            }
            Err(error) => {
                let cause = error.code();
                self.record(error);
                self.trap_failed(kind, cause);
                false
            }
        }
    }

    /// A trap's text has run to its end.
    pub(super) fn end_trap(&mut self) -> Result<()> {
        if self.pop().kind == Kind::ETrap {
            // Unlike a QUIT that is written, this one may leave a transaction, and rolls it back.
            self.abandon_transactions_above(self.frames.len() - 1);
            return self.quit((self.top().kind == Kind::Extrinsic).then_some(Value::EMPTY));
        }
        while self.texts.at(self.frames.len()).is_some() && !self.top().kind.is_prompt() {
            self.pop();
        }
        if !self.top().kind.is_prompt() {
            self.go_to_line(self.line)?;
        }
        Ok(())
    }

    fn fail(&mut self) {
        self.ending = Some(Ending::Failed(self.failure()));
    }

    /// `SET $ECODE`: "" ends the handling of an error, and anything else raises one.
    pub(super) fn set_ecode(&mut self, value: &Value) -> Result<()> {
        let codes = value.to_vec();
        let is_code = |code: &[u8]| matches!(code, [b'M' | b'U' | b'Z', ..]);
        match &codes[..] {
            [] => {
                self.errors.codes.clear();
                self.errors.levels.clear();
                self.errors.handling = None;
                self.guard();
                Ok(())
            }
            [b',', list @ .., b','] if list.split(|&byte| byte == b',').all(is_code) => {
                self.errors.assigned = Some(codes);
                Err(Error::new(Code::SETECODE, format!("the program set $ECODE to {value}")))
            }
            _ => Err(Error::new(Code::INVECODEVAL, format!("{value:?} is not a list of codes such as \",U1,\""))),
        }
    }
}

/// Joins two lists of the form `,M6,Z1,`.
pub fn append_codes(list: &mut Vec<u8>, added: &[u8]) {
    if list.len() < LONGEST_ECODE {
        list.pop();
        list.extend(added);
    }
}
