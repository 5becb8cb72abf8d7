//! Domains and registered strings.

use crate::log::{log, mode, text};
use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// A domain or a string.
pub struct Handle {
    text: String,
    pub owner: Owner,
    is_destroyed: AtomicBool,
}

pub type Domain = Option<&'static Handle>;

/// The process and domain in which something was registered. It may be used nowhere else.
pub struct Owner {
    process: u32,
    domain: Domain,
}

impl Owner {
    pub fn new(domain: Domain) -> Self {
        let process = std::process::id();
        Self { process, domain }
    }

    pub fn assert_is(&self, domain: Domain) {
        assert_eq!(self.process, std::process::id(), "void after a fork");
        assert_eq!(name(self.domain), name(domain), "from another domain");
    }
}

static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn remember_process() {
    FIRST_PROCESS.store(std::process::id(), Relaxed);
}

pub fn is_untraced_child() -> bool {
    FIRST_PROCESS.load(Relaxed) != std::process::id() && mode() == "no-children"
}

pub fn name(handle: Option<&'static Handle>) -> &'static str {
    let Some(handle) = handle else { return "" };
    assert_eq!(
        handle.owner.process,
        std::process::id(),
        "void after a fork"
    );
    assert!(!handle.is_destroyed.load(Relaxed), "used when destroyed");
    &handle.text
}

fn new_handle(call: &str, domain: Domain, pointer: *const c_char) -> Option<&'static Handle> {
    // SAFETY: the client passes a C string.
    let text = unsafe { text(pointer) };
    log(call, 0, name(domain), &text);
    if mode() == "errors" || is_untraced_child() {
        return None;
    }
    Some(Box::leak(Box::new(Handle {
        text,
        owner: Owner::new(domain),
        is_destroyed: AtomicBool::new(false),
    })))
}

pub extern "C" fn register(domain: Domain, text: *const c_char) -> Option<&'static Handle> {
    new_handle("register", domain, text)
}

pub extern "C" fn create(name: *const c_char) -> Domain {
    new_handle("create", None, name)
}

pub extern "C" fn destroy(domain: Domain) {
    log("destroy", 0, "", name(domain));
    domain.unwrap().is_destroyed.store(true, Relaxed);
}
