//! The thread that asks CUPTI for its records.
//!
//! That call can block. No other thread makes it, so that every wait for it can time out.

use super::launches;
use super::messages::{error_name, say_first_failure, say_forked};
use crate::lifecycle::process::{Process, Registry};
use crate::lifecycle::tick;
use crate::os;
use crate::section::SignalSafeSection;
use crate::sessions::cuda::streams;
use gpu_annotate_core::fork::is_forked_child;
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::sync::wait::{self, Timeout};
use gpu_annotate_core::thread::ReentryGuard;
use gpu_annotate_sys::Failure;
use gpu_annotate_sys::cupti::{Cupti, InstalledDriver, Subscription};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(100);
/// How long an exit waits for work that is still running.
const GRACE: Duration = Duration::from_secs(1);
/// How long the end of a capture waits for work that is still running.
const CAPTURE_GRACE: Duration = Duration::from_millis(200);
/// Tracing stops after this long in standby, since before CUPTI 13.4 its cost grows for as long as
/// it runs.
const REST_AFTER: Duration = Duration::from_secs(1);
const NAP: Duration = Duration::from_millis(2);

/// Why the flusher has asked CUPTI for its records.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The flusher's period has passed.
    Periodic,
    /// A summary, a capture or the exit needs all work that has finished.
    Requested,
}

/// What the thread does after each flush.
type AfterFlush = fn(&Cupti, Purpose);

static SUBSCRIPTION: OnceLock<(&Subscription, AfterFlush)> = OnceLock::new();
static HAS_STARTED: AtomicBool = AtomicBool::new(false);
static HAS_THREAD: AtomicBool = AtomicBool::new(false);
/// How many flushes were asked for.
static REQUESTED: Mutex<u64> = Mutex::new(0);
static ON_REQUEST: Condvar = Condvar::new();
/// How many requested flushes are done, or `u64::MAX` once the thread has ended.
static SERVED: AtomicU64 = AtomicU64::new(0);
/// The next flush is to include the buffers that unfinished work holds back.
static FORCE_REQUESTED: AtomicBool = AtomicBool::new(false);
static IS_FORCING: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Stores what the thread will need when [`start`] spawns it.
pub fn prepare(subscription: &'static Subscription, after_flush: AfterFlush) {
    SUBSCRIPTION.get_or_init(|| (subscription, after_flush));
    let _ = tick::FETCH_DEVICE_WORK.set(|| {
        fetch();
        fetch_running();
    });
}

#[inline(always)]
pub fn has_started() -> bool {
    HAS_STARTED.load(Relaxed)
}

/// Starts the thread, unless it runs. Call it after a launch has succeeded: by then the driver has
/// registered its exit handlers, so ours will run before them.
#[cold]
pub fn start() {
    let Some(&(subscription, after_flush)) = SUBSCRIPTION.get() else {
        return;
    };
    if HAS_STARTED.swap(true, Relaxed) {
        return;
    }
    let _inside = ReentryGuard::enter();
    match os::OwnThread::spawn(move || run(subscription, after_flush)) {
        Ok(_) => {
            HAS_THREAD.store(true, SeqCst);
            os::at_exit(finish);
        }
        Err(error) => say_first_failure(format_args!(
            "the last kernels will be missing, since no thread could be started to fetch them \
             ({error}); raise the limit on threads or memory"
        )),
    }
}

/// Waits until the recorder has all finished work, and until CUPTI is tracing, which a capture that
/// starts next needs. The caller must hold no lock.
pub fn fetch() {
    if !is_forked_child() {
        flush();
    } else if SUBSCRIPTION.get().is_some() {
        say_forked();
    }
}

/// Waits briefly for the work that has been launched. Work that is still missing afterwards counts
/// as never finished.
pub fn fetch_running() {
    let (began, expected) = (Instant::now(), launches::expected());
    let is_running = || {
        let holds_records = || SUBSCRIPTION.get().is_some_and(|(to, _)| to.holds_records());
        !is_forked_child() && launches::answered() < expected && holds_records()
    };
    while is_running() && began.elapsed() < CAPTURE_GRACE {
        std::thread::sleep(NAP);
        flush();
    }
    if is_running() && is_last_listener() {
        FORCE_REQUESTED.store(true, SeqCst);
        flush();
    }
}

/// Returns whether nothing but the session that is ending wants the records of running work.
fn is_last_listener() -> bool {
    let _section = SignalSafeSection::enter();
    let process = Process::running().filter(|process| !process.options.is_continuous());
    let count = |registry: &Registry| registry.sessions.len() + registry.measurements;
    process.and_then(|process| process.read(count)) == Some(1)
}

/// Returns whether CUPTI is handing over unfinished records for the end of a capture. Their work
/// counts as never finished, not as invalid.
#[inline]
pub fn is_forcing() -> bool {
    IS_FORCING.load(Relaxed)
}

fn flush() {
    if !HAS_THREAD.load(SeqCst) {
        return;
    }
    let _inside = ReentryGuard::enter();
    let Some(request) = make_request() else {
        return;
    };
    let is_served = || (SERVED.load(SeqCst) >= request).then_some(());
    if wait::for_value(Timeout::READER, is_served).is_none() {
        say_first_failure(format_args!(
            "some kernels may be missing, since CUPTI did not hand over its records in time; \
             wait for the device before reading the summary or exiting"
        ));
    }
}

fn make_request() -> Option<u64> {
    let mut requested = wait::lock_with_timeout(&REQUESTED)?;
    *requested += 1;
    ON_REQUEST.notify_one();
    Some(*requested)
}

/// Waits for a new request or for one period, and returns the number of the latest request.
fn next_request() -> u64 {
    let requested = REQUESTED.lock().unwrap_or_else(PoisonError::into_inner);
    let is_served = |requested: &mut u64| *requested == SERVED.load(SeqCst);
    let woken = ON_REQUEST.wait_timeout_while(requested, PERIOD, is_served);
    *woken.unwrap_or_else(PoisonError::into_inner).0
}

extern "C" fn finish() {
    if !is_forked_child() {
        IS_EXITING.store(true, SeqCst);
        flush();
    }
}

fn run(subscription: &Subscription, after_flush: AfterFlush) {
    let _inside = ReentryGuard::enter();
    // The driver must not be called from CUPTI's callbacks, so this thread asks it.
    if let Some(driver) = InstalledDriver::load() {
        streams::set_uuids(driver.device_uuids());
    }
    let served = serve_until_exit(subscription, after_flush);
    let outcome = served.and_then(|()| fetch_the_rest(subscription));
    after_flush(subscription.cupti(), Purpose::Requested);
    match outcome {
        Err(failure) => say_first_failure(format_args!(
            "kernels are no longer recorded: {} gave {}, as it does once the driver has failed or \
             is shutting down; wait for the device, and call gpu_annotate::flush() before then",
            failure.call,
            error_name(subscription.cupti(), failure.code)
        )),
        Ok(()) => match launches::expected().saturating_sub(launches::answered()) {
            0 => {}
            missing => say_first_failure(format_args!(
                "{missing} launches got no record from CUPTI; turn off other profilers, such as \
                 PyTorch's, and use the CUPTI of the driver's CUDA release"
            )),
        },
    }
    SERVED.store(u64::MAX, SeqCst);
}

fn serve_until_exit(subscription: &Subscription, after_flush: AfterFlush) -> Result<(), Failure> {
    let (mut is_tracing, mut last_needed) = (true, Instant::now());
    loop {
        let requested = next_request();
        if IS_EXITING.load(SeqCst) {
            return Ok(());
        }
        let is_standby = RecordingState::of_recorder() == RecordingState::Standby;
        let purpose = match requested > SERVED.load(SeqCst) {
            true => Purpose::Requested,
            false => Purpose::Periodic,
        };
        if !is_standby || purpose == Purpose::Requested {
            last_needed = Instant::now();
        }
        if is_tracing != (last_needed.elapsed() < REST_AFTER) {
            is_tracing = !is_tracing;
            subscription.set_tracing(is_tracing)?;
        }
        if FORCE_REQUESTED.swap(false, SeqCst) {
            IS_FORCING.store(true, SeqCst);
            subscription.flush_all()?;
            IS_FORCING.store(false, SeqCst);
        } else {
            subscription.flush_finished()?;
        }
        after_flush(subscription.cupti(), purpose);
        SERVED.store(requested, SeqCst);
    }
}

/// Collects the last records at exit. It waits at most [`GRACE`], since a kernel may never end.
fn fetch_the_rest(subscription: &Subscription) -> Result<(), Failure> {
    let began = Instant::now();
    subscription.flush_finished()?;
    while subscription.holds_records() && began.elapsed() < GRACE {
        std::thread::sleep(NAP);
        subscription.flush_finished()?;
    }
    subscription.flush_all()
}
