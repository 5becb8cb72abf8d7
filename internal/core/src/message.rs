//! What the library says on standard error.

use crate::sync::wait::{self, Timeout};
use crate::thread::ReentryGuard;
use gpu_annotate_sys::os;
use gpu_annotate_types::readable::Escaped;
use std::fmt::Arguments;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Prints one line: a wrong setting, a loss of data, or something that was asked for.
pub fn say(message: Arguments<'_>) {
    const KEPT: usize = 1000;
    let _inside = ReentryGuard::enter();
    // A message ends in its cause and fix, so a long one loses its middle.
    let mut text: Vec<char> = message.to_string().chars().collect();
    if text.len() > 2 * KEPT {
        text.splice(KEPT..text.len() - KEPT, ['…']);
    }
    let text = String::from_iter(text);
    print(&format!("gpu-annotate: {}\n", Escaped(&text, usize::MAX)));
}

/// Prints text as it is, without allocating. What a stalled reader does not take is left out.
pub fn print(text: &str) {
    static HAS_STALLED: AtomicBool = AtomicBool::new(false);
    let _inside = ReentryGuard::enter();
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let write = || match os::write_stderr(rest) {
            Some(0) if !HAS_STALLED.load(Relaxed) => None,
            outcome => Some(outcome),
        };
        match wait::for_value(Timeout::READER, write) {
            Some(Some(written @ 1..)) => rest = &rest[written..],
            Some(_) => return,
            None => return HAS_STALLED.store(true, Relaxed),
        }
        wait::note_progress();
    }
}

/// Lets a message be said one time only.
#[derive(Default)]
pub struct SaidOnce(AtomicBool);

impl SaidOnce {
    pub const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    pub fn say(&self, message: Arguments<'_>) {
        if self.is_first() {
            say(message);
        }
    }

    pub fn is_first(&self) -> bool {
        !self.0.swap(true, Relaxed)
    }
}
