//! The longer steps that work on values and variables.

use super::run::{FULL, Flow, Mode, Run};
use crate::compile::op::Slot;
use crate::syntax::tree::Operator;
use crate::value::Value;
use crate::vm::{Hooks, integers};

impl<H: Hooks, const TRACING: bool, const MODE: Mode> Run<'_, H, TRACING, MODE> {
    #[inline(always)]
    pub fn calculate(&mut self, operator: Operator, dst: Slot, a: Slot, b: Slot) -> Flow {
        if let Some((a, b)) = self.ints(a, b)
            && let Some(result) = integers::apply(operator, a, b, self.reciprocal)
        {
            return self.put(dst, Value::small_int(result));
        }
        self.slowly()?;
        Ok(self.vm.arithmetic(operator, dst, a, b)?)
    }

    #[inline(always)]
    pub fn concat(&mut self, dst: Slot, a: Slot, b: Slot) -> Flow {
        if let Some(joined) = self.with_operands(a, b, Value::concat_short) {
            return self.put(dst, joined);
        }
        if dst == a
            && let Some((byte, 1)) = self.vm.locals.peek(b).packed()
            && self.vm.locals.node_mut(dst).value.append_bytes_in_place(&[byte as u8])
        {
            return Ok(());
        }
        self.slowly()?;
        Ok(self.vm.concat(dst, a, b)?)
    }

    #[inline(always)]
    pub fn one_piece(&mut self, dst: Slot, text: Slot, delimiter: Slot, piece: Slot) -> Flow {
        let locals = &self.vm.locals;
        if MODE != FULL
            && let Some(piece) = self.vm.pieces.at_hand(locals.peek(text), locals.peek(delimiter), self.int(piece)?)
        {
            return self.put(dst, piece);
        }
        self.slowly()?;
        Ok(self.vm.piece(dst, text, delimiter, piece, piece)?)
    }

    #[inline(always)]
    pub fn element(&self, array: Slot, key: Slot) -> Flow<&Value> {
        let (node, subscript) = (self.vm.locals.node(array), self.vm.locals.peek(key));
        match node.child_in_run(subscript) {
            Some(child) if child.value.is_defined() => Ok(&child.value),
            _ => {
                self.slowly()?;
                Ok(self.vm.element(array, key)?)
            }
        }
    }

    #[inline(always)]
    pub fn set_element(&mut self, array: Slot, key: Slot, src: Slot) -> Flow {
        let (subscript, value) = (self.vm.locals.peek(key), self.vm.locals.peek(src));
        if let Some(subscript) = subscript.as_int()
            && let Some(value) = value.copy_if_plain()
            && self.vm.locals.node_mut(array).overwrite_in_run(subscript, value)
        {
            return Ok(());
        }
        self.slowly()?;
        Ok(self.vm.set_element(array, key, src)?)
    }

    /// NEW.
    #[inline(always)]
    pub fn hide(&mut self, locals: &[Slot]) -> Flow {
        self.slowly_if(!self.vm.locals.can_hide(locals.len()) || self.vm.has_many_news())?;
        self.vm.check_height()?;
        self.vm.locals.hide_each(locals);
        Ok(())
    }
}
