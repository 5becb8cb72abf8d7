//! Push/pop ranges of the plain API. Each remembers whether it was sent, and where.

use super::event_builder::Draft;
use crate::dispatch::hold::Hold;
use crate::dispatch::receivers::Route;
use crate::entry::attend;
use crate::start_up::may_be_active;
use gpu_annotate_core::thread::cleanup::{Kept, at_thread_exit};
use gpu_annotate_core::thread::{self, ReentryGuard};
use std::cell::RefCell;
use std::mem::ManuallyDrop;

/// Pops when it is dropped, unless its push was not sent. That must happen on the thread that pushed.
#[derive(Default)]
pub struct Pushed(#[allow(dead_code, reason = "kept for its drop")] Option<SentPush>);

struct SentPush {
    route: &'static Route,
    sync: bool,
    _domain: Hold,
}

impl Drop for SentPush {
    #[inline(never)]
    fn drop(&mut self) {
        attend(|runtime| {
            let route = Route::of(runtime, self.route.label);
            thread::with(|thread| route.wait_and_pop(thread, self.sync));
        });
    }
}

thread_local! {
    // Without a destructor, so that it works in other thread-local destructors.
    static STACK: RefCell<ManuallyDrop<Vec<Pushed>>> = const {
        RefCell::new(ManuallyDrop::new(Vec::new()))
    };
}

impl Draft {
    #[inline]
    pub fn scope(&self) -> Pushed {
        Pushed(self.send(|route, thread, sheet| {
            route.push(thread, sheet.values());
            SentPush {
                route,
                sync: sheet.sync,
                _domain: Hold::another(route.label.domain),
            }
        }))
    }

    #[inline]
    pub fn push(&self) {
        #[cold]
        fn push_now(draft: &Draft) {
            let pushed = draft.scope();
            let inside = ReentryGuard::enter();
            if inside.is_outermost() && may_be_active() {
                STACK.with_borrow_mut(|stack| stack.push(pushed));
            }
        }
        if may_be_active() {
            push_now(self);
        }
    }
}

#[inline]
pub fn pop() {
    #[cold]
    fn take_latest() -> Option<Pushed> {
        let inside = ReentryGuard::enter();
        if !inside.is_outermost() {
            return None;
        }
        let latest = STACK.with_borrow_mut(|stack| stack.pop())?;
        if !at_thread_exit(Kept::Pushes, free_if_empty) {
            free_if_empty();
        }
        Some(latest)
    }
    if may_be_active() {
        drop(take_latest());
    }
}

/// A later destructor may still pop what is open.
fn free_if_empty() {
    STACK.with_borrow_mut(|stack| {
        if stack.is_empty() {
            stack.shrink_to_fit();
        }
    });
}
