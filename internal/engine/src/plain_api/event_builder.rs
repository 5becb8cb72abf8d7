//! Events that are evaluated now and sent later, possibly many times.

use crate::arguments::args::Args;
use crate::arguments::buffer::{ArgBuffer, Pool};
use crate::dispatch::extras::{Ending, Extras};
use crate::dispatch::hold::Hold;
use crate::dispatch::polled_call::PolledCall;
use crate::dispatch::range::OpenRange;
use crate::dispatch::receivers::{Receivers, is_shown};
use crate::entry::with_runtime;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::events::values::Role;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::thread::{self, ReentryGuard, ThreadState};
use gpu_annotate_sys::os::ErrorSlot;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::value::Value;
use std::fmt::Arguments;

/// An event with its evaluated arguments. It is empty if no back end is attached.
#[derive(Default)]
pub struct EventBuilder(Option<Box<ArgBuffer>>);

impl EventBuilder {
    pub(crate) fn of_label(label: &'static Label) -> Self {
        if thread::is_inside() {
            return Self(None);
        }
        let mut buffer = Pool::of_this_thread().take();
        buffer.label = Some(label);
        buffer.level = label.constants.level;
        buffer.sync = label.constants.sync;
        Self(Some(buffer))
    }

    pub fn named(name: Arguments<'_>) -> Self {
        if thread::is_inside() {
            return Self(None);
        }
        Self::evaluate(Label::unnamed(), &mut |args| {
            args.add_text(Role::Name, name)
        })
    }

    pub(crate) fn evaluate(label: &'static Label, arguments: &mut dyn FnMut(&mut Args)) -> Self {
        let mut builder = Self::of_label(label);
        builder.edit(|args| Pool::of_this_thread().evaluate(args, arguments));
        builder
    }

    #[inline]
    pub(crate) fn exists(&self) -> bool {
        self.0.is_some()
    }

    /// Lets `change` add arguments. `errno` is restored afterwards, since `change` runs the user's
    /// code.
    #[inline]
    pub fn edit(&mut self, change: impl FnOnce(&mut Args)) {
        if let Some(buffer) = &mut self.0 {
            let errno = ErrorSlot::of_this_thread();
            let code = errno.get();
            change(&mut buffer.args);
            errno.set(code);
        }
    }

    #[inline]
    pub(crate) fn move_to(&mut self, hold: &Hold) {
        if let Some(buffer) = &mut self.0 {
            buffer.label = buffer.label.map(|label| label.in_domain(hold.domain()));
            buffer.hold = Some(hold.clone());
        }
    }

    #[inline]
    pub fn set_level(&mut self, level: Level) {
        if let Some(buffer) = &mut self.0 {
            buffer.level = level;
            buffer.args.0.add(Role::Level, Value::U64(level as u64));
        }
    }

    #[inline]
    pub fn set_sync(&mut self) {
        if let Some(buffer) = &mut self.0 {
            buffer.sync = true;
        }
    }

    /// Runs `work` inside the library, if the event passes the filter.
    #[inline]
    pub(crate) fn if_shown<R>(
        &self,
        work: impl FnOnce(&Runtime, &'static Label, &ArgBuffer) -> R,
    ) -> Option<R> {
        let buffer = self.0.as_deref()?;
        let label = buffer.label?;
        with_runtime(|runtime| {
            passes(runtime, label, buffer).then(|| work(runtime, label, buffer))
        })?
    }

    /// Runs `send` inside the library with the event's receivers, if the event passes the filter
    /// and is wanted now.
    #[inline]
    pub(crate) fn send<R>(
        &self,
        send: impl FnOnce(&'static Receivers, &ThreadState, &ArgBuffer) -> R,
    ) -> Option<R> {
        if !self.exists() || RecordingState::of_sites() != RecordingState::Recording {
            return None;
        }
        self.if_shown(|runtime, label, buffer| {
            thread::with(|thread| send(Receivers::of(runtime, label), thread, buffer))
        })
    }

    #[inline]
    pub fn mark(&self) {
        self.send(|receivers, thread, buffer| receivers.mark(thread, buffer.values()));
    }

    #[inline]
    pub fn start(&self) -> OpenRange {
        let range = self.send(|receivers, thread, buffer| {
            OpenRange::start(receivers, thread, buffer.values(), buffer.sync)
        });
        range.unwrap_or_default()
    }

    /// Keeps the range of a `per_poll` function's call open until this builder is dropped.
    pub(crate) fn keep_polled_call(&mut self, call: Option<PolledCall>) {
        if let Some(buffer) = &mut self.0 {
            buffer.polled_call = call;
        }
    }

    /// Returns a handle for `record!`. Its fields are sent with the pop of each range that this
    /// builder pushes from now on.
    #[inline]
    pub fn handle(&mut self) -> OpenRange {
        #[inline(never)]
        fn share(buffer: &mut ArgBuffer) -> Option<OpenRange> {
            let label = buffer.label?;
            with_runtime(|runtime| {
                let extras = buffer.extras.insert(Extras::new(Ending::Nothing));
                OpenRange::handle(Receivers::of(runtime, label), extras.clone())
            })
        }
        self.0.as_deref_mut().and_then(share).unwrap_or_default()
    }

    /// Adds this event's keyed fields to an open range, as late fields.
    pub fn record_on(&self, range: &OpenRange) {
        let inside = ReentryGuard::enter();
        if let Some(buffer) = self.0.as_ref().filter(|_| inside.is_outermost()) {
            range.record(buffer.values());
        }
    }
}

/// Returns whether the event passes the filter. An event from a call site has already done so.
fn passes(runtime: &Runtime, label: &'static Label, buffer: &ArgBuffer) -> bool {
    label.constants.location.is_some() || {
        let name = Evaluated::without_stream(label, buffer.values()).name();
        is_shown(runtime, label, name.as_str(), buffer.level)
    }
}

impl Drop for EventBuilder {
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn give_back(mut buffer: Box<ArgBuffer>) {
            buffer.polled_call = None;
            buffer.hold = None;
            if let Some(extras) = buffer.extras.take() {
                // Freeing calls the allocator, which may annotate.
                let _inside = ReentryGuard::enter();
                drop(extras);
            }
            Pool::of_this_thread().give_back(buffer);
        }
        if let Some(buffer) = self.0.take() {
            give_back(buffer);
        }
    }
}
