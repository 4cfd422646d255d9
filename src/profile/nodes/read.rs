//! Builds one profile from its nodes, which may come in any order and from any file.

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use super::fields::{Fields, named, number};
use super::tree::Tables;
use super::{ABOUT, BRANCH, CHILDREN, FOR_LOOP, GLOBAL, LABEL, RECURSION, RUN, SOURCE, Seal, TEXT, TREE, WAIT};
use crate::profile::samples::{MARKS, SAMPLES, Samples, marks_from_nodes};
use crate::profile::{Branch, Clock, Cost, GlobalUse, Line, LineRecord, Profile, RoutineId, SourceLine, Tally};
use crate::profile::{TextKind, bump};
use crate::value::{Digits, Value};

/// A line cannot hold more FORs than this, and a greater level would be a vector of that length.
const MOST_LEVELS: usize = 8192;

#[derive(Default)]
pub struct Builder {
    profile: Profile,
    seal: Option<Seal>,
    nodes: u64,
    /// Whether any of the nodes that only mvm writes were seen.
    has_extras: bool,
    has_run: bool,
    tables: Tables,
    /// Each source line with its routine and number.
    sources: Vec<(RoutineId, u32, SourceLine)>,
    /// The nodes of the samples and the marks, which are read all at once.
    sampled: Vec<(Vec<Value>, Value)>,
}

/// Whether `subscripts` are those of a label node, a line node or a FOR_LOOP node.
pub fn is_counter(subscripts: &[Value]) -> bool {
    match subscripts {
        [routine, ..] if routine.as_bytes().is_none_or(|name| name.starts_with(b"*")) => false,
        [_, _] => true,
        [_, _, offset] => whole(offset).is_ok(),
        [_, _, offset, tag, _] => whole(offset).is_ok() && tag.as_bytes() == Some(FOR_LOOP.as_bytes()),
        _ => false,
    }
}

/// `count:user:system:total:elapsed`. Without `elapsed`, the total stands in for it.
pub fn tally(value: &[u8]) -> Result<Tally> {
    let mut fields = Fields::new(value, b':');
    let (count, cost, cpu) = (fields.number()?, cpu_time(&mut fields)?, fields.number()?);
    Ok(Tally { count, cost: Cost { elapsed: fields.number_or(cpu)?.saturating_mul(1000), ..cost } })
}

fn cpu_time(fields: &mut Fields) -> Result<Cost> {
    let [user, system] = [fields.number::<u64>()?, fields.number()?].map(|time| time.saturating_mul(1000));
    Ok(Cost { user, system, elapsed: 0 })
}

fn whole(subscript: &Value) -> Result<u32> {
    number(subscript.text(&mut Digits::new()))
}

fn name<'v>(subscript: &'v Value, digits: &'v mut Digits) -> std::borrow::Cow<'v, str> {
    subscript.text(digits).to_str_lossy()
}

impl Builder {
    /// Takes a node, by its subscripts below the target. False if no profile has such a node.
    pub fn add(&mut self, subscripts: &[Value], value: &Value) -> Result<bool> {
        let mut digits = Digits::new();
        let text = value.text(&mut digits);
        let table = subscripts.first().and_then(Value::as_bytes).and_then(|it| it.to_str().ok()).unwrap_or_default();
        match (table, subscripts) {
            _ if is_counter(subscripts) => self.add_counter(subscripts, text)?,
            (RUN, [_]) => {
                ensure!(!self.has_run, "it is there twice; put each profile in a file of its own");
                self.has_run = true;
                self.profile.run.process = cpu_time(&mut Fields::new(text, b':'))?;
            }
            (CHILDREN, [_]) => self.profile.run.children = cpu_time(&mut Fields::new(text, b':'))?,
            (SAMPLES | MARKS, _) => {
                self.has_extras = true;
                self.sampled.push((subscripts.to_vec(), value.clone()));
            }
            (_, [_, keys @ ..]) if self.add_extra(table, keys, text)? => self.has_extras = true,
            _ => return Ok(false),
        }
        self.nodes += 1;
        Ok(true)
    }

    fn line(&mut self, routine: &Value, label: &Value, offset: u32) -> Line {
        self.profile.intern_line(&name(routine, &mut Digits::new()), &name(label, &mut Digits::new()), offset)
    }

    /// The record of the line that the first three of `keys` name.
    fn record(&mut self, keys: &[Value]) -> Result<&mut LineRecord> {
        let line = self.line(&keys[0], &keys[1], whole(&keys[2])?);
        Ok(self.profile.line_mut(line))
    }

    fn add_counter(&mut self, keys: &[Value], text: &[u8]) -> Result<()> {
        match keys {
            [routine, label] => {
                let label = self.line(routine, label, 0).label;
                *self.profile.label_mut(label) = tally(text)?;
            }
            [_, _, _, _, level] => {
                let level = whole(level)? as usize;
                ensure!((1..=MOST_LEVELS).contains(&level), "no loop has that level");
                let loops = &mut self.record(keys)?.loops;
                loops.resize(loops.len().max(level), 0);
                loops[level - 1] = number(text)?;
            }
            _ => self.record(keys)?.tally = tally(text)?,
        }
        Ok(())
    }

    fn add_extra(&mut self, table: &str, keys: &[Value], text: &[u8]) -> Result<bool> {
        let mut fields = Fields::new(text, b':');
        let batch = |number| anyhow::Ok((whole(number)?.into(), text.to_vec()));
        match (table, keys) {
            (ABOUT, []) => {
                ensure!(self.seal.is_none(), "it is there twice; put each profile in a file of its own");
                self.seal = Some(Seal::parse(text)?);
            }
            (ABOUT, [fact]) => self.add_fact(&name(fact, &mut Digits::new()), text)?,
            (BRANCH, [_, _, _]) => {
                self.record(keys)?.branches = text.split_str(" ").map(branch).collect::<Result<_>>()?
            }
            (GLOBAL, [_, _, _, global]) => {
                let uses = GlobalUse { reads: fields.number()?, writes: fields.number()?, kills: fields.number()? };
                self.record(keys)?.globals.insert(global.to_string(), uses);
            }
            (TEXT, [_, _, _, _]) => {
                let count = fields.number()?;
                let kind = named(fields.next()?, &[TextKind::Xecute, TextKind::Indirection], TextKind::name)?;
                bump(self.record(keys)?.texts.entry((kind, fields.rest()?.into())).or_default(), count);
            }
            (SOURCE, [routine, rest @ ..]) if rest.len() <= 1 => self.add_source(routine, rest.first(), text)?,
            (LABEL, [number]) => {
                let (label, routine) = text.rsplit_once_str("^").context("it should be label^routine")?;
                let line = self.profile.intern_line(&routine.to_str_lossy(), &label.to_str_lossy(), 0);
                self.tables.labels.insert(whole(number)?.into(), line.label);
            }
            (TREE, [number]) => self.tables.nodes.push(batch(number)?),
            (RECURSION, [number]) => self.tables.recursions.push(batch(number)?),
            (WAIT, [number]) => self.tables.waits.push(batch(number)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_fact(&mut self, fact: &str, text: &[u8]) -> Result<()> {
        let run = &mut self.profile.run;
        match fact {
            "clock" => run.clock = named(text, &[Clock::Real, Clock::Virtual], Clock::name)?,
            "command" => run.command = text.to_str_lossy().into(),
            "date" => run.date = Some(text.to_str_lossy().into()),
            "overhead" => run.overhead = number(text)?,
            "pid" => run.pid = Some(number(text)?),
            _ => bail!("a profile has no such node"),
        }
        Ok(())
    }

    fn add_source(&mut self, routine: &Value, number: Option<&Value>, text: &[u8]) -> Result<()> {
        let routine = self.profile.intern_routine(&name(routine, &mut Digits::new()));
        let Some(number) = number else {
            self.profile.routine_mut(routine).path = text.to_str_lossy().into();
            return Ok(());
        };
        let mut fields = Fields::new(text, b':');
        let label = self.profile.intern_label(routine, &fields.next()?.to_str_lossy());
        let line = Line { label, offset: fields.number()? };
        let (has_code, branches, text) = (fields.number::<u8>()? > 0, fields.number::<u32>()?, fields.rest()?);
        ensure!(branches as usize <= text.len(), "the line cannot have {branches} branches");
        self.sources.push((routine, whole(number)?, SourceLine { text: text.into(), line, has_code, branches }));
        Ok(())
    }

    pub fn finish(self) -> Result<Profile> {
        let Builder { mut profile, mut sources, sampled, nodes, .. } = self;
        match &self.seal {
            Some(seal) => ensure!(nodes >= seal.nodes, "it is cut short: it has {nodes} of its {} nodes", seal.nodes),
            None if self.has_extras => bail!("it is cut short: it has no {ABOUT:?} node"),
            None => ensure!(profile.is_traced(), "it is cut short: it counts no label or line"),
        }
        sources.sort_by_key(|&(routine, number, _)| (routine, number));
        for (routine, _, line) in sources {
            profile.routine_mut(routine).source.push(line);
        }
        let sampled = || sampled.iter().map(|(subscripts, value)| (subscripts.as_slice(), value.clone()));
        profile.samples = Samples::from_nodes(sampled())?;
        profile.marks = marks_from_nodes(sampled())?;
        profile.tree = self.tables.into_tree()?;
        if !profile.tree.nodes.is_empty() && self.seal.is_some_and(|seal| seal.lines != profile.lines_run()) {
            profile.tree = Default::default();
            profile.caveats.insert("The line counts changed after the run, so its call tree is left out.".into());
        }
        Ok(profile)
    }
}

fn branch(text: &[u8]) -> Result<Branch> {
    let mut fields = Fields::new(text, b':');
    Ok(Branch { taken: fields.number()?, skipped: fields.number()? })
}
