//! Samples and marks as nodes of a profile's global. Tables are numbered from 1, and 0 stands for none.
//!
//! ```text
//! ("*SAMPLES")                           date
//! ("*SAMPLES","totals")                  rate|elapsed|user|system|bytes allocated|lost     (times in ns)
//! ("*SAMPLES","bogus",address)           count
//! ("*SAMPLES","module",n)                start|size|name
//! ("*SAMPLES","procedure",n)             module|name
//! ("*SAMPLES","frame",n)                 caller|offset|routine|label
//! ("*SAMPLES","count",frame,inlined,enclosing)   count; both procedures are 0 for waiting
//! ("*MARKS",n)                           began|duration|message
//! ("*MARKS",n,"group"), ("*MARKS",n,"name")
//! ```

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{Extent, Frame, Mark, Native, Place, Procedure, Samples, Site};
use crate::value::Value;

/// The first subscript of the samples' nodes.
pub const SAMPLES: &str = "*SAMPLES";
/// The first subscript of the marks' nodes.
pub const MARKS: &str = "*MARKS";

impl Samples {
    /// Gives each node to `set`. Its subscripts begin with `SAMPLES`.
    pub fn to_nodes(&self, mut set: impl FnMut(&[Value], Value)) {
        let mut row = |table: &str, keys: &[Value], value: Value| {
            set(&[&[SAMPLES.into(), table.into()], keys].concat(), value);
        };
        let number = |index: Option<usize>| Value::from(index.map_or(0, |index| index + 1));
        let [elapsed, user, system] = [self.elapsed, self.user, self.system].map(|time| time.as_nanos());
        let Samples { rate, bytes_allocated, lost, .. } = self;
        row("totals", &[], format!("{rate}|{elapsed}|{user}|{system}|{bytes_allocated}|{lost}").into());
        for (address, count) in &self.bogus {
            row("bogus", &[format!("{address:#x}").into()], count.to_string().into());
        }
        for (index, (name, Extent { start, size })) in self.modules.iter().enumerate() {
            row("module", &[number(Some(index))], format!("{start}|{size}|{name}").into());
        }
        for (index, Procedure { module, name }) in self.procedures.iter().enumerate() {
            row("procedure", &[number(Some(index))], format!("{module}|{name}").into());
        }
        for (index, Frame { caller, place: Place { routine, label, offset } }) in self.frames.iter().enumerate() {
            row("frame", &[number(Some(index))], format!("{}|{offset}|{routine}|{label}", number(*caller)).into());
        }
        for (Site { frame, native }, count) in &self.counts {
            let keys = [*frame, native.map(|it| it.inlined), native.map(|it| it.enclosing)].map(number);
            row("count", &keys, count.to_string().into());
        }
        set(&[SAMPLES.into()], self.date.as_str().into());
    }

    /// Reads the nodes that begin with `SAMPLES`, in any order, and passes over the rest. `None` if there are none.
    pub fn from_nodes<'a>(nodes: impl IntoIterator<Item = (&'a [Value], Value)>) -> Result<Option<Samples>> {
        let mut reader: Option<Reader> = None;
        for (keys, value) in beneath(SAMPLES, nodes) {
            reader.get_or_insert_default().read(&keys, &value).with_context(|| damaged(SAMPLES, &keys))?;
        }
        reader.map(Reader::finish).transpose().context("the profile's samples are incomplete")
    }
}

/// The tables as they were numbered, until all their rows are in.
#[derive(Default)]
struct Reader {
    samples: Samples,
    has_totals: bool,
    procedures: BTreeMap<usize, Procedure>,
    frames: BTreeMap<usize, (usize, Place)>,
    counts: Vec<([usize; 3], u64)>,
}

impl Reader {
    fn read(&mut self, keys: &[String], value: &str) -> Result<()> {
        let samples = &mut self.samples;
        match keys.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => samples.date = value.into(),
            ["totals"] => {
                let [rate, elapsed, user, system, bytes_allocated, lost] = fields(value)?;
                let time = |nanoseconds: &str| nanoseconds.parse().map(Duration::from_nanos);
                (samples.elapsed, samples.user, samples.system) = (time(elapsed)?, time(user)?, time(system)?);
                (samples.rate, samples.bytes_allocated, samples.lost) =
                    (rate.parse()?, bytes_allocated.parse()?, lost.parse()?);
                self.has_totals = true;
            }
            ["bogus", address] => {
                samples.bogus.insert(u64::from_str_radix(address.trim_start_matches("0x"), 16)?, value.parse()?);
            }
            ["module", _] => {
                let [start, size, name] = fields(value)?;
                samples.modules.insert(name.into(), Extent { start: start.parse()?, size: size.parse()? });
            }
            ["procedure", number] => {
                let [module, name] = fields(value)?.map(String::from);
                self.procedures.insert(number.parse()?, Procedure { module, name });
            }
            ["frame", number] => {
                let [caller, offset, routine, label] = fields(value)?;
                let place = Place { routine: routine.into(), label: label.into(), offset: offset.parse()? };
                self.frames.insert(number.parse()?, (caller.parse()?, place));
            }
            ["count", frame, inlined, enclosing] => {
                self.counts.push(([frame.parse()?, inlined.parse()?, enclosing.parse()?], value.parse()?));
            }
            _ => bail!("samples have no such node"),
        }
        Ok(())
    }

    fn finish(self) -> Result<Samples> {
        fn index(indexes: &BTreeMap<usize, usize>, table: &str, number: usize) -> Result<Option<usize>> {
            let found = || indexes.get(&number).copied().with_context(|| format!("{table} {number} is missing"));
            (number != 0).then(found).transpose()
        }
        let Reader { mut samples, has_totals, .. } = self;
        if !has_totals {
            bail!("the totals are missing");
        }
        let procedures: BTreeMap<_, _> =
            self.procedures.into_iter().map(|(number, it)| (number, samples.procedures.insert_full(it).0)).collect();
        let mut frames = BTreeMap::new();
        for (number, (caller, place)) in self.frames {
            let frame = Frame { caller: index(&frames, "frame", caller)?, place };
            frames.insert(number, samples.frames.insert_full(frame).0);
        }
        for ([frame, inlined, enclosing], count) in self.counts {
            let native = index(&procedures, "procedure", inlined)?.zip(index(&procedures, "procedure", enclosing)?);
            let native = native.map(|(inlined, enclosing)| Native { inlined, enclosing });
            samples.add(Site { frame: index(&frames, "frame", frame)?, native }, count);
        }
        Ok(samples)
    }
}

/// Gives each node to `set`. Its subscripts begin with `MARKS`.
pub fn marks_to_nodes(marks: &[Mark], mut set: impl FnMut(&[Value], Value)) {
    for (index, Mark { began, duration, group, name, message }) in marks.iter().enumerate() {
        let number = Value::from(index + 1);
        set(&[MARKS.into(), number.clone()], format!("{began}|{duration}|{message}").into());
        set(&[MARKS.into(), number.clone(), "group".into()], group.as_str().into());
        set(&[MARKS.into(), number, "name".into()], name.as_str().into());
    }
}

/// Reads the nodes that begin with `MARKS`, in any order, and passes over the rest.
pub fn marks_from_nodes<'a>(nodes: impl IntoIterator<Item = (&'a [Value], Value)>) -> Result<Vec<Mark>> {
    let mut marks = BTreeMap::<usize, Mark>::new();
    for (keys, value) in beneath(MARKS, nodes) {
        let read = || {
            let (number, field) = keys.split_first().context("a mark needs a number")?;
            let mark = marks.entry(number.parse()?).or_default();
            match field {
                [] => {
                    let [began, duration, message] = fields(&value)?;
                    (mark.began, mark.duration, mark.message) = (began.parse()?, duration.parse()?, message.into());
                }
                [field] if field == "group" => mark.group = value,
                [field] if field == "name" => mark.name = value,
                _ => bail!("marks have no such node"),
            }
            Ok(())
        };
        read().with_context(|| damaged(MARKS, &keys))?;
    }
    Ok(marks.into_values().collect())
}

/// The nodes whose first subscript is `first`, as text and without that subscript.
fn beneath<'a>(
    first: &str,
    nodes: impl IntoIterator<Item = (&'a [Value], Value)>,
) -> impl Iterator<Item = (Vec<String>, String)> {
    nodes.into_iter().filter_map(move |(subscripts, value)| {
        let (head, keys) = subscripts.split_first()?;
        (head.as_bytes()? == first.as_bytes()).then(|| (keys.iter().map(Value::to_string).collect(), value.to_string()))
    })
}

/// Only the last field may hold a `|`.
fn fields<const N: usize>(value: &str) -> Result<[&str; N]> {
    value.splitn(N, '|').collect::<Vec<_>>().try_into().ok().with_context(|| format!("it should have {N} fields"))
}

fn damaged(first: &str, keys: &[String]) -> String {
    format!("the profile's node {first:?} {keys:?} is damaged")
}

#[cfg(test)]
mod tests {
    use super::*;

    type Nodes = Vec<(Vec<Value>, Value)>;

    fn example() -> Samples {
        let mut samples = Samples { date: "2027-01-01".into(), rate: 1000, lost: 2, ..Samples::default() };
        samples.elapsed = Duration::from_millis(1500);
        samples.bogus.insert(u64::MAX, 3);
        samples.modules.insert("lmdb".into(), Extent { start: u64::MAX - 9, size: 9 });
        samples.procedures.insert(Procedure { module: "lmdb".into(), name: "mdb_put".into() });
        for caller in [None, Some(0)] {
            samples.frames.insert(Frame { caller, place: Place { routine: "r".into(), label: "1".into(), offset: 2 } });
        }
        samples.add(Site { frame: Some(1), native: Some(Native { inlined: 0, enclosing: 0 }) }, 7);
        samples.add(Site { frame: None, native: None }, 5);
        samples
    }

    fn nodes_of(samples: &Samples) -> Nodes {
        let mut nodes = Nodes::new();
        samples.to_nodes(|subscripts, value| nodes.push((subscripts.to_vec(), value)));
        nodes
    }

    fn pairs(nodes: &Nodes) -> impl DoubleEndedIterator<Item = (&[Value], Value)> {
        nodes.iter().map(|(subscripts, value)| (&subscripts[..], value.clone()))
    }

    #[test]
    fn samples_and_marks_come_back_from_their_nodes_in_any_order() {
        let marks = [Mark { began: -4, duration: 9, group: "a|b".into(), name: "".into(), message: "c|d".into() }];
        let mut nodes = nodes_of(&example());
        marks_to_nodes(&marks, |subscripts, value| nodes.push((subscripts.to_vec(), value)));
        assert_eq!(Samples::from_nodes(pairs(&nodes).rev()).unwrap(), Some(example()));
        assert_eq!(marks_from_nodes(pairs(&nodes).rev()).unwrap(), marks);
        assert_eq!(Samples::from_nodes([]).unwrap(), None);
    }

    #[test]
    fn a_frame_that_calls_itself_is_refused() {
        let mut nodes = nodes_of(&example());
        nodes.push((vec![SAMPLES.into(), "frame".into(), "2".into()], "2|0|r|a".into()));
        let error = Samples::from_nodes(pairs(&nodes)).unwrap_err();
        assert_eq!(format!("{error:#}"), "the profile's samples are incomplete: frame 2 is missing");
    }

    #[test]
    fn merging_adds_the_counts_of_like_sites() {
        let mut sum = Samples::default();
        sum.procedures.insert(Procedure { module: "libc.so.6".into(), name: "??".into() });
        sum.merge(&example());
        sum.merge(&example());
        let rows: Vec<_> = sum.counts.iter().map(|(it, &n)| (sum.stack(it).len(), sum.procedure_name(it), n)).collect();
        assert_eq!(rows, [(2, "mdb_put", 14), (0, Samples::WAITING, 10)]);
        assert_eq!((sum.rate, sum.lost, sum.elapsed.as_secs(), sum.bogus[&u64::MAX]), (1000, 4, 3, 6));
    }
}
