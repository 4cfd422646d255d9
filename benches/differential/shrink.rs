//! Makes a program smaller while mvm and GT.M still differ on it.
//!
//! Starting GT.M costs more than running a program, so edits are tried many at a time.

use std::cmp::Reverse;

use anyhow::Result;

use crate::engines::{self, Results};
use crate::generator::Code;
use crate::gtm::Gtm;

const EDITS_AT_ONCE: usize = 100;

/// What may stand for anything that a rule makes.
const SIMPLEST: [(&[&str], &str); 8] = [
    (&["calls", "statements", "statement", "label-code", "if", "direction", "last-lines"], ""),
    (&["commands", "command"], "set z=0"),
    (&["expression", "condition", "atom", "variable"], "a"),
    (&["condition"], "$test"),
    (&["any", "operand", "literal", "key", "small", "position", "actual"], "1"),
    (&["ending"], "\n quit:$quit 0 quit"),
    (&["actuals"], ""),
    (&["pattern"], "1N"),
];

/// Puts `code` at `path`, which is a list of indexes from the root.
struct Edit {
    path: Vec<usize>,
    code: Code,
    saving: usize,
}

pub fn shrink(gtm: &Gtm, mut program: Code) -> Result<Code> {
    // The edits that failed stay at the front of the list, more or less, since it is sorted by size.
    let mut tried = 0;
    loop {
        let mut edits = Vec::new();
        collect_edits(&program, &mut Vec::new(), &mut edits);
        edits.sort_by_key(|edit| Reverse(edit.saving));
        let edits: Vec<_> = edits.iter().skip(tried).take(EDITS_AT_ONCE).collect();
        if edits.is_empty() {
            return Ok(program);
        }
        let alone: Vec<_> = edits.iter().map(|edit| edited(&program, edit)).collect();
        let results = engines::run(gtm, &alone)?;

        // Those that keep the difference alone are piled up, and the tallest pile that keeps it wins.
        let (mut piled, mut piles) = (Vec::<&Edit>::new(), Vec::new());
        for (edit, _) in edits.iter().zip(&results).filter(|(_, results)| results.differ()) {
            if !piled.iter().any(|other| edit.path.starts_with(&other.path) || other.path.starts_with(&edit.path)) {
                piles.push(edited(piles.last().unwrap_or(&program), edit));
                piled.push(edit);
            }
        }
        tried += results.iter().filter(|results| !results.differ()).count();
        if !piles.is_empty() {
            let tallest = engines::run(gtm, &piles)?.iter().rposition(Results::differ);
            program = piles.swap_remove(tallest.unwrap_or(0));
        }
    }
}

fn collect_edits(code: &Code, path: &mut Vec<usize>, edits: &mut Vec<Edit>) {
    if let Code::Rule(rule, _) = code {
        let simplest = SIMPLEST.iter().filter(|(rules, _)| rules.contains(rule));
        let mut stand_ins: Vec<_> = simplest.map(|&(_, text)| Code::Text(text.into())).collect();
        collect_nearest(code, rule, &mut stand_ins);
        let length = code.text().len();
        for code in stand_ins {
            let saving = length.saturating_sub(code.text().len());
            edits.extend((saving > 0).then(|| Edit { path: path.clone(), code, saving }));
        }
    }
    for (index, part) in parts(code).iter().enumerate() {
        path.push(index);
        collect_edits(part, path, edits);
        path.pop();
    }
}

/// The outermost uses of `rule` inside `code`.
fn collect_nearest(code: &Code, rule: &str, found: &mut Vec<Code>) {
    for part in parts(code) {
        match part {
            Code::Rule(name, _) if *name == rule => found.push(part.clone()),
            _ => collect_nearest(part, rule, found),
        }
    }
}

fn parts(code: &Code) -> &[Code] {
    match code {
        Code::Text(_) => &[],
        Code::Rule(_, parts) | Code::Quoted(parts) | Code::Indented(parts) => parts,
    }
}

fn edited(program: &Code, edit: &Edit) -> Code {
    let mut program = program.clone();
    let place = edit.path.iter().fold(&mut program, |code, &index| match code {
        Code::Text(_) => unreachable!("a path does not lead through text"),
        Code::Rule(_, parts) | Code::Quoted(parts) | Code::Indented(parts) => &mut parts[index],
    });
    *place = edit.code.clone();
    program
}
