//! The name of the global that a profile goes to. It has a small grammar of its own, and is not an M expression:
//!
//! ```text
//! target    = "^" name [ "(" subscript { "," subscript } ")" ]
//! subscript = part { "_" part }
//! part      = string | "$J" | "$JOB" | number
//! ```

use bstr::ByteSlice;

use crate::error::{Code, Error, Result};
use crate::store::Key;
use crate::value::{MAX_NAME, MAX_SUBSCRIPTS, Value, zwr};

#[derive(Clone, Debug)]
pub struct Target {
    name: Vec<u8>,
    subscripts: Vec<Vec<u8>>,
    /// Whether it has `$JOB` in it, and so differs from one process to the next.
    pub is_per_process: bool,
}

impl Target {
    pub fn parse(text: &[u8]) -> Result<Target> {
        let wrong = |code, why: &str| Error::new(code, format!("{:?} cannot hold a profile: {why}", text.as_bstr()));
        if !text.starts_with(b"^") {
            return Err(wrong(Code::NOTGBL, "name a global, such as ^PROF"));
        }
        let target = Target::parse_reference(text).ok_or_else(|| {
            let is_missing_subscript = [&b"()"[..], b"(,", b",)", b",,"].iter().any(|gap| text.contains_str(gap));
            wrong(
                Code::VIEWNOTFOUND,
                match is_missing_subscript {
                    true => "a subscript is missing. If the shell took $J away, use single quotes: '^PROF($J)'",
                    false => "it must be a global's name, with subscripts of numbers, \"strings\" and $J, joined by _",
                },
            )
        })?;
        if target.subscripts.len() > MAX_SUBSCRIPTS {
            return Err(wrong(Code::MAXNRSUBSCRIPTS, "it has too many subscripts"));
        }
        Ok(target)
    }

    fn parse_reference(text: &[u8]) -> Option<Target> {
        let ([b'^', name @ ..], mut rest) = zwr::parse_name(text)? else { return None };
        let mut target =
            Target { name: name[..name.len().min(MAX_NAME)].to_vec(), subscripts: Vec::new(), is_per_process: false };
        loop {
            match (rest, target.subscripts.is_empty()) {
                ([], true) | ([b')'], false) => return Some(target),
                ([b'(', ..], true) | ([b',', ..], false) => target.subscripts.push(Vec::new()),
                ([b'_', ..], false) => {}
                _ => return None,
            }
            rest = target.parse_part(&rest[1..])?;
        }
    }

    /// Adds a part to the last subscript, and gives the text after it.
    fn parse_part<'t>(&mut self, mut text: &'t [u8]) -> Option<&'t [u8]> {
        let subscript = self.subscripts.last_mut()?;
        match text {
            [b'"', ..] => loop {
                let (inside, rest) = text[1..].split_once_str("\"")?;
                subscript.extend(inside);
                if !rest.starts_with(b"\"") {
                    return Some(rest);
                }
                subscript.push(b'"');
                text = rest;
            },
            [b'$', rest @ ..] => {
                let (word, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
                subscript.extend(std::process::id().to_string().bytes());
                self.is_per_process = true;
                matches!(&word.to_ascii_uppercase()[..], b"J" | b"JOB").then_some(rest)
            }
            [b'0'..=b'9' | b'+' | b'-' | b'.', rest @ ..] => {
                let (number, rest) =
                    text.split_at(1 + rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.')).count());
                subscript.extend(number);
                (number.find_iter(".").count() <= 1).then_some(rest)
            }
            _ => None,
        }
    }

    /// The same with more subscripts.
    pub fn beneath(mut self, subscripts: impl IntoIterator<Item = Vec<u8>>) -> Target {
        self.subscripts.extend(subscripts);
        self
    }

    pub fn key(&self) -> Result<Key> {
        let mut key = Key::default();
        key.reset(&self.name);
        self.subscripts.iter().try_for_each(|subscript| key.push(&Value::from_bytes(subscript)))?;
        Ok(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_joined_as_text() {
        let key = Target::parse(br#"^T(01,1.50,+3,1_2,"a""b")"#).unwrap().key().unwrap();
        assert_eq!(key.to_string(), r#"^T("01","1.50","+3",12,"a""b")"#);
    }

    #[test]
    fn any_text_is_a_target_or_an_error() {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = ["^", "T", "(", ")", ",", "_", "\"", "$", "J", "1", ".", "-", "\u{e9}"];
        let mut parse = || {
            let text: String = (0..random.usize(..8)).map(|_| parts[random.usize(..parts.len())]).collect();
            Target::parse(format!("^T({text})").as_bytes()).and_then(|target| target.key())
        };
        let accepted = (0..50_000).filter(|_| parse().is_ok()).count();
        assert!((100..25_000).contains(&accepted), "{accepted}");
    }
}
