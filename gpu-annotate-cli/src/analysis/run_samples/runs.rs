//! Combines the processes' tallies into samples of whole runs, ranks, processes and members.

use super::grouping::{Lifetime, number_runs};
use super::sample::Sample;
use super::tally::{CallTally, ProcessTally, RowName, RowTally};
use crate::model::ProcessInfo;
use foldhash::{HashMap, HashSet};
use serde::Serialize;
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A member gets samples only for the runs in which it has this many calls.
const FEWEST_MEMBER_CALLS: u64 = 5;
/// Of a run's processes without ranks, only this many of the slowest get samples of their own.
const MOST_PROCESSES: usize = 64;

/// The tallies of all processes that have been read.
#[derive(Default)]
pub struct Runs {
    processes: Vec<(Lifetime<'static>, PathBuf)>,
    /// Each row's tallies, with the indices of their processes.
    rows: HashMap<RowName, Vec<(usize, RowTally)>>,
    /// The ranges directly around each row, with `None` for no range.
    pub callers: HashMap<RowName, HashSet<Option<RowName>>>,
}

/// The samples of one row, under their keys in the JSON report.
#[derive(Default, Serialize)]
pub struct RowSamples {
    /// The whole runs, and then each rank's if there are several. The earliest run is first.
    samples: Vec<Sample<u64>>,
    /// Where each run has several processes without ranks: the runs of the slowest, of the second
    /// slowest, and so on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    process_samples: Vec<Vec<Sample<u64>>>,
    /// The runs of each formatted name that shares the row with others.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    member_samples: BTreeMap<String, Vec<Sample<u64>>>,
}

/// One row in one process: the run's number, the process's rank, and the tally.
type InProcess<'a> = (usize, Option<u64>, &'a RowTally);

impl Runs {
    /// Adds a process from the file at `path`.
    pub fn add(&mut self, path: &Path, info: &ProcessInfo, tally: ProcessTally) {
        for (name, row) in tally.rows {
            self.rows
                .entry(name)
                .or_default()
                .push((self.processes.len(), row));
        }
        for (row, caller) in tally.callers {
            self.callers.entry(row).or_default().insert(caller);
        }
        let life = Lifetime {
            rank: info.rank,
            pid: info.pid,
            began: info.began_ns,
            ended: info.ended_ns,
            file: None,
        };
        self.processes.push((life, path.into()));
    }

    /// The run number of each process, for [`samples`](Self::samples).
    pub fn numbers(&self) -> Vec<usize> {
        let lifetimes = self.processes.iter().map(|(life, path)| Lifetime {
            file: Some(path),
            ..*life
        });
        number_runs(&Vec::from_iter(lifetimes))
    }

    /// The samples of one row.
    pub fn samples(&self, name: &RowName, numbers: &[usize]) -> RowSamples {
        let mut tallies = Vec::from_iter(self.rows.get(name).into_iter().flatten());
        // The order in which the processes were read must not show.
        tallies.sort_by_key(|(index, _)| {
            let (life, path) = &self.processes[*index];
            (life.rank, numbers[*index], life.began, life.pid, path)
        });
        let all: Vec<InProcess<'_>> = (tallies.into_iter())
            .map(|(index, tally)| (numbers[*index], self.processes[*index].0.rank, tally))
            .collect();

        let of_rank = |all: &[InProcess<'_>], rank| {
            by_run(all.iter().map(|(run, _, tally)| (*run, &tally.all)), rank)
        };
        let mut samples = of_rank(&all, None);
        let member_samples = of_members(&all, samples.iter().map(|run| run.calls).sum());
        let ranks = Vec::from_iter(all.chunk_by(|a, b| a.1 == b.1));
        for rank in ranks
            .iter()
            .filter(|rank| ranks.len() > 1 && rank[0].1.is_some())
        {
            samples.extend(of_rank(rank, rank[0].1));
        }
        RowSamples {
            samples,
            process_samples: of_processes(&all),
            member_samples,
        }
    }
}

/// Merges the tallies of each run into one sample.
fn by_run<'a>(
    tallies: impl Iterator<Item = (usize, &'a CallTally)>,
    rank: Option<u64>,
) -> Vec<Sample<u64>> {
    let mut runs = BTreeMap::<usize, Cow<'a, CallTally>>::new();
    for (run, tally) in tallies {
        runs.entry(run)
            .and_modify(|sum| sum.to_mut().merge(tally))
            .or_insert(Cow::Borrowed(tally));
    }
    runs.iter()
        .map(|(run, tally)| Sample::new(*run, rank, tally))
        .collect()
}

/// Processes without ranks have nothing that identifies them across runs, so they are ordered by time.
fn of_processes(all: &[InProcess<'_>]) -> Vec<Vec<Sample<u64>>> {
    let unranked = &all[..all.partition_point(|(_, rank, _)| rank.is_none())];
    let runs = || unranked.chunk_by(|a, b| a.0 == b.0);
    let count = runs()
        .map(<[_]>::len)
        .min()
        .filter(|count| *count > 1)
        .unwrap_or(0);
    let mut by_place = vec![Vec::new(); count.min(MOST_PROCESSES)];
    for run in runs().filter(|_| count > 0) {
        let mut samples = Vec::from_iter(
            run.iter()
                .map(|(run, _, tally)| Sample::new(*run, None, &tally.all)),
        );
        samples.sort_by_key(|sample| Reverse(sample.mean_ns.saturating_add(sample.device_mean_ns)));
        by_place
            .iter_mut()
            .zip(samples)
            .for_each(|(runs, sample)| runs.push(sample));
    }
    by_place
}

/// The samples of the members that have enough calls, but not all of the row's `calls`.
fn of_members(all: &[InProcess<'_>], calls: u64) -> BTreeMap<String, Vec<Sample<u64>>> {
    let mut by_name = BTreeMap::<&str, Vec<_>>::new();
    for (run, _, tally) in all {
        for (name, member) in tally.members.values() {
            by_name.entry(name).or_default().push((*run, member));
        }
    }
    let members = by_name.into_iter().filter_map(|(name, tallies)| {
        let mut runs = by_run(tallies.into_iter(), None);
        let has_all_calls = runs.iter().map(|run| run.calls).sum::<u64>() >= calls;
        runs.retain(|run| run.calls >= FEWEST_MEMBER_CALLS);
        (!runs.is_empty() && !has_all_calls).then(|| (name.into(), runs))
    });
    members.collect()
}
