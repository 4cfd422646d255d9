//! The benchmarks' programs work: at its smallest scale each prints what GT.M printed, traced or not.

use crate::{Sandbox, project};

/// GT.M's output at scale 1. Each workload prints one line, which starts with its name.
const RECORDED: &str = include_str!("../../benches/workloads/scale1.txt");

fn check_workloads(flags: &[&str]) {
    let pattern = format!("{}/*/*.out", glob::Pattern::escape(&project("benches/workloads")));
    let files: Vec<_> = glob::glob(&pattern).unwrap().map(|file| file.unwrap().with_extension("m")).collect();
    assert_eq!(files.len(), RECORDED.lines().count());
    for file in files {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let recorded = RECORDED.split_inclusive('\n').find(|line| line.split(' ').next() == Some(name));
        let printed = Sandbox::new().output(&[&["run"], flags, &[file.to_str().unwrap(), "1"]].concat());
        assert_eq!(Some(&*printed), recorded, "{name}");
    }
}

#[test]
fn workloads_print_what_gtm_printed() {
    check_workloads(&[]);
}

#[test]
fn traced_workloads_print_what_gtm_printed() {
    check_workloads(&["--trace", "^PROF"]);
}
