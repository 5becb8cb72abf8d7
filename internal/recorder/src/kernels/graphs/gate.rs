//! Keeps CUPTI's way of tracing graphs fixed while any thread is inside a call on an executable graph.
//!
//! CUPTI has one setting for all threads, and reads it several times during such a call. The gate is
//! a reader-writer lock in one word, whose waits all give up: calls share it, and a switch needs it
//! alone. It cannot be a guard object, since a call's entry and return are separate callbacks.

use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_core::thread::ReentryGuard;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// The number of calls in progress, plus [`SWITCHING`] during a switch.
static STATE: AtomicU32 = AtomicU32::new(0);
const SWITCHING: u32 = 1 << 31;

/// Counts this thread's call, and waits for a switch that has begun. That takes about 15 µs.
#[inline]
pub fn enter() {
    if STATE.fetch_add(1, SeqCst) >= SWITCHING {
        wait_until(|| STATE.load(SeqCst) < SWITCHING);
    }
}

#[inline]
pub fn leave() {
    STATE.fetch_sub(1, SeqCst);
}

/// Runs `switch` if this thread, which has entered, is the only one in a call. Returns whether it did.
pub fn switch_if_alone(switch: impl FnOnce()) -> bool {
    let is_alone = STATE
        .compare_exchange(1, 1 + SWITCHING, SeqCst, SeqCst)
        .is_ok();
    if is_alone {
        switch();
        STATE.fetch_sub(SWITCHING, SeqCst);
    }
    is_alone
}

/// As [`switch_if_alone`], but waits up to a second for the other calls to return.
pub fn switch_when_alone(switch: impl Fn()) -> bool {
    // This thread steps out between its attempts, so that two waiting threads do not block each other.
    leave();
    let has_switched = wait_until(|| {
        enter();
        let has_switched = switch_if_alone(&switch);
        if !has_switched {
            leave();
        }
        has_switched
    });
    if !has_switched {
        enter();
    }
    has_switched
}

#[cold]
fn wait_until(mut is_done: impl FnMut() -> bool) -> bool {
    // Sleeping may change `errno`.
    let _inside = ReentryGuard::enter();
    wait::for_value(Timeout::BRIEF, || is_done().then_some(())).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_never_changes_during_a_call() {
        let (setting, switches) = (AtomicU32::new(0), AtomicU32::new(0));
        let call = |index: u32| {
            let switch = || setting.store(switches.fetch_add(1, SeqCst) + 1, SeqCst);
            enter();
            match index % 100 {
                0 => switch_when_alone(switch),
                _ => switch_if_alone(switch),
            };
            let at_entry = setting.load(SeqCst);
            std::thread::yield_now();
            assert_eq!(setting.load(SeqCst), at_entry);
            leave();
        };
        std::thread::scope(|threads| {
            for _ in 0..3 {
                threads.spawn(|| (0..300).for_each(call));
            }
        });
        assert!(switches.load(SeqCst) > 0 && STATE.load(SeqCst) == 0);
    }
}
