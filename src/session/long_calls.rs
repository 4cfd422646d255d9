//! Marks the calls that take long. It reads the clock at every call, so it runs only while marks are being exported.

use std::time::{Duration, Instant};

use crate::compile::op::LineId;
use crate::marks;
use crate::vm::Program;

const LONG: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct LongCalls {
    open: Vec<(LineId, Instant)>,
    /// The name of each line that has a label.
    names: Vec<Option<String>>,
}

impl LongCalls {
    pub fn extend(&mut self, program: &Program) {
        for line in self.names.len() as LineId..program.numbering().lines {
            let (routine, index) = program.locate(line);
            self.names.push((index == 0 || routine.lines[index].label.is_some()).then(|| routine.position(index)));
        }
    }

    #[inline(never)]
    pub fn call(&mut self, line: LineId) {
        self.open.push((line, Instant::now()));
    }

    #[inline(never)]
    pub fn end_call(&mut self) {
        if let Some((line, began)) = self.open.pop().filter(|(_, began)| began.elapsed() >= LONG) {
            let name = self.names[..=line as usize].iter().flatten().next_back().map_or("", String::as_str);
            marks::span(began, "call", name, || name.to_owned());
        }
    }
}
