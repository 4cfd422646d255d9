//! What holds for the profile of any program, tried on generated ones.

use serde_json::Value;

use crate::Sandbox;
use crate::generator::Code;

const PROGRAMS: u64 = 25;
const RUN: [&str; 2] = ["-x", r#"do run^support("p")"#];

fn programs() -> impl Iterator<Item = (u64, Sandbox)> {
    (0..PROGRAMS).map(|seed| {
        let sandbox = Sandbox::new();
        Code::program(seed).write("p", &sandbox.path("")).unwrap();
        (seed, sandbox)
    })
}

/// Traces the program into the store `db`, and gives what it printed.
fn trace(sandbox: &Sandbox, db: &str) -> String {
    sandbox.output(&[&["run", "--db", db, "--trace", "^PROF", "--clock", "virtual"], &RUN[..]].concat())
}

fn elapsed(cost: &Value) -> u64 {
    cost["elapsed"].as_u64().unwrap()
}

#[test]
fn self_times_add_up_to_the_total_and_with_callees_to_inclusive_times() {
    for (seed, sandbox) in programs() {
        trace(&sandbox, "db");
        let report: Value =
            serde_json::from_str(&sandbox.output(&["report", "--db", "db", "--format", "json"])).unwrap();
        let rows = |table: &str| report[table].as_array().unwrap().iter();
        let total = elapsed(&report["total"]);
        assert!(total > 0, "seed {seed}");
        for table in ["labels", "lines"] {
            assert_eq!(rows(table).map(|row| elapsed(&row["self"])).sum::<u64>(), total, "seed {seed}, {table}");
        }
        for label in rows("labels") {
            let calls = rows("calls").filter(|call| call["caller"] == label["name"]);
            let in_callees: u64 = calls.map(|call| elapsed(&call["in_caller"])).sum();
            assert_eq!(elapsed(&label["inclusive"]), elapsed(&label["self"]) + in_callees, "seed {seed}, {label}");
        }
        // The virtual clock moves a microsecond for each line and FOR pass, so no time can sit on the wrong line.
        for line in rows("lines") {
            let passes: u64 = line["loops"].as_array().unwrap().iter().filter_map(Value::as_u64).sum();
            assert_eq!(
                elapsed(&line["self"]),
                (line["count"].as_u64().unwrap() + passes) * 1000,
                "seed {seed}, {line}"
            );
        }
    }
}

#[test]
fn two_runs_give_the_same_dump() {
    for (seed, sandbox) in programs() {
        let [first, second] = ["first", "second"].map(|db| {
            trace(&sandbox, db);
            sandbox.output(&["dump", "--db", db, "^PROF"])
        });
        assert!(first.contains(r#"^PROF("p","u0",0)"#), "seed {seed}");
        assert_eq!(first, second, "seed {seed}");
    }
}

#[test]
fn tracing_does_not_change_what_a_program_does() {
    for (seed, sandbox) in programs() {
        let untraced = sandbox.output(&[&["run", "--db", "untraced"], &RUN[..]].concat());
        assert_eq!(trace(&sandbox, "traced"), untraced, "seed {seed}");
        let globals = |db| sandbox.mvm(&["dump", "--db", db, "^a", "^b"]).stdout;
        assert_eq!(globals("traced"), globals("untraced"), "seed {seed}");
    }
}
