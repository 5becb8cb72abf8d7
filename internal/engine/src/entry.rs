//! Entering the library, for all but a call site that knows its receivers already.

use crate::start_up;
use gpu_annotate_core::backends::runtime::{Runtime, with_runtime_reentrant};
use gpu_annotate_core::events::text::CleanString;
use gpu_annotate_core::events::user_text::format_text;
use gpu_annotate_core::thread::ReentryGuard;
use std::cell::Cell;
use std::fmt::Arguments;

/// Runs `work` inside the library, if someone listens and the thread is not in there already.
#[inline]
pub fn with_runtime<R>(work: impl FnOnce(&'static Runtime) -> R) -> Option<R> {
    let inside = ReentryGuard::enter();
    if !inside.is_outermost() {
        return None;
    }
    let runtime = start_up::runtime()?;
    runtime.admit_this_thread().then(|| work(runtime))
}

/// Runs `work`, which allocates. `None` if an allocator asks during that, as there would be no end.
pub fn unless_nested<R>(work: impl FnOnce() -> Option<R>) -> Option<R> {
    thread_local!(static IS_RUNNING: Cell<bool> = const { Cell::new(false) });
    if IS_RUNNING.replace(true) {
        return None;
    }
    let answer = work();
    IS_RUNNING.set(false);
    answer
}

/// For a question, which a sink or an allocator may ask too.
pub fn query_runtime<R>(work: impl FnOnce(&'static Runtime) -> R) -> Option<R> {
    unless_nested(|| with_runtime_reentrant(work))
}

/// Runs `work` inside the library with the user's text.
pub fn with_runtime_and_text<R>(
    text: Arguments<'_>,
    work: impl FnOnce(&'static Runtime, CleanString) -> R,
) -> Option<R> {
    let text = format_text(text)?;
    with_runtime(|runtime| work(runtime, text))
}
