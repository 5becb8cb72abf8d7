//! `--slowest`: the longest calls of a range, and their stages beside those of a usual call.
//!
//! The first pass picks those calls, and a sample of all. The second follows their stages.

use super::math::median;
use super::stages::{self, Call, Stages};
use super::walker::Walker;
use crate::analysis::query::Query;
use crate::analysis::sources::Sources;
use crate::model::ProcessInfo;
use crate::model::{Consumer, End, Event, KeptAnnotation, Thread};
use foldhash::HashMap;
use foldhash::quality::FixedState;
use gpu_annotate_trace::Key;
use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::sync::Arc;

/// The number of calls that medians are taken from. In 95% of samples, the result lies between the
/// 47th and 53rd percentile.
pub const SAMPLE: usize = 1000;

pub struct Slowest {
    /// The slowest calls, longest first.
    pub calls: Vec<SlowCall>,
    /// How many calls there were in all.
    pub count: u64,
    pub median: u64,
    pub usual: HashMap<Key<'static>, Usual>,
}

/// How one stage behaves across the sampled calls.
#[derive(Clone, Copy, Default)]
pub struct Usual {
    /// The median of the stage's total time, over the calls that have the stage.
    pub median: u64,
    /// The fraction of calls that have the stage.
    pub share: f64,
}

pub struct SlowCall {
    pub call: Call,
    pub annotation: KeptAnnotation,
    pub process: String,
    pub thread: Arc<Thread>,
    pub end: End,
    pub found: Stages,
}

/// Keeps the `most` items with the largest weights (a top-k selection).
struct TopK<T> {
    most: usize,
    /// Items with a smaller weight than this cannot be among the largest.
    floor: u64,
    kept: Vec<(u64, T)>,
}

impl<T> TopK<T> {
    fn new(most: usize) -> Self {
        let (floor, kept) = (0, Vec::new());
        Self { most, floor, kept }
    }

    #[inline]
    fn offer(&mut self, weight: u64, make: impl FnOnce() -> T) {
        if weight >= self.floor {
            self.kept.push((weight, make()));
            if self.kept.len() / 2 >= self.most {
                self.trim();
                self.floor = self.kept[self.most - 1].0.saturating_add(1);
            }
        }
    }

    fn trim(&mut self) {
        self.kept.sort_by_key(|(weight, _)| Reverse(*weight));
        self.kept.truncate(self.most);
    }

    /// The heaviest of all processes, each with its process's index.
    fn of_all(processes: Vec<Self>) -> Vec<(usize, T)> {
        let mut all = TopK::new(processes.first().map_or(0, |first| first.most));
        for (process, own) in processes.into_iter().enumerate() {
            for (weight, item) in own.kept {
                all.offer(weight, || (process, item));
            }
        }
        all.trim();
        all.kept.into_iter().map(|(_, item)| item).collect()
    }
}

/// Collects one process's slowest calls, and a sample of all its calls.
pub struct Candidates<'a> {
    ranges: Walker<'a, Option<KeptAnnotation>>,
    process: String,
    count: u64,
    slowest: TopK<SlowCall>,
    /// A random sample: the calls with the highest hashes.
    sample: TopK<Call>,
}

impl<'a> Candidates<'a> {
    pub fn new(query: &'a Query, process: &ProcessInfo, most: usize, name: &'a str) -> Self {
        Self {
            ranges: Walker::new(query, process, name),
            process: process.short_title(),
            count: 0,
            slowest: TopK::new(most),
            sample: TopK::new(SAMPLE),
        }
    }
}

impl Consumer for Candidates<'_> {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        let range = self.ranges.event(thread, time, event, |begun| {
            begun.is_call.then(|| begun.annotation.keep())
        });
        let Some(range) = range else { return };
        let Some(mut annotation) = range.kept else {
            return;
        };
        let span = range.span;
        let call = |of: &KeptAnnotation| Call {
            span,
            flow: of.get().fields.flow(),
        };
        self.count += 1;
        if range.end == End::Whole {
            self.sample
                .offer(FixedState::default().hash_one(span), || call(&annotation));
        }
        self.slowest.offer(span.duration(), || {
            let call = call(&annotation);
            annotation.add_fields(range.late_fields);
            SlowCall {
                call,
                annotation,
                process: self.process.clone(),
                thread: Arc::clone(thread),
                end: range.end,
                found: Stages::default(),
            }
        });
    }
}

impl Slowest {
    pub fn new(
        sources: &Sources,
        query: &Query,
        name: &str,
        processes: Vec<Candidates<'_>>,
    ) -> Self {
        let count = processes.iter().map(|process| process.count).sum();
        // For each process: all calls that are followed, and those that are shown.
        let mut followed = vec![(Vec::new(), Vec::new()); processes.len()];
        let picks = processes.into_iter().map(|own| (own.slowest, own.sample));
        let (slowest, sample) = picks.unzip();
        let (mut slowest, sample) = (TopK::of_all(slowest), TopK::of_all(sample));
        for (process, slow) in &slowest {
            followed[*process].0.push(slow.call);
            followed[*process].1.push(slow.call);
        }
        for (process, call) in &sample {
            followed[*process].0.push(*call);
        }
        let mut found = sources.read_again(&followed, |process, (all, shown)| {
            stages::follow(process, query, name, all.clone(), shown)
        });

        let mut totals = HashMap::<_, Vec<u64>>::default();
        for (process, call) in &sample {
            for (key, stage) in &found[*process][call].stages {
                totals.entry(key.clone()).or_default().push(stage.total);
            }
        }
        let usual = totals.into_iter().map(|(key, totals)| {
            let (share, median) = (totals.len() as f64 / sample.len() as f64, median(totals));
            (key, Usual { median, share })
        });
        for (process, slow) in &mut slowest {
            slow.found = found[*process].remove(&slow.call).unwrap_or_default();
        }
        Self {
            calls: slowest.into_iter().map(|(_, slow)| slow).collect(),
            count,
            median: median(
                sample
                    .iter()
                    .map(|(_, call)| call.span.duration())
                    .collect(),
            ),
            usual: usual.collect(),
        }
    }
}
