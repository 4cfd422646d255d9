//! The call tree.
//!
//! A call whose label is already on the path, with no new label met since, goes back to that ancestor as a
//! `Recursion`. So the tree stays bounded, and the labels on a node's path are exactly those that were on the stack.

use super::{Cost, LabelId, Line, Map, Tally};
use crate::os::wait::Wait;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    /// A `NodeId` is a position here. A node comes after its parent.
    pub nodes: Map<Edge, Node>,
    /// How many calls went back to an ancestor.
    pub recursions: Map<Recursion, u64>,
    /// Each wait's count and elapsed time, which is also part of its line's time in its node.
    pub waits: Map<WaitSite, Tally>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

/// The way into a node, which is what tells it from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The parent, and the line there that led here. A root has none.
    pub from: Option<(NodeId, Line)>,
    pub label: LabelId,
    pub entry: Entry,
}

/// How control came to a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Entry {
    /// By DO or `$$`, or by starting the process.
    Call,
    /// By GOTO or ZGOTO, or by falling through.
    Jump,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// How often it was entered from its parent; recursions are counted apart.
    pub calls: u64,
    /// Its own time, by line, in any order.
    pub lines: Vec<(Line, Cost)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Recursion {
    pub from: NodeId,
    pub site: Line,
    /// `from` itself, or one of its ancestors.
    pub to: NodeId,
    pub entry: Entry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WaitSite {
    pub node: NodeId,
    pub line: Line,
    pub kind: Wait,
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Tree {
    /// The node that `edge` leads to, added empty if it is new.
    pub fn intern(&mut self, edge: Edge) -> (NodeId, &mut Node) {
        let entry = self.nodes.entry(edge);
        (NodeId(entry.index() as u32), entry.or_default())
    }

    pub fn edge(&self, id: NodeId) -> &Edge {
        self.nodes.get_index(id.index()).expect("the id is of this tree").0
    }
}

impl Node {
    pub fn own(&self) -> Cost {
        self.lines.iter().map(|&(_, cost)| cost).sum()
    }
}
