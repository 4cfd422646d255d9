//! The principal device on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcgetattr, tcsetwinsize};

use crate::Sandbox;

/// mvm running on a terminal of 40 columns and 10 rows.
struct Terminal {
    child: Child,
    keyboard: File,
    line: File,
    original_mode: String,
    _sandbox: Sandbox,
}

fn mode(line: &File) -> String {
    format!("{:?}", tcgetattr(line).unwrap())
}

impl Terminal {
    fn run(code: &str) -> Terminal {
        Terminal::start(&["run", "-x", code])
    }

    fn start(arguments: &[&str]) -> Terminal {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(pty::openpt(flags).unwrap());
        pty::unlockpt(&keyboard).unwrap();
        let line = File::from(pty::ioctl_tiocgptpeer(&keyboard, flags).unwrap());
        tcsetwinsize(&line, Winsize { ws_row: 10, ws_col: 40, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let (sandbox, original_mode) = (Sandbox::new(), mode(&line));
        let mut command = sandbox.command(arguments);
        let stream = || line.try_clone().unwrap();
        command.stdin(stream()).stdout(stream()).stderr(stream()).env("SHELL", "/bin/sh").env("TERM", "xterm");
        // SAFETY: between fork and exec this makes two system calls, and neither allocates nor locks.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
            });
        }
        Terminal { child: command.spawn().unwrap(), keyboard, line, original_mode, _sandbox: sandbox }
    }

    /// What the screen shows next, up to and including `end`.
    #[track_caller]
    fn until(&mut self, end: &str) -> String {
        let mut shown = String::new();
        while !shown.ends_with(end) {
            let patience = Timespec { tv_sec: 30, tv_nsec: 0 };
            let ready = poll(&mut [PollFd::new(&self.keyboard, PollFlags::IN)], Some(&patience));
            assert_eq!(ready, Ok(1), "expected {end:?}, and saw only {shown:?}");
            let mut byte = [0];
            self.keyboard.read_exact(&mut byte).unwrap();
            shown.push(byte[0].into());
        }
        shown
    }

    /// Types `keys` at the next `>`.
    #[track_caller]
    fn answer(&mut self, keys: &str) {
        self.until(">");
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    #[track_caller]
    fn stops(&self) {
        assert!(waitpid(Some(Pid::from_child(&self.child)), WaitOptions::UNTRACED).unwrap().unwrap().1.stopped());
        assert!(self.is_as_it_was());
    }

    fn is_as_it_was(&self) -> bool {
        mode(&self.line) == self.original_mode
    }

    #[track_caller]
    fn ends_with(mut self, status: i32) {
        assert_eq!(self.child.wait().unwrap().code(), Some(status));
        assert!(self.is_as_it_was());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // It has ended already, unless the test failed.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The echo of `keys`, then `|`, the value read, `$KEY` and `$X`.
#[track_caller]
fn read(setup: &str, target: &str, keys: &str) -> String {
    let report = r#"set x=$x write "|",$zwrite(v)," ",$zwrite($key)," ",x,"~""#;
    let mut terminal = Terminal::run(&format!(r#"use $principal:({setup}) read ">",{target} {report}"#));
    terminal.answer(keys);
    let shown = terminal.until("~");
    terminal.ends_with(0);
    shown.trim_end_matches('~').into()
}

#[test]
fn a_line_is_echoed_and_can_be_corrected() {
    assert_eq!(read("echo", "v", "\x7fabx\x7fc\r"), "abx\x08 \x08c|\"abc\" $C(13) 4");
    assert_eq!(read("noecho:convert", "v", "abx\x7fc\r"), "|\"ABC\" $C(13) 1");
    assert_eq!(read("noecho:pasthru", "v", "a\x7f\r"), "|\"a\"_$C(127) $C(13) 1");
}

#[test]
fn counted_and_single_key_reads_need_no_return() {
    assert_eq!(read("echo", "v#2", "de"), "de|\"de\" \"\" 3");
    assert_eq!(read("echo", "*v", "f"), "f|102 \"\" 2");
    assert_eq!(read("echo", "*v", "\r"), "|13 $C(13) 1");
    assert_eq!(read("echo", "*v:.02", ""), "|-1 \"\" 1");
}

#[test]
fn terminators_and_escape_sequences_end_a_read() {
    assert_eq!(read("noescape", "v", "a\x1b"), "a|\"a\" $C(27) 2");
    assert_eq!(read("escape", "v", "a\x1b[A"), "a|\"a\" $C(27)_\"[A\" 2");
    assert_eq!(read("escape", "*v", "\x1bOP"), "|27 $C(27)_\"OP\" 1");
    assert_eq!(read("noecho:terminator=$char(9)", "v", "a\rb\t"), "|\"a\"_$C(13)_\"b\" $C(9) 1");
}

#[test]
fn a_return_typed_ahead_is_still_a_return() {
    let code = r#"use $principal:terminator=$char(13) write ">" zsystem "read x" read v write "|",v,$ascii($key),"~""#;
    let mut terminal = Terminal::run(code);
    terminal.answer("for the shell\rahead\r");
    assert!(terminal.until("~").ends_with("|ahead13~"));
    terminal.ends_with(0);
}

#[test]
fn output_wraps_and_moves_the_cursor() {
    let mut terminal = Terminal::run(r#"write $justify("a",41),$x,$y,# use $io:(x=3:y=4:width=5) write "abcd~""#);
    assert_eq!(terminal.until("~"), " ".repeat(40) + "\r\na11\x1b[1;1H\x1b[J\x1b[1;4H\x1b[5;4Hab\r\ncd~");
    terminal.ends_with(0);
}

#[test]
fn ctrl_c_ends_the_run_unless_it_is_trapped_or_disabled() {
    for rest in ["read v", "for  set x=1", "hang 60"] {
        let mut terminal = Terminal::run(&format!(r#"use $principal:noecho write ">" {rest}"#));
        terminal.answer("\x03");
        terminal.ends_with(130);

        let trap = r#"use $principal:(ctrap=$char(3):exception="write $ecode,""~"" halt")"#;
        let mut terminal = Terminal::run(&format!(r#"{trap} write ">" {rest}"#));
        terminal.answer("\x03");
        assert!(terminal.until("~").ends_with(",Z150372498,~"), "{rest}");
        terminal.ends_with(0);
    }
    let mut terminal = Terminal::run(r#"use $principal:nocenable write ">" hang .2 read v write "|",v,"~""#);
    terminal.answer("\x03a\r");
    assert_eq!(terminal.until("~"), "a|a~");
    terminal.ends_with(0);
}

#[test]
fn a_disabled_interrupt_does_not_end_a_wait() {
    let mut terminal = Terminal::run(r#"use $principal:nocenable read ">",v write "|",v,"~""#);
    terminal.answer("a");
    terminal.until("a");
    terminal.signal(Signal::INT);
    terminal.keyboard.write_all(b"b").unwrap();
    terminal.until("b");
    terminal.keyboard.write_all(b"\r").unwrap();
    assert_eq!(terminal.until("~"), "|ab~");
    terminal.ends_with(0);
}

#[test]
fn the_terminal_is_put_back_after_an_error_and_for_a_command() {
    let mut terminal = Terminal::run(r#"use $principal:noecho zsystem "printf '>'; read x" read ">",v write 1/0"#);
    terminal.until(">");
    assert!(terminal.is_as_it_was());
    terminal.keyboard.write_all(b"\r").unwrap();
    terminal.answer("\r");
    terminal.ends_with(1);
}

#[test]
fn the_terminal_is_put_back_while_a_read_is_suspended() {
    let mut terminal = Terminal::run(r#"read ">",v write "|",v,"~""#);
    terminal.answer("a");
    terminal.until("a");
    assert!(!terminal.is_as_it_was());
    terminal.signal(Signal::TSTP);
    terminal.stops();
    terminal.signal(Signal::CONT);
    terminal.keyboard.write_all(b"b\r").unwrap();
    assert!(terminal.until("~").ends_with("|ab~"));
    terminal.ends_with(0);
}

#[test]
fn the_shell_runs_each_of_several_pasted_lines() {
    let mut terminal = Terminal::start(&["shell"]);
    terminal.answer("\x1b[200~set a=6\rwrite a*7,$char(126)\x1b[201~\r");
    terminal.until("42~");
    terminal.answer("\x04");
    terminal.ends_with(0);
}

#[test]
fn the_shell_stops_and_ends_at_its_prompt() {
    let mut terminal = Terminal::start(&["shell", "--trace", "^PROF"]);
    terminal.answer("do ^%T\r");
    terminal.until("M");
    terminal.answer("\x1a");
    terminal.stops();
    terminal.signal(Signal::CONT);
    terminal.until(">");
    terminal.signal(Signal::TERM);
    terminal.until("The profile is in ^PROF");
    terminal.ends_with(143);
}
