//! Numbers to and from their text.

use super::number::{LIMIT, PRECISION, digit_count, ten_to, with_sign};
use super::{Number, Value};
use crate::error::Result;

/// A sign, a point, 42 zeros and 18 digits fit.
const ROOM: usize = 64;
/// Digits are written eight at a time.
const GROUP: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Room for any number's text. It costs nothing until a number is written.
pub struct Digits(Option<[u8; ROOM]>);

impl Digits {
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Digits {
        Digits(None)
    }

    /// The canonical text of a value that is held as a number.
    pub(super) fn write(&mut self, value: &Value) -> &[u8] {
        let Some(Number { mantissa, exponent }) = value.as_number() else { return b"" };
        // The text ends where the room does, and the zeros on either side of the digits are there already.
        let room = self.0.insert([b'0'; ROOM]);
        let (size, places) = (mantissa.unsigned_abs(), exponent.unsigned_abs());
        let point = ROOM - places as usize;
        let mut start = if exponent < 0 {
            let (whole, fraction) = (size / ten_to(places), size % ten_to(places));
            write_before(room, ROOM, fraction);
            room[point - 1] = b'.';
            write_before(room, point - 1, whole)
        } else {
            write_before(room, point, size).min(ROOM - 1)
        };
        if mantissa < 0 {
            start -= 1;
            room[start] = b'-';
        }
        &room[start..]
    }
}

/// Writes the digits of `size` (none for 0) up to `end`, perhaps after some zeros, and says where they start.
#[inline(always)]
fn write_before(room: &mut [u8; ROOM], mut end: usize, mut size: u64) -> usize {
    let start = end - digit_count(size) as usize;
    while size > 0 {
        room[end - 8..end].copy_from_slice(&(eight_digits(size % GROUP) | ZEROS).to_le_bytes());
        (size, end) = (size / GROUP, end - 8);
    }
    start
}

/// The eight digits of `group`, one to a byte, the first lowest. Each step divides all lanes of the word at once.
#[inline(always)]
fn eight_digits(group: u64) -> u64 {
    let fours = (group / 10_000) | ((group % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - 10 * tens) << 8)
}

impl Value {
    /// The same value, held as a string.
    #[inline]
    pub fn to_string_form(&self) -> Value {
        if self.is_number() { self.number_as_string() } else { self.clone() }
    }

    fn number_as_string(&self) -> Value {
        match self.as_int() {
            Some(integer) if (integer as u64) < GROUP => {
                let digits = eight_digits(integer as u64);
                let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
                Value::from_packed((digits | ZEROS) >> (8 * leading_zeros), 8 - leading_zeros)
            }
            _ => Value::from_bytes(Digits::new().write(self)),
        }
    }
}

/// Adds the digits at the start of `text` to `size` while it has fewer than 18, and says how many it took.
#[inline(always)]
fn take_digits(text: &mut &[u8], size: &mut u64) -> i32 {
    let length = text.len();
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
        if (b'-'..=b'9').contains(text.first()?) { Number::parse_if_canonical(text) } else { None }
    }

    fn parse_if_canonical(whole_text: &[u8]) -> Option<Number> {
        let negative = whole_text.starts_with(b"-");
        let mut text = &whole_text[usize::from(negative)..];
        if *text.first()? == b'0' {
            return (whole_text == b"0").then_some(Number::ZERO);
        }
        let mut size = 0;
        let whole_digits = take_digits(&mut text, &mut size);
        let exponent = match text {
            [] => return Some(Number { mantissa: with_sign(size, negative), exponent: 0 }),
            [b'.', .., b'1'..=b'9'] => {
                text = &text[1..];
                -take_digits(&mut text, &mut size)
            }
            _ if whole_digits == PRECISION as i32 => skip(&mut text, |&byte| byte == b'0'),
            _ => return None,
        };
        if !text.is_empty() {
            return None;
        }
        Number::from_short(with_sign(size, negative), exponent).ok().filter(|number| number.mantissa != 0)
    }
}
