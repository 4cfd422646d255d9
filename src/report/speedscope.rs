//! speedscope's file format: one "sampled" profile, in which each stack appears once with its time as its weight.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::analysis::{Analysis, Frame, Stacks, Subject};
use super::encode::{Streamed, write_json};

#[derive(Serialize)]
struct File<Samples> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    exporter: &'static str,
    name: String,
    shared: Value,
    profiles: [Sampled<Samples>; 1],
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "sampled", rename_all = "camelCase")]
struct Sampled<Samples> {
    name: String,
    unit: &'static str,
    start_value: u64,
    end_value: u64,
    samples: Samples,
    weights: Vec<u64>,
}

pub fn write(analysis: &Analysis, stacks: &Stacks, out: &mut dyn Write) -> io::Result<()> {
    let leaves: Vec<_> = stacks.listed().filter(|&(_, cost)| analysis.weight(cost) > 0).collect();
    let root_first = |&(leaf, _): &(&Frame, _)| {
        let up = std::iter::successors(Some(leaf), |frame| frame.parent.map(|parent| &stacks.frames[parent]));
        let mut stack: Vec<_> = up.map(|frame| frame.name).collect();
        stack.reverse();
        stack
    };
    let frames: Vec<_> = stacks.names.iter().map(|(&subject, name)| shared_frame(analysis, subject, name)).collect();
    let file = File {
        schema: "https://www.speedscope.app/file-format-schema.json",
        exporter: "mvm",
        name: analysis.title(),
        shared: json!({"frames": frames}),
        profiles: [Sampled {
            name: analysis.title(),
            unit: "nanoseconds",
            start_value: 0,
            end_value: analysis.weight(stacks.total),
            samples: Streamed(|| leaves.iter().map(root_first)),
            weights: leaves.iter().map(|&(_, cost)| analysis.weight(cost)).collect(),
        }],
    };
    write_json(out, &file)
}

fn shared_frame(analysis: &Analysis, subject: Subject, name: &str) -> Value {
    let mut frame = json!({"name": name});
    if let Subject::Label(label) = subject
        && let Some(number) = analysis.first_number(label)
    {
        (frame["file"], frame["line"]) = (analysis.file(label).into(), number.into());
    }
    frame
}
