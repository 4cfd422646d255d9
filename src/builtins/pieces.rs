//! `$PIECE`, read and assigned, and `$LENGTH` with a delimiter.
//!
//! Visiting or appending every piece of a long string takes linear time in all. What is remembered of a string comes
//! with a clone of it, so its bytes stay in place and unchanged, and their address identifies them.

use std::cell::RefCell;

use super::before;
use super::search::{self, Places};
use crate::error::Result;
use crate::value::{Digits, Value, check_length};

/// A shorter string is scanned as quickly as it is looked up.
const LONG: usize = 192;
/// Enough for nested loops, and for a few strings that are read side by side.
const REMEMBERED: usize = 8;

/// Remembers where the pieces begin in the long strings that were read last.
#[derive(Default)]
pub struct Pieces {
    /// The most recently used comes first.
    indexes: Vec<Index>,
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
    #[inline]
    pub fn piece(&mut self, text: &Value, delimiter: &Value, first: i64, last: i64) -> Value {
        if let (Some(bytes), Some(&[byte])) = (text.as_bytes(), delimiter.as_bytes())
            && bytes.len() < LONG
            && first == last
            && first >= 1
        {
            let (mut places, mut start) = (Places::new(bytes, byte), 0);
            for _ in 1..first {
                let Some(place) = places.next() else { return Value::EMPTY };
                start = place + 1;
            }
            return Value::from_bytes(&bytes[start..places.next().unwrap_or(bytes.len())]);
        }
        self.any_piece(text, delimiter, first, last)
    }

    #[inline(never)]
    fn any_piece(&mut self, text: &Value, delimiter: &Value, first: i64, last: i64) -> Value {
        if last < first.max(1) || delimiter.is_empty() {
            return Value::EMPTY;
        }
        let (mut text_digits, mut delimiter_digits) = (Digits::new(), Digits::new());
        let (bytes, separator) = (text.text(&mut text_digits), delimiter.text(&mut delimiter_digits));
        let skipped = before(first);
        let start = if bytes.len() >= LONG && skipped > 1 {
            self.index(text, bytes, delimiter).start(bytes, separator, skipped)
        } else {
            let (passed, offset) = search::pass(bytes, separator, skipped);
            (passed == skipped).then_some(offset)
        };
        let Some(start) = start else { return Value::EMPTY };
        let rest = &bytes[start..];
        text.substring(&rest[..span(rest, separator, last as usize - skipped)])
    }

    /// `$LENGTH(text,delimiter)`.
    pub fn count(&mut self, text: &Value, delimiter: &Value) -> i64 {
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

/// The value after `SET $PIECE(old,delimiter,first,last)=new`, or `None` if the variable is left untouched.
/// An undefined `old` counts as empty.
pub fn set_piece(old: &Value, delimiter: &Value, first: i64, last: i64, new: &Value) -> Result<Option<Value>> {
    if last < first.max(1) {
        return Ok(None);
    }
    let [mut old_digits, mut delimiter_digits, mut new_digits] = [Digits::new(), Digits::new(), Digits::new()];
    let (bytes, separator) = (old.text(&mut old_digits), delimiter.text(&mut delimiter_digits));
    let (inserted, skipped) = (new.text(&mut new_digits), before(first));
    if separator.is_empty() {
        return Ok(Some(if skipped == 0 { new.clone() } else { old.concat(inserted)? }));
    }

    let resumed = if bytes.len() >= LONG { Appended::take(bytes, delimiter, skipped) } else { None };
    let (known, known_offset) = resumed.unwrap_or_default();
    let (passed, offset) = search::pass(&bytes[known_offset..], separator, skipped - known);
    let (passed, offset) = (known + passed, known_offset + offset);

    let result = if passed < skipped {
        let missing = skipped - passed;
        check_length(separator.len().saturating_mul(missing).saturating_add(bytes.len() + inserted.len()))?;
        let padded = if missing == 1 { old.concat(separator) } else { old.concat(&separator.repeat(missing)) };
        padded?.concat(inserted)?
    } else if offset == bytes.len() {
        old.concat(inserted)?
    } else {
        let end = offset + span(&bytes[offset..], separator, last as usize - skipped);
        check_length(bytes.len() - (end - offset) + inserted.len())?;
        return Ok(Some(Value::from_parts(&[&bytes[..offset], inserted, &bytes[end..]])));
    };
    if bytes.len() >= LONG {
        Appended { split: Split { text: result.clone(), delimiter: delimiter.clone() }, passed, offset }.remember();
    }
    Ok(Some(result))
}
