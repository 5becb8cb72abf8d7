//! From files to figures: each file's events are replayed into the recorder's own accumulators.

mod by_id;
mod by_track;
mod facts;
mod groups;
mod labels;
mod process;
mod question;
mod ranges;
mod runs;
mod sums;
#[cfg(test)]
mod tests;
mod thread;
mod totals;
mod tracks;

pub use facts::{Ending, OpenRanges, ProcessFacts};
pub use question::{By, Question};
pub use runs::{Deciles, FEWEST_CALLS, deciles};
pub use sums::Amount;
pub use totals::{RankTotals, Totals};

use crate::file::input::{self, Input};
use crate::file::packet::Packet;
use crate::file::usual::{FarEnd, Step, is_track_of_ranges};
use crate::file::wire::Malformed;
use crate::file::{Problem, stream};
use crate::terminal;
use gpu_annotate_trace::Figures;
use gpu_annotate_trace::format::{self, extra};
use process::Process;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

/// Reads files and folders, a file on each core.
pub fn paths(paths: &[PathBuf], question: &Question) -> Totals {
    let mut totals = Totals::new(question);
    let files = input::find(paths, &mut totals.problems);
    let progress = terminal::progress("Reading", input::total_size(&files));
    let totals = Mutex::new(totals);
    let read = |path: &PathBuf| match Input::open(path, &progress) {
        Ok(input) => read_file(input, question, &totals),
        Err(problem) => lock(&totals).problems.push(problem),
    };
    match &files[..] {
        [only] => read(only),
        _ => files.par_iter().for_each(read),
    }
    sorted(totals)
}

pub fn opened(input: Input, question: &Question) -> Totals {
    let totals = Mutex::new(Totals::new(question));
    read_file(input, question, &totals);
    sorted(totals)
}

fn lock(totals: &Mutex<Totals>) -> MutexGuard<'_, Totals> {
    totals.lock().expect("no reader panics")
}

/// The order in which the cores finished must not show.
fn sorted(totals: Mutex<Totals>) -> Totals {
    let mut totals = totals.into_inner().expect("no reader panics");
    totals.problems.sort_by(|a, b| a.message.cmp(&b.message));
    let order = |process: &ProcessFacts| (process.rank, process.pid, process.uuid);
    totals.processes.sort_by_key(order);
    totals
}

fn read_file(input: Input, question: &Question, totals: &Mutex<Totals>) {
    let evident_problem = input.evident_problem().filter(|_| !input.is_ours());
    if let Some(problem) = evident_problem {
        return lock(totals).problems.push(problem);
    }
    let (is_ours, is_perfetto) = (input.is_ours(), input.is_perfetto());
    let Input { path, content, .. } = input;
    let mut file = Replay {
        path: &path,
        question,
        totals,
        process: None,
        is_after_marker: false,
        has_process: false,
        newer_version: None,
        figures: Figures::new(question.options()),
        ranks: BTreeSet::new(),
        began: u64::MAX,
    };
    let flaws = stream::for_each_packet(content, |bytes, ahead| file.packet(bytes, ahead));
    file.end_process();
    if file.has_process {
        lock(totals).runs.add(file.began, file.ranks, &file.figures);
    }

    let problem = match (file.newer_version, flaws.describe()) {
        (Some(version), _) => Some(Problem::newer_format(&path, version)),
        (None, flaws) if file.has_process => flaws.map(|flaws| Problem::note(&path, flaws)),
        (None, Some(flaws)) if is_ours => Some(Problem::note(&path, flaws)),
        _ if is_ours => Some(Problem::note(&path, "it ends before its first event")),
        _ if is_perfetto => Some(Problem::bad_input(
            &path,
            "another tool's Perfetto trace, with no annotations of gpu-annotate's recorder",
        )),
        _ => Some(Problem::bad_input(&path, "not a trace of gpu-annotate")),
    };
    lock(totals).problems.extend(problem);
}

/// One file, which holds any number of processes and perhaps other tools' traces.
struct Replay<'a> {
    path: &'a Path,
    question: &'a Question,
    totals: &'a Mutex<Totals>,
    /// `None` while the packets are not ours.
    process: Option<Process<'a>>,
    is_after_marker: bool,
    has_process: bool,
    newer_version: Option<u64>,
    /// Those of all its processes.
    figures: Figures,
    ranks: BTreeSet<u64>,
    began: u64,
}

impl Replay<'_> {
    #[inline(always)]
    fn packet(&mut self, bytes: &[u8], ahead: &[u8]) -> Result<(), Malformed> {
        let Some(process) = &mut self.process else {
            return self.any_packet(bytes, ahead);
        };
        match Step::parse(bytes) {
            Some(step) => process.step(&step),
            None => self.other_packet(bytes, ahead),
        }
    }

    #[inline(never)]
    fn other_packet(&mut self, bytes: &[u8], ahead: &[u8]) -> Result<(), Malformed> {
        match (&mut self.process, FarEnd::parse(bytes)) {
            (Some(process), Some(end)) => process.far_end(&end),
            // Empty packets fill the ends of pages.
            _ if bytes.is_empty() || is_track_of_ranges(bytes) => {}
            _ => return self.any_packet(bytes, ahead),
        }
        Ok(())
    }

    #[inline(never)]
    fn any_packet(&mut self, bytes: &[u8], ahead: &[u8]) -> Result<(), Malformed> {
        let packet = Packet::parse(bytes)?;
        if packet.describes() {
            self.notice_process(&packet);
        }
        match &mut self.process {
            Some(process) => process.packet(&packet, ahead),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn notice_process(&mut self, packet: &Packet<'_>) {
        if packet.is_run_marker() || packet.has_foreign_clock() {
            self.end_process();
            self.is_after_marker = packet.is_run_marker();
        }
        let Some((uuid, description)) = packet.process() else {
            return;
        };
        self.end_process();
        if !std::mem::take(&mut self.is_after_marker) {
            return;
        }
        let version = packet.extra.number(extra::VERSION).unwrap_or(1);
        if version > format::VERSION {
            self.newer_version = Some(version);
        } else {
            let facts = ProcessFacts::new(uuid, version, description, packet.extra);
            self.process = Some(Process::new(facts, self.question));
            self.has_process = true;
        }
    }

    fn end_process(&mut self) {
        if let Some(process) = self.process.take() {
            let (facts, sums) = process.finish();
            self.figures.merge(&sums.figures);
            self.ranks.extend(facts.rank);
            self.began = self.began.min(facts.began_ns);
            lock(self.totals).add(self.path, facts, sums);
        }
    }
}
