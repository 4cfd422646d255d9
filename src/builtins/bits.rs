//! The `$ZBIT` functions. A bit string's first byte counts the unused bits of its last; the bits follow, high first.

use super::{before, build, int_or};
use crate::error::{Code, Error, Result};
use crate::value::Value;

/// The longest that GT.M's `$ZBITSTR` makes.
const MAX_BITS: i64 = 253_952;

struct Bits<'v> {
    bytes: &'v [u8],
    length: usize,
}

impl<'v> Bits<'v> {
    fn of(value: &'v Value) -> Result<Bits<'v>> {
        match value.as_bytes() {
            Some([unused @ ..8, bytes @ ..]) => {
                Ok(Bits { bytes, length: (bytes.len() * 8).saturating_sub(usize::from(*unused)) })
            }
            _ => Err(Error::new(Code::INVBITSTR, "a bit string must begin with a byte from 0 to 7")),
        }
    }

    /// The index of the byte that holds this position, and the bit's mask.
    fn locate(&self, position: &Value) -> Result<(usize, u8)> {
        let index = (position.to_int()? as usize).wrapping_sub(1);
        if index >= self.length {
            return Err(Error::new(Code::INVBITPOS, format!("a string of {} bits has no bit {position}", self.length)));
        }
        Ok((index / 8, 0x80 >> (index % 8)))
    }
}

/// Which bits of the byte at `index` are among the first `length`.
fn used(length: usize, index: usize) -> u8 {
    (0xff00_u16 >> length.saturating_sub(index * 8).min(8)) as u8
}

/// A string of `length` bits, from the byte at each index.
fn bit_string(length: usize, byte: impl Fn(usize) -> u8) -> Result<Value> {
    build(1 + length.div_ceil(8), |out| {
        out[0] = (length.next_multiple_of(8) - length) as u8;
        out[1..].iter_mut().enumerate().for_each(|(index, to)| *to = byte(index));
        out.len()
    })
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
    bit_string(length as usize, |index| fill & used(length as usize, index))
}

/// `$ZBITLEN(bits)`.
pub(super) fn length(arguments: &[&Value]) -> Result<Value> {
    Ok(Bits::of(arguments[0])?.length.into())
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
    let unused = (bits.bytes.len() * 8 - bits.length) as u8;
    let byte = bits.bytes[index] & !mask | spread(arguments[2].to_int()?) & mask;
    Ok(Value::from_parts(&[&[unused], &bits.bytes[..index], &[byte], &bits.bytes[index + 1..]]))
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
    bit_string(bits.length, |index| !bits.bytes[index])
}

/// `$ZBITAND(bits,bits)`: as long as the shorter.
pub(super) fn and(arguments: &[&Value]) -> Result<Value> {
    let (left, right) = (Bits::of(arguments[0])?, Bits::of(arguments[1])?);
    bit_string(left.length.min(right.length), |index| left.bytes[index] & right.bytes[index])
}

/// `$ZBITOR(bits,bits)`: as long as the longer.
pub(super) fn or(arguments: &[&Value]) -> Result<Value> {
    let (left, right) = (Bits::of(arguments[0])?, Bits::of(arguments[1])?);
    let byte = |bits: &Bits, index| bits.bytes.get(index).copied().unwrap_or(0);
    bit_string(left.length.max(right.length), |index| byte(&left, index) | byte(&right, index))
}

/// `$ZBITXOR(bits,bits)`: as long as the shorter. In GT.M it alone of the three clears the unused bits.
pub(super) fn xor(arguments: &[&Value]) -> Result<Value> {
    let (left, right) = (Bits::of(arguments[0])?, Bits::of(arguments[1])?);
    let length = left.length.min(right.length);
    bit_string(length, |index| (left.bytes[index] ^ right.bytes[index]) & used(length, index))
}
