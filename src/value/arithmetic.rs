//! M's arithmetic operators, digit for digit as GT.M computes them. Only a fractional or huge power is approximate.

use std::hint::select_unpredictable;

use super::Number;
use super::number::{LIMIT, PRECISION, digit_count, drop_digits, overflow, ten_to, with_sign};
use crate::error::{Code, Error, Result};

/// From here on, GT.M raises to a power in floating point.
const EXACT_POWERS: u64 = 1_000_000;
/// The most places that division finds by multiplying.
const SHORT_PLACES: u32 = 6;

#[cold]
fn division_by_zero() -> Error {
    Error::new(Code::DIVZERO, "division by zero")
}

impl Number {
    /// Unary `-`.
    #[inline(always)]
    pub fn negated(self) -> Number {
        Number { mantissa: -self.mantissa, ..self }
    }

    /// `+`. The smaller operand is first cut at the larger one's 18th digit.
    #[inline(always)]
    pub fn plus(self, other: Number) -> Result<Number> {
        let (coarse, fine) = select_unpredictable(self.exponent >= other.exponent, (self, other), (other, self));
        if let Some(mantissa) = coarse.shifted((coarse.exponent - fine.exponent) as u32, LIMIT)
            && (mantissa + fine.mantissa).unsigned_abs() < LIMIT as u64
        {
            return Number::from_short(mantissa + fine.mantissa, fine.exponent);
        }
        coarse.long_sum(fine).ok_or_else(overflow)
    }

    /// A sum that takes over 18 digits on the way. The exponent of `fine` is not the higher.
    #[inline(never)]
    fn long_sum(self, fine: Number) -> Option<Number> {
        let (size, exponent) = self.widened();
        let (sum, exponent) = if exponent <= fine.exponent {
            (self.mantissa * ten_to(self.exponent.abs_diff(fine.exponent)) as i64 + fine.mantissa, fine.exponent)
        } else {
            let cut = drop_digits(fine.mantissa.unsigned_abs(), exponent.abs_diff(fine.exponent));
            (with_sign(size, self.mantissa < 0) + with_sign(cut, fine.mantissa < 0), exponent)
        };
        let (sum, exponent) = if sum.abs() < LIMIT { (sum, exponent) } else { (sum / 10, exponent + 1) };
        Number::in_range(sum, exponent)
    }

    /// `-`.
    #[inline(always)]
    pub fn minus(self, other: Number) -> Result<Number> {
        self.plus(other.negated())
    }

    /// `*`.
    #[inline(always)]
    pub fn times(self, other: Number) -> Result<Number> {
        #[inline(never)]
        fn long(left: i64, right: i64, exponent: i32) -> Option<Number> {
            let size = u128::from(left.unsigned_abs()) * u128::from(right.unsigned_abs());
            Number::from_long(size, (left ^ right) < 0, exponent)
        }
        let exponent = self.exponent + other.exponent;
        match self.mantissa.checked_mul(other.mantissa) {
            Some(product) if product.unsigned_abs() < LIMIT as u64 => Number::from_short(product, exponent),
            _ => long(self.mantissa, other.mantissa, exponent).ok_or_else(overflow),
        }
    }

    /// `/`.
    #[inline(always)]
    pub fn divided_by(self, other: Number) -> Result<Number> {
        let exponent = self.exponent - other.exponent;
        match self.mantissa.checked_rem(other.mantissa) {
            None => Err(division_by_zero()),
            Some(0) => Number::from_short(self.mantissa / other.mantissa, exponent),
            Some(_) => self.long_division(other).ok_or_else(overflow),
        }
    }

    #[inline(never)]
    fn long_division(self, other: Number) -> Option<Number> {
        // Dividing by a power of ten only moves the point, and dividing by one of two multiplies by fives as well.
        let places = other.mantissa.trailing_zeros();
        if places <= SHORT_PLACES && self.mantissa.abs() < LIMIT / ten_to(SHORT_PLACES) as i64 {
            let (fives, odd) = ((ten_to(places) >> places) as i64, other.mantissa >> places);
            if odd == 1 || odd == fives {
                let mantissa = if odd == 1 { self.mantissa * fives } else { self.mantissa };
                return Number::in_range(mantissa, self.exponent - other.exponent - places as i32);
            }
        }
        let ((dividend, dividend_exponent), (divisor, divisor_exponent)) = (self.widened(), other.widened());
        // The quotient has exactly 18 digits. It fits a word, so this is one hardware division on x86-64.
        let places = PRECISION - u32::from(dividend >= divisor);
        let quotient = (u128::from(dividend) * u128::from(ten_to(places)) / u128::from(divisor)) as u64;
        let negative = (self.mantissa < 0) != (other.mantissa < 0);
        Number::in_range(with_sign(quotient, negative), dividend_exponent - divisor_exponent - places as i32)
    }

    /// `\`.
    pub fn int_divided_by(self, other: Number) -> Result<Number> {
        match self.aligned_for_division(other) {
            Some((dividend, divisor, _)) => Ok(Number { mantissa: dividend / divisor, exponent: 0 }),
            None => Ok(self.divided_by(other)?.truncated()),
        }
    }

    /// `#`: `self-(other*floor(self/other))`, where each step keeps 18 digits.
    pub fn modulo(self, other: Number) -> Result<Number> {
        if let Some((dividend, divisor, exponent)) = self.aligned_for_division(other) {
            let rest = dividend % divisor;
            let wraps = rest != 0 && (rest < 0) != (divisor < 0);
            return Number::from_short(if wraps { rest + divisor } else { rest }, exponent);
        }
        let quotient = self.divided_by(other)?;
        let mut floor = quotient.truncated();
        floor.mantissa -= i64::from(quotient.exponent < 0 && quotient.mantissa < 0);
        self.minus(other.times(floor)?)
    }

    /// `**`.
    pub fn power(self, other: Number) -> Result<Number> {
        let mut count = other.mantissa.unsigned_abs();
        if other.exponent != 0 || count >= EXACT_POWERS {
            return self.approximate_power(other);
        }
        let mut factor = if other.mantissa < 0 { Number::ONE.divided_by(self)? } else { self };
        let mut product = Number::ONE;
        loop {
            if count % 2 == 1 {
                product = product.times(factor)?;
            }
            count /= 2;
            if count == 0 {
                return Ok(product);
            }
            factor = factor.times(factor)?;
        }
    }

    fn approximate_power(self, other: Number) -> Result<Number> {
        if self.mantissa == 0 && other.mantissa < 0 {
            return Err(division_by_zero());
        } else if self.mantissa < 0 && other.exponent < 0 {
            return Err(Error::new(Code::NEGFRACPWR, "a negative number has no fractional power"));
        }
        let size = self.to_f64().abs().powf(other.to_f64());
        if size.is_infinite() {
            return Err(overflow());
        }
        let (size, exponent) = Number::nearest(size)?.widened();
        // A result within rounding error of a short decimal is that decimal: `27**(1/3)` is 3.
        let short = (size + 5_000_000) / 10_000_000 * 10_000_000;
        let size = if short.abs_diff(size) <= size / 1_800_000_000_000_000 { short } else { size };
        let odd = other.exponent == 0 && other.mantissa % 2 != 0;
        Number::new(with_sign(size, self.mantissa < 0 && odd).into(), exponent)
    }

    /// A finite `size` that is not negative, rounded to 18 digits.
    fn nearest(size: f64) -> Result<Number> {
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        if !(1e-9..1e15).contains(&size) {
            return Number::parse(format!("{size:.17E}").as_bytes());
        }
        // In this range, all that `size * 10^places` takes is an exact product and a shift to the right.
        let significand = size.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
        let binary_power = (size.to_bits() >> FRACTION_BITS) as i32 - (f64::MAX_EXP - 1);
        let scaled = |places: u32| {
            let fives = |power: u32| ten_to(power) >> power;
            let product = u128::from(significand) * u128::from(fives(places / 2) * fives(places - places / 2));
            let (product, shift) = (product << 8, FRACTION_BITS as i32 + 8 - binary_power - places as i32);
            // A tie goes to the even digit.
            let half = (1 << (shift - 1)) - 1 + (product >> shift & 1);
            (((product + half) >> shift) as i64, -(places as i32))
        };
        // 1233/4096 is just under log10(2), so this leaves 18 digits or 19.
        let places = (PRECISION as i32 - 1 - ((binary_power * 1233) >> 12)) as u32;
        let (mantissa, exponent) =
            Some(scaled(places)).filter(|&(size, _)| size < LIMIT).unwrap_or_else(|| scaled(places - 1));
        Number::new(mantissa.into(), exponent)
    }

    /// Without its fraction.
    fn truncated(self) -> Number {
        if self.exponent < 0 { Number { mantissa: self.to_int(), exponent: 0 } } else { self }
    }

    /// The mantissa's size padded to 18 digits, and the exponent that goes with it.
    #[inline(always)]
    fn widened(self) -> (u64, i32) {
        let size = self.mantissa.unsigned_abs();
        let padding = PRECISION - digit_count(size);
        (size * ten_to(padding), self.exponent - padding as i32)
    }

    /// The mantissa followed by `zeros` zeros, if that is below `limit` in size.
    #[inline(always)]
    fn shifted(self, zeros: u32, limit: i64) -> Option<i64> {
        let mantissa = self.mantissa.checked_mul(ten_to(zeros.min(PRECISION)) as i64)?;
        (mantissa.unsigned_abs() < limit as u64).then_some(mantissa)
    }

    /// Both mantissas at one exponent, if they then have at most 17 digits and the divisor is not 0. No step of
    /// `\` or `#` can lose a digit of such operands, so integer division gives the same answer.
    #[inline(always)]
    fn aligned_for_division(self, divisor: Number) -> Option<(i64, i64, i32)> {
        let exponent = self.exponent.min(divisor.exponent);
        let aligned = |number: Number| number.shifted(number.exponent.abs_diff(exponent), LIMIT / 10);
        Some((aligned(self)?, aligned(divisor).filter(|&mantissa| mantissa != 0)?, exponent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_becomes_the_decimal_that_prints_it() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let size = (random.f64() * 70.0 - 28.0).exp();
            let printed = Number::parse(format!("{size:.17E}").as_bytes()).unwrap();
            assert_eq!(Number::nearest(size).unwrap(), printed, "{size:E}");
        }
    }
}
