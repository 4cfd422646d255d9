//! Where profiles come from: the store, files, GT.M, several at once, and what is not a profile.

use super::{json, refusal, shop};
use crate::Sandbox;

const SUM: &[&str] = &["sum set s=0", " for i=1:1:1000 set s=s+$$sq(i)", " goto end", "sq(n) quit n*n", "end quit"];

/// What GT.M wrote for `SUM`. The first call's elapsed time is the machine's uptime, and `end` has no label node.
const FROM_GTM: &str = r#"^PROF("*CHILDREN")="0:0:0"
^PROF("*RUN")="4421:0:4421"
^PROF("sum","end",0)="1:1:0:1:1"
^PROF("sum","sq")="1000:1086:0:1086:1085"
^PROF("sum","sq",0)="1000:569:0:569:554"
^PROF("sum","sum")="1:3326:0:3326:4498482318"
^PROF("sum","sum",0)="1:1:0:1:1"
^PROF("sum","sum",1)="1:615:0:615:616"
^PROF("sum","sum",1,"FOR_LOOP",1)=1000
^PROF("sum","sum",2)="1:1:0:1:1"
"#;

#[test]
fn a_profile_from_gtm_shows_what_its_nodes_allow() {
    let sandbox = Sandbox::new();
    sandbox.write("gtm.zwr", FROM_GTM);
    snapshot!("gtm_without_source", sandbox.output(&["annotate", "gtm.zwr"]));
    assert!(refusal(&sandbox, &["report", "gtm.zwr", "--format", "lcov"]).contains("-r"));
    assert!(refusal(&sandbox, &["report", "gtm.zwr", "--calls", "sq"]).contains("no callers"));
    std::fs::create_dir(sandbox.path("src")).unwrap();
    sandbox.routine("src/sum", SUM);
    snapshot!("gtm_with_source", sandbox.output(&["report", "gtm.zwr", "-r", "src"]));
    assert!(
        sandbox.output(&["report", "gtm.zwr", "-r", "src", "--format", "lcov"]).contains("DA:4,1000\nDA:5,1\nLF:5")
    );
    sandbox.routine("src/sum", &SUM[..2]);
    assert!(sandbox.output(&["report", "gtm.zwr", "-r", "src"]).contains("not the source that ran"));
}

#[test]
fn a_dump_gives_the_same_report_however_it_was_saved() {
    let sandbox = shop();
    let (dump, report) = (sandbox.output(&["dump", "--header"]), sandbox.output(&["report"]));
    std::fs::remove_file(sandbox.path("shop.m")).unwrap();
    sandbox.write("saved.zwr", format!("\u{feff}{}\r\n", dump.replace('\n', "\r\n")));
    assert_eq!(sandbox.output(&["report", "saved.zwr", "--db", "elsewhere"]), report);
    assert!(!sandbox.path("elsewhere").exists());
}

#[test]
fn several_profiles_are_added_and_the_report_says_so() {
    let sandbox = shop();
    for target in ["^ALL(1)", "^ALL(2)"] {
        sandbox.output(&["run", "-q", "--clock", "virtual", "--trace", target, "shop.m"]);
    }
    let total =
        |profiles: &[&str]| json(&sandbox, &[profiles, &["--format", "json"]].concat())["total"]["user"].as_u64();
    assert_eq!([total(&[]), total(&["^ALL"]), total(&["^ALL", "shop.zwr"])], [39_000, 78_000, 117_000].map(Some));
    assert!(sandbox.output(&["report", "^ALL", "shop.zwr"]).contains("3 profiles are added together"));
    assert!(sandbox.mvm(&["report", "^ALL", "--format", "folded"]).stderr.contains("2 profiles are added together"));
    sandbox.write("gtm.zwr", FROM_GTM);
    assert!(sandbox.output(&["report", "gtm.zwr", "^P"]).contains("no call tree"));
}

#[test]
fn a_job_is_added_to_its_parent() {
    let sandbox = Sandbox::new();
    let parent = r#"main job child for  quit:'$zgetjpi($zjob,"ISPROCALIVE")  hang .01"#;
    sandbox.routine("main", &[parent, " quit", "child for i=1:1:7 set x=i", " quit"]);
    for _ in 0..2 {
        sandbox.output(&["run", "-q", "--trace", "^P", "main.m"]);
        let report = sandbox.output(&["report"]);
        assert!(report.contains("2 profiles are added together") && report.contains("child^main"), "{report}");
    }
}

#[test]
fn what_is_not_a_whole_profile_gets_a_clear_error() {
    let sandbox = shop();
    let dump = sandbox.output(&["dump", "^P"]);
    sandbox.write("empty.zwr", "").write("data.zwr", "^stock(1)=10\n").write("torn.zwr", &dump[..dump.len() - 5]);
    sandbox.write("short.zwr", dump.split_inclusive('\n').take(40).collect::<String>());
    sandbox.write("damaged.zwr", dump.replace("2,1,2,call", "2,9,2,call")).write("twice.zwr", dump.repeat(2));
    let names = ["missing.zwr", "shop.m", "empty.zwr", "data.zwr", "torn.zwr", "short.zwr", "damaged.zwr", "twice.zwr"];
    let mut messages: String = names.iter().map(|name| refusal(&sandbox, &["report", name])).collect();
    for arguments in [&["^NONE"][..], &["^sales"], &["^P($J)"], &["--db", "none"], &["shop.zwr", "-o", "./shop.zwr"]] {
        messages += &refusal(&sandbox, &[&["report"], arguments].concat());
    }
    snapshot!(messages.replace(sandbox.path("").canonicalize().unwrap().to_str().unwrap(), "."));
    assert_eq!(std::fs::read_to_string(sandbox.path("shop.zwr")).unwrap(), dump);
}
