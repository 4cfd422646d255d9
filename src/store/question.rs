//! The few things that a read can ask of the tree. An answer is just the bytes that the program gets to know, so a
//! transaction can ask again later, and conflicts only if it would have been told something else.

use super::block::Found;
use super::bytes::{Buffer, Span};
use super::collation;
use super::tree::Tree;
use crate::error::Result;

/// Asked about a key. A `u16` is how many of the key's bytes name the node beneath which the answer must lie.
#[derive(Clone, Copy)]
pub enum Question {
    Value,
    /// `$DATA`, as one byte.
    Data,
    /// The subscript of the first node after the key; at the top, the global's name.
    NextSibling(u16),
    PreviousSibling(u16),
    /// The remaining subscripts of the first node after the key.
    NextNode(u16),
}

impl Question {
    /// Tells apart the questions that M asks about one key, whose last subscript settles the parent.
    #[inline(always)]
    pub fn kind(self) -> u8 {
        match self {
            Question::Value => 0,
            Question::Data => 1,
            Question::NextSibling(_) => 2,
            Question::PreviousSibling(_) => 3,
            Question::NextNode(_) => 4,
        }
    }

    /// `room` holds the answer if the tree does not.
    #[inline(always)]
    pub fn ask<'a>(self, tree: &'a mut Tree, key: Span, room: &'a mut Buffer) -> Result<Option<&'a [u8]>> {
        let (id, Found { index, exists }) = tree.search(key)?;
        let (here, next) = ((id, index), (id, index + usize::from(exists)));
        let (found, parent) = match self {
            Question::Value => return Ok(exists.then(|| tree.value(here))),
            Question::Data => {
                let has_children = tree.at_or_after(next)?.is_some_and(|next| starts_with(tree.key(next), key));
                let data = usize::from(exists) + 2 * usize::from(has_children);
                return Ok(Some(&[0, 1, 10, 11][data..=data]));
            }
            Question::NextSibling(parent) | Question::NextNode(parent) => (tree.at_or_after(next)?, parent),
            Question::PreviousSibling(parent) => (tree.before(here)?, parent),
        };
        let Some(found) = found else { return Ok(None) };
        let Some(rest) = beneath(tree.key(found), key.take(parent.into()), room) else { return Ok(None) };
        let length = match self {
            Question::NextNode(_) => rest.len(),
            _ if parent == 0 => memchr::memchr(0, rest.bytes()).unwrap_or(rest.len()),
            _ => collation::length(rest),
        };
        Ok(Some(&rest.bytes()[..length]))
    }
}

#[inline(always)]
fn starts_with([prefix, suffix]: [Span; 2], start: Span) -> bool {
    if start.len() < prefix.len() {
        prefix.starts_with(start)
    } else {
        start.starts_with(prefix) && suffix.starts_with(start.skip(prefix.len()))
    }
}

/// What a key adds to `parent`, if it lies beneath it.
#[inline(always)]
fn beneath<'a>(key @ [prefix, suffix]: [Span<'a>; 2], parent: Span, room: &'a mut Buffer) -> Option<Span<'a>> {
    if !starts_with(key, parent) {
        return None;
    }
    let rest = match parent.len().checked_sub(prefix.len()) {
        Some(skipped) => suffix.skip(skipped),
        None => {
            room.truncate(0);
            room.append(prefix.skip(parent.len()));
            room.append(suffix);
            room.span()
        }
    };
    (rest.len() > 0).then_some(rest)
}
