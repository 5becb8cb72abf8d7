//! The processes in the files that were asked for, and their figures.

use super::device::Joined;
use super::totals::process;
use crate::analysis::query::{By, Query};
use crate::analysis::totals::Totals;
use crate::filters::late_fields;
use crate::formats::{self, DamageCheck, Opened};
use crate::io::input::{self, Input};
use crate::io::{on_all_cores, terminal};
use crate::model::Problem;
use crate::model::ProcessInfo;
use crate::model::{Consumer, Source};
use indicatif::ProgressBar;
use std::path::PathBuf;
use std::sync::Mutex;

pub struct Sources {
    /// The processes, in the order of their files.
    pub processes: Vec<Box<dyn Source>>,
    damage_checks: Vec<DamageCheck>,
    /// The problems that were found while opening the files.
    problems: Vec<Problem>,
    progress: ProgressBar,
}

impl Sources {
    /// Opens files and folders.
    pub fn open(paths: &[PathBuf], query: &Query) -> Self {
        let mut problems = Vec::new();
        let files = formats::find(paths, &mut problems);
        let progress = terminal::progress("Reading", input::total_size(&files));
        let mut opened = formats::open_files(&files, &progress);
        opened.problems.splice(..0, problems);
        Self::new(opened, progress, query)
    }

    /// Takes an input that is open already, such as a pipe whose first bytes have been inspected.
    pub fn of_input(input: Input, query: &Query) -> Self {
        let progress = ProgressBar::hidden();
        let opened = formats::open_inputs(vec![input], None, &progress);
        Self::new(opened, progress, query)
    }

    fn new(opened: Opened, progress: ProgressBar, query: &Query) -> Self {
        progress.set_length(opened.bytes_per_pass);
        let keys: Vec<_> = query.by.iter().filter_map(By::field).cloned().collect();
        let with_late_fields = |process| late_fields::on_pushes(process, &keys);
        let processes = opened.processes.into_iter().map(with_late_fields).collect();
        progress.finish_and_clear();
        let mut sources = Self {
            processes,
            damage_checks: opened.damage_checks,
            problems: opened.problems,
            progress,
        };
        let skipped = query
            .skip
            .as_ref()
            .map(|skip| skip.apply(&mut sources.processes));
        sources.problems.extend(skipped.into_iter().flatten());
        sources
    }

    /// A further pass. `known` has what the first has found out about each process.
    pub fn read_again<K: Sync, T: Send>(
        &self,
        known: &[K],
        read: impl Fn(&dyn Source, &K) -> T + Sync,
    ) -> Vec<T> {
        let parts: Vec<_> = self.processes.iter().zip(known).collect();
        self.pass(&parts, |(process, known)| read(&***process, known))
    }

    /// Reads all parts, on all cores and with a progress bar.
    fn pass<P: Sync, T: Send>(&self, parts: &[P], read: impl Fn(&P) -> T + Sync) -> Vec<T> {
        self.progress.reset();
        let results = on_all_cores(parts, read);
        self.progress.finish_and_clear();
        results
    }

    /// All problems so far. Damage is found only while the processes are read.
    pub fn problems(&self) -> Vec<Problem> {
        let damage = self.damage_checks.iter().filter_map(|check| check());
        self.problems.iter().cloned().chain(damage).collect()
    }

    /// The first pass: adds all processes up. Each process's events also go to a consumer from `new`,
    /// which is returned with the process's launch join, in the order of `processes`.
    pub fn totals_with<C: Consumer + Send>(
        &self,
        query: &Query,
        new: impl Fn(&ProcessInfo) -> C + Sync,
    ) -> (Totals, Vec<(C, Joined)>) {
        let totals = Mutex::new(Totals::new(query));
        let lock = || totals.lock().expect("no reader panics");
        let files: Vec<_> = self
            .processes
            .chunk_by(|a, b| a.path() == b.path())
            .collect();
        let others = self.pass(&files, |processes| {
            let read = |process: &dyn Source| {
                let mut other = new(process.info());
                let (info, sums, joined) = process::add_up(process, query, &mut other);
                lock().add(process.path(), info, sums, &joined);
                (other, joined)
            };
            Vec::from_iter(processes.iter().map(|process| read(&**process)))
        });

        // The order in which the cores finished must not show.
        let mut totals = totals.into_inner().expect("no reader panics");
        totals.problems.extend(self.problems());
        totals.problems.sort_by(|a, b| a.message.cmp(&b.message));
        totals
            .processes
            .sort_by_key(|info| (info.rank, info.pid, info.uuid));
        (totals, others.into_iter().flatten().collect())
    }
}
