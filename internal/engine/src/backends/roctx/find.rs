//! The choice between AMD's two ROCTX libraries. Each tool receives events from only one of them.

use super::detect;
use gpu_annotate_core::backends::backend::Unattached;
use gpu_annotate_core::settings::{self, Settings};
use gpu_annotate_sys::roctx::Roctx;
use gpu_annotate_sys::{Library, os};
use std::path::{Path, PathBuf};

const NEW: &str = "librocprofiler-sdk-roctx.so";
const OLD: &str = "libroctx64.so";
const SDK: &str = "librocprofiler-sdk.so";
const FIX: &str = "set ROCM_PATH, LD_LIBRARY_PATH or GPU_ANNOTATE_ROCTX_LIB";

type Opened = (Roctx, PathBuf);

/// Loads the ROCTX library that the attached tool listens to, and returns it with its path.
pub fn library(settings: &Settings) -> Result<Opened, Unattached> {
    let request = settings.request;
    if !request.auto && !request.roctx {
        return Err(Unattached::quiet(
            "not in GPU_ANNOTATE; add `auto` or `roctx` to the list",
        ));
    }
    let missing = |name| {
        Unattached::fault(format!(
            "the attached profiler listens to {name}, which was not found; {FIX}"
        ))
    };
    if let Some(path) = &settings.roctx_library {
        named_by_user(Path::new(path))
    } else if detect::has_sdk_tool() {
        let present = [os::provider_of(c"roctxProfilerPause"), os::loaded_path(NEW)];
        first_of(present, new_files())?.ok_or_else(|| missing(NEW))
    } else if detect::has_old_tool() {
        let present = [os::loaded_path(OLD), named_by_rocprof()];
        first_of(present, old_files())?.ok_or_else(|| missing(OLD))
    } else if request.roctx || request.on {
        let global = os::provider_of(c"roctxRangePushA");
        let present = [global, os::loaded_path(NEW), os::loaded_path(OLD)];
        let found = first_of(present, [new_files(), old_files()].concat())?;
        found.ok_or_else(|| Unattached::quiet(format!("neither {NEW} nor {OLD} was found; {FIX}")))
    } else {
        Err(Unattached::quiet(
            "no AMD profiler launched the program; run it under `rocprofv3 --marker-trace`, or set GPU_ANNOTATE=roctx",
        ))
    }
}

/// Returns whether the newer library at `path` comes from ROCm 6, where its version starts with 0.
pub fn is_of_rocm_6(path: &Path) -> bool {
    let loaded = path
        .file_name()
        .and_then(|name| os::loaded_path(name.to_str()?));
    let path = loaded.unwrap_or_else(|| path.into());
    let file = path.canonicalize().unwrap_or(path);
    file.file_name()
        .is_some_and(|name| name.to_string_lossy().contains(".so.0"))
}

fn named_by_user(path: &Path) -> Result<Opened, Unattached> {
    let fault = |why: &str| {
        Unattached::fault(format!(
            "GPU_ANNOTATE_ROCTX_LIB names {}, which {why}; correct or unset it",
            path.display()
        ))
    };
    let library = Library::load(path.as_os_str());
    let library = library.map_err(|why| fault(&format!("cannot be loaded ({why})")))?;
    let roctx = open(&library)?.ok_or_else(|| fault("is not a ROCTX library"))?;
    Ok((roctx, path.into()))
}

/// Loads the first candidate that is a ROCTX library.
fn first_of<const N: usize>(
    preferred: [Option<PathBuf>; N],
    others: Vec<PathBuf>,
) -> Result<Option<Opened>, Unattached> {
    for path in preferred.into_iter().flatten().chain(others) {
        let Ok(library) = Library::load(path.as_os_str()) else {
            continue;
        };
        if let Some(roctx) = open(&library)? {
            return Ok(Some((roctx, path)));
        }
    }
    Ok(None)
}

/// Looks up the library's functions and makes the first call, unless that call is known to abort
/// the process.
fn open(library: &Library) -> Result<Option<Roctx>, Unattached> {
    let register = os::loaded_path("librocprofiler-register");
    if detect::is_set("ROCP_TOOL_LIBRARIES") && register.is_some_and(|path| !can_find_sdk(&path)) {
        return Err(Unattached::fault(format!(
            "ROCP_TOOL_LIBRARIES is set but {SDK} was not found; unset it, or set LD_LIBRARY_PATH"
        )));
    }
    Ok(Roctx::of(library))
}

/// Returns whether rocprofiler-register, whose file is `register`, will find the SDK library. This
/// repeats its search.
fn can_find_sdk(register: &Path) -> bool {
    let named = settings::path("ROCPROFILER_REGISTER_LIBRARY");
    named.is_some_and(|sdk| Path::new(&sdk).exists())
        || os::loaded_path(SDK).is_some()
        || register.with_file_name(SDK).exists()
        || Library::load(SDK.as_ref()).is_ok()
}

/// Returns the copy of the older library that rocprof traces. From ROCm 6.2 on, it names that in
/// `HSA_TOOLS_LIB`.
fn named_by_rocprof() -> Option<PathBuf> {
    let tools = settings::path("HSA_TOOLS_LIB")?;
    let mut paths = tools.to_str()?.split([' ', ':']);
    paths.find(|path| path.contains(OLD)).map(PathBuf::from)
}

fn new_files() -> Vec<PathBuf> {
    let beside_sdk = os::loaded_path(SDK).and_then(|sdk| sdk.parent().map(PathBuf::from));
    files(beside_sdk, NEW, [".1", ".0", ""])
}

fn old_files() -> Vec<PathBuf> {
    files(None, OLD, [".4", ".1", ""])
}

/// Lists the candidate paths: each version of the file in `first_folder`, on the loader's path, and
/// in ROCm's folders.
fn files(first_folder: Option<PathBuf>, name: &str, versions: [&str; 3]) -> Vec<PathBuf> {
    let loaders_path = PathBuf::new();
    let mut folders = Vec::from_iter(first_folder);
    folders.push(loaders_path);
    for root in rocm_roots() {
        folders.extend([root.join("lib"), root.join("lib64")]);
    }
    let mut files = Vec::new();
    for folder in folders {
        files.extend(versions.map(|version| folder.join(format!("{name}{version}"))));
    }
    files
}

/// Lists ROCm installations: `ROCM_PATH`, then `/opt/rocm`, then the versioned ones from newest to
/// oldest.
fn rocm_roots() -> Vec<PathBuf> {
    let entries = std::fs::read_dir("/opt").into_iter().flatten().flatten();
    let mut versioned: Vec<_> = entries.map(|entry| entry.path()).collect();
    versioned.retain(|path| path.to_string_lossy().starts_with("/opt/rocm-"));
    versioned.sort_by(|a, b| b.cmp(a));

    let mut roots = Vec::from_iter(settings::path("ROCM_PATH").map(PathBuf::from));
    roots.push("/opt/rocm".into());
    roots.extend(versioned);
    roots
}
