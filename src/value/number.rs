//! Decimal numbers of 18 significant digits, always truncated, never rounded.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use super::Value;
use crate::error::{Code, Error, Result};

/// How many significant digits a number keeps.
pub(super) const PRECISION: u32 = 18;
/// The first integer with more than 18 digits.
pub(super) const LIMIT: i64 = 1_000_000_000_000_000_000;
/// The power of ten of the smallest number that is not 0.
const LOWEST_POWER: i32 = -43;
/// The power of ten of the largest number's first digit.
const HIGHEST_POWER: i32 = 46;

/// `10^power`, held at `10^19`, which is above every mantissa.
#[inline(always)]
pub(super) fn ten_to(power: u32) -> u64 {
    const POWERS: [u64; 20] = {
        let (mut powers, mut index) = ([1; 20], 1);
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS[power.min(19) as usize]
}

/// `size / 10^count`, for a size below 2^63. Multiplying by a reciprocal is several times quicker than dividing.
#[inline(always)]
pub(super) fn drop_digits(size: u64, count: u32) -> u64 {
    /// `2^(63+shift) / 10^count` rounded up, and the shift. The excess is below `2^shift`, so no quotient changes.
    const RECIPROCALS: [(u64, u32); 20] = {
        let (mut reciprocals, mut count) = ([(0, 0); 20], 0);
        while count <= PRECISION {
            let unit = 10_u128.pow(count);
            let shift = unit.next_power_of_two().ilog2();
            reciprocals[count as usize] = ((1_u128 << (63 + shift)).div_ceil(unit) as u64, shift);
            count += 1;
        }
        reciprocals
    };
    let (reciprocal, shift) = RECIPROCALS[count.min(19) as usize];
    ((u128::from(size << 1) * u128::from(reciprocal)) >> 64) as u64 >> shift
}

/// How many digits a number of `bits` bits has, or one fewer. 1233/4096 is just under log10(2).
#[inline(always)]
fn digits_at_least(bits: u32) -> u32 {
    (bits * 1233) >> 12
}

/// How many digits `size` has; none for 0. Unlike `ilog10`, it does not branch.
#[inline(always)]
pub(super) fn digit_count(size: u64) -> u32 {
    let estimate = digits_at_least(u64::BITS - size.leading_zeros());
    estimate + u32::from(size >= ten_to(estimate))
}

/// Drops `zeros` trailing zeros if there are that many, and says how many it dropped.
#[inline(always)]
fn strip_zeros<const ZEROS: u32>(size: &mut u64) -> i32 {
    /// Times 5, this is 1 in wrapping arithmetic.
    const ONE_FIFTH: u64 = 0xcccc_cccc_cccc_cccd;
    // This divides a multiple of `10^ZEROS` exactly, and takes any other number above every such quotient.
    let quotient = size.wrapping_mul(const { ONE_FIFTH.wrapping_pow(ZEROS) }).rotate_right(ZEROS);
    let is_multiple = quotient <= const { u64::MAX / 10_u64.pow(ZEROS) };
    *size = select_unpredictable(is_multiple, quotient, *size);
    i32::from(is_multiple) * ZEROS as i32
}

#[inline(always)]
pub(super) fn with_sign(size: u64, negative: bool) -> i64 {
    if negative { -(size as i64) } else { size as i64 }
}

#[cold]
pub(super) fn overflow() -> Error {
    Error::new(Code::NUMOFLOW, "a number is 1E47 or more")
}

/// `mantissa * 10^exponent`. An integer below 1E18 has the exponent 0; any other mantissa has no trailing zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub mantissa: i64,
    pub exponent: i32,
}

impl Number {
    pub const ZERO: Number = Number { mantissa: 0, exponent: 0 };
    pub const ONE: Number = Number { mantissa: 1, exponent: 0 };

    /// `mantissa * 10^exponent`, cut to 18 digits: 0 below 1E-43, and M92 from 1E47.
    #[inline(always)]
    pub fn new(mantissa: i128, exponent: i32) -> Result<Number> {
        if mantissa.unsigned_abs() < LIMIT as u128 {
            Number::from_short(mantissa as i64, exponent)
        } else {
            Number::from_long(mantissa.unsigned_abs(), mantissa < 0, exponent).ok_or_else(overflow)
        }
    }

    /// As `new`, for a mantissa of at most 18 digits.
    #[inline(always)]
    pub(super) fn from_short(mantissa: i64, exponent: i32) -> Result<Number> {
        Number::in_range(mantissa, exponent).ok_or_else(overflow)
    }

    /// As `from_short`, with `None` for a number that is too large.
    #[inline(always)]
    pub(super) fn in_range(mantissa: i64, exponent: i32) -> Option<Number> {
        if exponent == 0 || (LOWEST_POWER..0).contains(&exponent) && !mantissa.unsigned_abs().is_multiple_of(10) {
            Some(Number { mantissa, exponent })
        } else if (LOWEST_POWER..0).contains(&exponent) {
            Some(Number::without_zeros(mantissa, exponent))
        } else {
            Number::normalised(mantissa, exponent)
        }
    }

    /// A fraction that is in range, and whose mantissa ends in a zero. It seldom ends in two.
    #[inline(never)]
    fn without_zeros(mantissa: i64, exponent: i32) -> Number {
        let (mantissa, exponent) = (mantissa / 10, exponent + 1);
        if exponent == 0 || !mantissa.unsigned_abs().is_multiple_of(10) {
            return Number { mantissa, exponent };
        }
        Number::stripped(mantissa, exponent)
    }

    /// As `in_range`, for a size of over 18 digits.
    #[inline]
    pub(super) fn from_long(size: u128, negative: bool, exponent: i32) -> Option<Number> {
        // One division, whose quotient fits a word, leaves 18 or 19 digits; only the very longest leave 20.
        let mut cut = (digits_at_least(u128::BITS - size.leading_zeros()) - PRECISION).min(19);
        let mut kept = size / u128::from(ten_to(cut));
        if kept >= u128::from(ten_to(19)) {
            (kept, cut) = (kept / 10, cut + 1);
        }
        let (kept, is_over) = (kept as u64, kept as u64 >= LIMIT as u64);
        let (kept, cut) = (select_unpredictable(is_over, kept / 10, kept), cut + u32::from(is_over));
        Number::in_range(with_sign(kept, negative), exponent.saturating_add_unsigned(cut))
    }

    /// Checks the range, and gives a mantissa of at most 18 digits its one form.
    #[inline(never)]
    fn normalised(mantissa: i64, exponent: i32) -> Option<Number> {
        let first_digit = exponent.saturating_add(digit_count(mantissa.unsigned_abs()) as i32 - 1);
        if mantissa == 0 || first_digit < LOWEST_POWER {
            return Some(Number::ZERO);
        }
        (first_digit <= HIGHEST_POWER).then(|| Number::stripped(mantissa, exponent))
    }

    /// The one form of a number that is in range.
    #[inline(always)]
    fn stripped(mantissa: i64, mut exponent: i32) -> Number {
        let mut size = mantissa.unsigned_abs();
        if size.is_multiple_of(10_000) {
            if size == 0 {
                return Number::ZERO;
            }
            exponent += strip_zeros::<16>(&mut size) + strip_zeros::<8>(&mut size) + strip_zeros::<4>(&mut size);
        }
        exponent += strip_zeros::<2>(&mut size) + strip_zeros::<1>(&mut size);
        if exponent > 0 && size < ten_to(PRECISION.saturating_sub(exponent as u32)) {
            (size, exponent) = (size * ten_to(exponent as u32), 0);
        }
        Number { mantissa: with_sign(size, mantissa < 0), exponent }
    }

    /// The integer part, held at the limits of `i64`.
    #[inline]
    pub fn to_int(self) -> i64 {
        let places = self.exponent.unsigned_abs();
        if self.exponent < 0 {
            with_sign(drop_digits(self.mantissa.unsigned_abs(), places), self.mantissa < 0)
        } else {
            (i128::from(self.mantissa) * i128::from(ten_to(places))).clamp(i64::MIN.into(), i64::MAX.into()) as i64
        }
    }

    /// The nearest `f64` for up to 15 digits and 22 places, and otherwise one within a few units of its last place.
    pub fn to_f64(self) -> f64 {
        let places = self.exponent.unsigned_abs();
        let scale = if places <= PRECISION { ten_to(places) as i64 as f64 } else { 10_f64.powi(places as i32) };
        if self.exponent < 0 { self.mantissa as f64 / scale } else { self.mantissa as f64 * scale }
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Number) -> Ordering {
        let shift = self.exponent - other.exponent;
        // Held at 10^18, the scale still takes any mantissa but 0 past every other.
        let scaled = |number: &Number, shift: i32| {
            i128::from(number.mantissa) * i128::from(ten_to(shift.clamp(0, PRECISION as i32) as u32) as i64)
        };
        scaled(self, shift).cmp(&scaled(other, -shift))
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<Number> for Value {
    #[inline(always)]
    fn from(number: Number) -> Value {
        Value::from_decimal_parts(number.mantissa, number.exponent)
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

    /// The numeric interpretation of a number, or of a string that is a few digits and nothing else.
    #[inline(always)]
    pub fn quick_number(&self) -> Option<Number> {
        self.as_number().or_else(|| self.short_integer())
    }

    /// The numeric interpretation: unary `+`.
    #[inline(always)]
    pub fn to_number(&self) -> Result<Number> {
        match self.as_number() {
            Some(number) => Ok(number),
            None => self.parse_number(),
        }
    }

    /// The integer interpretation, held at the limits of `i64`.
    #[inline(always)]
    pub fn to_int(&self) -> Result<i64> {
        #[inline(never)]
        fn converted(value: &Value) -> Result<i64> {
            value.short_integer().map_or_else(|| Ok(value.to_number()?.to_int()), |integer| Ok(integer.mantissa))
        }
        self.as_int().map_or_else(|| converted(self), Ok)
    }

    /// The truth value.
    #[inline]
    pub fn is_true(&self) -> Result<bool> {
        Ok(self.to_number()?.mantissa != 0)
    }

    /// The number that this value is as a subscript: one held as such, or a string in canonical form.
    #[inline]
    pub fn canonical_number(&self) -> Option<Number> {
        self.as_number().or_else(|| match self.as_bytes()? {
            [b'1'..=b'9', ..] if let Some(integer) = self.short_integer() => Some(integer),
            text => Number::parse_canonical(text),
        })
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
