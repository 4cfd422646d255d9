//! Source text to a syntax tree. Parsing a line always yields a tree, errors included, and never recurses.
//!
//! `line` reads a line's outline, and hands each command's arguments to the grammar (`grammar/m.lalrpop`), which gets
//! its tokens from `lexer` and its nodes from `build`. `diagnose` names what the grammar rejects.

mod build;
pub mod check;
mod diagnose;
mod lexer;
mod line;
mod names;
pub mod path;
mod pattern;
pub mod source;
#[cfg(test)]
mod tests;
mod token;
pub mod tree;
mod words;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/m.rs"
);

use bumpalo::Bump;
use lalrpop_util::ParseError;

use crate::error::Code;
use crate::value::MAX_NAME;
use build::{Builder, Fault, Parsed};
use lexer::Lexer;
use line::Reader;
pub use names::{Function, Special};
use token::{Goal, Token};
use tree::{Action, Command, EntryRef, Expr, Line, Parameter, SyntaxError, Variable, Verb};

/// The longest source line, XECUTE text or indirection, in bytes.
pub const MAX_LINE: usize = 8192;

/// A line of a routine, without its line end.
pub fn parse_line<'a>(arena: &'a Bump, text: &'a [u8]) -> Line<'a> {
    Reader::new(&Builder::new(arena, text)).line()
}

/// A routine's lines. As in GT.M, a line deeper than the one above it allows is an empty line at that one's level.
pub fn parse_routine<'a>(arena: &'a Bump, source: &'a source::Source) -> Vec<Line<'a>> {
    let mut lines: Vec<Line> = source.lines().map(|text| parse_line(arena, text)).collect();
    let (mut above, mut deepest) = (0, 0);
    for line in &mut lines {
        if line.level > deepest {
            (line.level, line.commands) = (above, &[]);
        }
        (above, deepest) = (line.level, line.level + usize::from(line.opens_block()));
    }
    lines
}

/// Commands without a label or dots: the text of an XECUTE, a trap or direct mode.
pub fn parse_commands<'a>(arena: &'a Bump, text: &'a [u8]) -> &'a [Command<'a>] {
    Reader::new(&Builder::new(arena, text)).commands()
}

/// The value of `x` in `VERB @x`.
pub fn parse_arguments<'a>(arena: &'a Bump, verb: Verb, text: &'a [u8]) -> Result<Action<'a>, SyntaxError<'a>> {
    // Of the commands for which GT.M takes an empty text, those with an argumentless form then have that form.
    match (verb, text) {
        (Verb::Hang, []) => return Ok(Action::Hang(&[])),
        (Verb::If, []) => return Ok(Action::If(&[])),
        (Verb::Write, []) => return Ok(Action::Write(&[])),
        (Verb::Xecute, []) => return Ok(Action::Xecute(&[])),
        (Verb::ZShow, []) => return Ok(Action::ZShow(&[])),
        (Verb::ZWrite, []) => return Ok(Action::ZWrite(&[])),
        _ => {}
    }
    let Parsed::Action(action) = parse_whole(arena, Goal::Arguments(verb), text)? else { unreachable!("the goal") };
    Ok(action)
}

pub fn parse_expression<'a>(arena: &'a Bump, text: &'a [u8]) -> Result<Expr<'a>, SyntaxError<'a>> {
    let Parsed::Expr(expr) = parse_whole(arena, Goal::Expression, text)? else { unreachable!("the goal") };
    Ok(expr)
}

/// A local or a global, which may itself be indirect.
pub fn parse_variable<'a>(arena: &'a Bump, text: &'a [u8]) -> Result<Variable<'a>, SyntaxError<'a>> {
    let Parsed::Variable(variable) = parse_whole(arena, Goal::Variable, text)? else { unreachable!("the goal") };
    Ok(variable)
}

/// What `$TEXT` takes: any part of `label+offset^routine` may be left out.
pub fn parse_entry_ref<'a>(arena: &'a Bump, text: &'a [u8]) -> Result<EntryRef<'a>, SyntaxError<'a>> {
    let Parsed::Entry(entry) = parse_whole(arena, Goal::Entry, text)? else { unreachable!("the goal") };
    Ok(*entry)
}

/// One parameter of a device or a JOB, or a list of them in parentheses.
pub fn parse_parameters<'a>(arena: &'a Bump, text: &'a [u8]) -> Result<&'a [Parameter<'a>], SyntaxError<'a>> {
    let Parsed::Parameters(all) = parse_whole(arena, Goal::Parameters, text)? else { unreachable!("the goal") };
    Ok(all)
}

/// Parses the text of an indirection, in which only blanks and a comment may follow the goal.
fn parse_whole<'a>(arena: &'a Bump, goal: Goal, text: &'a [u8]) -> Result<Parsed<'a>, SyntaxError<'a>> {
    let builder = Builder::new(arena, text);
    let (parsed, end) = check_length(&builder).and_then(|()| parse(&builder, goal, 0)).map_err(|fault| {
        let error = *fault.error();
        if error.code == Code::SPOREOL { SyntaxError { code: Code::INDEXTRACHARS, ..error } } else { error }
    })?;
    match text[end..].trim_ascii_start() {
        [] | [b';', ..] => Ok(parsed),
        extra => Err(*builder.defer(Code::INDEXTRACHARS, text.len() - extra.len(), "expected nothing after the blank")),
    }
}

/// Parses from `start` to the next blank, and says where that is.
fn parse<'a>(builder: &Builder<'a>, goal: Goal, start: usize) -> Result<(Parsed<'a>, usize), Fault<'a>> {
    let mut lexer = Lexer::new(builder, goal, start);
    let tokens = std::iter::once(Ok((start, Token::Goal(goal), start))).chain(&mut lexer);
    let (at, expected) = match grammar::TextParser::new().parse(builder, tokens) {
        Ok(parsed) => return Ok((parsed, lexer.position)),
        Err(ParseError::User { error }) => return Err(error),
        Err(ParseError::UnrecognizedToken { token: (at, ..), expected })
        | Err(ParseError::UnrecognizedEof { location: at, expected }) => (at, expected),
        Err(ParseError::ExtraToken { token: (at, ..) } | ParseError::InvalidToken { location: at }) => (at, Vec::new()),
    };
    Err(diagnose::unexpected(builder, goal, start, at, &expected))
}

fn check_length<'a>(builder: &Builder<'a>) -> Result<(), Fault<'a>> {
    match builder.text.len() {
        ..=MAX_LINE => Ok(()),
        length => {
            let message = format_args!("the code is {length} bytes long, and the limit is {MAX_LINE}");
            Err(builder.fault(Code::INDRMAXLEN, MAX_LINE, message))
        }
    }
}
