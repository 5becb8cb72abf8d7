//! What every back end implements. It is called on a thread that is inside the library, with
//! `errno` kept, and must not panic.

use super::receiver::Receiver;
use super::stream::StreamEntry;
use crate::events::evaluated::Evaluated;
use crate::events::text::CleanStr;
use crate::labels::domain::DomainEntry;
use crate::labels::label::Label;
use gpu_annotate_sys::Failure;
use gpu_annotate_types::allocation::Allocation;
use gpu_annotate_types::device::VendorObject;
use gpu_annotate_types::resource::{Identifier, Step};
use gpu_annotate_types::stream::Change;
use std::borrow::Cow;
use std::panic::RefUnwindSafe;

#[allow(unused_variables)]
pub trait Backend: Sync {
    /// For `status()`.
    fn describe(&self) -> String;
    /// Prepares for a label's events. It is asked once, and again in a forked child.
    fn receiver(&'static self, label: &'static Label) -> &'static dyn Receiver;

    /// Start-up is over, and its lock is free.
    fn started(&self) {}
    /// Sites of a domain that no back end wants are turned off.
    fn wants(&self, domain: &'static DomainEntry) -> bool {
        true
    }
    fn destroy_domain(&self, domain: &'static DomainEntry) {}
    /// Comes before a thread's first event, and again in a forked child.
    fn register_thread(&self) {}
    fn name_thread(&self, name: CleanStr<'_>) {}
    fn name_object(&self, object: VendorObject, name: CleanStr<'_>) {}
    fn stream(&self, change: Change, stream: &StreamEntry) {}
    fn allocation(&self, change: Change, allocation: &Allocation, domain: &'static DomainEntry) {}
    /// A named resource, or without an identifier a synchronisation object.
    fn watch(
        &self,
        identifier: Option<Identifier>,
        event: &Evaluated<'_>,
    ) -> Option<Box<dyn Watched>> {
        None
    }
    fn set_paused(&self, paused: bool) -> Result<(), Failure> {
        Ok(())
    }
    fn flush(&self) {}
    /// Returns whether a `per_poll` function should send a start/end range for each call, in addition
    /// to the push/pop range of each poll. At most one back end returns `true`.
    fn records_polled_calls(&self) -> bool {
        false
    }

    /// Whether it wants events only as the `RecordingState` says.
    fn follows_recording_state(&self) -> bool {
        false
    }
    /// For such a back end: ends this thread's innermost push, at a site that sends nothing for now.
    fn pop_without_label(&self) {}
}

/// An object that a back end knows until this is dropped. Its domain lives as long.
pub trait Watched: Send + Sync + RefUnwindSafe {
    fn step(&self, step: Step);
}

/// Why a back end does not listen, with the fix.
pub struct Unattached {
    pub reason: Cow<'static, str>,
    /// Whether to say so even if nobody asked for the back end.
    pub is_fault: bool,
}

impl Unattached {
    pub fn quiet(reason: impl Into<Cow<'static, str>>) -> Self {
        Self {
            reason: reason.into(),
            is_fault: false,
        }
    }

    pub fn fault(reason: String) -> Self {
        Self {
            reason: reason.into(),
            is_fault: true,
        }
    }
}
