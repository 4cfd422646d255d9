//! The commands that reach outside the program: devices, locks, transactions, processes and the Z commands.

use super::TextKind;
use super::assembler::Compiler;
use super::op::{self, Entry, Filter, Format, Op, Restores, Slot, System};
use crate::syntax::tree::{
    Action, DeviceArgument, Expr, Job, Lock, LockMode, Parameter, Read, Restored, SubscriptFilter, Variable, Verb,
    Write, ZWrite,
};

impl Compiler<'_> {
    /// These commands keep every operand, which costs little beside their work.
    pub fn system_action(&mut self, action: &Action) {
        let op = match *action {
            Action::Break => System::Break { live: self.live() },
            Action::ZContinue => System::ZContinue,
            Action::Halt(status) => System::Halt { status: self.optional(status, false) },
            Action::Lock([]) => System::Lock { mode: LockMode::Replace, names: Box::default(), timeout: None },
            Action::TStart([]) => System::TStart { live: self.live(), restores: Restores::NotRestartable },
            Action::TCommit => System::TCommit,
            Action::TRestart => System::TRestart,
            Action::TRollback(level) => System::TRollback { level: self.optional(level, false) },
            Action::ZGoto([]) => System::ZGoto { level: self.constant(1_i64), target: None },
            Action::ZLink([]) => System::ZLink(None),
            Action::ZPrint([]) => System::ZPrint { first: Entry::default(), last: None },
            Action::ZShow([]) => System::ZShow { codes: self.constant("S"), target: None },
            Action::ZSystem([]) => System::Shell(None),
            Action::ZWrite([]) => System::ZWriteLocals { pattern: None },
            _ => return self.system_arguments(action),
        };
        self.system(op);
    }

    fn system_arguments(&mut self, action: &Action) {
        /// Compiles each argument to the one instruction that `$make` gives.
        macro_rules! each {
            ($verb:ident, $arguments:expr, |$compiler:ident, $item:pat_param| $make:expr) => {
                self.each(Verb::$verb, $arguments, |$compiler, $item| {
                    let op = $make;
                    $compiler.system(op);
                })
            };
        }
        match *action {
            Action::Write(arguments) => self.each(Verb::Write, arguments, Self::write),
            Action::Read(arguments) => self.each(Verb::Read, arguments, Self::read),
            Action::Open(arguments) => each!(Open, arguments, |c, argument| {
                let (device, parameters) = c.device(argument);
                let (timeout, space) = (c.optional(argument.timeout, true), c.optional(argument.space, false));
                System::Open { device, parameters, timeout, space }
            }),
            Action::Use(arguments) => each!(Use, arguments, |c, argument| {
                let (device, parameters) = c.device(argument);
                System::Use { device, parameters }
            }),
            Action::Close(arguments) => each!(Close, arguments, |c, argument| {
                let (device, parameters) = c.device(argument);
                System::Close { device, parameters }
            }),
            Action::Hang(arguments) => {
                each!(Hang, arguments, |c, seconds| System::Hang { seconds: c.operand(seconds) })
            }
            Action::Job(arguments) => each!(Job, arguments, |c, Job { call, parameters, timeout }| System::Job {
                entry: c.entry(&call.entry, true),
                actuals: call.actuals.map(|actuals| c.actuals(actuals, true)),
                parameters: c.parameters(parameters),
                timeout: c.optional(*timeout, false),
            }),
            Action::Lock(arguments) => each!(Lock, arguments, |c, Lock { mode, names, timeout }| System::Lock {
                mode: *mode,
                names: names.iter().map(|name| c.place(name, true)).collect(),
                timeout: c.optional(*timeout, false),
            }),
            Action::TStart(arguments) => each!(TStart, arguments, |c, restored| System::TStart {
                live: c.live(),
                restores: match restored {
                    Restored::NotRestartable => Restores::NotRestartable,
                    Restored::All => Restores::All,
                    Restored::Names(names) => Restores::Names(c.names(names)),
                },
            }),
            Action::View(arguments) => each!(View, arguments, |c, parts| System::View(c.operands(parts, false))),
            Action::ZGoto(arguments) => self.each(Verb::ZGoto, arguments, |compiler, argument| {
                compiler.when(argument.condition, |compiler| {
                    let level = compiler.operand_kept(&argument.level, true);
                    let target = argument.entry.map(|entry| compiler.entry_target(&entry, false));
                    compiler.system(System::ZGoto { level, target });
                });
            }),
            Action::ZLink(arguments) => each!(ZLink, arguments, |c, name| System::ZLink(Some(c.operand(name)))),
            Action::ZMessage(arguments) => {
                each!(ZMessage, arguments, |c, parts| System::ZMessage(c.operands(parts, false)))
            }
            Action::ZPrint(arguments) => each!(ZPrint, arguments, |c, range| System::ZPrint {
                first: c.entry(&range.first, true),
                last: range.last.map(|last| c.entry(&last, false)),
            }),
            Action::ZShow(arguments) => each!(ZShow, arguments, |c, argument| System::ZShow {
                codes: c.operand_kept(&argument.codes, true),
                target: argument.target.map(|target| c.place(&target, false)),
            }),
            Action::ZSystem(arguments) => each!(ZSystem, arguments, |c, line| System::Shell(Some(c.operand(line)))),
            Action::ZWrite(arguments) => each!(ZWrite, arguments, |c, argument| c.zwrite(argument)),
            _ => unreachable!("`commands` and `action` compile the rest"),
        }
    }

    fn device(&mut self, argument: &DeviceArgument) -> (Slot, Box<[op::Parameter]>) {
        (self.operand_kept(&argument.device, true), self.parameters(argument.parameters))
    }

    pub fn parameters(&mut self, parameters: &[Parameter]) -> Box<[op::Parameter]> {
        let compile = |parameter: &Parameter| match *parameter {
            Parameter::Keyword(keyword, value) => {
                op::Parameter::Keyword(self.constant(keyword), self.optional(value, true))
            }
            Parameter::Indirect(atom) => op::Parameter::Resolved(self.indirect(TextKind::Parameters, atom)),
        };
        parameters.iter().map(compile).collect()
    }

    fn write(&mut self, argument: &Write) {
        let format = match argument {
            Write::Value(value) => {
                let src = self.operand(value);
                return self.emit(Op::Write { src });
            }
            Write::NewLine => Format::NewLine,
            Write::NewPage => Format::NewPage,
            Write::Tab(column) => Format::Tab(self.operand(column)),
            Write::Byte(code) => Format::Byte(self.operand(code)),
            Write::Control(name, arguments) => Format::Control(self.constant(*name), self.operands(arguments, false)),
        };
        self.system(System::Format(format));
    }

    fn read(&mut self, argument: &Read) {
        let (target, single, length, timeout) = match *argument {
            Read::Prompt(prompt) => return self.write(&prompt),
            Read::Line { target, length, timeout } => (target, false, length, timeout),
            Read::Byte { target, timeout } => (target, true, None, timeout),
        };
        let place = self.place(&target, true);
        let value = self.hold(|compiler, dst| {
            let (length, timeout) = (compiler.optional(length, true), compiler.optional(timeout, false));
            compiler.system(System::Read { dst, single, length, timeout });
        });
        self.store(place, value);
    }

    fn zwrite(&mut self, argument: &ZWrite) -> System {
        let (base, filters) = match *argument {
            ZWrite::Special(variable) => return System::ZWriteSpecial(variable),
            ZWrite::Matching(pattern) => return System::ZWriteLocals { pattern: Some(self.operand(&pattern)) },
            ZWrite::Nodes(base, filters) => (base, filters),
        };
        let place = self.place(&Variable { base, subscripts: &[] }, true);
        let mut kept = |expr: &Expr| self.operand_kept(expr, true);
        let filters = filters.iter().map(|filter| match filter {
            SubscriptFilter::Exactly(key) => Filter::Exactly(kept(key)),
            SubscriptFilter::Range(low, high) => {
                Filter::Range(low.as_ref().map(&mut kept), high.as_ref().map(&mut kept))
            }
            SubscriptFilter::Pattern(pattern) => Filter::Pattern(kept(pattern)),
            SubscriptFilter::Rest => Filter::Rest,
        });
        System::ZWriteNodes { place, filters: filters.collect() }
    }
}
