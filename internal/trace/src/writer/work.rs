//! The device work that one thread reports. It is collected, and written queue by queue when the
//! thread flushes.

use super::arguments::write_argument;
use super::buffer::{Fields, PacketBuffer, write_packet};
use super::recording::Recording;
use super::shared::Shared;
use super::slices::SliceSequence;
use super::tracks::TrackGroup;
use super::work_labels::{WorkLabel, WorkLabels, WorkTemplate};
use crate::arguments::read_arguments;
use crate::event::{
    DeviceIdentity, DeviceMemory, DeviceWork, QueueDefinition, Value, WorkDefinition, WorkKind,
    WorkTimes,
};
use crate::format::{TrackKind, event, extra, packet};
use crate::wire::Wire;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

/// A writer forgets its queues at a flush once it has defined this many.
const MOST_QUEUES: usize = 1024;

/// A [`QueueDefinition`] that one [`ThreadWriter`](crate::ThreadWriter) knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueId(u32);

struct Queue {
    id: u64,
    title: Arc<str>,
    /// The name and the scope of its device.
    device: Option<(Box<str>, u64)>,
}

/// One piece of work that has not been written yet.
struct Piece {
    times: WorkTimes,
    label: WorkLabel,
    queue: QueueId,
    /// Where its own arguments lie in [`WorkWriter::arguments`].
    arguments: Range<usize>,
    /// The uuid of its track, or 0 while it has none.
    track: u64,
}

pub struct WorkWriter {
    has_packets: bool,
    sequence: SliceSequence,
    pub labels: WorkLabels,
    queues: Vec<Queue>,
    queue_ids: FxHashMap<u64, QueueId>,
    pieces: Vec<Piece>,
    /// The encoded arguments of all pieces, so that a piece needs no allocation.
    arguments: Vec<u8>,
    /// The ids of the submissions whose work will not come.
    pub abandoned: Vec<u64>,
    /// The memory operations for the figures, each with its time and its device's name and scope.
    memory: Vec<(u64, DeviceMemory, Arc<str>, u64)>,
}

impl WorkWriter {
    pub fn new(sequence: u32, has_packets: bool) -> Self {
        Self {
            has_packets,
            sequence: SliceSequence::new(sequence),
            labels: WorkLabels::default(),
            queues: Vec::new(),
            queue_ids: FxHashMap::default(),
            pieces: Vec::new(),
            arguments: Vec::new(),
            abandoned: Vec::new(),
            memory: Vec::new(),
        }
    }

    /// Adds a label. With `shortens`, the timeline shows the name's short form first.
    pub fn define(
        &mut self,
        definition: &WorkDefinition<'_>,
        shortens: bool,
        buffer: &mut PacketBuffer,
    ) -> WorkLabel {
        let (id, mut discarded) = (self.sequence.id, Vec::new());
        let out = match self.has_packets {
            true => self.sequence.packets(buffer),
            false => &mut discarded,
        };
        self.labels
            .define(definition, shortens && self.has_packets, id, out)
    }

    /// Returns the label of work that has this name and kind, and no constant arguments.
    #[inline]
    pub fn named(&mut self, name: &str, kind: WorkKind, buffer: &mut PacketBuffer) -> WorkLabel {
        if let Some(label) = self.labels.by_name[kind as usize].get(name) {
            return *label;
        }
        let fields = &[];
        let label = self.define(&WorkDefinition { name, kind, fields }, false, buffer);
        let name = Arc::clone(&self.labels.template(label).name);
        self.labels.by_name[kind as usize].insert(name, label);
        label
    }

    #[inline]
    pub fn queue(&self, id: u64) -> Option<QueueId> {
        self.queue_ids.get(&id).copied()
    }

    #[inline]
    pub fn title_of(&self, queue: QueueId) -> &str {
        &self.queues[queue.0 as usize].title
    }

    pub fn define_queue(&mut self, id: u64, definition: &QueueDefinition<'_>) -> QueueId {
        let queue = QueueId(self.queues.len() as u32);
        self.queues.push(Queue {
            id,
            title: definition.title.into(),
            device: definition.device.map(|it| (it.name.into(), it.scope)),
        });
        self.queue_ids.insert(id, queue);
        queue
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        label: WorkLabel,
        queue: QueueId,
        times: &WorkTimes,
        fields: &[(&str, Value<'_>)],
    ) {
        let arguments_at = self.arguments.len();
        if times.is_estimate {
            write_argument(&mut self.arguments, "estimated", Value::Bool(true));
        }
        for (key, value) in fields {
            write_argument(&mut self.arguments, key, *value);
        }
        self.pieces.push(Piece {
            times: *times,
            label,
            queue,
            arguments: arguments_at..self.arguments.len(),
            track: 0,
        });
    }

    /// Keeps a memory operation for the figures.
    pub fn add_memory(&mut self, time: u64, memory: &DeviceMemory, device: DeviceIdentity<'_>) {
        let last_name = self.memory.last().map(|last| &last.2);
        let name = last_name.filter(|name| ***name == *device.name).cloned();
        let name = name.unwrap_or_else(|| device.name.into());
        self.memory.push((time, *memory, name, device.scope));
    }

    /// Gives the collected work to the shared figures, and writes its packets.
    pub fn hand_over(
        &mut self,
        shared: &mut Shared,
        buffer: &mut PacketBuffer,
        recording: &Recording,
    ) {
        if recording.has_device_figures {
            self.abandoned
                .iter()
                .for_each(|id| shared.device.abandon(*id));
        }
        self.abandoned.clear();
        for (time, memory, name, scope) in self.memory.drain(..) {
            let name = &name;
            shared
                .device
                .memory(time, &memory, DeviceIdentity { name, scope });
        }
        let mut pieces = std::mem::take(&mut self.pieces);
        // Of two pieces that begin together, the outer must be written first.
        pieces.sort_by_key(|piece| (piece.queue, piece.times.begin, Reverse(piece.times.end)));
        for of_queue in pieces.chunk_by_mut(|a, b| a.queue == b.queue) {
            if recording.has_device_figures {
                self.count(of_queue, shared);
            }
            if self.has_packets {
                self.place(of_queue, shared, buffer, recording);
                self.write(of_queue, buffer, recording);
            }
        }
        pieces.clear();
        self.pieces = pieces;
        self.arguments.clear();
        if self.labels.are_many() || self.queues.len() > MOST_QUEUES {
            *self = Self::new(self.sequence.id, self.has_packets);
        }
    }

    /// Tells a reader that the sequence has no further packets, if it has had any.
    pub fn finish(&mut self, buffer: &mut PacketBuffer) {
        if self.sequence.has_begun() {
            write_packet(buffer.packets(), self.sequence.id, |out| {
                out.message(packet::EXTRA, |out| out.number(extra::THREAD_ENDED, 1));
            });
        }
    }

    /// Adds pieces of one queue to the figures.
    fn count(&self, pieces: &[Piece], shared: &mut Shared) {
        let (queue, mut counted_on) = (&self.queues[pieces[0].queue.0 as usize], None);
        for piece in pieces {
            let (template, times) = (self.labels.template(piece.label), piece.times);
            let mut fields = Vec::new();
            if template.kind == WorkKind::Copy {
                fields.extend(read_arguments(&template.fields));
                fields.extend(read_arguments(&self.arguments[piece.arguments.clone()]));
            }
            let work = DeviceWork {
                id: times.id,
                queue: queue.id,
                queue_title: &queue.title,
                name: &template.name,
                kind: template.kind,
                begin: times.begin,
                end: times.end,
                shift: times.shift,
                is_estimate: times.is_estimate,
                is_invalid: times.is_invalid,
                graph: times.graph,
                node: times.node,
                fields: &fields,
            };
            shared.device.work_on(&mut counted_on, &work);
            if let Some((_, scope)) = queue.device.as_ref().filter(|_| times.duration().is_some()) {
                shared.device.gpu_work(&work, *scope);
            }
        }
    }

    /// Chooses a track for each valid piece of one queue, and groups the pieces by track.
    fn place(
        &mut self,
        pieces: &mut [Piece],
        shared: &mut Shared,
        buffer: &mut PacketBuffer,
        recording: &Recording,
    ) {
        let (queue, sequence) = (&self.queues[pieces[0].queue.0 as usize], self.sequence.id);
        let mut describe = |uuid| {
            let group = TrackGroup {
                kind: TrackKind::Queue,
                title: &queue.title,
                owner: Some(queue.id),
            };
            let device = queue.device.as_ref();
            let device = device.map(|(name, scope)| DeviceIdentity {
                name,
                scope: *scope,
            });
            write_packet(self.sequence.packets(buffer), sequence, |out| {
                group.write(out, recording, uuid, device);
            });
        };
        let mut tracks = shared.queue_tracks.of(queue.id, &queue.title);
        let is_valid = |times: &WorkTimes| times.duration().is_some();
        for piece in pieces.iter_mut().filter(|piece| is_valid(&piece.times)) {
            piece.track = tracks.place(piece.times.begin, piece.times.end, sequence, &mut describe);
        }
        if queue.device.is_some() {
            let times = pieces.iter().map(|piece| &piece.times);
            shared.phases.add_work(
                queue.id,
                &queue.title,
                times.filter(|times| is_valid(times)),
            );
        }
        pieces.sort_by_key(|piece| piece.track);
    }

    fn write(&mut self, pieces: &[Piece], buffer: &mut PacketBuffer, recording: &Recording) {
        for piece in pieces {
            let (template, times) = (self.labels.template(piece.label), &piece.times);
            if piece.track == 0 {
                let sequence = self.sequence.id;
                write_invalid(self.sequence.packets(buffer), sequence, template, times);
                continue;
            }
            let begin = WorkBegin {
                template,
                times,
                arguments: &self.arguments[piece.arguments.clone()],
                arrow: recording.arrow_of(times.id),
            };
            self.sequence.enter_track(buffer, piece.track);
            self.sequence.begin(buffer, times.begin, begin);
            self.sequence.end(buffer, times.end);
        }
    }
}

/// The begin of valid work. It has all that our reader needs, so only the viewer reads the end.
struct WorkBegin<'a> {
    template: &'a WorkTemplate,
    times: &'a WorkTimes,
    arguments: &'a [u8],
    arrow: u64,
}

impl Fields for WorkBegin<'_> {
    #[inline(always)]
    fn write(&self, out: &mut impl Wire) {
        let (times, kind) = (self.times, self.template.kind);
        let length_at = out.open_message(packet::EVENT);
        if times.id != 0 {
            out.fixed(event::FLOW, self.arrow);
        }
        self.template.event.write(out);
        if !self.arguments.is_empty() {
            out.put(self.arguments);
        }
        out.close_message(length_at);
        out.number(packet::DURATION, times.end - times.begin);
        let rare = kind as u64 | u64::from(times.is_estimate) | times.shift as u64;
        if rare | times.graph | times.node != 0 {
            let length_at = out.open_message(packet::EXTRA);
            write_optional_fields(out, kind, times);
            out.close_message(length_at);
        }
    }
}

/// Writes those of the work's fields in `extra` that are not 0.
#[inline(always)]
fn write_optional_fields(out: &mut impl Wire, kind: WorkKind, times: &WorkTimes) {
    out.nonzero(extra::WORK_KIND, kind as u64);
    out.nonzero(extra::IS_ESTIMATE, times.is_estimate.into());
    out.nonzero(extra::SHIFT, times.shift as u64);
    out.nonzero(extra::GRAPH, times.graph);
    out.nonzero(extra::NODE, times.node);
}

/// Appends the packet of work without usable times, which has no slice.
#[cold]
fn write_invalid(out: &mut Vec<u8>, sequence: u32, template: &WorkTemplate, times: &WorkTimes) {
    write_packet(out, sequence, |out| {
        out.message(packet::EXTRA, |out| {
            out.number(extra::WORK, times.id);
            write_optional_fields(out, template.kind, times);
        });
    });
}
