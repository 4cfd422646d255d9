//! Past each limit a program gets an error that it can trap, and below it things work, all within 1 GB of data.

use std::process::Command;

use crate::{Ran, Sandbox};

/// What `lines` write, and then the mnemonic of the error that their caller traps, if any.
fn outcome(lines: &[&str], options: &str) -> String {
    let trap = r#"main new $estack set $etrap="quit:$estack>1&$quit 0 quit:$estack>1  write $piece($piece($zstatus,"","",3),""-"",3) set $ecode=""""" do guard quit"#;
    let sandbox = Sandbox::new();
    sandbox.routine("limit", &[&[trap, "guard do body quit", "body ;"], lines].concat());
    let script = format!("ulimit -d 1000000; exec \"$0\" run -q {options} limit.m");
    let mut command = Command::new("sh");
    let ran = Ran::of(command.args(["-c", &script, env!("CARGO_BIN_EXE_mvm")]).current_dir(sandbox.path("")), b"");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran.stdout.trim_end().to_owned()
}

#[track_caller]
fn gives(lines: &[&str], expected: &str) {
    assert_eq!(outcome(lines, ""), expected);
    assert_eq!(outcome(lines, "--trace ^PROF"), expected, "traced");
}

#[test]
fn runaway_recursion_can_be_trapped() {
    for recursion in [
        "again do again",
        " write $$again quit\nagain() quit $$again",
        " set x=\"xecute x\" xecute x",
        " set x=\"@x\" write @x",
        " set x=\"@x\",y=@x",
        " set x=\"@x\" do @x^limit",
        " set x=\"@x\",y=1?@x",
    ] {
        gives(&[recursion], "STACKCRIT");
        gives(&[" set $etrap=\"write $zstatus[\"\"STACKCRIT\"\" halt\"", recursion], "1");
    }
}

#[test]
fn traps_that_fail_inside_each_other_come_to_an_end() {
    gives(&[" new $ztrap set $ztrap=\"do fail\"", "fail write 1/0"], "STACKCRIT");
    gives(&["fail new $etrap set $etrap=\"set $ecode=\"\"\"\" do:$stack<20000 fail\" write 1/0"], "STACKCRIT");
}

#[test]
fn nearly_ten_thousand_frames_work() {
    gives(&[" write $$sum(9990) quit", "sum(n) quit:'n 0 quit n+$$sum(n-1)"], "49905045");
}

#[test]
fn huge_positions_are_refused_before_anything_is_built() {
    for huge in ["1048577", "1E9", "1E18", "9E46"] {
        for code in
            ["x=$justify(1,N)", "x=$justify(1,1,N)", "x=$fnumber(1,\"\",N)", "$piece(x,\"ab\",N)=1", "$extract(x,N)=1"]
        {
            assert_eq!(outcome(&[&format!(" set {}", code.replace('N', huge))], ""), "MAXSTRLEN", "{code} {huge}");
        }
    }
    gives(&[" write $piece(1,2,9E46),$extract(1,-9E46,9E46),$ascii(1,9E46),$text(+9E46),$find(1,1,9E46)"], "1-10");
    gives(&[" set x=$justify(1,1048576) write $length(x) set x=x_1"], "1048576MAXSTRLEN");
}

#[test]
fn a_line_may_nest_as_deep_as_it_is_long() {
    let nested = |open: &str, count: usize, close: &str| {
        format!(" set a=1,a(1)=1 write {}1{}", open.repeat(count), close.repeat(count))
    };
    gives(&[&nested("(", 4000, ")")], "1");
    gives(&[&nested("-", 8000, "")], "1");
    gives(&[&nested("-a+(", 1600, ")")], "-1599");
    gives(&[&nested("a(", 2600, ")")], "1");
    gives(&[&nested("a&(", 2000, ")")], "1");
    gives(&[&nested("$select(a:", 700, ")")], "1");
    gives(&[&format!(" set a=1 write:a{} 1", "&a".repeat(4000))], "1");
    gives(&[&format!(" {}write 1 halt", "f  ".repeat(2600))], "1");
    gives(&[&format!(" set a=65 write $length($char({}$increment(b)))", "a,".repeat(250))], "251");
}

#[test]
fn longer_lines_and_texts_are_errors() {
    gives(&[&format!(" write \"{}\"", "x".repeat(9000))], "INDRMAXLEN");
    gives(&[" xecute $justify(\"quit\",9000)"], "INDRMAXLEN");
}

#[test]
fn nested_pattern_repeats_take_no_exponential_time() {
    gives(&[" set x=$translate($justify(\"\",20000),\" \",\"a\") write x_\"b\"?.(.(.(1\"a\",2\"a\")))1\"c\""], "0");
}

#[test]
fn the_cache_of_texts_is_emptied_without_disturbing_those_that_run() {
    let inner = r#""set s=s+"_i_"+$length("""_$justify(i,900)_""")""#;
    gives(
        &[" set s=0,outer=\"for i=1:1:8000 do inner\" xecute outer write s quit", &format!("inner xecute {inner}")],
        "39204000",
    );
}

#[test]
fn loops_that_hide_locals_stay_bounded() {
    gives(&[" for  new x"], "STACKCRIT");
    gives(&[" set i=0 goto again", "again(x) set i=i+1 goto again:i<1100000 write \"done\""], "done");
}

#[test]
fn nested_conditions_on_globals_compile_quickly() {
    gives(&[r#" set ^a(1)=1,x=1,e=1 for i=1:1:60 set e="x&^a("_e_")""#, r#" xecute "write "_e"#], "1");
}

#[test]
fn a_trap_gives_the_value_of_a_call_with_too_many_actuals() {
    let trap = r#" set $etrap="set $ecode="""" quit 7""#;
    gives(&[trap, " for i=1,2 set x=$$one^limit(1,2) write x", " quit", "one(a) quit 1"], "77");
}

#[test]
fn the_end_of_a_trap_rolls_back_its_levels_transaction() {
    let failing = r#"fail set $etrap="set $ecode=""""" tstart  set ^a=1 write 1/0"#;
    gives(&[" do fail write $tlevel,$data(^a) quit", failing], "00");
}

#[test]
fn zshow_keeps_to_the_limits_of_a_variable() {
    gives(&[r#" set a=$translate($justify("",1E6)," ",$char(1)) zshow "v":x"#], "MAXSTRLEN");
}
