//! Completes the files however the process ends.

use super::process::Process;
use super::{captures, collector, this_thread};
use crate::file::date_after_children;
use crate::os::{self, OwnThread, SignalsBlocked};
use crate::section::SignalSafeSection;
use crate::sessions::summary;
use gpu_annotate_core::message::{print, say};
use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_core::thread::{self, ReentryGuard};
use std::panic::PanicHookInfo;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

/// The thread that is ending the process.
static CLOSER: AtomicU32 = AtomicU32::new(0);
/// The collector did not answer, so nobody waits for it again.
static IS_STUCK: AtomicBool = AtomicBool::new(false);
static PREVIOUS_HOOK: OnceLock<Box<PanicHook>> = OnceLock::new();

/// The most snapshots that caught panics may take. A server that catches panics must not fill its
/// disk or stall for each.
const MAX_SNAPSHOTS: u32 = 3;
const QUIET_NS: u64 = 10_000_000_000;
static SNAPSHOTS: AtomicU32 = AtomicU32::new(0);
static NEXT_SNAPSHOT: AtomicU64 = AtomicU64::new(0);
/// The time of the latest panic if it took no snapshot, or else 0.
static UNSAVED_PANIC: AtomicU64 = AtomicU64::new(0);

type PanicHook = dyn Fn(&PanicHookInfo<'_>) + Send + Sync;

/// Registers the last exit handler ahead of [`watch`], since another thread may record and exit
/// before that runs. On Linux this takes no lock.
pub fn watch_early() {
    if cfg!(target_os = "linux") {
        os::at_very_end(close);
    }
}

pub fn watch() {
    os::at_very_end(close);
    // This flush saves the events if a later exit handler crashes, as those of GPU runtimes
    // sometimes do.
    os::at_exit(flush);
}

/// Runs `job` on the collector, if this process records.
fn run_on_collector(job: fn()) {
    // If this thread holds a lock of ours, the panic or the exit comes from the program's
    // allocator.
    if Process::running().is_none() || thread::holds_lock() || IS_STUCK.load(Relaxed) {
        return;
    }
    let _inside = ReentryGuard::enter();
    let _signals = SignalsBlocked::enter();
    if !collector::run(job) {
        IS_STUCK.store(true, Relaxed);
        print(
            "gpu-annotate: the recorder is stuck, on a file or on a lock of the program's; the latest events are lost\n",
        );
    }
}

fn with_process(work: impl FnOnce(&'static Process)) {
    if let Some(process) = Process::running() {
        let _section = SignalSafeSection::enter();
        work(process);
    }
}

extern "C" fn flush() {
    run_on_collector(|| with_process(Process::flush));
}

extern "C" fn close() {
    CLOSER.store(os::thread_id(), Relaxed);
    run_on_collector(end_sessions);
    this_thread::become_closer();
}

fn end_sessions() {
    save_last_panic();
    let mut figures_of_run = None;
    with_process(|process| {
        let closer = CLOSER.load(Relaxed);
        let earlier = process.change(|registry| registry.closer.replace(closer));
        if earlier != Some(None) {
            return;
        }
        for session in process.sessions() {
            process.end(&session);
        }
        if let Some(file) = process
            .run_file
            .as_ref()
            .and_then(|session| session.output.as_ref())
        {
            date_after_children(&process.options.place, &file.path());
        }
        let request = process.options.settings.request;
        figures_of_run = process
            .run
            .as_ref()
            .filter(|_| request.summary || request.tree)
            .map(|run| (process, run, run.shared_figures()));
        process.reopen_for(closer);
    });
    // This is outside the section, since the summary locks the registry of allocations.
    if let Some((process, run, figures)) = figures_of_run {
        summary::print(process.options, run, &figures);
    }
}

/// Installs a panic hook that saves the events, since a panic may end in an abort, which runs no
/// exit handlers.
///
/// Setting a hook waits for every hook that is running, and one of those may be waiting for this
/// thread. So another thread sets it. The collector must be running: in an exit handler after
/// `pthread_exit`, the end of our only thread would call `exit` a second time.
pub fn add_panic_hook() {
    static IS_BEGUN: AtomicBool = AtomicBool::new(false);
    static IS_ADDED: AtomicBool = AtomicBool::new(false);
    if IS_BEGUN.swap(true, Relaxed) {
        return;
    }
    let _inside = ReentryGuard::enter();
    let adding = OwnThread::spawn(|| {
        let _inside = ReentryGuard::enter();
        // The standard library cannot swap hooks, and one that the program sets between these two
        // calls is lost. So nothing stands between them, not even an allocation.
        PREVIOUS_HOOK.get_or_init(std::panic::take_hook);
        std::panic::set_hook(Box::new(at_panic));
        IS_ADDED.store(true, Relaxed);
    });
    if let (Ok(thread), false) = (adding, std::thread::panicking()) {
        let is_added = wait::for_value(Timeout::BRIEF, || IS_ADDED.load(Relaxed).then_some(()));
        if is_added.is_some() {
            thread.join();
        }
    }
}

fn at_panic(info: &PanicHookInfo<'_>) {
    // Saving comes before the program's hook, since that may abort.
    run_on_collector(save_at_panic);
    if let Some(previous) = PREVIOUS_HOOK.get() {
        previous(info);
    }
    if cfg!(panic = "abort") {
        close();
    }
}

fn save_at_panic() {
    with_process(Process::flush);
    let has_ring = |process: &&Process| process.history.is_some();
    let Some(process) = Process::running().filter(has_ring) else {
        return;
    };
    let now = os::monotonic_ns();
    if now < NEXT_SNAPSHOT.load(Relaxed) {
        return UNSAVED_PANIC.store(now, Relaxed);
    }
    UNSAVED_PANIC.store(0, Relaxed);
    captures::snapshot_and_say(process);
    NEXT_SNAPSHOT.store(os::monotonic_ns() + QUIET_NS, Relaxed);
    if SNAPSHOTS.fetch_add(1, Relaxed) + 1 >= MAX_SNAPSHOTS {
        NEXT_SNAPSHOT.store(u64::MAX, Relaxed);
        say(format_args!(
            "panics have taken {MAX_SNAPSHOTS} snapshots; only one that ends the program takes another"
        ));
    }
}

/// Takes a snapshot at exit if a recent panic got none, since that panic most likely caused the
/// exit.
fn save_last_panic() {
    let at = UNSAVED_PANIC.swap(0, Relaxed);
    let is_recent = at > 0 && os::monotonic_ns() < at + QUIET_NS;
    if let Some(process) = Process::running().filter(|_| is_recent) {
        captures::snapshot_and_say(process);
    }
}
