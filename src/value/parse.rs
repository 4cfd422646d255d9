//! Reads numbers from text.

use super::number::{LIMIT, PRECISION, with_sign};
use super::{Number, Value};
use crate::error::Result;

pub(super) const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The number that eight digits' values stand for, one to a byte and the last highest.
#[inline(always)]
fn eight_digits_value(digits: u64) -> u64 {
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The high bit of the lowest byte that is over 9, and perhaps of bytes above it.
#[inline(always)]
fn non_digits(digits: u64) -> u64 {
    (digits.wrapping_add(u64::from_le_bytes([0x80 - 10; 8])) | digits) & u64::from_le_bytes([0x80; 8])
}

/// The size and exponent of the number that `text` begins with, if it has no sign, no `E` and at most seven digits.
#[inline(always)]
fn short_decimal(text: u128) -> Option<(u64, i32)> {
    let digits = text as u64 ^ ZEROS;
    let length = |digits: u64| non_digits(digits).trailing_zeros() & 0x38;
    let (point, byte_at) = (length(digits), |digits: u64, bit: u32| (digits >> bit) as u8 ^ b'0');
    let value = |digits: u64, end: u32| {
        (end > 0 && byte_at(digits, end) != b'E').then(|| eight_digits_value(digits << (64 - end)))
    };
    if byte_at(digits, point) != b'.' {
        return Some((value(digits, point)?, 0));
    }
    // All that follows the point moves down over it.
    let digits = digits ^ (digits ^ (text >> 8) as u64 ^ ZEROS) & u64::MAX << point;
    let end = length(digits);
    Some((value(digits, end)?, (point as i32 - end as i32) >> 3))
}

impl Value {
    /// The number, if this is a string of a few digits and nothing else.
    #[inline(always)]
    pub(super) fn short_integer(&self) -> Option<Number> {
        let (bytes, length @ 1..=8) = self.packed()? else { return None };
        let digits = (bytes as u64 ^ ZEROS) << (64 - 8 * length);
        (non_digits(digits) == 0).then(|| Number { mantissa: eight_digits_value(digits) as i64, exponent: 0 })
    }

    /// The number at the start of a string. A few digits around a point are read all at once.
    #[inline(never)]
    pub(super) fn parse_number(&self) -> Result<Number> {
        let Some((bytes, _)) = self.packed() else { return Number::parse(self.bytes()) };
        match short_decimal(bytes) {
            Some((size, exponent)) => Number::from_short(size as i64, exponent),
            None if !(b'+'..=b'9').contains(&(bytes as u8)) => Ok(Number::ZERO),
            None => Number::parse(self.bytes()),
        }
    }
}

/// The number of 1 to 18 digits at the start of `text`, and the rest. A first 0 is the whole number.
#[inline(always)]
pub fn leading_natural(text: &[u8]) -> Option<(i64, &[u8])> {
    let (mut natural, mut length) = (i64::from(text.first()?.wrapping_sub(b'0')), 1);
    if !(1..=9).contains(&natural) {
        return (natural == 0).then_some((0, &text[1..]));
    }
    while let Some(digit @ ..=9) = text.get(length).map(|byte| byte.wrapping_sub(b'0')) {
        (natural, length) = (natural.wrapping_mul(10).wrapping_add(digit.into()), length + 1);
    }
    (length <= PRECISION as usize).then(|| (natural, &text[length..]))
}

/// Adds the digits at the start of `text` to `size` while it has fewer than 18, and says how many it took.
#[inline(always)]
fn take_digits(text: &mut &[u8], size: &mut u64) -> i32 {
    let length = text.len();
    while let Some((&eight, rest)) = text.split_first_chunk()
        && let digits = u64::from_le_bytes(eight) ^ ZEROS
        && non_digits(digits) == 0
        && *size < LIMIT as u64 / 100_000_000
    {
        (*size, *text) = (*size * 100_000_000 + eight_digits_value(digits), rest);
    }
    while let [digit @ b'0'..=b'9', rest @ ..] = *text
        && *size < LIMIT as u64 / 10
    {
        (*size, *text) = (*size * 10 + u64::from(digit - b'0'), rest);
    }
    (length - text.len()) as i32
}

/// Passes over the bytes at the start of `text` that are `wanted`, and says how many there were.
#[inline(always)]
fn skip(text: &mut &[u8], wanted: impl Fn(&u8) -> bool) -> i32 {
    let count = text.iter().take_while(|byte| wanted(byte)).count();
    *text = &text[count..];
    count as i32
}

/// The signed integer after an `E`, held at a size that no string's digits can make up for.
#[cold]
fn parse_exponent(text: &[u8]) -> i32 {
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    let power = digits.fold(0, |power: i32, digit| (power * 10 + i32::from(digit - b'0')).min(1 << 24));
    if text.starts_with(b"-") { -power } else { power }
}

impl Number {
    /// The number at the start of `text`, or 0.
    #[inline(never)]
    pub fn parse(mut text: &[u8]) -> Result<Number> {
        let (mut size, mut negative) = (0, false);
        while let [sign @ (b'+' | b'-'), rest @ ..] = text {
            (negative, text) = (negative ^ (*sign == b'-'), rest);
        }
        take_digits(&mut text, &mut size);
        let mut exponent = skip(&mut text, u8::is_ascii_digit);
        if let [b'.', rest @ ..] = text {
            text = rest;
            exponent -= take_digits(&mut text, &mut size);
            skip(&mut text, u8::is_ascii_digit);
        }
        if let [b'E', rest @ ..] = text {
            exponent = exponent.saturating_add(parse_exponent(rest));
        }
        Number::from_short(with_sign(size, negative), exponent)
    }

    /// The number whose canonical text is exactly `text`.
    #[inline]
    pub fn parse_canonical(text: &[u8]) -> Option<Number> {
        if Number::may_begin_with(*text.first()?) { Number::parse_if_canonical(text) } else { None }
    }

    /// False if no number's canonical text begins with `byte`.
    #[inline(always)]
    pub(super) fn may_begin_with(byte: u8) -> bool {
        (b'-'..=b'9').contains(&byte)
    }

    fn parse_if_canonical(text: &[u8]) -> Option<Number> {
        Number::canonical_start(text).and_then(|(number, rest)| rest.is_empty().then_some(number))
    }

    /// The number whose canonical text `text` begins with, and the rest, which has no more digits or points first.
    #[inline(always)]
    pub(super) fn canonical_start(whole_text: &[u8]) -> Option<(Number, &[u8])> {
        let negative = whole_text.starts_with(b"-");
        let mut text = &whole_text[usize::from(negative)..];
        let ends = |rest: &[u8]| !matches!(rest, [b'.' | b'0'..=b'9', ..]);
        if let [b'0', rest @ ..] = text {
            return (!negative && ends(rest)).then_some((Number::ZERO, rest));
        }
        let mut size = 0;
        let whole_digits = take_digits(&mut text, &mut size);
        let exponent = match text {
            [b'.', rest @ ..] => {
                text = rest;
                Some(-take_digits(&mut text, &mut size)).filter(|&exponent| exponent < 0 && size % 10 != 0)?
            }
            _ if whole_digits == PRECISION as i32 => skip(&mut text, |&byte| byte == b'0'),
            _ => 0,
        };
        let number = Number::in_range(with_sign(size, negative), exponent)?;
        (number.mantissa != 0 && ends(text)).then_some((number, text))
    }
}
