//! `portable_host PLUGIN WORD...` runs each step, inside the plugin if it is written `plugin:WORD`.

use gpu_annotate_hosts::portable;
use libloading::Library;
use std::ffi::{CString, c_char};

fn main() {
    let path = std::env::args().nth(1).unwrap();
    let mut plugin = None;
    for word in std::env::args().skip(2) {
        if let Some(word) = word.strip_prefix("plugin:") {
            // SAFETY: the library is our own.
            let load = || unsafe { Library::new(&path) }.unwrap();
            call(plugin.get_or_insert_with(load), word);
        } else if word == "unload" {
            plugin = None;
        } else {
            portable::run(&word);
        }
    }
    // A program's plugins are usually still loaded when it ends.
    std::mem::forget(plugin);
}

fn call(plugin: &Library, word: &str) {
    let word = CString::new(word).unwrap();
    // SAFETY: that is the type of the plugin's function, and the word is a C string.
    unsafe {
        let run_step = plugin.get::<unsafe extern "C" fn(*const c_char)>(b"run_step");
        run_step.unwrap()(word.as_ptr());
    }
}
