//! The cache of compiled texts and patterns. It is bounded: when it is full, all that is not running is dropped.

use std::rc::Rc;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::locals::Locals;
use crate::builtins::pattern::Pattern;
use crate::compile::{Text, TextKind};
use crate::error::Result;
use crate::value::{Digits, Value};

/// Roughly how many bytes of texts are kept.
const TEXT_BUDGET: usize = 8 << 20;
const MOST_PATTERNS: usize = 500;

#[derive(Default)]
pub struct Texts {
    compiled: FxHashMap<(TextKind, Value), Rc<Text>>,
    /// Of the texts added since the cache was last emptied.
    weight: usize,
    patterns: FxHashMap<Value, Pattern>,
    arena: Bump,
    /// The texts that frames are running, each with the number of frames up to its own.
    pub running: Vec<(usize, Rc<Text>)>,
}

impl Texts {
    #[inline]
    pub fn get(&mut self, kind: TextKind, source: Value, locals: &mut Locals) -> Result<Rc<Text>> {
        let key = (kind, source);
        match self.compiled.get(&key) {
            Some(text) => Ok(text.clone()),
            None => self.compile(key.0, key.1, locals),
        }
    }

    #[inline(never)]
    fn compile(&mut self, kind: TextKind, source: Value, locals: &mut Locals) -> Result<Rc<Text>> {
        if self.weight > TEXT_BUDGET {
            for (_, text) in self.compiled.extract_if(|_, text| Rc::strong_count(text) == 1) {
                text.constants.iter().for_each(|&slot| locals.release_constant(slot));
            }
            self.weight = 0;
        }
        self.arena.reset();
        let text = Rc::new(Text::compile(kind, source.clone(), &self.arena, locals)?);
        let length = source.as_bytes().map_or(0, <[u8]>::len);
        self.weight += size_of::<Text>() + 2 * length + 2 * text.code.weight() + 64 * text.constants.len();
        self.compiled.insert((kind, source), text.clone());
        Ok(text)
    }

    pub fn pattern(&mut self, source: &Value) -> Result<&Pattern> {
        if !self.patterns.contains_key(source) {
            if self.patterns.len() >= MOST_PATTERNS {
                self.patterns.clear();
            }
            self.patterns.insert(source.clone(), Pattern::compile(source.text(&mut Digits::new()))?);
        }
        Ok(&self.patterns[source])
    }

    /// The text that the frame at this depth is running, if it is not running a routine's lines.
    pub fn at(&self, depth: usize) -> Option<&Text> {
        let index = self.running.binary_search_by_key(&depth, |&(depth, _)| depth).ok()?;
        Some(&self.running[index].1)
    }

    /// The frame at this depth, which is the top one, has ended or gone to a routine's line.
    #[inline]
    pub fn leave(&mut self, depth: usize) {
        self.running.pop_if(|(running, _)| *running == depth);
    }
}
