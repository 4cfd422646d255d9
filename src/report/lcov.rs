//! Coverage as an LCOV tracefile: lines, labels and branches, with the code that never ran.

use std::io::{self, Write};

use super::Filter;
use super::analysis::{Analysis, Coverage, Ratio};

pub fn write(analysis: &Analysis, filter: &Filter, out: &mut dyn Write) -> io::Result<()> {
    let profile = &analysis.profile;
    for routine in analysis.routines_with_source() {
        // Code that is in no file, such as that of `mvm run -x`, would make genhtml fail.
        if filter.wants_routine(profile.routine_name(routine)) && !profile.routine(routine).path.is_empty() {
            let any_label = profile.routine(routine).source[0].line.label;
            writeln!(out, "TN:\nSF:{}", analysis.file(any_label))?;
            write_record(analysis, &analysis.coverage(routine), out)?;
        }
    }
    Ok(())
}

fn write_record(analysis: &Analysis, coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    // A comma would end the name.
    let name = |label| analysis.label(label).name.replace(',', "_");
    for &(label, number, _) in &coverage.labels {
        writeln!(out, "FN:{number},{}", name(label))?;
    }
    for &(label, _, entries) in &coverage.labels {
        writeln!(out, "FNDA:{entries},{}", name(label))?;
    }
    write_ratio(out, "FN", coverage.label_ratio())?;
    for &(number, position, branch) in &coverage.branches {
        for (outcome, count) in [branch.taken, branch.skipped].into_iter().enumerate() {
            // `-` is for a condition that was never reached.
            let count = if branch == Default::default() { "-".into() } else { count.to_string() };
            writeln!(out, "BRDA:{number},{position},{outcome},{count}")?;
        }
    }
    write_ratio(out, "BR", coverage.branch_ratio())?;
    for (number, count) in &coverage.lines {
        writeln!(out, "DA:{number},{count}")?;
    }
    write_ratio(out, "L", coverage.line_ratio())?;
    writeln!(out, "end_of_record")
}

fn write_ratio(out: &mut dyn Write, kind: &str, Ratio { hit, found }: Ratio) -> io::Result<()> {
    writeln!(out, "{kind}F:{found}\n{kind}H:{hit}")
}
