//! The page's data and its escaping, which need no browser.

use serde_json::{Value, json};

use super::*;
use crate::profile::samples::{Frame, Native, Place, Procedure, Samples, Site};
use crate::profile::tests::{collected, generated, nodes_of};
use crate::profile::{Cost, Detail, Edge, GlobalUse, Profile, SourceLine, Tally, TextKind};
use crate::report::analysis::Measure;
use crate::report::compare::By;

fn page(profile: &Profile, old: Option<&Profile>) -> String {
    let (analysis, mut out) = (Analysis::new(profile, Measure::Elapsed), Vec::new());
    let compare = |old| Comparison::new(&Analysis::new(old, Measure::Elapsed), &analysis, By::Time).unwrap();
    write(&analysis, old.map(compare).as_ref(), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// As a browser finds it: up to the first `</script`.
fn data_of(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script").unwrap().0).unwrap()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().unwrap().iter()
}

/// A field that is left out is 0.
fn sum(array: &Value, field: impl serde_json::value::Index) -> u64 {
    items(array).map(|item| item[&field].as_u64().unwrap_or(0)).sum()
}

/// 7 samples in `procedure` and 3 of waiting beneath one line, and 2 outside M code.
fn samples(routine: &str, label: &str, procedure: &str) -> Samples {
    let mut samples = Samples { rate: 1000, elapsed: std::time::Duration::from_millis(12), ..Samples::default() };
    let place = Place { routine: routine.into(), label: label.into(), offset: 0 };
    samples.frames.insert(Frame { caller: None, place });
    samples.procedures.insert(Procedure { module: procedure.into(), name: procedure.into() });
    let native = Some(Native { inlined: 0, enclosing: 0 });
    for (frame, native, count) in [(Some(0), native, 7), (Some(0), None, 3), (None, native, 2)] {
        samples.add(Site { frame, native }, count);
    }
    samples
}

/// A profile with `text` wherever a user's text can be.
fn profile_saying(text: &[u8]) -> Profile {
    let (mut profile, name) = (Profile::default(), String::from_utf8_lossy(text).into_owned());
    let (line, routine) = (profile.intern_line(&name, &name, 0), profile.intern_routine(&name));
    (profile.run.command, profile.run.date) = (name.clone(), Some(name.clone()));
    profile.routine_mut(routine).path = name.clone();
    profile.routine_mut(routine).source.push(SourceLine { text: text.into(), line, has_code: true, branches: 0 });
    profile.tree.intern(Edge::root(line.label)).1.lines.push((line, Cost::waiting(1000)));
    let record = profile.line_mut(line);
    record.tally = Tally { count: 1, cost: Cost::waiting(1000) };
    record.globals.insert(name.clone(), GlobalUse { reads: 1, ..GlobalUse::default() });
    record.texts.insert((TextKind::Xecute, text.into()), 1);
    profile.samples = Some(samples(&name, &name, &name));
    profile.caveats.insert(name);
    profile
}

#[test]
fn a_users_text_adds_no_markup_and_no_control_characters() {
    let [plain, marked] = [&b"plain"[..], b"</script></title><!--<b x='\"&amp;\\\x1b\0\r\xe2\x80\xae\xff"]
        .map(|text| page(&profile_saying(text), Some(&Profile::default())));
    for character in ['<', '>', '\''] {
        assert_eq!(marked.matches(character).count(), plain.matches(character).count(), "{character}");
    }
    assert!(!marked.contains(|it| it != '\n' && crate::report::show::is_unsafe(it)));
    assert!(!marked.contains(r"\u001b"), "a control character would come back when the JSON is parsed");
    let (data, shown) = (data_of(&marked), r#"</script></title><!--<b x='"&amp;\\x1b\x00\x0d\xe2\x80\xae\xff"#);
    let line = &data["lines"][0];
    assert_eq!([&line["text"], &line["texts"][0]["text"], &data["diff"]["lines"][0]["source"]], [shown; 3]);
}

#[test]
fn the_script_neither_parses_markup_nor_ends_its_own_element() {
    for forbidden in ["innerHTML", "outerHTML", "insertAdjacentHTML", "document.write", "eval(", "</script", "<!--"] {
        assert!(!SCRIPT.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn every_table_adds_up_to_the_total() {
    let sampled = Profile { samples: Some(samples("main", "get", "mdb_get")), ..Profile::default() };
    let gtms = collected(&nodes_of(&generated(9, 200), Detail::Gtm)).unwrap().unwrap();
    for profile in (0..5).map(|seed| generated(seed, 200)).chain([sampled, gtms, Profile::default()]) {
        let (data, total) = (data_of(&page(&profile, None)), Analysis::new(&profile, Measure::Elapsed).total.elapsed);
        assert_eq!(data["run"]["total"], total);
        for table in ["routines", "labels", "lines"] {
            assert_eq!(sum(&data[table], "own"), total, "{table}");
        }
        assert_eq!(sum(&data["flame"]["frames"], 4), total);
        assert_eq!(sum(&data["lines"], "count"), profile.lines_run());
    }
}

#[test]
fn calls_refer_to_their_own_lines_and_labels() {
    let data = data_of(&page(&generated(3, 300), None));
    let line_of = |call: &Value| &data["lines"][call["site"].as_u64().unwrap() as usize];
    for (index, label) in items(&data["labels"]).enumerate() {
        let callers: Value = items(&data["calls"]).filter(|call| call["callee"] == index).cloned().collect();
        let callees: Value = items(&data["calls"]).filter(|call| line_of(call)["label"] == index).cloned().collect();
        assert_eq!(label["inclusive"], label["root"][1].as_u64().unwrap_or(0) + sum(&callers, "inCallee"));
        assert_eq!(label["inclusive"], label["own"].as_u64().unwrap() + sum(&callees, "inCaller"));
    }
}

#[test]
fn the_lines_marked_as_missed_are_those_that_coverage_lacks() {
    let data = data_of(&page(&generated(4, 20), None));
    let missed = items(&data["lines"]).filter(|line| line["missed"] == true).count();
    assert!(missed > 0);
    assert_eq!(data["coverage"]["lines"], json!({"hit": 60 - missed, "found": 60}));
}

#[test]
fn samples_are_named_as_their_lines_are() {
    let profile = Profile { samples: Some(samples("main", "get", "mdb_get")), ..Profile::default() };
    let data = data_of(&page(&profile, None));
    let names = |array| items(array).map(|item| item["name"].as_str().unwrap()).collect::<Vec<_>>();
    assert_eq!(names(&data["lines"]), ["get^main", "[outside M code]"]);
    assert_eq!(names(&data["sampling"]["lines"]), names(&data["lines"]));
    assert_eq!(data["sampling"]["lines"][0]["procedures"], json!([["mdb_get in mdb_get", 7], ["[waiting]", 3]]));
    assert_eq!((&data["run"]["hasCounts"], &data["coverage"]), (&json!(false), &Value::Null));
}
