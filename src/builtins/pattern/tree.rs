//! A parsed pattern: a sequence of atoms, each a count of one class of bytes or of a choice between sequences.
//!
//! A literal is an atom for each of its bytes. A group that can match "" has a least count of 0, no atom has a
//! greatest count of 0, and neither a group nor any of its choices is empty.

use crate::value::MAX_STRING;

/// More than any string's length, so as good as infinite. Counts and lengths are held here rather than overflow.
pub(super) const MANY: usize = MAX_STRING + 1;

/// A count or a length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bounds {
    pub min: usize,
    pub max: usize,
}

impl Bounds {
    pub const ONCE: Bounds = Bounds { min: 1, max: 1 };

    pub fn is_exact(self) -> bool {
        self.min == self.max
    }

    pub fn times(self, other: Bounds) -> Bounds {
        Bounds { min: MANY.min(self.min * other.min), max: MANY.min(self.max * other.max) }
    }
}

/// The bytes that have one of the pattern codes, or one byte of a literal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    Codes(u8),
    Literal(u8),
}

pub(super) const CONTROL: u8 = 1;
pub(super) const DIGIT: u8 = 2;
pub(super) const LOWER: u8 = 4;
pub(super) const PUNCTUATION: u8 = 8;
pub(super) const UPPER: u8 = 16;
pub(super) const EVERY: u8 = 31;

/// Each byte's one code. Above ASCII, GT.M follows DEC's Multinational Character Set.
pub(super) static CODES: [u8; 256] = {
    let mut codes = [PUNCTUATION; 256];
    let mut byte = 0;
    while byte < 256 {
        match byte as u8 {
            0..32 | 127..160 | 255 => codes[byte] = CONTROL,
            b'0'..=b'9' => codes[byte] = DIGIT,
            b'A'..=b'Z' | 192..=207 | 209..=221 => codes[byte] = UPPER,
            b'a'..=b'z' | 170 | 186 | 223..=239 | 241..=253 => codes[byte] = LOWER,
            _ => {}
        }
        byte += 1;
    }
    codes
};

impl Class {
    pub const EVERY: Class = Class::Codes(EVERY);

    /// Whether all of `text` is in the class.
    #[inline]
    pub fn covers(self, mut text: &[u8]) -> bool {
        while let (Class::Codes(codes @ ..EVERY), Some((group, rest))) = (self, text.split_first_chunk::<8>()) {
            if group.iter().fold(0, |seen, &byte| seen | CODES[usize::from(byte)]) & !codes != 0 {
                return false;
            }
            text = rest;
        }
        self.run_length(text) == text.len()
    }

    /// How many bytes at the start of `text` are in the class.
    #[inline]
    pub fn run_length(self, text: &[u8]) -> usize {
        let outsider = match self {
            Class::EVERY => None,
            Class::Codes(codes) => text.iter().position(|&byte| CODES[usize::from(byte)] & codes == 0),
            Class::Literal(literal) => text.iter().position(|&byte| byte != literal),
        };
        outsider.unwrap_or(text.len())
    }
}

#[derive(Debug)]
pub(super) struct Atom {
    pub count: Bounds,
    pub unit: Unit,
}

#[derive(Debug)]
pub(super) enum Unit {
    Byte(Class),
    Group(Box<Group>),
}

#[derive(Debug)]
pub(super) struct Group {
    pub choices: Vec<Vec<Atom>>,
    /// Of one pass.
    pub lengths: Bounds,
    unrolled_size: usize,
}

impl Group {
    pub fn new(choices: Vec<Vec<Atom>>) -> Group {
        let either = |all: Bounds, one: Bounds| Bounds { min: all.min.min(one.min), max: all.max.max(one.max) };
        let lengths = choices.iter().map(|choice| lengths(choice)).fold(Bounds { min: MANY, max: 0 }, either);
        let unrolled_size = MANY.min(choices.iter().map(|choice| 1 + unrolled_size(choice)).sum());
        Group { choices, lengths, unrolled_size }
    }
}

/// The lengths of the strings that a sequence matches.
pub(super) fn lengths(atoms: &[Atom]) -> Bounds {
    atoms.iter().fold(Bounds { min: 0, max: 0 }, |sum, atom| {
        let own = match &atom.unit {
            Unit::Byte(_) => atom.count,
            Unit::Group(group) => atom.count.times(group.lengths),
        };
        Bounds { min: MANY.min(sum.min + own.min), max: MANY.min(sum.max + own.max) }
    })
}

/// About how many steps a sequence has with its counts written out.
pub(super) fn unrolled_size(atoms: &[Atom]) -> usize {
    let size = |Atom { count, unit }: &Atom| {
        let copies = if count.max == MANY { count.min.max(1) } else { count.max };
        match unit {
            Unit::Byte(_) => copies,
            Unit::Group(group) => MANY.min(copies * group.unrolled_size),
        }
    };
    atoms.iter().map(size).sum()
}
