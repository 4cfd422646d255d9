//! The special variables: reading them, setting them and NEW.

use std::cell::OnceCell;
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
    /// By the variable's number. One that has no place here is empty.
    held: Vec<Value>,
    job: u32,
    /// `$ZROUTINES` and `$ZGBLDIR`, spelled when they are first read.
    routines: OnceCell<Value>,
    store: OnceCell<Value>,
}

impl Settings {
    pub fn new(command_line: Value) -> Settings {
        let (held, routines, store) = Default::default();
        let mut settings = Settings { held, job: std::process::id(), routines, store };
        for (variable, value) in [
            (Special::ZCmdLine, command_line),
            (Special::ZError, "Unprocessed $ZERROR, see $ZSTATUS".into()),
            (Special::ZJob, false.into()),
            (Special::ZMode, "INTERACTIVE".into()),
            (Special::ZPrompt, "mvm> ".into()),
            (Special::ZStep, "B".into()),
            (Special::ZSystem, false.into()),
            // Programs choose their platform's code by these, so they are GT.M's.
            (Special::System, "47,mvm".into()),
            (Special::ZVersion, format!("GT.M V7.0-005 Linux {}", std::env::consts::ARCH).into()),
        ] {
            settings.set(variable, value);
        }
        settings
    }

    #[inline]
    pub fn get(&self, variable: Special) -> Value {
        self.held.get(variable as usize).map_or(Value::EMPTY, Value::clone)
    }

    pub fn set(&mut self, variable: Special, value: impl Into<Value>) {
        self.held.resize(self.held.len().max(variable as usize + 1), Value::EMPTY);
        self.held[variable as usize] = value.into();
    }
}

impl<H: Hooks> Vm<H> {
    #[inline(never)]
    pub(super) fn special(&self, variable: Special) -> Value {
        match variable {
            Special::Test => self.test.into(),
            Special::Job => Value::small_int(self.settings.job.into()),
            Special::ECode if self.errors.codes.is_empty() => Value::EMPTY,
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
            Special::TRestart => self.transaction.restarts.into(),
            Special::Horolog => clock::horolog(),
            Special::ZHorolog => clock::zhorolog(),
            Special::ZUt => clock::zut(),
            Special::ZRoutines => self.settings.routines.get_or_init(|| self.program.path.zroutines().into()).clone(),
            Special::ZGblDir => self
                .settings
                .store
                .get_or_init(|| Value::from_bytes(self.store.folder().as_os_str().as_bytes()))
                .clone(),
            Special::ZDirectory => current_folder(),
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
            Special::ZRoutines => {
                self.program.path = RoutinePath::from_zroutines(&value.to_string());
                self.settings.routines.take();
            }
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

/// With a `/` at its end, or "" if it is gone.
#[inline(never)]
fn current_folder() -> Value {
    let folder = rustix::process::getcwd(Vec::new()).unwrap_or_default();
    match folder.as_bytes() {
        root @ (b"" | b"/") => Value::from_bytes(root),
        folder => Value::from_parts(&[folder, b"/"]),
    }
}

/// `$NAME`, in full.
pub fn name(variable: Special) -> String {
    format!("${variable:?}").to_uppercase()
}
