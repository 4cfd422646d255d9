//! The VM's hooks: they start and stop the tracer and the sampler, and store what those measured.

use std::os::unix::ffi::OsStringExt;

use super::long_calls::LongCalls;
use super::{Options, Start};
use crate::compile::op::{BranchId, LineId};
use crate::compile::{Text, TextKind};
use crate::error::{Code, Error, Result};
use crate::os::attention::{Reason, Reasons};
use crate::os::process::{Whose, cpu_time};
use crate::profile::{Clock, Cost, Detail, Profile, stored};
use crate::sample::Sampler;
use crate::store::Key;
use crate::trace::target::Target;
use crate::trace::{self, Tracer};
use crate::value::{Number, Value};
use crate::vm::{Access, Hooks, Machine, Program};
use crate::{marks, os};

/// Where a trace goes when it stops.
#[derive(Clone)]
enum Destination {
    /// GT.M's nodes alone, over whatever is there: VIEW "TRACE" and `gtm_trace_gbl_name`.
    Gtm(Target),
    /// The whole profile, where room was made for it: `--trace`.
    Whole(Key),
    Discard,
}

pub struct Profiler {
    tracer: Option<Tracer>,
    long_calls: Option<LongCalls>,
    /// Of the trace that is on or, before the program begins, of the one that begins with it.
    destination: Option<Destination>,
    sampler: Option<Sampler>,
    sample_target: Option<Key>,
    /// Samples that wait for the trace that shares their target.
    held: Option<Profile>,
    stack: Vec<LineId>,
    clock: Clock,
    rate: u32,
    command: String,
    date: jiff::Timestamp,
    /// The whole profiles that have been stored.
    pub written: Vec<(Key, Profile)>,
}

impl Profiler {
    pub fn new(start: &Start, options: &Options) -> Result<Profiler> {
        let key = |text: &String| {
            let target = Target::parse(text.as_bytes())?;
            let shares_parents = matches!(start, Start::Job(_)) && !target.is_per_process;
            let own = [stored::JOB.into(), std::process::id().to_string().into()];
            if shares_parents { target.beneath(own) } else { target }.key()
        };
        let destination = match (&options.trace, std::env::var_os("gtm_trace_gbl_name").map(OsStringExt::into_vec)) {
            (Some(target), _) => Some(Destination::Whole(key(target)?)),
            (None, Some(target)) if matches!(target[..], [] | [b'0', ..]) => Some(Destination::Discard),
            (None, Some(target)) => Some(Destination::Gtm(Target::parse(&target)?)),
            (None, None) => None,
        };
        let command = match start {
            Start::File(file) => format!("mvm run {}", file.file_name().unwrap_or_default().display()),
            Start::Entry(entry) => format!("mvm run {entry}"),
            Start::Code(_) => "mvm run -x".into(),
            // Added to its parent's, the profile goes by the parent's command.
            Start::Job(_) => String::new(),
            Start::Shell => "mvm shell".into(),
        };
        Ok(Profiler {
            tracer: None,
            long_calls: marks::is_exported().then(LongCalls::default),
            destination,
            sampler: None,
            sample_target: options.sample.as_ref().map(key).transpose()?,
            held: None,
            stack: Vec::new(),
            clock: options.clock,
            rate: options.rate,
            command,
            date: jiff::Timestamp::now(),
            written: Vec::new(),
        })
    }

    fn whole_target(&self) -> Option<&Key> {
        if let Some(Destination::Whole(key)) = &self.destination { Some(key) } else { None }
    }

    fn view_trace(&mut self, parameters: &[Value], machine: &mut Machine) -> Result<()> {
        let (on, target) = switch("TRACE", parameters)?;
        match (on, &self.tracer) {
            (true, Some(_)) => os::notify(format_args!("{}, Tracing already turned on", Code::TRACINGON)),
            (true, None) => {
                let missing =
                    || Error::new(Code::TRACEON, "VIEW \"TRACE\":1 needs a global, as in VIEW \"TRACE\":1:\"^PROF\"");
                let target = Target::parse(&target.ok_or_else(missing)?)?;
                self.tracer = Some(Tracer::start(self.clock, machine.program, machine.stack)?);
                self.destination = Some(Destination::Gtm(target));
            }
            (false, Some(_)) => {
                if let Some(target) = target.filter(|_| !matches!(self.destination, Some(Destination::Discard))) {
                    let target = Target::parse(&target)?;
                    if self.whole_target() != Some(&target.key()?) {
                        self.destination = Some(Destination::Gtm(target));
                    }
                }
                self.stop_trace(machine)?;
            }
            (false, None) => {}
        }
        Ok(())
    }

    /// If the trace cannot be written, it stays on.
    fn stop_trace(&mut self, machine: &mut Machine) -> Result<()> {
        let Some(tracer) = &mut self.tracer else { return Ok(()) };
        let profile = tracer.harvest(machine.program, machine.stack.line);
        match (self.destination.clone(), profile) {
            (Some(Destination::Gtm(target)), Some(mut profile)) => {
                self.describe_run(&mut profile);
                stored::write(machine.store, &target.key()?, &profile, Detail::Gtm)?;
            }
            (Some(Destination::Whole(key)), profile) => {
                if self.sample_target.as_ref() == Some(&key) {
                    self.stop_sampler(machine)?;
                }
                let samples = self.held.take();
                if let Some(mut profile) = profile.or_else(|| samples.clone()) {
                    profile.samples = samples.and_then(|held| held.samples);
                    self.store_whole(key, profile, machine)?;
                }
            }
            _ => {}
        }
        (self.tracer, self.destination) = (None, None);
        Ok(())
    }

    fn view_sample(&mut self, parameters: &[Value], machine: &mut Machine) -> Result<()> {
        match (switch("SAMPLE", parameters)?, &self.sampler) {
            ((true, _), Some(_)) => os::notify(format_args!("mvm: the sampler is already on")),
            ((false, _), None) => os::notify(format_args!("mvm: the sampler is not on")),
            ((true, target), None) => {
                self.start_sampler(Target::parse(&target.unwrap_or_default())?.key()?, machine)?
            }
            ((false, _), Some(_)) => self.stop_sampler(machine)?,
        }
        Ok(())
    }

    fn start_sampler(&mut self, target: Key, machine: &mut Machine) -> Result<()> {
        if self.whole_target() != Some(&target) {
            stored::prepare(machine.store, &target)?;
        }
        (self.sampler, self.sample_target) = (Some(Sampler::start(self.rate)?), Some(target));
        Ok(())
    }

    fn stop_sampler(&mut self, machine: &mut Machine) -> Result<()> {
        let (Some(sampler), Some(target)) = (self.sampler.take(), self.sample_target.take()) else { return Ok(()) };
        let (program, mut profile) = (machine.program, Profile::default());
        let seen = std::cell::RefCell::new(vec![false; program.routines().len()]);
        profile.samples = Some(sampler.stop(|line| {
            seen.borrow_mut()[program.routine_number(line)] = true;
            trace::place(program, line)
        }));
        trace::add_sources(&mut profile, program, |routine| seen.borrow()[program.routine_number(routine.first_line)]);
        if self.whole_target() == Some(&target) {
            self.held = Some(profile);
            return Ok(());
        }
        self.store_whole(target, profile, machine)
    }

    fn store_whole(&mut self, key: Key, mut profile: Profile, machine: &mut Machine) -> Result<()> {
        self.describe_run(&mut profile);
        profile.marks = marks::take_kept();
        stored::write(machine.store, &key, &profile, Detail::Full)?;
        self.written.push((key, profile));
        Ok(())
    }

    fn describe_run(&self, profile: &mut Profile) {
        let cpu = |whose| {
            let (user, system) = cpu_time(whose);
            Cost { user, system, elapsed: 0 }
        };
        let traced: Cost = profile.tree.nodes.values().map(|node| node.own()).sum();
        let run = &mut profile.run;
        run.command.clone_from(&self.command);
        if run.clock == Clock::Virtual {
            run.process = Cost { elapsed: 0, ..traced };
        } else {
            (run.process, run.children) = (cpu(Whose::Process), cpu(Whose::Children));
            (run.date, run.pid) = (Some(format!("{:.0}", self.date)), Some(std::process::id()));
        }
    }
}

/// The parameters of `VIEW keyword:switch:target`.
fn switch(keyword: &str, parameters: &[Value]) -> Result<(bool, Option<Vec<u8>>)> {
    match parameters {
        [switch] | [switch, _] => Ok((switch.to_int()? != 0, parameters.get(1).map(Value::to_vec))),
        _ => Err(Error::new(Code::VIEWARGCNT, format!("write VIEW \"{keyword}\":1:\"^G\" or VIEW \"{keyword}\":0"))),
    }
}

fn view_mark(parameters: &[Value]) -> Result<()> {
    let ([group, name, rest @ ..], ..=4) = (parameters, parameters.len()) else {
        return Err(Error::new(Code::VIEWARGCNT, "write VIEW \"MARK\":group:name, then perhaps a message and a $ZUT"));
    };
    if marks::enabled() {
        let (message, began) = (rest.first().map(Value::to_vec), rest.get(1).map(Value::to_int).transpose()?);
        marks::record(&group.to_vec(), &name.to_vec(), &message.unwrap_or_default(), began);
    }
    Ok(())
}

/// Hands a hook to the tracer, if there is one.
macro_rules! forward {
    ($($hook:ident($($parameter:ident: $type:ty),*);)*) => {$(
        #[inline(always)]
        fn $hook(&mut self, $($parameter: $type),*) {
            if let Some(tracer) = &mut self.tracer {
                tracer.$hook($($parameter),*);
            }
        }
    )*};
}

impl Hooks for Profiler {
    fn begin(&mut self, mut machine: Machine) -> Result<()> {
        self.linked(machine.program);
        if let Some(key) = self.whole_target() {
            stored::prepare(machine.store, key)?;
        }
        if let Some(target) = self.sample_target.take() {
            self.start_sampler(target, &mut machine)?;
        }
        if self.destination.is_some() {
            self.tracer = Some(Tracer::start(self.clock, machine.program, machine.stack)?);
        }
        Ok(())
    }

    fn finish(&mut self, mut machine: Machine) -> Result<()> {
        let (trace, samples) = (self.stop_trace(&mut machine), self.stop_sampler(&mut machine));
        trace.and(samples).map_err(|error| {
            Error::new(Code::MPROFRUNDOWN, format!("the profile could not be written: {}, {error}", error.code()))
        })
    }

    fn start_afresh(&mut self, mut machine: Machine) -> Result<()> {
        self.stop_trace(&mut machine)
    }

    fn view(&mut self, keyword: &[u8], parameters: &[Value], mut machine: Machine) -> Result<bool> {
        match keyword {
            b"TRACE" => self.view_trace(parameters, &mut machine)?,
            b"SAMPLE" => self.view_sample(parameters, &mut machine)?,
            b"MARK" => view_mark(parameters)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn attend(&mut self, reasons: Reasons, Machine { stack, .. }: Machine) {
        if let Some(tracer) = &mut self.tracer {
            tracer.attend(reasons, stack.line);
        }
        if let Some(sampler) = self.sampler.as_mut().filter(|_| reasons.contains(Reason::Sample)) {
            self.stack.clear();
            self.stack.extend(stack.lines());
            sampler.drain(&self.stack);
        }
    }

    fn linked(&mut self, program: &Program) {
        self.tracer.iter_mut().for_each(|tracer| tracer.extend(program));
        self.long_calls.iter_mut().for_each(|calls| calls.extend(program));
    }

    fn is_tracing(&self) -> bool {
        self.tracer.is_some() || self.long_calls.is_some()
    }

    #[inline(always)]
    fn call(&mut self, from: LineId, to: LineId) {
        if let Some(tracer) = &mut self.tracer {
            tracer.call(from, to);
        }
        if let Some(calls) = &mut self.long_calls {
            calls.call(to);
        }
    }

    #[inline(always)]
    fn end_call(&mut self, from: LineId, to: LineId) {
        if let Some(tracer) = &mut self.tracer {
            tracer.end_call(from, to);
        }
        if let Some(calls) = &mut self.long_calls {
            calls.end_call();
        }
    }

    #[inline(always)]
    fn count_line(&mut self, to: LineId) -> bool {
        self.tracer.as_mut().is_none_or(|tracer| tracer.count_line(to))
    }

    #[inline(always)]
    fn count_pass(&mut self, number: u32) -> bool {
        self.tracer.as_mut().is_none_or(|tracer| tracer.count_pass(number))
    }

    #[inline(always)]
    fn ignores_resume(&self, to: LineId) -> bool {
        self.tracer.as_ref().is_none_or(|tracer| tracer.ignores_resume(to))
    }

    forward! {
        line(from: LineId, to: LineId);
        resume(from: LineId, to: LineId);
        pass(line: LineId, number: u32);
        text_pass(line: LineId, text: &Text, number: u32);
        branch(id: BranchId, condition: bool);
        global(line: LineId, name: &Value, access: Access);
        text(line: LineId, kind: TextKind, text: &Text);
        literal_reference(line: LineId, name: &[u8], depth: usize);
        hang(line: LineId, seconds: Number);
    }
}
