//! Code that a program holds in a string: XECUTE, traps, direct mode and every kind of indirection.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use bumpalo::Bump;
use rustc_hash::FxBuildHasher;

use super::assembler::{Assembly, Compiler, Scope, syntax_error};
use super::code::Code;
use super::op::{Op, Slot, System};
use super::{Numbering, Symbols};
use crate::error::{Error, Result};
use crate::syntax::tree::{Action, Command, EntryRef, Expr, Parameter, SyntaxError, Variable, Verb};
use crate::syntax::{self};
use crate::value::{Digits, Value};

/// What a text is expected to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextKind {
    Xecute,
    /// `$ETRAP`, `$ZTRAP` or a device's EXCEPTION.
    Trap,
    /// A line typed in direct mode.
    Direct,
    Arguments(Verb),
    Expression,
    Variable,
    /// A label, routine or local name, or an entry reference. It gives the same with no indirection left in it.
    Name,
    /// A pattern that is itself `@atom`. It gives the pattern.
    Pattern,
    Parameters,
}

#[derive(Debug)]
pub struct Text {
    pub source: Value,
    pub code: Code,
    /// To be released when the text is dropped.
    pub constants: Vec<Slot>,
    /// Tells texts apart even when one is dropped and compiled again.
    pub identity: u64,
    shape: OnceCell<(u64, Value)>,
}

/// A text that parses.
enum Parsed<'a> {
    Commands(&'a [Command<'a>]),
    Arguments(Action<'a>),
    Expression(Expr<'a>),
    Variable(Variable<'a>),
    Name(EntryRef<'a>),
    Parameters(&'a [Parameter<'a>]),
}

fn parse<'a>(arena: &'a Bump, kind: TextKind, text: &'a [u8]) -> Result<Parsed<'a>, SyntaxError<'a>> {
    Ok(match kind {
        TextKind::Xecute | TextKind::Trap | TextKind::Direct => match syntax::parse_commands(arena, text) {
            // Unlike a routine's line, a text that does not parse does not begin to run.
            [.., Command { action: Action::Invalid(error), .. }] => return Err(**error),
            commands => Parsed::Commands(commands),
        },
        TextKind::Arguments(verb) => Parsed::Arguments(syntax::parse_arguments(arena, verb, text)?),
        TextKind::Expression => Parsed::Expression(syntax::parse_expression(arena, text)?),
        TextKind::Pattern => Parsed::Expression(syntax::parse_expression(arena, text.get(1..).unwrap_or_default())?),
        TextKind::Variable => Parsed::Variable(syntax::parse_variable(arena, text)?),
        TextKind::Name => Parsed::Name(syntax::parse_entry_ref(arena, text)?),
        TextKind::Parameters => Parsed::Parameters(syntax::parse_parameters(arena, text)?),
    })
}

impl Text {
    pub fn compile(kind: TextKind, source: Value, arena: &Bump, symbols: &mut dyn Symbols) -> Result<Text> {
        let mut digits = Digits::new();
        let text = source.text(&mut digits);
        let parsed = parse(arena, kind, text).map_err(|error| {
            let shown = bstr::BStr::new(&text[..text.len().min(200)]);
            Error::new(error.code, format!("{}, in: {shown}", syntax_error(&error)))
        })?;
        let mut compiler = Compiler::new(symbols, Numbering::default(), true);
        compiler.text(kind, &parsed);
        let Assembly { code, constants, .. } = compiler.finish();
        Ok(Text { code, constants, ..Text::without_code(source) })
    }

    fn without_code(source: Value) -> Text {
        let (code, constants, shape) = Default::default();
        Text { identity: FxBuildHasher.hash_one(&source), source, code, constants, shape }
    }

    /// The text with `?` for each literal and no comment, so that it holds no data; and a hash of that.
    pub fn shape(&self) -> &(u64, Value) {
        self.shape.get_or_init(|| {
            let shape = without_literals(self.source.text(&mut Digits::new()));
            (FxBuildHasher.hash_one(&shape), Value::from_bytes(&shape))
        })
    }
}

fn without_literals(mut text: &[u8]) -> Vec<u8> {
    let run = |text: &[u8], within: fn(&u8) -> bool| text.iter().take_while(|byte| within(byte)).count();
    let mut shape = Vec::with_capacity(text.len());
    loop {
        let (length, is_literal) = match text {
            [] | [b';', ..] => return shape.trim_ascii_end().to_vec(),
            [b'"', rest @ ..] => ((run(rest, |&byte| byte != b'"') + 2).min(text.len()), true),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (run(text, |byte| matches!(byte, b'0'..=b'9' | b'.')), true),
            [b'E', b'0'..=b'9', ..] if shape.ends_with(b"?") => (1, true),
            [b'A'..=b'Z' | b'a'..=b'z' | b'%', rest @ ..] => (1 + run(rest, u8::is_ascii_alphanumeric), false),
            _ => (1, false),
        };
        if !is_literal {
            shape.extend(&text[..length]);
        } else if !shape.ends_with(b"?") {
            shape.push(b'?');
        }
        text = &text[length..];
    }
}

impl Compiler<'_> {
    /// GT.M compiles a literal argument into its line, unless that needs a level of its own or has indirection.
    /// Programs can tell, by `$STACK` and by which level a trap ends, so mvm does the same.
    pub fn xecute(&mut self, argument: &Expr) {
        let arena = Bump::new();
        let needs_level = |command: &Command| {
            matches!(command.action, Action::Quit(_) | Action::New(_) | Action::Goto(_) | Action::For(_))
        };
        if let (Expr::String(text), false) = (argument, self.in_text)
            && let Ok(Parsed::Commands(commands)) = parse(&arena, TextKind::Xecute, text)
            && !commands.iter().any(needs_level)
            && !without_literals(text).contains(&b'@')
        {
            self.system(System::Inlined(Text::without_code(Value::from_bytes(text))));
            let end = self.label();
            self.in_text = true;
            self.commands(commands, Scope { end, loop_exit: None, block: None });
            self.in_text = false;
            self.place_label(end);
        } else {
            self.indirect(TextKind::Xecute, argument);
        }
    }

    fn text(&mut self, kind: TextKind, parsed: &Parsed) {
        let scope = Scope { end: self.label(), loop_exit: None, block: None };
        let mut src = None;
        match parsed {
            Parsed::Commands(commands) => self.commands(commands, scope),
            Parsed::Arguments(action) => self.action(action, scope),
            Parsed::Expression(atom) if kind == TextKind::Pattern => src = Some(self.indirect(kind, atom)),
            Parsed::Expression(expr) => src = Some(self.operand(expr)),
            Parsed::Name(entry) => src = Some(self.entry_text(entry)),
            Parsed::Variable(variable) => {
                let place = self.place(variable, false);
                self.emit(Op::YieldPlace { place });
            }
            Parsed::Parameters(parameters) => {
                let parameters = self.parameters(parameters);
                self.system(System::YieldParameters(parameters));
            }
        }
        self.place_label(scope.end);
        match kind {
            TextKind::Xecute => self.emit(Op::Quit),
            TextKind::Trap => self.system(System::EndTrap),
            _ => self.emit(Op::Yield { src }),
        }
    }

    /// `label+offset^routine` as a string, with its parts evaluated.
    fn entry_text(&mut self, entry: &EntryRef) -> Slot {
        let entry = self.entry(entry, true);
        let mut parts = vec![entry.label.unwrap_or_else(|| self.constant(""))];
        if let Some(src) = entry.offset {
            parts.extend([self.constant("+"), self.hold(|compiler, dst| compiler.emit(Op::Plus { dst, src }))]);
        }
        if let Some(routine) = entry.routine {
            parts.extend([self.constant("^"), routine]);
        }
        self.hold(|compiler, dst| compiler.emit(Op::Join { dst, parts: parts.into() }))
    }
}

#[cfg(test)]
mod tests {
    use super::without_literals;

    #[test]
    fn a_shape_keeps_names_and_drops_every_literal() {
        let shape = without_literals(br#"S ^P2(12.5,"O""HARA",A1)=-.5E3_"x;y" ; 123-45"#);
        assert_eq!(String::from_utf8_lossy(&shape), "S ^P2(?,?,A1)=-?_?");
    }
}
