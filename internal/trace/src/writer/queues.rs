//! A thread's submissions, and the device work that it hears of.

use super::arguments::write_argument;
use super::shared::Shared;
use super::thread::ThreadWriter;
use super::work_packets::{HandedOver, Submission};
use crate::event::{DeviceWork, Expects};
use crate::format::extra;
use std::cmp::Reverse;
use std::ops::Range;

impl ThreadWriter {
    /// Remembers the ranges that are open for the device work with this id, which is not 0, and
    /// shows an instant of this name at which its arrow starts.
    #[inline(always)]
    pub fn submit(&mut self, time: u64, id: u64, name: &str, expects: Expects) {
        let time = self.advance(time);
        self.figures.submit(id, expects);
        if !self.has_packets() {
            return;
        }
        let step = self.sequence.step_to(time);
        let arrow = self.recording.submission_base.wrapping_add(id);
        self.sequence.add(Submission {
            step,
            id,
            name,
            expects,
            arrow,
        });
    }

    /// Says that the device has just got the work of a submission, which may be any thread's.
    pub fn launched(&mut self, time: u64, id: u64) {
        let time = self.advance(time);
        if self.has_packets() {
            self.sequence.add(HandedOver { time, id });
        }
    }

    /// Says that the work of a submission, which may be any thread's, will not come.
    pub fn abandon(&mut self, id: u64) {
        self.work.abandoned.push(id);
        if self.has_packets() {
            self.sequence.extra(extra::ABANDONED, id);
        }
    }

    /// Takes finished work of any thread's submission. It is written when this thread settles.
    #[inline]
    pub fn device_work(&mut self, work: &DeviceWork<'_>) {
        let has_packets = self.has_packets();
        self.work.add(work, has_packets);
    }

    /// Hands over this thread's submissions, and then the work that it has heard of.
    pub(super) fn hand_over_device_work(&mut self, shared: &mut Shared) {
        let (has_packets, pending) = (self.has_packets(), &mut self.work);
        self.figures.flush_to_device(&mut shared.device);
        for id in pending.abandoned.drain(..) {
            shared.device.abandon(id);
        }
        // Of two that begin together, the outer must be written first.
        let outermost_first = |piece: &Piece| (piece.numbers.begin, Reverse(piece.numbers.end));
        pending.pieces.sort_by_key(outermost_first);
        for pieces in pending.pieces.chunk_by(|a, b| a.queue == b.queue) {
            let (id, queue_title) = &pending.queues[pieces[0].queue];
            let mut counted_on = None;
            let mut tracks = has_packets.then(|| shared.queue_tracks.of(*id, queue_title));
            for piece in pieces {
                let work = DeviceWork {
                    name: &pending.names[piece.name.clone()],
                    queue_title,
                    ..piece.numbers
                };
                shared.device.work_on(&mut counted_on, &work);
                if let Some(tracks) = &mut tracks {
                    let arguments = &pending.arguments[piece.arguments.clone()];
                    tracks.write(&work, arguments, &mut self.sequence, &self.recording);
                }
            }
        }
        pending.clear();
    }
}

/// What a thread has heard of device work, and not yet handed over.
#[derive(Default)]
pub struct PendingWork {
    pieces: Vec<Piece>,
    /// What the pieces point into, so that a piece takes no allocation. A queue is its id and title.
    queues: Vec<(u64, String)>,
    names: String,
    arguments: Vec<u8>,
    abandoned: Vec<u64>,
}

struct Piece {
    /// Without its texts and fields.
    numbers: DeviceWork<'static>,
    queue: usize,
    name: Range<usize>,
    arguments: Range<usize>,
}

impl PendingWork {
    #[inline(always)]
    fn add(&mut self, work: &DeviceWork<'_>, has_packets: bool) {
        let (name_at, arguments_at) = (self.names.len(), self.arguments.len());
        self.names.push_str(work.name);
        if has_packets {
            for (key, value) in work.fields {
                write_argument(&mut self.arguments, key, *value);
            }
        }
        let queue = self.index_of(work.queue, work.queue_title);
        self.pieces.push(Piece {
            numbers: DeviceWork {
                name: "",
                queue_title: "",
                fields: &[],
                ..*work
            },
            queue,
            name: name_at..self.names.len(),
            arguments: arguments_at..self.arguments.len(),
        });
    }

    /// Only the latest queues are searched. It does no harm if one is there twice.
    #[inline(always)]
    fn index_of(&mut self, id: u64, title: &str) -> usize {
        let mut latest = self.queues.iter().enumerate().rev().take(32);
        if let Some((index, _)) = latest.find(|(_, known)| known.0 == id && known.1 == title) {
            return index;
        }
        self.queues.push((id, title.into()));
        self.queues.len() - 1
    }

    /// Keeps its room.
    fn clear(&mut self) {
        self.pieces.clear();
        self.queues.clear();
        self.names.clear();
        self.arguments.clear();
    }
}
