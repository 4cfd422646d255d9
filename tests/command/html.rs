//! The HTML page of real runs, read as its script reads it.

use serde_json::{Value, json};

use crate::{Sandbox, project};

/// As a browser finds it: up to the first `</script`.
fn data_of(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script").unwrap().0).unwrap()
}

fn named<'a>(items: &'a Value, name: &str) -> &'a Value {
    items.as_array().unwrap().iter().find(|item| item["name"] == name).unwrap_or_else(|| panic!("there is no {name}"))
}

fn trace(sandbox: &Sandbox, target: &str, program: &str) {
    sandbox.output(&["run", "--trace", target, "--clock", "virtual", program]);
}

#[test]
fn two_runs_give_the_same_page_with_the_figures_of_the_json_format() {
    let sandboxes = [Sandbox::new(), Sandbox::new()];
    let [page, again] = sandboxes.each_ref().map(|sandbox| {
        trace(sandbox, "^PROF", &project("examples/invoice.m"));
        sandbox.output(&["report", "--format", "html"])
    });
    assert!(page == again);
    let data = data_of(&page);
    let json: Value = serde_json::from_str(&sandboxes[0].output(&["report", "--format", "json"])).unwrap();
    assert_eq!(data["run"]["total"], json["total"]["elapsed"]);
    for label in json["labels"].as_array().unwrap() {
        let shown = named(&data["labels"], label["name"].as_str().unwrap());
        let expected = [&label["calls"], &label["self"]["elapsed"], &label["inclusive"]["elapsed"]];
        assert_eq!([&shown["calls"], &shown["own"], &shown["inclusive"]], expected);
    }
}

#[test]
fn a_line_has_its_source_as_text_and_all_that_it_did() {
    let sandbox = Sandbox::new();
    let source = b"r\tfor i=1:1:3 set:i>1 ^g(i)=1 xecute \"set x=i\" ; </script><!-- \x1b\xff\n quit\n write 1\n";
    trace(sandbox.write("r.m", source), "^PROF", "r.m");
    let data = data_of(&sandbox.output(&["report", "--format", "html"]));
    let line = named(&data["lines"], "r^r");
    assert_eq!(line["text"], "r\tfor i=1:1:3 set:i>1 ^g(i)=1 xecute \"set x=i\" ; </script><!-- \\x1b\\xff");
    assert_eq!([&line["loops"], &line["branches"]], [&json!([3]), &json!([{"taken": 2, "skipped": 1}])]);
    assert_eq!(named(&line["globals"], "^g")["writes"], 2);
    assert_eq!(line["texts"], json!([{"kind": "XECUTE", "text": "set x=i", "count": 3}]));
    assert_eq!(named(&data["lines"], "r+2^r")["missed"], true);
}

#[test]
fn a_diff_is_written_as_a_page_and_still_gates() {
    let sandbox = Sandbox::new();
    trace(sandbox.routine("r", &["r for i=1:1:3 set x=i"]), "^OLD", "r.m");
    trace(sandbox.routine("r", &["r for i=1:1:9 set x=i"]), "^NEW", "r.m");
    let ran = sandbox.mvm(&["diff", "^OLD", "^NEW", "--format", "html", "-o", "diff.html", "--fail-over", "10"]);
    assert_eq!((ran.status, ran.stdout.as_str()), (1, ""));
    let data = data_of(&std::fs::read_to_string(sandbox.path("diff.html")).unwrap());
    assert_eq!(named(&data["diff"]["lines"], "r^r")["change"], json!({"old": 4, "new": 10}));
    assert_eq!(named(&data["lines"], "r^r")["loops"], json!([9]));
    assert!(sandbox.mvm(&["diff", "^OLD", "^NEW", "-f", "html", "-n", "5"]).stderr.contains("takes a limit"));
}
