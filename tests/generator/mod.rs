//! Small random M programs that always end, made from a seed.
//!
//! `rules.txt` says what they may contain, and `support.m` is what they call. A program keeps the tree of the rules
//! that made it, so that it can be shrunk into another program that the rules allow.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use fastrand::Rng;

/// The units of a program are numbered from 1, and the last one calls no other.
const UNITS: usize = 6;
/// The units from this one on are in a second routine.
const FIRST_OF_SECOND_ROUTINE: usize = 4;
/// At this depth every rule takes its first alternative.
const DEEPEST: usize = 13;
/// Stand, until a program is written, for its name and for the end of its first routine.
const NAME: &str = "\0";
const ROUTINE_END: &str = "\x0c";

static RULES: LazyLock<HashMap<&str, Vec<(usize, &str)>>> = LazyLock::new(|| {
    let (mut rules, mut name) = (HashMap::<_, Vec<_>>::new(), "");
    for line in include_str!("rules.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some(alternatives) = line.strip_prefix("  ") else {
            name = line;
            continue;
        };
        let (weight, texts) = alternatives.split_once(' ').expect("a weight and a text");
        let weight = weight.parse().expect("a weight");
        rules.entry(name).or_default().extend(texts.split(" ~ ").map(|text| (weight, text)));
    }
    rules
});

/// A program, or a part of one.
#[derive(Clone)]
pub enum Code {
    Text(String),
    /// What a rule became.
    Rule(&'static str, Vec<Code>),
    /// Written as a string literal.
    Quoted(Vec<Code>),
    /// Written one dot level deeper.
    Indented(Vec<Code>),
}

impl Code {
    pub fn program(seed: u64) -> Code {
        let mut writer = Writer { rng: Rng::with_seed(seed), unit: 0, callee: 0, expansions: 0 };
        let mut parts = vec![writer.rule("main", 0)];
        for unit in 1..=UNITS {
            writer.unit = unit;
            if unit == FIRST_OF_SECOND_ROUTINE {
                parts.extend([Code::Text(ROUTINE_END.into()), writer.rule("routine-top", 0)]);
            }
            parts.push(writer.rule(if unit == UNITS { "last-unit" } else { "unit" }, 0));
        }
        Code::Rule("program", parts)
    }

    /// The names and sources of a program's routines. It is run by `do run^support(name)`.
    pub fn routines(&self, name: &str) -> Vec<(String, String)> {
        let text = self.text().replace(NAME, name);
        let sources = text.split(ROUTINE_END).map(|source| format!("{source}\n"));
        [name.to_owned(), format!("{name}b")].into_iter().zip(sources).collect()
    }

    /// Writes the program's routines, and `support.m`.
    pub fn write(&self, name: &str, folder: &Path) -> io::Result<()> {
        let support = folder.join("support.m");
        if !support.exists() {
            fs::write(support, include_str!("support.m"))?;
        }
        self.routines(name).iter().try_for_each(|(name, source)| fs::write(folder.join(format!("{name}.m")), source))
    }

    pub fn text(&self) -> String {
        let joined = |parts: &[Code]| parts.iter().map(Code::text).collect::<String>();
        match self {
            Code::Text(text) => text.clone(),
            Code::Rule(_, parts) => joined(parts),
            Code::Quoted(parts) => format!("\"{}\"", joined(parts).replace('"', "\"\"")),
            Code::Indented(parts) => {
                joined(parts).split('\n').map(|line| line.replacen(' ', " . ", 1)).collect::<Vec<_>>().join("\n")
            }
        }
    }
}

struct Writer {
    rng: Rng,
    unit: usize,
    /// What the latest `{later}` chose.
    callee: usize,
    expansions: usize,
}

impl Writer {
    fn rule(&mut self, name: &'static str, depth: usize) -> Code {
        let alternatives = RULES.get(name).unwrap_or_else(|| panic!("there is no rule {name}"));
        let total: usize = alternatives.iter().map(|(weight, _)| weight).sum();
        let is_flat = alternatives.iter().all(|(_, text)| !text.contains('{'));
        let ticket = if depth < DEEPEST || is_flat { self.rng.usize(..total) } else { 0 };
        let mut tickets = alternatives.iter().flat_map(|&(weight, text)| std::iter::repeat_n(text, weight));
        let mut rest = tickets.nth(ticket).expect("a ticket below the total");

        self.expansions += 1;
        let (number, mut parts) = (self.expansions, Vec::new());
        let literal = |text: &str| Code::Text(text.replace('|', "\n"));
        while let Some((before, after)) = rest.split_once('{') {
            let (hole, after) = after.split_once('}').expect("a closing brace");
            parts.extend([literal(before), self.fill(hole, number, depth + 1)]);
            rest = after;
        }
        parts.push(literal(rest));
        Code::Rule(name, parts)
    }

    fn fill(&mut self, hole: &'static str, number: usize, depth: usize) -> Code {
        let is_second = |unit| unit >= FIRST_OF_SECOND_ROUTINE;
        let home = format!("{NAME}{}", if is_second(self.callee) { "b" } else { "" });
        Code::Text(match hole {
            "" => String::new(),
            "#" => number.to_string(),
            "this" => self.unit.to_string(),
            "later" => {
                self.callee = self.rng.usize(self.unit + 1..=UNITS);
                self.callee.to_string()
            }
            "home" => home,
            "^home" if is_second(self.callee) == is_second(self.unit) && self.rng.bool() => String::new(),
            "^home" => format!("^{home}"),
            _ => {
                return match hole.split_at(1) {
                    ("\"", name) => Code::Quoted(vec![self.rule(name, depth)]),
                    (">", name) => Code::Indented(vec![self.rule(name, depth)]),
                    _ => self.rule(hole, depth),
                };
            }
        })
    }
}
