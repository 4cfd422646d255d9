//! Comparing and copying keys a word at a time.
//!
//! For keys, a call to `memcmp` or `memcpy`, or a branch on the length, takes longer than the work. So a key always has
//! `SLACK` bytes after it: whole words are read, and what lies past its end is masked or ignored.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

pub const SLACK: usize = 16;
/// A product with this has a hash in its high bits.
pub const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
/// Longer than any key.
const LONGEST: usize = 2047;

/// From `LONGEST - n` on, this masks the first n bytes.
static MASKS: [u8; LONGEST + SLACK] = {
    let mut masks = [0; LONGEST + SLACK];
    masks.split_at_mut(LONGEST).0.copy_from_slice(&[0xff; LONGEST]);
    masks
};

#[inline(always)]
fn mask(length: usize) -> &'static [u8; SLACK] {
    MASKS[!length & LONGEST..].first_chunk().unwrap_or(&[0; SLACK])
}

#[inline(always)]
fn word_of(bytes: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[index])
}

/// Bytes that are followed by at least `SLACK` more that may be read. They compare rightly up to `LONGEST`.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    start: *const u8,
    length: usize,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Span<'a> {
    pub const EMPTY: Span<'static> = Span::within(&[0; SLACK], 0);

    /// The first `length` bytes of `room`.
    #[inline(always)]
    pub const fn within(room: &'a [u8], length: usize) -> Span<'a> {
        assert!(length + SLACK <= room.len());
        Span { start: room.as_ptr(), length, bytes: PhantomData }
    }

    /// # Safety
    /// `length + SLACK` bytes at `start` may be read, and do not change, for as long as the span lasts.
    #[inline(always)]
    pub unsafe fn from_raw(start: *const u8, length: usize) -> Span<'a> {
        Span { start, length, bytes: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: they are the span's own bytes.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }

    /// The `SLACK` bytes from its start.
    #[inline(always)]
    pub fn window(self) -> &'a [u8; SLACK] {
        // SAFETY: they end no later than the slack does.
        unsafe { &*self.start.cast() }
    }

    #[inline(always)]
    pub fn take(self, count: usize) -> Span<'a> {
        assert!(count <= self.length);
        Span { length: count, ..self }
    }

    #[inline(always)]
    pub fn skip(self, count: usize) -> Span<'a> {
        assert!(count <= self.length);
        Span { start: self.start.wrapping_add(count), length: self.length - count, ..self }
    }

    /// The first eight bytes, padded with zeros, as an integer that orders as they do.
    #[inline(always)]
    pub fn word(self) -> u64 {
        (word_of(self.window(), 0) & word_of(mask(self.length), 0)).swap_bytes()
    }

    /// Likewise, the first sixteen.
    #[inline(always)]
    pub fn head(self) -> u128 {
        u128::from(self.word()) << 64
            | u128::from((word_of(self.window(), 1) & word_of(mask(self.length), 1)).swap_bytes())
    }

    /// Those of the first eight bytes that come before any zero, as the name in a key does; the first lowest.
    #[inline(always)]
    pub fn name_word(self) -> u64 {
        let word = self.word().swap_bytes();
        let zeros = word.wrapping_sub(0x0101_0101_0101_0101) & !word & 0x8080_8080_8080_8080;
        word & (zeros ^ zeros.wrapping_sub(1))
    }

    /// The last eight bytes, or the first if there are fewer, in no useful order.
    #[inline(always)]
    pub fn last_word(self) -> u64 {
        word_of(self.skip(self.length.saturating_sub(8)).window(), 0) & word_of(mask(self.length), 0)
    }

    #[inline(always)]
    pub fn compare(self, other: Span) -> Ordering {
        if self.word() == other.word() { self.break_tie(other) } else { self.word().cmp(&other.word()) }
    }

    /// `compare`, for spans with the same `word`.
    #[inline(always)]
    pub fn break_tie(mut self, mut other: Span) -> Ordering {
        while self.length > 8 && other.length > 8 {
            (self, other) = (self.skip(8), other.skip(8));
            if self.word() != other.word() {
                return self.word().cmp(&other.word());
            }
        }
        self.length.cmp(&other.length)
    }

    #[inline(always)]
    pub fn starts_with(self, start: Span) -> bool {
        #[inline(never)]
        fn goes_on_with(ours: Span, start: Span) -> bool {
            ours.skip(SLACK).starts_with(start.skip(SLACK))
        }
        self.starts_as(start.window(), start.length) && (start.length <= SLACK || goes_on_with(self, start))
    }

    /// Whether it could start with some bytes of this `length`, whose `window` this is.
    #[inline(always)]
    pub fn starts_as(self, window: &[u8; SLACK], length: usize) -> bool {
        let whole = |bytes: &[u8; SLACK]| u128::from_ne_bytes(*bytes);
        self.length >= length && (whole(self.window()) ^ whole(window)) & whole(mask(length)) == 0
    }

    /// Copies it to the start of `target`, and may spoil the rest of that.
    #[inline(always)]
    pub fn copy_over(self, target: &mut [u8]) {
        match target.first_chunk_mut() {
            Some(target) if self.length <= SLACK => *target = *self.window(),
            _ => target[..self.length].copy_from_slice(self.bytes()),
        }
    }
}

/// Bytes that grow and shrink, with slack after them.
#[derive(Default)]
pub struct Buffer {
    /// Empty, or at least `SLACK` longer than `length`.
    room: Vec<u8>,
    length: usize,
}

impl Buffer {
    pub fn of(span: Span) -> Buffer {
        let mut copy = Buffer::default();
        copy.append(span);
        copy
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn capacity(&self) -> usize {
        self.room.capacity()
    }

    #[inline(always)]
    pub fn span(&self) -> Span<'_> {
        if self.length + SLACK <= self.room.len() { Span::within(&self.room, self.length) } else { Span::EMPTY }
    }

    /// All that it can hold without growing, for a caller that writes on past the end and then calls `truncate`.
    #[inline(always)]
    pub fn room(&mut self) -> &mut [u8] {
        &mut self.room
    }

    /// `length` is no more than it has, or has been given through `room` with slack to spare.
    #[inline(always)]
    pub fn truncate(&mut self, length: usize) {
        self.length = length;
    }

    /// Makes `room` that much longer than the bytes, at least.
    pub fn reserve(&mut self, more: usize) {
        if self.room.len() < self.length + more {
            self.room.resize(self.length + 2 * more, 0);
        }
    }

    /// Makes it end with `count` bytes from `at` on, and gives them to be filled, with the slack.
    #[inline(always)]
    pub fn end_with(&mut self, at: usize, count: usize) -> &mut [u8] {
        #[cold]
        #[inline(never)]
        fn grow(room: &mut Vec<u8>, length: usize) {
            room.resize(length + length.min(4096), 0);
        }
        self.length = at + count;
        if self.room.len() < at + count + SLACK {
            grow(&mut self.room, at + count + SLACK);
        }
        &mut self.room[at..at + count + SLACK]
    }

    /// Replaces all from `at` on with the `count` lowest bytes of `packed`, and gives them.
    #[inline(always)]
    pub fn end_with_packed(&mut self, at: usize, packed: u128, count: usize) -> &mut [u8] {
        let end = self.end_with(at, count);
        end[..SLACK].copy_from_slice(&packed.to_le_bytes());
        end
    }

    #[inline(always)]
    pub fn append(&mut self, more: Span) {
        more.copy_over(self.end_with(self.length, more.length));
    }

    #[inline(always)]
    pub fn extend(&mut self, more: &[u8]) {
        self.end_with(self.length, more.len())[..more.len()].copy_from_slice(more);
    }

    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        self.end_with(self.length, 1)[0] = byte;
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Buffer {
        Buffer::of(self.span())
    }

    #[inline]
    fn clone_from(&mut self, source: &Buffer) {
        self.length = 0;
        self.append(source.span());
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.room[..self.length]
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.room[..self.length]
    }
}

pub fn common_length(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}

/// Asks the processor to start loading about `length` bytes at `start`, which need not be valid.
#[inline(always)]
pub fn prefetch(start: *const u8, length: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..=length / 64 {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(64 * line).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, length);
}
