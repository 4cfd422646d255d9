//! `mvm report`, `annotate` and `diff` on the profiles of real runs.

mod diff;
mod formats;
mod guide;
mod inputs;
mod totals;

use serde_json::Value;

use crate::Sandbox;

const SHOP: &[&str] = &[
    "shop ; One of everything that a trace records",
    " new i,sum",
    " set sum=0 for i=1:1:3 set sum=sum+$$price(i)",
    " do save(sum),wait",
    " write $$even(4),!",
    r#" xecute "set sum=sum*2""#,
    " goto done",
    "price(n) set ^stock(n)=n*10",
    " if n>1,n#2 quit ^stock(n)-1",
    " quit ^stock(n)",
    "save(sum) new name,i,j",
    r#" set name="^sales(""total"")",@name=sum"#,
    " for i=1:1:2 for j=1:1:3 set sum=sum+j",
    " kill:sum>0 ^stock",
    " quit",
    "wait hang .002",
    " quit",
    "even(n) quit:n=0 1 quit $$odd(n-1)",
    "odd(n) quit:n=0 0 quit $$even(n-1)",
    r#"unused write:$test "never",!"#,
    " quit",
    r#"done write "done",!"#,
    "tail quit",
];

/// Runs `NAME.m` under the virtual clock, and leaves its profile in `^P` and in `file`.
fn trace(sandbox: &Sandbox, name: &str, lines: &[&str], file: &str) {
    sandbox.routine(name, lines).output(&["run", "-q", "--clock", "virtual", "--trace", "^P", &format!("{name}.m")]);
    sandbox.write(file, sandbox.mvm(&["dump", "^P"]).bytes);
}

/// A sandbox whose latest profile, also in shop.zwr, is that of `SHOP`.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    trace(&sandbox, "shop", SHOP, "shop.zwr");
    sandbox
}

fn json(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    serde_json::from_str(&sandbox.output(&[&["report"], arguments].concat())).unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The message of a command that must be refused, having written nothing.
#[track_caller]
fn refusal(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let ran = sandbox.mvm(arguments);
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""), "mvm {arguments:?}: {}", ran.stderr);
    ran.stderr
}
