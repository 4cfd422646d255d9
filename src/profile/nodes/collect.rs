//! Finds the profiles in a stream of nodes, and adds them together.
//!
//! A profile's target is known by the `*RUN`, `*CHILDREN` or `*ABOUT` node beneath it. In key order only routines
//! that begin with `%` come before those, so few nodes wait, and each profile is added to the sum as soon as the
//! stream leaves it. Other data is passed over.

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::read::{Builder, is_counter, tally};
use super::{ABOUT, CHILDREN, FOR_LOOP, RUN};
use crate::profile::Profile;
use crate::value::{Digits, Value, zwr};

/// A global's name, then its subscripts.
type Path = Vec<Value>;

#[derive(Default)]
pub struct Collector {
    /// The profiles whose targets hold the last node, outermost first.
    open: Vec<(Path, Builder)>,
    /// Nodes that look like a profile's, whose target is not yet known.
    waiting: Vec<(Path, Value)>,
    sum: Option<Profile>,
    path: Path,
}

impl Collector {
    /// Takes one node of the global `name`, which has no `^`.
    pub fn add(&mut self, name: &[u8], subscripts: &[Value], value: &Value) -> Result<()> {
        let mut path = std::mem::take(&mut self.path);
        path.clear();
        path.push(Value::from_bytes(name));
        path.extend(subscripts.iter().map(Value::to_subscript));
        let outcome = self.place(&path, value);
        self.path = path;
        outcome
    }

    fn place(&mut self, path: &[Value], value: &Value) -> Result<()> {
        while self.open.last().is_some_and(|(target, _)| !path.starts_with(target)) {
            self.close_innermost()?;
        }
        if let [target @ .., last] = path
            && !target.is_empty()
            && [ABOUT, CHILDREN, RUN].iter().any(|marker| last.as_bytes() == Some(marker.as_bytes()))
            && self.open.last().is_none_or(|(innermost, _)| innermost != target)
        {
            self.open(target)?;
        }
        if !self.give(path, value)? && looks_like_profile(path, value) {
            self.waiting.push((path.to_vec(), value.clone()));
        }
        Ok(())
    }

    /// Offers a node to the innermost profile.
    fn give(&mut self, path: &[Value], value: &Value) -> Result<bool> {
        let Some((target, builder)) = self.open.last_mut() else { return Ok(false) };
        let subscripts = &path[target.len()..];
        // The program may have kept data of its own beneath the target.
        if is_counter(subscripts) && !looks_like_profile(path, value) && !is_damaged_tally(value) {
            return Ok(false);
        }
        builder.add(subscripts, value).with_context(|| format!("cannot read {}", reference(path)))
    }

    fn open(&mut self, target: &[Value]) -> Result<()> {
        self.open.push((target.to_vec(), Builder::default()));
        for (path, value) in std::mem::take(&mut self.waiting) {
            if !(path.starts_with(target) && self.give(&path, &value)?) {
                self.waiting.push((path, value));
            }
        }
        Ok(())
    }

    fn close_innermost(&mut self) -> Result<()> {
        let Some((target, builder)) = self.open.pop() else { return Ok(()) };
        let profile = builder.finish().with_context(|| format!("cannot read the profile {}", reference(&target)))?;
        self.include(profile);
        Ok(())
    }

    /// Adds a whole profile to the sum.
    pub fn include(&mut self, profile: Profile) {
        match &mut self.sum {
            Some(sum) => sum.merge(&profile),
            None => self.sum = Some(profile),
        }
    }

    /// The sum of the profiles, or `None` if there were none.
    pub fn finish(mut self) -> Result<Option<Profile>> {
        while !self.open.is_empty() {
            self.close_innermost()?;
        }
        if let Some((path, _)) = self.waiting.iter().find(|(path, _)| path[1..].iter().any(is_percent_routine))
            && self.waiting.iter().all(|(path, _)| path[1..].iter().any(is_percent_routine))
        {
            bail!("the profile with {} is cut short: it has no {RUN:?} node", reference(path));
        }
        if self.sum.is_none() {
            self.open_unmarked()?;
        }
        Ok(self.sum)
    }

    /// A part of a profile, such as one routine's nodes, has no marker. Its target is two levels above its labels.
    fn open_unmarked(&mut self) -> Result<()> {
        let tallies = self.waiting.iter().filter(|(_, value)| is_tally(value));
        let targets = tallies.filter_map(|(path, _)| {
            let depth = [3, 2].into_iter().find(|&depth| path.len() > depth && is_counter(&path[path.len() - depth..]));
            depth.map(|depth| &path[..path.len() - depth])
        });
        if let Some(target) = targets.min_by_key(|target| target.len()).map(<[Value]>::to_vec) {
            self.open(&target)?;
            self.close_innermost()?;
        }
        Ok(())
    }
}

fn is_tally(value: &Value) -> bool {
    value.as_bytes().is_some_and(|text| text.first().is_some_and(u8::is_ascii_digit) && tally(text).is_ok())
}

fn is_damaged_tally(value: &Value) -> bool {
    value.text(&mut Digits::new()).find_iter(":").count() >= 2
}

fn looks_like_profile(path: &[Value], value: &Value) -> bool {
    matches!(path, [.., tag, _] if tag.as_bytes() == Some(FOR_LOOP.as_bytes())) || is_tally(value)
}

fn is_percent_routine(subscript: &Value) -> bool {
    subscript.as_bytes().is_some_and(|name| name.starts_with(b"%"))
}

fn reference(path: &[Value]) -> String {
    let mut text = format!("^{}", path[0]).into_bytes();
    zwr::write_subscripts(&mut text, &path[1..]);
    text.to_str_lossy().into()
}
