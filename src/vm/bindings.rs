//! Which node each slot stands for. NEW and passing by reference change that (shallow binding), so reading a variable
//! never searches.
//!
//! Bindings end in the reverse of the order in which they began, so the nodes that NEW makes are a stack, and need no
//! count of owners: whatever points at one was bound after it, and is unbound before it. The one exception is
//! temporaries, which are never shared: see `unhide_beneath`.
//!
//! Nodes are reached by raw pointers and slots are not bounds-checked, since every instruction does both. That is sound
//! because a `Slot` comes only from this table, which never shrinks; `grow` mends every pointer into the stack when it
//! moves; and a node is lent out only for as long as the table is borrowed.

use std::mem::{self, ManuallyDrop};
use std::ops::Range;
use std::ptr::{self, NonNull};

use bumpalo::Bump;

use crate::compile::op::{Actual, Slot};
use crate::hint::rarely;
use crate::value::Value;
use crate::value::array::Node;

#[repr(C)]
struct Cell {
    node: Node,
    /// On the stack, the slot that it was made for.
    slot: Slot,
    was_shared: bool,
}

/// One NEW, or one formal parameter. A formal that is a reference leaves `cell` unused.
#[repr(C)]
struct Hidden {
    cell: Cell,
    /// What the slot stood for before.
    outer: NonNull<Cell>,
}

pub struct Bindings {
    table: Vec<NonNull<Cell>>,
    /// Reached only through `entry`, since a reference to the whole would invalidate the pointers into it.
    stack: Vec<ManuallyDrop<Hidden>>,
    /// Holds the outermost node of each slot.
    arena: Bump,
}

impl Bindings {
    pub fn new(slots: u32) -> Bindings {
        let mut bindings = Bindings {
            table: Vec::with_capacity(2 * slots as usize),
            stack: Vec::with_capacity(256),
            arena: Bump::new(),
        };
        (0..slots).for_each(|_| _ = bindings.add_slot());
        bindings
    }

    #[inline]
    pub fn add_slot(&mut self) -> Slot {
        let slot = Slot(self.table.len() as u32);
        self.table.push(self.arena.alloc(Cell { node: Node::EMPTY, slot, was_shared: false }).into());
        slot
    }

    #[inline(always)]
    fn cell(&self, slot: Slot) -> NonNull<Cell> {
        // SAFETY: see the module's header.
        unsafe { *self.table.get_unchecked(slot.0 as usize) }
    }

    /// Makes `slot` stand for `cell`, and gives what it stood for.
    #[inline(always)]
    fn rebind(&mut self, slot: Slot, cell: NonNull<Cell>) -> NonNull<Cell> {
        // SAFETY: see the module's header.
        mem::replace(unsafe { self.table.get_unchecked_mut(slot.0 as usize) }, cell)
    }

    /// The place of an entry of the stack, which is also that of its cell.
    #[inline(always)]
    fn entry(&mut self, index: usize) -> NonNull<Hidden> {
        // SAFETY: a vector's pointer is never null, and no allocation ends at the top of memory.
        unsafe { NonNull::new_unchecked(self.stack.as_mut_ptr().wrapping_add(index).cast()) }
    }

    #[inline(always)]
    pub fn node(&self, slot: Slot) -> &Node {
        // SAFETY: see the module's header.
        unsafe { &self.cell(slot).as_ref().node }
    }

    #[inline(always)]
    pub fn node_mut(&mut self, slot: Slot) -> &mut Node {
        // SAFETY: see the module's header.
        unsafe { &mut self.cell(slot).as_mut().node }
    }

    /// `Node::find_or_insert`, without copying the subscripts out of their slots first.
    #[inline(always)]
    pub fn find_or_insert(&mut self, local: Slot, subscripts: &[Slot]) -> &mut Node {
        let mut node = self.cell(local).cast::<Node>();
        // SAFETY: no node is borrowed while a subscript is read, and reading one changes no node.
        unsafe {
            for &subscript in subscripts {
                let key = self.node(subscript).value.clone();
                node = node.as_mut().child_or_insert(&key).into();
            }
            node.as_mut()
        }
    }

    /// Whether another slot may stand for the same node.
    pub fn may_be_shared(&self, slot: Slot) -> bool {
        // SAFETY: see the module's header.
        unsafe { self.cell(slot).as_ref().was_shared }
    }

    /// How many NEWs are in force.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.stack.len()
    }

    /// Whether the stack has room for so many more as it is.
    #[inline(always)]
    pub fn can_hide(&self, more: usize) -> bool {
        more <= self.stack.capacity() - self.stack.len()
    }

    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        if !self.can_hide(more) {
            self.grow(more);
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, more: usize) {
        let (height, old) = (self.height(), self.entry(0).addr().get());
        let mut smaller = mem::replace(&mut self.stack, Vec::with_capacity(2 * (height + more)));
        self.stack.append(&mut smaller);
        // The old stack is still allocated, so a pointer that has been mended does not look as if it pointed there.
        let new = self.entry(0);
        let mend = |cell: NonNull<Cell>| match cell.addr().get().wrapping_sub(old) / size_of::<Hidden>() {
            // SAFETY: the new stack has that entry too.
            index if index < height => unsafe { new.add(index).cast() },
            _ => cell,
        };
        for index in 0..height {
            // SAFETY: the entry is below the height.
            let Hidden { cell: Cell { slot, .. }, outer } = unsafe { &mut *self.entry(index).as_ptr() };
            *outer = mend(*outer);
            self.rebind(*slot, mend(self.cell(*slot)));
        }
    }

    /// NEW.
    #[inline(always)]
    pub fn hide_each(&mut self, count: usize, slot_at: impl Fn(usize) -> Slot) {
        self.reserve(count);
        let (table, height) = (self.table.as_mut_ptr(), self.height());
        // SAFETY: there is room for `count` entries.
        unsafe {
            hide_at(self.entry(height), table, (0..count).map(slot_at));
            self.stack.set_len(height + count);
        }
    }

    /// Hides the first `live` slots and the formals, and gives those the actuals, which are all read before any formal
    /// changes. It does nothing, and says so, if there is no room, or too many actuals, or one is `.@name` or has no
    /// value.
    #[inline(always)]
    pub fn bind(&mut self, live: u16, formals: &[Slot], actuals: &[Actual]) -> bool {
        let Some((given, others)) = formals.split_at_checked(actuals.len()) else { return rarely(|| false) };
        let (table, height, count) = (self.table.as_mut_ptr(), self.height(), usize::from(live) + formals.len());
        if !self.can_hide(count) {
            return rarely(|| false);
        }
        let (bottom, first) = (self.entry(height), self.entry(height + usize::from(live)));
        // SAFETY: there is room for `count` entries. The first loop writes entries above the height, so they
        // own nothing yet; the second gives each value its share of its buffer. For the table, see the module's header.
        unsafe {
            for index in 0..actuals.len() {
                let entry = first.add(index);
                // Until the second loop, `outer` holds what the slot is going to stand for.
                let (value, outer) = match actuals[index] {
                    Actual::Value(source) => {
                        let value = &table.add(source.0 as usize).read().as_ref().node.value;
                        if !value.is_defined() && rarely(|| source != Slot::NOTHING) {
                            return false;
                        }
                        (ptr::read(value), entry.cast())
                    }
                    Actual::Reference(source) => {
                        let cell = table.add(source.0 as usize).read();
                        (*cell.as_ptr()).was_shared = true;
                        (Value::UNDEFINED, cell)
                    }
                    Actual::Named(_) => return rarely(|| false),
                };
                entry.write(Hidden { cell: Cell { node: value.into(), slot: given[index], was_shared: false }, outer });
            }
            for index in 0..actuals.len() {
                let Hidden { cell, outer } = first.add(index).as_mut();
                mem::forget(cell.node.value.clone());
                ptr::swap(outer, table.add(cell.slot.0 as usize));
            }
            hide_at(bottom, table, (0..u32::from(live)).map(Slot));
            hide_at(first.add(given.len()), table, others.iter().copied());
            self.stack.set_len(height + count);
        }
        true
    }

    /// The last entry for `slot`, if it is not beneath `height`.
    fn find_since(&self, slot: Slot, height: usize) -> Option<usize> {
        // SAFETY: the entry is below the height.
        (height..self.height()).rfind(|&index| unsafe { (&*self.stack.as_ptr().add(index)).cell.slot } == slot)
    }

    pub fn is_hidden_since(&self, slot: Slot, height: usize) -> bool {
        self.find_since(slot, height).is_some()
    }

    /// NEW, which takes no more room if the slot has been hidden since `height`.
    pub fn hide_once(&mut self, slot: Slot, height: usize) {
        let Some(index) = self.find_since(slot, height) else { return self.hide_each(1, |_| slot) };
        let cell = self.entry(index).cast();
        self.rebind(slot, cell);
        self.node_mut(slot).clear();
    }

    /// Undoes the NEWs above `height`.
    #[inline(always)]
    pub fn unhide(&mut self, height: usize) {
        self.unhide_while(height, |node| {
            if !node.disown() {
                std::hint::cold_path();
                node.clear_out_of_line();
            }
            true
        });
    }

    /// Undoes NEWs for as long as `is_freed` finds that their nodes own nothing. Says whether it got to `height`.
    #[inline(always)]
    pub fn unhide_while(&mut self, height: usize, is_freed: impl Fn(&mut Node) -> bool) -> bool {
        let (table, mut index) = (self.table.as_mut_ptr(), self.height());
        let mut entry = self.entry(index);
        // SAFETY: these entries are the top ones, and are not used again once the height is below them. See the
        // module's header for what points at them, and for the table.
        unsafe {
            while index > height {
                entry = entry.sub(1);
                let Hidden { cell: Cell { node, slot, .. }, outer } = entry.as_mut();
                if !is_freed(node) {
                    self.stack.set_len(index);
                    return false;
                }
                table.add(slot.0 as usize).write(*outer);
                index -= 1;
            }
            self.stack.set_len(index);
        }
        true
    }

    /// Brings back the temporaries that are hidden at these heights. Later NEWs, of other slots, stay in force.
    #[inline(always)]
    pub fn unhide_beneath(&mut self, heights: Range<usize>) {
        if heights.end >= self.height() {
            return self.unhide(heights.start);
        }
        for (temporary, index) in (0..).map(Slot).zip(heights) {
            // SAFETY: the entry is below the height. It stays, as a NEW that changes nothing when it is undone.
            let Hidden { cell, outer } = unsafe { self.entry(index).as_mut() };
            assert!(cell.slot == temporary && self.cell(temporary).addr() == NonNull::from(&*cell).addr());
            self.rebind(cell.slot, mem::replace(outer, self.cell(Slot::NOTHING)));
            cell.slot = Slot::NOTHING;
        }
    }
}

/// Hides each slot in an entry of its own from `entry` on.
///
/// # Safety
/// Those entries are free, and `table` is the one that has the slots.
#[inline(always)]
unsafe fn hide_at(mut entry: NonNull<Hidden>, table: *mut NonNull<Cell>, slots: impl Iterator<Item = Slot>) {
    for slot in slots {
        // SAFETY: the caller's.
        unsafe {
            let outer = table.add(slot.0 as usize).replace(entry.cast());
            entry.write(Hidden { cell: Cell { node: Node::EMPTY, slot, was_shared: false }, outer });
            entry = entry.add(1);
        }
    }
}

impl Drop for Bindings {
    /// The arena frees the nodes, but not what they own.
    fn drop(&mut self) {
        self.unhide(0);
        (0..self.table.len() as u32).for_each(|slot| self.node_mut(Slot(slot)).clear());
    }
}
