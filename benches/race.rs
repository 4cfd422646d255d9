//! Times the workloads on mvm beside GT.M, as whole processes, turn by turn.
//!
//! A workload is `workloads/GROUP/NAME.m` with `NAME.out` beside it, and takes its scale from $ZCMDLINE.
//! Every run starts on an empty database, and all the sides must print the same.

mod gtm;
mod sides;
mod table;

use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use sides::{Mode, Selection, Side};
use table::{Table, geometric_mean};

const WORKLOADS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/workloads");
/// The scale at which each `NAME.out` was recorded.
const USUAL_SCALE: u32 = 10;
const GROWTH: u32 = 10;
/// Each ratio's name, and the sides whose times it divides. Higher is better.
const RATIOS: [(&str, &str, &str); 4] = [
    ("plain", "GT.M", "mvm"),
    ("headline", "GT.M", "mvm traced"),
    ("kept", "mvm", "mvm traced"),
    ("sampler", "mvm", "mvm sampled"),
];

/// Times the workloads on mvm beside GT.M. A workload's name is GROUP/NAME.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// How much work each workload does
    #[arg(long, default_value_t = USUAL_SCALE, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    scale: u32,
    /// Keep the best time of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Also run mvm with the sampler on
    #[arg(long)]
    sampled: bool,
    /// Compare the scale with ten times it, instead of the sides with each other
    #[arg(long)]
    growth: bool,
}

struct Workload {
    name: String,
    file: PathBuf,
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
}

/// One figure for each workload, worked out from its costs by scale and then by side.
struct Column {
    heading: String,
    kind: Kind,
    figure: Box<Figure>,
}

type Figure = dyn Fn(&[Vec<Cost>]) -> f64;

#[derive(Clone, Copy)]
enum Kind {
    Seconds,
    Megabytes,
    /// A ratio that is better when higher.
    Speed,
    /// A ratio that is better when lower.
    Growth,
}

fn main() -> Result<()> {
    let Arguments { selection, scale, runs, sampled, growth } = Arguments::parse();
    let workloads = workloads(&selection)?;
    let mut sides = Vec::from_iter(Side::gtm());
    for mode in [Mode::Untraced, Mode::Traced].into_iter().chain(sampled.then_some(Mode::Sampled)) {
        sides.push(selection.mvm(mode)?);
    }
    let (scales, columns) = match growth {
        true => (vec![scale, scale * GROWTH], growth_columns(&sides, scale)),
        false => (vec![scale], race_columns(&sides)),
    };

    println!("Scale {scale}, best of {runs}. MB is peak memory, less mapped files.\n");
    let headings = Vec::from_iter(["Workload".into()].into_iter().chain(columns.iter().map(|c| c.heading.clone())));
    let table = Table::start(&headings, workloads.iter().map(|workload| &*workload.name).chain(["Geometric mean"]));
    let mut figures = vec![Vec::new(); columns.len()];
    for workload in &workloads {
        let costs: Result<Vec<_>> = scales.iter().map(|&scale| workload.measure(&sides, scale, runs)).collect();
        let costs = costs.with_context(|| workload.name.clone())?;
        let cells = columns.iter().zip(&mut figures).map(|(column, figures)| {
            let figure = (column.figure)(&costs);
            figures.push(figure);
            column.kind.show(figure)
        });
        table.row(&workload.name, cells);
    }
    let kinds = || columns.iter().map(|column| column.kind).zip(&figures);
    table.row("Geometric mean", kinds().map(|(kind, figures)| kind.show(geometric_mean(figures))));
    table.row("Worst", kinds().map(|(kind, figures)| kind.show(kind.worst(figures))));
    if !growth {
        println!();
        for (name, over, under) in RATIOS.iter().filter(|(name, ..)| headings.iter().any(|heading| heading == name)) {
            println!("- {name}: {over} / {under}");
        }
    }
    Ok(())
}

fn workloads(selection: &Selection) -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for recorded in glob::glob(&format!("{}/*/*.out", glob::Pattern::escape(WORKLOADS)))? {
        let file = recorded?.with_extension("m");
        let name = file.strip_prefix(WORKLOADS)?.with_extension("").display().to_string();
        if selection.includes(&name) {
            workloads.push(Workload { name, file });
        }
    }
    ensure!(!workloads.is_empty(), "no workload in {WORKLOADS} has such a name");
    Ok(workloads)
}

fn race_columns(sides: &[Side]) -> Vec<Column> {
    let place = |name| sides.iter().position(|side| side.name() == name);
    let names = || sides.iter().map(Side::name).enumerate();
    let times = names().map(|(at, name)| Kind::Seconds.column(format!("{name}, s"), move |c| c[0][at].seconds));
    let ratios = RATIOS.into_iter().filter_map(|(name, over, under)| {
        let (over, under) = (place(over)?, place(under)?);
        Some(Kind::Speed.column(name.into(), move |c| c[0][over].seconds / c[0][under].seconds))
    });
    let memory = names().map(|(at, name)| Kind::Megabytes.column(format!("{name}, MB"), move |c| c[0][at].megabytes));
    times.chain(ratios).chain(memory).collect()
}

fn growth_columns(sides: &[Side], scale: u32) -> Vec<Column> {
    let mut columns = Vec::new();
    for (at, name) in sides.iter().map(Side::name).enumerate() {
        columns.extend([
            Kind::Growth.column(format!("{name}, times as long"), move |c| c[1][at].seconds / c[0][at].seconds),
            Kind::Megabytes.column(format!("MB at {scale}"), move |c| c[0][at].megabytes),
            Kind::Megabytes.column(format!("MB at {}", scale * GROWTH), move |c| c[1][at].megabytes),
        ]);
    }
    columns
}

impl Kind {
    fn column(self, heading: String, figure: impl Fn(&[Vec<Cost>]) -> f64 + 'static) -> Column {
        Column { heading, kind: self, figure: Box::new(figure) }
    }

    fn show(self, figure: f64) -> String {
        match self {
            Kind::Seconds => format!("{figure:.3}"),
            Kind::Speed | Kind::Growth => format!("{figure:.2}"),
            Kind::Megabytes => format!("{figure:.1}"),
        }
    }

    fn worst(self, figures: &[f64]) -> f64 {
        let worse = if matches!(self, Kind::Speed) { f64::min } else { f64::max };
        figures.iter().copied().fold(f64::NAN, worse)
    }
}

impl Workload {
    /// The cost on each side. Memory has a run of its own, so that watching it does not disturb the times.
    fn measure(&self, sides: &[Side], scale: u32, runs: u32) -> Result<Vec<Cost>> {
        let mut expected = (scale == USUAL_SCALE).then(|| fs::read(self.file.with_extension("out"))).transpose()?;
        let mut costs = vec![Cost { seconds: f64::INFINITY, megabytes: 0.0 }; sides.len()];
        for run in 0..=runs {
            for (side, cost) in sides.iter().zip(&mut costs) {
                let stage = side.stage(self.file.parent().context("no folder")?)?;
                let mut command = stage.command(&self.file)?;
                let began = Instant::now();
                let child = command.arg(scale.to_string()).spawn().context(side.name())?;
                let output = if run == 0 {
                    let watcher = watch_memory(&child);
                    let output = child.wait_with_output()?;
                    cost.megabytes = watcher.join().expect("the watcher does not panic");
                    output
                } else {
                    let output = child.wait_with_output()?;
                    cost.seconds = cost.seconds.min(began.elapsed().as_secs_f64());
                    output
                };
                let printed = bstr::BString::from(sides::printed(output).context(side.name())?);
                let expected = bstr::BStr::new(expected.get_or_insert_with(|| printed.to_vec()));
                ensure!(printed == expected, "{} printed {printed:?} instead of {expected:?}", side.name());
            }
        }
        Ok(costs)
    }
}

/// Polls a process until it ends, for the most megabytes that it held.
/// The kernel's own peak would count every page of the database that the process touched.
fn watch_memory(child: &Child) -> thread::JoinHandle<f64> {
    let path = format!("/proc/{}/status", child.id());
    let kilobytes = move || {
        let status = fs::read_to_string(&path).ok()?;
        status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    let pause = |_: &f64| thread::sleep(Duration::from_micros(200));
    thread::spawn(move || std::iter::from_fn(kilobytes).inspect(pause).fold(0.0, f64::max) / 1024.0)
}
