//! The flow of control: IF, FOR, DO, `$$`, GOTO and QUIT.

use super::assembler::{Compiler, Scope};
use super::condition::Branch;
use super::expression::{has_effects, literal, plain_local};
use super::op::{self, Counted, Entry, Jump, LoopId, Op, Place, Root, Slot, System, Target};
use super::{TextKind, descend};
use crate::syntax::tree::{
    Actual, Argument, Arguments, Base, Call, Command, Conditional, EntryRef, Expr, For, ForRange, Name, Variable, Verb,
};

/// The atom of an entry reference that is nothing but `@atom`, whose value may be a whole argument.
fn lone_atom<'a>(entry: &EntryRef<'a>) -> Option<&'a Expr<'a>> {
    match *entry {
        EntryRef { label: Some(Name::Indirect(atom)), offset: None, routine: None } => Some(atom),
        _ => None,
    }
}

impl Compiler<'_> {
    pub fn if_arguments(&mut self, arguments: Arguments<Expr>, scope: Scope) {
        if arguments.is_empty() {
            self.jump_on_test(false, scope.end);
        }
        for argument in arguments {
            match argument {
                Argument::Direct(condition) => {
                    let id = self.next_branch();
                    self.branch_on(condition, Branch { sets_test: true, ..Branch::new(false, scope.end, id) });
                }
                Argument::Indirect(atom) => {
                    self.scoped(|compiler| compiler.indirect(TextKind::Arguments(Verb::If), atom));
                    self.jump_on_test(false, scope.end);
                }
            }
        }
    }

    /// Skips to `to` when `$TEST` is `test`. The branch counts as true when it does not skip.
    pub fn jump_on_test(&mut self, test: bool, to: Jump) {
        let id = self.next_branch();
        self.emit(Op::IfTest { branch: Branch { negated: test, ..Branch::new(false, to, id) }.into() });
    }

    pub fn quit(&mut self, value: Option<&Expr>, scope: Scope) {
        let src = match (value, scope.loop_exit) {
            (None, None) => return self.emit(Op::Quit),
            (None, Some(to)) => return self.emit(Op::Jump { to }),
            (Some(Expr::Variable(Variable { base: Base::Indirect(atom), subscripts: [] })), _) => {
                self.indirect(TextKind::Expression, atom)
            }
            (Some(value), _) => self.operand(value),
        };
        self.emit(Op::QuitWith { src });
    }

    pub fn entry(&mut self, entry: &EntryRef, keep: bool) -> Entry {
        let label = entry.label.map(|label| self.name(&label));
        let offset = self.optional(entry.offset, keep || matches!(entry.routine, Some(Name::Indirect(_))));
        Entry { label, offset, routine: entry.routine.map(|routine| self.name(&routine)) }
    }

    pub fn entry_target(&mut self, entry: &EntryRef, keep: bool) -> Target {
        let is_literal = entry.offset.is_none_or(|offset| literal(offset).is_some())
            && [entry.label, entry.routine].iter().all(|name| !matches!(name, Some(Name::Indirect(_))));
        let entry = self.entry(entry, keep);
        self.target(entry, is_literal)
    }

    pub fn call(&mut self, call: &Call, keep: bool) -> Box<op::Call> {
        let target = self.entry_target(&call.entry, keep || call.actuals.is_some());
        let actuals = self.actuals(call.actuals.unwrap_or_default(), keep);
        Box::new(op::Call {
            target,
            actuals,
            has_list: call.actuals.is_some(),
            linked: Default::default(),
            linked_in: Default::default(),
        })
    }

    pub fn actuals(&mut self, actuals: &[Actual], keep: bool) -> Box<[op::Actual]> {
        let last_effect = actuals.iter().rposition(|actual| match actual {
            Actual::Value(value) => has_effects(value),
            other => matches!(other, Actual::Reference(Name::Indirect(_))),
        });
        let compile = |(index, actual): (usize, &Actual)| match actual {
            Actual::Omitted => op::Actual::OMITTED,
            Actual::Value(value) => op::Actual::Value(self.operand_kept(value, keep || Some(index) < last_effect)),
            Actual::Reference(Name::Literal(name)) => op::Actual::Reference(self.local(name)),
            Actual::Reference(name) => op::Actual::Named(self.name(name)),
        };
        actuals.iter().enumerate().map(compile).collect()
    }

    pub fn do_arguments(&mut self, arguments: Arguments<Conditional<Call>>, scope: Scope) {
        if let ([], Some(to)) = (arguments, scope.block) {
            self.emit(Op::Block { live: self.live(), to });
        }
        self.each(Verb::Do, arguments, |compiler, Conditional { item, condition }| {
            let live = compiler.live();
            match (lone_atom(&item.entry), item.actuals) {
                (Some(atom), None) => {
                    compiler.when(*condition, |compiler| _ = compiler.indirect(TextKind::Arguments(Verb::Do), atom));
                }
                (_, None) => compiler.when(*condition, |compiler| {
                    let call = compiler.call(item, false);
                    compiler.emit(Op::Do { live, call });
                }),
                // As in GT.M, the actuals are evaluated before the postconditional.
                (_, Some(_)) => {
                    let call = compiler.call(item, condition.is_some_and(has_effects));
                    compiler.when(*condition, |compiler| compiler.emit(Op::Do { live, call }));
                }
            }
        });
    }

    pub fn goto(&mut self, Conditional { item, condition }: &Conditional<EntryRef>) {
        self.when(*condition, |compiler| {
            if let Some(atom) = lone_atom(item) {
                compiler.indirect(TextKind::Arguments(Verb::Goto), atom);
            } else if let EntryRef { label: Some(Name::Literal(label)), offset: None, routine: None } = *item
                && let Some(&to) = compiler.named_lines.get(label)
            {
                compiler.emit(Op::Jump { to });
            } else {
                let target = compiler.entry_target(item, false);
                compiler.system(System::Goto(target));
            }
        });
    }

    /// A FOR, whose body is the rest of its line.
    pub fn for_loop(&mut self, header: Option<&For>, body: &[Command], scope: Scope) {
        let (id, exit) = (self.next_loop(), self.label());
        let mut compile_body = |compiler: &mut Self| {
            let end = compiler.label();
            descend(|| compiler.commands(body, Scope { end, loop_exit: Some(exit), ..scope }));
            compiler.place_label(end);
        };
        self.scoped(|compiler| match header {
            None => {
                let start = compiler.label();
                compiler.emit(Op::Pass { id, body: start });
                compiler.place_label(start);
                compile_body(compiler);
                compiler.emit(Op::Pass { id, body: start });
            }
            Some(For { variable, ranges }) => {
                let place = compiler.place(variable, plain_local(variable).is_none());
                match ranges {
                    [range] => compiler.range(&place, range, id, &mut compile_body),
                    _ => compiler.ranges(&place, ranges, id, exit, &mut compile_body),
                }
            }
        });
        self.place_label(exit);
    }

    /// Several arguments share one copy of the body, and a selector says which of them to go back to.
    fn ranges(&mut self, place: &Place, ranges: &[ForRange], id: LoopId, exit: Jump, body: &mut dyn FnMut(&mut Self)) {
        let (selector, shared) = (self.hold(|_, _| {}), self.label());
        let (mut targets, mut most_live) = (Vec::new(), self.live);
        for range in ranges {
            let src = self.constant(targets.len());
            self.emit(Op::Move { dst: selector, src });
            let mut visit_body = |compiler: &mut Self| {
                let back = compiler.label();
                compiler.emit(Op::Jump { to: shared });
                compiler.place_label(back);
                targets.push(back);
                most_live = most_live.max(compiler.live);
            };
            self.scoped(|compiler| compiler.range(place, range, id, &mut visit_body));
        }
        self.emit(Op::Jump { to: exit });
        self.place_label(shared);
        self.live = most_live;
        body(self);
        self.emit(Op::Switch { selector, targets: targets.into() });
    }

    fn range(&mut self, place: &Place, range: &ForRange, id: LoopId, body: &mut dyn FnMut(&mut Self)) {
        let (start, done) = (self.label(), self.label());
        let Some(step) = range.step else {
            self.scoped(|compiler| {
                let value = compiler.operand(&range.start);
                compiler.store(place.clone(), value);
            });
            self.emit(Op::Pass { id, body: start });
            self.place_label(start);
            return body(self);
        };
        // A subscripted variable is counted in a temporary, which is copied to it and back around each pass.
        let (variable, is_copied) = match (place.root, &*place.subscripts) {
            (Root::Local(local), []) => (local, false),
            _ => (self.hold(|_, _| {}), true),
        };
        let fixed_bounds = literal(&step).is_some() && range.limit.is_none_or(|limit| literal(&limit).is_some());
        let first = if fixed_bounds {
            self.scoped(|compiler| compiler.operand(&range.start))
        } else {
            self.number(&range.start)
        };
        if fixed_bounds {
            self.emit(Op::Plus { dst: variable, src: first });
        }
        let counted =
            Counted { variable, step: self.number(&step), limit: range.limit.map(|end| self.number(&end)), id };
        if !fixed_bounds {
            self.emit(Op::Move { dst: variable, src: first });
        }
        let copy_out = |compiler: &mut Self| {
            if is_copied {
                compiler.store(place.clone(), variable);
            }
        };
        copy_out(self);
        self.emit(Op::ForFirst { counted, exit: done });
        self.place_label(start);
        copy_out(self);
        body(self);
        if is_copied {
            self.load(place.clone(), variable);
        }
        self.emit(Op::ForNext { counted, body: start });
        self.place_label(done);
    }

    /// A slot that holds the numeric value of `expr`, whatever runs next.
    fn number(&mut self, expr: &Expr) -> Slot {
        match literal(expr) {
            Some(Ok(value)) if value.is_number() => self.constant(value),
            _ => self.hold(|compiler, dst| {
                let src = compiler.operand(expr);
                compiler.emit(Op::Plus { dst, src });
            }),
        }
    }
}
