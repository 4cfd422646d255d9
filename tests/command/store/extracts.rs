//! `mvm load` and `mvm dump`.

use std::process::Stdio;

use super::{Process, assert_refused, dump};
use crate::Sandbox;

#[test]
fn every_byte_goes_through_a_dump_and_a_load_unchanged() {
    let (source, copy) = (Sandbox::new(), Sandbox::new());
    source.xecute(r#"set all="" for i=0:1:255 set all=all_$char(i),^b($char(i),-i/7)=$char(i),^all(all)=all"#);
    copy.write("all.zwr", source.mvm(&["dump", "--header"]).bytes);
    copy.output(&["load", "all.zwr"]);
    let check = r#"set all="" for i=0:1:255 set all=all_$char(i) write ^b($char(i),-i/7)=$char(i)&(^all(all)=all)"#;
    assert_eq!(copy.xecute(check), "1".repeat(256) + "\n");
    assert_eq!(copy.mvm(&["dump"]).bytes, source.mvm(&["dump"]).bytes);
}

#[test]
fn mupips_two_formats_load_alike() {
    let header = b"GT.M MUPIP EXTRACT\n02-JAN-2027  09:27:48";
    let zwr: &[u8] = b" ZWR\n^a=\"1.5\"\n^a(1,\"x\"_$C(0)_\"\xc8\"_$C(255,127))=$C(9)_\"\xa0a\"\"\"\n^b(-1)=\"\"\n";
    let go: &[u8] = b"\n^a\n1.5\n^a(1,\"x\"_$C(0)_\"\xc8\"_$C(255,127))\n\t\xa0a\"\n^b(-1)\n\n";
    for extract in [zwr, go] {
        let sandbox = Sandbox::new();
        sandbox.write("extract", [header, extract].concat());
        sandbox.output(&["load", "extract"]);
        let expected = b"^a=1.5\n^a(1,\"x\"_$C(0)_\"\xc8\"_$C(255,127))=$C(9)_\"\xa0a\"\"\"\n^b(-1)=\"\"\n";
        assert_eq!(sandbox.mvm(&["dump"]).bytes, expected);
    }
}

#[test]
fn a_bad_line_is_named_and_no_file_is_loaded() {
    let sandbox = Sandbox::new();
    sandbox.xecute("set ^a=0");
    sandbox.write("good.zwr", "^a=1\n");
    for (line, cause) in [
        ("^b(2=2", "bad.zwr:2: expected"),
        ("^b(2)=2\r^b(3)=3", "not with CR alone"),
        ("^b(\"\")=2", "bad.zwr:2: a global's subscript"),
    ] {
        sandbox.write("bad.zwr", format!("^b(1)=1\n{line}\n"));
        assert_refused(sandbox.command(&["load", "good.zwr", "bad.zwr"]), 2, cause);
    }
    assert_refused(sandbox.command(&["load", "good.zwr", "missing.zwr"]), 2, "cannot open missing.zwr");
    assert_eq!(dump(&sandbox), "^a=0\n");
}

#[test]
fn a_load_too_large_for_the_cache_is_still_all_or_nothing() {
    let sandbox = Sandbox::new();
    sandbox.xecute("set ^a=0");
    let value = "x".repeat(500_000);
    let nodes: String = (0..120).map(|index| format!("^a({index})=\"{value}\"\n")).collect();
    sandbox.write("large.zwr", nodes + "the end\n");
    assert_refused(sandbox.command(&["load", "large.zwr"]), 2, "large.zwr:121: ");
    assert_eq!(dump(&sandbox), "^a=0\n");
}

#[test]
fn a_dump_takes_names_and_nodes() {
    let sandbox = Sandbox::new();
    sandbox.xecute(r#"set ^a(1)=1,^a(1,"x")="y",^a(2)=2,^ab=3,^%=4"#);
    assert_eq!(dump(&sandbox), "^%=4\n^a(1)=1\n^a(1,\"x\")=\"y\"\n^a(2)=2\n^ab=3\n");
    assert_eq!(sandbox.output(&["dump", "ab", "^a(1)", "^none"]), "^ab=3\n^a(1)=1\n^a(1,\"x\")=\"y\"\n");
    assert_refused(sandbox.command(&["dump", "^a(x)"]), 2, "single quotes");
}

#[test]
fn a_dump_shows_one_moment_and_ends_quietly_at_a_closed_pipe() {
    let sandbox = Sandbox::new();
    sandbox.xecute("for i=1:1:3000 set (^a(i),^b(i))=$justify(i,1000)");
    let before = dump(&sandbox);
    let mut slow = Process::spawn(sandbox.command(&["dump"]));
    slow.expect(before.lines().next().unwrap());
    for pass in 0..3 {
        sandbox.xecute(&format!("kill ^b for i=1:1:3000 set ^a(i)=$justify({pass},900)"));
    }
    assert!(slow.finish() == before.split_once('\n').unwrap().1);

    let mut cut = sandbox.command(&["dump"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(cut.stdout.take());
    let result = cut.wait_with_output().unwrap();
    assert_eq!((result.status.code(), result.stderr), (Some(0), vec![]));
}
