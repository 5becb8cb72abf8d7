//! Turning CUPTI's calls into the recorder's submissions and device work.

use super::flusher;
use super::messages::{error_name, say_first_failure, say_forked};
use super::names::{self, KernelNames};
use crate::sessions::device::{SubmissionText, WorkText};
use crate::work_recorder::WorkRecorder;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::fork::is_forked_child;
use gpu_annotate_core::message::SaidOnce;
use gpu_annotate_core::sync::lock::Lock;
use gpu_annotate_core::unwind::survives;
use gpu_annotate_sys::cupti::{Activity, Buffer, Cupti, Listener, Record};
use gpu_annotate_trace::{DeviceWork, Expects, Value, WorkKind};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Keeps CUPTI's ids of launches and streams apart from those of `Queue`.
const FROM_CUPTI: u64 = 1 << 63;

/// Whether each of the latest launches came in a pause or in standby, by its correlation id. A record
/// comes too late for the recorder's state to tell.
static WAS_LEFT_OUT: [AtomicBool; 1 << 19] = [const { AtomicBool::new(false) }; 1 << 19];

fn was_left_out(correlation: u32) -> &'static AtomicBool {
    &WAS_LEFT_OUT[correlation as usize % WAS_LEFT_OUT.len()]
}

thread_local! {
    /// A call of CUDA's runtime and the driver's calls beneath it may have the same id.
    static LAST_CORRELATION: Cell<u32> = const { Cell::new(0) };
}

pub struct Feeder {
    recorder: WorkRecorder,
    names: Lock<KernelNames>,
}

impl Feeder {
    pub fn new(recorder: WorkRecorder) -> Self {
        Self {
            recorder,
            names: Lock::new(KernelNames::default()),
        }
    }

    fn send(&self, record: &Record<'_>) {
        let title = format!("CUDA {} stream {}", record.device, record.stream);
        let send_as = |kind, name: &str, fields: &[(&str, Value<'_>)]| {
            let work = DeviceWork {
                id: FROM_CUPTI | u64::from(record.correlation),
                queue: FROM_CUPTI | u64::from(record.context) << 32 | u64::from(record.stream),
                kind,
                begin: record.start,
                end: record.end,
                is_invalid: record.start == 0 || record.end < record.start,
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

    fn read(&self, buffer: &Buffer<'_>) {
        let is_whole = buffer.each_record(|record| {
            if !was_left_out(record.correlation).load(Relaxed) {
                survives(|| self.send(record));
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

impl Listener for Feeder {
    fn launching(&self, correlation: u32, function: &'static str) {
        if is_forked_child() {
            return say_forked();
        }
        if LAST_CORRELATION.replace(correlation) == correlation {
            return;
        }
        flusher::start();
        let id = FROM_CUPTI | u64::from(correlation);
        let submit = || {
            self.recorder
                .submit(id, Expects::Any, &SubmissionText::new(function))
        };
        let is_refused = with_runtime_reentrant(|_| submit()) == Some(false);
        was_left_out(correlation).store(is_refused, Relaxed);
    }

    fn completed(&self, buffer: &Buffer<'_>) {
        if !is_forked_child() {
            flusher::note_buffer();
            with_runtime_reentrant(|_| self.read(buffer));
        }
    }

    fn dropped(&self, count: u64) {
        static SAID: SaidOnce = SaidOnce::new();
        if is_forked_child() {
            return;
        }
        with_runtime_reentrant(|_| self.recorder.lose(count, "CUPTI dropped device work"));
        SAID.say(format_args!(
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
