//! M's arithmetic operators, digit for digit as GT.M computes them. Only a fractional or huge power is approximate.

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
        /// What takes each mantissa to the lower exponent, by the difference between the two.
        const SCALES: [[i64; 2]; 2 * NEAR as usize + 1] = {
            let (mut scales, mut shift) = ([[1; 2]; _], 1);
            while shift <= NEAR {
                scales[(NEAR + shift) as usize][0] = 10_i64.pow(shift as u32);
                scales[(NEAR - shift) as usize][1] = 10_i64.pow(shift as u32);
                shift += 1;
            }
            scales
        };
        const NEAR: i32 = PRECISION as i32 - 1;
        /// The sum of two mantissas below this size has at most 18 digits.
        const SMALL: i64 = 1 << 58;
        if self.exponent | other.exponent == 0 && (self.mantissa + other.mantissa).abs() < LIMIT {
            return Ok(Number { mantissa: self.mantissa + other.mantissa, exponent: 0 });
        }
        if let Some(&[left, right]) = SCALES.get((self.exponent - other.exponent + NEAR) as u32 as usize)
            && let Some(left) = self.mantissa.checked_mul(left)
            && let Some(right) = other.mantissa.checked_mul(right)
            && (left.wrapping_add(SMALL) | right.wrapping_add(SMALL)) as u64 / (2 * SMALL as u64) == 0
        {
            return Number::from_short(left + right, self.exponent.min(other.exponent));
        }
        self.long_sum(other).ok_or_else(overflow)
    }

    /// A sum that may take over 18 digits on the way.
    #[inline(never)]
    fn long_sum(self, other: Number) -> Option<Number> {
        let (coarse, fine) = if self.exponent >= other.exponent { (self, other) } else { (other, self) };
        let (size, exponent) = coarse.widened();
        let (sum, exponent) = if exponent <= fine.exponent || size == 0 {
            (coarse.mantissa * ten_to(coarse.exponent.abs_diff(fine.exponent)) as i64 + fine.mantissa, fine.exponent)
        } else {
            let cut = drop_digits(fine.mantissa.unsigned_abs(), exponent.abs_diff(fine.exponent));
            (with_sign(size, coarse.mantissa < 0) + with_sign(cut, fine.mantissa < 0), exponent)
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
    #[inline(always)]
    pub fn power(self, other: Number) -> Result<Number> {
        if other.exponent == 0 && other.mantissa.unsigned_abs() < EXACT_POWERS {
            self.exact_power(other)
        } else {
            self.approximate_power(other)
        }
    }

    #[inline(never)]
    fn exact_power(self, other: Number) -> Result<Number> {
        let mut count = other.mantissa.unsigned_abs();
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

    #[inline(never)]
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
        let (size, exponent) = Number::nearest(size)?;
        // A result within rounding error of a short decimal is that decimal: `27**(1/3)` is 3.
        let short = (size + 5_000_000) / 10_000_000 * 10_000_000;
        let negative = self.mantissa < 0 && other.exponent == 0 && other.mantissa % 2 != 0;
        if short.abs_diff(size) <= size / 1_800_000_000_000_000 {
            return Number::new(with_sign(short, negative).into(), exponent);
        }
        Number::from_short(with_sign(size, negative), exponent)
    }

    /// A finite `size` that is not negative, rounded to 18 digits, as `widened` gives them.
    #[inline(always)]
    fn nearest(size: f64) -> Result<(u64, i32)> {
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        const FIVES: [u64; 28] = {
            let (mut fives, mut power) = ([1; _], 0);
            while power < fives.len() {
                fives[power] = 5_u64.pow(power as u32);
                power += 1;
            }
            fives
        };
        #[cold]
        fn printed(size: f64) -> Result<Number> {
            Number::parse(format!("{size:.17E}").as_bytes())
        }
        if !(1e-9..1e15).contains(&size) {
            return Ok(printed(size)?.widened());
        }
        // In this range, all that `size * 10^places` takes is an exact product and a shift right by under 64 bits.
        let significand = size.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
        let binary_power = (size.to_bits() >> FRACTION_BITS) as i32 - (f64::MAX_EXP - 1);
        let scaled = |places: i32| {
            let product = u128::from(significand << 4) * u128::from(FIVES[places as usize]);
            let shift = (FRACTION_BITS as i32 + 4 - binary_power - places) & 63;
            let (whole, rest) = ((product >> shift) as u64, (product as u64).wrapping_shl(64 - shift as u32));
            // A tie goes to the even digit.
            (whole + u64::from(rest | whole & 1 > 1 << 63), -places)
        };
        // 1233/4096 is just under log10(2), so this leaves 18 digits or 19.
        let places = PRECISION as i32 - 1 - ((binary_power * 1233) >> 12);
        Ok(Some(scaled(places)).filter(|&(size, _)| size < LIMIT as u64).unwrap_or_else(|| scaled(places - 1)))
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

    /// Both mantissas at one exponent, if they then have at most 17 digits and the divisor is not 0. No step of
    /// `\` or `#` can lose a digit of such operands, so integer division gives the same answer.
    #[inline(always)]
    fn aligned_for_division(self, divisor: Number) -> Option<(i64, i64, i32)> {
        let exponent = self.exponent.min(divisor.exponent);
        let aligned = |number: Number| {
            let scale = ten_to(number.exponent.abs_diff(exponent).min(PRECISION)) as i64;
            number.mantissa.checked_mul(scale).filter(|mantissa| mantissa.unsigned_abs() < LIMIT as u64 / 10)
        };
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
            assert_eq!(Number::nearest(size).unwrap(), printed.widened(), "{size:E}");
        }
    }
}
