//! Locating a place: a global's goes into `key`, which moves the naked indicator, and a local's subscripts go into
//! `path`.

use super::indirection::Named;
use super::locals::Locals;
use super::{Access, Hooks, Vm};
use crate::compile::op::{Place, Root, Slot};
use crate::error::{Code, Error, Result};
use crate::store::Key;
use crate::value::{MAX_SUBSCRIPTS, Value};

/// Where a located place is.
#[derive(Clone, Copy)]
pub enum Located {
    /// In this local, at `path`.
    Local(Slot),
    /// At `key`.
    Global,
}

#[cold]
pub fn too_many_subscripts() -> Error {
    Error::new(Code::MAXNRSUBSCRIPTS, format!("a variable has at most {MAX_SUBSCRIPTS} subscripts"))
}

#[cold]
pub fn no_naked_indicator() -> Error {
    Error::new(Code::GVNAKED, "a naked reference needs an earlier global reference with subscripts")
}

impl<H: Hooks> Vm<H> {
    #[inline(always)]
    pub(super) fn locate(&mut self, place: &Place, access: Access) -> Result<Located> {
        match place.root {
            Root::Local(local) => {
                self.path.clear();
                self.extend_path(local, &place.subscripts)
            }
            _ => self.locate_elsewhere(place, access),
        }
    }

    #[inline(always)]
    fn extend_path(&mut self, local: Slot, subscripts: &[Slot]) -> Result<Located> {
        for &subscript in subscripts {
            self.path.push(self.locals.read(subscript)?.clone());
        }
        Ok(Located::Local(local))
    }

    /// A global, or what indirection resolved.
    #[inline(always)]
    pub(super) fn locate_elsewhere(&mut self, place: &Place, access: Access) -> Result<Located> {
        match place.root {
            Root::Global(name) => self.locate_global(name, &place.subscripts)?,
            Root::Local(_) | Root::Naked => self.locate_naked(&place.subscripts)?,
            Root::Resolved(temporary) => {
                if let Some(local) = self.locate_resolved(temporary, &place.subscripts)? {
                    return Ok(Located::Local(local));
                }
            }
        }
        if self.tracing {
            self.tell_of_global(place.root, access);
        }
        Ok(Located::Global)
    }

    #[inline(never)]
    fn locate_global(&mut self, name: Slot, subscripts: &[Slot]) -> Result<()> {
        build_key(&mut self.key, &self.locals, Some(self.locals.peek(name)), &[], subscripts)
    }

    #[inline(never)]
    fn locate_naked(&mut self, subscripts: &[Slot]) -> Result<()> {
        build_key(&mut self.key, &self.locals, None, &[], subscripts)
    }

    /// Gives the local, if it is one.
    #[inline(never)]
    fn locate_resolved(&mut self, temporary: Slot, subscripts: &[Slot]) -> Result<Option<Slot>> {
        let reference = &self.references[self.frames.len()][temporary.0 as usize];
        let name = match &reference.named {
            Named::Global(name) => Some(name),
            Named::Naked => None,
            Named::Local(_) if reference.subscripts.len() + subscripts.len() > MAX_SUBSCRIPTS => {
                return Err(too_many_subscripts());
            }
            &Named::Local(local) => {
                self.path.clone_from(&reference.subscripts);
                return self.extend_path(local, subscripts).map(|_| Some(local));
            }
        };
        build_key(&mut self.key, &self.locals, name, &reference.subscripts, subscripts).map(|()| None)
    }

    #[inline(never)]
    fn tell_of_global(&mut self, root: Root, access: Access) {
        match root {
            Root::Global(name) => self.hooks.global(self.line, self.locals.peek(name), access),
            _ => self.hooks.global(self.line, &Value::from_bytes(self.key.name()), access),
        }
    }
}

/// Without a name, the reference is a naked one.
#[inline(always)]
fn build_key(
    key: &mut Key,
    locals: &Locals,
    name: Option<&Value>,
    leading: &[Value],
    subscripts: &[Slot],
) -> Result<()> {
    // An undefined subscript must leave the naked indicator alone.
    for &subscript in subscripts {
        locals.read(subscript)?;
    }
    match name {
        Some(name) => key.reset_to(name),
        None if key.pop() => {}
        None => return Err(no_naked_indicator()),
    }
    if !leading.is_empty() {
        key.extend(leading)?;
    }
    key.extend(subscripts.iter().map(|&subscript| locals.peek(subscript)))
}
