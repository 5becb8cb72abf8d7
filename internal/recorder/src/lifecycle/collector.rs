//! The thread that does the recorder's periodic work, and its work at a panic and at exit.
//!
//! A panic or an exit may come in a signal handler or under any lock of the program's. So the
//! thread on which it comes only waits for the collector, with a timeout.

use crate::os::{self, OwnThread};
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_core::message::MessageOnce;
use gpu_annotate_core::sync::slot::Slot;
use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_core::thread::ReentryGuard;
use gpu_annotate_core::unwind::catch_panic;
use std::cell::Cell;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

/// The time between the collector's ticks, and so the most by which a file lags behind.
const PERIOD: Duration = Duration::from_millis(100);

/// The functions that the collector's thread calls.
#[derive(Clone, Copy)]
pub struct Tasks {
    pub tick: fn(),
    /// Returns whether the thread is still needed, and is called with no lock held. If not,
    /// `retire` runs and the thread ends.
    pub is_needed: fn() -> bool,
    pub retire: fn(),
}

struct Collector {
    generation: u32,
    state: Mutex<CollectorState>,
    changed: Condvar,
}

#[derive(Default)]
struct CollectorState {
    thread: Option<OwnThread>,
    /// Someone has asked for the thread since it last checked whether it is needed.
    is_wanted: bool,
    /// The thread should check at once whether it is needed.
    is_woken: bool,
    /// The thread that ended last, until someone has joined it.
    ended: Option<OwnThread>,
    job: Option<fn()>,
    jobs_given: u64,
    jobs_done: u64,
}

thread_local!(static IS_COLLECTOR: Cell<bool> = const { Cell::new(false) });

static CURRENT: Slot<Collector> = Slot::empty();

pub fn is_this_thread() -> bool {
    IS_COLLECTOR.get()
}

fn current() -> Option<&'static Collector> {
    CURRENT
        .get()
        .filter(|collector| collector.generation == fork_generation())
}

/// Starts the collector's thread, unless it is running.
pub fn start(tasks: Tasks) {
    static FAILED: MessageOnce = MessageOnce::new();
    let parents = CURRENT.get();
    if current().is_none() {
        let collector = Box::leak(Box::new(Collector {
            generation: fork_generation(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }));
        CURRENT.replace(parents, collector);
    }
    let Some(collector) = current() else { return };
    let Some(mut state) = wait::lock_blocking(&collector.state) else {
        return;
    };
    state.is_wanted = true;
    if state.thread.is_some() {
        return;
    }
    let spawned = OwnThread::spawn(move || collector.run(tasks));
    let failure = spawned.map(|thread| state.thread = Some(thread)).err();
    drop(state);
    if let Some(error) = failure {
        FAILED.say(format_args!(
            "cannot start the recorder's thread ({error}); events reach a file late, or at exit"
        ));
    }
}

/// Waits until the collector has noticed that it is no longer needed, and has ended.
pub fn wait_for_end() {
    let Some(collector) = current() else { return };
    let Some(mut state) = wait::lock_blocking(&collector.state) else {
        return;
    };
    state.is_woken = true;
    state.is_wanted = false;
    collector.changed.notify_all();
    let has_decided = |state: &CollectorState| state.thread.is_none() || state.is_wanted;
    let mut state = wait::for_condition(Timeout::BRIEF, &collector.changed, state, has_decided);
    let ended = state.ended.take();
    drop(state);
    if let Some(thread) = ended {
        thread.join();
    }
}

/// Runs `job` on the collector, in which case this thread allocates nothing, or here if there is no
/// collector. Returns whether the job was done in time.
pub fn run(job: fn()) -> bool {
    let collector = current().filter(|_| !is_this_thread());
    collector
        .and_then(|collector| collector.ask(job))
        .unwrap_or_else(|| {
            job();
            true
        })
}

impl Collector {
    /// Hands `job` to the thread and waits. Returns whether it was done in time, or `None` if there
    /// is no thread.
    fn ask(&self, job: fn()) -> Option<bool> {
        let Some(state) = wait::lock_blocking(&self.state) else {
            return Some(false);
        };
        let is_free = |state: &CollectorState| state.job.is_none();
        let mut state = wait::for_condition(Timeout::OWN_THREAD, &self.changed, state, is_free);
        state.thread.as_ref()?;
        if !is_free(&state) {
            return Some(false);
        }
        state.job = Some(job);
        state.jobs_given += 1;
        let ticket = state.jobs_given;
        self.changed.notify_all();
        let is_done = |state: &CollectorState| state.jobs_done >= ticket;
        Some(is_done(&wait::for_condition(
            Timeout::OWN_THREAD,
            &self.changed,
            state,
            is_done,
        )))
    }

    fn run(&self, tasks: Tasks) {
        // Annotations on this thread, such as an allocator's, are ignored.
        let inside = ReentryGuard::enter();
        IS_COLLECTOR.set(true);
        loop {
            let job = self.next_job();
            catch_panic(job.unwrap_or(tasks.tick));
            if job.is_some() {
                self.update(|state| state.jobs_done += 1);
            }
            if !(tasks.is_needed)() && self.try_to_end(tasks) {
                break;
            }
        }
        // If this is the last thread, the program's exit handlers run on it.
        if os::main_thread_has_exited() {
            os::unblock_signals();
        }
        IS_COLLECTOR.set(false);
        drop(inside);
    }

    fn update<R>(&self, change: impl FnOnce(&mut CollectorState) -> R) -> Option<R> {
        let result = wait::lock_blocking(&self.state).map(|mut state| change(&mut state));
        self.changed.notify_all();
        result
    }

    /// Waits for a job. Returns `None` once the period is over.
    fn next_job(&self) -> Option<fn()> {
        let state = wait::lock_blocking(&self.state)?;
        let is_idle = |state: &mut CollectorState| state.job.is_none() && !state.is_woken;
        let (mut state, _) = self
            .changed
            .wait_timeout_while(state, PERIOD, is_idle)
            .ok()?;
        state.is_woken = false;
        state.is_wanted = false;
        state.job.take()
    }

    fn try_to_end(&self, tasks: Tasks) -> bool {
        (tasks.retire)();
        let has_ended = self.update(|state| {
            let may_end = !state.is_wanted && state.job.is_none();
            if may_end {
                state.ended = state.thread.take();
            }
            may_end
        });
        has_ended == Some(true)
    }
}
