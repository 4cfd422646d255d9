//! The functions that map each byte to another: `$TRANSLATE` and `$ZCONVERT`.

use std::cell::RefCell;

use super::{build, or_empty};
use crate::error::{Code, Error, Result};
use crate::value::{Digits, Value};

/// A loop often takes turns with a few translations.
const REMEMBERED: usize = 8;
/// In a table, marks a byte that is dropped.
const DROPPED: u16 = 0x100;

struct Table {
    from: Value,
    to: Value,
    bytes: [u16; 256],
    drops: bool,
}

#[derive(Default)]
struct Tables {
    tables: Vec<Table>,
    /// Which to replace next, once there are enough.
    turn: usize,
}

thread_local! {
    static TABLES: RefCell<Tables> = RefCell::default();
}

impl Table {
    fn new(from: &Value, to: &Value) -> Table {
        let (mut from_digits, mut to_digits) = (Digits::new(), Digits::new());
        let (old, new) = (from.text(&mut from_digits), to.text(&mut to_digits));
        let mut bytes = std::array::from_fn(|byte| byte as u16);
        // Backwards, since the first mention of a byte decides.
        for (index, &byte) in old.iter().enumerate().rev() {
            bytes[usize::from(byte)] = new.get(index).map_or(DROPPED, |&byte| byte.into());
        }
        Table { from: from.clone(), to: to.clone(), bytes, drops: new.len() < old.len() }
    }

    fn apply(&self, text: &[u8], out: &mut [u8]) -> usize {
        if !self.drops {
            out.iter_mut().zip(text).for_each(|(to, &from)| *to = self.bytes[usize::from(from)] as u8);
            return text.len();
        }
        text.iter().fold(0, |length, &byte| {
            let entry = self.bytes[usize::from(byte)];
            out[length] = entry as u8;
            length + usize::from(entry != DROPPED)
        })
    }
}

impl Tables {
    fn get(&mut self, from: &Value, to: &Value) -> &Table {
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
    let mut digits = Digits::new();
    let text = arguments[0].text(&mut digits);
    TABLES.with_borrow_mut(|tables| {
        let table = tables.get(&or_empty(arguments, 1), &or_empty(arguments, 2));
        build(text.len(), |out| table.apply(text, out))
    })
}

/// `$ZCONVERT(text,case)`, to upper, lower or title case. Only ASCII letters change.
pub(super) fn zconvert(arguments: &[&Value]) -> Result<Value> {
    let [text, case] = arguments else {
        return Err(Error::new(Code::INVFCN, "$ZCONVERT between character sets needs UTF-8 mode, which mvm lacks"));
    };
    let convert: fn(&mut [u8]) = match case.as_bytes() {
        Some(b"U" | b"u") => <[u8]>::make_ascii_uppercase,
        Some(b"L" | b"l") => <[u8]>::make_ascii_lowercase,
        Some(b"T" | b"t") => make_title_case,
        _ => return Err(Error::new(Code::BADCASECODE, format!("$ZCONVERT takes \"U\", \"L\" or \"T\", not {case:?}"))),
    };
    let mut digits = Digits::new();
    let text = text.text(&mut digits);
    build(text.len(), |out| {
        out.copy_from_slice(text);
        convert(out);
        text.len()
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
