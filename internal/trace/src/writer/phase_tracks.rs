//! Shows on each GPU queue's track the ranges that caused its work.
//!
//! A phase's slice spans the consecutive work of one call of a range. Phases have a track of their
//! own with the queue's merge key, so the viewer packs them into the rows above the work.

use super::buffer::{Fields, PacketBuffer, write_packet};
use super::interning::{InternedIds, intern};
use super::recording::Recording;
use super::sequence::PROCESS_SEQUENCE;
use super::slices::SliceSequence;
use super::tracks::TrackGroup;
use crate::event::WorkTimes;
use crate::figures::{Phase, PhaseSink, Stream};
use crate::format::{EventType, TrackKind, event, interned, packet};
use crate::wire::Wire;
use std::sync::Arc;

/// How many tracks of phases a stream may have. CUPTI may fill a buffer for each launching thread,
/// so work can arrive after later work. It then gets its phases on another track.
const TRACKS_PER_STREAM: usize = 4;

/// One track of a stream's phases.
#[derive(Default)]
struct Track {
    /// The title that the track was described with.
    title: Arc<str>,
    /// The track's uuid, or 0 before the first phase.
    uuid: u64,
    /// The phases whose slices are open, outermost first.
    open: Vec<Arc<Phase>>,
    /// How many of the open phases belong to the launch. The others were captured.
    launch_depth: usize,
    /// The addresses of the innermost open phases of the launch and of the capture, or 0 for none.
    innermost: [usize; 2],
    /// The id of the launch whose work has opened the phases.
    launch: u64,
    /// When the latest work began.
    last_begin: u64,
    /// When the work so far ended.
    busy_until: u64,
}

pub struct PhaseTracks {
    /// By the stream's index.
    streams: Vec<[Track; TRACKS_PER_STREAM]>,
    output: Output,
}

/// Writes the phases' slices.
struct Output {
    recording: Recording,
    buffer: PacketBuffer,
    sequence: SliceSequence,
    names: InternedIds,
    last_uuid: u64,
}

impl PhaseTracks {
    pub fn new(recording: &Recording) -> Self {
        Self {
            streams: Vec::new(),
            output: Output {
                recording: recording.clone(),
                buffer: PacketBuffer::new(),
                sequence: SliceSequence::new(PROCESS_SEQUENCE),
                names: InternedIds::default(),
                last_uuid: recording.uuid("phases"),
            },
        }
    }

    pub fn packets(&mut self) -> &mut Vec<u8> {
        self.output.buffer.packets()
    }

    /// Ends all open phases.
    pub fn close(&mut self) {
        for mut track in self.streams.drain(..).flatten() {
            track.leave(0, &mut self.output);
        }
    }
}

impl PhaseSink for PhaseTracks {
    #[inline(always)]
    fn work(
        &mut self,
        work: &WorkTimes,
        stream: &Stream,
        launch: Option<&Arc<Phase>>,
        captured: &[Arc<Phase>],
    ) {
        if self.streams.len() <= stream.index {
            self.streams.resize_with(stream.index + 1, Default::default);
        }
        let mut tracks = self.streams[stream.index].iter_mut();
        let Some(track) = tracks.find(|track| track.last_begin <= work.begin) else {
            return;
        };
        track.last_begin = work.begin;
        let is_same_replay = captured.is_empty() || track.launch == work.id;
        if track.innermost != addresses(launch, captured) || !is_same_replay {
            track.enter(work, stream, launch, captured, &mut self.output);
        }
        track.busy_until = track.busy_until.max(work.end);
    }
}

/// The addresses that identify the innermost phases of a launch and of a captured node.
#[inline(always)]
fn addresses(launch: Option<&Arc<Phase>>, captured: &[Arc<Phase>]) -> [usize; 2] {
    let address = |phase: Option<&Arc<Phase>>| phase.map_or(0, |it| Arc::as_ptr(it).addr());
    [address(launch), address(captured.last())]
}

impl Track {
    /// Ends the open phases that `work` is not in, and begins its other ones.
    #[inline(never)]
    fn enter(
        &mut self,
        work: &WorkTimes,
        stream: &Stream,
        launch: Option<&Arc<Phase>>,
        captured: &[Arc<Phase>],
        output: &mut Output,
    ) {
        // A phase that begins first is placed above its first kernel.
        let begin = work.begin.saturating_sub(1).max(self.busy_until);
        // Work that other work hides completely gets no phases, nor does that of surplus streams.
        let (Some(id), true) = (stream.id, begin < work.end) else {
            return;
        };
        let title = &stream.title;
        if self.uuid == 0 || self.title != *title {
            self.leave(0, output);
            (self.uuid, self.title) = (output.describe(id, title), Arc::clone(title));
        }
        let launch_depth = launch.map_or(0, |phase| phase.depth + 1);
        // Each replay of a graph is another call of its captured ranges.
        let is_same_replay = self.launch == work.id && self.launch_depth == launch_depth;
        self.open_launch_phases(launch, is_same_replay, begin, output);
        let pairs = self.open[launch_depth..].iter().zip(captured);
        let kept = pairs
            .take_while(|(open, new)| Arc::ptr_eq(open, new))
            .count();
        self.leave(launch_depth + kept, output);
        for phase in &captured[kept..] {
            self.begin(phase, begin, output);
        }
        (self.launch, self.launch_depth) = (work.id, launch_depth);
        self.innermost = addresses(launch, captured);
    }

    /// Makes `phase` and its ancestors the outermost open phases. Those inside them stay open only
    /// with `keeps_inner`.
    fn open_launch_phases(
        &mut self,
        phase: Option<&Arc<Phase>>,
        keeps_inner: bool,
        time: u64,
        output: &mut Output,
    ) {
        let is_open = |phase: &Arc<Phase>| {
            let open = self
                .open
                .get(phase.depth)
                .filter(|_| phase.depth < self.launch_depth);
            open.is_some_and(|open| Arc::ptr_eq(open, phase))
        };
        match phase {
            Some(phase) if !is_open(phase) => {
                self.open_launch_phases(phase.parent.as_ref(), false, time, output);
                self.begin(phase, time, output);
            }
            _ if keeps_inner => {}
            _ => self.leave(phase.map_or(0, |it| it.depth + 1), output),
        }
    }

    fn begin(&mut self, phase: &Arc<Phase>, time: u64, output: &mut Output) {
        output.begin(self.uuid, time, &phase.name);
        self.open.push(Arc::clone(phase));
    }

    /// Ends all open phases but the outermost `kept`.
    fn leave(&mut self, kept: usize, output: &mut Output) {
        for _ in self.open.drain(kept..) {
            output.sequence.enter_track(&mut output.buffer, self.uuid);
            output.sequence.end(&mut output.buffer, self.busy_until);
        }
    }
}

impl Output {
    /// Describes a new track for the phases of a queue, and returns its uuid.
    fn describe(&mut self, queue: u64, title: &str) -> u64 {
        let group = TrackGroup {
            kind: TrackKind::Phases,
            title,
            owner: Some(queue),
        };
        self.last_uuid += 1;
        write_packet(
            self.sequence.packets(&mut self.buffer),
            PROCESS_SEQUENCE,
            |out| {
                group.write(out, &self.recording, self.last_uuid, None);
            },
        );
        self.last_uuid
    }

    fn begin(&mut self, track: u64, time: u64, name: &str) {
        if self.names.weight.is_excessive() {
            (self.names, self.sequence) =
                (InternedIds::default(), SliceSequence::new(PROCESS_SEQUENCE));
        }
        let name_id = self.names.get_or_define(name, |id| {
            let out = self.sequence.packets(&mut self.buffer);
            intern(out, PROCESS_SEQUENCE, (interned::NAME, id), name, &[]);
            id
        });
        self.sequence.enter_track(&mut self.buffer, track);
        self.sequence
            .begin(&mut self.buffer, time, PhaseBegin { name_id });
    }
}

struct PhaseBegin {
    name_id: u64,
}

impl Fields for PhaseBegin {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        out.message(packet::EVENT, |out| {
            out.number(event::TYPE, EventType::Begin as u64);
            out.number(event::NAME_ID, self.name_id);
        });
    }
}
