//! Blocks that a process reads in place, and changes that outgrow its memory, while another process commits.

use std::fs;

use super::start;
use crate::Sandbox;

/// Rewrites all of `^a`, with a commit each time, so that old pages are used again.
const REWRITE: &str = "for pass=1:1:40 for i=1:1:500 set ^a(i)=$justify(pass,1000) hang:i=500 .01";

#[test]
fn a_reader_that_waits_or_computes_sees_new_values_and_keeps_no_old_pages() {
    for idle in ["read x", "for  quit:$zsearch(\"go\")'=\"\""] {
        let sandbox = Sandbox::new();
        sandbox.xecute("for i=1:1:500 set ^a(i)=$justify(7,1000)");
        let sum = "set s=0 for i=1:1:500,1,1,1 set s=s+$translate(^a(i),\" \")";
        // It reads again after its output, which lets a snapshot go.
        let look = "look do sum set t=s write 1,! hang .001 do sum,idle,sum write t,\" \",s,! quit";
        sandbox.write("look.m", format!("{look}\nidle {idle}\n quit\nsum {sum}\n quit\n"));
        let mut reader = start(&sandbox, "do ^look");
        reader.expect("1");
        sandbox.xecute(REWRITE);
        assert!(fs::metadata(sandbox.path(".mvm/data.mdb")).unwrap().len() < 15_000_000);
        sandbox.write("go", "");
        assert_eq!(reader.resume().finish(), "3521 20120\n");
    }
}

#[test]
fn a_transaction_larger_than_memory_waits_unseen_and_then_commits_or_rolls_back() {
    for (end, sum) in [("tcommit", 16_000), ("trollback", 8000)] {
        let sandbox = Sandbox::new();
        let fill = |value| format!("xecute \"for i=1:1:8000 set ^a(i)={value}_$justify(i,1900)\"");
        let add_up = "set s=0 xecute \"for i=1:1:8000 set s=s+^a(i)\" write s,!";
        sandbox.xecute(&fill(1));
        sandbox.write("big.m", format!("big tstart () {} write 1,! read x {end}  {add_up}\n", fill(2)));
        let mut writer = start(&sandbox, "do ^big");
        writer.expect("1");
        assert_eq!(sandbox.xecute(&format!("set ^a(4000.5)=5 {add_up}")), "8000\n");
        assert_eq!(writer.resume().finish(), format!("{sum}\n"));
        assert_eq!(sandbox.xecute(&format!("write ^a(4000.5),! {add_up}")), format!("5\n{sum}\n"));
    }
}
