//! What a person reads when something is wrong.

use crate::Sandbox;

#[test]
fn an_untrapped_error_shows_its_code_place_source_and_callers() {
    let sandbox = Sandbox::new();
    let lines = ["main set price(\"fig\")=2", " write $$total(\"pear\"),!", "total(item) ;", " quit 1+price(item)"];
    let ran = sandbox.routine("cart", &lines).mvm(&["run", "cart.m"]);
    assert_eq!(ran.status, 1);
    snapshot!(ran.stderr);
}
