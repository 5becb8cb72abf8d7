//! One process's packets: its threads and tracks, as they come and go.

mod events;
mod steps;

use super::ranges::Ranges;
use super::sums::Sums;
use super::thread::Thread;
use super::tracks::Track;
use super::{Ending, ProcessFacts, Question};
use crate::file::event::Event;
use crate::file::packet::Packet;
use crate::file::wire::{Malformed, Message};
use foldhash::HashMap;
use gpu_annotate_trace::format::{extra, packet, track};
use gpu_annotate_trace::{DeviceFigures, DeviceWork};

const STATE_CLEARED: u64 = 1;

pub struct Process<'a> {
    question: &'a Question,
    facts: ProcessFacts,
    /// That of the latest packet. Packets come in long runs of one thread's.
    thread: Box<Thread<'a>>,
    other_threads: HashMap<u64, Box<Thread<'a>>>,
    tracks: HashMap<u64, Track>,
    ranges: Ranges,
    device: DeviceFigures,
    /// Those of the threads that have ended.
    sums: Sums,
    /// Some field that the question names has not been seen yet.
    seeks_fields: bool,
}

impl<'a> Process<'a> {
    pub fn new(facts: ProcessFacts, question: &'a Question) -> Self {
        Self {
            question,
            thread: Box::new(Thread::new(0, &facts, question)),
            other_threads: HashMap::default(),
            tracks: HashMap::default(),
            ranges: Ranges::new(question, facts.format_version),
            device: DeviceFigures::new(question.options()),
            sums: Sums::new(question),
            seeks_fields: question.fields().next().is_some(),
            facts,
        }
    }

    pub fn packet(&mut self, packet: &Packet<'_>, ahead: &[u8]) -> Result<(), Malformed> {
        self.enter_thread(packet.sequence);
        if packet.describes() {
            self.describe(packet, ahead);
        } else if packet.event.is_none() {
            self.notice(packet.extra);
        }
        if let Some(event) = packet.event {
            let mut event = Event::parse(event)?;
            event.label = packet.extra.number(extra::LABEL).or(event.label);
            let time = match packet.names_clock {
                true => packet.timestamp,
                false => self.thread.advance_clock(packet.timestamp),
            };
            self.any_event(time, &event, packet);
        }
        Ok(())
    }

    pub fn finish(mut self) -> (ProcessFacts, Sums) {
        let mut sequences: Vec<_> = self.other_threads.keys().copied().collect();
        sequences.push(self.thread.sequence);
        sequences.sort_unstable();
        for sequence in sequences {
            self.enter_thread(sequence);
            self.end_thread();
        }
        self.facts
            .open
            .extend(self.ranges.close(self.facts.ended_ns));
        self.sums.add_tally(&self.ranges.ended.tally);
        self.sums.figures.merge(&self.device.figures());
        (self.facts, self.sums)
    }

    fn new_thread(&self, sequence: u64) -> Box<Thread<'a>> {
        Box::new(Thread::new(sequence, &self.facts, self.question))
    }

    #[inline(always)]
    fn enter_thread(&mut self, sequence: u64) {
        if sequence != self.thread.sequence {
            self.switch_thread(sequence);
        }
    }

    #[inline(never)]
    fn switch_thread(&mut self, sequence: u64) {
        let next = self.other_threads.remove(&sequence);
        let next = next.unwrap_or_else(|| self.new_thread(sequence));
        let previous = std::mem::replace(&mut self.thread, next);
        self.other_threads.insert(previous.sequence, previous);
    }

    /// Leaves a blank thread of sequence 0 in its place, which no packet of ours names.
    fn end_thread(&mut self) {
        let blank = self.new_thread(0);
        let mut ended = std::mem::replace(&mut self.thread, blank);
        ended.close_pushes(self.facts.ended_ns);
        self.sums.add_tally(&ended.tally);
        self.facts.open.extend(ended.left_open);
    }

    /// Takes in a new thread, interned names, or a track.
    #[inline(never)]
    fn describe(&mut self, packet: &Packet<'_>, ahead: &[u8]) {
        let flags = packet.others().number(packet::FLAGS).unwrap_or(0);
        if flags & STATE_CLEARED != 0 {
            self.end_thread();
            self.thread.sequence = packet.sequence;
        }
        if let Some(tables) = packet.others().message(packet::INTERNED) {
            self.thread.labels.intern(tables, packet.extra);
        }
        let description = packet.track.unwrap_or_default();
        let Some(uuid) = description.number(track::UUID) else {
            return;
        };
        if let Some(thread) = description.message(track::THREAD) {
            return self.thread.describe(thread);
        }
        let track = match self.tracks.get(&uuid) {
            // It is described again whenever its thread comes back to it.
            Some(Track::Stream { .. }) => None,
            _ if self.is_version_1() => Track::described_in_version_1(uuid, description, ahead),
            _ => Track::described_by(description, packet.extra),
        };
        self.tracks.extend(track.map(|track| (uuid, track)));
    }

    fn is_version_1(&self) -> bool {
        self.facts.format_version <= 1
    }

    /// Takes in what a packet without an event says.
    #[inline(never)]
    fn notice(&mut self, more: Message<'_>) {
        if let Some(time) = more.number(extra::TIME) {
            self.facts.notice_time(time);
        }
        self.thread.notice(more);
        if more.flag(extra::CLOSED) {
            self.facts.ending = Ending::Closed;
        }
        if let Some(id) = more.number(extra::ABANDONED) {
            self.device.abandon(id);
        }
        if let Some(id) = more.number(extra::WORK) {
            self.device.work(&DeviceWork {
                id,
                is_invalid: true,
                ..DeviceWork::default()
            });
        }
        if more.flag(extra::THREAD_ENDED) {
            self.end_thread();
        }
    }
}
