//! Runs the handlers that free a thread's buffers when the thread ends.

use super::state::ReentryGuard;
use gpu_annotate_sys::os;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The kinds of per-thread data that need a handler at thread exit. Each kind has one handler.
#[derive(Clone, Copy)]
pub enum ThreadData {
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

/// Declares that this code will never be unloaded, so that a pthread key's destructor can be used.
/// Unlike Rust's thread-local destructors, it runs when the main thread calls `pthread_exit`, and
/// registering it does not take the dynamic loader's lock.
pub fn promise_to_stay_loaded() {
    STAYS_LOADED.store(true, Relaxed);
}

/// Registers `handler` to run when this thread ends. Returns `false` if it is too late for that.
pub fn at_thread_exit(kind: ThreadData, handler: fn()) -> bool {
    let mut handlers = HANDLERS.get();
    if handlers[kind as usize].is_some() {
        return true;
    }
    let _inside = ReentryGuard::enter();
    let will_run = STAYS_LOADED.load(Relaxed) && os::at_thread_exit(run_handlers)
        || !os::is_being_unloaded() && DESTRUCTOR.try_with(|_| ()).is_ok();
    if will_run {
        handlers[kind as usize] = Some(handler);
        HANDLERS.set(handlers);
    }
    will_run
}
