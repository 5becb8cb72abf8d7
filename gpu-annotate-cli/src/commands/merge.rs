//! `gpu-annotate merge` copies the whole packets of several files into one, in an order that
//! Perfetto can line up.
//!
//! Perfetto takes its clock from the first trace in a file. So other tools' traces go first, and
//! their clock snapshots then convert our wall-clock times.

use crate::analysis::device::owners;
use crate::formats::perfetto::packet::Packet;
use crate::formats::perfetto::stream::{self, PACKET_TAG};
use crate::formats::perfetto::{self, Trace};
use crate::formats::{self, unsupported};
use crate::io::input::{self, Input};
use crate::io::output::Output;
use crate::io::say_problems;
use crate::io::terminal;
use crate::model::Problem;
use anyhow::{Context, Result};
use gpu_annotate_trace::format::{self, clock, extra, packet, snapshot};
use gpu_annotate_trace::wire::{Malformed, Wire};
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const WRITE_AT_ONCE: usize = 256 << 10;
/// Offset added to our sequence ids when another tool's trace is in the file. That trace may define
/// clocks under the same sequence ids, and Perfetto would convert our times with those.
const SEQUENCE_OFFSET: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct MergeArguments {
    /// Traces, or folders that hold them; other tools' Perfetto traces and profiles of Nsight Systems too
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The trace to write
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
}

pub fn main(arguments: &MergeArguments) -> Result<ExitCode> {
    let mut problems = Vec::new();
    let mut files = formats::find(&arguments.files, &mut problems);
    // The output of an earlier merge may lie in an input folder, and must not be merged again.
    let result = input::identity(&arguments.output);
    files.retain(|file| arguments.files.contains(file) || input::identity(file) != result);
    if files.is_empty() && problems.is_empty() {
        problems.push(Problem::bad_input(
            &arguments.output,
            "there is no other trace",
        ));
    }

    let output = Output::create(&arguments.output, perfetto::is_trace)?;
    match join(&files, output, &mut problems) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
        joined => {
            let is_written = joined.with_context(|| cannot_write(&arguments.output))?;
            Ok(say_problems(&problems, is_written))
        }
    }
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Merges the files into `output`, and returns whether there was anything to write.
pub fn join(files: &[PathBuf], output: Output, problems: &mut Vec<Problem>) -> io::Result<bool> {
    let progress = terminal::progress("Merging", input::total_size(files));
    let mut joiner = Joiner::new(output, problems);
    let (mut ours, mut to_convert) = (Vec::new(), Vec::new());
    for path in files {
        match Input::open(path, &progress).and_then(require_recording) {
            Ok(input) if formats::needs_conversion(&input) => to_convert.push(input),
            Ok(input) if perfetto::is_ours(&input) => match Trace::open(input, &progress) {
                Ok(trace) => ours.push(trace),
                Err(problem) => joiner.problems.push(problem),
            },
            Ok(input) => joiner.add_foreign(input),
            Err(problem) => joiner.problems.push(problem),
        }
    }
    let began = ours.iter().filter_map(|trace| trace.began_ns()).min();
    ours.extend(formats::to_trace(
        to_convert,
        began,
        owners::of_inferred_launches,
        &progress,
        joiner.problems,
    ));
    if let Some(began) = ours.iter().filter_map(|trace| trace.began_ns()).min() {
        joiner.make_conversion(began);
    }
    progress.inc_length(ours.iter().map(|trace| 2 * trace.size()).sum());
    let mut problems = Vec::new();
    perfetto::for_each_packet(&ours, &mut problems, |path, packet| {
        joiner.copy(packet, path)
    });
    joiner.problems.extend(problems);
    joiner.finish()
}

fn require_recording(input: Input) -> Result<Input, Problem> {
    if formats::is_recording(&input) {
        return Ok(input);
    }
    let unknown = || Problem::bad_input(&input.path, "not a Perfetto trace");
    Err(unsupported::problem(&input).unwrap_or_else(unknown))
}

/// The origin of the packets that are being copied.
#[derive(Clone, Copy, PartialEq)]
enum Writer {
    Foreign,
    Ours,
    /// A process of ours that an earlier file had too. Its packets are dropped.
    Repeated,
}

struct Joiner<'a> {
    output: Output,
    problems: &'a mut Vec<Problem>,
    pending: Vec<u8>,
    /// The result of the writes so far. After an error, nothing more is written.
    written: io::Result<()>,
    has_packets: bool,
    writer: Writer,
    /// The uuids of our processes' tracks.
    processes: HashSet<u64>,
    has_foreign_trace: bool,
    /// Whether the output has a clock snapshot that relates the wall clock to another tool's clock.
    has_conversion: bool,
    /// The id and the reading of the first global clock in another tool's trace.
    foreign_reading: Option<(u64, u64)>,
}

impl<'a> Joiner<'a> {
    fn new(output: Output, problems: &'a mut Vec<Problem>) -> Self {
        Self {
            output,
            problems,
            pending: Vec::new(),
            written: Ok(()),
            has_packets: false,
            writer: Writer::Foreign,
            processes: HashSet::new(),
            has_foreign_trace: false,
            has_conversion: false,
            foreign_reading: None,
        }
    }

    fn add_foreign(&mut self, input: Input) {
        let Input { path, content, .. } = input;
        (self.has_foreign_trace, self.writer) = (true, Writer::Foreign);
        let flaws =
            stream::for_each_packet(content, |bytes, _| self.copy(&Packet::parse(bytes)?, &path));
        let problem = flaws.describe().map(|flaws| Problem::note(&path, flaws));
        self.problems.extend(problem);
        if !self.has_conversion {
            let cause = "it has no snapshot of the wall clock, so it cannot be lined up with ours";
            self.problems.push(Problem::note(&path, cause));
        }
    }

    /// Adds a clock snapshot that makes the other tools' traces and ours begin together, unless
    /// they have related their clock to the wall clock. Without one, Perfetto would drop our
    /// events.
    fn make_conversion(&mut self, began: u64) {
        let Some(reading) = self.foreign_reading.filter(|_| !self.has_conversion) else {
            return;
        };
        let mut bytes = Vec::new();
        bytes.message(packet::CLOCK_SNAPSHOT, |out| {
            for (id, time) in [reading, (format::WALL_CLOCK, began)] {
                out.message(snapshot::CLOCK, |out| {
                    out.number(clock::ID, id);
                    out.number(clock::TIME, time);
                });
            }
        });
        self.put(&bytes);
        self.has_conversion = true;
    }

    fn copy(&mut self, packet: &Packet<'_>, path: &Path) -> Result<(), Malformed> {
        if packet.describes() {
            self.notice_writer(packet, path);
        }
        let sets_clock = packet.describes() && packet.snapshot().flag(snapshot::PRIMARY);
        let may_collide = self.has_foreign_trace && (1..SEQUENCE_OFFSET).contains(&packet.sequence);
        match self.writer {
            Writer::Repeated => {}
            Writer::Ours if sets_clock && self.has_conversion => {}
            Writer::Ours if may_collide => {
                self.put(&packet.with_number(packet::SEQUENCE, packet.sequence + SEQUENCE_OFFSET)?)
            }
            Writer::Ours | Writer::Foreign => self.put(packet.whole.0),
        }
        Ok(())
    }

    fn notice_writer(&mut self, packet: &Packet<'_>, path: &Path) {
        if packet.is_run_marker() {
            self.writer = Writer::Ours;
        } else if packet.has_foreign_clock() {
            self.writer = Writer::Foreign;
            self.has_conversion |= packet.clocks().any(|id| id == format::WALL_CLOCK);
            let clocks = packet.snapshot().messages(snapshot::CLOCK);
            let mut readings =
                clocks.filter_map(|it| it.number(clock::ID).zip(it.number(clock::TIME)));
            let shared = readings.find(|(id, _)| *id < format::STEP_CLOCK);
            self.foreign_reading = self.foreign_reading.or(shared);
        } else if let (Writer::Ours, Some((uuid, _))) = (self.writer, packet.process()) {
            let version = packet.extra.number(extra::VERSION).unwrap_or(1);
            if version > format::VERSION {
                self.problems.push(Problem::newer_format(path, version));
            }
            if !self.processes.insert(uuid) {
                self.writer = Writer::Repeated;
                let cause = "a process that is in the result already is left out";
                self.problems.push(Problem::note(path, cause));
            }
        }
    }

    #[inline]
    fn put(&mut self, packet: &[u8]) {
        self.has_packets = true;
        self.pending.push(PACKET_TAG);
        self.pending.varint(packet.len() as u64);
        self.pending.extend_from_slice(packet);
        if self.pending.len() >= WRITE_AT_ONCE {
            if self.written.is_ok() {
                self.written = self.output.write_all(&self.pending);
            }
            self.pending.clear();
        }
    }

    fn finish(mut self) -> io::Result<bool> {
        self.written?;
        if self.has_packets {
            self.output.write_all(&self.pending)?;
            self.output.finish()?;
        }
        Ok(self.has_packets)
    }
}
