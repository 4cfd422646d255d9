//! M's values: strings of bytes, the 18-digit decimals that they stand for, and their order as subscripts.

mod arithmetic;
pub mod array;
mod figure;
mod number;
mod parse;
mod repr;
mod spare;
mod strings;
#[cfg(test)]
mod tests;
pub mod zwr;

use std::fmt;
use std::hash::{Hash, Hasher};

pub use figure::{Digits, Figure, eight_digits, three_digits};
pub use number::Number;
pub use parse::leading_natural;
pub use repr::Value;
pub use spare::bytes_reused;

use crate::error::{Code, Error, Result};

/// The longest string.
pub const MAX_STRING: usize = 1 << 20;
/// The most subscripts that a node has.
pub const MAX_SUBSCRIPTS: usize = 31;
/// How many characters of a name count.
pub const MAX_NAME: usize = 31;

/// Refuses a string of `length` bytes before anything is allocated for it.
#[inline]
pub fn check_length(length: usize) -> Result<()> {
    #[cold]
    fn too_long(length: usize) -> Error {
        Error::new(Code::MAXSTRLEN, format!("a string of {length} bytes is over the limit of {MAX_STRING}"))
    }
    if length > MAX_STRING { Err(too_long(length)) } else { Ok(()) }
}

impl Value {
    /// The value's bytes. A number is written into `digits` first.
    #[inline(always)]
    pub fn text<'a>(&'a self, digits: &'a mut Digits) -> &'a [u8] {
        match self.as_bytes() {
            Some(bytes) => bytes,
            None => digits.write(self),
        }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.text(&mut Digits::new()).to_vec()
    }

    /// M's `=`.
    #[inline]
    pub fn equals(&self, other: &Value) -> bool {
        #[inline(never)]
        fn by_text(left: &Value, right: &Value) -> bool {
            match (left.as_bytes(), right.as_bytes()) {
                (Some(left), Some(right)) => left == right,
                _ => left.canonical_number().is_some_and(|number| right.canonical_number() == Some(number)),
            }
        }
        self.is_identical(other) || self.quick_equals(other).is_none() && by_text(self, other)
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        self.equals(other)
    }
}

impl Eq for Value {}

/// A number hashes as its text, which it equals.
impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let string = self.to_string_form();
        match string.short_order() {
            Some(packed) => packed.hash(state),
            None => string.as_bytes().hash(state),
        }
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(truth: bool) -> Value {
        Value::small_int(i64::from(truth))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::from_bytes(text.as_bytes())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::from_bytes(text.as_bytes())
    }
}

/// For messages: bytes that are not UTF-8 are replaced.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        bstr::BStr::new(self.text(&mut Digits::new())).fmt(f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.as_bytes() {
            Some(bytes) => fmt::Debug::fmt(bstr::BStr::new(bytes), f),
            None if self.is_defined() => fmt::Display::fmt(self, f),
            None => f.write_str("<undefined>"),
        }
    }
}
