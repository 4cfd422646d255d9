//! `--trace`: its target, its clocks, and every way in which a process ends.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::{Ran, Sandbox, project};

fn virtual_dump(sandbox: &Sandbox, file: &str) -> String {
    sandbox.output(&["run", "--trace", "^PROF", "--clock", "virtual", file]);
    sandbox.output(&["dump", "^PROF"])
}

/// The count of a label node or a line node.
fn count(sandbox: &Sandbox, node: &str) -> String {
    sandbox.xecute(&format!("write +$get(^PROF({node}))")).trim().to_owned()
}

#[test]
fn a_caller_is_not_charged_for_its_callee() {
    let lines = [
        "main do work(2) hang .001 quit",
        "work(n) for i=1:1:n set ^A(i)=i",
        " xecute \"if n=2\" goto:n end",
        "end quit",
    ];
    snapshot!(virtual_dump(Sandbox::new().routine("job", &lines), "job.m"));
}

#[test]
fn the_virtual_clock_repeats_to_the_byte() {
    let dump = || virtual_dump(&Sandbox::new(), &project("examples/invoice.m"));
    assert_eq!(dump(), dump());
}

#[test]
fn a_second_run_replaces_the_first() {
    let sandbox = Sandbox::new();
    sandbox.routine("first", &["first quit"]).routine("second", &["second quit"]);
    virtual_dump(&sandbox, "first.m");
    assert!(!virtual_dump(&sandbox, "second.m").contains("first"));
}

#[test]
fn a_run_that_ends_later_replaces_one_that_ended_meanwhile() {
    let sandbox = Sandbox::new();
    let inner = format!("outer zsystem \"'{}' run --trace ^PROF inner.m\"", env!("CARGO_BIN_EXE_mvm"));
    let dump = virtual_dump(sandbox.routine("outer", &[&inner]).routine("inner", &["inner quit"]), "outer.m");
    assert!(dump.contains(r#"^PROF("outer""#) && !dump.contains(r#"^PROF("inner""#), "{dump}");
}

#[test]
fn a_store_that_cannot_be_made_is_found_before_the_program_runs() {
    let ran = Sandbox::new().write("file", "").mvm(&["run", "--db", "file/db", "--trace", "^PROF", "-x", "write 1"]);
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""), "{}", ran.stderr);
}

#[test]
fn a_target_that_holds_other_data_is_refused_and_kept() {
    let sandbox = Sandbox::new();
    sandbox.xecute("set ^PROF(1)=\"mine\"");
    let ran = sandbox.mvm(&["run", "--trace", "^PROF", "-x", "write \"ran\""]);
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
    assert!(ran.stderr.contains("^PROF holds data other than a profile"), "{}", ran.stderr);
    assert_eq!(sandbox.output(&["dump"]), "^PROF(1)=\"mine\"\n");
}

#[test]
fn a_profile_holds_no_values() {
    let sandbox = Sandbox::new();
    sandbox
        .routine("data", &["data set v=$zcmdline xecute \"set x=\"\"\"_v_\"\"\"\" set @(\"^A(\"\"\"_v_\"\"\")\")=v"]);
    sandbox.output(&["run", "--trace", "^PROF", "data.m", "SECRET"]);
    let dump = sandbox.output(&["dump", "^PROF"]);
    assert!(dump.contains("set x=?") && dump.contains("^A(?)") && !dump.contains("SECRET"), "{dump}");
}

#[test]
fn open_calls_end_as_if_by_quit_however_the_process_ends() {
    for (ending, status) in
        [("halt", 0), ("zhalt 7", 7), ("zgoto 0", 0), ("write 1/0", 1), ("tstart  set ^A=1 halt", 0)]
    {
        let sandbox = Sandbox::new();
        sandbox.routine("end", &["end do inner", &format!("inner {ending}")]);
        assert_eq!(sandbox.mvm(&["run", "--trace", "^PROF", "end.m"]).status, status, "{ending}");
        assert_eq!([count(&sandbox, r#""end","end""#), count(&sandbox, r#""end","inner""#)], ["1", "1"], "{ending}");
        assert_eq!(sandbox.xecute("write $data(^A)").trim(), "0");
    }
}

#[test]
fn zgoto_0_with_a_target_stops_the_trace() {
    let sandbox = Sandbox::new();
    sandbox.routine("end", &["end zgoto 0:after", "after write $data(^PROF),$zlevel quit"]);
    assert_eq!(sandbox.output(&["run", "--trace", "^PROF", "end.m"]).trim(), "101");
    assert_eq!([count(&sandbox, r#""end","end""#), count(&sandbox, r#""end","after",0"#)], ["1", "0"]);
}

#[test]
fn a_signal_still_gives_a_whole_profile() {
    for (signal, work) in [
        (Signal::INT, "for  set x=1"),
        (Signal::TERM, "hang 100"),
        (Signal::TERM, "read x"),
        (Signal::HUP, "goto work"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.routine("long", &["long set ^A=1 write \"ready\",! hang .001 do work", &format!("work {work}")]);
        let mut command = sandbox.command(&["run", "-q", "--trace", "^PROF", "--sample", "^PROF", "long.m"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let _input = child.stdin.take();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(128 + signal.as_raw()), "{work}");
        assert!(sandbox.output(&["report"]).contains("long^long"), "{work}");
        assert_eq!(count(&sandbox, r#""long","long""#), "1");
    }
}

#[test]
fn gtm_trace_gbl_name_writes_gtms_nodes_alone() {
    let traced = |target: &str| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.routine("one", &["one quit"]).command(&["run", "one.m"]);
        let status = Ran::of(command.env("gtm_trace_gbl_name", target), b"").status;
        let names =
            sandbox.mvm(&["dump"]).stdout.lines().map(|node| node.split('=').next().unwrap().to_owned()).collect();
        (status, names)
    };
    let nodes = [r#"^T("*CHILDREN")"#, r#"^T("*RUN")"#, r#"^T("one","one")"#, r#"^T("one","one",0)"#];
    assert_eq!(traced("^T"), (0, nodes.map(String::from).to_vec()));
    assert_eq!(traced("0"), (0, Vec::new()));
    assert_eq!(traced("T"), (2, Vec::new()));
}

#[test]
fn a_job_writes_beneath_its_parents_target() {
    let sandbox = Sandbox::new();
    let wait = " job child for  quit:'$zgetjpi($zjob,\"ISPROCALIVE\")  hang .01";
    sandbox.routine(
        "pair",
        &["pair ;", wait, " write $data(^PROF(\"*JOB\",$zjob,\"pair\",\"child\")) quit", "child quit"],
    );
    assert_eq!(sandbox.output(&["run", "--trace", "^PROF", "pair.m"]).trim(), "11");
    let report = sandbox.output(&["report"]);
    assert!(["mvm run pair.m", "child^pair", "pair^pair"].iter().all(|part| report.contains(part)), "{report}");
}

#[test]
fn view_trace_works_in_the_shell() {
    let sandbox = Sandbox::new();
    sandbox.routine("work", &["work set x=1 break  write x,! quit"]);
    let typed = "view \"TRACE\":1:\"^PROF\"\nwrite 1/0\ndo ^work\nset x=2\nzcontinue\nview \"TRACE\":0\n";
    let ran = Ran::of(&mut sandbox.command(&["shell"]), typed.as_bytes());
    assert_eq!((ran.status, ran.stdout.as_str()), (0, "2\n"));
    assert!(ran.stderr.contains("DIVZERO") && ran.stderr.contains("break at work^work"), "{}", ran.stderr);
    assert_eq!(count(&sandbox, r#""work","work""#), "1");
}
