//! `$JUSTIFY`, `$FNUMBER` and `$RANDOM`.

use crate::error::{Code, Error, Result};
use crate::value::{Figure, MAX_STRING, Value, check_length};

#[inline(always)]
fn rounded(value: &Value, places: &Value) -> Result<Figure> {
    #[cold]
    fn negative(places: i64) -> Error {
        Error::new(Code::JUSTFRACT, format!("a number cannot have {places} decimal places"))
    }
    match (value.to_number()?, places.to_int()?) {
        (number, places @ 0..) => Ok(Figure::rounded(number, places.min(MAX_STRING as i64) as i32)),
        (_, places) => Err(negative(places)),
    }
}

/// `$JUSTIFY(value,width)`.
pub(super) fn justify(arguments: &[&Value]) -> Result<Value> {
    #[inline(never)]
    fn in_general(text: &Value, width: &Value) -> Result<Value> {
        let width = width.to_int()?.max(0) as usize;
        check_length(width)?;
        Ok(text.to_string_form().justified(width))
    }
    match arguments[1].as_int().map(|width| width as usize) {
        Some(width @ ..=MAX_STRING) if arguments[0].packed().is_some() => Ok(arguments[0].justified(width)),
        _ => in_general(arguments[0], arguments[1]),
    }
}

/// By far the commonest figure: a number with two places. The code for it is short and calls nothing.
#[inline(always)]
fn in_cents(value: &Value, places: &Value) -> Option<Figure> {
    let 2 = places.as_int()? else { return None };
    Figure::in_cents(value.as_number()?)
}

/// `$JUSTIFY(value,width,places)`.
pub(super) fn justify_number(arguments: &[&Value]) -> Result<Value> {
    let (places, width, value) = (arguments[2], arguments[1], arguments[0]);
    #[inline(never)]
    fn in_general(value: &Value, width: &Value, places: &Value) -> Result<Value> {
        let width = width.to_int()?.max(0) as usize;
        let figure = rounded(value, places)?;
        match figure.as_canonical() {
            Some(number) if width <= 1 => Ok(number.into()),
            _ => figure.to_value(minus(figure), None, width),
        }
    }
    if let Some(width @ 0..16) = width.as_int()
        && let Some(figure) = in_cents(value, places)
        && let Some(result) = quickly_justified(figure, width as usize)
    {
        return Ok(result);
    }
    in_general(value, width, places)
}

#[inline(always)]
fn quickly_justified(figure: Figure, width: usize) -> Option<Value> {
    match width {
        ..=1 if let Some(number) = figure.as_canonical() => Some(number.into()),
        _ => figure.to_word(width),
    }
}

#[inline(always)]
fn minus(figure: Figure) -> Option<u8> {
    (figure.sign() < 0).then_some(b'-')
}

const GROUPED: u8 = 1;
const PLUS: u8 = 2;
const NO_MINUS: u8 = 4;
const TRAILING: u8 = 8;
const BRACKETS: u8 = 16;
const UNKNOWN: u8 = 32;

/// What each byte asks for among `$FNUMBER`'s codes.
static CODES: [u8; 256] = {
    let (mut codes, mut byte) = ([UNKNOWN; 256], 0);
    while byte < codes.len() {
        match byte as u8 {
            b',' => codes[byte] = GROUPED,
            b'+' => codes[byte] = PLUS,
            b'-' => codes[byte] = NO_MINUS,
            b'T' | b't' => codes[byte] = TRAILING,
            b'P' | b'p' => codes[byte] = BRACKETS,
            _ => {}
        }
        byte += 1;
    }
    codes
};

#[cold]
fn bad_codes(codes: &Value, asked: u8) -> Error {
    if asked & UNKNOWN != 0 {
        Error::new(Code::FNUMARG, format!("$FNUMBER's codes are , + - T and P, not {codes:?}"))
    } else {
        Error::new(Code::FNARGINC, format!("$FNUMBER's code P does not go with + - or T, as in {codes:?}"))
    }
}

/// `$FNUMBER(value,codes[,places])`.
pub(super) fn fnumber(arguments: &[&Value]) -> Result<Value> {
    if let [value, codes, places] = *arguments
        && let Some(mut figure) = in_cents(value, places)
    {
        figure.grouped = codes.is_identical(&Value::from_byte(b','));
        if figure.grouped
            && let Some(result) = figure.to_short(minus(figure), None, 0)
        {
            return Ok(result);
        } else if codes.is_empty()
            && let Some(result) = quickly_justified(figure, 0)
        {
            return Ok(result);
        }
    }
    any_fnumber(arguments)
}

#[inline(never)]
fn any_fnumber(arguments: &[&Value]) -> Result<Value> {
    let mut figure = match arguments.get(2) {
        Some(places) => rounded(arguments[0], places)?,
        None => Figure::canonical(arguments[0].to_number()?),
    };
    let asked = match arguments[1].as_bytes() {
        Some(&[code]) => CODES[usize::from(code)],
        Some(&[first, second]) => CODES[usize::from(first)] | CODES[usize::from(second)],
        Some(codes) => codes.iter().fold(0, |asked, &code| asked | CODES[usize::from(code)]),
        None => UNKNOWN,
    };
    if asked > BRACKETS | GROUPED {
        return Err(bad_codes(arguments[1], asked));
    }
    figure.grouped = asked & GROUPED != 0;
    if asked == 0
        && let Some(number) = figure.as_canonical()
    {
        return Ok(number.into());
    }
    let sign =
        minus(figure).filter(|_| asked & NO_MINUS == 0).or((figure.sign() > 0 && asked & PLUS != 0).then_some(b'+'));
    let (prefix, suffix) = match sign {
        Some(_) if asked & BRACKETS != 0 => (Some(b'('), Some(b')')),
        None if asked & BRACKETS != 0 => (Some(b' '), Some(b' ')),
        _ if asked & TRAILING != 0 => (None, sign.or(Some(b' '))),
        _ => (sign, None),
    };
    figure.to_value(prefix, suffix, 0)
}

/// `$RANDOM(bound)`.
pub(super) fn random(arguments: &[&Value]) -> Result<Value> {
    match arguments[0].to_int()? {
        bound @ 1.. => Ok(fastrand::i64(0..bound).into()),
        _ => Err(Error::new(Code::RANDARGNEG, format!("$RANDOM needs 1 or more, not {:?}", arguments[0]))),
    }
}
