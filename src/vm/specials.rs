//! The special variables: reading them, setting them and NEW.

use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::frames::Kind;
use super::locals::{ESTACK, ETRAP, ZTRAP};
use super::{Hooks, Vm};
use crate::builtins::clock;
use crate::error::{Code, Error, Result};
use crate::syntax::Special;
use crate::syntax::path::RoutinePath;
use crate::value::Value;

/// The special variables that only hold what they were given.
pub struct Settings {
    held: Vec<(Special, Value)>,
    job: u32,
}

impl Settings {
    pub fn new(command_line: Value) -> Settings {
        let held = vec![
            (Special::ZCmdLine, command_line),
            (Special::ZError, "Unprocessed $ZERROR, see $ZSTATUS".into()),
            (Special::ZJob, false.into()),
            (Special::ZMode, "INTERACTIVE".into()),
            (Special::ZPrompt, "mvm> ".into()),
            (Special::ZStep, "B".into()),
            (Special::ZSystem, false.into()),
        ];
        Settings { held, job: std::process::id() }
    }

    pub fn get(&self, variable: Special) -> Value {
        self.held.iter().find(|(held, _)| *held == variable).map_or(Value::EMPTY, |(_, value)| value.clone())
    }

    pub fn set(&mut self, variable: Special, value: impl Into<Value>) {
        self.held.retain(|(held, _)| *held != variable);
        self.held.push((variable, value.into()));
    }
}

impl<H: Hooks> Vm<H> {
    #[inline(never)]
    pub(super) fn special(&self, variable: Special) -> Value {
        match variable {
            Special::Test => self.test.into(),
            Special::Job => Value::small_int(self.settings.job.into()),
            Special::ECode => Value::from_bytes(&self.errors.codes),
            Special::ZStatus => Value::from_bytes(&self.errors.status),
            Special::ETrap => self.locals.peek(ETRAP).clone(),
            Special::ZTrap => self.locals.peek(ZTRAP).clone(),
            Special::Stack => self.level().into(),
            Special::ZLevel => (self.level() + 1).into(),
            Special::EStack => (self.level() as i64 - self.locals.peek(ESTACK).as_int().unwrap_or(0)).into(),
            Special::Quit => (self.frames[self.level_depth() - 1].kind == Kind::Extrinsic).into(),
            Special::ZPosition => self.position(self.line),
            Special::Reference if self.key.is_unset() => Value::EMPTY,
            Special::Reference => self.key.to_value(),
            Special::TLevel => self.store.tlevel().into(),
            Special::TRestart => self.transaction.as_ref().map_or(0, |transaction| transaction.restarts).into(),
            Special::Horolog => clock::horolog(),
            Special::ZHorolog => clock::zhorolog(),
            Special::ZUt => clock::zut(),
            Special::ZRoutines => self.program.path.zroutines().into(),
            Special::ZGblDir => Value::from_bytes(self.store.folder().as_os_str().as_bytes()),
            Special::ZDirectory => {
                let folder = std::env::current_dir().unwrap_or_default().join("");
                Value::from_bytes(folder.as_os_str().as_bytes())
            }
            // Programs choose their platform's code by these, so they are GT.M's.
            Special::System => "47,mvm".into(),
            Special::ZVersion => format!("GT.M V7.0-005 Linux {}", std::env::consts::ARCH).into(),
            Special::Storage => Value::small_int(i32::MAX.into()),
            Special::ZChset => "M".into(),
            Special::ZInInterrupt => false.into(),
            _ => self.devices.special(variable).unwrap_or_else(|| self.settings.get(variable)),
        }
    }

    pub(super) fn set_special(&mut self, variable: Special, value: Value) -> Result<()> {
        match variable {
            Special::ECode => return self.set_ecode(&value),
            // Only one kind of trap is in force at a time.
            Special::ETrap | Special::ZTrap => {
                let (own, other) = if variable == Special::ETrap { (ETRAP, ZTRAP) } else { (ZTRAP, ETRAP) };
                self.locals.set(own, value);
                self.locals.set(other, Value::EMPTY);
            }
            Special::ZStatus => self.errors.status = value.to_vec(),
            Special::X => self.devices.set_x(value.to_int()?),
            Special::Y => self.devices.set_y(value.to_int()?),
            Special::Key => self.devices.set_key(value),
            Special::ZRoutines => self.program.path = RoutinePath::from_zroutines(&value.to_string()),
            Special::ZDirectory => std::env::set_current_dir(value.to_vec().to_os_str_lossy())
                .map_err(|cause| Error::new(Code::SETZDIR, format!("cannot go to the folder {value}: {cause}")))?,
            Special::ZGblDir if value.is_empty() || value == self.special(variable) => {}
            Special::ZGblDir => return Err(Error::unsupported("changing $ZGBLDIR; --db names the store")),
            Special::ZCmdLine
            | Special::ZError
            | Special::ZInterrupt
            | Special::ZPrompt
            | Special::ZSource
            | Special::ZStep
            | Special::ZYError => self.settings.set(variable, value),
            _ => return Err(Error::new(Code::SVNOSET, format!("{} cannot be set", name(variable)))),
        }
        Ok(())
    }

    pub(super) fn new_special(&mut self, variable: Special) -> Result<()> {
        match variable {
            // As in GT.M, NEW $ETRAP keeps its value, and either leaves no $ZTRAP.
            Special::ETrap | Special::ZTrap => {
                let etrap = if variable == Special::ETrap { self.locals.peek(ETRAP).clone() } else { Value::EMPTY };
                for (slot, value) in [(ETRAP, etrap), (ZTRAP, Value::EMPTY)] {
                    self.locals.hide(slot);
                    self.locals.set(slot, value);
                }
            }
            Special::EStack => {
                self.locals.hide(ESTACK);
                self.locals.set(ESTACK, self.level().into());
            }
            // Neither has any effect in mvm, so there is nothing to restore.
            Special::ZGblDir | Special::ZYError => {}
            _ => return Err(Error::new(Code::SVNONEW, format!("{} cannot be in a NEW", name(variable)))),
        }
        Ok(())
    }
}

/// `$NAME`, in full.
pub fn name(variable: Special) -> String {
    format!("${variable:?}").to_uppercase()
}
