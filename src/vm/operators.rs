//! Operators, functions of values and FOR's counter, on operands in slots.

use std::cmp::Ordering;

use super::{Hooks, Vm};
use crate::builtins::{self, Builtin};
use crate::compile::op::{Counted, Slot, Step};
use crate::error::Result;
use crate::syntax::tree::Operator;
use crate::value::{Digits, Number, Value, check_length};

/// Arithmetic on small integers. Each gives `None` where the result is not one, or is not simply the integers' own.
pub mod integers {
    use crate::value::Value;

    /// Above this size GT.M's `#` loses digits, and so must mvm's.
    const EXACT_MODULO: u64 = 100_000_000_000_000_000;

    #[inline(always)]
    pub fn add(a: i64, b: i64) -> Option<i64> {
        Value::checked_int(a + b)?.as_int()
    }

    #[inline(always)]
    pub fn multiply(a: i64, b: i64) -> Option<i64> {
        Value::checked_int(a.checked_mul(b)?)?.as_int()
    }

    #[inline(always)]
    pub fn modulo(a: i64, b: i64) -> Option<i64> {
        let (a, b) = (a as u64, b as u64);
        (a | b < EXACT_MODULO && b > 0).then(|| (a % b) as i64)
    }
}

#[inline(always)]
fn apply(operator: Operator, a: Number, b: Number) -> Result<Number> {
    match operator {
        Operator::Add => a.plus(b),
        Operator::Subtract => a.minus(b),
        Operator::Multiply => a.times(b),
        Operator::Divide => a.divided_by(b),
        Operator::IntDivide => a.int_divided_by(b),
        Operator::Modulo => a.modulo(b),
        _ => a.power(b),
    }
}

impl<H: Hooks> Vm<H> {
    #[inline(always)]
    pub(super) fn number(&self, slot: Slot) -> Result<Number> {
        self.locals.peek(slot).quick_number().map_or_else(|| self.parse_number(slot), Ok)
    }

    #[inline(never)]
    fn parse_number(&self, slot: Slot) -> Result<Number> {
        self.locals.read(slot)?.to_number()
    }

    #[inline(always)]
    pub(super) fn ints(&self, a: Slot, b: Slot) -> Option<(i64, i64)> {
        self.locals.peek(a).as_ints(self.locals.peek(b))
    }

    #[inline(never)]
    pub(super) fn truth(&self, slot: Slot) -> Result<bool> {
        Ok(self.number(slot)?.mantissa != 0)
    }

    #[inline(never)]
    pub(super) fn arithmetic(&mut self, operator: Operator, dst: Slot, a: Slot, b: Slot) -> Result<()> {
        self.locals.set(dst, apply(operator, self.number(a)?, self.number(b)?)?.into());
        Ok(())
    }

    #[inline(always)]
    pub(super) fn calculate_integers(&self, first: Slot, steps: &[Step]) -> Option<i64> {
        steps.iter().try_fold(self.locals.peek(first).as_int()?, |a, step| {
            let (b, negation) = (self.locals.peek(step.operand).as_int()?, i64::from(step.negation));
            match (step.divides, step.is_second_kind) {
                (false, false) => integers::add(a, (b ^ negation) - negation),
                (false, true) => integers::multiply(a, b),
                (true, false) => a.checked_div(b),
                (true, true) => integers::modulo(a, b),
            }
        })
    }

    #[inline(never)]
    pub(super) fn calculate(&mut self, dst: Slot, first: Slot, steps: &[Step]) -> Result<()> {
        let step = |a, step: &Step| apply(step.operator, a, self.number(step.operand)?);
        self.locals.set(dst, steps.iter().try_fold(self.number(first)?, step)?.into());
        Ok(())
    }

    #[inline(never)]
    pub(super) fn equals(&self, a: Slot, b: Slot) -> Result<bool> {
        Ok(self.locals.read(a)?.equals(self.locals.read(b)?))
    }

    #[inline(never)]
    pub(super) fn less(&self, a: Slot, b: Slot) -> Result<bool> {
        Ok(self.number(a)? < self.number(b)?)
    }

    #[inline(never)]
    pub(super) fn text_relation(&self, operator: Operator, a: Slot, b: Slot) -> Result<bool> {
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
        let mut joined = self.locals.read(parts[0])?.to_string_form();
        self.scratch.clear();
        for &part in &parts[1..] {
            let part = self.locals.read(part)?.to_string_form();
            match joined.concat_short(&part).filter(|_| self.scratch.is_empty()) {
                Some(longer) => joined = longer,
                None => part.append_to(&mut self.scratch),
            }
            check_length(self.scratch.len())?;
        }
        check_length(joined.string_length() + self.scratch.len())?;
        self.locals.set(dst, if self.scratch.is_empty() { joined } else { joined.extended(&self.scratch) });
        Ok(())
    }

    #[inline(never)]
    pub(super) fn builtin(&mut self, dst: Slot, function: Builtin, arguments: &[Slot]) -> Result<()> {
        let read = |slot| self.locals.read(slot);
        let mut result = match *arguments {
            [a] => function(&[read(a)?]),
            [a, b] => function(&[read(a)?, read(b)?]),
            [a, b, c] => function(&[read(a)?, read(b)?, read(c)?]),
            _ => self.builtin_of_many(function, arguments),
        };
        let Ok(value) = &mut result else { return result.map(drop) };
        self.locals.set(dst, value.take_by_words());
        Ok(())
    }

    #[inline(never)]
    fn builtin_of_many(&self, function: Builtin, arguments: &[Slot]) -> Result<Value> {
        let mut values = [self.locals.read(arguments[0])?; 8];
        let Some(values) = values.get_mut(..arguments.len()) else {
            return function(&arguments.iter().map(|&slot| self.locals.read(slot)).collect::<Result<Vec<_>>>()?);
        };
        for (value, &slot) in values.iter_mut().zip(arguments) {
            *value = self.locals.read(slot)?;
        }
        function(values)
    }

    #[inline(always)]
    pub(super) fn is_within_limit(&self, &Counted { variable, step, limit, .. }: &Counted) -> Result<bool> {
        let Some(limit) = limit else { return Ok(true) };
        let (low, high) = if self.number(step)?.mantissa < 0 { (limit, variable) } else { (variable, limit) };
        self.ints(low, high).map_or_else(|| Ok(!self.less(high, low)?), |(low, high)| Ok(low <= high))
    }

    /// `step`, if all is small integers.
    #[inline(always)]
    pub(super) fn step_integer(&mut self, counted: &Counted) -> Option<bool> {
        let (value, step) = self.ints(counted.variable, counted.step)?;
        let next = match counted.limit {
            Some(limit) => {
                let (next, limit) = (value + step, self.locals.peek(limit).as_int()?);
                if if step < 0 { next < limit } else { next > limit } {
                    return Some(false);
                }
                // It lies between two small integers.
                Value::small_int(next)
            }
            None => Value::checked_int(value + step)?,
        };
        self.locals.set(counted.variable, next);
        Some(true)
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
