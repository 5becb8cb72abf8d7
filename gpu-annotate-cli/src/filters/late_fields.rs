//! Moves the fields that `record!` adds onto the range's push, so that later stages see them at once.
//!
//! A range's row is settled at its push, since its children and its device work refer to it. So a
//! first replay collects the values from the pops, and later replays emit them with the pushes.

use crate::model::ProcessInfo;
use crate::model::{Consumer, Event, Fields, PerThread, Source, Stacks, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::{Value, write_argument};
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// Maximum number of distinct sets of values. It is far more than there is room for rows.
const MOST_SETS: usize = 200_000;

/// The late fields of one process's ranges.
#[derive(Default)]
struct LateFields {
    /// The distinct sets of values, encoded.
    sets: Vec<Vec<u8>>,
    /// For each thread's pushes in order: 0 for none, or else an index into `sets` plus 1.
    by_thread: HashMap<u64, Vec<u32>>,
}

impl LateFields {
    /// Collects the late fields of a process. `pick` encodes those of a pop's fields that are wanted.
    fn find(process: &dyn Source, pick: impl Fn(Fields<'_>, &mut Vec<u8>)) -> Self {
        let (mut found, mut numbers) = (Self::default(), HashMap::default());
        // Each open range keeps the index of its push among those of its thread.
        let (mut stacks, mut push_counts) = (Stacks::default(), PerThread::default());
        process.replay(&mut |thread: &Arc<Thread>, _, event: &Event<'_>| {
            let push = stacks.follow(thread, event, |_, _| {
                let count = push_counts.get(thread, || 0);
                *count += 1;
                *count - 1
            });
            if let (Some(push), Event::Pop { fields, .. }) = (push, event) {
                let mut set = Vec::new();
                pick(*fields, &mut set);
                if !set.is_empty() {
                    found.add(thread, push, set, &mut numbers);
                }
            }
        });
        found
    }

    fn add(
        &mut self,
        thread: &Thread,
        push: usize,
        mut set: Vec<u8>,
        numbers: &mut HashMap<Vec<u8>, u32>,
    ) {
        if self.sets.len() >= MOST_SETS && !numbers.contains_key(&set) {
            for (key, _) in Fields::new(&std::mem::take(&mut set)).iter() {
                write_argument(&mut set, key, Value::Str("(other values)"));
            }
        }
        let of_pushes = self.by_thread.entry(thread.id).or_default();
        of_pushes.resize(of_pushes.len().max(push + 1), 0);
        of_pushes[push] = *numbers.entry(set).or_insert_with_key(|set| {
            self.sets.push(set.clone());
            self.sets.len() as u32
        });
    }

    /// Replays the process, with its late fields added to its pushes.
    fn replay(&self, process: &dyn Source, to: &mut dyn Consumer) -> ProcessInfo {
        if self.sets.is_empty() {
            return process.replay(to);
        }
        let mut to_come = PerThread::default();
        process.replay(&mut |thread: &Arc<Thread>, time, event: &Event<'_>| {
            if let Event::Push(early) = event {
                let numbers = || self.by_thread.get(&thread.id).into_iter().flatten();
                if let Some(&number @ 1..) = to_come.get(thread, numbers).next() {
                    let mut all = early.keep();
                    all.add_fields(Fields::new(&self.sets[number as usize - 1]));
                    return to.event(thread, time, &Event::Push(all.get()));
                }
            }
            to.event(thread, time, event);
        })
    }
}

/// Wraps a process so that its pushes carry the late values of these keys, as `--by` needs.
pub fn on_pushes(process: Box<dyn Source>, keys: &[String]) -> Box<dyn Source> {
    if keys.is_empty() {
        return process;
    }
    let (keys, found) = (keys.into(), OnceLock::new());
    Box::new(Stage {
        process,
        keys,
        found,
    })
}

struct Stage {
    process: Box<dyn Source>,
    keys: Vec<String>,
    found: OnceLock<LateFields>,
}

impl Source for Stage {
    fn path(&self) -> &Path {
        self.process.path()
    }

    fn info(&self) -> &ProcessInfo {
        self.process.info()
    }

    fn replay(&self, to: &mut dyn Consumer) -> ProcessInfo {
        let pick = |fields: Fields<'_>, set: &mut Vec<u8>| {
            for key in &self.keys {
                if let Some(value) = fields.get(key) {
                    write_argument(set, key, value);
                }
            }
        };
        let found = self
            .found
            .get_or_init(|| LateFields::find(&*self.process, pick));
        found.replay(&*self.process, to)
    }
}
