//! M's pattern match, the `?` operator.
//!
//! Compiling only parses. A pattern in which lengths leave no choice is checked atom by atom; most others get a DFA
//! as they are used; and counts too large to unroll go to `reach`. Nothing backtracks, so no match is exponential.

mod dfa;
mod parse;
mod positions;
mod reach;
#[cfg(test)]
mod tests;
mod tree;

use std::cell::RefCell;

use dfa::Dfa;
use tree::{Atom, Bounds, Unit};

use crate::error::Result;

#[derive(Debug)]
pub struct Pattern {
    atoms: Vec<Atom>,
    lengths: Bounds,
    engine: Engine,
}

#[derive(Debug)]
enum Engine {
    /// There are no groups, and at most one count varies.
    Direct,
    /// Built when it is first needed.
    Dfa(RefCell<Option<Box<Dfa>>>),
    Reach,
}

impl Pattern {
    /// Parses what follows the `?`.
    pub fn compile(text: &[u8]) -> Result<Pattern> {
        let atoms = parse::parse(text)?;
        let flat = atoms.iter().all(|atom| matches!(atom.unit, Unit::Byte(_)));
        let engine = if flat && atoms.iter().filter(|atom| !atom.count.is_exact()).count() <= 1 {
            Engine::Direct
        } else if tree::unrolled_size(&atoms) <= dfa::MAX_UNROLLED {
            Engine::Dfa(RefCell::new(None))
        } else {
            Engine::Reach
        };
        Ok(Pattern { lengths: tree::lengths(&atoms), atoms, engine })
    }

    /// Whether the whole of `text` matches.
    #[inline]
    pub fn matches(&self, text: &[u8]) -> bool {
        if text.len() < self.lengths.min || text.len() > self.lengths.max {
            return false;
        }
        match &self.engine {
            Engine::Direct => self.matches_directly(text),
            Engine::Dfa(dfa) => self.matches_by_dfa(dfa, text),
            Engine::Reach => reach::matches(&self.atoms, text),
        }
    }

    #[inline(never)]
    fn matches_by_dfa(&self, dfa: &RefCell<Option<Box<Dfa>>>, text: &[u8]) -> bool {
        let decided = dfa.borrow_mut().get_or_insert_with(|| Dfa::new(&self.atoms)).matches(text);
        decided.unwrap_or_else(|| reach::matches(&self.atoms, text))
    }

    /// The one count that varies takes all the bytes that the others leave.
    #[inline(never)]
    fn matches_directly(&self, mut text: &[u8]) -> bool {
        let spare = text.len() - self.lengths.min;
        self.atoms.iter().all(|Atom { count, unit }| {
            let run = text.split_off(..count.min + if count.is_exact() { 0 } else { spare });
            matches!((unit, run), (Unit::Byte(class), Some(run)) if class.covers(run))
        })
    }
}

/// Runs one level of a walk over the tree, which may be thousands deep.
fn deeper<T>(walk: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 1 << 20, walk)
}
