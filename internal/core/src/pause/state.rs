//! The process-wide recording state, which the recorder sets and call sites follow.

use crate::sync::slot::Slot;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, fence};

/// Whether events are being recorded at this moment.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordingState {
    Recording,
    /// Paused while ranges may still be open, so each pop must be matched with its push.
    Paused,
    /// Paused with no recorded push open, so every pop can be ignored.
    PausedOutsideRanges,
    /// No recording is running, and no recorded range is open.
    Standby,
}

static FLAGS: AtomicU8 = AtomicU8::new(0);
const STANDBY: u8 = 1;
const PAUSED: u8 = 2;
/// No thread has a recorded push open. Set only together with [`PAUSED`].
const NOTHING_OPEN: u8 = 4;

static SITES_MAY_SKIP: AtomicBool = AtomicBool::new(false);
/// Sites may skip, and nothing keeps them sending. See [`keep_sites_sending`].
static SITES_FOLLOW_RECORDER: AtomicBool = AtomicBool::new(false);

impl RecordingState {
    /// Returns the recorder's state.
    #[inline(always)]
    pub fn of_recorder() -> Self {
        match FLAGS.load(Relaxed) {
            0 => Self::Recording,
            flags if flags & STANDBY != 0 => Self::Standby,
            PAUSED => Self::Paused,
            _ => Self::PausedOutsideRanges,
        }
    }

    /// Returns the state that call sites act on. Other back ends want every event, so while one is
    /// attached this is always `Recording`.
    #[inline]
    pub fn of_sites() -> Self {
        if SITES_FOLLOW_RECORDER.load(Relaxed) {
            Self::of_recorder()
        } else {
            Self::Recording
        }
    }
}

/// Lets call sites skip events during a pause. Start-up calls it if the recorder is the only back
/// end.
pub fn let_sites_skip() {
    SITES_MAY_SKIP.store(true, Relaxed);
    SITES_FOLLOW_RECORDER.store(true, Relaxed);
}

/// Makes call sites send their events even in a pause, or ends that. The recorder needs the ranges of
/// a CUDA graph's capture, whose replays may come after the pause.
pub fn keep_sites_sending(is_kept: bool) {
    let follows = sites_may_skip() && !is_kept;
    if SITES_FOLLOW_RECORDER.swap(follows, Relaxed) != follows && is_paused() {
        // Pushes are sent meanwhile, so pops can no longer be ignored.
        FLAGS.fetch_and(!NOTHING_OPEN, Relaxed);
        notify_followers();
    }
}

#[inline]
pub fn sites_may_skip() -> bool {
    SITES_MAY_SKIP.load(Relaxed)
}

/// Returns whether the program has paused. A pause persists through standby and into a forked
/// child.
pub fn is_paused() -> bool {
    FLAGS.load(Relaxed) & PAUSED != 0
}

pub fn set_paused(is_paused: bool) {
    change(PAUSED | NOTHING_OPEN, if is_paused { PAUSED } else { 0 });
}

/// Notes that the current pause has found no push open on any thread.
pub fn note_nothing_open() {
    change(0, NOTHING_OPEN);
}

/// Enters or leaves standby. It is safe to call in a signal handler and just after a fork.
pub fn set_standby(is_standby: bool) {
    change(STANDBY, if is_standby { STANDBY } else { 0 });
}

fn change(clear: u8, set: u8) {
    let changed = |flags: u8| Some(flags & !clear | set).filter(|new| *new != flags);
    if FLAGS.fetch_update(Relaxed, Relaxed, changed).is_ok() {
        notify_followers();
    }
}

/// An observer of the recording state, such as a call site that caches it.
pub trait Follower: Sync {
    /// Called after the state changes, possibly in a signal handler or just after a fork.
    fn state_changed(&self);
}

/// A node in the linked list of followers, which can be walked without a lock.
struct Link {
    follower: &'static dyn Follower,
    earlier: Option<&'static Link>,
}

static LATEST: Slot<Link> = Slot::empty();

/// Registers a follower. If it reads the state after this call, it either sees the latest state or
/// is notified of the change. Only one thread at a time may call this.
pub fn follow(follower: &'static dyn Follower) {
    let earlier = LATEST.get();
    LATEST.set(Box::leak(Box::new(Link { follower, earlier })));
    fence(SeqCst);
}

pub fn notify_followers() {
    // Pairs with the fence in `follow`: a follower is either in the list, or sees the change itself.
    fence(SeqCst);
    for link in std::iter::successors(LATEST.get(), |link| link.earlier) {
        link.follower.state_changed();
    }
}
