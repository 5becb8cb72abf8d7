//! The functions that pass an event to its label's receivers. The thread must be inside the
//! library.

use super::device_sync::{self, Wait};
use super::open_streams;
use super::receivers::Receivers;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::thread::ThreadState;
use gpu_annotate_types::value::Value;

impl Receivers {
    #[inline(always)]
    pub fn mark(&self, thread: &ThreadState, values: Values<'_>) {
        for receiver in &self.all {
            receiver.mark(thread, values);
        }
    }

    #[inline(always)]
    pub fn push(&self, thread: &ThreadState, values: Values<'_>) {
        if let Some(only) = self.only {
            return only.push(thread, values);
        }
        if self.waits {
            open_streams::remember(self.label, values);
        }
        for receiver in &self.all {
            receiver.push(thread, values);
        }
    }

    #[inline(always)]
    pub fn sample(&self, thread: &ThreadState, value: &Value<'static>) {
        if let Some(only) = self.only {
            return only.sample(thread, value);
        }
        for receiver in &self.all {
            receiver.sample(thread, value);
        }
    }

    #[inline(always)]
    pub fn pop(&self, thread: &ThreadState) {
        if self.waits {
            self.wait(false);
        }
        self.pop_now(thread);
    }

    /// Pops a range that may have late fields. `sync` is the event's own option, which adds to the
    /// label's.
    pub fn wait_and_pop(&self, thread: &ThreadState, sync: bool, late: Option<Values<'_>>) {
        if sync || self.waits {
            self.wait(sync);
        }
        let Some(late) = late else {
            return self.pop_now(thread);
        };
        for receiver in &self.all {
            receiver.pop_with(thread, late);
        }
    }

    #[inline(always)]
    fn pop_now(&self, thread: &ThreadState) {
        for receiver in &self.all {
            receiver.pop(thread);
        }
    }

    /// Waits for the device before a pop. `sync` is the event's own option. If neither the event nor
    /// its label has that option, the wait comes from `GPU_ANNOTATE_SYNC`.
    #[cold]
    fn wait(&self, sync: bool) {
        let wait = if sync || self.label.constants.sync {
            Wait::AnyContext
        } else {
            Wait::OwnContext
        };
        let stream = open_streams::take(self.label);
        if let Some(runtime) = Runtime::started() {
            device_sync::wait(runtime, self.label.domain, wait, stream);
        }
    }
}
