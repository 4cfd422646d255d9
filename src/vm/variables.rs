//! Reading and changing the nodes of locals and globals.

use super::indirection::Named;
use super::locating::{Located, no_naked_indicator, too_many_subscripts};
use super::{Access, Hooks, Vm};
use crate::builtins;
use crate::compile::op::{Place, Root, Slot, Splice};
use crate::error::{Code, Error, Result};
use crate::value::array::Node;
use crate::value::{MAX_SUBSCRIPTS, Number, Value, check_length, zwr};

impl<H: Hooks> Vm<H> {
    /// Finds a local's node without copying its subscripts.
    #[inline(always)]
    fn local_node(&self, local: Slot, subscripts: &[Slot]) -> Result<Option<&Node>> {
        let mut node = Some(self.locals.node(local));
        for &subscript in subscripts {
            let key = self.locals.read(subscript)?;
            node = node.and_then(|node| node.child(key));
        }
        Ok(node)
    }

    #[inline(always)]
    pub(super) fn located_node(&self, local: Slot) -> Option<&Node> {
        self.locals.node(local).find(self.path.iter())
    }

    /// The value at a place, or `UNDEFINED`.
    #[inline(always)]
    fn fetch(&mut self, place: &Place) -> Result<Value> {
        if let Root::Local(local) = place.root {
            return Ok(self.local_node(local, &place.subscripts)?.map_or(Value::UNDEFINED, |node| node.value.clone()));
        }
        let located = self.locate_elsewhere(place, Access::Read)?;
        self.fetch_located(located)
    }

    #[inline(always)]
    fn fetch_located(&mut self, located: Located) -> Result<Value> {
        Ok(match located {
            Located::Local(local) => self.located_node(local).map(|node| node.value.clone()),
            Located::Global => self.store.get(&self.key)?,
        }
        .unwrap_or(Value::UNDEFINED))
    }

    #[inline(always)]
    pub(super) fn set_located(&mut self, located: Located, value: Value) -> Result<()> {
        match located {
            Located::Local(local) => self.locals.node_mut(local).find_or_insert(self.path.iter()).value = value,
            Located::Global => self.store.set(&self.key, &value)?,
        }
        Ok(())
    }

    /// `array(key)`.
    #[inline(always)]
    pub(super) fn element(&self, array: Slot, key: Slot) -> Result<&Value> {
        let key = self.locals.read(key)?;
        match self.locals.node(array).child(key) {
            Some(node) if node.value.is_defined() => Ok(&node.value),
            _ => Err(self.locals.undefined(array, std::slice::from_ref(key))),
        }
    }

    #[inline(never)]
    pub(super) fn set_element(&mut self, array: Slot, key: Slot, src: Slot) -> Result<()> {
        let (key, value) = (self.locals.read(key)?.clone(), self.locals.read(src)?.clone());
        self.locals.node_mut(array).child_or_insert(&key).value = value;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn get(&mut self, dst: Slot, place: &Place) -> Result<()> {
        let value = self.fetch(place)?;
        if !value.is_defined() {
            return Err(self.undefined(place));
        }
        self.locals.set(dst, value);
        Ok(())
    }

    /// The error for a place that has just been found to have no value.
    #[cold]
    pub(super) fn undefined(&self, place: &Place) -> Error {
        let mut subscripts = Vec::new();
        match self.spell(place, &mut subscripts) {
            Ok(Named::Local(local)) => self.locals.undefined(local, &subscripts),
            _ => Error::new(Code::GVUNDEF, format!("{} has no value", self.key)),
        }
    }

    #[inline(always)]
    pub(super) fn get_or_empty(&mut self, dst: Slot, place: &Place, keep_undefined: bool) -> Result<()> {
        let value = self.fetch(place)?;
        self.locals.set(dst, if keep_undefined || value.is_defined() { value } else { Value::EMPTY });
        Ok(())
    }

    #[inline(never)]
    pub(super) fn set(&mut self, place: &Place, src: Slot) -> Result<()> {
        let value = self.locals.read(src)?.clone();
        if let Root::Local(local) = place.root {
            self.locals.find_or_insert(local, &place.subscripts)?.value = value;
            return Ok(());
        }
        let located = self.locate_elsewhere(place, Access::Write)?;
        self.set_located(located, value)
    }

    #[inline(never)]
    pub(super) fn splice<const IS_VARIABLE: bool>(&mut self, splice: &Splice) -> Result<()> {
        let (first, last) = (self.locals.int(splice.first)?, self.locals.int(splice.last)?);
        self.locals.read(splice.value)?;
        // Such positions change nothing, not even the naked indicator.
        if first > last || last < 1 {
            return Ok(());
        }
        let new = self.locals.peek(splice.value).to_string_form();
        let mut fetched = None;
        let text = match splice.place.root {
            Root::Local(local) if IS_VARIABLE => Err(local),
            _ if IS_VARIABLE => unreachable!("a variable is a local"),
            _ => {
                let located = self.locate(&splice.place, Access::Write)?;
                Ok(&mut fetched.insert((located, self.fetch_located(located)?)).1)
            }
        };
        let delimiter = splice.delimiter.map(|slot| self.locals.read(slot).map(Value::to_string_form)).transpose()?;
        let text = text.unwrap_or_else(|local| &mut self.locals.node_mut(local).value);
        match &delimiter {
            Some(delimiter) => builtins::set_piece(text, delimiter, first, last, new)?,
            None => builtins::set_extract(text, first, last, new)?,
        }
        fetched.map_or(Ok(()), |(located, text)| self.set_located(located, text))
    }

    #[inline(always)]
    pub(super) fn data(&mut self, place: &Place) -> Result<u8> {
        Ok(match place.root {
            Root::Local(local) => self.local_node(local, &place.subscripts)?.map_or(0, Node::data),
            _ => match self.locate_elsewhere(place, Access::Read)? {
                Located::Local(local) => self.located_node(local).map_or(0, Node::data),
                Located::Global => self.store.data(&self.key)?,
            },
        })
    }

    #[inline(always)]
    pub(super) fn order(&mut self, dst: Slot, place: &Place, forward: bool) -> Result<()> {
        let next = if let (Root::Local(local), [above @ .., last]) = (place.root, &*place.subscripts) {
            neighbour(self.local_node(local, above)?, self.locals.read(*last)?, forward)
        } else {
            let located = self.locate(place, Access::Read)?;
            self.order_located(located, forward)?
        };
        self.locals.set(dst, next);
        Ok(())
    }

    fn order_located(&mut self, located: Located, forward: bool) -> Result<Value> {
        let Located::Local(local) = located else { return self.store.order(&self.key, forward) };
        if let [above @ .., last] = &self.path[..] {
            return Ok(neighbour(self.locals.node(local).find(above.iter()), last, forward));
        }
        let (locals, from) = (&self.locals, self.locals.name(local));
        let names = locals.all().filter(|&slot| !locals.node(slot).is_empty()).map(|slot| locals.name(slot));
        let name =
            if forward { names.filter(|&name| name > from).min() } else { names.filter(|&name| name < from).max() };
        Ok(Value::from_bytes(name.unwrap_or_default()))
    }

    pub(super) fn is_forward(&self, direction: Slot) -> Result<bool> {
        match self.number(direction)? {
            Number { mantissa: sign @ (1 | -1), exponent: 0 } => Ok(sign > 0),
            other => {
                Err(Error::new(Code::ORDER2, format!("$ORDER's direction is {}, not 1 or -1", Value::from(other))))
            }
        }
    }

    /// `$NEXT`, which has -1 where `$ORDER` has "".
    pub(super) fn next(&mut self, dst: Slot, place: &Place) -> Result<()> {
        let (minus_one, start) = (Value::small_int(-1), Value::EMPTY);
        let next = if let (Root::Local(local), [above @ .., last]) = (place.root, &*place.subscripts) {
            let (parent, last) = (self.local_node(local, above)?, self.locals.read(*last)?);
            neighbour(parent, if *last == minus_one { &start } else { last }, true)
        } else {
            let located = self.locate(place, Access::Read)?;
            match located {
                Located::Local(_) if self.path.pop_if(|last| *last == minus_one).is_some() => self.path.push(start),
                Located::Global if self.key.subscripts().last() == Some(&minus_one) => {
                    self.key.pop();
                    self.key.push(&start)?;
                }
                _ => {}
            }
            self.order_located(located, true)?
        };
        self.locals.set(dst, if next.is_empty() { minus_one } else { next });
        Ok(())
    }

    #[inline(never)]
    pub(super) fn query(&mut self, dst: Slot, place: &Place) -> Result<()> {
        self.scratch.clear();
        match self.locate(place, Access::Read)? {
            Located::Local(local) => {
                if let Some(path) = self.locals.node(local).query(self.path.iter()) {
                    self.scratch.extend_from_slice(self.locals.name(local));
                    zwr::write_subscripts(&mut self.scratch, &path);
                }
            }
            Located::Global => self.store.write_query(&self.key, &mut self.scratch)?,
        }
        self.set_to_scratch(dst)
    }

    fn set_to_scratch(&mut self, dst: Slot) -> Result<()> {
        check_length(self.scratch.len())?;
        self.locals.set(dst, Value::from_bytes(&self.scratch));
        Ok(())
    }

    #[inline(never)]
    pub(super) fn increment(&mut self, place: &Place, amount: Slot) -> Result<()> {
        let by = self.number(amount)?;
        let sum = match self.locate(place, Access::Write)? {
            Located::Global => self.store.increment(&self.key, by)?,
            local => {
                let sum = Value::from(self.fetch_located(local)?.to_number()?.plus(by)?);
                self.set_located(local, sum.clone())?;
                sum
            }
        };
        self.locals.set(amount, sum);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn kill(&mut self, place: &Place) -> Result<()> {
        let located = self.locate(place, Access::Kill)?;
        self.kill_located(located)
    }

    #[inline(always)]
    pub(super) fn kill_located(&mut self, located: Located) -> Result<()> {
        match located {
            Located::Local(local) if self.path.is_empty() => self.locals.node_mut(local).clear(),
            Located::Local(local) => self.locals.node_mut(local).kill(self.path.iter()),
            Located::Global => self.store.kill(&self.key)?,
        }
        Ok(())
    }

    pub(super) fn zkill(&mut self, place: &Place) -> Result<()> {
        match self.locate(place, Access::Kill)? {
            Located::Local(local) => self.locals.node_mut(local).kill_value(self.path.iter()),
            Located::Global => self.store.kill_value(&self.key)?,
        }
        Ok(())
    }

    /// Spells a place out without touching it: its name, with any `^`, into `scratch` and its subscripts into `path`.
    pub(super) fn spell_in_full(&mut self, place: &Place) -> Result<()> {
        let mut subscripts = std::mem::take(&mut self.path);
        subscripts.clear();
        let named = self.spell(place, &mut subscripts)?;
        self.path = subscripts;
        self.scratch.clear();
        match named {
            Named::Local(local) => self.scratch.extend_from_slice(self.locals.name(local)),
            Named::Global(global) => {
                self.scratch.push(b'^');
                global.append_to(&mut self.scratch);
            }
            Named::Naked => {
                let mut leading = self.key.subscripts();
                leading.pop().ok_or_else(no_naked_indicator)?;
                self.path.splice(..0, leading);
                self.scratch.extend(b"^".iter().chain(self.key.name()));
            }
        }
        if self.path.len() > MAX_SUBSCRIPTS { Err(too_many_subscripts()) } else { Ok(()) }
    }

    /// `$NAME`.
    pub(super) fn name(&mut self, dst: Slot, place: &Place, depth: Option<Slot>) -> Result<()> {
        self.spell_in_full(place)?;
        let depth = usize::try_from(self.locals.optional_int(depth)?.unwrap_or(i64::MAX))
            .map_err(|_| Error::new(Code::FNNAMENEG, "$NAME's second argument is negative"))?;
        zwr::write_subscripts(&mut self.scratch, self.path.iter().take(depth));
        self.set_to_scratch(dst)
    }
}

#[inline(always)]
fn neighbour(parent: Option<&Node>, key: &Value, forward: bool) -> Value {
    parent.map_or(Value::EMPTY, |parent| if forward { parent.next_key(key) } else { parent.previous_key(key) })
}
