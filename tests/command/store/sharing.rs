//! Several processes on one store: updates, locks and transactions.

use rustix::process::{Pid, Signal, WaitOptions, waitpid};

use super::{dump, start};
use crate::Sandbox;

#[test]
fn four_processes_lose_no_update() {
    let sandbox = Sandbox::new();
    let code = "read go for i=1:1:3000 lock +^l set ^l=$get(^l)+1 lock -^l set x=$increment(^i) \
                tstart () set ^t=$get(^t)+1 hang:i#500=0 .001 tcommit";
    let mut adders: Vec<_> = (0..4).map(|_| start(&sandbox, code)).collect();
    adders.iter_mut().for_each(|adder| _ = adder.resume());
    adders.iter_mut().for_each(|adder| _ = adder.finish());
    assert_eq!(dump(&sandbox), "^i=12000\n^l=12000\n^t=12000\n");
}

#[test]
fn a_writer_that_computes_waits_or_is_suspended_holds_nobody_up() {
    for rest in ["for  set x=1", "read x", "hang 1000", "for  set ^b=1", "tstart () set ^b=1 for  set x=1"] {
        let sandbox = Sandbox::new();
        let mut writer = start(&sandbox, &format!("write 1,! read go set ^a=1 {rest}"));
        writer.expect("1").resume();
        assert_eq!(sandbox.xecute("for  if $data(^a) set ^c=1 write $increment(^a) quit"), "2\n", "{rest}");
        writer.signal(Signal::TSTP);
        let (_, status) = waitpid(Some(Pid::from_child(&writer.child)), WaitOptions::UNTRACED).unwrap().unwrap();
        assert!(status.stopped(), "{rest}");
        assert_eq!(sandbox.xecute("write $increment(^a)"), "3\n", "{rest}");
    }
}

#[test]
fn a_lock_conflicts_with_its_ancestors_and_descendants_alone() {
    let sandbox = Sandbox::new();
    let mut owner = start(&sandbox, r#"lock (^a(1,"x"),b) write "held",! read go"#);
    owner.expect("held");
    let try_each = |names: &[&str]| {
        sandbox.xecute(&names.iter().map(|name| format!("lock {name}:0 write $test ")).collect::<String>())
    };
    assert_eq!(try_each(&["^a", "^a(1)", r#"^a("1","x")"#, r#"^a(1,"x",2)"#, "b(1)", "(^free,b)"]), "000000\n");
    assert_eq!(try_each(&["a", "^b", "^ab", "^a(11)", r#"^a(1,"xy")"#, r#"^a(1,"")"#]), "111111\n");
    assert_eq!(sandbox.xecute("lock +(^free,b):.05 write $test zshow \"L\":held write $data(held(\"L\",1))"), "00\n");
}

#[test]
fn whoever_takes_a_lock_sees_what_its_last_owner_wrote() {
    let sandbox = Sandbox::new();
    let mut owner = start(&sandbox, "lock ^a set ^a=0 write 1,! read go set ^a=1 lock  for  set x=1");
    owner.expect("1");
    let mut sleeper = start(&sandbox, "write ^a,! lock ^a write ^a,!");
    let mut poller = start(&sandbox, "write ^a,! read go for  lock ^a:0 if  write ^a,! quit");
    sleeper.expect("0");
    poller.expect("0").resume();
    owner.resume();
    assert_eq!([sleeper.finish(), poller.finish()], ["1\n"; 2]);
}

#[test]
fn a_dead_owners_locks_and_turn_are_freed() {
    let sandbox = Sandbox::new();
    let mut owner = start(&sandbox, "lock ^a write 1,! read go for  set ^a=1");
    owner.expect("1").resume();
    let mut waiter = start(&sandbox, "for  if $data(^a) write 1,! lock ^a set ^a=2 quit");
    waiter.expect("1");
    owner.signal(Signal::KILL);
    waiter.finish();
    assert_eq!(dump(&sandbox), "^a=2\n");
}

#[test]
fn an_owner_that_takes_its_lock_straight_back_starves_nobody() {
    let sandbox = Sandbox::new();
    let mut owner = start(&sandbox, "lock ^a write 1,! for  hang .02 lock -^a,+^a");
    owner.expect("1");
    assert_eq!(sandbox.xecute("for i=1:1:5 lock +^a:60 write $test lock -^a hang .001"), "11111\n");
}

#[test]
fn a_waiting_transaction_is_unseen_and_restarts_only_if_what_it_read_has_changed() {
    for (other, restarts) in [
        ("set ^a(0)=0,^a(1,1)=0,^a(9)=0,^b=0,^a(1)=1", false),
        ("set ^a(1)=7", true),
        ("set ^a(2)=0", true),
        ("set ^none(1)=0", true),
    ] {
        let sandbox = Sandbox::new();
        sandbox.xecute("set ^a(1)=1,^a(3)=3");
        let mut transaction = start(
            &sandbox,
            "set ^before=1 tstart () set x=^a(1)_$order(^a(1))_$data(^none),^b=x write $trestart,! \
             read:'$trestart go tcommit",
        );
        transaction.expect("0");
        assert_eq!(sandbox.xecute(&format!("write ^before,$data(^b) {other}")), "10\n");
        assert_eq!(transaction.resume().finish(), if restarts { "1\n" } else { "" }, "{other}");
        assert_eq!(sandbox.xecute("write ^b=(^a(1)_$order(^a(1))_$data(^none))"), "1\n", "{other}");
    }
}

#[test]
fn a_rollback_after_a_wait_keeps_what_others_wrote_meanwhile() {
    let sandbox = Sandbox::new();
    let mut transaction =
        start(&sandbox, "tstart () set ^kept=1 tstart  set ^a=1 kill ^b write 1,! read go trollback 1 tcommit");
    transaction.expect("1");
    sandbox.xecute("set ^a=2,^b(1)=2");
    transaction.resume().finish();
    assert_eq!(dump(&sandbox), "^a=2\n^b(1)=2\n^kept=1\n");
}

#[test]
fn a_transaction_that_waits_for_a_lock_lets_its_owner_write() {
    let sandbox = Sandbox::new();
    let mut owner = start(&sandbox, "lock ^a write 1,! read go set ^a=5");
    owner.expect("1");
    let mut transaction =
        start(&sandbox, "tstart () set ^b=$get(^a) write:'$trestart 1,! lock +^a set ^b=^b+1 tcommit");
    transaction.expect("1");
    owner.resume().finish();
    transaction.finish();
    assert_eq!(dump(&sandbox), "^a=5\n^b=6\n");
}

#[test]
fn a_transaction_that_always_waits_completes_beside_a_busy_writer() {
    let sandbox = Sandbox::new();
    let mut writer =
        start(&sandbox, "set ^a=0 write 1,! read go for  quit:$data(^done)  lock +^l set x=$increment(^a) lock -^l");
    writer.expect("1").resume();
    sandbox.xecute("tstart () set x=^a hang .02 lock +^l set ^a=x+1,^done=1 lock -^l tcommit");
    writer.finish();
}
