//! The `$ZBIT` functions. A bit string's first byte counts the unused bits of its last; the bits follow, high first.

use super::{before, int_or};
use crate::error::{Code, Error, Result};
use crate::value::Value;

/// The longest that GT.M's `$ZBITSTR` makes.
const MAX_BITS: i64 = 253_952;

struct Bits<'v> {
    value: &'v Value,
    bytes: &'v [u8],
    length: usize,
}

impl<'v> Bits<'v> {
    #[inline(always)]
    fn of(value: &'v Value) -> Result<Bits<'v>> {
        #[cold]
        fn malformed() -> Error {
            Error::new(Code::INVBITSTR, "a bit string must begin with a byte from 0 to 7")
        }
        match value.bytes() {
            [unused @ ..8, bytes @ ..] => {
                Ok(Bits { value, bytes, length: (bytes.len() * 8).saturating_sub(usize::from(*unused)) })
            }
            _ => Err(malformed()),
        }
    }

    /// The index of the byte that holds this position, and the bit's mask.
    #[inline(always)]
    fn locate(&self, position: &Value) -> Result<(usize, u8)> {
        let index = (position.to_int()? as usize).wrapping_sub(1);
        if index >= self.length {
            return Err(no_such_bit(self.length, position));
        }
        Ok((index / 8, 0x80 >> (index % 8)))
    }
}

#[cold]
fn no_such_bit(length: usize, position: &Value) -> Error {
    Error::new(Code::INVBITPOS, format!("a string of {length} bits has no bit {position}"))
}

/// Which bits of the byte at `index` are among the first `length`.
fn used(length: usize, index: usize) -> u8 {
    (0xff00_u16 >> length.saturating_sub(index * 8).min(8)) as u8
}

/// The first byte of a string of `length` bits.
fn header(length: usize) -> u8 {
    (length.wrapping_neg() % 8) as u8
}

/// A string of `length` bits, whose bytes `combine` makes from those of two others. One that is too short counts as
/// ending in zeros; the other is not.
#[inline(always)]
fn combined(length: usize, left: &Bits, right: &Bits, combine: impl Fn(u128, u128) -> u128) -> Value {
    match (left.value.packed(), right.value.packed()) {
        (Some((left, _)), Some((right, _))) => {
            Value::from_low_bytes(combine(left, right) & !0xff | u128::from(header(length)), 1 + length.div_ceil(8))
        }
        _ => combined_long(length, left.bytes, right.bytes, combine),
    }
}

#[inline(never)]
fn combined_long(length: usize, left: &[u8], right: &[u8], combine: impl Fn(u128, u128) -> u128) -> Value {
    let size = length.div_ceil(8);
    let (longer, shorter) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    Value::filled(1 + size, 0, |out| {
        out[0] = header(length);
        let shared = size.min(shorter.len());
        out[1..=shared].copy_from_slice(&shorter[..shared]);
        out[1..].iter_mut().zip(longer).for_each(|(to, &from)| *to = combine(from.into(), (*to).into()) as u8);
    })
}

/// A string of `length` bits, with zeros in the unused bits of its last byte.
#[inline(always)]
fn with_unused_cleared(bits: Value, length: usize) -> Result<Value> {
    let size = length.div_ceil(8);
    match bits.as_bytes() {
        Some(&[_, .., last]) if !length.is_multiple_of(8) => {
            bits.spliced(size..size + 1, Value::from_byte(last & used(length, size - 1)))
        }
        _ => Ok(bits),
    }
}

/// A byte of ones for a true value, else of zeros.
fn spread(truth: i64) -> u8 {
    if truth == 0 { 0 } else { 0xff }
}

/// `$ZBITSTR(length[,truth])`.
pub(super) fn filled(arguments: &[&Value]) -> Result<Value> {
    let (length, fill) = (arguments[0].to_int()?, spread(int_or(arguments, 1, 0)?));
    if !(1..=MAX_BITS).contains(&length) {
        return Err(Error::new(Code::INVBITLEN, format!("$ZBITSTR makes 1 to {MAX_BITS} bits, not {length}")));
    }
    let length = length as usize;
    with_unused_cleared(Value::from_byte(header(length)).joined(Value::repeated(fill, length.div_ceil(8))), length)
}

/// `$ZBITLEN(bits)`.
pub(super) fn length(arguments: &[&Value]) -> Result<Value> {
    Ok(Value::small_int(Bits::of(arguments[0])?.length as i64))
}

/// `$ZBITCOUNT(bits)`.
pub(super) fn count(arguments: &[&Value]) -> Result<Value> {
    let bits = Bits::of(arguments[0])?;
    let Some((last, full)) = bits.bytes.split_last() else { return Ok(Value::small_int(0)) };
    let ones =
        full.iter().map(|byte| byte.count_ones()).sum::<u32>() + (last & used(bits.length, full.len())).count_ones();
    Ok(Value::small_int(ones.into()))
}

/// `$ZBITGET(bits,position)`.
pub(super) fn get(arguments: &[&Value]) -> Result<Value> {
    let bits = Bits::of(arguments[0])?;
    let (index, mask) = bits.locate(arguments[1])?;
    Ok((bits.bytes[index] & mask != 0).into())
}

/// `$ZBITSET(bits,position,truth)`.
pub(super) fn set(arguments: &[&Value]) -> Result<Value> {
    let bits = Bits::of(arguments[0])?;
    let (index, mask) = bits.locate(arguments[1])?;
    let change = (bits.bytes[index] ^ spread(arguments[2].to_int()?)) & mask;
    #[inline(never)]
    fn long(bits: &Value, at: usize, change: u8) -> Result<Value> {
        bits.spliced(at..at + 1, Value::from_byte(bits.bytes()[at] ^ change))
    }
    match bits.value.packed() {
        Some((bytes, length)) => Ok(Value::from_low_bytes(bytes ^ u128::from(change) << (8 * (index + 1)), length)),
        None => long(bits.value, index + 1, change),
    }
}

/// `$ZBITFIND(bits,truth[,from])`: the position after the bit that is found, or 0.
pub(super) fn find(arguments: &[&Value]) -> Result<Value> {
    let bits = Bits::of(arguments[0])?;
    let (unwanted, skipped) = (!spread(arguments[1].to_int()?), before(int_or(arguments, 2, 1)?));
    let mut ahead = 0xff >> (skipped % 8);
    let found = bits.bytes.iter().enumerate().skip(skipped / 8).find_map(|(index, byte)| {
        let wanted = (byte ^ unwanted) & std::mem::replace(&mut ahead, 0xff);
        (wanted != 0).then(|| index * 8 + wanted.leading_zeros() as usize)
    });
    Ok(found.filter(|&index| index < bits.length).map_or(0, |index| index + 2).into())
}

/// `$ZBITNOT(bits)`.
pub(super) fn not(arguments: &[&Value]) -> Result<Value> {
    let bits = Bits::of(arguments[0])?;
    Ok(combined(bits.length, &bits, &bits, |bits, _| !bits))
}

/// `$ZBITAND` or `$ZBITOR`. Either keeps the header that two strings of one length share.
#[inline(always)]
fn merged(
    arguments: &[&Value],
    length: impl Fn(usize, usize) -> usize,
    combine: impl Fn(u128, u128) -> u128,
) -> Result<Value> {
    if let (Some((right, size @ 2..)), Some((left, left_size))) = (arguments[1].packed(), arguments[0].packed())
        && (left_size, left as u8) == (size, right as u8)
        && (left as u8) < 8
    {
        return Ok(Value::from_low_bytes(combine(left, right), size));
    }
    let (left, right) = (Bits::of(arguments[0])?, Bits::of(arguments[1])?);
    Ok(combined(length(left.length, right.length), &left, &right, combine))
}

/// `$ZBITAND(bits,bits)`: as long as the shorter.
pub(super) fn and(arguments: &[&Value]) -> Result<Value> {
    merged(arguments, usize::min, |left, right| left & right)
}

/// `$ZBITOR(bits,bits)`: as long as the longer.
pub(super) fn or(arguments: &[&Value]) -> Result<Value> {
    merged(arguments, usize::max, |left, right| left | right)
}

/// `$ZBITXOR(bits,bits)`: as long as the shorter. In GT.M it alone of the three clears the unused bits.
pub(super) fn xor(arguments: &[&Value]) -> Result<Value> {
    let (left, right) = (Bits::of(arguments[0])?, Bits::of(arguments[1])?);
    let length = left.length.min(right.length);
    with_unused_cleared(combined(length, &left, &right, |left, right| left ^ right), length)
}
