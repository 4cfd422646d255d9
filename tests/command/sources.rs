//! Finding routines, and reading them as people save them.

use crate::{Ran, Sandbox};

const CLEAN: &str =
    "prog ; sums\n set s=0 for i=1:1:3 do\n . set s=s+i quit\n write s,$piece($text(data),\";\",2),! quit\ndata ;x;\n";

#[test]
fn a_file_as_people_save_it_runs_checks_and_reports_like_a_clean_one() {
    let results = |text: String| {
        let sandbox = Sandbox::new();
        let printed = sandbox.write("prog.m", text).output(&["run", "--trace", "^P", "--clock", "virtual", "prog.m"]);
        (printed, sandbox.output(&["check", "prog.m"]), sandbox.output(&["report", "--format", "lcov"]))
    };
    let clean = results(CLEAN.into());
    assert_eq!(clean.0, "6x\n");
    for saved in [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("\n ", "\n\t"),
        CLEAN.replace('\n', " \t \n"),
        CLEAN.trim_end().to_owned(),
    ] {
        assert_eq!(results(saved.clone()), clean, "{saved:?}");
    }
}

#[test]
fn a_file_runs_whatever_it_is_called() {
    let sandbox = Sandbox::new();
    for name in ["My Test.M", "script", "2024.txt"] {
        let ran =
            sandbox.write(name, " write $zcmdline do end\nend write \"!\" quit\n").output(&["run", name, "a", "-b"]);
        assert_eq!(ran, "a -b!!\n", "{name}");
    }
}

#[test]
fn routines_are_found_beside_the_file_then_by_r_then_by_gtmroutines_then_here() {
    let sandbox = Sandbox::new();
    let folders = ["own/", "given/", "gtm/", ""];
    for folder in folders {
        std::fs::create_dir_all(sandbox.path(folder)).unwrap();
        sandbox.write(&format!("{folder}_lib.m"), format!(" write \"<{folder}>\",!"));
    }
    sandbox.write("own/main.m", " do ^%lib");
    for folder in folders {
        let mut command = sandbox.command(&["run", "-r", "given", "own/main.m"]);
        assert_eq!(Ran::of(command.env("gtmroutines", "objects(gtm)"), b"").stdout, format!("<{folder}>\n"));
        std::fs::remove_file(sandbox.path(&format!("{folder}_lib.m"))).unwrap();
    }
}

#[test]
fn zlink_brings_in_a_routine_that_has_changed() {
    let save = "open f:newversion use f write \"made() quit \",i,! close f zlink \"made\" write $$^made";
    assert_eq!(Sandbox::new().xecute(&format!("set f=\"made.m\" for i=1:1:3 {save}")), "123\n");
}

#[test]
fn the_utility_routines_are_built_in() {
    let sandbox = Sandbox::new();
    sandbox.routine("ab1", &[" quit"]).routine("ab2", &[" quit"]).routine("other", &[" quit"]);
    let code = "do SILENT^%RSEL(\"ab*\",\"SRC\") write %ZR,$order(%ZR(\"\")),$$FUNC^%DH(255,4),$$FUNC^%UCASE(\"x\")";
    assert_eq!(sandbox.xecute(code), "2ab100FFX\n");
}

#[test]
fn the_shell_reads_lines_that_were_saved_on_windows() {
    let typed = "\u{feff}write 1\r\n\r\nwrite 2\r\n";
    let ran = Ran::of(&mut Sandbox::new().command(&["shell"]), typed.as_bytes());
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("1\n2\n", ""));
}
