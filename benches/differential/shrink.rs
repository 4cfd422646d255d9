//! Makes a program smaller while mvm and GT.M still differ on it.
//!
//! Starting GT.M costs more than running a program, so edits are tried many at a time.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;

use crate::engines::{Engines, Results};
use crate::generator::Code;

const EDITS_AT_ONCE: usize = 40;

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

impl Edit {
    fn overlaps(&self, other: &Edit) -> bool {
        self.path.starts_with(&other.path) || other.path.starts_with(&self.path)
    }
}

pub fn shrink(engines: &mut Engines, mut program: Code) -> Result<Code> {
    let mut failed = HashSet::new();
    loop {
        let (mut all, mut edits) = (Vec::new(), Vec::<Edit>::new());
        collect_edits(&program, &mut Vec::new(), &mut all);
        all.sort_by_key(|edit| Reverse(edit.saving));
        for edit in all {
            let is_new = !failed.contains(&(edit.path.clone(), edit.code.text()));
            if is_new && edits.len() < EDITS_AT_ONCE && !edits.iter().any(|other| edit.overlaps(other)) {
                edits.push(edit);
            }
        }
        if edits.is_empty() {
            return Ok(program);
        }
        let alone: Vec<_> = edits.iter().map(|edit| edited(&program, edit)).collect();

        // Those that keep the difference alone are piled up, and the tallest pile that keeps it wins.
        let mut piles = Vec::new();
        for (edit, results) in edits.into_iter().zip(engines.run(&alone)?) {
            if results.differ() {
                piles.push(edited(piles.last().unwrap_or(&program), &edit));
            } else {
                failed.insert((edit.path, edit.code.text()));
            }
        }
        let tallest = if piles.len() > 1 { engines.run(&piles)?.iter().rposition(Results::differ) } else { None };
        program = piles.into_iter().nth(tallest.unwrap_or(0)).unwrap_or(program);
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
