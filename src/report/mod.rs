//! A `Profile` as text, pictures and other tools' files. `analysis` and `compare` work out the numbers, and each of
//! the other modules lays them out in one format. Nothing here sees the VM or the store.

pub mod analysis;
mod callgrind;
mod chrome;
pub mod compare;
mod encode;
mod flamegraph;
mod folded;
pub mod html;
mod json;
mod lcov;
mod pprof;
pub mod samples;
pub mod show;
mod speedscope;
#[cfg(test)]
mod tests;
mod text;
mod view;

use std::io::{self, Write};

use anyhow::ensure;

use crate::profile::Profile;
use analysis::{Analysis, DEEPEST_LISTED, Measure, Natives};
pub use text::{Screen, annotate, calls, diff, summary};
pub use view::{Filter, Sort, View};

/// Writes a profile as `mvm report --format` does. It fails if the format needs what the profile lacks, such as samples.
pub fn report(profile: &Profile, format: Format, out: &mut dyn Write) -> anyhow::Result<()> {
    let (analysis, view) = (Analysis::new(profile, Measure::default()), View::default());
    format.check(&analysis, &view)?;
    Ok(format.write(&analysis, &view, out)?)
}

/// The kinds of report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Labels by self time, hot lines, loops, waits, globals, and any samples
    #[default]
    Text,
    /// The call tree
    Tree,
    /// The native modules and procedures that were sampled, and then the M lines above them
    Samples,
    /// One page for a browser, with a flame graph, tables and annotated source; it works offline
    Html,
    /// A flame graph, as SVG
    Flamegraph,
    /// For KCachegrind and callgrind_annotate
    Callgrind,
    /// For pprof, Pyroscope and Parca
    Pprof,
    /// Folded stacks, for flame graph tools
    Folded,
    /// For speedscope
    Speedscope,
    /// Trace events, for Perfetto and the Firefox Profiler
    Chrome,
    /// Coverage of lines, labels and branches, for genhtml
    Lcov,
    /// Everything, for scripts
    Json,
}

impl Format {
    /// Refuses what the format cannot do, so that nothing is written and no option is silently ignored.
    pub(crate) fn check(self, analysis: &Analysis, view: &View) -> anyhow::Result<()> {
        use Format::*;
        let filters_labels = matches!(self, Text | Tree | Flamegraph | Folded | Speedscope | Chrome);
        ensure!(filters_labels || view.filter.labels.is_empty(), "this format cannot be filtered by label");
        ensure!(filters_labels || self == Lcov || view.filter.is_empty(), "this format cannot be filtered by routine");
        ensure!(matches!(self, Text | Tree) || view.limit.is_none(), "only the text and tree formats take a limit");
        ensure!(self == Text || view.sort == Sort::default(), "only the text format can be sorted");
        let has_samples = analysis.profile.samples.is_some();
        let has_switches = view.samples != samples::Options::default();
        ensure!(matches!(self, Text | Samples) || !has_switches, "only the text and samples formats take that switch");
        ensure!(has_samples || self != Samples && !has_switches, "this profile has no samples; run with --sample");
        let is_wanted = |row: &&analysis::LabelRow| view.filter.wants(&analysis.profile, row.id);
        ensure!(
            view.filter.is_empty() || analysis.labels().iter().any(is_wanted),
            "no label that ran matches the filter"
        );
        if self == Lcov {
            ensure!(analysis.has_counts(), "coverage needs a trace, and this profile has only samples");
            let has_file = analysis.profile.routines.values().any(|routine| !routine.path.is_empty());
            ensure!(has_file, "coverage needs the routines' files: name their folder with -r");
        }
        Ok(())
    }

    /// What to say on standard error, because the format itself has no place for it.
    pub(crate) fn remarks(self, analysis: &Analysis) -> Vec<String> {
        use Format::*;
        let mut remarks =
            if matches!(self, Folded | Speedscope | Chrome | Lcov) { analysis.merging_caveats() } else { Vec::new() };
        if matches!(self, Folded | Speedscope | Pprof) && analysis.depth() > DEEPEST_LISTED {
            remarks
                .push(format!("Stacks are cut to {DEEPEST_LISTED} frames; the json and callgrind formats keep all."));
        }
        if matches!(self, Lcov | Callgrind | Pprof) {
            let unknown = analysis.routines_without_source().into_iter();
            let names = unknown.map(|id| show::printable(analysis.profile.routine_name(id)));
            remarks.extend(names.map(|name| format!("The source of {name} is not known; name its folder with -r.")));
        }
        remarks
    }

    pub(crate) fn write(self, analysis: &Analysis, view: &View, out: &mut dyn Write) -> io::Result<()> {
        let stacks = |natives| analysis.stacks(natives, |label| view.filter.wants(&analysis.profile, label));
        match self {
            Format::Text => text::overview(analysis, view, out),
            Format::Tree => text::tree(analysis, &stacks(Natives::Hidden), view, out),
            Format::Samples => samples::write(analysis, view, out),
            Format::Html => html::write(analysis, None, out),
            Format::Flamegraph => flamegraph::write(analysis, &stacks(Natives::Shown), out),
            Format::Callgrind => callgrind::write(analysis, out),
            Format::Pprof => pprof::write(analysis, out),
            Format::Folded => folded::write(analysis, &stacks(Natives::Shown), out),
            Format::Speedscope => speedscope::write(analysis, &stacks(Natives::Shown), out),
            Format::Chrome => chrome::write(analysis, &stacks(Natives::Shown), out),
            Format::Lcov => lcov::write(analysis, &view.filter, out),
            Format::Json => json::write(analysis, out),
        }
    }
}
