//! An M error as a value: its code and what went wrong. The VM adds the place when it raises one.

mod codes;

use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A text may quote values of any length, yet has to fit in `$ZSTATUS`. A longer one loses its middle.
const LONGEST_TEXT: usize = 4000;

/// What kind of error it is, as `$ECODE` and `$ZSTATUS` show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub mnemonic: &'static str,
    /// GT.M's message number, whose low three bits are the severity, or an `errno`.
    pub number: u32,
    /// The `n` of the standard's code `Mn`, or 0.
    pub standard: u8,
}

impl Code {
    const SYSTEM: &str = "ENO";

    /// The code of a failed system call.
    pub fn errno(number: u32) -> Code {
        Code { mnemonic: Self::SYSTEM, number, standard: 0 }
    }

    /// The known code with this message number, whatever its severity.
    pub fn numbered(number: u32) -> Option<Code> {
        Self::ALL.iter().copied().find(|code| code.number >> 3 == number >> 3)
    }

    /// The mnemonic, with the number of a failed system call: `UNDEF` or `ENO2`.
    pub fn name(self) -> String {
        if self.mnemonic == Self::SYSTEM { format!("{}{}", self.mnemonic, self.number) } else { self.mnemonic.into() }
    }

    /// This error's part of `$ECODE`, without the outer commas: `M9,Z150373210`.
    pub fn ecode(self) -> String {
        match self.standard {
            0 => format!("Z{}", self.number),
            standard => format!("M{standard},Z{}", self.number),
        }
    }
}

/// As in `$ZSTATUS`: `%GTM-E-UNDEF` or `%SYSTEM-E-ENO2`.
impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.mnemonic == Self::SYSTEM {
            return write!(f, "%SYSTEM-E-ENO{}", self.number);
        }
        let severity = char::from(b"WSEIF???"[self.number as usize & 7]);
        write!(f, "%GTM-{severity}-{}", self.mnemonic)
    }
}

/// Boxed, so that a `Result` costs the hot path one register.
#[derive(Clone, Debug)]
pub struct Error(Box<(Code, String)>);

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(code: Code, text: impl Into<String>) -> Error {
        let mut text = text.into();
        if text.len() > LONGEST_TEXT {
            let (head, tail) = (LONGEST_TEXT / 2, text.len() - LONGEST_TEXT / 4);
            text.replace_range(text.floor_char_boundary(head)..text.ceil_char_boundary(tail), " ... ");
            text.shrink_to_fit();
        }
        Error(Box::new((code, text)))
    }

    /// A failed system call; `doing` names the attempt, as in "cannot open notes.txt".
    #[cold]
    pub fn system(doing: impl fmt::Display, cause: impl Into<io::Error>) -> Error {
        let cause = cause.into();
        let code = cause.raw_os_error().map_or(Code::SYSCALL, |errno| Code::errno(errno.unsigned_abs()));
        Error::new(code, format!("{doing}: {cause}"))
    }

    /// A feature that mvm leaves out, named so that the user knows what to replace.
    #[cold]
    pub fn unsupported(feature: impl fmt::Display) -> Error {
        Error::new(Code::UNIMPLOP, format!("mvm does not support {feature}"))
    }

    pub fn code(&self) -> Code {
        self.0.0
    }

    pub fn text(&self) -> &str {
        &self.0.1
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
#[test]
fn a_long_text_keeps_its_ends() {
    let error = Error::new(Code::UNDEF, format!("a(\"{}\") has no value", "\u{e9}".repeat(1 << 20)));
    assert!(error.text().len() <= LONGEST_TEXT);
    assert!(error.text().starts_with("a(") && error.text().ends_with("has no value"));
}
