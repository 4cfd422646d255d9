//! The `html` format: one file that works offline. It holds the analysis as JSON, and a script that draws it.
//!
//! The user's text is only in the title and in that JSON, and the script puts it only in text nodes. The script sorts,
//! filters and formats; the figures come from `analysis` and `compare`.

mod data;
mod flame;
mod run;
mod sampling;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use askama::Template;

use super::analysis::Analysis;
use super::compare::Comparison;

/// The parts share one scope, and each may use at once only what is above it.
const SCRIPT: &str = concat!(
    include_str!("script/data.js"),
    include_str!("script/show.js"),
    include_str!("script/place.js"),
    include_str!("script/syntax.js"),
    include_str!("script/table.js"),
    include_str!("script/lists.js"),
    include_str!("script/flame.js"),
    include_str!("script/inspector.js"),
    include_str!("script/source.js"),
    include_str!("script/overview.js"),
    include_str!("script/diff.js"),
    include_str!("script/main.js"),
);
const STYLE: &str = concat!(
    include_str!("style/page.css"),
    include_str!("style/table.css"),
    include_str!("style/flame.css"),
    include_str!("style/source.css")
);

#[derive(Template)]
#[template(path = "../src/report/html/page.html")]
struct Page<'a> {
    data: data::Data<'a>,
}

/// `comparison` has `analysis` as its new side.
pub fn write(analysis: &Analysis, comparison: Option<&Comparison>, out: &mut dyn Write) -> io::Result<()> {
    // The serializer writes a few bytes at a time, which is slow through a `dyn Write`.
    let page = Page { data: data::Data::new(analysis, comparison) }.render().map_err(io::Error::other)?;
    writeln!(out, "{page}")
}
