//! Counts by M stack and program counter, in bounded memory.
//!
//! Stacks are paths in a tree. Recursion is folded: a line is on a path at most twice, and a third call from it goes
//! back to the second. When a table is full, new samples keep their line and lose its callers.

use rustc_hash::FxHashMap;

/// An index of `Stacks::nodes`. A node comes after its parent.
pub type NodeId = u32;

/// The empty stack.
pub const ROOT: NodeId = 0;
/// Stands for callers that there was no room to keep.
pub const UNKNOWN_CALLERS: NodeId = 1;

const MAX_DEPTH: u32 = 256;
const MAX_EDGES: usize = 200_000;
const MAX_COUNTS: usize = 800_000;

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub parent: NodeId,
    pub line: u32,
    depth: u32,
}

pub struct Stacks {
    nodes: Vec<Node>,
    /// Where a line leads from a node: to a child, or after folding to some other node.
    edges: FxHashMap<(NodeId, u32), NodeId>,
    /// The last stack, with the node of each level. A deep stack changes mostly at its top.
    last: Vec<(u32, NodeId)>,
    /// By node and program counter, which is `None` for waiting.
    counts: FxHashMap<(NodeId, Option<u64>), u64>,
    lost: u64,
}

impl Stacks {
    pub fn new() -> Stacks {
        let nodes = vec![Node::default(); UNKNOWN_CALLERS as usize + 1];
        Stacks { nodes, edges: FxHashMap::default(), last: Vec::new(), counts: FxHashMap::default(), lost: 0 }
    }

    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id as usize]
    }

    pub fn counts(&self) -> impl Iterator<Item = (NodeId, Option<u64>, u64)> {
        self.counts.iter().map(|(&(node, counter), &count)| (node, counter, count))
    }

    /// Samples that there was no room for, even without their callers.
    pub fn lost(&self) -> u64 {
        self.lost
    }

    /// The node of `stack`, whose lines run from the first call down.
    pub fn intern(&mut self, stack: &[u32]) -> NodeId {
        let shared = self.last.iter().zip(stack).take_while(|((last, _), line)| last == *line).count();
        self.last.truncate(shared);
        let mut node = self.last.last().map_or(ROOT, |&(_, node)| node);
        for &line in &stack[shared..] {
            let Some(next) = self.follow(node, line, MAX_EDGES) else {
                return self.without_callers(stack[stack.len() - 1]);
            };
            node = next;
            self.last.push((line, node));
        }
        node
    }

    pub fn add(&mut self, mut node: NodeId, counter: Option<u64>, count: u64) {
        if !self.has_room(node, counter, MAX_COUNTS / 2) && node > UNKNOWN_CALLERS {
            node = self.without_callers(self.node(node).line);
        }
        if self.has_room(node, counter, MAX_COUNTS) {
            *self.counts.entry((node, counter)).or_default() += count;
        } else {
            self.lost += count;
        }
    }

    fn has_room(&self, node: NodeId, counter: Option<u64>, limit: usize) -> bool {
        self.counts.len() < limit || self.counts.contains_key(&(node, counter))
    }

    fn without_callers(&mut self, line: u32) -> NodeId {
        self.follow(UNKNOWN_CALLERS, line, 2 * MAX_EDGES).unwrap_or(UNKNOWN_CALLERS)
    }

    /// `None` if that takes a new edge, and there are `limit` already.
    fn follow(&mut self, from: NodeId, line: u32, limit: usize) -> Option<NodeId> {
        if let Some(&known) = self.edges.get(&(from, line)) {
            return Some(known);
        }
        if self.edges.len() >= limit {
            return None;
        }
        let Node { parent, depth, .. } = self.node(from);
        let to = if let Some(folded) = self.second_visit(from, line) {
            folded
        } else if depth == MAX_DEPTH {
            // The newest line takes the place of its caller, so the running line is always right.
            self.follow(parent, line, limit)?
        } else {
            self.nodes.push(Node { parent: from, line, depth: depth + 1 });
            self.nodes.len() as NodeId - 1
        };
        self.edges.insert((from, line), to);
        Some(to)
    }

    /// The deeper of the two nodes of `line` on the path to `node`, if it has two.
    fn second_visit(&self, node: NodeId, line: u32) -> Option<NodeId> {
        let path = std::iter::successors(Some(node), |&id| Some(self.node(id).parent));
        let mut visits = path.take_while(|&id| id > UNKNOWN_CALLERS).filter(|&id| self.node(id).line == line);
        visits.next().filter(|_| visits.next().is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(stacks: &mut Stacks, stack: &[u32]) -> Vec<u32> {
        let (mut id, mut lines) = (stacks.intern(stack), Vec::new());
        while id > UNKNOWN_CALLERS {
            lines.insert(0, stacks.node(id).line);
            id = stacks.node(id).parent;
        }
        lines
    }

    #[test]
    fn a_stack_comes_back_as_it_went_in() {
        let mut stacks = Stacks::new();
        for stack in [&[0, 1, 2][..], &[0, 1], &[], &[0, 3, 2], &[0, 1, 2, 1, 4]] {
            assert_eq!(path(&mut stacks, stack), stack);
        }
    }

    #[test]
    fn recursion_is_folded() {
        let stack: Vec<u32> = [7].into_iter().chain([1, 2].repeat(5000)).chain([9]).collect();
        assert_eq!(path(&mut Stacks::new(), &stack), [7, 1, 2, 1, 2, 9]);
    }

    #[test]
    fn a_deep_stack_keeps_its_first_calls_and_its_running_line() {
        let kept = path(&mut Stacks::new(), &(0..10_000).collect::<Vec<_>>());
        assert_eq!(kept, (0..MAX_DEPTH - 1).chain([9999]).collect::<Vec<_>>());
    }

    #[test]
    fn full_tables_keep_the_line_and_account_for_every_sample() {
        let (mut stacks, mut random) = (Stacks::new(), fastrand::Rng::with_seed(5));
        let samples = MAX_COUNTS as u64 + 1000;
        for counter in 0..samples {
            let stack = [random.u32(..1000), random.u32(..1000)];
            let node = stacks.intern(&stack);
            assert_eq!(stacks.node(node).line, stack[1]);
            stacks.add(node, Some(counter), 1);
        }
        assert!(stacks.nodes.len() <= MAX_EDGES + 1002);
        assert_eq!((stacks.counts().count(), stacks.lost()), (MAX_COUNTS, 1000));
    }
}
