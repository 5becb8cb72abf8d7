//! Finds, in a first pass over a process, the ranges that cannot nest on their thread's track.

use crate::model::{Event, KeptAnnotation, PerThread, Source, Thread};
use foldhash::HashSet;
use std::sync::Arc;

/// Events are identified by their position in the process's replay, counted from 1.
#[derive(Default)]
pub struct Overlaps {
    /// The begins of start/end ranges, latest first. A source emits such a range only at its end,
    /// but the writer needs the begin at its own time.
    pub starts: Vec<Start>,
    /// The pushes that end while a later push is still open.
    pub crossing_pushes: HashSet<u64>,
    /// The first thread that has a push or a launch.
    pub first_thread: Option<Arc<Thread>>,
}

pub struct Start {
    pub time: u64,
    /// The position of the event that has the whole range.
    pub id: u64,
    pub thread: Arc<Thread>,
    pub annotation: KeptAnnotation,
    pub is_allocation: bool,
}

impl Overlaps {
    pub fn of(process: &dyn Source) -> Self {
        let (mut found, mut stacks, mut id) = (Self::default(), PerThread::default(), 0);
        process.replay(&mut |thread: &Arc<Thread>, _, event: &Event<'_>| {
            id += 1;
            if let Event::Push(_) | Event::Launch(_) = event {
                found.first_thread.get_or_insert_with(|| Arc::clone(thread));
            }
            match *event {
                Event::Push(_) => stacks.get(thread, Vec::new).push(id),
                Event::Pop { beneath, .. } => {
                    let open = stacks.get(thread, Vec::new);
                    let push = open.remove(open.len() - 1 - beneath);
                    found.crossing_pushes.extend((beneath > 0).then_some(push));
                }
                Event::Range(range) | Event::Allocation(range) => found.starts.push(Start {
                    time: range.began,
                    id,
                    thread: Arc::clone(thread),
                    annotation: range.annotation.keep(),
                    is_allocation: matches!(event, Event::Allocation(_)),
                }),
                _ => {}
            }
        });
        found.starts.sort_by_key(|start| start.time);
        found.starts.reverse();
        found
    }
}
