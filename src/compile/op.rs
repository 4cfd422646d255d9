//! The instructions.
//!
//! An operand is a `Slot`: a temporary, a constant or a local variable, all read the same way. An instruction reads
//! its operands before it writes `dst`, and raises M6 for a variable without a value. Temporaries are fixed cells
//! that are used as a stack, so an instruction that runs other code says how many are `live` and must be set aside.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::code::Pc;
use super::{Text, TextKind};
use crate::builtins::Builtin;
use crate::builtins::pattern::Pattern;
use crate::error::Error;
use crate::syntax::tree::{LockMode, Operator};
use crate::syntax::{Function, Special};
use crate::value::Value;

/// The first slots are the temporaries. An operand takes two bytes of a line at least, so no line needs more.
pub const TEMPORARIES: u32 = 4200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub(crate) u32);

impl Slot {
    /// It never has a value.
    pub const NOTHING: Slot = Slot(TEMPORARIES);

    pub fn is_temporary(self) -> bool {
        self.0 < TEMPORARIES
    }
}

/// A source line, numbered across all the routines that are loaded.
pub type LineId = u32;
/// An IF argument or postconditional, numbered likewise. Conditions that are not counted share `UNCOUNTED`.
pub type BranchId = u32;
pub const UNCOUNTED: BranchId = 0;

/// How far to go from the next instruction: see `code::WORD`.
#[derive(Clone, Copy, Debug)]
pub struct Jump(pub i32);

/// What a conditional jump does with its comparison.
#[derive(Clone, Copy, Debug)]
pub struct Decision {
    pub to: Jump,
    pub id: BranchId,
    /// The result of the comparison on which to jump.
    pub jumps_on: bool,
    pub on_jump: Outcome,
    pub otherwise: Outcome,
}

impl Decision {
    pub fn sets_test(&self) -> bool {
        self.on_jump.test.or(self.otherwise.test).is_some()
    }
}

/// What one way out of a conditional jump means.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// What `$TEST` becomes, if it changes.
    pub test: Option<bool>,
    /// The value of the whole condition, if this decides it.
    pub condition: Option<bool>,
}

/// Which FOR a pass belongs to.
#[derive(Clone, Copy, Debug)]
pub struct LoopId(u32);

impl LoopId {
    const IN_TEXT: u32 = 1 << 31;

    pub(super) fn new(number: u32, in_text: bool) -> LoopId {
        LoopId(if in_text { number | Self::IN_TEXT } else { number })
    }

    /// Whether it is numbered within its text, and not across all routines.
    pub fn is_in_text(self) -> bool {
        self.0 & Self::IN_TEXT != 0
    }

    pub fn number(self) -> u32 {
        self.0 & !Self::IN_TEXT
    }
}

/// `FOR variable=start:step:limit`. Step and limit are numbers by now.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    pub variable: Slot,
    pub step: Slot,
    pub limit: Option<Slot>,
    pub id: LoopId,
}

/// A variable, or a node of one.
#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    pub subscripts: Box<[Slot]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Root {
    Local(Slot),
    /// The slot holds the name, without its `^`.
    Global(Slot),
    Naked,
    /// What `Op::Indirect` resolved into the reference that goes with this temporary.
    Resolved(Slot),
}

/// `label+offset^routine`. An indirect label may hold a whole entry reference.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub label: Option<Slot>,
    pub offset: Option<Slot>,
    pub routine: Option<Slot>,
}

/// A place that control goes to.
#[derive(Debug)]
pub struct Target {
    pub entry: Entry,
    /// Whether it is the same line each time that it is reached from one routine.
    pub is_literal: bool,
    /// Whether it is the same line each time, so that `linked` may remember it.
    pub is_fixed: bool,
    /// The program's generation when it was looked up, and the line that was found.
    pub linked: Cell<(u32, LineId)>,
}

#[derive(Debug)]
pub struct Call {
    pub target: Target,
    pub actuals: Box<[Actual]>,
    /// Whether it has parentheses, which the line that it calls must then have too.
    pub has_list: bool,
    /// What a fixed target was found to be, as for `Target::linked`.
    pub linked: Cell<(u32, Entrance)>,
    /// For a text's call to a label of whichever routine runs it: the generation and the routine for which the entrance
    /// in `linked` holds.
    pub linked_in: Cell<(u32, usize)>,
}

/// What a call needs to know of a line.
#[derive(Clone, Copy, Debug)]
pub struct Entrance {
    pub pc: Pc,
    /// Routines are never dropped.
    pub formals: &'static [Slot],
    /// The first line that counts when control starts here.
    pub first_counted: LineId,
    /// Where an untraced call starts, which has by then done all that `Op::Line` would.
    pub untraced_pc: Pc,
}

impl Default for Entrance {
    fn default() -> Entrance {
        Entrance { pc: Pc::nowhere(), formals: &[], first_counted: 0, untraced_pc: Pc::nowhere() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actual {
    Value(Slot),
    Reference(Slot),
    /// `.@name`; the slot holds the name.
    Named(Slot),
}

impl Actual {
    pub const OMITTED: Actual = Actual::Value(Slot::NOTHING);
}

/// `SET $PIECE(place,delimiter,first,last)=value`, or without a delimiter, `SET $EXTRACT`.
#[derive(Debug)]
pub struct Splice {
    pub place: Place,
    pub delimiter: Option<Slot>,
    pub first: Slot,
    pub last: Slot,
    pub value: Slot,
}

impl Splice {
    /// Its place, if that is a local without subscripts.
    pub fn variable(&self) -> Option<Slot> {
        if let (Root::Local(local), []) = (self.place.root, &*self.place.subscripts) { Some(local) } else { None }
    }
}

#[derive(Debug)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Op {
    /// Control has arrived at the start of a line that counts.
    Line { id: LineId },
    Move { dst: Slot, src: Slot },

    /// Unary `+`.
    Plus { dst: Slot, src: Slot },
    Minus { dst: Slot, src: Slot },
    /// `'src`, or its opposite.
    Truth { negated: bool, dst: Slot, src: Slot },
    Add { dst: Slot, a: Slot, b: Slot },
    Subtract { dst: Slot, a: Slot, b: Slot },
    Multiply { dst: Slot, a: Slot, b: Slot },
    IntDivide { dst: Slot, a: Slot, b: Slot },
    Modulo { dst: Slot, a: Slot, b: Slot },
    Divide { dst: Slot, a: Slot, b: Slot },
    Power { dst: Slot, a: Slot, b: Slot },
    Equals { negated: bool, dst: Slot, a: Slot, b: Slot },
    /// `a<b`; also `b>a`.
    Less { negated: bool, dst: Slot, a: Slot, b: Slot },
    /// `[`, `]`, `]]`, `&` and `!`.
    Relation { operator: Operator, negated: bool, dst: Slot, a: Slot, b: Slot },
    Matches { negated: bool, dst: Slot, text: Slot, pattern: Rc<Pattern> },
    /// `text?@pattern`.
    MatchesText { negated: bool, dst: Slot, text: Slot, pattern: Slot },
    /// `a_b`. When `a` was built by appending, it grows in place.
    Concat { dst: Slot, a: Slot, b: Slot },
    /// `a_b_c...`, without the strings in between.
    Join { dst: Slot, parts: Box<[Slot]> },

    Piece { dst: Slot, text: Slot, delimiter: Slot, first: Slot, last: Slot },
    /// `$LENGTH(text,delimiter)`.
    CountPieces { dst: Slot, text: Slot, delimiter: Slot },
    Extract { dst: Slot, text: Slot, first: Slot, last: Slot },
    Length { dst: Slot, text: Slot },
    Ascii { dst: Slot, text: Slot, position: Slot },
    /// Any other function of values alone.
    Builtin { dst: Slot, function: Builtin, arguments: Box<[Slot]> },
    Special { dst: Slot, variable: Special },

    /// `array(key)`, the commonest node.
    GetElement { dst: Slot, array: Slot, key: Slot },
    SetElement { array: Slot, key: Slot, src: Slot },
    Get { dst: Slot, place: Place },
    /// `$GET(place)`. With `keep_undefined`, `dst` is a temporary that `Default` reads next.
    GetOrEmpty { keep_undefined: bool, dst: Slot, place: Place },
    /// The second half of `$GET(place,default)`.
    Default { dst: Slot, found: Slot, default: Slot },
    Set { src: Slot, place: Place },
    Splice(Box<Splice>),
    Data { dst: Slot, place: Place },
    /// `$ORDER(place,1)` or `-1`. Moves the naked indicator even when nothing is found.
    Order { forward: bool, dst: Slot, place: Place },
    Query { dst: Slot, place: Place },
    /// `$INCREMENT(place,amount)`, which leaves its result in the temporary `amount`.
    Increment { amount: Slot, place: Place },
    Kill { place: Place },
    New { local: Slot },
    /// `NEW a,b,c`.
    NewEach { locals: Box<[Slot]> },
    Write { src: Slot },

    Jump { to: Jump },
    /// Goes by the truth of `src`.
    IfTrue { src: Slot, branch: Decision },
    IfEquals { a: Slot, b: Slot, branch: Decision },
    IfLess { a: Slot, b: Slot, branch: Decision },
    /// ELSE and the argumentless IF.
    IfTest { branch: Decision },
    /// Begins a pass of a FOR that has no counter.
    Pass { id: LoopId, body: Jump },
    /// Begins the first pass, unless the variable is already past the limit.
    ForFirst { counted: Counted, exit: Jump },
    /// Steps the variable and begins the next pass, unless that would take it past the limit.
    ForNext { counted: Counted, body: Jump },
    /// After the body of a FOR with several arguments: back to the one whose number is in `selector`.
    Switch { selector: Slot, targets: Box<[Jump]> },
    /// DO with an argument.
    Do { live: u16, call: Box<Call> },
    /// `$$`. The callee's QUIT writes `dst`.
    Extrinsic { live: u16, dst: Slot, call: Box<Call> },
    /// The argumentless DO.
    Block { live: u16, to: Jump },
    Quit,
    QuitWith { src: Slot },
    /// XECUTE, and every kind of indirection: runs `text` as `kind` says, which may put a value in `dst`, or resolve
    /// the reference that goes with it.
    Indirect { live: u16, kind: TextKind, dst: Slot, text: Slot },
    /// Ends a text of indirection, perhaps with its value.
    Yield { src: Option<Slot> },
    /// Ends a text of name indirection.
    YieldPlace { place: Place },
    /// All the rest, which is too rare or too slow to have a handler of its own.
    System(Box<System>),
}

#[derive(Debug)]
#[rustfmt::skip]
pub enum System {
    /// Raises an error that was found when the line was compiled.
    Fail(Error),
    /// Falling into a formal list is an error of the line above it, whether or not that ran.
    FallInto { line: LineId },
    /// The end of the text of `$ETRAP`, `$ZTRAP` or a device's EXCEPTION.
    EndTrap,
    /// Tells the hooks of an XECUTE whose literal argument follows as part of the line.
    Inlined(Text),
    /// Reads a line in direct mode and runs it.
    Prompt,
    Break { live: u16 },
    ZContinue,
    Goto(Target),
    ZGoto { level: Slot, target: Option<Target> },
    Halt { status: Option<Slot> },
    Hang { seconds: Slot },
    Job { entry: Entry, actuals: Option<Box<[Actual]>>, parameters: Box<[Parameter]>, timeout: Option<Slot> },

    /// `$NAME(place,depth)`, which leaves the naked indicator alone.
    Name { dst: Slot, place: Place, depth: Option<Slot> },
    /// Whether a direction of `$ORDER` is 1 and not -1.
    IsForward { dst: Slot, direction: Slot },
    Next { dst: Slot, place: Place },
    /// `$TEXT`. If the target is fixed, `known` holds its text for as long as that is linked.
    Text { dst: Slot, target: Target, known: RefCell<Value> },
    /// `$STACK()` and `$VIEW()`, which look at the VM, and `$ZSIGPROC`, which the outside sees.
    Function { dst: Slot, function: Function, arguments: Box<[Slot]> },

    SetSpecial { variable: Special, src: Slot },
    NewSpecial(Special),
    /// The slots hold names, here and in `KillAllBut` and `TStart`.
    NewAllBut(Box<[Slot]>),
    KillAllBut(Box<[Slot]>),
    ZKill(Place),
    /// Moves the naked indicator to a global whose value is not needed.
    Touch(Place),
    Merge { target: Place, source: Place },

    Lock { mode: LockMode, names: Box<[Place]>, timeout: Option<Slot> },
    TStart { live: u16, restores: Restores },
    TCommit,
    TRestart,
    TRollback { level: Option<Slot> },

    Open { device: Slot, parameters: Box<[Parameter]>, timeout: Option<Slot>, space: Option<Slot> },
    Use { device: Slot, parameters: Box<[Parameter]> },
    Close { device: Slot, parameters: Box<[Parameter]> },
    /// Ends a text of indirect device parameters.
    YieldParameters(Box<[Parameter]>),
    Format(Format),
    /// READ, or with `single`, `READ *`.
    Read { dst: Slot, single: bool, length: Option<Slot>, timeout: Option<Slot> },

    View(Box<[Slot]>),
    ZLink(Option<Slot>),
    ZMessage(Box<[Slot]>),
    ZPrint { first: Entry, last: Option<Entry> },
    ZShow { codes: Slot, target: Option<Place> },
    /// ZSYSTEM.
    Shell(Option<Slot>),
    ZWriteNodes { place: Place, filters: Box<[Filter]> },
    /// The locals whose names match a pattern, or all of them.
    ZWriteLocals { pattern: Option<Slot> },
    ZWriteSpecial(Special),
}

#[derive(Debug)]
pub enum Restores {
    NotRestartable,
    All,
    Names(Box<[Slot]>),
}

#[derive(Debug)]
pub enum Parameter {
    Keyword(Slot, Option<Slot>),
    /// The parameters that `Op::Indirect` listed in the reference that goes with this temporary.
    Resolved(Slot),
}

#[derive(Debug)]
pub enum Format {
    NewLine,
    NewPage,
    Tab(Slot),
    Byte(Slot),
    Control(Slot, Box<[Slot]>),
}

/// Which subscripts ZWRITE shows at one level.
#[derive(Debug)]
pub enum Filter {
    Exactly(Slot),
    Range(Option<Slot>, Option<Slot>),
    Pattern(Slot),
    Rest,
}

impl Op {
    pub(super) fn jumps_mut(&mut self) -> &mut [Jump] {
        match self {
            Op::Jump { to }
            | Op::Block { to, .. }
            | Op::Pass { body: to, .. }
            | Op::ForFirst { exit: to, .. }
            | Op::ForNext { body: to, .. }
            | Op::IfTrue { branch: Decision { to, .. }, .. }
            | Op::IfEquals { branch: Decision { to, .. }, .. }
            | Op::IfLess { branch: Decision { to, .. }, .. }
            | Op::IfTest { branch: Decision { to, .. } } => std::slice::from_mut(to),
            Op::Switch { targets, .. } => targets,
            _ => &mut [],
        }
    }
}

const _: () = assert!(size_of::<Op>() == 32);
