//! The functions that ask the operating system about processes, the environment and its errors.

use std::cell::RefCell;
use std::io;

use rustc_hash::FxHashMap;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::{keyword, or_empty};
use crate::error::{Code, Error, Result};
use crate::os::environment;
use crate::value::{Digits, Value};

/// Linux keeps the numbers up to this for `errno`.
const MAX_ERRNO: i64 = 4095;

/// `$ZGETJPI(process,item)`. As in GT.M, the times are always this process's, in hundredths of a second.
pub(super) fn zgetjpi(arguments: &[&Value]) -> Result<Value> {
    const ITEMS: &[&str] = &["CPUTIM", "CSTIME", "CUTIME", "ISPROCALIVE", "STIME", "UTIME"];
    let mut times = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
    let item = keyword(arguments[1], ITEMS).ok_or_else(|| {
        Error::new(Code::BADJPIPARAM, format!("$ZGETJPI knows {}, not {:?}", ITEMS.join(", "), arguments[1]))
    })?;
    if item == "ISPROCALIVE" {
        return Ok(is_alive(arguments[0].to_int()?).into());
    }
    // SAFETY: `times` only writes to the structure that it is given.
    unsafe { libc::times(&raw mut times) };
    let ticks = match item {
        "UTIME" => times.tms_utime,
        "STIME" => times.tms_stime,
        "CUTIME" => times.tms_cutime,
        "CSTIME" => times.tms_cstime,
        _ => times.tms_utime + times.tms_stime + times.tms_cutime + times.tms_cstime,
    };
    Ok((ticks * 100 / rustix::param::clock_ticks_per_second() as i64).into())
}

/// 0 stands for this process.
fn is_alive(process: i64) -> bool {
    let Ok(process @ 0..) = i32::try_from(process) else { return false };
    Pid::from_raw(process).is_none_or(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

/// `$ZSIGPROC(process,signal)`: 0, or the `errno`.
pub(super) fn zsigproc(arguments: &[&Value]) -> Result<Value> {
    let errno = match (i32::try_from(arguments[0].to_int()?), i32::try_from(arguments[1].to_int()?)) {
        (Err(_), _) => libc::ESRCH,
        (_, Err(_)) => libc::EINVAL,
        // SAFETY: `kill` touches no memory. rustix's takes neither signal 0 nor the real-time signals.
        (Ok(process), Ok(signal)) => match unsafe { libc::kill(process, signal) } {
            0 => 0,
            _ => io::Error::last_os_error().raw_os_error().unwrap_or(libc::EINVAL),
        },
    };
    Ok(Value::small_int(errno.into()))
}

/// `$ZTRNLNM(name[,,,,,item])`. The arguments between meant something only on VMS.
pub(super) fn ztrnlnm(arguments: &[&Value]) -> Result<Value> {
    const ITEMS: &[&str] = &[
        "ACCESS_MODE",
        "CONCEALED",
        "CONFINE",
        "CRELOG",
        "FULL",
        "LENGTH",
        "MAX_INDEX",
        "NO_ALIAS",
        "TABLE",
        "TABLE_NAME",
        "TERMINAL",
        "VALUE",
    ];
    let (value, item) = (environment::variable(arguments[0].text(&mut Digits::new())), or_empty(arguments, 5));
    Ok(match if item.is_empty() { Some("VALUE") } else { keyword(&item, ITEMS) } {
        Some("FULL" | "VALUE") => Value::from_bytes(value.unwrap_or_default()),
        Some("LENGTH") => value.map_or(Value::EMPTY, |value| value.len().into()),
        Some("TERMINAL") => value.is_some().into(),
        Some(_) => Value::EMPTY,
        None => return Err(Error::new(Code::BADTRNPARAM, format!("$ZTRNLNM has no item {item:?}"))),
    })
}

/// `$ZMESSAGE(number)`.
pub(super) fn zmessage(arguments: &[&Value]) -> Result<Value> {
    thread_local! {
        /// Only the known numbers, of which there are few.
        static MESSAGES: RefCell<FxHashMap<i64, Value>> = RefCell::default();
    }
    let number = arguments[0].to_int()?;
    Ok(MESSAGES.with_borrow_mut(|messages| {
        messages.get(&number).cloned().unwrap_or_else(|| match message(number) {
            Some(text) => messages.entry(number).or_insert(text.into()).clone(),
            None => format!("%SYSTEM-E-UNKNOWN, no error has the number {number}").into(),
        })
    }))
}

/// An error of mvm's has no fixed text, so its mnemonic is all that there is to give.
fn message(number: i64) -> Option<String> {
    if (1..=MAX_ERRNO).contains(&number) {
        let text = io::Error::from_raw_os_error(number as i32).to_string();
        let text = text.split(" (os error").next().unwrap_or_default();
        return Some(format!("{}, {text}", Code::errno(number as u32)));
    }
    let number = u32::try_from(number).ok()?;
    let code = Code { number, ..Code::numbered(number)? };
    Some(format!("{code}, error {}", code.ecode()))
}
