//! Ranges of futures: those that start later than their arguments are evaluated, and those of
//! `per_poll`.

use crate::dispatch::range::OpenRange;
use crate::plain_api::event_builder::EventBuilder;
use crate::plain_api::pushes::Pushed;
use crate::start_up::may_be_active;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::task::{Context, Poll};

/// A range whose arguments have been evaluated, but which has not started yet.
pub struct Pending(pub(crate) EventBuilder);

/// What a future hands to its [`PerPoll`] wrapper: the event to push at each poll, and the open
/// range of the first poll.
type FirstPoll = ManuallyDrop<Option<(EventBuilder, Pushed)>>;

thread_local! {
    // The arguments may borrow from the future, so the future evaluates them in its first poll. It
    // cannot reach its wrapper from there, and uses this slot instead. The slot is empty outside a
    // poll, so it needs no destructor.
    static FIRST_POLL: Cell<FirstPoll> = const { Cell::new(ManuallyDrop::new(None)) };
}

impl Pending {
    #[inline]
    pub fn start(self) -> OpenRange {
        self.0.start()
    }

    /// Like [`Self::begin_polls`], and returns the handle for `record!`.
    #[inline]
    pub fn begin_polls_with_handle(mut self) -> OpenRange {
        let handle = self.0.handle();
        self.begin_polls();
        handle
    }

    /// Starts the range of the call and pushes that of the first poll. This is the first statement
    /// of the future inside a `PerPoll`.
    #[inline]
    pub fn begin_polls(self) {
        #[cold]
        fn begin(mut builder: EventBuilder) {
            let pushed = builder.begin_polled_call();
            FIRST_POLL.set(ManuallyDrop::new(Some((builder, pushed))));
        }
        if self.0.exists() {
            begin(self.0);
        }
    }
}

/// The range around one poll. Dropping it pops the range, also if the poll panics.
struct PollGuard<'a> {
    builder: &'a mut EventBuilder,
    poll: PollKind,
    /// Whether the future will be polled again. If not, the drop also ends the range of the call.
    is_pending: bool,
}

enum PollKind {
    /// The future pushes the range itself, and leaves it in [`FIRST_POLL`]. This holds what was there
    /// before, which belongs to an outer future that is in its first poll too.
    First(FirstPoll),
    Later(Pushed),
}

impl<'a> PollGuard<'a> {
    #[cold]
    fn begin(builder: &'a mut EventBuilder, is_first: bool) -> Self {
        let poll = if is_first {
            PollKind::First(FIRST_POLL.take())
        } else {
            PollKind::Later(builder.scope())
        };
        Self {
            builder,
            poll,
            is_pending: false,
        }
    }
}

impl Drop for PollGuard<'_> {
    #[cold]
    fn drop(&mut self) {
        match &mut self.poll {
            PollKind::First(outer) => {
                let begun = FIRST_POLL.replace(std::mem::take(outer));
                if let Some((builder, pushed)) = ManuallyDrop::into_inner(begun) {
                    drop(pushed);
                    *self.builder = builder;
                }
            }
            PollKind::Later(pushed) => drop(std::mem::take(pushed)),
        }
        if !self.is_pending {
            *self.builder = EventBuilder::default();
        }
    }
}

pin_project_lite::pin_project! {
    /// A future with a push/pop range around each poll.
    ///
    /// It holds the future directly, since each level of types counts toward rustc's recursion limit.
    pub struct PerPoll<F, T> {
        builder: EventBuilder,
        has_begun: bool,
        output: OutputType<T>,
        #[pin]
        future: F,
    }
}

#[inline(always)]
pub fn per_poll<F: Future<Output = T>, T>(future: F) -> PerPoll<F, T> {
    PerPoll {
        builder: EventBuilder::default(),
        has_begun: false,
        output: OutputType::new(),
        future,
    }
}

impl<F: Future<Output = T>, T> Future for PerPoll<F, T> {
    type Output = T;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let this = self.project();
        let is_first = !std::mem::replace(this.has_begun, true);
        let is_wanted = this.builder.exists() || is_first && may_be_active();
        let mut guard = is_wanted.then(|| PollGuard::begin(this.builder, is_first));
        let outcome = this.future.poll(context);
        if let Some(guard) = &mut guard {
            guard.is_pending = outcome.is_pending();
        }
        outcome
    }
}

/// Carries a future's output type, which may be unnameable, into an inner future.
pub struct OutputType<T>(PhantomData<fn() -> T>);

#[allow(clippy::new_without_default, reason = "only expansions make one")]
impl<T> OutputType<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(PhantomData)
    }

    /// Pretends to return the output, for type inference. Expansions call it only under `if false`.
    #[inline(always)]
    pub fn value(self) -> T {
        unreachable!()
    }

    /// Pretends to return the future, for type inference. Expansions call it only under `if false`.
    #[inline(always)]
    pub fn future<F>(self) -> PerPoll<F, T> {
        unreachable!()
    }
}

impl<T> Copy for OutputType<T> {}

impl<T> Clone for OutputType<T> {
    fn clone(&self) -> Self {
        *self
    }
}
