//! The functions that read and write M's literal notation: `$QLENGTH`, `$QSUBSCRIPT` and `$ZWRITE`.

use super::int_or;
use crate::error::{Code, Error, Result};
use crate::value::{Digits, Value, check_length, zwr};

/// What comes before the subscripts in a name as `$NAME` gives it.
struct Reference<'t> {
    environment: Value,
    caret: &'t [u8],
    /// In full, however long.
    name: &'t [u8],
}

impl<'t> Reference<'t> {
    /// Each subscript goes to `take`.
    #[inline(always)]
    fn parse(text: &'t [u8], take: impl FnMut(zwr::Literal)) -> Option<Reference<'t>> {
        let (caret, text) = text.split_at(usize::from(text.starts_with(b"^")));
        let (environment, text) = match (caret, text) {
            (b"^", [b'|', inside @ ..]) => parse_environment(inside, b"|")?,
            (b"^", [b'[', inside @ ..]) => parse_environment(inside, b"]")?,
            _ => (Value::EMPTY, text),
        };
        let (name, rest) = zwr::parse_name(text)?;
        let rest = zwr::parse_subscripts(rest, take)?;
        (rest.is_empty() && !name.starts_with(b"^")).then_some(Reference { environment, caret, name })
    }

    #[inline(always)]
    fn of(value: &'t Value, take: impl FnMut(zwr::Literal)) -> Result<Reference<'t>> {
        #[cold]
        fn malformed(value: &Value) -> Error {
            Error::new(Code::NOCANONICNAME, format!("{value:?} is not a variable's name with literal subscripts"))
        }
        match Reference::parse(value.bytes(), take) {
            Some(reference) => Ok(reference),
            None => Err(malformed(value)),
        }
    }
}

/// The first of one or two literals, and what follows `close`.
#[cold]
fn parse_environment<'t>(text: &'t [u8], close: &[u8]) -> Option<(Value, &'t [u8])> {
    let (environment, mut rest) = zwr::parse_value(text)?;
    if let [b',', second @ ..] = rest {
        rest = zwr::parse_value(second)?.1;
    }
    Some((environment, rest.strip_prefix(close)?))
}

/// `$QLENGTH(name)`.
pub(super) fn qlength(arguments: &[&Value]) -> Result<Value> {
    let mut count = 0;
    Reference::of(arguments[0], |_| count += 1)?;
    Ok(Value::small_int(count))
}

/// `$QSUBSCRIPT(name,position)`.
pub(super) fn qsubscript(arguments: &[&Value]) -> Result<Value> {
    let position = arguments[1].to_int()?;
    if position < -1 {
        return Err(Error::new(Code::NOSUBSCRIPT, format!("$QSUBSCRIPT counts from -1, so has no part {position}")));
    }
    let (mut count, mut wanted) = (0, Value::EMPTY);
    let reference = Reference::of(arguments[0], |subscript| {
        count += 1;
        if count == position {
            wanted = subscript.into_value();
        }
    })?;
    Ok(match position {
        -1 => reference.environment,
        0 => Value::from_parts(&[reference.caret, reference.name]),
        _ => wanted,
    })
}

/// `$ZWRITE(value[,back])`. Going back, text that is not in the notation gives "".
pub(super) fn zwrite(arguments: &[&Value]) -> Result<Value> {
    if int_or(arguments, 1, 0)? == 0 {
        let mut literal = Vec::new();
        zwr::write_value(&mut literal, arguments[0]);
        check_length(literal.len())?;
        return Ok(Value::from_bytes(&literal));
    }
    let mut digits = Digits::new();
    let text = arguments[0].text(&mut digits);
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    Ok(match zwr::parse_value(text) {
        Some((value, b"")) => value,
        _ if unsigned.splitn(2, |&byte| byte == b'.').flatten().all(u8::is_ascii_digit) => arguments[0].clone(),
        _ => Value::EMPTY,
    })
}
