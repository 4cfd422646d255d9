//! Short strings, shared buffers, and equality across the ways that a value is held.

use std::hash::{BuildHasher, RandomState};

use fastrand::Rng;

use crate::error::Code;
use crate::value::{MAX_STRING, Value};

fn bytes(value: &Value) -> &[u8] {
    value.as_bytes().unwrap()
}

#[test]
fn strings_of_every_short_length_are_kept_joined_and_ordered() {
    for source in [[0; 40], [255; 40], std::array::from_fn(|index| index as u8 * 6)] {
        for (length, cut) in (0..=source.len()).flat_map(|length| (0..=length).map(move |cut| (length, cut))) {
            let (head, tail) = source[..length].split_at(cut);
            let [whole, left, right] = [&source[..length], head, tail].map(Value::from_bytes);
            assert_eq!(bytes(&whole), &source[..length]);
            assert_eq!(whole.is_empty(), length == 0);
            assert_eq!(Value::from_parts(&[head, tail]), whole);
            assert_eq!(left.clone().extended(tail), whole);
            assert_eq!(left.concat_short(&right), (length <= 15).then_some(whole));
            if let (Some(left), Some(right)) = (left.short_order(), right.short_order()) {
                assert_eq!(left.cmp(&right), head.cmp(tail));
            }
        }
    }
}

#[test]
fn appending_in_place_leaves_other_owners_unchanged() {
    let start = Value::from_bytes(&[b'a'; 100]).extended(&[b'a'; 100]);
    let (first, second) = (start.clone().extended(b"1"), start.clone().extended(b"2"));
    assert_eq!(bytes(&first).as_ptr(), bytes(&start).as_ptr());
    assert_ne!(bytes(&second).as_ptr(), bytes(&start).as_ptr());
    assert_eq!(bytes(&start), [b'a'; 200]);
    drop(start);
    assert_eq!((&bytes(&first)[199..], &bytes(&second)[199..]), (&b"a1"[..], &b"a2"[..]));
}

#[test]
fn every_range_of_a_string_is_cut_out_and_replaced() {
    let source: [u8; 40] = std::array::from_fn(|index| 255 - index as u8);
    for text in (0..=source.len()).map(|length| &source[..length]) {
        let whole = Value::from_bytes(text);
        for (start, end) in (0..=text.len()).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            assert_eq!(whole.slice(start..end), Value::from_bytes(&text[start..end]));
            let replaced = Value::from_parts(&[&text[..start], b"new", &text[end..]]);
            for mut edited in [whole.clone(), Value::from_bytes(text)] {
                edited.splice(start..end, "new".into()).unwrap();
                assert_eq!((&edited, bytes(&whole)), (&replaced, text));
            }
        }
    }
}

#[test]
fn only_a_large_substring_shares_its_buffer() {
    let whole = Value::from_bytes(&[b'a'; 1000]);
    let shares = |part: &[u8]| bytes(&whole.substring(part)).as_ptr() == part.as_ptr();
    assert!(shares(&bytes(&whole)[100..900]));
    assert!(!shares(&bytes(&whole)[100..300]));
    assert!(!shares(&[b'b'; 800]));
}

#[test]
fn strings_that_share_buffers_stay_independent() {
    let mut rng = Rng::with_seed(1);
    let mut held = vec![(Value::EMPTY, Vec::new()); 6];
    for _ in 0..5000 {
        let ((value, model), (other, other_model)) = (&held[rng.usize(..6)], &held[rng.usize(..6)]);
        let changed = match rng.u8(..4) {
            0 if model.len() < 2000 => (value.clone().extended(bytes(other)), [&model[..], other_model].concat()),
            0 | 1 => {
                let start = rng.usize(..=model.len() / 2);
                let end = if rng.bool() { model.len() } else { rng.usize(start..=model.len()) };
                (value.substring(&bytes(value)[start..end]), model[start..end].to_vec())
            }
            _ => {
                let more = vec![rng.u8(..); rng.usize(..40)];
                (value.clone().extended(&more), [&model[..], &more].concat())
            }
        };
        held[rng.usize(..6)] = changed;
        assert!(held.iter().all(|(value, model)| bytes(value) == model));
    }
}

#[test]
fn a_string_cannot_pass_the_limit() {
    let longest = Value::from_bytes(&vec![0; MAX_STRING - 1]).extended(b"a");
    assert!(!longest.clone().append_in_place(&"a".into()));
    assert_eq!(longest.clone().splice(0..0, "a".into()).unwrap_err().code(), Code::MAXSTRLEN);
}

#[test]
fn a_number_equals_its_text_and_hashes_alike() {
    let hasher = RandomState::new();
    for text in ["0", "12345678", "-7", "1.5", "123456789012345678", "-.000000000000000001"].map(Value::from) {
        let number = text.to_subscript();
        assert!(number.is_number());
        assert_eq!(number, text);
        assert_eq!(hasher.hash_one(&number), hasher.hash_one(&text));
        assert_ne!(number, text.clone().extended(b" "));
    }
}
