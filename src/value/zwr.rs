//! M's literal notation, as ZWRITE, `$ZWRITE`, `$NAME` and `$QUERY` all write it: `^g(1,"a""b"_$C(9))`.
//!
//! What is written is a valid M expression on one line, and parses back to an equal value.

use wide::u8x16;

use super::{MAX_NAME, MAX_STRING, MAX_SUBSCRIPTS, Number, Value, leading_natural};

/// The most codes in one `$C()`, which is the most arguments that GT.M compiles.
const MAX_CODES: usize = 256;

/// One load is quicker than three tests of a range.
static IS_ALPHANUMERIC: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = (byte as u8).is_ascii_alphanumeric();
        byte += 1;
    }
    table
};

/// Whether the byte stands between quotes. The others are control characters, with or without the high bit.
#[inline(always)]
pub fn is_graphic(byte: u8) -> bool {
    matches!(byte & 0x7f, b' '..=b'~')
}

#[inline]
pub fn write_value(out: &mut Vec<u8>, value: &Value) {
    match value.packed() {
        Some((bytes, length)) if is_plain_word(bytes, length) => {
            let end = out.len() + 1 + length;
            out.extend_from_slice(&(bytes << 8 | u128::from(b'"')).to_le_bytes());
            out.truncate(end);
            out.push(b'"');
        }
        _ if value.canonical_number().is_some() => value.to_string_form().append_to(out),
        _ => write_string(out, value, value.bytes()),
    }
}

/// Whether a short string is certain to be no number, and can stand between quotes as it is.
#[inline(always)]
fn is_plain_word(bytes: u128, length: usize) -> bool {
    let block = u8x16::from_array((bytes << 8).to_le_bytes());
    // Adding 1 takes DEL round to 0, next to the other controls.
    let controls = ((block + u8x16::splat(1)) & u8x16::splat(0x7f)).simd_le(u8x16::splat(b' '));
    let awkward = (controls | block.simd_eq(u8x16::splat(b'"'))).to_bitmask() >> 1;
    awkward & !(u32::MAX << length) == 0 && !Number::may_begin_with(bytes as u8)
}

/// Writes `(1,"a")`, or nothing if there are no subscripts.
pub fn write_subscripts<'a>(out: &mut Vec<u8>, subscripts: impl IntoIterator<Item = &'a Value>) {
    let mut separator = b'(';
    for subscript in subscripts {
        out.push(separator);
        write_value(out, subscript);
        separator = b',';
    }
    if separator == b',' {
        out.push(b')');
    }
}

#[inline(never)]
fn write_string(out: &mut Vec<u8>, value: &Value, text: &[u8]) {
    // Without an early exit this test is vectorised, and nearly every string passes it.
    if text.iter().fold(true, |plain, &byte| plain & is_graphic(byte) & (byte != b'"')) {
        out.reserve(text.len() + size_of::<Value>() + 2);
        out.push(b'"');
        value.append_to(out);
        out.push(b'"');
        return;
    }
    for run in text.chunk_by(|&left, &right| is_graphic(left) == is_graphic(right)) {
        if is_graphic(run[0]) {
            write_quoted(out, run);
        } else {
            run.chunks(MAX_CODES).for_each(|codes| write_codes(out, codes));
        }
    }
    out.pop();
}

/// Writes `"text"_`.
fn write_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for part in text.split_inclusive(|&byte| byte == b'"') {
        out.extend_from_slice(part);
        if part.ends_with(b"\"") {
            out.push(b'"');
        }
    }
    out.extend_from_slice(b"\"_");
}

/// Writes `$C(1,2)_`.
fn write_codes(out: &mut Vec<u8>, codes: &[u8]) {
    out.extend_from_slice(b"$C(");
    for &code in codes {
        out.extend_from_slice(itoa::Buffer::new().format(code).as_bytes());
        out.push(b',');
    }
    out.pop();
    out.extend_from_slice(b")_");
}

/// The canonical number, or the strings and `$C()` joined by `_`, at the start of `text`; and the rest.
#[inline(never)]
pub fn parse_value(text: &[u8]) -> Option<(Value, &[u8])> {
    match text {
        _ if let Some((string, rest)) = parse_plain(text) => Some((Value::from_bytes(string), rest)),
        [b'"' | b'$', ..] => parse_joined(text),
        _ => Number::canonical_start(text).map(|(number, rest)| (number.into(), rest)),
    }
}

/// A string in quotes that has none inside and is not joined to more.
#[inline(always)]
fn parse_plain(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (string, rest) = split_at_quote(text.strip_prefix(b"\"")?)?;
    (!matches!(rest, [b'"' | b'_', ..]) && string.len() <= MAX_STRING).then_some((string, rest))
}

/// What comes before and after the first quote.
#[inline(always)]
fn split_at_quote(text: &[u8]) -> Option<(&[u8], &[u8])> {
    // Most strings end sooner than `memchr` would repay its call.
    let near = text[..text.len().min(16)].iter().position(|&byte| byte == b'"');
    let at = near.or_else(|| memchr::memchr(b'"', text))?;
    Some((&text[..at], &text[at + 1..]))
}

/// A natural number of up to 18 digits that is a whole subscript.
#[inline(always)]
fn parse_natural(text: &[u8]) -> Option<(i64, &[u8])> {
    leading_natural(text).filter(|(_, rest)| matches!(rest, [b',' | b')', ..]))
}

#[inline(never)]
fn parse_joined(mut text: &[u8]) -> Option<(Value, &[u8])> {
    let mut string = Vec::with_capacity(text.len().min(256));
    loop {
        text = match text {
            [b'"', inside @ ..] => parse_quoted(inside, &mut string)?,
            [b'$', call @ ..] => parse_codes(call, &mut string)?,
            _ => return None,
        };
        match text {
            _ if string.len() > MAX_STRING => return None,
            [b'_', rest @ ..] => text = rest,
            _ => return Some((Value::from_bytes(&string), text)),
        }
    }
}

/// Appends the string whose opening quote came just before `text`, and gives the rest.
fn parse_quoted<'t>(mut text: &'t [u8], string: &mut Vec<u8>) -> Option<&'t [u8]> {
    loop {
        let (part, rest) = split_at_quote(text)?;
        string.extend_from_slice(part);
        let [b'"', more @ ..] = rest else { return Some(rest) };
        string.push(b'"');
        text = more;
    }
}

/// Appends the bytes of the `C(1,2)` at the start of `text`, and gives the rest.
fn parse_codes<'t>(text: &'t [u8], string: &mut Vec<u8>) -> Option<&'t [u8]> {
    let (name, text) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
    ["C", "CHAR", "ZCH", "ZCHAR"].iter().find(|known| name.eq_ignore_ascii_case(known.as_bytes()))?;
    let mut text = text.strip_prefix(b"(")?;
    loop {
        let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        string.push(str::from_utf8(digits).ok()?.parse().ok()?);
        match rest {
            [b',', more @ ..] => text = more,
            [b')', rest @ ..] => return Some(rest),
            _ => return None,
        }
    }
}

/// The local or global name at the start of `text`, with its `^` and cut to the length that counts; and what follows
/// its literal subscripts, which are pushed as they are written (`"1"` stays a string). A failure pushes nothing.
#[inline]
pub fn parse_reference<'t>(text: &'t [u8], subscripts: &mut Vec<Value>) -> Option<(&'t [u8], &'t [u8])> {
    let (name, rest) = parse_name(text)?;
    let before = subscripts.len();
    let rest = parse_subscripts(rest, |subscript| subscripts.push(subscript.into_value()));
    if rest.is_none() {
        subscripts.truncate(before);
    }
    Some((&name[..name.len().min(MAX_NAME + usize::from(name.starts_with(b"^")))], rest?))
}

/// The local or global name at the start of `text`, with its `^` and however long; and the rest.
#[inline(always)]
pub fn parse_name(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let caret = usize::from(text.starts_with(b"^"));
    let [b'%' | b'A'..=b'Z' | b'a'..=b'z', more @ ..] = &text[caret..] else { return None };
    Some(text.split_at(caret + 1 + more.iter().take_while(|&&byte| IS_ALPHANUMERIC[usize::from(byte)]).count()))
}

/// A subscript as it was read. One that is only passed over costs no value.
pub enum Literal<'t> {
    Natural(i64),
    Plain(&'t [u8]),
    Other(Value),
}

impl Literal<'_> {
    #[inline(always)]
    pub fn into_value(self) -> Value {
        match self {
            Literal::Natural(natural) => Value::small_int(natural),
            Literal::Plain(string) => Value::from_bytes(string),
            Literal::Other(value) => value,
        }
    }
}

/// Gives `take` each of the literal subscripts, if any, at the start of `text`; and gives the rest.
#[inline(always)]
pub fn parse_subscripts(text: &[u8], mut take: impl FnMut(Literal)) -> Option<&[u8]> {
    let Some(mut text) = text.strip_prefix(b"(") else { return Some(text) };
    for _ in 0..MAX_SUBSCRIPTS {
        let rest = if let Some((natural, rest)) = parse_natural(text) {
            take(Literal::Natural(natural));
            rest
        } else if let Some((string, rest)) = parse_plain(text) {
            take(Literal::Plain(string));
            rest
        } else {
            let (value, rest) = parse_value(text)?;
            take(Literal::Other(value));
            rest
        };
        match rest {
            [b',', more @ ..] => text = more,
            [b')', rest @ ..] => return Some(rest),
            _ => break,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(text: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        write_value(&mut out, &Value::from_bytes(text));
        out
    }

    #[test]
    fn only_canonical_numbers_go_unquoted_and_only_controls_become_codes() {
        assert_eq!(written(b""), br#""""#);
        assert_eq!(written(b"-.5"), b"-.5");
        assert_eq!(written(b"1.0"), br#""1.0""#);
        assert_eq!(written(b"\"a\x01\""), br#""""a"_$C(1)_"""""#);
        assert_eq!(written(b"\x7f\x9f\xa0\xfe\xff"), b"$C(127,159)_\"\xa0\xfe\"_$C(255)");
        assert!(written(&[1; 257]).ends_with(b",1)_$C(1)"));
    }

    #[test]
    fn what_is_written_parses_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: Vec<u8> = (0..random.usize(..7)).map(|_| random.choice(*b"\"\0\xff_$a-.019").unwrap()).collect();
            let line = [&written(&text), &b"=rest"[..]].concat();
            assert_eq!(parse_value(&line), Some((Value::from_bytes(&text), &b"=rest"[..])));
        }
    }

    #[test]
    fn a_reference_gives_its_name_subscripts_and_rest() {
        let mut subscripts = Vec::new();
        let parsed = parse_reference(br#"^%g1(1,-2.5,"a"_$char(66))=3"#, &mut subscripts);
        assert_eq!(parsed, Some((&b"^%g1"[..], &b"=3"[..])));
        let mut out = Vec::new();
        write_subscripts(&mut out, &subscripts);
        assert_eq!(out, br#"(1,-2.5,"aB")"#);
        assert_eq!(parse_reference(&[b'a'; 40], &mut subscripts), Some((&[b'a'; 31][..], &b""[..])));
    }

    #[test]
    fn anything_but_literals_is_refused_and_pushes_nothing() {
        let too_deep = format!("a({}1)", "1,".repeat(MAX_SUBSCRIPTS));
        for text in ["", "^", "^(1)", "1a", "a(", "a()", "a(1,x)", "a(01)", "a(1E2)", "a(\"b)", "a($C(256))", &too_deep]
        {
            let mut subscripts = Vec::new();
            assert_eq!(parse_reference(text.as_bytes(), &mut subscripts), None, "{text}");
            assert!(subscripts.is_empty());
        }
    }
}
