//! The portable steps as a shared library. Its constructor runs those in `HOST_PLUGIN_CONSTRUCTOR`.

use gpu_annotate_hosts::portable;
use std::ffi::{CStr, c_char};

#[used]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
static CONSTRUCTOR: extern "C" fn() = construct;

extern "C" fn construct() {
    let words = std::env::var("HOST_PLUGIN_CONSTRUCTOR").unwrap_or_default();
    for word in words.split_whitespace() {
        portable::run(word);
    }
}

/// # Safety
/// `word` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn run_step(word: *const c_char) {
    // SAFETY: the caller guarantees that `word` is a C string.
    portable::run(unsafe { CStr::from_ptr(word) }.to_str().unwrap());
}
