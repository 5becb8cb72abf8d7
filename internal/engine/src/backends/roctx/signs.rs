//! The signs that AMD's tools leave. Neither ROCTX library says whether anyone listens.
//!
//! A framework with a profiler of its own, such as PyTorch, leaves some too: it defines
//! `rocprofiler_configure`, and its start sets rocprofiler-register's variables.

use gpu_annotate_core::settings::{self, switch};
use gpu_annotate_sys::os;
use std::path::{Path, PathBuf};

pub fn is_set(variable: &str) -> bool {
    settings::path(variable).is_some_and(|value| switch(&value.to_string_lossy()) != Some(false))
}

/// Whether there is a tool that hears `librocprofiler-sdk-roctx`.
pub fn has_sdk_tool() -> bool {
    let is_named = is_set("ROCP_TOOL_LIBRARIES") || is_set("ROCP_TOOL_ATTACH");
    if is_named || is_rocprofv3() || has_rocprof_sys_library() {
        return true;
    }
    match configuring_library() {
        Some(library) => is_tool(&library),
        None => is_set("ROCPROFILER_REGISTER_FORCE_LOAD"),
    }
}

/// Whether there is a tool that hears `libroctx64`.
pub fn has_old_tool() -> bool {
    let domains = settings::path("ROCTRACER_DOMAIN").unwrap_or_default();
    domains.to_string_lossy().contains("roctx")
        || is_set("ROCP_TOOL_LIB")
        || is_set("ROCPROFILER_ROCTX_TRACE")
}

/// rocprof-sys, or a preloaded tool that cannot be told from it.
pub fn is_rocprof_sys() -> bool {
    let has_preloaded_tool = configuring_library().is_some_and(|library| is_tool(&library));
    has_rocprof_sys_library()
        || os::loaded_path("libomnitrace").is_some()
        || (has_preloaded_tool && !is_rocprofv3())
}

/// As rocprofv3 does with `--selected-regions`.
pub fn starts_paused() -> bool {
    is_set("ROCPROF_SELECTED_REGIONS")
}

fn is_rocprofv3() -> bool {
    is_set("ROCPROFILER_LIBRARY_CTOR")
        || is_set("ROCPROF_MARKER_API_TRACE")
        || os::loaded_path("librocprofiler-sdk-tool").is_some()
}

fn has_rocprof_sys_library() -> bool {
    os::loaded_path("librocprof-sys").is_some()
}

fn configuring_library() -> Option<PathBuf> {
    os::provider_of(c"rocprofiler_configure")
}

/// Tools are preloaded, and frameworks hardly ever.
fn is_tool(library: &Path) -> bool {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    let is_pytorch = name.contains("torch") || name.contains("kineto");
    let preloads = settings::path("LD_PRELOAD").unwrap_or_default();
    let is_it = |preload: &str| Path::new(preload).file_name() == library.file_name();
    !is_pytorch && preloads.to_string_lossy().split([' ', ':']).any(is_it)
}
