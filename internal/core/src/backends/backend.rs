//! The trait that every back end implements.

use super::receiver::Receiver;
use super::stream::StreamEntry;
use crate::events::evaluated::Evaluated;
use crate::labels::domain::DomainEntry;
use crate::labels::label::Label;
use crate::text::CleanStr;
use gpu_annotate_sys::Failure;
use gpu_annotate_types::allocation::Allocation;
use gpu_annotate_types::device::VendorObject;
use gpu_annotate_types::resource::{Identifier, Step};
use gpu_annotate_types::stream::Change;
use std::borrow::Cow;
use std::panic::RefUnwindSafe;

/// An attached back end. Its methods are called on a thread that is inside the library, with
/// `errno` saved, and must not panic.
#[allow(unused_variables)]
pub trait Backend: Sync {
    /// Describes the back end for `status()`.
    fn describe(&self) -> String;
    /// Prepares a receiver for a label's events. This is called once for each label, and again in a
    /// forked child.
    fn receiver(&'static self, label: &'static Label) -> &'static dyn Receiver;

    /// Called once start-up has finished and released its lock.
    fn started(&self) {}
    /// Returns whether the back end wants this domain. Sites in a domain that no back end wants are
    /// switched off.
    fn wants(&self, domain: &'static DomainEntry) -> bool {
        true
    }
    fn destroy_domain(&self, domain: &'static DomainEntry) {}
    /// Called before a thread's first event, and again in a forked child.
    fn register_thread(&self) {}
    fn name_thread(&self, name: CleanStr<'_>) {}
    fn name_object(&self, object: VendorObject, name: CleanStr<'_>) {}
    fn stream(&self, change: Change, stream: &StreamEntry) {}
    fn allocation(&self, change: Change, allocation: &Allocation, domain: &'static DomainEntry) {}
    /// Starts to track a named resource, or a synchronisation object if there is no identifier.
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

    /// Returns whether the back end wants events only while the `RecordingState` is `Recording`.
    fn follows_recording_state(&self) -> bool {
        false
    }
    /// Closes this thread's innermost push from a site that is currently silent. Only a back end
    /// that follows the recording state needs this.
    fn pop_without_label(&self) {}
}

/// An object that a back end tracks until this is dropped. Its domain stays alive until then.
pub trait Watched: Send + Sync + RefUnwindSafe {
    fn step(&self, step: Step);
}

/// The reason why a back end did not attach, with the fix.
pub struct Unattached {
    pub reason: Cow<'static, str>,
    /// Whether to report the reason even if the user did not ask for this back end.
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
