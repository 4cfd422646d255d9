//! ZWRITE and ZSHOW.

use crate::compile::op::{Filter, Place, Slot};
use crate::error::{Code, Error, Result};
use crate::syntax::Special;
use crate::value::{MAX_SUBSCRIPTS, Value, check_length, zwr};
use crate::vm::locating::{Located, too_many_subscripts};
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
        let codes = self.locals.read(codes)?.to_string_form();
        let codes = if codes.bytes().contains(&b'*') { b"IVDLS" } else { codes.bytes() };
        // Every section is made before any is shown. Each begins with its code and ends with an undefined value.
        let (mut sections, mut is_made) = (Vec::with_capacity(16), [false; 256]);
        for code in codes.iter().map(u8::to_ascii_uppercase) {
            if !std::mem::replace(&mut is_made[usize::from(code)], true) {
                sections.push(Value::from_byte(code));
                self.zshow_section(code, &mut sections)?;
                sections.push(Value::UNDEFINED);
            }
        }
        for section in sections.split(|line| !line.is_defined()) {
            match (section, target) {
                ([], _) => {}
                ([_, lines @ ..], None) => lines.iter().try_for_each(|line| self.write_line(line.bytes()))?,
                ([code, lines @ ..], Some(target)) => self.store_section(target, code, lines)?,
            }
        }
        Ok(())
    }

    /// Puts the lines in place of `target(code)`.
    fn store_section(&mut self, target: &Place, code: &Value, lines: &[Value]) -> Result<()> {
        let located = self.locate(target, Access::Write)?;
        if matches!(located, Located::Local(_)) && self.path.len() + 2 > MAX_SUBSCRIPTS {
            return Err(too_many_subscripts());
        }
        lines.iter().try_for_each(|line| check_length(line.string_length()))?;
        let mut numbered = (1..).map(Value::small_int).zip(lines.iter().cloned());
        if let Located::Local(local) = located {
            self.path.push(code.clone());
            if lines.is_empty() {
                return self.kill_located(located);
            }
            let section = self.locals.node_mut(local).find_or_insert(self.path.iter());
            section.clear();
            numbered.for_each(|(number, line)| section.child_or_insert(&number).value = line);
            return Ok(());
        }
        let mut section = self.key.clone();
        section.push(code)?;
        self.store.kill(&section)?;
        numbered.try_for_each(|(number, line)| {
            let mut key = section.clone();
            key.push(&number)?;
            self.store.set(&key, &line)
        })
    }

    fn zshow_section(&mut self, code: u8, lines: &mut Vec<Value>) -> Result<()> {
        match code {
            b'D' => lines.extend(self.devices.describe().iter().map(|line| Value::from_bytes(line))),
            b'I' => {
                lines.extend(SHOWN_SPECIALS.iter().map(|&variable| Value::from_bytes(&self.special_line(variable))))
            }
            b'L' => {
                let held = self.store.held_locks().into_iter();
                lines.extend(held.map(|(name, count)| {
                    let mut line = [b"LOCK ", name.name()].concat();
                    zwr::write_subscripts(&mut line, &name.subscripts());
                    Value::from_parts(&[&line, format!(" LEVEL={count}").as_bytes()])
                }));
            }
            b'R' | b'S' => {
                let start = lines.len();
                lines.extend(self.levels().map(|level| self.position(level.line)));
                lines[start..].reverse();
            }
            b'V' => self.each_local(None, &mut |_, line| {
                lines.push(Value::from_bytes(&line));
                Ok(())
            })?,
            // mvm has no aliases, breakpoints, external calls or GT.M statistics to list.
            b'A' | b'B' | b'C' | b'G' | b'T' => {}
            _ => return Err(Error::new(Code::ZSHOWBADFUNC, format!("ZSHOW has no code {:?}", char::from(code)))),
        }
        Ok(())
    }
}
