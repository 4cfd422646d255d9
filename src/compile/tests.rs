//! Pins the instructions that common idioms compile to, since an extra one is easy to add and hard to notice.

use bumpalo::Bump;

use super::op::{Slot, TEMPORARIES};
use super::{Symbols, Text, TextKind};
use crate::value::Value;

/// Which slot is which does not matter here.
struct AnySlot;

impl Symbols for AnySlot {
    fn local(&mut self, _: &[u8]) -> Slot {
        Slot(TEMPORARIES)
    }

    fn constant(&mut self, _: Value) -> Slot {
        Slot(TEMPORARIES)
    }
}

fn instructions(code: &str) -> String {
    let text = Text::compile(TextKind::Xecute, code.into(), &Bump::new(), &mut AnySlot).unwrap();
    let name = |op| format!("{op:?}").split([' ', '(']).next().unwrap().to_owned();
    std::iter::successors(Some(text.code.at(0)), |at| Some(at.next()))
        .map(|at| name(at.op()))
        .take_while(|name| name != "Quit")
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn locals_and_literals_cost_no_instruction() {
    assert_eq!(instructions("set s=s+x"), "Add");
    assert_eq!(instructions("set s=s*31+x#9973"), "Multiply Add Modulo");
    assert_eq!(instructions(r#"set s=a_"^"_b"#), "Join");
    assert_eq!(instructions(r#"set a(i)=$piece(x,"^",2)"#), "Piece SetElement");
}

#[test]
fn a_local_is_copied_only_before_a_side_effect() {
    assert_eq!(instructions("set s=x+$length(y)"), "Length Add");
    assert_eq!(instructions("set s=x+$$f"), "Move Extrinsic Add");
}

#[test]
fn conditions_branch_without_a_value() {
    assert_eq!(instructions("if a<b&(c'=d)!'e"), "IfLess IfEquals IfTrue");
    assert_eq!(instructions(r#"for  set k=$order(a(k)) quit:k="""#), "Pass Order IfEquals Pass");
}
