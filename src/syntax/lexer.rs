//! The layer between logos and the grammar. It settles what one token of lookahead cannot: what a `$` name is, where
//! a pattern and the operand of `@` end, and which role `?`, `^`, `[` and `|` have. It stops at the first blank.

use bumpalo::collections::Vec as List;
use logos::Logos;

use super::build::{Builder, Fault};
use super::pattern;
use super::token::{Goal, Token};
use super::tree::{Operator, Verb};
use super::words::{self, Callee, Meaning};
use crate::error::Code;

pub type Spanned<'a> = (usize, Token<'a>, usize);

/// What the last token was, as far as it bears on the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    /// Anything that an operand may follow.
    Operator,
    Match,
    Dollars,
    ExtrinsicCaret,
    /// An operand that nothing can extend.
    Operand,
    /// An operand that `(` extends.
    Name,
    /// `$$label`, which `(` and `^` extend.
    ExtrinsicLabel,
    /// `@atom`, which `@(` extends.
    Indirection,
}

/// Something that has begun and not ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nest {
    Parenthesis,
    /// With the byte that closes it.
    Environment(u8),
    /// With what the lexer is after, once the operand has ended.
    Indirection(After),
}

pub struct Lexer<'a, 'b> {
    builder: &'b Builder<'a>,
    goal: Goal,
    tokens: logos::Lexer<'a, Token<'a>>,
    after: After,
    nests: List<'a, Nest>,
    /// The offset after the last token.
    pub position: usize,
}

impl<'a, 'b> Lexer<'a, 'b> {
    pub fn new(builder: &'b Builder<'a>, goal: Goal, start: usize) -> Self {
        let mut tokens = Token::lexer(builder.text);
        tokens.bump(start);
        Lexer { builder, goal, tokens, after: After::Operator, nests: builder.list(), position: start }
    }

    fn next_byte(&self) -> Option<u8> {
        self.tokens.remainder().first().copied()
    }

    fn is_after_operand(&self) -> bool {
        matches!(self.after, After::Operand | After::Name | After::ExtrinsicLabel | After::Indirection)
    }

    fn operand_has_ended(&self) -> bool {
        match (self.after, self.next_byte()) {
            (After::Name | After::ExtrinsicLabel, Some(b'(')) => false,
            (After::ExtrinsicLabel, Some(b'^')) | (After::Indirection, Some(b'@')) => false,
            _ => self.is_after_operand(),
        }
    }

    /// What the lexer is after once it has read a name, or `@atom` in a name's place.
    fn after_name(&self, ordinarily: After) -> After {
        match self.after {
            After::Dollars => After::ExtrinsicLabel,
            After::ExtrinsicCaret => After::Name,
            _ => ordinarily,
        }
    }

    /// The feature that `token` begins, if mvm leaves it out and so has no grammar for the rest of it.
    fn left_out(&self, token: Token) -> Option<&'static str> {
        let Goal::Arguments(verb) = self.goal else { return None };
        let before = || self.builder.text[..self.position].last();
        let starts_argument = || self.nests.is_empty() && matches!(before(), None | Some(b' ' | b'\t' | b','));
        match (token, verb) {
            (Token::Star, Verb::Set | Verb::Kill) if starts_argument() => Some("aliases (SET * and KILL *)"),
            (Token::Ampersand, Verb::Do) if starts_argument() => Some("external calls (DO &)"),
            (Token::Matches, Verb::ZWrite) if before() == Some(&b'^') => Some("a pattern of global names in ZWRITE"),
            _ => None,
        }
    }

    /// The token that `token` is in this place, and what the lexer is then after.
    fn settle(&mut self, token: Token<'a>) -> Result<(Token<'a>, After), Fault<'a>> {
        if let Some(feature) = self.left_out(token) {
            return Err(self.builder.unsupported(self.position, feature));
        }
        let after = match token {
            Token::Name(_) => self.after_name(After::Name),
            Token::Integer(_) => self.after_name(After::Operand),
            Token::Number(_) | Token::String(_) => After::Operand,
            Token::Intrinsic => return self.intrinsic(),
            Token::ExternalCall => return self.invalid(Code::UNIMPLOP, "mvm does not support the external call"),
            Token::Dollars => After::Dollars,
            Token::Caret if matches!(self.after, After::Dollars | After::ExtrinsicLabel) => {
                return Ok((Token::ExtrinsicCaret, After::ExtrinsicCaret));
            }
            Token::At if !self.is_after_operand() => {
                self.nests.push(Nest::Indirection(self.after_name(After::Indirection)));
                After::Operator
            }
            Token::Open => {
                self.nests.push(Nest::Parenthesis);
                After::Operator
            }
            Token::Close => {
                self.nests.pop();
                After::Operand
            }
            Token::Matches if !self.is_after_operand() && self.goal != Goal::Arguments(Verb::ZWrite) => {
                return Ok((Token::Tab, After::Operator));
            }
            Token::Matches | Token::NotMatches => After::Match,
            Token::Bar | Token::Operator(Operator::Contains) if !self.is_after_operand() => {
                self.nests.push(Nest::Environment(if let Token::Bar = token { b'|' } else { b']' }));
                return Ok((Token::OpenEnvironment, After::Operator));
            }
            Token::Bar | Token::Operator(Operator::Follows)
                if self.nests.last() == Some(&Nest::Environment(self.tokens.slice()[0])) =>
            {
                self.nests.pop();
                return Ok((Token::CloseEnvironment, After::Operator));
            }
            _ => After::Operator,
        };
        Ok((token, after))
    }

    fn intrinsic(&mut self) -> Result<(Token<'a>, After), Fault<'a>> {
        let word = &self.tokens.slice()[1..];
        if self.next_byte() != Some(b'(') {
            return match words::special(word) {
                Meaning::Known(special) => Ok((Token::Special(special), After::Operand)),
                Meaning::LeftOut => self.invalid(Code::UNIMPLOP, "mvm does not support the special variable"),
                Meaning::Unknown => self.invalid(Code::INVSVN, "there is no special variable"),
            };
        }
        let token = match words::function(word) {
            Meaning::Known(Callee::Plain(function)) if function.is_sparse() => Token::SparseFunction(function),
            Meaning::Known(Callee::Plain(function)) => Token::Function(function),
            Meaning::Known(Callee::Select) => Token::Select,
            Meaning::Known(Callee::Text) => Token::Text,
            Meaning::LeftOut => return self.invalid(Code::UNIMPLOP, "mvm does not support the function"),
            Meaning::Unknown => return self.invalid(Code::INVFCN, "there is no function"),
        };
        Ok((token, After::Operator))
    }

    /// Makes one token of the name just read and its arguments, which may be in any vendor's syntax.
    #[cold]
    fn invalid(&mut self, code: Code, complaint: &str) -> Result<(Token<'a>, After), Fault<'a>> {
        let (at, name) = (self.tokens.span().start, self.tokens.slice().escape_ascii());
        if self.next_byte() == Some(b'(') {
            let Some(length) = parenthesised(self.tokens.remainder()) else {
                let code = if code == Code::UNIMPLOP { Code::RPARENMISSING } else { code };
                return Err(self.builder.fault(code, at, format_args!("{complaint} {name}, and its `)` is missing")));
            };
            self.tokens.bump(length);
        }
        Ok((Token::Invalid(self.builder.defer(code, at, format_args!("{complaint} {name}"))), After::Operand))
    }

    fn read(&mut self) -> Result<Option<Spanned<'a>>, Fault<'a>> {
        let start = self.position;
        let token = if let Some(&Nest::Indirection(after)) = self.nests.last()
            && self.operand_has_ended()
        {
            self.nests.pop();
            self.after = after;
            Token::EndOfIndirection
        } else if self.after == After::Match && self.next_byte() != Some(b'@') {
            let rest = self.tokens.remainder();
            let length = pattern::extent(rest).map_err(|(code, at, why)| self.builder.fault(code, start + at, why))?;
            self.tokens.bump(length);
            self.position += length;
            self.after = After::Operand;
            Token::Pattern(&rest[..length])
        } else {
            let token = match self.tokens.next() {
                None | Some(Ok(Token::Blank)) => return Ok(None),
                Some(token) => token.unwrap_or(Token::Stray),
            };
            let (token, after) = self.settle(token)?;
            self.after = after;
            self.position = self.tokens.span().end;
            token
        };
        Ok(Some((start, token, self.position)))
    }
}

impl<'a> Iterator for Lexer<'a, '_> {
    type Item = Result<Spanned<'a>, Fault<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// The bytes of `text` that are outside quotes, with their offsets.
fn unquoted(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut is_quoted = false;
    text.iter().copied().enumerate().filter(move |&(_, byte)| {
        is_quoted ^= byte == b'"';
        !is_quoted
    })
}

/// The length of the arguments at the start of `text`, without parsing them.
pub fn unparsed(text: &[u8]) -> usize {
    unquoted(text).find(|(_, byte)| b" \t;".contains(byte)).map_or(text.len(), |(at, _)| at)
}

/// The length of the parentheses at the start of `text`, if they close before the command ends.
fn parenthesised(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let mut bytes = unquoted(text).take_while(|(_, byte)| !b" \t;".contains(byte));
    bytes.find_map(|(at, byte)| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        (depth == 0).then_some(at + 1)
    })
}
