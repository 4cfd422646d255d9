//! `$JUSTIFY`, `$FNUMBER` and `$RANDOM`.

use crate::error::{Code, Error, Result};
use crate::value::{Digits, Figure, MAX_STRING, Value, check_length};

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

/// `$JUSTIFY(value,width[,places])`.
pub(super) fn justify(arguments: &[&Value]) -> Result<Value> {
    let width = arguments[1].to_int()?.max(0) as usize;
    if let [value, _, places] = arguments {
        return justify_number(value, width, places);
    }
    check_length(width)?;
    let text = arguments[0].to_string_form();
    let blanks = width.saturating_sub(text.string_length());
    Ok(text.after_blanks(blanks))
}

#[inline(never)]
fn justify_number(value: &Value, width: usize, places: &Value) -> Result<Value> {
    let figure = rounded(value, places)?;
    figure.to_value((figure.sign() < 0).then_some(b'-'), None, width)
}

/// `$FNUMBER(value,codes[,places])`.
pub(super) fn fnumber(arguments: &[&Value]) -> Result<Value> {
    let mut figure = match arguments.get(2) {
        Some(places) => rounded(arguments[0], places)?,
        None => Figure::canonical(arguments[0].to_number()?),
    };
    let codes = arguments[1];
    let [mut plus, mut no_minus, mut trailing, mut brackets] = [false; 4];
    for code in codes.text(&mut Digits::new()) {
        match code {
            b',' => figure.grouped = true,
            b'+' => plus = true,
            b'-' => no_minus = true,
            b'T' | b't' => trailing = true,
            b'P' | b'p' => brackets = true,
            _ => return Err(Error::new(Code::FNUMARG, format!("$FNUMBER's codes are , + - T and P, not {codes:?}"))),
        }
    }
    if brackets && (plus || no_minus || trailing) {
        return Err(Error::new(
            Code::FNARGINC,
            format!("$FNUMBER's code P does not go with + - or T, as in {codes:?}"),
        ));
    }
    let sign = match figure.sign() {
        ..=-1 if !no_minus => Some(b'-'),
        1.. if plus => Some(b'+'),
        _ => None,
    };
    let (prefix, suffix) = match sign {
        Some(_) if brackets => (Some(b'('), Some(b')')),
        None if brackets => (Some(b' '), Some(b' ')),
        _ if trailing => (None, sign.or(Some(b' '))),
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
