//! The processes in the files that were asked for, and their figures.

use super::totals::process;
use crate::analysis::query::{By, Query};
use crate::analysis::totals::Totals;
use crate::filters::late_fields;
use crate::formats::nsys;
use crate::formats::perfetto::{self, Trace};
use crate::io::input::{self, Input};
use crate::io::terminal;
use crate::model::Problem;
use crate::model::ProcessInfo;
use crate::model::{Consumer, Source};
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub struct Sources {
    /// In the order of their files.
    pub processes: Vec<Box<dyn Source>>,
    traces: Vec<Arc<Trace>>,
    /// Those that were found before any event was read.
    problems: Vec<Problem>,
    progress: ProgressBar,
}

enum Opened {
    Trace(Arc<Trace>),
    Profile(Vec<Box<dyn Source>>),
}

impl Opened {
    fn new(input: Input, progress: &ProgressBar) -> Result<Self, Problem> {
        match input.is_profile() {
            true => nsys::open(input, progress).map(Self::Profile),
            false => Trace::open(input, progress).map(Self::Trace),
        }
    }
}

impl Sources {
    /// Opens files and folders.
    pub fn open(paths: &[PathBuf], query: &Query) -> Self {
        let mut problems = Vec::new();
        let files = crate::formats::find(paths, &mut problems);
        let progress = terminal::progress("Reading", input::total_size(&files));
        let open = |path: &PathBuf| Opened::new(Input::open(path, &progress)?, &progress);
        let opened = on_all_cores(&files, open);
        Self::new(opened, problems, progress, query)
    }

    /// For a pipe that has been opened to see what it holds.
    pub fn of_input(input: Input, query: &Query) -> Self {
        let progress = ProgressBar::hidden();
        let opened = vec![Opened::new(input, &progress)];
        Self::new(opened, Vec::new(), progress, query)
    }

    fn new(
        opened: Vec<Result<Opened, Problem>>,
        mut problems: Vec<Problem>,
        progress: ProgressBar,
        query: &Query,
    ) -> Self {
        let (mut traces, mut of_profiles, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for file in opened {
            match file {
                Ok(Opened::Trace(trace)) => traces.push(trace),
                Ok(Opened::Profile(all)) if seen.insert(all[0].info().uuid) => {
                    of_profiles.extend(all)
                }
                Ok(Opened::Profile(all)) => {
                    let cause = "it repeats a profile that has been read, which counts once";
                    problems.push(Problem::note(all[0].path(), cause));
                }
                Err(problem) => problems.push(problem),
            }
        }
        progress.set_length(traces.iter().map(|trace| trace.size()).sum());
        let keys: Vec<_> = query.by.iter().filter_map(By::field).cloned().collect();
        let of_traces = perfetto::processes(&traces, &mut problems).into_iter();
        let of_traces = of_traces.map(|process| late_fields::on_pushes(process, &keys));
        let processes = of_traces.chain(of_profiles).collect();
        progress.finish_and_clear();
        let mut sources = Self {
            processes,
            traces,
            problems,
            progress,
        };
        let skipped = query
            .skip
            .as_ref()
            .map(|skip| skip.apply(&mut sources.processes));
        sources.problems.extend(skipped.into_iter().flatten());
        sources
    }

    /// Makes something of each process, on all cores and with a progress bar.
    pub fn map<T: Send>(&self, read: impl Fn(&dyn Source) -> T + Sync) -> Vec<T> {
        self.pass(&self.processes, |process| read(&**process))
    }

    /// The same for any parts of the work.
    pub fn pass<P: Sync, T: Send>(&self, parts: &[P], read: impl Fn(&P) -> T + Sync) -> Vec<T> {
        self.progress.reset();
        let results = on_all_cores(parts, read);
        self.progress.finish_and_clear();
        results
    }

    /// Damage is found only as the processes are read.
    pub fn problems(&self) -> Vec<Problem> {
        let of_traces = self.traces.iter().filter_map(|trace| trace.problem());
        self.problems.iter().cloned().chain(of_traces).collect()
    }

    /// Gives each process's events to a further consumer too, and those in the processes' order.
    pub fn totals_with<C: Consumer + Send>(
        &self,
        query: &Query,
        new: impl Fn(&ProcessInfo) -> C + Sync,
    ) -> (Totals, Vec<C>) {
        let totals = Mutex::new(Totals::new(query));
        let lock = || totals.lock().expect("no reader panics");
        let files: Vec<_> = self
            .processes
            .chunk_by(|a, b| a.path() == b.path())
            .collect();
        let others = self.pass(&files, |processes| {
            let mut others: Vec<_> = processes
                .iter()
                .map(|process| new(process.info()))
                .collect();
            for (process, other) in processes.iter().zip(&mut others) {
                let (facts, sums) = process::add_up(&**process, query, other);
                lock().add(process.path(), facts, sums);
            }
            others
        });

        // The order in which the cores finished must not show.
        let mut totals = totals.into_inner().expect("no reader panics");
        totals.problems.extend(self.problems());
        totals.problems.sort_by(|a, b| a.message.cmp(&b.message));
        totals
            .processes
            .sort_by_key(|facts| (facts.rank, facts.pid, facts.uuid));
        (totals, others.into_iter().flatten().collect())
    }
}

/// One part starts no threads, whose stacks would be most of the command's memory.
fn on_all_cores<P: Sync, T: Send>(parts: &[P], work: impl Fn(&P) -> T + Sync) -> Vec<T> {
    match parts {
        [] | [_] => parts.iter().map(work).collect(),
        _ => parts.par_iter().map(&work).collect(),
    }
}
