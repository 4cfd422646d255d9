//! `$PIECE`, read and assigned, and `$LENGTH` with a delimiter.
//!
//! A string of under 255 bytes is scanned, unless it is the `Record`. A longer one gets an `Index`, so that visiting or
//! appending every piece of it takes linear time in all. What is remembered of a string comes with a clone of it, so
//! its bytes stay in place and unchanged, and their address identifies them.

use std::cell::RefCell;
use std::num::NonZero;
use std::ops::Range;

use super::before;
use super::record::{self, Record};
use super::search::{self, Places};
use crate::error::Result;
use crate::value::{Digits, Value, check_length};

/// A shorter string is scanned as quickly as it is looked up.
const LONG: usize = record::LONGEST + 1;
/// Enough for nested loops, and for a few strings that are read side by side.
const REMEMBERED: usize = 8;

/// Remembers where the pieces begin in the long strings that were read last.
#[derive(Default)]
pub struct Pieces {
    /// The most recently used comes first.
    indexes: Vec<Index>,
    record: Record,
}

/// A long string and a delimiter.
struct Split {
    text: Value,
    delimiter: Value,
}

impl Split {
    /// Whether `text` is this very string, perhaps since extended in place, so that its offsets still hold.
    #[inline]
    fn continues_as(&self, text: &[u8], delimiter: &Value) -> bool {
        self.text.as_bytes().is_some_and(|own| own.as_ptr() == text.as_ptr() && own.len() <= text.len())
            && self.delimiter == *delimiter
    }
}

struct Index {
    split: Split,
    /// The offsets of the second piece and those after it, as far as anyone has asked.
    starts: Vec<u32>,
    delimiters: Option<usize>,
}

impl Index {
    /// Where the pieces are, if this index is of that very string and has both their ends.
    #[inline(always)]
    fn known_range(&self, text: &Value, delimiter: &Value, first: i64, last: i64) -> Option<Range<usize>> {
        let start_of = |piece: i64| self.starts.get((piece as usize).wrapping_sub(2)).map(|&start| start as usize);
        if !(self.split.text.is_identical(text) && self.split.delimiter.is_identical(delimiter)) || first > last {
            return None;
        }
        Some(start_of(first)?..start_of(last.wrapping_add(1))? - delimiter.as_bytes()?.len())
    }

    /// The offset of the piece that follows `skipped` others, which is at least 1.
    fn start(&mut self, text: &[u8], delimiter: &[u8], skipped: usize) -> Option<usize> {
        if self.starts.len() < skipped && self.delimiters.is_none_or(|delimiters| skipped <= delimiters) {
            let mut offset = self.starts.last().map_or(0, |&start| start as usize);
            if let [byte] = *delimiter {
                let places = Places::new(&text[offset..], byte).take(skipped - self.starts.len());
                self.starts.extend(places.map(|place| (offset + place + 1) as u32));
            } else {
                while self.starts.len() < skipped
                    && let Some(place) = search::find(&text[offset..], delimiter)
                {
                    offset += place + delimiter.len();
                    self.starts.push(offset as u32);
                }
            }
            if self.starts.len() < skipped {
                self.delimiters = Some(self.starts.len());
            }
        }
        self.starts.get(skipped - 1).map(|&start| start as usize)
    }
}

impl Pieces {
    /// `$PIECE(text,delimiter,first,last)`.
    #[inline(always)]
    pub fn piece(&mut self, text: &Value, delimiter: &Value, first: i64, last: i64) -> Value {
        match first == last {
            true if self.record.is(text, delimiter) => self.record.piece(first),
            _ if text.long_bytes().is_some_and(|bytes| bytes.len() >= LONG) => {
                self.remembered_piece(text, delimiter, first, last)
            }
            true => self.one_piece(text, delimiter, first),
            false => self.several(text, delimiter, first, last),
        }
    }

    /// One piece, if it is a short one of the record, which takes no call.
    #[inline(always)]
    pub fn at_hand(&self, text: &Value, delimiter: &Value, piece: i64) -> Option<Value> {
        let is_record = text.is_long() && self.record.is(text, delimiter);
        if is_record { self.record.short_piece(piece).ok() } else { None }
    }

    /// Each kind of string has its own copy of the code, which then need not ask again which it has.
    #[inline(never)]
    fn one_piece(&mut self, text: &Value, delimiter: &Value, piece: i64) -> Value {
        #[inline(never)]
        fn of_short(text: &Value, byte: u8, piece: i64) -> Value {
            search::places_in_short(text, byte).map_or(Value::EMPTY, |places| cut(text, places, piece, piece))
        }
        match (search::only_byte(delimiter), text.long_bytes()) {
            (Some(byte), Some(bytes)) if self.record.is_due(bytes) => self.record.take_apart(text, byte, piece),
            (Some(byte), _) if let Some(places) = search::places_in_long(text, byte) => cut(text, places, piece, piece),
            (Some(byte), _) if text.packed().is_some() => of_short(text, byte, piece),
            _ => self.scanned_piece(text, delimiter, piece, piece),
        }
    }

    #[inline(never)]
    fn several(&mut self, text: &Value, delimiter: &Value, first: i64, last: i64) -> Value {
        match search::places_in_record(text, delimiter) {
            Some(places) => cut(text, places, first, last),
            None => self.scanned_piece(text, delimiter, first, last),
        }
    }

    #[inline(always)]
    fn remembered_piece(&mut self, text: &Value, delimiter: &Value, first: i64, last: i64) -> Value {
        match self.indexes.first().and_then(|index| index.known_range(text, delimiter, first, last)) {
            Some(range) if text.long_bytes().is_some() => text.slice(range),
            _ => self.scanned_piece(text, delimiter, first, last),
        }
    }

    #[inline(never)]
    fn scanned_piece(&mut self, text: &Value, delimiter: &Value, first: i64, last: i64) -> Value {
        match (text.long_bytes(), search::only_byte(delimiter)) {
            (Some(bytes), Some(byte)) if bytes.len() < LONG || first <= 2 && first == last => {
                let range = if last < first.max(1) { None } else { scanned_range(bytes, byte, first, last) };
                range.map_or(Value::EMPTY, |range| text.slice(range))
            }
            _ => self.any_piece(text, delimiter, first, last),
        }
    }

    #[inline(never)]
    fn any_piece(&mut self, text: &Value, delimiter: &Value, first: i64, last: i64) -> Value {
        if last < first.max(1) || delimiter.is_empty() {
            return Value::EMPTY;
        }
        let (Some(bytes), Some(separator)) = (text.as_bytes(), delimiter.as_bytes()) else {
            return self.piece(&text.to_string_form(), &delimiter.to_string_form(), first, last);
        };
        let skipped = before(first);
        let start = if bytes.len() >= LONG && skipped > 1 {
            let index = self.index(text, bytes, delimiter);
            if first == last
                && let Some(end) = index.start(bytes, separator, last as usize)
            {
                return text.slice(index.starts[skipped - 1] as usize..end - separator.len());
            }
            index.start(bytes, separator, skipped)
        } else {
            let (passed, offset) = search::pass(bytes, separator, skipped);
            (passed == skipped).then_some(offset)
        };
        let Some(start) = start else { return Value::EMPTY };
        text.slice(start..start + span(&bytes[start..], separator, last as usize - skipped))
    }

    /// `$LENGTH(text,delimiter)`.
    pub fn count(&mut self, text: &Value, delimiter: &Value) -> i64 {
        if self.record.is(text, delimiter) {
            return self.record.count();
        }
        // A loop over the pieces may well follow.
        self.record.is_due(text.bytes());
        match search::places_in_record(text, delimiter) {
            Some(places) => i64::from(places.count_ones()) + 1,
            None => self.count_any(text, delimiter),
        }
    }

    #[inline(never)]
    fn count_any(&mut self, text: &Value, delimiter: &Value) -> i64 {
        let (mut text_digits, mut delimiter_digits) = (Digits::new(), Digits::new());
        let (bytes, separator) = (text.text(&mut text_digits), delimiter.text(&mut delimiter_digits));
        let count = || match *separator {
            [byte] if bytes.len() >= 32 => memchr::memchr_iter(byte, bytes).count(),
            _ => search::pass(bytes, separator, usize::MAX).0,
        };
        let delimiters = match bytes.len() {
            _ if separator.is_empty() => return 0,
            ..LONG => count(),
            _ => *self.index(text, bytes, delimiter).delimiters.get_or_insert_with(count),
        };
        delimiters as i64 + 1
    }

    fn index(&mut self, text: &Value, bytes: &[u8], delimiter: &Value) -> &mut Index {
        match self.indexes.iter().position(|index| index.split.continues_as(bytes, delimiter)) {
            Some(0) => {}
            Some(found) => self.indexes[..=found].rotate_right(1),
            None => {
                let oldest = if self.indexes.len() == REMEMBERED { self.indexes.pop() } else { None };
                let mut starts = oldest.map(|index| index.starts).unwrap_or_default();
                starts.clear();
                let split = Split { text: text.clone(), delimiter: delimiter.clone() };
                self.indexes.insert(0, Index { split, starts, delimiters: None });
            }
        }
        let index = &mut self.indexes[0];
        if index.split.text.as_bytes().is_some_and(|known| known.len() < bytes.len()) {
            (index.split.text, index.delimiters) = (text.clone(), None);
        }
        index
    }
}

#[inline(always)]
fn cut(text: &Value, places: u64, first: i64, last: i64) -> Value {
    range_in_record(places, text.string_length(), first, last).map_or(Value::EMPTY, |range| text.slice(range))
}

/// Where the pieces are in a text of `length` bytes, under 63, that has a delimiter for each bit of `places`; `None`
/// if there are too few.
#[inline(always)]
fn range_in_record(places: u64, length: usize, first: i64, last: i64) -> Option<Range<usize>> {
    // A bit for the start of each piece, and of one more after the last.
    let mut starts = NonZero::<u64>::MIN | (places | 1 << length) << 1;
    let next = |starts: NonZero<u64>| NonZero::new(starts.get() & (starts.get() - 1));
    if last < first.max(1) {
        return None;
    }
    for _ in 0..before(first) {
        starts = next(starts)?;
    }
    let mut after = next(starts)?;
    for _ in first.max(1)..last {
        let Some(later) = next(after) else { break };
        after = later;
    }
    Some(starts.trailing_zeros() as usize..after.trailing_zeros() as usize - 1)
}

/// Where the pieces are, if there are enough. The positions name at least one.
#[inline(always)]
fn scanned_range(text: &[u8], delimiter: u8, first: i64, last: i64) -> Option<Range<usize>> {
    let (mut places, skipped) = (Places::new(text, delimiter), before(first));
    let start = if skipped == 0 { 0 } else { places.nth(skipped - 1)? + 1 };
    Some(start..places.nth(before(last) - skipped).unwrap_or(text.len()))
}

/// The length of the first `pieces` pieces, which is at least 1.
#[inline]
fn span(text: &[u8], delimiter: &[u8], pieces: usize) -> usize {
    if pieces > text.len() {
        return text.len();
    }
    if pieces == 1 {
        return search::find(text, delimiter).unwrap_or(text.len());
    }
    let (passed, offset) = search::pass(text, delimiter, pieces);
    if passed == pieces { offset - delimiter.len() } else { text.len() }
}

/// How far the last `SET $PIECE` that appended to a long string had scanned it.
struct Appended {
    split: Split,
    passed: usize,
    offset: usize,
}

thread_local! {
    /// The most recent comes last.
    static APPENDED: RefCell<Vec<Appended>> = const { RefCell::new(Vec::new()) };
}

impl Appended {
    /// The delimiters passed and the offset reached, from which a scan for `wanted` of them may go on.
    fn take(text: &[u8], delimiter: &Value, wanted: usize) -> Option<(usize, usize)> {
        APPENDED.with_borrow_mut(|all| {
            let found = all.iter().position(|last| last.split.continues_as(text, delimiter))?;
            let Appended { passed, offset, .. } = all.remove(found);
            (passed <= wanted).then_some((passed, offset))
        })
    }

    fn remember(self) {
        APPENDED.with_borrow_mut(|all| {
            if all.len() == REMEMBERED {
                all.remove(0);
            }
            all.push(self);
        });
    }
}

/// `SET $PIECE(text,delimiter,first,last)=new`, where `delimiter` and `new` are held as strings. An undefined `text`
/// counts as empty.
#[inline]
pub fn set_piece(text: &mut Value, delimiter: &Value, first: i64, last: i64, new: Value) -> Result<()> {
    if last < first.max(1) {
        return Ok(());
    }
    let (Some(byte), Some(places)) = (search::only_byte(delimiter), search::places_in_record(text, delimiter)) else {
        return set_any_piece(text, delimiter, first, last, new);
    };
    // The loop that passes the delimiters counts them too, should there be too few.
    let (mut ahead, mut missing, mut start) = (places, before(first), 0);
    while missing > 0 {
        let Some(place) = NonZero::new(ahead) else { return text.append_after(byte, missing, new) };
        (ahead, missing, start) = (ahead & (ahead - 1), missing - 1, place.trailing_zeros() as usize + 1);
    }
    let length = text.string_length();
    let end = range_in_record(ahead, length, 1, last - before(first) as i64).map_or(length, |range| range.end);
    text.splice(start..end, new)
}

/// Appends `count` delimiters, and then `new`.
#[inline(never)]
fn append_piece(text: &mut Value, delimiter: &Value, count: usize, new: Value) -> Result<()> {
    if let Some(byte) = search::only_byte(delimiter) {
        return text.append_after(byte, count, new);
    }
    let separator = delimiter.bytes();
    check_length(separator.len().saturating_mul(count).saturating_add(new.string_length()))?;
    text.append_after(0, 0, Value::from_bytes(&separator.repeat(count)).joined(new))
}

#[inline(never)]
fn set_any_piece(text: &mut Value, delimiter: &Value, first: i64, last: i64, new: Value) -> Result<()> {
    if text.is_number() {
        *text = text.to_string_form();
    }
    let (bytes, separator) = (text.bytes(), delimiter.bytes());
    let (length, skipped) = (bytes.len(), before(first));
    if separator.is_empty() && skipped == 0 {
        *text = new;
        return Ok(());
    } else if separator.is_empty() {
        return append_piece(text, delimiter, 0, new);
    }

    if let [byte] = *separator
        && length < LONG
        && let Some(range) = scanned_range(bytes, byte, first, last)
    {
        return text.splice(range, new);
    }

    let resumed = if length >= LONG { Appended::take(bytes, delimiter, skipped) } else { None };
    let (known, known_offset) = resumed.unwrap_or_default();
    let (passed, offset) = search::pass(&bytes[known_offset..], separator, skipped - known);
    let (passed, offset) = (known + passed, known_offset + offset);
    if passed == skipped && offset < length {
        let end = offset + span(&bytes[offset..], separator, last as usize - skipped);
        return text.splice(offset..end, new);
    }
    append_piece(text, delimiter, skipped - passed, new)?;
    if length >= LONG {
        Appended { split: Split { text: text.clone(), delimiter: delimiter.clone() }, passed, offset }.remember();
    }
    Ok(())
}
