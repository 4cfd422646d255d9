//! What the page says of the run as a whole.

use serde::Serialize;

use crate::profile::Clock;
use crate::report::analysis::Analysis;
use crate::report::show::printable;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub title: String,
    date: Option<String>,
    pid: Option<u32>,
    is_virtual: bool,
    measure: &'static str,
    has_counts: bool,
    has_callers: bool,
    /// Whichever of `elapsed` and `cpu` is the measure.
    total: u64,
    elapsed: u64,
    cpu: u64,
    overhead: u64,
    lines_run: u64,
    calls: u64,
    caveats: Vec<String>,
}

impl Run {
    pub fn new(analysis: &Analysis) -> Run {
        let run = &analysis.profile.run;
        Run {
            title: analysis.title(),
            date: run.date.as_ref().map(printable),
            pid: run.pid,
            is_virtual: run.clock == Clock::Virtual,
            measure: analysis.measure.name(),
            has_counts: analysis.has_counts(),
            has_callers: analysis.has_callers(),
            total: analysis.weight(analysis.total),
            elapsed: analysis.total.elapsed,
            cpu: analysis.total.cpu(),
            overhead: run.overhead,
            lines_run: analysis.profile.lines_run(),
            calls: analysis.total_calls(),
            caveats: analysis.caveats(),
        }
    }
}
