//! File locking and DLL pinning on Windows.

use std::ffi::c_void;
use std::fs::File;
use std::os::windows::io::AsRawHandle;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
    fn LockFile(
        file: *mut c_void,
        offset: u32,
        offset_high: u32,
        length: u32,
        length_high: u32,
    ) -> i32;
}

/// Takes the file's lock, and returns `false` if another handle holds it.
pub fn try_lock(file: &File) -> bool {
    // SAFETY: the handle is open. The locked byte lies far past the end, so that readers may read.
    unsafe { LockFile(file.as_raw_handle(), 0, 0x7fff_ffff, 1, 0) != 0 }
}

/// Pins the DLL that contains this code, if any, since the recorder's threads run in it.
pub fn stay_loaded() {
    const PIN_FROM_ADDRESS: u32 = 1 | 4;
    // SAFETY: the address lies in our own module, and the other pointer is valid.
    unsafe {
        GetModuleHandleExW(
            PIN_FROM_ADDRESS,
            stay_loaded as *const c_void,
            &mut std::ptr::null_mut(),
        )
    };
}
