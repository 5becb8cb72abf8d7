//! The process's state, which the recorder sets and call sites follow.

use crate::sync::slot::Slot;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, fence};

/// Whether events are wanted just now.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordingState {
    Recording,
    /// Ranges that are open go on, so pops must still be told apart.
    Paused,
    /// Paused, and no push that is shown is open, so no pop can be mistaken for its end.
    PausedOutsideRanges,
    /// Nothing is being recorded, and nothing that was is open.
    Standby,
}

static FLAGS: AtomicU8 = AtomicU8::new(0);
const STANDBY: u8 = 1;
const PAUSED: u8 = 2;
/// Set only beside [`PAUSED`].
const NOTHING_OPEN: u8 = 4;

static SITES_MAY_SKIP: AtomicBool = AtomicBool::new(false);

impl RecordingState {
    /// What the recorder wants.
    #[inline(always)]
    pub fn of_recorder() -> Self {
        match FLAGS.load(Relaxed) {
            0 => Self::Recording,
            flags if flags & STANDBY != 0 => Self::Standby,
            PAUSED => Self::Paused,
            _ => Self::PausedOutsideRanges,
        }
    }

    /// What call sites go by. Any other back end wants all events, so beside one they go on sending.
    #[inline]
    pub fn of_sites() -> Self {
        if sites_may_skip() {
            Self::of_recorder()
        } else {
            Self::Recording
        }
    }
}

/// For start-up, when it has found the recorder and no other back end.
pub fn let_sites_skip() {
    SITES_MAY_SKIP.store(true, Relaxed);
}

#[inline]
pub fn sites_may_skip() -> bool {
    SITES_MAY_SKIP.load(Relaxed)
}

/// A pause lasts through standby, and into a forked child.
pub fn is_paused() -> bool {
    FLAGS.load(Relaxed) & PAUSED != 0
}

pub fn set_paused(is_paused: bool) {
    change(PAUSED | NOTHING_OPEN, if is_paused { PAUSED } else { 0 });
}

/// For a pause that has found no push open on any thread.
pub fn note_nothing_open() {
    change(0, NOTHING_OPEN);
}

/// Safe in a signal handler and just after a fork.
pub fn set_standby(is_standby: bool) {
    change(STANDBY, if is_standby { STANDBY } else { 0 });
}

fn change(clear: u8, set: u8) {
    let changed = |flags: u8| Some(flags & !clear | set).filter(|new| *new != flags);
    if FLAGS.fetch_update(Relaxed, Relaxed, changed).is_ok() {
        notify_followers();
    }
}

/// Something that acts on the state without reading it each time: a call site.
pub trait Follower: Sync {
    /// It may be called in a signal handler and just after a fork.
    fn state_changed(&self);
}

/// The followers form a list, which takes no lock to walk.
struct Link {
    follower: &'static dyn Follower,
    earlier: Option<&'static Link>,
}

static LATEST: Slot<Link> = Slot::empty();

/// One thread at a time may call this. A state that is read afterwards is never stale in silence.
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
