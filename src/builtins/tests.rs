use std::fs;

use bstr::ByteSlice;

use super::pattern::Pattern;
use super::*;
use crate::value::{MAX_STRING, zwr};

fn call(function: Function, arguments: &[Value]) -> Result<Value> {
    lookup(function, arguments.len()).unwrap()(&arguments.iter().collect::<Vec<_>>())
}

/// A function by its full name. The operators and the forms of SET have names here too.
fn call_named(name: &str, arguments: &[Value]) -> Result<Value> {
    use Function::*;
    let (text, second) = (&arguments[0], arguments.get(1).unwrap_or(&arguments[0]));
    let int = |index: usize| arguments[index].to_int().unwrap();
    let (mut assigned, new) = (text.clone(), arguments[arguments.len() - 1].to_string_form());
    Ok(match name {
        "Ascii" => byte_at(&text.to_vec(), int(1)).map_or(-1, i64::from).into(),
        "Contains" => contains(text, second).into(),
        "Extract" => extract(text, int(1), int(2)),
        "Follows" => follows(text, second).into(),
        "Length" if arguments.len() == 1 => length(text).into(),
        "Length" => Pieces::default().count(text, second).into(),
        "Matches" => Pattern::compile(&second.to_vec())?.matches(&text.to_vec()).into(),
        "Piece" => Pieces::default().piece(text, second, int(2), int(3)),
        "SetExtract" => set_extract(&mut assigned, int(1), int(2), new).map(|()| assigned)?,
        "SetPiece" => set_piece(&mut assigned, &second.to_string_form(), int(2), int(3), new).map(|()| assigned)?,
        _ => {
            let standard = [Char, Find, FNumber, Justify, QLength, QSubscript, Random, Reverse, Translate];
            let bits = [ZBitAnd, ZBitCount, ZBitFind, ZBitGet, ZBitLen, ZBitNot, ZBitOr, ZBitSet, ZBitStr, ZBitXor];
            let others = [ZConvert, ZDate, ZGetJpi, ZMessage, ZParse, ZSearch, ZSubstr, ZTrnLnm, ZWidth, ZWrite];
            let mut all = standard.into_iter().chain(bits).chain(others);
            call(all.find(|function| format!("{function:?}") == name).unwrap(), arguments)?
        }
    })
}

/// Each line is a call and what GT.M gave: `Find("abc","b")=3`, or `!` and an error's mnemonic.
#[test]
fn results_and_errors_are_gtms() {
    let mut wrong = Vec::new();
    for line in include_bytes!("answers.txt").lines() {
        let mut arguments = Vec::new();
        let (name, expected) = zwr::parse_reference(line, &mut arguments).unwrap();
        let mut actual = b"=".to_vec();
        match call_named(name.to_str().unwrap(), &arguments) {
            Ok(value) => zwr::write_value(&mut actual, &value),
            Err(error) => actual = format!("!{}", error.code().mnemonic).into(),
        }
        if actual != expected {
            wrong.push(format!("{} but got {}", line.as_bstr(), actual.as_bstr()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_is_remembered_of_long_strings_never_changes_a_result() {
    let mut random = fastrand::Rng::with_seed(5);
    let word = |random: &mut fastrand::Rng, length| -> String {
        (0..random.usize(..length)).map(|_| random.choice(['a', 'b', ',', ',']).unwrap()).collect()
    };
    let mut pieces = Pieces::default();
    let mut texts = vec![Value::EMPTY; 12];
    for _ in 0..20_000 {
        let text = &mut texts[random.usize(..12).min(random.usize(..12))];
        let separator = random.choice([",", ",", ",,", "a,"]).unwrap();
        let (whole, delimiter) = (text.to_string(), Value::from(separator));
        let mut model: Vec<&str> = whole.split(separator).collect();
        let first = if random.bool() { random.usize(1..=model.len()) } else { model.len() + random.usize(..3) };
        let last = first + random.choice([0, 0, 2, 1000]).unwrap();
        let range = model.len().min(first - 1)..model.len().min(last);
        let piece = pieces.piece(text, &delimiter, first as i64, last as i64);
        assert_eq!(piece.to_string(), model[range.clone()].join(separator));
        match random.usize(..40) {
            0 => *text = word(&mut random, 600).into(),
            1 => *text = extract(text, 1, length(text) - 1),
            2..6 => *text = text.clone().extended(word(&mut random, 4).as_bytes()),
            6..12 => assert_eq!(pieces.count(text, &delimiter), model.len() as i64),
            12..24 => {
                let new = word(&mut random, 4);
                set_piece(text, &delimiter, first as i64, last as i64, new.as_str().into()).unwrap();
                model.resize(model.len().max(first), "");
                model.splice(first - 1..model.len().min(last), [new.as_str()]);
                assert_eq!(text.to_string(), model.join(separator));
            }
            _ => {}
        }
    }
}

#[test]
fn a_record_that_is_taken_apart_gives_the_same_pieces() {
    let (mut random, mut pieces) = (fastrand::Rng::with_seed(9), Pieces::default());
    for length in (0..300).flat_map(|length| [length; 6]) {
        let rarity = random.choice([1, 2, 6, 30]).unwrap();
        let letter = |_| if random.u8(..rarity) == 0 { '^' } else { random.choice(['a', '\0', ',']).unwrap() };
        let mut model: String = (0..length).map(letter).collect();
        let mut text = Value::from(model.as_str());
        for _ in 0..30 {
            let separator = if random.u8(..8) == 0 { "," } else { "^" };
            let (mut fields, delimiter) = (Vec::from_iter(model.split(separator)), Value::from(separator));
            let (count, piece) = (fields.len() as i64, random.i64(-1..fields.len() as i64 + 3));
            let expected = fields.get((piece as usize).wrapping_sub(1)).copied().unwrap_or_default();
            assert_eq!(pieces.piece(&text, &delimiter, piece, piece), expected.into());
            match random.u8(..12) {
                0 => assert_eq!(pieces.count(&text, &delimiter), count),
                1 if piece > 0 => {
                    let new = "x".repeat(if random.bool() { expected.len() } else { random.usize(..20) });
                    set_piece(&mut text, &delimiter, piece, piece, new.as_str().into()).unwrap();
                    fields.resize(count.max(piece) as usize, "");
                    fields[piece as usize - 1] = &new;
                    model = fields.join(separator);
                    assert_eq!(text, model.as_str().into());
                }
                _ => {}
            }
        }
    }
}

/// Were either quadratic, this would take minutes.
#[test]
fn a_long_list_is_built_and_read_piece_by_piece() {
    let (mut list, comma, mut pieces) = (Value::UNDEFINED, Value::from(","), Pieces::default());
    for index in 1..=150_000 {
        set_piece(&mut list, &comma, index, index, index.to_string().into()).unwrap();
    }
    for index in (1..=150_000).rev() {
        assert_eq!(pieces.count(&list, &comma), 150_000);
        assert_eq!(pieces.piece(&list, &comma, index, index), index.into());
    }
}

#[test]
fn a_part_is_found_at_any_distance() {
    for part in ["x", "xy", &"xy".repeat(20)] {
        for distance in 0..300 {
            let text = format!("{}{part}{}", "-".repeat(distance), "-".repeat(distance % 19));
            assert_eq!(search::find(text.as_bytes(), part.as_bytes()), Some(distance));
            assert_eq!(search::find(&text.as_bytes()[..distance + part.len() - 1], part.as_bytes()), None);
        }
    }
}

#[test]
fn extreme_arguments_give_a_value_or_an_error() {
    let number = |text: &str| Value::from(Value::from(text).to_number().unwrap());
    let values = [number("1E46"), number("-1E46"), number("-1E-43"), 0_i64.into(), Value::EMPTY, "\0,b,".into()];
    let names = "Ascii:2 Extract:3 Piece:4 SetExtract:4 SetPiece:5 Char:2 Find:3 FNumber:3 Justify:2 Justify:3 \
        QSubscript:2 Random:1 Translate:3 ZBitFind:3 ZBitGet:2 ZBitOr:2 ZBitSet:3 ZBitStr:2 ZDate:2 ZMessage:1 \
        ZParse:3 ZSearch:2 ZSubstr:3 ZTrnLnm:1 ZWrite:2";
    for (name, count) in names.split(' ').filter_map(|entry| entry.split_once(':')) {
        let count = count.parse().unwrap();
        for choice in 0..values.len().pow(count) {
            let pick = |place| values[choice / values.len().pow(place) % values.len()].clone();
            if let Ok(result) = call_named(name, &(0..count).map(pick).collect::<Vec<_>>()) {
                assert!(result.is_defined() && length(&result) <= MAX_STRING as i64, "{name}");
            }
        }
    }
}

#[test]
fn an_empty_range_leaves_an_undefined_variable_alone() {
    let mut text = Value::UNDEFINED;
    set_piece(&mut text, &",".into(), 0, 0, "x".into()).unwrap();
    set_extract(&mut text, 3, 2, "x".into()).unwrap();
    assert!(!text.is_defined());
    set_extract(&mut text, 3, 3, "x".into()).unwrap();
    assert_eq!(text, "  x".into());
}

#[test]
fn a_search_gives_each_match_in_order_and_then_starts_again() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().to_str().unwrap();
    fs::create_dir(folder.path().join("d")).unwrap();
    for name in ["b.m", "a.m", "[x].m", ".h.m", "C.txt", "d/a.m"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let next = |pattern: &str, stream: i64| {
        let found = call(Function::ZSearch, &[format!("{root}/{pattern}").into(), stream.into()]).unwrap();
        found.to_string().replace(root, "")
    };
    assert_eq!([0; 6].map(|stream| next("*.m", stream)), ["/.h.m", "/[x].m", "/a.m", "/b.m", "", "/.h.m"]);
    assert_eq!([1, 2, 1, 2].map(|stream| next("?.m", stream)), ["/a.m", "/a.m", "/b.m", "/b.m"]);
    let patterns = ["[x]*", "[ab].m", "*/a.m", "d/../**.txt", "d/", "none"];
    assert_eq!(patterns.map(|pattern| next(pattern, 0)), ["/[x].m", "", "/d/a.m", "/C.txt", "/d", ""]);
}

#[test]
fn the_system_is_asked_about_this_process() {
    let job = || Value::from(i64::from(std::process::id()));
    assert_eq!(call(Function::ZGetJpi, &[job(), "isprocalive".into()]).unwrap(), true.into());
    assert!(call(Function::ZGetJpi, &[Value::EMPTY, "CPUTIM".into()]).unwrap().as_int().is_some());
    assert_eq!(call(Function::ZSigProc, &[job(), "0".into()]).unwrap(), "0".into());
    assert_eq!(call(Function::ZSigProc, &[job(), "999".into()]).unwrap(), "22".into());
    assert_eq!(call(Function::ZTrnLnm, &["CARGO_PKG_NAME".into()]).unwrap(), "mvm".into());
    assert_eq!(call(Function::ZParse, &["/$CARGO_PKG_NAME.m".into()]).unwrap(), "/mvm.m".into());
    assert!(call(Function::ZMessage, &["150373848".into()]).unwrap().to_string().starts_with("%GTM-W-UNDEF, "));
}

fn length(text: &Value) -> i64 {
    text.to_vec().len() as i64
}
