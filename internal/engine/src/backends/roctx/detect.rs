//! Detection of AMD's tools from their environment variables and loaded libraries. Neither ROCTX
//! library reports whether a tool is listening.
//!
//! A framework with its own profiler, such as PyTorch, looks similar: it defines
//! `rocprofiler_configure`, and sets rocprofiler-register's variables when it starts.

use gpu_annotate_core::settings::{self, switch};
use gpu_annotate_sys::os;
use std::path::{Path, PathBuf};

/// Returns whether an environment variable is set to anything but a word for "off".
pub fn is_set(variable: &str) -> bool {
    settings::path(variable).is_some_and(|value| switch(&value.to_string_lossy()) != Some(false))
}

/// Returns whether a tool listens to `librocprofiler-sdk-roctx`.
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

/// Returns whether a tool listens to `libroctx64`.
pub fn has_old_tool() -> bool {
    let domains = settings::path("ROCTRACER_DOMAIN").unwrap_or_default();
    domains.to_string_lossy().contains("roctx")
        || is_set("ROCP_TOOL_LIB")
        || is_set("ROCPROFILER_ROCTX_TRACE")
}

/// Returns whether the tool is rocprof-sys, or a preloaded tool that cannot be distinguished from
/// it.
pub fn is_rocprof_sys() -> bool {
    let has_preloaded_tool = configuring_library().is_some_and(|library| is_tool(&library));
    has_rocprof_sys_library()
        || os::loaded_path("libomnitrace").is_some()
        || (has_preloaded_tool && !is_rocprofv3())
}

/// Returns whether the tool starts paused, as rocprofv3 does with `--selected-regions`.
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

/// Returns whether this library is a profiler and not a framework. Profilers are preloaded, and
/// frameworks rarely are.
fn is_tool(library: &Path) -> bool {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    let is_pytorch = name.contains("torch") || name.contains("kineto");
    let preloads = settings::path("LD_PRELOAD").unwrap_or_default();
    let is_it = |preload: &str| Path::new(preload).file_name() == library.file_name();
    !is_pytorch && preloads.to_string_lossy().split([' ', ':']).any(is_it)
}
