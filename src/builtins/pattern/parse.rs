//! A pattern's text to its tree, with GT.M's errors. Groups that add nothing are dissolved on the way.

use bstr::BStr;

use super::deeper;
use super::tree::{Atom, Bounds, CONTROL, Class, DIGIT, EVERY, Group, LOWER, MANY, PUNCTUATION, UPPER, Unit};
use crate::error::{Code, Error, Result};
use crate::syntax::MAX_LINE;

/// The limit on its length bounds the depth of the tree.
pub(super) fn parse(text: &[u8]) -> Result<Vec<Atom>> {
    if text.len() > MAX_LINE {
        let length = text.len();
        return Err(Error::new(
            Code::PATMAXLEN,
            format!("a pattern of {length} bytes is over the limit of {MAX_LINE}"),
        ));
    }
    let mut parser = Parser { text, rest: text };
    let atoms = parser.sequence()?;
    if !parser.rest.trim_ascii().is_empty() {
        return Err(parser.error(Code::INDEXTRACHARS, "expected a count or the end"));
    }
    Ok(atoms)
}

struct Parser<'t> {
    text: &'t [u8],
    rest: &'t [u8],
}

impl Parser<'_> {
    #[cold]
    fn error(&self, code: Code, problem: &str) -> Error {
        let column = self.text.len() - self.rest.len() + 1;
        Error::new(code, format!("{problem} at column {column} of the pattern {}", BStr::new(self.text)))
    }

    fn skip(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn sequence(&mut self) -> Result<Vec<Atom>> {
        let mut atoms = Vec::new();
        let mut count = Some(self.count()?.ok_or_else(|| self.error(Code::PATCODE, "expected a count"))?);
        while let Some(times) = count {
            if self.skip(b'"') {
                push_group(&mut atoms, times, vec![self.literal()?]);
            } else if self.skip(b'(') {
                push_group(&mut atoms, times, deeper(|| self.choices())?);
            } else {
                push(&mut atoms, Atom { count: times, unit: Unit::Byte(self.codes()?) });
            }
            count = self.count()?;
        }
        Ok(atoms)
    }

    fn count(&mut self) -> Result<Option<Bounds>> {
        let min = self.number();
        if !self.skip(b'.') {
            return Ok(min.map(|min| Bounds { min, max: min }));
        }
        let count = Bounds { min: min.unwrap_or(0), max: self.number().unwrap_or(MANY) };
        if count.max < count.min {
            return Err(self.error(Code::PATUPPERLIM, "a count's upper limit is below its lower"));
        }
        Ok(Some(count))
    }

    fn number(&mut self) -> Option<usize> {
        let digits = self.rest.split_off(..self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
        let number = digits.iter().fold(0, |number, digit| MANY.min(number * 10 + usize::from(digit - b'0')));
        (!digits.is_empty()).then_some(number)
    }

    fn literal(&mut self) -> Result<Vec<Atom>> {
        let mut atoms = Vec::new();
        loop {
            let &byte = self.rest.split_off_first().ok_or_else(|| self.error(Code::PATLIT, "expected a quote"))?;
            if byte == b'"' && !self.skip(b'"') {
                return Ok(atoms);
            }
            push(&mut atoms, Atom { count: Bounds::ONCE, unit: Unit::Byte(Class::Literal(byte)) });
        }
    }

    fn choices(&mut self) -> Result<Vec<Vec<Atom>>> {
        let mut choices = vec![self.sequence()?];
        while self.skip(b',') {
            choices.push(self.sequence()?);
        }
        if !self.skip(b')') {
            let code = if self.rest.is_empty() { Code::COMMAORRPAREXP } else { Code::PATCODE };
            return Err(self.error(code, "expected a comma or a closing bracket"));
        }
        Ok(choices)
    }

    /// GT.M keeps the other letters for tables of the user's own. Beside a standard code they add nothing.
    fn codes(&mut self) -> Result<Class> {
        let letters = self.rest.iter().take_while(|byte| matches!(byte, b'A'..=b'X' | b'a'..=b'x')).count();
        let codes = self.rest[..letters].iter().fold(0, |codes, letter| match letter.to_ascii_uppercase() {
            b'A' => codes | LOWER | UPPER,
            b'C' => codes | CONTROL,
            b'E' => codes | EVERY,
            b'L' => codes | LOWER,
            b'N' => codes | DIGIT,
            b'P' => codes | PUNCTUATION,
            b'U' => codes | UPPER,
            _ => codes,
        });
        let reserved = self.rest.get(letters).is_some_and(u8::is_ascii_alphabetic);
        if codes == 0 || reserved {
            let code = if letters == 0 || reserved { Code::PATCLASS } else { Code::PATNOTFOUND };
            return Err(self.error(code, "expected a string, a group or the codes A, C, E, L, N, P and U"));
        }
        self.rest = &self.rest[letters..];
        Ok(Class::Codes(codes))
    }
}

/// Appends an atom, or adds its count to the last one's if they have the same class.
fn push(atoms: &mut Vec<Atom>, atom: Atom) {
    match (atoms.last_mut(), &atom.unit) {
        _ if atom.count.max == 0 => {}
        (Some(Atom { count, unit: Unit::Byte(last) }), Unit::Byte(class)) if last == class => {
            *count = Bounds { min: MANY.min(count.min + atom.count.min), max: MANY.min(count.max + atom.count.max) };
        }
        _ => atoms.push(atom),
    }
}

fn push_group(atoms: &mut Vec<Atom>, mut count: Bounds, mut choices: Vec<Vec<Atom>>) {
    if choices.iter().any(Vec::is_empty) {
        choices.retain(|choice| !choice.is_empty());
        count.min = 0;
    }
    if let [only] = &mut choices[..] {
        if let [inner] = &mut only[..]
            && leaves_no_gap(count, inner.count)
        {
            inner.count = inner.count.times(count);
            count = Bounds::ONCE;
        }
        if count == Bounds::ONCE {
            return only.drain(..).for_each(|atom| push(atoms, atom));
        }
    }
    let group = Group::new(choices);
    if group.lengths.min == 0 {
        count.min = 0;
    }
    if !group.choices.is_empty() {
        push(atoms, Atom { count, unit: Unit::Group(Box::new(group)) });
    }
}

/// Whether `outer` passes of `inner` can make every total between the least and the greatest. `1.2(2N)` cannot make 3.
fn leaves_no_gap(outer: Bounds, inner: Bounds) -> bool {
    outer.is_exact() || (outer.min + 1) * inner.min <= outer.min * inner.max + 1
}
