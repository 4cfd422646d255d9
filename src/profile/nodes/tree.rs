//! The call tree as rows of text. A large tree has many rows to a node, since every SET counts against the run.
//!
//! Tree nodes and labels are numbered from 1. A line is its offset, or `label+offset` outside its node's label.
//!
//! ```text
//! *TREE       node,parent,site,entry,label,calls line:elapsed[:user[:system]] ...    a root's parent and site are 0
//! *RECURSION  node,site,entry,ancestor,calls
//! *WAIT       node,line,kind,count,elapsed
//! ```

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::fields::{Fields, named, number, push_numbers};
use super::write::Sink;
use super::{RECURSION, TREE, WAIT};
use crate::os::wait::Wait;
use crate::profile::{Cost, Edge, Entry, LabelId, Line, Map, NodeId, Recursion, Tally, Tree, WaitSite, bump};
use crate::value::Value;

const ROW_SEPARATOR: u8 = b'|';
/// A tree of up to this many nodes has one row in each global node, which is easier to read.
const SMALL_TREE: usize = 500;
/// A larger tree's rows are gathered until they pass this many bytes.
const BATCH_BYTES: usize = 16 * 1024;
/// A tree node with more lines than this continues in further rows, so that no value passes M's limit.
const LINES_IN_ROW: usize = 1000;

/// Writes the rows of one table.
struct Rows<'a, 'v> {
    sink: &'a mut Sink<'v>,
    table: &'static str,
    tree: &'a Tree,
    label_numbers: &'a [u64],
    text: Vec<u8>,
    written: usize,
}

impl Rows<'_, '_> {
    fn number(&mut self, number: u64, then: u8) {
        push_numbers(&mut self.text, then, &[number]);
        self.text.push(then);
    }

    fn node(&mut self, node: NodeId) {
        self.number(u64::from(node.0) + 1, b',');
    }

    fn word(&mut self, word: &str) {
        self.text.extend_from_slice(word.as_bytes());
        self.text.push(b',');
    }

    fn line(&mut self, node: NodeId, line: Line, then: u8) {
        if line.label != self.tree.edge(node).label {
            self.number(self.label_numbers[line.label.index()], b'+');
        }
        self.number(line.offset.into(), then);
    }

    /// User time is left out when it equals the elapsed time, and system time when it is 0.
    fn cost(&mut self, Cost { user, system, elapsed }: Cost) {
        let kept = if system > 0 { 3 } else { 1 + usize::from(user != elapsed) };
        push_numbers(&mut self.text, b':', &[elapsed, user, system][..kept]);
        self.text.push(b' ');
    }

    /// Ends the row in place of its last field's separator.
    fn end_row(&mut self) {
        self.text.pop();
        self.text.push(ROW_SEPARATOR);
        if self.tree.nodes.len() <= SMALL_TREE || self.text.len() >= BATCH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.text.pop().is_some() {
            self.written += 1;
            self.sink.set(&[self.table.into(), self.written.into()], Value::from_bytes(&self.text));
            self.text.clear();
        }
    }

    fn start_table(&mut self, table: &'static str) {
        self.flush();
        (self.table, self.written) = (table, 0);
    }

    fn tree_row(&mut self, id: NodeId, edge: &Edge, calls: u64, lines: &[(Line, Cost)]) {
        self.node(id);
        match edge.from {
            Some((parent, site)) => {
                self.node(parent);
                self.line(parent, site, b',');
            }
            None => self.word("0,0"),
        }
        self.word(edge.entry.name());
        self.number(self.label_numbers[edge.label.index()], b',');
        self.number(calls, b' ');
        for &(line, cost) in lines {
            self.line(id, line, b':');
            self.cost(cost);
        }
        self.end_row();
    }
}

pub fn write(sink: &mut Sink, tree: &Tree, label_numbers: &[u64]) {
    let mut rows = Rows { sink, table: RECURSION, tree, label_numbers, text: Vec::new(), written: 0 };
    for (recursion, &calls) in &tree.recursions {
        rows.node(recursion.from);
        rows.line(recursion.from, recursion.site, b',');
        rows.word(recursion.entry.name());
        rows.node(recursion.to);
        rows.number(calls, b',');
        rows.end_row();
    }
    rows.start_table(TREE);
    for (id, edge, node) in tree.iter() {
        let mut batches = node.lines.chunks(LINES_IN_ROW);
        rows.tree_row(id, edge, node.calls, batches.next().unwrap_or_default());
        batches.for_each(|lines| rows.tree_row(id, edge, 0, lines));
    }
    rows.start_table(WAIT);
    for (wait, tally) in &tree.waits {
        rows.node(wait.node);
        rows.line(wait.node, wait.line, b',');
        rows.word(wait.kind.name());
        rows.number(tally.count, b',');
        rows.number(tally.cost.elapsed, b',');
        rows.end_row();
    }
    rows.flush();
}

/// The tables as they were read, until all of them are in. Each batch of rows has its number.
#[derive(Default)]
pub struct Tables {
    pub labels: Map<u64, LabelId>,
    pub nodes: Vec<(u64, Vec<u8>)>,
    pub recursions: Vec<(u64, Vec<u8>)>,
    pub waits: Vec<(u64, Vec<u8>)>,
}

impl Tables {
    pub fn into_tree(self) -> Result<Tree> {
        let mut reader = Reader { labels: self.labels, tree: Tree::default(), ids: Vec::new() };
        reader.table(TREE, self.nodes, Reader::tree_row)?;
        reader.table(RECURSION, self.recursions, Reader::recursion_row)?;
        reader.table(WAIT, self.waits, Reader::wait_row)?;
        Ok(reader.tree)
    }
}

struct Reader {
    labels: Map<u64, LabelId>,
    tree: Tree,
    /// By the node's number, less one.
    ids: Vec<NodeId>,
}

impl Reader {
    fn table(
        &mut self,
        table: &str,
        mut batches: Vec<(u64, Vec<u8>)>,
        read_row: fn(&mut Reader, &[u8]) -> Result<()>,
    ) -> Result<()> {
        batches.sort_by_key(|&(number, _)| number);
        for (number, batch) in batches {
            let read = batch.split_str(&[ROW_SEPARATOR]).try_for_each(|row| read_row(self, row));
            read.with_context(|| format!("its node ({table:?},{number}) is damaged"))?;
        }
        Ok(())
    }

    fn label(&self, number: u64) -> Result<LabelId> {
        self.labels.get(&number).copied().with_context(|| format!("label {number} is missing"))
    }

    fn node(&self, number: usize) -> Result<NodeId> {
        self.ids.get(number.wrapping_sub(1)).copied().with_context(|| format!("tree node {number} is missing"))
    }

    fn line(&self, home: LabelId, text: &[u8]) -> Result<Line> {
        match text.iter().position(|&byte| byte == b'+') {
            Some(plus) => Ok(Line { label: self.label(number(&text[..plus])?)?, offset: number(&text[plus + 1..])? }),
            None => Ok(Line { label: home, offset: number(text)? }),
        }
    }

    /// A node, and the line in it that the next field names.
    fn place(&self, node: usize, fields: &mut Fields) -> Result<(NodeId, Line)> {
        let node = self.node(node)?;
        Ok((node, self.line(self.tree.edge(node).label, fields.next()?)?))
    }

    fn tree_row(&mut self, row: &[u8]) -> Result<()> {
        let mut words = Fields::new(row, b' ');
        let mut head = Fields::new(words.next()?, b',');
        let number: usize = head.number()?;
        let from = match head.number()? {
            0 => head.next().map(|_| None)?,
            parent => Some(self.place(parent, &mut head)?),
        };
        let edge = Edge { from, entry: entry(head.next()?)?, label: self.label(head.number()?)? };
        let mut lines = Vec::new();
        while !words.is_done() {
            let mut fields = Fields::new(words.next()?, b':');
            let (line, elapsed) = (self.line(edge.label, fields.next()?)?, fields.number()?);
            lines.push((line, Cost { elapsed, user: fields.number_or(elapsed)?, system: fields.number_or(0)? }));
        }
        let (id, node) = self.tree.intern(edge);
        bump(&mut node.calls, head.number()?);
        if node.lines.is_empty() {
            node.lines = lines;
        } else {
            node.lines.extend(lines);
        }
        if number == self.ids.len() + 1 {
            self.ids.push(id);
        }
        anyhow::ensure!(self.node(number)? == id, "tree node {number} is given twice");
        Ok(())
    }

    fn recursion_row(&mut self, row: &[u8]) -> Result<()> {
        let mut fields = Fields::new(row, b',');
        let (from, site) = self.place(fields.number()?, &mut fields)?;
        let recursion = Recursion { from, site, entry: entry(fields.next()?)?, to: self.node(fields.number()?)? };
        bump(self.tree.recursions.entry(recursion).or_default(), fields.number()?);
        Ok(())
    }

    fn wait_row(&mut self, row: &[u8]) -> Result<()> {
        let mut fields = Fields::new(row, b',');
        let (node, line) = self.place(fields.number()?, &mut fields)?;
        let site = WaitSite { node, line, kind: named(fields.next()?, &Wait::ALL, Wait::name)? };
        *self.tree.waits.entry(site).or_default() +=
            Tally { count: fields.number()?, cost: Cost::waiting(fields.number()?) };
        Ok(())
    }
}

fn entry(text: &[u8]) -> Result<Entry> {
    named(text, &[Entry::Call, Entry::Jump], Entry::name)
}
