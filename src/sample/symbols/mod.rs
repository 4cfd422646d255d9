//! Names for the native code of this process: mvm by Rust module, LMDB, mimalloc, shared libraries and the vDSO.
//!
//! Addresses are those of the running process. Nothing here is safe in a signal handler.

mod names;
mod objects;

use std::collections::BTreeMap;
use std::io;
use std::sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError};

use crate::os::ticker::spawn_deaf;
use crate::profile::samples::{Extent, Procedure};
use objects::Object;

/// The procedure of an address that no symbol covers.
const UNKNOWN: &str = "??";

/// A function in a symbol table.
pub struct Symbol {
    pub procedure: Procedure,
    pub address: u64,
    pub size: u64,
    pub binding: Binding,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Global,
    Weak,
    Local,
}

impl Symbol {
    /// By address, and then the name that a programmer would know: `write` before `__libc_write`.
    fn rank(&self) -> impl Ord {
        let name = &self.procedure.name;
        (self.address, name.starts_with('_'), self.binding, name.len(), name)
    }
}

/// The symbol tables of all that is loaded.
#[derive(Default)]
pub struct Symbols {
    objects: Vec<Object>,
    modules: BTreeMap<String, Extent>,
}

impl Symbols {
    pub fn load() -> io::Result<Symbols> {
        let objects = objects::all()?;
        let mut modules = BTreeMap::<String, Extent>::new();
        for Object { name, range, symbols, .. } in &objects {
            for Symbol { procedure, address, size, .. } in distinct(symbols) {
                modules.entry(procedure.module.clone()).or_insert(Extent { start: *address, size: 0 }).size += size;
            }
            modules.insert(name.clone(), Extent { start: range.start, size: range.end - range.start });
        }
        Ok(Symbols { objects, modules })
    }

    /// An object's extent is its mapping. A Rust module is scattered: it has its lowest address and its symbols' sizes.
    pub fn modules(&self) -> &BTreeMap<String, Extent> {
        &self.modules
    }

    /// In address order. Unless `with_aliases`, an address has only its best name.
    pub fn list(&self, with_aliases: bool) -> Vec<&Symbol> {
        let tables = self.objects.iter().map(|object| &object.symbols[..]);
        if with_aliases { tables.flatten().collect() } else { tables.flat_map(distinct).collect() }
    }

    fn object_at(&self, address: u64) -> Option<&Object> {
        self.objects.iter().find(|object| object.range.contains(&address))
    }
}

fn distinct(symbols: &[Symbol]) -> impl Iterator<Item = &Symbol> {
    symbols.chunk_by(|left, right| left.address == right.address).map(|aliases| &aliases[0])
}

/// The symbol tables, and mvm's own debugging information for what was inlined.
pub(super) struct Resolver {
    symbols: Symbols,
    inlining: Option<addr2line::Loader>,
}

impl Resolver {
    /// Loaded once, however often the sampler is started.
    pub fn shared() -> MutexGuard<'static, Resolver> {
        static SHARED: LazyLock<Mutex<Resolver>> = LazyLock::new(|| Mutex::new(Resolver::load()));
        SHARED.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Loads on another thread, while the program runs. Without a thread, the first use loads.
    pub fn warm_up() {
        static STARTED: Once = Once::new();
        // The thread's own stack is small, and reading DWARF recurses as deep as the inlining goes.
        let load = || stacker::grow(2 << 20, || drop(Resolver::shared()));
        STARTED.call_once(|| drop(spawn_deaf(load)));
    }

    fn load() -> Resolver {
        let symbols = Symbols::load().unwrap_or_default();
        let resolver = Resolver { symbols, inlining: addr2line::Loader::new(objects::PROGRAM).ok() };
        // The first look-up in mvm's own code indexes all of it.
        resolver.inlined(Resolver::load as *const () as u64);
        resolver
    }

    /// The symbol that holds `address`, or `??` of its object. `None` if it is in no executable mapping.
    pub fn enclosing(&self, address: u64) -> Option<Procedure> {
        let object = self.symbols.object_at(address)?;
        let unknown = || Procedure { module: object.name.clone(), name: UNKNOWN.into() };
        Some(object.symbol_at(address).map_or_else(unknown, |symbol| symbol.procedure.clone()))
    }

    /// The innermost of mvm's own functions at `address`.
    pub fn inlined(&self, address: u64) -> Option<Procedure> {
        let program = self.symbols.object_at(address).filter(|object| object.is_program())?;
        // C holds no Rust, and its debugging information takes long to index.
        program.symbol_at(address).filter(|symbol| symbol.procedure.name.contains("::"))?;
        let mut frames = self.inlining.as_ref()?.find_frames(address.wrapping_sub(program.bias)).ok()?;
        std::iter::from_fn(|| frames.next().ok()?)
            .filter_map(|frame| Some(names::procedure(&frame.function?.raw_name().ok()?, &program.name)))
            .find(names::is_own)
    }

    /// `None` for a module whose code was all inlined.
    pub fn extent(&self, module: &str) -> Option<Extent> {
        self.symbols.modules.get(module).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name_at(address: u64) -> Option<(String, String)> {
        Resolver::shared().enclosing(address).map(|Procedure { module, name }| (module, name))
    }

    #[test]
    fn our_own_code_is_named_by_module() {
        let expected = ("mvm::sample::symbols::tests".into(), "mvm::sample::symbols::tests::name_at".into());
        assert_eq!(name_at(name_at as *const () as u64 + 1), Some(expected));
    }

    #[test]
    #[cfg(target_env = "gnu")]
    fn libc_is_named_down_to_the_variant_that_it_chose() {
        assert_eq!(name_at(libc::getpid as *const () as u64 + 1), Some(("libc.so.6".into(), "getpid".into())));
        assert_eq!(name_at(libc::strlen as *const () as u64 + 1), Some(("libc.so.6".into(), "strlen".into())));
    }

    #[test]
    fn code_that_no_symbol_covers_is_unknown_and_data_is_bogus() {
        // The vDSO's mapping begins with its ELF header.
        let vdso = Resolver::shared().extent("[vdso]").unwrap();
        assert_eq!(name_at(vdso.start), Some(("[vdso]".into(), UNKNOWN.into())));
        assert_eq!(name_at(&raw const vdso as u64), None);
    }
}
