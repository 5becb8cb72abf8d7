//! Follows some calls of one process through its ranges, flows and marks.
//!
//! Which calls a range worked for is known only at its end, since a mark may come late. So ranges with
//! no flow in them are summed up in the range around them, and go wherever that one goes.

use super::math::add;
use super::spans::{Span, SpanIndex};
use super::walker::{Begun, Ended, Walker};
use crate::analysis::query::Query;
use crate::model::{Annotation, Consumer, Event, KeptAnnotation, PerThread, Source, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Key, RowId, RowKind};
use std::cmp::Reverse;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call {
    pub span: Span,
    pub flow: Option<u64>,
}

/// All ranges of one row that belong to one call.
#[derive(Clone)]
pub struct Stage {
    pub calls: u64,
    pub total: u64,
    pub first: Span,
    pub longest: KeptAnnotation,
    longest_duration: u64,
}

/// The stages of one call. Both lists are ordered by their first range's begin.
#[derive(Default)]
pub struct Stages {
    pub stages: Vec<(Key<'static>, Stage)>,
    /// The work for other flows that the stages' threads did while the call waited for them.
    pub ahead: Vec<(Key<'static>, Stage)>,
}

#[derive(Default)]
struct Sums(HashMap<RowId, Stage>);

impl Sums {
    fn add(&mut self, row: RowId, more: &Stage) {
        let Some(stage) = self.0.get_mut(&row) else {
            self.0.insert(row, more.clone());
            return;
        };
        stage.calls += more.calls;
        add(&mut stage.total, more.total);
        stage.first = stage.first.min(more.first);
        if more.longest_duration > stage.longest_duration {
            stage.longest = more.longest.clone();
            stage.longest_duration = more.longest_duration;
        }
    }

    fn add_all(&mut self, more: &Self) {
        more.0.iter().for_each(|(row, stage)| self.add(*row, stage));
    }
}

/// The ranges that have been found for one call so far.
#[derive(Default)]
struct Found {
    sure: Sums,
    /// Ranges with the call's flow at other times, or for a start/end call without a flow, those on
    /// its
    /// thread. They count unless the call has a rival: another call that they could belong to.
    likely: Sums,
    has_rival: bool,
    ahead: Sums,
    /// What each thread has done for other flows since it last did anything for this call.
    meanwhile: HashMap<u64, Sums>,
}

struct OpenRange {
    annotation: KeptAnnotation,
    /// The range's own flow, or else that of the range around it.
    flow: Option<u64>,
    has_own_flow: bool,
    /// What was found inside the range. It is boxed, since few ranges have any.
    inside: Option<Box<Inside>>,
}

#[derive(Default)]
struct Inside {
    has_flows: bool,
    /// The calls whose flows occur on marks inside the range.
    marked: Vec<usize>,
    without_flows: Sums,
}

struct Follower<'a> {
    /// Nothing is kept of a range that cannot be a stage.
    ranges: Walker<'a, Option<OpenRange>>,
    calls: &'a [Call],
    found: Vec<Found>,
    /// The calls that ranges can be nested in.
    by_thread: PerThread<SpanIndex>,
    /// For each flow: its first call, and an index of all its calls.
    by_flow: HashMap<u64, (usize, SpanIndex)>,
    shown: SpanIndex,
}

/// Finds the stages of `calls`. `shown` is a subset, for which the work ahead of each call is found
/// too.
pub fn follow(
    process: &dyn Source,
    query: &Query,
    name: &str,
    mut calls: Vec<Call>,
    shown: &[Call],
) -> HashMap<Call, Stages> {
    let shown = foldhash::HashSet::from_iter(shown);
    calls.sort_unstable();
    calls.dedup();
    let mut follower = Follower {
        ranges: Walker::new(query, process.info(), name),
        calls: &calls,
        found: calls.iter().map(|_| Found::default()).collect(),
        by_thread: PerThread::default(),
        by_flow: HashMap::default(),
        shown: SpanIndex::default(),
    };
    for (index, call) in calls.iter().enumerate() {
        if call.span.kind == RowKind::Nested || call.flow.is_none() {
            let on_thread = follower
                .by_thread
                .by_id(call.span.thread, SpanIndex::default);
            on_thread.add(call.span.began, call.span.ended, index);
        }
        if let Some(flow) = call.flow {
            let (_, all) = follower
                .by_flow
                .entry(flow)
                .or_insert((index, SpanIndex::default()));
            all.add(call.span.began, call.span.ended, index);
            if shown.contains(call) {
                follower.shown.add(call.span.began, call.span.ended, index);
            }
        }
    }
    if !calls.is_empty() {
        process.replay(&mut follower);
    }

    let in_order = |sums: Sums| {
        let mut list = Vec::from_iter(sums.0);
        list.sort_by_key(|(row, stage)| (stage.first.began, Reverse(stage.first.ended), *row));
        let keyed = list
            .into_iter()
            .map(|(row, stage)| (follower.ranges.rows.key(row), stage));
        keyed.collect()
    };
    let stages = follower.found.into_iter().map(|mut found| {
        if !found.has_rival {
            found.sure.add_all(&found.likely);
        }
        let (stages, ahead) = (in_order(found.sure), in_order(found.ahead));
        Stages { stages, ahead }
    });
    calls.iter().copied().zip(stages).collect()
}

impl Consumer for Follower<'_> {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        let has_flows = !self.by_flow.is_empty();
        let flow_of = |of: &Annotation<'_>| has_flows.then(|| of.fields.flow()).flatten();
        let keep = |Begun {
                        annotation: of,
                        is_call,
                        outer,
                        ..
                    }: Begun<'_, Option<OpenRange>>| {
            // A `per_poll` function is a stage with its polls, and not again with its whole call.
            if of.label.is_polled && !is_call && matches!(event, Event::Range(_)) {
                return None;
            }
            if !has_flows && matches!(event, Event::Push(_)) {
                let calls = self.by_thread.get(thread, SpanIndex::default);
                calls.during(time, time).next()?;
            }
            let flow = flow_of(of);
            Some(OpenRange {
                annotation: of.keep(),
                flow: flow.or_else(|| outer?.as_ref()?.flow),
                has_own_flow: flow.is_some(),
                inside: None,
            })
        };
        if let Some(range) = self.ranges.event(thread, time, event, keep) {
            if range.kept.is_some() {
                self.range(thread, range);
            }
        } else if let Event::Mark(of) = event {
            let Some(flow) = flow_of(of) else { return };
            let calls = self.calls_of(Some(flow), time, time);
            self.note_flow_in_outer(thread, calls);
        }
    }
}

impl Follower<'_> {
    /// The calls of this flow that were open then, or else its first.
    fn calls_of(&self, flow: Option<u64>, began: u64, ended: u64) -> Vec<usize> {
        let Some((first, all)) = flow.and_then(|flow| self.by_flow.get(&flow)) else {
            return Vec::new();
        };
        let open: Vec<_> = all.during(began, ended).collect();
        if open.is_empty() { vec![*first] } else { open }
    }

    /// Notes that the thread's innermost range contains a flow, and the marks of these calls.
    fn note_flow_in_outer(&mut self, thread: &Thread, calls: Vec<usize>) {
        if let Some(Some(outer)) = self.ranges.innermost(thread) {
            let inside = outer.inside.get_or_insert_default();
            inside.has_flows = true;
            for call in calls {
                if let Err(place) = inside.marked.binary_search(&call) {
                    inside.marked.insert(place, call);
                }
            }
        }
    }

    fn range(&mut self, thread: &Thread, range: Ended<'_, Option<OpenRange>>) {
        let (row, span) = (range.row, range.span);
        let Some(mut open) = range.kept else { return };
        open.annotation.add_fields(range.late_fields);
        let stage = Stage {
            calls: 1,
            total: range.added,
            first: span,
            longest: open.annotation,
            longest_duration: span.duration(),
        };
        self.add_nested(row, &stage, range.is_call);
        if self.by_flow.is_empty() {
            return;
        }

        let is_nested = span.kind == RowKind::Nested;
        let none = Inside::default();
        let inside = open.inside.as_deref().unwrap_or(&none);
        if !open.has_own_flow && !inside.has_flows {
            if let Some(Some(outer)) = self.ranges.innermost(thread).filter(|_| is_nested) {
                let sums = &mut outer.inside.get_or_insert_default().without_flows;
                sums.add(row, &stage);
                sums.add_all(&inside.without_flows);
            }
            return;
        }

        let mut served = self.calls_of(open.flow, span.began, span.ended);
        if range.is_call {
            for call in served.iter().filter(|call| self.calls[**call].span != span) {
                self.found[*call].has_rival = true;
            }
        }
        if !range.is_call && self.is_batch(span, &inside.marked) {
            served.extend(&inside.marked);
            served.sort_unstable();
            served.dedup();
        }
        for &index in &served {
            let (call, found) = (self.calls[index].span, &mut self.found[index]);
            if call == span || call.kind == RowKind::Nested && call.encloses(&span) {
                continue;
            }
            let is_outside = span.ended < call.began || call.ended < span.began;
            let sums = if is_outside {
                &mut found.likely
            } else {
                &mut found.sure
            };
            sums.add(row, &stage);
            sums.add_all(&inside.without_flows);
            if let Some(before) = found.meanwhile.remove(&span.thread).filter(|_| is_nested) {
                found.ahead.add_all(&before);
            }
        }
        if is_nested {
            self.add_meanwhile(row, stage, &served);
            self.note_flow_in_outer(thread, inside.marked.clone());
        }
    }

    fn add_nested(&mut self, row: RowId, stage: &Stage, is_call: bool) {
        let span = stage.first;
        let on_thread = self.by_thread.by_id(span.thread, SpanIndex::default);
        for index in on_thread.during(span.began, span.ended) {
            let (call, found) = (self.calls[index].span, &mut self.found[index]);
            match call.kind {
                _ if call == span => {}
                RowKind::Overlapping if is_call => found.has_rival = true,
                _ if !call.encloses(&span) => {}
                RowKind::Overlapping => found.likely.add(row, stage),
                _ => found.sure.add(row, stage),
            }
        }
    }

    /// Whether a range with these calls' marks in it did work for them. A worker's loop has the
    /// marks of calls that were never open together, and `main` has the calls themselves.
    fn is_batch(&self, range: Span, marked: &[usize]) -> bool {
        let calls = || marked.iter().map(|call| self.calls[*call].span);
        let last_begin = calls().map(|call| call.began).max();
        last_begin <= calls().map(|call| call.ended).min()
            && !calls().any(|call| range.encloses(&call))
    }

    /// Counts a range as work ahead of the shown calls that it did not serve, while those were open.
    fn add_meanwhile(&mut self, row: RowId, mut stage: Stage, served: &[usize]) {
        let span = stage.first;
        for index in self
            .shown
            .during(span.began, span.ended)
            .filter(|call| !served.contains(call))
        {
            let call = self.calls[index].span;
            stage.total = span
                .ended
                .min(call.ended)
                .saturating_sub(span.began.max(call.began));
            self.found[index]
                .meanwhile
                .entry(span.thread)
                .or_default()
                .add(row, &stage);
        }
    }
}
