//! The line editor of direct mode on a terminal.

use std::collections::VecDeque;
use std::io;

use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};

use crate::os::signals;

#[derive(Default)]
pub struct Editor {
    /// Its history stays in memory, since typed lines may hold data that belongs in no file.
    editor: Option<DefaultEditor>,
    /// Several lines may be pasted at once.
    waiting: VecDeque<String>,
}

impl Editor {
    /// The next line: an empty one after Ctrl-C or a signal, and `None` after Ctrl-D. The store must be paused.
    pub fn read(&mut self, prompt: &str) -> io::Result<Option<Vec<u8>>> {
        if self.waiting.is_empty() {
            match signals::while_editing(|| self.edit(prompt))? {
                Ok(text) => self.waiting.extend(text.lines().map(String::from)),
                Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Eof) => return Ok(None),
                Err(other) => return Err(io::Error::other(other)),
            }
        }
        Ok(Some(self.waiting.pop_front().unwrap_or_default().into_bytes()))
    }

    fn edit(&mut self, prompt: &str) -> rustyline::Result<String> {
        let editor = match &mut self.editor {
            Some(editor) => editor,
            none => none.insert(DefaultEditor::with_config(Config::builder().auto_add_history(true).build())?),
        };
        editor.readline(prompt)
    }
}
