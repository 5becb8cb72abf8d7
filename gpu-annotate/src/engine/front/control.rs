//! Calls that concern the back ends as a whole.

use crate::engine::base::hooks;
use crate::engine::base::thread::{self, ReentryGuard};
use crate::engine::runtime::attend::{attend, attend_to_question, attend_with_text};
use crate::engine::runtime::device;
use crate::engine::runtime::start_up::{Runtime, is_active};
use gpu_annotate_types::device::VendorObject;
use gpu_annotate_types::summary::{self, Summary};
use gpu_annotate_types::vendor_error::{self, VendorError};
use std::fmt::Arguments;

pub fn name_thread(name: Arguments<'_>) {
    attend_with_text(name, |runtime, name| {
        for backend in &runtime.backends {
            backend.name_thread(name.get());
        }
    });
}

pub fn name_object(object: VendorObject, name: Arguments<'_>) {
    attend_with_text(name, |runtime, name| {
        for backend in &runtime.backends {
            backend.name_object(object, name.get());
        }
    });
}

/// All are told, and the first error is returned.
pub fn set_paused(paused: bool) -> Result<(), VendorError> {
    if thread::is_inside() {
        return Ok(());
    }
    let mut result = Ok(());
    attend(|runtime| {
        for backend in &runtime.backends {
            result = result.and(backend.set_paused(paused));
        }
    });
    if let Some(runtime) = Runtime::started() {
        let _inside = ReentryGuard::enter();
        result = result.and(device::set_paused(runtime, paused));
    }
    result.map_err(|failure| vendor_error::new(failure.call, failure.code))
}

pub fn flush() {
    attend(|runtime| {
        hooks::FETCH_KERNELS.call();
        for backend in &runtime.backends {
            backend.flush();
        }
    });
}

pub fn summary() -> Summary {
    if !is_active() {
        return summary::empty();
    }
    let summary = attend_to_question(|runtime| {
        hooks::FETCH_KERNELS.call();
        runtime.recorder.map(|recorder| recorder.summary())
    });
    summary.flatten().unwrap_or_else(summary::empty)
}

#[cfg(feature = "sink")]
pub fn install_sink(
    sink: impl gpu_annotate_types::sink::Sink,
) -> Result<(), gpu_annotate_types::sink::InstallError> {
    crate::engine::backends::install_sink(sink, |install| {
        Runtime::before_start(|_| install());
    })
}
