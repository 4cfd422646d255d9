//! The time of day, as `$HOROLOG`, `$ZHOROLOG` and `$ZUT` give it.

use std::cell::RefCell;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::value::Value;

pub(super) const SECONDS_A_DAY: i64 = 86_400;
/// 1 January 1970, in days after 31 December 1840.
const UNIX_EPOCH_DAY: i64 = 47_117;

/// What holds for one second.
struct Second {
    unix: i64,
    horolog: Value,
    /// How far local time is ahead of UTC, in seconds.
    offset: i32,
}

thread_local! {
    static LAST: RefCell<Option<Second>> = const { RefCell::new(None) };
}

impl Second {
    fn new(time: Timestamp, zone: &TimeZone) -> Second {
        let (unix, offset) = (time.as_second(), zone.to_offset(time).seconds());
        let local = unix + i64::from(offset);
        let (days, seconds) = (local.div_euclid(SECONDS_A_DAY) + UNIX_EPOCH_DAY, local.rem_euclid(SECONDS_A_DAY));
        Second { unix, horolog: format!("{days},{seconds}").into(), offset }
    }

    /// Calls `read` with the second that `time` is in. A loop that polls the clock consults the zone once a second.
    fn read(time: Timestamp, read: impl FnOnce(&Second) -> Value) -> Value {
        LAST.with_borrow_mut(|last| {
            last.take_if(|second| second.unix != time.as_second());
            read(last.get_or_insert_with(|| Second::new(time, &TimeZone::system())))
        })
    }
}

/// `days,seconds` in local time.
pub fn horolog() -> Value {
    Second::read(Timestamp::now(), |second| second.horolog.clone())
}

/// `days,seconds,microseconds,zone`, where the zone is the seconds west of Greenwich.
pub fn zhorolog() -> Value {
    let now = Timestamp::now();
    Second::read(now, |second| {
        let (mut micros, mut zone) = (itoa::Buffer::new(), itoa::Buffer::new());
        let (micros, zone) = (micros.format(now.subsec_microsecond()), zone.format(-second.offset));
        let horolog = second.horolog.bytes();
        Value::from_parts(&[horolog, b",", micros.as_bytes(), b",", zone.as_bytes()])
    })
}

/// Microseconds since 1970, in UTC.
pub fn zut() -> Value {
    Timestamp::now().as_microsecond().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_day_and_second_are_local() {
        let time = Timestamp::from_second(1_798_881_950).unwrap();
        assert_eq!(Second::new(time, &TimeZone::UTC).horolog, "67937,33950".into());
        assert_eq!(Second::new(time, &TimeZone::fixed(jiff::tz::offset(-10))).horolog, "67936,84350".into());
    }
}
