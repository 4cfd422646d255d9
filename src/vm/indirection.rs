//! XECUTE and indirection: running a text, and taking what it gives.

use super::frames::{Kind, Link};
use super::{Hooks, Vm};
use crate::compile::op::{Op, Parameter, Place, Root, Slot};
use crate::compile::{Symbols, TextKind};
use crate::error::Result;
use crate::syntax::MAX_LINE;
use crate::value::{Value, zwr};

/// The variable that a reference is in.
#[derive(Clone)]
pub enum Named {
    Local(Slot),
    /// Without its `^`.
    Global(Value),
    Naked,
}

/// What name indirection resolved. For indirect device parameters, `subscripts` holds keywords and values by turns.
#[derive(Clone)]
pub struct Reference {
    pub named: Named,
    pub subscripts: Vec<Value>,
}

impl<H: Hooks> Vm<H> {
    #[inline(never)]
    pub(super) fn indirect(&mut self, kind: TextKind, text: Slot, live: u16, dst: Slot) -> Result<()> {
        let source = self.locals.read(text)?.clone();
        let bytes = source.bytes();
        let is_own_result = match kind {
            TextKind::Variable if bytes.len() <= MAX_LINE && self.resolve_literal(bytes, dst) => return Ok(()),
            TextKind::Name => !bytes.iter().any(|byte| matches!(byte, b'@' | b'+')),
            TextKind::Pattern => !bytes.starts_with(b"@"),
            _ => false,
        };
        if is_own_result {
            self.locals.set(dst, source);
            return Ok(());
        }
        self.check_depth()?;
        let text = self.texts.get(kind, source, &mut self.locals)?;
        if self.tracing {
            self.hooks.text(self.line, kind, &text);
        }
        // A name whose subscripts are plain locals and literals has nothing to run.
        if let Op::YieldPlace { place } = text.code.at(0).op() {
            return self.resolve(place, |_| dst);
        }
        let kind = if kind == TextKind::Xecute { Kind::Xecute } else { Kind::Indirection };
        self.push_text(Link { kind, resume: self.pc, live, result: dst }, text);
        Ok(())
    }

    /// The reference that goes with a temporary.
    #[inline]
    fn reference(&self, temporary: Slot) -> &Reference {
        &self.references[self.frames.len()][temporary.0 as usize]
    }

    #[inline]
    fn reference_mut(&mut self, temporary: Slot) -> &mut Reference {
        let (depth, index) = (self.frames.len(), temporary.0 as usize);
        if self.references.get(depth).is_none_or(|frame| index >= frame.len()) {
            self.add_reference(depth, index);
        }
        &mut self.references[depth][index]
    }

    #[cold]
    fn add_reference(&mut self, depth: usize, index: usize) {
        self.references.resize_with(self.references.len().max(depth + 1), Vec::new);
        self.references[depth].resize(index + 1, Reference { named: Named::Naked, subscripts: Vec::new() });
    }

    /// Resolves a name whose subscripts are all literals. Programs make these by the million, from `$NAME` and
    /// `$QUERY`, so they are never compiled.
    #[inline]
    fn resolve_literal(&mut self, text: &[u8], temporary: Slot) -> bool {
        let subscripts = &mut self.reference_mut(temporary).subscripts;
        subscripts.clear();
        let Some((name, [])) = zwr::parse_reference(text, subscripts) else { return false };
        let depth = subscripts.len();
        self.reference_mut(temporary).named = match name {
            [b'^', global @ ..] => Named::Global(Value::from_bytes(global)),
            local => Named::Local(self.locals.local(local)),
        };
        if self.tracing {
            self.hooks.literal_reference(self.line, name, depth);
        }
        true
    }

    /// Adds a place's subscripts to `subscripts`, and gives its variable.
    #[inline]
    pub(super) fn spell(&self, place: &Place, subscripts: &mut Vec<Value>) -> Result<Named> {
        let named = match place.root {
            Root::Local(local) => Named::Local(local),
            Root::Global(name) => Named::Global(self.locals.peek(name).clone()),
            Root::Naked => Named::Naked,
            Root::Resolved(temporary) => {
                let reference = self.reference(temporary);
                subscripts.extend_from_slice(&reference.subscripts);
                reference.named.clone()
            }
        };
        for &subscript in &place.subscripts {
            subscripts.push(self.locals.read(subscript)?.clone());
        }
        Ok(named)
    }

    #[inline(never)]
    pub(super) fn yield_value(&mut self, src: Option<Slot>) -> Result<()> {
        let value = src.map(|src| self.locals.read(src).cloned()).transpose()?;
        let frame = self.pop();
        if let Some(value) = value {
            self.locals.set(frame.result, value);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn yield_place(&mut self, place: &Place) -> Result<()> {
        self.resolve(place, |vm| vm.pop().result)
    }

    /// Makes `place` the reference that goes with the temporary that `then` gives.
    #[inline]
    fn resolve(&mut self, place: &Place, then: impl FnOnce(&mut Self) -> Slot) -> Result<()> {
        let mut subscripts = std::mem::take(&mut self.path);
        subscripts.clear();
        let named = self.spell(place, &mut subscripts)?;
        let temporary = then(self);
        self.path = std::mem::replace(self.reference_mut(temporary), Reference { named, subscripts }).subscripts;
        Ok(())
    }

    /// Keywords and values by turns; a keyword without a value has `UNDEFINED`.
    pub(super) fn parameter_list(&self, parameters: &[Parameter]) -> Result<Vec<Value>> {
        let mut list = Vec::new();
        for parameter in parameters {
            match *parameter {
                Parameter::Keyword(keyword, value) => {
                    list.push(self.locals.peek(keyword).clone());
                    list.push(value.map_or(Ok(Value::UNDEFINED), |value| self.locals.read(value).cloned())?);
                }
                Parameter::Resolved(temporary) => {
                    list.extend_from_slice(&self.reference(temporary).subscripts);
                }
            }
        }
        Ok(list)
    }

    pub(super) fn yield_parameters(&mut self, parameters: &[Parameter]) -> Result<()> {
        let list = self.parameter_list(parameters)?;
        let result = self.pop().result;
        self.reference_mut(result).subscripts = list;
        Ok(())
    }
}
