//! Per-thread state, and its clean-up at thread exit.

pub mod cleanup;
pub mod local;
mod skipped;
mod state;

pub use skipped::SkippedPushes;
pub use state::{
    LockSection, NO_GENERATION, ReentryGuard, ThreadState, current, holds_lock, is_inside, with,
};
