//! From a linker's symbol to a procedure's name and its module.

use crate::profile::samples::Procedure;

/// C libraries that are linked into mvm, by the prefixes of their symbols.
const LINKED_LIBRARIES: [(&str, &str); 3] = [("mdb_", "lmdb"), ("mi_", "mimalloc"), ("_mi_", "mimalloc")];

/// `object` names the module of a symbol that does not name its own.
pub fn procedure(symbol: &str, object: &str) -> Procedure {
    let Ok(demangled) = rustc_demangle::try_demangle(symbol) else {
        let library = LINKED_LIBRARIES.iter().find(|(prefix, _)| symbol.starts_with(prefix));
        return Procedure { module: library.map_or(object, |(_, name)| name).into(), name: symbol.into() };
    };
    let name = without_generics(&format!("{demangled:#}"));
    Procedure { module: module(&name).unwrap_or(object).into(), name }
}

pub fn is_own(procedure: &Procedure) -> bool {
    procedure.module.split("::").next() == Some(env!("CARGO_PKG_NAME"))
}

/// Drops every list of generic arguments, so that a generic's instances share a name. The brackets of `<T as Trait>`
/// and `<impl T>` stay.
fn without_generics(name: &str) -> String {
    let mut kept = String::with_capacity(name.len());
    let mut depth = 0_usize;
    for (at, character) in name.char_indices() {
        let follows_name = || kept.ends_with(|last: char| last.is_alphanumeric() || last == '_' || last == ':');
        match character {
            '<' if depth > 0 => depth += 1,
            '<' if follows_name() && !name[at..].starts_with("<impl ") => {
                kept.truncate(kept.trim_end_matches(':').len());
                depth = 1;
            }
            '>' if depth > 0 && !name[..at].ends_with('-') => depth -= 1,
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    kept
}

/// For `<T as Trait>::f` it is the module of `T`, or of the trait if `T` is a primitive or a parameter.
fn module(name: &str) -> Option<&str> {
    let Some(qualified) = name.strip_prefix('<') else { return parent_module(name) };
    let mut paths = qualified.split(|character: char| !character.is_alphanumeric() && !"_:".contains(character));
    paths.find_map(parent_module).or(Some("core"))
}

/// A path without its item: it ends before the first type, `impl` or closure's function, or else its last name.
fn parent_module(path: &str) -> Option<&str> {
    let path = path.split("::{").next()?;
    let (parent, _) = path.rsplit_once("::")?;
    let names = parent.split("::").take_while(|name| name.trim_start_matches('_').starts_with(char::is_lowercase));
    let length = names.map(|name| name.len() + "::".len()).sum::<usize>().checked_sub("::".len())?;
    Some(&path[..length])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rust_name_gives_its_module() {
        for (name, expected) in [
            ("mvm::vm::run", "mvm::vm"),
            ("mvm::vm::Machine::run::{{closure}}", "mvm::vm"),
            ("mvm::vm::run::{closure#0}", "mvm::vm"),
            ("mvm::value::number::<impl mvm::value::repr::Value>::to_int", "mvm::value::number"),
            ("<mvm::value::repr::Value as core::ops::drop::Drop>::drop", "mvm::value::repr"),
            ("<&mut alloc::string::String>::push", "alloc::string"),
            ("<[T] as core::fmt::Debug>::fmt", "core::fmt"),
            ("<str>::trim", "core"),
        ] {
            assert_eq!(module(name), Some(expected), "{name}");
        }
    }

    #[test]
    fn instances_of_a_generic_share_a_name() {
        for (name, expected) in [
            ("core::ptr::drop_in_place<alloc::vec::Vec<[u8; 4]>>", "core::ptr::drop_in_place"),
            ("mvm::vm::run::<fn() -> u8>::{closure#0}", "mvm::vm::run::{closure#0}"),
            ("<a::B<T> as c::D<U>>::f", "<a::B as c::D>::f"),
            ("a::<impl b::C<T>>::f", "a::<impl b::C>::f"),
        ] {
            assert_eq!(without_generics(name), expected);
        }
    }

    #[test]
    fn symbols_are_demangled_and_c_libraries_have_their_own_modules() {
        for (symbol, module, name) in [
            ("_ZN3mvm2vm3run17h0123456789abcdefE", "mvm::vm", "mvm::vm::run"),
            ("_RNvNtCs1234_3mvm2vm3run", "mvm::vm", "mvm::vm::run"),
            ("mdb_node_search", "lmdb", "mdb_node_search"),
            ("_mi_malloc_generic", "mimalloc", "_mi_malloc_generic"),
            ("write", "libc.so.6", "write"),
        ] {
            assert_eq!(procedure(symbol, "libc.so.6"), Procedure { module: module.into(), name: name.into() });
        }
    }
}
