//! The syntax tree of one line. It borrows from the source and lives in a bumpalo arena.
//!
//! Names are already cut to 31 characters. What is wrong with a line is part of its tree, because it is an error
//! only when it runs.

use super::{Function, Special};
use crate::error::Code;

/// Where a line stops being M, and why.
#[derive(Clone, Copy, Debug)]
pub struct SyntaxError<'a> {
    pub code: Code,
    pub message: &'a str,
    /// The offset in the line, in bytes from 0.
    pub column: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Line<'a> {
    pub label: Option<Label<'a>>,
    /// How many dots it has.
    pub level: usize,
    /// A line that does not parse ends in `Action::Invalid`, after the commands before the bad one.
    pub commands: &'a [Command<'a>],
}

impl<'a> Line<'a> {
    /// The label that it and the lines beneath it belong to. A local label is not one.
    pub fn owning_label(&self) -> Option<&'a str> {
        self.label.filter(|label| !label.is_local).map(|label| label.name)
    }

    pub fn formals(&self) -> Option<&'a [&'a str]> {
        self.label?.formals
    }

    /// Whether it has a command or a formal list.
    pub fn has_code(&self) -> bool {
        !self.commands.is_empty() || self.formals().is_some()
    }

    /// Whether it has an argumentless DO, without which the next line cannot be deeper.
    pub fn opens_block(&self) -> bool {
        self.commands.iter().any(|command| matches!(command.action, Action::Do([])))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Label<'a> {
    pub name: &'a str,
    pub formals: Option<&'a [&'a str]>,
    /// `name:`, which other routines cannot call.
    pub is_local: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Command<'a> {
    pub condition: Option<&'a Expr<'a>>,
    pub action: Action<'a>,
}

/// A command's arguments; none for the argumentless form.
pub type Arguments<'a, T> = &'a [Argument<'a, T>];

#[derive(Clone, Copy, Debug)]
pub enum Argument<'a, T> {
    Direct(T),
    /// `@atom` as the whole argument. Its value is a list of arguments for the same command.
    Indirect(Expr<'a>),
}

/// The commands whose arguments may come by indirection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    Close,
    Do,
    Goto,
    Hang,
    If,
    Job,
    Kill,
    Lock,
    Merge,
    New,
    Open,
    Read,
    Set,
    TStart,
    Use,
    View,
    Write,
    Xecute,
    ZGoto,
    ZKill,
    ZLink,
    ZMessage,
    ZPrint,
    ZShow,
    ZSystem,
    ZWrite,
}

#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    Break,
    Close(Arguments<'a, DeviceArgument<'a>>),
    Do(Arguments<'a, Conditional<'a, Call<'a>>>),
    Else,
    For(Option<&'a For<'a>>),
    Goto(Arguments<'a, Conditional<'a, EntryRef<'a>>>),
    /// HALT, or ZHALT with its status.
    Halt(Option<&'a Expr<'a>>),
    Hang(Arguments<'a, Expr<'a>>),
    If(Arguments<'a, Expr<'a>>),
    Job(Arguments<'a, Job<'a>>),
    Kill(Arguments<'a, Selection<'a, Variable<'a>>>),
    Lock(Arguments<'a, Lock<'a>>),
    Merge(Arguments<'a, Merge<'a>>),
    New(Arguments<'a, Selection<'a, Newed<'a>>>),
    Open(Arguments<'a, DeviceArgument<'a>>),
    Quit(Option<&'a Expr<'a>>),
    Read(Arguments<'a, Read<'a>>),
    Set(Arguments<'a, Set<'a>>),
    TCommit,
    TRestart,
    TRollback(Option<&'a Expr<'a>>),
    /// The variables that a restart restores. The parameters after them change nothing in mvm.
    TStart(Arguments<'a, Restored<'a>>),
    Use(Arguments<'a, DeviceArgument<'a>>),
    /// Each argument is a keyword and its parameters, split at the colons.
    View(Arguments<'a, &'a [Expr<'a>]>),
    Write(Arguments<'a, Write<'a>>),
    Xecute(Arguments<'a, Conditional<'a, Expr<'a>>>),
    ZContinue,
    ZGoto(Arguments<'a, ZGoto<'a>>),
    /// ZKILL and ZWITHDRAW.
    ZKill(Arguments<'a, Variable<'a>>),
    ZLink(Arguments<'a, Expr<'a>>),
    /// The message number and its parameters.
    ZMessage(Arguments<'a, &'a [Expr<'a>]>),
    ZPrint(Arguments<'a, ZPrint<'a>>),
    ZShow(Arguments<'a, ZShow<'a>>),
    ZSystem(Arguments<'a, Expr<'a>>),
    ZWrite(Arguments<'a, ZWrite<'a>>),
    /// Valid GT.M that mvm leaves out (`Code::UNIMPLOP`). It fails when it runs, and the line goes on after it.
    Unsupported(&'a SyntaxError<'a>),
    /// The rest of the line, which does not parse.
    Invalid(&'a SyntaxError<'a>),
}

/// An argument with a postconditional of its own.
#[derive(Clone, Copy, Debug)]
pub struct Conditional<'a, T> {
    pub item: T,
    pub condition: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Expr<'a> {
    /// With its quotes removed.
    String(&'a [u8]),
    /// As written.
    Number(&'a [u8]),
    Variable(&'a Variable<'a>),
    Special(Special),
    Unary(Unary, &'a Expr<'a>),
    /// The first operand and the operations on it, from left to right. Parentheses leave no node of their own, but
    /// `(@x)` is a chain with no operations, so that it is not taken for argument indirection.
    Chain(&'a Expr<'a>, &'a [Operation<'a>]),
    /// The number of arguments has been checked. So has that the first is a variable, where it must be.
    Function(Function, &'a [Expr<'a>]),
    Select(&'a [(Expr<'a>, Expr<'a>)]),
    /// `$TEXT`. A lone `@atom` is an entry reference with only an indirect label.
    Text(&'a EntryRef<'a>),
    Extrinsic(&'a Call<'a>),
    /// An unknown function or special variable, or one that mvm leaves out. It fails only when it is evaluated.
    Invalid(&'a SyntaxError<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Not,
    Plus,
    Minus,
}

#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub operator: Operator,
    /// `'=` and the like. `>=` is `'<`, and `<=` is `'>`.
    pub negated: bool,
    /// For `Matches`, the pattern's text: a `String` as written, or the atom after `?@`.
    pub operand: Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    IntDivide,
    Modulo,
    Power,
    Concat,
    Equals,
    Less,
    Greater,
    Contains,
    Follows,
    SortsAfter,
    And,
    Or,
    Matches,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    pub base: Base<'a>,
    pub subscripts: &'a [Expr<'a>],
}

#[derive(Clone, Copy, Debug)]
pub enum Base<'a> {
    Local(&'a str),
    /// Without its `^`.
    Global(&'a str),
    Naked,
    /// `@atom`, or with subscripts `@atom@(...)`.
    Indirect(&'a Expr<'a>),
    /// `^|environment|name` or `^[environment]name`.
    Extended(&'a str),
}

/// A label, routine or local name, or `@atom` in its place.
#[derive(Clone, Copy, Debug)]
pub enum Name<'a> {
    Literal(&'a str),
    Indirect(&'a Expr<'a>),
}

/// `label+offset^routine`.
#[derive(Clone, Copy, Debug, Default)]
pub struct EntryRef<'a> {
    pub label: Option<Name<'a>>,
    pub offset: Option<&'a Expr<'a>>,
    pub routine: Option<Name<'a>>,
}

/// `DO @x:condition` and `GOTO @x:condition` are direct arguments whose entry has only an indirect label.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub entry: EntryRef<'a>,
    pub actuals: Option<&'a [Actual<'a>]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Actual<'a> {
    Omitted,
    Value(Expr<'a>),
    Reference(Name<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct For<'a> {
    pub variable: Variable<'a>,
    pub ranges: &'a [ForRange<'a>],
}

/// `start`, `start:step` or `start:step:limit`.
#[derive(Clone, Copy, Debug)]
pub struct ForRange<'a> {
    pub start: Expr<'a>,
    pub step: Option<Expr<'a>>,
    pub limit: Option<Expr<'a>>,
}

/// An argument of KILL or NEW.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a, T> {
    One(T),
    AllBut(&'a [Name<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub enum Newed<'a> {
    Local(&'a str),
    Special(Special),
}

#[derive(Clone, Copy, Debug)]
pub struct Set<'a> {
    pub targets: &'a [SetTarget<'a>],
    pub value: Expr<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum SetTarget<'a> {
    Variable(Variable<'a>),
    Special(Special),
    /// The variable, then the delimiter and up to two positions.
    Piece(Variable<'a>, &'a [Expr<'a>]),
    /// The variable, then up to two positions.
    Extract(Variable<'a>, &'a [Expr<'a>]),
    /// An unknown special variable.
    Invalid(&'a SyntaxError<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Merge<'a> {
    pub target: Variable<'a>,
    pub source: Variable<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Lock<'a> {
    pub mode: LockMode,
    pub names: &'a [Variable<'a>],
    pub timeout: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockMode {
    Replace,
    Add,
    Remove,
}

/// `!!?5` is three arguments.
#[derive(Clone, Copy, Debug)]
pub enum Write<'a> {
    Value(Expr<'a>),
    NewLine,
    NewPage,
    Tab(Expr<'a>),
    /// `*code`.
    Byte(Expr<'a>),
    /// `/mnemonic(arguments)`.
    Control(&'a str, &'a [Expr<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub enum Read<'a> {
    /// A literal or a format.
    Prompt(Write<'a>),
    /// `variable#length:timeout`.
    Line { target: Variable<'a>, length: Option<&'a Expr<'a>>, timeout: Option<&'a Expr<'a>> },
    /// `*variable:timeout`.
    Byte { target: Variable<'a>, timeout: Option<&'a Expr<'a>> },
}

/// `device:parameters:timeout:mnemonicspace`.
#[derive(Clone, Copy, Debug)]
pub struct DeviceArgument<'a> {
    pub device: Expr<'a>,
    pub parameters: &'a [Parameter<'a>],
    pub timeout: Option<&'a Expr<'a>>,
    pub space: Option<&'a Expr<'a>>,
}

/// A parameter of a device or a JOB.
#[derive(Clone, Copy, Debug)]
pub enum Parameter<'a> {
    /// `keyword` or `keyword=value`, in the case that it was written in.
    Keyword(&'a str, Option<&'a Expr<'a>>),
    /// `@atom`, whose value is a parameter or a list of them.
    Indirect(&'a Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    pub call: Call<'a>,
    pub parameters: &'a [Parameter<'a>],
    pub timeout: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Restored<'a> {
    /// No list was given, so the transaction cannot be restarted by TRESTART.
    NotRestartable,
    /// `*`.
    All,
    Names(&'a [Name<'a>]),
}

/// `level:entry:condition`.
#[derive(Clone, Copy, Debug)]
pub struct ZGoto<'a> {
    pub level: Expr<'a>,
    pub entry: Option<EntryRef<'a>>,
    pub condition: Option<&'a Expr<'a>>,
}

/// `first:last`.
#[derive(Clone, Copy, Debug)]
pub struct ZPrint<'a> {
    pub first: EntryRef<'a>,
    pub last: Option<EntryRef<'a>>,
}

/// `codes:target`.
#[derive(Clone, Copy, Debug)]
pub struct ZShow<'a> {
    pub codes: Expr<'a>,
    pub target: Option<Variable<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub enum ZWrite<'a> {
    /// A variable, never with subscripts of its own, and the subscripts that choose among its nodes.
    Nodes(Base<'a>, &'a [SubscriptFilter<'a>]),
    /// `?pattern`: the locals whose names match. The expression is the pattern's text.
    Matching(Expr<'a>),
    Special(Special),
}

#[derive(Clone, Copy, Debug)]
pub enum SubscriptFilter<'a> {
    Exactly(Expr<'a>),
    /// `low:high`, either of which may be left out; also an empty place.
    Range(Option<Expr<'a>>, Option<Expr<'a>>),
    /// `?pattern`; the expression is the pattern's text.
    Pattern(Expr<'a>),
    /// `*`, last: this level and all beneath it.
    Rest,
}
