//! The standard library's name for the current thread.

/// The name that Rust has for this thread.
///
/// `thread::current` panics in a destructor that runs after Rust has dropped the thread's handle. A
/// scope makes do with a nameless handle then, and its description shows which it has.
pub fn rust_thread_name() -> Option<String> {
    let has_name = std::thread::scope(|scope| format!("{scope:?}").contains("name: Some("));
    has_name.then(|| std::thread::current().name().map(String::from))?
}
