//! The two ends of an event stream.

use super::event::Event;
use super::process_info::ProcessInfo;
use super::thread::Thread;
use std::path::Path;
use std::sync::Arc;

/// One process's events.
///
/// On each thread, pushes, pops, marks, launches, waits and pauses never go back in time, and
/// every push gets its pop. Threads take turns in any order.
pub trait Source: Send + Sync {
    /// The file that the process was read from.
    fn path(&self) -> &Path;

    /// What is known of the process before any event has been read.
    fn info(&self) -> &ProcessInfo;

    /// Emits all events, and returns the process's information, now including how it ended.
    fn replay(&self, to: &mut dyn Consumer) -> ProcessInfo;

    /// For a source that leaves out a warm-up: the source with all events, and the warm-up's end.
    /// The launch join needs the graph captures and the device work of the warm-up.
    fn with_warm_up(&self) -> Option<(&dyn Source, u64)> {
        None
    }
}

pub trait Consumer {
    /// Takes one event. `time` is in nanoseconds on the wall clock.
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>);
}

impl<F: FnMut(&Arc<Thread>, u64, &Event<'_>)> Consumer for F {
    fn event(&mut self, thread: &Arc<Thread>, time: u64, event: &Event<'_>) {
        self(thread, time, event);
    }
}
