//! Writes numbers: in canonical form, and as `$JUSTIFY` and `$FNUMBER` lay them out.
//!
//! Most numbers make a short string, which is built in registers. Any other is written from right to left, several
//! bytes at a time. A store may begin too early, since the next one overwrites the excess; that way little depends on
//! how many digits there are.

use super::number::{digit_count, drop_digits, ten_to, with_sign};
use super::parse::ZEROS;
use super::repr::SHORT_CAPACITY;
use super::strings::low_bytes;
use super::{Number, Value, check_length};
use crate::error::Result;

/// How far before its text a figure may write.
const MARGIN: usize = 16;
/// A sign, a point, 42 zeros and 18 digits fit after the margin.
const ROOM: usize = MARGIN + 64;

/// The three digits of each number below 1000, the first lowest. With 1024 entries, a mask keeps an index in bounds.
static GROUPS: [u32; 1024] = {
    let (mut groups, mut group) = ([0; 1024], 0);
    while group < 1000 {
        let digits = [b'0' + (group / 100) as u8, b'0' + (group / 10 % 10) as u8, b'0' + (group % 10) as u8, 0];
        groups[group] = u32::from_le_bytes(digits);
        group += 1;
    }
    groups
};

/// A number, and how its size is to be shown.
#[derive(Clone, Copy)]
pub struct Figure {
    /// The mantissa's size after any rounding, which may leave zeros at its end.
    size: u64,
    exponent: i32,
    /// False for one that was rounded to 0.
    is_negative: bool,
    places: usize,
    /// The fewest digits before the point.
    least_whole: usize,
    /// Whether commas separate the thousands.
    pub grouped: bool,
}

impl Figure {
    #[inline(always)]
    pub fn canonical(Number { mantissa, exponent }: Number) -> Figure {
        let (places, least_whole) = ((-exponent).max(0) as usize, usize::from(mantissa == 0));
        Figure {
            size: mantissa.unsigned_abs(),
            exponent,
            is_negative: mantissa < 0,
            places,
            least_whole,
            grouped: false,
        }
    }

    /// With just so many decimal places. This is the one place where M rounds: half away from zero.
    #[inline(always)]
    pub fn rounded(number: Number, places: i32) -> Figure {
        let mut figure = Figure { places: places as usize, least_whole: 1, ..Figure::canonical(number) };
        if let excess @ 1.. = -number.exponent - places {
            figure.size = drop_digits(figure.size + ten_to(excess as u32) / 2, excess as u32);
            (figure.exponent, figure.is_negative) = (-places, figure.is_negative & (figure.size > 0));
        }
        figure
    }

    /// `rounded` to two places, for a number that is not huge. With the exponent a constant, much code folds away.
    #[inline(always)]
    pub fn in_cents(number: Number) -> Option<Figure> {
        let figure = Figure::rounded(number, 2);
        let size = match number.exponent {
            ..-2 => figure.size,
            exponent @ -2..=0 if figure.size < ten_to(16) => figure.size * ten_to((exponent + 2) as u32),
            _ => return None,
        };
        Some(Figure { size, exponent: -2, ..figure })
    }

    /// -1, 0 or 1, after any rounding.
    #[inline(always)]
    pub fn sign(&self) -> i64 {
        with_sign(self.size.min(1), self.is_negative)
    }

    /// The number, if its canonical text is just what this figure shows after a minus sign. A program that rounds to
    /// calculate further then has no text written and read back.
    #[inline(always)]
    pub fn as_canonical(&self) -> Option<Number> {
        let (size, places) = (self.size, self.places as u32);
        let is_same =
            places == 0 || self.exponent == -(places as i32) && size >= ten_to(places) && !size.is_multiple_of(10);
        (is_same && !self.grouped)
            .then_some(Number { mantissa: with_sign(size, self.is_negative), exponent: self.exponent })
    }

    /// The size between `prefix` and `suffix`, at the right of `width` columns.
    #[inline(always)]
    pub fn to_value(self, prefix: Option<u8>, suffix: Option<u8>, width: usize) -> Result<Value> {
        match self.to_short(prefix, suffix, width) {
            Some(short) => Ok(short),
            None => self.through_memory(prefix, suffix, width),
        }
    }

    /// `to_value` with a minus sign, if there are at most seven digits, a point among them and no commas.
    #[inline(always)]
    pub fn to_word(self, width: usize) -> Option<Value> {
        let is_plain = (1..=6).contains(&self.places) && self.exponent == -(self.places as i32) && !self.grouped;
        if !is_plain || self.size >= 10_000_000 || width > SHORT_CAPACITY {
            return None;
        }
        let (digits, point) = (eight_digits(self.size as u32), 8 * (7 - self.places));
        let after_point = u64::MAX << point;
        let word = digits >> 8 & !after_point | u64::from(b'.') << point | digits & after_point << 8;
        let unused_bits = (word ^ ZEROS | (self.least_whole as u64) << (point - 8)).trailing_zeros() & 0x38;
        let (text, length) = (u128::from(word >> unused_bits), 8 - unused_bits as usize / 8);
        if self.least_whole == 0 && width == 0 && !self.is_negative {
            return Some(Value::from_packed(text, length));
        }
        let signs = usize::from(self.is_negative);
        let width = width.max(length + signs);
        Some(Value::from_padded(text << 8 | (signs * usize::from(b'-' ^ b' ')) as u128, width - length, width))
    }

    /// `to_value`, if what is before the point and the rest each fit a word, and the whole is a short string.
    #[inline(always)]
    pub fn to_short(self, prefix: Option<u8>, suffix: Option<u8>, width: usize) -> Option<Value> {
        let (size, own_places) = (self.size, -self.exponent as u32);
        if own_places > 7 || self.places + usize::from(suffix.is_some()) > 7 {
            return None;
        }
        let whole = drop_digits(size, own_places);
        let fraction = size - whole * ten_to(own_places);
        let (left, zeros) = match whole {
            ..1_000_000 if self.grouped => (group(whole / 1000) | group(whole % 1000) << 32, group(0) | group(0) << 32),
            ..10_000_000 if !self.grouped => (eight_digits(whole as u32), ZEROS),
            _ => return None,
        };
        let unused = (left ^ zeros | (self.least_whole as u64) << 56).trailing_zeros() as usize / 8;

        let right = match self.places {
            ..=3 => group(fraction * ten_to(3 - own_places)),
            _ => eight_digits((fraction * ten_to(7 - own_places)) as u32),
        };
        let after = self.places + usize::from(self.places > 0);
        let right = (right & !0xff | u64::from(b'.')) & low_bytes(after) as u64;
        let right = suffix.map_or(right, |suffix| right | u64::from(suffix) << (8 * after));

        // The first byte on the left is never used, so there is always one before the text, for the prefix.
        let text = (u128::from(right) << 64 | u128::from(left)) >> (8 * (unused - 1) % 64);
        let text = text & !0xff | u128::from(prefix.map_or(0, |prefix| prefix ^ b' '));
        let length = 8 - unused + after + usize::from(suffix.is_some());
        let width = width.max(length + usize::from(prefix.is_some()));
        (width <= SHORT_CAPACITY).then(|| Value::from_padded(text, width - length, width))
    }

    /// `to_value`, for any figure.
    #[inline(never)]
    fn through_memory(self, prefix: Option<u8>, suffix: Option<u8>, width: usize) -> Result<Value> {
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
        let digits = digit_count(self.size) as i32 + self.exponent;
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
        let (mut whole, exponent) = (self.size, self.exponent);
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
        room[end - 4..end].copy_from_slice(&(group(size % 1000) as u32).to_le_bytes());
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
        let Some((bytes, length)) = number.to_short_text().as_ref().and_then(Value::packed) else {
            return self.write_long(number);
        };
        let room = self.0.insert([b'0'; ROOM]);
        room[..size_of::<u128>()].copy_from_slice(&bytes.to_le_bytes());
        &room[..length]
    }

    #[inline(never)]
    fn write_long(&mut self, number: Number) -> &[u8] {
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

/// A comma and the three digits of a number below 1000, the first in the lowest byte.
#[inline(always)]
fn group(size: u64) -> u64 {
    three_digits(size) << 8 | u64::from(b',')
}

/// The three digits of a number below 1000, the first in the lowest byte.
#[inline(always)]
pub fn three_digits(size: u64) -> u64 {
    GROUPS[size as usize % GROUPS.len()].into()
}

/// The eight digits of a size below 1E8, the first in the lowest byte.
#[inline(always)]
pub fn eight_digits(size: u32) -> u64 {
    let (millions, thousands) = (size / 1_000_000, size / 1000);
    let digits = |size: u32| three_digits(size.into());
    digits(millions) >> 8 | digits(thousands - millions * 1000) << 16 | digits(size - thousands * 1000) << 40
}

impl Number {
    #[inline(never)]
    fn to_string_value(self) -> Value {
        #[inline(never)]
        fn in_general(number: Number) -> Value {
            number.to_short_text().unwrap_or_else(|| Value::from_bytes(Digits::new().write_long(number)))
        }
        self.to_eight_digits().unwrap_or_else(|| in_general(self))
    }

    /// The text of a natural number below 1E8.
    #[inline(always)]
    fn to_eight_digits(self) -> Option<Value> {
        let (0, size @ 0..100_000_000) = (self.exponent, self.mantissa) else { return None };
        let digits = eight_digits(size as u32);
        let unused_bits = (digits ^ ZEROS | 1 << 56).trailing_zeros() & 0x38;
        Some(Value::from_packed((digits >> unused_bits).into(), 8 - unused_bits as usize / 8))
    }

    /// The canonical text of most numbers that have a short one.
    #[inline(always)]
    fn to_short_text(self) -> Option<Value> {
        let figure = Figure::canonical(self);
        if let Some(text) = self.to_eight_digits() {
            Some(text)
        } else if let Some(text) = figure.to_word(0) {
            Some(text)
        } else if let (0, size @ 100_000_000..1_000_000_000_000_000) = (self.exponent, self.mantissa) {
            let first = Number { mantissa: size / 100_000_000, ..self }.to_eight_digits()?;
            first.concat_short(&Value::from_packed(eight_digits((size % 100_000_000) as u32).into(), 8))
        } else {
            figure.to_short((self.mantissa < 0).then_some(b'-'), None, 0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_the_same_in_registers_and_in_memory() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..100_000 {
            let limit = 10_i128.pow(random.u32(..=18));
            let size = if random.u8(..8) == 0 { limit - random.i128(0..2) } else { random.i128(0..limit) };
            let exponent = [0, -2, random.i32(-20..3)][random.usize(..3)];
            let number = Number::new(if random.bool() { size } else { -size }, exponent).unwrap();
            assert_eq!(number.to_string_value().as_bytes(), Some(Digits::new().write_long(number)));

            let mut figure = match random.u8(..3) {
                0 => Figure::canonical(number),
                1 => Figure::rounded(number, random.i32(0..10)),
                _ => Figure::rounded(number, 2),
            };
            figure.grouped = random.bool();
            let [prefix, suffix] = [b'(', b')'].map(|mark| random.bool().then_some(mark));
            let width = random.usize(..18);
            let expected = figure.through_memory(prefix, suffix, width).unwrap();
            assert_eq!(figure.to_value(prefix, suffix, width).unwrap(), expected);
            let signed =
                |figure: Figure| figure.through_memory((figure.sign() < 0).then_some(b'-'), None, width).unwrap();
            assert!(figure.to_word(width).is_none_or(|text| text == signed(figure)));
            if let Some(cents) = Figure::in_cents(number).filter(|_| figure.places == 2 && figure.least_whole == 1) {
                let cents = Figure { grouped: figure.grouped, ..cents };
                assert_eq!(cents.to_value(prefix, suffix, width).unwrap(), expected);
                assert!(cents.to_word(width).is_none_or(|text| text == signed(figure)));
                assert_eq!((cents.sign(), cents.as_canonical()), (figure.sign(), figure.as_canonical()));
            }
            if let Some(same) = figure.as_canonical() {
                let text = figure.through_memory((figure.sign() < 0).then_some(b'-'), None, 0).unwrap();
                assert_eq!(text.canonical_number(), Some(same));
            }
        }
    }
}
