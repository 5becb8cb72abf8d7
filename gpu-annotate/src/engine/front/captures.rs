//! Captures, measurements and snapshots, passed on to the recorder.

use crate::engine::base::hooks;
use crate::engine::model::recorder::{Recorder, Running};
use crate::engine::runtime::attend::attend_to_question;
use crate::engine::runtime::start_up::{Runtime, is_active};
use gpu_annotate_types::capture::{CaptureError, Cause};
use gpu_annotate_types::summary::Summary;
use std::path::Path;

/// Any path.
pub trait AsPath: AsRef<Path> {}

impl<T: AsRef<Path>> AsPath for T {}

/// Finishes when it is dropped, if not before.
pub struct Started(Option<Box<dyn Running>>);

pub fn standby() -> Result<(), CaptureError> {
    if !cfg!(feature = "trace") || Runtime::before_start(|wishes| wishes.standby = true).is_some() {
        return Ok(());
    }
    match Runtime::started() {
        Some(runtime) if runtime.recorder.is_some() || runtime.settings.request.off => Ok(()),
        _ => Err(Cause::TooLate.error()),
    }
}

fn with_recorder<R>(
    work: impl FnOnce(&dyn Recorder) -> Result<R, CaptureError>,
) -> Result<R, CaptureError> {
    if !cfg!(feature = "trace") {
        return Err(Cause::NotCompiled.error());
    }
    if !is_active() {
        return Err(Cause::NotArmed.error());
    }
    let result = attend_to_question(|runtime| {
        let recorder = runtime.recorder.ok_or(Cause::NotArmed.error())?;
        hooks::FETCH_KERNELS.call();
        work(recorder)
    });
    result.unwrap_or(Err(Cause::Busy.error()))
}

pub fn start(path: impl AsPath) -> Result<Started, CaptureError> {
    let path = path.as_ref();
    let running = with_recorder(|recorder| recorder.start_capture(path))?;
    Ok(Started(Some(running)))
}

pub fn start_measuring() -> Result<Started, CaptureError> {
    let running = with_recorder(|recorder| recorder.start_measuring())?;
    Ok(Started(Some(running)))
}

pub fn snapshot(path: impl AsPath) -> Result<(), CaptureError> {
    let path = path.as_ref();
    with_recorder(|recorder| recorder.snapshot(path))
}

fn finish(running: Option<Box<dyn Running>>) -> Result<Summary, CaptureError> {
    let running = running.ok_or(Cause::Busy.error())?;
    with_recorder(|_| running.finish())
}

impl Started {
    pub(crate) fn finish(mut self) -> Result<Summary, CaptureError> {
        finish(self.0.take())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        // A fault of the file has been said on standard error, and nobody is left to ask.
        let _ = finish(self.0.take());
    }
}
