//! Runs the commands of docs/guide.md, and holds their output to what the guide shows.

use std::path::Path;
use std::process::Command;

use crate::{Ran, Sandbox, project};

/// Each `$ ` line of the guide's code blocks, with the lines shown after it.
fn commands(guide: &str) -> Vec<(&str, Vec<&str>)> {
    let mut commands = Vec::new();
    for line in guide.split("```").skip(1).step_by(2).flat_map(|block| block.lines().skip(1)) {
        match line.strip_prefix("$ ") {
            Some(command) => commands.push((command, Vec::new())),
            None => commands.last_mut().unwrap().1.push(line),
        }
    }
    commands
}

#[test]
fn the_guide_does_what_it_says() {
    let (sandbox, guide) = (Sandbox::new(), std::fs::read_to_string(project("docs/guide.md")).unwrap());
    std::os::unix::fs::symlink(project("examples"), sandbox.path("examples")).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_mvm")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let commands = commands(&guide);
    assert!(commands.len() >= 8);
    for (command, shown) in commands {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).current_dir(sandbox.path("")).env_clear().env("PATH", &path);
        let ran = Ran::of(&mut shell, b"");
        assert_eq!(ran.status, 0, "{command}: {}", ran.stderr);
        let output = ran.stderr + &ran.stdout;
        let mut lines = output.lines();
        for expected in shown.into_iter().filter(|&line| line != "...") {
            assert!(lines.any(|line| line == expected), "{command} does not show {expected:?}:\n{output}");
        }
    }
}
