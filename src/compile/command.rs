//! A line's commands, and those among them that set, kill and hide variables.

use super::TextKind;
use super::assembler::{Compiler, Scope};
use super::condition::Branch;
use super::expression::{has_effects, plain_local, variable_has_effects};
use super::op::{Op, Place, Slot, Splice, System};
use crate::syntax::Special;
use crate::syntax::tree::{
    Action, Argument, Arguments, Command, Expr, Merge, Name, Newed, Selection, Set, SetTarget, Verb,
};

/// A target of SET whose subscripts and positions have been evaluated.
enum Prepared {
    Variable(Place),
    Special(Special),
    Part { place: Place, delimiter: Option<Slot>, first: Slot, last: Slot },
}

fn target_has_effects(target: &SetTarget) -> bool {
    match target {
        SetTarget::Variable(variable) => variable_has_effects(variable),
        SetTarget::Piece(variable, rest) | SetTarget::Extract(variable, rest) => {
            variable_has_effects(variable) || rest.iter().any(has_effects)
        }
        SetTarget::Special(_) | SetTarget::Invalid(_) => false,
    }
}

impl Compiler<'_> {
    pub fn commands(&mut self, commands: &[Command], scope: Scope) {
        for (index, command) in commands.iter().enumerate() {
            match (command.action, command.condition, scope.loop_exit) {
                (Action::For(header), ..) => return self.for_loop(header, &commands[index + 1..], scope),
                (Action::Quit(None), Some(condition), Some(exit)) => {
                    let id = self.next_branch();
                    self.branch_on(condition, Branch::new(true, exit, id));
                }
                (action, condition, _) => self.when(condition, |compiler| compiler.action(&action, scope)),
            }
        }
    }

    /// Compiles `body` under a postconditional.
    pub fn when(&mut self, condition: Option<&Expr>, body: impl FnOnce(&mut Self)) {
        let skip = self.label();
        if let Some(condition) = condition {
            let id = self.next_branch();
            self.branch_on(condition, Branch::new(false, skip, id));
        }
        self.scoped(body);
        self.place_label(skip);
    }

    /// Compiles each argument: by `direct`, or as argument indirection.
    pub fn each<T>(&mut self, verb: Verb, arguments: Arguments<T>, mut direct: impl FnMut(&mut Self, &T)) {
        for argument in arguments {
            self.scoped(|compiler| match argument {
                Argument::Direct(item) => direct(compiler, item),
                Argument::Indirect(atom) => _ = compiler.indirect(TextKind::Arguments(verb), atom),
            });
        }
    }

    pub fn action(&mut self, action: &Action, scope: Scope) {
        match *action {
            Action::Set(arguments) => self.each(Verb::Set, arguments, Self::set),
            Action::Kill([]) => self.system(System::KillAllBut(Box::default())),
            Action::Kill(arguments) => self.each(Verb::Kill, arguments, |compiler, selection| match selection {
                Selection::One(variable) => {
                    let place = compiler.place(variable, false);
                    compiler.emit(Op::Kill { place });
                }
                Selection::AllBut(names) => {
                    let names = compiler.names(names);
                    compiler.system(System::KillAllBut(names));
                }
            }),
            Action::ZKill(arguments) => self.each(Verb::ZKill, arguments, |compiler, variable| {
                let place = compiler.place(variable, false);
                compiler.system(System::ZKill(place));
            }),
            Action::New(arguments) => self.new_arguments(arguments),
            Action::Merge(arguments) => self.each(Verb::Merge, arguments, |compiler, Merge { target, source }| {
                let target = compiler.place(target, variable_has_effects(source));
                let source = compiler.place(source, false);
                compiler.system(System::Merge { target, source });
            }),
            Action::Invalid(error) | Action::Unsupported(error) => self.invalid(error),
            Action::If(arguments) => self.if_arguments(arguments, scope),
            Action::Else => self.jump_on_test(true, scope.end),
            Action::Do(arguments) => self.do_arguments(arguments, scope),
            Action::Goto(arguments) => self.each(Verb::Goto, arguments, Self::goto),
            Action::Quit(value) => self.quit(value, scope),
            Action::Xecute(arguments) => self.each(Verb::Xecute, arguments, |compiler, argument| {
                compiler.when(argument.condition, |compiler| compiler.xecute(&argument.item));
            }),
            _ => self.system_action(action),
        }
    }

    /// A slot that holds the name as text.
    pub fn name(&mut self, name: &Name) -> Slot {
        match name {
            Name::Literal(name) => self.constant(*name),
            Name::Indirect(atom) => self.indirect(TextKind::Name, atom),
        }
    }

    pub fn names(&mut self, names: &[Name]) -> Box<[Slot]> {
        names.iter().map(|name| self.name(name)).collect()
    }

    fn new_arguments(&mut self, arguments: Arguments<Selection<Newed>>) {
        if arguments.is_empty() {
            return self.system(System::NewAllBut(Box::default()));
        }
        let plain = arguments.iter().map(|argument| match argument {
            Argument::Direct(Selection::One(Newed::Local(name))) => Some(self.local(name)),
            _ => None,
        });
        if let Some(locals) = plain.collect::<Option<Box<[Slot]>>>().filter(|locals| locals.len() > 1) {
            return self.emit(Op::NewEach { locals });
        }
        self.each(Verb::New, arguments, |compiler, selection| match selection {
            Selection::One(Newed::Local(name)) => {
                let local = compiler.local(name);
                compiler.emit(Op::New { local });
            }
            Selection::One(Newed::Special(variable)) => compiler.system(System::NewSpecial(*variable)),
            Selection::AllBut(names) => {
                let names = compiler.names(names);
                compiler.system(System::NewAllBut(names));
            }
        });
    }

    /// The targets' subscripts are evaluated first, then the value, and then each target is set.
    fn set(&mut self, Set { targets, value }: &Set) {
        if let [SetTarget::Variable(variable)] = targets
            && let Some(name) = plain_local(variable)
        {
            let dst = self.local(name);
            return self.evaluate(value, dst);
        }
        let several = targets.len() > 1;
        let keep = several || has_effects(value);
        let prepared: Vec<_> = targets.iter().filter_map(|target| self.prepare(target, keep)).collect();
        let value = self.operand_kept(value, several);
        for target in prepared {
            match target {
                Prepared::Variable(place) => self.store(place, value),
                Prepared::Special(variable) => self.system(System::SetSpecial { variable, src: value }),
                Prepared::Part { place, delimiter, first, last } => {
                    self.emit(Op::Splice(Box::new(Splice { place, delimiter, first, last, value })));
                }
            }
        }
    }

    fn prepare(&mut self, target: &SetTarget, keep: bool) -> Option<Prepared> {
        Some(match *target {
            SetTarget::Variable(variable) => Prepared::Variable(self.place(&variable, keep)),
            SetTarget::Special(variable) => Prepared::Special(variable),
            SetTarget::Piece(variable, rest) | SetTarget::Extract(variable, rest) => {
                let place = self.place(&variable, keep || target_has_effects(target));
                let mut rest = self.operands(rest, keep).into_iter();
                let delimiter = if matches!(target, SetTarget::Piece(..)) { rest.next() } else { None };
                let first = rest.next().unwrap_or_else(|| self.constant(1_i64));
                Prepared::Part { place, delimiter, first, last: rest.next().unwrap_or(first) }
            }
            SetTarget::Invalid(error) => {
                self.invalid(error);
                return None;
            }
        })
    }
}
