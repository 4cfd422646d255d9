//! Finds where a literal pattern ends, and checks its form. What it matches is the business of `builtins`.

use logos::Logos;

use crate::error::Code;

#[derive(Clone, Copy, PartialEq, Logos)]
#[logos(utf8 = false)]
enum Piece {
    #[regex(r"[0-9]+|[0-9]*\.[0-9]*")]
    Count,
    #[regex("[A-Za-z]+")]
    Classes,
    #[regex(br#"("[^"]*")+"#)]
    Literal,
    #[token("(")]
    Open,
    #[token(",")]
    Comma,
    #[token(")")]
    Close,
}

/// The length of the pattern that `text` starts with; or what is wrong, at which offset.
pub fn extent(text: &[u8]) -> Result<usize, (Code, usize, &'static str)> {
    let mut pieces = Piece::lexer(text);
    let mut last = Piece::Open;
    let mut depth = 0;
    loop {
        let at = pieces.span().end;
        let piece = pieces.next().and_then(Result::ok);
        match (last, piece) {
            (Piece::Count, Some(Piece::Classes)) => {
                // Other letters may be defined by a pattern table, so GT.M rejects them only when they are used.
                if let Some(bad) = pieces.slice().iter().position(|class| b"YZyz".contains(class)) {
                    return Err((Code::PATCLASS, at + bad, "a pattern's codes are A, C, E, L, N, P and U"));
                }
            }
            (Piece::Count, Some(Piece::Literal)) => {}
            (Piece::Count, Some(Piece::Open)) => depth += 1,
            (Piece::Count, _) if text.get(at) == Some(&b'"') => {
                return Err((Code::PATLIT, at, "this string has no closing quote"));
            }
            (Piece::Count, _) => {
                return Err((Code::PATCLASS, at, "expected a pattern code, a string or `(` after the count"));
            }
            (_, Some(Piece::Count)) if is_backwards(pieces.slice()) => {
                return Err((Code::PATUPPERLIM, at, "the count's upper limit is less than its lower"));
            }
            (_, Some(Piece::Count)) => {}
            (Piece::Open | Piece::Comma, _) => {
                return Err((Code::PATCODE, at, "expected a pattern, which starts with a count such as `1` or `.`"));
            }
            _ if depth == 0 => return Ok(at),
            (_, Some(Piece::Comma)) => {}
            (_, Some(Piece::Close)) => depth -= 1,
            _ => return Err((Code::COMMAORRPAREXP, at, "expected `,` or `)` in the pattern's alternatives")),
        }
        last = piece.unwrap_or(last);
    }
}

fn is_backwards(count: &[u8]) -> bool {
    let mut limits = count.split(|&byte| byte == b'.').map(|digits| str::from_utf8(digits).ok()?.parse::<u64>().ok());
    matches!((limits.next(), limits.next()), (Some(Some(least)), Some(Some(most))) if most < least)
}
