//! The record that a program is taking apart: where each of its pieces begins, so that `$PIECE` need not scan it.
//!
//! Noting every piece costs about two scans, so a string becomes the record only at its third scan in a row. The
//! record holds a clone of it, so a value that is identical to that has the same bytes.

use std::ops::Range;

use super::search::Places;
use crate::value::Value;

/// The longest string whose offsets, and one past its end, fit a byte.
pub(super) const LONGEST: usize = u8::MAX as usize - 1;

pub(super) struct Record {
    text: Value,
    delimiter: Value,
    pieces: u8,
    /// Where each piece begins, and where one more would.
    starts: [u8; 256],
    /// The text from the second byte on, with room to load a block at any piece.
    padded: [u8; 256 + 16],
    /// The address and length of the string that was scanned last. It may be gone, so this is only a hint.
    scanned: (usize, usize),
    scans: u32,
}

impl Default for Record {
    fn default() -> Record {
        let (text, delimiter) = (Value::UNDEFINED, Value::UNDEFINED);
        Record { text, delimiter, pieces: 0, starts: [0; _], padded: [0; _], scanned: (0, 0), scans: 0 }
    }
}

impl Record {
    #[inline(always)]
    pub(super) fn is(&self, text: &Value, delimiter: &Value) -> bool {
        self.text.is_identical(text) && self.delimiter.is_identical(delimiter)
    }

    #[inline(always)]
    pub(super) fn count(&self) -> i64 {
        self.pieces.into()
    }

    #[inline(always)]
    pub(super) fn piece(&self, piece: i64) -> Value {
        self.short_piece(piece).unwrap_or_else(|range| self.text.long_part(range))
    }

    /// The piece, or where it is if it is long.
    #[inline(always)]
    pub(super) fn short_piece(&self, piece: i64) -> Result<Value, Range<usize>> {
        let index = (piece as usize).wrapping_sub(1);
        if index >= self.pieces.into() {
            return Ok(Value::EMPTY);
        }
        let (start, end) = (usize::from(self.starts[index]), usize::from(self.starts[index + 1]) - 1);
        self.padded[start..].first_chunk().and_then(|block| Value::from_block(block, end - start)).ok_or(start..end)
    }

    /// Notes that `text` is about to be scanned, and says whether it had better become the record.
    #[inline(always)]
    pub(super) fn is_due(&mut self, text: &[u8]) -> bool {
        let scanned = (text.as_ptr().addr(), text.len());
        self.scans = if scanned == self.scanned { self.scans.wrapping_add(1) } else { 1 };
        self.scanned = scanned;
        self.scans >= 3 && text.len() <= LONGEST
    }

    /// Makes a long string that `is_due` the record, and gives one of its pieces.
    #[inline(never)]
    pub(super) fn take_apart(&mut self, text: &Value, delimiter: u8, piece: i64) -> Value {
        let bytes = text.bytes();
        self.padded[1..=bytes.len()].copy_from_slice(bytes);
        let mut pieces = 1_u8;
        for place in Places::new(bytes, delimiter) {
            self.starts[usize::from(pieces)] = place as u8 + 1;
            pieces += 1;
        }
        self.starts[usize::from(pieces)] = bytes.len() as u8 + 1;
        let found = self.starts.get((piece as usize).wrapping_sub(1)..=usize::from(pieces));
        (self.text, self.delimiter, self.pieces, self.scans) = (text.clone(), Value::from_byte(delimiter), pieces, 0);
        // The copy has only just been stored, and a load from it would have to wait.
        match found {
            Some(&[start, next, ..]) => text.slice(start.into()..usize::from(next) - 1),
            _ => Value::EMPTY,
        }
    }
}
