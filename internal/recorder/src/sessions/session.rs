//! One recording with figures and perhaps a file: the whole run, a capture, a measurement or a snapshot.

use super::identity::Identity;
use crate::file::{FileWriter, Target, program_name};
use crate::os;
use crate::records::clock::wall_clock_offset;
use gpu_annotate_core::message::say;
use gpu_annotate_core::sync::wait;
use gpu_annotate_trace::format::extra;
use gpu_annotate_trace::naming::{is_collected, job_size, rank};
use gpu_annotate_trace::{
    DROPPED_THREADS, Figures, PartHeader, ProcessHeader, Recording, Shared, Wanted,
};
use gpu_annotate_types::readable::Bytes;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Packets go to the file in pieces of about this size.
const PIECE: u64 = 32 << 10;
/// How often a file notes that its process is alive. A stream does so less often, since each note
/// makes it grow.
const HEARTBEAT_NS: u64 = 200_000_000;
const STREAM_HEARTBEAT_NS: u64 = 800_000_000;

pub struct Session {
    pub recording: Recording,
    /// When the session began. Like all times that a session is given, it is on the monotonic
    /// clock.
    pub began: u64,
    /// The offset from the monotonic clock to the wall clock. It is taken once, so that times never
    /// jump.
    pub to_wall: u64,
    pub output: Option<FileWriter>,
    shared: Mutex<Shared>,
    /// The largest size that the file may reach.
    limit: Option<u64>,
    sent: AtomicU64,
    /// The wall-clock time of the first event that the file had no room for, or else `u64::MAX`.
    full_at: AtomicU64,
    next_heartbeat: AtomicU64,
    /// Some threads may not have joined the session yet.
    pub is_joining: AtomicBool,
    has_ended: AtomicBool,
    /// The graph nodes whose captured ranges the session has been told.
    #[cfg(feature = "cupti")]
    captured_nodes: Mutex<rustc_hash::FxHashSet<u64>>,
}

pub fn process_title() -> String {
    match rank() {
        Some(rank) => format!("{} (rank {rank} on {})", program_name(), os::host_name()),
        None => program_name(),
    }
}

/// Returns what to add to this process's ids in the file. Perfetto merges processes that have the
/// same id, as ranks in containers do. Up to rank 200, the last seven digits stay the true id.
fn id_offset() -> u32 {
    (rank().unwrap_or(0).wrapping_mul(10_000_000) % 2_000_010_007) as u32
}

impl Session {
    pub fn without_file() -> Arc<Self> {
        Self::new(None, None)
    }

    /// Opens a session that writes to `target`. The error is a complete message for the user.
    pub fn with_file(
        identity: Identity,
        target: Target,
        limit: Option<u64>,
        is_capture: bool,
    ) -> Result<Arc<Self>, String> {
        let session = Self::new(Some(FileWriter::open(target)?), limit);
        let part = PartHeader {
            process: identity.process,
            copy: identity.copy,
            clock_offset: session.to_wall,
            ranks: job_size(),
            is_capture,
        };
        let mut header = Vec::new();
        session.recording.header_of(Some(&part), &mut header);
        session.send(&mut header);
        session.flush();
        Ok(session)
    }

    fn new(output: Option<FileWriter>, limit: Option<u64>) -> Arc<Self> {
        let (pid, began, to_wall) = (std::process::id(), os::monotonic_ns(), wall_clock_offset());
        let process = ProcessHeader {
            pid,
            title: &process_title(),
            rank: rank(),
            id_offset: id_offset(),
            // A forked child inherits the hasher's keys, but not the time.
            seed: RandomState::new().hash_one((pid, began)),
            began: began.wrapping_add(to_wall),
        };
        let packets = output.is_some();
        let recording = Recording::new(
            &process,
            Wanted {
                packets,
                tree: true,
            },
        );
        Arc::new(Self {
            shared: Mutex::new(Shared::new(&recording)),
            recording,
            began,
            to_wall,
            output,
            limit,
            sent: AtomicU64::new(0),
            full_at: AtomicU64::new(u64::MAX),
            next_heartbeat: AtomicU64::new(0),
            is_joining: AtomicBool::new(false),
            has_ended: AtomicBool::new(false),
            #[cfg(feature = "cupti")]
            captured_nodes: Mutex::default(),
        })
    }

    pub fn wall_time(&self, steady_ns: u64) -> u64 {
        steady_ns.wrapping_add(self.to_wall)
    }

    /// Notes that the session is told where a graph node was captured. Returns whether that is news.
    #[cfg(feature = "cupti")]
    pub fn add_captured_node(&self, node: u64) -> bool {
        /// At this size the set is cleared, which only repeats some captures in the file.
        const MAX_NODES: usize = 1 << 20;
        wait::lock_blocking(&self.captured_nodes).is_some_and(|mut nodes| {
            if nodes.len() >= MAX_NODES {
                nodes.clear();
            }
            nodes.insert(node)
        })
    }

    pub fn age(&self) -> u64 {
        os::monotonic_ns().saturating_sub(self.began)
    }

    pub fn with_shared<R>(&self, work: impl FnOnce(&mut Shared) -> R) -> Option<R> {
        wait::lock_blocking(&self.shared).map(|mut shared| work(&mut shared))
    }

    /// Returns how many more bytes the file has for events. The rest of its limit is reserved for
    /// closing their ranges.
    fn room(&self) -> u64 {
        let Some(limit) = self.limit else {
            return u64::MAX;
        };
        let for_closing = (limit / 16).clamp(1 << 10, 1 << 20);
        limit
            .saturating_sub(for_closing)
            .saturating_sub(self.sent.load(Relaxed))
    }

    pub fn is_full(&self) -> bool {
        self.room() == 0
    }

    /// Notes that events from this wall-clock time on are missing, because the file is full.
    pub fn end_early(&self, time: u64) {
        self.full_at.fetch_min(time, Relaxed);
    }

    pub fn ends_early(&self) -> bool {
        self.full_at.load(Relaxed) < u64::MAX
    }

    /// Notes in the file that it has all events before `now`, and that the process was alive then.
    pub fn heartbeat(&self, now: u64) {
        let is_due = now >= self.next_heartbeat.load(Relaxed) && !self.has_ended();
        let Some(output) = self.output.as_ref().filter(|_| is_due) else {
            return;
        };
        let period = if output.is_stream() {
            STREAM_HEARTBEAT_NS
        } else {
            HEARTBEAT_NS
        };
        self.next_heartbeat.store(now + period, Relaxed);
        let mut packet = Vec::new();
        self.recording.notice(self.wall_time(now), &[], &mut packet);
        if output.heartbeat(&packet) {
            self.sent.fetch_add(packet.len() as u64, Relaxed);
        }
    }

    /// Notes that the ring has dropped whole threads, whose events were before `until`.
    pub fn note_dropped_threads(&self, until: u64, now: u64) {
        let (mut packet, notice) = (Vec::new(), (extra::DROPPED_UNTIL, self.wall_time(until)));
        self.recording
            .notice(self.wall_time(now), &[notice], &mut packet);
        self.send(&mut packet);
        self.with_shared(|shared| {
            shared.note_reach(now.saturating_sub(until), DROPPED_THREADS.into())
        });
    }

    /// Returns how many bytes a decoder may collect before it sends them. It shrinks near the
    /// limit, so that several decoders together cannot exceed that.
    pub fn piece_size(&self) -> usize {
        (self.room() / 16).clamp(1, PIECE) as usize
    }

    /// Sends whole packets to the file, and empties `packets`. Returns whether the limit had room
    /// for them.
    pub fn send(&self, packets: &mut Vec<u8>) -> bool {
        let Some(output) = self.output.as_ref().filter(|_| !packets.is_empty()) else {
            packets.clear();
            return true;
        };
        let length = packets.len() as u64;
        let total = self.sent.fetch_add(length, Relaxed) + length;
        // This leaves room for the run marker and the closing packet.
        let needed = total + total / 64 + 128;
        let has_room = self.limit.is_none_or(|limit| needed <= limit);
        if has_room {
            output.send(packets);
        }
        packets.clear();
        has_room
    }

    pub fn hand_over(&self) {
        if let Some(output) = &self.output {
            output.wake();
        }
    }

    pub fn flush(&self) {
        if let Some(output) = &self.output {
            output.flush();
        }
    }

    /// Marks the session as ended. Returns false if it had already ended.
    pub fn mark_ended(&self) -> bool {
        !self.has_ended.swap(true, Relaxed)
    }

    pub fn reopen(&self) {
        self.has_ended.store(false, Relaxed);
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }

    /// Completes the file, once all decoders have finished.
    pub fn close(&self, now: u64) {
        let mut packets = Vec::new();
        let known_until = self.wall_time(now).min(self.full_at.load(Relaxed));
        self.with_shared(|shared| shared.close_ranges(known_until, &mut packets));
        self.send(&mut packets);
        let ending = [
            (extra::CLOSED, 1),
            (extra::ENDS_EARLY, self.ends_early().into()),
        ];
        self.recording.notice(known_until, &ending, &mut packets);
        if let Some(output) = &self.output {
            output.send(&packets);
            output.flush();
        }
    }

    /// Prints where the file is, unless writing it has already failed.
    pub fn announce(&self, action: &str) {
        let Some(output) = self
            .output
            .as_ref()
            .filter(|output| output.failure().is_none())
        else {
            return;
        };
        let path = output.path();
        if !is_collected(&path) {
            say(format_args!(
                "{action} {}; open it at https://ui.perfetto.dev",
                path.display()
            ));
        }
    }

    pub fn say_full(&self) {
        if let (Some(limit), Some(output)) = (self.limit, &self.output) {
            say(format_args!(
                "{} has reached GPU_ANNOTATE_LIMIT ({}) and ends there; later events are left out of it",
                output.path().display(),
                Bytes(limit)
            ));
        }
    }

    /// Returns the figures of ended threads, of ranges that cross threads, and of device work.
    pub fn shared_figures(&self) -> Figures {
        self.with_shared(|shared| shared.figures())
            .unwrap_or_default()
    }
}
