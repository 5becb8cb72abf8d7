//! From one process's packets to its events.

use super::ranges::{Finish, Ranges, Start};
use super::sequence::Sequence;
use super::track_event::TrackEvent;
use super::tracks::{Queue, Track};
use crate::formats::perfetto::packet::Packet;
use crate::model::ProcessInfo;
use crate::model::{Consumer, Device, Event, Fields, Launch, PerThread};
use foldhash::HashMap;
use gpu_annotate_trace::format::{CAUSE_LIMIT, Coverage, EventType, extra, packet, track};
use gpu_annotate_trace::wire::{Malformed, Message};
use gpu_annotate_trace::{DeviceWork, Expects, WorkKind};
use std::sync::Arc;

const STATE_CLEARED: u64 = 1;

pub struct Process<'a> {
    sequences: PerThread<Sequence>,
    /// Version 1 uses a sequence's id again, so threads are numbered apart.
    thread_count: u64,
    common: Common<'a>,
}

/// What a process's sequences share.
struct Common<'a> {
    facts: ProcessInfo,
    /// Is added to all times.
    shift: u64,
    tracks: HashMap<u64, Track>,
    ranges: Ranges,
    to: &'a mut dyn Consumer,
}

impl<'a> Process<'a> {
    pub fn new(facts: ProcessInfo, shift: u64, to: &'a mut dyn Consumer) -> Self {
        Self {
            sequences: PerThread::default(),
            thread_count: 0,
            common: Common {
                facts,
                shift,
                tracks: HashMap::default(),
                ranges: Ranges::default(),
                to,
            },
        }
    }

    /// `ahead` has the packets that follow.
    #[inline(always)]
    pub fn packet(&mut self, packet: &Packet<'_>, ahead: &[u8]) -> Result<(), Malformed> {
        if packet.others().number(packet::FLAGS).unwrap_or(0) & STATE_CLEARED != 0 {
            self.end_thread(packet.sequence, self.common.facts.ended_ns);
        }
        let sequence = self.sequences.by_id(packet.sequence, || {
            self.thread_count += 1;
            Sequence::new(self.thread_count, self.common.shift)
        });
        if packet.describes() {
            self.common.describe(sequence, packet, ahead);
        }
        if let Some(event) = packet.event {
            let mut event = TrackEvent::parse(event)?;
            event.label = packet.extra.number(extra::LABEL).or(event.label);
            self.common.event(sequence, &event, packet);
        } else if !packet.describes() {
            self.common.notice(sequence, packet.extra);
            if packet.extra.flag(extra::THREAD_ENDED) {
                self.end_thread(packet.sequence, self.common.facts.ended_ns);
            }
        }
        Ok(())
    }

    pub fn end_thread(&mut self, sequence: u64, time: u64) {
        if let Some(sequence) = self.sequences.remove_id(sequence) {
            sequence.end(time, self.common.to);
        }
    }

    pub fn finish(mut self) -> ProcessInfo {
        let Common {
            mut facts,
            ranges,
            to,
            ..
        } = self.common;
        // A full file may lack the end of a range, and have other threads' later events.
        let until = facts.known_until();
        for sequence in self.sequences.drain() {
            if let Some(since) = sequence.outside_ranges_since() {
                facts.notice_outside(&sequence.thread, since);
            }
            sequence.end(until, to);
        }
        ranges.close(until, to);
        facts
    }
}

impl Common<'_> {
    fn is_version_1(&self) -> bool {
        self.facts.format_version <= 1
    }

    /// Takes in interned names, a thread or a track.
    #[inline(never)]
    fn describe(&mut self, sequence: &mut Sequence, packet: &Packet<'_>, ahead: &[u8]) {
        if let Some(tables) = packet.others().message(packet::INTERNED) {
            sequence.intern(tables, packet.extra);
        }
        let description = packet.track.unwrap_or_default();
        let Some(uuid) = description.number(track::UUID) else {
            return;
        };
        if let Some(thread) = description.message(track::THREAD) {
            return sequence.describe_thread(thread);
        }
        let track = match self.tracks.get(&uuid) {
            // It is described again whenever its thread comes back to it.
            Some(Track::Stream { .. }) => None,
            _ if self.is_version_1() => Track::described_in_version_1(uuid, description, ahead),
            _ => Track::described_by(description, packet.extra, self.facts.uuid),
        };
        self.tracks.extend(track.map(|track| (uuid, track)));
    }

    /// Takes in what a packet without an event says.
    #[inline(never)]
    fn notice(&mut self, sequence: &mut Sequence, more: Message<'_>) {
        // A thread that began in a pause or a gap has no time for that.
        let time = more.number(extra::TIME).filter(|time| *time > 0);
        let time = time.map(|time| time.wrapping_add(self.shift));
        super::process_info::notice(&mut self.facts, more, time, &sequence.thread);
        if let Some(coverage) = more.number(extra::PAUSED).map(Coverage::from_number) {
            sequence.tell(time.unwrap_or(0), &Event::of_coverage(coverage), self.to);
        }
        let time = time.unwrap_or(self.facts.ended_ns);
        let mut tell = |event| self.to.event(&sequence.thread, time, &event);
        let cause = more.string(extra::CAUSE);
        if let Some(count) = more.number(extra::LOST).filter(|_| cause != CAUSE_LIMIT) {
            tell(Event::Lost {
                count,
                cause: &cause,
            });
        }
        if let Some(id) = more.number(extra::HANDED_OVER) {
            tell(Event::Launched { id });
        }
        if let Some(id) = more.number(extra::ABANDONED) {
            tell(Event::Abandoned { id });
        }
        if let Some(id) = more.number(extra::WORK) {
            let work = &DeviceWork {
                id,
                is_invalid: true,
                ..DeviceWork::default()
            };
            let (device, fields) = (&Device::default(), Fields::default());
            tell(Event::Work {
                work,
                device,
                fields,
            });
        }
    }

    #[inline(always)]
    fn event(&mut self, sequence: &mut Sequence, event: &TrackEvent<'_>, packet: &Packet<'_>) {
        let time = match packet.names_clock {
            true => packet.timestamp.wrapping_add(self.shift),
            false => sequence.advance_clock(packet.timestamp),
        };
        self.facts.notice_time(time);
        if let Some(track) = event.track {
            if !self.is_nested(track, event) {
                return self.on_track(sequence, time, track, event, packet);
            }
        }
        match event.kind {
            Some(EventType::Begin) => {
                let annotation = sequence.annotation(event);
                sequence.push(time, annotation, self.to);
            }
            Some(EventType::End) => sequence.pop(time, event.end(), event.fields, self.to),
            Some(EventType::Instant) => {
                let launch = launch(time, packet.extra);
                let event = launch.unwrap_or_else(|| Event::Mark(sequence.annotation(event)));
                sequence.tell(time, &event, self.to);
            }
            Some(EventType::Counter) | None => {}
        }
    }

    /// Whether an event on this track is a push, a pop or a mark all the same.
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
                // Ranges nest on it, so it is a stream's after all.
                self.tracks.insert(track, Track::Stream { open_pushes: 1 });
                true
            }
            (_, kind) => !matches!(kind, Some(EventType::Begin | EventType::End)),
        }
    }

    /// Device work, a sample, or half of a start/end range.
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
                return tell_work(sequence, time, queue, event, packet.extra, self.to);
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
                // In version 1 only a pop counts in steps.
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
            // A track is never used again once another thread has ended a range on it, nor ever
            // in version 1.
            let has_changed_threads =
                start.thread.id != sequence.thread.id || event.kind == Some(EventType::Begin);
            if start.is_allocation && (has_changed_threads || self.is_version_1()) {
                self.tracks.remove(&track);
            }
            start.tell(
                finish.time,
                finish.end,
                Fields::new(&finish.fields),
                self.to,
            );
        }
    }
}

/// What an instant is if it is no mark.
#[inline]
fn launch(returned: u64, more: Message<'_>) -> Option<Event<'static>> {
    let expecting = |expects| {
        move |id| {
            Event::Launch(Launch {
                id,
                expects,
                returned,
                name: "",
            })
        }
    };
    let submitted = more.number(extra::SUBMITTED).map(expecting(Expects::One));
    let launched = |field, expects| more.number(field).map(expecting(expects));
    submitted
        .or_else(|| launched(extra::LAUNCHED_SOME, Expects::OneOrMore))
        .or_else(|| launched(extra::LAUNCHED, Expects::Any))
}

fn tell_work(
    sequence: &mut Sequence,
    begin: u64,
    queue: &Queue,
    event: &TrackEvent<'_>,
    more: Message<'_>,
    to: &mut dyn Consumer,
) {
    // The begin says it all, and the end is for the viewer.
    let Some(id) = more.number(extra::WORK) else {
        return;
    };
    let is_its_kind = |kind: &WorkKind| more.number(extra::WORK_KIND) == Some(*kind as u64);
    let kind = [WorkKind::Copy, WorkKind::Memset]
        .into_iter()
        .find(is_its_kind);
    let work = &DeviceWork {
        id,
        queue: queue.id,
        queue_title: &queue.title,
        name: &sequence.annotation(event).full_name(),
        kind: kind.unwrap_or(WorkKind::Kernel),
        begin,
        end: begin.saturating_add(more.number(extra::DURATION).unwrap_or(0)),
        shift: more.number(extra::SHIFT).unwrap_or(0) as i64,
        is_estimate: more.flag(extra::IS_ESTIMATE),
        ..DeviceWork::default()
    };
    let (device, fields) = (&queue.device, event.fields);
    to.event(
        &sequence.thread,
        begin,
        &Event::Work {
            work,
            device,
            fields,
        },
    );
}
