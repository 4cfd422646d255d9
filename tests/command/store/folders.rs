//! What is, and is not, in the store's folder.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use heed::types::Bytes;
use heed::{CommitOrAbort, EnvOpenOptions};

use super::{assert_refused, dump, limited, start};
use crate::{Ran, Sandbox};

const SET: &[&str] = &["run", "-x", "set ^a=2"];

/// Puts one entry straight into LMDB.
fn put_entry(sandbox: &Sandbox, key: &[u8], value: &[u8]) {
    fs::create_dir_all(sandbox.path(".mvm")).unwrap();
    // SAFETY: no other process has the environment open.
    let env = unsafe { EnvOpenOptions::new().open(sandbox.path(".mvm")) }.unwrap();
    let put = env.create_databases_and_commit(env.write_txn().unwrap(), |opener, txn| {
        opener.create_database::<Bytes, Bytes>(txn, None)?.put(txn, key, value)?;
        heed::Result::Ok(CommitOrAbort::<(), ()>::Commit(()))
    });
    put.unwrap();
}

#[test]
fn reading_creates_nothing_and_sees_the_store_once_it_exists() {
    let sandbox = Sandbox::new();
    let mut reader = start(&sandbox, r#"kill ^a write $data(^a),$order(^a("")),! for  quit:$data(^a)"#);
    reader.expect("0");
    assert_eq!(dump(&sandbox), "");
    assert!(!sandbox.path(".mvm").exists());
    sandbox.xecute("set ^a=1");
    reader.finish();
}

#[test]
fn a_folder_that_is_not_a_store_is_left_alone() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path(".mvm")).unwrap();
    sandbox.write(".mvm/notes.txt", "mine");
    assert_refused(sandbox.command(SET), 1, "it holds other files, such as notes.txt");
    assert_refused(sandbox.command(&["run", "-x", "lock ^a"]), 1, "is not an mvm store");
    assert_refused(sandbox.command(&["dump", "--db", ".mvm/notes.txt"]), 2, "it is not a folder");
    assert_eq!(fs::read_dir(sandbox.path(".mvm")).unwrap().count(), 1);
    sandbox.write(".mvm/data.mdb", "not LMDB".repeat(2000));
    assert_refused(sandbox.command(SET), 1, "data.mdb is another kind of file");
}

#[test]
fn another_programs_database_and_a_newer_format_are_refused() {
    let (foreign, newer) = (Sandbox::new(), Sandbox::new());
    put_entry(&foreign, b"key", b"value");
    assert_refused(foreign.command(SET), 1, "another program's LMDB database");
    newer.xecute("set ^a=1");
    put_entry(&newer, b"\xffmvm store format", b"2");
    assert_refused(newer.command(SET), 1, "has format 2");
    assert_refused(newer.command(&["dump"]), 2, "upgrade mvm");
}

#[test]
fn a_cut_off_file_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.xecute("for i=1:1:1000 set ^a(i)=$justify(i,1000)");
    for length in [500_000, 8192, 100, 0] {
        File::options().write(true).open(sandbox.path(".mvm/data.mdb")).unwrap().set_len(length).unwrap();
        assert_refused(sandbox.command(&["dump"]), 2, "cut off");
        assert_refused(sandbox.command(SET), 1, "cut off");
    }
}

#[test]
fn a_read_only_store_can_be_read() {
    let sandbox = Sandbox::new();
    sandbox.xecute("set ^a=1");
    let set_mode = |name, mode| fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
    [".mvm/data.mdb", ".mvm/lock.mdb", ".mvm/shared"].into_iter().for_each(|name| set_mode(name, 0o444));
    [".", ".mvm"].into_iter().for_each(|name| set_mode(name, 0o555));
    let without_privilege = |arguments: &[&str]| {
        let mut command = sandbox.command(arguments);
        if rustix::process::geteuid().is_root() {
            // SAFETY: the closure makes one system call, which is allowed between fork and exec.
            unsafe { command.pre_exec(|| Ok(rustix::thread::set_capabilities_secure_bits(NO_ROOT)?)) };
        }
        command
    };
    assert_eq!(Ran::of(&mut without_privilege(&["dump"]), b"").stdout, "^a=1\n");
    assert_eq!(Ran::of(&mut without_privilege(&["run", "-x", "tstart  write ^a tcommit"]), b"").stdout, "1\n");
    assert_refused(without_privilege(SET), 1, "cannot write to the store");
    assert_refused(without_privilege(&["run", "--db", "new", "-x", "set ^a=2"]), 1, "cannot create the store");
    [".", ".mvm"].into_iter().for_each(|name| set_mode(name, 0o700));
}

/// Root obeys a file's mode like anyone else once this is set.
const NO_ROOT: rustix::thread::CapabilitiesSecureBits = rustix::thread::CapabilitiesSecureBits::NO_ROOT;

#[test]
fn a_child_process_inherits_none_of_the_stores_files() {
    let sandbox = Sandbox::new();
    let listing = sandbox.xecute(r#"set ^a=1 lock ^a zsystem "ls -l /proc/self/fd""#);
    assert!(listing.contains("pipe:") && !listing.contains("/.mvm/"), "{listing}");
}

#[test]
fn the_store_works_under_limits_on_memory() {
    let sandbox = Sandbox::new();
    for limit in ["ulimit -d 1000000", "ulimit -v 4000000"] {
        assert!(limited(&sandbox, limit, "if $increment(^a)").status().unwrap().success(), "{limit}");
    }
    assert_eq!(dump(&sandbox), "^a=2\n");
}

#[test]
fn a_transaction_past_its_limit_is_refused_and_can_be_rolled_back() {
    let sandbox = Sandbox::new();
    let trap = r#"set $etrap="write $zstatus[""TRANS2BIG"" trollback  set ^after=1 halt""#;
    let code = format!("{trap},^a=1,v=$justify(1,1E6) tstart  for  set ^a=v");
    assert_eq!(Ran::of(&mut limited(&sandbox, "ulimit -d 1000000", &code), b"").stdout, "1\n");
    assert_eq!(dump(&sandbox), "^a=1\n^after=1\n");
}

#[test]
fn space_that_is_freed_is_used_again() {
    let sandbox = Sandbox::new();
    sandbox.xecute("for pass=1:1:40 kill ^a for i=1:1:500 set ^a(pass,i)=$justify(i,1000) hang:i=500 .0001");
    assert!(fs::metadata(sandbox.path(".mvm/data.mdb")).unwrap().len() < 5_000_000);
}
