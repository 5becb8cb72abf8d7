//! Reads and writes the recorder's Perfetto traces. docs/format.md describes the files.

pub mod convert;
mod decoder;
mod detect;
mod device_events;
mod file;
pub mod packet;
mod parts;
mod process_info;
mod ranges;
mod sequence;
pub mod stream;
mod track_event;
mod tracks;

pub use detect::{is_other_protobuf, is_ours, is_perfetto, is_trace};
pub use file::Trace;

use super::format::{Format, Opened};
use crate::io::input::{Input, stem};
use crate::model::{Problem, Source};
use file::Section;
use foldhash::HashMap;
use gpu_annotate_trace::format;
use gpu_annotate_trace::wire::Malformed;
use indicatif::ProgressBar;
use packet::Packet;
use parts::JoinedParts;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

/// Returns one source for each distinct process in these traces.
fn processes(traces: &[Arc<Trace>], problems: &mut Vec<Problem>) -> Vec<Box<dyn Source>> {
    let is_known = |sections: &Vec<Section>| sections[0].info.format_version <= format::VERSION;
    let source = |mut sections: Vec<Section>| match sections.len() {
        1 => Box::new(sections.remove(0)) as Box<dyn Source>,
        _ => Box::new(JoinedParts::new(sections)),
    };
    by_process(traces, problems)
        .into_iter()
        .filter(is_known)
        .map(source)
        .collect()
}

/// Visits the packets of these traces with their files' paths, and leaves out events that an
/// earlier part had.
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
        trace.for_each_foreign_packet(|packet| visit(&trace.path, packet));
        problems.extend(trace.flaws().map(|flaws| Problem::note(&trace.path, flaws)));
    }
}

/// Groups the sections by process, in the order of their files. If a section comes twice, as when a
/// merged file lies beside its inputs, the longer copy is kept.
fn by_process(traces: &[Arc<Trace>], problems: &mut Vec<Problem>) -> Vec<Vec<Section>> {
    let (mut processes, mut places) = (Vec::<Vec<Section>>::new(), HashMap::default());
    for mut section in traces.iter().flat_map(Trace::sections) {
        let (uuid, process_id) = (section.info.uuid, section.info.process_id);
        let parts = match places.entry(process_id.unwrap_or(uuid)) {
            Entry::Occupied(place) => &mut processes[*place.get()],
            Entry::Vacant(place) => {
                place.insert(processes.len());
                processes.push(vec![section]);
                continue;
            }
        };
        let Some(same) = parts.iter_mut().find(|part| part.info.uuid == uuid) else {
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
