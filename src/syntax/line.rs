//! A line's outline: its label, dots, command words and the blanks between them. The grammar parses what is left,
//! one command at a time, so the commands before a bad one survive.

use super::build::{Builder, Fault, Parsed};
use super::token::{Goal, name};
use super::tree::{Action, Command, Expr, Label, Line, SyntaxError, Verb};
use super::words::{self, Meaning, Word};
use super::{check_length, lexer, parse};
use crate::error::Code;

pub struct Reader<'a, 'b> {
    builder: &'b Builder<'a>,
    at: usize,
    is_in_loop: bool,
}

impl<'a, 'b> Reader<'a, 'b> {
    pub fn new(builder: &'b Builder<'a>) -> Self {
        Reader { builder, at: 0, is_in_loop: false }
    }

    pub fn line(mut self) -> Line<'a> {
        let mut line = Line::default();
        line.commands = match self.head(&mut line) {
            Ok(()) => self.commands(),
            Err(fault) => self.builder.one(invalid(fault)),
        };
        line
    }

    /// Reads the label and the dots. What it has read stands even if it then fails.
    fn head(&mut self, line: &mut Line<'a>) -> Result<(), Fault<'a>> {
        let label = match self.peek() {
            Some(b'0'..=b'9') => self.take_while(|byte| byte.is_ascii_digit()),
            _ => self.word(),
        };
        if !label.is_empty() {
            let label = line.label.insert(Label { name: name(label), formals: None, is_local: self.eat(b':') });
            if self.eat(b'(') {
                label.formals = Some(self.formals()?);
            }
        }
        if !self.is_at_gap() {
            return Err(self.fault(Code::LSEXPECTED, "expected a blank between the label, if any, and the code"));
        }
        let dots = self.take_while(|byte| b" \t.".contains(&byte)).iter().filter(|&&byte| byte == b'.').count();
        if dots > 0 && line.label.is_some_and(|label| label.formals.is_some()) {
            return Err(self.fault(Code::NESTFORMP, "a line with formal parameters cannot be in a dot block"));
        }
        line.level = dots;
        Ok(())
    }

    fn formals(&mut self) -> Result<&'a [&'a str], Fault<'a>> {
        check_length(self.builder)?;
        let mut formals = self.builder.list();
        while !self.eat(b')') {
            if !formals.is_empty() && !self.eat(b',') {
                return Err(self.fault(Code::COMMAORRPAREXP, "expected `,` or `)` after a formal parameter"));
            }
            let at = self.at;
            match name(self.word()) {
                "" => return Err(self.fault(Code::NAMEEXPECTED, "expected the name of a formal parameter")),
                formal if formals.contains(&formal) => {
                    let message = format_args!("{formal} is in the formal list twice");
                    return Err(self.builder.fault(Code::MULTFORMPARM, at, message));
                }
                formal => formals.push(formal),
            }
        }
        Ok(formals.into_bump_slice())
    }

    pub fn commands(mut self) -> &'a [Command<'a>] {
        if let Err(fault) = check_length(self.builder) {
            return self.builder.one(invalid(fault));
        }
        let mut commands = self.builder.list::<Command>();
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t'));
            if self.is_at_gap() {
                break;
            }
            match self.command() {
                Ok(command) => commands.push(command),
                Err(fault) => {
                    // As in GT.M, a loop with a bad body never starts.
                    let first_loop = commands.iter().position(|command| matches!(command.action, Action::For(_)));
                    commands.truncate(first_loop.unwrap_or(commands.len()));
                    commands.push(invalid(fault));
                    break;
                }
            }
        }
        commands.into_bump_slice()
    }

    fn command(&mut self) -> Result<Command<'a>, Fault<'a>> {
        let start = self.at;
        let spelling = self.word();
        if let [] | [b'%', ..] = spelling {
            return Err(self.builder.fault(Code::CMD, start, "expected a command"));
        }
        let meaning = words::command(spelling);
        // GT.M has a command ZINVCMD that only fails, so it compiles `ZI`, which is another vendor's ZINSERT.
        let is_compiled = spelling.len() > 1
            && b"ZINVCMD".get(..spelling.len()).is_some_and(|start| start.eq_ignore_ascii_case(spelling));
        let spelling = spelling.escape_ascii();
        let unknown = || self.builder.defer(Code::INVCMD, start, format_args!("there is no command {spelling}"));
        let failure = match meaning {
            Meaning::Known(word) => Ok(word),
            Meaning::LeftOut => Err(self.builder.unsupported(start, format_args!("the command {spelling}"))),
            // Behind a postconditional, another vendor's command is harmless.
            Meaning::Unknown if is_compiled || self.peek() == Some(b':') => Err(Fault::Command(unknown())),
            Meaning::Unknown => return Err(Fault::RestOfLine(unknown())),
        };
        let takes_condition = !matches!(failure, Ok(Word::Verb(Verb::If) | Word::Else | Word::For));
        let condition = if takes_condition && self.eat(b':') { Some(self.expression()?) } else { None };
        if !self.is_at_gap() {
            let message = match self.peek() {
                Some(b':') => format_args!("{spelling} cannot have a postconditional"),
                _ => format_args!("expected a blank after {spelling}"),
            };
            return Err(self.fault(Code::SPOREOL, message));
        }
        let is_cut_short = !self.eat(b' ') && !self.eat(b'\t');
        let arguments = self.at;
        let action = match failure.and_then(|word| self.action(word, is_cut_short)) {
            Ok(action) => action,
            Err(Fault::Command(error)) => {
                self.at = arguments + lexer::unparsed(&self.builder.text[arguments..]);
                Action::Unsupported(error)
            }
            Err(fault) => return Err(fault),
        };
        Ok(Command { condition, action })
    }

    /// `is_cut_short` says that not even a blank follows the command word.
    fn action(&mut self, word: Word, is_cut_short: bool) -> Result<Action<'a>, Fault<'a>> {
        self.is_in_loop |= word == Word::For;
        if self.is_at_gap() {
            return match without_arguments(word) {
                Some(action) => Ok(action),
                None if is_cut_short => Err(self.fault(Code::SPOREOL, "this command needs an argument")),
                None => self.arguments(word),
            };
        }
        self.arguments(word)
    }

    fn arguments(&mut self, word: Word) -> Result<Action<'a>, Fault<'a>> {
        let goal = match word {
            Word::Verb(verb) => Goal::Arguments(verb),
            Word::HaltOrHang => Goal::Arguments(Verb::Hang),
            Word::For => Goal::For,
            Word::Quit if self.is_in_loop => {
                let message = "a QUIT that ends a FOR takes no value; put two blanks before a command after it";
                return Err(self.fault(Code::QUITARGUSE, message));
            }
            Word::Quit if self.peek() == Some(b'*') => {
                return Err(self.builder.unsupported(self.at, "aliases (QUIT *)"));
            }
            Word::Quit => return self.quit_value(),
            Word::TRollback => return Ok(Action::TRollback(Some(self.expression()?))),
            Word::ZHalt => return Ok(Action::Halt(Some(self.expression()?))),
            Word::Break => return Err(self.builder.unsupported(self.at, "BREAK with an argument")),
            Word::Else | Word::Halt | Word::TCommit | Word::TRestart | Word::ZContinue => {
                let message = "this command takes no argument; put two blanks before a command after it";
                return Err(self.fault(Code::SPOREOL, message));
            }
        };
        let (Parsed::Action(action), end) = parse(self.builder, goal, self.at)? else { unreachable!("the goal") };
        self.at = end;
        Ok(action)
    }

    fn quit_value(&mut self) -> Result<Action<'a>, Fault<'a>> {
        self.expression().map(|value| Action::Quit(Some(value))).map_err(|fault| match *fault.error() {
            SyntaxError { code: Code::SPOREOL, column, .. } if self.builder.text.get(column) == Some(&b',') => {
                self.builder.forget_from(column);
                self.builder.fault(Code::QUITARGLST, column, "QUIT takes only one value")
            }
            _ => fault,
        })
    }

    fn expression(&mut self) -> Result<&'a Expr<'a>, Fault<'a>> {
        let (Parsed::Expr(expr), end) = parse(self.builder, Goal::Expression, self.at)? else {
            unreachable!("the goal")
        };
        self.at = end;
        Ok(self.builder.keep(expr))
    }

    fn fault(&self, code: Code, message: impl std::fmt::Display) -> Fault<'a> {
        self.builder.fault(code, self.at, message)
    }

    fn peek(&self) -> Option<u8> {
        self.builder.text.get(self.at).copied()
    }

    /// Whether a blank, a comment or the end is next.
    fn is_at_gap(&self) -> bool {
        matches!(self.peek(), None | Some(b' ' | b'\t' | b';'))
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        while self.peek().is_some_and(&is_wanted) {
            self.at += 1;
        }
        &self.builder.text[start..self.at]
    }

    /// The name that is next, uncut; or nothing.
    fn word(&mut self) -> &'a [u8] {
        let start = self.at;
        if self.eat(b'%') || self.peek().is_some_and(|byte| byte.is_ascii_alphabetic()) {
            self.take_while(|byte| byte.is_ascii_alphanumeric());
        }
        &self.builder.text[start..self.at]
    }
}

fn invalid(fault: Fault<'_>) -> Command<'_> {
    Command { condition: None, action: Action::Invalid(fault.error()) }
}

/// The command's argumentless form, if it has one.
fn without_arguments<'a>(word: Word) -> Option<Action<'a>> {
    Some(match word {
        Word::Break => Action::Break,
        Word::Else => Action::Else,
        Word::For => Action::For(None),
        Word::Halt | Word::HaltOrHang | Word::ZHalt => Action::Halt(None),
        Word::Quit => Action::Quit(None),
        Word::TCommit => Action::TCommit,
        Word::TRestart => Action::TRestart,
        Word::TRollback => Action::TRollback(None),
        Word::ZContinue => Action::ZContinue,
        Word::Verb(Verb::Do) => Action::Do(&[]),
        Word::Verb(Verb::If) => Action::If(&[]),
        Word::Verb(Verb::Kill) => Action::Kill(&[]),
        Word::Verb(Verb::Lock) => Action::Lock(&[]),
        Word::Verb(Verb::New) => Action::New(&[]),
        Word::Verb(Verb::TStart) => Action::TStart(&[]),
        Word::Verb(Verb::ZGoto) => Action::ZGoto(&[]),
        Word::Verb(Verb::ZLink) => Action::ZLink(&[]),
        Word::Verb(Verb::ZPrint) => Action::ZPrint(&[]),
        Word::Verb(Verb::ZShow) => Action::ZShow(&[]),
        Word::Verb(Verb::ZSystem) => Action::ZSystem(&[]),
        Word::Verb(Verb::ZWrite) => Action::ZWrite(&[]),
        Word::Verb(_) => return None,
    })
}
