//! One walk down the call tree, to find where a label is entered while it is already on the stack.

use crate::profile::{NodeId, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// No ancestor has this node's label.
    First,
    /// An ancestor has. `through` is the nearest such ancestor's child on the way here, which may be this node.
    Again { through: NodeId },
}

pub struct Walk(Vec<Step>);

impl Walk {
    pub fn new(tree: &Tree, labels: usize) -> Walk {
        let mut first_child = vec![None; tree.nodes.len()];
        let mut next_sibling = first_child.clone();
        let mut next = None;
        for (id, edge, _) in tree.iter() {
            let head = edge.from.map_or(&mut next, |(parent, _)| &mut first_child[parent.index()]);
            next_sibling[id.index()] = head.replace(id);
        }
        let mut steps = vec![Step::First; tree.nodes.len()];
        // For each label, the depth of its deepest node on the path; the path keeps the depth that each node hid.
        let mut depths: Vec<Option<usize>> = vec![None; labels];
        let mut path: Vec<(NodeId, Option<usize>)> = Vec::new();
        loop {
            if let Some(id) = next {
                let hidden = depths[tree.edge(id).label.index()].replace(path.len());
                path.push((id, hidden));
                if let Some(depth) = hidden {
                    steps[id.index()] = Step::Again { through: path[depth + 1].0 };
                }
                next = first_child[id.index()];
            } else if let Some((id, hidden)) = path.pop() {
                depths[tree.edge(id).label.index()] = hidden;
                next = next_sibling[id.index()];
            } else {
                return Walk(steps);
            }
        }
    }

    pub fn step(&self, node: NodeId) -> Step {
        self.0[node.index()]
    }
}
