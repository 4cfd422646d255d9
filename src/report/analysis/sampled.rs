//! Ties the sampler's stacks to the call tree.

use crate::profile::samples::{Place, Samples};
use crate::profile::{Cost, Edge, Entry, Label, LabelId, Line, NO_LABEL, NodeId, Profile, RoutineId};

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

/// For each kind of sample whose stack is in the tree: its node and line, its native procedure, and its count.
pub fn sites(profile: &Profile) -> Vec<(NodeId, Line, Option<usize>, u64)> {
    let Some(samples) = &profile.samples else { return Vec::new() };
    let find = |from, place: &Place| {
        let routine = RoutineId(profile.routines.get_index_of(&place.routine)? as u32);
        let label = LabelId(profile.labels.get_index_of(&Label { routine, name: label_of(place).into() })? as u32);
        let entered = |entry| profile.tree.nodes.get_index_of(&Edge { from, label, entry });
        let node = entered(Entry::Call).or_else(|| entered(Entry::Jump))?;
        Some((NodeId(node as u32), Line { label, offset: place.offset }))
    };
    let mut frames: Vec<Option<(NodeId, Line)>> = Vec::with_capacity(samples.frames.len());
    for frame in &samples.frames {
        let from = frame.caller.map_or(Some(None), |caller| frames[caller].map(Some));
        frames.push(from.and_then(|from| find(from, &frame.place)));
    }
    let outside = find(None, &outside());
    let located = samples.counts.iter().filter_map(|(site, &count)| {
        let (node, line) = site.frame.map_or(outside, |frame| frames[frame])?;
        Some((node, line, site.native.map(|native| native.inlined), count))
    });
    located.collect()
}
