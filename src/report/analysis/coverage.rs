//! How much of each routine's source ran.

use std::ops::AddAssign;

use serde::Serialize;

use super::Analysis;
use crate::profile::{Branch, LabelId, Map, RoutineId, SourceLine};

/// How many of some things were reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ratio {
    pub hit: usize,
    pub found: usize,
}

/// One routine's coverage. Only lines with code count, and only labels that own some.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// Each line's number and count.
    pub lines: Vec<(usize, u64)>,
    /// Each label, the number of its first line, and how often it was entered.
    pub labels: Vec<(LabelId, usize, u64)>,
    /// Each condition's line number, its position in the line from 0, and its outcomes.
    pub branches: Vec<(usize, usize, Branch)>,
}

impl Analysis<'_> {
    /// The routines whose source is known, and then the others that ran.
    pub fn routines(&self) -> Vec<RoutineId> {
        [self.routines_with_source(), self.routines_without_source()].concat()
    }

    /// The routines whose source is known, by name.
    pub fn routines_with_source(&self) -> Vec<RoutineId> {
        let all = (0..self.profile.routines.len() as u32).map(RoutineId);
        let mut ids: Vec<_> = all.filter(|&id| !self.profile.routine(id).source.is_empty()).collect();
        ids.sort_by_key(|&id| self.profile.routine_name(id));
        ids
    }

    /// The routines that ran and whose source is not known, by name.
    pub fn routines_without_source(&self) -> Vec<RoutineId> {
        let mut ids: Vec<_> = self.labels().iter().map(|row| self.profile.label(row.id).routine).collect();
        ids.retain(|&id| self.profile.routine(id).source.is_empty() && !self.profile.routine_name(id).is_empty());
        ids.sort_by_key(|&id| self.profile.routine_name(id));
        ids.dedup();
        ids
    }

    /// A routine's lines with their numbers, except those that a repeated label leaves with no name of their own.
    pub fn numbered_source(&self, routine: RoutineId) -> impl Iterator<Item = (usize, &SourceLine)> {
        let numbered = (1..).zip(&self.profile.routine(routine).source);
        numbered.filter(|&(number, source)| self.number(source.line) == Some(number))
    }

    pub fn coverage(&self, routine: RoutineId) -> Coverage {
        let mut coverage = Coverage::default();
        let mut labels = Map::default();
        for (number, source) in self.numbered_source(routine).filter(|(_, source)| source.has_code) {
            let record = self.record(source.line);
            coverage.lines.push((number, record.tally.count));
            // GT.M's nodes count no entry by GOTO, but the first line that ran shows how many there were.
            let entries = labels.entry(source.line.label).or_insert(self.label(source.line.label).entries());
            if *entries == 0 {
                *entries = record.tally.count;
            }
            for position in 0..record.branches.len().max(source.branches as usize) {
                coverage.branches.push((number, position, record.branches.get(position).copied().unwrap_or_default()));
            }
        }
        let numbered = |(label, entries)| (label, self.first_number(label).unwrap_or(1), entries);
        coverage.labels = labels.into_iter().map(numbered).collect();
        coverage
    }
}

impl Coverage {
    pub fn line_ratio(&self) -> Ratio {
        Ratio::of(self.lines.iter().map(|&(_, count)| count))
    }

    pub fn label_ratio(&self) -> Ratio {
        Ratio::of(self.labels.iter().map(|&(.., entries)| entries))
    }

    /// Each condition has two outcomes to reach.
    pub fn branch_ratio(&self) -> Ratio {
        Ratio::of(self.branches.iter().flat_map(|(.., branch)| [branch.taken, branch.skipped]))
    }
}

impl Ratio {
    fn of(counts: impl Iterator<Item = u64>) -> Ratio {
        let mut ratio = Ratio::default();
        counts.for_each(|count| ratio += Ratio { hit: usize::from(count > 0), found: 1 });
        ratio
    }
}

impl AddAssign for Ratio {
    fn add_assign(&mut self, other: Ratio) {
        (self.hit, self.found) = (self.hit + other.hit, self.found + other.found);
    }
}
