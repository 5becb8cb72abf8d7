//! Writes the processes of any format as a trace of ours, with the recorder's own writer.

mod overlaps;
mod thread;

use crate::io::stored::no_room;
use crate::model::{Ending, Event, Launch, ProcessInfo, Source, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::format::extra;
use gpu_annotate_trace::{self as trace, Recording, Shared};
use overlaps::Overlaps;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Arc;
use thread::ThreadConverter;

/// The threads' packets are written after every so many events, so that work stays near its launch.
const BATCH: u64 = 4096;
/// What is added to process and thread ids for each rank, so that Perfetto keeps the ranks apart.
const IDS_PER_RANK: u64 = 10_000_000;

/// Finds, for the id of each launch by a helper thread, the id of the thread that it works for.
pub type FindOwners = fn(&dyn Source) -> HashMap<u64, u64>;

/// Returns a temporary file with the trace, positioned at its start.
pub fn write(processes: &[Box<dyn Source>], owners: FindOwners) -> io::Result<File> {
    let mut file = tempfile::tempfile().map_err(no_room)?;
    for process in processes {
        write_process(&**process, &owners(&**process), &mut file).map_err(no_room)?;
    }
    file.rewind()?;
    Ok(file)
}

fn write_process(
    process: &dyn Source,
    owners: &HashMap<u64, u64>,
    file: &mut File,
) -> io::Result<()> {
    let mut converter = Converter::new(process.info());
    let mut overlaps = Overlaps::of(process);
    let (mut id, mut written) = (0, Ok(()));
    let info = process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
        id += 1;
        while let Some(start) = overlaps.starts.last().filter(|start| start.time <= time) {
            converter.thread(&start.thread).start(start);
            overlaps.starts.pop();
        }
        // These belong to no thread, and must not add one to the timeline.
        let thread = match (event, &overlaps.first_thread) {
            (Event::Work { .. } | Event::Memory { .. } | Event::Lost { .. }, Some(first)) => first,
            _ => thread,
        };
        let is_crossing = overlaps.crossing_pushes.contains(&id);
        match event {
            Event::Launch(launch) => converter.launch(thread, time, launch, owners.get(&launch.id)),
            _ => converter.thread(thread).event(time, event, id, is_crossing),
        }
        if id % BATCH == 0 {
            converter.flush();
            if written.is_ok() {
                written = file.write_all(&converter.packets);
            }
            converter.packets.clear();
        }
    });
    written.and_then(|()| file.write_all(&converter.finish(&info)))
}

struct Converter {
    recording: Recording,
    shared: Shared,
    /// By the thread's id.
    threads: BTreeMap<u64, ThreadConverter>,
    /// The ids of the threads that have had events since the last flush.
    active: BTreeSet<u64>,
    packets: Vec<u8>,
}

impl Converter {
    /// Starts with the process's header.
    fn new(info: &ProcessInfo) -> Self {
        let id_offset = info.rank.unwrap_or(0) % 200 * IDS_PER_RANK;
        let header = trace::ProcessHeader {
            pid: info.pid as u32,
            title: &info.title,
            rank: info.rank,
            id_offset: id_offset as u32,
            seed: info.uuid,
            began: info.began_ns,
        };
        let wanted = trace::Wanted {
            packets: true,
            tree: false,
        };
        let recording = Recording::new(&header, wanted);
        let mut packets = trace::run_marker(info.uuid);
        let more = [
            (extra::RANKS, info.ranks.unwrap_or(0)),
            (extra::IS_CAPTURE, info.captures),
            (extra::ID_OFFSET, id_offset),
            (
                extra::HAS_UNKNOWN_END,
                (info.ending == Ending::Unknown).into(),
            ),
        ];
        recording.header_with(&more, &mut packets);
        Self {
            shared: Shared::new(&recording),
            recording,
            threads: BTreeMap::new(),
            active: BTreeSet::new(),
            packets,
        }
    }

    fn thread(&mut self, thread: &Thread) -> &mut ThreadConverter {
        self.active.insert(thread.id);
        let serial = self.threads.len() as u64;
        let new = || ThreadConverter::new(&self.recording, thread, serial);
        self.threads.entry(thread.id).or_insert_with(new)
    }

    /// Writes a launch. If a helper made it, `owner` is the id of the thread whose ranges caused it.
    fn launch(&mut self, thread: &Thread, time: u64, launch: &Launch<'_>, owner: Option<&u64>) {
        self.thread(thread);
        let mut owner = owner
            .filter(|id| **id != thread.id)
            .and_then(|id| self.threads.remove_entry(id));
        self.thread(thread)
            .launch(time, launch, owner.as_mut().map(|(_, owner)| owner));
        self.active.extend(owner.as_ref().map(|(id, _)| id));
        self.threads.extend(owner);
    }

    /// Moves all packets so far into `packets`.
    fn flush(&mut self) {
        for id in std::mem::take(&mut self.active) {
            if let Some(ThreadConverter { writer, .. }) = self.threads.get_mut(&id) {
                writer.flush_to_shared(&mut self.shared);
                self.packets.append(writer.packets());
            }
        }
        self.shared.end_round();
        self.packets.append(self.shared.packets());
    }

    /// Returns the last packets, with the process's notes and how it ended.
    fn finish(mut self, info: &ProcessInfo) -> Vec<u8> {
        let (time, out) = (info.ended_ns, &mut self.packets);
        for ThreadConverter { mut writer, .. } in self.threads.into_values() {
            writer.close_pushes(time);
            out.extend(writer.finish(&mut self.shared));
        }
        self.shared.close_ranges(time, out);
        for remark in &info.remarks {
            self.recording.note(remark, out);
        }
        let is_closed = matches!(info.ending, Ending::Closed | Ending::EndsEarly);
        let ending = [
            (extra::CLOSED, is_closed.into()),
            (extra::ENDS_EARLY, (info.ending == Ending::EndsEarly).into()),
        ];
        self.recording.notice(time, &ending, out);
        self.packets
    }
}
