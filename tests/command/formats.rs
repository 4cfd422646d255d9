//! Stored data keeps opening: tests/formats/ has a store and a profile of each format that has been released.

use std::fs::{self, File};

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::{Sandbox, project};

fn old_store() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path(".mvm")).unwrap();
    let mut data = GzDecoder::new(File::open(project("tests/formats/1/data.mdb.gz")).unwrap());
    std::io::copy(&mut data, &mut File::create(sandbox.path(".mvm/data.mdb")).unwrap()).unwrap();
    sandbox
}

#[test]
fn a_store_of_format_1_opens_whole_and_takes_updates() {
    let (old, new) = (old_store(), Sandbox::new());
    new.output(&["run", &project("tests/formats/1/kept.m")]);
    let nodes = old.output(&["dump", "^kept"]);
    assert_eq!(nodes.lines().count(), 613);
    assert_eq!(nodes, new.output(&["dump", "^kept"]));
    assert_eq!(old.output(&["dump", "^P"]), fs::read_to_string(project("tests/formats/1/profile.zwr")).unwrap());
    old.xecute(r#"set ^kept("row",601)=^kept("row",600)+1"#);
    assert_eq!(old.xecute(r#"write ^kept("row",601)"#).trim_end(), "360001");
}

#[test]
fn a_profile_of_format_1_opens_whole() {
    let sandbox = old_store();
    let json = sandbox.output(&["report", "--format", "json", &project("tests/formats/1/profile.zwr")]);
    assert_eq!(json, sandbox.output(&["report", "--format", "json", "^P"]));
    let profile: Value = serde_json::from_str(&json).unwrap();
    let table = |name: &str| profile[name].as_array().unwrap();
    assert_eq!(table("lines").iter().map(|line| line["count"].as_u64().unwrap()).sum::<u64>(), 13);
    assert_eq!(["labels", "tree", "recursions", "routines"].map(|name| table(name).len()), [4, 4, 1, 1]);
    assert!(table("marks").iter().any(|mark| mark["name"] == "filled"));
    assert!(profile["samples"].is_object());
    assert_eq!(profile["run"]["caveats"], Value::Array(Vec::new()));
}
