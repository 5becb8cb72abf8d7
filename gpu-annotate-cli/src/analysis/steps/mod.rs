//! `--over`: each row's time in each step, and how it differs between ranks.
//!
//! The first pass finds the steps. The second gives each range to the step in which it began.

mod pairing;
mod times;

use super::device::Joined;
use super::math::{add, slot, sum};
use super::query::{By, Query};
use super::sources::Sources;
use super::walker::Walker;
use crate::model::{Consumer, End, Event, ProcessInfo, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Key, Row, RowKind};
use pairing::{ProcessSteps, Rank};
use std::sync::Arc;
use times::RowTimes;

pub struct Steps {
    pub ranks: Vec<Rank>,
    pub steps: Vec<Step>,
    rows: HashMap<(Key<'static>, RowKind), Series>,
    /// There are several ranks, and each row holds them all.
    pub has_imbalance: bool,
    /// How many calls were left out, since the recording has only a part of them.
    pub cut: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Step {
    /// The earliest begin among the ranks.
    pub began: u64,
    /// The longest duration among the ranks.
    pub duration: u64,
    /// How many ranks have this step.
    pub ranks: u64,
}

/// One row over the run.
#[derive(Default)]
pub struct Series {
    /// The steps in which the row had any time, in order.
    pub steps: Vec<RowInStep>,
    /// The times are the device's, and not the host's.
    pub is_device_time: bool,
}

#[derive(Clone, Copy)]
pub struct RowInStep {
    pub step: u32,
    /// The index of the rank with the longest time.
    pub rank: u32,
    /// The mean among the ranks that have the step.
    pub mean: u64,
    pub max: u64,
}

impl Series {
    /// What perfect balance between the ranks would save.
    pub fn imbalance(&self) -> u64 {
        sum(self
            .steps
            .iter()
            .map(|step| step.max.saturating_sub(step.mean)))
    }

    fn total(&self) -> u64 {
        sum(self.steps.iter().map(|step| step.max))
    }
}

/// Finds the calls of the step range in one process.
pub struct StepFinder<'a> {
    walker: Walker<'a, ()>,
    found: ProcessSteps,
    cut: u64,
}

impl<'a> StepFinder<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo, name: &'a str) -> Self {
        Self {
            walker: Walker::new(query, process, name),
            found: ProcessSteps {
                is_partial: process.captures > 0,
                ..ProcessSteps::default()
            },
            cut: 0,
        }
    }
}

impl Consumer for StepFinder<'_> {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        self.found.is_partial |= matches!(event, Event::Gap);
        match self.walker.event(thread, time, event, |_| ()) {
            Some(range) if range.is_call && range.end == End::Whole => {
                self.found.spans.push(range.span)
            }
            Some(range) => self.cut += u64::from(range.is_call),
            None => {}
        }
    }
}

impl Steps {
    pub fn new(
        sources: &Sources,
        query: &Query,
        name: &str,
        finders: Vec<StepFinder<'_>>,
        joined: &[Joined],
    ) -> Self {
        let cut = finders.iter().map(|finder| finder.cut).sum();
        let mut processes: Vec<_> = finders.into_iter().map(|finder| finder.found).collect();
        processes
            .iter_mut()
            .for_each(|own| own.spans.sort_unstable());
        let infos: Vec<_> = sources
            .processes
            .iter()
            .map(|process| process.info())
            .collect();
        let ranks = pairing::pair(&infos, &mut processes);
        let are_apart = query
            .by
            .iter()
            .any(|by| matches!(by, By::Rank | By::Thread));
        let mut all = Self {
            has_imbalance: ranks.len() > 1 && !are_apart,
            ranks,
            steps: Vec::new(),
            rows: HashMap::default(),
            cut,
        };
        for (span, number) in processes
            .iter()
            .flat_map(|own| own.spans.iter().zip(&own.numbers))
        {
            let step = slot(&mut all.steps, *number as usize);
            step.began = if step.ranks == 0 {
                span.began
            } else {
                step.began.min(span.began)
            };
            step.duration = step.duration.max(span.duration());
            step.ranks += 1;
        }

        let on_host = sources.read_again(&processes, |process, own| {
            times::on_host(process, query, name, own)
        });
        all.rows = all.across_ranks(&processes, on_host);
        let on_device = joined
            .iter()
            .zip(&processes)
            .map(|(joined, own)| times::on_device(joined, own));
        for (row, device) in all.across_ranks(&processes, on_device) {
            // A row that mostly works on the host keeps that time, or its stragglers would be hidden.
            let host = all.rows.entry(row).or_default();
            let says_more = match all.has_imbalance {
                true => device.imbalance() >= host.imbalance() || device.total() >= host.total(),
                false => device.total() >= host.total(),
            };
            if says_more {
                *host = Series {
                    is_device_time: true,
                    ..device
                };
            }
        }
        all
    }

    pub fn of_row(&self, row: &Row) -> Option<&Series> {
        self.rows.get(&(row.key.clone(), row.kind))
    }

    /// From each process's times, each row's mean and maximum in each step.
    fn across_ranks(
        &self,
        processes: &[ProcessSteps],
        times: impl IntoIterator<Item = RowTimes>,
    ) -> HashMap<(Key<'static>, RowKind), Series> {
        let mut rows = HashMap::<_, Series>::default();
        for (process, times) in processes.iter().zip(times) {
            for (row, times) in times {
                let steps = &mut rows.entry(row).or_default().steps;
                steps.extend(times.into_iter().map(|(step, time)| RowInStep {
                    step,
                    rank: process.rank,
                    mean: time,
                    max: time,
                }));
                steps.sort_by_key(|own| (own.step, own.rank));
                steps.dedup_by(|other, known| {
                    if other.step == known.step {
                        add(&mut known.mean, other.mean);
                        if other.max > known.max {
                            (known.max, known.rank) = (other.max, other.rank);
                        }
                    }
                    other.step == known.step
                });
            }
        }
        // So far, `mean` has been the sum.
        for own in rows
            .values_mut()
            .flat_map(|series| &mut series.steps)
            .filter(|_| self.has_imbalance)
        {
            own.mean /= self.steps[own.step as usize].ranks;
        }
        rows
    }
}
