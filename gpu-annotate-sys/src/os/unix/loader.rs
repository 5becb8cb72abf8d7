//! Queries to the dynamic loader. Each of them takes the loader's lock.

use std::ffi::{CStr, CString, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// Returns the name of the executable or shared library that is loaded at this address.
pub fn file_of(address: usize) -> Option<CString> {
    // SAFETY: all zeroes is a valid record, `dladdr` takes any address, and the name is copied at once.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_known =
            libc::dladdr(address as *const c_void, &mut info) != 0 && !info.dli_fname.is_null();
        is_known.then(|| CStr::from_ptr(info.dli_fname).into())
    }
}

/// Returns the path of the file that provides `symbol` in the process's global scope.
pub fn provider_of(symbol: &CStr) -> Option<PathBuf> {
    // SAFETY: looks a name up and calls nothing.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) };
    if address.is_null() {
        // SAFETY: takes no arguments. It clears the error that the failed look-up left.
        unsafe { libc::dlerror() };
        return None;
    }
    file_of(address.addr()).map(|file| OsStr::from_bytes(file.to_bytes()).into())
}
