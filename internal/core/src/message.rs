//! Prints the library's messages on standard error, without ever blocking the program for long.

use crate::sync::wait::{self, Timeout};
use crate::thread::ReentryGuard;
use gpu_annotate_sys::os;
use gpu_annotate_types::readable::Escaped;
use std::fmt::Arguments;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Prints a message as one line prefixed with `gpu-annotate:`, escaping control characters.
pub fn say(message: Arguments<'_>) {
    const KEPT: usize = 1000;
    let _inside = ReentryGuard::enter();
    // A message ends with its cause and fix, so shorten a long one in the middle.
    let mut text: Vec<char> = message.to_string().chars().collect();
    if text.len() > 2 * KEPT {
        text.splice(KEPT..text.len() - KEPT, ['…']);
    }
    let text = String::from_iter(text);
    print(&format!("gpu-annotate: {}\n", Escaped(&text, usize::MAX)));
}

/// Prints text unchanged, without allocating. If the reader of standard error stalls, the rest is
/// dropped, and later calls no longer wait for it.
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

/// A flag that limits a message to being printed once.
#[derive(Default)]
pub struct MessageOnce(AtomicBool);

impl MessageOnce {
    pub const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    pub fn say(&self, message: Arguments<'_>) {
        if self.is_first() {
            say(message);
        }
    }

    /// Returns `true` on the first call only.
    pub fn is_first(&self) -> bool {
        !self.0.swap(true, Relaxed)
    }
}
