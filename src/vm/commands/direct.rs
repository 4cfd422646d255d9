//! Direct mode: `mvm shell` and BREAK. Each line that is typed runs at the level where the prompt appeared.

use crate::compile::TextKind;
use crate::compile::code::Code;
use crate::compile::op::{Jump, Op, System};
use crate::device::Editor;
use crate::error::{Error, Result};
use crate::os::wait::{self, Wait};
use crate::syntax::Special;
use crate::value::Value;
use crate::vm::frames::{Kind, Link};
use crate::vm::{Ending, Hooks, Vm};

pub struct Console {
    /// Prompts for ever.
    code: Code,
    editor: Editor,
    /// To prompt again after the prompt itself has failed would never end.
    has_failed: bool,
}

impl Default for Console {
    fn default() -> Console {
        Console {
            code: Code::new(vec![Op::System(Box::new(System::Prompt)), Op::Jump { to: Jump(0) }], |_| 0),
            editor: Editor::default(),
            has_failed: false,
        }
    }
}

impl<H: Hooks> Vm<H> {
    pub(in crate::vm) fn enter_direct_mode(&mut self, kind: Kind, live: u16) {
        self.push(Link::new(kind, self.pc, live));
        self.pc = self.console.code.at(0);
    }

    pub(super) fn break_to_prompt(&mut self, live: u16) -> Result<()> {
        self.check_depth()?;
        let place = self.program.position(self.line);
        self.notify(format_args!("break at {place}; ZCONTINUE goes on"))?;
        self.enter_direct_mode(Kind::Break, live);
        Ok(())
    }

    pub(super) fn prompt(&mut self) -> Result<()> {
        self.poll()?;
        let Some(line) = self.read_typed_line().inspect_err(|_| self.console.has_failed = true)? else {
            self.ending = Some(Ending::Halted(0));
            return Ok(());
        };
        let text = self.texts.get(TextKind::Direct, Value::from_bytes(&line), &mut self.locals)?;
        self.push_text(Link::new(Kind::Typed, self.pc, 0), text);
        Ok(())
    }

    fn read_typed_line(&mut self) -> Result<Option<Vec<u8>>> {
        self.devices.end_line(&mut || self.store.pause())?;
        if !self.devices.is_terminal() {
            return self.devices.read_command(&mut || self.store.pause());
        }
        self.publish()?;
        let prompt = self.settings.get(Special::ZPrompt).to_string();
        wait::waiting(Wait::Read, || self.console.editor.read(&prompt))
            .map_err(|cause| Error::system("cannot read the terminal", cause))
    }

    /// An error has come back to direct mode, which shows it and prompts again.
    pub(in crate::vm) fn fail_to_prompt(&mut self) {
        let failure = self.failure();
        let shown = self.devices.end_line(&mut || self.store.pause()).and_then(|()| self.publish());
        if self.console.has_failed || shown.is_err() {
            self.ending = Some(Ending::Failed(failure));
            return;
        }
        crate::os::notify(format_args!("{failure}"));
        while !self.top().kind.is_prompt() {
            self.pop();
        }
        self.pc = self.console.code.at(0);
    }
}
