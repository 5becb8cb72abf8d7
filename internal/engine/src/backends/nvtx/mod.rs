//! The back end for NVIDIA's profilers and other NVTX tools.

mod fields;
mod find;
mod handles;
mod limits;
mod objects;
mod pauses;
mod prepared;
mod receiver;
mod sanitizer;
mod schemas;

use super::kind::{BackendKind, Outcome};
use gpu_annotate_core::backends::backend::{Backend, Unattached, Watched};
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::backends::stream::StreamEntry;
use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::settings::{Request, Settings};
use gpu_annotate_core::text::{CleanStr, CleanString};
use gpu_annotate_sys::Failure;
use gpu_annotate_sys::nvtx::{CudaObject, Tool};
use gpu_annotate_types::allocation::Allocation;
use gpu_annotate_types::device::{Device, VendorObject};
use gpu_annotate_types::resource::Identifier;
use gpu_annotate_types::stream::{Change, Vendor};
use receiver::GeneralReceiver;
use sanitizer::Sanitizer;

struct Nvtx {
    tool: Tool,
    /// The path of the tool's library, or a description of how else the tool was found.
    origin: String,
}

pub struct NvtxKind;

impl BackendKind for NvtxKind {
    fn feature(&self) -> &'static str {
        "nvtx"
    }

    fn is_named_in(&self, request: Request) -> bool {
        request.nvtx
    }

    fn set_paused(&self, request: Request, is_attached: bool, paused: bool) -> Result<(), Failure> {
        if request.auto || request.nvtx {
            pauses::set_paused(is_attached, paused)?;
        }
        Ok(())
    }

    fn attach(&self, settings: &'static Settings) -> Outcome {
        if !settings.request.auto && !settings.request.nvtx {
            return Err(Unattached::quiet(
                "not in GPU_ANNOTATE; add `auto` or `nvtx` to the list",
            ));
        }
        let (tool, origin) = find::tool()?;
        if !tool.has_core_calls() || origin.contains("sanitizer-collection") {
            return Ok(Box::leak(Box::new(Sanitizer { tool, origin })));
        }
        Ok(Box::leak(Box::new(Nvtx { tool, origin })))
    }
}

impl Backend for Nvtx {
    fn describe(&self) -> String {
        format!("the tool is {}", self.origin)
    }

    fn receiver(&'static self, label: &'static Label) -> &'static dyn Receiver {
        let general: &_ = Box::leak(Box::new(GeneralReceiver::new(self.tool, label)));
        prepared::receiver(general).unwrap_or(general)
    }

    fn wants(&self, domain: &'static DomainEntry) -> bool {
        self.tool.is_enabled(handles::domain(self.tool, domain))
    }

    fn destroy_domain(&self, domain: &'static DomainEntry) {
        handles::destroy_domain(self.tool, domain);
    }

    fn name_thread(&self, name: CleanStr<'_>) {
        self.tool.name_thread(name.as_c_str());
    }

    fn name_object(&self, object: VendorObject, name: CleanStr<'_>) {
        let (tool, name) = (self.tool, name.as_c_str());
        match object {
            VendorObject::Device(Device::Cuda(ordinal)) => tool.name_device(ordinal as i32, name),
            VendorObject::Device(_) => {}
            VendorObject::Context(handle) => tool.name_object(CudaObject::Context, handle, name),
            VendorObject::Event(handle) => tool.name_object(CudaObject::Event, handle, name),
        }
    }

    fn stream(&self, change: Change, stream: &StreamEntry) {
        let Some(name) = &stream.name else { return };
        if change == Change::Name && stream.vendor != Some(Vendor::Hip) {
            let name = name.get().as_c_str();
            self.tool
                .name_object(CudaObject::Stream, stream.handle, name);
        }
    }

    fn allocation(&self, change: Change, allocation: &Allocation, domain: &'static DomainEntry) {
        let Allocation { address, bytes, .. } = *allocation;
        if matches!(allocation.device, Device::Hip(_)) || address == 0 || bytes == 0 {
            return;
        }
        let domain = handles::domain(self.tool, domain);
        if change == Change::Create {
            let name = CleanString::of(allocation.name());
            self.tool
                .register_region(domain, address, bytes, name.get().as_c_str());
        } else {
            self.tool.unregister_region(domain, address);
        }
    }

    fn watch(
        &self,
        identifier: Option<Identifier>,
        event: &Evaluated<'_>,
    ) -> Option<Box<dyn Watched>> {
        objects::create(self.tool, identifier, event)
    }
}
