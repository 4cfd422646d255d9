//! Runs an M routine under the tracer from Rust, and prints how often each label was called.
//!
//!     cargo run --example profile -- examples/invoice.m

use mvm::{Ending, Options, Start};

fn main() -> anyhow::Result<()> {
    let file = std::env::args_os().nth(1).unwrap_or_else(|| "examples/invoice.m".into());
    let store = tempfile::tempdir()?;
    let options = Options { db: store.path().into(), trace: Some("^PROF".into()), ..Options::default() };
    let outcome = mvm::run(Start::File(file.into()), &options)?;
    if let Ending::Failed(failure) = outcome.ending {
        anyhow::bail!("{failure}");
    }
    for (_, profile) in &outcome.profiles {
        for (label, tally) in profile.label_ids().zip(profile.labels.values()).filter(|(_, tally)| tally.count > 0) {
            println!("{:>8} calls {:>8} µs  {}", tally.count, tally.cost.elapsed / 1000, profile.label_name(label));
        }
    }
    Ok(())
}
