//! Decimal numbers of 18 significant digits, always truncated, never rounded.

use std::cmp::Ordering;

use super::Value;
use crate::error::{Code, Error, Result};

/// The first integer with more than 18 digits.
pub(super) const LIMIT: i64 = 1_000_000_000_000_000_000;

/// `mantissa * 10^exponent`. An integer below 1E18 has the exponent 0; any other mantissa has no trailing zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub mantissa: i64,
    pub exponent: i32,
}

impl Number {
    pub const ZERO: Number = Number { mantissa: 0, exponent: 0 };

    /// `mantissa * 10^exponent`, cut to 18 digits: 0 below 1E-43, and M92 from 1E47.
    pub fn new(mut mantissa: i128, mut exponent: i32) -> Result<Number> {
        if mantissa == 0 {
            return Ok(Number::ZERO);
        }
        while mantissa.abs() >= i128::from(LIMIT) || mantissa % 10 == 0 {
            (mantissa, exponent) = (mantissa / 10, exponent + 1);
        }
        let mantissa = mantissa as i64;
        match mantissa.unsigned_abs().ilog10() as i32 + 1 + exponent {
            48.. => Err(Error::new(Code::NUMOFLOW, "a number is 1E47 or more")),
            ..-42 => Ok(Number::ZERO),
            ..=18 if exponent > 0 => Ok(Number { mantissa: mantissa * 10_i64.pow(exponent as u32), exponent: 0 }),
            _ => Ok(Number { mantissa, exponent }),
        }
    }

    /// The integer part, held at the limits of `i64`.
    pub fn to_int(self) -> i64 {
        match 10_i64.checked_pow(self.exponent.unsigned_abs()) {
            Some(scale) if self.exponent < 0 => self.mantissa / scale,
            None if self.exponent < 0 => 0,
            scale => self.mantissa.saturating_mul(scale.unwrap_or(i64::MAX)),
        }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Number) -> Ordering {
        let shift = (self.exponent - other.exponent).clamp(-19, 19);
        let scaled = |number: &Number, shift: i32| i128::from(number.mantissa) * 10_i128.pow(shift.max(0) as u32);
        scaled(self, shift).cmp(&scaled(other, -shift))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<Number> for Value {
    #[inline(always)]
    fn from(number: Number) -> Value {
        match number.exponent {
            0 => Value::small_int(number.mantissa),
            exponent => Value::from_decimal_parts(number.mantissa, exponent),
        }
    }
}

impl From<i64> for Value {
    #[inline]
    fn from(integer: i64) -> Value {
        Value::checked_int(integer).unwrap_or_else(|| Number::new(integer.into(), 0).unwrap_or(Number::ZERO).into())
    }
}

impl From<usize> for Value {
    #[inline]
    fn from(count: usize) -> Value {
        Value::from(count as i64)
    }
}

impl Value {
    /// The integer, if it has at most 18 digits.
    #[inline(always)]
    pub fn checked_int(integer: i64) -> Option<Value> {
        (-LIMIT < integer && integer < LIMIT).then(|| Value::small_int(integer))
    }

    /// The number, if the value is held as one.
    #[inline(always)]
    pub fn as_number(&self) -> Option<Number> {
        self.decimal_parts().map(|(mantissa, exponent)| Number { mantissa, exponent })
    }

    /// The numeric interpretation: unary `+`.
    #[inline]
    pub fn to_number(&self) -> Result<Number> {
        self.as_number().map_or_else(|| Number::parse(self.as_bytes().unwrap_or_default()), Ok)
    }

    /// The integer interpretation, held at the limits of `i64`.
    #[inline]
    pub fn to_int(&self) -> Result<i64> {
        self.as_int().map_or_else(|| Ok(self.to_number()?.to_int()), Ok)
    }

    /// The truth value.
    #[inline]
    pub fn is_true(&self) -> Result<bool> {
        Ok(self.to_number()?.mantissa != 0)
    }

    /// The number that this value is as a subscript: one held as such, or a string in canonical form.
    #[inline]
    pub fn canonical_number(&self) -> Option<Number> {
        self.as_number().or_else(|| Number::parse_canonical(self.as_bytes()?))
    }

    /// The same value, held as a number exactly when it collates as one.
    #[inline]
    pub fn to_subscript(&self) -> Value {
        self.canonical_number().map_or_else(|| self.clone(), Value::from)
    }

    /// M's order of subscripts, as in `]]`: the empty string, then numbers, then text by its bytes.
    pub fn collate(&self, other: &Value) -> Ordering {
        match (self.canonical_number(), other.canonical_number()) {
            (Some(left), Some(right)) => left.cmp(&right),
            (None, None) => self.as_bytes().cmp(&other.as_bytes()),
            (Some(_), None) if other.is_empty() => Ordering::Greater,
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => other.collate(self).reverse(),
        }
    }
}
