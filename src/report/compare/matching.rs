//! Finds which line of the new profile each line of the old one became. Every line with code is in exactly one pair.
//!
//! Within a routine: each label's code is compared with that of the label of the same name; code that is left over is
//! looked for elsewhere in the routine; and what still stands in the same place was edited. Where either source is not
//! known, lines are matched by name.

use std::collections::{BTreeMap, VecDeque};

use bstr::ByteSlice;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::profile::{Line, Map, RoutineId};
use crate::report::analysis::Analysis;

/// Shorter code, such as `quit`, is too common to show that a line moved to another label.
const SHORTEST_MOVED: usize = 8;
/// How many of the new lines that replaced it a line is compared with, which keeps a rewrite from taking square time.
const EDIT_REACH: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub old: Option<Line>,
    pub new: Option<Line>,
    pub is_edited: bool,
}

#[derive(Clone, Copy)]
struct Code<'a> {
    line: Line,
    /// Without its comment and the blanks around it.
    text: &'a [u8],
}

/// Lines of one label that the comparison could not match, and that stand in the same place.
type Hunk<'a> = [Vec<Option<Code<'a>>>; 2];

pub fn pairs(old: &Analysis, new: &Analysis) -> Vec<Pair> {
    let mut pairs = Vec::new();
    // Two profiles with GT.M's nodes alone were given the same source, which only one of them may have run.
    let trusts_source = old.has_callers() || new.has_callers();
    for routine in old.routines_with_source().into_iter().filter(|_| trusts_source) {
        let same = new.profile.routines.get_full(old.profile.routine_name(routine));
        if let Some((index, ..)) = same.filter(|(.., same)| !same.source.is_empty()) {
            match_routine([code_by_label(old, routine), code_by_label(new, RoutineId(index as u32))], &mut pairs);
        }
    }
    let mut by_name = BTreeMap::<_, [Option<Line>; 2]>::new();
    for (side, (analysis, other)) in [(old, new), (new, old)].into_iter().enumerate() {
        for row in analysis.lines().values() {
            let name = analysis.line_order(row.line);
            let other_has_source = other.profile.routines.get(name.0.0).is_some_and(|it| !it.source.is_empty());
            let is_left = row.number.is_none() || !other_has_source;
            if !trusts_source || is_left && analysis.source_line(row.line).is_none_or(|source| source.has_code) {
                by_name.entry(name).or_default()[side] = Some(row.line);
            }
        }
    }
    pairs.extend(by_name.into_values().map(|[old, new]| Pair { old, new, is_edited: false }));
    pairs
}

fn code_by_label<'a>(analysis: &'a Analysis, routine: RoutineId) -> Map<&'a str, Vec<Code<'a>>> {
    let mut labels = Map::<_, Vec<_>>::default();
    for (_, source) in analysis.numbered_source(routine).filter(|(_, source)| source.has_code) {
        let label = analysis.profile.label(source.line.label).name.as_str();
        labels.entry(label).or_default().push(Code { line: source.line, text: without_comment(&source.text) });
    }
    labels
}

fn without_comment(text: &[u8]) -> &[u8] {
    let mut is_quoted = false;
    let comment = text.iter().position(|&byte| {
        is_quoted ^= byte == b'"';
        byte == b';' && !is_quoted
    });
    text[..comment.unwrap_or(text.len())].trim()
}

fn match_routine([old, mut new]: [Map<&str, Vec<Code>>; 2], pairs: &mut Vec<Pair>) {
    let mut hunks = Vec::new();
    for (label, old) in old {
        match_label(&old, &new.get_mut(label).map(std::mem::take).unwrap_or_default(), pairs, &mut hunks);
    }
    new.values().for_each(|new| match_label(&[], new, pairs, &mut hunks));
    match_moved(&mut hunks, pairs);
    hunks.into_iter().for_each(|hunk| match_edited(hunk, pairs));
}

fn match_label<'a>(old: &[Code<'a>], new: &[Code<'a>], pairs: &mut Vec<Pair>, hunks: &mut Vec<Hunk<'a>>) {
    let [old_texts, new_texts] = [old, new].map(|lines| lines.iter().map(|code| code.text).collect::<Vec<_>>());
    for step in capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
        let (old, new) = (&old[step.old_range()], &new[step.new_range()]);
        match step {
            DiffOp::Equal { .. } => pairs.extend(old.iter().zip(new).map(|(old, new)| Pair::of(old, new))),
            _ => hunks.push([old, new].map(|lines| lines.iter().copied().map(Some).collect())),
        }
    }
}

fn match_moved(hunks: &mut [Hunk], pairs: &mut Vec<Pair>) {
    let mut arrived = Map::<_, VecDeque<_>>::default();
    for (hunk, [_, new]) in hunks.iter().enumerate() {
        for (index, code) in new.iter().flatten().enumerate() {
            arrived.entry(code.text).or_default().push_back((hunk, index));
        }
    }
    for hunk in 0..hunks.len() {
        for index in 0..hunks[hunk][0].len() {
            let Some(old) = hunks[hunk][0][index].filter(|code| code.text.len() >= SHORTEST_MOVED) else { continue };
            let place = arrived.get_mut(old.text).and_then(VecDeque::pop_front);
            if let Some(new) = place.and_then(|(hunk, index)| hunks[hunk][1][index].take()) {
                hunks[hunk][0][index] = None;
                pairs.push(Pair::of(&old, &new));
            }
        }
    }
}

fn match_edited(hunk: Hunk, pairs: &mut Vec<Pair>) {
    let [old, new] = hunk.map(|lines| lines.into_iter().flatten().collect::<Vec<_>>());
    let is_one_for_one = old.len() == 1 && new.len() == 1;
    let added = |code: &Code| Pair { old: None, new: Some(code.line), is_edited: false };
    let mut rest = &new[..];
    for old in &old {
        match rest.iter().take(EDIT_REACH).position(|new| is_one_for_one || is_similar(old.text, new.text)) {
            Some(index) => {
                pairs.extend(rest[..index].iter().map(added));
                pairs.push(Pair::of(old, &rest[index]));
                rest = &rest[index + 1..];
            }
            None => pairs.push(Pair { old: Some(old.line), new: None, is_edited: false }),
        }
    }
    pairs.extend(rest.iter().map(added));
}

/// Whether most of the two lines is the same, going by their first 256 bytes.
fn is_similar(old: &[u8], new: &[u8]) -> bool {
    let [old, new] = [old, new].map(|text| &text[..text.len().min(256)]);
    similar::diff_ratio(&capture_diff_slices(Algorithm::Myers, old, new), old.len(), new.len()) > 0.6
}

impl Pair {
    fn of(old: &Code, new: &Code) -> Pair {
        Pair { old: Some(old.line), new: Some(new.line), is_edited: old.text != new.text }
    }
}
