//! Runs generated programs on mvm and on GT.M, and compares their output, variables and trace counts.
//!
//!     cargo bench --bench differential -- --seed 1 --count 10000

mod engines;
#[path = "../../tests/generator/mod.rs"]
mod generator;
#[path = "../gtm/mod.rs"]
#[expect(dead_code, reason = "nothing here is compiled ahead of its run")]
mod gtm;
mod shrink;

use std::process::ExitCode;

use anyhow::Result;
use bstr::ByteSlice;
use clap::Parser;
use indicatif::ProgressBar;
use similar::TextDiff;

use generator::Code;
use gtm::Gtm;

const BATCH: usize = 200;

/// Compares mvm with GT.M on generated programs
#[derive(Parser)]
struct Arguments {
    /// The first program's seed; each further program takes the next
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many programs to run
    #[arg(long, default_value_t = 10_000)]
    count: u32,
    /// How many of those that differ to shrink and show
    #[arg(long, default_value_t = 3)]
    show: usize,
    /// Cargo passes this to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    let Arguments { seed, count, show, .. } = Arguments::parse();
    let Some(gtm) = Gtm::find() else {
        println!("GT.M is not installed (apt-get install fis-gtm), so there is nothing to compare with.");
        return Ok(ExitCode::SUCCESS);
    };
    let seeds: Vec<u64> = (seed.into()..).take(count as usize).collect();
    let (progress, mut differing) = (ProgressBar::new(count.into()), Vec::new());
    for seeds in seeds.chunks(BATCH) {
        let programs: Vec<_> = seeds.iter().copied().map(Code::program).collect();
        let results = engines::run(&gtm, &programs)?;
        differing.extend(seeds.iter().zip(results).filter(|(_, results)| results.differ()).map(|(&seed, _)| seed));
        progress.inc(seeds.len() as u64);
    }
    progress.finish_and_clear();
    println!("{} of {count} programs differ. Their seeds: {differing:?}", differing.len());
    for &seed in differing.iter().take(show) {
        explain(&gtm, seed)?;
    }
    Ok(if differing.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn explain(gtm: &Gtm, seed: u64) -> Result<()> {
    let program = shrink::shrink(gtm, Code::program(seed))?;
    println!("\nSeed {seed}, shrunk:");
    for (name, source) in program.routines("p0") {
        print!("==> {name}.m\n{source}");
    }
    let results = engines::run(gtm, &[program])?.remove(0);
    let (gtm, mvm) = (results.gtm.to_str_lossy(), results.mvm.to_str_lossy());
    print!("{}", TextDiff::from_lines(&*gtm, &*mvm).unified_diff().context_radius(1).header("GT.M", "mvm"));
    Ok(())
}
