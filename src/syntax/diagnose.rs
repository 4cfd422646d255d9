//! Turns the parser's "unexpected token" into GT.M's code for that mistake, and a message that says what is missing.

use super::build::{Builder, Fault};
use super::lexer::Lexer;
use super::token::{Goal, Token};
use super::tree::Verb;
use crate::error::Code;

/// What led up to the unexpected token.
struct Context<'a> {
    goal: Goal,
    last: Option<Token<'a>>,
    /// Whether `last` is a binary operator.
    is_after_operator: bool,
    /// Whether the innermost open parenthesis holds a call's actuals.
    is_in_actuals: bool,
    is_in_text: bool,
    /// Whether `last` follows `:` or `:(`, as a parameter's keyword does.
    is_after_keyword: bool,
    /// Whether `last` is a comma that parts arguments, and nothing follows it.
    lacks_argument: bool,
}

/// `expected` has the grammar's names for the tokens that could have been at `at`.
#[cold]
pub fn unexpected<'a>(builder: &Builder<'a>, goal: Goal, start: usize, at: usize, expected: &[String]) -> Fault<'a> {
    let context = Context::of(builder, goal, start, at);
    let (code, wanted) = context.wanted(|token| expected.iter().any(|name| name.trim_matches('"') == token));
    // An unknown name where no name may stand is not the mistake.
    builder.forget_from(at);
    let error = match builder.text.get(at) {
        Some(b'"') if builder.text[at..].iter().filter(|&&byte| byte == b'"').count() % 2 == 1 => {
            // GT.M reads a token ahead, so it blames the command word for a first argument like this.
            let code = if at == start && start > 0 { Code::SPOREOL } else { code };
            builder.defer(code, at, "this string has no closing quote")
        }
        Some(b'$') if matches!(code, Code::EXPR | Code::RHMISSING) => {
            builder.defer(Code::FCNSVNEXPECTED, at, "expected a name after `$`")
        }
        None | Some(b';') => builder.defer(code, at, format_args!("expected {wanted}, but the code ends")),
        Some(b' ' | b'\t') => builder.defer(code, at, format_args!("expected {wanted}, but a blank ends the command")),
        Some(&found) if found.is_ascii_graphic() => {
            builder.defer(code, at, format_args!("expected {wanted}, not `{}`", char::from(found)))
        }
        Some(found) => builder.defer(code, at, format_args!("expected {wanted}, not the byte {found:#04X}")),
    };
    // GT.M passes over other vendors' device parameters, so that a postconditional can guard them.
    if code == Code::DEVPARUNK { Fault::Command(error) } else { Fault::RestOfLine(error) }
}

impl<'a> Context<'a> {
    fn of(builder: &Builder<'a>, goal: Goal, start: usize, at: usize) -> Self {
        // A second builder keeps the errors that the lexer finds again out of the line's list.
        let builder = Builder::new(builder.arena, builder.text);
        let assigns = matches!(goal, Goal::For | Goal::Arguments(Verb::Set | Verb::Merge));
        let calls = matches!(goal, Goal::Arguments(Verb::Do | Verb::Job));
        let mut context = Context {
            goal,
            last: None,
            is_after_operator: false,
            is_in_actuals: false,
            is_in_text: false,
            is_after_keyword: false,
            lacks_argument: false,
        };
        // For each open parenthesis: whether it holds actuals, and whether it is that of $TEXT.
        let mut open = Vec::new();
        let (mut is_head, mut is_extrinsic) = (true, false);
        let tokens = Lexer::new(&builder, goal, start).map_while(Result::ok);
        for (from, token, _) in tokens.take_while(|&(from, _, to)| from < at || to == at) {
            context.is_after_keyword = matches!(builder.text[..from], [.., b':'] | [.., b':', b'(']);
            let is_assignment = assigns && is_head && open.is_empty();
            context.is_after_operator = context.last.is_some_and(ends_operand) && is_binary(token) && !is_assignment;
            match token {
                Token::Open => {
                    let holds_actuals = is_extrinsic || calls && is_head && open.is_empty();
                    open.push((holds_actuals, matches!(context.last, Some(Token::Text))));
                }
                Token::Close => drop(open.pop()),
                Token::Comma if open.is_empty() => is_head = goal != Goal::For,
                Token::Equals | Token::Colon if open.is_empty() => is_head = false,
                Token::At if open.is_empty() && calls => is_head = false,
                _ => {}
            }
            is_extrinsic = match token {
                Token::Dollars | Token::ExtrinsicCaret => true,
                Token::Name(_) | Token::Integer(_) => is_extrinsic,
                _ => false,
            };
            context.last = Some(token);
        }
        let is_at_end = matches!(builder.text.get(at), None | Some(b' ' | b'\t' | b';'));
        context.lacks_argument = is_at_end && open.is_empty() && matches!(context.last, Some(Token::Comma));
        (context.is_in_actuals, context.is_in_text) = open.pop().unwrap_or_default();
        context
    }

    fn wanted(&self, expects: impl Fn(&str) -> bool) -> (Code, &'static str) {
        let verb = if let Goal::Arguments(verb) = self.goal { Some(verb) } else { None };
        let is_device = matches!(verb, Some(Verb::Open | Verb::Use | Verb::Close)) || self.goal == Goal::Parameters;
        match self.last {
            _ if expects("number") && self.is_after_operator => (Code::RHMISSING, "an operand"),
            _ if expects("number") => (Code::EXPR, "an expression"),
            _ if self.lacks_argument => (Code::EXPR, "another argument"),
            _ if expects("string") => (Code::RWARG, "a variable, a prompt or a format"),
            Some(Token::Open) if self.is_in_text => (Code::TEXTARG, "a label, `+` or `^`"),
            None if self.goal == Goal::Entry => (Code::TEXTARG, "a label, `+` or `^`"),
            _ if expects("integer") => (Code::LABELEXPECTED, "a label or `^`"),
            _ if verb == Some(Verb::Lock) && expects("[") => (Code::LKNAMEXPECTED, "a name to lock"),
            Some(Token::Caret) if expects("[") => (Code::GBLNAME, "the name of a global"),
            Some(Token::Caret | Token::ExtrinsicCaret) => (Code::RTNNAME, "the name of a routine"),
            Some(Token::CloseEnvironment) => (Code::GVNAKEDEXTNM, "the name of a global"),
            Some(Token::Dot) => (Code::NAMEEXPECTED, "the name of a local variable"),
            Some(Token::Slash) => (Code::CTLMNEXPECTED, "a control mnemonic"),
            Some(Token::At) => (Code::LPARENMISSING, "`(`"),
            last if expects("name") => match (verb, last) {
                (Some(Verb::Job), _) => (Code::JOBPARUNK, "a JOB parameter"),
                (Some(Verb::TStart), Some(Token::Colon)) => (Code::TSTRTPARM, "SERIAL or TRANSACTIONID"),
                _ if is_device => (Code::DEVPARUNK, "a device parameter's keyword"),
                _ => (Code::VAREXPECTED, "a variable"),
            },
            Some(Token::Name(_)) if is_device && self.is_after_keyword => {
                (Code::DEVPARUNK, "`=` or the end of the device parameter")
            }
            _ if expects("]") => (Code::EXTGBLDEL, "the end of the environment"),
            _ if expects(")") && self.is_in_actuals => (Code::COMMAORRPAREXP, "`,` or `)`"),
            _ if expects(")") => (Code::RPARENMISSING, "`)`"),
            _ if expects("=") && !expects("operator") && !expects(",") => (Code::EQUAL, "`=`"),
            _ if expects(":") && expects("operator") && !expects(",") => (Code::COLON, "`:`"),
            _ => (Code::SPOREOL, "the end of the argument"),
        }
    }
}

fn ends_operand(token: Token) -> bool {
    use Token::*;
    matches!(token, Name(_) | Integer(_) | Number(_) | String(_) | Pattern(_) | Special(_) | Invalid(_))
        || matches!(token, Close | EndOfIndirection)
}

fn is_binary(token: Token) -> bool {
    use Token::*;
    matches!(token, Operator(_) | Negated(_) | Plus | Minus | Star | Slash | Hash | Equals | Ampersand | Bang)
}
