//! The back end for Compute Sanitizer, which receives only the names of CUDA allocations.
//!
//! Registering a region would cause false reports: it must lie in a registered pool, counts as
//! uninitialised, and is a leak unless released. Any call before CUDA has a context crashes the
//! program.

use super::handles;
use gpu_annotate_core::backends::backend::Backend;
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::thread::ThreadState;
use gpu_annotate_sys::cuda;
use gpu_annotate_sys::nvtx::Tool;
use gpu_annotate_types::allocation::Allocation;
use gpu_annotate_types::device::Device;
use gpu_annotate_types::stream::Change;
use std::ffi::CString;

const MAX_NAME_BYTES: usize = 49;
const ELLIPSIS: &[u8] = b"...";

pub struct Sanitizer {
    pub tool: Tool,
    pub origin: String,
}

impl Backend for Sanitizer {
    fn describe(&self) -> String {
        let origin = &self.origin;
        format!("the tool is {origin}, which takes only the names of CUDA allocations")
    }

    fn receiver(&'static self, _: &'static Label) -> &'static dyn Receiver {
        &Ignore
    }

    fn wants(&self, _: &'static DomainEntry) -> bool {
        false
    }

    fn allocation(&self, change: Change, allocation: &Allocation, domain: &'static DomainEntry) {
        let is_new_on_cuda =
            change == Change::Create && matches!(allocation.device, Device::Cuda(_));
        if !is_new_on_cuda || allocation.address == 0 || allocation.name().is_empty() {
            return;
        }
        let Some(driver) = cuda::Driver::started() else {
            return;
        };
        let name = printable(allocation.name());
        driver.each_active_context(|| {
            if driver.may_have_allocation_at(allocation.address) {
                let domain = handles::domain(self.tool, domain);
                self.tool.name_region(domain, allocation.address, &name);
            }
        });
    }
}

/// Converts a name to the short, printable ASCII that the sanitizer accepts.
fn printable(name: &str) -> CString {
    let ascii = |character| match character {
        ' '..='~' => character as u8,
        _ => b'?',
    };
    let mut bytes: Vec<u8> = name.chars().map(ascii).collect();
    if bytes.len() > MAX_NAME_BYTES {
        bytes.truncate(MAX_NAME_BYTES - ELLIPSIS.len());
        bytes.extend(ELLIPSIS);
    }
    CString::new(bytes).unwrap_or_default()
}

/// A receiver that drops every event.
struct Ignore;

impl Receiver for Ignore {
    fn mark(&self, _: &ThreadState, _: Values<'_>) {}
    fn push(&self, _: &ThreadState, _: Values<'_>) {}
    fn pop(&self, _: &ThreadState) {}
    fn start(&self, _: &ThreadState, _: Values<'_>) -> u64 {
        0
    }
    fn end(&self, _: &ThreadState, _: u64) {}
}
