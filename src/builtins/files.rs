//! `$ZPARSE` and `$ZSEARCH`. Both expand `$VARIABLE`, and give absolute paths without `.` or `..`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use bstr::ByteSlice;

use super::{int_or, keyword, or_empty};
use crate::error::{Code, Error, Result};
use crate::os::environment::{self, MAX_PATH};
use crate::value::{Digits, Value};

/// The parts of a path, any of which may be empty.
#[derive(Default)]
struct Parts {
    /// With its final slash.
    folder: Vec<u8>,
    name: Vec<u8>,
    /// With its dot.
    extension: Vec<u8>,
}

impl Parts {
    /// `None` if the path is too long to name a file.
    fn of(path: &Value) -> Option<Parts> {
        if path.is_empty() {
            return Some(Parts::default());
        }
        let mut folder =
            Some(environment::expand(path.text(&mut Digits::new()))).filter(|path| path.len() < MAX_PATH)?;
        if matches!(folder.rsplit(|&byte| byte == b'/').next(), Some(b"." | b"..")) {
            folder.push(b'/');
        }
        let mut name = folder.split_off(folder.rfind_byte(b'/').map_or(0, |slash| slash + 1));
        let extension = name.split_off(name.rfind_byte(b'.').filter(|&dot| dot > 0).unwrap_or(name.len()));
        Some(Parts { folder, name, extension })
    }

    /// With the empty parts taken from `defaults`.
    fn or(self, defaults: Parts) -> Parts {
        let or = |part: Vec<u8>, default| if part.is_empty() { default } else { part };
        Parts {
            folder: or(self.folder, defaults.folder),
            name: or(self.name, defaults.name),
            extension: or(self.extension, defaults.extension),
        }
    }

    /// Resolves the folder by its text alone: links are not followed.
    fn absolute(self) -> Option<Parts> {
        let start = if self.folder.starts_with(b"/") { PathBuf::new() } else { env::current_dir().ok()? };
        let start = start.as_os_str().as_bytes();
        let mut folder = Vec::with_capacity(start.len() + self.folder.len() + 1);
        for step in [start, &self.folder].into_iter().flat_map(|path| path.split(|&byte| byte == b'/')) {
            match step {
                b"" | b"." => {}
                b".." => folder.truncate(folder.rfind_byte(b'/').unwrap_or(0)),
                _ => folder.extend(b"/".iter().chain(step)),
            }
        }
        folder.push(b'/');
        Some(Parts { folder, ..self })
    }

    fn whole(&self) -> Vec<u8> {
        [&self.folder[..], &self.name, &self.extension].concat()
    }
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// A path that ends in a slash must be a folder.
fn exists(path: &[u8]) -> bool {
    rustix::fs::access(path, rustix::fs::Access::EXISTS).is_ok()
}

fn has_wildcard(path: &[u8]) -> bool {
    path.iter().any(|byte| matches!(byte, b'*' | b'?'))
}

/// `$ZPARSE(path[,field[,defaults[,more defaults[,kind]]]])`: "" if the folder does not exist.
pub(super) fn zparse(arguments: &[&Value]) -> Result<Value> {
    let [field, defaults, more_defaults, kind] = [1, 2, 3, 4].map(|index| or_empty(arguments, index));
    let wanted = keyword(&field, &["DEVICE", "DIRECTORY", "NAME", "NODE", "TYPE", "VERSION"]);
    if wanted.is_none() && !field.is_empty() {
        return Err(Error::new(Code::ZPARSFLDBAD, format!("$ZPARSE gives DIRECTORY, NAME or TYPE, not {field:?}")));
    }
    let check = keyword(&kind, &["SYNTAX_ONLY", "NO_CONCEAL"]);
    if check.is_none() && !kind.is_empty() {
        return Err(Error::new(Code::ZPARSETYPE, format!("$ZPARSE takes SYNTAX_ONLY or NO_CONCEAL, not {kind:?}")));
    }
    let parsed = || {
        let parts = Parts::of(arguments[0])?.or(Parts::of(&defaults)?).or(Parts::of(&more_defaults)?).absolute()?;
        (check == Some("SYNTAX_ONLY") || has_wildcard(&parts.folder) || exists(&parts.folder)).then_some(parts)
    };
    let parts = parsed().unwrap_or_default();
    Ok(Value::from_bytes(&match wanted {
        Some("DIRECTORY") => parts.folder,
        Some("NAME") => parts.name,
        Some("TYPE") => parts.extension,
        _ => parts.whole(),
    }))
}

/// A search that has not yet given its final "".
struct Search {
    pattern: Value,
    found: std::vec::IntoIter<Vec<u8>>,
}

thread_local! {
    static STREAMS: RefCell<BTreeMap<u8, Search>> = const { RefCell::new(BTreeMap::new()) };
}

/// The entries of `folder` that one step of a pattern matches. Only `*` and `?` are wild.
fn matching_entries(folder: &Path, step: &[u8]) -> Vec<PathBuf> {
    if !has_wildcard(step) {
        return vec![folder.join(as_path(step))];
    }
    // A character for each byte, since glob takes only UTF-8 and a name need not be.
    let widen = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
    let mut step = step.replace("[", "[[]");
    step.dedup_by(|left, right| (*left, *right) == (b'*', b'*'));
    let (Ok(pattern), Ok(entries)) = (glob::Pattern::new(&widen(&step)), fs::read_dir(folder)) else {
        return Vec::new();
    };
    let matching = entries.flatten().filter(|entry| pattern.matches(&widen(entry.file_name().as_bytes())));
    matching.map(|entry| entry.path()).collect()
}

/// The paths that match, whether or not they exist, in the order of their bytes.
fn matching_paths(pattern: &Value) -> Option<Vec<Vec<u8>>> {
    let pattern = Parts::of(pattern).filter(|_| !pattern.is_empty())?.absolute()?.whole();
    let steps = pattern.split_str("/").filter(|step| !step.is_empty());
    let paths = steps.fold(vec![PathBuf::from("/")], |folders, step| {
        folders.iter().flat_map(|folder| matching_entries(folder, step)).collect()
    });
    let mut paths: Vec<_> = paths.into_iter().map(|path| path.into_os_string().into_vec()).collect();
    paths.sort_unstable();
    Some(paths)
}

/// `$ZSEARCH(pattern[,stream])`: the next path, or "" after the last. Another pattern starts the stream afresh.
pub(super) fn zsearch(arguments: &[&Value]) -> Result<Value> {
    let (pattern, stream) = (arguments[0], int_or(arguments, 1, 0)?);
    let Ok(stream) = u8::try_from(stream) else {
        return Err(Error::new(Code::ZSRCHSTRMCT, format!("$ZSEARCH has the streams 0 to 255, not {stream}")));
    };
    STREAMS.with_borrow_mut(|streams| {
        let mut search = streams.remove(&stream).filter(|search| search.pattern == *pattern).unwrap_or_else(|| {
            Search { pattern: pattern.clone(), found: matching_paths(pattern).unwrap_or_default().into_iter() }
        });
        let Some(path) = search.found.find(|path| exists(path)) else { return Ok(Value::EMPTY) };
        streams.insert(stream, search);
        Ok(Value::from_bytes(&path))
    })
}
