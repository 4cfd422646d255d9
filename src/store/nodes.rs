//! M's operations on global nodes. Each is a question to the tree or a change to it, noted if a transaction is open.

use super::block::CAPACITY;
use super::bytes::Span;
use super::hot::Topic;
use super::journal::Change;
use super::key::write_reference;
use super::question::Question;
use super::{Key, Store, collation, datum};
use crate::error::{Code, Error, Result};
use crate::value::{Number, Value};

/// Starts the name under which a note is kept. It sorts after every global's.
const NOTE: u8 = 0xfe;

impl Store {
    #[inline(always)]
    fn ask<T>(&mut self, question: Question, key: Span, read: impl FnOnce(Option<&[u8]>) -> T) -> Result<T> {
        self.prepare_read()?;
        let is_noted = self.tlevel() > 0;
        match question.ask(&mut self.tree, key, &mut self.room) {
            Ok(answer) => {
                if is_noted {
                    self.journal.note_read(question, key, answer);
                }
                Ok(read(answer))
            }
            Err(error) => Err(self.fail(error)),
        }
    }

    /// `ask`, for an answer that a program may want again and again.
    #[inline(always)]
    fn recall(&mut self, question: Question, key: Span, read: impl FnOnce(Option<&[u8]>) -> Value) -> Result<Value> {
        self.prepare_read()?;
        let mut kept = None;
        // A transaction has to note its reads.
        if self.tlevel() == 0
            && let Some(topic) = Topic::new(key, question.kind())
            && let Some(place) = self.hot.note(topic)
        {
            let stamp = self.tree.stamp(key);
            if let Some(answer) = self.hot.answer(place, topic, stamp) {
                return Ok(answer.clone());
            }
            kept = Some(place);
        }
        let answer = self.ask(question, key, read)?;
        if let (Some(place), Some(topic)) = (kept, Topic::new(key, question.kind())) {
            self.hot.keep(place, topic, self.tree.stamp(key), &answer);
        }
        Ok(answer)
    }

    /// The caller has prepared to write.
    #[inline(always)]
    fn change(&mut self, change: Change, key: Span, value: &[u8]) -> Result<()> {
        let made = if self.tlevel() > 0 {
            self.journal.change(&mut self.tree, change, key, value)
        } else {
            let made = change.make(&mut self.tree, key, value, |_, _| Ok(()));
            self.turns.has_finished_work |= self.tree.is_changed();
            made
        };
        made.map_err(|error| self.fail(error))
    }

    pub fn get(&mut self, key: &Key) -> Result<Option<Value>> {
        key.refuse_empty(key.depth())?;
        let value = self.recall(Question::Value, key.span(), |value| value.map_or(Value::UNDEFINED, datum::decode))?;
        Ok(value.is_defined().then_some(value))
    }

    /// `$DATA`.
    pub fn data(&mut self, key: &Key) -> Result<u8> {
        key.refuse_empty(key.depth())?;
        self.ask(Question::Data, key.span(), |data| data.map_or(0, |data| data[0]))
    }

    pub fn set(&mut self, key: &Key, value: &Value) -> Result<()> {
        key.refuse_empty(key.depth())?;
        self.prepare_write()?;
        let mut room = std::mem::take(&mut self.room);
        let changed = self.change(Change::Set, key.span(), datum::encode(value, &mut room));
        self.room = room;
        changed?;
        if value.as_bytes().is_some_and(|text| text.len() > CAPACITY) { self.end_turn_if_heavy() } else { Ok(()) }
    }

    /// Removes the node and all beneath it.
    pub fn kill(&mut self, key: &Key) -> Result<()> {
        self.remove(key, Change::RemoveTree)
    }

    /// Removes the node's value alone.
    pub fn kill_value(&mut self, key: &Key) -> Result<()> {
        self.remove(key, Change::Remove)
    }

    #[inline(always)]
    fn remove(&mut self, key: &Key, change: Change) -> Result<()> {
        key.refuse_empty(key.depth())?;
        // Killing nothing neither makes a store nor waits for a turn.
        if !self.turns.has_lease() && self.data(key)? == 0 {
            return Ok(());
        }
        self.prepare_write()?;
        self.change(change, key.span(), b"")
    }

    /// `$INCREMENT`.
    pub fn increment(&mut self, key: &Key, by: Number) -> Result<Value> {
        key.refuse_empty(key.depth())?;
        self.prepare_write()?;
        let old = self.get(key)?.map_or(Ok(Number::ZERO), |old| old.to_number())?;
        let new = Value::from(old.plus(by)?);
        self.set(key, &new)?;
        Ok(new)
    }

    /// `$ORDER`: the neighbouring subscript, or "" at the end. With no subscripts, the neighbouring global's `^name`.
    pub fn order(&mut self, key: &Key, forward: bool) -> Result<Value> {
        let Some(level) = key.depth().checked_sub(1) else { return self.neighbouring_name(key, forward) };
        key.refuse_empty(level)?;
        let parent = key.length_at(level);
        if forward {
            return self.recall(Question::NextSibling(parent), key.end(), read_subscript);
        }
        if key.ends_with_empty() {
            return self.last_child(key, level);
        }
        self.ask(Question::PreviousSibling(parent), key.span(), read_subscript)
    }

    /// The last subscript beneath the ancestor of `key` that has `depth` subscripts.
    #[inline(never)]
    fn last_child(&mut self, key: &Key, depth: usize) -> Result<Value> {
        let mut end = std::mem::take(&mut self.spare);
        end.truncate(0);
        end.append(key.span().take(key.length_at(depth).into()));
        end.push(collation::BEYOND);
        let last = self.ask(Question::PreviousSibling(key.length_at(depth)), end.span(), read_subscript);
        self.spare = end;
        last
    }

    #[cold]
    fn neighbouring_name(&mut self, key: &Key, forward: bool) -> Result<Value> {
        let (question, from) =
            if forward { (Question::NextSibling(0), key.end()) } else { (Question::PreviousSibling(0), key.span()) };
        self.ask(question, from, |name| match name {
            None | Some([NOTE, ..]) => Value::EMPTY,
            Some(name) => Value::from_parts(&[b"^", name]),
        })
    }

    /// `$QUERY`: the next node of the same global that has a value.
    pub fn query(&mut self, key: &Key) -> Result<Option<Key>> {
        key.refuse_empty(key.depth().saturating_sub(1))?;
        let mut next = key.clone();
        next.truncate(0);
        Ok(self.descend(&mut next, key)?.then_some(next))
    }

    /// Writes the reference of the node that `query` gives, if there is one.
    pub fn write_query(&mut self, key: &Key, out: &mut Vec<u8>) -> Result<()> {
        key.refuse_empty(key.depth().saturating_sub(1))?;
        self.ask(Question::NextNode(key.length_at(0)), key.span(), |subscripts| {
            subscripts.into_iter().for_each(|subscripts| write_reference(out, key.name(), subscripts));
        })
    }

    /// Extends `node` to the first node beneath it that comes after `after` and has a value, if there is one.
    fn descend(&mut self, node: &mut Key, after: &Key) -> Result<bool> {
        let question = Question::NextNode(node.length_at(node.depth()));
        self.ask(question, after.span(), |rest| rest.map_or(Ok(false), |rest| node.push_encoded(rest).map(|()| true)))?
    }

    /// Shows `visit` the node and all beneath it that have values, in order, as they were at one moment.
    pub fn for_each(&mut self, root: &Key, mut visit: impl FnMut(&Key, &Value) -> Result<()>) -> Result<()> {
        self.at_one_moment(|store| store.walk(root, |_, key, value| visit(key, value)))
    }

    fn walk(&mut self, root: &Key, mut visit: impl FnMut(&mut Store, &Key, &Value) -> Result<()>) -> Result<()> {
        let (mut node, mut next) = (root.clone(), root.clone());
        loop {
            if let Some(value) = self.get(&node)? {
                visit(self, &node, &value)?;
            }
            next.truncate(root.depth());
            if !self.descend(&mut next, &node)? {
                return Ok(());
            }
            std::mem::swap(&mut node, &mut next);
        }
    }

    /// `MERGE target=source`.
    pub fn merge(&mut self, target: &Key, source: &Key) -> Result<()> {
        target.refuse_empty(target.depth())?;
        if source.refuse_empty(source.depth()).is_err() || target == source || self.data(source)? == 0 {
            return Ok(());
        }
        if target.contains(source) || source.contains(target) {
            return Err(Error::new(
                Code::MERGEDESC,
                format!("cannot merge {source} into {target}: one holds the other"),
            ));
        }
        self.prepare_write()?;
        let mut copy = target.clone();
        self.walk(source, |store, key, value| {
            copy.truncate(target.depth());
            copy.push_encoded(&key.bytes()[source.bytes().len()..]).map_err(|cause| {
                let code = if cause.code() == Code::MAXNRSUBSCRIPTS { Code::MERGEINCOMPL } else { cause.code() };
                Error::new(code, format!("the merge stopped at {key}: {cause}"))
            })?;
            store.set(&copy, value)
        })
    }

    /// A small record that is kept beside the globals, where no M code and no dump sees it.
    pub fn note(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.get(&note_key(name)?)?.map(|note| note.to_vec()))
    }

    pub fn set_note(&mut self, name: &str, note: &[u8]) -> Result<()> {
        self.set(&note_key(name)?, &Value::from_bytes(note))
    }
}

#[inline(always)]
fn read_subscript(found: Option<&[u8]>) -> Value {
    found.map_or(Value::EMPTY, collation::read)
}

fn note_key(name: &str) -> Result<Key> {
    let mut key = Key::default();
    key.assign(&[NOTE], &[name.into()])?;
    Ok(key)
}
