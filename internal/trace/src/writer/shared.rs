//! The state that the threads of a recording share.

use super::arguments::EndFields;
use super::buffer::write_packet;
use super::open_ranges::{OpenRange, RangeEnd};
use super::phase_tracks::PhaseTracks;
use super::pools::Lease;
use super::queue_tracks::QueueTracks;
use super::recording::Recording;
use super::sequence::{PROCESS_SEQUENCE, Sequence, write_event_at};
use crate::event::End;
use crate::figures::{DeviceFigures, Figures};
use crate::format::{EventType, extra, packet};
use crate::generations::Generations;
use crate::wire::Wire;
use rustc_hash::FxHashMap;

/// A start/end range that was still open when its thread flushed.
struct Started {
    /// The range. Its row is one of the shared figures.
    range: OpenRange,
    sequence: u32,
}

/// Matches the ranges and device work that cross threads, and keeps the figures of threads that
/// have ended.
pub struct Shared {
    pub(super) figures: Figures,
    pub(super) device: DeviceFigures,
    pub(super) queue_tracks: QueueTracks,
    pub(super) phases: PhaseTracks,
    started: FxHashMap<u64, Started>,
    /// The ends that arrived before their starts. Their starts may never come.
    early_ends: Generations<RangeEnd>,
    /// For each living thread's sequence, the tracks whose ranges other threads have ended, and the
    /// times of those ends.
    returned: FxHashMap<u32, Vec<(Lease, u64)>>,
}

impl Shared {
    /// Creates the shared state for one recording.
    pub fn new(recording: &Recording) -> Self {
        Self {
            figures: Figures::new(recording.options()),
            device: DeviceFigures::new(recording.options()),
            queue_tracks: QueueTracks::new(recording),
            phases: PhaseTracks::new(recording),
            started: FxHashMap::default(),
            early_ends: Generations::default(),
            returned: FxHashMap::default(),
        }
    }

    /// Ends, as unfinished, all start/end ranges that threads have handed over, and appends the
    /// remaining [`packets`](Self::packets).
    pub fn close_ranges(&mut self, time: u64, out: &mut Vec<u8>) {
        self.catch_up(true);
        self.phases.close();
        out.append(self.packets());
        let mut open: Vec<_> = self.started.drain().map(|(_, half)| half.range).collect();
        open.sort_unstable_by_key(|range| range.id);
        for range in open {
            let end = RangeEnd {
                time: after(&range, time),
                fields: EndFields::default().ending(End::Unfinished),
            };
            self.finish(&range, &end, End::Unfinished, PROCESS_SEQUENCE, out);
        }
    }

    /// Says that every thread has flushed since the last call. Ends that were already waiting at
    /// that call will get no start, and are dropped.
    pub fn end_round(&mut self) {
        self.early_ends.age();
        self.device.cuda.end_round();
        self.catch_up(false);
    }

    /// Joins the CUDA work that has been waiting for its launches. With `is_final`, none is left.
    pub(super) fn catch_up(&mut self, is_final: bool) {
        let DeviceFigures { figures, cuda, .. } = &mut self.device;
        cuda.catch_up(is_final, figures, &mut self.phases);
    }

    /// The packets that belong to no thread, for the caller to take after each round.
    pub fn packets(&mut self) -> &mut Vec<u8> {
        self.phases.packets()
    }

    /// Notes for the report how far back a ring reaches for the threads that `whom` names.
    pub fn note_reach(&mut self, time: u64, whom: String) {
        self.figures.caveats.ring_reaches.push((time, whom));
    }

    /// Returns the figures of ended threads, of ranges that outlasted a flush, and of device work.
    pub fn figures(&self) -> Figures {
        let mut figures = self.figures.clone();
        figures.merge(&self.device.figures());
        figures
    }

    /// Takes over an open range from the thread that has these figures and this sequence.
    pub(super) fn start(
        &mut self,
        mut range: OpenRange,
        thread: &Figures,
        sequence: &mut Sequence,
    ) {
        if let Some(row) = &mut range.row {
            *row = self.figures.rows.adopt(&thread.rows[*row]);
        }
        let started = Started {
            range,
            sequence: sequence.id,
        };
        match self.early_ends.remove(range.id) {
            Some(end) => self.end_across_threads(&started, end, sequence),
            None => {
                self.started.insert(range.id, started);
            }
        }
    }

    /// Ends a range that was handed over. Returns its track if this thread began it, and so may
    /// reuse the track at once.
    pub(super) fn end(&mut self, id: u64, end: RangeEnd, sequence: &mut Sequence) -> Option<Lease> {
        let Some(started) = self.started.remove(&id) else {
            self.early_ends.insert(id, end);
            return None;
        };
        if started.sequence != sequence.id {
            self.end_across_threads(&started, end, sequence);
            return None;
        }
        self.finish(
            &started.range,
            &end,
            End::Whole,
            sequence.id,
            sequence.packets(),
        );
        started.range.lease
    }

    /// Ends a range on another thread than the one that began it. `sequence` belongs to either of
    /// the two.
    fn end_across_threads(
        &mut self,
        started: &Started,
        mut end: RangeEnd,
        sequence: &mut Sequence,
    ) {
        let range = &started.range;
        end.time = after(range, end.time);
        self.finish(range, &end, End::Whole, sequence.id, sequence.packets());
        // A reader forgets an allocation's track at such an end, so it is not reused.
        let lease = range.lease.filter(|_| range.row.is_some());
        if let (Some(lease), Some(returned)) = (lease, self.returned.get_mut(&started.sequence)) {
            returned.push((lease, end.time));
        }
    }

    /// The tracks that other threads have returned to this sequence. They are collected from the
    /// first call until [`Self::forget`].
    pub(super) fn returned_to(&mut self, sequence: &Sequence) -> &mut Vec<(Lease, u64)> {
        self.returned.entry(sequence.id).or_default()
    }

    pub(super) fn forget(&mut self, sequence: &Sequence) {
        self.returned.remove(&sequence.id);
    }

    fn finish(
        &mut self,
        range: &OpenRange,
        end: &RangeEnd,
        how: End,
        sequence: u32,
        out: &mut Vec<u8>,
    ) {
        if let Some(row) = range.row {
            let duration = end.time.saturating_sub(range.began);
            self.figures.add_overlapping(row, duration, how);
        }
        let Some(lease) = range.lease else {
            return;
        };
        write_packet(out, sequence, |out| {
            write_event_at(out, end.time, EventType::End, |out| {
                lease.track.write(out);
                out.extend_from_slice(&end.fields.0);
            });
            out.message(packet::EXTRA, |out| out.number(extra::BEGAN, range.began));
        });
    }
}

/// Returns `time`, but at least 1 ns after the range began. Packets of two sequences may reach the
/// file in either order, so their times must differ.
fn after(range: &OpenRange, time: u64) -> u64 {
    time.max(range.began.saturating_add(1))
}
