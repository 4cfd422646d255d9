//! The intrinsic functions that need nothing of the VM: values in, a value out, as GT.M gives it in M mode.
//!
//! Positions count bytes from 1, and may be any `i64`. A result that would be too long is refused before anything is
//! allocated for it. The caches here only save time: no result depends on them.

mod bits;
pub mod clock;
mod date;
mod files;
mod numbers;
pub mod pattern;
mod pieces;
mod references;
pub mod routines;
mod search;
mod strings;
mod system;
#[cfg(test)]
mod tests;
mod translate;

pub use pieces::{Pieces, set_piece};
pub use strings::{ascii, contains, extract, follows, length, set_extract};

use crate::error::Result;
use crate::syntax::Function;
use crate::value::{Value, check_length};

/// A function of its arguments, whose count the caller has checked.
pub type Builtin = fn(&[&Value]) -> Result<Value>;

/// The function, unless it needs the VM's state or has an entry point of its own above.
pub fn lookup(function: Function) -> Option<Builtin> {
    Some(match function {
        Function::Char => strings::char,
        Function::Find => strings::find,
        Function::FNumber => numbers::fnumber,
        Function::Justify => numbers::justify,
        Function::QLength => references::qlength,
        Function::QSubscript => references::qsubscript,
        Function::Random => numbers::random,
        Function::Reverse => strings::reverse,
        Function::Translate => translate::translate,
        Function::ZBitAnd => bits::and,
        Function::ZBitCount => bits::count,
        Function::ZBitFind => bits::find,
        Function::ZBitGet => bits::get,
        Function::ZBitLen => bits::length,
        Function::ZBitNot => bits::not,
        Function::ZBitOr => bits::or,
        Function::ZBitSet => bits::set,
        Function::ZBitStr => bits::filled,
        Function::ZBitXor => bits::xor,
        Function::ZConvert => translate::zconvert,
        Function::ZDate => date::zdate,
        Function::ZGetJpi => system::zgetjpi,
        Function::ZMessage => system::zmessage,
        Function::ZParse => files::zparse,
        Function::ZSearch => files::zsearch,
        Function::ZSigProc => system::zsigproc,
        Function::ZSubstr => strings::zsubstr,
        Function::ZTrnLnm => system::ztrnlnm,
        Function::ZWidth => strings::zwidth,
        Function::ZWrite => references::zwrite,
        _ => return None,
    })
}

/// An optional integer argument.
#[inline]
fn int_or(arguments: &[&Value], index: usize, default: i64) -> Result<i64> {
    arguments.get(index).map_or(Ok(default), |argument| argument.to_int())
}

/// An optional argument that is empty when it is left out.
#[inline]
fn or_empty(arguments: &[&Value], index: usize) -> Value {
    arguments.get(index).map_or(Value::EMPTY, |&argument| argument.clone())
}

/// The first of the upper-case `keywords` that `word` abbreviates, in either case. "" abbreviates none.
fn keyword(word: &Value, keywords: &[&'static str]) -> Option<&'static str> {
    let word = word.to_vec().to_ascii_uppercase();
    keywords.iter().copied().find(|keyword| !word.is_empty() && keyword.as_bytes().starts_with(&word))
}

/// How many bytes or pieces come before `position`.
#[inline(always)]
fn before(position: i64) -> usize {
    (position.max(1) - 1) as usize
}

/// The string that `fill` leaves at the start of `room` blanks; it gives the length. A short one needs no heap.
#[inline]
fn build(room: usize, fill: impl FnOnce(&mut [u8]) -> usize) -> Result<Value> {
    check_length(room)?;
    let (mut stack, mut heap) = ([b' '; 128], Vec::new());
    let buffer = stack.get_mut(..room).unwrap_or_else(|| {
        heap = vec![b' '; room];
        &mut heap
    });
    let length = fill(buffer);
    Ok(Value::from_bytes(&buffer[..length]))
}
