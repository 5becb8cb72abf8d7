//! The queue through which the program's threads tell the reader of records about graphs.

use crate::records::loss::has_memory_to_spare;
use gpu_annotate_core::lock::Lock;

/// Events beyond this number are dropped. The queue gets that long only if nothing reads it.
const MAX_QUEUED: usize = 1 << 20;

/// Something that happened to a graph. Each `correlation` is the id of the call that caused it.
#[derive(Clone, Copy)]
pub enum Event {
    /// A capture has ended, so the thread that made it has records about its nodes.
    CaptureEnded,
    /// `node` runs what `source` does, in launches after this call.
    NodeCopied {
        node: u64,
        source: u64,
        correlation: u32,
    },
    /// A graph or an executable graph was destroyed.
    Destroyed { graph: u32 },
    /// This launch is timed whole, and the executable's previous one was traced by node.
    SwitchedToWhole { graph: u32, correlation: u32 },
    /// This launch asked for nodes again, and it is not yet known whether CUPTI gives them.
    NodesRequested {
        graph: u32,
        correlation: u32,
        time: u64,
    },
    /// A graph launch has failed or gone into a capture, so it gets no records.
    LaunchedNothing { correlation: u32 },
}

static QUEUE: Lock<Vec<Event>> = Lock::new(Vec::new());

/// Queues an event, unless memory is short.
pub fn send(event: Event) {
    QUEUE.try_with(|queue| {
        let has_room = queue.len() < queue.capacity()
            || queue.len() < MAX_QUEUED && has_memory_to_spare() && queue.try_reserve(1).is_ok();
        if has_room {
            queue.push(event);
        }
    });
}

/// Takes all queued events, oldest first.
pub fn take() -> Vec<Event> {
    QUEUE.with(std::mem::take)
}
