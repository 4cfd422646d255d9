//! The loop. It holds the quick case of each common instruction, and calls out for everything else.

use std::hint::cold_path;

use super::frames::{Kind, Link};
use super::operators::integers;
use super::{Hooks, Vm};
use crate::builtins;
use crate::compile::op::{BranchId, LineId, LoopId, Op, Outcome, Slot};
use crate::error::Result;
use crate::os::attention;
use crate::syntax::tree::Operator;
use crate::value::{Digits, Value};

impl<H: Hooks> Vm<H> {
    /// Runs until there is an error, the process ends, or tracing starts or stops.
    #[inline(never)]
    pub(super) fn execute<const TRACING: bool>(&mut self) -> Result<()> {
        let mut pc = self.pc;

        /// Runs code that may go anywhere, or end the loop.
        macro_rules! call_out {
            ($work:expr) => {{
                self.pc = pc;
                $work?;
                if self.tracing != TRACING || self.ending.is_some() {
                    return Ok(());
                }
                pc = self.pc;
            }};
        }
        /// The quick result, or else the slow one. Merging them in a `Result` would send both through memory.
        macro_rules! quick_or {
            ($quick:expr, $slow:expr) => {
                match $quick {
                    Some(result) => result,
                    None => {
                        cold_path();
                        $slow?
                    }
                }
            };
        }
        macro_rules! arithmetic {
            ($operator:ident, $dst:expr, $a:expr, $b:expr, $quick:expr) => {{
                let quick = self.ints($a, $b).and_then(|(a, b)| $quick(a, b));
                let quick = quick.map(|result| self.locals.set($dst, Value::small_int(result)));
                quick_or!(quick, self.arithmetic(Operator::$operator, $dst, $a, $b))
            }};
        }
        macro_rules! truth {
            ($src:expr) => {
                quick_or!(self.locals.peek($src).quick_truth(), self.truth($src))
            };
        }
        macro_rules! equals {
            ($a:expr, $b:expr) => {
                quick_or!(self.locals.peek($a).quick_equals(self.locals.peek($b)), self.equals($a, $b))
            };
        }
        macro_rules! less {
            ($a:expr, $b:expr) => {
                quick_or!(self.ints($a, $b).map(|(a, b)| a < b), self.less($a, $b))
            };
        }
        /// Most jumps are to the start of a line, which then needs no dispatch of its own.
        macro_rules! arrive {
            () => {
                if let Op::Line { id } = *pc.peek() {
                    pc.fetch();
                    self.start_line::<TRACING>(id)?;
                }
            };
        }
        macro_rules! branch {
            ($branch:expr, $comparison:expr) => {
                if $comparison == $branch.jumps_on {
                    self.decide::<TRACING>($branch.id, &$branch.on_jump);
                    pc.jump($branch.to);
                    arrive!();
                } else {
                    self.decide::<TRACING>($branch.id, &$branch.otherwise);
                }
            };
        }

        loop {
            match *pc.fetch() {
                Op::Line { id } => self.start_line::<TRACING>(id)?,
                Op::Move { dst, src } => self.locals.set(dst, self.locals.read(src)?.clone()),

                Op::Plus { dst, src } => match self.locals.peek(src).as_int() {
                    Some(integer) => self.locals.set(dst, Value::small_int(integer)),
                    None => self.locals.set(dst, self.number(src)?.into()),
                },
                Op::Minus { dst, src } => self.locals.set(dst, self.number(src)?.negated().into()),
                Op::Not { dst, src } => self.locals.set(dst, Value::from(!truth!(src))),
                Op::Add { dst, a, b } => arithmetic!(Add, dst, a, b, integers::add),
                Op::Subtract { dst, a, b } => arithmetic!(Subtract, dst, a, b, |x, y: i64| integers::add(x, -y)),
                Op::Multiply { dst, a, b } => arithmetic!(Multiply, dst, a, b, integers::multiply),
                Op::IntDivide { dst, a, b } => arithmetic!(IntDivide, dst, a, b, i64::checked_div),
                Op::Modulo { dst, a, b } => arithmetic!(Modulo, dst, a, b, integers::modulo),
                Op::Calculate { dst, first, ref steps } => {
                    let quick = self
                        .calculate_integers(first, steps)
                        .map(|result| self.locals.set(dst, Value::small_int(result)));
                    quick_or!(quick, self.calculate(dst, first, steps));
                }
                Op::Arithmetic { operator, dst, a, b } => self.arithmetic(operator, dst, a, b)?,
                Op::Equals { negated, dst, a, b } => self.locals.set(dst, Value::from(equals!(a, b) != negated)),
                Op::Less { negated, dst, a, b } => self.locals.set(dst, Value::from(less!(a, b) != negated)),
                Op::Relation { operator, negated, dst, a, b } => {
                    let holds = match operator {
                        Operator::And => truth!(a) & truth!(b),
                        Operator::Or => truth!(a) | truth!(b),
                        _ => self.text_relation(operator, a, b)?,
                    };
                    self.locals.set(dst, Value::from(holds != negated));
                }
                Op::Matches { negated, dst, text, ref pattern } => {
                    let matches = pattern.matches(self.locals.read(text)?.text(&mut Digits::new()));
                    self.locals.set(dst, Value::from(matches != negated));
                }
                Op::MatchesText { negated, dst, text, pattern } => {
                    let matches = self.matches_text(&self.locals.read(text)?.clone(), pattern)?;
                    self.locals.set(dst, Value::from(matches != negated));
                }
                Op::Concat { dst, a, b } => match self.locals.peek(a).concat_short(self.locals.peek(b)) {
                    Some(joined) => self.locals.set(dst, joined),
                    None => self.concat(dst, a, b)?,
                },
                Op::Join { dst, ref parts } => self.join(dst, parts)?,

                Op::Piece { dst, text, delimiter, first, last } => {
                    let (text, delimiter) = (self.locals.read(text)?, self.locals.read(delimiter)?);
                    let piece = self.pieces.piece(text, delimiter, self.locals.int(first)?, self.locals.int(last)?);
                    self.locals.set(dst, piece);
                }
                Op::CountPieces { dst, text, delimiter } => {
                    let count = self.pieces.count(self.locals.read(text)?, self.locals.read(delimiter)?);
                    self.locals.set(dst, Value::small_int(count));
                }
                Op::Extract { dst, text, first, last } => {
                    let part =
                        builtins::extract(self.locals.read(text)?, self.locals.int(first)?, self.locals.int(last)?);
                    self.locals.set(dst, part);
                }
                Op::Length { dst, text } => {
                    self.locals.set(dst, Value::small_int(builtins::length(self.locals.read(text)?)))
                }
                Op::Ascii { dst, text, position } => {
                    let code = builtins::ascii(self.locals.read(text)?, self.locals.int(position)?);
                    self.locals.set(dst, Value::small_int(code));
                }
                Op::Builtin { dst, function, ref arguments } => self.builtin(dst, function, arguments)?,
                Op::Special { dst, variable } => {
                    let value = self.special(variable);
                    self.locals.set(dst, value);
                }

                Op::GetElement { dst, array, key } => {
                    let key = self.locals.read(key)?;
                    match self.locals.node(array).child(key) {
                        Some(node) if node.value.is_defined() => self.locals.set(dst, node.value.clone()),
                        _ => return Err(self.locals.undefined(array, std::slice::from_ref(key))),
                    }
                }
                Op::SetElement { array, key, src } => {
                    let (key, value) = (self.locals.read(key)?.clone(), self.locals.read(src)?.clone());
                    self.locals.node_mut(array).child_or_insert(&key).value = value;
                }
                Op::Get { dst, ref place } => self.get(dst, place)?,
                Op::GetOrEmpty { keep_undefined, dst, ref place } => self.get_or_empty(dst, place, keep_undefined)?,
                Op::Default { dst, found, default } => {
                    let src = if self.locals.peek(found).is_defined() { found } else { default };
                    self.locals.set(dst, self.locals.read(src)?.clone());
                }
                Op::Set { src, ref place } => self.set(place, src)?,
                Op::Splice(ref splice) => self.splice(splice)?,
                Op::Data { dst, ref place } => self.data(dst, place)?,
                Op::Order { forward, dst, ref place } => self.order(dst, place, forward)?,
                Op::Query { dst, ref place } => self.query(dst, place)?,
                Op::Increment { amount, ref place } => self.increment(place, amount)?,
                Op::Kill { ref place } => self.kill(place)?,
                Op::New { local } => {
                    self.locals.hide(local);
                    self.check_height()?;
                }
                Op::NewEach { ref locals } => {
                    locals.iter().for_each(|&local| self.locals.hide(local));
                    self.check_height()?;
                }
                Op::Write { src } => self.write(src)?,

                Op::Jump { to } => {
                    pc.jump(to);
                    arrive!();
                }
                Op::IfTrue { src, ref branch } => branch!(branch, truth!(src)),
                Op::IfEquals { a, b, ref branch } => branch!(branch, equals!(a, b)),
                Op::IfLess { a, b, ref branch } => branch!(branch, less!(a, b)),
                Op::IfTest { ref branch } => branch!(branch, self.test),
                Op::Pass { id, body } => {
                    self.pass::<TRACING>(id)?;
                    pc.jump(body);
                }
                Op::ForFirst { ref counted, exit } => {
                    if self.is_within_limit(counted)? {
                        self.pass::<TRACING>(counted.id)?;
                    } else {
                        pc.jump(exit);
                    }
                }
                Op::ForNext { ref counted, body } => {
                    if quick_or!(self.step_integer(counted), self.step(counted)) {
                        self.pass::<TRACING>(counted.id)?;
                        pc.jump(body);
                    }
                }
                Op::Switch { selector, ref targets } => pc.jump(targets[self.locals.int(selector)? as usize]),
                Op::Do { live, ref call } => {
                    pc = self.call::<TRACING>(call, Link::new(Kind::Do, pc, live))?;
                    arrive!();
                }
                Op::Extrinsic { live, dst, ref call } => {
                    pc = self.call::<TRACING>(call, Link { kind: Kind::Extrinsic, resume: pc, live, result: dst })?;
                    arrive!();
                }
                Op::Block { live, to } => {
                    self.check_depth()?;
                    self.push(Link::new(Kind::Block, pc, live), self.locals.height());
                    pc.jump(to);
                    arrive!();
                }
                Op::Quit => {
                    self.poll()?;
                    let frame = self.top();
                    if matches!(frame.kind, Kind::Do | Kind::Block) && self.frames.len() > self.guarded_depth {
                        pc = self.pop_level::<TRACING>(frame);
                    } else {
                        call_out!(self.quit(None));
                    }
                }
                Op::QuitWith { src } => {
                    self.poll()?;
                    let (frame, value) = (self.top(), self.locals.read(src)?.clone());
                    if frame.kind == Kind::Extrinsic && self.frames.len() > self.guarded_depth {
                        pc = self.pop_level::<TRACING>(frame);
                        self.locals.set(frame.result, value);
                    } else {
                        call_out!(self.quit(Some(value)));
                    }
                }
                Op::Indirect { live, kind, dst, text } => call_out!(self.indirect(kind, text, live, dst)),
                Op::Yield { src } => call_out!(self.yield_value(src)),
                Op::YieldPlace { ref place } => call_out!(self.yield_place(place)),
                Op::System(ref system) => call_out!(self.system(system)),
            }
        }
    }

    /// Called before the line or the stack changes, so that samples and ticks find them as they were.
    #[inline(always)]
    pub(super) fn poll(&mut self) -> Result<()> {
        if attention::is_pending() { self.attend() } else { Ok(()) }
    }

    #[inline(always)]
    fn start_line<const TRACING: bool>(&mut self, id: LineId) -> Result<()> {
        self.poll()?;
        if TRACING {
            self.hooks.line(self.line, id);
        }
        self.line = id;
        Ok(())
    }

    #[inline(always)]
    fn decide<const TRACING: bool>(&mut self, id: BranchId, outcome: &Outcome) {
        if let Some(test) = outcome.test {
            self.test = test;
        }
        if TRACING && let Some(condition) = outcome.condition {
            self.hooks.branch(id, condition);
        }
    }

    #[inline(always)]
    fn pass<const TRACING: bool>(&mut self, id: LoopId) -> Result<()> {
        self.poll()?;
        if TRACING && !id.is_in_text() {
            self.hooks.pass(self.line, id.number());
        } else if TRACING && let Some((_, text)) = self.texts.running.last() {
            self.hooks.text_pass(self.line, text, id.number());
        }
        Ok(())
    }

    #[inline(never)]
    fn write(&mut self, src: Slot) -> Result<()> {
        self.devices.write(self.locals.read(src)?.text(&mut Digits::new()), &mut || self.store.pause())
    }
}
