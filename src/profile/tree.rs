//! The call tree.
//!
//! A call whose label is already on the path, with no new label met since, goes back to that ancestor as a
//! `Recursion`. So the tree stays bounded, and the labels on a node's path are exactly those that were on the stack.

use super::{Cost, LabelId, Line, Map, Profile, Tally};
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

impl Edge {
    /// The way into a node that has no parent.
    pub fn root(label: LabelId) -> Edge {
        Edge { from: None, label, entry: Entry::Call }
    }
}

impl Entry {
    pub fn name(self) -> &'static str {
        match self {
            Entry::Call => "call",
            Entry::Jump => "jump",
        }
    }
}

impl Tree {
    /// All that GT.M's nodes tell of the tree: every label is a root, with the time of its lines. A label node's own
    /// time is used only for want of lines, since it includes other labels' code, and in GT.M the machine's uptime.
    pub fn flat(profile: &Profile) -> Tree {
        let mut tree = Tree::default();
        for (&line, record) in &profile.lines {
            tree.intern(Edge::root(line.label)).1.lines.push((line, record.tally.cost));
        }
        for (label, tally) in profile.label_ids().zip(profile.labels.values()).filter(|(_, tally)| tally.count > 0) {
            let (_, node) = tree.intern(Edge::root(label));
            node.calls = tally.count;
            if node.lines.is_empty() {
                node.lines.push((Line { label, offset: 0 }, tally.cost));
            }
        }
        tree
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Edge, &Node)> {
        self.nodes.iter().enumerate().map(|(index, (edge, node))| (NodeId(index as u32), edge, node))
    }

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
    /// Adds to its own time, and leaves each line listed once.
    pub fn add_lines(&mut self, lines: impl IntoIterator<Item = (Line, Cost)>) {
        self.lines.extend(lines);
        self.lines.sort_by_key(|&(line, _)| line);
        self.lines.dedup_by(|(line, cost), (kept, sum)| {
            if line == kept {
                *sum += *cost;
            }
            line == kept
        });
    }

    pub fn own(&self) -> Cost {
        self.lines.iter().map(|&(_, cost)| cost).sum()
    }
}
