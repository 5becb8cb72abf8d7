//! Turning CUPTI's calls into the recorder's submissions and device work.

use super::clock::{Clock, Reading};
use super::messages::{error_name, say_first_failure, say_forked};
use super::names::{self, KernelNames};
use super::{flusher, launches};
use crate::sessions::device::{SubmissionText, WorkText};
use crate::work_recorder::WorkRecorder;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::fork::is_forked_child;
use gpu_annotate_core::sync::lock::Lock;
use gpu_annotate_core::unwind::survives;
use gpu_annotate_sys::cupti::{Activity, Buffer, Call, Cupti, Listener, Record};
use gpu_annotate_trace::{DeviceWork, Value, WorkKind};
use std::cell::Cell;

/// Keeps CUPTI's ids of launches and streams apart from those of `Queue`.
const FROM_CUPTI: u64 = 1 << 63;

thread_local! {
    /// A call of CUDA's runtime and the driver's calls beneath it may have the same id.
    static LAST_CORRELATION: Cell<u32> = const { Cell::new(0) };
}

pub struct Feeder {
    recorder: WorkRecorder,
    names: Lock<KernelNames>,
    clock: Lock<Clock>,
}

impl Feeder {
    pub fn new(recorder: WorkRecorder) -> Self {
        Self {
            recorder,
            names: Lock::new(KernelNames::default()),
            clock: Lock::new(Clock::default()),
        }
    }

    /// The clock, brought up to date.
    pub fn follow_clock(&self, cupti: &Cupti) -> Clock {
        let reading = Reading::of(cupti);
        self.clock.with(|clock| {
            clock.follow(reading);
            *clock
        })
    }

    fn send(&self, record: &Record<'_>, clock: &Clock) {
        let times = times_of(record, clock);
        let (begin, end) = times.unwrap_or_default();
        let title = format!("CUDA {} stream {}", record.device, record.stream);
        let send_as = |kind, name: &str, fields: &[(&str, Value<'_>)]| {
            let work = DeviceWork {
                id: FROM_CUPTI | u64::from(record.correlation),
                queue: FROM_CUPTI | u64::from(record.context) << 32 | u64::from(record.stream),
                kind,
                begin,
                end,
                is_invalid: times.is_none(),
                ..DeviceWork::default()
            };
            self.recorder
                .device_work(&work, &WorkText::new(name, &title, fields));
        };
        match record.activity {
            Activity::Kernel {
                symbol,
                grid,
                block,
            } => {
                let name = self.names.with(|names| names.of(symbol.to_bytes()));
                let [grid, block] = [grid, block].map(|[x, y, z]| format!("{x}x{y}x{z}"));
                let fields = [("grid", Value::Str(&grid)), ("block", Value::Str(&block))];
                send_as(WorkKind::Kernel, &name, &fields);
            }
            Activity::Copy { direction, bytes } => {
                let fields = [("bytes", Value::U64(bytes))];
                send_as(WorkKind::Copy, names::of_copy(direction), &fields);
            }
            Activity::Memset { bytes } => {
                send_as(WorkKind::Memset, "memset", &[("bytes", Value::U64(bytes))]);
            }
        }
    }

    fn read(&self, buffer: &Buffer<'_>, clock: &Clock) {
        let is_whole = buffer.each_record(|record| {
            if launches::note_record(record.correlation) {
                survives(|| self.send(record, clock));
            }
        });
        if !is_whole {
            self.recorder
                .lose(1, "or more, in a buffer that CUPTI could not read");
            say_first_failure(format_args!(
                "some kernels are missing, since a buffer of CUPTI's could not be read to its end; \
                 wait for the device before the program ends"
            ));
        }
    }
}

fn times_of(record: &Record<'_>, clock: &Clock) -> Option<(u64, u64)> {
    if record.start == 0 || record.end < record.start {
        return None;
    }
    let times = clock.convert(record.start, record.end);
    if times.is_none() {
        say_first_failure(format_args!(
            "some kernels are missing, since CUPTI gave them times outside the run; \
             turn off other profilers, which may have changed its clock"
        ));
    }
    times
}

impl Listener for Feeder {
    fn calling(&self, correlation: u32, call: Call, function: &'static str) {
        if is_forked_child() {
            return say_forked();
        }
        if LAST_CORRELATION.replace(correlation) == correlation {
            return;
        }
        let Some(expects) = launches::expectation(call) else {
            return;
        };
        flusher::start();
        let is_recorded = with_runtime_reentrant(|_| {
            let id = FROM_CUPTI | u64::from(correlation);
            self.recorder
                .submit(id, expects, &SubmissionText::new(function))
        });
        launches::note_launch(correlation, expects, is_recorded);
    }

    fn completed(&self, cupti: &Cupti, buffer: &Buffer<'_>) {
        if !is_forked_child() {
            with_runtime_reentrant(|_| self.read(buffer, &self.follow_clock(cupti)));
        }
    }

    fn got_foreign_buffer(&self) {
        say_first_failure(format_args!(
            "some kernels are missing, since CUPTI put them into a buffer of another profiler; \
             turn off the other, such as PyTorch's, or drop `kernels` from GPU_ANNOTATE"
        ));
    }

    fn dropped(&self, count: u64) {
        if is_forked_child() {
            return;
        }
        with_runtime_reentrant(|_| self.recorder.lose(count, "CUPTI dropped device work"));
        say_first_failure(format_args!(
            "some kernels are missing, since CUPTI had no room for their records; \
             free some memory on the host and the device"
        ));
    }

    fn gave_up(&self, cupti: &Cupti, code: i32) {
        say_first_failure(format_args!(
            "kernels are no longer recorded: CUPTI gave up with {}; \
             use the CUPTI of the driver's CUDA release, and check that profiling is allowed",
            error_name(cupti, code)
        ));
    }
}
