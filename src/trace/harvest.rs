//! Turns a tracer's counters into a `Profile`. The tracer is left as it was, so a failed stop loses nothing.

use std::path::Path;

use super::Tracer;
use super::timeline::{Position, Timeline};
use super::tree::{NodeIndex, OUTSIDE};
use crate::compile::Routine;
use crate::compile::op::LineId;
use crate::profile::samples::Place;
use crate::profile::{
    self, Branch, Clock, Cost, Edge, Entry, Line, Map, NO_LABEL, NodeId, Profile, Recursion, SourceLine, WaitSite,
};
use crate::vm::Program;

/// A line as M names it.
pub fn place(program: &Program, line: LineId) -> Place {
    let (routine, index) = program.locate(line);
    let (label, offset) = routine.label_and_offset(index);
    Place { routine: routine.name.clone(), label: label.unwrap_or(NO_LABEL).to_owned(), offset: offset as u32 }
}

/// Gives the profile the source of each routine that `is_wanted`. The result is its `Line` for each of their lines.
pub fn add_sources(
    profile: &mut Profile,
    program: &Program,
    is_wanted: impl Fn(&Routine) -> bool,
) -> Vec<Option<Line>> {
    let mut lines = vec![None; program.numbering().lines as usize];
    for routine in program.routines().iter().filter(|routine| is_wanted(routine)) {
        let (id, mut source) = (profile.intern_routine(&routine.name), Vec::<SourceLine>::new());
        for (index, info) in routine.lines.iter().enumerate() {
            let (name, offset) = routine.label_and_offset(index);
            let above = source.last().filter(|_| offset > 0).map(|above| above.line.label);
            let label = above.unwrap_or_else(|| profile.intern_label(id, name.unwrap_or(NO_LABEL)));
            let (text, line) = (routine.source.line(index).into(), Line { label, offset: offset as u32 });
            source.push(SourceLine { text, line, has_code: info.has_code, branches: info.branches.len() as u32 });
            lines[routine.first_line as usize + index] = Some(line);
        }
        let path = routine.path.as_deref().and_then(|path| match profile.run.clock {
            Clock::Real => Some(path),
            Clock::Virtual => path.file_name().map(Path::new),
        });
        let path = path.map(|path| path.display().to_string()).unwrap_or_default();
        *profile.routine_mut(id) = profile::Routine { path, source };
    }
    lines
}

impl Tracer {
    /// What has been counted up to now, while `line` is running; `None` if that is nothing.
    pub fn harvest(&mut self, program: &Program, line: LineId) -> Option<Profile> {
        self.charge(line, Timeline::after_waits);
        if !self.has_counted {
            return None;
        }
        let mut profile = Profile::default();
        profile.run.clock = self.timeline.clock();
        let mut costs = self.timeline.costs.clone();
        if profile.run.clock == Clock::Real {
            profile.run.overhead = self.timeline.cost_of_ticks() + self.correct(program, &mut costs);
        }

        let mut ran = vec![false; program.routines().len()];
        let counted = (0..).zip(&self.lines).filter(|(_, line)| line.count > 0).map(|(id, _)| id);
        let standing = self.tree.nodes[1..].iter().map(|node| node.label);
        counted.chain(standing).for_each(|line| ran[program.routine_number(line)] = true);
        let lines = add_sources(&mut profile, program, |routine| ran[program.routine_number(routine.first_line)]);

        self.add_lines(&mut profile, program, &lines, &costs);
        self.add_labels(&mut profile, &lines, &costs);
        self.add_tree(&mut profile, &lines, &costs);
        Some(profile)
    }

    fn add_lines(&self, profile: &mut Profile, program: &Program, lines: &[Option<Line>], costs: &Map<Position, Cost>) {
        for (id, (counter, details)) in self.lines.iter().zip(&self.details).enumerate() {
            let Some(line) = lines[id].filter(|_| counter.count > 0 || !details.is_empty()) else { continue };
            let (record, (routine, index)) = (profile.line_mut(line), program.locate(id as LineId));
            record.tally.count += counter.count;
            details.add_to(record, &self.passes);
            let branches = routine.lines[index].branches.clone();
            record.branches.resize(record.branches.len().max(branches.len()), Branch::default());
            for (branch, id) in record.branches.iter_mut().zip(branches) {
                let [skipped, taken] = self.branches[id as usize];
                *branch += Branch { taken, skipped };
            }
        }
        for (position, cost) in costs {
            let record = lines[position.line as usize].and_then(|line| profile.lines.get_mut(&line));
            if let Some(record) = record.filter(|record| record.tally.count > 0) {
                record.tally.cost += *cost;
            }
        }
    }

    /// GT.M's label nodes: each call that has ended, with all the time from its entry to its end but its callees'.
    fn add_labels(&self, profile: &mut Profile, lines: &[Option<Line>], costs: &Map<Position, Cost>) {
        let label = |node: NodeIndex| Some(lines[self.tree.call_name(node)? as usize]?.label);
        let is_call = |&(node, _): &(NodeIndex, u64)| self.tree.nodes[node as usize].entry == Entry::Call;
        let inherited =
            (0..).zip(&self.tree.nodes).filter(|(_, node)| node.inherited.is_some()).map(|(node, _)| (node, 1));
        for (node, count) in self.tree.edges.values().copied().filter(is_call).chain(inherited) {
            if let Some(label) = label(node) {
                profile.label_mut(label).count += count;
            }
        }
        for (position, cost) in costs {
            if let Some(label) = label(position.node) {
                profile.label_mut(label).cost += *cost;
            }
        }
        for open in &self.calls[self.inherited..] {
            if let Some(label) = label(open.base) {
                let tally = profile.label_mut(label);
                tally.count -= 1;
                let share = if tally.count == 0 { 1.0 } else { open.own as f64 / tally.cost.elapsed.max(1) as f64 };
                tally.cost = tally.cost - tally.cost.scaled(share);
            }
        }
    }

    fn add_tree(&self, profile: &mut Profile, lines: &[Option<Line>], costs: &Map<Position, Cost>) {
        let tree = &mut profile.tree;
        let mut ids: Vec<Option<NodeId>> = Vec::with_capacity(self.tree.nodes.len());
        let at = |ids: &[Option<NodeId>], node: NodeIndex, line: LineId| ids[node as usize].zip(lines[line as usize]);
        ids.push(None);
        for node in &self.tree.nodes[1..] {
            let from = at(&ids, node.parent, node.site);
            ids.push(
                lines[node.label as usize]
                    .map(|line| tree.intern(Edge { from, label: line.label, entry: node.entry }).0),
            );
        }
        for (edge, &(index, count)) in &self.tree.edges {
            let (node, Some(to)) = (&self.tree.nodes[index as usize], ids[index as usize]) else { continue };
            match at(&ids, edge.from(), edge.site()) {
                Some((from, site)) if node.parent != edge.from() && edge.from() != OUTSIDE => {
                    *tree.recursions.entry(Recursion { from, site, to, entry: Entry::Call }).or_default() += count;
                }
                _ => tree.nodes[to.index()].calls += count,
            }
        }
        tree.recursions.sort_by_cached_key(|recursion, _| (recursion.from, recursion.site, recursion.to));
        for (position, &cost) in costs {
            if let Some((node, line)) = at(&ids, position.node, position.line) {
                tree.nodes[node.index()].lines.push((line, cost));
            }
        }
        tree.nodes.values_mut().for_each(|node| node.add_lines([]));
        for (&(position, kind), &tally) in &self.timeline.waits {
            if let Some((node, line)) = at(&ids, position.node, position.line) {
                *tree.waits.entry(WaitSite { node, line, kind }).or_default() += tally;
            }
        }
        if self.tree.is_full() {
            profile.caveats.insert("The call tree filled up, so some calls are shown without their callers.".into());
        }
    }
}
