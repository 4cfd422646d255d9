//! READ at a terminal: echo, erasing, terminators, escape sequences and trapped keys.
//!
//! The terminal is in a special mode during a READ, and between READs only under NOECHO or NOCENABLE, when the
//! kernel must not show what is typed ahead, or must not turn Ctrl-C into a signal.

use std::os::fd::AsFd;
use std::time::Instant;

use rustix::termios::{self, InputModes, LocalModes, QueueSelector, SpecialCodeIndex};

use super::channel::Arrival;
use super::escape::{ESC, Sequence};
use super::page::{FILE_WIDTH, Format};
use super::parameter::{Key, Setting};
use super::read::{Amount, Reading};
use super::state::{Device, Kind, Status};
use super::{Devices, Pause};
use crate::error::{Code, Error, Result};
use crate::os::wait::Deadline;
use crate::os::{signals, terminal};
use crate::value::Value;

const CTRL_C: u8 = 3;
const DELETE: u8 = 127;
pub const TERMINATORS: &[u8] = &[b'\n', b'\r', ESC];
/// The most of an escape sequence that `$ZB` holds.
const LONGEST_SEQUENCE: usize = 15;

#[derive(Clone)]
pub struct Keyboard {
    pub echoes: bool,
    /// ESCAPE: a whole escape sequence ends a READ.
    pub reads_sequences: bool,
    /// PASTHRU: the erase key is a character like any other.
    pub passes_through: bool,
    pub keeps_type_ahead: bool,
    /// CONVERT: letters become capitals.
    pub converts: bool,
    /// EMPTERM: erasing nothing ends a READ.
    pub ends_when_empty: bool,
    /// CENABLE.
    pub is_interruptible: bool,
    /// CTRAP: the control characters that raise an error, in order.
    pub trapped: Vec<u8>,
    /// In order.
    pub terminators: Vec<u8>,
    erase: u8,
}

impl Default for Keyboard {
    fn default() -> Keyboard {
        Keyboard {
            echoes: true,
            reads_sequences: false,
            passes_through: false,
            keeps_type_ahead: true,
            converts: false,
            ends_when_empty: false,
            is_interruptible: true,
            trapped: Vec::new(),
            terminators: TERMINATORS.to_vec(),
            erase: DELETE,
        }
    }
}

impl Keyboard {
    pub fn heed_interrupt(&self) -> Result<bool> {
        self.check_trap(CTRL_C).map(|()| self.is_interruptible)
    }

    /// Whether keys echo, and whether Ctrl-C has any effect.
    fn resting_mode(&self) -> (bool, bool) {
        (self.echoes, self.heed_interrupt().unwrap_or(true))
    }

    fn check_trap(&self, key: u8) -> Result<()> {
        if self.trapped.contains(&key) {
            return Err(Error::new(Code::CTRAP, format!("the trapped character $C({key}) was typed")));
        }
        Ok(())
    }
}

fn byte_set(value: &Value) -> Vec<u8> {
    let mut bytes = value.to_vec();
    bytes.sort_unstable();
    bytes.dedup();
    bytes
}

impl Device {
    pub(super) fn configure_keyboard(&mut self, setting: &Setting) -> Result<()> {
        let Some(keyboard) = &mut self.keyboard else { return Ok(()) };
        let before = keyboard.resting_mode();
        match setting.key {
            Key::Echo => keyboard.echoes = setting.on,
            Key::Escape => keyboard.reads_sequences = setting.on,
            Key::PassThrough => keyboard.passes_through = setting.on,
            Key::TypeAhead => keyboard.keeps_type_ahead = setting.on,
            Key::Convert => keyboard.converts = setting.on,
            Key::EmptyTerminates => keyboard.ends_when_empty = setting.on,
            Key::CEnable => keyboard.is_interruptible = setting.on,
            Key::CTrap => keyboard.trapped = byte_set(&setting.value).into_iter().filter(|&key| key < b' ').collect(),
            Key::Terminator if setting.on && setting.value.is_empty() => keyboard.terminators = TERMINATORS.to_vec(),
            Key::Terminator => keyboard.terminators = byte_set(&setting.value),
            Key::Flush => {
                self.drop_type_ahead();
                return Ok(());
            }
            _ => {}
        }
        if before != keyboard.resting_mode() {
            if self.kind == Kind::Principal {
                signals::heed_interrupts(keyboard.resting_mode().1);
            }
            return self.rest_terminal();
        }
        Ok(())
    }

    /// Puts the terminal in the mode for the time between READs.
    fn rest_terminal(&mut self) -> Result<()> {
        if let Some((echoes, interrupts)) = self.keyboard.as_deref().map(Keyboard::resting_mode)
            && !(echoes && interrupts)
        {
            return self.hold_terminal(interrupts);
        }
        terminal::release();
        Ok(())
    }

    /// Has the terminal pass each key on, unechoed. Ctrl-C is one of them unless it `interrupts`.
    fn hold_terminal(&mut self, interrupts: bool) -> Result<()> {
        let (Some(port), Some(keyboard)) = (&self.input.port, &mut self.keyboard) else { return Ok(()) };
        let mut returns_were_mapped = !terminal::is_held();
        terminal::hold(port.as_fd(), |mode| {
            keyboard.erase = mode.special_codes[SpecialCodeIndex::VERASE];
            returns_were_mapped &= mode.input_modes.contains(InputModes::ICRNL);
            mode.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
            mode.input_modes -= InputModes::ICRNL;
            mode.special_codes[SpecialCodeIndex::VMIN] = 1;
            mode.special_codes[SpecialCodeIndex::VTIME] = 0;
            if !interrupts {
                mode.special_codes[SpecialCodeIndex::VINTR] = libc::_POSIX_VDISABLE;
            }
        })
        .map_err(|cause| Error::system("cannot set the terminal's mode", cause))?;
        // A Return that was typed ahead has been turned into a line feed, which may not be a terminator.
        if returns_were_mapped && rustix::io::ioctl_fionread(port).is_ok_and(|count| count > 0) {
            let known = self.input.unread().len();
            self.input.fill(&self.name, Some(Instant::now()))?;
            self.input.unread_mut()[known..].iter_mut().filter(|key| **key == b'\n').for_each(|key| *key = b'\r');
        }
        Ok(())
    }

    fn drop_type_ahead(&mut self) {
        self.input.discard();
        if let Some(port) = &self.input.port {
            // A terminal that has hung up says so at the next READ.
            let _ = termios::tcflush(port, QueueSelector::IFlush);
        }
    }

    /// Shows `bytes` on the terminal that is being read, wherever the output goes.
    fn echo(&self, bytes: &[u8]) {
        if let Some(port) = &self.input.port {
            // A terminal that was opened only for reading shows nothing, and the READ is none the worse.
            let _ = rustix::io::retry_on_intr(|| rustix::io::write(port, bytes));
        }
    }
}

impl Devices {
    pub(super) fn read_keys(&mut self, amount: Amount, deadline: Deadline, pause: Pause) -> Result<Reading> {
        let device = &mut self.current;
        device.status = Status::Unused;
        if device.keyboard.as_ref().is_some_and(|keyboard| !keyboard.keeps_type_ahead) {
            device.drop_type_ahead();
        }
        // The mode changes before the prompt shows, so that the quickest answer finds it changed.
        device.hold_terminal(device.keyboard.as_ref().is_none_or(|keys| keys.heed_interrupt().unwrap_or(false)))?;
        let reading = self.flush(pause).and_then(|()| self.gather_keys(amount, deadline, pause));
        let rested = self.current.rest_terminal();
        reading.and_then(|reading| rested.map(|()| reading))
    }

    fn gather_keys(&mut self, amount: Amount, deadline: Deadline, pause: Pause) -> Result<Reading> {
        let keyboard = self.current.keyboard.clone().unwrap_or_default();
        let limit = match amount {
            Amount::Line => FILE_WIDTH as usize,
            Amount::AtMost(count) => count,
            Amount::Byte => 1,
        };
        let erases = amount != Amount::Byte && !keyboard.passes_through;
        let shows_on_page = keyboard.echoes && self.current.page.format == Format::Screen;
        let (mut text, mut terminator, mut arrival) = (Vec::new(), Vec::new(), Arrival::Bytes);
        let mut sequence = None;
        let mut column = self.current.page.x;
        while text.len() < limit {
            let Some(&key) = self.current.input.unread().first() else {
                arrival = self.fill(deadline, pause)?;
                if arrival == Arrival::Bytes {
                    continue;
                }
                break;
            };
            let device = &mut self.current;
            device.input.consume(1);
            keyboard.check_trap(key)?;
            let key = if keyboard.converts { key.to_ascii_uppercase() } else { key };
            if key == CTRL_C && !keyboard.is_interruptible {
                continue;
            }
            if sequence.is_some() || key == ESC && keyboard.reads_sequences {
                let state = sequence.map_or(Sequence::Begun, |state: Sequence| state.after(key));
                sequence = Some(state);
                terminator.push(key);
                if state == Sequence::Complete {
                    break;
                } else if state == Sequence::Malformed || terminator.len() == LONGEST_SEQUENCE {
                    device.status = Status::BadEscape;
                    break;
                }
            } else if keyboard.terminators.contains(&key) {
                terminator.push(key);
                break;
            } else if key == keyboard.erase && erases {
                if text.is_empty() && keyboard.ends_when_empty {
                    terminator.push(key);
                    break;
                }
                // The cursor cannot go back to the line above.
                if column > 0 && text.pop().is_some() {
                    column -= 1;
                    device.echo(if keyboard.echoes { b"\x08 \x08" } else { b"" });
                }
            } else {
                if shows_on_page && device.page.wraps && column >= device.page.width {
                    device.echo(b"\n");
                    column = 0;
                }
                text.push(key);
                column += 1;
                if keyboard.echoes {
                    device.echo(&[key]);
                }
            }
        }
        let device = &mut self.current;
        if shows_on_page && !text.is_empty() {
            device.page.reach(device.page.x + text.len() as i64);
            if device.page.x == 0 {
                device.echo(b"\n");
            }
        }
        Ok(Reading { text: Value::from_bytes(&text), terminator: Value::from_bytes(&terminator), arrival })
    }
}
