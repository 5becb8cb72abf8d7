//! Start/end ranges.

use super::device_sync::{self, Wait};
use super::hold;
use super::receivers::Receivers;
use crate::backends;
use crate::start_up::may_be_active;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_core::id::unique_id;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::sync::lock::Lock;
use gpu_annotate_core::thread::{self, ThreadState};
use std::iter::once;

/// Ends when it is dropped.
#[derive(Default)]
pub struct OpenRange(Option<Begun>);

/// It has a hold on its label's domain.
struct Begun {
    receivers: &'static Receivers,
    /// What the first receiver gave at the start.
    token: u64,
    rest: Rest,
}

/// What most ranges have no use for. Apart, so that the others can be handed on in registers.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Rest {
    /// Those of the other receivers.
    tokens: [u64; backends::COUNT.saturating_sub(1)],
    /// 0 or 1. An `Option` would keep its tag in a `bool`, and then be copied in small pieces.
    sync: u64,
}

/// Ranges that were turned into ids.
static PARKED: Lock<Map<u64, OpenRange>> = Lock::new(map::empty());

impl OpenRange {
    pub const NONE: Self = Self(None);

    /// For a thread that is inside the library. `sync` is for an event whose label does not say so.
    #[inline(always)]
    pub(crate) fn start(
        receivers: &'static Receivers,
        thread: &ThreadState,
        values: Values<'_>,
        sync: bool,
    ) -> Self {
        receivers.label.domain.hold();
        match receivers.only {
            Some(receiver) if !sync => Self(Some(Begun {
                receivers,
                token: receiver.start(thread, values),
                rest: Rest::default(),
            })),
            _ => Self::start_each(receivers, thread, values, sync),
        }
    }

    #[inline(never)]
    fn start_each(
        receivers: &'static Receivers,
        thread: &ThreadState,
        values: Values<'_>,
        sync: bool,
    ) -> Self {
        let (mut token, mut rest) = (0, Rest::default());
        for (token, receiver) in once(&mut token).chain(&mut rest.tokens).zip(&receivers.all) {
            *token = receiver.start(thread, values);
        }
        rest.sync = (sync || receivers.label.constants.sync).into();
        Self(Some(Begun {
            receivers,
            token,
            rest,
        }))
    }

    #[inline]
    pub fn into_id(self) -> u64 {
        if self.0.is_none() {
            return 0;
        }
        let id = unique_id();
        PARKED.try_with(|parked| parked.insert(id, self));
        id
    }

    #[inline]
    pub fn from_id(id: u64) -> Self {
        if id == 0 || !may_be_active() {
            return Self::NONE;
        }
        let parked = PARKED.try_with(|parked| parked.remove(&id));
        parked.flatten().unwrap_or_default()
    }
}

impl Drop for Begun {
    #[inline]
    fn drop(&mut self) {
        end(self.receivers, self.token, &{ self.rest });
    }
}

#[cold]
#[inline(never)]
extern "C" fn end(receivers: &'static Receivers, token: u64, rest: &Rest) {
    let thread = thread::current();
    match receivers.only {
        Some(receiver) if thread.is_ready_in(receivers.generation) && rest.sync == 0 => {
            thread.inside(|| receiver.end(&thread, token));
        }
        _ => wait_and_end_each(receivers, token, rest),
    }
    hold::release(receivers.label.domain);
}

#[inline(never)]
fn wait_and_end_each(receivers: &Receivers, token: u64, rest: &Rest) {
    let thread = thread::current();
    let end_each = || {
        for (token, receiver) in once(&token).chain(&rest.tokens).zip(&receivers.all) {
            receiver.end(&thread, *token);
        }
    };
    if thread.is_ready_in(receivers.generation) && rest.sync == 0 {
        return thread.inside(end_each);
    }
    // In a forked child the tokens mean nothing, or another range.
    if receivers.generation == fork_generation() {
        with_runtime_reentrant(|runtime| {
            if rest.sync != 0 {
                device_sync::wait(runtime, receivers.label.domain, Wait::AnyContext);
            }
            end_each();
        });
    }
}
