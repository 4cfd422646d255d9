//! The fields of a node's value, written and read.

use anyhow::{Context, Result};
use bstr::ByteSlice;

use crate::value::Value;

/// Appends `numbers` with `separator` between them.
pub fn push_numbers(out: &mut Vec<u8>, separator: u8, numbers: &[u64]) {
    for (index, &number) in numbers.iter().enumerate() {
        if index > 0 {
            out.push(separator);
        }
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}

/// `1:2:3`.
pub fn joined(numbers: &[u64]) -> Value {
    let mut text = Vec::with_capacity(64);
    push_numbers(&mut text, b':', numbers);
    Value::from_bytes(&text)
}

/// A whole number, written in digits alone.
pub fn number<T: TryFrom<u64>>(text: &[u8]) -> Result<T> {
    let append = |sum: u64, &byte: &u8| sum.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into());
    let parsed = text.iter().try_fold(0, append).filter(|_| !text.is_empty()).and_then(|it| it.try_into().ok());
    parsed.with_context(|| format!("{:?} should be a whole number", text[..text.len().min(40)].as_bstr()))
}

/// The one of `choices` that is called `text`.
pub fn named<T: Copy>(text: &[u8], choices: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let found = choices.iter().copied().find(|&choice| name(choice).as_bytes() == text);
    found.with_context(|| format!("{:?} is not a known kind", text.as_bstr()))
}

/// Takes fields from the front of a text.
pub struct Fields<'t> {
    rest: Option<&'t [u8]>,
    separator: u8,
}

impl<'t> Fields<'t> {
    pub fn new(text: &'t [u8], separator: u8) -> Fields<'t> {
        Fields { rest: Some(text), separator }
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_none()
    }

    pub fn next(&mut self) -> Result<&'t [u8]> {
        let rest = self.rest()?;
        let end = rest.iter().position(|&byte| byte == self.separator);
        self.rest = end.map(|end| &rest[end + 1..]);
        Ok(&rest[..end.unwrap_or(rest.len())])
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        number(self.next()?)
    }

    /// The next number, or `default` if the fields have run out.
    pub fn number_or(&mut self, default: u64) -> Result<u64> {
        if self.is_done() { Ok(default) } else { self.number() }
    }

    /// The last field, which may hold the separator.
    pub fn rest(&mut self) -> Result<&'t [u8]> {
        self.rest.take().context("a field is missing")
    }
}
