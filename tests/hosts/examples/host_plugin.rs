//! The host interpreter, built as a shared library that a host can load.

use gpu_annotate_hosts::{report, script, steps};
use std::ffi::{CStr, c_char};

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = construct;

extern "C" fn construct() {
    report::open();
    run(&std::env::var("HOST_PLUGIN_CONSTRUCTOR").unwrap());
}

/// # Safety
/// `text` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn run_script(text: *const c_char) {
    // SAFETY: the caller guarantees that `text` is a C string.
    run(unsafe { CStr::from_ptr(text) }.to_str().unwrap());
}

fn run(text: &str) {
    if std::panic::catch_unwind(|| steps::run(script::parse(text))).is_err() {
        report::note(format_args!("the plugin panicked"));
    }
}
