//! Splits a tree node's own time among its lines and the built-in work beneath them. The pieces always add up to it.

use super::{Analysis, sampled};
use crate::profile::{Cost, Line, Map, NodeId, Wait, total};

/// Work beneath an M line that is not M code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Wait(Wait),
    /// A native procedure, as an index of `Samples::procedures`; `None` for samples that found the process waiting.
    Native(Option<usize>),
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub line: Line,
    /// `None` for what is left to the line itself.
    pub builtin: Option<Builtin>,
    /// How many waits or samples.
    pub count: u64,
    pub cost: Cost,
}

/// What was seen beneath one line of one node.
#[derive(Default)]
struct Beneath {
    waits: Vec<Piece>,
    /// Their costs are yet to be shared out.
    samples: Vec<Piece>,
}

impl Analysis<'_> {
    pub fn pieces(&self, node: NodeId) -> impl Iterator<Item = Piece> {
        let split = self.split.get_or_init(|| self.split_nodes()).get(&node);
        let whole = if split.is_some() { &[] } else { &self.profile.tree.nodes[node.index()].lines[..] };
        let whole = whole.iter().map(|&(line, cost)| Piece { line, builtin: None, count: 0, cost });
        split.into_iter().flatten().copied().chain(whole)
    }

    /// A wait is marked `~`, as profilers mark built-ins. Not safe to print.
    pub fn builtin_name(&self, builtin: Builtin) -> String {
        match (builtin, &self.profile.samples) {
            (Builtin::Wait(kind), _) => format!("~{}", kind.name()),
            (Builtin::Native(Some(index)), Some(samples)) => samples.procedures[index].name.clone(),
            (Builtin::Native(_), _) => crate::profile::samples::Samples::WAITING.into(),
        }
    }

    /// The pieces of those nodes that have built-in work.
    fn split_nodes(&self) -> Map<NodeId, Vec<Piece>> {
        let mut found = Map::<NodeId, Map<Line, Beneath>>::default();
        for (site, tally) in &self.profile.tree.waits {
            let (line, builtin) = (site.line, Some(Builtin::Wait(site.kind)));
            let piece = Piece { line, builtin, count: tally.count, cost: Cost::waiting(tally.cost.elapsed) };
            found.entry(site.node).or_default().entry(line).or_default().waits.push(piece);
        }
        for (node, line, native, count) in sampled::sites(&self.profile) {
            // A trace has measured its waits.
            if native.is_some() || !self.has_counts() {
                let piece = Piece { line, builtin: Some(Builtin::Native(native)), count, cost: Cost::default() };
                found.entry(node).or_default().entry(line).or_default().samples.push(piece);
            }
        }
        let split = |(node, mut beneath): (NodeId, Map<Line, Beneath>)| {
            let mut pieces = Vec::new();
            for &(line, cost) in &self.profile.tree.nodes[node.index()].lines {
                beneath.swap_remove(&line).unwrap_or_default().split(line, cost, &mut pieces);
            }
            beneath.into_iter().for_each(|(line, rest)| rest.split(line, Cost::default(), &mut pieces));
            (node, pieces)
        };
        found.into_iter().map(split).collect()
    }
}

impl Beneath {
    /// Waits take their measured time, and samples share the rest in proportion to their counts.
    fn split(mut self, line: Line, mut left: Cost, pieces: &mut Vec<Piece>) {
        for wait in &mut self.waits {
            wait.cost.elapsed = wait.cost.elapsed.min(left.elapsed);
            left = left - wait.cost;
        }
        let is_working = |piece: &Piece| piece.builtin != Some(Builtin::Native(None));
        let mut all = total(self.samples.iter().map(|piece| piece.count));
        let mut working = total(self.samples.iter().filter(|piece| is_working(piece)).map(|piece| piece.count));
        for piece in &mut self.samples {
            let (count, busy) = (piece.count, if is_working(piece) { piece.count } else { 0 });
            let (user, system) = (part(left.user, busy, working), part(left.system, busy, working));
            piece.cost = Cost { user, system, elapsed: part(left.elapsed, count, all) };
            (left, all, working) = (left - piece.cost, all.saturating_sub(count), working.saturating_sub(busy));
        }
        pieces.push(Piece { line, builtin: None, count: 0, cost: left });
        pieces.extend(self.waits.into_iter().chain(self.samples));
    }
}

/// `count` parts in `of` of `time`, and never more than all of it.
fn part(time: u64, count: u64, of: u64) -> u64 {
    (u128::from(time) * u128::from(count.min(of)) / u128::from(of.max(1))) as u64
}
