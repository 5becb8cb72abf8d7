//! Runs the analyses that a query asks for. Each hears the events of the first pass, and reads them
//! again only if it then knows what to look for.

use super::device::allocations::{self, DeviceUsage, RowMemory};
use super::device::faults::{self, Errors, Stall};
use super::device::{Joined, kernels};
use super::gaps::{self, DeviceActivity};
use super::idle::Idle;
use super::memory::{TrackedAllocations, Usage};
use super::overview::Overview;
use super::query::{By, Query};
use super::rates::{Amounts, Rate};
use super::slowest::{Candidates, Slowest};
use super::sources::Sources;
use super::steps::{StepFinder, Steps};
use super::totals::Totals;
use super::waits::{self, WaitRow};
use crate::model::{Consumer, Event, ProcessInfo, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Key, Report};
use std::path::PathBuf;
use std::sync::Arc;

/// All results. Those that the query did not ask for are empty.
pub struct Answers {
    pub totals: Totals,
    pub report: Report,
    /// Each process's launch join, in the order of the sources.
    pub joined: Vec<Joined>,
    /// Each process's short title, in the same order.
    pub process_titles: Vec<String>,
    pub devices: Vec<DeviceActivity>,
    pub overview: Option<Overview>,
    pub waits: Vec<WaitRow>,
    pub errors: Errors,
    /// Each with the short title of its process.
    pub stalls: Vec<(String, Stall)>,
    /// CUDA's allocations on each device, with the short title of their process.
    pub cuda_memory: Vec<(String, DeviceUsage)>,
    /// CUDA's allocations by the key of a push/pop row.
    pub row_memory: HashMap<Key<'static>, RowMemory>,
    pub tracked_memory: Vec<Usage>,
    pub rates: Vec<Rate>,
    pub idle: Option<Idle>,
    pub slowest: Option<Slowest>,
    pub steps: Option<Steps>,
}

/// Reads files and folders, and answers the query.
pub fn ask_files(paths: &[PathBuf], query: &Query) -> Answers {
    ask(&Sources::open(paths, query), query)
}

/// Answers the query from sources that are open.
pub fn ask(sources: &Sources, query: &Query) -> Answers {
    let (totals, heard) = sources.totals_with(query, |info| FirstPass::new(query, info));
    let (heard, joined): (Vec<_>, Vec<_>) = heard.into_iter().unzip();
    let (mut tracked_memory, mut candidates, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    let mut amounts = Vec::from_iter(query.rates.iter().map(|_| Vec::new()));
    for process in heard {
        tracked_memory.extend(process.memory.usages());
        candidates.extend(process.candidates);
        steps.extend(process.steps);
        for (all, own) in amounts.iter_mut().zip(process.amounts) {
            all.push(own);
        }
    }

    let infos = sources.processes.iter().map(|process| process.info());
    let processes: Vec<_> = infos.zip(&joined).collect();
    let (mut errors, mut stalls) = (Errors::new(), Vec::new());
    let (mut cuda_memory, mut row_memory) = (Vec::new(), HashMap::default());
    for (info, joined) in &processes {
        faults::count_errors(joined, &mut errors);
        stalls.extend(
            faults::stalls(joined)
                .into_iter()
                .map(|stall| (info.short_title(), stall)),
        );
        let usages = allocations::analyse(joined, &mut row_memory);
        cuda_memory.extend(usages.into_iter().map(|usage| (info.short_title(), usage)));
    }
    let devices = gaps::devices(&processes);
    let rate = |(place, amounts)| Rate::new(place, amounts, &joined);
    Answers {
        report: report(&totals, query, &processes),
        overview: Overview::new(&joined, &devices, query.over.as_deref()),
        waits: waits::rows(&joined),
        errors,
        stalls,
        cuda_memory,
        row_memory,
        tracked_memory,
        rates: amounts.into_iter().enumerate().map(rate).collect(),
        idle: query.idle.then(|| Idle::new(&joined, &devices)),
        slowest: (query.slowest.as_ref())
            .map(|(_, name)| Slowest::new(sources, query, name, candidates)),
        steps: (query.over.as_ref()).map(|name| Steps::new(sources, query, name, steps, &joined)),
        process_titles: processes
            .iter()
            .map(|(info, _)| info.short_title())
            .collect(),
        totals,
        devices,
        joined,
    }
}

/// The rows of all processes, with their kernels and queues.
fn report(totals: &Totals, query: &Query, processes: &[(&ProcessInfo, &Joined)]) -> Report {
    let mut by_rank = processes.to_vec();
    by_rank.sort_by_key(|(info, _)| info.rank);
    let queues = by_rank.iter().flat_map(|(info, joined)| {
        let group = query.by.contains(&By::Rank).then(|| info.short_title());
        kernels::queue_rows(joined, &group.unwrap_or_default())
    });
    Report {
        kernels: kernels::merge_kernels(
            by_rank
                .iter()
                .flat_map(|(_, joined)| kernels::kernel_rows(joined)),
        ),
        queues: kernels::merge_queues(queues),
        ..totals.sums.figures.report()
    }
}

/// What the analyses keep of one process during the first pass.
struct FirstPass<'a> {
    memory: TrackedAllocations,
    amounts: Vec<Amounts<'a>>,
    candidates: Option<Candidates<'a>>,
    steps: Option<StepFinder<'a>>,
}

impl<'a> FirstPass<'a> {
    fn new(query: &'a Query, process: &ProcessInfo) -> Self {
        let amounts = query
            .rates
            .iter()
            .map(|field| Amounts::new(query, process, field));
        Self {
            memory: TrackedAllocations::new(process),
            amounts: amounts.collect(),
            candidates: (query.slowest.as_ref())
                .map(|(count, name)| Candidates::new(query, process, *count, name)),
            steps: (query.over.as_ref()).map(|name| StepFinder::new(query, process, name)),
        }
    }
}

impl Consumer for FirstPass<'_> {
    #[inline]
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        match event {
            Event::Sample { label, value } => self.memory.sample(time, label, *value),
            Event::Allocation(life) => self.memory.life(time, life),
            _ => {}
        }
        (self.amounts.iter_mut()).for_each(|asked| asked.event(thread, time, event));
        (self.candidates.iter_mut()).for_each(|asked| asked.event(thread, time, event));
        (self.steps.iter_mut()).for_each(|asked| asked.event(thread, time, event));
    }
}
