//! Writers are killed at seeded moments. `MVM_CRASHES=1000 cargo test crash` kills more of them.

use std::time::Duration;

use rustix::process::Signal;

use super::{assert_refused, dump, limited, start};
use crate::Sandbox;

/// Each writer numbers its steps. A step is a plain SET and then a transaction, which moves money, records itself,
/// and forgets an old step. Some steps print their number, and some of those do so inside the next transaction.
const LEDGER: &str = r#"ledger ;
write(me) for n=$get(^done(me))+1:1 do
 . set ^begun(me)=n
 . lock:n#3=0 +^money
 . tstart ()
 . set from=n#50,to=n*7#50,^money(from)=$get(^money(from))-n
 . if n#211=0 write n-1,! hang .0001
 . set ^money(to)=$get(^money(to))+n,^step(me,n)=$justify(n,n#300),^done(me)=n
 . kill ^step(me,n-500)
 . if $increment(^steps)
 . tcommit
 . lock
 . if n#97=0 write n,! hang .0001
check lock +^money:60 else  write "the lock was not freed",! quit
 set (sum,steps)=0 for account=0:1:49 set sum=sum+$get(^money(account))
 write:sum "money is missing",!
 for me=1,2 set done=$get(^done(me),0),steps=steps+done do  write done," "
 . write:$get(^begun(me))-done*($get(^begun(me))-done-1) "updates are out of order",!
 . set n="" for want=$select(done>500:done-499,1:1):1:done do
 . . set n=$order(^step(me,n)) write:n'=want!($get(^step(me,want))'=$justify(want,want#300)) "a step is wrong",!
 . write:$order(^step(me,n))'="" "a step is left over",!
 write:steps'=+$get(^steps) "a transaction is torn",!
 set ^checked=1
 quit
"#;

#[test]
fn after_a_crash_transactions_are_whole_and_all_that_was_printed_is_there() {
    let crashes = std::env::var("MVM_CRASHES").map_or(20, |count| count.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut sandbox, mut printed_any) = (Sandbox::new(), false);
    for crash in 0..crashes {
        // A new store now and then, and early deaths, so that some die while they are creating it.
        if crash % 5 == 0 {
            sandbox = Sandbox::new();
            sandbox.write("ledger.m", LEDGER);
        }
        let mut writers: Vec<_> =
            (1..=rng.u8(1..=2)).map(|me| start(&sandbox, &format!("do write^ledger({me})"))).collect();
        if crash % 5 == 4 {
            std::io::BufRead::fill_buf(&mut writers[0].output).unwrap();
        }
        for writer in &writers {
            std::thread::sleep(Duration::from_micros(rng.u64(..if crash % 5 == 0 { 10_000 } else { 60_000 })));
            writer.signal(Signal::KILL);
        }
        let last_number = |output: String| output.lines().last().map_or(0, |line| line.parse::<u64>().unwrap());
        let printed: Vec<_> = writers.iter_mut().map(|writer| last_number(writer.rest())).collect();
        let verdict = sandbox.xecute("do check^ledger");
        let stored: Result<Vec<u64>, _> = verdict.split_whitespace().map(str::parse).collect();
        let stored = stored.unwrap_or_else(|_| panic!("crash {crash}: {verdict}"));
        assert!(printed.iter().zip(&stored).all(|(printed, stored)| printed <= stored), "{printed:?} but {stored:?}");
        printed_any |= printed[0] > 0;
    }
    assert!(printed_any);
}

#[test]
fn updates_reach_the_disk_without_any_output() {
    let sandbox = Sandbox::new();
    let writer = start(&sandbox, "set ^a=1 for  set x=1");
    while dump(&sandbox).is_empty() {
        std::thread::sleep(Duration::from_millis(5));
    }
    writer.signal(Signal::KILL);
    assert_eq!(dump(&sandbox), "^a=1\n");
}

#[test]
fn a_failed_commit_ends_the_program_with_its_output_unwritten() {
    let sandbox = Sandbox::new();
    sandbox.xecute("set ^kept=1");
    let code =
        r#"set $etrap="set $ecode="""" write 2" for i=1:1:5000 set ^lost(i)=$justify(i,1000) write:i=5000 "saved""#;
    let command = limited(&sandbox, "trap '' XFSZ; ulimit -f 2000", code);
    assert_refused(command, 1, "cannot write to the store");
    assert_eq!(dump(&sandbox), "^kept=1\n");
}
