//! Freeing what a thread keeps, when it ends.

use super::state::ReentryGuard;
use gpu_annotate_sys::os;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What a thread may keep.
#[derive(Clone, Copy)]
pub enum Kept {
    Values,
    Pushes,
    Events,
}

type Handlers = [Option<fn()>; 3];

static STAYS_LOADED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HANDLERS: Cell<Handlers> = const { Cell::new([None; 3]) };
    static DESTRUCTOR: Destructor = const { Destructor };
}

struct Destructor;

impl Drop for Destructor {
    fn drop(&mut self) {
        run_handlers();
    }
}

fn run_handlers() {
    let _inside = ReentryGuard::enter();
    for handler in HANDLERS.take().into_iter().flatten() {
        handler();
    }
}

/// Says that this code will never be unloaded. The system's own handler can then serve, which unlike
/// Rust's runs at a main thread's `pthread_exit`, and needs no lock of the loader's.
pub fn promise_to_stay_loaded() {
    STAYS_LOADED.store(true, Relaxed);
}

/// Runs `handler` when this thread ends. Says whether it will, or else it is too late for that.
pub fn at_thread_exit(kept: Kept, handler: fn()) -> bool {
    let mut handlers = HANDLERS.get();
    if handlers[kept as usize].is_some() {
        return true;
    }
    let _inside = ReentryGuard::enter();
    let will_run = STAYS_LOADED.load(Relaxed) && os::at_thread_exit(run_handlers)
        || !os::is_being_unloaded() && DESTRUCTOR.try_with(|_| ()).is_ok();
    if will_run {
        handlers[kept as usize] = Some(handler);
        HANDLERS.set(handlers);
    }
    will_run
}
