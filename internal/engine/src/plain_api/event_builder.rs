//! An event that is evaluated now and sent later, perhaps many times.

use crate::arguments::args::Args;
use crate::arguments::buffer::{Pool, Sheet};
use crate::dispatch::hold::Hold;
use crate::dispatch::range::OpenRange;
use crate::dispatch::receivers::{Route, is_shown};
use crate::entry::attend;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::events::values::Role;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::thread::{self, ThreadState};
use gpu_annotate_sys::os::ErrorSlot;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::value::Value;
use std::fmt::Arguments;

/// Empty if nobody listens.
#[derive(Default)]
pub struct Draft(Option<Box<Sheet>>);

impl Draft {
    pub(crate) fn of_label(label: &'static Label) -> Self {
        if thread::is_inside() {
            return Self(None);
        }
        let mut sheet = Pool::of_this_thread().take();
        sheet.label = Some(label);
        sheet.level = label.constants.level;
        sheet.sync = label.constants.sync;
        Self(Some(sheet))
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
        let mut draft = Self::of_label(label);
        draft.edit(|args| Pool::of_this_thread().evaluate(args, arguments));
        draft
    }

    #[inline]
    pub(crate) fn exists(&self) -> bool {
        self.0.is_some()
    }

    /// The user's code in `change` cannot change `errno`.
    #[inline]
    pub fn edit(&mut self, change: impl FnOnce(&mut Args)) {
        if let Some(sheet) = &mut self.0 {
            let errno = ErrorSlot::of_this_thread();
            let code = errno.get();
            change(&mut sheet.args);
            errno.set(code);
        }
    }

    #[inline]
    pub(crate) fn move_to(&mut self, hold: &Hold) {
        if let Some(sheet) = &mut self.0 {
            sheet.label = sheet.label.map(|label| label.in_domain(hold.domain()));
            sheet.hold = Some(hold.clone());
        }
    }

    #[inline]
    pub fn set_level(&mut self, level: Level) {
        if let Some(sheet) = &mut self.0 {
            sheet.level = level;
            sheet.args.0.add(Role::Level, Value::U64(level as u64));
        }
    }

    #[inline]
    pub fn set_sync(&mut self) {
        if let Some(sheet) = &mut self.0 {
            sheet.sync = true;
        }
    }

    /// Runs `work` inside the library, if the event passes the filter.
    #[inline]
    pub(crate) fn if_shown<R>(
        &self,
        work: impl FnOnce(&Runtime, &'static Label, &Sheet) -> R,
    ) -> Option<R> {
        let sheet = self.0.as_deref()?;
        let label = sheet.label?;
        attend(|runtime| passes(runtime, label, sheet).then(|| work(runtime, label, sheet)))?
    }

    /// The same with its route, and only while events are wanted.
    #[inline]
    pub(crate) fn send<R>(
        &self,
        send: impl FnOnce(&'static Route, &ThreadState, &Sheet) -> R,
    ) -> Option<R> {
        if !self.exists() || RecordingState::of_sites() != RecordingState::Recording {
            return None;
        }
        self.if_shown(|runtime, label, sheet| {
            thread::with(|thread| send(Route::of(runtime, label), thread, sheet))
        })
    }

    #[inline]
    pub fn mark(&self) {
        self.send(|route, thread, sheet| route.mark(thread, sheet.values()));
    }

    #[inline]
    pub fn start(&self) -> OpenRange {
        let range = self.send(|route, thread, sheet| {
            OpenRange::start(route, thread, sheet.values(), sheet.sync)
        });
        range.unwrap_or_default()
    }
}

/// An event of a call site has passed the filter already.
fn passes(runtime: &Runtime, label: &'static Label, sheet: &Sheet) -> bool {
    label.constants.location.is_some() || {
        let name = Evaluated::without_stream(label, sheet.values()).name();
        is_shown(runtime, label, name.as_str(), sheet.level)
    }
}

impl Drop for Draft {
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn give_back(mut sheet: Box<Sheet>) {
            sheet.hold = None;
            Pool::of_this_thread().give_back(sheet);
        }
        if let Some(sheet) = self.0.take() {
            give_back(sheet);
        }
    }
}
