//! pprof's gzipped `profile.proto`, with one location for each M line and each built-in.
//!
//! Its values are samples, CPU time and wall time. A trace has no samples, so there one stands for a microsecond.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use super::analysis::{Analysis, DEEPEST_LISTED, Measure, Subject};
use super::show::{Rounder, printable};
use crate::profile::{Cost, Line, Map};

/// Messages of one type may be concatenated, which joins their repeated fields. So samples go out in batches.
#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, tag = "9")]
    time_nanos: i64,
    #[prost(int64, tag = "10")]
    duration_nanos: i64,
    #[prost(message, optional, tag = "11")]
    period_type: Option<ValueType>,
    #[prost(int64, tag = "12")]
    period: i64,
    #[prost(int64, repeated, tag = "13")]
    comment: Vec<i64>,
    #[prost(int64, tag = "14")]
    default_sample_type: i64,
}

#[derive(Clone, Copy, Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    kind: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    /// Leaf first.
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Position>,
}

/// `Line` in `profile.proto`.
#[derive(Message)]
struct Position {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(int64, tag = "2")]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "4")]
    filename: i64,
    #[prost(int64, tag = "5")]
    start_line: i64,
}

/// Numbers things from 1 as they are first met.
struct Ids<T>(Map<T, ()>);

impl<T: std::hash::Hash + Eq> Ids<T> {
    fn new() -> Ids<T> {
        Ids(Map::default())
    }

    fn of(&mut self, thing: T) -> u64 {
        self.0.insert_full(thing, ()).0 as u64 + 1
    }
}

/// A function and an offset in it.
type Place = (Subject, u32);

fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub fn write(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let mut out = GzEncoder::new(out, Compression::fast());
    let mut places = Ids::new();
    write_samples(analysis, &mut places, &mut out)?;
    out.write_all(&tables(analysis, places).encode_to_vec())?;
    out.finish().map(drop)
}

fn write_samples(analysis: &Analysis, places: &mut Ids<Place>, out: &mut impl Write) -> io::Result<()> {
    const BATCH: usize = 256;
    let place = |line: Line| (Subject::Label(line.label), line.offset);
    let mut rounder = Rounder::new(analysis.sample_period());
    // For each node, its parent and the location of the call.
    let mut callers: Vec<Option<(usize, u64)>> = Vec::new();
    let mut batch = Profile::default();
    for (id, edge, _) in analysis.profile.tree.iter() {
        let caller = edge.from.map(|(parent, site)| (parent.index(), places.of(place(site))));
        callers.push(caller);
        let up = std::iter::successors(caller, |&(parent, _)| callers[parent]);
        let above: Vec<_> = up.take(DEEPEST_LISTED - 1).map(|(_, location)| location).collect();
        for piece in analysis.pieces(id).filter(|piece| piece.cost != Cost::default()) {
            let builtin = piece.builtin.map(|builtin| places.of((Subject::Builtin(builtin), 0)));
            let location_id = [builtin.as_slice(), &[places.of(place(piece.line))], &above].concat();
            let values = [rounder.units(analysis.weight(piece.cost)), piece.cost.cpu(), piece.cost.elapsed];
            batch.sample.push(Sample { location_id, value: values.map(signed).into() });
        }
        if batch.sample.len() >= BATCH {
            out.write_all(&batch.encode_to_vec())?;
            batch.sample.clear();
        }
    }
    out.write_all(&batch.encode_to_vec())
}

/// All but the samples.
fn tables(analysis: &Analysis, places: Ids<Place>) -> Profile {
    let mut strings = Ids::new();
    let mut string = |text: &str| signed(strings.of(text.to_owned()) - 1);
    string("");
    let mut profile = Profile::default();
    let mut subjects = Ids::new();
    for ((subject, offset), id) in places.0.into_keys().zip(1..) {
        let number = match subject {
            Subject::Label(label) => analysis.number(Line { label, offset }),
            Subject::Builtin(_) => None,
        };
        let line = vec![Position { function_id: subjects.of(subject), line: number.map_or(0, signed) }];
        profile.location.push(Location { id, line });
    }
    for (subject, id) in subjects.0.into_keys().zip(1..) {
        let (name, file, start) = match subject {
            Subject::Label(it) => (analysis.label(it).name.clone(), analysis.file(it), analysis.first_number(it)),
            Subject::Builtin(builtin) => (printable(analysis.builtin_name(builtin)), String::new(), None),
        };
        let start_line = start.map_or(0, signed);
        profile.function.push(Function { id, name: string(&name), filename: string(&file), start_line });
    }
    let [samples, cpu, wall] = [("samples", "count"), ("cpu", "nanoseconds"), ("wall", "nanoseconds")]
        .map(|(kind, unit)| ValueType { kind: string(kind), unit: string(unit) });
    let chosen = if analysis.measure == Measure::Cpu { cpu } else { wall };
    let began = analysis.profile.run.date.as_ref().and_then(|date| date.parse::<jiff::Timestamp>().ok());
    Profile {
        sample_type: vec![samples, cpu, wall],
        default_sample_type: chosen.kind,
        period_type: Some(chosen),
        period: signed(analysis.sample_period()),
        time_nanos: began.map_or(0, |began| signed(began.as_nanosecond())),
        duration_nanos: signed(analysis.total.elapsed),
        comment: [analysis.title()].iter().chain(&analysis.caveats()).map(|comment| string(comment)).collect(),
        string_table: strings.0.into_keys().collect(),
        ..profile
    }
}
