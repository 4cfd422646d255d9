//! Where routines are found, and what their files are called.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{self, Path, PathBuf};

use indexmap::IndexSet;

use super::MAX_NAME;
use crate::os::environment;

/// The folders to search, in order. Each is absolute, so `SET $ZDIRECTORY` does not move it, and appears once.
#[derive(Clone, Debug)]
pub struct RoutinePath {
    folders: Vec<PathBuf>,
}

impl RoutinePath {
    /// `folders`, then the source folders of `gtmroutines`, then the current folder.
    pub fn new(folders: impl IntoIterator<Item = PathBuf>) -> RoutinePath {
        let inherited = source_folders(&env::var_os("gtmroutines").unwrap_or_default().to_string_lossy());
        RoutinePath::exactly(folders.into_iter().chain(inherited).chain([PathBuf::from(".")]))
    }

    /// The path after `SET $ZROUTINES=text`. As in GT.M, an empty text means the current folder.
    pub fn from_zroutines(text: &str) -> RoutinePath {
        RoutinePath::exactly(source_folders(if text.trim().is_empty() { "." } else { text }))
    }

    fn exactly(folders: impl IntoIterator<Item = PathBuf>) -> RoutinePath {
        // Joining to "." gives a meaning to "", which is the parent of a bare file name.
        let absolute = folders.into_iter().filter_map(|folder| path::absolute(Path::new(".").join(folder)).ok());
        let distinct: IndexSet<PathBuf> = absolute.map(|folder| folder.components().collect()).collect();
        RoutinePath { folders: distinct.into_iter().collect() }
    }

    pub fn find(&self, routine: &str) -> Option<PathBuf> {
        if routine.contains('/') {
            return None;
        }
        let underscored = routine.starts_with('%').then(|| file_stem(routine) + ".m");
        let files: Vec<String> = underscored.into_iter().chain([format!("{routine}.m")]).collect();
        self.folders.iter().flat_map(|folder| files.iter().map(|file| folder.join(file))).find(|file| file.is_file())
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// `$ZROUTINES`, in the shape `objects(source source)` that programs split. mvm writes no objects.
    pub fn zroutines(&self) -> String {
        let sources: Vec<_> = self.folders.iter().map(|folder| folder.to_string_lossy()).collect();
        format!(".({})", sources.join(" "))
    }
}

/// The source folders in GT.M's syntax: `folder`, `objects(source source)` or `library.so`, parted by blanks.
fn source_folders(text: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (entry, after) = rest.split_at(rest.find([' ', '(']).unwrap_or(rest.len()));
        if let Some(list) = after.strip_prefix('(') {
            let (sources, after) = list.split_once(')').unwrap_or((list, ""));
            folders.extend(listed_folders(sources));
            rest = after.trim_start();
        } else {
            // A final `*` asks GT.M to relink what changes there.
            folders.extend((!entry.ends_with(".so")).then(|| expand(entry.trim_end_matches('*'))));
            rest = after.trim_start();
        }
    }
    folders
}

/// The syntax cannot quote, so words are joined where that names a folder: `SET $ZROUTINES=$ZROUTINES` loses none.
fn listed_folders(list: &str) -> Vec<PathBuf> {
    const MOST_WORDS: usize = 16;
    let words: Vec<&str> = list.split(' ').collect();
    let mut folders = Vec::new();
    let mut rest = &words[..];
    while !rest.is_empty() {
        let joined = |count: usize| expand(rest[..count].join(" ").trim_end());
        let count = (2..=rest.len().min(MOST_WORDS)).rfind(|&count| joined(count).is_dir()).unwrap_or(1);
        folders.extend((!rest[0].is_empty()).then(|| joined(count)));
        rest = &rest[count..];
    }
    folders
}

/// The folder with its variables replaced, as in `$gtm_dist/plugin`.
fn expand(folder: &str) -> PathBuf {
    OsString::from_vec(environment::expand(folder.as_bytes())).into()
}

/// What a routine's files are called, before their extension: `%X` is `_X`.
pub fn file_stem(routine: &str) -> String {
    routine.replacen('%', "_", 1)
}

/// The routine that a file holds: `_X.m` holds `%X`. What cannot be in a name is left out, so `My Test.m` holds
/// `MyTest`, and M code can always name the routine, as in `$TEXT(@$ZPOSITION)`.
pub fn routine_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut name: String = stem.chars().filter(char::is_ascii_alphanumeric).collect();
    if stem.starts_with(['_', '%']) {
        name.insert(0, '%');
    } else if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name.insert(0, 'm');
    }
    name.truncate(MAX_NAME);
    name
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_source_folders_are_taken_from_gtm_syntax() {
        let path = RoutinePath::from_zroutines(" /o*(/a  /b/) /lib/util.so /c* /o2() /a");
        assert_eq!(path.folders(), ["/a", "/b", "/c"].map(PathBuf::from));
        assert_eq!(path.zroutines(), ".(/a /b /c)");
    }

    #[test]
    fn a_folder_with_a_blank_survives_zroutines_and_finds_both_percent_spellings() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("my code");
        fs::create_dir(&folder).unwrap();
        for file in ["_a.m", "%b.m", "c.m"] {
            fs::write(folder.join(file), "").unwrap();
        }
        let path = RoutinePath::from_zroutines(&RoutinePath::new([folder.clone()]).zroutines());
        assert_eq!(path.find("%a"), Some(folder.join("_a.m")));
        assert_eq!(path.find("%b"), Some(folder.join("%b.m")));
        assert_eq!(path.find("c"), Some(folder.join("c.m")));
        assert_eq!(path.find("d"), None);
    }

    #[test]
    fn any_file_name_gives_a_routine_name() {
        for (file, name) in [("a/_ut.m", "%ut"), ("My Test.M", "MyTest"), ("01-first.m", "m01first"), ("é", "m")] {
            assert_eq!(routine_name(Path::new(file)), name);
        }
    }
}
