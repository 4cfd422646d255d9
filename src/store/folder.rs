//! The store's folder: which files it holds, and what is said when it cannot be used.

use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use rustix::fs::FallocateFlags;

use crate::error::{Code, Error, Result};

/// LMDB's data. It appears whole, by a rename, so the store exists exactly when this file does.
pub const DATA: &str = "data.mdb";
/// The data file while it is being made.
pub const DRAFT: &str = "data.new";
/// LMDB's table of readers.
const READERS: &str = "lock.mdb";
/// The table that processes share. Like the readers', it holds nothing that outlives them.
pub const SHARED: &str = "shared";

/// The mode of every file, as heed gives it to LMDB's own.
pub const PRIVATE: u32 = 0o600;

#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    /// Remembers the absolute path, since the program may change its directory.
    pub fn new(path: PathBuf) -> Folder {
        Folder(std::path::absolute(&path).unwrap_or(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Whether the store exists. It is an error if something else is in its place.
    pub fn has_store(&self) -> Result<bool> {
        let entries = match fs::read_dir(&self.0) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(false),
            Err(cause) if cause.kind() == ErrorKind::NotADirectory => {
                return Err(self.not_a_store("it is not a folder"));
            }
            entries => entries.map_err(|cause| self.failure("open", cause))?,
        };
        let names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let is_foreign =
            |name: &&std::ffi::OsString| !name.as_encoded_bytes().starts_with(b".") && *name != "lost+found";
        match names.iter().find(is_foreign) {
            _ if has(DATA) => Ok(true),
            // Another process may be making the store while the folder is listed.
            Some(name) if !self.file(SHARED).is_file() => {
                Err(self.not_a_store(format_args!("it holds other files, such as {}", name.display())))
            }
            _ => Ok(false),
        }
    }

    pub fn create(&self) -> Result<()> {
        fs::create_dir_all(&self.0).map_err(|cause| self.failure("create", cause))
    }

    /// LMDB makes its table of readers a sparse file and maps it, which on a full disk would be a SIGBUS.
    pub fn reserve_readers(&self) -> Result<()> {
        let path = self.file(READERS);
        if path.metadata().is_ok_and(|readers| readers.len() > 0) {
            return Ok(());
        }
        let readers = fs::File::options().append(true).create(true).mode(PRIVATE).open(path);
        match readers.and_then(|file| Ok(rustix::fs::fallocate(file, FallocateFlags::KEEP_SIZE, 0, 1 << 14)?)) {
            Err(cause) if cause.kind() == ErrorKind::StorageFull => Err(self.failure("open", cause)),
            // Any other trouble, LMDB meets for itself.
            _ => Ok(()),
        }
    }

    /// Makes the folder's entries durable, and its own entry in its parent.
    pub fn sync(&self) -> io::Result<()> {
        fs::File::open(&self.0)?.sync_all()?;
        // A parent that may be entered but not read cannot be synced, and was not made just now.
        self.0.parent().and_then(|parent| fs::File::open(parent).ok()).map_or(Ok(()), |parent| parent.sync_all())
    }

    pub fn not_a_store(&self, why: impl fmt::Display) -> Error {
        Error::new(Code::DBNOTGDS, format!("{self} is not an mvm store: {why}; name another folder with --db"))
    }

    pub fn damaged(&self, how: impl fmt::Display) -> Error {
        Error::new(Code::DBFILERR, format!("the store {self} is damaged: {how}; restore it from a copy"))
    }

    /// The system refused to `verb` the store.
    pub fn failure(&self, verb: &str, cause: impl Into<io::Error>) -> Error {
        let cause = cause.into();
        let code = match cause.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Code::DBRDONLY,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => Code::GBLOFLOW,
            _ => Code::DBFILERR,
        };
        Error::new(code, format!("cannot {verb} the store {self}: {cause}"))
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.display().fmt(f)
    }
}
