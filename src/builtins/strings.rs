//! The functions and operators that take strings apart by position, or compare them.

use super::{before, int_or, search};
use crate::error::Result;
use crate::value::{Digits, Value, zwr};

/// Calls `work` with the value held as a string. A number is converted out of line, so a string pays nothing.
#[inline(always)]
fn with_string<T>(value: &Value, work: impl FnOnce(&Value) -> T) -> T {
    #[inline(never)]
    fn with_number<T>(value: &Value, work: impl FnOnce(&Value) -> T) -> T {
        work(&value.to_string_form())
    }
    if value.is_number() { with_number(value, work) } else { work(value) }
}

/// Calls `work` with the value's bytes.
#[inline(always)]
fn with_text<T>(value: &Value, work: impl FnOnce(&[u8]) -> T) -> T {
    with_string(value, |string| work(string.bytes()))
}

/// The byte at a position, which counts from 1.
#[inline(always)]
pub fn byte_at(bytes: &[u8], position: i64) -> Option<u8> {
    bytes.get((position as usize).wrapping_sub(1)).copied()
}

/// `$EXTRACT(text,first,last)`.
#[inline(always)]
pub fn extract(text: &Value, first: i64, last: i64) -> Value {
    with_string(text, |text| extract_range(text, first, last))
}

#[inline(never)]
fn extract_range(text: &Value, first: i64, last: i64) -> Value {
    let range = |length: usize| {
        let end = length.min(last.max(0) as usize);
        before(first).min(end)..end
    };
    match text.long_bytes().map(|bytes| (bytes, range(bytes.len()))) {
        Some((bytes, range)) if range.len() >= size_of::<Value>() => text.substring(&bytes[range]),
        Some((_, range)) => text.slice(range),
        None => text.slice(range(text.string_length())),
    }
}

/// `text[part`.
#[inline]
pub fn contains(text: &Value, part: &Value) -> bool {
    find_after(text, part, 0).is_some()
}

/// The offset after the first `part` that lies wholly past the first `skipped` bytes of `text`.
#[inline(always)]
pub(super) fn find_after(text: &Value, part: &Value, skipped: usize) -> Option<usize> {
    #[inline(never)]
    fn in_general(text: &Value, part: &Value, skipped: usize) -> Option<usize> {
        let (mut text_digits, mut part_digits) = (Digits::new(), Digits::new());
        let (text, part) = (text.text(&mut text_digits), part.text(&mut part_digits));
        Some(skipped + search::find(text.get(skipped..).unwrap_or_default(), part)? + part.len())
    }
    let Some(places) = search::places_in_record(text, part) else { return in_general(text, part, skipped) };
    let ahead = places.unbounded_shr(skipped as u32);
    (ahead != 0).then(|| skipped + ahead.trailing_zeros() as usize + 1)
}

/// `left]right`.
#[inline]
pub fn follows(left: &Value, right: &Value) -> bool {
    match (left.short_order(), right.short_order()) {
        (Some(left), Some(right)) => left > right,
        _ if right.is_empty() => !left.is_empty(),
        _ => with_text(left, |left| with_text(right, |right| left > right)),
    }
}

/// `SET $EXTRACT(text,first,last)=new`, where `new` is held as a string. An undefined `text` counts as empty.
#[inline]
pub fn set_extract(text: &mut Value, first: i64, last: i64, new: Value) -> Result<()> {
    if last < first.max(1) {
        return Ok(());
    }
    if text.is_number() {
        *text = text.to_string_form();
    }
    let (length, kept) = (text.string_length(), before(first));
    if kept < length {
        return text.splice(kept..length.min(last as usize), new);
    }
    text.append_after(b' ', kept - length, new)
}

/// `$CHAR(code,...)`. A code that is not a byte gives nothing.
pub(super) fn char(codes: &[&Value]) -> Result<Value> {
    /// Up to 15 codes.
    #[inline(always)]
    fn short(codes: &[&Value]) -> Result<Value> {
        let (mut bytes, mut length) = (0, 0);
        for code in codes.iter().rev() {
            if let Ok(byte) = u8::try_from(code.to_int()?) {
                (bytes, length) = (bytes << 8 | u128::from(byte), length + 1);
            }
        }
        Ok(Value::from_low_bytes(bytes, length))
    }
    #[inline(never)]
    fn several(codes: &[&Value]) -> Result<Value> {
        let (first, rest) = codes.split_at(codes.len().min(15));
        rest.chunks(15).try_fold(short(first)?, |text, codes| Ok(text.joined(short(codes)?)))
    }
    match codes {
        [code] if let Some(code @ 0..256) = code.as_int() => Ok(Value::from_byte(code as u8)),
        _ => several(codes),
    }
}

/// `$FIND(text,part[,from])`.
pub(super) fn find(arguments: &[&Value]) -> Result<Value> {
    let skipped = before(int_or(arguments, 2, 1)?.min(i32::MAX.into()));
    Ok(Value::small_int(find_after(arguments[0], arguments[1], skipped).map_or(0, |after| after as i64 + 1)))
}

/// `$REVERSE(text)`.
pub(super) fn reverse(arguments: &[&Value]) -> Result<Value> {
    #[inline(never)]
    fn long(text: &[u8]) -> Value {
        Value::filled(text.len(), 0, |out| out.iter_mut().zip(text.iter().rev()).for_each(|(to, &from)| *to = from))
    }
    Ok(with_string(arguments[0], |text| text.reversed_short().unwrap_or_else(|| long(text.bytes()))))
}

/// `$ZSUBSTR(text,first[,length])`.
pub(super) fn zsubstr(arguments: &[&Value]) -> Result<Value> {
    let first = arguments[1].to_int()?.max(1);
    let last = (first - 1).saturating_add(int_or(arguments, 2, i64::MAX)?);
    Ok(with_string(arguments[0], |text| extract_range(text, first, last)))
}

/// `$ZWIDTH(text)`: control characters take no column.
pub(super) fn zwidth(arguments: &[&Value]) -> Result<Value> {
    // A sum that fits a byte is vectorised sixteen wide.
    let count = |part: &[u8]| part.iter().fold(0_u8, |count, &byte| count.wrapping_add(zwr::is_graphic(byte).into()));
    Ok(with_text(arguments[0], |text| text.chunks(224).map(|part| usize::from(count(part))).sum::<usize>()).into())
}
