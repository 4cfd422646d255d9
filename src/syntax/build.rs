//! What the grammar's actions call: allocation in the arena, and the checks that a grammar cannot make.

use std::cell::RefCell;
use std::fmt::Display;

use bumpalo::Bump;
use bumpalo::collections::Vec as List;

use super::tree::*;
use super::{Function, Special};
use crate::error::Code;

/// What the grammar yields, by its goal.
pub enum Parsed<'a> {
    Action(Action<'a>),
    Expr(Expr<'a>),
    Variable(Variable<'a>),
    Entry(&'a EntryRef<'a>),
    Parameters(&'a [Parameter<'a>]),
}

/// An error, and how much of the line it spoils.
#[derive(Clone, Copy, Debug)]
pub enum Fault<'a> {
    /// Only this command, so a false postconditional hides it.
    Command(&'a SyntaxError<'a>),
    RestOfLine(&'a SyntaxError<'a>),
}

impl<'a> Fault<'a> {
    pub fn error(self) -> &'a SyntaxError<'a> {
        let (Fault::Command(error) | Fault::RestOfLine(error)) = self;
        error
    }
}

/// Serves the parsing of one line or text.
pub struct Builder<'a> {
    pub arena: &'a Bump,
    pub text: &'a [u8],
    /// Every error in the tree, so that nobody need walk it to find them.
    pub errors: RefCell<List<'a, &'a SyntaxError<'a>>>,
}

impl<'a> Builder<'a> {
    pub fn new(arena: &'a Bump, text: &'a [u8]) -> Self {
        Builder { arena, text, errors: RefCell::new(List::new_in(arena)) }
    }

    pub fn keep<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    pub fn one<T>(&self, node: T) -> &'a [T] {
        std::slice::from_ref(self.keep(node))
    }

    pub fn list<T>(&self) -> List<'a, T> {
        List::new_in(self.arena)
    }

    /// Records an error that is raised only if its place in the tree is reached.
    #[cold]
    pub fn defer(&self, code: Code, column: usize, message: impl Display) -> &'a SyntaxError<'a> {
        let message = self.arena.alloc_str(&message.to_string());
        let error = self.keep(SyntaxError { code, message, column });
        self.errors.borrow_mut().push(error);
        error
    }

    /// Withdraws the errors from `column` on, in favour of a better account.
    pub fn forget_from(&self, column: usize) {
        self.errors.borrow_mut().retain(|error| error.column < column);
    }

    pub fn fault(&self, code: Code, at: usize, message: impl Display) -> Fault<'a> {
        Fault::RestOfLine(self.defer(code, at, message))
    }

    pub fn unsupported(&self, at: usize, feature: impl Display) -> Fault<'a> {
        Fault::Command(self.defer(Code::UNIMPLOP, at, format_args!("mvm does not support {feature}")))
    }

    /// The `$` name at `at`, as it was written.
    fn intrinsic_name(&self, at: usize) -> impl Display {
        let length = self.text[at + 1..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        self.text[at..=at + length].escape_ascii()
    }

    pub fn string(&self, quoted: &'a [u8]) -> Expr<'a> {
        let inner = &quoted[1..quoted.len() - 1];
        if !inner.contains(&b'"') {
            return Expr::String(inner);
        }
        let mut is_second = true;
        let undoubled = inner.iter().copied().filter(|&byte| {
            is_second ^= byte == b'"';
            is_second
        });
        Expr::String(List::from_iter_in(undoubled, self.arena).into_bump_slice())
    }

    pub fn join(&self, first: Expr<'a>, operand: Expr<'a>) -> Expr<'a> {
        Expr::Chain(self.keep(first), self.one(Operation { operator: Operator::Concat, negated: false, operand }))
    }

    /// Arguments that may be left out, which are then empty.
    pub fn values(&self, actuals: &[Actual<'a>]) -> &'a [Expr<'a>] {
        let variable = |base| Expr::Variable(self.keep(Variable { base, subscripts: &[] }));
        self.arena.alloc_slice_fill_iter(actuals.iter().map(|actual| match *actual {
            Actual::Omitted => Expr::String(b""),
            Actual::Value(value) => value,
            Actual::Reference(Name::Literal(name)) => variable(Base::Local(name)),
            Actual::Reference(Name::Indirect(atom)) => variable(Base::Indirect(atom)),
        }))
    }

    pub fn function(&self, at: usize, function: Function, arguments: &'a [Expr<'a>]) -> Result<Expr<'a>, Fault<'a>> {
        let (least, most) = function.arity();
        if function.takes_variable() && !matches!(arguments, [Expr::Variable(_), ..]) {
            let starts_as_variable = matches!(arguments, [Expr::Chain(Expr::Variable(_), _), ..]);
            let code = if starts_as_variable { Code::RPARENMISSING } else { Code::VAREXPECTED };
            let name = self.intrinsic_name(at);
            return Err(self.fault(code, at, format_args!("the first argument of {name} must be a variable")));
        }
        let (code, bound, limit) = match arguments.len() {
            count if count < least => (if count == 0 { Code::EXPR } else { Code::COMMA }, "least", least),
            count if count > most => (Code::RPARENMISSING, "most", most),
            _ => return Ok(Expr::Function(function, arguments)),
        };
        let (name, plural) = (self.intrinsic_name(at), if limit == 1 { "" } else { "s" });
        Err(self.fault(code, at, format_args!("{name} takes at {bound} {limit} argument{plural}")))
    }

    pub fn set_function(
        &self,
        at: usize,
        function: Function,
        arguments: &'a [Expr<'a>],
    ) -> Result<SetTarget<'a>, Fault<'a>> {
        let target = match (function, arguments) {
            (Function::Piece, [Expr::Variable(variable), rest @ ..]) => SetTarget::Piece(**variable, rest),
            (Function::Extract, [Expr::Variable(variable), rest @ ..]) => SetTarget::Extract(**variable, rest),
            _ => {
                let message = "the only functions that can be set are $PIECE and $EXTRACT of a variable";
                return Err(self.fault(Code::VAREXPECTED, at, message));
            }
        };
        self.function(at, function, arguments).map(|_| target)
    }

    pub fn set_special(&self, at: usize, special: Special) -> SetTarget<'a> {
        if special.can_be_set() {
            return SetTarget::Special(special);
        }
        SetTarget::Invalid(self.defer(Code::SVNOSET, at, format_args!("{} cannot be set", self.intrinsic_name(at))))
    }

    pub fn newed(&self, at: usize, special: Special) -> Result<Newed<'a>, Fault<'a>> {
        if special.can_be_newed() {
            return Ok(Newed::Special(special));
        }
        let name = self.intrinsic_name(at);
        Err(Fault::Command(self.defer(Code::SVNONEW, at, format_args!("NEW cannot be applied to {name}"))))
    }

    pub fn for_loop(
        &self,
        at: usize,
        variable: Variable<'a>,
        ranges: &'a [ForRange<'a>],
    ) -> Result<Action<'a>, Fault<'a>> {
        match variable.base {
            Base::Local(_) | Base::Indirect(_) => Ok(Action::For(Some(self.keep(For { variable, ranges })))),
            _ => Err(self.fault(Code::VAREXPECTED, at, "the variable of a FOR must be local")),
        }
    }

    pub fn lock_name(&self, at: usize, name: Variable<'a>) -> Result<Variable<'a>, Fault<'a>> {
        match name.base {
            Base::Naked => Err(self.fault(Code::LKNAMEXPECTED, at, "a naked reference cannot be locked")),
            _ => Ok(name),
        }
    }

    pub fn call(&self, at: usize, entry: EntryRef<'a>, actuals: &'a [Actual<'a>]) -> Result<Call<'a>, Fault<'a>> {
        match entry.offset {
            None => Ok(Call { entry, actuals: Some(actuals) }),
            Some(_) => Err(self.fault(Code::ACTOFFSET, at, "a call with an offset cannot pass arguments")),
        }
    }

    /// `DO @target@(actuals)`, for which GT.M appends the list's text to the target's value.
    pub fn call_by_text(&self, target: &Expr<'a>, start: usize, end: usize) -> Call<'a> {
        let whole = self.keep(self.join(*target, Expr::String(&self.text[start..end])));
        Call { entry: EntryRef { label: Some(Name::Indirect(whole)), ..EntryRef::default() }, actuals: None }
    }

    pub fn job_call(&self, at: usize, call: Call<'a>) -> Result<Call<'a>, Fault<'a>> {
        if call.actuals.unwrap_or_default().iter().any(|actual| matches!(actual, Actual::Reference(_))) {
            return Err(self.fault(Code::JOBACTREF, at, "JOB cannot pass an argument by reference"));
        }
        Ok(call)
    }

    pub fn check_transaction(&self, at: usize, parameters: &[Parameter]) -> Result<(), Fault<'a>> {
        let is_known = |parameter: &Parameter| match *parameter {
            Parameter::Keyword(keyword, value) => match (keyword.to_ascii_uppercase().as_str(), value) {
                ("S" | "SERIAL", None) | ("T", Some(_)) => true,
                (keyword, value) => keyword.starts_with("TRANSACT") && value.is_some(),
            },
            Parameter::Indirect(_) => false,
        };
        if parameters.iter().all(is_known) {
            return Ok(());
        }
        Err(self.fault(Code::TSTRTPARM, at, "the parameters of TSTART are SERIAL and TRANSACTIONID=value"))
    }

    /// An empty place takes any subscript, but GT.M ignores a last one: `a(1,)` is `a(1)`.
    pub fn zwrite_nodes(&self, base: Base<'a>, places: &[Option<SubscriptFilter<'a>>]) -> ZWrite<'a> {
        let places = if let [rest @ .., None] = places { rest } else { places };
        let filters = places.iter().map(|place| place.unwrap_or(SubscriptFilter::Range(None, None)));
        ZWrite::Nodes(base, self.arena.alloc_slice_fill_iter(filters))
    }
}

pub fn push<'a, T>(mut list: List<'a, T>, item: T) -> List<'a, T> {
    list.push(item);
    list
}

/// `direct`, unless the whole argument is `@atom`.
pub fn argument<'a, T>(atom: Option<&Expr<'a>>, direct: T) -> Argument<'a, T> {
    atom.map_or(Argument::Direct(direct), |atom| Argument::Indirect(*atom))
}

impl<'a, T> Conditional<'a, T> {
    pub(super) fn argument(atom: Option<&Expr<'a>>, item: T, condition: Option<&'a Expr<'a>>) -> Argument<'a, Self> {
        argument(atom.filter(|_| condition.is_none()), Conditional { item, condition })
    }
}

impl<'a> From<Write<'a>> for Argument<'a, Write<'a>> {
    fn from(format: Write<'a>) -> Self {
        Argument::Direct(format)
    }
}

impl<'a> From<Write<'a>> for Argument<'a, Read<'a>> {
    fn from(prompt: Write<'a>) -> Self {
        Argument::Direct(Read::Prompt(prompt))
    }
}

/// A node that may be nothing but `@atom`.
pub trait MaybeIndirect<'a> {
    /// That atom.
    fn indirection(&self) -> Option<&'a Expr<'a>>;
}

impl<'a> MaybeIndirect<'a> for Variable<'a> {
    fn indirection(&self) -> Option<&'a Expr<'a>> {
        if let Variable { base: Base::Indirect(atom), subscripts: [] } = self { Some(atom) } else { None }
    }
}

impl<'a> MaybeIndirect<'a> for Expr<'a> {
    fn indirection(&self) -> Option<&'a Expr<'a>> {
        if let Expr::Variable(variable) = self { variable.indirection() } else { None }
    }
}

impl<'a> MaybeIndirect<'a> for Name<'a> {
    fn indirection(&self) -> Option<&'a Expr<'a>> {
        if let Name::Indirect(atom) = self { Some(atom) } else { None }
    }
}

impl<'a> MaybeIndirect<'a> for EntryRef<'a> {
    fn indirection(&self) -> Option<&'a Expr<'a>> {
        self.label?.indirection().filter(|_| self.offset.is_none() && self.routine.is_none())
    }
}

impl<'a> MaybeIndirect<'a> for Call<'a> {
    fn indirection(&self) -> Option<&'a Expr<'a>> {
        self.entry.indirection().filter(|_| self.actuals.is_none())
    }
}
