//! A routine's text, cut into lines. However the file was saved (LF, CRLF or CR, with or without a byte-order mark
//! or a last line end), the lines are the same.

use std::fs;
use std::path::Path;

use crate::error::{Code, Error, Result};

#[derive(Clone, Debug)]
pub struct Source {
    bytes: Vec<u8>,
    /// Where each line starts, then where one more would.
    starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source> {
        let doing = || format!("cannot read {}", path.display());
        let bytes = fs::read(path).map_err(|cause| Error::system(doing(), cause))?;
        Source::from_bytes(bytes).map_err(|error| Error::new(error.code(), format!("{}: {error}", doing())))
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Source> {
        // Without a byte-order mark, UTF-16 shows in the zero half of its first character, which is ASCII.
        let first = match bytes[..] {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] | [1..=0x7F, 0, ..] => {
                return Err(Error::new(Code::ZLINKFILE, "the text is UTF-16; save it as UTF-8"));
            }
            [0xEF, 0xBB, 0xBF, ..] => 3,
            _ => 0,
        };
        let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
        let mut starts = vec![first];
        starts.extend(memchr::memchr_iter(line_end, &bytes).map(|at| at + 1));
        if starts.last() != Some(&bytes.len()) {
            starts.push(bytes.len());
        }
        Ok(Source { bytes, starts })
    }

    /// The number of lines.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The line at `index`, from 0, without its line end. Past the last line it is empty.
    pub fn line(&self, index: usize) -> &[u8] {
        let Some(&[start, end, ..]) = self.starts.get(index..) else { return &[] };
        let mut line = &self.bytes[start..end];
        while let [rest @ .., b'\n' | b'\r'] = line {
            line = rest;
        }
        line
    }

    pub fn lines(&self) -> impl ExactSizeIterator<Item = &[u8]> + DoubleEndedIterator {
        (0..self.len()).map(|index| self.line(index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8]) -> Vec<Vec<u8>> {
        Source::from_bytes(bytes.to_vec()).unwrap().lines().map(<[u8]>::to_vec).collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_lines() {
        for saved in ["a\n\n q\n", "a\n\n q", "a\r\n\r\n q\r\n", "\u{feff}a\r\n\n q", "a\r\r q\r"] {
            assert_eq!(lines(saved.as_bytes()), [&b"a"[..], b"", b" q"], "{saved:?}");
        }
    }

    #[test]
    fn an_empty_file_has_no_lines() {
        assert!(lines(b"").is_empty());
        assert!(lines("\u{feff}".as_bytes()).is_empty());
    }

    #[test]
    fn utf16_is_named() {
        for saved in [&b"\xFF\xFEa\0"[..], b"\xFE\xFF\0a", b"a\0\n\0", b"\0a\0\n"] {
            assert!(Source::from_bytes(saved.to_vec()).unwrap_err().text().contains("UTF-16"));
        }
    }
}
