//! The methods of [`ThreadWriter`] for ranges, marks and counters. Most of the recorder's time is
//! spent here.
//!
//! The methods that take a [`LabelId`] panic if it belongs to another writer.

use super::arguments::EndFields;
use super::label::{CounterState, LabelId};
use super::open_ranges::{OpenRange, RangeEnd};
use super::pools::Lease;
use super::shapes::{Detailed, EndWith, OnTrack, Ordinary, PlainMark, Sample};
use super::thread::ThreadWriter;
use super::tracks::{TrackField, TrackGroup, describe_counter};
use crate::event::{Details, End, Number, Stream};
use crate::figures::RowId;
use crate::format::{EventType, TrackKind, extra};
use crate::wire::Encoded;

impl ThreadWriter {
    /// Begins a push/pop range.
    #[inline(always)]
    pub fn push(&mut self, time: u64, label: LabelId, details: Option<&Details<'_>>) {
        let time = self.advance(time);
        let row = match details {
            Some(details) => self.write_nested(EventType::Begin, time, label, details),
            None => {
                let label = &self.labels[label.0 as usize];
                if self.has_packets() {
                    self.sequence.write_template(time, &label.template);
                }
                label.row
            }
        };
        self.figures.push(time, row);
        self.name_phase(details);
    }

    /// Keeps the formatted name of the range that was just pushed, for a device's track.
    #[inline(always)]
    fn name_phase(&mut self, details: Option<&Details<'_>>) {
        if let Some(name) = details
            .filter(|_| self.phases.is_active)
            .and_then(|it| it.name)
        {
            self.phases.name_innermost(name, &self.figures);
        }
    }

    /// Ends the innermost push/pop range, if there is one.
    #[inline(always)]
    pub fn pop(&mut self, time: u64) {
        let time = self.advance(time);
        if self.has_packets() && self.has_open_pushes() {
            match self.take_stream_track() {
                None => self.sequence.write_template(time, &self.end_template),
                Some(track) => self.write_end(time, track),
            }
        }
        self.figures.pop(time);
    }

    /// Whether any push/pop range is open.
    #[inline(always)]
    pub fn has_open_pushes(&self) -> bool {
        self.figures.depth() > 0
    }

    /// As [`pop`](Self::pop), for a range that got fields while it was open.
    pub fn pop_with(&mut self, time: u64, fields: &EndFields) {
        let time = self.advance(time);
        if self.has_packets() && self.has_open_pushes() {
            let track = self.take_stream_track();
            self.sequence
                .write(time, EndWith(&self.end_template, track, fields));
        }
        self.figures.pop(time);
    }

    /// Ends all open push/pop ranges as unfinished.
    pub fn close_pushes(&mut self, time: u64) {
        self.calls.close(time, &mut self.sequence);
        while self.has_open_pushes() {
            self.pop_beneath(time, 0, End::Unfinished, EndFields::default());
        }
    }

    /// Begins a push/pop range that will end while a later one is open, as ranges of different NVTX
    /// domains may. It gets a track of its own, since the slices of a track must nest.
    pub fn push_crossing(&mut self, time: u64, label: LabelId, details: &Details<'_>) {
        let time = self.advance(time);
        let track = self.has_packets().then(|| {
            self.pools
                .lease_crossing(&mut self.sequence, &self.recording)
        });
        let depth = self.figures.depth() + 1;
        self.stream_pushes.extend(track.map(|track| (depth, track)));
        let row = self.write_detailed(EventType::Begin, time, label, details, track);
        self.figures.push(time, row);
        self.name_phase(Some(details));
    }

    /// Ends the push/pop range that has `beneath` later ones above it, which stay open. Unless that
    /// number is 0, the range must have begun with [`push_crossing`](Self::push_crossing).
    pub fn pop_beneath(&mut self, time: u64, beneath: usize, end: End, fields: EndFields) {
        let time = self.advance(time);
        let depth = self.figures.depth().saturating_sub(beneath);
        if self.has_packets() && depth > 0 {
            let index = self.stream_pushes.partition_point(|push| push.0 < depth);
            let has_own_track = self
                .stream_pushes
                .get(index)
                .is_some_and(|push| push.0 == depth);
            let track = has_own_track.then(|| self.stream_pushes.remove(index).1);
            self.stream_pushes[index..]
                .iter_mut()
                .for_each(|push| push.0 -= 1);
            let more = (beneath > 0).then_some((extra::BENEATH, beneath as u64));
            let fields = fields.ending(end);
            let event = EndWith(&self.end_template, track, &fields);
            self.sequence.write_with_extra(time, event, more);
            self.pools.free_crossing.extend(more.and(track));
        }
        self.figures.end_push(time, beneath, end);
    }

    /// Adds a mark.
    #[inline]
    pub fn mark(&mut self, time: u64, label: LabelId, details: Option<&Details<'_>>) {
        let time = self.advance(time);
        let row = match details {
            Some(details) => self.write_nested(EventType::Instant, time, label, details),
            None => {
                let label = &self.labels[label.0 as usize];
                if self.has_packets() {
                    self.sequence.write(time, PlainMark(&label.template));
                }
                label.row
            }
        };
        self.figures.mark(row);
    }

    /// Begins a start/end range. `id` must be unique in the recording.
    #[inline(always)]
    pub fn start(&mut self, time: u64, id: u64, label: LabelId, details: Option<&Details<'_>>) {
        let time = self.advance(time);
        let lease = self.has_packets().then(|| self.lease_track(label, details));
        let track = lease.map(|lease| lease.track);
        let row = match details {
            Some(details) => self.write_detailed(EventType::Begin, time, label, details, track),
            None => {
                let label = &self.labels[label.0 as usize];
                if let Some(track) = track {
                    self.sequence.write(time, OnTrack(&label.template, track));
                }
                label.row
            }
        };
        let is_lifetime = self.labels[label.0 as usize].is_lifetime;
        self.open_ranges.insert(OpenRange {
            id,
            began: time,
            row: (!is_lifetime).then_some(row),
            lease,
        });
    }

    /// Ends a start/end range of any thread. An end whose start never comes is dropped.
    #[inline(always)]
    pub fn end(&mut self, time: u64, id: u64) {
        self.end_with(time, id, EndFields::default());
    }

    /// As [`end`](Self::end), for a range that got fields while it was open.
    #[inline(always)]
    pub fn end_with(&mut self, time: u64, id: u64, fields: EndFields) {
        let time = self.advance(time);
        let Some(range) = self.open_ranges.remove(id) else {
            return self.unmatched_ends.push((id, RangeEnd { time, fields }));
        };
        if let Some(lease) = range.lease {
            match fields.0.is_empty() {
                true => self.write_end(time, lease.track),
                false => self.sequence.write(
                    time,
                    EndWith(&self.end_template, Some(lease.track), &fields),
                ),
            }
            self.pools.give_back(lease);
        }
        if let Some(row) = range.row {
            self.figures
                .overlapping(row, time - range.began, End::Whole);
        }
    }

    /// Adds a counter's sample.
    #[inline(always)]
    pub fn sample(&mut self, time: u64, id: LabelId, value: Number) {
        let time = self.advance(time);
        let label = &self.labels[id.0 as usize];
        self.figures.sample(time, label.row, value.to_f64());
        match label.counter.as_deref() {
            Some(CounterState::InUse(template)) if self.has_packets() => {
                self.sequence.write(time, Sample(template, value));
            }
            Some(CounterState::InUse(_)) => {}
            Some(CounterState::Unused(_)) | None => self.write_first_sample(time, id, value),
        }
    }

    #[cold]
    fn write_first_sample(&mut self, time: u64, id: LabelId, value: Number) {
        let label = &self.labels[id.0 as usize];
        let unit = match label.counter.as_deref() {
            Some(CounterState::Unused(unit)) => &**unit,
            _ => "",
        };
        self.figures.set_unit(label.row, unit);
        let mut template = Encoded::new(&[]);
        if self.has_packets() {
            let key = self.figures.borrow_key(label.row);
            let track = describe_counter(&mut self.sequence, &self.recording, &key, unit);
            template = self
                .sequence
                .template(EventType::Counter, |out| track.write(out));
            self.sequence.write(time, Sample(&template, value));
        }
        self.labels[id.0 as usize].counter = Some(Box::new(CounterState::InUse(template)));
    }

    /// Writes a push or a mark that has details, and returns its row.
    #[inline(always)]
    fn write_nested(
        &mut self,
        kind: EventType,
        time: u64,
        id: LabelId,
        details: &Details<'_>,
    ) -> RowId {
        let label = &self.labels[id.0 as usize];
        if label.takes_as_ordinary(details) {
            if self.has_packets() {
                let event = Ordinary {
                    kind,
                    label,
                    details,
                };
                self.sequence.write(time, event);
            }
            return label.row;
        }
        let stream = details.stream.filter(|_| self.has_packets());
        let track = stream.map(|stream| self.enter_stream(kind, stream));
        self.write_detailed(kind, time, id, details, track)
    }

    /// Writes any event that has details, and returns its row.
    #[inline(never)]
    fn write_detailed(
        &mut self,
        kind: EventType,
        time: u64,
        label: LabelId,
        details: &Details<'_>,
        track: Option<TrackField>,
    ) -> RowId {
        if self.has_packets() {
            let label = &self.labels[label.0 as usize];
            let event = Detailed {
                kind,
                label,
                details,
                track,
                recording: &self.recording,
            };
            match details.name.and_then(|_| label.statement()) {
                None => self.sequence.write(time, event),
                statement => self.sequence.write_with_extra(time, event, statement),
            }
        }
        self.row_of(label, details.name)
    }

    /// The row of an event that has this label, and perhaps a name of its own.
    #[inline(always)]
    pub(super) fn row_of(&mut self, label: LabelId, name: Option<&str>) -> RowId {
        let label = &self.labels[label.0 as usize];
        match name {
            Some(name) if label.is_unnamed && !label.is_lifetime => {
                self.figures.named_row(label.row, name)
            }
            _ => label.row,
        }
    }

    #[inline(always)]
    fn write_end(&mut self, time: u64, track: TrackField) {
        self.sequence
            .write(time, OnTrack(&self.end_template, track));
    }

    /// Returns the stream's track. For a push, it also remembers the track for the pop.
    #[inline]
    fn enter_stream(&mut self, kind: EventType, stream: Stream<'_>) -> TrackField {
        let pools = &mut self.pools;
        let track = pools.stream_track(stream, &mut self.sequence, &self.recording);
        if kind == EventType::Begin {
            self.stream_pushes.push((self.figures.depth() + 1, track));
        }
        track
    }

    /// Removes and returns the track of the innermost push, if that push is on a stream.
    #[inline(always)]
    fn take_stream_track(&mut self) -> Option<TrackField> {
        let (depth, track) = *self.stream_pushes.last()?;
        if depth != self.figures.depth() {
            return None;
        }
        self.stream_pushes.pop();
        Some(track)
    }

    #[inline(always)]
    fn lease_track(&mut self, id: LabelId, details: Option<&Details<'_>>) -> Lease {
        if let Some(stream) = details.and_then(|details| details.stream) {
            let pools = &mut self.pools;
            return pools.lease_on_stream(stream, &mut self.sequence, &self.recording);
        }
        let label = &self.labels[id.0 as usize];
        let own_name = details.and_then(|details| details.name);
        let title = own_name.filter(|_| label.is_unnamed && !label.is_lifetime);
        let pool = label.pool.filter(|_| title.is_none());
        match self.pools.lease_free(pool) {
            Some(lease) => lease,
            None => self.lease_by_title(id, title),
        }
    }

    /// Leases a track from the pool for `title`, or from the label's own pool if that is `None`.
    #[inline(never)]
    fn lease_by_title(&mut self, id: LabelId, title: Option<&str>) -> Lease {
        let label = &mut self.labels[id.0 as usize];
        let key = self.figures.borrow_key(label.row);
        let (kind, own_title) = if label.is_lifetime {
            (TrackKind::Allocations, "allocations")
        } else {
            (TrackKind::Ranges, &*key.name)
        };
        let group = TrackGroup {
            kind,
            title: title.unwrap_or(own_title),
            owner: None,
        };
        let pool = match title {
            Some(_) => &mut None,
            None => &mut label.pool,
        };
        let pools = &mut self.pools;
        pools.lease(&group, pool, &mut self.sequence, &self.recording)
    }
}
