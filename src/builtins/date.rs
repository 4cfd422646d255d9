//! `$ZDATE`: a `$HOROLOG` value as text.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::{self, Date};

use super::clock::SECONDS_A_DAY;
use super::or_empty;
use crate::error::{Code, Error, Result};
use crate::value::{Digits, Number, Value};

/// From the start of 1840 to the end of 999999.
const DAYS: RangeInclusive<i64> = -365..=364_570_088;
/// The calendar repeats every 400 years, weekdays included. That reaches the years past jiff's last.
const DAYS_IN_400_YEARS: i64 = 146_097;
/// GT.M's limit on the result.
const MAX_LENGTH: usize = 63;
const MONTHS: &[u8] = b"JAN,FEB,MAR,APR,MAY,JUN,JUL,AUG,SEP,OCT,NOV,DEC";
const WEEKDAYS: &[u8] = b"SUN,MON,TUE,WED,THU,FRI,SAT";

struct Moment {
    /// Right but for its year.
    date: Date,
    year: i64,
    seconds: i64,
}

impl Moment {
    fn of(horolog: &Value) -> Result<Moment> {
        let mut digits = Digits::new();
        let time = horolog.text(&mut digits).splitn(2, |&byte| byte == b',').nth(1).unwrap_or_default();
        let (days, seconds) = (horolog.to_int()?, Number::parse(time)?.to_int());
        if !(0..SECONDS_A_DAY).contains(&seconds) {
            return Err(Error::new(Code::ZDATEBADTIME, format!("the seconds in {horolog:?} are not within a day")));
        }
        if !DAYS.contains(&days) {
            return Err(Error::new(Code::ZDATEBADDATE, format!("{horolog:?} is not in the years 1840 to 999999")));
        }
        let date = civil::date(1840, 12, 31).saturating_add(SignedDuration::from_hours(days % DAYS_IN_400_YEARS * 24));
        Ok(Moment { date, year: i64::from(date.year()) + days / DAYS_IN_400_YEARS * 400, seconds })
    }

    /// Writes the field that `format` begins with, and gives the length of its code.
    fn write_field(&self, out: &mut Vec<u8>, format: &[u8], months: &Value, weekdays: &Value) -> Option<usize> {
        let Moment { date, year, seconds } = *self;
        let (number, width) = match format {
            [mark @ (b'/' | b':' | b'.' | b',' | b'-' | b' ' | b'*' | b'+' | b';'), ..] => {
                out.push(*mark);
                return Some(1);
            }
            [b'A', b'M', ..] => {
                out.extend_from_slice(if seconds < SECONDS_A_DAY / 2 { b"AM" } else { b"PM" });
                return Some(2);
            }
            [b'M', b'O', b'N', ..] => {
                write_name(out, months, MONTHS, date.month() - 1);
                return Some(3);
            }
            [b'D', b'A', b'Y', ..] => {
                write_name(out, weekdays, WEEKDAYS, date.weekday().to_sunday_zero_offset());
                return Some(3);
            }
            [b'Y', b'E', b'A', b'R', ..] => (year, 4),
            [b'Y', b'Y', ..] => (year, format.iter().take(7).take_while(|&&code| code == b'Y').count()),
            [b'M', b'M', ..] => (date.month().into(), 2),
            [b'D', b'D', ..] => (date.day().into(), 2),
            [b'2', b'4', ..] => (seconds / 3600, 2),
            [b'1', b'2', ..] => ((seconds / 3600 + 11) % 12 + 1, 2),
            [b'6', b'0', ..] => (seconds / 60 % 60, 2),
            [b'S', b'S', ..] => (seconds % 60, 2),
            _ => return None,
        };
        out.extend((0..width as u32).rev().map(|power| b'0' + (number / 10_i64.pow(power) % 10) as u8));
        Some(width)
    }
}

/// Writes one of the names that commas separate in `given`, or in `usual` if that is empty.
fn write_name(out: &mut Vec<u8>, given: &Value, usual: &[u8], index: i8) {
    let mut digits = Digits::new();
    let names = if given.is_empty() { usual } else { given.text(&mut digits) };
    out.extend_from_slice(names.split(|&byte| byte == b',').nth(index as usize).unwrap_or_default());
}

/// `$ZDATE(horolog[,format[,months[,weekdays]]])`.
pub(super) fn zdate(arguments: &[&Value]) -> Result<Value> {
    let moment = Moment::of(arguments[0])?;
    let [format, months, weekdays] = [1, 2, 3].map(|index| or_empty(arguments, index));
    let mut digits = Digits::new();
    let mut rest: &[u8] = match format.text(&mut digits) {
        b"" | b"1" => b"MM/DD/YY",
        b"2" => b"DD-MON-YY",
        codes => codes,
    };
    let mut out = Vec::with_capacity(MAX_LENGTH);
    while !rest.is_empty() {
        let Some(length) = moment.write_field(&mut out, rest, &months, &weekdays) else {
            return Err(Error::new(Code::ZDATEFMT, format!("$ZDATE has no code at {:?}", bstr::BStr::new(rest))));
        };
        if out.len() > MAX_LENGTH {
            return Err(Error::new(Code::ZDATEFMT, format!("$ZDATE's result is over {MAX_LENGTH} bytes")));
        }
        rest = &rest[length..];
    }
    Ok(Value::from_bytes(&out))
}
