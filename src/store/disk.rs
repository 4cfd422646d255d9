//! The LMDB environment: blocks by their upper bounds, and the format's version. Every commit is synced.
//!
//! A `Disk` stands at one version, which it can read only while it holds a snapshot or is writing. A snapshot keeps
//! later commits from reusing old pages, so it is let go before a wait, and soon after it is out of date.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use heed::types::Bytes;
use heed::{CommitOrAbort, Env, EnvFlags, EnvOpenOptions, MdbError, RoTxn, RwTxn, WithoutTls};

use super::block::{Block, CAPACITY};
use super::folder::{DATA, DRAFT, Folder, PRIVATE};
use super::shared::MOST_PROCESSES;
use crate::error::{Code, Error, Result};

/// The upper bound of the last block, which always exists. It is above every key.
pub const LAST_BOUND: &[u8] = b"\xff";
/// Above every bound, so that no search for a block finds it.
const FORMAT_KEY: &[u8] = b"\xffmvm store format";
/// Likewise. It is deleted as soon as it is put.
const SCRATCH_KEY: &[u8] = b"\xffmvm scratch";
const FORMAT: u32 = 1;
/// LMDB cannot grow its map inside a transaction, so it gets all that it could need. That costs only addresses.
const LARGEST_MAP: usize = 1 << 40;
const SMALLEST_MAP: usize = 1 << 24;

/// A block's upper bound and its bytes.
pub type Entry<'a> = (&'a [u8], &'a [u8]);

type Blocks = heed::Database<'static, Bytes, Bytes>;

/// What a write transaction has been given so far.
#[derive(Clone, Copy, Default)]
pub struct Written {
    pub entries: usize,
    /// The bytes of blocks of over a page. LMDB bounds the count of its unwritten entries, but not their size.
    pub oversize: usize,
}

pub struct Disk {
    /// Borrows from `env`, and so is declared, and dropped, before it.
    writing: Option<RwTxn<'static>>,
    reading: Option<RoTxn<'static, WithoutTls>>,
    env: Box<Env<WithoutTls>>,
    blocks: Blocks,
    file: File,
    folder: Folder,
    /// The LMDB transaction whose result this process sees.
    version: usize,
    written: Written,
}

impl Disk {
    /// Makes an empty store. The caller holds the lease.
    pub fn create(folder: &Folder) -> Result<()> {
        let draft = folder.file(DRAFT);
        let create = || -> heed::Result<()> {
            File::options().write(true).create(true).truncate(true).mode(PRIVATE).open(&draft)?;
            let env = open_env(&draft, EnvFlags::NO_SUB_DIR | EnvFlags::NO_LOCK)?;
            let (blocks, mut txn) = (open_blocks(&env)?, env.write_txn()?);
            blocks.put(&mut txn, FORMAT_KEY, FORMAT.to_string().as_bytes())?;
            put(blocks, &mut txn, &Block::empty(b"", LAST_BOUND))?;
            txn.commit()?;
            fs::rename(&draft, folder.file(DATA))?;
            Ok(folder.sync()?)
        };
        create().map_err(|cause| explain(folder, "create", cause))
    }

    /// Opens a store that exists. If it may not be written, the reason comes with it.
    pub fn open(folder: &Folder) -> Result<(Disk, Option<Error>)> {
        let failed = |cause| explain(folder, "open", cause);
        if fs::metadata(folder.file(DATA)).is_ok_and(|data| data.len() == 0) {
            return Err(folder.damaged(format_args!("{DATA} is cut off")));
        }
        folder.reserve_readers()?;
        tune_malloc();
        let (env, refusal) = match open_env(folder.path(), EnvFlags::empty()) {
            Err(heed::Error::Io(cause))
                if matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) =>
            {
                let env = open_env(folder.path(), EnvFlags::READ_ONLY | EnvFlags::NO_LOCK);
                (env.map_err(failed)?, Some(folder.failure("write to", cause)))
            }
            env => (env.map_err(failed)?, None),
        };
        let file = env.try_clone_inner_file().map_err(failed)?;
        let needed = pages_in_use(&env) * page_size(&env);
        let data = file.metadata().map_err(|cause| failed(cause.into()))?;
        // Reading a page past the end of the file would be a SIGBUS.
        if data.len() < needed as u64 {
            return Err(folder.damaged(format_args!("{DATA} is cut off at {} of {needed} bytes", data.len())));
        }
        close_on_exec(&file, &data);
        env.clear_stale_readers().map_err(failed)?;
        let (blocks, env, folder) = (open_blocks(&env).map_err(failed)?, Box::new(env), folder.clone());
        let disk =
            Disk { writing: None, reading: None, env, blocks, file, folder, version: 0, written: Written::default() };
        disk.check_format()?;
        Ok((disk, refusal))
    }

    fn check_format(&self) -> Result<()> {
        let txn = self.snapshot()?;
        let format = self.blocks.get(&txn, FORMAT_KEY).map_err(|cause| explain(&self.folder, "read", cause))?;
        match format.and_then(|text| str::from_utf8(text).ok()?.parse().ok()) {
            Some(FORMAT) => Ok(()),
            Some(format) => Err(Error::new(
                Code::BADDBVER,
                format!("the store {} has format {format}, and this mvm knows only {FORMAT}: upgrade mvm", self.folder),
            )),
            None => Err(self.folder.not_a_store("it is another program's LMDB database")),
        }
    }

    fn snapshot(&self) -> Result<RoTxn<'static, WithoutTls>> {
        Env::clone(&self.env).static_read_txn().map_err(|cause| explain(&self.folder, "read", cause))
    }

    pub fn version(&self) -> usize {
        self.version
    }

    /// Whether it holds a snapshot of the newest commit.
    pub fn is_fresh(&self) -> bool {
        self.reading.is_some() && self.env.info().last_txn_id == self.version
    }

    /// Moves to the newest commit, and takes a snapshot.
    pub fn refresh(&mut self) -> Result<()> {
        self.let_go();
        self.version = self.reading.insert(self.snapshot()?).id();
        Ok(())
    }

    pub fn let_go(&mut self) {
        self.reading = None;
    }

    pub fn block_covering(&self, key: &[u8]) -> Result<Entry<'_>> {
        let entry = self.blocks.get_greater_than(self.txn(), key);
        let entry = entry.map_err(|cause| explain(&self.folder, "read", cause))?;
        entry.filter(|entry| entry.0 <= LAST_BOUND).ok_or_else(|| self.unreadable())
    }

    pub fn block_ending_at(&self, upper: &[u8]) -> Result<Entry<'_>> {
        let entry = self.blocks.get_greater_than_or_equal_to(self.txn(), upper);
        let entry = entry.map_err(|cause| explain(&self.folder, "read", cause))?;
        entry.filter(|entry| entry.0 == upper).ok_or_else(|| self.unreadable())
    }

    pub fn unreadable(&self) -> Error {
        self.folder.damaged("a block is unreadable")
    }

    fn txn(&self) -> &RoTxn<'_> {
        self.writing.as_deref().or(self.reading.as_ref()).expect("a read is prepared with a snapshot or the lease")
    }

    /// Moves to the newest commit, and begins the next. The caller holds the lease, so LMDB does not wait.
    pub fn begin(&mut self) -> Result<()> {
        self.let_go();
        let txn = self.env.write_txn().map_err(|cause| explain(&self.folder, "write to", cause))?;
        self.version = txn.id() - 1;
        // SAFETY: the transaction borrows the boxed environment, which never moves, is never replaced, and is dropped
        // after it. The transaction never leaves `self`.
        self.writing = Some(unsafe { std::mem::transmute::<RwTxn<'_>, RwTxn<'static>>(txn) });
        Ok(())
    }

    pub fn written(&self) -> Written {
        self.written
    }

    /// Deletes the blocks with the upper bounds `dropped`, then stores `changed`.
    pub fn write(&mut self, mut dropped: impl Iterator<Item = Box<[u8]>>, changed: &Block) -> Result<()> {
        let txn = self.writing.as_mut().expect("blocks change only under the lease");
        let deleted = dropped.try_for_each(|upper| {
            self.written.entries += delete(self.blocks, txn, &upper)?;
            Ok(())
        });
        let stored = deleted.and_then(|()| {
            self.written.entries += 1;
            self.written.oversize += if changed.size() > CAPACITY { changed.size() } else { 0 };
            put(self.blocks, txn, changed)
        });
        stored.map_err(|cause| self.explain_write(cause))
    }

    pub fn commit(&mut self) -> Result<()> {
        let Some(txn) = self.writing.take() else { return Ok(()) };
        let (written, version) = (std::mem::take(&mut self.written), txn.id());
        let committed = self.extend_file(&txn, written).and_then(|()| txn.commit());
        committed.map_err(|cause| self.explain_write(cause))?;
        self.version = version;
        self.trim_file();
        Ok(())
    }

    /// A block that was spilled many times was allowed for each time. If this fails, the file only looks larger.
    fn trim_file(&self) {
        let needed = (pages_in_use(&self.env) * page_size(&self.env)) as u64;
        if self.file.metadata().is_ok_and(|data| data.len() > needed + needed / 4 + (16 << 20)) {
            let _ = self.file.set_len(needed);
        }
    }

    /// LMDB never writes a page that it took and freed in one transaction, so a sound file may end before its last
    /// page. Made long enough beforehand for all that a commit can take, a file is short only if it was cut off.
    fn extend_file(&self, txn: &RwTxn, written: Written) -> heed::Result<()> {
        let (page, in_use) = (page_size(&self.env), pages_in_use(&self.env));
        let (before, after) = (self.env.unnamed_database_stat(), self.blocks.stat(txn)?);
        let tree = before.branch_pages + before.leaf_pages + after.branch_pages + after.leaf_pages;
        let paths = 2 * written.entries * (1 + before.depth.max(after.depth) as usize);
        let blocks = written.entries + 2 * written.oversize / page;
        let free_list = (in_use + blocks) / 64 + 16;
        let needed = ((in_use + blocks + tree.min(paths) + free_list) * page) as u64;
        if self.file.metadata()?.len() < needed {
            self.file.set_len(needed)?;
        }
        Ok(())
    }

    pub fn abort(&mut self) {
        (self.writing, self.written) = (None, Written::default());
    }

    /// Frees the reader slots of dead processes, which would keep every later version's pages from being reused.
    pub fn clear_dead_readers(&self) {
        // If it fails, the file only grows more than it had to.
        let _ = self.env.clear_stale_readers();
    }

    /// LMDB reports the short write that fills a disk as EIO.
    fn explain_write(&self, cause: heed::Error) -> Error {
        let is_full = || rustix::fs::fstatvfs(&self.file).is_ok_and(|disk| disk.f_bavail * disk.f_frsize < 1 << 20);
        match cause {
            heed::Error::Io(cause) if cause.raw_os_error() == Some(libc::EIO) && is_full() => {
                self.folder.failure("write to", io::Error::from_raw_os_error(libc::ENOSPC))
            }
            cause => explain(&self.folder, "write to", cause),
        }
    }
}

/// Deletes an entry, and says how many were written to do so.
///
/// LMDB keeps each page that this takes out of its tree in memory, for the next allocation (`mdb_page_loose`), and
/// cannot spill it. Enough of them would fail the transaction with MDB_TXN_FULL, so a scratch entry uses each one up.
fn delete(blocks: Blocks, txn: &mut RwTxn, upper: &[u8]) -> heed::Result<usize> {
    let before = blocks.stat(txn)?;
    blocks.delete(txn, upper)?;
    let after = blocks.stat(txn)?;
    let loosened = (before.leaf_pages + before.branch_pages).saturating_sub(after.leaf_pages + after.branch_pages);
    for _ in 0..loosened {
        // A value of over half a page gets a page of its own.
        blocks.put(txn, SCRATCH_KEY, &vec![0; before.page_size as usize * 3 / 4])?;
        blocks.delete(txn, SCRATCH_KEY)?;
    }
    Ok(1 + 2 * loosened)
}

/// LMDB takes its pages from `malloc`, which would grow and shrink the heap by a system call for every few.
fn tune_malloc() {
    #[cfg(target_env = "gnu")]
    for (setting, bytes) in
        [(libc::M_TOP_PAD, 1 << 20), (libc::M_TRIM_THRESHOLD, 8 << 20), (libc::M_MMAP_THRESHOLD, 2 << 20)]
    {
        // SAFETY: it only changes a setting, under malloc's own lock.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

/// Halves the map for as long as the process's limit on addresses refuses it.
fn open_env(path: &Path, flags: EnvFlags) -> heed::Result<Env<WithoutTls>> {
    let mut options = EnvOpenOptions::new().read_txn_without_tls();
    options.max_readers(2 * MOST_PROCESSES as u32);
    let mut size = LARGEST_MAP;
    loop {
        // SAFETY: the files change only through LMDB, under its locks. NO_LOCK is given only for a draft that no other
        // process opens, and for a folder in which its owner cannot write.
        match unsafe { options.map_size(size).flags(flags).open(path) } {
            Err(heed::Error::Io(cause))
                if size > SMALLEST_MAP && matches!(cause.kind(), ErrorKind::OutOfMemory | ErrorKind::InvalidInput) =>
            {
                size /= 2;
            }
            env => return env,
        }
    }
}

fn open_blocks(env: &Env<WithoutTls>) -> heed::Result<Blocks> {
    let opened = env.open_databases_and_commit(env.read_txn()?, |opener, txn| {
        heed::Result::Ok(opener.open_database(txn, None)?.map_or(CommitOrAbort::Abort(()), CommitOrAbort::Commit))
    })?;
    opened.commit().ok_or(MdbError::Invalid.into())
}

fn put(blocks: Blocks, txn: &mut RwTxn, block: &Block) -> heed::Result<()> {
    blocks.put_reserved(txn, block.upper().bytes(), block.size(), |space| block.write(space))
}

fn page_size(env: &Env<WithoutTls>) -> usize {
    env.unnamed_database_stat().page_size as usize
}

fn pages_in_use(env: &Env<WithoutTls>) -> usize {
    env.info().last_page_number + 1
}

/// LMDB leaves its descriptor of the data file open across `exec`, and heed gives only a copy of it. The original was
/// opened just before, so it is among the lower numbers.
fn close_on_exec(copy: &File, data: &fs::Metadata) {
    for descriptor in 0..copy.as_raw_fd() {
        // SAFETY: `stat` is plain data for `fstat` to fill, and both calls merely fail on a closed descriptor.
        unsafe {
            let mut stat: libc::stat = std::mem::zeroed();
            if libc::fstat(descriptor, &mut stat) == 0 && (stat.st_dev, stat.st_ino) == (data.dev(), data.ino()) {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
        }
    }
}

fn explain(folder: &Folder, verb: &str, cause: heed::Error) -> Error {
    match cause {
        heed::Error::Io(cause) => folder.failure(verb, cause),
        heed::Error::Mdb(MdbError::Invalid | MdbError::VersionMismatch) => {
            folder.not_a_store(format_args!("{DATA} is another kind of file, or is cut off"))
        }
        heed::Error::Mdb(MdbError::Corrupted | MdbError::PageNotFound) => folder.damaged(cause),
        heed::Error::Mdb(MdbError::MapFull | MdbError::MapResized) => {
            Error::new(Code::GBLOFLOW, format!("the store {folder} has outgrown the addresses that mvm may map"))
        }
        cause => folder.failure(verb, io::Error::other(cause.to_string())),
    }
}
