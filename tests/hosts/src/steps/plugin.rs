//! Steps for the plugin that `HOST_PLUGIN` names, which has its own copy of the interpreter and
//! library.

use crate::report::note;
use crate::script::Step;
use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

static PLUGIN: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

pub fn run(step: &'static Step) -> bool {
    match step.word {
        // The body runs in the plugin's constructor, under the loader's lock.
        "load" => load(&step.body_text()),
        "in-plugin" => call(step.body_text()),
        "unload" => {
            let plugin = PLUGIN.swap(null_mut(), SeqCst);
            if !plugin.is_null() {
                // SAFETY: scripts leave no thread or hook in a plugin that they unload.
                unsafe { libc::dlclose(plugin) };
            }
        }
        _ => return false,
    }
    true
}

fn load(constructor: &str) {
    if !PLUGIN.load(SeqCst).is_null() {
        return;
    }
    let path = CString::new(std::env::var("HOST_PLUGIN").unwrap()).unwrap();
    // SAFETY: the tests have set the variable, so the environment does not move under other
    // threads. The library is our own.
    let plugin = unsafe {
        std::env::set_var("HOST_PLUGIN_CONSTRUCTOR", constructor);
        libc::dlopen(path.as_ptr(), libc::RTLD_NOW)
    };
    PLUGIN.store(plugin, SeqCst);
    note(format_args!("loaded: {}", !plugin.is_null()));
}

fn call(script: String) {
    let plugin = PLUGIN.load(SeqCst);
    if plugin.is_null() {
        return;
    }
    let script = CString::new(script).unwrap();
    // SAFETY: the plugin is loaded, and that is the type of its function.
    unsafe {
        let address = libc::dlsym(plugin, c"run_script".as_ptr());
        let run_script: unsafe extern "C" fn(*const c_char) = std::mem::transmute(address);
        run_script(script.as_ptr());
    }
}
