//! Comparing short strings of bytes a word at a time. For keys, a call to `memcmp` takes longer than the comparison.

use std::cmp::Ordering;

/// The first eight bytes, padded with zeros, as an integer that orders as they do.
#[inline(always)]
pub fn head(bytes: &[u8]) -> u64 {
    let length = bytes.len();
    if let Some(first) = bytes.first_chunk() {
        u64::from_be_bytes(*first)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64::from(u32::from_be_bytes(*first)) << 32 | u64::from(u32::from_be_bytes(*last)) << (8 * (8 - length))
    } else if length > 0 {
        let at = |index: usize| u64::from(bytes[index]) << (56 - 8 * index);
        at(0) | at(length / 2) | at(length - 1)
    } else {
        0
    }
}

#[inline(always)]
pub fn compare(mut left: &[u8], mut right: &[u8]) -> Ordering {
    while let (Some((ours, left_rest)), Some((theirs, right_rest))) =
        (left.split_first_chunk(), right.split_first_chunk())
    {
        if ours != theirs {
            return u64::from_be_bytes(*ours).cmp(&u64::from_be_bytes(*theirs));
        }
        (left, right) = (left_rest, right_rest);
    }
    head(left).cmp(&head(right)).then(left.len().cmp(&right.len()))
}

#[inline(always)]
pub fn starts_with(bytes: &[u8], start: &[u8]) -> bool {
    let Some(bytes) = bytes.get(..start.len()) else { return false };
    match (bytes.last_chunk::<8>(), start.last_chunk::<8>()) {
        (Some(ours), Some(theirs)) => {
            ours == theirs
                && bytes.as_chunks::<8>().0.iter().zip(start.as_chunks().0).all(|(ours, theirs)| ours == theirs)
        }
        _ => head(bytes) == head(start),
    }
}

pub fn common_length(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}
