use std::collections::BTreeSet;

use super::*;
use crate::value::MAX_STRING;

/// A pattern as it is written, for the simplest matcher that could be right.
struct Model {
    min: usize,
    max: Option<usize>,
    unit: ModelUnit,
}

enum ModelUnit {
    /// The codes, and which of `ALPHABET` they take.
    Codes(&'static str, &'static str),
    Literal(&'static str),
    Choices(Vec<Vec<Model>>),
}

const ALPHABET: &[u8] = b"aaabb1-";

fn random_sequence(random: &mut fastrand::Rng, depth: usize) -> Vec<Model> {
    let atom = |random: &mut fastrand::Rng| {
        let min = random.choice([0, 0, 0, 1, 1, 1, 2, 4]).unwrap();
        let max = random.choice([None, Some(min), Some(min), Some(min + 1), Some(min + 3)]).unwrap();
        let unit = match random.usize(..if depth == 0 { 2 } else { 4 }) {
            0 => {
                let (codes, members) = random.choice([("A", "ab"), ("N", "1"), ("lp", "ab-"), ("E", "ab1-")]).unwrap();
                ModelUnit::Codes(codes, members)
            }
            1 => ModelUnit::Literal(random.choice(["a", "a", "b", "ab", "aa", "1", ""]).unwrap()),
            _ => ModelUnit::Choices((0..random.usize(1..4)).map(|_| random_sequence(random, depth - 1)).collect()),
        };
        Model { min, max, unit }
    };
    (0..random.usize(1..4)).map(|_| atom(random)).collect()
}

fn spelled(atoms: &[Model]) -> String {
    let spell = |Model { min, max, unit }: &Model| {
        let unit = match unit {
            ModelUnit::Codes(codes, _) => codes.to_string(),
            ModelUnit::Literal(text) => format!("\"{text}\""),
            ModelUnit::Choices(all) => {
                format!("({})", all.iter().map(|one| spelled(one)).collect::<Vec<_>>().join(","))
            }
        };
        format!("{min}.{}{unit}", max.map_or(String::new(), |max| max.to_string()))
    };
    atoms.iter().map(spell).collect()
}

fn model_ends(atoms: &[Model], text: &str, starts: &BTreeSet<usize>) -> BTreeSet<usize> {
    atoms.iter().fold(starts.clone(), |mut reached, atom| {
        let mut ends = BTreeSet::new();
        for passes in 0.. {
            let known = ends.len();
            if passes >= atom.min {
                ends.extend(&reached);
            }
            if Some(passes) == atom.max || passes >= atom.min && ends.len() == known {
                break;
            }
            let rests = reached.iter().map(|&start| &text[start..]);
            let end = |rest: &str| text.len() - rest.len();
            reached = match &atom.unit {
                ModelUnit::Codes(_, members) => {
                    rests.filter_map(|rest| rest.strip_prefix(|next| members.contains(next))).map(end).collect()
                }
                ModelUnit::Literal(literal) => rests.filter_map(|rest| rest.strip_prefix(literal)).map(end).collect(),
                ModelUnit::Choices(all) => all.iter().flat_map(|one| model_ends(one, text, &reached)).collect(),
            };
        }
        ends
    })
}

#[test]
fn every_engine_agrees_with_a_plain_matcher() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut matched = 0;
    for round in 0..3000 {
        let model = random_sequence(&mut random, round % 4);
        let source = spelled(&model);
        let pattern = Pattern::compile(source.as_bytes()).unwrap();
        for _ in 0..8 {
            let alphabet = &ALPHABET[..random.usize(3..=ALPHABET.len())];
            let text: String = (0..random.usize(..12)).map(|_| char::from(*random.choice(alphabet).unwrap())).collect();
            let expected = model_ends(&model, &text, &[0].into()).contains(&text.len());
            assert_eq!(pattern.matches(text.as_bytes()), expected, "{text:?}?{source}");
            assert_eq!(reach::matches(&pattern.atoms, text.as_bytes()), expected, "by reach, {text:?}?{source}");
            matched += usize::from(expected);
        }
    }
    assert!(matched > 3000);
}

fn matches(text: &str, pattern: &str) -> bool {
    Pattern::compile(pattern.as_bytes()).unwrap().matches(text.as_bytes())
}

#[test]
fn codes_count_the_bytes_that_gtm_gives_them() {
    let census = ["1A", "1C", "1E", "1L", "1N", "1P", "1U", "1AB"].map(|code| {
        let pattern = Pattern::compile(code.as_bytes()).unwrap();
        (0..=255).filter(|&byte| pattern.matches(&[byte])).count()
    });
    assert_eq!(census, [113, 66, 256, 58, 10, 67, 55, 113]);
}

#[test]
fn large_counts_and_nested_repeats_finish_on_long_strings() {
    let long = "a".repeat(MAX_STRING);
    assert!(matches(&"7".repeat(1_000_000), "1000000N"));
    assert!(matches(&long, r#"1.99999(1.99999"a")"#));
    assert!(matches(&long, r#".E5000"aa".E"#));
    assert!(!matches(&long, r#".(.(1"a",1"aa"),1N)1"b""#));
    assert!(!matches(&long, "99999999999999999999E"));
    let long = &long[..50_000];
    assert!(matches(long, r#"30000(1"a",1"aa")"#));
    assert!(!matches(long, r#".(1A,.(1A,1N)1"!",1.9999A1"?")5000N"#));
    assert!(matches(&"ab".repeat(50_000), r#".E25000"ab".E"#));
}

#[test]
fn a_text_that_needs_too_many_states_is_still_matched() {
    let mut random = fastrand::Rng::with_seed(3);
    let noise: String = (0..50_000).map(|_| random.choice(['a', 'b']).unwrap()).collect();
    let pattern = Pattern::compile(br#".E1"a"30E1"!".N"#).unwrap();
    for (ending, expected) in [("a", true), ("b", false)] {
        assert_eq!(pattern.matches(format!("{noise}{ending}{}!", &noise[..30]).as_bytes()), expected);
    }
}

#[test]
fn groups_nest_as_deep_as_a_line_allows() {
    let nested = |open: &str, close: &str, depth| format!("{}1A{}", open.repeat(depth), close.repeat(depth));
    assert!(matches("a", &nested("1(", ")", 2700)));
    assert!(matches("a1", &nested(".(", ",1N)", 1300)));
    assert!(!matches("aaaaaaaaaaaaaaaaaaaaaaaa-", &nested(".2(", ",1N)", 100)));
}

#[test]
fn bad_patterns_get_gtms_errors() {
    let too_long = "1A".repeat(5000);
    for (mnemonic, patterns) in [
        ("PATCODE", &["", "A", "1(", "1()", "1(1A,", "1(1A,)", "1(1A 1N)"][..]),
        ("PATCLASS", &["1", "1.", ".", "1Z", "1AY", "1(1A)2", "1..A", "1;"]),
        ("COMMAORRPAREXP", &["1(1A"]),
        ("INDEXTRACHARS", &["1A)", "1A,"]),
        ("PATLIT", &["1\"a"]),
        ("PATUPPERLIM", &["3.2N"]),
        ("PATNOTFOUND", &["1B"]),
        ("PATMAXLEN", &[&too_long]),
    ] {
        for pattern in patterns {
            assert_eq!(Pattern::compile(pattern.as_bytes()).unwrap_err().code().mnemonic, mnemonic, "{pattern}");
        }
    }
}
