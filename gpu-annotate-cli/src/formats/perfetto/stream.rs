//! Splits a file into whole packets, through a buffer whose size does not depend on lengths that
//! the file claims.
//!
//! Every process's packets begin with a run marker, which no text can imitate, since it is not
//! UTF-8. So where a file is cut or damaged, reading goes on at the next marker. Joining the files
//! of killed ranks with `cat` thus loses nothing more than each had lost.

use gpu_annotate_trace::format;
use gpu_annotate_trace::wire::{Malformed, Wire, take_varint};
use memchr::memmem::Finder;
use std::fmt;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::LazyLock;

/// The tag byte in front of every packet.
pub const PACKET_TAG: u8 = 0x0a;
/// How many bytes after a packet are in the buffer too, unless its section ends before.
const LOOK_AHEAD: usize = 128 << 10;
const READ_AT_ONCE: usize = 512 << 10;
const CACHE_LINE: usize = 64;
/// A packet that claims to be longer than this is treated as damage.
const LONGEST_PACKET: u64 = 32 << 20;
/// How many bytes of tags and lengths precede a run marker's constant part.
const MARKER_LEAD: usize = 5;

static MARKER: LazyLock<Finder<'static>> = LazyLock::new(|| {
    let mut constant_part = Vec::new();
    constant_part.number(format::trace_uuid::HIGH, format::MAGIC);
    Finder::new(&constant_part).into_owned()
});

/// A place in a file where the bytes are not whole packets.
#[derive(Debug)]
pub enum Flaw {
    /// A process's last packet is incomplete.
    Cut {
        at: u64,
    },
    Damaged {
        at: u64,
        skipped: u64,
    },
    Unreadable {
        at: u64,
        error: io::Error,
    },
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cut { at } => write!(f, "cut off in mid-packet after byte {at}"),
            Self::Damaged { at, skipped } => {
                write!(f, "damaged after byte {at}; {skipped} bytes are left out")
            }
            Self::Unreadable { at, error } => f.write_str(&unreadable(*at, error)),
        }
    }
}

pub fn unreadable(at: u64, error: &io::Error) -> String {
    format!("cannot be read after byte {at}: {error}")
}

/// The first flaw of a file, and the number of its flaws.
#[derive(Default)]
pub struct Flaws {
    pub first: Option<Flaw>,
    count: u64,
}

impl Flaws {
    fn add(&mut self, flaw: Flaw) {
        self.first.get_or_insert(flaw);
        self.count += 1;
    }

    pub fn describe(&self) -> Option<String> {
        Self::describe_all([self].into_iter())
    }

    /// Describes the flaws of all sections of a file, which are given in their order.
    pub fn describe_all<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Option<String> {
        let first = parts.clone().find_map(|part| part.first.as_ref())?;
        Some(match parts.map(|part| part.count).sum::<u64>() {
            1 => first.to_string(),
            count => format!("{first}; it is cut or damaged in {count} places"),
        })
    }
}

/// Splits a file at its run markers. Returns each section's byte range with what `read_head` makes
/// of its first bytes, and the read error that ended the last section, if any.
pub fn sections<T>(
    source: impl Read,
    read_head: impl Fn(&[u8]) -> T,
) -> (Vec<(Range<u64>, T)>, Option<io::Error>) {
    let (mut window, mut sections) = (Window::new(source), Vec::new());
    while window.fill(LOOK_AHEAD) {
        let (start, head) = (window.position, read_head(window.section().bytes));
        window.skip_section();
        sections.push((start..window.position, head));
    }
    (sections, window.error)
}

/// Calls `visit` with each packet, and with the bytes after it as far as they are buffered.
pub fn for_each_packet(
    source: impl Read,
    visit: impl FnMut(&[u8], &[u8]) -> Result<(), Malformed>,
) -> Flaws {
    for_each_packet_from(0, source, visit)
}

/// As [`for_each_packet`], for bytes that start at this position of their file.
pub fn for_each_packet_from(
    position: u64,
    source: impl Read,
    mut visit: impl FnMut(&[u8], &[u8]) -> Result<(), Malformed>,
) -> Flaws {
    let mut window = Window::new(source);
    window.position = position;
    let mut flaws = Flaws::default();
    let mut wanted = READ_AT_ONCE;
    while window.fill(wanted) {
        let section = window.section();
        let mut rest = section.bytes;
        let stop = visit_whole_packets(&mut rest, section.reserve(), &mut visit);
        let (visited, left) = (section.bytes.len() - rest.len(), rest.len());
        let is_complete = section.is_complete;
        window.advance(visited);
        let at = window.position;
        wanted = READ_AT_ONCE;
        match stop {
            Stop::Incomplete if !is_complete => wanted = wanted.max(left + READ_AT_ONCE),
            Stop::Incomplete if left == 0 || window.error.is_some() => window.advance(left),
            Stop::Incomplete => {
                flaws.add(Flaw::Cut { at });
                window.advance(left);
            }
            Stop::Malformed => {
                window.skip_section();
                let skipped = window.position - at;
                flaws.add(Flaw::Damaged { at, skipped });
            }
        }
    }
    if let Some(error) = window.error {
        let at = window.position;
        flaws.add(Flaw::Unreadable { at, error });
    }
    flaws
}

enum Stop {
    Incomplete,
    Malformed,
}

/// Visits the packets at the front of `bytes`, and leaves at least `reserve` bytes unvisited.
#[inline(always)]
fn visit_whole_packets(
    bytes: &mut &[u8],
    reserve: usize,
    visit: &mut impl FnMut(&[u8], &[u8]) -> Result<(), Malformed>,
) -> Stop {
    loop {
        let mut rest = match bytes.split_first() {
            Some((&PACKET_TAG, rest)) => rest,
            Some(_) => return Stop::Malformed,
            None => return Stop::Incomplete,
        };
        let length = match take_varint(&mut rest) {
            Ok(length @ ..=LONGEST_PACKET) => length as usize,
            Err(Malformed) if rest.len() < 10 => return Stop::Incomplete,
            _ => return Stop::Malformed,
        };
        if rest.len() < length + reserve {
            return Stop::Incomplete;
        }
        let (packet, rest) = rest.split_at(length);
        if visit(packet, rest).is_err() {
            return Stop::Malformed;
        }
        *bytes = rest;
    }
}

/// A sliding buffer with the bytes that have been read and not yet used.
struct Window<R> {
    source: R,
    /// The storage. It never shrinks, so it is zeroed only once.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// The position in the file of the byte at `start`.
    position: u64,
    has_ended: bool,
    error: Option<io::Error>,
}

/// The buffered bytes up to the next run marker.
struct SectionBytes<'a> {
    bytes: &'a [u8],
    /// Whether a run marker or the end of the file follows these bytes.
    is_complete: bool,
}

impl SectionBytes<'_> {
    /// How many bytes at the end must wait for the next read, since a run marker may begin in them.
    fn reserve(&self) -> usize {
        if self.is_complete { 0 } else { LOOK_AHEAD }
    }
}

impl<R: Read> Window<R> {
    fn new(source: R) -> Self {
        Self {
            source,
            buffer: Vec::with_capacity(CACHE_LINE + LOOK_AHEAD + 2 * READ_AT_ONCE),
            start: 0,
            end: 0,
            position: 0,
            has_ended: false,
            error: None,
        }
    }

    /// Reads more unless `wanted` bytes are buffered, and returns whether any are.
    fn fill(&mut self, wanted: usize) -> bool {
        if self.end - self.start < wanted && !self.has_ended {
            let front = self.aligned_front();
            let length = self.end - self.start;
            self.buffer.resize(self.buffer.len().max(front + length), 0);
            self.buffer.copy_within(self.start..self.end, front);
            (self.start, self.end) = (front, front + length);
            self.read_up_to(self.end + READ_AT_ONCE);
        }
        self.start < self.end
    }

    /// The buffer offset that gives `start` the same cache-line alignment as it has in the file. On
    /// AMD's processors, the kernel copies four times slower to a misaligned destination.
    fn aligned_front(&self) -> usize {
        (self.position as usize).wrapping_sub(self.buffer.as_ptr().addr()) % CACHE_LINE
    }

    fn read_up_to(&mut self, end: usize) {
        while self.end < end && !self.has_ended {
            if self.end == self.buffer.len() {
                self.buffer.resize(self.end + READ_AT_ONCE / 8, 0);
            }
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.has_ended = true,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => (self.has_ended, self.error) = (true, Some(error)),
            }
        }
    }

    fn section(&self) -> SectionBytes<'_> {
        let bytes = &self.buffer[self.start..self.end];
        let after_own_lead = bytes.get(MARKER_LEAD + 1..).unwrap_or_default();
        let next_marker = MARKER.find(after_own_lead).map(|found| found + 1);
        SectionBytes {
            bytes: &bytes[..next_marker.unwrap_or(bytes.len())],
            is_complete: next_marker.is_some() || self.has_ended,
        }
    }

    fn advance(&mut self, count: usize) {
        self.start += count;
        self.position += count as u64;
    }

    fn skip_section(&mut self) {
        while self.fill(2 * LOOK_AHEAD) {
            let section = self.section();
            let is_complete = section.is_complete;
            self.advance(section.bytes.len() - section.reserve());
            if is_complete {
                return;
            }
        }
    }
}
