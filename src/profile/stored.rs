//! Profiles in the store and in ZWR files. Nothing here destroys a node that a profiled run did not write.

use std::path::Path;

use anyhow::Context;

use super::nodes::{ABOUT, Seal};
use super::{Collector, Detail, Map, Profile};
use crate::error::{Code, Error, Result};
use crate::store::{Key, Store, extract};
use crate::value::Value;

/// A JOB whose target would equal its parent's writes beneath this subscript and its process id.
pub const JOB: &str = "*JOB";

/// The store's note of where the latest profile is.
const LATEST: &str = "latest profile";

/// Makes room for a run's profile: clears one that an earlier run left at `target`, and refuses anything else.
pub fn prepare(store: &mut Store, target: &Key) -> Result<()> {
    // For the profile at the target and each of its JOBs': how many nodes it has, and how many it says it has.
    let mut counts = Map::<Vec<Vec<u8>>, (u64, u64)>::default();
    store.for_each(target, |key, value| {
        let subscripts = key.subscripts();
        let (job, rest) = split_jobs(&subscripts[target.depth()..]);
        let (found, sealed) = counts.entry(job.iter().map(Value::to_vec).collect()).or_default();
        *found += 1;
        if rest == [ABOUT.into()] {
            *sealed = Seal::parse(&value.to_vec()).map_or(0, |seal| seal.nodes);
        }
        Ok(())
    })?;
    if counts.values().any(|(found, sealed)| found != sealed) {
        let text = format!("{target} holds data other than a profile from --trace or --sample");
        return Err(Error::new(Code::VIEWCMD, format!("{text}; name another global, or KILL this one first")));
    }
    if counts.is_empty() { store.check_writable() } else { store.kill(target) }
}

/// The leading `"*JOB",pid` pairs, and the rest.
fn split_jobs(subscripts: &[Value]) -> (&[Value], &[Value]) {
    let pairs = subscripts.chunks_exact(2).take_while(|pair| pair[0] == JOB.into()).count();
    subscripts.split_at(2 * pairs)
}

/// Writes the profile by ordinary SETs, and notes it as the store's latest. A JOB's is noted as part of its parent's.
pub fn write(store: &mut Store, target: &Key, profile: &Profile, detail: Detail) -> Result<()> {
    let (mut key, mut last) = (target.clone(), Vec::new());
    // Another run may have stored its profile here since `prepare`, and the two must not mix.
    if matches!(detail, Detail::Full) && key.push(&ABOUT.into()).and_then(|()| store.data(&key))? > 0 {
        prepare(store, target)?;
    }
    key.clone_from(target);
    profile.nodes(detail, |subscripts, value| {
        let shared = last.iter().zip(subscripts).take_while(|(old, new)| old == new).count();
        last.drain(shared..).for_each(|_| _ = key.pop());
        last.extend_from_slice(&subscripts[shared..]);
        subscripts[shared..].iter().try_for_each(|subscript| key.push(subscript))?;
        store.set(&key, &value)
    })?;
    if last.is_empty() {
        return Ok(());
    }
    let mut whole = target.clone();
    while matches!(&whole.subscripts()[..], [.., job, _] if *job == JOB.into()) {
        whole.pop();
        whole.pop();
    }
    store.set_note(LATEST, &whole.to_value().to_vec())
}

/// Where the store's latest profile was written.
pub fn latest(store: &mut Store) -> Result<Option<Key>> {
    Ok(store.note(LATEST)?.and_then(|reference| Key::parse(&reference)))
}

/// The sum of the profiles at `root` and beneath it.
pub fn read(store: &mut Store, root: &Key) -> anyhow::Result<Profile> {
    let mut collector = Collector::default();
    let place = format!("{root} in the store {}", store.folder().display());
    anyhow::ensure!(store.data(root)? > 0, "there is nothing at {place}");
    store.for_each(root, |key, value| collect(&mut collector, key, value))?;
    collector.finish()?.with_context(|| format!("there is no profile at {place}"))
}

/// The sum of the profiles in a ZWR file.
pub fn read_file(path: &Path) -> anyhow::Result<Profile> {
    let (file, mut collector) = (extract::open(path)?, Collector::default());
    let read = extract::read_from(file, path, |key, value| collect(&mut collector, key, &value));
    read.with_context(|| format!("{} is not a whole profile", path.display()))?;
    let sum = collector.finish().with_context(|| path.display().to_string())?;
    sum.with_context(|| format!("{} holds no profile", path.display()))
}

fn collect(collector: &mut Collector, key: &Key, value: &Value) -> Result<()> {
    let added = collector.add(key.name(), &key.subscripts(), value);
    added.map_err(|error| Error::new(Code::LOADFMT, format!("{error:#}")))
}
