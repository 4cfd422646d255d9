//! JSON as the exports write it: on one line, streamed, and safe to show on a terminal.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::show::is_unsafe;

pub fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // The serializer writes a few bytes at a time, which is slow through a `dyn Write`.
    let mut buffered = io::BufWriter::with_capacity(1 << 16, out);
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut buffered, EscapeUnsafe))?;
    writeln!(buffered)?;
    buffered.flush()
}

/// JSON itself escapes only the controls below the space.
struct EscapeUnsafe;

impl serde_json::ser::Formatter for EscapeUnsafe {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, mut text: &str) -> io::Result<()> {
        while let Some((at, character)) = text.char_indices().find(|&(_, character)| is_unsafe(character)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(character))?;
            text = &text[at + character.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

/// An array whose items are made as they are written.
pub struct Streamed<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
