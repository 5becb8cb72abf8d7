//! Prevents `dlclose` from unloading the shared library that contains the recorder.

use gpu_annotate_sys::os::file_of;

/// Pins the shared library that contains this code, if any, since the recorder's threads run in it.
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
