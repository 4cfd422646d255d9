//! The bytes of Sysprof's capture format. Times are nanoseconds of `CLOCK_MONOTONIC`.

use super::Mark;

pub const MAGIC: [u8; 4] = 0xFDCA_975E_u32.to_le_bytes();
/// Where the file's header holds the time that the capture ended.
pub const END_TIME_OFFSET: u64 = 80;
/// Some of Sysprof's tools abort on frames near the format's own limit.
pub const MAX_MESSAGE: usize = 1000;

const GROUP_FIELD: usize = 24;
const NAME_FIELD: usize = 40;

enum Kind {
    Process = 4,
    Mark = 10,
    EndOfRing = 255,
}

pub fn file_header(time: i64) -> Vec<u8> {
    const VERSION_1_LITTLE_ENDIAN: u32 = 0x101;
    let date = field::<64>(&format!("{:.0}", jiff::Timestamp::now()));
    let time = time.to_le_bytes();
    [&MAGIC[..], &VERSION_1_LITTLE_ENDIAN.to_le_bytes(), &date, &time, &time, &[0; 168]].concat()
}

/// Gives this process a name in Sysprof.
pub fn process(time: i64, command: &str) -> Vec<u8> {
    frame(Kind::Process, time, &[cut(command, MAX_MESSAGE).as_bytes(), b"\0"])
}

/// `origin` is the time that `mark.began` counts from. A name that is too long for its field also opens the message.
pub fn mark(origin: i64, mark: &Mark) -> Vec<u8> {
    let message = match (mark.name.len() < NAME_FIELD, mark.message.is_empty()) {
        (true, _) => &mark.message,
        (false, true) => &mark.name,
        (false, false) => &format!("{}: {}", mark.name, mark.message),
    };
    let (group, name) = (field::<GROUP_FIELD>(&mark.group), field::<NAME_FIELD>(&mark.name));
    let body = [&mark.duration.to_le_bytes()[..], &group, &name, cut(message, MAX_MESSAGE).as_bytes(), b"\0"];
    frame(Kind::Mark, origin + mark.began, &body)
}

pub fn end_of_ring(time: i64) -> Vec<u8> {
    frame(Kind::EndOfRing, time, &[])
}

fn frame(kind: Kind, time: i64, body: &[&[u8]]) -> Vec<u8> {
    const ANY_CPU: i16 = -1;
    let process = std::process::id().to_le_bytes();
    let header = [&[0; 2][..], &ANY_CPU.to_le_bytes(), &process, &time.to_le_bytes(), &[kind as u8], &[0; 7]];
    let mut frame = [&header, body].concat().concat();
    let length = frame.len().next_multiple_of(8);
    frame.resize(length, 0);
    frame[..2].copy_from_slice(&(length as u16).to_le_bytes());
    frame
}

/// Text that ends in NUL.
fn field<const SIZE: usize>(text: &str) -> [u8; SIZE] {
    let (text, mut field) = (cut(text, SIZE - 1), [0; SIZE]);
    field[..text.len()].copy_from_slice(text.as_bytes());
    field
}

pub fn cut(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}
