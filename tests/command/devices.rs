//! Files, pipes and standard streams, where a recorded case cannot reach: buffering, failures and signals.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::{Ran, Sandbox};

/// Starts a line of M with pipes for all three streams.
fn start(sandbox: &Sandbox, code: &str) -> (Child, BufReader<ChildStdout>) {
    let mut command = sandbox.command(&["run", "-x", code]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let output = BufReader::new(child.stdout.take().unwrap());
    (child, output)
}

fn next_line(output: &mut impl BufRead) -> String {
    output.lines().next().unwrap().unwrap()
}

#[test]
fn output_shows_while_the_program_computes() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) =
        start(&sandbox, r#"open "log" use "log" write 1,! use 0 write "begun",! for  set x=1"#);
    assert_eq!(next_line(&mut output), "begun");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(143));
    assert_eq!(fs::read(sandbox.path("log")).unwrap(), b"1\n");
}

#[test]
fn every_device_is_flushed_before_a_read_waits() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) = start(&sandbox, r#"open "log" use "log" write 1,! use 0 read "name?",!,x write x,!"#);
    assert_eq!(next_line(&mut output), "name?");
    child.stdin.take().unwrap().write_all(b"Ada\n").unwrap();
    assert_eq!(next_line(&mut output), "Ada");
    assert_eq!(fs::read(sandbox.path("log")).unwrap(), b"1\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_timed_read_keeps_what_came_in_time() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) = start(&sandbox, "read x,y:.05 write y,$test read *z:0 write z,$test,!");
    child.stdin.as_ref().unwrap().write_all(b"\nab").unwrap();
    assert_eq!(next_line(&mut output), "ab0-10");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_signal_ends_a_read_and_open_files_are_completed() {
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let sandbox = Sandbox::new();
        let code = r#"open "log" use "log" write "open" use 0:exception="write 1" read "waiting",!,x"#;
        let (mut child, mut output) = start(&sandbox, code);
        let _input = child.stdin.take();
        assert_eq!(next_line(&mut output), "waiting");
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert!(output.lines().next().is_none());
        assert_eq!(fs::read(sandbox.path("log")).unwrap(), b"open\n");
    }
}

#[test]
fn a_signal_ends_a_run_whose_reader_has_stalled() {
    let sandbox = Sandbox::new();
    let (mut child, mut output) = start(&sandbox, r#"open "log" use "log" write "open" use 0 for  write 1,!,?500000"#);
    assert_eq!(next_line(&mut output), "1");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(143));
    assert_eq!(fs::read(sandbox.path("log")).unwrap(), b"open\n");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly_whatever_the_trap() {
    let sandbox = Sandbox::new();
    let (child, mut output) = start(&sandbox, r#"set $etrap="set $ecode=""""" for i=1:1 xecute "write i,!""#);
    assert_eq!(next_line(&mut output), "1");
    drop(output);
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn reading_past_the_end_of_input_ends_the_run_whatever_the_trap() {
    let ran = Sandbox::new().mvm(&["run", "-x", r#"set $etrap="set $ecode=""""" for  xecute "read x write 1,!""#]);
    assert_eq!(ran.stdout, "1\n");
}

#[test]
fn a_full_disk_is_an_error_at_write_at_close_and_at_exit() {
    let sandbox = Sandbox::new();
    for rest in ["for  write 1,!", "write 1 close f", "write 1", "write 1 hang .01 use 0"] {
        let ran = sandbox.mvm(&["run", "-x", &format!(r#"set f="/dev/full" open f use f {rest}"#)]);
        assert_eq!(ran.status, 1, "{rest}");
        assert!(ran.stderr.contains("cannot write to /dev/full: No space left"), "{rest}: {}", ran.stderr);
    }
    let ended = sandbox.command(&["run", "-x", "write 1"]).stdout(File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("No space left"));
}

#[test]
fn a_full_disk_can_be_trapped() {
    let code = r#"set f="/dev/full" open f:exception="write $ecode halt" use f write 1 close f"#;
    assert_eq!(Sandbox::new().xecute(code), ",Z28,\n");
}

#[test]
fn standard_output_and_error_keep_their_order_in_one_file() {
    let sandbox = Sandbox::new();
    let file = File::create(sandbox.path("both")).unwrap();
    let code = r#"set e="/dev/stderr" open e:newversion for i=1:1:3 use 0 write i,! use e write -i,!"#;
    let status = sandbox.command(&["run", "-x", code]).stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
    assert!(status.success());
    assert_eq!(fs::read_to_string(sandbox.path("both")).unwrap(), "1\n-1\n2\n-2\n3\n-3\n");
}

#[test]
fn a_command_can_be_sent_more_than_its_pipes_hold() {
    let code = r#"open "p":command="cat"::"pipe" use "p" xecute "for i=1:1:100000 write i,!" write /eof "#;
    let sum = r#"set s=0 xecute "for  read x quit:$zeof  set s=s+x" close "p" write s"#;
    assert_eq!(Sandbox::new().xecute(&format!("{code}{sum}")), "5000050000\n");
}

#[test]
fn a_command_inherits_no_descriptor_and_no_blocked_signal() {
    let sandbox = Sandbox::new();
    let run = |code: &str| Ran::of(sandbox.command(&["run", "-x", code]).env("SHELL", "/bin/sh"), b"").stdout;
    let probe = r#"zsystem "ls /proc/self/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status""#;
    let plain = run(probe);
    assert!(plain.contains("SigBlk:\t0000000000000000"), "{plain}");
    assert_eq!(run(&format!(r#"set ^a=1 lock ^a open "f","p":command="cat"::"pipe" {probe}"#)), plain);
}

#[test]
fn a_fifo_waits_for_its_reader() {
    let sandbox = Sandbox::new();
    let code = r#"open "q":(fifo:writeonly):0 write $test,! open "q":writeonly use "q" write "sent""#;
    let (mut child, mut output) = start(&sandbox, code);
    assert_eq!(next_line(&mut output), "0");
    let mut received = String::new();
    File::open(sandbox.path("q")).unwrap().read_to_string(&mut received).unwrap();
    assert_eq!(received, "sent\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn what_mvm_leaves_out_is_named() {
    for (code, feature) in [(r#"open "s":::"socket""#, "sockets"), (r#"open "f":chset="UTF-8""#, "UTF-8")] {
        let ran = Sandbox::new().mvm(&["run", "-x", code]);
        assert!(ran.status == 1 && ran.stderr.contains("does not support") && ran.stderr.contains(feature), "{ran:?}");
    }
}
