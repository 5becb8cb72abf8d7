//! What a back end offers that keeps events itself.

use super::device_work::{DeviceWork, Submission};
use gpu_annotate_types::capture::CaptureError;
use gpu_annotate_types::summary::Summary;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

/// It is called on a thread that is inside the library and holds none of its locks.
pub trait Recorder: Sync {
    fn summary(&self) -> Summary;
    fn start_capture(&self, path: &Path) -> Result<Box<dyn Running>, CaptureError>;
    /// Starts to keep the figures of this thread alone.
    fn start_measuring(&self) -> Result<Box<dyn Running>, CaptureError>;
    fn snapshot(&self, path: &Path) -> Result<(), CaptureError>;

    /// Ends this thread's innermost push, which was skipped or began before a pause.
    fn pop_skipped(&self);

    /// Says whether it was taken, which it is not in a pause or in standby.
    fn submit(&self, submission: Submission<'_>) -> bool;
    /// The work of this submission will never be reported.
    fn abandon(&self, id: u64);
    fn device_work(&self, work: &DeviceWork<'_>);
    /// So many pieces of device work were lost.
    fn lose(&self, count: u64, cause: &str);
}

/// A capture or a measurement.
pub trait Running: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn finish(self: Box<Self>) -> Result<Summary, CaptureError>;
}
