//! Reads extracts: files of global nodes, as MUPIP EXTRACT, `%GO`, ZWRITE and `mvm dump` write them.
//!
//! In ZWR format a node is one line, `^a(1)="x"`. In GO format it is two: the reference, then the value's own bytes.
//! The first node tells which. Two header lines may come before it, and nothing else is ever passed over.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::Key;
use crate::error::{Code, Error, Result};
use crate::value::{MAX_STRING, Value, check_length, zwr};

/// Room for the longest string in its longest spelling.
const LONGEST_LINE: usize = 16 * MAX_STRING;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| Error::system(format_args!("cannot open {}", path.display()), cause))
}

/// Shows `visit` each node of an extract. `path` only names the source in errors.
pub fn read_from(source: impl Read, path: &Path, mut visit: impl FnMut(&Key, Value) -> Result<()>) -> Result<()> {
    let mut lines = Lines { source: BufReader::with_capacity(1 << 16, source), path, line: Vec::new(), number: 0 };
    let (mut key, mut subscripts, mut is_go_format) = (Key::default(), Vec::new(), None);
    let mut has_line = lines.skip_header()?;
    while has_line {
        let line = lines.text();
        // Some systems end a GO extract with asterisks.
        if !(line.is_empty() || is_go_format == Some(true) && matches!(line, b"*" | b"**")) {
            subscripts.clear();
            let Some(([b'^', name @ ..], rest)) = zwr::parse_reference(line, &mut subscripts) else {
                return Err(lines.bad("expected a global's reference, such as ^name(1,\"a\")"));
            };
            key.assign(name, &subscripts).map_err(|error| lines.place(error))?;
            let value = match (*is_go_format.get_or_insert(rest.is_empty()), rest) {
                (true, []) => lines.raw_value()?,
                (true, _) => return Err(lines.bad("expected a reference alone, since the file began in GO format")),
                (false, [b'=', value @ ..]) => match zwr::parse_value(value) {
                    Some((value, [])) => value,
                    _ => return Err(lines.bad("expected a number, or quoted text and $C() of up to 1 MiB, after =")),
                },
                (false, _) => return Err(lines.bad("expected = and a value after the reference")),
            };
            visit(&key, value).map_err(|error| lines.place(error))?;
        }
        has_line = lines.advance()?;
    }
    Ok(())
}

struct Lines<'a, R> {
    source: BufReader<R>,
    path: &'a Path,
    /// With its line ending.
    line: Vec<u8>,
    number: u64,
}

impl<R: Read> Lines<'_, R> {
    fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        let read = self.source.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut self.line);
        let length = read.map_err(|cause| Error::system(format_args!("cannot read {}", self.path.display()), cause))?;
        self.number += u64::from(length > 0);
        if length == LONGEST_LINE { Err(self.bad("the line is too long")) } else { Ok(length > 0) }
    }

    /// The line without the blanks around it. Joined files may have a byte order mark on any line.
    fn text(&self) -> &[u8] {
        self.line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.line).trim_ascii()
    }

    /// Moves to the first node; false if there is none.
    fn skip_header(&mut self) -> Result<bool> {
        let mut header: Vec<(u64, Vec<u8>)> = Vec::new();
        while self.advance()? && !self.text().starts_with(b"^") && header.len() <= 2 {
            if !self.text().is_empty() {
                header.push((self.number, self.text().to_ascii_uppercase()));
            }
        }
        let has_node = self.text().starts_with(b"^");
        let names_format = |line: &[u8]| line.ends_with(b"ZWR") || line.ends_with(b"EXTRACT");
        let is_assignment = |line: &[u8]| matches!(zwr::parse_reference(line, &mut Vec::new()), Some((_, [b'=', ..])));
        let is_header = match header.as_slice() {
            [] => true,
            _ if header.iter().any(|(_, line)| is_assignment(line)) => false,
            [_] | [_, _] if header.iter().any(|(_, line)| names_format(line)) => true,
            // One of the two lines may be blank.
            [_] | [_, _] => has_node && self.number > 2,
            _ => false,
        };
        if !is_header {
            self.number = header[0].0;
            return Err(self.bad("expected a global's node, or the two header lines of a ZWR or GO extract"));
        }
        Ok(has_node)
    }

    /// The next line as it stands. It loses a carriage return only if the reference's line had one too.
    fn raw_value(&mut self) -> Result<Value> {
        let ending: &[u8] = if self.line.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
        if !self.advance()? {
            return Err(self.bad("the file ends before this node's value"));
        }
        let value = self.line.strip_suffix(ending).or(self.line.strip_suffix(b"\n")).unwrap_or(&self.line);
        check_length(value.len()).map_err(|error| self.place(error))?;
        Ok(Value::from_bytes(value))
    }

    fn bad(&self, why: impl Display) -> Error {
        let has_returns = self.text().windows(2).any(|pair| pair == b"\r^");
        let cause = if has_returns { "; lines must end with LF or CRLF, not with CR alone" } else { "" };
        self.place(Error::new(Code::LOADFMT, format!("{why}{cause}")))
    }

    fn place(&self, error: Error) -> Error {
        Error::new(error.code(), format!("{}:{}: {error}", self.path.display(), self.number))
    }
}
