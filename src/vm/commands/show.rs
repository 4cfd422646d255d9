//! ZWRITE and ZSHOW.

use crate::compile::op::{Filter, Place, Slot};
use crate::error::{Code, Error, Result};
use crate::syntax::Special;
use crate::value::{MAX_SUBSCRIPTS, Value, check_length, zwr};
use crate::vm::variables::{Located, too_many_subscripts};
use crate::vm::{Access, Hooks, Vm, specials};

/// What `ZSHOW "I"` lists.
const SHOWN_SPECIALS: [Special; 40] = {
    use Special::*;
    [
        Device, ECode, EStack, ETrap, Horolog, Io, Job, Key, Principal, Quit, Reference, Stack, Storage, System, Test,
        TLevel, TRestart, X, Y, ZA, ZB, ZChset, ZClose, ZCmdLine, ZDirectory, ZEof, ZError, ZGblDir, ZHorolog, ZIo,
        ZJob, ZLevel, ZMode, ZPosition, ZRoutines, ZStatus, ZSystem, ZTrap, ZUt, ZVersion,
    ]
};

/// `name=value`.
fn assignment(name: &Value, value: &Value) -> Vec<u8> {
    let mut line = name.to_vec();
    line.push(b'=');
    zwr::write_value(&mut line, value);
    line
}

impl<H: Hooks> Vm<H> {
    pub(super) fn special_line(&self, variable: Special) -> Vec<u8> {
        assignment(&specials::name(variable).into(), &self.special(variable))
    }

    /// Gives `show` the line of each node at and beneath the located one whose further subscripts pass the filters.
    /// Nodes are found one by one, since `show` may need the store, and a global may not fit in memory.
    fn each_node(
        &mut self,
        located: Located,
        filters: &[Filter],
        show: &mut dyn FnMut(&mut Self, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        match located {
            Located::Local(local) => {
                let root = std::mem::take(&mut self.path);
                let mut next = Some(root.clone());
                while let Some(path) = next.filter(|path| path.starts_with(&root)) {
                    let value =
                        self.locals.node(local).find(path.iter()).map_or(Value::UNDEFINED, |node| node.value.clone());
                    if value.is_defined() && self.passes(&path[root.len()..], filters)? {
                        show(self, assignment(&self.locals.reference(local, &path), &value))?;
                    }
                    next = self.locals.node(local).query(path.iter());
                }
            }
            Located::Global => {
                let root = self.key.clone();
                let mut next = Some(root.clone());
                while let Some(key) = next.filter(|key| root.contains(key)) {
                    if let Some(value) = self.store.get(&key)?
                        && self.passes(&key.subscripts()[root.depth()..], filters)?
                    {
                        show(self, assignment(&key.to_value(), &value))?;
                    }
                    self.poll()?;
                    next = self.store.query(&key)?;
                }
            }
        }
        Ok(())
    }

    fn passes(&mut self, subscripts: &[Value], filters: &[Filter]) -> Result<bool> {
        for (index, filter) in filters.iter().enumerate() {
            let bound = |slot: &Option<Slot>| slot.map(|slot| self.locals.peek(slot)).filter(|bound| !bound.is_empty());
            let passes = match (filter, subscripts.get(index)) {
                (Filter::Rest, _) => return Ok(true),
                (_, None) => false,
                (Filter::Exactly(key), Some(subscript)) => self.locals.peek(*key) == subscript,
                (Filter::Pattern(pattern), Some(subscript)) => self.matches_text(subscript, *pattern)?,
                (Filter::Range(low, high), Some(subscript)) => {
                    bound(low).is_none_or(|low| low.collate(subscript).is_le())
                        && bound(high).is_none_or(|high| high.collate(subscript).is_ge())
                }
            };
            if !passes {
                return Ok(false);
            }
        }
        Ok(subscripts.len() == filters.len())
    }

    /// As in GT.M, the naked indicator does not move.
    pub(super) fn zwrite_nodes(&mut self, place: &Place, filters: &[Filter]) -> Result<()> {
        let naked = self.key.clone();
        let written = self.write_nodes(place, filters);
        self.key = naked;
        written
    }

    fn write_nodes(&mut self, place: &Place, mut filters: &[Filter]) -> Result<()> {
        let located = self.locate(place, Access::Read)?;
        let exists = match located {
            Located::Local(local) => !self.locals.node(local).is_empty(),
            Located::Global => self.store.data(&self.key)? > 0,
        };
        if !exists {
            return Err(self.undefined(place));
        }
        if filters.is_empty() {
            filters = &[Filter::Rest];
        }
        // Leading exact subscripts narrow the walk, instead of filtering all of it.
        while let [Filter::Exactly(key), rest @ ..] = filters {
            match located {
                Located::Local(_) => self.path.push(self.locals.peek(*key).clone()),
                Located::Global => self.key.push(self.locals.peek(*key))?,
            }
            filters = rest;
        }
        self.each_node(located, filters, &mut |vm, line| vm.write_line(&line))
    }

    pub(super) fn zwrite_locals(&mut self, pattern: Option<Slot>) -> Result<()> {
        self.each_local(pattern, &mut |vm, line| vm.write_line(&line))
    }

    fn each_local(
        &mut self,
        pattern: Option<Slot>,
        show: &mut dyn FnMut(&mut Self, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        for local in self.locals.in_use() {
            let name = Value::from_bytes(self.locals.name(local));
            if pattern.map_or(Ok(true), |pattern| self.matches_text(&name, pattern))? {
                self.path.clear();
                self.each_node(Located::Local(local), &[Filter::Rest], show)?;
            }
        }
        Ok(())
    }

    pub(super) fn zshow(&mut self, codes: Slot, target: Option<&Place>) -> Result<()> {
        let codes = self.locals.read(codes)?.to_vec().to_ascii_uppercase();
        let mut sections = indexmap::IndexMap::new();
        for &code in if codes.contains(&b'*') { b"IVDLS" } else { &codes[..] } {
            sections.insert(code, self.zshow_section(code)?);
        }
        for (code, lines) in sections {
            let Some(target) = target else {
                lines.iter().try_for_each(|line| self.write_line(line))?;
                continue;
            };
            // The section replaces `target(code)`.
            let located = self.locate(target, Access::Write)?;
            let root = self.key.clone();
            let depth = self.path.len();
            if matches!(located, Located::Local(_)) && depth + 2 > MAX_SUBSCRIPTS {
                return Err(too_many_subscripts());
            }
            lines.iter().try_for_each(|line| check_length(line.len()))?;
            for (number, line) in (0_i64..).zip([Vec::new()].iter().chain(&lines)) {
                let subscripts = [Value::from_byte(code), number.into()];
                let subscripts = &subscripts[..if number == 0 { 1 } else { 2 }];
                match located {
                    Located::Local(_) => _ = self.path.splice(depth.., subscripts.iter().cloned()),
                    Located::Global => {
                        self.key.clone_from(&root);
                        subscripts.iter().try_for_each(|subscript| self.key.push(subscript))?;
                    }
                }
                if number == 0 {
                    self.kill_located(located)
                } else {
                    self.set_located(located, Value::from_bytes(line))
                }?;
            }
            self.key = root;
        }
        Ok(())
    }

    fn zshow_section(&mut self, code: u8) -> Result<Vec<Vec<u8>>> {
        let mut lines = Vec::new();
        match code {
            b'D' => lines = self.devices.describe(),
            b'I' => lines.extend(SHOWN_SPECIALS.map(|variable| self.special_line(variable))),
            b'L' => {
                let held = self.store.held_locks().into_iter();
                lines.extend(held.map(|(name, count)| {
                    let mut line = [b"LOCK ", name.name()].concat();
                    zwr::write_subscripts(&mut line, &name.subscripts());
                    [line, format!(" LEVEL={count}").into_bytes()].concat()
                }));
            }
            b'R' | b'S' => {
                lines.extend(self.levels().map(|level| self.program.position(level.line).into_bytes()));
                lines.reverse();
            }
            b'V' => self.each_local(None, &mut |_, line| {
                lines.push(line);
                Ok(())
            })?,
            // mvm has no aliases, breakpoints, external calls or GT.M statistics to list.
            b'A' | b'B' | b'C' | b'G' | b'T' => {}
            _ => return Err(Error::new(Code::ZSHOWBADFUNC, format!("ZSHOW has no code {:?}", char::from(code)))),
        }
        Ok(lines)
    }
}
