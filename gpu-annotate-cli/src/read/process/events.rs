//! Each event goes to its thread, to the start/end ranges or to the device's figures.

use super::Process;
use crate::file::event::Event;
use crate::file::packet::Packet;
use crate::file::usual::FarEnd;
use crate::file::wire::Message;
use crate::read::labels::Owner;
use crate::read::ranges::{End, Start};
use crate::read::sums::Amount;
use crate::read::tracks::Track;
use gpu_annotate_trace::format::{EventType, extra};
use gpu_annotate_trace::{DeviceWork, Expects, WorkKind};

impl Process<'_> {
    #[inline(always)]
    fn on_thread(&mut self, time: u64, event: &Event<'_>) {
        match event.kind {
            Some(EventType::Begin) => {
                let amount = self.amount_in(event);
                self.thread.push(time, event, amount);
            }
            Some(EventType::End) if event.is_unfinished() => self.thread.pop_unfinished(time),
            Some(EventType::End) => self.thread.pop(time),
            Some(EventType::Instant) => {
                let amount = self.amount_in(event);
                self.thread.mark(event, amount);
            }
            Some(EventType::Counter) | None => {}
        }
    }

    /// The value of the field of `--rate`.
    #[inline(always)]
    fn amount_in(&mut self, event: &Event<'_>) -> Option<f64> {
        if !event.has_arguments() {
            return None;
        }
        if self.seeks_fields {
            self.seeks_fields = !self.sums.notice_fields(*event, self.question);
        }
        event.amount(self.question.rate.as_ref()?)
    }

    pub(super) fn any_event(&mut self, time: u64, event: &Event<'_>, packet: &Packet<'_>) {
        for (field, expects) in [
            (extra::SUBMITTED, Expects::One),
            (extra::LAUNCHED, Expects::Any),
        ] {
            if let Some(id) = packet.extra.number(field) {
                self.facts.notice_time(time);
                self.thread.tally.figures.submit(id, expects);
                return self.thread.tally.figures.settle(&mut self.device);
            }
        }
        self.event(time, event, Some(packet));
    }

    /// `packet` is `None` for a step, which has nothing but its event.
    #[inline(always)]
    pub(super) fn event(&mut self, time: u64, event: &Event<'_>, packet: Option<&Packet<'_>>) {
        self.facts.notice_time(time);
        let is_nested = match event.track {
            Some(track) => self.on_track(time, event, track, packet),
            None => true,
        };
        if is_nested {
            self.on_thread(time, event);
        }
    }

    /// Says whether the event is a push, a pop or a mark after all, which is left to the caller.
    #[inline(always)]
    fn on_track(
        &mut self,
        time: u64,
        event: &Event<'_>,
        uuid: u64,
        packet: Option<&Packet<'_>>,
    ) -> bool {
        let is_version_1 = self.is_version_1();
        match (self.tracks.get_mut(&uuid), event.kind) {
            (Some(Track::Queue { .. }), _) => {
                let more = packet.map(|packet| packet.extra).unwrap_or_default();
                self.device_work(time, *event, uuid, more);
            }
            (Some(Track::Counter(counter)), _) => {
                if let Some(value) = event.value {
                    self.thread.sample(time, uuid, counter, value);
                }
            }
            (Some(Track::Stream { open_pushes }), Some(EventType::Begin)) => {
                *open_pushes += 1;
                return true;
            }
            (Some(Track::Stream { open_pushes }), Some(EventType::End)) if *open_pushes > 0 => {
                *open_pushes -= 1;
                return true;
            }
            (_, Some(EventType::Begin)) if is_version_1 && self.ranges.is_open(uuid) => {
                // Ranges nest on it, so it is a stream's after all.
                self.tracks.insert(uuid, Track::Stream { open_pushes: 1 });
                return true;
            }
            (known, Some(EventType::Begin)) => {
                let is_allocation = matches!(known, Some(Track::Allocations));
                self.start(time, event, uuid, is_allocation);
            }
            (_, Some(EventType::End)) => self.end(time, event, uuid, packet),
            _ => return true,
        }
        false
    }

    #[inline(always)]
    fn start(&mut self, time: u64, event: &Event<'_>, track: u64, is_allocation: bool) {
        let amount = self.amount_in(event);
        let figures = &mut self.ranges.ended.tally.figures;
        let start = Start {
            time,
            sequence: self.thread.sequence,
            row: (!is_allocation).then(|| self.thread.labels.row(event, Owner::Process, figures)),
            amount,
        };
        let has_ended_elsewhere = self
            .ranges
            .start(track, start, event.name.unwrap_or_default());
        if is_allocation && (has_ended_elsewhere || self.is_version_1()) {
            self.tracks.remove(&track);
        }
    }

    #[inline(always)]
    fn end(&mut self, time: u64, event: &Event<'_>, track: u64, packet: Option<&Packet<'_>>) {
        let end = End {
            time,
            began: packet.and_then(|packet| packet.extra.number(extra::BEGAN)),
            is_unfinished: event.is_unfinished(),
        };
        self.end_range(track, end, self.thread.sequence);
        // In version 1 only a pop counts in steps.
        if self.is_version_1() && !packet.is_some_and(|packet| packet.names_clock) {
            self.tracks.insert(track, Track::Stream { open_pushes: 0 });
        }
    }

    #[inline(always)]
    pub fn far_end(&mut self, far: &FarEnd) {
        self.facts.notice_time(far.time);
        let end = End {
            time: far.time,
            began: Some(far.began),
            is_unfinished: false,
        };
        self.end_range(far.track, end, far.sequence);
    }

    /// An allocations' track is never used again once another thread has ended a range on it.
    #[inline(always)]
    fn end_range(&mut self, track: u64, end: End, sequence: u64) {
        let Some(start) = self.ranges.end(track, end) else {
            return;
        };
        if start.row.is_none() && start.sequence != sequence {
            self.tracks.remove(&track);
        }
    }

    #[inline(never)]
    fn device_work(&mut self, begin: u64, event: Event<'_>, track: u64, more: Message<'_>) {
        let amount = self.amount_in(&event);
        let (Some(Track::Queue { id: queue, title }), Some(id)) =
            (self.tracks.get(&track), more.number(extra::WORK))
        else {
            return;
        };
        let name = self.thread.labels.name_of(&event);
        let time = more.number(extra::DURATION).unwrap_or(0);
        let is_its_kind = |kind: &WorkKind| more.number(extra::WORK_KIND) == Some(*kind as u64);
        let kind = [WorkKind::Copy, WorkKind::Memset]
            .into_iter()
            .find(is_its_kind);
        self.device.work(&DeviceWork {
            id,
            queue: *queue,
            queue_title: title,
            name: &name,
            kind: kind.unwrap_or(WorkKind::Kernel),
            begin,
            end: begin.saturating_add(time),
            is_estimate: more.flag(extra::IS_ESTIMATE),
            ..DeviceWork::default()
        });
        if let Some(sum) = amount {
            let amount = self.sums.device_amounts.entry(name.into_owned());
            amount.or_default().add(Amount { sum, time });
        }
    }
}
