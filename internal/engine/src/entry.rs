//! The way into the library for all that is not a call site in its stride.

use crate::start_up;
use gpu_annotate_core::backends::runtime::{Runtime, attend_from_anywhere};
use gpu_annotate_core::events::text::CleanString;
use gpu_annotate_core::events::user_text::format_text;
use gpu_annotate_core::thread::ReentryGuard;
use std::cell::Cell;
use std::fmt::Arguments;

/// Runs `work` inside the library, if someone listens and the thread is not in there already.
#[inline]
pub fn attend<R>(work: impl FnOnce(&'static Runtime) -> R) -> Option<R> {
    let inside = ReentryGuard::enter();
    if !inside.is_outermost() {
        return None;
    }
    let runtime = start_up::runtime()?;
    runtime.admit_this_thread().then(|| work(runtime))
}

/// Runs `work`, which allocates. `None` if an allocator asks during that, as there would be no end.
pub fn answering<R>(work: impl FnOnce() -> Option<R>) -> Option<R> {
    thread_local!(static IS_ANSWERING: Cell<bool> = const { Cell::new(false) });
    if IS_ANSWERING.replace(true) {
        return None;
    }
    let answer = work();
    IS_ANSWERING.set(false);
    answer
}

/// For a question, which a sink or an allocator may ask too.
pub fn attend_to_question<R>(work: impl FnOnce(&'static Runtime) -> R) -> Option<R> {
    answering(|| attend_from_anywhere(work))
}

/// Runs `work` inside the library with the user's text.
pub fn attend_with_text<R>(
    text: Arguments<'_>,
    work: impl FnOnce(&'static Runtime, CleanString) -> R,
) -> Option<R> {
    let text = format_text(text)?;
    attend(|runtime| work(runtime, text))
}
