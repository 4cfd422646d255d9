//! The recorder against files, pipes and a mock of Sysprof's side of the ring.

use std::fs::{self, File};
use std::io::{IoSlice, Read};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

use super::Mark;
use super::recorder::{Recorder, Sysprof};

const PAGE: u32 = 4096;

fn integer(bytes: &[u8], at: usize) -> i64 {
    i64::from_le_bytes(bytes[at..at + 8].try_into().unwrap())
}

/// The type of each frame, and the marks among them.
fn read_frames(mut bytes: &[u8]) -> (Vec<u8>, Vec<Mark>) {
    let text = |field: &[u8]| std::ffi::CStr::from_bytes_until_nul(field).unwrap().to_str().unwrap().to_owned();
    let (mut types, mut marks) = (Vec::new(), Vec::new());
    while let [low, high, ..] = *bytes {
        let frame = bytes.split_off(..usize::from(u16::from_le_bytes([low, high]))).unwrap();
        assert_eq!(frame.len() % 8, 0);
        types.push(frame[16]);
        if frame[16] == 10 {
            let (group, name, message) = (text(&frame[32..56]), text(&frame[56..96]), text(&frame[96..]));
            marks.push(Mark { began: integer(frame, 8), duration: integer(frame, 24), group, name, message });
        }
    }
    (types, marks)
}

fn mark(recorder: &mut Recorder, name: &str) {
    recorder.add(Instant::now(), Duration::from_nanos(250), b"test", name.as_bytes(), b"hello");
}

fn names(marks: &[Mark]) -> Vec<&str> {
    marks.iter().map(|mark| mark.name.as_str()).collect()
}

/// What a capture file holds after `work`.
fn capture(work: impl FnOnce(&mut Recorder)) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut recorder = Recorder::open(Some(file.path()), Sysprof::default(), false).unwrap().unwrap();
    work(&mut recorder);
    recorder.finish().unwrap();
    fs::read(file.path()).unwrap()
}

/// Sysprof's side of a ring of one page.
struct MockRing(File);

impl MockRing {
    /// `size` is what the header claims.
    fn connect(size: u32) -> (MockRing, Option<Recorder>) {
        let (mut ours, theirs) = UnixStream::pair().unwrap();
        let memory = tempfile::tempfile().unwrap();
        memory.set_len((2 * PAGE).into()).unwrap();
        memory.write_all_at(&[0, 0, PAGE, size].map(u32::to_ne_bytes).concat(), 0).unwrap();
        let (mut space, descriptors) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [memory.as_fd()]);
        let mut answer = SendAncillaryBuffer::new(&mut space);
        answer.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(&ours, &[IoSlice::new(&[0])], &mut answer, SendFlags::empty()).unwrap();
        let recorder = Recorder::open(None, Sysprof { control: Some(theirs.as_fd()), trace: None }, false).unwrap();
        let mut request = [0; 10];
        ours.read_exact(&mut request).unwrap();
        assert_eq!(&request, b"CreatRing\0");
        (MockRing(memory), recorder)
    }

    fn drain(&self) -> (Vec<u8>, Vec<Mark>) {
        let mut memory = [0; 2 * PAGE as usize];
        self.0.read_exact_at(&mut memory, 0).unwrap();
        let [head, tail] = [0, 4].map(|at| u32::from_ne_bytes(memory[at..at + 4].try_into().unwrap()));
        self.0.write_all_at(&tail.to_ne_bytes(), 0).unwrap();
        let twice = memory[PAGE as usize..].repeat(2);
        read_frames(&twice[head as usize..][..((tail + PAGE - head) % PAGE) as usize])
    }
}

#[test]
fn a_file_has_a_header_that_spans_its_marks() {
    let bytes = capture(|recorder| mark(recorder, "one"));
    assert_eq!(bytes[..8], [0x5E, 0x97, 0xCA, 0xFD, 1, 1, 0, 0]);
    let (types, marks) = read_frames(&bytes[256..]);
    assert_eq!(types, [4, 10]);
    let Mark { began, duration, group, name, message } = &marks[0];
    assert_eq!((*duration, &**group, &**name, &**message), (250, "test", "one", "hello"));
    assert!((integer(&bytes, 72)..=integer(&bytes, 80)).contains(&(began + duration)));
}

#[test]
fn long_texts_are_cut_between_characters_and_a_cut_name_opens_the_message() {
    let long = "é".repeat(30);
    let bytes = capture(|recorder| {
        recorder.add(Instant::now(), Duration::ZERO, long.as_bytes(), long.as_bytes(), b"why");
        recorder.add(Instant::now(), Duration::MAX, b"a\0b", b"\xFF", "€".repeat(100_000).as_bytes());
    });
    let (_, marks) = read_frames(&bytes[256..]);
    assert_eq!(
        [&*marks[0].group, &marks[0].name, &marks[0].message],
        [&long[..22], &long[..38], &format!("{long}: why")]
    );
    assert_eq!([&*marks[1].group, &marks[1].name, &marks[1].message], ["a\u{FFFD}b", "\u{FFFD}", &"€".repeat(333)]);
    assert_eq!(marks[1].began, 0);
}

#[test]
fn a_capture_is_replaced_but_no_other_file_is() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let open = || Recorder::open(Some(file.path()), Sysprof::default(), false);
    assert!(open().is_ok() && open().is_ok());
    fs::write(file.path(), "main quit\n").unwrap();
    assert!(open().err().unwrap().text().contains("something other than a capture"));
    assert_eq!(fs::read(file.path()).unwrap(), b"main quit\n");
}

#[test]
fn a_full_disk_is_an_error() {
    let error = Recorder::open(Some("/dev/full".as_ref()), Sysprof::default(), false).err().unwrap();
    assert!(error.text().starts_with("cannot write marks to /dev/full: No space"), "{error}");
}

#[test]
fn processes_that_share_the_trace_descriptor_make_one_capture() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let open = || Recorder::open(None, Sysprof { control: None, trace: Some(file.as_fd()) }, false).unwrap().unwrap();
    for (mut recorder, name) in [(open(), "parent"), (open(), "child")] {
        mark(&mut recorder, name);
        recorder.finish().unwrap();
    }
    assert_eq!(names(&read_frames(&fs::read(file.path()).unwrap()[256..]).1), ["parent", "child"]);
}

#[test]
fn a_pipe_that_nobody_reads_does_not_block_and_its_frames_stay_whole() {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let sysprof = Sysprof { control: None, trace: Some(writer.as_fd()) };
    let mut recorder = Recorder::open(None, sysprof, false).unwrap().unwrap();
    drop(writer);
    (0..20_000).for_each(|_| mark(&mut recorder, "flood"));
    let finishing = std::thread::spawn(|| recorder.finish());
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    finishing.join().unwrap().unwrap();
    let (_, mut marks) = read_frames(&bytes[256..]);
    assert_eq!(marks.pop().unwrap().message, format!("there was no room for {} marks", 20_000 - marks.len()));
}

#[test]
fn marks_wrap_around_the_ring_and_a_bare_frame_ends_it() {
    let (sysprof, recorder) = MockRing::connect(PAGE);
    let mut recorder = recorder.unwrap();
    for round in 0..200 {
        mark(&mut recorder, &round.to_string());
        assert_eq!(names(&sysprof.drain().1), [round.to_string()]);
    }
    recorder.finish().unwrap();
    assert_eq!(sysprof.drain().0, [255]);
}

#[test]
fn a_full_ring_drops_and_counts() {
    let (sysprof, recorder) = MockRing::connect(PAGE);
    let mut recorder = recorder.unwrap();
    sysprof.drain();
    // Frames of 128 bytes would fill the ring exactly, and it would then look empty.
    (0..100).for_each(|_| recorder.add(Instant::now(), Duration::ZERO, b"", b"", &[b'x'; 31]));
    assert_eq!(sysprof.drain().1.len(), 31);
    recorder.finish().unwrap();
    assert_eq!(sysprof.drain().1[0].message, "there was no room for 69 marks");
}

#[test]
fn a_ring_that_overruns_its_memory_is_not_used() {
    assert!(MockRing::connect(2 * PAGE).1.is_none());
}

#[test]
fn the_kept_list_is_bounded_and_says_so() {
    let mut recorder = Recorder::open(None, Sysprof::default(), true).unwrap().unwrap();
    (0..10_005).for_each(|_| mark(&mut recorder, "kept"));
    let kept = recorder.take_kept();
    assert_eq!((kept.len(), &*kept[10_000].message), (10_001, "there was no room for 5 marks"));
    assert!(recorder.take_kept().is_empty());
}
