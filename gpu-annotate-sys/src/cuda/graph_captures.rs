//! The number of graph captures that are in progress in this process.
//!
//! Waiting for a context invalidates every capture on it, and the driver has no harmless call that
//! finds a capture on an unknown non-blocking stream. The CUDA recorder sees each capture begin and
//! end through CUPTI, and counts them here. Without that recorder the count stays at zero.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

static IN_PROGRESS: AtomicU32 = AtomicU32::new(0);

/// Counts a capture that is about to begin.
#[inline]
pub fn note_begun() {
    IN_PROGRESS.fetch_add(1, SeqCst);
}

/// Counts a capture that has ended or has failed to begin. The count never goes below zero, since a
/// capture may have begun before the recorder attached.
#[inline]
pub fn note_ended() {
    let _ = IN_PROGRESS.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
}

/// Returns whether any stream of the process is known to be capturing a graph.
#[inline]
pub fn any_in_progress() -> bool {
    IN_PROGRESS.load(SeqCst) > 0
}
