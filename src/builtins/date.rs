//! `$ZDATE`: a `$HOROLOG` value as text.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::Date;

use super::clock::SECONDS_A_DAY;
use super::strings::find_after;
use crate::error::{Code, Error, Result};
use crate::value::{Digits, Value, eight_digits, leading_natural, three_digits};

const DAY_ZERO: Date = Date::constant(1840, 12, 31);
/// From the start of 1840 to the end of 999999.
const DAYS: RangeInclusive<i64> = -365..=364_570_088;
/// The calendar repeats every 400 years, weekdays included. That reaches the years past jiff's last.
const DAYS_IN_400_YEARS: i64 = 146_097;
/// GT.M's limit on the result.
const MAX_LENGTH: usize = 63;
const MONTHS: &[u8] = b"JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";
const WEEKDAYS: &[u8] = b"SUNMONTUEWEDTHUFRISAT";

struct Moment {
    /// Right but for its year.
    date: Date,
    year: u32,
    seconds: u32,
}

/// The days and seconds of `digits,digits`.
#[inline(always)]
fn plain_parts(text: &[u8]) -> Option<(i64, i64)> {
    let (days, [b',', time @ ..]) = leading_natural(text)? else { return None };
    let (seconds, []) = leading_natural(time)? else { return None };
    Some((days, seconds))
}

#[inline(never)]
fn parts(horolog: &Value) -> Result<(i64, i64)> {
    Ok(match find_after(horolog, &Value::from_byte(b','), 0) {
        Some(time) => (horolog.slice(0..time - 1).to_int()?, horolog.slice(time..horolog.string_length()).to_int()?),
        None => (horolog.to_int()?, 0),
    })
}

impl Moment {
    #[inline(always)]
    fn of(horolog: &Value) -> Result<Moment> {
        let (days, seconds) = match plain_parts(horolog.bytes()) {
            Some(parts) => parts,
            None => parts(horolog)?,
        };
        if !(0..SECONDS_A_DAY).contains(&seconds) {
            return Err(Error::new(Code::ZDATEBADTIME, format!("the seconds in {horolog:?} are not within a day")));
        }
        if !DAYS.contains(&days) {
            return Err(Error::new(Code::ZDATEBADDATE, format!("{horolog:?} is not in the years 1840 to 999999")));
        }
        let (cycles, days) =
            if days < DAYS_IN_400_YEARS { (0, days) } else { (days / DAYS_IN_400_YEARS, days % DAYS_IN_400_YEARS) };
        let date = DAY_ZERO.checked_add(SignedDuration::from_hours(24 * days)).unwrap_or_default();
        let year = i64::from(date.year()) + cycles * 400;
        Ok(Moment { date, year: year as u32, seconds: seconds as u32 })
    }

    /// `MM/DD/YY`.
    #[inline(always)]
    fn in_default_format(&self) -> Value {
        let [month, day, year] = [self.date.month() as u32, self.date.day() as u32, self.year % 100].map(two_digits);
        let text = u64::from_le_bytes(*b"\0\0/\0\0/\0\0") | month | day << 24 | year << 48;
        Value::from_low_bytes(text.into(), 8)
    }

    /// The number that a code stands for, if it is one of those that always give two digits.
    #[inline(always)]
    fn two_digit_field(&self, code: [u8; 2]) -> Option<u32> {
        Some(match &code {
            b"MM" => self.date.month() as u32,
            b"DD" => self.date.day() as u32,
            b"24" => self.seconds / 3600,
            b"60" => self.seconds / 60 % 60,
            b"SS" => self.seconds % 60,
            _ => return None,
        })
    }

    /// Writes any other field that `format` begins with, and gives the length of its code. Were this in the loop, the
    /// compiler would work out every field beforehand.
    #[inline(never)]
    fn write_field(&self, out: &mut Text, format: &[u8], names: &[&Value]) -> Option<usize> {
        let Moment { date, year, seconds } = *self;
        let (number, width) = match format {
            [b'Y', b'E', b'A', b'R', ..] => (year, 4),
            [b'Y', b'Y', rest @ ..] => (year, 2 + rest.iter().take(5).take_while(|&&code| code == b'Y').count()),
            [b'1', b'2', ..] => ((seconds / 3600 + 11) % 12 + 1, 2),
            [b'A', b'M', ..] => {
                out.push(if seconds < SECONDS_A_DAY as u32 / 2 { b"AM" } else { b"PM" }, 2);
                return Some(2);
            }
            [b'M', b'O', b'N', ..] => {
                write_name(out, names.first(), MONTHS, date.month() - 1);
                return Some(3);
            }
            [b'D', b'A', b'Y', ..] => {
                write_name(out, names.get(1), WEEKDAYS, date.weekday().to_sunday_zero_offset());
                return Some(3);
            }
            _ => return None,
        };
        out.push(&(eight_digits(number) >> (64 - 8 * width)).to_le_bytes(), width);
        Some(width)
    }
}

#[inline(always)]
fn two_digits(number: u32) -> u64 {
    three_digits(number.into()) >> 8
}

/// The result so far. Its length goes on counting past the limit, where the bytes are lost.
struct Text {
    bytes: [u8; MAX_LENGTH + size_of::<u64>()],
    length: usize,
}

impl Text {
    /// Adds the first `length` of `bytes`. The others are copied too, so that the copy can have a fixed size.
    #[inline(always)]
    fn push(&mut self, bytes: &[u8], length: usize) {
        if let Some(room) = self.bytes.get_mut(self.length..self.length + bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.length += length;
    }
}

/// Writes one of the names that commas separate in `given`, or of the `usual` three-letter ones if that is empty.
#[inline(never)]
fn write_name(out: &mut Text, given: Option<&&Value>, usual: &[u8], index: i8) {
    let Some(given) = given.filter(|given| !given.is_empty()) else {
        return out.push(&usual[3 * index as usize..][..3], 3);
    };
    let mut digits = Digits::new();
    let name = given.text(&mut digits).split(|&byte| byte == b',').nth(index as usize).unwrap_or_default();
    out.push(name, name.len());
}

/// `$ZDATE(horolog[,format[,months[,weekdays]]])`.
pub(super) fn zdate(arguments: &[&Value]) -> Result<Value> {
    let moment = Moment::of(arguments[0])?;
    let mut digits = Digits::new();
    let mut rest: &[u8] = match arguments.get(1).map_or(&b""[..], |format| format.text(&mut digits)) {
        b"" | b"1" => return Ok(moment.in_default_format()),
        b"2" => b"DD-MON-YY",
        codes => codes,
    };
    let mut out = Text { bytes: [0; _], length: 0 };
    while !rest.is_empty() && out.length <= MAX_LENGTH {
        rest = match *rest {
            [mark @ (b'/' | b':' | b'.' | b',' | b'-' | b' ' | b'*' | b'+' | b';'), ref rest @ ..] => {
                out.push(&[mark], 1);
                rest
            }
            [first, second, ref rest @ ..] if let Some(number) = moment.two_digit_field([first, second]) => {
                out.push(&two_digits(number).to_le_bytes(), 2);
                rest
            }
            _ => match moment.write_field(&mut out, rest, arguments.get(2..).unwrap_or_default()) {
                Some(length) => &rest[length..],
                None => {
                    return Err(Error::new(
                        Code::ZDATEFMT,
                        format!("$ZDATE has no code at {:?}", bstr::BStr::new(rest)),
                    ));
                }
            },
        };
    }
    if out.length > MAX_LENGTH {
        return Err(Error::new(Code::ZDATEFMT, format!("$ZDATE's result is over {MAX_LENGTH} bytes")));
    }
    Ok(Value::from_bytes(&out.bytes[..out.length]))
}
