//! The numbers agree with each other and across formats, for generated programs.

use std::io::Read;

use fastrand::Rng;
use prost::Message;
use serde_json::Value;

use super::{items, json};
use crate::Sandbox;

const LABELS: usize = 6;

/// Labels that call and go to each other at random, recursion included, until a budget runs out.
fn program(seed: u64) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let mut lines = vec!["main set left=300 for  do l0 quit:left<1".into(), " quit".to_owned()];
    for label in 0..LABELS {
        lines.push(format!("l{label} set left=left-1 quit:left<1"));
        for _ in 0..random.usize(1..5) {
            let (other, period) = (random.usize(..LABELS), random.u8(2..5));
            lines.push(match random.u8(..7) {
                0 => format!(" goto:left#{period}=0 l{other}"),
                1 => format!(" xecute \"do:left#{period} l{other}\""),
                2 => format!(" for i=1:1:{period} set ^g(i)=i"),
                3 => format!(" hang:left={period} .001"),
                4 => format!(" if left#{period} do\n . do l{other}"),
                _ => format!(" do:left#{period} l{other}"),
            });
        }
        lines.extend((random.u8(..3) > 0).then(|| " quit".into()));
    }
    lines
}

fn traced(seed: u64) -> Sandbox {
    let (sandbox, clock) = (Sandbox::new(), ["real", "virtual"][seed as usize % 2]);
    sandbox.write("main.m", program(seed).join("\n"));
    sandbox.output(&["run", "-q", "--clock", clock, "--trace", "^P", "main.m"]);
    sandbox
}

fn elapsed(cost: &Value) -> u64 {
    cost["elapsed"].as_u64().unwrap()
}

#[test]
fn self_times_add_up_and_inclusive_time_is_own_plus_callees() {
    for seed in 0..16 {
        let report = json(&traced(seed), &["--format", "json"]);
        let (labels, calls, total) = (items(&report["labels"]), items(&report["calls"]), elapsed(&report["total"]));
        assert_eq!(labels.iter().map(|label| elapsed(&label["self"])).sum::<u64>(), total);
        assert_eq!(items(&report["lines"]).iter().map(|line| elapsed(&line["self"])).sum::<u64>(), total);
        for label in labels {
            let sum = |side: &str, cost: &str| -> u64 {
                calls.iter().filter(|call| call[side] == label["name"]).map(|call| elapsed(&call[cost])).sum()
            };
            let (inclusive, as_root) = (elapsed(&label["inclusive"]), if label["label"] == "main" { total } else { 0 });
            assert_eq!(inclusive, elapsed(&label["self"]) + sum("caller", "in_caller"), "seed {seed}: {label}");
            assert_eq!(inclusive, as_root + sum("callee", "in_callee"), "seed {seed}: {label}");
        }
    }
}

/// As much of `profile.proto` as a total needs.
#[derive(Message)]
struct Pprof {
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "2")]
    values: Vec<u64>,
}

#[test]
fn every_export_has_the_text_reports_total() {
    for seed in 0..4 {
        let sandbox = traced(seed);
        let export = |format| sandbox.output(&["report", "--format", format]);
        let total = elapsed(&json(&sandbox, &["--format", "json"])["total"]);
        let microseconds = (total + 500) / 1000;
        assert!(
            microseconds < 1000 || export("text").replace(',', "").contains(&format!("({microseconds} µs) elapsed"))
        );

        let weight = |line: &str| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap();
        assert_eq!(export("folded").lines().map(weight).sum::<u64>(), microseconds);

        let speedscope = json(&sandbox, &["--format", "speedscope"]);
        assert_eq!(items(&speedscope["profiles"][0]["weights"]).iter().flat_map(Value::as_u64).sum::<u64>(), total);

        let chrome = json(&sandbox, &["--format", "chrome"]);
        let root = items(&chrome["traceEvents"]).iter().find(|event| event["name"] == "main^main").unwrap();
        assert_eq!((root["dur"].as_f64().unwrap() * 1e3).round() as u64, total);

        // A cost line is a self cost unless it follows `calls=`.
        let callgrind = export("callgrind");
        let own = callgrind.lines().zip(callgrind.lines().skip(1)).filter(|(above, _)| !above.starts_with("calls="));
        let costs = own.map(|(_, line)| line.split(' ').map_while(|it| it.parse::<u64>().ok()).nth(1).unwrap_or(0));
        assert_eq!(costs.sum::<u64>(), total);

        let (zipped, mut bytes) = (sandbox.mvm(&["report", "--format", "pprof"]).bytes, Vec::new());
        flate2::read::GzDecoder::new(&zipped[..]).read_to_end(&mut bytes).unwrap();
        assert_eq!(Pprof::decode(&bytes[..]).unwrap().samples.iter().map(|it| it.values[2]).sum::<u64>(), total);
    }
}
