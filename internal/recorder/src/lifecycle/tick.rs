//! The collector's periodic work, and the conditions under which it keeps running.

use super::captures;
use super::collector::{self, Tasks};
use super::process::{Process, Registry};
use crate::os;
use crate::section::SignalSafeSection;
use gpu_annotate_core::message::say;
use gpu_annotate_core::pause;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

static HANDLES_SIGNAL: AtomicBool = AtomicBool::new(false);
/// How many signals have arrived and are not answered yet.
static SIGNALS: AtomicU32 = AtomicU32::new(0);

/// Waits for the GPU's outstanding records, which a capture needs before a signal starts or ends it.
pub static FETCH_DEVICE_WORK: OnceLock<fn()> = OnceLock::new();

/// Installs the handler for `GPU_ANNOTATE_SIGNAL`. Returns whether that worked.
pub fn handle_signal(name: &str) -> bool {
    extern "C" fn count(signal: c_int) {
        SIGNALS.fetch_add(1, Relaxed);
        os::pass_signal_on(signal);
    }
    /// Leaves standby in a forked child, so that its next annotation starts a collector that can
    /// answer signals.
    extern "C" fn in_child() {
        SIGNALS.store(0, Relaxed);
        pause::set_standby(false);
        pause::notify_followers();
    }
    match os::on_signal(name, count) {
        Ok(()) => {
            os::after_fork(in_child);
            HANDLES_SIGNAL.store(true, Relaxed);
        }
        Err(why) => say(format_args!(
            "GPU_ANNOTATE_SIGNAL: ignoring {name:?}, since {why}"
        )),
    }
    HANDLES_SIGNAL.load(Relaxed)
}

/// Starts the collector if there is work for it, and returns whether there is.
pub fn start_if_needed(process: &Process) -> bool {
    let has_work = process.read(|registry| has_work(process, registry)) == Some(true);
    if has_work {
        collector::start(Tasks {
            tick,
            is_needed,
            retire,
        });
    }
    has_work
}

fn has_work(process: &Process, registry: &Registry) -> bool {
    let collects = process.history.is_some() || !registry.sessions.is_empty();
    // After `pthread_exit`, the C library no longer counts the thread that runs the exit handlers.
    // Unless the collector stays, the end of any thread of ours would call `exit` a second time.
    let may_be_exiting = || registry.main_has_left || os::main_thread_has_exited();
    collects || HANDLES_SIGNAL.load(Relaxed) || may_be_exiting()
}

fn tick() {
    let Some(process) = Process::running() else {
        return;
    };
    collect(process);
    // Signals that come together still start and end captures in turn.
    for _ in 0..SIGNALS.swap(0, Relaxed).min(2) {
        if let Some(fetch) = FETCH_DEVICE_WORK.get() {
            fetch();
        }
        captures::answer_signal(process);
    }
}

fn collect(process: &Process) {
    let _section = SignalSafeSection::enter();
    let now = os::monotonic_ns();
    process.drain();
    for session in process.sessions() {
        let packets = session.with_shared(|shared| {
            shared.end_round();
            std::mem::take(shared.packets())
        });
        session.send(&mut packets.unwrap_or_default());
        if let Some(output) = &session.output {
            output.report();
        }
        if session.is_full() {
            session.end_early(session.wall_time(now));
            process.end(&session);
        } else {
            session.heartbeat(now);
        }
    }
}

/// Returns whether the collector should keep running. A process lives while any thread does, so
/// ours must not outlast the program's.
fn is_needed() -> bool {
    let Some(process) = Process::running() else {
        return false;
    };
    let _section = SignalSafeSection::enter();
    let is_needed = process.read(|registry| {
        let is_deserted = registry.program_threads == 0 && os::main_thread_has_exited();
        registry.closer.is_some() || has_work(process, registry) && !is_deserted
    });
    is_needed.unwrap_or(true)
}

/// Flushes and ends the files' threads before the collector ends. Exit handlers run on the last
/// thread, and need the program's descriptors.
fn retire() {
    let Some(process) = Process::running() else {
        return;
    };
    let _section = SignalSafeSection::enter();
    process.flush();
    for session in process.sessions().iter().chain(&process.run_file) {
        if let Some(output) = &session.output {
            output.end_thread();
        }
    }
}
