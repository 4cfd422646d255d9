//! The store within one process: against an ordered map, against M's collation, and against what GT.M answers.

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use tempfile::TempDir;

use super::block::Block;
use super::{Key, Store, extract};
use crate::error::{Code, Result};
use crate::value::{Number, Value};

fn new_store() -> (Store, TempDir) {
    let folder = TempDir::new().unwrap();
    (Store::new(folder.path().join("db")), folder)
}

fn key(text: &str) -> Key {
    Key::parse(text.as_bytes()).unwrap()
}

fn key_of(name: &str, subscripts: &[Value]) -> Result<Key> {
    let mut key = Key::default();
    key.assign(name.as_bytes(), subscripts).map(|()| key)
}

fn code<T>(result: Result<T>) -> Option<Code> {
    result.err().map(|error| error.code())
}

fn any_value(rng: &mut Rng) -> Value {
    let digits = |rng: &mut Rng| rng.i64(..) % 10_i64.pow(rng.u32(1..=18));
    match rng.u8(..6) {
        0 => rng.i64(-60..60).into(),
        1 => digits(rng).into(),
        2 => Number::new(digits(rng).into(), rng.i32(-4..0)).unwrap().into(),
        3 => Number::new(digits(rng).into(), rng.i32(-62..29)).unwrap().into(),
        4 => Value::from_bytes(&Value::from(digits(rng)).to_vec()),
        _ => {
            let bytes = (0..rng.usize(..4)).map(|_| rng.choice(*b"\0\x01\x02.-01a\xfd\xfe\xff").unwrap());
            Value::from_bytes(&bytes.collect::<Vec<_>>())
        }
    }
}

#[test]
fn keys_order_as_m_collates_and_give_their_subscripts_back() {
    let rng = &mut Rng::with_seed(1);
    let mut left = vec![];
    for _ in 0..50_000 {
        let mut right = left[..rng.usize(..=left.len().min(2))].to_vec();
        right.extend((0..rng.usize(..3)).map(|_| any_value(rng)));
        let (left_key, right_key) = (key_of("g", &left).unwrap(), key_of("g", &right).unwrap());
        let difference = left.iter().zip(&right).map(|(left, right)| left.collate(right)).find(|order| order.is_ne());
        assert_eq!(left_key.cmp(&right_key), difference.unwrap_or(left.len().cmp(&right.len())), "{left:?} {right:?}");
        assert_eq!(left_key.contains(&right_key), right.starts_with(&left));
        assert_eq!(right_key.subscripts(), right);
        assert_eq!(Key::parse(&right_key.to_value().to_vec()).as_ref(), Some(&right_key));
        let mut rebuilt = key("^g");
        rebuilt.push_encoded(&right_key.bytes()[2..]).unwrap();
        assert_eq!(rebuilt.subscripts(), right);
        left = right;
    }
}

#[test]
fn a_key_is_as_long_as_gtm_allows_and_no_longer() {
    let blanks = |count: usize| Value::from(" ".repeat(count));
    assert!(key_of("k", &[blanks(1014)]).is_ok());
    assert_eq!(code(key_of("k", &[blanks(1015)])), Some(Code::GVSUBOFLOW));
    assert_eq!(code(key_of("k", &[blanks(1 << 20)])), Some(Code::GVSUBOFLOW));
    let mixed = |count| ["-123".into(), "0".into(), "1.5".into(), format!("\0\x01{}", blanks(count)).into()];
    assert!(key_of("k", &mixed(1000)).is_ok());
    assert_eq!(code(key_of("k", &mixed(1001))), Some(Code::GVSUBOFLOW));
    assert_eq!(code(key_of("k", &vec![Value::from(1_i64); 32])), Some(Code::MAXNRSUBSCRIPTS));
}

#[test]
fn the_longest_keys_and_values_survive_reopening() {
    let (mut store, folder) = new_store();
    let mut subscripts = vec![Value::from(Number::new(-1, -43).unwrap()); 30];
    subscripts.push(Value::EMPTY);
    let nodes: Vec<_> = (0..8)
        .map(|index| {
            subscripts[30] = format!("{index:>894}").into();
            (key_of("k", &subscripts).unwrap(), Value::from_bytes(&vec![0xff - index; 1 << 20]))
        })
        .collect();
    nodes.iter().for_each(|(key, value)| store.set(key, value).unwrap());
    drop(store);
    let mut store = Store::new(folder.path().join("db"));
    assert!(nodes.iter().all(|(key, value)| store.get(key).unwrap().as_ref() == Some(value)));
}

type Model = BTreeMap<Key, Value>;

fn beneath<'a>(model: &'a Model, root: &'a Key) -> impl Iterator<Item = (&'a Key, &'a Value)> {
    model.range(root..).take_while(|(key, _)| root.contains(key))
}

fn contents(store: &mut Store, root: &Key) -> Vec<(Key, Value)> {
    let mut nodes = Vec::new();
    let keep = |key: &Key, value: &Value| {
        nodes.push((key.clone(), value.clone()));
        Ok(())
    };
    store.for_each(root, keep).unwrap();
    nodes
}

const NAMES: [&str; 3] = ["a", "ab", "AGlobalWithAVeryLongName"];

fn any_key(rng: &mut Rng, least_depth: usize) -> Key {
    let subscript = |rng: &mut Rng, level| match rng.u8(..10) {
        _ if level == 0 => rng.i64(..).rem_euclid(4).into(),
        0 => Some(any_value(rng)).filter(|value| !value.is_empty()).unwrap_or("x".into()),
        1 | 2 => format!("a subscript with a long start {}", rng.u8(..6)).into(),
        _ => rng.i64(40..52).into(),
    };
    let subscripts: Vec<_> = (0..rng.usize(least_depth..=4)).map(|level| subscript(rng, level)).collect();
    key_of(NAMES[rng.usize(..NAMES.len())], &subscripts).unwrap()
}

fn check_reads(store: &mut Store, model: &Model, key: &Key) {
    assert_eq!(store.get(key).unwrap().as_ref(), model.get(key));
    let has_children = beneath(model, key).any(|(other, _)| other != key);
    assert_eq!(store.data(key).unwrap(), u8::from(model.contains_key(key)) + 10 * u8::from(has_children));
    let next =
        model.range(key..).map(|node| node.0).find(|other| *other != key).filter(|next| next.name() == key.name());
    assert_eq!(store.query(key).unwrap().as_ref(), next);
    let mut written = Vec::new();
    store.write_query(key, &mut written).unwrap();
    assert_eq!(written, next.map_or(Vec::new(), |next| next.to_value().to_vec()));
    let mut parent = key.clone();
    if parent.pop() {
        let sibling = |node: Option<(&Key, _)>| {
            let node = node.filter(|(other, _)| parent.contains(other));
            node.and_then(|(other, _)| other.subscripts().get(parent.depth()).cloned()).unwrap_or(Value::EMPTY)
        };
        assert_eq!(store.order(key, true).unwrap(), sibling(model.range(key..).find(|node| !key.contains(node.0))));
        assert_eq!(store.order(key, false).unwrap(), sibling(model.range(..key).next_back()));
        let mut edge = parent.clone();
        edge.push(&Value::EMPTY).unwrap();
        assert_eq!(store.order(&edge, true).unwrap(), sibling(model.range(&edge..).next()));
        assert_eq!(store.order(&edge, false).unwrap(), sibling(beneath(model, &parent).last()));
    }
}

fn change_at_random(store: &mut Store, model: &mut Model, rng: &mut Rng) {
    match rng.u8(..100) {
        0..8 => {
            let root = if rng.u8(..150) == 0 { any_key(rng, 0) } else { any_key(rng, 2) };
            store.kill(&root).unwrap();
            let killed: Vec<_> = beneath(model, &root).map(|node| node.0.clone()).collect();
            killed.iter().for_each(|key| drop(model.remove(key)));
        }
        8..14 => {
            let key = any_key(rng, 0);
            store.kill_value(&key).unwrap();
            model.remove(&key);
        }
        14..17 => {
            let (target, source) = (any_key(rng, 2), any_key(rng, 2));
            let nodes: Vec<_> = beneath(model, &source).map(|(key, value)| (key.subscripts(), value.clone())).collect();
            let overlaps =
                !nodes.is_empty() && target != source && (target.contains(&source) || source.contains(&target));
            assert_eq!(code(store.merge(&target, &source)), overlaps.then_some(Code::MERGEDESC));
            for (subscripts, value) in nodes.into_iter().filter(|_| !overlaps) {
                let mut copy = target.clone();
                subscripts[source.depth()..].iter().for_each(|subscript| copy.push(subscript).unwrap());
                model.insert(copy, value);
            }
        }
        kind => {
            let mut key = any_key(rng, 0);
            // Nodes that arrive in order split blocks in their own way.
            for index in 0..if kind == 17 { rng.i64(1..100) } else { 1 } {
                if kind == 17 {
                    key.truncate(key.depth() - usize::from(index > 0));
                    key.push(&index.into()).unwrap();
                }
                let value = match rng.u16(..1000) {
                    0 => "L".repeat(rng.usize(..100_000)).into(),
                    1..10 => "M".repeat(rng.usize(..5000)).into(),
                    10..500 => "s".repeat(rng.usize(..80)).into(),
                    _ => any_value(rng),
                };
                store.set(&key, &value).unwrap();
                model.insert(key.clone(), value);
            }
        }
    }
}

#[test]
fn random_operations_agree_with_an_ordered_map() {
    // Small caches spill changes into LMDB, patch what they spilled, and forget blocks, in and out of transactions.
    // `MVM_ROUNDS=100` tries more seeds.
    let rounds = std::env::var("MVM_ROUNDS").map_or(5, |count| count.parse().unwrap());
    for (seed, cache) in (1..=rounds).zip([1 << 30, 100_000, 20_000, 5000, 0].into_iter().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let (mut store, folder) = new_store();
        let (mut model, mut levels) = (Model::new(), Vec::new());
        let favourites: Vec<_> = (0..20).map(|_| any_key(rng, 0)).collect();
        for _ in 0..12_000 {
            store.limit_cache(cache);
            match rng.u16(..1000) {
                0..6 => {
                    store.tstart().unwrap();
                    levels.push(model.clone());
                }
                6..12 if levels.pop().is_some() => store.tcommit().unwrap(),
                12..18 if !levels.is_empty() => {
                    let level = rng.usize(..levels.len());
                    store.trollback(level).unwrap();
                    model = levels.drain(level..).next().unwrap();
                }
                18 if !levels.is_empty() => {
                    store.trestart().unwrap();
                    levels.truncate(1);
                    model = levels[0].clone();
                }
                19..27 => store.pause().unwrap(),
                27 => {
                    store.close().unwrap();
                    store = Store::new(folder.path().join("db"));
                    model = levels.drain(..).next().unwrap_or(model);
                }
                28..250 => check_reads(&mut store, &model, &any_key(rng, 0)),
                250..320 => check_reads(&mut store, &model, rng.choice(&favourites).unwrap()),
                320..330 => {
                    let (key, value) = (rng.choice(&favourites).unwrap(), any_value(rng));
                    store.set(key, &value).unwrap();
                    model.insert(key.clone(), value);
                }
                _ => change_at_random(&mut store, &mut model, rng),
            }
            assert_eq!(store.tlevel(), levels.len());
        }
        let mut all: Vec<_> = NAMES.iter().flat_map(|name| contents(&mut store, &key(&format!("^{name}")))).collect();
        all.sort_by(|left, right| left.0.cmp(&right.0));
        assert!(all.len() > 500, "the test should fill many blocks");
        assert!(all.into_iter().eq(model));
    }
}

#[test]
fn many_blocks_of_short_nodes_survive_scattered_changes() {
    let rng = &mut Rng::with_seed(1);
    let (mut store, _folder) = new_store();
    let mut model = Model::new();
    store.limit_cache(150_000);
    for step in 0..60_000 {
        let start = ["i", "a start that is longer than any head"][rng.usize(..2)];
        let node = key_of("g", &[start.into(), rng.i64(..30_000).into()]).unwrap();
        match rng.u8(..10) {
            0 => check_reads(&mut store, &model, &node),
            1 | 2 => {
                store.kill(&node).unwrap();
                model.remove(&node);
            }
            _ => {
                let value = Value::from("v".repeat(rng.usize(..8) * rng.usize(..8)));
                store.set(&node, &value).unwrap();
                model.insert(node, value);
            }
        }
        if step % 9000 == 0 {
            store.pause().unwrap();
        }
    }
    assert!(contents(&mut store, &key("^g")).into_iter().eq(model));
}

#[test]
fn a_damaged_block_is_refused_or_read_within_its_bytes() {
    let rng = &mut Rng::with_seed(1);
    let (mut block, mut sound) = (Block::empty(b"", b"\xff"), Vec::new());
    let keys: Vec<_> = (0..40).map(|index| key_of("g", &[(index * 7_i64).into()]).unwrap()).collect();
    (0..).zip(&keys).for_each(|(index, key)| assert!(block.insert(index, key.span(), &b"value"[index % 6..])));
    block.write(&mut sound).unwrap();
    let accepted = (0..3000).filter(|_| {
        let mut bytes = sound[..sound.len() - rng.usize(..3) * rng.usize(..40)].to_vec();
        let at = rng.usize(..bytes.len());
        bytes[at] = rng.u8(..) >> rng.u8(..8);
        let (bytes, length) = (&*bytes.leak(), sound.len());
        let Some(mut block) = Block::read(b"\xff", bytes) else { return false };
        assert!(keys.iter().all(|key| block.search(key.span()).index <= block.len()));
        let read: usize = (0..block.len()).map(|index| block.key(index)[1].len() + block.value(index).len()).sum();
        read < length
    });
    assert!((500..2900).contains(&accepted.count()));
}

#[test]
fn only_a_write_creates_the_store() {
    let (mut store, _folder) = new_store();
    let node = key("^a(1)");
    store.tstart().unwrap();
    assert_eq!(store.get(&node).unwrap(), None);
    store.kill(&node).unwrap();
    store.merge(&key("^b"), &node).unwrap();
    store.tcommit().unwrap();
    assert_eq!((store.order(&node, false).unwrap(), store.note("n").unwrap()), (Value::EMPTY, None));
    store.close().unwrap();
    assert!(!store.folder().exists());
}

#[test]
fn an_empty_subscript_may_only_start_a_walk() {
    let (mut store, _folder) = new_store();
    let (last, first) = (key(r#"^a(1,"")"#), key(r#"^a("",1)"#));
    store.set(&key("^a(1,2)"), &"x".into()).unwrap();
    assert_eq!(store.query(&last).unwrap(), Some(key("^a(1,2)")));
    store.merge(&key("^b"), &last).unwrap();
    let refused = [
        code(store.get(&last)),
        code(store.data(&last)),
        code(store.set(&last, &Value::EMPTY)),
        code(store.kill(&last)),
        code(store.merge(&last, &key("^b"))),
        code(store.order(&first, true)),
        code(store.query(&first)),
    ];
    assert_eq!(refused, [Some(Code::NULSUBSC); 7]);
}

#[test]
fn names_are_walked_in_order_and_notes_are_not_among_them() {
    let (mut store, _folder) = new_store();
    store.set_note("latest", b"^PROF(1)").unwrap();
    ["^a(1)", "^ab", "^%"].iter().for_each(|name| store.set(&key(name), &Value::EMPTY).unwrap());
    let mut order = |name, forward| store.order(&key(name), forward).unwrap().to_string();
    assert_eq!([order("^%", true), order("^a", true), order("^ab", true)], ["^a", "^ab", ""]);
    assert_eq!([order("^z", false), order("^ab", false), order("^%", false)], ["^ab", "^a", ""]);
    assert_eq!(store.note("latest").unwrap().unwrap(), b"^PROF(1)");
}

#[test]
fn a_transaction_keeps_its_locks_as_gtm_does() {
    let (mut store, _folder) = new_store();
    let [a, b] = ["^a", "b"].map(|name| key_of(name, &[Value::EMPTY]).unwrap());
    let lock = |store: &mut Store, names: &[&Key]| {
        let names: Vec<Key> = names.iter().copied().cloned().collect();
        assert!(store.lock(&names, None, &mut || unreachable!("nothing is in the way")).unwrap());
    };
    lock(&mut store, &[&a]);
    store.tstart().unwrap();
    assert_eq!([code(store.unlock(&a)), code(store.unlock_all())], [Some(Code::TPLOCK); 2]);
    lock(&mut store, &[&a, &b, &a]);
    store.unlock(&a).unwrap();
    assert_eq!(store.held_locks(), [(a.clone(), 2), (b.clone(), 1)]);
    store.tstart().unwrap();
    assert_eq!(code(store.unlock(&b)), Some(Code::TPLOCK));
    lock(&mut store, &[&b]);
    store.trollback(1).unwrap();
    assert_eq!(store.held_locks(), [(b.clone(), 1), (a.clone(), 2)]);
    store.tstart().unwrap();
    lock(&mut store, &[&b]);
    store.tcommit().unwrap();
    store.unlock(&b).unwrap();
    store.trestart().unwrap();
    assert_eq!(store.held_locks(), [(a.clone(), 1)]);
    lock(&mut store, &[&b]);
    store.tcommit().unwrap();
    store.unlock(&a).unwrap();
    assert_eq!(store.held_locks(), [(b, 1)]);
}

fn read_extract(text: &[u8]) -> Result<Vec<String>> {
    let mut nodes = Vec::new();
    extract::read_from(text, Path::new("x"), |key, value| {
        nodes.push(format!("{key}={value}"));
        Ok(())
    })?;
    Ok(nodes)
}

#[test]
fn extracts_are_read_as_people_save_them() {
    for text in [
        "^a(1)=\"x y\"\n^b=\"\"\n",
        "GT.M MUPIP EXTRACT\n02-JAN-2027  09:27:48 ZWR\n^a(1)=\"x y\"\n^b=\"\"",
        "\u{feff}label\r\ndate zwr\r\n\r\n^a(\"1\")=\"x\"_$c(32)_\"y\" \r\n\r\n^b=\"\"\r\n",
        "\u{feff}^a(1)=\"x y\"\r\n\t^b=\"\"\r\n",
        "GT.M MUPIP EXTRACT\n02-JAN-2027  09:27:48\n^a(1)\nx y\n^b\n\n\n\n",
        "\n02-JAN-2027\r\n^a(1)\r\nx y\r\n^b\r\n\r\n**\r\n**\r\n",
        "^a(1)\nx y\n^b\n\n",
    ] {
        assert_eq!(read_extract(text.as_bytes()).unwrap(), ["^a(1)=x y", "^b="], "{text:?}");
    }
}

#[test]
fn a_bad_line_of_an_extract_is_named_and_never_taken_for_a_header() {
    for (text, line) in [
        ("a(1)=1\n^b=2\n", 1),
        ("junk\n^b=2\n", 1),
        ("a=1\nb=2\n^c=3\n", 1),
        ("two lines\nof prose\n", 1),
        ("three\nlines of\nprose\n^a=1\n", 1),
        ("^a=1\n\n^b=\"open\n", 3),
        ("^a=1\n^b\n", 2),
        ("^a\n1\n^b=2\n3\n", 3),
        ("^a\n1\n^b\n", 3),
    ] {
        let error = read_extract(text.as_bytes()).unwrap_err();
        assert!(error.text().starts_with(&format!("x:{line}: ")), "{text:?} gave {error}");
    }
}

#[test]
fn no_extract_causes_a_panic() {
    let rng = &mut Rng::with_seed(1);
    let parts = "^a|^%|(|)|,|=|\"|\"x\"|_|$C(|1|-|.5|999|E99|\n|\r\n|\0| |ZWR|*|\u{feff}|^b(1)=2\n";
    let parts: Vec<_> = parts.split('|').collect();
    let accepted = (0..30_000).filter(|_| {
        let text: String = (0..rng.usize(..12)).map(|_| parts[rng.usize(..parts.len())]).collect();
        read_extract(text.as_bytes()).is_ok_and(|nodes| !nodes.is_empty())
    });
    assert!(accepted.count() > 100, "the test should get past the first line");
}

/// With such keys LMDB's tree has a page for every few blocks, and far more of them than it keeps in memory.
#[test]
fn one_commit_can_delete_thousands_of_pages_that_it_spilled() {
    let (mut store, _folder) = new_store();
    store.set(&key("^a"), &Value::EMPTY).unwrap();
    let disk = store.tree.disk_mut().unwrap();
    let bounds = || (0..9_000_u32).map(|number| Box::from([&[b'b'; 1000][..], &number.to_be_bytes()].concat()));
    bounds().for_each(|upper: Box<[u8]>| disk.write(std::iter::empty(), &Block::empty(b"", &upper)).unwrap());
    disk.write(bounds().skip(10), &Block::empty(b"", b"c")).unwrap();
    assert_eq!(disk.block_covering(&bounds().nth(9).unwrap()).unwrap().0, b"c");
}
