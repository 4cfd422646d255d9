//! What a line records beyond its count: its loops' levels, the globals it touches and the texts it runs.
//!
//! A line has few of each, so they are short lists, searched in order.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Passes;
use crate::compile::{Text, TextKind};
use crate::profile::{self, GlobalUse, LineRecord, Map};
use crate::value::Value;
use crate::vm::Access;

/// A line keeps this many FOR levels, and this many texts. Further ones count under the last.
const MOST: usize = 100;
/// Stands for the texts that a line has no room for.
const OTHER_TEXTS: &str = "(other texts)";

#[derive(Default)]
pub struct Details {
    /// In the order of their first pass.
    loops: Vec<Loop>,
    globals: Map<Value, GlobalUse>,
    texts: Vec<Shape>,
}

enum Loop {
    /// By its number in the tracer's `passes`.
    InRoutine(u32),
    InText {
        identity: u64,
        number: u32,
        passes: u64,
    },
}

struct Shape {
    hash: u64,
    kind: profile::TextKind,
    text: Value,
    count: u64,
}

impl Details {
    pub fn add_loop(&mut self, number: u32) {
        self.loops.push(Loop::InRoutine(number));
    }

    pub fn text_pass(&mut self, text: u64, its_number: u32) {
        for (level, known) in (1..).zip(&mut self.loops) {
            if let Loop::InText { identity, number, passes } = known
                && ((*identity, *number) == (text, its_number) || level >= MOST)
            {
                *passes += 1;
                return;
            }
        }
        self.loops.push(Loop::InText { identity: text, number: its_number, passes: 1 });
    }

    #[inline(always)]
    pub fn global(&mut self, name: &Value, access: Access) {
        // By indirection one line may touch any number of globals, and those past the first few are found by hash.
        let known = self.globals.iter_mut().take(8).find(|(known, _)| known.is_identical(name));
        let GlobalUse { reads, writes, kills } = match known {
            Some((_, counts)) => counts,
            None => self.find_global(name),
        };
        *[reads, writes, kills][access as usize] += 1;
    }

    #[inline(never)]
    fn find_global(&mut self, name: &Value) -> &mut GlobalUse {
        self.globals.entry(name.clone()).or_default()
    }

    pub fn text(&mut self, kind: TextKind, text: &Text) {
        let (hash, shape) = text.shape();
        let kind = if kind == TextKind::Xecute { profile::TextKind::Xecute } else { profile::TextKind::Indirection };
        self.count_shape(*hash, kind, || shape.clone());
    }

    pub fn literal_reference(&mut self, name: &[u8], depth: usize) {
        self.count_shape(FxBuildHasher.hash_one((name, depth)), profile::TextKind::Indirection, || {
            let subscripts = if depth == 0 { String::new() } else { format!("({})", vec!["?"; depth].join(",")) };
            Value::from_parts(&[name, subscripts.as_bytes()])
        });
    }

    #[inline]
    fn count_shape(&mut self, hash: u64, kind: profile::TextKind, text: impl FnOnce() -> Value) {
        let matches =
            |(index, shape): &(usize, &mut Shape)| shape.kind == kind && (shape.hash == hash || *index >= MOST);
        if let Some((_, shape)) = self.texts.iter_mut().enumerate().find(matches) {
            shape.count += 1;
        } else {
            let text = if self.texts.len() >= MOST { OTHER_TEXTS.into() } else { text() };
            self.texts.push(Shape { hash, kind, text, count: 1 });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty() && self.globals.is_empty() && self.texts.is_empty()
    }

    /// The passes of each loop, given those of the routines' own.
    pub(super) fn passes<'a>(&'a self, in_routines: &'a [Passes]) -> impl Iterator<Item = u64> + 'a {
        self.loops.iter().map(|known| match *known {
            Loop::InRoutine(number) => in_routines[number as usize].count,
            Loop::InText { passes, .. } => passes,
        })
    }

    /// How many global references and texts were counted.
    pub fn lookups(&self) -> u64 {
        let globals = self.globals.values().map(|global| global.references());
        globals.chain(self.texts.iter().map(|shape| shape.count)).sum()
    }

    pub(super) fn add_to(&self, record: &mut LineRecord, passes: &[Passes]) {
        for (level, passes) in self.passes(passes).enumerate() {
            let level = level.min(MOST - 1);
            record.loops.resize(record.loops.len().max(level + 1), 0);
            record.loops[level] += passes;
        }
        for (name, global) in &self.globals {
            *record.globals.entry(name.to_string()).or_default() += *global;
        }
        for shape in &self.texts {
            *record.texts.entry((shape.kind, shape.text.to_vec().into())).or_default() += shape.count;
        }
    }
}
