//! The programs in tests/cases, against what GT.M gave for them.
//!
//! A case is `NAME.m` with `NAME.out`, its standard output. It runs in an empty folder, with `NAME.in` as its input.
//! With `NAME.counts` it is traced, and the profile, less its times and its `*` nodes, must equal that file.

use std::path::Path;

use bstr::{BString, ByteSlice};

use crate::{Ran, Sandbox, project};

fn counts(dump: &str) -> String {
    let without_times = |node: &str| match node.rsplit_once("=\"") {
        Some((name, value)) => format!("{name}={}\n", value.split(':').next().unwrap()),
        None => format!("{node}\n"),
    };
    dump.lines().filter(|node| !node.starts_with("^PROF(\"*")).map(without_times).collect()
}

fn fault(case: &Path, options: &[&str]) -> Option<String> {
    let (sandbox, recorded) = (Sandbox::new(), |extension| std::fs::read(case.with_extension(extension)).ok());
    let expected_counts = recorded("counts");
    let trace: &[&str] = if expected_counts.is_some() { &["--trace", "^PROF"] } else { &[] };
    let mut command = sandbox.command(&[&["run"], options, trace].concat());
    let ran = Ran::of(command.arg(case.with_extension("m")), &recorded("in").unwrap_or_default());
    let mut results = vec![(recorded("out").unwrap(), BString::from(ran.bytes))];
    results.extend(expected_counts.map(|expected| (expected, counts(&sandbox.output(&["dump", "^PROF"])).into())));
    let (expected, actual) = results.iter().find(|(expected, actual)| ran.status != 0 || actual != expected)?;
    let difference = expected.lines().zip(actual.lines()).find(|(expected, actual)| expected != actual);
    let difference = difference.map(|(expected, actual)| (expected.as_bstr(), actual.as_bstr()));
    Some(format!("{}: status {}, expected and actual {difference:?}\n{}", case.display(), ran.status, ran.stderr))
}

fn check(folder: &str, options: &[&str]) {
    let cases: Vec<_> = glob::glob(&project(&format!("{folder}/**/*.out"))).unwrap().map(Result::unwrap).collect();
    assert!(!cases.is_empty());
    let faults: Vec<String> = cases.iter().filter_map(|case| fault(case, options)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_language_is_gtms() {
    check("tests/cases/lang", &[]);
}

#[test]
fn traces_are_gtms() {
    check("tests/cases/trace", &[]);
}
