//! The functions that map each byte to another: `$TRANSLATE` and `$ZCONVERT`.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use crate::error::{Code, Error, Result};
use crate::value::{Digits, Value};

/// A loop often takes turns with a few translations.
const REMEMBERED: usize = 8;

struct Table {
    from: Value,
    to: Value,
    bytes: [u8; 256],
    /// For each byte, 1 if it stays and 0 if it is dropped; `None` if all stay.
    stays: Option<[u8; 256]>,
}

struct Tables {
    tables: Vec<Table>,
    /// Which to replace next, once there are enough.
    turn: usize,
}

thread_local! {
    /// With nothing to drop, there is no check that it is still alive.
    static TABLES: RefCell<ManuallyDrop<Tables>> = const { RefCell::new(ManuallyDrop::new(Tables { tables: Vec::new(), turn: 0 })) };
}

impl Table {
    fn new(from: &Value, to: &Value) -> Table {
        let (mut from_digits, mut to_digits) = (Digits::new(), Digits::new());
        let (old, new) = (from.text(&mut from_digits), to.text(&mut to_digits));
        let (mut bytes, mut stays) = (std::array::from_fn(|byte| byte as u8), [1; 256]);
        // Backwards, since the first mention of a byte decides.
        for (index, &byte) in old.iter().enumerate().rev() {
            bytes[usize::from(byte)] = new.get(index).copied().unwrap_or(0);
            stays[usize::from(byte)] = u8::from(index < new.len());
        }
        Table { from: from.clone(), to: to.clone(), bytes, stays: (new.len() < old.len()).then_some(stays) }
    }

    #[inline(always)]
    fn apply(&self, text: &Value) -> Value {
        let replaced = |word: u64| u64::from_le_bytes(word.to_le_bytes().map(|byte| self.bytes[usize::from(byte)]));
        let short = if self.stays.is_none() { text.map_short(replaced) } else { None };
        short.unwrap_or_else(|| self.apply_to_any(text))
    }

    #[inline(never)]
    fn apply_to_any(&self, text: &Value) -> Value {
        let mut digits = Digits::new();
        let text = text.text(&mut digits);
        let Some(stays) = &self.stays else {
            return Value::filled(text.len(), 0, |out| {
                out.iter_mut().zip(text).for_each(|(to, &from)| *to = self.bytes[usize::from(from)])
            });
        };
        let mut length = 0;
        let room = Value::filled(text.len(), 0, |out| {
            // A byte that is dropped is written all the same, and the next one takes its place.
            let put = |out: &mut [u8], at: usize, &byte: &u8| {
                out[at] = self.bytes[usize::from(byte)];
                at + usize::from(stays[usize::from(byte)])
            };
            let (groups, rest) = text.as_chunks::<8>();
            length = groups.iter().fold(0, |at, group| {
                let out = &mut out[at..at + group.len()];
                at + group.iter().fold(0, |at, byte| put(out, at, byte))
            });
            length = rest.iter().fold(length, |at, byte| put(out, at, byte));
        });
        room.slice(0..length)
    }
}

impl Tables {
    #[inline(always)]
    fn get(&mut self, from: &Value, to: &Value) -> &Table {
        match self.tables.iter().position(|table| table.from.is_identical(from) && table.to.is_identical(to)) {
            Some(found) => &self.tables[found],
            None => self.find_or_make(from, to),
        }
    }

    #[inline(never)]
    fn find_or_make(&mut self, from: &Value, to: &Value) -> &Table {
        if let Some(found) = self.tables.iter().position(|table| table.from == *from && table.to == *to) {
            return &self.tables[found];
        }
        let turn = self.turn;
        self.turn = (turn + 1) % REMEMBERED;
        match self.tables.get_mut(turn) {
            Some(table) => *table = Table::new(from, to),
            None => self.tables.push(Table::new(from, to)),
        }
        &self.tables[turn]
    }
}

/// `$TRANSLATE(text[,from[,to]])`.
pub(super) fn translate(arguments: &[&Value]) -> Result<Value> {
    #[inline(never)]
    fn deleting(arguments: &[&Value]) -> Result<Value> {
        let empty = Value::EMPTY;
        translate(&[arguments[0], arguments.get(1).copied().unwrap_or(&empty), &empty])
    }
    let [text, from, to] = *arguments else { return deleting(arguments) };
    Ok(TABLES.with_borrow_mut(|tables| tables.get(from, to).apply(text)))
}

/// `$ZCONVERT(text,case)`, to upper, lower or title case. Only ASCII letters change.
pub(super) fn zconvert(arguments: &[&Value]) -> Result<Value> {
    let [text, case] = arguments else {
        return Err(Error::new(Code::INVFCN, "$ZCONVERT between character sets needs UTF-8 mode, which mvm lacks"));
    };
    match case.as_bytes() {
        Some(b"U" | b"u") => Ok(flip_case(text, b'a', <[u8]>::make_ascii_uppercase)),
        Some(b"L" | b"l") => Ok(flip_case(text, b'A', <[u8]>::make_ascii_lowercase)),
        Some(b"T" | b"t") => Ok(edited(text, make_title_case)),
        _ => Err(Error::new(Code::BADCASECODE, format!("$ZCONVERT takes \"U\", \"L\" or \"T\", not {case:?}"))),
    }
}

/// Changes the case of the 26 letters from `first` on, as `flip_long` does.
#[inline(always)]
fn flip_case(text: &Value, first: u8, flip_long: impl FnOnce(&mut [u8])) -> Value {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // Sets the high bit of each byte whose other bits reach `least`.
    let reaches = |word: u64, least: u8| (word & each(0x7f)) + each(0x80 - least);
    let letters = |word: u64| (reaches(word, first) ^ reaches(word, first + 26)) & !word & each(0x80);
    text.map_short(|word| word ^ letters(word) >> 2).unwrap_or_else(|| edited(text, flip_long))
}

#[inline(never)]
fn edited(text: &Value, edit: impl FnOnce(&mut [u8])) -> Value {
    let mut digits = Digits::new();
    let text = text.text(&mut digits);
    Value::filled(text.len(), 0, |out| {
        out.copy_from_slice(text);
        edit(out);
    })
}

/// The first letter between blanks becomes a capital, and the others small.
fn make_title_case(text: &mut [u8]) {
    text.make_ascii_lowercase();
    for word in text.split_mut(|&byte| byte == b' ') {
        if let Some(letter) = word.iter_mut().find(|byte| byte.is_ascii_alphabetic()) {
            letter.make_ascii_uppercase();
        }
    }
}
