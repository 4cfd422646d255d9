//! `mvm diff` after edits of each kind.

use super::{refusal, trace};
use crate::Sandbox;

const BEFORE: &[&str] = &[
    "main do count,block",
    " quit",
    "count for i=1:1:100 set x=i",
    " set total=x*2",
    " quit",
    "block for i=1:1:5 do",
    " . set y=i",
    " quit",
];

/// A sandbox with old.zwr, the profile of `BEFORE`, and new.zwr, that of `after`.
fn edited(after: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    trace(&sandbox, "main", BEFORE, "old.zwr");
    trace(&sandbox, "main", after, "new.zwr");
    sandbox
}

fn replaced(old: &str, new: &str) -> Sandbox {
    edited(&[&BEFORE.join("\n").replace(old, new)])
}

#[test]
fn comments_and_the_order_of_labels_change_nothing() {
    let sandbox = edited(&[
        " ; Above the first label",
        "main do count,block ; Beside code",
        " ; Between lines",
        "\tquit",
        "block for i=1:1:5 do",
        " . set y=i",
        " . ; At the end of a block, where it is counted",
        " quit",
        "count for i=1:1:100 set x=i",
        "",
        " set total=x*2",
        " quit",
    ]);
    for by in ["count", "time"] {
        let text = sandbox.output(&["diff", "old.zwr", "new.zwr", "--by", by, "--fail-over", "0"]);
        assert!(text.ends_with("No change.\n"), "{text}");
    }
}

#[test]
fn one_more_pass_changes_exactly_its_line() {
    snapshot!(replaced("1:1:100", "1:1:101").output(&["diff", "old.zwr", "new.zwr"]));
}

#[test]
fn moved_new_and_vanished_code_is_marked() {
    let sandbox = edited(&[
        "main do count,other",
        " quit",
        "count new x",
        " for i=1:1:90 set x=i",
        " quit",
        "other set x=1 for j=1:1:7 do",
        " . set total=x*2",
        " . do twice",
        " quit",
        "twice set z=1",
        " set total=x*2",
        " quit",
    ]);
    snapshot!(sandbox.output(&["diff", "old.zwr", "new.zwr"]));
}

#[test]
fn the_gate_fails_on_the_total_or_on_a_label_that_matters() {
    let status =
        |sandbox: &Sandbox, percent| sandbox.mvm(&["diff", "old.zwr", "new.zwr", "--fail-over", percent]).status;
    // `block` goes from 12 steps to 18, and the total from 117 to 123.
    let sandbox = replaced("1:1:5", "1:1:8");
    assert_eq!(["4", "49.9", "50"].map(|percent| status(&sandbox, percent)), [1, 1, 0]);
    let failed = sandbox.mvm(&["diff", "old.zwr", "new.zwr", "--fail-over", "10%"]);
    assert_eq!(failed.stderr, "mvm: block^main grew by over 10%: 12 -> 18 (+50.0%)\n");
    assert_eq!(sandbox.mvm(&["diff", "new.zwr", "old.zwr", "--fail-over", "0"]).status, 0);
    refusal(&sandbox, &["diff", "old.zwr", "new.zwr", "--fail-over", "NaN"]);

    // `main` grows by half, but has under 1% of the total.
    let busy = BEFORE.join("\n").replace("1:1:100", "1:1:1000");
    trace(&sandbox, "main", &[&busy], "old.zwr");
    trace(&sandbox, "main", &[&busy.replacen(" quit", " set z=1\n quit", 1)], "new.zwr");
    assert_eq!(status(&sandbox, "10"), 0);
}
