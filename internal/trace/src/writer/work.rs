//! The device work that one thread reports. It is collected, and written queue by queue when the
//! thread flushes.

use super::arguments::write_argument;
use super::buffer::{PacketBuffer, write_packet};
use super::recording::Recording;
use super::shared::Shared;
use super::slices::SliceSequence;
use super::tracks::TrackGroup;
use super::work_labels::{WorkLabel, WorkLabels};
use super::work_packets::{WorkBegin, write_invalid};
use crate::event::{
    DeviceIdentity, DeviceMemory, QueueDefinition, Value, WorkDefinition, WorkKind, WorkTimes,
};
use crate::figures::{KernelId, OwnCopy, StreamId};
use crate::format::{TrackKind, extra, packet};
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

/// What a queue is in the shared figures.
#[derive(Clone, Copy)]
enum Counted {
    Queue(usize),
    Stream(StreamId),
}

/// One piece of work that has not been written yet.
struct Piece {
    times: WorkTimes,
    label: WorkLabel,
    queue: QueueId,
    /// Where its own arguments lie in [`WorkWriter::arguments`].
    arguments: Range<u32>,
    /// Whether it is valid, has a launch, and has no arguments of its own and no shift.
    is_plain: bool,
}

pub struct WorkWriter {
    has_packets: bool,
    sequence: SliceSequence,
    pub labels: WorkLabels,
    queues: Vec<Queue>,
    queue_ids: FxHashMap<u64, QueueId>,
    /// What the labels and the queues are in the shared figures, as far as they have been looked up.
    kernels: Vec<KernelId>,
    counted: Vec<Counted>,
    pieces: Vec<Piece>,
    /// The launch id, the times and the size of each copy among the pieces.
    copies: Vec<(u64, OwnCopy, u64)>,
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
            kernels: Vec::new(),
            counted: Vec::new(),
            pieces: Vec::new(),
            copies: Vec::new(),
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
        // Most programs have one queue, which is found without hashing.
        match self.queues.last() {
            Some(last) if last.id == id => Some(QueueId(self.queues.len() as u32 - 1)),
            _ => self.queue_ids.get(&id).copied(),
        }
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
        let arguments_at = self.arguments.len() as u32;
        let is_copy = self.labels.template(label).kind == WorkKind::Copy;
        let has_details = is_copy || times.is_estimate || !fields.is_empty();
        if has_details {
            self.add_details(label, times, fields);
        }
        self.pieces.push(Piece {
            times: *times,
            label,
            queue,
            arguments: arguments_at..self.arguments.len() as u32,
            is_plain: !has_details && !times.is_invalid && times.id != 0 && times.shift == 0,
        });
    }

    /// Encodes a piece's own arguments, and notes it if it is a copy that a call may have waited for.
    #[inline(never)]
    fn add_details(&mut self, label: WorkLabel, times: &WorkTimes, fields: &[(&str, Value<'_>)]) {
        if times.is_estimate {
            write_argument(&mut self.arguments, "estimated", Value::Bool(true));
        }
        for (key, value) in fields {
            write_argument(&mut self.arguments, key, *value);
        }
        let template = self.labels.template(label);
        if template.kind == WorkKind::Copy
            && times.graph == 0
            && times.id != 0
            && times.duration().is_some()
        {
            let transfer = template.transfer.with(fields);
            let copy = OwnCopy {
                begin: times.begin,
                end: times.end,
                is_pageable: transfer.is_pageable,
            };
            self.copies.push((times.id, copy, transfer.bytes));
        }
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
        for id in self.abandoned.drain(..) {
            shared.device.abandon(id);
        }
        for (time, memory, name, scope) in self.memory.drain(..) {
            let device = DeviceIdentity { name: &name, scope };
            shared.device.cuda.add_memory(time, &memory, device);
        }
        for (launch, copy, bytes) in self.copies.drain(..) {
            shared.device.cuda.add_copy(launch, copy, bytes);
        }
        shared.catch_up(false);
        let mut pieces = std::mem::take(&mut self.pieces);
        if !pieces.is_sorted_by(|a, b| a.times.begin < b.times.begin) {
            // Of two pieces that begin together, the outer must be written first.
            pieces.sort_by_key(|piece| (piece.times.begin, Reverse(piece.times.end)));
        }
        self.count(&pieces, shared);
        if self.has_packets {
            if self.queues.len() > 1 {
                pieces.sort_by_key(|piece| piece.queue);
            }
            let mut rest = &pieces[..];
            while let Some(first) = rest.first() {
                let of_queue;
                (of_queue, rest) =
                    rest.split_at(rest.partition_point(|it| it.queue == first.queue));
                self.write_queue(of_queue, shared, buffer, recording);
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

    /// Adds pieces to the figures, and CUDA's also to the phases.
    #[inline(never)]
    fn count(&mut self, pieces: &[Piece], shared: &mut Shared) {
        let device = &mut shared.device;
        let templates = self.labels.templates[self.kernels.len()..].iter();
        self.kernels
            .extend(templates.map(|it| device.figures.kernels.id_of(it.kind, &it.name)));
        let queues = self.queues[self.counted.len()..].iter();
        self.counted.extend(queues.map(|queue| match queue.device {
            Some((_, scope)) => {
                Counted::Stream(device.cuda.define_stream(queue.id, &queue.title, scope))
            }
            None => Counted::Queue(device.queue(queue.id, &queue.title)),
        }));
        let kernel_of = |piece: &Piece| self.kernels[piece.label.0 as usize];
        for pieces in pieces.chunk_by(|a, b| a.queue == b.queue) {
            match self.counted[pieces[0].queue.0 as usize] {
                Counted::Queue(queue) => {
                    for piece in pieces {
                        device.work_on(queue, kernel_of(piece), &piece.times);
                    }
                }
                Counted::Stream(stream) => {
                    let work = pieces.iter().map(|piece| (&piece.times, kernel_of(piece)));
                    device
                        .cuda
                        .add_work(stream, work, &mut device.figures, &mut shared.phases);
                }
            }
        }
    }

    /// Writes pieces of one queue, track by track.
    #[inline(never)]
    fn write_queue(
        &mut self,
        pieces: &[Piece],
        shared: &mut Shared,
        buffer: &mut PacketBuffer,
        recording: &Recording,
    ) {
        let Self {
            sequence,
            labels,
            arguments,
            ..
        } = self;
        let (queue, id) = (&self.queues[pieces[0].queue.0 as usize], sequence.id);
        let mut tracks = shared.queue_tracks.of(queue.id, &queue.title);
        let write = |piece: &Piece, sequence: &mut SliceSequence, buffer: &mut PacketBuffer| {
            let Range { start, end } = piece.arguments;
            let begin = WorkBegin {
                template: labels.template(piece.label),
                times: &piece.times,
                arguments: if start == end {
                    &[]
                } else {
                    &arguments[start as usize..end as usize]
                },
                arrow: recording.arrow_of(piece.times.id),
            };
            sequence.begin(buffer, piece.times.begin, begin);
            sequence.end(buffer, piece.times.end);
        };
        let (mut first_track, mut elsewhere) = (0, Vec::new());
        let mut rest = pieces;
        while let [piece, later @ ..] = rest {
            rest = later;
            let times = &piece.times;
            if times.duration().is_none() {
                write_invalid(
                    sequence.packets(buffer),
                    id,
                    labels.template(piece.label),
                    times,
                );
                continue;
            }
            let describe = |uuid| queue.describe(uuid, sequence, buffer, recording);
            let (track, lane) = tracks.place(times.begin, times.end, id, describe);
            if first_track == 0 {
                first_track = track;
                sequence.enter_track(buffer, track);
            }
            if track != first_track {
                elsewhere.push((track, piece));
                continue;
            }
            write(piece, sequence, buffer);
            // A stream's work does not nest, so its lane need not remember single slices.
            if queue.device.is_some() && lane.ends_with(times.end, id) {
                let stamped;
                (stamped, rest) =
                    rest.split_at(stamp_all(rest, labels, sequence, buffer, recording));
                lane.fill_until(stamped.last().unwrap_or(piece).times.end, id);
            }
        }
        elsewhere.sort_by_key(|(track, _)| *track);
        for (track, piece) in elsewhere {
            sequence.enter_track(buffer, track);
            write(piece, sequence, buffer);
        }
    }
}

/// Writes the leading pieces that suit the fast path and follow each other, and returns their number.
#[inline(never)]
fn stamp_all(
    pieces: &[Piece],
    labels: &WorkLabels,
    sequence: &mut SliceSequence,
    buffer: &mut PacketBuffer,
    recording: &Recording,
) -> usize {
    let stamped = pieces.iter().take_while(|piece| {
        let (times, stencil) = (&piece.times, labels.template(piece.label).stencil.as_ref());
        let (stencil, arrow) = (
            stencil.filter(|_| piece.is_plain),
            recording.arrow_of(times.id),
        );
        stencil.is_some_and(|it| sequence.stamp(buffer, it, arrow, times))
    });
    stamped.count()
}

impl Queue {
    /// Writes the descriptor of one of the queue's tracks.
    #[cold]
    fn describe(
        &self,
        uuid: u64,
        sequence: &mut SliceSequence,
        buffer: &mut PacketBuffer,
        recording: &Recording,
    ) {
        let group = TrackGroup {
            kind: TrackKind::Queue,
            title: &self.title,
            owner: Some(self.id),
        };
        let device = self.device.as_ref();
        let device = device.map(|(name, scope)| DeviceIdentity {
            name,
            scope: *scope,
        });
        let id = sequence.id;
        write_packet(sequence.packets(buffer), id, |out| {
            group.write(out, recording, uuid, device)
        });
    }
}
