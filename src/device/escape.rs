//! Finds the end of an ANSI escape sequence, a byte at a time.

pub const ESC: u8 = 27;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequence {
    /// After ESC.
    Begun,
    /// After `ESC [`, among digits and semicolons.
    Parameters,
    /// Among the intermediate bytes, before a final byte that is no less than this one.
    Closing(u8),
    Complete,
    Malformed,
}

impl Sequence {
    pub fn after(self, byte: u8) -> Sequence {
        use Sequence::*;
        match (self, byte) {
            (Begun, b'[') | (Parameters, b'0'..=b'?') => Parameters,
            (Begun, b'O') | (Parameters, b' '..=b'/') => Closing(b'@'),
            (Begun, b';' | b'?' | b' '..=b'/') => Closing(b'0'),
            (Closing(_), b' '..=b'/') => self,
            (Begun | Parameters, b'0'..=b'~') => Complete,
            (Closing(least), ..=b'~') if byte >= least => Complete,
            _ => Malformed,
        }
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Sequence::Complete | Sequence::Malformed)
    }
}
