//! A node's value as bytes. A string is itself; a number stays one, so that a counter is never parsed or printed.
//!
//! The three highest first bytes are tags, and a string that starts with one of them is escaped.

use super::bytes::Buffer;
use crate::value::{Number, Value};

const ESCAPED: u8 = 0xfd;
/// Followed by the integer, little-endian, in as few bytes as keep its sign.
const INTEGER: u8 = 0xfe;
/// Followed by the exponent's byte, then the mantissa as for `INTEGER`.
const DECIMAL: u8 = 0xff;

#[inline(always)]
pub fn encode<'a>(value: &'a Value, room: &'a mut Buffer) -> &'a [u8] {
    match (value.as_number(), value.bytes()) {
        (Some(Number { mantissa, exponent }), _) => {
            let length = 8 - ((mantissa ^ mantissa >> 63).leading_zeros() as usize - 1) / 8;
            let digits = u128::from(mantissa as u64);
            let (packed, length) = match exponent {
                0 => (digits << 8 | u128::from(INTEGER), 1 + length),
                _ => (digits << 16 | u128::from(u16::from_le_bytes([DECIMAL, exponent as u8])), 2 + length),
            };
            &room.end_with_packed(0, packed, length)[..length]
        }
        (None, text @ [ESCAPED..=DECIMAL, ..]) => {
            room.truncate(0);
            room.push(ESCAPED);
            room.extend(text);
            room
        }
        (None, text) => text,
    }
}

#[inline(always)]
pub fn decode(bytes: &[u8]) -> Value {
    match *bytes {
        [INTEGER, ref integer @ ..] => Value::from(signed(integer)),
        [DECIMAL, exponent, ref mantissa @ ..] => {
            Number::new(signed(mantissa).into(), (exponent as i8).into()).map_or(Value::EMPTY, Value::from)
        }
        [ESCAPED, ref text @ ..] | ref text => Value::from_bytes(text),
    }
}

#[inline]
fn signed(bytes: &[u8]) -> i64 {
    let sign = bytes.last().map_or(0, |&last| i64::from(last as i8) >> 8);
    bytes.iter().rfold(sign, |integer, &byte| integer << 8 | i64::from(byte))
}
