//! The promise to the store, which no M program can observe: what needs a pause, and that it comes first.

use std::fs;
use std::path::Path;

use super::*;

fn name(path: &Path) -> Value {
    Value::from(path.to_str().unwrap())
}

fn keyword(keyword: &str) -> Parameter {
    Parameter { keyword: keyword.into(), value: None }
}

fn open_and_use(devices: &mut Devices, path: &Path, parameter: &str, pause: Pause) {
    assert!(devices.open(&name(path), &[keyword(parameter)], None, None, pause).unwrap());
    devices.use_device(&name(path), &[], pause).unwrap();
}

fn refuse() -> Result<()> {
    Err(Error::new(Code::DBFILERR, "the store cannot commit"))
}

#[test]
fn no_file_changes_unless_the_pause_succeeds() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes");
    let mut devices = Devices::new();
    assert!(devices.open(&name(&path), &[], None, None, &mut refuse).is_err());
    assert!(!path.exists());

    open_and_use(&mut devices, &path, "newversion", &mut || Ok(()));
    devices.write(b"kept", &mut refuse).unwrap();
    assert!(devices.flush(&mut refuse).is_err());
    assert!(devices.close(&name(&path), &[keyword("delete")], &mut refuse).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"");

    devices.close_all(&mut || Ok(())).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"kept\n");
}

#[test]
fn reading_a_file_and_flushing_nothing_need_no_pause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes");
    fs::write(&path, "one\ntwo\n").unwrap();
    let mut devices = Devices::new();
    open_and_use(&mut devices, &path, "readonly", &mut refuse);
    assert_eq!(devices.read_line(None, None, &mut refuse).unwrap(), ("one".into(), true));
    devices.flush(&mut refuse).unwrap();
    devices.close(&name(&path), &[], &mut refuse).unwrap();
}

#[test]
fn much_output_takes_few_pauses_and_reads_back_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes");
    let mut random = fastrand::Rng::with_seed(1);
    let lines: Vec<Vec<u8>> =
        (0..5000).map(|_| (0..random.usize(..400)).map(|_| random.u8(b' '..)).collect()).collect();
    let mut pauses = 0;
    let pause: Pause = &mut || {
        pauses += 1;
        Ok(())
    };
    let mut devices = Devices::new();
    open_and_use(&mut devices, &path, "newversion", pause);
    for line in &lines {
        devices.write(line, pause).unwrap();
        devices.new_line(pause).unwrap();
    }
    devices.use_device(&name(&path), &[keyword("rewind")], pause).unwrap();
    for line in &lines {
        assert_eq!(&devices.read_line(None, None, pause).unwrap().0.to_vec(), line);
    }
    assert_eq!(pauses, 5, "one to create the file, and one for each quarter of a megabyte");
}

#[test]
fn a_command_starts_after_a_pause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("made");
    let command = format!("touch {}; exit 3", path.display());
    let mut devices = Devices::new();
    assert!(devices.run_shell(command.as_bytes(), &mut refuse).is_err());
    assert!(!path.exists());
    assert_eq!(devices.run_shell(command.as_bytes(), &mut || Ok(())).unwrap(), 3);
    assert!(path.exists());
}
