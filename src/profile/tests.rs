//! Profiles through their nodes and the store and back, whole and damaged.

use fastrand::Rng;

use super::*;
use crate::os::wait::Wait;
use crate::store::{Key, Store};
use crate::value::Value;

pub type Nodes = Vec<(Vec<Value>, Value)>;

const ROUTINES: [&str; 3] = ["%lib", "main", "Util"];
const LABELS: [&str; 5] = [NO_LABEL, "10", "007", "get", "put"];
const LINES_IN_LABEL: u32 = 4;

/// A profile with something of every kind, whose tree has up to `size` nodes and repeats labels along its paths.
pub fn generated(seed: u64, size: usize) -> Profile {
    let (mut random, mut profile) = (Rng::with_seed(seed), Profile::default());
    profile.run = Run { command: "main.m".into(), pid: Some(7), overhead: 1234, ..Run::default() };
    for (routine, label) in ROUTINES.iter().flat_map(|routine| LABELS.map(|label| (routine, label))) {
        for offset in 0..LINES_IN_LABEL {
            let (line, id) = (profile.intern_line(routine, label, offset), profile.intern_routine(routine));
            let text = format!(" set x=\"{label}:{offset}|\"").into();
            profile.routine_mut(id).source.push(SourceLine { text, line, has_code: true, branches: 1 });
            profile.routine_mut(id).path = format!("{routine}.m");
        }
    }
    for index in 0..size {
        let label = LabelId(random.u32(..profile.labels.len() as u32));
        let parent = (index > 1).then(|| NodeId(random.u32(..profile.tree.nodes.len() as u32)));
        let site = |parent| Line { label: profile.tree.edge(parent).label, offset: random.u32(..LINES_IN_LABEL) };
        let from = parent.zip(parent.map(site));
        let entry = if from.is_some() && random.u8(..4) == 0 { Entry::Jump } else { Entry::Call };
        let line = Line { label, offset: random.u32(..LINES_IN_LABEL) };
        let cost = Cost { user: random.u64(..9000), system: random.u64(..2) * 700, elapsed: random.u64(10..20_000) };
        let (id, node) = profile.tree.intern(Edge { from, label, entry });
        node.calls += 1;
        node.add_lines([(line, cost)]);
        *profile.label_mut(label) += Tally { count: 1, cost };
        add_details(&mut profile, &mut random, id, line, cost);
    }
    profile
}

fn add_details(profile: &mut Profile, random: &mut Rng, node: NodeId, line: Line, cost: Cost) {
    let record = profile.line_mut(line);
    record.tally += Tally { count: random.u64(1..100), cost };
    match random.u8(..8) {
        0 => record.loops = vec![random.u64(1..9), 5],
        1 => record.branches = vec![Branch { taken: 3, skipped: random.u64(..2) }],
        2 => _ = record.globals.insert("ORD".into(), GlobalUse { reads: 3, writes: 2, kills: 1 }),
        3 => _ = record.texts.insert((TextKind::Xecute, b"write:? \xff".into()), 4),
        4 => _ = profile.tree.recursions.insert(Recursion { from: node, site: line, to: node, entry: Entry::Call }, 6),
        5 => {
            let tally = Tally { count: 2, cost: Cost::waiting(cost.elapsed / 2) };
            profile.tree.waits.insert(WaitSite { node, line, kind: Wait::ALL[random.usize(..6)] }, tally);
        }
        _ => {}
    }
}

/// In key order, as a dump has them.
pub fn nodes_of(profile: &Profile, detail: Detail) -> Nodes {
    let mut nodes = Nodes::new();
    let keep = |subscripts: &[Value], value| {
        nodes.push((subscripts.to_vec(), value));
        Ok(())
    };
    profile.nodes(detail, keep).unwrap();
    nodes.sort_by(|(one, _), (other, _)| {
        let first_difference = one.iter().zip(other).map(|(one, other)| one.collate(other)).find(|it| it.is_ne());
        first_difference.unwrap_or(one.len().cmp(&other.len()))
    });
    nodes
}

pub fn collected(nodes: &[(Vec<Value>, Value)]) -> anyhow::Result<Option<Profile>> {
    let mut collector = Collector::default();
    nodes.iter().try_for_each(|(subscripts, value)| collector.add(b"P", subscripts, value))?;
    collector.finish()
}

fn key(reference: &str) -> Key {
    Key::parse(reference.as_bytes()).unwrap()
}

#[test]
fn a_profile_comes_back_from_its_nodes() {
    for (seed, size) in [(1, 1), (2, 40), (3, 3000)] {
        for detail in [Detail::Gtm, Detail::Full] {
            let nodes = nodes_of(&generated(seed, size), detail);
            assert_eq!(nodes_of(&collected(&nodes).unwrap().unwrap(), detail), nodes);
        }
    }
}

#[test]
fn a_tree_node_with_very_many_lines_comes_back() {
    let mut profile = generated(1, 1);
    let label = profile.tree.edge(NodeId(0)).label;
    profile.tree.nodes[0].add_lines((0..100_000).map(|offset| (Line { label, offset }, Cost::waiting(123_456))));
    let nodes = nodes_of(&profile, Detail::Full);
    assert!(nodes.iter().all(|(_, value)| value.to_vec().len() < crate::value::MAX_STRING));
    assert_eq!(collected(&nodes).unwrap().unwrap().tree.nodes[0].own(), profile.tree.nodes[0].own());
}

#[test]
fn gtm_detail_has_only_gtms_nodes_in_whole_microseconds() {
    let mut profile = Profile::default();
    assert_eq!(nodes_of(&profile, Detail::Gtm), []);
    let line = profile.intern_line("r", "10", 2);
    profile.line_mut(line).tally = Tally { count: 3, cost: Cost { user: 1400, system: 1600, elapsed: 9000 } };
    profile.line_mut(line).loops = vec![0, 7];
    profile.line_mut(line).branches = vec![Branch { taken: 1, skipped: 2 }];
    let shown: Vec<_> = nodes_of(&profile, Detail::Gtm).iter().map(|(key, value)| format!("{key:?}={value}")).collect();
    let expected = [
        r#"["*CHILDREN"]=0:0:0"#,
        r#"["*RUN"]=0:0:0"#,
        r#"["r", 10, 2]=3:1:2:3:9"#,
        r#"["r", 10, 2, "FOR_LOOP", 2]=7"#,
    ];
    assert_eq!(shown, expected);
}

#[test]
fn a_dump_that_is_cut_anywhere_is_refused() {
    let nodes = nodes_of(&generated(4, 60), Detail::Full);
    for length in 1..nodes.len() {
        let error = collected(&nodes[..length]).expect_err("a part is not a profile");
        assert!(format!("{error:#}").contains("cut short"), "{length}: {error:#}");
    }
}

#[test]
fn a_newer_format_is_refused_by_its_version() {
    let error = collected(&[(vec!["*ABOUT".into()], "mvm:2:1:0".into())]).unwrap_err();
    assert!(format!("{error:#}").contains("version 2"), "{error:#}");
}

#[test]
fn adding_a_profile_to_itself_doubles_it_and_adds_no_nodes() {
    let once = generated(5, 200);
    let mut twice = once.clone();
    twice.merge(&collected(&nodes_of(&once, Detail::Full)).unwrap().unwrap());
    assert_eq!((twice.added, twice.lines_run(), twice.caveats.len()), (1, 2 * once.lines_run(), 0));
    assert!(twice.tree.nodes.keys().eq(once.tree.nodes.keys()));
    for (sum, node) in twice.tree.nodes.values().zip(once.tree.nodes.values()) {
        assert_eq!((sum.calls, sum.own()), (2 * node.calls, node.own() + node.own()));
    }
}

#[test]
fn profiles_beneath_a_node_are_added_with_their_jobs() {
    let folder = tempfile::tempdir().unwrap();
    let mut store = Store::new(folder.path().join("db"));
    let targets = ["^P(1)", r#"^P("b")"#, r#"^P(1,"*JOB",9)"#];
    let profiles = [1, 2, 3].map(|seed| generated(seed, 30));
    for (target, profile) in targets.iter().zip(&profiles) {
        stored::write(&mut store, &key(target), profile, Detail::Full).unwrap();
    }
    store.set(&key(r#"^P("note")"#), &"not a profile".into()).unwrap();
    let all = stored::read(&mut store, &key("^P")).unwrap();
    assert_eq!((all.added, all.lines_run()), (2, total(profiles.iter().map(Profile::lines_run))));
    assert_eq!(stored::latest(&mut store).unwrap().unwrap().to_string(), "^P(1)");
    assert_eq!(stored::read(&mut store, &key("^P(1)")).unwrap().added, 1);
}

#[test]
fn only_a_whole_profile_is_cleared_before_a_run() {
    let folder = tempfile::tempdir().unwrap();
    let (store, profile) = (&mut Store::new(folder.path().join("db")), generated(1, 30));
    for target in ["^OURS", r#"^OURS("*JOB",9)"#, "^MIXED", "^MANY(1)"] {
        stored::write(store, &key(target), &profile, Detail::Full).unwrap();
    }
    stored::write(store, &key("^VIEW"), &profile, Detail::Gtm).unwrap();
    store.set(&key("^MIXED(1)"), &"data".into()).unwrap();
    store.set(&key("^DATA"), &"data".into()).unwrap();
    for target in ["^MIXED", "^MANY", "^VIEW", "^DATA"].map(key) {
        assert!(stored::prepare(store, &target).is_err(), "{target}");
        assert_ne!(store.data(&target).unwrap(), 0);
    }
    for target in ["^OURS", "^EMPTY"].map(key) {
        stored::prepare(store, &target).unwrap();
        assert_eq!(store.data(&target).unwrap(), 0);
    }
}

#[test]
fn a_later_trace_over_a_profile_does_not_borrow_its_tree() {
    let folder = tempfile::tempdir().unwrap();
    let (store, target) = (&mut Store::new(folder.path().join("db")), key("^P"));
    stored::write(store, &target, &generated(1, 30), Detail::Full).unwrap();
    stored::write(store, &target, &generated(2, 30), Detail::Gtm).unwrap();
    let profile = stored::read(store, &target).unwrap();
    assert!(profile.tree.nodes.is_empty() && !profile.caveats.is_empty());
}
