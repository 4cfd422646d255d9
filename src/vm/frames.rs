//! Frames: pushing and popping them. A frame's *depth* is the number of frames up to and including it.

use std::rc::Rc;

use super::{Hooks, Vm};
use crate::compile::Text;
use crate::compile::code::Pc;
use crate::compile::op::{Actual, LineId, Slot};
use crate::error::{Code, Error, Result};
use crate::hint::rarely;

/// The most frames that a program may have above its first.
const MAX_FRAMES: usize = 10_000;
/// How many more a trap may use, so that it can handle the error of having too many.
const TRAP_RESERVE: usize = 100;
/// The most NEWs that one level may have in force.
const MAX_NEWS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Do,
    Extrinsic,
    Block,
    Xecute,
    /// The first frame of `mvm shell`.
    Shell,
    // The rest are not levels of M's stack. They run on behalf of the level beneath them, which keeps their NEWs.
    Indirection,
    ETrap,
    ZTrap,
    /// A device's EXCEPTION.
    Exception,
    /// Direct mode, entered by BREAK.
    Break,
    /// A line typed in direct mode.
    Typed,
}

impl Kind {
    pub fn is_call(self) -> bool {
        matches!(self, Kind::Do | Kind::Extrinsic)
    }

    pub fn is_level(self) -> bool {
        self.is_call() || matches!(self, Kind::Block | Kind::Xecute | Kind::Shell)
    }

    pub fn is_trap(self) -> bool {
        matches!(self, Kind::ETrap | Kind::ZTrap | Kind::Exception)
    }

    pub fn is_prompt(self) -> bool {
        matches!(self, Kind::Shell | Kind::Break)
    }
}

/// What the code that pushes a frame says of it; the fields are `Frame`'s.
#[derive(Clone, Copy)]
pub struct Link {
    pub kind: Kind,
    pub resume: Pc,
    pub live: u16,
    pub result: Slot,
}

impl Link {
    /// For a frame that gives no value, so that `result` is never written.
    #[inline(always)]
    pub fn new(kind: Kind, resume: Pc, live: u16) -> Link {
        Link { kind, resume, live, result: Slot(0) }
    }

    #[inline(always)]
    pub fn extrinsic(resume: Pc, live: u16, result: Slot) -> Link {
        Link { kind: Kind::Extrinsic, resume, live, result }
    }
}

/// How to go back to the code beneath.
#[derive(Clone, Copy)]
pub struct Frame {
    pub resume: Pc,
    /// The line that was running there.
    pub line: LineId,
    /// How many NEWs were in force. The temporaries that were set aside are hidden next, as if by NEW.
    pub height: u32,
    /// Where this frame's value goes, if it gives one.
    pub result: Slot,
    /// How many temporaries were set aside.
    pub live: u16,
    pub kind: Kind,
    pub test: bool,
}

impl Frame {
    /// The height at which its own NEWs begin.
    #[inline(always)]
    pub fn base(self) -> usize {
        self.height as usize + usize::from(self.live)
    }
}

pub fn too_deep() -> Error {
    Error::new(Code::STACKCRIT, format!("more than {MAX_FRAMES} frames are open; is a recursion running away?"))
}

impl<H: Hooks> Vm<H> {
    #[inline(always)]
    pub(super) fn check_depth(&self) -> Result<()> {
        if self.frames.len() > MAX_FRAMES { self.check_reserve() } else { Ok(()) }
    }

    #[cold]
    fn check_reserve(&self) -> Result<()> {
        let is_trapping = self.frames[MAX_FRAMES..].iter().any(|frame| frame.kind.is_trap());
        if is_trapping && !self.reserve_is_spent() {
            return Ok(());
        }
        Err(too_deep())
    }

    /// NEW in a loop would otherwise take all memory.
    #[inline(always)]
    pub(super) fn check_height(&self) -> Result<()> {
        if self.has_many_news() { self.check_own_height() } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn has_many_news(&self) -> bool {
        self.locals.height() > MAX_NEWS
    }

    #[cold]
    fn check_own_height(&self) -> Result<()> {
        let frame = self.frames.iter().rfind(|frame| frame.kind != Kind::Indirection);
        if frame.is_some_and(|frame| self.locals.height() > frame.base() + MAX_NEWS) {
            return Err(Error::new(Code::STACKCRIT, format!("one level has over {MAX_NEWS} NEWs; is one in a loop?")));
        }
        Ok(())
    }

    pub(super) fn reserve_is_spent(&self) -> bool {
        self.frames.len() > MAX_FRAMES + TRAP_RESERVE
    }

    #[inline(always)]
    pub(super) fn push(&mut self, link: Link) {
        self.push_at(link, self.locals.height());
        self.locals.set_aside(link.live);
    }

    /// The frame alone. `height` is from before anything was hidden for it.
    #[inline(always)]
    pub(super) fn push_at(&mut self, Link { kind, resume, live, result }: Link, height: usize) {
        self.frames.push(Frame { resume, line: self.line, height: height as u32, result, live, kind, test: self.test });
    }

    /// Pushes a frame and binds its formals, if that is within the limit, needs no allocation and cannot fail.
    #[inline(always)]
    pub(super) fn push_quickly(&mut self, link: Link, formals: &[Slot], actuals: &[Actual]) -> bool {
        let depth = self.frames.len();
        if depth > MAX_FRAMES {
            return rarely(|| false);
        }
        if depth >= self.frames.capacity() {
            return false;
        }
        self.push_at(link, self.locals.height());
        let is_bound = self.locals.bind_in_place(link.live, formals, actuals);
        self.frames.pop_if(|_| !is_bound);
        is_bound
    }

    /// Begins to run a text in a frame of its own.
    #[inline]
    pub(super) fn push_text(&mut self, link: Link, text: Rc<Text>) {
        self.push(link);
        self.pc = text.code.at(0);
        self.texts.running.push((self.frames.len(), text));
    }

    /// Pops the top frame, which is a level.
    #[inline(always)]
    pub(super) fn pop_level<const TRACING: bool>(&mut self) -> Frame {
        let frame = self.frames.pop().expect("code runs in a frame");
        if matches!(frame.kind, Kind::Extrinsic | Kind::Block) {
            self.test = frame.test;
        }
        let from = std::mem::replace(&mut self.line, frame.line);
        if TRACING && frame.kind.is_call() {
            self.hooks.end_call(from, frame.line);
        } else if TRACING && from != frame.line {
            self.hooks.resume(from, frame.line);
        }
        self.locals.unhide(frame.height as usize);
        frame
    }

    /// `pop_level`, if the top frame is a DO or a block, with nothing to free and nothing to tell. Gives where to go
    /// on. If not, it may have undone some NEWs, which an interrupt just then would find already undone.
    #[inline(always)]
    pub(super) fn pop_quickly<const TRACING: bool>(&mut self) -> Option<Pc> {
        let beneath = self.frames.len().checked_sub(1).filter(|&beneath| beneath >= self.guarded_depth)?;
        let frame = self.frames[beneath];
        let is_quiet = match frame.kind {
            Kind::Block => !TRACING || self.hooks.ignores_resume(frame.line),
            Kind::Do => !TRACING,
            _ => false,
        };
        if !is_quiet || !self.locals.unhide_quickly(frame.height as usize) {
            return None;
        }
        if frame.kind == Kind::Block {
            self.test = frame.test;
        }
        self.line = frame.line;
        self.frames.truncate(beneath);
        Some(frame.resume)
    }

    /// Pops a frame of any kind, and goes on beneath it.
    #[inline]
    pub(super) fn pop(&mut self) -> Frame {
        let (depth, frame) = (self.frames.len(), self.top());
        self.texts.leave(depth);
        if !frame.kind.is_level() {
            self.frames.pop();
            self.locals.bring_back(frame.height as usize, frame.live);
            self.pc = frame.resume;
        } else if self.tracing {
            self.pc = self.pop_level::<true>().resume;
        } else {
            self.pc = self.pop_level::<false>().resume;
        }
        if depth <= self.guarded_depth {
            self.forget_frames_above(depth - 1);
        }
        frame
    }

    /// Frames are gone, and with them what they had begun: the handling of an error, or levels of a transaction.
    #[cold]
    fn forget_frames_above(&mut self, depth: usize) {
        self.errors.handling.take_if(|handling| *handling > depth);
        self.abandon_transactions_above(depth);
        self.guard();
    }

    /// Makes QUIT take its slow path in the frames where it may have more to do.
    pub(super) fn guard(&mut self) {
        self.guarded_depth = self.errors.handling.unwrap_or(1).max(self.transaction_depth());
    }

    /// Pops frames until `depth` are left.
    pub(super) fn unwind(&mut self, depth: usize) {
        while self.frames.len() > depth {
            self.pop();
        }
    }

    pub(super) fn pop_indirection(&mut self) {
        while self.frames.last().is_some_and(|frame| frame.kind == Kind::Indirection) {
            self.pop();
        }
    }

    #[inline(always)]
    pub(super) fn top(&self) -> Frame {
        *self.frames.last().expect("code runs in a frame")
    }

    /// The depth of the frame that is the current level.
    pub(super) fn level_depth(&self) -> usize {
        self.frames.iter().rposition(|frame| frame.kind.is_level()).map_or(0, |index| index + 1)
    }

    /// The depths of the frames that are levels, from level 0.
    pub(super) fn level_depths(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.frames.iter().enumerate().filter(|(_, frame)| frame.kind.is_level()).map(|(index, _)| index + 1)
    }

    /// `$STACK`.
    pub(super) fn level(&self) -> usize {
        self.level_depths().count().saturating_sub(1)
    }
}
