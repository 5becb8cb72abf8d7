//! The stage of `--skip NAME=N`, which leaves out each process's warm-up.

use super::name_pattern::{Match, NamePattern};
use crate::model::Problem;
use crate::model::ProcessInfo;
use crate::model::Stacks;
use crate::model::{
    Annotation, Consumer, End, Event, KeptAnnotation, Launch, PerThread, Range, Source, Thread,
};
use foldhash::{HashMap, HashSet};
use gpu_annotate_trace::Key;
use rayon::prelude::*;
use std::collections::BinaryHeap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

#[derive(Clone, PartialEq)]
pub struct Skip {
    name: String,
    calls: usize,
}

impl FromStr for Skip {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(name, calls): (&str, &str)| {
            let (name, calls) = (name.trim().into(), calls.trim().parse().ok()?);
            Some(Self { name, calls })
        };
        let skip = text.rsplit_once('=').and_then(parse);
        skip.ok_or("write a name and a number of calls, such as step=3")
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.calls)
    }
}

/// The part of one process that is left out.
struct WarmUp {
    until: u64,
    /// The ids of the warm-up's launches. Their work is left out too, whenever it runs.
    launches: HashSet<u64>,
}

impl Skip {
    /// Wraps each process that has enough calls, and removes the others with a message.
    pub fn apply(&self, processes: &mut Vec<Box<dyn Source>>) -> Vec<Problem> {
        let find = |process: &dyn Source| self.find(process);
        let found: Vec<_> = processes
            .par_iter()
            .map(|process| find(&**process))
            .collect();
        let mut problems = Vec::new();
        let is_bad_input = found.iter().all(Result::is_err);
        for (process, found) in std::mem::take(processes).into_iter().zip(found) {
            match found {
                Ok(warm_up) => processes.push(Box::new(AfterWarmUp { process, warm_up })),
                Err(calls) => {
                    let (whom, name) = (process.info().short_title(), &self.name);
                    let calls = crate::io::terminal::counted(calls, "call", "calls");
                    let cause = format!(
                        "`--skip {self}` leaves nothing of {whom}, which has {calls} of `{name}`"
                    );
                    problems.push(Problem {
                        is_bad_input,
                        ..Problem::note(process.path(), cause)
                    });
                }
            }
        }
        problems
    }

    /// Finds the warm-up, or returns the number of calls if there are too few.
    fn find(&self, process: &dyn Source) -> Result<WarmUp, usize> {
        let (ends, has_launches) = self.first_ends(process);
        let until = match ends.peek() {
            Some(_) if self.calls == 0 => 0,
            Some(latest) if ends.len() == self.calls => *latest,
            _ => return Err(ends.len()),
        };
        let mut launches = HashSet::default();
        if has_launches {
            process.replay(&mut |_: &Arc<Thread>, time, event: &Event<'_>| {
                if let (Event::Launch(Launch { id, .. }), true) = (event, time < until) {
                    launches.insert(*id);
                }
            });
        }
        Ok(WarmUp { until, launches })
    }

    /// Returns the end times of the first calls, and whether the process launches anything.
    fn first_ends(&self, process: &dyn Source) -> (BinaryHeap<u64>, bool) {
        let pattern = NamePattern::new(&self.name);
        let (mut by_label, mut stacks) = (HashMap::default(), Stacks::default());
        let mut closeness = |of: &Annotation<'_>| {
            let key = || Key {
                domain: of.label.domain.as_str().into(),
                name: of.row_name(),
                origin: of.label.origin.as_str().into(),
                ..Key::default()
            };
            match of.label.is_unnamed {
                _ if of.has_formatted_name(&self.name) => Some(Match::Title),
                true => pattern.closeness(&key()),
                false => {
                    *(by_label.entry(of.label.id)).or_insert_with(|| pattern.closeness(&key()))
                }
            }
        };
        // Only the closest matches count, so that `step` does not mean `step::inner` too.
        let (mut closest, mut ends, mut has_launches) = (None, BinaryHeap::new(), false);
        process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
            has_launches |= matches!(event, Event::Launch(_));
            let popped = stacks
                .follow(thread, event, |of, _| {
                    closeness(of).filter(|_| !of.label.is_polled)
                })
                .flatten();
            let ended = match *event {
                Event::Pop { end, .. } if end != End::Unfinished => popped,
                Event::Range(range) if range.end != End::Unfinished => closeness(&range.annotation),
                Event::Mark(of) => closeness(&of),
                _ => None,
            };
            if ended > closest {
                closest = ended;
                ends.clear();
            }
            if ended.is_some() && ended == closest {
                ends.push(time);
                if ends.len() > self.calls.max(1) {
                    ends.pop();
                }
            }
        });
        (ends, has_launches)
    }
}

struct AfterWarmUp {
    process: Box<dyn Source>,
    warm_up: WarmUp,
}

/// A thread's open ranges.
#[derive(Default)]
struct Open {
    /// For each open range, whether it began in the warm-up.
    are_cut: Vec<bool>,
    /// The ranges whose pushes are held back until they have outlasted the warm-up.
    held_back: Vec<KeptAnnotation>,
}

impl WarmUp {
    /// Whether an event belongs to the warm-up. A range that outlasts the warm-up is cut at its end.
    fn takes(&self, open: &mut Open, time: u64, event: &mut Event<'_>) -> bool {
        let until = self.until;
        let cut = |end: &mut End, is_cut| {
            if is_cut && *end == End::Whole {
                *end = End::Cut;
            }
        };
        match event {
            Event::Push(annotation) => {
                open.are_cut.push(time < until);
                open.held_back
                    .extend((time <= until).then(|| annotation.keep()));
                time <= until
            }
            Event::Pop { beneath, end, .. } => {
                cut(end, open.are_cut.remove(open.are_cut.len() - 1 - *beneath));
                let held_back = open.held_back.len().checked_sub(*beneath + 1);
                let held_back = held_back.filter(|_| time <= until);
                held_back
                    .map(|index| open.held_back.remove(index))
                    .is_some()
            }
            Event::Range(Range { began, end, .. }) => {
                cut(end, *began < until);
                *began = until.max(*began);
                time <= until
            }
            Event::Work { work, .. } => {
                let has_place = work.duration().is_some() && !work.is_estimate;
                self.launches.contains(&work.id) || has_place && work.end <= until
            }
            Event::Launched { id } | Event::Abandoned { id } => self.launches.contains(id),
            Event::Launch(_) | Event::Call(_) => time < until,
            Event::Mark(_) | Event::Sample { .. } | Event::Allocation(_) => time <= until,
            _ => false,
        }
    }
}

impl Source for AfterWarmUp {
    fn path(&self) -> &Path {
        self.process.path()
    }

    fn info(&self) -> &ProcessInfo {
        self.process.info()
    }

    fn with_warm_up(&self) -> Option<(&dyn Source, u64)> {
        Some((&*self.process, self.warm_up.until))
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessInfo {
        let (until, mut threads) = (self.warm_up.until, PerThread::default());
        let mut info = self
            .process
            .replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
                let (open, mut event) = (threads.get(thread, Open::default), *event);
                if self.warm_up.takes(open, time, &mut event) {
                    return;
                }
                match event {
                    Event::ThreadEnd => drop(threads.remove(thread)),
                    // These events do not come in their thread's order of time.
                    Event::Range(_)
                    | Event::Allocation(_)
                    | Event::Sample { .. }
                    | Event::Work { .. }
                    | Event::Abandoned { .. }
                    | Event::Lost { .. } => {}
                    _ if time < until => {}
                    _ => {
                        for range in open.held_back.drain(..) {
                            to.event(thread, until, &Event::Push(range.get()));
                        }
                    }
                }
                to.event(thread, time, &event);
            });
        info.began_ns = info.began_ns.max(until);
        info
    }
}
