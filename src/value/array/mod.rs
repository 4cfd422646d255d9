//! The tree behind a local variable.
//!
//! Every node beneath the root has a value or children, so whoever inserts a node fills it at once, and only `kill`
//! and `kill_value` empty one. A key is any defined value: a canonical numeric string is the number, and `""` is a
//! subscript like any other, which sorts first.
//!
//! | Module | Holds |
//! |---|---|
//! | `children` | one node's children, shared between the next two |
//! | `dense` | a run of nearby integers, found by subtraction |
//! | `sorted` | all other keys: one leaf while they are few, then a `tree` of leaves |
//! | `key` | a subscript in the form that is quickest to compare |

mod children;
mod dense;
mod key;
mod sorted;
#[cfg(test)]
mod tests;
mod tree;

use std::mem::{self, ManuallyDrop};

use children::Children;

use super::Value;
use crate::hint::rarely;

/// Directions, as constant parameters, so that each gets its own code.
const FORWARD: bool = true;
const BACKWARD: bool = false;

/// A variable, or one of its subscripted nodes.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Node {
    /// `Value::UNDEFINED` when it has none.
    pub value: Value,
    /// Never an empty set.
    children: Option<Box<Children>>,
}

impl Default for Node {
    #[inline(always)]
    fn default() -> Node {
        Node::EMPTY
    }
}

impl From<Value> for Node {
    #[inline(always)]
    fn from(value: Value) -> Node {
        Node { value, children: None }
    }
}

impl Node {
    pub const EMPTY: Node = Node { value: Value::UNDEFINED, children: None };

    #[inline(always)]
    pub fn has_children(&self) -> bool {
        self.children.is_some()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        !self.value.is_defined() && !self.has_children()
    }

    /// `$DATA`.
    #[inline(always)]
    pub fn data(&self) -> u8 {
        u8::from(self.value.is_defined()) + 10 * u8::from(self.has_children())
    }

    /// KILL of a whole variable.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.value = Value::UNDEFINED;
        if self.has_children() {
            self.drop_children();
        }
    }

    #[inline(never)]
    fn drop_children(&mut self) {
        self.children = None;
    }

    /// Gives up what it can without freeing, and says whether it now owns nothing. A string that was passed by value is
    /// mostly still the caller's too.
    #[inline(always)]
    pub fn disown(&mut self) -> bool {
        if self.value.is_long() && rarely(|| !self.value.clear_unless_last_owner()) {
            return false;
        }
        !self.has_children()
    }

    #[inline(never)]
    pub fn clear_out_of_line(&mut self) {
        self.clear();
    }

    /// The child at `key`, perhaps an empty one, if it can be found with no search.
    #[inline(always)]
    pub fn child_in_run(&self, key: &Value) -> Option<&Node> {
        self.children.as_ref()?.in_run(key.as_int()?)
    }

    /// Sets the child at `key`, if that takes no search and frees nothing.
    #[inline(always)]
    pub fn overwrite_in_run(&mut self, key: i64, value: ManuallyDrop<Value>) -> bool {
        let child = self.children.as_mut().and_then(|children| children.claim_in_run(key));
        let child = child.filter(|child| !child.value.is_long());
        child.map(|child| mem::forget(mem::replace(&mut child.value, ManuallyDrop::into_inner(value)))).is_some()
    }

    #[inline]
    pub fn child(&self, key: &Value) -> Option<&Node> {
        self.children.as_ref()?.get(key)
    }

    /// The caller gives a new child a value or children at once.
    #[inline]
    pub fn child_or_insert(&mut self, key: &Value) -> &mut Node {
        self.children.get_or_insert_with(Children::new).get_or_insert(key)
    }

    /// `$ORDER`. `""` starts from the first key, is itself never found, and comes after the last.
    #[inline]
    pub fn next_key(&self, after: &Value) -> Value {
        self.children.as_ref().map_or(Value::EMPTY, |children| children.key_beyond::<FORWARD>(after))
    }

    /// `$ORDER` in reverse.
    #[inline]
    pub fn previous_key(&self, before: &Value) -> Value {
        self.children.as_ref().map_or(Value::EMPTY, |children| children.key_beyond::<BACKWARD>(before))
    }

    #[inline]
    pub fn find<'k>(&self, mut path: impl Iterator<Item = &'k Value>) -> Option<&Node> {
        path.try_fold(self, Node::child)
    }

    /// The caller gives a new node a value or children at once.
    #[inline]
    pub fn find_or_insert<'k>(&mut self, path: impl Iterator<Item = &'k Value>) -> &mut Node {
        path.fold(self, Node::child_or_insert)
    }

    /// KILL.
    pub fn kill<'k>(&mut self, path: impl Iterator<Item = &'k Value>) {
        self.erase(path, Node::clear);
    }

    /// ZKILL: the node keeps its children.
    pub fn kill_value<'k>(&mut self, path: impl Iterator<Item = &'k Value>) {
        self.erase(path, |node| node.value = Value::UNDEFINED);
    }

    /// Applies `erase` at the end of `path`, and removes the nodes that this leaves empty.
    fn erase<'k>(&mut self, mut path: impl Iterator<Item = &'k Value>, erase: impl FnOnce(&mut Node)) {
        let Some(key) = path.next() else { return erase(self) };
        let Some(children) = &mut self.children else { return };
        children.edit(key, |child| child.erase(path, erase));
        if children.is_empty() {
            self.drop_children();
        }
    }

    /// `$QUERY`: the subscripts of the first node after `path` that has a value.
    pub fn query<'k>(&self, path: impl Iterator<Item = &'k Value>) -> Option<Vec<Value>> {
        let mut found = Vec::with_capacity(path.size_hint().0 + 1);
        let mut node = self.successor(path, &mut found)?;
        while !node.value.is_defined() {
            node = node.successor(std::iter::empty(), &mut found)?;
        }
        Some(found)
    }

    /// The node that comes after `path`, depth first. Its subscripts are added to `found`.
    fn successor<'k>(&self, mut path: impl Iterator<Item = &'k Value>, found: &mut Vec<Value>) -> Option<&Node> {
        let children = self.children.as_ref()?;
        let key = path.next();
        if let Some(key) = key
            && let Some(child) = children.get(key)
        {
            found.push(key.clone());
            if let Some(node) = child.successor(path, found) {
                return Some(node);
            }
            found.pop();
        }
        let (key, node) = children.beyond::<FORWARD>(key)?;
        found.push(key);
        Some(node)
    }

    /// MERGE. A branch that this node lacks is moved, not copied.
    pub fn merge_from(&mut self, source: Node) {
        if source.value.is_defined() {
            self.value = source.value;
        }
        match (&mut self.children, source.children) {
            (_, None) => {}
            (None, children) => self.children = children,
            (Some(own), Some(children)) => children.consume(|key, child| own.get_or_insert(&key).merge_from(child)),
        }
    }

    /// How many levels lie beneath.
    pub fn depth(&self) -> usize {
        let Some(children) = &self.children else { return 0 };
        1 + children.nodes().filter(|child| child.has_children()).map(Node::depth).max().unwrap_or(0)
    }

    /// The children, in order.
    pub fn children(&self) -> impl Iterator<Item = (Value, &Node)> {
        let mut children = self.children.as_deref().map(Children::iter);
        std::iter::from_fn(move || children.as_mut()?.next())
    }
}
