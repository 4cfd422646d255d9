//! Operators, functions of values and FOR's counter, on operands in slots.

use std::cmp::Ordering;

use super::{Hooks, Vm};
use crate::builtins::{self, Builtin};
use crate::compile::op::{Counted, Slot};
use crate::error::Result;
use crate::syntax::tree::Operator;
use crate::value::{Digits, Number, Value, check_length};

impl<H: Hooks> Vm<H> {
    #[inline(always)]
    pub(super) fn number(&self, slot: Slot) -> Result<Number> {
        self.locals.peek(slot).as_number().map_or_else(|| self.parse_number(slot), Ok)
    }

    #[inline(never)]
    fn parse_number(&self, slot: Slot) -> Result<Number> {
        self.locals.read(slot)?.to_number()
    }

    #[inline(always)]
    pub(super) fn truth(&self, slot: Slot) -> Result<bool> {
        Ok(self.number(slot)?.mantissa != 0)
    }

    #[inline(never)]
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
        self.locals.peek(a).quick_equals(self.locals.peek(b)).map_or_else(|| self.texts_are_equal(a, b), Ok)
    }

    #[inline(never)]
    fn texts_are_equal(&self, a: Slot, b: Slot) -> Result<bool> {
        let (a, b) = (self.locals.read(a)?, self.locals.read(b)?);
        // `x=""` ends most loops, and needs no digits.
        Ok(if a.is_empty() || b.is_empty() { false } else { a.equals(b) })
    }

    #[inline(always)]
    pub(super) fn less(&self, a: Slot, b: Slot) -> Result<bool> {
        match self.locals.peek(a).as_ints(self.locals.peek(b)) {
            Some((a, b)) => Ok(a < b),
            None => Ok(self.compare(a, b)? == Ordering::Less),
        }
    }

    #[inline(never)]
    fn compare(&self, a: Slot, b: Slot) -> Result<Ordering> {
        Ok(self.number(a)?.cmp(&self.number(b)?))
    }

    #[inline(always)]
    pub(super) fn relation(&self, operator: Operator, a: Slot, b: Slot) -> Result<bool> {
        match operator {
            Operator::And => Ok(self.truth(a)? & self.truth(b)?),
            Operator::Or => Ok(self.truth(a)? | self.truth(b)?),
            _ => self.text_relation(operator, a, b),
        }
    }

    #[inline(never)]
    fn text_relation(&self, operator: Operator, a: Slot, b: Slot) -> Result<bool> {
        let (a, b) = (self.locals.read(a)?, self.locals.read(b)?);
        Ok(match operator {
            Operator::Contains => builtins::contains(a, b),
            Operator::Follows => builtins::follows(a, b),
            _ => a.collate(b) == Ordering::Greater,
        })
    }

    #[inline(never)]
    pub(super) fn matches_text(&mut self, text: &Value, pattern: Slot) -> Result<bool> {
        Ok(self.texts.pattern(self.locals.read(pattern)?)?.matches(text.text(&mut Digits::new())))
    }

    #[inline(never)]
    pub(super) fn concat(&mut self, dst: Slot, a: Slot, b: Slot) -> Result<()> {
        let joined = self.locals.read(a)?.concat(self.locals.read(b)?.text(&mut Digits::new()))?;
        self.locals.set(dst, joined);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn join(&mut self, dst: Slot, parts: &[Slot]) -> Result<()> {
        let (first, mut digits) = (self.locals.read(parts[0])?, Digits::new());
        self.scratch.clear();
        for &part in &parts[1..] {
            match self.locals.read(part)?.text(&mut digits) {
                &[byte] => self.scratch.push(byte),
                bytes => self.scratch.extend_from_slice(bytes),
            }
            check_length(self.scratch.len())?;
        }
        let joined = first.concat(&self.scratch)?;
        self.locals.set(dst, joined);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn builtin(&mut self, dst: Slot, function: Builtin, arguments: &[Slot]) -> Result<()> {
        let read = |slot| self.locals.read(slot);
        let result = match *arguments {
            [a] => function(&[read(a)?]),
            [a, b] => function(&[read(a)?, read(b)?]),
            [a, b, c] => function(&[read(a)?, read(b)?, read(c)?]),
            _ => function(&arguments.iter().copied().map(read).collect::<Result<Vec<_>>>()?),
        }?;
        self.locals.set(dst, result);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn is_within_limit(&self, &Counted { variable, step, limit, .. }: &Counted) -> Result<bool> {
        let Some(limit) = limit else { return Ok(true) };
        Ok(!if self.number(step)?.mantissa < 0 { self.less(variable, limit)? } else { self.less(limit, variable)? })
    }

    /// Steps a FOR's variable; false, leaving it as it is, if that would take it past the limit.
    #[inline(always)]
    pub(super) fn step(&mut self, counted: &Counted) -> Result<bool> {
        let Some((value, step)) = self.locals.peek(counted.variable).as_ints(self.locals.peek(counted.step)) else {
            return self.step_decimal(counted);
        };
        let next = value + step;
        let next = match counted.limit.map(|limit| self.locals.peek(limit).as_int()) {
            Some(Some(limit)) if (step >= 0 && next > limit) || (step < 0 && next < limit) => return Ok(false),
            Some(None) => None,
            _ => Value::checked_int(next),
        };
        let Some(next) = next else { return self.step_decimal(counted) };
        self.locals.set(counted.variable, next);
        Ok(true)
    }

    #[inline(never)]
    fn step_decimal(&mut self, &Counted { variable, step, limit, .. }: &Counted) -> Result<bool> {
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
