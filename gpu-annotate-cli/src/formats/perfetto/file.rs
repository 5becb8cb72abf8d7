//! A trace file, divided into one section for each process that it holds.

use super::decoder::ProcessDecoder;
use super::detect::{is_ours, is_perfetto};
use super::packet::Packet;
use super::process_info;
use super::stream::{self, Flaws};
use crate::io::input::Input;
use crate::io::stored::Stored;
use crate::model::{Consumer, Problem, ProcessInfo, Source};
use gpu_annotate_trace::format::{self, extra, trace};
use gpu_annotate_trace::wire::{Malformed, Message};
use indicatif::ProgressBar;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// A file that holds any number of processes, and perhaps other tools' traces.
pub struct Trace {
    pub path: PathBuf,
    content: Stored,
    progress: ProgressBar,
    /// The byte range of each section, and the section's process if it is one of ours.
    sections: Vec<(Range<u64>, Option<ProcessInfo>)>,
    /// The damage found so far, by the start of the section that has it.
    flaws: Mutex<BTreeMap<u64, Flaws>>,
    is_ours: bool,
    is_perfetto: bool,
}

/// The bytes of a trace that one copy of the crate has written for one process.
#[derive(Clone)]
pub struct Section {
    trace: Arc<Trace>,
    pub bytes: Range<u64>,
    pub info: ProcessInfo,
}

impl Trace {
    /// Opens a trace and finds its sections.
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
        trace.for_each_foreign_packet(|_| Ok(()));
        Ok(Arc::new(trace))
    }

    pub fn sections(self: &Arc<Self>) -> impl Iterator<Item = Section> {
        self.sections.iter().filter_map(|(bytes, info)| {
            Some(Section {
                trace: Arc::clone(self),
                bytes: bytes.clone(),
                info: info.clone()?,
            })
        })
    }

    /// The time at which the earliest process began. Format 1 does not store it, and gives 0.
    pub fn began_ns(&self) -> Option<u64> {
        let processes = self.sections.iter().filter_map(|(_, info)| info.as_ref());
        processes.map(|info| info.began_ns).min()
    }

    /// The size of the trace in bytes, after decompression.
    pub fn size(&self) -> u64 {
        self.sections.last().map_or(0, |(bytes, _)| bytes.end)
    }

    /// What is wrong with the trace, as far as it has been read.
    pub fn problem(&self) -> Option<Problem> {
        let path = &self.path;
        let processes = self.sections.iter().filter_map(|(_, info)| info.as_ref());
        let version = processes.map(|info| info.format_version).max();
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

    /// Describes where the trace is cut or damaged, as far as it has been read.
    pub fn flaws(&self) -> Option<String> {
        match &self.content.error {
            Some(error) => Some(stream::unreadable(self.size(), error)),
            None => Flaws::describe_all(self.flaws.lock().expect("no reader panics").values()),
        }
    }

    /// Visits the packets of the sections that hold no process of ours.
    pub fn for_each_foreign_packet(
        &self,
        mut visit: impl FnMut(&Packet<'_>) -> Result<(), Malformed>,
    ) {
        for (bytes, _) in self.sections.iter().filter(|(_, info)| info.is_none()) {
            self.read(bytes, |packet, _| visit(&Packet::parse(packet)?));
        }
    }

    fn read(&self, bytes: &Range<u64>, visit: impl FnMut(&[u8], &[u8]) -> Result<(), Malformed>) {
        let content = self.progress.wrap_read(self.content.part(bytes.clone()));
        let flaws = stream::for_each_packet_from(bytes.start, content, visit);
        let mut all = self.flaws.lock().expect("no reader panics");
        all.insert(bytes.start, flaws);
    }
}

/// Reads the process's header from the first bytes of a section. Returns `None` for another tool's
/// trace.
fn header(head: &[u8]) -> Option<ProcessInfo> {
    let packets = Message(head).messages(trace::PACKET);
    let mut packets = packets.map_while(|bytes| Packet::parse(bytes.0).ok());
    packets.next().filter(Packet::is_run_marker)?;
    let first = packets.find(Packet::begins_a_process)?;
    let (uuid, description) = first.process()?;
    let version = first.extra.number(extra::VERSION).unwrap_or(1);
    Some(process_info::from_header(
        uuid,
        version,
        description,
        first.extra,
    ))
}

impl Section {
    pub fn for_each_packet(&self, visit: impl FnMut(&[u8], &[u8]) -> Result<(), Malformed>) {
        self.trace.read(&self.bytes, visit);
    }
}

impl Source for Section {
    fn path(&self) -> &Path {
        &self.trace.path
    }

    fn info(&self) -> &ProcessInfo {
        &self.info
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessInfo {
        let mut process = ProcessDecoder::new(self.info.clone(), self.info.uuid, 0, to);
        // Only the first process is ours. Another tool's trace may follow without a run marker.
        let mut processes_begun = 0;
        self.for_each_packet(|bytes, ahead| {
            let packet = Packet::parse(bytes)?;
            if packet.begins_a_process() {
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
