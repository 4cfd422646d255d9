//! Writes numbers: in canonical form, and as `$JUSTIFY` and `$FNUMBER` lay them out.
//!
//! Text is written from right to left, several bytes at a time. A store may begin too early, since the next one
//! overwrites the excess; that way little depends on how many digits there are.

use super::number::{digit_count, ten_to};
use super::{Number, Value, check_length};
use crate::error::Result;

/// How far before its text a figure may write.
const MARGIN: usize = 16;
/// A sign, a point, 42 zeros and 18 digits fit after the margin.
const ROOM: usize = MARGIN + 64;

/// A comma and the three digits of each number below 1000.
static GROUPS: [[u8; 4]; 1000] = {
    let (mut groups, mut group) = ([[b','; 4]; 1000], 0);
    while group < groups.len() {
        groups[group] = [b',', b'0' + (group / 100) as u8, b'0' + (group / 10 % 10) as u8, b'0' + (group % 10) as u8];
        group += 1;
    }
    groups
};

/// A number, and how its size is to be shown.
pub struct Figure {
    /// After any rounding, which may leave zeros at the end of the mantissa.
    number: Number,
    places: usize,
    /// The fewest digits before the point.
    least_whole: usize,
    /// Whether commas separate the thousands.
    pub grouped: bool,
}

impl Figure {
    #[inline(always)]
    pub fn canonical(number: Number) -> Figure {
        let places = (-number.exponent).max(0) as usize;
        Figure { number, places, least_whole: usize::from(number.mantissa == 0), grouped: false }
    }

    /// With just so many decimal places. This is the one place where M rounds: half away from zero.
    #[inline(always)]
    pub fn rounded(mut number: Number, places: i32) -> Figure {
        if let excess @ 1.. = -number.exponent - places {
            let unit = ten_to(excess as u32);
            let size = (number.mantissa.unsigned_abs() + unit / 2) / unit;
            number = Number { mantissa: size as i64 * number.mantissa.signum(), exponent: -places };
        }
        Figure { number, places: places as usize, least_whole: 1, grouped: false }
    }

    /// -1, 0 or 1, after any rounding.
    #[inline(always)]
    pub fn sign(&self) -> i64 {
        self.number.mantissa.signum()
    }

    /// The size between `prefix` and `suffix`, at the right of `width` columns.
    #[inline(always)]
    pub fn to_value(&self, prefix: Option<u8>, suffix: Option<u8>, width: usize) -> Result<Value> {
        let length = usize::from(prefix.is_some()) + self.length() + usize::from(suffix.is_some());
        let width = width.max(length);
        let (mut stack, mut heap) = ([b'0'; MARGIN + 32], None);
        let room = if width <= stack.len() - MARGIN {
            &mut stack[..]
        } else {
            check_length(width)?;
            heap.insert(vec![b'0'; MARGIN + width])
        };
        let end = room.len();
        room[end - 1] = suffix.unwrap_or(b'0');
        let start = self.write(room, end - usize::from(suffix.is_some()));
        room[start - MARGIN..start].fill(b' ');
        room[start - 1] = prefix.unwrap_or(b' ');
        if end - width + MARGIN < start {
            room[..start - MARGIN].fill(b' ');
        }
        Ok(Value::from_bytes(&room[end - width..]))
    }

    #[inline(always)]
    fn whole_digits(&self) -> usize {
        let digits = digit_count(self.number.mantissa.unsigned_abs()) as i32 + self.number.exponent;
        digits.max(self.least_whole as i32) as usize
    }

    #[inline(always)]
    fn length(&self) -> usize {
        let commas = if self.grouped { self.whole_digits().saturating_sub(1) / 3 } else { 0 };
        self.whole_digits() + commas + usize::from(self.places > 0) + self.places
    }

    /// Writes the size up to `end`, over zeros, and says where it starts.
    #[inline(always)]
    fn write(&self, room: &mut [u8], end: usize) -> usize {
        let (mut whole, exponent) = (self.number.mantissa.unsigned_abs(), self.number.exponent);
        let (mut at, stride) = (end - self.places, 3 + usize::from(self.grouped));
        if self.places > 0 {
            let own_places = (-exponent).max(0) as u32;
            let fraction = whole % ten_to(own_places);
            whole /= ten_to(own_places);
            let start = write_groups(room, at + own_places as usize, fraction, 3, 1);
            // The first group's comma may lie among the fraction's leading zeros.
            room[start - 1] = b'0';
            at -= 1;
            room[at] = b'.';
        }
        if exponent > 0 {
            std::hint::cold_path();
            let (groups, zeros) = (exponent as usize / 3, exponent as u32 % 3);
            at = write_groups(room, at, 0, stride, groups);
            at = write_groups(room, at, whole % ten_to(3 - zeros) * ten_to(zeros), stride, 1);
            whole /= ten_to(3 - zeros);
        }
        write_groups(room, at, whole, stride, 2);
        end - self.length()
    }
}

/// Writes `size` up to `end` in at least `least` groups, `stride` apart, and says where they start.
#[inline(always)]
fn write_groups(room: &mut [u8], mut end: usize, mut size: u64, stride: usize, least: usize) -> usize {
    let mut written = 0;
    while written < least || size > 0 {
        room[end - 4..end].copy_from_slice(&GROUPS[(size % 1000) as usize]);
        (size, end, written) = (size / 1000, end - stride, written + 1);
    }
    end
}

/// Room for any number's text. It costs nothing until a number is written.
pub struct Digits(Option<[u8; ROOM]>);

impl Digits {
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Digits {
        Digits(None)
    }

    /// The canonical text of a value that is held as a number.
    #[inline(never)]
    pub(super) fn write(&mut self, value: &Value) -> &[u8] {
        let Some(number) = value.as_number() else { return b"" };
        let room = self.0.insert([b'0'; ROOM]);
        let start = Figure::canonical(number).write(room, ROOM);
        room[start - 1] = b'-';
        &room[start - usize::from(number.mantissa < 0)..]
    }
}

impl Value {
    /// The same value, held as a string.
    #[inline(always)]
    pub fn to_string_form(&self) -> Value {
        self.as_number().map_or_else(|| self.clone(), Number::to_string_value)
    }
}

/// The last eight digits of `size`, the first in the lowest byte.
#[inline(always)]
pub fn eight_digits(size: u32) -> u64 {
    let group = |group: u32| u64::from(u32::from_le_bytes(GROUPS[group as usize % 1000]) >> 8);
    group(size / 1_000_000) >> 8 | group(size / 1000) << 16 | group(size) << 40
}

impl Number {
    /// A small integer never leaves the registers.
    #[inline(never)]
    fn to_string_value(self) -> Value {
        #[inline(never)]
        fn through_memory(number: Number) -> Value {
            Value::from_bytes(Digits::new().write(&number.into()))
        }
        let (0, size @ 0..100_000_000) = (self.exponent, self.mantissa) else { return through_memory(self) };
        let length = digit_count(size as u64 | 1);
        Value::from_packed((eight_digits(size as u32) >> (64 - 8 * length)).into(), length as usize)
    }
}
