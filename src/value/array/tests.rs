//! Holds `Node` against a `BTreeMap` from paths to values, under the patterns of keys that M programs use.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use fastrand::Rng;

use super::Node;
use crate::value::{Number, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
struct Collated(Value);

impl Ord for Collated {
    fn cmp(&self, other: &Collated) -> Ordering {
        self.0.collate(&other.0)
    }
}

impl PartialOrd for Collated {
    fn partial_cmp(&self, other: &Collated) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn collated(path: &[Value]) -> Vec<Collated> {
    path.iter().cloned().map(Collated).collect()
}

fn contents(node: &Node) -> Vec<(Vec<Collated>, Value)> {
    let own = node.value.is_defined().then(|| (Vec::new(), node.value.clone()));
    let beneath = node.children().flat_map(|(key, child)| {
        contents(child).into_iter().map(move |(path, value)| ([vec![Collated(key.clone())], path].concat(), value))
    });
    own.into_iter().chain(beneath).collect()
}

/// An array and its model, which are changed together.
#[derive(Default)]
struct Pair {
    node: Node,
    model: BTreeMap<Vec<Collated>, Value>,
    sets: i64,
}

impl Pair {
    fn set(&mut self, path: &[Value]) {
        self.sets += 1;
        self.node.find_or_insert(path.iter()).value = self.sets.into();
        self.model.insert(collated(path), self.sets.into());
    }

    fn beneath(&self, path: &[Value]) -> impl Iterator<Item = (&Vec<Collated>, &Value)> {
        let prefix = collated(path);
        self.model.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix))
    }

    fn kill(&mut self, path: &[Value]) {
        self.node.kill(path.iter());
        for path in self.beneath(path).map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            self.model.remove(&path);
        }
    }

    fn kill_value(&mut self, path: &[Value]) {
        self.node.kill_value(path.iter());
        self.model.remove(&collated(path));
    }

    fn merge(&mut self, target: &[Value], source: &[Value]) {
        let Some(branch) = self.node.find(source.iter()).cloned() else { return };
        self.node.find_or_insert(target.iter()).merge_from(branch);
        let moved = |path: &[Collated]| [&collated(target), &path[source.len()..]].concat();
        let copies: Vec<_> = self.beneath(source).map(|(path, value)| (moved(path), value.clone())).collect();
        self.model.extend(copies);
    }

    /// Compares the value, `$DATA`, `$QUERY` and `$ORDER` both ways.
    fn check_at(&mut self, path: &[Value]) {
        let key = collated(path);
        let value = self.model.get(&key);
        let next = self.model.range::<Vec<_>, _>((Excluded(&key), Unbounded)).next().map(|(path, _)| path);
        let data = u8::from(value.is_some()) + 10 * u8::from(next.is_some_and(|next| next.starts_with(&key)));
        let expected_data = Some(data).filter(|&data| data > 0);
        assert_eq!(self.node.find(path.iter()).map(|node| node.data()), expected_data, "{path:?}");
        let found = self.node.find(path.iter());
        assert_eq!(found.map(|node| &node.value).filter(|value| value.is_defined()), value, "{path:?}");
        assert_eq!(self.node.query(path.iter()).map(|path| collated(&path)).as_ref(), next, "{path:?}");

        let (last, parent) = path.split_last().unwrap();
        let prefix = collated(parent);
        let sibling = |(path, _): (&Vec<Collated>, &Value)| {
            path.strip_prefix(&prefix[..])?.first().map(|key| key.0.clone()).filter(|key| !key.is_empty())
        };
        let after = self.model.range(key.clone()..).find(|(path, _)| !path.starts_with(&key));
        let end = [&prefix[..], &[Collated(Value::from_bytes(&[255; 40]))]].concat();
        let before = self.model.range(..if last.is_empty() { end } else { key }).next_back();
        let node = self.node.find(parent.iter());
        assert_eq!(node.and_then(|node| unless_empty(node.next_key(last))), after.and_then(sibling), "after {path:?}");
        assert_eq!(
            node.and_then(|node| unless_empty(node.previous_key(last))),
            before.and_then(sibling),
            "before {path:?}"
        );
    }

    fn check_all(&self) {
        assert!(contents(&self.node).iter().map(|(path, value)| (path, value)).eq(&self.model));
        assert_eq!(self.node.depth(), self.model.keys().map(Vec::len).max().unwrap_or(0));
        assert_eq!(self.node.is_empty(), self.model.is_empty());
    }
}

/// An integer below `spread`, or `odd` times in a thousand a key of another kind. Numbers may come as strings.
fn random_key(rng: &mut Rng, spread: i64, odd: u32) -> Value {
    let integer = rng.i64(-spread / 8..spread);
    let decimal = |mantissa: i64, exponent| Value::from(Number::new(mantissa.into(), exponent).unwrap());
    let key = match (rng.u32(..1000) < odd).then(|| rng.u8(..9)) {
        None => integer.into(),
        Some(0) => Value::EMPTY,
        Some(1) => decimal(integer * 10 + 5, -1),
        Some(2) => decimal(integer, rng.i32(-45..34)),
        Some(3) => ((999_999_999_999_999_999 - integer.abs()) * if rng.bool() { 1 } else { -1 }).into(),
        Some(4) => format!("0{integer}").into(),
        Some(5) => format!("same start{integer}").into(),
        Some(6) => format!("same start, but longer {integer}").into(),
        Some(7) => Value::from_bytes(&[0; 20][..rng.usize(..20)]),
        Some(_) => Value::from_bytes(&[rng.u8(..), rng.u8(..2)]),
    };
    if rng.u8(..4) == 0 { key.to_string_form() } else { key }
}

#[test]
fn random_changes_match_the_model() {
    let mut rng = Rng::with_seed(1);
    for (spread, depth) in [(4, 4), (30, 2), (200, 1), (1500, 1), (1 << 40, 1)] {
        for odd in [0, 3, 100, 1000] {
            let mut pair = Pair::default();
            let path =
                |rng: &mut Rng| -> Vec<_> { (0..rng.usize(1..=depth)).map(|_| random_key(rng, spread, odd)).collect() };
            for sets_in_ten in [9, 1, 6, 0] {
                for _ in 0..800 {
                    let mut target = path(&mut rng);
                    if rng.u8(..10) < sets_in_ten {
                        pair.set(&target);
                    } else {
                        target = pair.node.query(target.iter()).filter(|_| rng.bool()).unwrap_or(target);
                        match rng.u8(..10) {
                            0 if pair.model.len() < 500 => pair.merge(&target, &path(&mut rng)),
                            ..4 => pair.kill_value(&target),
                            _ => pair.kill(&target),
                        }
                    }
                    pair.check_at(&if rng.bool() { target } else { path(&mut rng) });
                }
                pair.check_all();
            }
        }
    }
}

#[test]
fn large_arrays_fill_and_empty_in_any_order() {
    const COUNT: i64 = 2500;
    let kinds: [fn(i64) -> Value; 3] = [|n| (n * 3).into(), |n| (n * 1000).into(), |n| format!("key {n:09}").into()];
    let ascending: Vec<_> = (0..COUNT).collect();
    let descending: Vec<_> = (0..COUNT).rev().collect();
    let from_middle: Vec<_> = (COUNT / 3..COUNT).chain(0..COUNT / 3).collect();
    let mut shuffled = ascending.clone();
    Rng::with_seed(2).shuffle(&mut shuffled);
    let orders = [ascending, descending, shuffled, from_middle];
    for kind in kinds {
        for (turn, filling) in orders.iter().enumerate() {
            let mut pair = Pair::default();
            filling.iter().for_each(|&n| pair.set(&[kind(n)]));
            pair.check_all();
            for &n in &orders[(turn + 1) % orders.len()] {
                pair.kill(&[kind(n)]);
                if n % 7 == 0 {
                    pair.check_at(&[kind(n)]);
                }
            }
            pair.check_all();
        }
    }
}

#[test]
fn a_tree_of_three_levels_keeps_its_order() {
    let mut keys: Vec<i64> = (0..80_000).map(|n| n * 100).collect();
    let mut node = Node::EMPTY;
    Rng::with_seed(3).shuffle(&mut keys);
    keys.iter().for_each(|&key| node.child_or_insert(&key.into()).value = key.into());
    keys.sort_unstable();
    let gone: Vec<_> = keys.drain(1000..70_000).collect();
    gone.iter().for_each(|&key| node.kill([key.into()].iter()));
    for &key in gone.iter().step_by(9).rev() {
        node.child_or_insert(&key.into()).value = key.into();
        keys.push(key);
    }
    keys.sort_unstable();
    let ordered =
        std::iter::successors(unless_empty(node.next_key(&Value::EMPTY)), |key| unless_empty(node.next_key(key)));
    assert!(ordered.eq(keys.iter().map(|&key| Value::from(key))));
    assert!(keys.iter().step_by(41).all(|&key| node.child(&key.into()).unwrap().value == key.into()));
}

#[test]
fn a_queue_moves_away_from_its_header() {
    let mut pair = Pair::default();
    pair.set(&[0_i64.into()]);
    pair.set(&["B".into()]);
    for tail in 1..1000_i64 {
        pair.set(&[tail.into()]);
        if tail > 100 {
            pair.kill(&[(tail - 100).into()]);
        }
        pair.check_at(&[0_i64.into()]);
        pair.check_at(&[tail.into()]);
    }
    pair.check_all();
}

#[test]
fn query_finds_the_empty_subscript_and_order_does_not() {
    let mut node = Node::EMPTY;
    let paths = [&[""][..], &["", ""], &["", "x"], &["1"], &["1", ""], &["1", "2"]];
    let paths = paths.map(|path| path.iter().map(|&key| Value::from(key)).collect::<Vec<_>>());
    paths.iter().for_each(|path| node.find_or_insert(path.iter()).value = Value::EMPTY);
    assert!(std::iter::successors(node.query([].iter()), |path| node.query(path.iter())).eq(paths));
    assert_eq!(node.next_key(&Value::EMPTY), "1".into());
    assert_eq!(node.previous_key(&Value::EMPTY), "1".into());
    assert_eq!(node.previous_key(&"1".into()), Value::EMPTY);
}

#[test]
fn a_node_is_three_words() {
    assert_eq!(size_of::<Node>(), 24);
}

fn unless_empty(key: Value) -> Option<Value> {
    Some(key).filter(|key| !key.is_empty())
}
