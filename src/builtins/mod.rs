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
mod record;
mod references;
pub mod routines;
mod search;
mod strings;
mod system;
#[cfg(test)]
mod tests;
mod translate;

pub use pieces::{Pieces, set_piece};
pub use strings::{byte_at, contains, extract, follows, set_extract};

use crate::error::Result;
use crate::syntax::Function;
use crate::value::Value;

/// A function of its arguments, whose count the caller has checked.
pub type Builtin = fn(&[&Value]) -> Result<Value>;

/// The function of `count` arguments, unless it needs the VM's state or has an entry point of its own above.
pub fn lookup(function: Function, count: usize) -> Option<Builtin> {
    Some(match function {
        Function::Char => strings::char,
        Function::Find => strings::find,
        Function::FNumber => numbers::fnumber,
        Function::Justify if count == 3 => numbers::justify_number,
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
    let word = word.as_bytes().filter(|word| !word.is_empty())?;
    let is_meant =
        |keyword: &&str| keyword.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    keywords.iter().copied().find(is_meant)
}

/// How many bytes or pieces come before `position`.
#[inline(always)]
fn before(position: i64) -> usize {
    (position.max(1) - 1) as usize
}
