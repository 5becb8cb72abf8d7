//! [`ThreadWriter`] itself: its creation, its flushes and its rare events.

use super::calls::Calls;
use super::label::{DomainId, Label, LabelId, intern};
use super::launches::LaunchLabels;
use super::open_ranges::{OpenRanges, RangeEnd};
use super::phases::ThreadPhases;
use super::pools::{Lease, TrackPools};
use super::recording::Recording;
use super::sequence::Sequence;
use super::shared::Shared;
use super::tracks::{TrackField, describe_thread};
use super::work::WorkWriter;
use crate::event::Definition;
use crate::figures::{Figures, Key, ThreadFigures};
use crate::format::{Coverage, EventType, extra};
use crate::wire::{Encoded, Wire};
use rustc_hash::FxHashMap;

/// Identifies a thread of the recorded program.
#[derive(Clone, Copy, Debug)]
pub struct Thread {
    /// The operating system's id for the thread.
    pub tid: u32,
    /// A number that no other writer of the recording has.
    pub serial: u64,
}

/// Takes one thread's events in order, and turns them into packets and figures.
pub struct ThreadWriter {
    pub(super) recording: Recording,
    pub(super) sequence: Sequence,
    pub(super) figures: ThreadFigures,
    pub(super) labels: Vec<Label>,
    pub(super) pools: TrackPools,
    pub(super) open_ranges: OpenRanges,
    /// The ends whose starts are not in `open_ranges`, each with its range's id.
    pub(super) unmatched_ends: Vec<(u64, RangeEnd)>,
    /// The depth and the track of each open push that is not on the thread's own track.
    pub(super) stream_pushes: Vec<(usize, TrackField)>,
    pub(super) end_template: Encoded,
    pub(super) launch_labels: LaunchLabels,
    pub(super) calls: Calls,
    pub(super) phases: ThreadPhases,
    pub(super) work: WorkWriter,
    latest: u64,
    tid: u32,
    track: u64,
    domains: FxHashMap<Box<str>, u64>,
}

impl ThreadWriter {
    /// Creates a writer, whose first packets describe the thread.
    pub fn new(recording: &Recording, thread: Thread) -> Self {
        let track = recording.uuid(("thread", thread.serial));
        let sequence = Sequence::new(thread.serial);
        let mut writer = Self {
            recording: recording.clone(),
            figures: ThreadFigures::new(recording.options()),
            labels: Vec::new(),
            pools: TrackPools::new(track),
            open_ranges: OpenRanges::default(),
            unmatched_ends: Vec::new(),
            stream_pushes: Vec::new(),
            end_template: sequence.template(EventType::End, |_| {}),
            work: WorkWriter::new(sequence.id + 1, recording.wanted.packets),
            sequence,
            latest: 0,
            tid: thread.tid.wrapping_add(recording.id_offset),
            track,
            domains: FxHashMap::default(),
            launch_labels: LaunchLabels::default(),
            calls: Calls::default(),
            phases: ThreadPhases::default(),
        };
        writer.set_title("thread");
        if writer.has_packets() {
            writer.sequence.begin(track);
            writer.describe(None);
        }
        writer
    }

    /// Defines a label for later events. Call it once for each label that this thread uses.
    pub fn define(&mut self, definition: &Definition<'_>) -> LabelId {
        let id = LabelId(self.labels.len() as u32);
        let row = self.figures.row(&Key {
            domain: definition.domain.into(),
            name: definition.name.into(),
            origin: definition.origin.into(),
            group: "".into(),
        });
        if definition.is_polled {
            self.figures.set_polled(row);
        }
        let name_id = self.sequence.next_name_id();
        let domain = self.domain_id(definition.domain);
        if self.has_packets() {
            intern(&mut self.sequence, definition, name_id, domain);
        }
        let label = Label::new(definition, name_id, row, domain, &self.sequence);
        self.labels.push(label);
        id
    }

    /// Names the thread's track.
    pub fn name_thread(&mut self, name: &str) {
        self.set_title(name);
        if self.has_packets() {
            self.describe(Some(name));
        }
    }

    /// Sets the thread's coverage from `time` on. The caller must not send anything that begins
    /// during a pause.
    pub fn cover(&mut self, time: u64, coverage: Coverage) {
        let time = self.advance(time);
        self.figures.cover(time, coverage);
        self.write_extra(time, |out| out.number(extra::PAUSED, coverage as u64));
    }

    /// Counts events that were not recorded. A report shows `cause` in brackets.
    pub fn lost(&mut self, time: u64, count: u64, cause: &str) {
        self.figures.lost(count, cause);
        self.write_extra(time, |out| {
            out.number(extra::LOST, count);
            out.text(extra::CAUSE, cause);
        });
    }

    /// Stores a sentence for the report, such as what could not be recorded.
    pub fn note(&mut self, sentence: &str) {
        self.figures.note(sentence);
        self.write_extra(0, |out| out.text(extra::NOTE, sentence));
    }

    /// The size in bytes of the packets that have not been taken yet.
    #[inline(always)]
    pub fn packets_size(&self) -> usize {
        self.sequence.buffer.size()
    }

    /// Returns the whole packets so far, for the caller to take. This makes the next event slower,
    /// so call it once for many events.
    pub fn packets(&mut self) -> &mut Vec<u8> {
        self.sequence.packets()
    }

    /// Hands over open start/end ranges, launches and device work, at the end of a batch of events.
    /// This may add packets.
    pub fn flush_to_shared(&mut self, shared: &mut Shared) {
        self.take_back_tracks(shared.returned_to(&self.sequence));
        for range in self.open_ranges.take_all() {
            shared.start(range, self.figures.figures(), &mut self.sequence);
        }
        for (id, end) in self.unmatched_ends.drain(..) {
            if let Some(lease) = shared.end(id, end, &mut self.sequence) {
                self.pools.give_back(lease);
            }
        }
        self.figures.flush_to_device(&mut shared.device);
        let buffer = &mut self.sequence.buffer;
        self.work.hand_over(shared, buffer, &self.recording);
        self.launch_labels.forget_if_many();
    }

    /// Takes back the tracks whose ranges other threads have ended before this thread's latest
    /// event. A begin and an end on different sequences may be read in either order, so the next
    /// begin must be later.
    fn take_back_tracks(&mut self, returned: &mut Vec<(Lease, u64)>) {
        for (lease, ended) in std::mem::take(returned) {
            if ended < self.latest {
                self.pools.give_back(lease);
            } else {
                returned.push((lease, ended));
            }
        }
    }

    /// The figures of the ranges that have ended on this thread, without those in
    /// [`Shared::figures`].
    pub fn figures(&self) -> &Figures {
        self.figures.figures()
    }

    /// Flushes, hands over the figures, and returns the last packets. Open pushes stay open.
    pub fn finish(mut self, shared: &mut Shared) -> Vec<u8> {
        self.flush_to_shared(shared);
        shared.forget(&self.sequence);
        // Merging copies the rows, so the labels' memory is freed first.
        self.labels = Vec::new();
        shared.figures.merge(self.figures());
        if self.has_packets() {
            self.work.finish(&mut self.sequence.buffer);
            self.sequence.extra(extra::THREAD_ENDED, 1);
        }
        std::mem::take(self.packets())
    }

    #[inline(always)]
    pub(super) fn has_packets(&self) -> bool {
        self.recording.wanted.packets
    }

    /// Moves the thread's time to `time` unless it is later already, and returns it. A step cannot
    /// be negative.
    #[inline(always)]
    pub(super) fn advance(&mut self, time: u64) -> u64 {
        self.latest = self.latest.max(time);
        self.latest
    }

    pub(super) fn write_extra(&mut self, time: u64, body: impl FnOnce(&mut Vec<u8>)) {
        if self.has_packets() {
            self.sequence.extra_at(time, body);
        }
    }

    /// Sets what the note on work that belongs to no range calls this thread.
    fn set_title(&mut self, name: &str) {
        self.figures.launches.title = Some(format!("{name} {}", self.tid).into());
    }

    fn describe(&mut self, name: Option<&str>) {
        let pid = self.recording.pid;
        describe_thread(&mut self.sequence, self.track, pid, self.tid, name);
    }

    /// Returns the interned id of a domain, or `None` for the default domain.
    fn domain_id(&mut self, domain: &str) -> Option<DomainId> {
        if domain.is_empty() {
            return None;
        }
        let next = self.domains.len() as u64 + 1;
        let in_file = *self.domains.entry(domain.into()).or_insert(next);
        let is_new = in_file == next;
        Some(DomainId { in_file, is_new })
    }
}
