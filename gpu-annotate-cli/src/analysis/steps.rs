//! `--over`: each row's time in each step, and how it differs between ranks.
//!
//! The first pass finds the steps. The second gives each range to the step in which it began.

use super::walker::{Ranges, Span, Timeline};
use super::{add, read_again, slot};
use crate::analysis::query::{By, Query};
use crate::analysis::sources::Sources;
use crate::model::ProcessInfo;
use crate::model::{Consumer, End, Event, Source, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Key, Row, RowId, RowKind};
use std::sync::Arc;

pub struct Steps {
    pub ranks: Vec<Rank>,
    pub steps: Vec<Step>,
    /// The steps in which each row had any range, in order.
    rows: HashMap<(Key<'static>, RowKind), Vec<RowInStep>>,
    /// There are several ranks, and each row holds them all.
    pub has_imbalance: bool,
    /// How many calls were left out, since the recording has only a part of them.
    pub cut: u64,
}

/// Or a process that has none. One that takes over from another of its rank goes on with its steps.
pub struct Rank {
    pub title: String,
    pub steps: usize,
    number: Option<u64>,
    ended: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Step {
    /// The earliest among the ranks.
    pub began: u64,
    /// The longest among them.
    pub duration: u64,
    /// How many have this step.
    pub ranks: u64,
}

#[derive(Clone, Copy)]
pub struct RowInStep {
    pub step: u32,
    /// An index into the ranks: that of `max`.
    pub rank: u32,
    /// Among the ranks that have the step.
    pub mean: u64,
    pub max: u64,
}

/// Finds those of one process.
pub struct StepFinder<'a> {
    ranges: Ranges<'a, ()>,
    steps: Vec<Span>,
    cut: u64,
}

impl<'a> StepFinder<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo, name: &'a str) -> Self {
        Self {
            ranges: Ranges::new(query, process, name),
            steps: Vec::new(),
            cut: 0,
        }
    }
}

impl Consumer for StepFinder<'_> {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        match self.ranges.event(thread, time, event, |_, _, _| ()) {
            Some(range) if range.is_call && range.end == End::Whole => self.steps.push(range.span),
            Some(range) => self.cut += u64::from(range.is_call),
            None => {}
        }
    }
}

/// A process's steps, and where they stand among all.
struct Part {
    spans: Vec<Span>,
    rank: u32,
    first_step: usize,
}

impl Steps {
    pub fn new(
        sources: &Sources,
        query: &Query,
        name: &str,
        processes: Vec<StepFinder<'_>>,
    ) -> Self {
        let mut all = Self {
            ranks: Vec::new(),
            steps: Vec::new(),
            rows: HashMap::default(),
            has_imbalance: false,
            cut: processes.iter().map(|process| process.cut).sum(),
        };
        let part = |mut process: StepFinder<'_>| {
            process.steps.sort_unstable();
            Part {
                spans: process.steps,
                rank: 0,
                first_step: 0,
            }
        };
        let mut parts: Vec<_> = processes.into_iter().map(part).collect();
        let facts = sources.processes.iter().map(|process| process.info());
        let mut in_order: Vec<_> = facts
            .zip(&mut parts)
            .filter(|(_, part)| !part.spans.is_empty())
            .collect();
        in_order.sort_by_key(|(facts, part)| (facts.rank, part.spans[0].began));
        for (facts, part) in in_order {
            all.place(facts, part);
        }

        let read = |process: &dyn Source, part: &Part| times(process, query, name, part);
        for (row, mut times) in read_again(sources, &parts, read).into_iter().flatten() {
            let known = all.rows.entry(row).or_default();
            std::mem::swap(known, &mut times);
            known.append(&mut times);
            join(known, |step, other| {
                add(&mut step.mean, other.mean);
                if other.max > step.max {
                    (step.max, step.rank) = (other.max, other.rank);
                }
            });
        }
        all.has_imbalance = all.ranks.len() > 1
            && !query
                .by
                .iter()
                .any(|by| matches!(by, By::Rank | By::Thread));
        // So far, `mean` has been the sum.
        for row in all
            .rows
            .values_mut()
            .flatten()
            .filter(|_| all.has_imbalance)
        {
            row.mean /= all.steps[row.step as usize].ranks;
        }
        all
    }

    pub fn of_row(&self, row: &Row) -> Option<&[RowInStep]> {
        self.rows
            .get(&(row.key.clone(), row.kind))
            .map(Vec::as_slice)
    }

    fn place(&mut self, process: &ProcessInfo, part: &mut Part) {
        let goes_on =
            |rank: &Rank| rank.number == process.rank && rank.ended <= part.spans[0].began;
        let index = self.ranks.iter().position(goes_on).unwrap_or_else(|| {
            self.ranks.push(Rank {
                title: process.short_title(),
                steps: 0,
                number: process.rank,
                ended: 0,
            });
            self.ranks.len() - 1
        });
        let rank = &mut self.ranks[index];
        (part.rank, part.first_step) = (index as u32, rank.steps);
        for span in &part.spans {
            let step = slot(&mut self.steps, rank.steps);
            step.began = if step.ranks == 0 {
                span.began
            } else {
                step.began.min(span.began)
            };
            step.duration = step.duration.max(span.duration());
            step.ranks += 1;
            rank.steps += 1;
            rank.ended = rank.ended.max(span.ended);
        }
    }
}

/// Sorts the list, and joins the entries of each step.
fn join(list: &mut Vec<RowInStep>, join: impl Fn(&mut RowInStep, &RowInStep)) {
    list.sort_by_key(|row| (row.step, row.rank));
    list.dedup_by(|later, earlier| {
        let is_same = later.step == earlier.step;
        if is_same {
            join(earlier, later);
        }
        is_same
    });
}

/// For entries of one rank.
fn add_up(step: &mut RowInStep, more: &RowInStep) {
    add(&mut step.max, more.max);
    step.mean = step.max;
}

type RowTimes = Vec<((Key<'static>, RowKind), Vec<RowInStep>)>;

fn times(process: &dyn Source, query: &Query, name: &str, part: &Part) -> RowTimes {
    let mut timeline = Timeline::default();
    for (index, span) in part.spans.iter().enumerate() {
        timeline.add(*span, index);
    }
    // Where steps overlap, a range is of the one around it on its thread, or else of the latest.
    let find = |range: &Span, is_step: bool| {
        let open = || timeline.during(range.began, range.began);
        if is_step {
            return open().find(|step| part.spans[*step] == *range);
        }
        open()
            .find(|step| part.spans[*step].encloses(range))
            .or_else(|| open().next())
    };
    let mut ranges = Ranges::new(query, process.info(), name);
    let mut rows = HashMap::<(RowId, RowKind), Vec<RowInStep>>::default();
    process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
        let Some(range) = ranges.event(thread, time, event, |_, _, _| ()) else {
            return;
        };
        let step = find(&range.span, range.is_call);
        let Some(step) = step.filter(|_| range.end == End::Whole) else {
            return;
        };
        let more = RowInStep {
            step: (part.first_step + step) as u32,
            rank: part.rank,
            mean: range.added,
            max: range.added,
        };
        let list = rows.entry((range.row, range.span.kind)).or_default();
        match list.last_mut() {
            Some(last) if last.step == more.step => add_up(last, &more),
            _ => {
                // Threads that take turns would add entries without end.
                if list.len() == list.capacity() && list.len() > 2 * part.spans.len() {
                    join(list, add_up);
                }
                list.push(more);
            }
        }
    });
    let keyed = rows.into_iter().map(|((row, kind), mut list)| {
        join(&mut list, add_up);
        ((ranges.rows.key(row), kind), list)
    });
    keyed.collect()
}
