//! OPEN, USE, CLOSE, READ and WRITE's formats: their operands, handed to the devices.

use crate::compile::op::{self, Format, Slot};
use crate::device::Parameter;
use crate::error::Result;
use crate::value::Value;
use crate::vm::{Hooks, Vm};

impl<H: Hooks> Vm<H> {
    pub(super) fn parameters(&self, parameters: &[op::Parameter]) -> Result<Vec<Parameter>> {
        let pair = |pair: &[Value]| Parameter {
            keyword: pair[0].clone(),
            value: Some(pair[1].clone()).filter(Value::is_defined),
        };
        Ok(self.parameter_list(parameters)?.chunks_exact(2).map(pair).collect())
    }

    pub(super) fn open(
        &mut self,
        device: Slot,
        parameters: &[op::Parameter],
        timeout: Option<Slot>,
        space: Option<Slot>,
    ) -> Result<()> {
        let (parameters, deadline) = (self.parameters(parameters)?, self.deadline(timeout)?);
        let (name, space) = (self.locals.read(device)?, space.map(|space| self.locals.read(space)).transpose()?);
        let opened = self.devices.open(name, &parameters, deadline, space, &mut || self.store.pause())?;
        self.timed(timeout, opened);
        Ok(())
    }

    pub(super) fn use_device(&mut self, device: Slot, parameters: &[op::Parameter]) -> Result<()> {
        let parameters = self.parameters(parameters)?;
        self.devices.use_device(self.locals.read(device)?, &parameters, &mut || self.store.pause())
    }

    pub(super) fn close(&mut self, device: Slot, parameters: &[op::Parameter]) -> Result<()> {
        let parameters = self.parameters(parameters)?;
        self.devices.close(self.locals.read(device)?, &parameters, &mut || self.store.pause())
    }

    pub(super) fn format(&mut self, format: &Format) -> Result<()> {
        let (locals, pause) = (&self.locals, &mut || self.store.pause());
        match format {
            Format::NewLine => self.devices.new_line(pause),
            Format::NewPage => self.devices.new_page(pause),
            Format::Tab(column) => self.devices.tab(locals.int(*column)?, pause),
            Format::Byte(code) => self.devices.write_byte(locals.int(*code)?, pause),
            Format::Control(name, arguments) => {
                self.devices.control(&locals.peek(*name).to_vec(), &locals.values(arguments)?, pause)
            }
        }
    }

    pub(super) fn read(&mut self, dst: Slot, single: bool, length: Option<Slot>, timeout: Option<Slot>) -> Result<()> {
        let (limit, deadline) = (self.locals.optional_int(length)?, self.deadline(timeout)?);
        let pause = &mut || self.store.pause();
        let (value, in_time) = if single {
            self.devices.read_byte(deadline, pause)
        } else {
            self.devices.read_line(limit, deadline, pause)
        }?;
        self.locals.set(dst, value);
        self.timed(timeout, in_time);
        Ok(())
    }

    pub(super) fn write_line(&mut self, line: &[u8]) -> Result<()> {
        let pause = &mut || self.store.pause();
        self.devices.write(line, pause)?;
        self.devices.new_line(pause)
    }
}
