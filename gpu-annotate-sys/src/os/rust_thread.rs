//! The standard library's name for the current thread.

/// Returns the name that Rust has for this thread, and is safe to call while the thread is ending.
///
/// `thread::current` panics in a destructor that runs after Rust has dropped the thread's handle.
/// `thread::scope` uses an unnamed handle in that case, so its `Debug` output shows whether calling
/// `thread::current` is safe.
pub fn rust_thread_name() -> Option<String> {
    let has_name = std::thread::scope(|scope| format!("{scope:?}").contains("name: Some("));
    has_name.then(|| std::thread::current().name().map(String::from))?
}
