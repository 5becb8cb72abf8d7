//! The recorder's traces as sources of events. docs/format.md describes the files.

pub mod convert;
mod detect;
mod device_events;
pub mod packet;
mod parts;
mod process;
mod process_info;
mod ranges;
mod sequence;
pub mod stream;
mod track_event;
mod tracks;

pub use detect::{is_other_protobuf, is_ours, is_perfetto, is_trace};

use super::format::{Format, Opened};
use crate::io::input::{Input, stem};
use crate::io::stored::Stored;
use crate::model::Problem;
use crate::model::ProcessInfo;
use crate::model::{Consumer, Source};
use foldhash::HashMap;
use gpu_annotate_trace::format::{self, extra, trace};
use gpu_annotate_trace::wire::{Malformed, Message};
use indicatif::ProgressBar;
use packet::Packet;
use parts::Parts;
use process::Process;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use stream::Flaws;

/// The row of Perfetto traces in the table of formats.
pub struct Traces;

impl Format for Traces {
    const FILES: &'static str = ".pftrace files";

    type File = Arc<Trace>;

    fn detect(input: &Input) -> bool {
        is_trace(input)
    }

    fn pick(files: &[PathBuf]) -> Vec<PathBuf> {
        let is_named = |path: &&PathBuf| stem(path, &[".pftrace", ".perfetto-trace"]).is_some();
        files.iter().filter(is_named).cloned().collect()
    }

    fn open(input: Input, progress: &ProgressBar) -> Result<Self::File, Problem> {
        Trace::open(input, progress)
    }

    fn add_processes(traces: Vec<Self::File>, to: &mut Opened) {
        to.processes.extend(processes(&traces, &mut to.problems));
        for trace in traces {
            let began = trace.began_ns().filter(|time| *time > 0);
            to.began_ns = to.began_ns.into_iter().chain(began).min();
            to.bytes_per_pass += trace.size();
            to.damage_checks.push(Box::new(move || trace.problem()));
        }
    }
}

/// A file that holds any number of processes, and perhaps other tools' traces.
pub struct Trace {
    path: PathBuf,
    content: Stored,
    progress: ProgressBar,
    /// Each section's bytes, and its process if it has one.
    sections: Vec<(Range<u64>, Option<ProcessInfo>)>,
    /// By where their section begins. They are found as it is read.
    flaws: Mutex<BTreeMap<u64, Flaws>>,
    is_ours: bool,
    is_perfetto: bool,
}

/// What a trace has of one process and one copy of the crate.
#[derive(Clone)]
struct Section {
    trace: Arc<Trace>,
    bytes: Range<u64>,
    facts: ProcessInfo,
}

impl Trace {
    /// Finds the processes in it.
    pub fn open(input: Input, progress: &ProgressBar) -> Result<Arc<Self>, Problem> {
        let (is_ours, is_perfetto) = (is_ours(&input), is_perfetto(&input));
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

    fn sections(self: &Arc<Self>) -> impl Iterator<Item = Section> {
        self.sections.iter().filter_map(|(bytes, facts)| {
            Some(Section {
                trace: Arc::clone(self),
                bytes: bytes.clone(),
                facts: facts.clone()?,
            })
        })
    }

    /// No event in it is earlier. Format 1 does not tell, and gives 0.
    pub fn began_ns(&self) -> Option<u64> {
        let processes = self.sections.iter().filter_map(|(_, facts)| facts.as_ref());
        processes.map(|facts| facts.began_ns).min()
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
        match (version, self.flaws()) {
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

    /// Where it is cut or damaged, as far as it has been read.
    fn flaws(&self) -> Option<String> {
        match &self.content.error {
            Some(error) => Some(stream::unreadable(self.size(), error)),
            None => Flaws::describe_all(self.flaws.lock().expect("no reader panics").values()),
        }
    }

    fn read(&self, bytes: &Range<u64>, visit: impl FnMut(&[u8], &[u8]) -> Result<(), Malformed>) {
        let content = self.progress.wrap_read(self.content.part(bytes.clone()));
        let flaws = stream::for_each_packet_from(bytes.start, content, visit);
        let mut all = self.flaws.lock().expect("no reader panics");
        all.insert(bytes.start, flaws);
    }
}

/// The processes of these traces, each once.
fn processes(traces: &[Arc<Trace>], problems: &mut Vec<Problem>) -> Vec<Box<dyn Source>> {
    let is_known = |sections: &Vec<Section>| sections[0].facts.format_version <= format::VERSION;
    let source = |mut sections: Vec<Section>| match sections.len() {
        1 => Box::new(sections.remove(0)) as Box<dyn Source>,
        _ => Box::new(Parts::new(sections)),
    };
    by_process(traces, problems)
        .into_iter()
        .filter(is_known)
        .map(source)
        .collect()
}

/// The packets of these traces, and the file of each, such that no event comes twice.
pub fn for_each_packet(
    traces: &[Arc<Trace>],
    problems: &mut Vec<Problem>,
    mut visit: impl FnMut(&Path, &Packet<'_>) -> Result<(), Malformed>,
) {
    for sections in by_process(traces, problems) {
        let path = sections[0].path();
        match &sections[..] {
            [only] => only.for_each_packet(|bytes, _| visit(path, &Packet::parse(bytes)?)),
            all => parts::for_each_new_packet(&parts::in_order(all), |_, packet, _| {
                visit(path, packet)
            }),
        }
    }
    for trace in traces {
        for (bytes, _) in trace.sections.iter().filter(|(_, facts)| facts.is_none()) {
            trace.read(bytes, |bytes, _| visit(&trace.path, &Packet::parse(bytes)?));
        }
        problems.extend(trace.flaws().map(|flaws| Problem::note(&trace.path, flaws)));
    }
}

/// Each process's sections, in the order of their files. Of one that comes again, as when a merged
/// file lies beside its parts, the longest stays.
fn by_process(traces: &[Arc<Trace>], problems: &mut Vec<Problem>) -> Vec<Vec<Section>> {
    let (mut processes, mut places) = (Vec::<Vec<Section>>::new(), HashMap::default());
    for mut section in traces.iter().flat_map(Trace::sections) {
        let (uuid, process_id) = (section.facts.uuid, section.facts.process_id);
        let parts = match places.entry(process_id.unwrap_or(uuid)) {
            Entry::Occupied(place) => &mut processes[*place.get()],
            Entry::Vacant(place) => {
                place.insert(processes.len());
                processes.push(vec![section]);
                continue;
            }
        };
        let Some(same) = parts.iter_mut().find(|part| part.facts.uuid == uuid) else {
            parts.push(section);
            continue;
        };
        if section.bytes.end - section.bytes.start > same.bytes.end - same.bytes.start {
            std::mem::swap(same, &mut section);
        }
        let cause = "it repeats processes that have been read already, which count once";
        let problem = Problem::note(section.path(), cause);
        if problems.iter().all(|said| said.message != problem.message) {
            problems.push(problem);
        }
    }
    processes
}

/// The process of a section that begins with these bytes.
fn header(head: &[u8]) -> Option<ProcessInfo> {
    let packets = Message(head).messages(trace::PACKET);
    let mut packets = packets.map_while(|bytes| Packet::parse(bytes.0).ok());
    packets.next().filter(Packet::is_run_marker)?;
    let first = packets.find(begins_a_process)?;
    let (uuid, description) = first.process()?;
    let version = first.extra.number(extra::VERSION).unwrap_or(1);
    Some(process_info::from_header(
        uuid,
        version,
        description,
        first.extra,
    ))
}

/// Of ours, or of another tool's.
#[inline]
fn begins_a_process(packet: &Packet<'_>) -> bool {
    packet.describes() && (packet.has_foreign_clock() || packet.process().is_some())
}

impl Section {
    fn for_each_packet(&self, visit: impl FnMut(&[u8], &[u8]) -> Result<(), Malformed>) {
        self.trace.read(&self.bytes, visit);
    }
}

impl Source for Section {
    fn path(&self) -> &Path {
        &self.trace.path
    }

    fn info(&self) -> &ProcessInfo {
        &self.facts
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessInfo {
        let mut process = Process::new(self.facts.clone(), self.facts.uuid, 0, to);
        // The first is this one. Another tool's may follow with no run marker between.
        let mut processes_begun = 0;
        self.for_each_packet(|bytes, ahead| {
            let packet = Packet::parse(bytes)?;
            if begins_a_process(&packet) {
                processes_begun += 1;
                if processes_begun == 1 {
                    process.header(&packet);
                }
            } else if processes_begun == 1 {
                process.packet(&packet, ahead)?;
            }
            Ok(())
        });
        process.finish()
    }
}
