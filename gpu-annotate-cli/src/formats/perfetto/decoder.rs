//! Decodes one process's packets into events.

use super::device_events;
use super::packet::Packet;
use super::process_info;
use super::ranges::{Finish, Ranges, Start};
use super::sequence::Sequence;
use super::track_event::TrackEvent;
use super::tracks::Track;
use crate::model::{Consumer, Event, Fields, PerThread, ProcessInfo};
use foldhash::HashMap;
use gpu_annotate_trace::format::{
    CAUSE_LIMIT, Coverage, EventType, STATE_CLEARED, extra, packet, track,
};
use gpu_annotate_trace::wire::{Malformed, Message};
use std::sync::Arc;

pub struct ProcessDecoder<'a> {
    sequences: PerThread<Sequence>,
    /// How many threads have been seen. Version 1 reuses sequence ids, so threads get numbers of
    /// their own.
    thread_count: u64,
    state: ProcessState<'a>,
}

/// The state that all sequences of a process share.
struct ProcessState<'a> {
    info: ProcessInfo,
    /// Tells the process's devices from those of other processes, where the file identifies none.
    device_scope: u64,
    /// The number to subtract from thread ids, if the process is a converted profile.
    id_offset: Option<u64>,
    /// The offset that is added to all times, to put several parts of a process on one clock.
    shift: u64,
    tracks: HashMap<u64, Track>,
    ranges: Ranges,
    to: &'a mut dyn Consumer,
}

impl<'a> ProcessDecoder<'a> {
    pub fn new(info: ProcessInfo, device_scope: u64, shift: u64, to: &'a mut dyn Consumer) -> Self {
        Self {
            sequences: PerThread::default(),
            thread_count: 0,
            state: ProcessState {
                info,
                device_scope,
                id_offset: None,
                shift,
                tracks: HashMap::default(),
                ranges: Ranges::default(),
                to,
            },
        }
    }

    /// Takes the packet that describes the process.
    pub fn header(&mut self, packet: &Packet<'_>) {
        self.state.id_offset = process_info::id_offset(packet.extra);
    }

    /// Decodes one packet. `ahead` has the bytes that follow it, which version 1 needs to classify
    /// a track.
    #[inline(always)]
    pub fn packet(&mut self, packet: &Packet<'_>, ahead: &[u8]) -> Result<(), Malformed> {
        if packet.others().number(packet::FLAGS).unwrap_or(0) & STATE_CLEARED != 0 {
            self.end_thread(packet.sequence, self.state.info.ended_ns);
        }
        let sequence = self.sequences.by_id(packet.sequence, || {
            self.thread_count += 1;
            Sequence::new(self.thread_count, self.state.shift)
        });
        if packet.describes() {
            self.state.describe(sequence, packet, ahead);
        }
        if let Some(event) = packet.event {
            let mut event = TrackEvent::parse(event)?;
            event.label = packet.extra.number(extra::LABEL).or(event.label);
            self.state.event(sequence, &event, packet);
        } else if !packet.describes() {
            self.state.notice(sequence, packet.extra);
            if packet.extra.flag(extra::THREAD_ENDED) {
                self.end_thread(packet.sequence, self.state.info.ended_ns);
            }
        }
        Ok(())
    }

    pub fn end_thread(&mut self, sequence: u64, time: u64) {
        if let Some(sequence) = self.sequences.remove_id(sequence) {
            sequence.end(time, self.state.to);
        }
    }

    pub fn finish(mut self) -> ProcessInfo {
        let ProcessState {
            mut info,
            ranges,
            id_offset,
            to,
            ..
        } = self.state;
        // A file that reached its size limit may lack a range's end and still have later events of
        // other threads.
        let until = info.known_until();
        for sequence in self.sequences.drain() {
            if let Some(since) = sequence.outside_ranges_since() {
                info.notice_outside(&sequence.thread, since);
            }
            sequence.end(until, to);
        }
        ranges.close(until, to);
        if id_offset.is_some() {
            // A profile's gaps lie between its captures. They are not the work of a ring.
            info.reaches.clear();
        }
        info
    }
}

impl ProcessState<'_> {
    fn is_version_1(&self) -> bool {
        self.info.format_version <= 1
    }

    /// Takes a packet that interns strings, sets defaults, or describes a thread or a track.
    #[inline(never)]
    fn describe(&mut self, sequence: &mut Sequence, packet: &Packet<'_>, ahead: &[u8]) {
        if let Some(tables) = packet.others().message(packet::INTERNED) {
            sequence.intern(tables, packet.extra);
        }
        let default_track = packet
            .default_track()
            .and_then(|uuid| self.tracks.get(&uuid));
        if let Some(track @ (Track::Queue(_) | Track::Phases)) = default_track {
            sequence.enter_device_track(track.clone(), self.shift);
        }
        let description = packet.track.unwrap_or_default();
        let Some(uuid) = description.number(track::UUID) else {
            return;
        };
        if let Some(thread) = description.message(track::THREAD) {
            return sequence.describe_thread(thread, self.id_offset.unwrap_or(0));
        }
        let track = match self.tracks.get(&uuid) {
            // A stream's track is described again whenever its thread comes back to it.
            Some(Track::Stream { .. }) => None,
            _ if self.is_version_1() => Track::described_in_version_1(uuid, description, ahead),
            _ => Track::described_by(description, packet.extra, self.device_scope),
        };
        self.tracks.extend(track.map(|track| (uuid, track)));
    }

    /// Takes a packet that has no event, such as a pause, a loss or the closing packet.
    #[inline(never)]
    fn notice(&mut self, sequence: &mut Sequence, more: Message<'_>) {
        // A thread that began during a pause or a gap reports that with the time 0.
        let time = more.number(extra::TIME).filter(|time| *time > 0);
        let time = time.map(|time| time.wrapping_add(self.shift));
        process_info::notice(&mut self.info, more, time, &sequence.thread);
        if let Some(coverage) = more.number(extra::PAUSED).map(Coverage::from_number) {
            sequence.emit(time.unwrap_or(0), &Event::of_coverage(coverage), self.to);
        }
        let time = time.unwrap_or(self.info.ended_ns);
        let cause = more.string(extra::CAUSE);
        if let Some(count) = more.number(extra::LOST).filter(|_| cause != CAUSE_LIMIT) {
            let cause = &cause;
            self.to
                .event(&sequence.thread, time, &Event::Lost { count, cause });
        }
        device_events::emit_notice(sequence, time, more, self.shift, self.to);
    }

    #[inline(always)]
    fn event(&mut self, sequence: &mut Sequence, event: &TrackEvent<'_>, packet: &Packet<'_>) {
        let time = match packet.names_clock {
            true => packet.timestamp.wrapping_add(self.shift),
            false => sequence.advance_clock(packet.timestamp),
        };
        if let Some(track) = event.track {
            self.info.notice_time(time);
            if !self.is_nested(track, event) {
                return self.on_track(sequence, time, track, event, packet);
            }
        } else if sequence.device_track.is_some() {
            return self.on_device_track(sequence, time, event, packet);
        }
        self.info.notice_time(time);
        if packet.extra.flag(extra::CALL) {
            return device_events::emit_call(sequence, time, (event, packet), self.to);
        }
        match event.kind {
            Some(EventType::Begin) => {
                let annotation = sequence.annotation(event);
                sequence.push(time, annotation, self.to);
            }
            Some(EventType::End) => {
                let beneath = packet.extra.number(extra::BENEATH).unwrap_or(0) as usize;
                sequence.pop(time, beneath, event.end(), event.fields, self.to);
            }
            Some(EventType::Instant) => {
                let process = self.info.uuid;
                if !device_events::emit_launch(sequence, time, (event, packet), process, self.to) {
                    let mark = Event::Mark(sequence.annotation(event));
                    sequence.emit(time, &mark, self.to);
                }
            }
            Some(EventType::Counter) | None => {}
        }
    }

    /// Takes an event of a sequence that holds a device's slices. Phases are only for the viewer.
    #[inline(never)]
    fn on_device_track(
        &mut self,
        sequence: &mut Sequence,
        time: u64,
        event: &TrackEvent<'_>,
        packet: &Packet<'_>,
    ) {
        if let Some(Track::Queue(queue)) = sequence.device_track.clone() {
            self.info.notice_time(time);
            let process = self.info.uuid;
            device_events::emit_work(sequence, time, &queue, (event, packet), process, self.to);
        }
    }

    /// Whether an event on this explicit track still counts as one of its thread's pushes, pops or
    /// marks.
    fn is_nested(&mut self, track: u64, event: &TrackEvent<'_>) -> bool {
        let is_version_1 = self.is_version_1();
        match (self.tracks.get_mut(&track), event.kind) {
            (Some(Track::Queue(_) | Track::Counter(_)), _) => false,
            (Some(Track::Stream { open_pushes }), Some(EventType::Begin)) => {
                *open_pushes += 1;
                true
            }
            (Some(Track::Stream { open_pushes }), Some(EventType::End)) if *open_pushes > 0 => {
                *open_pushes -= 1;
                true
            }
            (_, Some(EventType::Begin)) if is_version_1 && self.ranges.is_open(track) => {
                // Ranges nest on this track, so it belongs to a stream after all.
                self.tracks.insert(track, Track::Stream { open_pushes: 1 });
                true
            }
            (_, kind) => !matches!(kind, Some(EventType::Begin | EventType::End)),
        }
    }

    /// Takes an event on a track of its own: device work, a counter's sample, or half of a
    /// start/end range.
    #[inline(never)]
    fn on_track(
        &mut self,
        sequence: &mut Sequence,
        time: u64,
        track: u64,
        event: &TrackEvent<'_>,
        packet: &Packet<'_>,
    ) {
        let range = match self.tracks.get(&track) {
            Some(Track::Queue(queue)) => {
                let (process, to) = (self.info.uuid, &mut *self.to);
                return device_events::emit_work(
                    sequence,
                    time,
                    queue,
                    (event, packet),
                    process,
                    to,
                );
            }
            Some(&Track::Counter(label)) => {
                if let Some(value) = event.value {
                    self.to
                        .event(&sequence.thread, time, &Event::Sample { label, value });
                }
                return;
            }
            known if event.kind == Some(EventType::Begin) => {
                let start = Start {
                    time,
                    thread: Arc::clone(&sequence.thread),
                    annotation: sequence.annotation(event).keep(),
                    is_allocation: matches!(known, Some(Track::Allocations)),
                };
                self.ranges.start(track, start.into())
            }
            _ => {
                // In version 1, an end whose time is a step can only be a pop.
                if self.is_version_1() && !packet.names_clock {
                    self.tracks.insert(track, Track::Stream { open_pushes: 0 });
                }
                let finish = Finish {
                    time,
                    began: packet
                        .extra
                        .number(extra::BEGAN)
                        .map(|began| began.wrapping_add(self.shift)),
                    end: event.end(),
                    fields: event.fields.encoded().into(),
                };
                self.ranges.finish(track, finish)
            }
        };
        if let Some((mut start, finish)) = range {
            // An allocation's track is not reused once another thread has ended a range on it.
            // Version 1 reuses no track.
            let has_changed_threads =
                start.thread.id != sequence.thread.id || event.kind == Some(EventType::Begin);
            if start.is_allocation && (has_changed_threads || self.is_version_1()) {
                self.tracks.remove(&track);
            }
            start.emit(
                finish.time,
                finish.end,
                Fields::new(&finish.fields),
                self.to,
            );
        }
    }
}
