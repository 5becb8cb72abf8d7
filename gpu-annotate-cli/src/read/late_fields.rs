//! The stage that lets `--by` split rows by fields that a range gets while it is open.
//!
//! A range's row is settled at its push, since its children and its device work refer to it. So a
//! first replay finds the values on the pops, and later ones tell them with the pushes.

use super::ProcessFacts;
use crate::events::{Consumer, Event, PerThread, Source, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::write_argument;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub fn on_pushes(process: Box<dyn Source>, keys: &[String]) -> Box<dyn Source> {
    if keys.is_empty() {
        return process;
    }
    Box::new(LateFields {
        process,
        keys: keys.into(),
        found: OnceLock::new(),
    })
}

struct LateFields {
    process: Box<dyn Source>,
    keys: Vec<String>,
    found: OnceLock<Found>,
}

#[derive(Default)]
struct Found {
    /// Each set of late values once, encoded.
    sets: Vec<Vec<u8>>,
    /// For each thread's pushes in their order: 0, or one more than a place in `sets`.
    by_thread: HashMap<u64, Vec<u32>>,
}

impl LateFields {
    fn find(&self) -> Found {
        let (mut found, mut stacks) = (Found::default(), PerThread::default());
        let (mut numbers, mut set) = (HashMap::<Vec<u8>, u32>::default(), Vec::new());
        self.process.replay(
            &mut |thread: &Arc<Thread>, _, event: &Event<'_>| match *event {
                Event::Push(_) => {
                    let (open, pushes) = stacks.get(thread, <(Vec<usize>, usize)>::default);
                    open.push(*pushes);
                    *pushes += 1;
                }
                Event::Pop {
                    beneath, fields, ..
                } => {
                    let (open, _) = stacks.get(thread, Default::default);
                    let push = open.remove(open.len() - 1 - beneath);
                    set.clear();
                    for (key, value) in self
                        .keys
                        .iter()
                        .filter_map(|key| Some((key, fields.get(key)?)))
                    {
                        write_argument(&mut set, key, value);
                    }
                    if set.is_empty() {
                        return;
                    }
                    if !numbers.contains_key(&set) {
                        found.sets.push(set.clone());
                        numbers.insert(set.clone(), found.sets.len() as u32);
                    }
                    let of_pushes = found.by_thread.entry(thread.id).or_default();
                    of_pushes.resize(of_pushes.len().max(push + 1), 0);
                    of_pushes[push] = numbers[&set];
                }
                Event::ThreadEnd => drop(stacks.remove(thread)),
                _ => {}
            },
        );
        found
    }
}

impl Source for LateFields {
    fn path(&self) -> &Path {
        self.process.path()
    }

    fn facts(&self) -> &ProcessFacts {
        self.process.facts()
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessFacts {
        let Found { sets, by_thread } = self.found.get_or_init(|| self.find());
        if sets.is_empty() {
            return self.process.replay(to);
        }
        let mut to_come: HashMap<_, _> = by_thread
            .iter()
            .map(|(id, all)| (*id, all.iter()))
            .collect();
        self.process
            .replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
                let Event::Push(early) = event else {
                    return to.event(thread, time, event);
                };
                let Some(&number @ 1..) = to_come.get_mut(&thread.id).and_then(Iterator::next)
                else {
                    return to.event(thread, time, event);
                };
                let mut all = early.keep();
                all.add_fields(crate::events::Fields::new(&sets[number as usize - 1]));
                to.event(thread, time, &Event::Push(all.get()));
            })
    }
}
