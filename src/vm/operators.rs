//! Operators, functions of values and FOR's counter, on operands in slots.

use std::cmp::Ordering;
use std::mem;

use super::{Hooks, Vm};
use crate::builtins::pattern::Pattern;
use crate::builtins::{self, Builtin};
use crate::compile::op::{Counted, LoopId, Slot};
use crate::error::Result;
use crate::syntax::Special;
use crate::syntax::tree::Operator;
use crate::value::{Digits, Number, Value, check_length};

// A method that one step uses is inlined into its handler, unless it lends out a value on its own stack: that would
// keep the handler from jumping to the next.
impl<H: Hooks> Vm<H> {
    #[inline(always)]
    pub(super) fn number(&self, slot: Slot) -> Result<Number> {
        self.locals.peek(slot).quick_number().map_or_else(|| self.parse_number(slot), Ok)
    }

    #[inline(never)]
    fn parse_number(&self, slot: Slot) -> Result<Number> {
        self.locals.read(slot)?.to_number()
    }

    #[inline(never)]
    pub(super) fn truth(&self, slot: Slot) -> Result<bool> {
        Ok(self.number(slot)?.mantissa != 0)
    }

    #[inline(always)]
    pub(super) fn arithmetic(&mut self, operator: Operator, dst: Slot, a: Slot, b: Slot) -> Result<()> {
        let (a, b) = (self.number(a)?, self.number(b)?);
        let result = match operator {
            Operator::Add => a.plus(b),
            Operator::Subtract => a.minus(b),
            Operator::Multiply => a.times(b),
            Operator::Divide => a.divided_by(b),
            Operator::IntDivide => a.int_divided_by(b),
            Operator::Modulo => a.modulo(b),
            _ => a.power(b),
        };
        self.locals.set(dst, result?.into());
        Ok(())
    }

    #[inline(always)]
    pub(super) fn equals(&self, a: Slot, b: Slot) -> Result<bool> {
        Ok(self.locals.read(a)?.equals(self.locals.read(b)?))
    }

    #[inline(always)]
    pub(super) fn less(&self, a: Slot, b: Slot) -> Result<bool> {
        Ok(self.number(a)? < self.number(b)?)
    }

    #[inline(always)]
    pub(super) fn text_relation(&self, operator: Operator, a: Slot, b: Slot) -> Result<bool> {
        let (a, b) = (self.locals.read(a)?, self.locals.read(b)?);
        Ok(match operator {
            Operator::Contains => builtins::contains(a, b),
            Operator::Follows => builtins::follows(a, b),
            _ => a.collate(b) == Ordering::Greater,
        })
    }

    #[inline(always)]
    pub(super) fn matches(&self, text: Slot, pattern: &Pattern) -> Result<bool> {
        #[inline(never)]
        fn as_text(number: &Value, pattern: &Pattern) -> bool {
            pattern.matches(number.text(&mut Digits::new()))
        }
        let text = self.locals.read(text)?;
        Ok(text.as_bytes().map_or_else(|| as_text(text, pattern), |bytes| pattern.matches(bytes)))
    }

    #[inline(never)]
    pub(super) fn matches_text(&mut self, text: &Value, pattern: Slot) -> Result<bool> {
        Ok(self.texts.pattern(self.locals.read(pattern)?)?.matches(text.text(&mut Digits::new())))
    }

    #[inline(never)]
    pub(super) fn matches_indirectly(&mut self, text: Slot, pattern: Slot) -> Result<bool> {
        self.matches_text(&self.locals.read(text)?.clone(), pattern)
    }

    #[inline(always)]
    pub(super) fn piece(&mut self, dst: Slot, text: Slot, delimiter: Slot, first: Slot, last: Slot) -> Result<()> {
        let (text, delimiter) = (self.locals.read(text)?, self.locals.read(delimiter)?);
        let piece = self.pieces.piece(text, delimiter, self.locals.int(first)?, self.locals.int(last)?);
        self.locals.set(dst, piece);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn count_pieces(&mut self, dst: Slot, text: Slot, delimiter: Slot) -> Result<()> {
        let count = self.pieces.count(self.locals.read(text)?, self.locals.read(delimiter)?);
        self.locals.set(dst, Value::small_int(count));
        Ok(())
    }

    #[inline(never)]
    pub(super) fn extract(&mut self, dst: Slot, text: Slot, first: Slot, last: Slot) -> Result<()> {
        let part = builtins::extract(self.locals.read(text)?, self.locals.int(first)?, self.locals.int(last)?);
        self.locals.set(dst, part);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn read_special(&mut self, dst: Slot, variable: Special) {
        let value = self.special(variable);
        self.locals.set(dst, value);
    }

    #[inline(never)]
    pub(super) fn write(&mut self, src: Slot) -> Result<()> {
        let text = self.locals.read(src)?.to_string_form();
        if self.devices.write_in_line(&text) { Ok(()) } else { self.write_with_layout(text) }
    }

    #[inline(never)]
    fn write_with_layout(&mut self, text: Value) -> Result<()> {
        self.devices.write(text.bytes(), &mut || self.store.pause())
    }

    #[inline(always)]
    pub(super) fn concat(&mut self, dst: Slot, a: Slot, b: Slot) -> Result<()> {
        self.locals.read(a)?;
        let more = self.locals.read(b)?.to_string_form();
        if dst != a || !self.locals.node_mut(dst).value.append_in_place(&more) {
            let start = self.locals.peek(a).to_string_form();
            check_length(start.string_length() + more.string_length())?;
            self.locals.set(dst, start.joined(more));
        }
        Ok(())
    }

    /// Short parts are joined in registers for as long as they fit, and the rest in `scratch`.
    #[inline(never)]
    pub(super) fn join(&mut self, dst: Slot, parts: &[Slot]) -> Result<()> {
        let mut parts = parts.iter().map(|&part| self.locals.read(part));
        let mut joined = parts.next().transpose()?.map_or(Value::EMPTY, Value::to_string_form);
        while let Some(part) = parts.next() {
            let part = part?.to_string_form();
            if let Some(longer) = joined.concat_short(&part) {
                // Both are short, so neither has anything to drop.
                mem::forget((mem::replace(&mut joined, longer), part));
                continue;
            }
            if parts.len() == 0 {
                check_length(joined.string_length() + part.string_length())?;
                joined = joined.joined(part);
                break;
            }
            self.scratch.clear();
            part.append_to(&mut self.scratch);
            for part in parts.by_ref() {
                let part = part?;
                if part.is_number() {
                    part.to_string_form().append_to(&mut self.scratch);
                } else {
                    part.append_to(&mut self.scratch);
                }
                check_length(self.scratch.len())?;
            }
            check_length(joined.string_length() + self.scratch.len())?;
            joined = joined.extended(&self.scratch);
        }
        self.locals.set(dst, joined);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn builtin<const COUNT: usize>(
        &mut self,
        dst: Slot,
        function: Builtin,
        arguments: &[Slot],
    ) -> Result<()> {
        let mut values = [const { &Value::EMPTY }; COUNT];
        for (value, &slot) in values.iter_mut().zip(&arguments[..COUNT]) {
            *value = self.locals.read(slot)?;
        }
        let mut result = function(&values);
        let Ok(value) = &mut result else { return result.map(drop) };
        let value = value.take_by_words();
        mem::forget(result);
        self.locals.set(dst, value);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn builtin_of_many(&mut self, dst: Slot, function: Builtin, arguments: &[Slot]) -> Result<()> {
        let mut values = [const { &Value::EMPTY }; 8];
        let result = if let Some(values) = values.get_mut(..arguments.len()) {
            for (value, &slot) in values.iter_mut().zip(arguments) {
                *value = self.locals.read(slot)?;
            }
            function(values)
        } else {
            function(&arguments.iter().map(|&slot| self.locals.read(slot)).collect::<Result<Vec<_>>>()?)
        };
        self.locals.set(dst, result?);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn is_within_limit(&self, &Counted { variable, step, limit, .. }: &Counted) -> Result<bool> {
        let Some(limit) = limit else { return Ok(true) };
        let (low, high) = if self.number(step)?.mantissa < 0 { (limit, variable) } else { (variable, limit) };
        Ok(!self.less(high, low)?)
    }

    #[inline(never)]
    pub(super) fn tell_of_pass(&mut self, id: LoopId) {
        if !id.is_in_text() {
            self.hooks.pass(self.line, id.number());
        } else if let Some((_, text)) = self.texts.running.last() {
            self.hooks.text_pass(self.line, text, id.number());
        }
    }

    /// Steps a FOR's variable; false, leaving it as it is, if that would take it past the limit.
    #[inline(never)]
    pub(super) fn step(&mut self, &Counted { variable, step, limit, .. }: &Counted) -> Result<bool> {
        let step = self.number(step)?;
        let next = self.number(variable)?.plus(step)?;
        let past = if step.mantissa < 0 { Ordering::Less } else { Ordering::Greater };
        if let Some(limit) = limit
            && next.cmp(&self.number(limit)?) == past
        {
            return Ok(false);
        }
        self.locals.set(variable, next.into());
        Ok(true)
    }
}
