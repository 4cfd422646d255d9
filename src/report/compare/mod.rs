//! What changed between two profiles, by label and by line, as plain data.
//!
//! Lines are matched by their code, so an edit that moves them changes nothing here. Lines without code are left out,
//! since a comment at the end of a block or a routine is counted when control reaches it.

mod matching;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::ensure;
use bstr::ByteSlice;
use serde::Serialize;

use super::analysis::Analysis;
use super::show::{self, printable};
use crate::profile::{Line, bump};

/// A label counts for `--fail-over` from one part in this many of the total.
const SIGNIFICANT: u128 = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum By {
    /// Lines run and FOR passes, which do not vary from run to run
    #[default]
    Count,
    /// Self time
    Time,
}

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub by: By,
    pub total: Change,
    /// Those that changed, largest change first, like `lines`.
    pub labels: Vec<LabelChange>,
    pub lines: Vec<LineChange>,
    /// What a reader should know of either profile. Like every text here, they are safe to print.
    pub caveats: Vec<String>,
}

/// Counts, or nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Change {
    pub old: u64,
    pub new: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// In both profiles, with the same code as far as is known.
    Kept,
    Edited,
    New,
    Vanished,
}

#[derive(Clone, Debug, Serialize)]
pub struct LabelChange {
    pub name: String,
    /// Never `Edited`.
    pub status: Status,
    pub change: Change,
}

#[derive(Clone, Debug, Serialize)]
pub struct LineChange {
    /// Its name in the new profile, unless it vanished.
    pub name: String,
    /// Its name in the old profile, if it moved.
    pub old_name: Option<String>,
    pub status: Status,
    pub change: Change,
    /// Its source in the new profile, unless it vanished; empty if that is not known.
    pub source: String,
}

impl Comparison {
    pub fn new(old: &Analysis, new: &Analysis, by: By) -> anyhow::Result<Comparison> {
        let can_compare = by == By::Time || (old.has_counts() && new.has_counts());
        ensure!(can_compare, "a profile of samples alone has no counts; compare it with --by time");
        let mut total = Change::default();
        let mut labels = BTreeMap::<&str, (Change, [bool; 2])>::new();
        let mut lines = Vec::new();
        for pair in matching::pairs(old, new) {
            let change = Change { old: by.amount(old, pair.old), new: by.amount(new, pair.new) };
            if let Some(line) = pair.old {
                let (label, [is_in_old, _]) = labels.entry(&old.label(line.label).name).or_default();
                *is_in_old = true;
                bump(&mut label.old, change.old);
            }
            if let Some(line) = pair.new {
                let (label, [_, is_in_new]) = labels.entry(&new.label(line.label).name).or_default();
                *is_in_new = true;
                bump(&mut label.new, change.new);
            }
            bump(&mut total.old, change.old);
            bump(&mut total.new, change.new);
            if change.size() > 0 {
                lines.extend(LineChange::new(old, new, pair, change));
            }
        }
        let changed = labels.into_iter().filter(|(_, (change, _))| change.size() > 0);
        let mut labels: Vec<_> = changed
            .map(|(name, (change, [old, new]))| LabelChange { name: name.into(), status: Status::of(old, new), change })
            .collect();
        labels.sort_by_key(|label| Reverse(label.change.size()));
        lines.sort_by_key(|line| Reverse(line.change.size()));
        Ok(Comparison { by, total, labels, lines, caveats: caveats(old, new, by) })
    }

    /// What grew by over `percent`, of the total and the labels that have at least 1% of it.
    pub fn regressions(&self, percent: f64) -> Vec<(&str, Change)> {
        let is_significant = |label: &&LabelChange| u128::from(label.change.new) * SIGNIFICANT >= self.total.new.into();
        let labels = self.labels.iter().filter(is_significant).map(|label| (label.name.as_str(), label.change));
        [("the total", self.total)].into_iter().chain(labels).filter(|(_, change)| change.grew_over(percent)).collect()
    }
}

fn caveats(old: &Analysis, new: &Analysis, by: By) -> Vec<String> {
    let mut caveats = Vec::new();
    for (side, analysis) in [("Old", old), ("New", new)] {
        caveats.extend(analysis.merging_caveats().into_iter().map(|caveat| format!("{side}: {caveat}")));
    }
    if by == By::Time && old.profile.run.clock != new.profile.run.clock {
        caveats.push("One profile has the real clock and the other the virtual one.".into());
    }
    caveats
}

impl LineChange {
    fn new(old: &Analysis, new: &Analysis, pair: matching::Pair, change: Change) -> Option<LineChange> {
        let (analysis, line) = pair.new.map(|line| (new, line)).or(pair.old.map(|line| (old, line)))?;
        let name = analysis.line_name(line);
        Some(LineChange {
            old_name: pair.old.map(|line| old.line_name(line)).filter(|old_name| *old_name != name),
            name,
            status: if pair.is_edited { Status::Edited } else { Status::of(pair.old.is_some(), pair.new.is_some()) },
            change,
            source: analysis.source(line).map(|text| printable(text.trim())).unwrap_or_default(),
        })
    }
}

impl By {
    fn amount(self, analysis: &Analysis, line: Option<Line>) -> u64 {
        let Some(row) = line.and_then(|line| analysis.lines().get(&line)) else { return 0 };
        match self {
            By::Count => row.count.saturating_add(analysis.record(row.line).passes()),
            By::Time => analysis.weight(row.own),
        }
    }

    pub fn show(self, amount: u64) -> String {
        if self == By::Count { show::count(amount) } else { show::time(amount) }
    }

    /// `+1,200` or `-3.50 ms`.
    pub fn show_change(self, change: Change) -> String {
        format!("{}{}", if change.new < change.old { '-' } else { '+' }, self.show(change.size()))
    }
}

impl Change {
    pub fn size(self) -> u64 {
        self.new.abs_diff(self.old)
    }

    /// Anything that was nothing has grown by over every percentage.
    fn grew_over(self, percent: f64) -> bool {
        self.new > self.old && 100.0 * self.size() as f64 > percent * self.old as f64
    }

    /// `+12.5%`.
    pub fn show_growth(self) -> String {
        match self {
            Change { old: 0, new: 1.. } => "from 0".into(),
            Change { old, new } => {
                format!("{}{}", if new < old { '-' } else { '+' }, show::percent(show::ratio(self.size(), old)))
            }
        }
    }
}

impl Status {
    fn of(is_in_old: bool, is_in_new: bool) -> Status {
        match (is_in_old, is_in_new) {
            (false, _) => Status::New,
            (_, false) => Status::Vanished,
            _ => Status::Kept,
        }
    }

    /// Empty for `Kept`.
    pub fn name(self) -> &'static str {
        match self {
            Status::Kept => "",
            Status::Edited => "edited",
            Status::New => "new",
            Status::Vanished => "vanished",
        }
    }
}
