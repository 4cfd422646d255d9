//! Lays text out in lines and pages, and keeps `$X` and `$Y` as GT.M does. It only appends to a buffer.

use std::io::Write;

use super::escape::{ESC, Sequence};

/// The width of a file until WIDTH or RECORDSIZE sets another.
pub const FILE_WIDTH: i64 = 32767;
const FILE_LENGTH: i64 = 66;

/// `$X`, `$Y`, WIDTH and LENGTH are 32-bit in GT.M, and never negative.
pub fn coordinate(number: i64) -> i64 {
    number.clamp(0, i32::MAX.into())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Lines, which are cut off at the width under NOWRAP.
    Variable,
    /// Lines, of any length under NOWRAP.
    Stream,
    /// Records padded to the width, with nothing between them.
    Fixed,
    /// A terminal.
    Screen,
}

#[derive(Clone)]
pub struct Page {
    pub x: i64,
    pub y: i64,
    /// At least 1.
    pub width: i64,
    /// `$Y` wraps around at this, unless it is 0.
    pub length: i64,
    pub wraps: bool,
    pub format: Format,
    /// FFLF: a line feed follows each form feed.
    pub feeds_after_page: bool,
    /// FILTER="CHARACTERS": control characters move `$X` and `$Y` as they move the cursor.
    pub filters_controls: bool,
    /// FILTER="ESCAPE": escape sequences leave `$X` alone.
    pub filters_escapes: bool,
    sequence: Sequence,
}

impl Page {
    pub fn new(format: Format, wraps: bool) -> Page {
        Page {
            x: 0,
            y: 0,
            width: FILE_WIDTH,
            length: FILE_LENGTH,
            wraps,
            format,
            feeds_after_page: true,
            filters_controls: false,
            filters_escapes: false,
            sequence: Sequence::Complete,
        }
    }

    /// Whether `count` bytes would do no more than add to `$X`.
    #[inline(always)]
    pub fn fits(&self, count: usize) -> bool {
        self.x + count as i64 <= self.width && !(self.filters_controls | self.filters_escapes)
    }

    pub fn write(&mut self, mut text: &[u8], out: &mut Vec<u8>) {
        if self.filters_controls || self.filters_escapes {
            return text.iter().for_each(|&byte| self.write_filtered(byte, out));
        }
        while !text.is_empty() {
            if self.wraps && self.x >= self.width {
                self.new_line(out);
            }
            let is_bounded = self.wraps || matches!(self.format, Format::Variable | Format::Fixed);
            let room = if is_bounded { (self.width - self.x).max(0) as usize } else { text.len() };
            let (line, rest) = text.split_at(room.min(text.len()));
            out.extend_from_slice(line);
            self.x += line.len() as i64;
            text = if self.wraps { rest } else { &[] };
        }
    }

    fn write_filtered(&mut self, byte: u8, out: &mut Vec<u8>) {
        match byte {
            _ if !self.sequence.has_ended() => self.sequence = self.sequence.after(byte),
            ESC if self.filters_escapes => self.sequence = Sequence::Begun,
            b'\n' if self.filters_controls => self.descend(1),
            b'\r' if self.filters_controls => self.x = 0,
            b'\x08' if self.filters_controls => self.x = coordinate(self.x - 1),
            b'\x0c' if self.filters_controls => self.home(),
            _ if self.filters_controls && byte.is_ascii_control() => {}
            _ => {
                if self.wraps && self.x >= self.width {
                    self.new_line(out);
                }
                self.x += 1;
            }
        }
        out.push(byte);
    }

    #[inline]
    pub fn new_line(&mut self, out: &mut Vec<u8>) {
        if self.format == Format::Fixed {
            out.resize(out.len() + (self.width - self.x).max(0) as usize, b' ');
        } else {
            out.push(b'\n');
        }
        self.sequence = Sequence::Complete;
        self.x = 0;
        self.descend(1);
    }

    /// A line that `was_written`, rather than read, is ended first.
    pub fn new_page(&mut self, was_written: bool, out: &mut Vec<u8>) {
        if self.format == Format::Screen {
            self.home();
            self.place_cursor(out);
            return out.extend_from_slice(CLEAR_BELOW);
        }
        if was_written && self.x != 0 {
            self.new_line(out);
        }
        self.write(b"\x0c", out);
        if self.feeds_after_page {
            self.new_line(out);
        }
        self.home();
    }

    pub fn home(&mut self) {
        (self.x, self.y) = (0, 0);
    }

    /// Moves a terminal's cursor to `$X` and `$Y`.
    pub fn place_cursor(&self, out: &mut Vec<u8>) {
        // Writing to a vector cannot fail.
        let _ = write!(out, "\x1b[{};{}H", self.y + 1, self.x + 1);
    }

    /// Sets `$X`, carrying whole widths over into `$Y` if lines wrap.
    #[inline]
    pub fn reach(&mut self, x: i64) {
        self.x = x;
        if x >= self.width && self.wraps {
            self.x = x % self.width;
            self.descend(x / self.width);
        }
    }

    #[inline]
    pub fn descend(&mut self, lines: i64) {
        self.y += lines;
        if self.y >= self.length && self.length != 0 {
            self.y %= self.length;
        }
    }
}

pub const CLEAR_BELOW: &[u8] = b"\x1b[J";
pub const CLEAR_LINE: &[u8] = b"\x1b[K";
