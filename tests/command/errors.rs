//! What a person reads when something is wrong.

use crate::{Ran, Sandbox};

#[test]
fn an_untrapped_error_shows_its_code_place_source_and_callers() {
    let sandbox = Sandbox::new();
    let lines = ["main set price(\"fig\")=2", " write $$total(\"pear\"),!", "total(item) ;", " quit 1+price(item)"];
    let ran = sandbox.routine("cart", &lines).mvm(&["run", "cart.m"]);
    assert_eq!(ran.status, 1);
    snapshot!(ran.stderr);
}

/// The status and standard error of each call, with the sandbox's path taken out.
fn messages(sandbox: &Sandbox, calls: &[&[&str]]) -> String {
    let folder = sandbox.path("").canonicalize().unwrap().display().to_string();
    let message = |arguments: &&[&str]| {
        let ran = sandbox.mvm(arguments);
        format!("$ mvm {}\n{}[status {}]\n\n", arguments.join(" "), ran.stderr.replace(&folder, "."), ran.status)
    };
    calls.iter().map(message).collect()
}

#[test]
fn what_cannot_begin_says_why() {
    let sandbox = Sandbox::new();
    sandbox.routine("hello", &[" write \"hello\",!"]).write("wide.m", b"\xff\xfe \0w\0 \x001\0\n\0");
    snapshot!(messages(
        &sandbox,
        &[
            &["run", "missing.m"],
            &["run", "^missing"],
            &["run", ""],
            &["run", "nowhere^hello"],
            &["run", "wide.m"],
            &["run", "--trace", "PROF", "hello.m"],
            &["run", "--trace", "^PROF()", "hello.m"],
            &["run", "--trace", "^PROF(x)", "hello.m"],
            &["run", "--trace", "^PROF(\"\")", "hello.m"],
        ]
    ));
    assert!(!sandbox.path(".mvm").exists());
}

#[test]
fn errors_in_a_line_say_what_and_where() {
    let lines = [
        "set x=(1+",
        "set ^a(1)=1 write ^(\"b\")",
        "xecute \"write 1/0\"",
        "do ^missing",
        "set x=$zu(5)",
        "write ^|\"other\"|a",
        "write $&library.call()",
        "open \"s\"::1:\"SOCKET\"",
        "set $ecode=\",Uno such account,\"",
    ];
    let calls = lines.map(|line| ["run", "-x", line]);
    snapshot!(messages(&Sandbox::new(), &calls.each_ref().map(|call| &call[..])));
}

#[test]
fn a_deep_stack_is_shown_by_its_ends() {
    let sandbox = Sandbox::new();
    snapshot!(messages(sandbox.routine("deep", &["deep do down", "down do down"]), &[&["run", "deep.m"]]));
}

#[test]
fn check_lists_bad_lines_by_file_line_and_column() {
    let sandbox = Sandbox::new();
    sandbox.routine("good", &["good quit"]).routine("bad", &["bad set x=", " quit", "", " . write 1", " bogus"]);
    assert_eq!(sandbox.mvm(&["check", "good.m"]).status, 0);
    assert_eq!(sandbox.mvm(&["check", "missing.m"]).status, 2);
    let ran = sandbox.mvm(&["check", "bad.m"]);
    assert_eq!(ran.status, 1);
    snapshot!(ran.stdout + &ran.stderr);
}

#[test]
fn a_routine_folder_that_is_missing_is_refused() {
    let ran = Sandbox::new().routine("hello", &[" write 1"]).mvm(&["run", "-r", "typo", "^hello"]);
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
    assert!(ran.stderr.contains("typo") && ran.stderr.contains("no such folder"), "{}", ran.stderr);
}

#[test]
fn a_closed_standard_error_changes_no_status() {
    let sandbox = Sandbox::new();
    sandbox.routine("few", &[" write 1"]).routine("many", &[" for i=1:1:9 write 1"]);
    sandbox.output(&["run", "--trace", "^OLD", "few.m"]);
    sandbox.output(&["run", "--trace", "^NEW", "many.m"]);
    for (call, status) in
        [("diff ^OLD ^NEW --fail-over 1", 1), ("dump ^NONE", 0), ("check missing.m", 2), ("run -x wrong", 1)]
    {
        let (_, closed) = std::io::pipe().unwrap();
        let output = sandbox.command(&call.split(' ').collect::<Vec<_>>()).stderr(closed).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{call}");
    }
}

#[test]
fn an_error_at_a_break_leaves_the_loop_around_it_intact() {
    let sandbox = Sandbox::new();
    sandbox.routine("loop", &["loop set n=3 for i=1:1:n write i break:i=1", " quit"]);
    let typed = b"quit 1\nnew x set x=1+n*n*n\nzcontinue\n";
    let ran = Ran::of(&mut sandbox.command(&["run", "loop.m"]), typed);
    assert!(ran.stderr.contains("NOTEXTRINSIC"), "{}", ran.stderr);
    assert_eq!(ran.stdout.replace('\n', ""), "123");
}
