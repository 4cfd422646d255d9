//! Conditions, and `&` and `!`.
//!
//! The standard evaluates both sides of `&` and `!`. GT.M skips a right side that has no side effects when the left
//! one decides, so `$DATA(x)&(x=0)` is no error there, and real programs rely on it. Even then it evaluates the
//! subscripts of the globals in that side, and moves the naked indicator through them. mvm does the same.

use super::assembler::Compiler;
use super::descend;
use super::expression::{has_effects, operands_of};
use super::op::{BranchId, Decision, Jump, Op, Outcome, Slot, System, UNCOUNTED};
use crate::syntax::Function;
use crate::syntax::tree::{Base, Expr, Operation, Operator, Unary, Variable};

/// The subscripts of a global that may be skipped are compiled twice, so past this depth of them nothing is skipped.
const MOST_DOUBLED: u32 = 4;

/// Whether GT.M evaluates it even after a left side that decides.
fn is_always_evaluated(expr: &Expr) -> bool {
    fn has_choice(expr: &Expr) -> bool {
        let is_indirect =
            |next: &Operation| next.operator == Operator::Matches && !matches!(next.operand, Expr::String(_));
        match expr {
            Expr::Select(_) => true,
            Expr::Chain(_, rest) if rest.iter().any(is_indirect) => true,
            _ => descend(|| operands_of(expr).any(has_choice)),
        }
    }
    has_effects(expr) || has_choice(expr)
}

/// The references to globals in `expr`, other than those in another's subscripts, in order.
fn collect_globals<'a>(expr: &Expr<'a>, globals: &mut Vec<&'a Variable<'a>>) {
    match expr {
        Expr::Variable(variable) if !matches!(variable.base, Base::Local(_)) => globals.push(variable),
        Expr::Function(Function::Name, [Expr::Variable(variable), ..]) => {
            variable.subscripts.iter().for_each(|subscript| collect_globals(subscript, globals));
        }
        _ => descend(|| operands_of(expr).for_each(|operand| collect_globals(operand, globals))),
    }
}

pub(super) fn globals_in<'a>(expr: &Expr<'a>) -> Vec<&'a Variable<'a>> {
    let mut globals = Vec::new();
    collect_globals(expr, &mut globals);
    globals
}

/// How many operations at the start of a chain have both their sides evaluated, for the sake of a side effect.
pub(super) fn eager_operations(operations: &[Operation]) -> usize {
    if !operations.iter().any(|operation| deciding_value(operation).is_some()) {
        return operations.len();
    }
    operations.iter().rposition(|operation| is_always_evaluated(&operation.operand)).map_or(0, |index| index + 1)
}

/// Whether its value is sure to be 0 or 1.
fn is_truth_value(mut expr: &Expr) -> bool {
    while let Expr::Chain(inner, []) = expr {
        expr = inner;
    }
    use Operator::{And, Contains, Equals, Greater, Less, Matches, Or};
    matches!(
        expr,
        Expr::Unary(Unary::Not, _)
            | Expr::Chain(_, [.., Operation { operator: Equals | Less | Greater | Contains | Matches | And | Or, .. }])
    )
}

/// The truth of a left side that decides the operation alone.
pub(super) fn deciding_value(operation: &Operation) -> Option<bool> {
    matches!(operation.operator, Operator::And | Operator::Or).then_some(operation.operator == Operator::Or)
}

/// Where a condition leads, and what else it does.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    pub to: Jump,
    pub id: BranchId,
    /// The condition is the opposite of the comparison.
    pub negated: bool,
    /// The value of the condition on which to jump.
    pub on: bool,
    /// It is an IF, and sets `$TEST`.
    pub sets_test: bool,
    /// It tests the left side of `&` or `!`, so it counts and sets `$TEST` only if it jumps.
    pub is_partial: bool,
}

impl From<Branch> for Decision {
    fn from(Branch { to, id, negated, on, sets_test, is_partial }: Branch) -> Decision {
        let outcome = |condition: Option<bool>| Outcome { test: condition.filter(|_| sets_test), condition };
        Decision {
            to,
            id,
            jumps_on: on != negated,
            on_jump: outcome(Some(on)),
            otherwise: outcome((!is_partial).then_some(!on)),
        }
    }
}

impl Branch {
    /// Jumps to `to` when the condition is `on`.
    pub(super) fn new(on: bool, to: Jump, id: BranchId) -> Branch {
        Branch { to, id, negated: false, on, sets_test: false, is_partial: false }
    }
}

impl Compiler<'_> {
    /// `left&right` or `left!right` as a value, skipping `right` when `left` is `deciding`.
    pub fn short_circuit(&mut self, left: Slot, operation: &Operation, deciding: bool, dst: Slot) {
        let globals = globals_in(&operation.operand);
        let doubles = u32::from(globals.iter().any(|global| !global.subscripts.is_empty()));
        if self.doubled + doubles > MOST_DOUBLED {
            return self.operation(left, operation, dst);
        }
        self.doubled += doubles;
        let (decided, end) = (self.label(), self.label());
        self.emit(Op::IfTrue { src: left, branch: Branch::new(deciding, decided, UNCOUNTED).into() });
        if is_truth_value(&operation.operand) && !operation.negated {
            self.evaluate(&operation.operand, dst);
        } else {
            let src = self.scoped(|compiler| compiler.operand(&operation.operand));
            self.emit(Op::Truth { negated: operation.negated, dst, src });
        }
        self.emit(Op::Jump { to: end });
        self.place_label(decided);
        for global in globals {
            let place = self.scoped(|compiler| compiler.place(global, false));
            self.system(System::Touch(place));
        }
        self.doubled -= doubles;
        let src = self.constant(deciding != operation.negated);
        self.emit(Op::Move { dst, src });
        self.place_label(end);
    }

    /// Branches on `condition`, with no value in between where that can be avoided.
    pub fn branch_on(&mut self, mut condition: &Expr, mut branch: Branch) {
        loop {
            match condition {
                Expr::Unary(Unary::Not, inner) => (condition, branch.negated) = (inner, !branch.negated),
                Expr::Chain(inner, []) => condition = inner,
                _ => break,
            }
        }
        if let Expr::Chain(first, [before @ .., last]) = *condition {
            let (left, inner) =
                (Expr::Chain(first, before), Branch { negated: branch.negated != last.negated, ..branch });
            if let Some(deciding) = deciding_value(last)
                && !is_always_evaluated(&last.operand)
                && globals_in(&last.operand).is_empty()
            {
                return descend(|| self.branch_on_both(&left, deciding, &last.operand, inner));
            }
            if matches!(last.operator, Operator::Equals | Operator::Less | Operator::Greater) {
                return self
                    .scoped(|compiler| compiler.compare(if before.is_empty() { first } else { &left }, last, inner));
            }
        }
        let src = self.scoped(|compiler| compiler.operand(condition));
        self.emit(Op::IfTrue { src, branch: branch.into() });
    }

    fn branch_on_both(&mut self, left: &Expr, deciding: bool, right: &Expr, branch: Branch) {
        let (after, on) = (self.label(), deciding != branch.negated);
        let early = match (on == branch.on, branch.is_partial) {
            (true, _) => Branch { is_partial: true, ..branch },
            (false, false) => Branch { to: after, on, is_partial: true, ..branch },
            // It decides only this part of a larger condition.
            (false, true) => Branch { negated: branch.negated, ..Branch::new(on, after, UNCOUNTED) },
        };
        self.branch_on(left, early);
        self.branch_on(right, branch);
        self.place_label(after);
    }

    fn compare(&mut self, left: &Expr, operation: &Operation, branch: Branch) {
        let a = self.operand_kept(left, has_effects(&operation.operand));
        let (b, branch) = (self.operand(&operation.operand), branch.into());
        self.emit(match operation.operator {
            Operator::Equals => Op::IfEquals { a, b, branch },
            Operator::Less => Op::IfLess { a, b, branch },
            _ => Op::IfLess { a: b, b: a, branch },
        });
    }
}
