//! The recorder's implementation of `Backend`, and the entry points for summaries and captures.

use crate::file::Target;
use crate::lifecycle::process::{CaptureState, Process};
use crate::lifecycle::this_thread::{self, ThreadHandle};
use crate::lifecycle::{captures, collector, exit, tick};
use crate::options::Options;
use crate::os;
use crate::receiver;
use crate::records::clock::Source;
use crate::records::record::{Kind, NewRecord};
use crate::section::SignalSafeSection;
use crate::sessions::session::Session;
use crate::sessions::{summary, titles};
use gpu_annotate_core::backends::backend::{Backend, Unattached};
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::backends::stream::StreamEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::pause;
use gpu_annotate_core::settings::Settings;
use gpu_annotate_core::text::CleanStr;
use gpu_annotate_core::thread::cleanup;
use gpu_annotate_sys::Failure;
use gpu_annotate_types::capture::{CaptureError, Cause};
use gpu_annotate_types::stream::Change;
use gpu_annotate_types::summary::Summary;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;

pub struct Recorder(&'static Options);

pub fn attach(settings: &'static Settings) -> Result<&'static dyn Backend, Unattached> {
    if !settings.request.wants_recorder() {
        return Err(Unattached::quiet(
            "not asked for; set GPU_ANNOTATE=trace,summary",
        ));
    }
    if os::is_being_unloaded() {
        return Err(Unattached::quiet(
            "a library made its first annotation while it was being unloaded, which is too late to record it",
        ));
    }
    let options = Options::attach(settings);
    pause::set_standby(!options.is_continuous());
    cleanup::promise_to_stay_loaded();
    exit::watch_early();
    Ok(Box::leak(Box::new(Recorder(options))))
}

impl Recorder {
    fn with_process<R>(&self, work: impl FnOnce(&'static Process) -> R) -> Option<R> {
        let _section = SignalSafeSection::enter();
        Process::get(self.0).map(work)
    }

    /// Runs work that starts or stops a file's writer thread. This thread registers first, so that
    /// the collector outlives the writer even in an exit handler.
    fn after_joining<R>(&self, work: impl FnOnce(&'static Process) -> R) -> Option<R> {
        self.with_process(|process| {
            this_thread::handle(self.0);
            work(process)
        })
    }
}

impl Backend for Recorder {
    fn describe(&self) -> String {
        let run_file = self
            .with_process(|process| process.run_file.clone())
            .flatten();
        let state = match run_file
            .as_ref()
            .and_then(|session| session.output.as_ref())
        {
            Some(output) => format!("the file is {}", output.path().display()),
            None if self.0.ring_bytes.is_some() => "the latest events are kept in a ring".into(),
            None if self.0.records_run => "no file is written".into(),
            None => "in standby, so only captures are recorded".into(),
        };
        let clock = match self.0.source {
            Source::Cycles => "the cycle counter",
            Source::System => "the system clock",
        };
        format!("{state}; times come from {clock}")
    }

    fn receiver(&'static self, label: &'static Label) -> &'static dyn Receiver {
        receiver::new(self.0, label)
    }

    fn started(&self) {
        exit::watch();
        os::stay_loaded();
        if self
            .0
            .settings
            .signal
            .as_deref()
            .is_some_and(tick::handle_signal)
        {
            self.with_process(tick::start_if_needed);
        }
        #[cfg(feature = "cupti")]
        if self.0.settings.request.kernels {
            crate::kernels::start(self.0);
        }
    }

    fn register_thread(&self) {
        this_thread::register(self.0);
        // Standby has nothing to save until a capture starts.
        if self.0.is_continuous() || self.0.settings.signal.is_some() {
            exit::add_panic_hook();
        }
    }

    fn name_thread(&self, name: CleanStr<'_>) {
        let _section = SignalSafeSection::enter();
        let Some(handle) = this_thread::handle(self.0) else {
            return;
        };
        if let Some(mut contents) = handle.buffer.drained() {
            contents.set_name(name.as_str().into());
        }
    }

    #[cfg(feature = "cupti")]
    fn name_object(&self, object: gpu_annotate_types::device::VendorObject, name: CleanStr<'_>) {
        use gpu_annotate_types::device::{Device, VendorObject};
        if let VendorObject::Device(Device::Cuda(ordinal)) = object {
            crate::sessions::cuda::streams::name_device(ordinal, name.as_str());
        }
    }

    fn stream(&self, change: Change, stream: &StreamEntry) {
        #[cfg(feature = "cupti")]
        if self.0.records_kernels {
            crate::kernels::stream_changed(change, stream);
        }
        match (change, &stream.name) {
            (Change::Name, Some(name)) => {
                // This thread's earlier events keep the earlier name.
                let _section = SignalSafeSection::enter();
                if let Some(handle) = this_thread::handle(self.0) {
                    drop(handle.buffer.drained());
                }
                titles::set(stream.id, name.get().as_str());
            }
            (Change::Destroy, _) if titles::note_destroyed(stream.id) => {
                self.with_process(Process::drain);
                titles::forget_oldest();
            }
            _ => {}
        }
    }

    fn set_paused(&self, paused: bool) -> Result<(), Failure> {
        self.with_process(|process| process.set_paused(paused));
        Ok(())
    }

    fn flush(&self) {
        self.fetch_kernels();
        self.with_process(Process::flush);
    }

    fn records_polled_calls(&self) -> bool {
        true
    }

    fn follows_recording_state(&self) -> bool {
        true
    }

    fn pop_without_label(&self) {
        receiver::write(self.0, &NewRecord::bare(Kind::Pop));
    }
}

/// These methods must be called on a thread that is inside the library and holds none of its locks.
impl Recorder {
    /// Returns the recorder, if it is attached.
    pub fn attached() -> Option<Self> {
        Options::attached().map(Self)
    }

    /// Collects the kernels that have finished.
    pub fn fetch_kernels(&self) {
        #[cfg(feature = "cupti")]
        crate::kernels::fetch();
    }

    /// Waits briefly for the kernels that are still running, and collects them.
    pub fn fetch_running_kernels(&self) {
        #[cfg(feature = "cupti")]
        crate::kernels::fetch_running();
    }

    pub fn summary(&self) -> Summary {
        let of_session = self.with_process(|process| {
            let capture = process.read(|registry| match &registry.capture {
                CaptureState::Running { session, .. } => Some(session.clone()),
                CaptureState::None | CaptureState::Starting => None,
            });
            let session = process.run.clone().or(capture.flatten())?;
            Some(process.figures(&session))
        });
        let of_ring = || captures::figures_of_ring(Process::running()?);
        let figures = of_session.flatten().or_else(of_ring);
        summary::of(&figures.unwrap_or_default())
    }

    pub fn start_capture(&self, path: &Path) -> Result<Box<dyn Running>, CaptureError> {
        let started = self.after_joining(|process| {
            let session = captures::start(process, Target::exactly(path), false)?;
            tick::start_if_needed(process);
            Ok(Box::new(RunningCapture { process, session }) as _)
        });
        let capture = started.unwrap_or(Err(Cause::Busy.error()))?;
        exit::add_panic_hook();
        Ok(capture)
    }

    /// Starts a measurement, which keeps statistics for this thread only.
    pub fn start_measuring(&self) -> Result<Box<dyn Running>, CaptureError> {
        let _section = SignalSafeSection::enter();
        let handle = this_thread::handle(self.0).ok_or(Cause::Busy.error())?;
        let session = captures::start_measuring(handle.process, &handle.buffer);
        let session = session.ok_or(Cause::Busy.error())?;
        Ok(Box::new(Measurement { handle, session }))
    }

    pub fn snapshot(&self, path: &Path) -> Result<(), CaptureError> {
        let process = self
            .after_joining(|process| process)
            .ok_or(Cause::Busy.error())?;
        captures::snapshot(process, Target::exactly(path)).map(drop)
    }
}

/// A running capture or measurement.
pub trait Running: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn finish(self: Box<Self>) -> Result<Summary, CaptureError>;
}

struct RunningCapture {
    process: &'static Process,
    session: Arc<Session>,
}

struct Measurement {
    handle: ThreadHandle,
    session: Arc<Session>,
}

// The recorder does not panic, so its state is never observed half-updated.
impl UnwindSafe for RunningCapture {}
impl RefUnwindSafe for RunningCapture {}
impl UnwindSafe for Measurement {}
impl RefUnwindSafe for Measurement {}

/// Leaks a capture that a forked child inherited. It belongs to the parent, and may have been
/// half-updated at the fork.
fn left_to_parent<T>(running: T) -> Result<Summary, CaptureError> {
    std::mem::forget(running);
    Err(Cause::Forked.error())
}

impl Running for RunningCapture {
    fn finish(self: Box<Self>) -> Result<Summary, CaptureError> {
        if !self.process.is_running() {
            return left_to_parent(self);
        }
        let finished = Recorder(self.process.options).after_joining(|process| {
            let figures = captures::finish(process, &self.session);
            if !tick::start_if_needed(process) {
                collector::wait_for_end();
            }
            figures.map(|figures| summary::of(&figures))
        });
        finished.unwrap_or(Err(Cause::Busy.error()))
    }
}

impl Running for Measurement {
    fn finish(self: Box<Self>) -> Result<Summary, CaptureError> {
        let ThreadHandle {
            process, buffer, ..
        } = &self.handle;
        if !process.is_running() {
            return left_to_parent(self);
        }
        let _section = SignalSafeSection::enter();
        Ok(summary::of(&captures::finish_measuring(
            process,
            buffer,
            &self.session,
        )))
    }
}
