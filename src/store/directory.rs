//! The cached blocks in the order of their upper bounds, in chunks, so that adding one moves few others.

/// A block's place in the cache, good until it is removed. It fits in 16 bits.
pub type Id = usize;

/// The low bits of an entry, which hold an `Id`.
const ID: u128 = u16::MAX as u128;
const CHUNK: usize = 64;
/// Fills a chunk after its entries, of which there are fewer than `CHUNK`. It is above every key's head.
const UNUSED: u128 = u128::MAX;

/// A chunk, and an index in it.
pub type Position = (usize, usize);

/// An entry is the `head` of a block's upper bound, with its `Id` in place of the last two bytes.
#[derive(Default)]
pub struct Directory {
    /// None is empty.
    #[expect(clippy::vec_box, reason = "adding a chunk should not move the others")]
    chunks: Vec<Box<[u128; CHUNK]>>,
    /// The last entry of each chunk.
    lasts: Vec<u128>,
}

/// How many of the entries are below `head`. It adds up comparisons, three at a time, so no branch depends on them.
#[inline(always)]
fn count_below(entries: &[u128], head: u128) -> usize {
    let (mut at, mut size) = (0, entries.len() + 1);
    let below = |index: usize| usize::from(entries[index] < head);
    while size >= 4 {
        let step = size / 4;
        at += step * (below(at + step - 1) + below(at + 2 * step - 1) + below(at + 3 * step - 1));
        size -= 3 * step;
    }
    at + (1..size).map(|next| below(at + next - 1)).sum::<usize>()
}

#[inline(always)]
fn count_before(entries: &[u128], head: u128, is_before: &impl Fn(Id) -> bool) -> usize {
    #[inline(never)]
    fn count_ties(entries: &[u128], head: u128, is_before: &impl Fn(Id) -> bool) -> usize {
        let ties = &entries[..count_below(entries, (head | ID) + 1)];
        ties.partition_point(|&entry| is_before(id_of(entry)))
    }
    let first = count_below(entries, head);
    let is_tie = entries.get(first).is_some_and(|&entry| entry & !ID == head);
    first + if is_tie { count_ties(&entries[first..], head, is_before) } else { 0 }
}

#[inline(always)]
fn id_of(entry: u128) -> Id {
    (entry & ID) as Id
}

fn used(chunk: &[u128; CHUNK]) -> &[u128] {
    &chunk[..count_below(&chunk[..CHUNK - 1], UNUSED)]
}

fn chunk_of(entries: &[u128]) -> Box<[u128; CHUNK]> {
    let mut chunk = Box::new([UNUSED; CHUNK]);
    chunk[..entries.len()].copy_from_slice(entries);
    chunk
}

impl Directory {
    /// The first block that does not come before a key with this `head`. `is_before` decides where the heads tie.
    #[inline(always)]
    pub fn seek(&self, head: u128, is_before: impl Fn(Id) -> bool) -> Position {
        let head = head & !ID;
        let chunk = count_before(&self.lasts, head, &is_before).min(self.lasts.len().saturating_sub(1));
        (chunk, self.chunks.get(chunk).map_or(0, |entries| count_before(&entries[..CHUNK - 1], head, &is_before)))
    }

    #[inline(always)]
    pub fn get(&self, (chunk, index): Position) -> Option<Id> {
        self.chunks.get(chunk)?.get(index).filter(|&&entry| entry != UNUSED).map(|&entry| id_of(entry))
    }

    pub fn insert(&mut self, (chunk, index): Position, head: u128, id: Id) {
        if self.chunks.is_empty() {
            (self.chunks, self.lasts) = (vec![chunk_of(&[])], vec![0]);
        }
        let entries = &mut self.chunks[chunk];
        let count = used(entries).len() + 1;
        entries.copy_within(index..count - 1, index + 1);
        entries[index] = head & !ID | id as u128;
        self.lasts[chunk] = entries[count - 1];
        if count == CHUNK {
            let later = chunk_of(&entries[CHUNK / 2..]);
            entries[CHUNK / 2..].fill(UNUSED);
            self.lasts.insert(chunk, entries[CHUNK / 2 - 1]);
            self.chunks.insert(chunk + 1, later);
        }
    }

    pub fn remove(&mut self, (chunk, index): Position) {
        self.chunks[chunk].copy_within(index + 1.., index);
        match used(&self.chunks[chunk]).last() {
            Some(&last) => self.lasts[chunk] = last,
            None => _ = (self.chunks.remove(chunk), self.lasts.remove(chunk)),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.chunks.iter().flat_map(|chunk| used(chunk)).map(|&entry| id_of(entry))
    }

    pub fn retain(&mut self, keep: impl Fn(Id) -> bool) {
        let all = self.chunks.iter().flat_map(|chunk| used(chunk));
        let kept: Vec<_> = all.copied().filter(|&entry| keep(id_of(entry))).collect();
        self.chunks = kept.chunks(CHUNK * 3 / 4).map(chunk_of).collect();
        self.lasts = kept.chunks(CHUNK * 3 / 4).map(|entries| entries[entries.len() - 1]).collect();
    }
}
