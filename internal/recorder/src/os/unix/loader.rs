//! Staying loaded.

use gpu_annotate_sys::os::file_of;

/// If this code is part of a shared library, keeps it loaded for good, for the sake of its threads.
pub fn stay_loaded() {
    let Some(file) = file_of(stay_loaded as *const () as usize) else {
        return;
    };
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    // SAFETY: with `RTLD_NOLOAD` nothing is loaded. In an executable the call fails, harmlessly.
    unsafe {
        libc::dlopen(file.as_ptr(), flags);
        libc::dlerror();
    }
}
