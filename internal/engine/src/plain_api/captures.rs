//! The summary, captures, measurements and snapshots. These functions forward to the recorder.

use crate::entry::query_runtime;
use crate::start_up::{self, is_active};
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::events::user_text::format_text_reentrant;
use gpu_annotate_recorder::{Recorder, Running};
use gpu_annotate_types::argument::{AsFormat, AsItself};
use gpu_annotate_types::capture::{CaptureError, Cause};
use gpu_annotate_types::summary::{self, Summary};
use std::borrow::Cow;
use std::fmt::Arguments;
use std::path::{Path, PathBuf};

#[diagnostic::on_unimplemented(
    message = "a path is a `Path`, a string or `format_args!(..)`, not `{Self}`"
)]
pub trait AsPath<K> {
    fn path(&self) -> Cow<'_, Path>;
}

impl<T: AsRef<Path>> AsPath<AsItself> for T {
    fn path(&self) -> Cow<'_, Path> {
        self.as_ref().into()
    }
}

impl AsPath<AsFormat> for Arguments<'_> {
    fn path(&self) -> Cow<'_, Path> {
        PathBuf::from(format_text_reentrant(*self).get().as_str()).into()
    }
}

/// A running capture or measurement. Dropping it finishes it.
pub struct Started(Option<Box<dyn Running>>);

pub fn standby() -> Result<(), CaptureError> {
    if start_up::before_start(|options| options.standby = true).is_some() {
        return Ok(());
    }
    let is_off = Runtime::started().is_some_and(|runtime| runtime.settings.request.off);
    if is_off || Recorder::attached().is_some() {
        return Ok(());
    }
    Err(Cause::TooLate.error())
}

fn with_recorder<R>(
    work: impl FnOnce(Recorder) -> Result<R, CaptureError>,
) -> Result<R, CaptureError> {
    if !is_active() {
        return Err(Cause::NotArmed.error());
    }
    let result = query_runtime(|_| {
        let recorder = Recorder::attached().ok_or(Cause::NotArmed.error())?;
        recorder.fetch_kernels();
        work(recorder)
    });
    result.unwrap_or(Err(Cause::Busy.error()))
}

pub fn summary() -> Summary {
    with_recorder(|recorder| Ok(recorder.summary())).unwrap_or_else(|_| summary::empty())
}

pub fn start<K>(path: impl AsPath<K>) -> Result<Started, CaptureError> {
    let path = path.path();
    let running = with_recorder(|recorder| recorder.start_capture(&path))?;
    Ok(Started(Some(running)))
}

pub fn start_measuring() -> Result<Started, CaptureError> {
    let running = with_recorder(|recorder| recorder.start_measuring())?;
    Ok(Started(Some(running)))
}

pub fn snapshot<K>(path: impl AsPath<K>) -> Result<(), CaptureError> {
    let path = path.path();
    with_recorder(|recorder| recorder.snapshot(&path))
}

fn finish(running: Option<Box<dyn Running>>) -> Result<Summary, CaptureError> {
    let running = running.ok_or(Cause::Busy.error())?;
    with_recorder(|recorder| {
        recorder.fetch_running_kernels();
        running.finish()
    })
}

impl Started {
    pub fn finish(mut self) -> Result<Summary, CaptureError> {
        finish(self.0.take())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        // Any error with the file has already been printed, and a destructor cannot return one.
        let _ = finish(self.0.take());
    }
}
