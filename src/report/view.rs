//! What the reader asked to see of a profile.

use glob::Pattern;

use super::Screen;
use crate::profile::{LabelId, Profile};

#[derive(Clone, Debug, Default)]
pub struct View {
    pub filter: Filter,
    pub sort: Sort,
    /// The most rows in a table, or frames in the tree, in place of each one's default.
    pub limit: Option<usize>,
    pub screen: Screen,
    pub samples: super::samples::Options,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Sort {
    /// Time in the label or line itself
    #[default]
    #[value(name = "self")]
    Own,
    /// Time with all that it called
    Inclusive,
    /// A label's calls, a line's count
    #[value(alias = "count")]
    Calls,
    /// References to globals
    Globals,
    /// Routine, then label
    Name,
}

/// A label is wanted if it matches one of the routine patterns and one of the label patterns. No patterns match all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub routines: Vec<Pattern>,
    /// Each may match `label` or `label^routine`.
    pub labels: Vec<Pattern>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.routines.is_empty() && self.labels.is_empty()
    }

    pub fn wants_routine(&self, name: &str) -> bool {
        self.routines.is_empty() || self.routines.iter().any(|pattern| pattern.matches(name))
    }

    pub fn wants(&self, profile: &Profile, id: LabelId) -> bool {
        let (routine, label) = profile.label_order(id);
        let matches = |pattern: &Pattern| pattern.matches(label) || pattern.matches(&profile.label_name(id));
        self.wants_routine(routine) && (self.labels.is_empty() || self.labels.iter().any(matches))
    }
}
