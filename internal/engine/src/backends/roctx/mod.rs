//! The back end for AMD's profilers. ROCTX events have only text, so a domain becomes the prefix
//! `domain:`.

mod detect;
mod find;
mod pauses;
mod receiver;

use super::kind::{BackendKind, Outcome};
use gpu_annotate_core::backends::backend::Backend;
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::backends::stream::StreamEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::settings::{Request, Settings};
use gpu_annotate_core::text::CleanStr;
use gpu_annotate_sys::Failure;
use gpu_annotate_types::device::{Device, VendorObject};
use gpu_annotate_types::stream::{Change, Vendor};
use pauses::Pauses;
use receiver::{AmdTool, TextReceiver};
use std::path::PathBuf;

struct Amd {
    tool: AmdTool,
    path: PathBuf,
}

pub struct RoctxKind;

impl BackendKind for RoctxKind {
    fn feature(&self) -> &'static str {
        "roctx"
    }

    fn is_named_in(&self, request: Request) -> bool {
        request.roctx
    }

    fn attach(&self, settings: &'static Settings) -> Outcome {
        let (roctx, path) = find::library(settings)?;
        let pauses = || Pauses::new(roctx, detect::starts_paused(), find::is_of_rocm_6(&path));
        let tool = AmdTool {
            roctx,
            pauses: roctx.can_pause().then(pauses),
            ranges_as_marks: !roctx.can_start() || detect::is_rocprof_sys(),
        };
        Ok(Box::leak(Box::new(Amd { tool, path })))
    }
}

impl Backend for Amd {
    fn describe(&self) -> String {
        let mut description = format!("the library is {}", self.path.display());
        if self.tool.ranges_as_marks {
            description += "; start/end ranges are sent as two marks";
        }
        description
    }

    fn receiver(&'static self, label: &'static Label) -> &'static dyn Receiver {
        Box::leak(Box::new(TextReceiver::new(&self.tool, label)))
    }

    fn register_thread(&self) {
        receiver::forget_open_pushes();
    }

    fn name_thread(&self, name: CleanStr<'_>) {
        self.tool.roctx.name_thread(name.as_c_str());
    }

    fn name_object(&self, object: VendorObject, name: CleanStr<'_>) {
        if let VendorObject::Device(Device::Hip(ordinal)) = object {
            self.tool.roctx.name_device(ordinal as i32, name.as_c_str());
        }
    }

    fn stream(&self, change: Change, stream: &StreamEntry) {
        let Some(name) = &stream.name else { return };
        if change == Change::Name && stream.vendor != Some(Vendor::Cuda) {
            self.tool
                .roctx
                .name_stream(stream.handle, name.get().as_c_str());
        }
    }

    fn set_paused(&self, paused: bool) -> Result<(), Failure> {
        match &self.tool.pauses {
            Some(pauses) => pauses.set_paused(paused),
            None => Ok(()),
        }
    }
}
