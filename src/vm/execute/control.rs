//! The steps that move control: lines, branches, loops, calls and QUIT.

use std::hint::cold_path;

use super::run::{FULL, Flow, Mode, Run, Stop};
use crate::compile::code::Pc;
use crate::compile::op::{Call, Counted, Decision, Entrance, Jump, LineId, LoopId, Outcome, Slot};
use crate::error::Result;
use crate::hint::rarely;
use crate::os::attention;
use crate::value::Value;
use crate::vm::frames::{Kind, Link};
use crate::vm::{Hooks, Vm, integers};

impl<H: Hooks, const TRACING: bool, const MODE: Mode> Run<'_, H, TRACING, MODE> {
    #[inline(always)]
    pub fn poll(&mut self) -> Flow {
        if attention::is_pending() {
            cold_path();
            self.slowly()?;
            self.vm.attend()?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn start_line(&mut self, id: LineId) -> Flow {
        self.poll()?;
        if TRACING && !self.vm.hooks.count_line(id) {
            self.slowly()?;
            self.vm.hooks.line(self.vm.line, id);
        }
        self.vm.line = id;
        Ok(())
    }

    #[inline(always)]
    pub fn jump(&mut self, to: Jump) -> Flow {
        self.go_to(self.next.after(to))
    }

    #[inline(always)]
    pub fn go_to(&mut self, next: Pc) -> Flow {
        self.next = next;
        Err(Stop::Jumped)
    }

    #[inline(always)]
    pub fn branch(&mut self, decision: &Decision, comparison: bool) -> Flow {
        self.decide::<true>(decision, comparison)
    }

    /// A branch that leaves `$TEST` alone.
    #[inline(always)]
    pub fn guard(&mut self, decision: &Decision, comparison: bool) -> Flow {
        self.decide::<false>(decision, comparison)
    }

    #[inline(always)]
    fn decide<const SETS_TEST: bool>(&mut self, decision: &Decision, comparison: bool) -> Flow {
        let mut take = |outcome: &Outcome| {
            if SETS_TEST && let Some(test) = outcome.test {
                self.vm.test = test;
            }
            if TRACING && let Some(condition) = outcome.condition {
                self.vm.hooks.branch(decision.id, condition);
            }
        };
        if comparison == decision.jumps_on {
            take(&decision.on_jump);
            self.jump(decision.to)
        } else {
            take(&decision.otherwise);
            Ok(())
        }
    }

    /// A FOR begins its body.
    #[inline(always)]
    pub fn pass(&mut self, id: LoopId) -> Flow {
        self.poll()?;
        if TRACING && (id.is_in_text() || !self.vm.hooks.count_pass(id.number())) {
            self.slowly()?;
            self.vm.tell_of_pass(id);
        }
        Ok(())
    }

    /// If all is small integers: a FOR's variable, stepped or not, and whether that is within the limit.
    #[inline(always)]
    fn count(&self, counted: &Counted, is_stepped: bool) -> Option<(i64, bool)> {
        let Some((value, step)) = self.ints(counted.variable, counted.step) else { return rarely(|| None) };
        let value = if is_stepped { value + step } else { value };
        let Some(limit) = counted.limit else { return Some((integers::small(value)?, true)) };
        let Some(limit) = self.vm.locals.peek(limit).as_int() else { return rarely(|| None) };
        // If it is within the limit, it lies between two small integers.
        Some((value, if step < 0 { rarely(|| value >= limit) } else { value <= limit }))
    }

    #[inline(always)]
    pub fn first_pass(&mut self, counted: &Counted, exit: Jump) -> Flow {
        let quick = self.count(counted, false).map(|(_, is_within)| is_within);
        if self.or_slowly(quick, |vm| vm.is_within_limit(counted))? { self.pass(counted.id) } else { self.jump(exit) }
    }

    #[inline(always)]
    pub fn next_pass(&mut self, counted: &Counted, body: Jump) -> Flow {
        if let Some((next, is_within)) = self.count(counted, true) {
            if !is_within {
                return rarely(|| Ok(()));
            }
            self.pass(counted.id)?;
            self.overwrite(counted.variable, Value::small_int(next));
        } else {
            self.slowly()?;
            if !self.vm.step(counted)? {
                return Ok(());
            }
            self.pass(counted.id)?;
        }
        self.jump(body)
    }

    /// Whether QUIT has only to pop the top frame, which is of a kind that `is_expected`.
    #[inline(always)]
    fn is_plain_quit(&self, is_expected: impl FnOnce(Kind) -> bool) -> bool {
        self.vm.frames.len() > self.vm.guarded_depth && is_expected(self.vm.top().kind)
    }

    #[inline(always)]
    pub fn block(&mut self, live: u16, to: Jump) -> Flow {
        let link = Link::new(Kind::Block, self.next, live);
        if !self.vm.push_quickly(link, &[], &[]) {
            self.slowly()?;
            self.vm.check_depth()?;
            self.vm.push(link);
        }
        self.jump(to)
    }

    /// DO or `$$`. The quick case is a call that has been linked, with nothing rare to do.
    #[inline(always)]
    pub fn call(&mut self, call: &Call, link: Link) -> Flow {
        if MODE != FULL {
            self.poll()?;
            let (generation, Entrance { formals, .. }) = call.linked.get();
            let (actuals, live) = (&*call.actuals, self.shape.map_or(link.live, |(_, live)| live));
            self.slowly_if(generation != self.vm.program.generation)?;
            self.slowly_if(self.shape.is_some_and(|(count, _)| actuals.len() != count))?;
            self.slowly_if(self.shape.is_some_and(|(count, _)| formals.len() != count))?;
            let is_pushed = self.vm.push_quickly(Link { live, ..link }, formals, actuals);
            self.slowly_if(!is_pushed)?;
            let first = self.vm.open_call::<TRACING>(call.linked.get().1);
            return self.go_to(first);
        }
        let first = self.vm.call::<TRACING>(call, link)?;
        self.go_to(first)
    }

    #[inline(always)]
    pub fn quit(&mut self) -> Flow {
        self.poll()?;
        if MODE != FULL {
            let Some(resume) = self.vm.pop_quickly::<TRACING>() else { return self.slowly() };
            return self.go_to(resume);
        }
        if !self.is_plain_quit(|kind| matches!(kind, Kind::Do | Kind::Block)) {
            cold_path();
            return self.leave(|vm| vm.quit(None));
        }
        let next = self.vm.pop_level::<TRACING>().resume;
        self.go_to(next)
    }

    #[inline(always)]
    pub fn quit_with(&mut self, src: Slot) -> Flow {
        self.poll()?;
        let value = self.read(src)?.clone();
        if !self.is_plain_quit(|kind| kind == Kind::Extrinsic) {
            cold_path();
            return self.leave(|vm| vm.quit_with(value));
        }
        let frame = self.vm.pop_level::<TRACING>();
        self.vm.locals.set(frame.result, value);
        self.go_to(frame.resume)
    }

    /// Runs code that may go anywhere, end the process, or start or stop tracing.
    #[inline(always)]
    pub fn leave(&mut self, work: impl FnOnce(&mut Vm<H>) -> Result<()>) -> Flow {
        self.vm.pc = self.next;
        work(self.vm)?;
        if self.vm.tracing == TRACING && self.vm.ending.is_none() { self.go_to(self.vm.pc) } else { Err(Stop::Left) }
    }
}
