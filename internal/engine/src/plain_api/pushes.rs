//! Push/pop ranges of the plain API. Each remembers whether it was sent, and to which receivers.

use super::event_builder::EventBuilder;
use crate::arguments::buffer::ArgBuffer;
use crate::dispatch::extras::Extras;
use crate::dispatch::hold::Hold;
use crate::dispatch::open_streams;
use crate::dispatch::polled_call::PolledCall;
use crate::dispatch::receivers::Receivers;
use crate::entry::with_runtime;
use crate::start_up::may_be_active;
use gpu_annotate_core::thread::cleanup::{ThreadData, at_thread_exit};
use gpu_annotate_core::thread::{self, ReentryGuard, ThreadState};
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// The guard of a push/pop range. Dropping it pops the range if the push was sent. It must be
/// dropped on the thread that pushed.
#[derive(Default)]
pub struct Pushed(#[allow(dead_code, reason = "kept for its drop")] Option<SentPush>);

struct SentPush {
    receivers: &'static Receivers,
    sync: bool,
    extras: Option<Arc<Extras>>,
    _domain: Hold,
}

impl SentPush {
    /// Sends the push. The thread must be inside the library.
    #[inline]
    fn new(receivers: &'static Receivers, thread: &ThreadState, buffer: &ArgBuffer) -> Self {
        receivers.push(thread, buffer.values());
        if buffer.sync && !receivers.waits {
            open_streams::remember(receivers.label, buffer.values());
        }
        Self {
            receivers,
            sync: buffer.sync,
            extras: buffer.extras.clone(),
            _domain: Hold::another(receivers.label.domain),
        }
    }
}

impl Drop for SentPush {
    #[inline(never)]
    fn drop(&mut self) {
        with_runtime(|runtime| {
            let receivers = Receivers::of(runtime, self.receivers.label);
            Extras::with_late_fields(self.extras.take().as_deref(), |late| {
                receivers.wait_and_pop(&thread::current(), self.sync, late);
            });
        });
    }
}

thread_local! {
    // The ranges opened by `push`. This has no destructor, so that it works in other thread-local
    // destructors.
    static STACK: RefCell<ManuallyDrop<Vec<Pushed>>> = const {
        RefCell::new(ManuallyDrop::new(Vec::new()))
    };
}

impl EventBuilder {
    #[inline]
    pub fn scope(&self) -> Pushed {
        Pushed(self.send(SentPush::new))
    }

    /// Starts the range for a whole call of a `per_poll` function, and pushes that of its first poll.
    pub(crate) fn begin_polled_call(&mut self) -> Pushed {
        let sent = self.send(|receivers, thread, buffer| {
            let call =
                PolledCall::start(receivers, thread, buffer.values(), buffer.extras.as_ref());
            (call, SentPush::new(receivers, thread, buffer))
        });
        let (call, push) = sent.unzip();
        self.keep_polled_call(call.flatten());
        Pushed(push)
    }

    #[inline]
    pub fn push(&self) {
        #[cold]
        fn push_now(builder: &EventBuilder) {
            let pushed = builder.scope();
            let inside = ReentryGuard::enter();
            if inside.is_outermost() && may_be_active() {
                STACK.with_borrow_mut(|stack| stack.push(pushed));
            }
        }
        if may_be_active() {
            push_now(self);
        }
    }
}

#[inline]
pub fn pop() {
    #[cold]
    fn take_latest() -> Option<Pushed> {
        let inside = ReentryGuard::enter();
        if !inside.is_outermost() {
            return None;
        }
        let latest = STACK.with_borrow_mut(|stack| stack.pop())?;
        if !at_thread_exit(ThreadData::Pushes, free_if_empty) {
            free_if_empty();
        }
        Some(latest)
    }
    if may_be_active() {
        drop(take_latest());
    }
}

/// Frees the stack at thread exit, unless ranges are open that a later destructor may still pop.
fn free_if_empty() {
    STACK.with_borrow_mut(|stack| {
        if stack.is_empty() {
            stack.shrink_to_fit();
        }
    });
}
