//! The recorder's side of the public `Queue`: device work whose timestamps the program supplies.

mod calibration;
mod clock;
mod steady;

use crate::os::{self, procfs::ProcessStatus};
use crate::sessions::device::{SubmissionText, WorkText};
use crate::work_recorder::WorkRecorder;
use clock::{DeviceClock, Times};
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::events::user_text::format_text;
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_core::id::unique_id;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::text::CleanString;
use gpu_annotate_core::thread;
use gpu_annotate_trace::{DeviceWork, Expects};
use gpu_annotate_types::argument::Text;
use rustc_hash::FxHashMap;
use std::fmt::Arguments;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// A queue clears its cache of work names once the cache takes about this many bytes.
const MAX_NAME_BYTES: usize = 1 << 20;

/// The state behind a public `Queue`. It is empty if the recorder is not attached.
#[derive(Clone, Default)]
pub struct DeviceQueue(Option<Arc<QueueEntry>>);

struct QueueEntry {
    recorder: WorkRecorder,
    id: u64,
    title: CleanString,
    process_began: i64,
    clock: Lock<DeviceClock>,
    names: Lock<Names>,
}

/// A cache of the names of a queue's work, shared so that a pending item allocates nothing.
#[derive(Default)]
struct Names {
    known: FxHashMap<Box<str>, Arc<Name>>,
    bytes: usize,
}

/// A work item's name, already encoded for its submission record and its work record.
struct Name {
    in_submission: SubmissionText,
    in_work: WorkText,
}

/// The state behind a public `Work`. It is empty if the submission was not recorded.
#[derive(Default)]
pub struct SubmittedWork(Option<Outstanding>);

struct Outstanding {
    queue: Arc<QueueEntry>,
    id: u64,
    name: Arc<Name>,
    /// The host time of the call of `launched`, or of `submit` if there was none.
    launched: AtomicI64,
    fork_generation: u32,
    is_finished: bool,
}

fn now() -> i64 {
    os::monotonic_ns() as i64
}

/// Returns when the process started. If the system cannot say, a minute before the first call.
fn process_began() -> i64 {
    const UNKNOWN: i64 = i64::MAX;
    static BEGAN: AtomicI64 = AtomicI64::new(UNKNOWN);
    if BEGAN.load(Relaxed) == UNKNOWN {
        let began = match ProcessStatus::own() {
            Some(process) => now().min(process.started.as_nanos() as i64),
            None => now() - 60_000_000_000,
        };
        BEGAN.store(began, Relaxed);
    }
    BEGAN.load(Relaxed)
}

impl DeviceQueue {
    pub fn new(title: Arguments<'_>) -> Self {
        let make = || {
            let (recorder, title) = (WorkRecorder::attached()?, format_text(title)?);
            with_runtime_reentrant(|_| {
                Arc::new(QueueEntry {
                    recorder,
                    id: unique_id(),
                    title,
                    process_began: process_began(),
                    clock: Lock::new(DeviceClock::default()),
                    names: Lock::new(Names::default()),
                })
            })
        };
        Self(make())
    }

    /// Returns whether work submitted now is recorded, which it is not during a pause or in
    /// standby.
    #[inline]
    pub fn is_recorded(&self) -> bool {
        self.0.is_some() && WorkRecorder::is_recording()
    }

    #[inline]
    pub fn calibrate(&self, device_now: u64) {
        if let Some(queue) = &self.0 {
            queue.calibrate(device_now);
        }
    }

    #[inline]
    pub fn submit<K>(&self, name: impl Text<K>) -> SubmittedWork {
        match name.plain() {
            Some(name) => self.submit_plain(name),
            None => match name.with(format_text) {
                Some(name) => self.submit_plain(name.get().as_str()),
                None => SubmittedWork(None),
            },
        }
    }

    fn submit_plain(&self, name: &str) -> SubmittedWork {
        let queue = self.0.as_ref().filter(|_| !thread::is_inside());
        SubmittedWork(queue.and_then(|queue| with_runtime_reentrant(|_| queue.submit(name))?))
    }
}

impl QueueEntry {
    fn calibrate(&self, device_now: u64) {
        let host_now = now();
        if !thread::is_inside() {
            self.clock
                .with(|clock| clock.calibrate(device_now, host_now));
        }
    }

    fn submit(self: &Arc<Self>, name: &str) -> Option<Outstanding> {
        let name = self.names.with(|names| names.get(name, &self.title));
        let id = unique_id();
        let is_taken = self.recorder.submit(id, Expects::One, &name.in_submission);
        is_taken.then(|| Outstanding {
            queue: Arc::clone(self),
            id,
            name,
            launched: now().into(),
            fork_generation: fork_generation(),
            is_finished: false,
        })
    }
}

impl Names {
    #[inline]
    fn get(&mut self, text: &str, queue_title: &CleanString) -> Arc<Name> {
        match self.known.get(text) {
            Some(known) => Arc::clone(known),
            None => self.add(text, queue_title.get().as_str()),
        }
    }

    #[cold]
    fn add(&mut self, text: &str, queue_title: &str) -> Arc<Name> {
        if self.bytes > MAX_NAME_BYTES {
            *self = Self::default();
        }
        self.bytes += 3 * text.len() + queue_title.len() + 256;
        let name = Arc::new(Name {
            // With the work's own name, Perfetto's statistics would count the submission as a call.
            in_submission: SubmissionText::new(&["submit ", text].concat()),
            in_work: WorkText::new(text, queue_title, &[]),
        });
        self.known.insert(text.into(), Arc::clone(&name));
        name
    }
}

impl SubmittedWork {
    #[inline]
    pub fn launched(&self) {
        if let Some(work) = &self.0 {
            work.launched();
        }
    }

    #[inline]
    pub fn finish(self, begin: u64, end: u64) {
        if let Some(work) = self.0 {
            work.finish(begin, end);
        }
    }
}

impl Outstanding {
    fn launched(&self) {
        self.launched.store(now(), Relaxed);
        self.report(|recorder| recorder.launched(self.id));
    }

    #[inline(never)]
    fn finish(mut self, begin: u64, end: u64) {
        self.is_finished = true;
        let queue = &self.queue;
        let times = Times {
            launched: self.launched.load(Relaxed),
            finished: now(),
            begin,
            end,
        };
        self.report(|recorder| {
            let place = |clock: &mut DeviceClock| clock.place(&times, queue.process_began);
            let placement = queue.clock.with(place);
            let placed = placement.unwrap_or_default();
            let work = DeviceWork {
                id: self.id,
                queue: queue.id,
                begin: placed.begin as u64,
                end: placed.end as u64,
                shift: placed.shift,
                is_estimate: placed.is_estimate,
                is_invalid: placement.is_none(),
                ..DeviceWork::default()
            };
            recorder.device_work(&work, &self.name.in_work);
        });
    }

    /// Calls `emit` with the recorder, except in a forked child, whose parent reports inherited
    /// work.
    fn report(&self, emit: impl FnOnce(WorkRecorder)) {
        if self.fork_generation == fork_generation() {
            with_runtime_reentrant(|_| emit(self.queue.recorder));
        }
    }
}

impl Drop for Outstanding {
    fn drop(&mut self) {
        if !self.is_finished {
            self.report(|recorder| recorder.abandon(self.id));
        }
    }
}
