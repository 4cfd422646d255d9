//! Counts by M stack and program counter, in bounded memory.
//!
//! Stacks are paths in a tree. Recursion is folded: a line that is already on the path, with no new line met since,
//! goes back to that node. So a path holds the same lines as its stack, and ends in the same one. When a table is full,
//! new samples keep their line and lose its callers.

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
    /// Whether this is the first node of its line on its path.
    is_first: bool,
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
        let to = if let Some(folded) = self.fold(from, line) {
            folded
        } else if depth == MAX_DEPTH {
            // The newest line takes the place of its caller, so the running line is always right.
            self.follow(parent, line, limit)?
        } else {
            let is_first = self.path(from).all(|(_, node)| node.line != line);
            self.nodes.push(Node { parent: from, line, depth: depth + 1, is_first });
            self.nodes.len() as NodeId - 1
        };
        self.edges.insert((from, line), to);
        Some(to)
    }

    /// The node that `line` goes back to, if it is a recursion.
    fn fold(&self, from: NodeId, line: u32) -> Option<NodeId> {
        let (id, node) = self.path(from).find(|(_, node)| node.line == line || node.is_first)?;
        (node.line == line).then_some(id)
    }

    /// From `id` up to the first call.
    fn path(&self, id: NodeId) -> impl Iterator<Item = (NodeId, Node)> {
        let ids = std::iter::successors(Some(id), |&id| Some(self.node(id).parent));
        ids.take_while(|&id| id > UNKNOWN_CALLERS).map(|id| (id, self.node(id)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn path(stacks: &mut Stacks, stack: &[u32]) -> Vec<u32> {
        let id = stacks.intern(stack);
        let mut lines: Vec<_> = stacks.path(id).map(|(_, node)| node.line).collect();
        lines.reverse();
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
        assert_eq!(path(&mut Stacks::new(), &stack), [7, 1, 2, 9]);
    }

    #[test]
    fn folding_keeps_every_line_and_the_top() {
        let (mut stacks, mut random) = (Stacks::new(), fastrand::Rng::with_seed(3));
        for _ in 0..1000 {
            let stack: Vec<_> = (0..random.usize(..40)).map(|_| random.u32(..8)).collect();
            let kept = path(&mut stacks, &stack);
            assert_eq!(kept.last(), stack.last());
            assert_eq!(BTreeSet::from_iter(kept), BTreeSet::from_iter(stack));
        }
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
