//! The recorder's traces as sources of events. docs/format.md describes the files.

mod process;
mod ranges;
mod sequence;
mod track_event;
mod tracks;

use crate::events::{Consumer, Source};
use crate::file::Problem;
use crate::file::input::Input;
use crate::file::packet::Packet;
use crate::file::stored::Stored;
use crate::file::stream::{self, Flaws};
use crate::read::ProcessFacts;
use gpu_annotate_trace::format::{self, extra, trace};
use gpu_annotate_trace::wire::{Malformed, Message};
use indicatif::ProgressBar;
use process::Process;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// A file that holds any number of processes, and perhaps other tools' traces.
pub struct Trace {
    path: PathBuf,
    content: Stored,
    progress: ProgressBar,
    /// Each section's bytes, and its process if it has one.
    sections: Vec<(Range<u64>, Option<ProcessFacts>)>,
    /// By where their section begins. They are found as it is read.
    flaws: Mutex<BTreeMap<u64, Flaws>>,
    is_ours: bool,
    is_perfetto: bool,
}

/// One process of a trace.
struct Section {
    trace: Arc<Trace>,
    bytes: Range<u64>,
    facts: ProcessFacts,
}

impl Trace {
    /// Finds the processes in it.
    pub fn open(input: Input, progress: &ProgressBar) -> Result<Arc<Self>, Problem> {
        let (is_ours, is_perfetto) = (input.is_ours(), input.is_perfetto());
        if let Some(problem) = input.evident_problem().filter(|_| !is_ours) {
            return Err(problem);
        }
        let path = input.path.clone();
        let mut content = Stored::new(input).map_err(|error| Problem::bad_input(&path, error))?;
        let (sections, error) = stream::sections(progress.wrap_read(content.whole()), header);
        content.error = content.error.take().or(error);
        let trace = Self {
            path,
            content,
            progress: progress.clone(),
            sections,
            flaws: Mutex::default(),
            is_ours,
            is_perfetto,
        };
        for (bytes, _) in trace.sections.iter().filter(|(_, facts)| facts.is_none()) {
            trace.read(bytes, |packet, _| Packet::parse(packet).map(drop));
        }
        Ok(Arc::new(trace))
    }

    pub fn processes(self: &Arc<Self>) -> impl Iterator<Item = Box<dyn Source>> {
        self.sections.iter().filter_map(|(bytes, facts)| {
            let facts = facts.as_ref()?;
            let section = Section {
                trace: Arc::clone(self),
                bytes: bytes.clone(),
                facts: facts.clone(),
            };
            (facts.format_version <= format::VERSION).then(|| Box::new(section) as _)
        })
    }

    /// How many bytes it has, unpacked.
    pub fn size(&self) -> u64 {
        self.sections.last().map_or(0, |(bytes, _)| bytes.end)
    }

    /// What is wrong with it, as far as it has been read.
    pub fn problem(&self) -> Option<Problem> {
        let path = &self.path;
        let processes = self.sections.iter().filter_map(|(_, facts)| facts.as_ref());
        let version = processes.map(|facts| facts.format_version).max();
        let flaws = match &self.content.error {
            Some(error) => Some(stream::unreadable(self.size(), error)),
            None => Flaws::describe_all(self.flaws.lock().expect("no reader panics").values()),
        };
        match (version, flaws) {
            (Some(newer), _) if newer > format::VERSION => Some(Problem::newer_format(path, newer)),
            (Some(_), flaws) => flaws.map(|flaws| Problem::note(path, flaws)),
            (None, Some(flaws)) if self.is_ours => Some(Problem::note(path, flaws)),
            _ if self.is_ours => Some(Problem::note(path, "it ends before its first event")),
            _ if self.is_perfetto => Some(Problem::bad_input(
                path,
                "another tool's Perfetto trace, with no annotations of gpu-annotate's recorder",
            )),
            _ => Some(Problem::bad_input(path, "not a trace of gpu-annotate")),
        }
    }

    fn read(&self, bytes: &Range<u64>, visit: impl FnMut(&[u8], &[u8]) -> Result<(), Malformed>) {
        let content = self.progress.wrap_read(self.content.part(bytes.clone()));
        let flaws = stream::for_each_packet_from(bytes.start, content, visit);
        let mut all = self.flaws.lock().expect("no reader panics");
        all.insert(bytes.start, flaws);
    }
}

/// The process of a section that begins with these bytes.
fn header(head: &[u8]) -> Option<ProcessFacts> {
    let packets = Message(head).messages(trace::PACKET);
    let mut packets = packets.map_while(|bytes| Packet::parse(bytes.0).ok());
    packets.next().filter(Packet::is_run_marker)?;
    let first = packets.find(begins_a_process)?;
    let (uuid, description) = first.process()?;
    let version = first.extra.number(extra::VERSION).unwrap_or(1);
    Some(ProcessFacts::new(uuid, version, description, first.extra))
}

/// Of ours, or of another tool's.
#[inline]
fn begins_a_process(packet: &Packet<'_>) -> bool {
    packet.describes() && (packet.has_foreign_clock() || packet.process().is_some())
}

impl Source for Section {
    fn path(&self) -> &Path {
        &self.trace.path
    }

    fn facts(&self) -> &ProcessFacts {
        &self.facts
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessFacts {
        let mut process = Process::new(self.facts.clone(), to);
        // The first is this one. Another tool's may follow with no run marker between.
        let mut processes_begun = 0;
        self.trace.read(&self.bytes, |bytes, ahead| {
            let packet = Packet::parse(bytes)?;
            if begins_a_process(&packet) {
                processes_begun += 1;
            } else if processes_begun == 1 {
                process.packet(&packet, ahead)?;
            }
            Ok(())
        });
        process.finish()
    }
}
