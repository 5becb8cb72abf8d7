//! Start/end ranges, and the handles of push/pop ranges.

use super::device_sync::{self, Wait};
use super::extras::{Ending, Extras};
use super::hold;
use super::receivers::Receivers;
use crate::backends;
use crate::entry::with_runtime;
use crate::start_up::may_be_active;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_core::id::unique_id;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::thread::{self, ReentryGuard, ThreadState};
use std::iter::once;
use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};

/// A start/end range or a handle, which ends when it is dropped. It is empty if nothing was sent.
#[derive(Default)]
pub struct OpenRange(Option<SentRange>);

/// A range that was sent. It holds a reference to its label's domain.
struct SentRange {
    receivers: &'static Receivers,
    /// The token that the first receiver returned at the start.
    token: u64,
    rare: RareParts,
}

/// The parts that most ranges do not use. They are separate so that the other fields can be passed
/// in registers.
#[derive(Default)]
struct RareParts {
    /// The tokens of the second and later receivers.
    tokens: [u64; backends::COUNT.saturating_sub(1)],
    /// The function `end` frees the extras. A destructor here would keep even an idle range out of
    /// the registers.
    extras: ManuallyDrop<OnceLock<Arc<Extras>>>,
}

/// The ranges that `into_id` has turned into ids.
static BY_ID: Lock<Map<u64, OpenRange>> = Lock::new(map::empty());

impl OpenRange {
    pub const NONE: Self = Self(None);

    /// Starts a range. The thread must be inside the library. `sync` is the event's own option,
    /// which adds to the label's.
    #[inline(always)]
    pub(crate) fn start(
        receivers: &'static Receivers,
        thread: &ThreadState,
        values: Values<'_>,
        sync: bool,
    ) -> Self {
        receivers.label.domain.hold();
        match receivers.only {
            Some(receiver) if !sync => Self(Some(SentRange {
                receivers,
                token: receiver.start(thread, values),
                rare: RareParts::default(),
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
        let (mut token, mut rare) = (0, RareParts::default());
        for (token, receiver) in once(&mut token).chain(&mut rare.tokens).zip(&receivers.all) {
            *token = receiver.start(thread, values);
        }
        if sync || receivers.label.constants.sync {
            let stream = Evaluated::new(receivers.label, thread, values).stream;
            *rare.extras = Extras::new(Ending::WaitAndEnd(stream)).into();
        }
        Self(Some(SentRange {
            receivers,
            token,
            rare,
        }))
    }

    /// Creates a handle that sends no start. Its `extras` say what happens when it is dropped.
    pub(crate) fn handle(receivers: &'static Receivers, extras: Arc<Extras>) -> Self {
        receivers.label.domain.hold();
        let rare = RareParts {
            extras: ManuallyDrop::new(extras.into()),
            ..RareParts::default()
        };
        Self(Some(SentRange {
            receivers,
            token: 0,
            rare,
        }))
    }

    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.0.is_some()
    }

    /// Returns the range's label, or `None` if the range is empty or was inherited through a fork.
    #[inline]
    pub(crate) fn label(&self) -> Option<&'static Label> {
        let receivers = self.0.as_ref()?.receivers;
        (receivers.generation == fork_generation()).then_some(receivers.label)
    }

    /// Adds late fields to the range. The thread must be inside the library.
    pub(crate) fn record(&self, fields: Values<'_>) {
        if let Some(sent) = self.0.as_ref().filter(|_| self.label().is_some()) {
            let extras = sent.rare.extras.get_or_init(|| Extras::new(Ending::End));
            extras.record(fields);
        }
    }

    #[inline]
    pub fn into_id(self) -> u64 {
        if self.0.is_none() {
            return 0;
        }
        let id = unique_id();
        BY_ID.try_with(|by_id| by_id.insert(id, self));
        id
    }

    #[inline]
    pub fn from_id(id: u64) -> Self {
        if id == 0 || !may_be_active() {
            return Self::NONE;
        }
        let by_id = BY_ID.try_with(|by_id| by_id.remove(&id));
        by_id.flatten().unwrap_or_default()
    }
}

impl Drop for SentRange {
    #[inline]
    fn drop(&mut self) {
        end(
            self.receivers,
            self.token,
            &mut std::mem::take(&mut self.rare),
        );
    }
}

#[cold]
#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
extern "C" fn end(receivers: &'static Receivers, token: u64, rare: &mut RareParts) {
    let thread = thread::current();
    let is_plain = thread.is_ready_in(receivers.generation) && rare.extras.get().is_none();
    match receivers.only {
        Some(receiver) if is_plain => thread.inside(|| receiver.end(&thread, token)),
        _ => wait_and_end_each(receivers, token, rare),
    }
    hold::release(receivers.label.domain);
}

#[inline(never)]
fn wait_and_end_each(receivers: &Receivers, token: u64, rare: &mut RareParts) {
    let extras = rare.extras.take();
    let thread = thread::current();
    let end_each = |late: Option<Values<'_>>| {
        for (token, receiver) in once(&token).chain(&rare.tokens).zip(&receivers.all) {
            match late {
                None => receiver.end(&thread, *token),
                Some(late) => receiver.end_with(&thread, *token, late),
            }
        }
    };
    let ending = extras.as_ref().map_or(Ending::End, |extras| extras.ending);
    if thread.is_ready_in(receivers.generation) && extras.is_none() {
        return thread.inside(|| end_each(None));
    }
    // In a forked child the tokens are meaningless, or identify another range.
    let is_ours = receivers.generation == fork_generation();
    Extras::with_late_fields(extras.as_deref(), |late| match ending {
        Ending::End | Ending::WaitAndEnd(_) if is_ours => with_runtime_reentrant(|runtime| {
            if let Ending::WaitAndEnd(stream) = ending {
                device_sync::wait(runtime, receivers.label.domain, Wait::AnyContext, stream);
            }
            end_each(late);
        }),
        Ending::Pop => with_runtime(|runtime| {
            Receivers::of(runtime, receivers.label).wait_and_pop(&thread, false, late);
        }),
        _ => None,
    });
    // Freeing calls the allocator, which may annotate.
    let _inside = ReentryGuard::enter();
    drop(extras);
}
