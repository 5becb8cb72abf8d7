//! Device queues whose times the program hands in.

mod calibration;
mod clock;

use crate::os;
use crate::records::device_work::{DeviceWork, Submission};
use crate::work_recorder::WorkRecorder;
use clock::{DeviceClock, Times};
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::events::text::CleanString;
use gpu_annotate_core::events::user_text::format_text;
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_core::id::unique_id;
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::sync::lock::Lock;
use gpu_annotate_core::thread;
use std::collections::BTreeSet;
use std::fmt::Arguments;
use std::sync::Arc;

/// A queue forgets its work's names when it has this many.
const MOST_NAMES: usize = 256;

/// Empty without a recorder.
#[derive(Clone, Default)]
pub struct DeviceQueue(Option<Arc<QueueEntry>>);

struct QueueEntry {
    id: u64,
    title: CleanString,
    made: u64,
    clock: Lock<DeviceClock>,
    /// Outstanding work shares these, so that it holds no memory of its own.
    names: Lock<BTreeSet<Arc<str>>>,
}

/// Empty if the submission was not recorded.
#[derive(Default)]
pub struct SubmittedWork(Option<Outstanding>);

struct Outstanding {
    queue: Arc<QueueEntry>,
    id: u64,
    name: Arc<str>,
    submitted: u64,
    fork_generation: u32,
    is_finished: bool,
}

/// Runs `work` inside the library with the user's text, unless the thread is in there already.
fn with_text<R>(
    text: Arguments<'_>,
    work: impl FnOnce(WorkRecorder, CleanString) -> R,
) -> Option<R> {
    let (recorder, text) = (WorkRecorder::attached()?, format_text(text)?);
    with_runtime_reentrant(|_| work(recorder, text))
}

impl DeviceQueue {
    pub fn new(title: Arguments<'_>) -> Self {
        let make = |_, title| {
            Some(Arc::new(QueueEntry {
                id: unique_id(),
                title,
                made: os::monotonic_ns(),
                clock: Lock::new(DeviceClock::default()),
                names: Lock::new(BTreeSet::new()),
            }))
        };
        Self(with_text(title, make).flatten())
    }

    /// Work that is submitted in a pause or in standby is left out.
    #[inline]
    pub fn is_recorded(&self) -> bool {
        self.0.is_some() && RecordingState::of_recorder() == RecordingState::Recording
    }

    #[inline]
    pub fn calibrate(&self, device_now: u64) {
        if let Some(queue) = &self.0 {
            queue.calibrate(device_now);
        }
    }

    pub fn submit(&self, name: Arguments<'_>) -> SubmittedWork {
        let submit = |recorder: WorkRecorder, name: CleanString| {
            let queue = self.0.as_ref()?;
            let (id, name) = (unique_id(), queue.shared_name(name.get().as_str()));
            let submission = Submission {
                id,
                // Under the work's own name, Perfetto's statistics would count it as a call.
                name: &["submit ", &name].concat(),
                expects_one: true,
            };
            if !recorder.submit(submission) {
                return None;
            }
            Some(Outstanding {
                queue: Arc::clone(queue),
                id,
                name,
                submitted: os::monotonic_ns(),
                fork_generation: fork_generation(),
                is_finished: false,
            })
        };
        SubmittedWork(with_text(name, submit).flatten())
    }
}

impl QueueEntry {
    fn calibrate(&self, device_now: u64) {
        let host_now = os::monotonic_ns();
        if !thread::is_inside() {
            self.clock
                .with(|clock| clock.calibrate(device_now, host_now));
        }
    }

    fn shared_name(&self, name: &str) -> Arc<str> {
        self.names.with(|names| {
            if let Some(known) = names.get(name) {
                return Arc::clone(known);
            }
            if names.len() == MOST_NAMES {
                names.clear();
            }
            let name = Arc::from(name);
            names.insert(Arc::clone(&name));
            name
        })
    }
}

impl SubmittedWork {
    #[inline]
    pub fn finish(self, begin: u64, end: u64) {
        if let Some(work) = self.0 {
            work.finish(begin, end);
        }
    }
}

impl Outstanding {
    #[inline(never)]
    fn finish(mut self, begin: u64, end: u64) {
        self.is_finished = true;
        let queue = &self.queue;
        let times = Times {
            submitted: self.submitted,
            finished: os::monotonic_ns(),
            begin,
            end,
        };
        self.report(|recorder| {
            let placement = queue.clock.with(|clock| clock.place(&times, queue.made));
            let placed = placement.unwrap_or_default();
            recorder.device_work(&DeviceWork {
                id: self.id,
                queue: queue.id,
                queue_title: queue.title.get().as_str(),
                name: &self.name,
                begin: placed.begin,
                end: placed.end,
                is_estimate: placed.is_estimate,
                is_invalid: placement.is_none(),
                ..DeviceWork::default()
            });
        });
    }

    /// Work that a forked child has inherited is its parent's to report.
    fn report(&self, tell: impl FnOnce(WorkRecorder)) {
        if self.fork_generation != fork_generation() {
            return;
        }
        with_runtime_reentrant(|_| WorkRecorder::attached().map(tell));
    }
}

impl Drop for Outstanding {
    fn drop(&mut self) {
        if !self.is_finished {
            self.report(|recorder| recorder.abandon(self.id));
        }
    }
}
