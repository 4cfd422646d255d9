//! What each format and each option shows.

use super::{json, refusal, shop, trace};
use crate::Sandbox;

#[test]
fn every_text_format_is_as_recorded() {
    let sandbox = shop();
    for format in ["text", "tree", "callgrind", "folded", "flamegraph", "lcov"] {
        snapshot!(format, sandbox.output(&["report", "--format", format]));
    }
    for format in ["json", "speedscope", "chrome"] {
        // A line for each object, so that a change is easy to see.
        snapshot!(format, sandbox.output(&["report", "--format", format]).replace("},{", "},\n{"));
    }
    snapshot!("annotate", sandbox.output(&["annotate"]));
    snapshot!("calls", sandbox.output(&["report", "--calls", "even"]));
    snapshot!("dump", sandbox.output(&["dump", "^P"]));
}

#[test]
fn sorting_limits_and_filters_choose_the_labels() {
    let sandbox = shop();
    let labels = |options: &[&str]| {
        let report = sandbox.output(&[&["report"], options].concat());
        let rows = report.lines().skip_while(|line| !line.starts_with("Labels")).skip(2);
        let names = rows.map_while(|row| row.split_whitespace().last()?.strip_suffix("^shop"));
        names.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(labels(&["-n", "3"]), "wait save shop");
    assert_eq!(labels(&["-n", "2", "--time", "cpu"]), "save shop");
    assert_eq!(labels(&["-n", "2", "--sort", "inclusive"]), "shop wait");
    assert_eq!(labels(&["-n", "3", "--sort", "calls"]), "price even odd");
    assert_eq!(labels(&["-n", "2", "--sort", "globals"]), "price save");
    assert_eq!(labels(&["-n", "0", "--sort", "name"]), "done even odd price save shop tail wait");
    assert_eq!(labels(&["--label", "s*", "--label", "odd^shop", "--routine", "sh?p"]), "save shop odd");
    let folded = sandbox.output(&["report", "--format", "folded", "--label", "odd"]);
    assert_eq!(folded, "shop^shop;even^shop;odd^shop 2\nshop^shop;even^shop;odd^shop;even^shop 2\n");
}

#[test]
fn an_option_that_would_do_nothing_is_refused() {
    let sandbox = shop();
    assert!(refusal(&sandbox, &["report", "--routine", "other"]).contains("no label"));
    assert!(refusal(&sandbox, &["report", "--calls", "unused"]).contains("no label"));
    assert!(refusal(&sandbox, &["report", "--format", "pprof", "--label", "odd"]).contains("cannot be filtered"));
    assert!(refusal(&sandbox, &["report", "--format", "json", "-n", "1"]).contains("limit"));
    assert!(refusal(&sandbox, &["annotate", "other"]).contains("no routine"));
}

#[test]
fn annotate_takes_a_routine_with_or_without_a_profile() {
    let sandbox = shop();
    let all = sandbox.output(&["annotate"]);
    for arguments in [&["shop"][..], &["shop.m"], &["^P", "sh*"], &["shop.zwr", "^shop"]] {
        assert_eq!(sandbox.output(&[&["annotate"], arguments].concat()), all, "{arguments:?}");
    }
}

#[test]
fn text_fits_the_width() {
    let sandbox = shop();
    for command in [&["report"][..], &["report", "-f", "tree"], &["annotate"], &["diff", "^P", "^P"]] {
        let text = sandbox.output(&[command, &["--width", "40"]].concat());
        assert!(text.lines().all(|line| line.chars().count() <= 40), "{text}");
    }
}

#[test]
fn source_and_paths_stay_text_in_every_format() {
    let sandbox = Sandbox::new();
    let (file, comment) = ("<b>&\u{1b}[31m\n;.m", " ; <script>\u{1b}[2J\u{7}\u{9b}");
    trace(&sandbox, "b31m", &["main quit"], "old.zwr");
    sandbox.write(file, format!("main for i=1:1:9 xecute \"set x=1{comment}\"{comment}\n"));
    sandbox.output(&["run", "-q", "--trace", "^P", file]);
    let formats = ["text", "tree", "callgrind", "folded", "flamegraph", "speedscope", "chrome", "lcov", "json"];
    let mut outputs: Vec<_> = formats.map(|format| sandbox.output(&["report", "--format", format])).into();
    outputs.extend([sandbox.output(&["annotate"]), sandbox.output(&["diff", "old.zwr", "^P"])]);
    for output in outputs {
        assert!(!output.contains(|it: char| it.is_control() && it != '\n') && !output.contains("\n;"), "{output:?}");
    }
    assert!(!sandbox.output(&["report", "--format", "flamegraph"]).contains("<b>"));
    assert!(json(&sandbox, &["--format", "json"])["routines"][0]["source"][0].as_str().unwrap().ends_with(comment));
}
