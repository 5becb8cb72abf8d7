//! Calls that go to every back end and are not events.

use crate::backends;
use crate::entry::{with_runtime, with_runtime_and_text};
use crate::start_up;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::thread::{self, ReentryGuard};
use gpu_annotate_types::device::VendorObject;
use gpu_annotate_types::vendor_error::{self, VendorError};
use std::fmt::Arguments;

pub fn name_thread(name: Arguments<'_>) {
    with_runtime_and_text(name, |runtime, name| {
        for backend in &runtime.backends {
            backend.name_thread(name.get());
        }
    });
}

pub fn name_object(object: VendorObject, name: Arguments<'_>) {
    with_runtime_and_text(name, |runtime, name| {
        for backend in &runtime.backends {
            backend.name_object(object, name.get());
        }
    });
}

/// Pauses or resumes every back end, even after one has failed, and returns the first error.
pub fn set_paused(paused: bool) -> Result<(), VendorError> {
    if thread::is_inside() {
        return Ok(());
    }
    let mut result = Ok(());
    with_runtime(|runtime| {
        for backend in &runtime.backends {
            result = result.and(backend.set_paused(paused));
        }
    });
    if let Some(runtime) = Runtime::started() {
        let _inside = ReentryGuard::enter();
        for (kind, outcome) in backends::COMPILED.iter().zip(start_up::outcomes()) {
            result = result.and(kind.set_paused(runtime.settings.request, outcome.is_ok(), paused));
        }
    }
    result.map_err(|failure| vendor_error::new(failure.call, failure.code))
}

pub fn flush() {
    with_runtime(|runtime| {
        for backend in &runtime.backends {
            backend.flush();
        }
    });
}

#[cfg(feature = "sink")]
pub fn install_sink(
    sink: impl gpu_annotate_types::sink::Sink,
) -> Result<(), gpu_annotate_types::sink::InstallError> {
    backends::install_sink(sink, |install| {
        start_up::before_start(|_| install());
    })
}
