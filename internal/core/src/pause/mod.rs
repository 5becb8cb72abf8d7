//! Pauses and standby: whether events are wanted now, and which open pushes were left out.
//!
//! A pop must reach a back end only if its push did. A push can be left out in two places:
//!
//! - The call site skips it, and its thread counts that in [`SkippedPushes`](crate::thread::SkippedPushes).
//! - It reaches a paused back end, which notes that in [`HeardPushes`].

mod heard;
mod state;

pub use heard::HeardPushes;
pub use state::{
    Follower, RecordingState, follow, is_paused, keep_sites_sending, let_sites_skip,
    note_nothing_open, notify_followers, set_paused, set_standby, sites_may_skip,
};
