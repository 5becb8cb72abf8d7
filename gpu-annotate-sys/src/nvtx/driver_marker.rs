//! The marker file with which a tool announces that it attaches through the CUDA driver. The
//! locations are those of version 3 of NVTX's load sequence, in nvtxInit.h.

/// Returns whether a tool has left `nvtx-cuda.yaml`. This does not allocate, since idle programs
/// call it too.
#[cfg(target_os = "linux")]
pub fn driver_marker_exists() -> bool {
    use std::ffi::{CStr, OsStr};
    use std::io::Write;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    if Path::new("/run/nvidia/nvtx/nvtx-cuda.yaml").exists() {
        return true;
    }
    // SAFETY: takes no arguments.
    if unsafe { libc::geteuid() } == 0 {
        return Path::new("/run/nvidia/nvtx/user.0/nvtx-cuda.yaml").exists();
    }
    // SAFETY: the result is null or a C string, and is copied at once. Code that changes the
    // environment must ensure that no other thread reads it.
    let folder = unsafe {
        let folder = libc::getenv(c"XDG_RUNTIME_DIR".as_ptr());
        if folder.is_null() {
            return false;
        }
        CStr::from_ptr(folder).to_bytes()
    };
    let mut path = std::io::Cursor::new([0; libc::PATH_MAX as usize]);
    let parts = [folder, b"/nvidia/nvtx/nvtx-cuda.yaml"];
    let fits = parts.iter().all(|part| path.write_all(part).is_ok());
    let path = &path.get_ref()[..path.position() as usize];
    fits && !folder.is_empty() && Path::new(OsStr::from_bytes(path)).exists()
}

/// Returns whether a tool has left `nvtx-cuda.yaml`.
#[cfg(windows)]
pub fn driver_marker_exists() -> bool {
    let places = [
        (
            "ProgramFiles",
            r"NVIDIA Corporation\NVTX\runtime\nvtx-cuda.yaml",
        ),
        ("LOCALAPPDATA", r"NVIDIA Corporation\NVTX\nvtx-cuda.yaml"),
    ];
    places.into_iter().any(|(variable, file)| {
        let folder = std::env::var_os(variable).unwrap_or_default();
        !folder.is_empty() && std::path::Path::new(&folder).join(file).exists()
    })
}

/// Returns `false`, since this system has no CUDA driver.
#[cfg(not(any(target_os = "linux", windows)))]
pub fn driver_marker_exists() -> bool {
    false
}
