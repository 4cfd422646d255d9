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
use std::slice;

use anyhow::Result;
use bstr::{BString, ByteSlice};
use clap::Parser;
use indicatif::ProgressBar;
use similar::TextDiff;

use engines::{Engines, Results};
use generator::Code;
use gtm::Gtm;

const BATCH: usize = 250;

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
    let (progress, mut differing, mut unjudged, mut unsteady) =
        (ProgressBar::new(count.into()), Vec::new(), Vec::new(), 0);
    for seeds in seeds.chunks(BATCH) {
        let programs: Vec<_> = seeds.iter().copied().map(Code::program).collect();
        let batch = Engines::new(&gtm, 0)?.run(&programs)?;
        for (index, results) in batch.into_iter().enumerate().filter(|(_, it)| it.differ() || it.gtm_failed()) {
            // GT.M restarts some transactions for reasons of its own, so it gets a second try, on a new database.
            let results = Results { gtm: alone(&gtm, index, &programs[index])?.gtm, ..results };
            if results.differ() {
                progress.suspend(|| println!("Seed {}: {}", seeds[index], first_difference(&results)));
                differing.push(seeds[index]);
            } else if results.gtm_failed() {
                unjudged.push(seeds[index]);
            } else {
                unsteady += 1;
            }
        }
        progress.inc(seeds.len() as u64);
    }
    progress.finish_and_clear();
    println!("{} of {count} programs differ. On {unsteady} more, GT.M agreed only at its second try.", differing.len());
    println!("GT.M crashed or hung on {}, which mvm ran to their end: {unjudged:?}", unjudged.len());
    for &seed in differing.iter().take(show) {
        explain(&gtm, seed)?;
    }
    Ok(if differing.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn alone(gtm: &Gtm, number: usize, program: &Code) -> Result<Results> {
    Ok(Engines::new(gtm, number)?.run(slice::from_ref(program))?.remove(0))
}

fn first_difference(Results { gtm, mvm }: &Results) -> String {
    let same = gtm.iter().zip(mvm.iter()).take_while(|(gtm, mvm)| gtm == mvm).count();
    let around = |text: &[u8]| BString::from_iter(text.iter().copied().skip(same.saturating_sub(30)).take(90));
    format!("GT.M {:?}, mvm {:?}", around(gtm), around(mvm))
}

fn explain(gtm: &Gtm, seed: u64) -> Result<()> {
    let program = shrink::shrink(&mut Engines::new(gtm, 0)?, Code::program(seed))?;
    println!("\nSeed {seed}, shrunk:");
    for (name, source) in program.routines("p0") {
        print!("==> {name}.m\n{source}");
    }
    let results = alone(gtm, 0, &program)?;
    let (gtm, mvm) = (results.gtm.to_str_lossy(), results.mvm.to_str_lossy());
    print!("{}", TextDiff::from_lines(&*gtm, &*mvm).unified_diff().context_radius(1).header("GT.M", "mvm"));
    Ok(())
}
