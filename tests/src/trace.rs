//! Reads a trace file with prost, which unlike Perfetto rejects any damage. The `vendor` tests
//! check the same files with Perfetto's own reader.

use crate::timeline::{Kind, Span, Timeline, title};
use prost::Message;
use std::collections::HashMap;
use std::path::Path;

/// Declares prost messages in a compact form, with one line for each field.
#[macro_export]
macro_rules! messages {
    ($($name:ident { $($field:ident: $type:ty = $tag:literal $kind:ident $label:ident,)* })*) => {$(
        #[derive(Clone, prost::Message)]
        struct $name { $(#[prost($kind, $label, tag = $tag)] $field: $type,)* }
    )*};
}

messages! {
    File { packets: Vec<Packet> = "1" message repeated, }
    Packet {
        snapshot: Option<Vec<u8>> = "6" bytes optional,
        time: Option<u64> = "8" uint64 optional,
        sequence: Option<u32> = "10" uint32 optional,
        event: Option<Event> = "11" message optional,
        interned: Option<Interned> = "12" message optional,
        flags: Option<u32> = "13" uint32 optional,
        clock: Option<u32> = "58" uint32 optional,
        defaults: Option<Defaults> = "59" message optional,
        track: Option<Track> = "60" message optional,
        extra: Option<Extra> = "2026" message optional,
    }
    Extra { track_kind: Option<u32> = "7" uint32 optional, call: Option<u32> = "49" uint32 optional, }
    Defaults { event: Option<Event> = "11" message optional, }
    Event {
        category: Option<u64> = "3" uint64 optional,
        arguments: Vec<Argument> = "4" message repeated,
        kind: Option<u32> = "9" uint32 optional,
        name_id: Option<u64> = "10" uint64 optional,
        track: Option<u64> = "11" uint64 optional,
        name: Option<String> = "23" string optional,
        integer: Option<i64> = "30" int64 optional,
        float: Option<f64> = "44" double optional,
    }
    Argument {
        name_id: Option<u64> = "1" uint64 optional,
        flag: Option<bool> = "2" bool optional,
        unsigned: Option<u64> = "3" uint64 optional,
        signed: Option<i64> = "4" int64 optional,
        float: Option<f64> = "5" double optional,
        text: Option<String> = "6" string optional,
        name: Option<String> = "10" string optional,
        text_id: Option<u64> = "17" uint64 optional,
    }
    Interned {
        categories: Vec<Entry> = "1" message repeated,
        names: Vec<Entry> = "2" message repeated,
        keys: Vec<Entry> = "3" message repeated,
        texts: Vec<Entry> = "29" message repeated,
    }
    Entry { id: Option<u64> = "1" uint64 optional, text: Option<String> = "2" string optional, }
    Track {
        uuid: Option<u64> = "1" uint64 optional,
        name: Option<String> = "2" string optional,
        thread: Option<Thread> = "4" message optional,
        stream: Option<String> = "16" string optional,
    }
    Thread { tid: Option<u64> = "2" uint64 optional, name: Option<String> = "5" string optional, }
}

pub struct Trace {
    /// The trace's ranges and marks. A range on a stream's track counts as a push/pop range.
    pub timeline: Timeline,
    /// The ranges that are shown above the work on a GPU's tracks.
    pub phases: Timeline,
    /// The CUDA calls that waited, failed or hung.
    pub calls: Timeline,
    /// The counters' samples as `track=value`, in order of time.
    pub samples: Vec<String>,
}

#[derive(Default)]
struct Sequence {
    track: u64,
    /// The sequence's latest timestamp. The time of an event that names no clock is a delta from
    /// it.
    time: u64,
    categories: HashMap<u64, String>,
    names: HashMap<u64, String>,
    keys: HashMap<u64, String>,
    texts: HashMap<u64, String>,
}

impl Sequence {
    fn intern(&mut self, interned: Interned) {
        let pair = |entry: Entry| (entry.id(), entry.text.unwrap());
        self.categories
            .extend(interned.categories.into_iter().map(pair));
        self.names.extend(interned.names.into_iter().map(pair));
        self.keys.extend(interned.keys.into_iter().map(pair));
        self.texts.extend(interned.texts.into_iter().map(pair));
    }

    fn resolve(&mut self, mut event: Event, time: u64, names_a_clock: bool) -> Resolved {
        for argument in &mut event.arguments {
            if let Some((key, text)) = argument.name_id.zip(argument.text_id) {
                argument.name = Some(self.keys[&key].clone());
                argument.text = Some(self.texts[&text].clone());
            }
        }
        if !names_a_clock {
            self.time += time;
        }
        let name = event.name_id.map_or(event.name(), |id| &self.names[&id]);
        let domain = event.category.map_or("", |id| &self.categories[&id]);
        Resolved {
            time: if names_a_clock { time } else { self.time },
            track: event.track.unwrap_or(self.track),
            title: title(domain, name),
            event,
        }
    }
}

/// An event whose time, track and title have been resolved from its sequence's state.
struct Resolved {
    time: u64,
    track: u64,
    title: String,
    event: Event,
}

fn key_and_value(argument: &Argument) -> (String, String) {
    let forms = [
        argument.flag.map(|value| value.to_string()),
        argument.unsigned.map(|value| value.to_string()),
        argument.signed.map(|value| value.to_string()),
        argument.float.map(|value| value.to_string()),
        argument.text.clone(),
    ];
    let value = forms.into_iter().flatten().next().unwrap();
    (argument.name.clone().unwrap(), value)
}

const STATE_CLEARED: u32 = 1;
const PHASES: u32 = 5;
const BEGIN: u32 = 1;
const END: u32 = 2;
const INSTANT: u32 = 3;
const COUNTER: u32 = 4;

impl Trace {
    pub fn read(path: &Path) -> Self {
        let file = File::decode(&std::fs::read(path).unwrap()[..]).unwrap();
        let mut trace = Self {
            timeline: Timeline::default(),
            phases: Timeline::default(),
            calls: Timeline::default(),
            samples: Vec::new(),
        };
        let mut sequences = HashMap::<u32, Sequence>::new();
        let (mut tracks, mut events) = (HashMap::new(), Vec::new());
        for packet in file.packets {
            let sequence = sequences.entry(packet.sequence()).or_default();
            if packet.flags() & STATE_CLEARED != 0 {
                *sequence = Sequence::default();
            }
            if let Some(defaults) = packet.defaults {
                sequence.track = defaults.event.unwrap().track();
            }
            // Every snapshot of ours sets the sequence's clock to 0.
            if packet.snapshot.is_some() {
                sequence.time = 0;
            }
            let extra = packet.extra.unwrap_or_default();
            sequence.intern(packet.interned.unwrap_or_default());
            if let Some(track) = packet.track {
                trace.name_thread(&track);
                tracks.insert(track.uuid(), (track, extra.track_kind() == PHASES));
            }
            if let Some(event) = packet.event {
                let event = sequence.resolve(event, packet.time.unwrap(), packet.clock.is_some());
                events.push((event, extra.call.is_some()));
            }
        }
        events.sort_by_key(|(event, _)| event.time);
        for (event, is_call) in events {
            let (track, is_phase) = &tracks[&event.track];
            let timeline = match (is_call, is_phase) {
                (true, _) => &mut trace.calls,
                (_, true) => &mut trace.phases,
                _ => &mut trace.timeline,
            };
            Self::add(timeline, &mut trace.samples, event, track);
        }
        trace
    }

    fn name_thread(&mut self, track: &Track) {
        if let Some(Thread {
            tid: Some(tid),
            name: Some(name),
        }) = &track.thread
        {
            self.timeline.thread_names.insert(*tid, name.clone());
        }
    }

    fn add(timeline: &mut Timeline, samples: &mut Vec<String>, resolved: Resolved, track: &Track) {
        let event = resolved.event;
        let span = |kind| Span {
            kind,
            title: resolved.title,
            thread: track.thread.as_ref().map_or(0, Thread::tid),
            begin: resolved.time,
            track: track.name.clone(),
            values: event.arguments.iter().map(key_and_value).collect(),
            ..Span::default()
        };
        let nests = track.thread.is_some() || track.stream.is_some();
        match event.kind() {
            BEGIN if nests => timeline.begin(resolved.track, span(Kind::Push)),
            BEGIN => timeline.begin(resolved.track, span(Kind::Start)),
            INSTANT => timeline.begin(resolved.track, span(Kind::Mark)),
            END => {
                let ended = timeline.end(resolved.track, resolved.time);
                let values = &mut ended.expect("an end has a begin").values;
                values.extend(event.arguments.iter().map(key_and_value));
            }
            COUNTER => {
                let value = event.integer.map_or(event.float(), |number| number as f64);
                samples.push(format!("{}={value}", track.name()));
            }
            other => panic!("an event has the type {other}"),
        }
    }
}
