//! The call tree as it grows.
//!
//! A call to a label that is already on the path, with no new label met since, goes back to that ancestor. So deep
//! recursion adds no nodes, and the labels on a node's path are still exactly those on the stack. Code that a call
//! reaches by GOTO or by falling through has a node of its own, directly beneath the call's.

use rustc_hash::FxHashMap;

use crate::compile::op::LineId;
use crate::profile::Entry;

pub type NodeIndex = u32;
/// A label, as the id of its line; for the lines above a routine's first label, the id of the first of them.
pub type LabelKey = u32;

/// The parent of the roots.
pub const OUTSIDE: NodeIndex = 0;
/// Beyond this many nodes, calls along new paths become roots, so that memory stays bounded.
const MOST_NODES: usize = 250_000;

pub struct Node {
    pub parent: NodeIndex,
    pub site: LineId,
    pub label: LabelKey,
    pub entry: Entry,
    /// How many different labels its path has.
    variety: u32,
    /// For a call that was open when the trace began.
    pub inherited: Option<Inherited>,
}

#[derive(Clone, Copy, Default)]
pub struct Inherited {
    /// The label that GT.M counts it under.
    pub name: Option<LabelKey>,
    pub has_ended: bool,
}

/// A way out of a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The node in the high half, and the line in the low one.
    origin: u64,
    /// The label, doubled, plus one for a jump.
    goal: u64,
}

impl Edge {
    #[inline(always)]
    fn new(from: NodeIndex, site: LineId, label: LabelKey, entry: Entry) -> Edge {
        Edge {
            origin: u64::from(from) << 32 | u64::from(site),
            goal: u64::from(label) * 2 + u64::from(entry == Entry::Jump),
        }
    }

    pub fn from(self) -> NodeIndex {
        (self.origin >> 32) as NodeIndex
    }

    pub fn site(self) -> LineId {
        self.origin as LineId
    }
}

pub struct Tree {
    pub nodes: Vec<Node>,
    /// Where each edge leads, and how often it was taken.
    pub edges: FxHashMap<Edge, (NodeIndex, u64)>,
}

impl Tree {
    pub fn new() -> Tree {
        let outside = Node { parent: OUTSIDE, site: 0, label: 0, entry: Entry::Jump, variety: 0, inherited: None };
        Tree { nodes: vec![outside], edges: FxHashMap::default() }
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MOST_NODES
    }

    pub fn label(&self, node: NodeIndex) -> LabelKey {
        self.nodes[node as usize].label
    }

    /// Counts a call or a jump, and gives the node that it leads to.
    #[inline(always)]
    pub fn enter(&mut self, from: NodeIndex, site: LineId, label: LabelKey, entry: Entry) -> NodeIndex {
        match self.edges.get_mut(&Edge::new(from, site, label, entry)) {
            Some((to, count)) => {
                *count += 1;
                *to
            }
            None => self.enter_first(from, site, label, entry),
        }
    }

    #[inline(never)]
    fn enter_first(&mut self, from: NodeIndex, site: LineId, label: LabelKey, entry: Entry) -> NodeIndex {
        if self.is_full() && entry == Entry::Call && from != OUTSIDE {
            return self.enter(OUTSIDE, 0, label, entry);
        }
        let variety = self.nodes[from as usize].variety;
        let path = std::iter::successors(Some(from), |&node| Some(self.nodes[node as usize].parent));
        let mut namesakes =
            path.take_while(|&node| node != OUTSIDE).filter(|&node| self.label(node) == label).peekable();
        let is_new = namesakes.peek().is_none();
        let ancestor = namesakes.find(|&node| {
            let node = &self.nodes[node as usize];
            entry == Entry::Call && node.entry == Entry::Call && node.variety == variety && node.inherited.is_none()
        });
        let to = ancestor.unwrap_or_else(|| {
            self.add(Node { parent: from, site, label, entry, variety: variety + u32::from(is_new), inherited: None })
        });
        self.edges.insert(Edge::new(from, site, label, entry), (to, 1));
        to
    }

    fn add(&mut self, node: Node) -> NodeIndex {
        self.nodes.push(node);
        self.nodes.len() as NodeIndex - 1
    }

    pub fn add_inherited(&mut self, label: LabelKey) -> NodeIndex {
        self.add(Node {
            parent: OUTSIDE,
            site: 0,
            label,
            entry: Entry::Call,
            variety: 1,
            inherited: Some(Inherited::default()),
        })
    }

    pub fn name_inherited(&mut self, node: NodeIndex, label: LabelKey) {
        self.nodes[node as usize].inherited = Some(Inherited { name: Some(label), has_ended: false });
    }

    /// Unless it has a name by now, it takes that of the label where it ends.
    pub fn end_inherited(&mut self, node: NodeIndex, label: LabelKey) {
        let inherited = &mut self.nodes[node as usize].inherited;
        *inherited = Some(Inherited { name: inherited.and_then(|call| call.name).or(Some(label)), has_ended: true });
    }

    /// The label whose GT.M node a node's time belongs to, if any: that of the call that it is part of.
    pub fn call_name(&self, node: NodeIndex) -> Option<LabelKey> {
        let node = &self.nodes[node as usize];
        let call = if node.entry == Entry::Jump { &self.nodes[node.parent as usize] } else { node };
        match call.inherited {
            Some(Inherited { name, has_ended }) => name.filter(|_| has_ended),
            None => (call.entry == Entry::Call).then_some(call.label),
        }
    }
}
