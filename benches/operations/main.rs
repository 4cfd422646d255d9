//! Times each command, operator and function in `table.txt` on mvm beside GT.M.
//!
//! Every operation becomes real lines of a routine of its own, made from `template.m`, and runs in a process of its own.

#[path = "../gtm/mod.rs"]
mod gtm;
#[path = "../sides/mod.rs"]
mod sides;
#[path = "../table/mod.rs"]
mod table;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use clap::Parser;

use sides::{Mode, Selection, Side, Stage};
use table::{Table, geometric_mean};

const OPERATIONS: &str = include_str!("table.txt");
const TEMPLATE: &str = include_str!("template.m");
const CALLEE: &str = include_str!("callee.m");
/// How many times the operation stands in the loop, so that the loop itself is a small part of the time.
const COPIES: usize = 10;
/// Less than this cannot be told from the empty loop.
const LEAST_NANOSECONDS: f64 = 0.5;

/// Times each command, operator and function on mvm beside GT.M.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// How mvm runs; GT.M is always untraced
    #[arg(long, default_value = "untraced")]
    mode: Mode,
    /// How long to repeat each operation on each side; the best batch is kept
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 40)]
    duration: u32,
}

struct Operation {
    name: &'static str,
    set_up: &'static str,
    code: &'static str,
}

struct Timing {
    nanoseconds: f64,
    /// The variable `r` after the first pass.
    result: Vec<u8>,
}

fn main() -> Result<()> {
    let Arguments { selection, mode, duration } = Arguments::parse();
    let mut operations = operations()?;
    operations.retain(|operation| selection.includes(operation.name));
    ensure!(!operations.is_empty(), "no operation has such a name");

    let routines = tempfile::tempdir()?;
    fs::write(routines.path().join("callee.m"), CALLEE)?;
    let sides = Vec::from_iter(Side::gtm().into_iter().chain([selection.mvm(mode)?]));
    let stages: Vec<_> = sides.iter().map(|side| side.stage(routines.path())).collect::<Result<_>>()?;

    let mut headings = vec!["Operation".to_string()];
    headings.extend(sides.iter().map(|side| format!("{}, ns", side.name())));
    if let [gtm, mvm] = &sides[..] {
        headings.push(format!("{} / {}", gtm.name(), mvm.name()));
    }
    let table = Table::start(&headings, operations.iter().map(|operation| operation.name));
    let (mut ratios, mut faults) = (Vec::new(), Vec::new());
    for (number, operation) in operations.iter().enumerate() {
        let file = routines.path().join(format!("operation{number}.m"));
        fs::write(&file, operation.routine())?;
        let timings: Vec<_> = stages.iter().map(|stage| time(stage, &file, duration)).collect();
        let mut cells = Vec::new();
        for (side, timing) in sides.iter().zip(&timings) {
            cells.push(timing.as_ref().map_or("fails".into(), |timing| format!("{:.1}", timing.nanoseconds)));
            faults
                .extend(timing.as_ref().err().map(|error| format!("{}, on {}: {error}", operation.name, side.name())));
        }
        if let [Ok(gtm), Ok(mvm)] = &timings[..] {
            let ratio = gtm.nanoseconds / mvm.nanoseconds;
            cells.push(format!("{ratio:.2}"));
            ratios.push((ratio, operation.name));
            if gtm.result != mvm.result {
                faults.push(format!("{}: the results differ", operation.name));
            }
        }
        cells.resize(headings.len() - 1, String::new());
        table.row(operation.name, cells);
    }
    summarize(ratios);
    ensure!(faults.is_empty(), "not every operation works:\n{}", faults.join("\n"));
    Ok(())
}

fn operations() -> Result<Vec<Operation>> {
    let rows = OPERATIONS.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
    rows.map(|row| match *row.split(" | ").map(str::trim).collect::<Vec<_>>() {
        [name, set_up, code] => Ok(Operation { name, set_up, code }),
        _ => bail!("this row of table.txt does not have three columns: {row}"),
    })
    .collect()
}

impl Operation {
    fn routine(&self) -> String {
        TEMPLATE.replace(";SET-UP", self.set_up).replace(";OPERATION", &[self.code; COPIES].join("\n "))
    }
}

fn time(stage: &Stage, file: &Path, duration: u32) -> Result<Timing> {
    let printed = sides::printed(stage.command(file)?.arg(duration.to_string()).output()?)?;
    let (pass, result) = printed.split_once_str(" ").context("it printed no time")?;
    let nanoseconds = (pass.to_str()?.parse::<f64>()? / COPIES as f64).max(LEAST_NANOSECONDS);
    Ok(Timing { nanoseconds, result: result.into() })
}

fn summarize(mut ratios: Vec<(f64, &str)>) {
    if ratios.is_empty() {
        return;
    }
    let (count, mean) = (ratios.len(), geometric_mean(&Vec::from_iter(ratios.iter().map(|(ratio, _)| *ratio))));
    ratios.retain(|(ratio, _)| *ratio < 1.0);
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    println!("\nGeometric mean: {mean:.2}. Slower than GT.M: {} of {count}.\n", ratios.len());
    for (ratio, name) in ratios {
        println!("- {name}: {ratio:.2}");
    }
}
