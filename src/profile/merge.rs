//! Adding profiles together. It takes time in proportion to the profile that is added, not to the sum so far.

use std::borrow::Cow;
use std::ops::AddAssign;

use super::{Clock, Edge, LabelId, Line, LineRecord, NodeId, Profile, Recursion, RoutineId, Run, SourceLine};
use super::{Tree, WaitSite, bump};

/// The sum's id for each label of the profile that is added.
struct Renumbering(Vec<LabelId>);

impl Renumbering {
    fn line(&self, line: Line) -> Line {
        Line { label: self.0[line.label.index()], ..line }
    }
}

impl Profile {
    /// Adds `other`. Lines are matched by name, and a routine keeps the first source that was seen.
    pub fn merge(&mut self, other: &Profile) {
        let other_tree = self.align_trees(other);
        if self.is_traced() != other.is_traced() {
            self.caveats.insert("Some of the profiles have samples alone, which the traced times leave out.".into());
        }
        if self.run.clock != other.run.clock {
            self.caveats.insert("Times of the real and the virtual clock are mixed.".into());
        }
        self.run.merge(&other.run);
        let routines: Vec<_> = other.routines.keys().map(|name| self.intern_routine(name)).collect();
        let mut ids = Renumbering(Vec::with_capacity(other.labels.len()));
        for (label, &tally) in &other.labels {
            let id = self.intern_label(routines[label.routine.0 as usize], &label.name);
            *self.label_mut(id) += tally;
            ids.0.push(id);
        }
        self.merge_sources(other, &routines, &ids);
        for (&line, record) in &other.lines {
            self.line_mut(ids.line(line)).merge(record);
        }
        self.tree.merge(&other_tree, &ids);
        if let Some(samples) = &other.samples {
            self.samples.get_or_insert_default().merge(samples);
        }
        self.marks.extend_from_slice(&other.marks);
        self.caveats.extend(other.caveats.iter().cloned());
        self.added += other.added + 1;
    }

    /// A tree must hold all of the time, so if only one of the two has a tree, the other gets a flat one.
    fn align_trees<'p>(&mut self, other: &'p Profile) -> Cow<'p, Tree> {
        let mut other_tree = Cow::Borrowed(&other.tree);
        match (self.tree.nodes.is_empty(), other.tree.nodes.is_empty()) {
            (true, false) if self.is_traced() => self.tree = Tree::flat(self),
            (false, true) if other.is_traced() => other_tree = Cow::Owned(Tree::flat(other)),
            _ => return other_tree,
        }
        self.caveats.insert("Some of the profiles have no call tree, so their time is in no caller.".into());
        other_tree
    }

    fn merge_sources(&mut self, other: &Profile, routines: &[RoutineId], ids: &Renumbering) {
        for ((name, theirs), &id) in other.routines.iter().zip(routines).filter(|((_, it), _)| !it.source.is_empty()) {
            let ours = self.routine_mut(id);
            if ours.source.is_empty() {
                ours.path.clone_from(&theirs.path);
                ours.source =
                    theirs.source.iter().map(|it| SourceLine { line: ids.line(it.line), ..it.clone() }).collect();
            } else if !ours.source.iter().map(|it| &it.text).eq(theirs.source.iter().map(|it| &it.text)) {
                self.caveats.insert(format!("The source of {name} differs between the profiles; the first is shown."));
            }
        }
    }
}

impl Run {
    fn merge(&mut self, other: &Run) {
        if self.clock != other.clock {
            self.clock = Clock::Real;
        }
        if self.command.is_empty() {
            self.command.clone_from(&other.command);
        }
        self.date = self.date.take().into_iter().chain(other.date.clone()).min();
        self.pid = None;
        self.process += other.process;
        self.children += other.children;
        bump(&mut self.overhead, other.overhead);
    }
}

impl LineRecord {
    fn merge(&mut self, other: &LineRecord) {
        self.tally += other.tally;
        add_by_position(&mut self.loops, &other.loops, bump);
        add_by_position(&mut self.branches, &other.branches, AddAssign::add_assign);
        for (name, &references) in &other.globals {
            *self.globals.entry(name.clone()).or_default() += references;
        }
        for (text, &count) in &other.texts {
            bump(self.texts.entry(text.clone()).or_default(), count);
        }
    }
}

fn add_by_position<T: Copy + Default>(sums: &mut Vec<T>, more: &[T], add: impl Fn(&mut T, T)) {
    sums.resize(sums.len().max(more.len()), T::default());
    sums.iter_mut().zip(more).for_each(|(sum, &more)| add(sum, more));
}

impl Tree {
    fn merge(&mut self, other: &Tree, ids: &Renumbering) {
        let mut nodes: Vec<NodeId> = Vec::with_capacity(other.nodes.len());
        for (edge, node) in &other.nodes {
            let from = edge.from.map(|(parent, site)| (nodes[parent.index()], ids.line(site)));
            let (id, sum) = self.intern(Edge { from, label: ids.0[edge.label.index()], entry: edge.entry });
            bump(&mut sum.calls, node.calls);
            sum.add_lines(node.lines.iter().map(|&(line, cost)| (ids.line(line), cost)));
            nodes.push(id);
        }
        for (&Recursion { from, site, to, entry }, &calls) in &other.recursions {
            let recursion = Recursion { from: nodes[from.index()], site: ids.line(site), to: nodes[to.index()], entry };
            bump(self.recursions.entry(recursion).or_default(), calls);
        }
        for (&WaitSite { node, line, kind }, &tally) in &other.waits {
            *self.waits.entry(WaitSite { node: nodes[node.index()], line: ids.line(line), kind }).or_default() += tally;
        }
    }
}
