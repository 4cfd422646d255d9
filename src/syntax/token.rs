//! The tokens of a command's arguments. Those without a pattern are made by `lexer`, from their context.

use logos::Logos;

use super::tree::{Operator, SyntaxError, Verb};
use super::{Function, MAX_NAME, Special};

/// What a text is to be parsed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Arguments(Verb),
    For,
    Expression,
    Variable,
    Entry,
    Parameters,
}

#[derive(Clone, Copy, Debug, Logos)]
#[logos(utf8 = false)]
pub enum Token<'a> {
    #[regex("[%A-Za-z][A-Za-z0-9]*", |lexer| name(lexer.slice()))]
    Name(&'a str),
    /// Apart from `Number`, since it may be a label.
    #[regex("[0-9]+", |lexer| lexer.slice(), priority = 9)]
    Integer(&'a [u8]),
    #[regex(r"([0-9]+\.?[0-9]*|\.[0-9]+)(E[-+]?[0-9]+)?", |lexer| lexer.slice())]
    Number(&'a [u8]),
    /// With its quotes.
    #[regex(br#"("[^"]*")+"#, |lexer| lexer.slice())]
    String(&'a [u8]),
    /// A `$` name, which `lexer` looks up.
    #[regex(r"\$[%A-Za-z][A-Za-z0-9]*")]
    Intrinsic,
    #[regex(r"\$&[%A-Za-z0-9.^]*")]
    ExternalCall,
    /// What ends a command's arguments.
    #[regex("[ \t;]")]
    Blank,

    /// The operators that are nothing else.
    #[token("\\", |_| Operator::IntDivide)]
    #[token("**", |_| Operator::Power)]
    #[token("_", |_| Operator::Concat)]
    #[token("<", |_| Operator::Less)]
    #[token(">", |_| Operator::Greater)]
    #[token("[", |_| Operator::Contains)]
    #[token("]", |_| Operator::Follows)]
    #[token("]]", |_| Operator::SortsAfter)]
    Operator(Operator),
    #[token("'=", |_| Operator::Equals)]
    #[regex("'<|>=", |_| Operator::Less)]
    #[regex("'>|<=", |_| Operator::Greater)]
    #[token("'[", |_| Operator::Contains)]
    #[token("']", |_| Operator::Follows)]
    #[token("']]", |_| Operator::SortsAfter)]
    #[token("'&", |_| Operator::And)]
    #[token("'!", |_| Operator::Or)]
    Negated(Operator),

    #[token("$$")]
    Dollars,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    #[token("^")]
    Caret,
    #[token("@")]
    At,
    #[token("'")]
    Not,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("#")]
    Hash,
    #[token("=")]
    Equals,
    #[token("&")]
    Ampersand,
    #[token("!")]
    Bang,
    #[token("|")]
    Bar,
    #[token("?")]
    Matches,
    #[token("'?")]
    NotMatches,

    /// Always first.
    Goal(Goal),
    Pattern(&'a [u8]),
    Function(Function),
    /// A function whose arguments may be left out, as in `$ZPARSE(file,,default)`.
    SparseFunction(Function),
    Select,
    Text,
    Special(Special),
    /// A whole function call or special variable that fails when it is evaluated.
    Invalid(&'a SyntaxError<'a>),
    /// `?` as a format.
    Tab,
    /// The `^` of `$$label^routine`.
    ExtrinsicCaret,
    /// The brackets or bars of an extended reference.
    OpenEnvironment,
    CloseEnvironment,
    /// Of no width, after the operand of `@`.
    EndOfIndirection,
    /// A byte that has no place in M.
    Stray,
}

/// The part of a name, which is ASCII, that counts.
pub fn name(text: &[u8]) -> &str {
    str::from_utf8(&text[..text.len().min(MAX_NAME)]).unwrap_or_default()
}
