//! Subscripts as bytes whose order is M's collation. No subscript's bytes are a prefix of another's, so a node's
//! descendants are exactly the keys that start with its own.
//!
//! | First byte | Subscript | Then |
//! |---|---|---|
//! | `EMPTY` | `""` | |
//! | below `SMALL` | a negative number | the bytes of its magnitude, all inverted, the first included |
//! | `SMALL` + w | w = twice the whole part, plus 1 if there is a fraction | the fraction |
//! | `WIDE` + n | a larger w | w in n bytes, then the fraction |
//! | `HUGE` | 1E18 or more | the count of digits, then the first 18 of them in 8 bytes |
//! | `TEXT` | a string | its bytes with 0 and 1 escaped, then 0 |
//!
//! A fraction is a byte for each two digits: twice their value, plus 1 if more follow.

use super::bytes::{Buffer, SLACK, Span};
use crate::value::{Number, Value};

const EMPTY: u8 = 0x01;
const SMALL: u8 = 0x80;
const WIDE: u8 = 0xe0;
const HUGE: u8 = 0xe9;
pub const TEXT: u8 = 0xf0;
/// Sorts after every subscript.
pub const BEYOND: u8 = 0xff;
const ESCAPE: u8 = 1;
const PRECISION: u32 = 18;
/// For each length of text, the highest bit of its bytes and of the byte before them.
static SIGNS: [u128; 16] = {
    let (mut signs, mut length) = ([0x80; 16], 1);
    while length < 16 {
        signs[length] = signs[length - 1] << 8 | 0x80;
        length += 1;
    }
    signs
};

#[inline]
pub fn write(out: &mut Buffer, subscript: &Value) {
    match subscript.canonical_number() {
        Some(Number { mantissa: whole @ 0.., exponent: 0 }) => write_whole(out, (whole as u64) << 1),
        Some(number) => write_number(out, number),
        None => write_text(out, subscript.bytes()),
    }
}

/// Writes one of the commonest subscripts, and says how many bytes it takes: at most 15. These are whole numbers that
/// are not negative, and short text that needs no escape and cannot be a number.
#[inline(always)]
pub fn write_packed(out: &mut [u8; SLACK], subscript: &Value) -> Option<usize> {
    if let Some(whole) = subscript.as_int() {
        let (bytes, length) = packed_whole((whole as u64) << 1);
        *out = bytes.to_le_bytes();
        return (whole >= 0).then_some(length);
    }
    let (text, length @ 1..=13) = subscript.packed()? else { return None };
    let bytes = text << 8 | u128::from(TEXT);
    *out = bytes.to_le_bytes();
    // Only 0 and 1 borrow when 2 is taken from each byte.
    let has_escape = |word: u64, signs: u64| word.wrapping_sub(2 * (u64::MAX / 0xff)) & !word & signs != 0;
    let is_unusual = matches!(text as u8, b'-'..=b'9')
        || has_escape(bytes as u64, SIGNS[length] as u64)
        || length > 7 && has_escape((bytes >> 64) as u64, (SIGNS[length] >> 64) as u64);
    (!is_unusual).then_some(length + 2)
}

#[inline(always)]
fn packed_whole(doubled: u64) -> (u128, usize) {
    if doubled < u64::from(WIDE - SMALL) {
        return (u128::from(SMALL + doubled as u8), 1);
    }
    let unused = doubled.leading_zeros() / 8;
    (u128::from(doubled.swap_bytes() >> (8 * unused)) << 8 | u128::from(WIDE + 8 - unused as u8), 9 - unused as usize)
}

#[inline(always)]
fn write_whole(out: &mut Buffer, doubled: u64) {
    let (bytes, length) = packed_whole(doubled);
    out.end_with_packed(out.len(), bytes, length);
}

fn write_number(out: &mut Buffer, Number { mantissa, exponent }: Number) {
    let (start, magnitude) = (out.len(), mantissa.unsigned_abs());
    match exponent {
        0 => write_whole(out, magnitude << 1),
        1.. => {
            let digits = magnitude.ilog10() + 1;
            out.extend(&[HUGE, digits as u8 + exponent as u8]);
            out.extend(&(magnitude * 10_u64.pow(PRECISION - digits)).to_be_bytes());
        }
        _ => {
            let places = exponent.unsigned_abs();
            let (whole, fraction) =
                10_u64.checked_pow(places).map_or((0, magnitude), |scale| (magnitude / scale, magnitude % scale));
            write_whole(out, whole << 1 | 1);
            write_fraction(out, fraction, places);
        }
    }
    if mantissa < 0 {
        out[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}

fn write_fraction(out: &mut Buffer, fraction: u64, places: u32) {
    let start = out.len();
    let mut pairs = if places.is_multiple_of(2) { fraction } else { fraction * 10 };
    for index in 0..places.div_ceil(2) {
        out.push((pairs % 100) as u8 * 2 + u8::from(index > 0));
        pairs /= 100;
    }
    out[start..].reverse();
}

#[inline]
fn write_text(out: &mut Buffer, text: &[u8]) {
    if text.is_empty() {
        return out.push(EMPTY);
    }
    out.push(TEXT);
    if text.iter().all(|&byte| byte > ESCAPE) {
        out.extend(text);
    } else {
        for &byte in text {
            if byte <= ESCAPE { out.extend(&[ESCAPE, byte + 1]) } else { out.push(byte) }
        }
    }
    out.push(0);
}

/// The start of a number: what to XOR its bytes with, its first byte, and how many bytes precede any fraction.
#[inline(always)]
fn number_layout(first: u8) -> (u8, u8, usize) {
    let mask = if first < SMALL { 0xff } else { 0 };
    let tag = first ^ mask;
    (mask, tag, if tag >= HUGE { 10 } else { 1 + usize::from(tag.saturating_sub(WIDE)) })
}

/// How many of `bytes` the first subscript takes.
#[inline(always)]
pub fn length(bytes: Span) -> usize {
    // A whole number that is not negative ends with an even byte.
    let (word, first) = (bytes.word(), (bytes.word() >> 56) as u8);
    let more = usize::from(first.saturating_sub(WIDE));
    if first >= SMALL && more < 8 && word >> (56 - 8 * more) & 1 == 0 && more < bytes.len() {
        return 1 + more;
    }
    let end = first_zero(bytes.window());
    if first == TEXT && end < SLACK.min(bytes.len()) { end + 1 } else { any_length(bytes.bytes()) }
}

/// Only a zero borrows when 1 is taken from each byte, and the lowest byte that does is the first of them.
#[inline(always)]
fn first_zero(window: &[u8; SLACK]) -> usize {
    let (bytes, ones) = (u128::from_le_bytes(*window), u128::MAX / 0xff);
    (bytes.wrapping_sub(ones) & !bytes & (0x80 * ones)).trailing_zeros() as usize / 8
}

#[inline(never)]
fn any_length(bytes: &[u8]) -> usize {
    let through = |from: usize, is_last: &dyn Fn(u8) -> bool| {
        bytes[from..].iter().position(|&byte| is_last(byte)).map_or(bytes.len(), |at| from + at + 1)
    };
    match bytes.first() {
        None => 0,
        Some(&EMPTY) => 1,
        Some(&TEXT) => through(1, &|byte| byte == 0),
        Some(&first) => {
            let (mask, tag, whole) = number_layout(first);
            let whole = whole.min(bytes.len());
            let has_fraction = tag < HUGE && (bytes[whole - 1] ^ mask) & 1 == 1;
            if has_fraction { through(whole, &|byte| (byte ^ mask) & 1 == 0) } else { whole }
        }
    }
}

/// The subscript that takes all of `bytes`.
#[inline(always)]
pub fn read(bytes: &[u8]) -> Value {
    split_short(bytes).map_or_else(|| read_any(bytes), |(whole, _)| whole)
}

/// The first subscript, and the bytes after it.
#[inline(always)]
pub fn split(bytes: &[u8]) -> (Value, &[u8]) {
    split_short(bytes).unwrap_or_else(|| {
        let (first, rest) = bytes.split_at(any_length(bytes));
        (read_any(first), rest)
    })
}

/// `split`, for a whole number of up to four bytes.
#[inline(always)]
fn split_short(bytes: &[u8]) -> Option<(Value, &[u8])> {
    let (doubled, rest) = match *bytes {
        [small @ SMALL..WIDE, ref rest @ ..] => (u32::from(small - SMALL), rest),
        [tag, middle, low, ref rest @ ..] if tag == WIDE + 2 => (u32::from_be_bytes([0, 0, middle, low]), rest),
        [tag, low, ref rest @ ..] if tag == WIDE + 1 => (low.into(), rest),
        [tag, high, middle, low, ref rest @ ..] if tag == WIDE + 3 => {
            (u32::from_be_bytes([0, high, middle, low]), rest)
        }
        _ => return None,
    };
    doubled.is_multiple_of(2).then(|| (Value::small_int((doubled / 2).into()), rest))
}

#[inline(never)]
fn read_any(bytes: &[u8]) -> Value {
    match *bytes {
        [] | [EMPTY] => Value::EMPTY,
        [TEXT, ref text @ .., _] => match Value::from_bytes(text) {
            plain if write_packed(&mut [0; SLACK], &plain).is_some() || !text.contains(&ESCAPE) => plain,
            _ => unescape(text),
        },
        [first, ..] => read_number(first, bytes),
    }
}

#[cold]
fn unescape(escaped: &[u8]) -> Value {
    let (mut text, mut bytes) = (Vec::with_capacity(escaped.len()), escaped.iter().copied());
    while let Some(byte) = bytes.next() {
        text.push(if byte == ESCAPE { bytes.next().unwrap_or(1).wrapping_sub(1) } else { byte });
    }
    Value::from_bytes(&text)
}

#[inline]
fn read_number(first: u8, bytes: &[u8]) -> Value {
    let (mask, tag, whole) = number_layout(first);
    let Some((whole, fraction)) = bytes.split_at_checked(whole) else { return Value::EMPTY };
    let word = match tag {
        ..WIDE => u64::from(tag - SMALL),
        _ => whole[1..].iter().fold(0, |word, byte| word << 8 | u64::from(byte ^ mask)),
    };
    let sign = if mask == 0 { 1 } else { -1 };
    let (magnitude, exponent) = match fraction {
        _ if tag >= HUGE => (i128::from(word), i32::from(whole[1] ^ mask) - PRECISION as i32),
        [] => return Value::from(sign * (word >> 1) as i64),
        _ => {
            let append =
                |digits: i128, byte: &u8| digits.saturating_mul(100).saturating_add(((byte ^ mask) >> 1).into());
            (fraction.iter().fold(i128::from(word >> 1), append), -2 * fraction.len() as i32)
        }
    };
    Number::new(i128::from(sign) * magnitude, exponent).map_or(Value::EMPTY, Value::from)
}

/// How many bytes GT.M's keys spend on the subscript that takes all of `bytes`.
pub fn length_in_gtm(bytes: &[u8]) -> usize {
    match read(bytes).as_number() {
        None => bytes.len().max(2),
        Some(Number { mantissa, .. }) => {
            let digits = mantissa.unsigned_abs().to_string().trim_end_matches('0').len();
            2 + digits.div_ceil(2) + usize::from(mantissa < 0)
        }
    }
}
