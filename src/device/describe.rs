//! The lines of `ZSHOW "D"`, in GT.M's words, which programs such as %RSEL pick apart.

use bstr::ByteVec;

use super::Devices;
use super::channel::Port;
use super::keyboard::{Keyboard, TERMINATORS};
use super::page::{FILE_WIDTH, Format, Page};
use super::state::{Device, Kind};
use crate::value::Value;

impl Devices {
    /// A line for each open device, in the order of their names.
    pub fn describe(&self) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        for device in self.all() {
            let name = device.name.to_vec();
            // A PIPE's line names its STDERR device.
            if device.kind == Kind::Pipe && device.command.is_none() {
                continue;
            }
            let is_one_terminal = device.keyboard.is_some() && device.page.format == Format::Screen;
            if device.kind == Kind::Principal && !is_one_terminal {
                lines.push(line(device, &name, device.input.port.as_ref()));
                lines.push(line(device, &[&name[..], b"-out"].concat(), device.output.port.as_ref()));
            } else {
                lines.push(line(device, &name, device.port()));
            }
        }
        lines.sort();
        lines
    }
}

fn line(device: &Device, name: &[u8], port: Option<&Port>) -> Vec<u8> {
    let mut line = [name, b" OPEN "].concat();
    if port.is_some_and(Port::is_terminal) {
        line.push_str(terminal_words(&device.keyboard.clone().unwrap_or_default(), &device.page));
    } else if device.kind != Kind::Null {
        describe_file(device, port, &mut line);
    }
    if let Some(code) = &device.exception {
        push_quoted(&mut line, "EXCE", code);
    }
    line
}

fn describe_file(device: &Device, port: Option<&Port>, line: &mut Vec<u8>) {
    if let Some(command) = &device.command {
        line.push_str("PIPE ");
        for (word, value) in
            [("SHELL", command.shell.as_ref()), ("COMMAND", Some(&command.text)), ("STDERR", command.errors.as_ref())]
        {
            if let Some(value) = value {
                push_quoted(line, word, value);
                line.push(b' ');
            }
        }
    } else {
        line.push_str(if port.is_some_and(|port| port.file_type.is_fifo()) { "FIFO " } else { "RMS " });
    }
    let page = &device.page;
    line.push_str(words([
        (device.command.as_ref().is_some_and(|command| command.is_independent), "INDEPENDENT"),
        (page.format == Format::Fixed, "FIXED"),
        (page.format == Format::Stream, "STREAM"),
        (device.output.port.is_none(), "READ"),
        (page.width != FILE_WIDTH, &format!("REC={}", page.width)),
        (!page.wraps, "NOWRAP"),
        (device.follows, "FOLLOW"),
    ]));
}

fn terminal_words(keyboard: &Keyboard, page: &Page) -> String {
    let characters = |bytes: &[u8]| bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
    words([
        (true, "TERMINAL"),
        (!keyboard.is_interruptible, "NOCE"),
        (!keyboard.trapped.is_empty(), &format!("CTRA=$C({})", characters(&keyboard.trapped))),
        (!keyboard.echoes, "NOECHO"),
        (true, if keyboard.passes_through { "PAST" } else { "NOPAST" }),
        (!keyboard.reads_sequences, "NOESCA"),
        (true, "NOREADONLY"),
        (true, if keyboard.keeps_type_ahead { "TYPE" } else { "NOTY" }),
        (!page.wraps, "NOWRAP"),
        (keyboard.terminators != TERMINATORS, &format!("TERM=$C({})", characters(&keyboard.terminators))),
        (true, &format!("WIDTH={} LENG={}", page.width, page.length)),
    ])
}

/// The words that apply, each followed by a blank.
fn words<const N: usize>(candidates: [(bool, &str); N]) -> String {
    candidates.iter().filter(|(applies, _)| *applies).flat_map(|&(_, word)| [word, " "]).collect()
}

fn push_quoted(line: &mut Vec<u8>, word: &str, value: &Value) {
    line.push_str([word.as_bytes(), b"=\"", &value.to_vec(), b"\""].concat());
}
