//! The name of a global node or of a lock, held as the bytes that the store sorts by.

use std::cmp::Ordering;
use std::fmt;

use super::bytes::{Buffer, SLACK, Span};
use super::collation::{self, BEYOND};
use crate::error::{Code, Error, Result};
use crate::hint::rarely;
use crate::value::{MAX_SUBSCRIPTS, Value, zwr};

/// GT.M's largest key size. Held to it, any store can go back to GT.M, and a key is well within LMDB's 1,982 bytes.
const GTM_KEY_SIZE: usize = 1019;
/// No key this short is too long for GT.M, where a subscript takes at most four bytes more than here.
const SURELY_FITS: usize = GTM_KEY_SIZE - 4 * MAX_SUBSCRIPTS - 1;

/// A name and its subscripts. Keys order as M collates them, and one key can be reused without allocating.
#[derive(Default)]
pub struct Key {
    /// The name, a zero, the subscripts, and `BEYOND`.
    bytes: Buffer,
    /// Where each subscript starts; at `depth`, where the last one ends.
    starts: [u16; MAX_SUBSCRIPTS + 1],
    depth: usize,
    /// A bit for each subscript that is "".
    empties: u32,
}

impl Key {
    /// Forgets the name and the subscripts.
    pub fn unset(&mut self) {
        self.bytes.truncate(0);
        (self.starts[0], self.depth, self.empties) = (0, 0, 0);
    }

    /// Starts again from `name`, with no subscripts.
    #[inline]
    pub fn reset(&mut self, name: &[u8]) {
        self.bytes.truncate(0);
        self.bytes.extend(name);
        self.bytes.extend(&[0, BEYOND]);
        (self.starts[0], self.depth, self.empties) = (name.len() as u16 + 1, 0, 0);
    }

    /// `reset`, for a name that is a value.
    #[inline(always)]
    pub fn reset_to(&mut self, name: &Value) {
        let Some((bytes, length @ ..15)) = name.packed() else {
            return self.reset(name.bytes());
        };
        let Some(room) = self.bytes.room().first_chunk_mut::<{ 2 * SLACK }>() else {
            return self.reset(name.bytes());
        };
        room[..SLACK].copy_from_slice(&bytes.to_le_bytes());
        room[length + 1] = BEYOND;
        self.bytes.truncate(length + 2);
        (self.starts[0], self.depth, self.empties) = (length as u16 + 1, 0, 0);
    }

    /// Adds a subscript. A failure leaves the key as it was.
    #[inline(always)]
    pub fn push(&mut self, subscript: &Value) -> Result<()> {
        self.extend([subscript])
    }

    /// Adds subscripts, up to any that fails.
    #[inline(always)]
    pub fn extend<'a>(&mut self, subscripts: impl IntoIterator<Item = &'a Value>) -> Result<()> {
        let mut subscripts = subscripts.into_iter();
        while let Some(unusual) = self.push_packed(&mut subscripts) {
            self.push_any(unusual)?;
        }
        Ok(())
    }

    /// Adds the commonest subscripts, each by one store of a fixed size, and gives the first that needs more care.
    #[inline(always)]
    fn push_packed<'a>(&mut self, subscripts: &mut impl Iterator<Item = &'a Value>) -> Option<&'a Value> {
        let (mut end, mut depth, room) = (usize::from(self.starts[self.depth]), self.depth, self.bytes.room());
        let usable = room.len().min(SURELY_FITS);
        if usable < 2 * SLACK {
            return rarely(|| subscripts.next());
        }
        let unusual = loop {
            let Some(subscript) = subscripts.next() else { break None };
            let out = room[..usable].get_mut(end..end + 2 * SLACK).and_then(<[u8]>::first_chunk_mut);
            let Some(out) = out.filter(|_| depth < MAX_SUBSCRIPTS) else { break rarely(|| Some(subscript)) };
            let Some(length) = collation::write_packed(out, subscript) else { break rarely(|| Some(subscript)) };
            (end, depth) = (end + length, depth + 1);
            self.starts[depth] = end as u16;
        };
        room[end] = BEYOND;
        self.bytes.truncate(end + 1);
        self.depth = depth;
        unusual
    }

    #[inline(never)]
    fn push_any(&mut self, subscript: &Value) -> Result<()> {
        if self.depth >= MAX_SUBSCRIPTS {
            return Err(too_deep());
        }
        self.bytes.truncate(self.starts[self.depth].into());
        collation::write(&mut self.bytes, subscript);
        self.empties |= u32::from(subscript.is_empty()) << self.depth;
        self.depth += 1;
        self.starts[self.depth] = self.bytes.len().min(u16::MAX.into()) as u16;
        self.bytes.push(BEYOND);
        // Or `push_packed` would go on giving up here, for want of its wider margin.
        self.bytes.reserve(2 * SLACK);
        self.check_size().inspect_err(|_| _ = self.pop())
    }

    #[inline(always)]
    fn check_size(&self) -> Result<()> {
        if self.bytes.len() > SURELY_FITS { self.check_size_in_gtm() } else { Ok(()) }
    }

    #[cold]
    fn check_size_in_gtm(&self) -> Result<()> {
        let subscripts: usize = (0..self.depth).map(|level| collation::length_in_gtm(self.encoded(level))).sum();
        if usize::from(self.starts[0]) + subscripts < GTM_KEY_SIZE {
            return Ok(());
        }
        let name = bstr::BStr::new(self.name());
        Err(Error::new(Code::GVSUBOFLOW, format!("the subscripts of {name} need a key of over {GTM_KEY_SIZE} bytes")))
    }

    /// Drops the last subscript; false if there is none.
    #[inline]
    pub fn pop(&mut self) -> bool {
        let Some(depth) = self.depth.checked_sub(1) else { return false };
        self.truncate(depth);
        true
    }

    #[inline]
    pub(super) fn truncate(&mut self, depth: usize) {
        self.bytes.truncate(self.starts[depth].into());
        self.bytes.push(BEYOND);
        self.depth = depth;
        self.empties &= (1 << depth) - 1;
    }

    /// Adds subscripts that another key has encoded, none of them "". A failure leaves the key as it was.
    #[inline]
    pub(super) fn push_encoded(&mut self, subscripts: &[u8]) -> Result<()> {
        let (depth, mut end) = (self.depth, usize::from(self.starts[self.depth]));
        let room = self.bytes.end_with(end, subscripts.len() + 1);
        room[..subscripts.len()].copy_from_slice(subscripts);
        room[subscripts.len()] = BEYOND;
        let all = self.bytes.span().take(end + subscripts.len());
        while end < all.len() && self.depth < MAX_SUBSCRIPTS {
            end += collation::length(all.skip(end));
            self.depth += 1;
            self.starts[self.depth] = end as u16;
        }
        let checked = if end < all.len() { Err(too_deep()) } else { self.check_size() };
        checked.inspect_err(|_| self.truncate(depth))
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether it has never been given a name.
    #[inline]
    pub fn is_unset(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub fn name(&self) -> &[u8] {
        &self.bytes[..usize::from(self.starts[0].saturating_sub(1))]
    }

    pub fn subscripts(&self) -> Vec<Value> {
        self.subscripts_from(0).collect()
    }

    /// Those after the first `depth`.
    #[inline]
    pub fn subscripts_from(&self, depth: usize) -> impl Iterator<Item = Value> {
        (depth..self.depth).map(|level| collation::read(self.encoded(level)))
    }

    /// Whether `other` is this node or lies beneath it.
    pub fn contains(&self, other: &Key) -> bool {
        other.bytes().starts_with(self.bytes())
    }

    /// Writes the reference as ZWRITE does: `^a(1,"x")`.
    pub fn write(&self, out: &mut Vec<u8>) {
        write_reference(out, self.name(), &self.bytes()[self.starts[0].into()..]);
    }

    /// The reference as `$QUERY` and `$REFERENCE` give it; "" if the key is unset.
    pub fn to_value(&self) -> Value {
        if self.is_unset() {
            return Value::EMPTY;
        }
        let mut text = Vec::with_capacity(3 * self.bytes.len() + 16);
        self.write(&mut text);
        Value::from_bytes(&text)
    }

    /// The global reference, with literal subscripts, that is all of `text`.
    pub fn parse(text: &[u8]) -> Option<Key> {
        let mut subscripts = Vec::new();
        let ([b'^', name @ ..], []) = zwr::parse_reference(text, &mut subscripts)? else { return None };
        let mut key = Key::default();
        key.assign(name, &subscripts).ok()?;
        Some(key)
    }

    pub(super) fn assign(&mut self, name: &[u8], subscripts: &[Value]) -> Result<()> {
        self.reset(name);
        self.extend(subscripts)
    }

    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        self.span().bytes()
    }

    #[inline(always)]
    pub(super) fn span(&self) -> Span<'_> {
        self.end().take(self.bytes.len().saturating_sub(1))
    }

    /// Bytes that sort after this node and all beneath it, and before any other node.
    #[inline]
    pub(super) fn end(&self) -> Span<'_> {
        self.bytes.span()
    }

    /// How many of the bytes name the ancestor with `depth` subscripts.
    #[inline]
    pub(super) fn length_at(&self, depth: usize) -> u16 {
        self.starts[depth]
    }

    /// The bytes that the subscript at `level`, counted from 0, adds.
    #[inline]
    pub(super) fn encoded(&self, level: usize) -> &[u8] {
        &self.bytes[self.starts[level].into()..self.starts[level + 1].into()]
    }

    /// Refuses "" among the first `depth` subscripts.
    #[inline]
    pub(super) fn refuse_empty(&self, depth: usize) -> Result<()> {
        #[cold]
        fn refusal(key: &Key) -> Error {
            Error::new(Code::NULSUBSC, format!("a global's subscript cannot be empty: {key}"))
        }
        if self.empties & ((1 << depth) - 1) != 0 { Err(refusal(self)) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn ends_with_empty(&self) -> bool {
        self.depth > 0 && self.empties >> (self.depth - 1) != 0
    }
}

/// `Key::write`, for subscripts that are encoded.
pub(super) fn write_reference(out: &mut Vec<u8>, name: &[u8], mut subscripts: &[u8]) {
    out.push(b'^');
    Value::from_bytes(name).append_to(out);
    let mut separator = b'(';
    while !subscripts.is_empty() {
        let subscript;
        (subscript, subscripts) = collation::split(subscripts);
        out.push(std::mem::replace(&mut separator, b','));
        match subscript.as_int() {
            Some(digit @ 0..=9) => out.push(b'0' + digit as u8),
            Some(_) => subscript.to_string_form().append_to(out),
            None => zwr::write_value(out, &subscript),
        }
    }
    if separator == b',' {
        out.push(b')');
    }
}

#[cold]
fn too_deep() -> Error {
    Error::new(Code::MAXNRSUBSCRIPTS, format!("a node has at most {MAX_SUBSCRIPTS} subscripts"))
}

impl Clone for Key {
    fn clone(&self) -> Key {
        Key { bytes: self.bytes.clone(), ..*self }
    }

    #[inline]
    fn clone_from(&mut self, source: &Key) {
        self.bytes.clone_from(&source.bytes);
        (self.starts, self.depth, self.empties) = (source.starts, source.depth, source.empties);
    }
}

impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Key) -> bool {
        self.bytes.len() == other.bytes.len() && self.end().starts_with(other.end())
    }
}

impl Eq for Key {}

impl Ord for Key {
    fn cmp(&self, other: &Key) -> Ordering {
        self.bytes().cmp(other.bytes())
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Key) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.to_value(), f)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
