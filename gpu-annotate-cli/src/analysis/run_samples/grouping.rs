//! Decides which processes belong to the same run of a program.

use foldhash::HashMap;
use std::path::Path;

/// The facts that decide which run a process belongs to.
#[derive(Clone, Copy)]
pub struct Lifetime<'a> {
    pub rank: Option<u64>,
    pub pid: u64,
    pub began: u64,
    pub ended: u64,
    /// The file that holds the process, if that is known.
    pub file: Option<&'a Path>,
}

impl Lifetime<'_> {
    /// Whether two processes were alive together for over half of the shorter one's life.
    fn ran_beside(&self, other: &Self) -> bool {
        let length = |life: &Self| life.ended.saturating_sub(life.began);
        let shared = self
            .ended
            .min(other.ended)
            .saturating_sub(self.began.max(other.began));
        self.pid != other.pid && shared > length(self).min(length(other)) / 2
    }
}

/// Returns each process's run number, counted from 0 in order of time.
///
/// The processes of one file are one run. The first file of each rank belongs to the first run, and so
/// on. Processes without ranks are one run if they ran side by side.
pub fn number_runs(processes: &[Lifetime<'_>]) -> Vec<usize> {
    let mut order: Vec<_> = (0..processes.len()).collect();
    order.sort_by_key(|index| {
        let process = &processes[*index];
        (process.rank, process.began, process.file, process.pid)
    });
    let mut numbers = vec![0; processes.len()];
    for of_rank in order.chunk_by(|a, b| processes[*a].rank == processes[*b].rank) {
        // The process of each run that ends last.
        let mut runs: Vec<&Lifetime<'_>> = Vec::new();
        let mut by_file = HashMap::default();
        for &index in of_rank {
            let process = &processes[index];
            let is_beside =
                |last: &&Lifetime<'_>| process.rank.is_none() && process.ran_beside(last);
            let next = runs.len() - usize::from(runs.last().is_some_and(is_beside));
            let run = process
                .file
                .map_or(next, |file| *by_file.entry(file).or_insert(next));
            match runs.get_mut(run) {
                Some(last) if last.ended < process.ended => *last = process,
                Some(_) => {}
                None => runs.push(process),
            }
            numbers[index] = run;
        }
    }
    numbers
}
