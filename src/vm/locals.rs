//! Local variables, constants and temporaries: each slot points at a cell.
//!
//! NEW and passing by reference change which cell a slot points at (shallow binding), so reading a variable never
//! searches. Cells are reached by raw pointers and slots are not bounds-checked, since every instruction does both.
//! That is sound because a `Slot` comes only from this table, which never shrinks; cells live in `arena` until it is
//! dropped; and a cell is lent out only for as long as the table is borrowed.

use std::ptr::{self, NonNull};

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use crate::compile::Symbols;
use crate::compile::op::{Actual, Slot, TEMPORARIES};
use crate::error::{Code, Error, Result};
use crate::value::array::Node;
use crate::value::{Digits, MAX_NAME, Value, zwr};

/// `$ETRAP`, `$ZTRAP` and the level that `$ESTACK` counts from are locals without names, so NEW works on them.
pub const ETRAP: Slot = Slot(TEMPORARIES);
pub const ZTRAP: Slot = Slot(TEMPORARIES + 1);
pub const ESTACK: Slot = Slot(TEMPORARIES + 2);
/// Hidden by an exclusive NEW, as a marker of where that has to be undone.
const EXCLUSIVE: Slot = Slot(TEMPORARIES + 3);

struct Cell {
    node: Node,
    /// How many slots and hidden bindings point here. In a free cell, the address of the next free one.
    owners: usize,
}

/// What a slot pointed at before a NEW.
struct Hidden {
    slot: Slot,
    cell: NonNull<Cell>,
}

pub struct Locals {
    table: Vec<NonNull<Cell>>,
    hidden: Vec<Hidden>,
    free: *mut Cell,
    /// The live temporaries of the frames beneath the top one.
    set_aside: Vec<Value>,
    names: FxHashMap<Box<[u8]>, Slot>,
    /// The same slots, for a quick walk.
    named: Vec<Slot>,
    /// The name of each slot that has one.
    spellings: Vec<Box<[u8]>>,
    /// For each exclusive NEW in force, the locals that it left visible.
    exclusives: Vec<Vec<Slot>>,
    /// By value, and whether it is held as a number: the slot and its number of users.
    constants: FxHashMap<(Value, bool), (Slot, usize)>,
    spare_slots: Vec<Slot>,
    arena: Bump,
}

impl Locals {
    pub fn new() -> Locals {
        let arena = Bump::new();
        let fixed = arena.alloc_slice_fill_with(EXCLUSIVE.0 as usize + 1, |_| Cell { node: Node::EMPTY, owners: 1 });
        let table = fixed.iter_mut().map(NonNull::from).collect();
        let (hidden, set_aside, names, named, spellings, exclusives, constants, spare_slots) = Default::default();
        let free = ptr::null_mut();
        let mut locals = Locals {
            table,
            hidden,
            free,
            set_aside,
            names,
            named,
            spellings,
            exclusives,
            constants,
            spare_slots,
            arena,
        };
        locals.set(ETRAP, Value::EMPTY);
        locals.set(ZTRAP, Value::EMPTY);
        locals.set(ESTACK, Value::small_int(0));
        locals
    }

    #[inline(always)]
    fn binding(&mut self, slot: Slot) -> &mut NonNull<Cell> {
        // SAFETY: see the module's header.
        unsafe { self.table.get_unchecked_mut(slot.0 as usize) }
    }

    #[inline(always)]
    pub fn node(&self, slot: Slot) -> &Node {
        // SAFETY: see the module's header.
        unsafe { &self.table.get_unchecked(slot.0 as usize).as_ref().node }
    }

    #[inline(always)]
    pub fn node_mut(&mut self, slot: Slot) -> &mut Node {
        // SAFETY: see the module's header.
        unsafe { &mut self.binding(slot).as_mut().node }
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
        self.peek(slot).as_int().map_or_else(
            || {
                std::hint::cold_path();
                converted(self, slot)
            },
            Ok,
        )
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

    #[inline(always)]
    fn new_cell(&mut self, value: Value) -> NonNull<Cell> {
        #[cold]
        fn allocate(arena: &Bump) -> NonNull<Cell> {
            arena.alloc(Cell { node: Node::EMPTY, owners: 0 }).into()
        }
        let cell = NonNull::new(self.free).unwrap_or_else(|| allocate(&self.arena));
        // SAFETY: nothing else points at a free cell, and its node is empty, so overwriting the value leaks nothing.
        unsafe {
            self.free = ptr::with_exposed_provenance_mut((*cell.as_ptr()).owners);
            (*cell.as_ptr()).owners = 1;
            (&raw mut (*cell.as_ptr()).node.value).write(value);
        }
        cell
    }

    #[inline(always)]
    fn release(&mut self, pointer: NonNull<Cell>) {
        // SAFETY: the cell is in the arena, and no other borrow of it is alive while `self` is borrowed mutably.
        let cell = unsafe { &mut *pointer.as_ptr() };
        cell.owners -= 1;
        if cell.owners == 0 {
            cell.node.clear();
            cell.owners = self.free.expose_provenance();
            self.free = pointer.as_ptr();
        }
    }

    /// NEW.
    #[inline(always)]
    pub fn hide(&mut self, slot: Slot) {
        let fresh = self.new_cell(Value::UNDEFINED);
        let cell = std::mem::replace(self.binding(slot), fresh);
        self.hidden.push(Hidden { slot, cell });
    }

    /// NEW, which takes no more room if the slot has been hidden since `height`.
    pub fn hide_once(&mut self, slot: Slot, height: usize) {
        let is_repeated = self.is_hidden_since(slot, height);
        self.hide(slot);
        if let Some(replaced) = self.hidden.pop_if(|_| is_repeated) {
            self.release(replaced.cell);
        }
    }

    /// The exclusive NEW. Locals that are not in use now, named or not, are cleared when it is undone.
    pub fn hide_all_but(&mut self, kept: Vec<Slot>) {
        for index in 0..self.named.len() {
            let slot = self.named[index];
            // SAFETY: see the module's header.
            let cell = unsafe { self.binding(slot).as_ref() };
            if (cell.owners > 1 || !cell.node.is_empty()) && !kept.contains(&slot) {
                self.hide(slot);
            }
        }
        self.hide(EXCLUSIVE);
        self.exclusives.push(kept);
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

    /// Hides the formals, and gives them the actuals. All actuals are read before any formal changes.
    #[inline(always)]
    pub fn bind(&mut self, formals: &[Slot], actuals: &[Actual]) -> Result<()> {
        let height = self.hidden.len();
        for (index, &slot) in formals.iter().enumerate() {
            let cell = match actuals.get(index) {
                Some(&Actual::Value(value)) if self.peek(value).is_defined() => self.new_cell(self.peek(value).clone()),
                Some(&Actual::Reference(local)) => self.share(local),
                None => self.new_cell(Value::UNDEFINED),
                Some(&other) => self.rare_actual(other, height)?,
            };
            self.hidden.push(Hidden { slot, cell });
        }
        for hidden in &mut self.hidden[height..] {
            // SAFETY: see the module's header.
            std::mem::swap(unsafe { self.table.get_unchecked_mut(hidden.slot.0 as usize) }, &mut hidden.cell);
        }
        Ok(())
    }

    #[inline(always)]
    fn share(&mut self, local: Slot) -> NonNull<Cell> {
        let cell = *self.binding(local);
        // SAFETY: see the module's header.
        unsafe { (*cell.as_ptr()).owners += 1 };
        cell
    }

    /// `.@name`, or an actual that is omitted or undefined. On an error, drops the cells made for the actuals before it.
    #[cold]
    fn rare_actual(&mut self, actual: Actual, height: usize) -> Result<NonNull<Cell>> {
        let error = match actual {
            Actual::Named(name) => match self.named_by(name) {
                Ok(local) => return Ok(self.share(local)),
                Err(error) => error,
            },
            Actual::Value(slot) | Actual::Reference(slot) => self.undefined(slot, &[]),
            Actual::Omitted => return Ok(self.new_cell(Value::UNDEFINED)),
        };
        for unused in self.hidden.split_off(height) {
            self.release(unused.cell);
        }
        Err(error)
    }

    /// How many NEWs are in force.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.hidden.len()
    }

    pub fn is_hidden_since(&self, slot: Slot, height: usize) -> bool {
        self.hidden.iter().skip(height).any(|hidden| hidden.slot == slot)
    }

    /// Undoes the NEWs above `height`.
    #[inline(always)]
    pub fn unhide(&mut self, height: usize) {
        while self.hidden.len() > height
            && let Some(Hidden { slot, cell }) = self.hidden.pop()
        {
            let inner = std::mem::replace(self.binding(slot), cell);
            self.release(inner);
            if slot == EXCLUSIVE {
                self.end_exclusive();
            }
        }
    }

    #[cold]
    fn end_exclusive(&mut self) {
        let kept = self.exclusives.pop().unwrap_or_default();
        self.kill_all_but(&kept);
    }

    /// Frees the first `live` temporaries for other code.
    #[inline(always)]
    pub fn set_aside(&mut self, live: u16) {
        for index in 0..live {
            let value = self.node_mut(Slot(index.into())).value.take();
            self.set_aside.push(value);
        }
    }

    #[inline(always)]
    pub fn bring_back(&mut self, live: u16) {
        for index in (0..live).rev() {
            if let Some(value) = self.set_aside.pop() {
                self.set(Slot(index.into()), value);
            }
        }
    }

    /// The place of a temporary of the top frame among those of all frames.
    #[inline(always)]
    pub fn absolute(&self, temporary: Slot) -> usize {
        self.set_aside.len() + temporary.0 as usize
    }

    fn new_slot(&mut self, value: Value) -> Slot {
        let cell = self.new_cell(value);
        self.table.push(cell);
        Slot(self.table.len() as u32 - 1)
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
        let slot = self.new_slot(Value::UNDEFINED);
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
        let slot = self.spare_slots.pop().unwrap_or_else(|| self.new_slot(Value::UNDEFINED));
        self.set(slot, value);
        self.constants.insert(key, (slot, 1));
        slot
    }
}

impl Drop for Locals {
    /// The arena frees the cells, but not what they own.
    fn drop(&mut self) {
        self.unhide(0);
        for index in 0..self.table.len() {
            self.node_mut(Slot(index as u32)).clear();
        }
    }
}
