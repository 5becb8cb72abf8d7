//! The search for an NVTX tool, in the order of version 3 of NVTX's load sequence.

use gpu_annotate_core::backends::backend::Unattached;
use gpu_annotate_core::settings;
use gpu_annotate_sys::nvtx::{AttachError, INJECTION_PATH, NO_TOOL, Tool, driver_marker_exists};
use std::path::Path;

/// Attaches the tool, and returns it with a description of where it came from.
pub fn tool() -> Result<(Tool, String), Unattached> {
    match settings::path(INJECTION_PATH) {
        Some(path) if path == NO_TOOL => Err(Unattached::quiet(
            "NVTX's injection path is `./.`, which asks for no tool",
        )),
        Some(path) => named_tool(Path::new(&path)),
        None if driver_marker_exists() => tool_of_driver(),
        None => Err(Unattached::quiet(
            "no NVTX profiler launched the program; run it under `nsys profile -t nvtx` or `ncu --nvtx`",
        )),
    }
}

fn named_tool(path: &Path) -> Result<(Tool, String), Unattached> {
    let error = match Tool::attach(path.as_os_str()) {
        Ok(tool) => return Ok((tool, path.display().to_string())),
        Err(error) => error,
    };
    let named = format!("{INJECTION_PATH} names {}, which", path.display());
    Err(match error {
        AttachError::NotLoaded(why) => Unattached::fault(format!(
            "{named} cannot be loaded ({why}); correct or unset it"
        )),
        AttachError::NoEntryPoint => {
            Unattached::fault(format!("{named} is not an NVTX tool; correct or unset it"))
        }
        AttachError::Declined => Unattached::quiet(format!(
            "{named} refused to attach; see that tool's own log"
        )),
        AttachError::Empty => {
            Unattached::quiet(format!("{named} hooked no calls; it may need a GPU driver"))
        }
    })
}

/// Attaches the tool that the CUDA driver offers. The marker file applies to every program on the
/// machine, so a failure here is not reported as an error.
fn tool_of_driver() -> Result<(Tool, String), Unattached> {
    let why = match Tool::attach_through_driver() {
        Ok(tool) => return Ok((tool, "the one that the CUDA driver offers".into())),
        Err(AttachError::NotLoaded(why)) => format!("cannot be loaded ({why})"),
        Err(AttachError::NoEntryPoint) => "offers no tool; it may be too old".into(),
        Err(AttachError::Declined | AttachError::Empty) => {
            "offers a tool that did not attach".into()
        }
    };
    Err(Unattached::quiet(format!(
        "a tool has left nvtx-cuda.yaml, but the CUDA driver {why}"
    )))
}
