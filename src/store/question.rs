//! The few things that a read can ask of the tree. An answer is just the bytes that the program gets to know, so a
//! transaction can ask again later, and conflicts only if it would have been told something else.

use super::tree::{Place, Tree};
use super::{bytes, collation};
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
    /// `room` holds the answer if the tree does not.
    #[inline(always)]
    pub fn ask<'a>(self, tree: &'a mut Tree, key: &[u8], room: &'a mut Vec<u8>) -> Result<Option<&'a [u8]>> {
        let (id, place) = tree.search(key)?;
        let (Ok(index) | Err(index)) = place;
        let (here, next) = ((id, index), (id, index + usize::from(place.is_ok())));
        let (found, parent) = match self {
            Question::Value => return Ok(place.is_ok().then(|| tree.value(here))),
            Question::Data => {
                let has_children = tree.at_or_after(next)?.is_some_and(|next| starts_with(tree.key(next), key));
                return Ok(Some(
                    [&[0], &[1], &[10], &[11]][usize::from(place.is_ok()) + 2 * usize::from(has_children)],
                ));
            }
            Question::NextSibling(parent) | Question::NextNode(parent) => (tree.at_or_after(next)?, parent),
            Question::PreviousSibling(parent) => (tree.before(here)?, parent),
        };
        let Some(rest) = found.and_then(|found| beneath(tree, found, &key[..parent.into()], room)) else {
            return Ok(None);
        };
        Ok(Some(match self {
            Question::NextNode(_) => rest,
            _ if parent == 0 => &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())],
            _ => &rest[..collation::length(rest)],
        }))
    }
}

#[inline(always)]
fn starts_with([prefix, suffix]: [&[u8]; 2], start: &[u8]) -> bool {
    match start.split_at_checked(prefix.len()) {
        Some((first, rest)) => bytes::starts_with(suffix, rest) && bytes::starts_with(first, prefix),
        None => bytes::starts_with(prefix, start),
    }
}

/// What the key at `place` adds to `parent`, if it lies beneath it.
#[inline(always)]
fn beneath<'a>(tree: &'a Tree, place: Place, parent: &[u8], room: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    let key @ [prefix, suffix] = tree.key(place);
    if !starts_with(key, parent) {
        return None;
    }
    let rest = match parent.len().checked_sub(prefix.len()) {
        Some(skipped) => &suffix[skipped..],
        None => {
            room.clear();
            room.extend_from_slice(&prefix[parent.len()..]);
            room.extend_from_slice(suffix);
            room
        }
    };
    (!rest.is_empty()).then_some(rest)
}
