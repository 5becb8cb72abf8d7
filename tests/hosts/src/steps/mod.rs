//! The steps of a script, in one file for each kind. Each file's `run` returns whether it knew the
//! step.

mod annotations;
mod calls;
mod captures;
mod descriptors;
mod hooks;
mod limits;
mod plugin;
mod process;
mod signals;
mod threads;

pub use hooks::HookedAllocator;
pub use process::main_thread_must_exit;

use crate::report::note;
use crate::script::{Script, Step};
use crate::system::{errno, set_errno};

/// Runs the steps in order.
pub fn run(script: Script) {
    for step in script {
        let is_known = run_keeping_errno(step)
            || threads::run(step)
            || hooks::run(step)
            || descriptors::run(step)
            || process::run(step)
            || signals::run(step)
            || limits::run(step)
            || plugin::run(step);
        assert!(is_known, "no step `{step}`");
    }
}

/// Runs a step that calls the library, and reports if that changed `errno`.
fn run_keeping_errno(step: &'static Step) -> bool {
    let before = errno();
    set_errno(libc::EDOM);
    let is_known = annotations::run(step) || calls::run(step) || captures::run(step);
    // Inside a callback, the enclosing call of the library restores `errno` later.
    if errno() != libc::EDOM && !hooks::is_in_callback() {
        note(format_args!("`{}` set errno to {}", step.word, errno()));
    }
    set_errno(before);
    is_known
}

/// Runs a body and restores `errno` afterwards, so that any change to it must be the library's.
fn run_inside(body: Script) {
    let before = errno();
    run(body);
    set_errno(before);
}
