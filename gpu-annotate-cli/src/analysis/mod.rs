//! What `report` works out beside the figures. Each question hears the events while the figures
//! are added up, and reads them once more if it then knows what to look for.

pub mod diff;
mod groups;
pub mod idle;
pub mod load;
pub mod memory;
pub mod query;
pub mod rates;
pub mod rows;
pub mod run_samples;
pub mod slowest;
pub mod sources;
pub mod stages;
pub mod steps;
pub mod totals;
mod walker;

use crate::analysis::query::{By, Query};
use crate::analysis::sources::Sources;
use crate::analysis::totals::Totals;
use crate::model::ProcessInfo;
use crate::model::{Consumer, Event, Source, Thread};
use gpu_annotate_trace::Report;
use std::path::PathBuf;
use std::sync::Arc;

/// Those that were not asked for are empty.
pub struct Answers {
    pub totals: Totals,
    pub report: Report,
    pub idle_devices: Vec<load::IdleDevice>,
    pub memory: Vec<memory::Usage>,
    pub rates: Vec<rates::Rate>,
    pub idle: Option<idle::Idle>,
    pub slowest: Option<slowest::Slowest>,
    pub steps: Option<steps::Steps>,
}

/// Reads files and folders.
pub fn ask_files(paths: &[PathBuf], query: &Query) -> Answers {
    ask(&Sources::open(paths, query), query)
}

pub fn ask(sources: &Sources, query: &Query) -> Answers {
    let (totals, heard) = sources.totals_with(query, |facts| FirstPass::new(query, facts));
    let (mut loads, mut memory) = (Vec::new(), Vec::new());
    let (mut launches, mut candidates, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    let mut amounts = Vec::from_iter(query.rates.iter().map(|_| Vec::new()));
    for process in heard {
        loads.push(process.load);
        memory.extend(process.memory.usages());
        launches.extend(process.launches);
        candidates.extend(process.candidates);
        steps.extend(process.steps);
        for (all, own) in amounts.iter_mut().zip(process.amounts) {
            all.push(own);
        }
    }
    let mut report = totals.sums.figures.report();
    if query.by.contains(&By::Rank) {
        load::split_by_rank(&mut report, query, &loads);
    }
    let rate = |amounts| rates::Rate::new(sources, query, &report.rows, amounts);
    Answers {
        idle_devices: load::mostly_idle(sources, &loads),
        memory,
        rates: amounts.into_iter().map(rate).collect(),
        idle: query
            .idle
            .then(|| idle::Idle::new(sources, query, launches)),
        slowest: (query.slowest.as_ref())
            .map(|(_, name)| slowest::Slowest::new(sources, query, name, candidates)),
        steps: (query.over.as_ref()).map(|name| steps::Steps::new(sources, query, name, steps)),
        totals,
        report,
    }
}

/// What the questions keep of one process while its figures are added up.
struct FirstPass<'a> {
    load: load::Load,
    memory: memory::Allocations,
    amounts: Vec<rates::Amounts<'a>>,
    launches: Option<idle::Launches>,
    candidates: Option<slowest::Candidates<'a>>,
    steps: Option<steps::StepFinder<'a>>,
}

impl<'a> FirstPass<'a> {
    fn new(query: &'a Query, process: &ProcessInfo) -> Self {
        let amounts = query
            .rates
            .iter()
            .map(|field| rates::Amounts::new(query, process, field));
        Self {
            load: load::Load::new(query, process),
            memory: memory::Allocations::new(process),
            amounts: amounts.collect(),
            launches: query.idle.then(idle::Launches::default),
            candidates: (query.slowest.as_ref())
                .map(|(count, name)| slowest::Candidates::new(query, process, *count, name)),
            steps: (query.over.as_ref()).map(|name| steps::StepFinder::new(query, process, name)),
        }
    }
}

impl Consumer for FirstPass<'_> {
    #[inline]
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        match event {
            Event::Work { work, device, .. } => self.load.add(device, work),
            Event::Resume => self.load.resumed = self.load.resumed.max(time),
            Event::Sample { label, value } => self.memory.sample(time, label, *value),
            Event::Allocation(life) => self.memory.life(time, life),
            _ => {}
        }
        (self.amounts.iter_mut()).for_each(|asked| asked.event(thread, time, event));
        (self.launches.iter_mut()).for_each(|asked| asked.event(thread, time, event));
        (self.candidates.iter_mut()).for_each(|asked| asked.event(thread, time, event));
        (self.steps.iter_mut()).for_each(|asked| asked.event(thread, time, event));
    }
}

/// A second pass. `known` has what the first has found out about each process.
fn read_again<K: Sync, T: Send>(
    sources: &Sources,
    known: &[K],
    read: impl Fn(&dyn Source, &K) -> T + Sync,
) -> Vec<T> {
    let parts: Vec<_> = sources.processes.iter().zip(known).collect();
    sources.pass(&parts, |(process, known)| read(&***process, known))
}

/// Of `--by`, only the rank splits kernels and queues.
fn group_of_work(query: &Query, process: &ProcessInfo) -> String {
    match query.by.contains(&By::Rank) {
        true => process.short_title(),
        false => String::new(),
    }
}

/// Takes the range that a pop ends off its thread's stack.
#[inline(always)]
fn pop<T>(stack: &mut Vec<T>, beneath: usize) -> Option<T> {
    match beneath {
        0 => stack.pop(),
        _ => Some(stack.remove(stack.len().checked_sub(beneath + 1)?)),
    }
}

/// The item at this index of a list that grows as needed.
#[inline(always)]
fn slot<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

/// Only a damaged file has times whose sum does not fit.
fn add(sum: &mut u64, time: u64) {
    *sum = sum.saturating_add(time);
}

/// Of an even number the lower, as the figures have it. Of none, 0.
pub fn median(mut times: Vec<u64>) -> u64 {
    match times.len() {
        0 => 0,
        count => *times.select_nth_unstable((count - 1) / 2).1,
    }
}
