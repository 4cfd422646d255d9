//! `--sample`, `--marks` and `mvm symbols`. Counts depend on the machine's load, so no test asserts a share of time.

use crate::{Ran, Sandbox, project};

/// M code that keeps the CPU busy with `work` for a fifth of a second.
fn busy(work: &str) -> String {
    format!(" set end=$zut+2E5 for  quit:$zut>end  for i=1:1:100 {work}")
}

/// Samples `main.m`, and gives the whole sample report.
fn sampled(sandbox: &Sandbox, options: &[&str]) -> String {
    sandbox.output(&[&["run", "--sample", "^PROF", "--rate", "5000"], options, &["main.m"]].concat());
    sandbox.output(&["report", "--format", "samples", "-a"])
}

/// The procedures that the report lists beneath an M line.
fn beneath<'a>(report: &'a str, line: &str) -> Vec<&'a str> {
    let rows = report.lines().filter_map(|row| row.split_once("%): "));
    let column = |count: &str| count.find('(');
    let mut rows = rows.skip_while(|(_, name)| name.split(' ').next() != Some(line));
    let (count, _) = rows.next().unwrap_or_else(|| panic!("{line} is not in\n{report}"));
    rows.take_while(|(inner, _)| column(inner) > column(count)).map(|(_, name)| name).collect()
}

fn contains(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

#[test]
fn each_kind_of_work_shows_beneath_its_own_line() {
    let sandbox = Sandbox::new();
    let lines = [busy("set ^a(i)=i"), busy("set x=i?.N1\"-\".E"), busy("set x=1/7/i"), " hang .1".into()];
    sandbox.routine("main", &["main", &lines.join("\n"), " quit"]);
    let report = sampled(&sandbox, &[]);
    let shows = |line, part| beneath(&report, line).iter().any(|name| name.contains(part));
    assert!(shows("main+1^main", "mvm::store") && !shows("main+1^main", "pattern"), "{report}");
    assert!(shows("main+2^main", "mvm::builtins::pattern") && !shows("main+2^main", "divided_by"), "{report}");
    assert!(shows("main+3^main", "mvm::value::arithmetic") && !shows("main+3^main", "pattern"), "{report}");
    assert_eq!(beneath(&report, "main+4^main")[0], "[waiting]");
    assert!(!report.contains("bogus"), "{report}");
}

#[test]
fn folded_stacks_run_from_the_first_call_to_the_native_procedure() {
    let sandbox = Sandbox::new();
    sandbox.output(&["run", "--sample", "^PROF", &project("examples/spin.m"), ".5"]);
    let folded = sandbox.output(&["report", "--format", "folded"]);
    for stack in ["spin^spin;adding^spin;mvm::", "spin^spin;dividing^spin;mvm::", "spin^spin;resting^spin;[waiting] "] {
        assert!(folded.lines().any(|line| line.starts_with(stack)), "{stack} is not in\n{folded}");
    }
}

#[test]
fn samples_join_a_trace_beneath_jumps_and_recursions() {
    let sandbox = Sandbox::new();
    let (own, callee) = (format!("b{}", busy("set x=1/7/i")), format!("c{}", busy("set x=1/7/i")));
    let lines = ["main do a quit", "a set x=1", &own, " do down(3) quit", "down(n) if n do down(n-1) quit", " goto c"];
    sandbox.routine("main", &[&lines[..], &[&callee]].concat());
    sampled(&sandbox, &["--trace", "^PROF"]);
    let folded = sandbox.output(&["report", "--format", "folded"]);
    for stack in ["main^main;a^main;b^main;mvm::", "main^main;a^main;b^main;down^main;c^main;mvm::"] {
        assert!(folded.lines().any(|line| line.starts_with(stack)), "{stack} is not in\n{folded}");
    }
}

#[test]
fn deep_recursion_is_folded() {
    let sandbox = Sandbox::new();
    sandbox.routine("main", &["main do down(5000) quit", "down(n) if n do down(n-1) quit", " hang .05 quit"]);
    sampled(&sandbox, &[]);
    let folded = sandbox.output(&["report", "--format", "folded"]);
    assert!(folded.contains("main^main;down^main;down^main;[waiting] "), "{folded}");
}

#[test]
fn a_trace_and_samples_share_a_target_and_a_dump_carries_both() {
    let sandbox = Sandbox::new();
    sandbox.routine("main", &["main", &busy("set x=i/7"), " quit"]);
    let report = sampled(&sandbox, &["--trace", "^PROF"]);
    sandbox.write("profile.zwr", sandbox.output(&["dump", "^PROF"]));
    assert_eq!(sandbox.output(&["report", "profile.zwr", "--format", "samples", "-a"]), report);
    let text = sandbox.output(&["report", "profile.zwr"]);
    assert!(text.contains("Labels by self time") && text.contains("Samples by M line"), "{text}");
}

#[test]
fn view_samples_one_stretch_and_a_second_start_or_stop_only_says_so() {
    let sandbox = Sandbox::new();
    let (start, stop) = (r#" view "SAMPLE":1:"^S","SAMPLE":1:"^S""#, r#" view "SAMPLE":0,"SAMPLE":0"#);
    sandbox.routine("main", &["main hang .05", start, " hang .05", stop, " hang .05"]);
    let ran = sandbox.mvm(&["run", "main.m"]);
    assert!(ran.status == 0 && ran.stderr.contains("already on") && ran.stderr.contains("not on"), "{ran:?}");
    let report = sandbox.output(&["report", "^S", "--format", "samples", "-a"]);
    assert_eq!(beneath(&report, "main+2^main")[0], "[waiting]");
    assert!(!report.contains(": main^main") && !report.contains("main+4^main"), "{report}");
}

#[test]
fn the_highest_rate_disturbs_no_wait_and_no_child() {
    let sandbox = Sandbox::new();
    sandbox.routine(
        "main",
        &[
            r#"main set began=$zut hang .1 write $zut-began'<1E5"#,
            r#" read x write x zsystem "sleep .1" write $zsystem"#,
            r#" lock ^a job other for  quit:$data(^tried)  hang .01"#,
            r#" lock  for  quit:$data(^got)  hang .01"#,
            r#" write ^tried,^got quit"#,
            r#"other lock ^a:.1 set ^tried=$test lock ^a set ^got=1 quit"#,
        ],
    );
    let ran = Ran::of(&mut sandbox.command(&["run", "--sample", "^PROF", "--rate", "20000", "main.m"]), b"typed\n");
    assert_eq!((ran.status, ran.stdout.trim_end()), (0, "1typed001"), "{ran:?}");
}

#[test]
fn a_profile_does_not_hold_the_programs_arguments() {
    let sandbox = Sandbox::new();
    sandbox.routine("main", &["main quit"]).output(&["run", "--sample", "^PROF", "main.m", "SECRET"]);
    assert!(!sandbox.output(&["dump"]).contains("SECRET"));
}

#[test]
fn a_line_above_the_first_label_is_named_by_its_offset() {
    let sandbox = Sandbox::new();
    sandbox.routine("main", &[" ; no label", " hang .05"]);
    let report = sampled(&sandbox, &[]);
    assert!(report.contains("%): +2^main  hang .05\n"), "{report}");
}

#[test]
fn the_sample_report_needs_samples() {
    let sandbox = Sandbox::new();
    sandbox.routine("main", &["main quit"]).output(&["run", "--trace", "^PROF", "main.m"]);
    let ran = sandbox.mvm(&["report", "--format", "samples"]);
    assert_eq!((ran.status, &*ran.stderr), (2, "mvm: this profile has no samples; run with --sample\n"));
}

#[test]
fn marks_of_mvm_and_of_the_program_go_to_the_capture_and_the_profile() {
    let sandbox = Sandbox::new();
    let lines = [r#"main set began=$zut do slow view "MARK":"billing":"post":"3 items":began quit"#, "slow hang .01"];
    sandbox.routine("main", &lines).output(&["run", "--trace", "^PROF", "--marks", "run.syscap", "main.m"]);
    let capture = std::fs::read(sandbox.path("run.syscap")).unwrap();
    let events = sandbox.output(&["report", "--format", "chrome"]);
    for text in ["compile", "HANG", "slow^main", "billing", "post", "3 items"] {
        assert!(contains(&capture, &format!("{text}\0")) && events.contains(text), "{text} is missing");
    }
}

#[test]
fn marks_go_to_the_descriptor_that_sysprof_passes() {
    let sandbox = Sandbox::new();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"SYSPROF_TRACE_FD=7 "$0" run -x 'view "MARK":"a":"hello"' 7>run.syscap"#]);
    let ran = Ran::of(shell.arg(env!("CARGO_BIN_EXE_mvm")).current_dir(sandbox.path("")), b"");
    assert_eq!(ran.status, 0, "{ran:?}");
    assert!(contains(&std::fs::read(sandbox.path("run.syscap")).unwrap(), "hello\0"));
}

#[test]
fn a_descriptor_that_was_not_passed_on_is_ignored() {
    let sandbox = Sandbox::new();
    for number in ["1", "3", "-1", "x"] {
        let mut command = sandbox.command(&["run", "-x", r#"set ^a=1 view "MARK":"a":"b" write ^a"#]);
        let ran = Ran::of(command.env("SYSPROF_TRACE_FD", number).env("SYSPROF_CONTROL_FD", number), b"");
        assert_eq!((ran.status, ran.stdout.trim_end(), &*ran.stderr), (0, "1", ""));
    }
}

#[test]
fn symbols_lists_modules_and_the_procedures_of_those_that_match() {
    let sandbox = Sandbox::new();
    let modules = sandbox.output(&["symbols"]);
    for module in ["mvm::vm::execute", "lmdb", "mimalloc", "[vdso]"] {
        assert!(modules.lines().any(|line| line.ends_with(&format!("  {module}"))), "{module} is not in\n{modules}");
    }
    let procedures = sandbox.output(&["symbols", "LM**B"]);
    assert!(procedures.contains("  mdb_txn_commit\n") && !procedures.contains("mvm::"), "{procedures}");
    assert!(procedures.lines().skip(1).map(|line| line.split_whitespace().next()).is_sorted());
    assert_eq!(sandbox.mvm(&["symbols", "nothing*"]).status, 2);
}
