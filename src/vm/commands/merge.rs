//! MERGE, between locals and globals in any direction.

use crate::compile::op::{Place, Slot};
use crate::error::{Code, Error, Result};
use crate::value::array::Node;
use crate::value::{MAX_SUBSCRIPTS, Value};
use crate::vm::locating::Located;
use crate::vm::{Access, Hooks, Vm};

impl<H: Hooks> Vm<H> {
    /// The source is located first, so the target is what the naked indicator ends at.
    pub(super) fn merge(&mut self, target: &Place, source: &Place) -> Result<()> {
        match self.locate(source, Access::Read)? {
            Located::Global => {
                let from = self.key.clone();
                let Located::Local(local) = self.locate(target, Access::Write)? else {
                    return self.store.merge(&self.key, &from);
                };
                let mut copy = Node::EMPTY;
                self.store.for_each(&from, |key, value| {
                    copy.find_or_insert(key.subscripts()[from.depth()..].iter()).value = value.clone();
                    Ok(())
                })?;
                self.graft(local, copy)
            }
            Located::Local(origin) => {
                let from = std::mem::take(&mut self.path);
                let located = self.locate(target, Access::Write)?;
                let Some(node) = self.locals.node(origin).find(from.iter()).filter(|node| !node.is_empty()) else {
                    // There is nothing to copy, but a global's subscripts must still be good ones.
                    return if matches!(located, Located::Global) {
                        self.store.data(&self.key).map(drop)
                    } else {
                        Ok(())
                    };
                };
                let Located::Local(local) = located else {
                    check_depth(self.key.depth(), node)?;
                    return copy_to_global(node, &mut self.key.clone(), &mut self.store);
                };
                if !self.locals.are_same(local, origin) || self.path.iter().zip(&from).any(|(a, b)| a != b) {
                    self.graft(local, node.clone())
                } else if self.path.len() == from.len() {
                    Ok(())
                } else {
                    let name = |local, path: &[Value]| self.locals.reference(local, path);
                    let (target, source) = (name(local, &self.path), name(origin, &from));
                    Err(Error::new(
                        Code::MERGEDESC,
                        format!("cannot MERGE {target}={source}: one is beneath the other"),
                    ))
                }
            }
        }
    }

    /// Lays `copy` over the located node of a local.
    fn graft(&mut self, local: Slot, copy: Node) -> Result<()> {
        if !copy.is_empty() {
            check_depth(self.path.len(), &copy)?;
            self.locals.node_mut(local).find_or_insert(self.path.iter()).merge_from(copy);
        }
        Ok(())
    }
}

fn check_depth(above: usize, source: &Node) -> Result<()> {
    if above > 0 && above + source.depth() > MAX_SUBSCRIPTS {
        return Err(Error::new(
            Code::MERGEINCOMPL,
            format!("MERGE would make a node with over {MAX_SUBSCRIPTS} subscripts"),
        ));
    }
    Ok(())
}

fn copy_to_global(node: &Node, key: &mut crate::store::Key, store: &mut crate::store::Store) -> Result<()> {
    if node.value.is_defined() {
        store.set(key, &node.value)?;
    }
    for (subscript, child) in node.children() {
        key.push(&subscript)?;
        copy_to_global(child, key, store)?;
        key.pop();
    }
    Ok(())
}
