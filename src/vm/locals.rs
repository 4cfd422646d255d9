//! Local variables, constants and temporaries: their names and values, NEW in its several forms, and parameters.

use std::{iter, ptr};

use rustc_hash::FxHashMap;

use super::bindings::Bindings;
use crate::compile::Symbols;
use crate::compile::op::{Actual, Slot, TEMPORARIES};
use crate::error::{Code, Error, Result};
use crate::hint::rarely;
use crate::value::array::Node;
use crate::value::{Digits, MAX_NAME, Value, zwr};

/// `$ETRAP`, `$ZTRAP` and the level that `$ESTACK` counts from are locals without names, so NEW works on them.
pub const ETRAP: Slot = Slot(TEMPORARIES + 1);
pub const ZTRAP: Slot = Slot(TEMPORARIES + 2);
pub const ESTACK: Slot = Slot(TEMPORARIES + 3);
/// Hidden by an exclusive NEW, so that it raises the height even when it hides nothing else.
const EXCLUSIVE: Slot = Slot(TEMPORARIES + 4);

pub struct Locals {
    bindings: Bindings,
    names: FxHashMap<Box<[u8]>, Slot>,
    /// The same slots, for a quick walk.
    named: Vec<Slot>,
    /// The name of each slot that has one.
    spellings: Vec<Box<[u8]>>,
    /// The height just after the last exclusive NEW that is in force, or 0.
    exclusive_height: usize,
    /// For each of those: `exclusive_height` before it, and the locals that it left visible.
    exclusives: Vec<(usize, Vec<Slot>)>,
    /// By value, and whether it is held as a number: the slot and its number of users.
    constants: FxHashMap<(Value, bool), (Slot, usize)>,
    spare_slots: Vec<Slot>,
}

impl Locals {
    pub fn new() -> Locals {
        let bindings = Bindings::new(EXCLUSIVE.0 + 1);
        let (names, named, spellings, exclusive_height, exclusives, constants, spare_slots) = Default::default();
        let mut locals =
            Locals { bindings, names, named, spellings, exclusive_height, exclusives, constants, spare_slots };
        locals.set(ETRAP, Value::EMPTY);
        locals.set(ZTRAP, Value::EMPTY);
        locals.set(ESTACK, Value::small_int(0));
        locals
    }

    #[inline(always)]
    pub fn node(&self, slot: Slot) -> &Node {
        self.bindings.node(slot)
    }

    #[inline(always)]
    pub fn node_mut(&mut self, slot: Slot) -> &mut Node {
        self.bindings.node_mut(slot)
    }

    /// The caller gives a new node a value at once.
    #[inline(always)]
    pub fn find_or_insert(&mut self, local: Slot, subscripts: &[Slot]) -> Result<&mut Node> {
        for &subscript in subscripts {
            self.read(subscript)?;
        }
        Ok(self.bindings.find_or_insert(local, subscripts))
    }

    /// The slot's value, which may be `UNDEFINED`.
    #[inline(always)]
    pub fn peek(&self, slot: Slot) -> &Value {
        &self.node(slot).value
    }

    #[inline(always)]
    pub fn read(&self, slot: Slot) -> Result<&Value> {
        let value = self.peek(slot);
        if value.is_defined() { Ok(value) } else { Err(self.undefined(slot, &[])) }
    }

    #[inline(always)]
    pub fn int(&self, slot: Slot) -> Result<i64> {
        #[inline(never)]
        fn converted(locals: &Locals, slot: Slot) -> Result<i64> {
            locals.read(slot)?.to_int()
        }
        match self.peek(slot).as_int() {
            Some(integer) => Ok(integer),
            None => rarely(|| converted(self, slot)),
        }
    }

    pub fn optional_int(&self, slot: Option<Slot>) -> Result<Option<i64>> {
        slot.map(|slot| self.int(slot)).transpose()
    }

    pub fn values(&self, slots: &[Slot]) -> Result<Vec<Value>> {
        slots.iter().map(|&slot| self.read(slot).cloned()).collect()
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, value: Value) {
        drop(std::mem::replace(&mut self.node_mut(slot).value, value));
    }

    #[cold]
    #[inline(never)]
    pub fn undefined(&self, slot: Slot, subscripts: &[Value]) -> Error {
        Error::new(Code::UNDEF, format!("{} has no value", self.reference(slot, subscripts)))
    }

    /// `name(subscripts)`.
    pub fn reference(&self, slot: Slot, subscripts: &[Value]) -> Value {
        let mut text = self.name(slot).to_vec();
        zwr::write_subscripts(&mut text, subscripts);
        Value::from_bytes(&text)
    }

    pub fn name(&self, slot: Slot) -> &[u8] {
        self.spellings.get(slot.0 as usize).map_or(b"", |name| name)
    }

    /// The local whose name is the value of `slot`.
    pub fn named_by(&mut self, slot: Slot) -> Result<Slot> {
        let (value, mut digits) = (self.read(slot)?.clone(), Digits::new());
        match value.text(&mut digits) {
            name @ [b'%' | b'A'..=b'Z' | b'a'..=b'z', rest @ ..] if rest.iter().all(u8::is_ascii_alphanumeric) => {
                Ok(self.local(&name[..name.len().min(MAX_NAME)]))
            }
            _ => Err(Error::new(Code::VAREXPECTED, format!("{value:?} is not the name of a local variable"))),
        }
    }

    /// Every local that has ever been named, in no order.
    pub fn all(&self) -> impl Iterator<Item = Slot> {
        self.named.iter().copied()
    }

    /// The locals that have a value or nodes, by name.
    pub fn in_use(&self) -> Vec<Slot> {
        let mut slots: Vec<Slot> = self.all().filter(|&slot| !self.node(slot).is_empty()).collect();
        slots.sort_unstable_by_key(|&slot| self.name(slot));
        slots
    }

    /// Whether two names are one variable, because it was passed by reference.
    pub fn are_same(&self, a: Slot, b: Slot) -> bool {
        ptr::eq(self.node(a), self.node(b))
    }

    /// Whether NEW of so many locals needs no allocation.
    #[inline(always)]
    pub fn can_hide(&self, count: usize) -> bool {
        self.bindings.can_hide(count)
    }

    /// NEW.
    #[inline(always)]
    pub fn hide_each(&mut self, slots: &[Slot]) {
        self.bindings.hide_each(slots.len(), |index| slots[index]);
    }

    #[inline(always)]
    pub fn hide(&mut self, slot: Slot) {
        self.hide_each(&[slot]);
    }

    /// NEW, which takes no more room if the slot has been hidden since `height`.
    pub fn hide_once(&mut self, slot: Slot, height: usize) {
        self.bindings.hide_once(slot, height);
    }

    /// The exclusive NEW. Locals that are not in use now, named or not, are cleared when it is undone.
    pub fn hide_all_but(&mut self, kept: Vec<Slot>) {
        for index in 0..self.named.len() {
            let slot = self.named[index];
            if (!self.node(slot).is_empty() || self.bindings.may_be_shared(slot)) && !kept.contains(&slot) {
                self.hide(slot);
            }
        }
        self.hide(EXCLUSIVE);
        self.exclusives.push((self.exclusive_height, kept));
        self.exclusive_height = self.height();
    }

    /// The exclusive KILL.
    #[inline(never)]
    pub fn kill_all_but(&mut self, kept: &[Slot]) {
        for index in 0..self.named.len() {
            let slot = self.named[index];
            if !self.node(slot).is_empty() && !kept.contains(&slot) {
                self.node_mut(slot).clear();
            }
        }
    }

    /// Sets the live temporaries aside, hides the formals, and gives them the actuals, which are all read before any
    /// formal changes.
    #[inline(never)]
    pub fn bind(&mut self, live: u16, formals: &[Slot], actuals: &[Actual]) -> Result<()> {
        self.bindings.reserve(usize::from(live) + formals.len());
        if self.bind_in_place(live, formals, actuals) {
            return Ok(());
        }
        let mut plain = |&actual: &Actual| match actual {
            Actual::Named(name) => self.named_by(name).map(Actual::Reference),
            Actual::Value(slot) if actual != Actual::OMITTED => self.read(slot).map(|_| actual),
            _ => Ok(actual),
        };
        let actuals = actuals.iter().take(formals.len()).map(&mut plain).collect::<Result<Vec<_>>>()?;
        self.bind(live, formals, &actuals)
    }

    /// `bind`, unless that would take an allocation, or an actual is `.@name` or has no value.
    #[inline(always)]
    pub fn bind_in_place(&mut self, live: u16, formals: &[Slot], actuals: &[Actual]) -> bool {
        self.bindings.bind(live, formals, actuals)
    }

    pub fn is_constant(&self, slot: Slot) -> bool {
        slot.0 > EXCLUSIVE.0 && self.name(slot).is_empty()
    }

    /// How many NEWs are in force.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.bindings.height()
    }

    /// By a NEW of its own, or by an exclusive one, which has no entry for a local that was not in use.
    pub fn is_hidden_since(&self, slot: Slot, height: usize) -> bool {
        let heights = iter::once(self.exclusive_height).chain(self.exclusives.iter().rev().map(|&(outer, _)| outer));
        let mut exclusives = heights.zip(self.exclusives.iter().rev()).take_while(|&(own, _)| own > height);
        self.bindings.is_hidden_since(slot, height) || exclusives.any(|(_, (_, kept))| !kept.contains(&slot))
    }

    /// Undoes the NEWs above `height`.
    #[inline(always)]
    pub fn unhide(&mut self, height: usize) {
        if self.exclusive_height > height {
            self.end_exclusives(height);
        }
        self.bindings.unhide(height);
    }

    /// `unhide`, for as long as that frees nothing. Says whether it got to `height`.
    #[inline(always)]
    pub fn unhide_quickly(&mut self, height: usize) -> bool {
        self.exclusive_height <= height && self.bindings.unhide_while(height, Node::disown)
    }

    #[cold]
    #[inline(never)]
    fn end_exclusives(&mut self, height: usize) {
        while self.exclusive_height > height
            && let Some((outer, kept)) = self.exclusives.pop()
        {
            self.bindings.unhide(self.exclusive_height);
            self.exclusive_height = outer;
            self.kill_all_but(&kept);
        }
    }

    /// Hides the first `live` temporaries from other code.
    #[inline(always)]
    pub fn set_aside(&mut self, live: u16) {
        self.bindings.hide_each(live.into(), |index| Slot(index as u32));
    }

    /// Undoes `set_aside`, which was at `height`, and leaves later NEWs in force.
    #[inline(always)]
    pub fn bring_back(&mut self, height: usize, live: u16) {
        self.bindings.unhide_beneath(height..height + usize::from(live));
    }

    /// Gives up one use of a constant.
    pub fn release_constant(&mut self, slot: Slot) {
        let key = (self.peek(slot).clone(), self.peek(slot).is_number());
        if let Some((_, users)) = self.constants.get_mut(&key) {
            *users -= 1;
            if *users == 0 {
                self.constants.remove(&key);
                self.node_mut(slot).clear();
                self.spare_slots.push(slot);
            }
        }
    }
}

impl Symbols for Locals {
    #[inline]
    fn local(&mut self, name: &[u8]) -> Slot {
        if let Some(&slot) = self.names.get(name) {
            return slot;
        }
        let slot = self.bindings.add_slot();
        self.names.insert(name.into(), slot);
        self.named.push(slot);
        self.spellings.resize(slot.0 as usize, Box::default());
        self.spellings.push(name.into());
        slot
    }

    fn constant(&mut self, value: Value) -> Slot {
        let key = (value.clone(), value.is_number());
        if let Some((slot, users)) = self.constants.get_mut(&key) {
            *users += 1;
            return *slot;
        }
        let slot = self.spare_slots.pop().unwrap_or_else(|| self.bindings.add_slot());
        self.set(slot, value);
        self.constants.insert(key, (slot, 1));
        slot
    }
}
