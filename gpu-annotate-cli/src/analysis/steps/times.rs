//! Each row's time in each step of one process.

use super::pairing::ProcessSteps;
use crate::analysis::device::Joined;
use crate::analysis::device::busy::Grouping;
use crate::analysis::device::charges::device_times;
use crate::analysis::device::scopes::ScopeKind;
use crate::analysis::math::add;
use crate::analysis::query::Query;
use crate::analysis::spans::{Span, SpanIndex};
use crate::analysis::walker::Walker;
use crate::model::{End, Event, Source, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Key, RowId, RowKind};
use std::sync::Arc;

/// For each row: the numbers of the steps in which it had any time, each with that time.
pub type RowTimes = Vec<((Key<'static>, RowKind), Vec<(u32, u64)>)>;

/// Finds the step that a range belongs to.
struct StepIndex<'a> {
    process: &'a ProcessSteps,
    index: SpanIndex,
}

impl<'a> StepIndex<'a> {
    fn new(process: &'a ProcessSteps) -> Self {
        let mut index = SpanIndex::default();
        for (place, span) in process.spans.iter().enumerate() {
            index.add(span.began, span.ended, place);
        }
        Self { process, index }
    }

    /// The step in which a range began. Where steps overlap, that is the one around the range on its
    /// thread, or else the latest. The call of a step belongs to that step.
    fn find(&self, range: &Span, is_step: bool) -> Option<u32> {
        let open = || self.index.during(range.began, range.began);
        let spans = &self.process.spans;
        let place = match is_step {
            true => open().find(|step| spans[*step] == *range),
            false => open()
                .find(|step| spans[*step].encloses(range))
                .or_else(|| open().next()),
        };
        Some(self.process.numbers[place?])
    }
}

pub fn on_host(process: &dyn Source, query: &Query, name: &str, steps: &ProcessSteps) -> RowTimes {
    let (index, mut walker) = (
        StepIndex::new(steps),
        Walker::new(query, process.info(), name),
    );
    let mut rows = HashMap::<(RowId, RowKind), Vec<(u32, u64)>>::default();
    process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
        let ended = walker.event(thread, time, event, |_| ());
        let Some(range) = ended.filter(|range| range.end == End::Whole) else {
            return;
        };
        let Some(step) = index.find(&range.span, range.is_call) else {
            return;
        };
        let list = rows.entry((range.row, range.span.kind)).or_default();
        match list.last_mut() {
            Some((last, time)) if *last == step => add(time, range.added),
            _ => {
                // Threads that take turns would add entries without end.
                if list.len() == list.capacity() && list.len() > 2 * steps.spans.len() {
                    add_up_each_step(list);
                }
                list.push((step, range.added));
            }
        }
    });
    let keyed = rows.into_iter().map(|((row, kind), mut list)| {
        add_up_each_step(&mut list);
        ((walker.rows.key(row), kind), list)
    });
    keyed.collect()
}

fn add_up_each_step(list: &mut Vec<(u32, u64)>) {
    list.sort_unstable();
    list.dedup_by(|later, earlier| {
        let is_same = later.0 == earlier.0;
        if is_same {
            add(&mut earlier.1, later.1);
        }
        is_same
    });
}

pub fn on_device(joined: &Joined, steps: &ProcessSteps) -> RowTimes {
    let index = StepIndex::new(steps);
    // Each pair of a row and a step is a group. A captured range is in the step of its launch.
    let (mut step_of, mut group_of, mut groups) = (vec![None], vec![None], HashMap::default());
    for (_, scope) in joined.scopes.iter() {
        let thread = joined.threads[scope.thread as usize].thread.id;
        let span = Span {
            began: scope.began,
            ended: scope.ended,
            thread,
            kind: RowKind::Nested,
        };
        let step = match scope.kind {
            ScopeKind::Captured(_) => step_of[scope.parent as usize],
            ScopeKind::Call(End::Cut | End::Unfinished) => None,
            _ => index.find(&span, false),
        };
        let count = groups.len() as u32;
        group_of.push(step.map(|step| *groups.entry((scope.row, step)).or_insert(count)));
        step_of.push(step);
    }
    let grouping = Grouping::of_scopes(joined, |scope| group_of[scope as usize]);
    let times = device_times(joined, &grouping, |scope| scope);
    let mut rows = HashMap::<u32, Vec<_>>::default();
    for ((row, step), group) in groups {
        if let time @ 1.. = times[group as usize].total {
            rows.entry(row).or_default().push((step, time));
        }
    }
    let keyed =
        |(row, list): (u32, _)| ((joined.keys[row as usize].clone(), RowKind::Nested), list);
    rows.into_iter().map(keyed).collect()
}
