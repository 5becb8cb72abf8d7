//! Shows on each GPU queue's track the ranges that caused its work.
//!
//! A phase's slice spans the consecutive work of one call of a range. Phases have a track of their
//! own with the queue's merge key, so the viewer packs them into the rows above the work. Work may
//! be reported before its launch, so it waits here until every thread has flushed again.

use super::buffer::{Fields, PacketBuffer, write_packet};
use super::interning::{InternedIds, intern};
use super::recording::Recording;
use super::sequence::PROCESS_SEQUENCE;
use super::slices::SliceSequence;
use super::tracks::TrackGroup;
use crate::event::WorkTimes;
use crate::format::{EventType, TrackKind, event, interned, packet};
use crate::generations::Generations;
use crate::wire::Wire;
use std::collections::BTreeMap;
use std::sync::Arc;

/// At least this many launches and graph nodes are remembered, and at most this much work waits.
const MOST_REMEMBERED: usize = 1 << 17;
/// Beyond this many queues, the phases of all of them are ended and their tracks are forgotten.
const MOST_QUEUES: usize = 1024;

/// One call of a range that has launched or captured work. Two are the same call only if they are
/// the same allocation.
pub struct Phase {
    pub name: Arc<str>,
    parent: Option<Arc<Phase>>,
}

impl Phase {
    pub fn new(name: Arc<str>, parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { name, parent })
    }
}

/// The phases of a captured graph node, outermost first.
pub type CapturedPhases = Arc<[Arc<Phase>]>;

struct Work {
    launch: u64,
    node: u64,
    begin: u64,
    end: u64,
}

#[derive(Default)]
struct Queue {
    title: Arc<str>,
    /// The uuid of its phases' track, or 0 before the first phase.
    track: u64,
    waiting: Vec<Work>,
    /// How much of the waiting work was there when the last round ended.
    ready: usize,
    /// The phases whose slices are open, outermost first.
    open: Vec<Arc<Phase>>,
    /// How many of the open phases belong to the launch. The others were captured.
    launch_depth: usize,
    /// The launch of the last work.
    launch: u64,
    /// When the work so far ended.
    busy_until: u64,
}

pub struct PhaseTracks {
    /// The innermost phase of each launch that had an open range.
    launches: Generations<Arc<Phase>>,
    nodes: Generations<CapturedPhases>,
    queues: BTreeMap<u64, Queue>,
    waiting_count: usize,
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
            launches: Generations::default(),
            nodes: Generations::default(),
            queues: BTreeMap::new(),
            waiting_count: 0,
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

    /// Takes the phases of a thread's launches and captured nodes, each with its id.
    pub fn add_origins(
        &mut self,
        launches: impl Iterator<Item = (u64, Arc<Phase>)>,
        nodes: impl Iterator<Item = (u64, CapturedPhases)>,
    ) {
        for (id, phase) in launches {
            self.launches.insert_within(MOST_REMEMBERED, id, phase);
        }
        for (node, phases) in nodes {
            self.nodes.insert_within(MOST_REMEMBERED, node, phases);
        }
    }

    /// Takes valid work of one queue, sorted by its begin.
    pub fn add_work<'a>(
        &mut self,
        id: u64,
        title: &Arc<str>,
        work: impl Iterator<Item = &'a WorkTimes>,
    ) {
        let is_renamed = self.queues.get(&id).is_some_and(|it| it.title != *title);
        if is_renamed || self.queues.len() > MOST_QUEUES {
            self.close();
        } else if self.waiting_count > MOST_REMEMBERED {
            self.end_round();
        }
        let queue = self.queues.entry(id).or_default();
        queue.title = Arc::clone(title);
        self.waiting_count -= queue.waiting.len();
        queue.waiting.extend(work.map(|times| Work {
            launch: times.id,
            node: times.node,
            begin: times.begin,
            end: times.end,
        }));
        self.waiting_count += queue.waiting.len();
    }

    /// Writes the phases of the work that has waited for a whole round.
    pub fn end_round(&mut self) {
        let mut path = Vec::new();
        for (id, queue) in &mut self.queues {
            let mut waiting = std::mem::take(&mut queue.waiting);
            self.waiting_count -= queue.ready;
            for work in waiting.drain(..queue.ready) {
                let launch = self.launches.get(work.launch);
                let captured = (work.node != 0).then(|| self.nodes.refresh(work.node));
                let captured = captured.flatten().map_or(&[][..], |phases| phases);
                if !queue.is_in(launch, captured, work.launch) {
                    let ancestors = std::iter::successors(launch, |it| it.parent.as_ref());
                    path.extend(ancestors);
                    queue.enter(*id, &work, &path, captured, &mut self.output);
                    path.clear();
                }
                queue.busy_until = queue.busy_until.max(work.end);
            }
            (queue.ready, queue.waiting) = (waiting.len(), waiting);
        }
    }

    /// Writes the phases of all work, and ends those that are open.
    pub fn close(&mut self) {
        self.end_round();
        self.end_round();
        for mut queue in std::mem::take(&mut self.queues).into_values() {
            queue.leave(0, &mut self.output);
        }
    }
}

impl Queue {
    /// Whether the open phases are exactly those of work with this launch and these captured phases.
    #[inline(always)]
    fn is_in(&self, launch: Option<&Arc<Phase>>, captured: &[Arc<Phase>], id: u64) -> bool {
        let (open_launch, open_captured) = self.open.split_at(self.launch_depth);
        open_launch.last().map(Arc::as_ptr) == launch.map(Arc::as_ptr)
            && open_captured.last().map(Arc::as_ptr) == captured.last().map(Arc::as_ptr)
            && (captured.is_empty() || self.launch == id)
    }

    /// Ends the open phases that `work` is not in, and begins its others. `launch` has the launch's
    /// phases, innermost first.
    fn enter(
        &mut self,
        id: u64,
        work: &Work,
        launch: &[&Arc<Phase>],
        captured: &[Arc<Phase>],
        output: &mut Output,
    ) {
        // A phase that begins first is placed above its first kernel.
        let begin = work.begin.saturating_sub(1).max(self.busy_until);
        if work.end <= begin {
            // Other work hides it completely, and keeps its own phases.
            return;
        }
        let phases = || launch.iter().copied().rev().chain(captured);
        let pairs = self.open.iter().zip(phases());
        let mut kept = pairs
            .take_while(|(open, new)| Arc::ptr_eq(open, new))
            .count();
        if self.launch != work.launch {
            // Each replay of a graph is another call of its captured ranges.
            kept = kept.min(self.launch_depth);
        }
        self.leave(kept, output);
        for phase in phases().skip(kept) {
            if self.track == 0 {
                self.track = output.describe(id, &self.title);
            }
            output.begin(self.track, begin, &phase.name);
            self.open.push(Arc::clone(phase));
        }
        (self.launch, self.launch_depth) = (work.launch, launch.len());
    }

    /// Ends all open phases but the outermost `kept`.
    fn leave(&mut self, kept: usize, output: &mut Output) {
        for _ in self.open.drain(kept..) {
            output.sequence.enter_track(&mut output.buffer, self.track);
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
