//! Ties the sampler's stacks to the call tree.

use crate::profile::samples::{Place, Samples};
use crate::profile::{Cost, Edge, Entry, Label, LabelId, Line, Map, NO_LABEL, NodeId, Profile, RoutineId, Tree};

/// Stands in for the line of a sample that was taken while none was running.
fn outside() -> Place {
    Place { routine: String::new(), label: "[outside M code]".into(), offset: 0 }
}

fn label_of(place: &Place) -> &str {
    if place.label.is_empty() { NO_LABEL } else { &place.label }
}

/// Gives a profile without a trace the tree of its samples' stacks, and returns the nanoseconds of one sample.
pub fn grow_tree(profile: &mut Profile, samples: &Samples) -> u64 {
    let period = u64::try_from(samples.period().as_nanos()).unwrap_or(u64::MAX).max(1);
    let mut enter = |from, place: &Place| {
        let line = profile.intern_line(&place.routine, label_of(place), place.offset);
        (profile.tree.intern(Edge { from, label: line.label, entry: Entry::Call }).0, line)
    };
    let mut frames: Vec<(NodeId, Line)> = Vec::with_capacity(samples.frames.len());
    for frame in &samples.frames {
        frames.push(enter(frame.caller.map(|caller| frames[caller]), &frame.place));
    }
    let mut costs = vec![];
    for (site, &count) in &samples.counts {
        let elapsed = count.saturating_mul(period);
        let cost = Cost { user: if site.native.is_some() { elapsed } else { 0 }, system: 0, elapsed };
        costs.push((site.frame.map_or_else(|| enter(None, &outside()), |frame| frames[frame]), cost));
    }
    for ((node, line), cost) in costs {
        profile.tree.nodes[node.index()].lines.push((line, cost));
    }
    profile.tree.nodes.values_mut().for_each(|node| node.add_lines([]));
    period
}

/// The ways down the tree. A sample knows the line that each call stands at, but not how the call came to it.
struct Ways<'t> {
    tree: &'t Tree,
    /// The nodes that each site calls, recursions included; the roots are under `None`.
    calls: Map<Option<(NodeId, Line)>, Vec<NodeId>>,
    /// The nodes for a label that a call reached by GOTO or by falling through, one for each line that it left by.
    jumps: Map<(NodeId, LabelId), Vec<NodeId>>,
}

impl Ways<'_> {
    /// Bounds the work for a stack that fits very many paths.
    const MOST_MATCHES: usize = 64;

    fn new(tree: &Tree) -> Ways<'_> {
        let mut ways = Ways { tree, calls: Map::default(), jumps: Map::default() };
        for (id, edge, _) in tree.iter() {
            match (edge.entry, edge.from) {
                (Entry::Jump, Some((call, _))) => ways.jumps.entry((call, edge.label)).or_default().push(id),
                _ => ways.calls.entry(edge.from).or_default().push(id),
            }
        }
        for recursion in tree.recursions.keys() {
            ways.calls.entry(Some((recursion.from, recursion.site))).or_default().push(recursion.to);
        }
        ways
    }

    /// Where a call from one of `sites` may be when it stands at `line`.
    fn follow(&self, sites: &[Option<(NodeId, Line)>], line: Line) -> Vec<Option<(NodeId, Line)>> {
        let calls = sites.iter().filter_map(|site| self.calls.get(site)).flatten();
        let nodes = calls.flat_map(|call| {
            let itself = (self.tree.edge(*call).label == line.label).then_some(call);
            itself.into_iter().chain(self.jumps.get(&(*call, line.label)).into_iter().flatten())
        });
        let mut found: Vec<_> = nodes.take(Self::MOST_MATCHES).map(|&node| Some((node, line))).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// For each kind of sample whose stack is in the tree: its node and line, its native procedure, and its count. Nodes
/// that fit a stack equally well share its count.
pub fn sites(profile: &Profile) -> Vec<(NodeId, Line, Option<usize>, u64)> {
    let Some(samples) = &profile.samples else { return Vec::new() };
    let ways = Ways::new(&profile.tree);
    let find = |from: &[_], place: &Place| {
        let routine = RoutineId(profile.routines.get_index_of(&place.routine)? as u32);
        let label = LabelId(profile.labels.get_index_of(&Label { routine, name: label_of(place).into() })? as u32);
        Some(ways.follow(from, Line { label, offset: place.offset }))
    };
    let mut frames: Vec<Vec<_>> = Vec::with_capacity(samples.frames.len());
    for frame in &samples.frames {
        let from = frame.caller.map_or(&[None][..], |caller| &frames[caller]);
        frames.push(find(from, &frame.place).unwrap_or_default());
    }
    let outside = find(&[None], &outside()).unwrap_or_default();
    let located = samples.counts.iter().flat_map(|(site, &count)| {
        let (found, native) = (site.frame.map_or(&outside, |frame| &frames[frame]), site.native.map(|it| it.inlined));
        found.iter().flatten().map(move |&(node, line)| (node, line, native, count.div_ceil(found.len() as u64)))
    });
    located.collect()
}
