//! The call tree by label, with call sites merged and built-in work as leaves: what a flame graph shows.

use std::cmp::Reverse;

use super::{Analysis, Builtin};
use crate::profile::{Cost, Entry, LabelId, Map, bump};
use crate::report::show::printable;

/// The most frames in a stack of a format that spells each one out, and so grows with the square of their depth.
pub const DEEPEST_LISTED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Label(LabelId),
    Builtin(Builtin),
}

/// Whether sampled native procedures get frames, or their time stays with their label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Natives {
    Shown,
    Hidden,
}

#[derive(Clone, Debug)]
pub struct Frame {
    /// An index of `Stacks::names`.
    pub name: usize,
    pub subject: Subject,
    /// An index of `Stacks::frames`.
    pub parent: Option<usize>,
    /// 0 for a root.
    pub depth: usize,
    /// The calls from its parent; for a built-in, its waits or samples.
    pub calls: u64,
    /// The entries from its parent by GOTO or by falling through.
    pub jumps: u64,
    /// The entries from itself or from beneath it, which were folded back into it.
    pub recursions: u64,
    /// Its time outside its children.
    pub own: Cost,
    pub total: Cost,
    /// Where it begins, in nanoseconds of the measure, when frames are laid side by side in their order.
    pub start: u64,
}

pub struct Stacks {
    /// Each frame is followed by all that is beneath it; siblings go by time and then by name.
    pub frames: Vec<Frame>,
    /// Each subject's name, safe to print, in the order of their first frames.
    pub names: Map<Subject, String>,
    pub total: Cost,
}

/// The frames so far, by parent and subject.
#[derive(Default)]
struct Growing(Map<(Option<usize>, Subject), Frame>);

impl Growing {
    fn frame(&mut self, parent: Option<usize>, subject: Subject) -> (usize, &mut Frame) {
        let depth = parent.map_or(0, |parent| self.0[parent].depth + 1);
        let (own, total) = Default::default();
        let blank = Frame { name: 0, subject, parent, depth, calls: 0, jumps: 0, recursions: 0, own, total, start: 0 };
        let entry = self.0.entry((parent, subject));
        (entry.index(), entry.or_insert(blank))
    }
}

impl Analysis<'_> {
    /// The stacks that pass through a label which `wanted` accepts.
    pub fn stacks(&self, natives: Natives, wanted: impl Fn(LabelId) -> bool) -> Stacks {
        let mut frames = self.grow_frames(natives);
        let wanted: Vec<_> = self.profile.label_ids().map(wanted).collect();
        let mut is_kept: Vec<bool> = Vec::with_capacity(frames.len());
        for frame in &mut frames {
            let is_wanted = matches!(frame.subject, Subject::Label(label) if wanted[label.index()]);
            is_kept.push(is_wanted || frame.parent.is_some_and(|parent| is_kept[parent]));
            if is_kept.last() == Some(&false) {
                frame.own = Cost::default();
            }
            frame.total = frame.own;
        }
        for index in (0..frames.len()).rev() {
            if let Frame { parent: Some(parent), total, .. } = frames[index] {
                frames[parent].total += total;
                is_kept[parent] |= is_kept[index];
            }
        }
        self.arrange(&frames, &is_kept)
    }

    /// The frames with their own time, each after its parent.
    fn grow_frames(&self, natives: Natives) -> Vec<Frame> {
        let tree = &self.profile.tree;
        let mut growing = Growing::default();
        let mut frame_of: Vec<usize> = Vec::with_capacity(tree.nodes.len());
        for (id, edge, node) in tree.iter() {
            let parent = edge.from.map(|(parent, _)| frame_of[parent.index()]);
            let (index, frame) = growing.frame(parent, Subject::Label(edge.label));
            bump(if edge.entry == Entry::Call { &mut frame.calls } else { &mut frame.jumps }, node.calls);
            frame_of.push(index);
            for piece in self.pieces(id) {
                match piece.builtin.filter(|it| natives == Natives::Shown || matches!(it, Builtin::Wait(_))) {
                    Some(builtin) => {
                        let (_, leaf) = growing.frame(Some(index), Subject::Builtin(builtin));
                        bump(&mut leaf.calls, piece.count);
                        leaf.own += piece.cost;
                    }
                    None => growing.0[index].own += piece.cost,
                }
            }
        }
        for (recursion, &count) in &tree.recursions {
            bump(&mut growing.0[frame_of[recursion.to.index()]].recursions, count);
        }
        growing.0.into_values().collect()
    }

    fn subject_name(&self, subject: Subject) -> String {
        match subject {
            Subject::Label(label) => self.label(label).name.clone(),
            Subject::Builtin(builtin) => printable(self.builtin_name(builtin)),
        }
    }

    /// Puts the kept frames in the order of `Stacks::frames`.
    fn arrange(&self, frames: &[Frame], is_kept: &[bool]) -> Stacks {
        let mut names = Map::default();
        let mut roots = Vec::new();
        let mut children = vec![Vec::new(); frames.len()];
        for (index, frame) in frames.iter().enumerate().filter(|&(index, _)| is_kept[index]) {
            names.entry(frame.subject).or_insert_with(|| self.subject_name(frame.subject));
            frame.parent.map_or(&mut roots, |parent| &mut children[parent]).push(index);
        }
        let total = roots.iter().map(|&root| frames[root].total).sum();
        let mut stacks = Stacks { frames: Vec::new(), names: Map::default(), total };
        // Each entry is a frame, its parent's new index, and its start.
        let mut pending: Vec<(usize, Option<usize>, u64)> = Vec::new();
        let queue = |pending: &mut Vec<_>, siblings: &mut Vec<usize>, parent, mut start: u64| {
            siblings.sort_by_key(|&it| (Reverse(self.weight(frames[it].total)), &names[&frames[it].subject]));
            let first = pending.len();
            for &sibling in siblings.iter() {
                pending.push((sibling, parent, start));
                bump(&mut start, self.weight(frames[sibling].total));
            }
            pending[first..].reverse();
        };
        queue(&mut pending, &mut roots, None, 0);
        while let Some((index, parent, start)) = pending.pop() {
            queue(&mut pending, &mut children[index], Some(stacks.frames.len()), start);
            let subject = frames[index].subject;
            let entry = stacks.names.entry(subject);
            stacks.frames.push(Frame { name: entry.index(), parent, start, ..frames[index] });
            entry.or_insert_with(|| names[&subject].clone());
        }
        stacks
    }
}

impl Frame {
    /// How often it was entered from its parent, in either way.
    pub fn entries(&self) -> u64 {
        self.calls.saturating_add(self.jumps)
    }
}

impl Stacks {
    /// The frames down to `DEEPEST_LISTED`, each with its own time. The deepest also have all that is beneath them.
    pub fn listed(&self) -> impl Iterator<Item = (&Frame, Cost)> {
        let listed = self.frames.iter().filter(|frame| frame.depth < DEEPEST_LISTED);
        listed.map(|frame| (frame, if frame.depth + 1 == DEEPEST_LISTED { frame.total } else { frame.own }))
    }

    pub fn name(&self, frame: &Frame) -> &str {
        &self.names[frame.name]
    }
}
