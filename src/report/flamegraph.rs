//! A flame graph as a plain SVG picture, with no script. Each frame's figures are in its tooltip.

use std::hash::BuildHasher;
use std::io::{self, Write};

use askama::Template;
use console::truncate_str;
use rustc_hash::FxBuildHasher;

use super::analysis::{Analysis, Builtin, Frame, Stacks, Subject};
use super::show;

const WIDTH: f64 = 1200.0;
const MARGIN: f64 = 10.0;
const ROW_HEIGHT: usize = 18;
const HEADER_HEIGHT: usize = 56;
/// The advance of the template's 12 px monospaced font.
const CHARACTER_WIDTH: f64 = 7.25;
/// A frame narrower than this, in pixels, could be neither seen nor pointed at.
const NARROWEST: f64 = 0.2;

#[derive(Template)]
#[template(path = "flamegraph.svg")]
struct Picture {
    title: String,
    subtitle: String,
    height: usize,
    bars: Vec<Bar>,
}

struct Bar {
    x: f64,
    y: usize,
    width: f64,
    colour: String,
    caption: String,
    tooltip: String,
}

pub fn write(analysis: &Analysis, stacks: &Stacks, out: &mut dyn Write) -> io::Result<()> {
    let total = analysis.weight(stacks.total);
    let scale = (WIDTH - 2.0 * MARGIN) / total.max(1) as f64;
    let width = |frame: &Frame| analysis.weight(frame.total) as f64 * scale;
    let visible: Vec<_> = stacks.frames.iter().filter(|frame| width(frame) >= NARROWEST).collect();
    let deepest = visible.iter().map(|frame| frame.depth).max().unwrap_or(0);
    let bar = |frame: &Frame| {
        let name = stacks.name(frame);
        let room = ((width(frame) - 6.0) / CHARACTER_WIDTH) as usize;
        let [total, own] = [frame.total, frame.own].map(|cost| show::time(analysis.weight(cost)));
        Bar {
            x: MARGIN + frame.start as f64 * scale,
            y: HEADER_HEIGHT + (deepest - frame.depth) * ROW_HEIGHT,
            width: width(frame),
            colour: colour(analysis, frame.subject),
            caption: if room < 3 { String::new() } else { truncate_str(name, room, "…").into() },
            tooltip: format!("{name}: {total} ({}), self {own}", show::percent(analysis.percent(frame.total))),
        }
    };
    let summary = format!("{} {}.", show::time(total), analysis.measure.name());
    let picture = Picture {
        title: analysis.title(),
        subtitle: [summary].into_iter().chain(analysis.caveats()).collect::<Vec<_>>().join(" "),
        height: HEADER_HEIGHT + (deepest + 1) * ROW_HEIGHT + MARGIN as usize,
        bars: visible.into_iter().map(bar).collect(),
    };
    picture.write_into(out)
}

/// M code is warm, with one hue to a routine; waits are blue and native code is green.
fn colour(analysis: &Analysis, subject: Subject) -> String {
    match subject {
        Subject::Label(id) => {
            let (routine, label) = analysis.profile.label_order(id);
            let spread = |name: &str, range: u64| FxBuildHasher.hash_one(name) % range;
            format!("hsl({},90%,{}%)", 8 + spread(routine, 42), 60 + spread(label, 16))
        }
        Subject::Builtin(Builtin::Wait(_) | Builtin::Native(None)) => "hsl(210,70%,76%)".into(),
        Subject::Builtin(Builtin::Native(_)) => "hsl(130,45%,72%)".into(),
    }
}
