//! Callers and callees, by call site.

use std::cmp::Reverse;

use super::Analysis;
use super::walk::Step;
use crate::profile::{Cost, Entry, LabelId, Line, Map, bump};

/// All the calls, or all the jumps, from one line to one label. Without recursion its two costs are equal.
#[derive(Clone, Debug)]
pub struct Call {
    pub site: Line,
    pub callee: LabelId,
    pub entry: Entry,
    pub count: u64,
    /// Its part of the callee's inclusive time: nothing while the callee was already on the stack.
    pub in_callee: Cost,
    /// Its part of the caller's inclusive time: without the time after the caller was entered again.
    pub in_caller: Cost,
}

pub struct Calls {
    /// By site, and then by callee.
    all: Vec<Call>,
    by_callee: Map<LabelId, Vec<usize>>,
    by_caller: Map<LabelId, Vec<usize>>,
    by_site: Map<Line, Vec<usize>>,
}

impl Analysis<'_> {
    pub fn calls(&self) -> &Calls {
        self.calls.get_or_init(|| {
            let mut all: Vec<_> = self.gather_calls().into_values().collect();
            all.sort_by_key(|call| (self.line_order(call.site), self.profile.label_order(call.callee), call.entry));
            let mut calls =
                Calls { all, by_callee: Map::default(), by_caller: Map::default(), by_site: Map::default() };
            for (index, call) in calls.all.iter().enumerate() {
                calls.by_callee.entry(call.callee).or_default().push(index);
                calls.by_caller.entry(call.site.label).or_default().push(index);
                calls.by_site.entry(call.site).or_default().push(index);
            }
            for indexes in calls.by_callee.values_mut() {
                indexes.sort_by_key(|&index| Reverse(self.weight(calls.all[index].in_callee)));
            }
            for indexes in calls.by_caller.values_mut() {
                indexes.sort_by_key(|&index| Reverse(self.weight(calls.all[index].in_caller)));
            }
            calls
        })
    }

    /// How often a label began a stack, and the part of its inclusive time that no caller therefore has.
    pub fn as_root(&self, label: LabelId) -> Option<(u64, Cost)> {
        let (index, _, node) = self.profile.tree.nodes.get_full(&crate::profile::Edge::root(label))?;
        Some((node.calls, self.subtrees[index]))
    }

    fn gather_calls(&self) -> Map<(Line, LabelId, Entry), Call> {
        let tree = &self.profile.tree;
        let mut in_caller = self.subtrees.clone();
        for (id, ..) in tree.iter() {
            if let Step::Again { through } = self.walk.step(id) {
                in_caller[through.index()] = in_caller[through.index()] - self.subtree(id);
            }
        }
        let mut calls = Map::<_, Call>::default();
        let mut add = |site, callee, entry, count, in_callee, in_caller| {
            let nothing = Cost::default();
            let blank = Call { site, callee, entry, count: 0, in_callee: nothing, in_caller: nothing };
            let call = calls.entry((site, callee, entry)).or_insert(blank);
            bump(&mut call.count, count);
            call.in_callee += in_callee;
            call.in_caller += in_caller;
        };
        for (id, edge, node) in tree.iter() {
            if let Some((_, site)) = edge.from {
                let in_callee = if self.walk.step(id) == Step::First { self.subtree(id) } else { Cost::default() };
                add(site, edge.label, edge.entry, node.calls, in_callee, in_caller[id.index()]);
            }
        }
        for (recursion, &count) in &tree.recursions {
            let callee = tree.edge(recursion.to).label;
            add(recursion.site, callee, recursion.entry, count, Cost::default(), Cost::default());
        }
        calls
    }
}

impl Calls {
    pub fn all(&self) -> &[Call] {
        &self.all
    }

    /// The calls into a label, dearest first.
    pub fn callers(&self, label: LabelId) -> impl Iterator<Item = &Call> {
        self.pick(self.by_callee.get(&label))
    }

    /// The calls out of a label, dearest first.
    pub fn callees(&self, label: LabelId) -> impl Iterator<Item = &Call> {
        self.pick(self.by_caller.get(&label))
    }

    /// The calls that one line makes.
    pub fn at(&self, site: Line) -> impl Iterator<Item = &Call> {
        self.pick(self.by_site.get(&site))
    }

    fn pick<'c>(&'c self, indexes: Option<&'c Vec<usize>>) -> impl Iterator<Item = &'c Call> {
        indexes.into_iter().flatten().map(|&index| &self.all[index])
    }
}
