//! Numbers to and from their text.

use super::{Number, Value};
use crate::error::Result;

/// Room for any number's text: a sign, a point, 42 zeros and 18 digits.
pub struct Digits([u8; 64]);

impl Digits {
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Digits {
        Digits([0; 64])
    }

    /// The canonical text of a value that is held as a number.
    pub(super) fn write(&mut self, value: &Value) -> &[u8] {
        let Some(Number { mantissa, exponent }) = value.as_number() else { return b"" };
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(mantissa.unsigned_abs()).as_bytes();
        let (whole, fraction) = digits.split_at((digits.len() as i32 + exponent.min(0)).max(0) as usize);
        let zeros = &[b'0'; 64][..exponent.unsigned_abs() as usize - fraction.len()];
        let sign: &[u8] = if mantissa < 0 { b"-" } else { b"" };
        let point: &[u8] = if exponent < 0 { b"." } else { b"" };
        let mut length = 0;
        for part in [sign, whole, point, zeros, fraction] {
            self.0[length..length + part.len()].copy_from_slice(part);
            length += part.len();
        }
        &self.0[..length]
    }
}

impl Number {
    /// The number at the start of `text`, or 0.
    pub fn parse(text: &[u8]) -> Result<Number> {
        let signs = text.iter().take_while(|byte| matches!(byte, b'+' | b'-')).count();
        let negative = text[..signs].iter().filter(|&&byte| byte == b'-').count() % 2 == 1;
        let (mut mantissa, mut exponent, mut in_fraction, mut rest) = (0_i128, 0, false, &text[signs..]);
        while let [byte, more @ ..] = rest {
            match byte {
                b'.' if !in_fraction => in_fraction = true,
                b'0'..=b'9' if mantissa < i128::from(super::number::LIMIT) => {
                    mantissa = mantissa * 10 + i128::from(byte - b'0');
                    exponent -= i32::from(in_fraction);
                }
                b'0'..=b'9' => exponent += i32::from(!in_fraction),
                _ => break,
            }
            rest = more;
        }
        if let [b'E', rest @ ..] = rest {
            let digits = rest.strip_prefix(b"-").or(rest.strip_prefix(b"+")).unwrap_or(rest);
            let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
            let power = digits.fold(0, |power: i32, digit| (power * 10 + i32::from(digit - b'0')).min(1 << 24));
            exponent += if rest.starts_with(b"-") { -power } else { power };
        }
        Number::new(if negative { -mantissa } else { mantissa }, exponent)
    }

    /// The number whose canonical text is exactly `text`.
    #[inline]
    pub fn parse_canonical(text: &[u8]) -> Option<Number> {
        if !matches!(text.first()?, b'-' | b'.' | b'0'..=b'9') {
            return None;
        }
        Number::parse(text).ok().filter(|&number| Digits::new().write(&number.into()) == text)
    }
}
