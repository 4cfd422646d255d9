//! The sampler's counts, as the page reads them.

use serde::Serialize;

use crate::profile::samples::Samples;
use crate::report::analysis::{Group, Grouping};
use crate::report::show::printable;

#[derive(Serialize)]
pub struct Sampling {
    total: u64,
    waiting: u64,
    lost: u64,
    rate: u32,
    modules: Vec<GroupItem>,
    lines: Vec<GroupItem>,
}

#[derive(Serialize)]
struct GroupItem {
    name: String,
    count: u64,
    procedures: Vec<(String, u64)>,
}

impl Sampling {
    pub fn new(samples: &Samples) -> Sampling {
        let grouping = Grouping { samples, enclosing: false };
        Sampling {
            total: samples.total(),
            waiting: grouping.waiting(),
            lost: samples.lost,
            rate: samples.rate,
            modules: grouping.modules().iter().map(|group| GroupItem::new(group.key, group)).collect(),
            lines: grouping.lines().iter().map(|group| GroupItem::new(&group.key.0, group)).collect(),
        }
    }
}

impl GroupItem {
    fn new<K>(name: &str, group: &Group<K>) -> GroupItem {
        let procedures = group.procedures.iter().map(|(name, count)| (printable(name), *count)).collect();
        GroupItem { name: printable(name), count: group.count, procedures }
    }
}
