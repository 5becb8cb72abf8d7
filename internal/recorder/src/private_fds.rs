//! Reading `/proc` and `/sys` without one of the program's descriptors. Another of its threads might
//! expect that number, or close it and get it again.

use crate::os::{self, OwnThread};
use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_core::thread::LockSection;
use std::sync::{Arc, OnceLock};

/// Asks on a thread that has descriptors of its own, if there is any other thread to disturb.
pub fn ask(question: fn() -> bool) -> bool {
    // After `pthread_exit` this may be an exit handler, and a thread's end would call `exit` again.
    if !os::has_other_threads() || os::main_thread_has_exited() {
        return question();
    }
    let answer = Arc::new(OnceLock::new());
    let shared = answer.clone();
    let asking = OwnThread::spawn(move || {
        std::mem::forget(LockSection::enter());
        os::detach_descriptors();
        shared.get_or_init(question);
    });
    let Ok(thread) = asking else {
        return question();
    };
    let Some(answer) = wait::for_value(Timeout::BRIEF, || answer.get()) else {
        return question();
    };
    thread.join();
    *answer
}
