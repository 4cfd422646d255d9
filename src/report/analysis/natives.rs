//! The sampler's counts by native module and by M line. Groups and their procedures go by count, and ties by name.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::profile::samples::{Place, Procedure, Samples, Site};
use crate::profile::{bump, total};

/// A module or an M line, and the samples of each procedure in it. Its names are not safe to print.
pub struct Group<K> {
    pub key: K,
    pub count: u64,
    pub procedures: Vec<(String, u64)>,
}

#[derive(Clone, Copy)]
pub struct Grouping<'a> {
    pub samples: &'a Samples,
    /// Whether inlined code counts under the symbol that encloses it.
    pub enclosing: bool,
}

impl<'a> Grouping<'a> {
    /// These and `waiting` add up to all the samples.
    pub fn modules(self) -> Vec<Group<&'a str>> {
        self.groups(|_, procedure| procedure.map(|it| (it.module.as_str(), it.name.clone())))
    }

    pub fn waiting(self) -> u64 {
        total(self.samples.counts.iter().filter(|(site, _)| site.native.is_none()).map(|(_, &count)| count))
    }

    /// Each key is a line's name and the line, unless none was running.
    pub fn lines(self) -> Vec<Group<(String, Option<&'a Place>)>> {
        self.groups(|site, procedure| {
            let row = match procedure {
                None => Samples::WAITING.into(),
                Some(Procedure { name, .. }) if name.contains("::") => name.clone(),
                Some(Procedure { name, module }) => format!("{name} in {module}"),
            };
            let line = self.samples.line(site);
            Some(((line.map_or("[outside M code]".into(), Place::to_string), line), row))
        })
    }

    /// `classify` gives the group and the row of a site, whose procedure is `None` for waiting.
    fn groups<K: Ord>(self, classify: impl Fn(&Site, Option<&'a Procedure>) -> Option<(K, String)>) -> Vec<Group<K>> {
        let mut counts = BTreeMap::<K, BTreeMap<String, u64>>::new();
        for (site, &count) in &self.samples.counts {
            let index = site.native.map(|it| if self.enclosing { it.enclosing } else { it.inlined });
            if let Some((key, row)) = classify(site, index.map(|index| &self.samples.procedures[index])) {
                bump(counts.entry(key).or_default().entry(row).or_default(), count);
            }
        }
        let mut groups: Vec<_> = counts
            .into_iter()
            .map(|(key, rows)| Group { key, count: total(rows.values().copied()), procedures: Vec::from_iter(rows) })
            .collect();
        groups.iter_mut().for_each(|group| group.procedures.sort_by_key(|&(_, count)| Reverse(count)));
        groups.sort_by_key(|group| Reverse(group.count));
        groups
    }
}
