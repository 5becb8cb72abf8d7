//! Finding a copy of CUPTI that suits the machine's driver.

use super::abi;
use crate::Library;
use std::ffi::{c_int, c_void};
use std::path::PathBuf;

/// CUPTI's file name for each major release of CUDA, newest first. The last name has no version.
const FILES: [(u32, &str); 4] = [
    (13, "libcupti.so.13"),
    (12, "libcupti.so.12"),
    (11, "libcupti.so.11.8"),
    (0, "libcupti.so"),
];

/// The CUDA driver's library, whether or not the program has started it.
pub struct InstalledDriver(Library);

impl InstalledDriver {
    /// Loads the library, as CUPTI would, and does not start CUDA.
    pub fn load() -> Option<Self> {
        let file = if cfg!(windows) {
            "nvcuda.dll"
        } else {
            "libcuda.so.1"
        };
        Library::load(file.as_ref()).ok().map(Self)
    }

    /// Returns the major and minor number of the newest CUDA release that the driver supports.
    pub fn release(&self) -> Option<(u32, u32)> {
        type GetVersion = unsafe extern "system" fn(*mut u32) -> c_int;
        let mut version = 0;
        // SAFETY: the type is that of cuda.h, the call is allowed at any time, and the pointer is valid.
        let code = unsafe { self.0.function::<GetVersion>(c"cuDriverGetVersion")?(&mut version) };
        (code == 0).then_some((version / 1000, version % 1000 / 10))
    }

    /// Returns the UUID of each GPU, by ordinal. The list is empty until the program has started CUDA.
    pub fn device_uuids(&self) -> Vec<[u8; 16]> {
        type GetDevice = unsafe extern "system" fn(*mut c_int, c_int) -> c_int;
        type GetUuid = unsafe extern "system" fn(*mut [u8; 16], c_int) -> c_int;
        type GetCount = unsafe extern "system" fn(*mut c_int) -> c_int;
        let mut count = 0;
        // SAFETY: the type is that of cuda.h, the call needs no context, and the pointer is valid.
        unsafe {
            self.0
                .function::<GetCount>(c"cuDeviceGetCount")
                .map(|get| get(&mut count))
        };
        let uuid_of = |ordinal| {
            let (mut device, mut uuid) = (0, [0; 16]);
            // SAFETY: the types are those of cuda.h, neither call needs a context, and the pointers
            // are valid.
            let is_found = unsafe {
                self.0.function::<GetDevice>(c"cuDeviceGet")?(&mut device, ordinal) == 0
                    && self.0.function::<GetUuid>(c"cuDeviceGetUuid_v2")?(&mut uuid, device) == 0
            };
            is_found.then_some(uuid)
        };
        (0..count).map_while(uuid_of).collect()
    }

    /// Returns whether the process is exiting, and the driver has begun to shut down.
    pub fn is_shutting_down(&self) -> bool {
        type GetContext = unsafe extern "system" fn(*mut *mut c_void) -> c_int;
        // SAFETY: the type is that of cuda.h, the call is allowed at any time, and the pointer is valid.
        unsafe {
            self.0
                .function::<GetContext>(c"cuCtxGetCurrent")
                .is_some_and(|ask| ask(&mut std::ptr::null_mut()) == abi::DRIVER_SHUTTING_DOWN)
        }
    }
}

/// Returns the copies of CUPTI to try, loading each only when the iterator reaches it.
///
/// If the program has loaded a copy, that is the only one, since a second could break the program.
/// Otherwise there is one for each release that the driver supports, newest first, from the loader's
/// path or a CUDA toolkit.
pub fn candidates(driver: Option<&InstalledDriver>) -> impl Iterator<Item = Library> + use<> {
    let loaded = Library::loaded("libcupti.so");
    let driver_major = driver
        .and_then(InstalledDriver::release)
        .map_or(u32::MAX, |(major, _)| major);
    let folders = loaded.as_ref().map_or_else(folders, |_| Vec::new());
    let load = move |(_, file): (u32, &str)| {
        let mut paths = folders.iter().map(|folder| folder.join(file));
        paths.find_map(|path| Library::load(path.as_os_str()).ok())
    };
    let files = FILES
        .into_iter()
        .filter(move |(major, _)| *major <= driver_major);
    loaded.into_iter().chain(files.filter_map(load))
}

/// Returns the folders to search for CUPTI. The first is empty, which leaves the search to the loader.
fn folders() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(std::env::var_os)
        .map(PathBuf::from)
        .filter(|toolkit| toolkit.is_absolute());
    let usual = ["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from);

    let mut folders = vec![PathBuf::new()];
    for toolkit in named.chain(usual) {
        for inside in ["lib64", "lib", "extras/CUPTI/lib64"] {
            folders.push(toolkit.join(inside));
        }
    }
    folders
}
