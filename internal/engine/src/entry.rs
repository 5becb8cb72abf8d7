//! Entry points into the library, for every caller except a call site that already knows its
//! receivers.
//!
//! A thread is "inside the library" while its reentry guard is set. Its annotations are then
//! ignored, and its `errno` is restored when it leaves.

use crate::start_up;
use gpu_annotate_core::backends::runtime::{Runtime, with_runtime_reentrant};
use gpu_annotate_core::events::user_text::format_text;
use gpu_annotate_core::text::CleanString;
use gpu_annotate_core::thread::ReentryGuard;
use std::cell::Cell;
use std::fmt::Arguments;

/// Runs `work` inside the library. Returns `None` if no back end is attached, or if the thread is
/// already inside.
#[inline]
pub fn with_runtime<R>(work: impl FnOnce(&'static Runtime) -> R) -> Option<R> {
    let inside = ReentryGuard::enter();
    if !inside.is_outermost() {
        return None;
    }
    let runtime = start_up::runtime()?;
    runtime.admit_this_thread().then(|| work(runtime))
}

/// Runs `work`, which may allocate. Returns `None` if an annotated allocator calls this again from
/// within `work`, since that would recurse forever.
pub fn unless_nested<R>(work: impl FnOnce() -> Option<R>) -> Option<R> {
    thread_local!(static IS_RUNNING: Cell<bool> = const { Cell::new(false) });
    if IS_RUNNING.replace(true) {
        return None;
    }
    let answer = work();
    IS_RUNNING.set(false);
    answer
}

/// Runs a read-only query of the runtime. Unlike [`with_runtime`], it also works when a sink or an
/// allocator calls it from inside the library.
pub fn query_runtime<R>(work: impl FnOnce(&'static Runtime) -> R) -> Option<R> {
    unless_nested(|| with_runtime_reentrant(work))
}

/// Formats the user's text outside the library, and then runs `work` with it inside.
pub fn with_runtime_and_text<R>(
    text: Arguments<'_>,
    work: impl FnOnce(&'static Runtime, CleanString) -> R,
) -> Option<R> {
    let text = format_text(text)?;
    with_runtime(|runtime| work(runtime, text))
}
