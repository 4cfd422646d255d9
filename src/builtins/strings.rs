//! The functions and operators that take strings apart by position, or compare them.

use super::{before, build, int_or, search};
use crate::error::Result;
use crate::value::{Digits, Value, check_length, zwr};

/// Calls `work` with the value's bytes. Room for a number's digits is made out of line, so a string pays nothing.
#[inline(always)]
fn with_text<T>(value: &Value, work: impl FnOnce(&[u8]) -> T) -> T {
    #[inline(never)]
    fn with_digits<T>(value: &Value, work: impl FnOnce(&[u8]) -> T) -> T {
        work(value.text(&mut Digits::new()))
    }
    match value.as_bytes() {
        Some(bytes) => work(bytes),
        None => with_digits(value, work),
    }
}

/// `$LENGTH(text)`.
#[inline]
pub fn length(text: &Value) -> i64 {
    with_text(text, |bytes| bytes.len() as i64)
}

/// `$ASCII(text,position)`.
#[inline]
pub fn ascii(text: &Value, position: i64) -> i64 {
    with_text(text, |bytes| bytes.get((position as usize).wrapping_sub(1)).map_or(-1, |&byte| byte.into()))
}

/// `$EXTRACT(text,first,last)`.
#[inline]
pub fn extract(text: &Value, first: i64, last: i64) -> Value {
    with_text(text, |bytes| match bytes.get(before(first)..bytes.len().min(last.max(0) as usize)) {
        Some(&[byte]) => Value::from_byte(byte),
        Some(part) => text.substring(part),
        None => Value::EMPTY,
    })
}

/// `text[part`.
#[inline]
pub fn contains(text: &Value, part: &Value) -> bool {
    with_text(text, |text| with_text(part, |part| search::find(text, part).is_some()))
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

/// The value after `SET $EXTRACT(old,first,last)=new`, or `None` if the variable is left untouched.
/// An undefined `old` counts as empty.
pub fn set_extract(old: &Value, first: i64, last: i64, new: &Value) -> Result<Option<Value>> {
    if last < first.max(1) {
        return Ok(None);
    }
    let (mut old_digits, mut new_digits) = (Digits::new(), Digits::new());
    let (bytes, inserted, kept) = (old.text(&mut old_digits), new.text(&mut new_digits), before(first));
    let after = bytes.get(last as usize..).unwrap_or_default();
    check_length(kept + inserted.len() + after.len())?;
    Ok(Some(match kept.checked_sub(bytes.len()) {
        None => Value::from_parts(&[&bytes[..kept], inserted, after]),
        Some(0) => old.concat(inserted)?,
        Some(gap) => with_text(&build(gap, |blanks| blanks.len())?, |blanks| old.concat(blanks))?.concat(inserted)?,
    }))
}

/// `$CHAR(code,...)`. A code that is not a byte gives nothing.
pub(super) fn char(codes: &[&Value]) -> Result<Value> {
    codes.iter().try_fold(Value::EMPTY, |text, code| match u8::try_from(code.to_int()?) {
        Ok(byte) => text.concat_short(&Value::from_byte(byte)).map_or_else(|| text.concat(&[byte]), Ok),
        Err(_) => Ok(text),
    })
}

/// `$FIND(text,part[,from])`.
pub(super) fn find(arguments: &[&Value]) -> Result<Value> {
    let skipped = before(int_or(arguments, 2, 1)?.min(i32::MAX.into()));
    let after = with_text(arguments[0], |text| {
        with_text(arguments[1], |part| {
            search::find(text.get(skipped..).unwrap_or_default(), part).map(|place| skipped + place + part.len() + 1)
        })
    });
    Ok(after.unwrap_or(0).into())
}

/// `$REVERSE(text)`.
pub(super) fn reverse(arguments: &[&Value]) -> Result<Value> {
    with_text(arguments[0], |text| {
        build(text.len(), |reversed| {
            reversed.iter_mut().zip(text.iter().rev()).for_each(|(to, &from)| *to = from);
            text.len()
        })
    })
}

/// `$ZSUBSTR(text,first[,length])`.
pub(super) fn zsubstr(arguments: &[&Value]) -> Result<Value> {
    let first = arguments[1].to_int()?.max(1);
    Ok(extract(arguments[0], first, (first - 1).saturating_add(int_or(arguments, 2, i64::MAX)?)))
}

/// `$ZWIDTH(text)`: control characters take no column.
pub(super) fn zwidth(arguments: &[&Value]) -> Result<Value> {
    Ok(with_text(arguments[0], |text| text.iter().filter(|&&byte| zwr::is_graphic(byte)).count()).into())
}
