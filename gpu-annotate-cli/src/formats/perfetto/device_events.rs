//! Decodes launches, API calls, captured graph nodes, device memory and device work.

use super::packet::Packet;
use super::sequence::Sequence;
use super::track_event::TrackEvent;
use super::tracks::{Queue, device_in};
use crate::model::{Consumer, Device, Event, Fields, Launch};
use gpu_annotate_trace::format::{CallEdge, extra};
use gpu_annotate_trace::wire::Message;
use gpu_annotate_trace::{ApiCall, DeviceMemory, DeviceWork, Expects, WorkKind};

/// Emits an instant if it is a launch, and returns whether it was one. `process` is the uuid of the
/// process's track.
#[inline]
pub fn emit_launch(
    sequence: &mut Sequence,
    time: u64,
    (event, packet): (&TrackEvent<'_>, &Packet<'_>),
    process: u64,
    to: &mut dyn Consumer,
) -> bool {
    let Some(arrow) = event.arrow else {
        return false;
    };
    let label = event.label.and_then(|id| sequence.launch_label(id));
    let launch = match &label {
        Some(label) => Some((arrow.wrapping_sub(process), label.expects)),
        None => version_2_launch(packet.extra),
    };
    let Some((id, expects)) = launch else {
        return false;
    };
    let launch = Launch {
        id,
        expects,
        returned: time.saturating_add(packet.duration.unwrap_or(0)),
        name: label.as_ref().map_or("", |label| &label.kernel),
    };
    sequence.emit(time, &Event::Launch(launch), to);
    true
}

/// Version 2 stores a launch's id in one of three fields, which tells what the launch expects.
fn version_2_launch(more: Message<'_>) -> Option<(u64, Expects)> {
    let fields = [
        (extra::SUBMITTED, Expects::One),
        (extra::LAUNCHED_SOME, Expects::OneOrMore),
        (extra::LAUNCHED, Expects::Any),
    ];
    let mut found = fields.into_iter();
    found.find_map(|(field, expects)| Some((more.number(field)?, expects)))
}

/// Takes the begin or the end of an API call's slice, and emits the call once its result is known.
#[inline(never)]
pub fn emit_call(
    sequence: &mut Sequence,
    time: u64,
    (event, packet): (&TrackEvent<'_>, &Packet<'_>),
    to: &mut dyn Consumer,
) {
    let more = packet.extra;
    let mut call = ApiCall {
        name: "",
        begin: time,
        end: time.saturating_add(packet.duration.unwrap_or(0)),
        is_unfinished: false,
        is_synchronizing: more.flag(extra::IS_SYNCHRONIZING),
        launch: more.number(extra::LAUNCH).unwrap_or(0),
        error: more.number(extra::ERROR).unwrap_or(0) as u32,
    };
    let is_edge = |edge: CallEdge| more.number(extra::CALL) == Some(edge as u64);
    if is_edge(CallEdge::Begin) {
        sequence.open_call = Some((event.label.unwrap_or(0), call));
        if packet.duration.is_some() {
            sequence.emit_open_call(to);
        }
    } else if let Some((_, open)) = sequence
        .open_call
        .as_mut()
        .filter(|_| is_edge(CallEdge::Return))
    {
        call.begin = open.begin;
        *open = call;
        sequence.emit_open_call(to);
    } else {
        sequence.abandon_open_call(time, to);
    }
}

/// Emits the work that an event on a queue's track begins. An end is only for the viewer.
#[inline]
pub fn emit_work(
    sequence: &mut Sequence,
    begin: u64,
    queue: &Queue,
    (event, packet): (&TrackEvent<'_>, &Packet<'_>),
    process: u64,
    to: &mut dyn Consumer,
) {
    let more = packet.extra;
    let (id, duration) = match (packet.duration, more.number(extra::WORK)) {
        (Some(duration), _) => (
            event.arrow.map_or(0, |it| it.wrapping_sub(process)),
            duration,
        ),
        (None, Some(id)) => (id, more.number(extra::DURATION).unwrap_or(0)),
        (None, None) => return,
    };
    sequence.resolve_fields(event.fields);
    let own_name = event.name.map(String::from_utf8_lossy);
    let work = &DeviceWork {
        id,
        queue: queue.id,
        queue_title: &queue.title,
        name: (own_name.as_deref()).unwrap_or_else(|| sequence.name(event.label.unwrap_or(0))),
        begin,
        end: begin.saturating_add(duration),
        ..optional_fields(more)
    };
    let event = Event::Work {
        work,
        device: &queue.device,
        fields: sequence.resolved_fields(),
    };
    to.event(&sequence.thread, begin, &event);
}

/// Work with only those fields that a packet leaves out when they are 0.
#[inline]
fn optional_fields(more: Message<'_>) -> DeviceWork<'static> {
    let number = |field| more.number(field).unwrap_or(0);
    let mut kinds = [WorkKind::Copy, WorkKind::Memset].into_iter();
    let kind = number(extra::WORK_KIND);
    DeviceWork {
        kind: kinds.find(|it| *it as u64 == kind).unwrap_or_default(),
        shift: number(extra::SHIFT) as i64,
        is_estimate: more.flag(extra::IS_ESTIMATE),
        graph: number(extra::GRAPH),
        node: number(extra::NODE),
        ..DeviceWork::default()
    }
}

/// Emits what a packet without an event says about devices. `shift` is added to the times in it.
pub fn emit_notice(
    sequence: &mut Sequence,
    time: u64,
    more: Message<'_>,
    shift: u64,
    to: &mut dyn Consumer,
) {
    let mut emit = |event| to.event(&sequence.thread, time, &event);
    if let Some(id) = more.number(extra::HANDED_OVER) {
        emit(Event::Launched { id });
    } else if let Some(id) = more.number(extra::ABANDONED) {
        emit(Event::Abandoned { id });
    } else if let Some(id) = more.number(extra::WORK) {
        emit(Event::Work {
            work: &DeviceWork {
                id,
                is_invalid: true,
                ..optional_fields(more)
            },
            device: &Device::default(),
            fields: Fields::default(),
        });
    } else if let Some(address) = more.number(extra::ADDRESS) {
        let released = more.number(extra::RELEASED);
        let memory = DeviceMemory {
            call: more.number(extra::LAUNCH).unwrap_or(0),
            address,
            bytes: released.or(more.number(extra::ALLOCATED)).unwrap_or(0),
            is_release: released.is_some(),
        };
        let device = &device_in(more).unwrap_or_default();
        emit(Event::Memory { memory, device });
    } else if let Some(node) = more.number(extra::CAPTURED) {
        let began = more.number(extra::CAPTURE_BEGAN);
        let capture_began = began.map_or(u64::MAX, |began| began.wrapping_add(shift));
        let ranges = more
            .messages(extra::CAPTURED_IN)
            .flat_map(TrackEvent::parse);
        let earlier = &Vec::from_iter(ranges.map(|range| sequence.annotation(&range)));
        let event = Event::Captured {
            node,
            capture_began,
            earlier,
        };
        // A node that was captured before the file began has no place among the thread's events.
        sequence.emit(began.map_or(0, |_| time), &event, to);
    }
}
