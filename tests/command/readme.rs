//! The README's commands, and the examples.

use std::process::Command;

use crate::{Ran, Sandbox, project};

#[test]
fn the_readmes_commands_work() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(project("examples"), sandbox.path("examples")).unwrap();
    let readme = std::fs::read_to_string(project("README.md")).unwrap().replace("cargo run --release --", "mvm");
    let commands: Vec<&str> =
        readme.lines().filter_map(|line| line.strip_prefix("    ")).filter(|line| line.starts_with("mvm ")).collect();
    assert!(commands.len() >= 4, "{commands:?}");
    for line in commands {
        let script = format!("mvm() {{ '{}' \"$@\"; }}; {line}", env!("CARGO_BIN_EXE_mvm"));
        let ran =
            Ran::of(Command::new("sh").args(["-c", &script]).current_dir(sandbox.path("")).env_remove("MVM_DB"), b"");
        assert_eq!(ran.status, 0, "{line}: {}", ran.stderr);
    }
}

#[test]
fn the_examples_print_what_they_should() {
    let run = |name: &str| Sandbox::new().output(&["run", &project(&format!("examples/{name}.m"))]);
    snapshot!(run("ward") + &run("transfer"));
}

#[test]
fn every_subcommand_has_help_with_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.output(&["--help"]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let subcommands: Vec<&str> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(subcommands.contains(&"run"));
    for subcommand in subcommands.into_iter().filter(|name| !["", "help"].contains(name)) {
        assert!(sandbox.output(&[subcommand, "--help"]).contains(&format!("  mvm {subcommand} ")), "{subcommand}");
    }
    assert!(sandbox.output(&["--version"]).contains(env!("CARGO_PKG_VERSION")));
    assert!(sandbox.output(&["completions", "bash"]).contains("--trace"));
}
