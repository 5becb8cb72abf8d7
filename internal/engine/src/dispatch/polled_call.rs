//! The start/end range that the recorder gets for each call of a `per_poll` function.

use super::extras::Extras;
use super::receivers::Receivers;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_core::thread::{self, ThreadState};
use std::sync::Arc;

/// One call of a `per_poll` function, from its first poll until this is dropped.
///
/// It never waits for the device, since with `sync` each poll has already done so.
pub struct PolledCall {
    receivers: &'static Receivers,
    /// What the receiver returned at the start.
    token: u64,
    /// The late fields that the call shares with its polls and its handle.
    extras: Option<Arc<Extras>>,
}

impl PolledCall {
    /// Starts the range, if a back end records such calls. The thread must be inside the library.
    pub fn start(
        receivers: &'static Receivers,
        thread: &ThreadState,
        values: Values<'_>,
        extras: Option<&Arc<Extras>>,
    ) -> Option<Self> {
        let receiver = receivers.for_polled_calls?;
        receivers.label.set_polled();
        Some(Self {
            receivers,
            token: receiver.start(thread, values),
            extras: extras.cloned(),
        })
    }
}

impl Drop for PolledCall {
    fn drop(&mut self) {
        // In a forked child the token belongs to the parent's recording.
        let is_from_this_process = self.receivers.generation == fork_generation();
        let receiver = self.receivers.for_polled_calls;
        with_runtime_reentrant(|_| {
            let (thread, extras) = (thread::current(), self.extras.take());
            let Some(receiver) = receiver.filter(|_| is_from_this_process) else {
                return;
            };
            Extras::with_late_fields(extras.as_deref(), |late| match late {
                Some(late) => receiver.end_with(&thread, self.token, late),
                None => receiver.end(&thread, self.token),
            });
        });
    }
}
