//! The ring of shared memory that a running Sysprof hands out. We move its tail, and Sysprof its head.
//!
//! The tail never reaches the head from behind, since that would read as empty. When the ring is full, frames are
//! dropped. Its header is another process's memory, so it is checked before any use as an offset.

use std::io::{self, ErrorKind, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use memmap2::MmapRaw;
use rustix::event::PollFlags;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags, recvmsg, send};

use super::becomes_ready;

const REQUEST: &[u8] = b"CreatRing\0";

/// At the start of the memory.
#[repr(C)]
struct Header {
    head: AtomicU32,
    tail: AtomicU32,
    offset: AtomicU32,
    size: AtomicU32,
}

pub struct Ring {
    /// Holds a header, and `size` bytes at `offset`.
    memory: MmapRaw,
    offset: usize,
    size: usize,
}

impl Ring {
    /// Asks Sysprof for a ring on its control socket.
    pub fn request(control: BorrowedFd) -> io::Result<Ring> {
        send(control, REQUEST, SendFlags::NOSIGNAL | SendFlags::DONTWAIT)?;
        let memory = MmapRaw::map_raw(&receive_descriptor(control)?)?;
        if memory.len() < size_of::<Header>() {
            return Err(ErrorKind::InvalidData.into());
        }
        let mut ring = Ring { memory, offset: 0, size: 0 };
        let Header { offset, size, .. } = ring.header();
        (ring.offset, ring.size) = (offset.load(SeqCst) as usize, size.load(SeqCst) as usize);
        let fits = ring.offset >= size_of::<Header>() && ring.offset + ring.size <= ring.memory.len();
        if fits { Ok(ring) } else { Err(ErrorKind::InvalidData.into()) }
    }

    fn header(&self) -> &Header {
        // SAFETY: the mapping is aligned to a page and long enough, and atomics may be changed by another process.
        unsafe { &*self.memory.as_ptr().cast() }
    }

    /// False if the frame was dropped.
    pub fn push(&mut self, frame: &[u8]) -> bool {
        let header = self.header();
        let (head, tail) = (header.head.load(SeqCst) as usize, header.tail.load(SeqCst) as usize);
        if head.max(tail) >= self.size || frame.len() > (head + self.size - tail - 1) % self.size {
            return false;
        }
        let (to_end, wrapped) = frame.split_at(frame.len().min(self.size - tail));
        // SAFETY: the first part ends by `size`, and the second is shorter than `size`, so both lie in the mapping.
        // Sysprof does not read these bytes until the tail has passed them.
        unsafe {
            let body = self.memory.as_mut_ptr().add(self.offset);
            body.add(tail).copy_from_nonoverlapping(to_end.as_ptr(), to_end.len());
            body.copy_from_nonoverlapping(wrapped.as_ptr(), wrapped.len());
        }
        header.tail.store(((tail + frame.len()) % self.size) as u32, SeqCst);
        true
    }
}

fn receive_descriptor(control: BorrowedFd) -> io::Result<OwnedFd> {
    becomes_ready(control, PollFlags::IN)?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut messages = RecvAncillaryBuffer::new(&mut space);
    recvmsg(control, &mut [IoSliceMut::new(&mut [0])], &mut messages, RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT)?;
    let descriptor = messages.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    descriptor.ok_or(ErrorKind::InvalidData.into())
}
