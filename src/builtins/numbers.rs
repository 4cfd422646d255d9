//! `$JUSTIFY`, `$FNUMBER` and `$RANDOM`. Formatting is the one place where M rounds: half away from zero.

use super::build;
use crate::error::{Code, Error, Result};
use crate::value::{Digits, MAX_STRING, Number, Value};

/// A number's size, ready to be written.
struct Figure {
    /// The number after any rounding.
    number: Number,
    /// The decimal places to show, after at least one whole digit. `None` is the canonical form.
    places: Option<usize>,
    /// Whether commas separate the thousands.
    grouped: bool,
}

impl Figure {
    fn new(value: &Value, places: Option<&&Value>) -> Result<Figure> {
        let mut number = value.to_number()?;
        let Some(places) = places else { return Ok(Figure { number, places: None, grouped: false }) };
        let places = places.to_int()?;
        if places < 0 {
            return Err(Error::new(Code::JUSTFRACT, format!("a number cannot have {places} decimal places")));
        }
        let places = places.min(MAX_STRING as i64) as i32;
        let excess = -number.exponent - places;
        if excess > 0 {
            let rounded = |unit: i64| (number.mantissa + number.mantissa.signum() * (unit / 2)) / unit;
            number = Number { mantissa: 10_i64.checked_pow(excess as u32).map_or(0, rounded), exponent: -places };
        }
        Ok(Figure { number, places: Some(places as usize), grouped: false })
    }

    /// The figure between `prefix` and `suffix`, at the right of `width` columns.
    fn write(&self, prefix: &[u8], suffix: &[u8], width: usize) -> Result<Value> {
        let Number { mantissa, exponent } = self.number;
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(mantissa.unsigned_abs()).as_bytes();
        // The digit that counts 10^power.
        let digit = |power: i32| {
            let index = digits.len() as i32 - 1 + exponent - power;
            digits.get(index as usize).copied().unwrap_or(b'0')
        };
        let whole = (digits.len() as i32 + exponent).max(self.places.is_some().into()) as usize;
        let places = self.places.unwrap_or((-exponent).max(0) as usize);
        let commas = if self.grouped { whole.saturating_sub(1) / 3 } else { 0 };
        let length = prefix.len() + whole + commas + usize::from(places > 0) + places + suffix.len();
        build(length.max(width), |out| {
            let mut at = out.len() - length;
            let mut push = |byte| {
                out[at] = byte;
                at += 1;
            };
            prefix.iter().copied().for_each(&mut push);
            for power in (0..whole as i32).rev() {
                push(digit(power));
                if self.grouped && power > 0 && power % 3 == 0 {
                    push(b',');
                }
            }
            if places > 0 {
                push(b'.');
            }
            (1..=places as i32).for_each(|place| push(digit(-place)));
            suffix.iter().copied().for_each(push);
            at
        })
    }
}

/// `$JUSTIFY(value,width[,places])`.
pub(super) fn justify(arguments: &[&Value]) -> Result<Value> {
    let width = arguments[1].to_int()?.max(0) as usize;
    if arguments.len() > 2 {
        let figure = Figure::new(arguments[0], arguments.get(2))?;
        return figure.write(if figure.number.mantissa < 0 { b"-" } else { b"" }, b"", width);
    }
    let mut digits = Digits::new();
    let text = arguments[0].text(&mut digits);
    if text.len() >= width {
        return Ok(arguments[0].clone());
    }
    build(width, |out| {
        out[width - text.len()..].copy_from_slice(text);
        width
    })
}

/// `$FNUMBER(value,codes[,places])`.
pub(super) fn fnumber(arguments: &[&Value]) -> Result<Value> {
    let mut figure = Figure::new(arguments[0], arguments.get(2))?;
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
    let sign: &[u8] = match figure.number.mantissa {
        ..=-1 if !no_minus => b"-",
        1.. if plus => b"+",
        _ => b"",
    };
    match sign {
        b"-" if brackets => figure.write(b"(", b")", 0),
        _ if brackets => figure.write(b" ", b" ", 0),
        b"" if trailing => figure.write(b"", b" ", 0),
        _ if trailing => figure.write(b"", sign, 0),
        _ => figure.write(sign, b"", 0),
    }
}

/// `$RANDOM(bound)`.
pub(super) fn random(arguments: &[&Value]) -> Result<Value> {
    match arguments[0].to_int()? {
        bound @ 1.. => Ok(fastrand::i64(0..bound).into()),
        _ => Err(Error::new(Code::RANDARGNEG, format!("$RANDOM needs 1 or more, not {:?}", arguments[0]))),
    }
}
