//! Expressions and variables.
//!
//! A local or a constant is its own operand, so it costs no instruction. M evaluates from left to right, though, so a
//! local is copied first when something later in the same expression could change it.

use std::rc::Rc;

use super::assembler::Compiler;
use super::condition::{Branch, deciding_value, eager_operations, globals_in};
use super::op::{Op, Place, Root, Slot, System, UNCOUNTED};
use super::{TextKind, descend};
use crate::builtins::{self, pattern::Pattern};
use crate::error::{Code, Error, Result};
use crate::syntax::Function;
use crate::syntax::tree::{Base, Expr, Name, Operation, Operator, Unary, Variable};
use crate::value::{Number, Value};

/// The expressions directly inside one, in order; none for a call, whose parts nothing needs to look at.
pub(super) fn operands_of<'a>(expr: &Expr<'a>) -> impl Iterator<Item = &'a Expr<'a>> + use<'a> {
    let (first, list, operations, arms): (_, &[Expr], &[Operation], &[(Expr, Expr)]) = match *expr {
        Expr::Variable(variable) => (None, variable.subscripts, &[], &[]),
        Expr::Function(_, arguments) => (None, arguments, &[], &[]),
        Expr::Unary(_, operand) => (Some(operand), &[], &[], &[]),
        Expr::Chain(first, rest) => (Some(first), &[], rest, &[]),
        Expr::Select(arms) => (None, &[], &[], arms),
        Expr::Text(entry) => (entry.offset, &[], &[], &[]),
        _ => (None, &[], &[], &[]),
    };
    let arms = arms.iter().flat_map(|(condition, value)| [condition, value]);
    first.into_iter().chain(list).chain(operations.iter().map(|operation| &operation.operand)).chain(arms)
}

/// Whether evaluating it can change a local variable.
pub(super) fn has_effects(expr: &Expr) -> bool {
    match expr {
        Expr::String(_) | Expr::Number(_) => false,
        Expr::Extrinsic(_) | Expr::Function(Function::Increment, _) => true,
        Expr::Variable(Variable { base: Base::Indirect(_), .. }) => true,
        Expr::Text(entry)
            if [entry.label, entry.routine].iter().any(|name| matches!(name, Some(Name::Indirect(_)))) =>
        {
            true
        }
        _ => descend(|| operands_of(expr).any(has_effects)),
    }
}

pub(super) fn variable_has_effects(variable: &Variable) -> bool {
    matches!(variable.base, Base::Indirect(_)) || variable.subscripts.iter().any(has_effects)
}

/// The value of a literal, signed or not.
pub(super) fn literal(expr: &Expr) -> Option<Result<Value>> {
    match expr {
        Expr::String(bytes) => Some(Ok(Value::from_bytes(bytes))),
        Expr::Number(text) => Some(Number::parse(text).map(Value::from)),
        Expr::Unary(Unary::Minus, Expr::Number(text)) => {
            Some(Number::parse(text).map(|number| number.negated().into()))
        }
        _ => None,
    }
}

/// The name of an unsubscripted local.
pub(super) fn plain_local<'a>(variable: &Variable<'a>) -> Option<&'a str> {
    match variable {
        Variable { base: Base::Local(name), subscripts: [] } => Some(name),
        _ => None,
    }
}

impl Compiler<'_> {
    /// A slot that holds the value, if it is read before any variable changes.
    pub fn operand(&mut self, expr: &Expr) -> Slot {
        self.operand_kept(expr, false)
    }

    /// With `keep`, the slot holds the value whatever runs next.
    pub fn operand_kept(&mut self, expr: &Expr, keep: bool) -> Slot {
        if let Some(Ok(value)) = literal(expr) {
            return self.constant(value);
        }
        match expr {
            Expr::Variable(Variable { base: Base::Local(name), subscripts: [] }) if !keep => self.local(name),
            _ => self.hold(|compiler, temporary| compiler.evaluate(expr, temporary)),
        }
    }

    pub fn optional(&mut self, expr: Option<&Expr>, keep: bool) -> Option<Slot> {
        expr.map(|expr| self.operand_kept(expr, keep))
    }

    pub fn operands(&mut self, exprs: &[Expr], keep: bool) -> Box<[Slot]> {
        let last_effect = exprs.iter().skip(1).rposition(has_effects).map_or(0, |index| index + 1);
        exprs.iter().enumerate().map(|(index, expr)| self.operand_kept(expr, keep || index < last_effect)).collect()
    }

    /// Evaluates a variable's subscripts and indirection, but does not touch it.
    pub fn place(&mut self, variable: &Variable, keep: bool) -> Place {
        let root = match variable.base {
            Base::Local(name) => Root::Local(self.local(name)),
            Base::Global(name) => Root::Global(self.constant(name)),
            Base::Naked => Root::Naked,
            Base::Indirect(atom) => Root::Resolved(self.indirect(TextKind::Variable, atom)),
            Base::Extended(name) => {
                self.system(System::Fail(Error::unsupported(format!("extended references, such as ^|...|{name}"))));
                Root::Naked
            }
        };
        Place { root, subscripts: self.operands(variable.subscripts, keep) }
    }

    /// Runs the value of `atom` as code, and holds what it gives.
    pub fn indirect(&mut self, kind: TextKind, atom: &Expr) -> Slot {
        self.hold(|compiler, dst| {
            let live = compiler.live();
            let text = compiler.operand(atom);
            compiler.emit(Op::Indirect { live, kind, dst, text });
        })
    }

    /// Computes `expr` into `dst`, which only the last instruction writes.
    pub fn evaluate(&mut self, expr: &Expr, dst: Slot) {
        descend(|| self.scoped(|compiler| compiler.evaluate_unscoped(expr, dst)));
    }

    fn evaluate_unscoped(&mut self, expr: &Expr, dst: Slot) {
        match (literal(expr), *expr) {
            (Some(Err(error)), _) => self.system(System::Fail(error)),
            (Some(_), _) | (_, Expr::String(_) | Expr::Number(_)) => {
                let src = self.operand(expr);
                self.emit(Op::Move { dst, src });
            }
            (_, Expr::Variable(variable)) => {
                let place = self.place(variable, false);
                self.load(place, dst);
            }
            (_, Expr::Special(variable)) => self.emit(Op::Special { dst, variable }),
            (_, Expr::Unary(operator, operand)) => {
                let src = self.operand(operand);
                self.emit(match operator {
                    Unary::Not => Op::Truth { negated: true, dst, src },
                    Unary::Plus => Op::Plus { dst, src },
                    Unary::Minus => Op::Minus { dst, src },
                });
            }
            (_, Expr::Chain(first, rest)) => self.chain(first, rest, dst),
            (_, Expr::Function(function, arguments)) => self.function(function, arguments, dst),
            (_, Expr::Select(arms)) => self.select(arms, dst),
            (_, Expr::Text(entry)) => {
                let target = self.entry_target(entry, false);
                self.system(System::Text { dst, target, known: Value::EMPTY.into() });
            }
            (_, Expr::Extrinsic(call)) => {
                let live = self.live();
                let mut call = self.call(call, false);
                // `$$name` is `$$name()`, and so needs a formal list.
                call.has_list = true;
                self.emit(Op::Extrinsic { live, dst, call });
            }
            (_, Expr::Invalid(error)) => self.invalid(error),
        }
    }

    pub fn load(&mut self, place: Place, dst: Slot) {
        self.emit(match (place.root, &*place.subscripts) {
            (Root::Local(src), []) => Op::Move { dst, src },
            (Root::Local(array), &[key]) => Op::GetElement { dst, array, key },
            _ => Op::Get { dst, place },
        });
    }

    pub fn store(&mut self, place: Place, src: Slot) {
        self.emit(match (place.root, &*place.subscripts) {
            (Root::Local(dst), []) => Op::Move { dst, src },
            (Root::Local(array), &[key]) => Op::SetElement { array, key, src },
            _ => Op::Set { src, place },
        });
    }

    fn chain(&mut self, first: &Expr, mut rest: &[Operation], dst: Slot) {
        if rest.is_empty() {
            return self.evaluate(first, dst);
        }
        let (base, accumulator) = (self.live, self.next_temporary());
        let (mut left, lazy) = (None, rest.len() - eager_operations(rest));
        while let Some(operation) = rest.first() {
            let joined = rest.iter().take_while(|next| next.operator == Operator::Concat).count();
            let (step, after) = rest.split_at(joined.max(1));
            let a =
                left.unwrap_or_else(|| self.operand_kept(first, step.iter().any(|next| has_effects(&next.operand))));
            let dst = if after.is_empty() { dst } else { accumulator };
            if joined > 1 {
                let more: Vec<Expr> = step.iter().map(|next| next.operand).collect();
                let parts = [a].into_iter().chain(self.operands(&more, false)).collect();
                self.emit(Op::Join { dst, parts });
            } else if let Some(deciding) = deciding_value(operation).filter(|_| after.len() < lazy) {
                self.short_circuit(a, operation, deciding, dst);
            } else {
                self.operation(a, operation, dst);
            }
            (self.live, left, rest) = (base + 1, Some(accumulator), after);
        }
    }

    pub fn operation(&mut self, a: Slot, &Operation { operator, negated, ref operand }: &Operation, dst: Slot) {
        let b = match (operator, operand) {
            (Operator::Matches, Expr::String(pattern)) => {
                return match Pattern::compile(pattern) {
                    Ok(pattern) => self.emit(Op::Matches { negated, dst, text: a, pattern: Rc::new(pattern) }),
                    Err(error) => self.system(System::Fail(error)),
                };
            }
            (Operator::Matches, _) => self.indirect(TextKind::Pattern, operand),
            _ => self.operand(operand),
        };
        self.emit(match operator {
            Operator::Add => Op::Add { dst, a, b },
            Operator::Subtract => Op::Subtract { dst, a, b },
            Operator::Multiply => Op::Multiply { dst, a, b },
            Operator::IntDivide => Op::IntDivide { dst, a, b },
            Operator::Modulo => Op::Modulo { dst, a, b },
            Operator::Divide => Op::Divide { dst, a, b },
            Operator::Power => Op::Power { dst, a, b },
            Operator::Concat => Op::Concat { dst, a, b },
            Operator::Equals => Op::Equals { negated, dst, a, b },
            Operator::Less => Op::Less { negated, dst, a, b },
            Operator::Greater => Op::Less { negated, dst, a: b, b: a },
            Operator::Matches => Op::MatchesText { negated, dst, text: a, pattern: b },
            Operator::Contains | Operator::Follows | Operator::SortsAfter | Operator::And | Operator::Or => {
                Op::Relation { operator, negated, dst, a, b }
            }
        });
    }

    fn select(&mut self, arms: &[(Expr, Expr)], dst: Slot) {
        let end = self.label();
        for (condition, value) in arms {
            if matches!(condition, Expr::Number(b"1")) {
                self.evaluate(value, dst);
                return self.place_label(end);
            }
            let next = self.label();
            self.branch_on(condition, Branch::new(false, next, UNCOUNTED));
            self.evaluate(value, dst);
            self.emit(Op::Jump { to: end });
            self.place_label(next);
        }
        self.fail(Code::SELECTFALSE, "no condition of $SELECT is true");
        self.place_label(end);
    }

    fn function(&mut self, function: Function, arguments: &[Expr], dst: Slot) {
        use Function::{Data, Get, Increment, Name, Next, Order, Query, ZPrevious};
        if let (
            Data | Get | Increment | Name | Next | Order | Query | ZPrevious,
            [Expr::Variable(variable), rest @ ..],
        ) = (function, arguments)
        {
            return self.variable_function(function, variable, rest.first(), dst);
        }
        let arguments = self.operands(arguments, false);
        let mut or_first = |index: usize| arguments.get(index).copied().unwrap_or_else(|| self.constant(1_i64));
        let op = match (function, &*arguments) {
            (Function::Piece, &[text, delimiter, ..]) => {
                let first = or_first(2);
                Op::Piece { dst, text, delimiter, first, last: arguments.get(3).copied().unwrap_or(first) }
            }
            (Function::Extract, &[text, ..]) => {
                let first = or_first(1);
                Op::Extract { dst, text, first, last: arguments.get(2).copied().unwrap_or(first) }
            }
            (Function::Ascii, &[text, ..]) => Op::Ascii { dst, text, position: or_first(1) },
            (Function::Length, &[text]) => Op::Length { dst, text },
            (Function::Length, &[text, delimiter]) => Op::CountPieces { dst, text, delimiter },
            _ => match builtins::lookup(function, arguments.len()).filter(|_| function != Function::ZSigProc) {
                Some(function) => Op::Builtin { dst, function, arguments },
                None => Op::System(Box::new(System::Function { dst, function, arguments })),
            },
        };
        self.emit(op);
    }

    /// A function whose first argument is a variable.
    fn variable_function(&mut self, function: Function, variable: &Variable, second: Option<&Expr>, dst: Slot) {
        if let (Function::Get, Some(default)) = (function, second) {
            let found = self.hold(|compiler, found| {
                let place = compiler.place(variable, false);
                compiler.emit(Op::GetOrEmpty { keep_undefined: true, dst: found, place });
            });
            let default = self.operand(default);
            return self.emit(Op::Default { dst, found, default });
        }
        let place = self.place(variable, second.is_some_and(has_effects));
        let direction = second.map_or(Some(1), |second| literal(second)?.ok()?.as_int());
        match (function, direction) {
            (Function::Data, _) => self.emit(Op::Data { dst, place }),
            (Function::Get, _) => self.emit(Op::GetOrEmpty { keep_undefined: false, dst, place }),
            (Function::Query, _) => self.emit(Op::Query { dst, place }),
            (Function::Order, Some(1)) => self.emit(Op::Order { forward: true, dst, place }),
            (Function::Order, Some(-1)) | (Function::ZPrevious, _) => {
                self.emit(Op::Order { forward: false, dst, place })
            }
            (Function::Increment, _) => {
                let amount =
                    self.hold(|compiler, amount| compiler.evaluate(second.unwrap_or(&Expr::Number(b"1")), amount));
                self.emit(Op::Increment { amount, place });
                self.emit(Op::Move { dst, src: amount });
            }
            (Function::Name, _) => {
                let depth = self.optional(second, false);
                self.system(System::Name { dst, place, depth });
            }
            _ => match second {
                Some(direction) => self.order_towards(place, direction, dst),
                None => self.system(System::Next { dst, place }),
            },
        }
    }

    /// `$ORDER` with a direction that is computed. The reference comes first, so if the direction may move the naked
    /// indicator, a global's two neighbours are found before it is known.
    fn order_towards(&mut self, place: Place, direction: &Expr, dst: Slot) {
        let order = |forward, dst| Op::Order { forward, dst, place: place.clone() };
        let [next, previous] = [true, false].map(|forward| {
            if matches!(place.root, Root::Local(_)) || !has_effects(direction) && globals_in(direction).is_empty() {
                return order(forward, dst);
            }
            Op::Move { dst, src: self.hold(|compiler, found| compiler.emit(order(forward, found))) }
        });
        let (backward, end) = (self.label(), self.label());
        let is_forward = self.hold(|compiler, dst| {
            let direction = compiler.operand(direction);
            compiler.system(System::IsForward { dst, direction });
        });
        self.emit(Op::IfTrue { src: is_forward, branch: Branch::new(false, backward, UNCOUNTED).into() });
        self.emit(next);
        self.emit(Op::Jump { to: end });
        self.place_label(backward);
        self.emit(previous);
        self.place_label(end);
    }
}
