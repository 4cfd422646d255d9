//! Globals, locks and transactions, in a folder that processes share, under one promise: nothing that the outside can
//! see runs ahead of the disk.
//!
//! | Layer | Modules |
//! |---|---|
//! | M's operations | `nodes`, `hot`, `transaction`, `locks`; `extract` reads files of nodes |
//! | Taking turns with other processes | `turns`, over the table in `shared`; `journal` |
//! | Names and values as bytes | `key`, `collation`, `datum` |
//! | An ordered map of bytes | `question`, `tree`, `cache`, `directory`, `block`, `bytes` |
//! | LMDB | `disk`, `folder` |
//!
//! The store never sees the VM. Whoever is about to show something or to wait calls `Store::pause` first.

mod block;
mod bytes;
mod cache;
mod collation;
mod datum;
mod directory;
mod disk;
pub mod extract;
mod folder;
mod hot;
mod journal;
mod key;
mod locks;
mod nodes;
mod question;
mod shared;
#[cfg(test)]
mod tests;
mod transaction;
mod tree;
mod turns;

use std::path::{Path, PathBuf};

use bytes::Buffer;
use disk::Disk;
use folder::Folder;
use hot::Hot;
use journal::Journal;
pub use key::Key;
use locks::Locks;
use shared::Shared;
use transaction::Transaction;
use tree::Tree;
use turns::Turns;

use crate::error::{Error, Result};

/// One process's handle on a store; a process has at most one for each folder. It touches nothing until it is used.
pub struct Store {
    folder: Folder,
    tree: Tree,
    hot: Hot,
    turns: Turns,
    /// `None` until the store or a lock is first used, and in a folder that cannot be written.
    shared: Option<Shared>,
    transaction: Transaction,
    journal: Journal,
    locks: Locks,
    /// Why the store can only be read.
    refusal: Option<Error>,
    /// Why it cannot be used any more.
    failure: Option<Error>,
    /// Room for an encoded value or an answer.
    room: Buffer,
    /// Kept for its allocation.
    spare: Buffer,
}

impl Store {
    pub fn new(folder: PathBuf) -> Store {
        Store {
            folder: Folder::new(folder),
            tree: Tree::new(),
            hot: Hot::new(),
            turns: Turns::default(),
            shared: None,
            transaction: Transaction::default(),
            journal: Journal::default(),
            locks: Locks::default(),
            refusal: None,
            failure: None,
            room: Buffer::default(),
            spare: Buffer::default(),
        }
    }

    /// The absolute path.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Keeps less in memory than it would: about `bytes` of changed nodes.
    pub fn limit_cache(&mut self, bytes: usize) {
        self.tree.limit(bytes);
    }

    /// Whether updates have been lost. Every operation then fails, `pause` included, and the process must end: going
    /// on would leave a hole in the order of its updates.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Rolls back an open transaction, commits, and frees the locks.
    pub fn close(&mut self) -> Result<()> {
        let rolled_back = if self.tlevel() > 0 { self.trollback(0) } else { Ok(()) };
        rolled_back.and(self.pause()).and(self.unlock_all())
    }

    /// Opens the store if it exists.
    fn open(&mut self) -> Result<bool> {
        if self.tree.disk().is_none() && self.folder.has_store()? {
            let (disk, refusal) = Disk::open(&self.folder)?;
            self.refusal = refusal;
            // A store that cannot be joined can still be read, and a write tries again.
            let _ = self.join();
            self.tree.attach(disk);
        }
        Ok(self.tree.disk().is_some())
    }

    /// Takes a seat among the store's processes, making its folder if need be.
    fn join(&mut self) -> Result<&mut Shared> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        }
        let shared = match self.shared.take() {
            Some(shared) => shared,
            None => self.folder.create().and_then(|()| Shared::join(&self.folder))?,
        };
        Ok(self.shared.insert(shared))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // Whoever wants to know of a failure calls `close` first.
        let _ = self.close();
    }
}
